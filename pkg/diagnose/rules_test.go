package diagnose

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/choose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/inspect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/word"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

func file(name, content string) evidence.File {
	f := evidence.File{Name: name}
	for i, line := range strings.Split(strings.Trim(content, "\n"), "\n") {
		f.Lines = append(f.Lines, evidence.Line{Number: i + 1, Text: line})
	}
	return f
}

func logs(contents ...string) *evidence.Bundle {
	b := &evidence.Bundle{}
	for i, content := range contents {
		b.Files = append(b.Files, file(fmt.Sprintf("%d.log", i), content))
	}
	return b
}

func lineRules() []*rules.Rule {
	return slices.DeleteFunc(slices.Clone(rules.Builtin().Rules), func(r *rules.Rule) bool { return r.Inspect != "" })
}

func fires(r *rules.Rule, b *evidence.Bundle) bool {
	return slices.ContainsFunc(new(Catalog).answer(b).choice.Candidates, func(c *choose.Candidate) bool { return c.Rule == r && c.Why == "" })
}

func TestBuiltinRulesPassTheirExamples(t *testing.T) {
	for _, r := range lineRules() {
		t.Run(r.Name, func(t *testing.T) {
			if len(r.LookAlikes) == 0 {
				t.Error("a built-in rule needs a look-alike")
			}
			if err := r.CheckExamples(); err != nil {
				t.Error(err)
			}
			if err := new(Catalog).runExamples(r); err != nil {
				t.Error(err)
			}
			for _, example := range r.Examples {
				f := builtin.Diagnose(bundleOf(example))
				if len(f.Evidence) == 0 || f.Fix == "" || len(f.Message)+len(f.Fix) > word.MaxBytes || len(f.AlsoFound) > 0 {
					t.Errorf("the finding lacks a proof or a fix, is too long, or has a second cause: %+v", f)
				}
			}
		})
	}
}

func TestEveryReasonHasRules(t *testing.T) {
	source, err := os.ReadFile("../apis/v1alpha1/reasons.go")
	if err != nil {
		t.Fatal(err)
	}
	set := rules.Builtin()
	declared, _, _ := strings.Cut(string(source), "// Reasons that are not causes.")
	reasons := regexp.MustCompile(`Reason = "(\w+)"`).FindAllStringSubmatch(declared, -1)
	if len(reasons) != len(set.Causes) {
		t.Errorf("the API has %d causes, and the rules have %d", len(reasons), len(set.Causes))
	}
	for _, reason := range reasons {
		if c := set.Cause(api.Reason(reason[1])); c == nil || c.Meaning == "" || c.Confirm == "" {
			t.Errorf("%s lacks rules or documentation", reason[1])
		}
	}
}

// The built-in rules compile their expressions, and look up their functions, only when they are used.
func TestBuiltinRulesNameWhatExists(t *testing.T) {
	set := rules.Builtin()
	patterns := slices.Clone(set.Routine)
	for _, r := range set.Rules {
		if patterns = append(patterns, &r.Pattern); !inspect.Defines(r) {
			t.Errorf("rule %s names a function that does not exist", r.Name)
		}
	}
	for _, mark := range set.Marks {
		patterns = append(patterns, &mark.Pattern)
	}
	for _, p := range patterns {
		if p.Regexp != nil && p.Regexp().MatchString("") {
			t.Errorf("%s matches any line", p.Regexp())
		}
	}
}

func TestFixesSpeakOnlyOfTheirPlatform(t *testing.T) {
	const (
		aks     = `AKS|\baz |Azure|NSG|osDiskSizeGB`
		eks     = `EKS|\baws |aws-auth|NodeConfig|bootstrap\.sh|amiFamily|IAM|AMI`
		kubeadm = `kubeadm|kubeletExtraArgs|KubeadmConfig`
	)
	platforms := map[string]struct {
		shown   rules.Marks
		foreign string
	}{
		"AKS":          {rules.OnAKS, eks + `|` + kubeadm + `|user data`},
		"EKS":          {rules.OnEKS, aks + `|` + kubeadm},
		"Bottlerocket": {rules.OnBottlerocket | rules.OnEKS, aks + `|` + kubeadm + `|cloud-init|NodeConfig|bootstrap\.sh`},
		"kubeadm":      {rules.OnKubeadm, aks + `|` + eks},
		"EKS Auto Mode": {rules.OnEKSAutoMode | rules.OnBottlerocket, aks + `|` + kubeadm +
			`|user data|AMI|EC2NodeClass|EC2_LINUX|aws-auth|aws-node|WARM_|settings\.|systemctl|journalctl|du -x|by hand|node image|/etc/`},
	}
	// These rules' own lines show the platform, or a program that only some platforms have.
	ofOnePlatform := regexp.MustCompile(`^(?:aws-|spot-|kms-|nodeadm-|bootstrap-script-absent|kubeadm-|cni-refused|preflight|ca-pin|cluster-info|` +
		`config-map|shared-certificates|` +
		`ignition-|user-data-|cloud-init-|cloud-config-|agent-|wireserver-)`)
	for name, platform := range platforms {
		for _, r := range rules.Builtin().Rules {
			if word := regexp.MustCompile(platform.foreign).FindString(r.Fix.For(platform.shown.Implied())); word != "" && !ofOnePlatform.MatchString(r.Name) {
				t.Errorf("on %s, the fix of rule %s speaks of %q", name, r.Name, word)
			}
		}
	}
}

func TestNoEvidence(t *testing.T) {
	blank := &evidence.Bundle{
		Instance: &evidence.Instance{}, Host: &evidence.Host{}, Objects: []evidence.Object{{}}, Events: []evidence.Event{{}}, Files: []evidence.File{{}},
	}
	for _, b := range []*evidence.Bundle{nil, {}, blank} {
		if f := builtin.Diagnose(b); f.Reason != api.ReasonUndetermined || f.Fix == "" || f.Evidence == nil || f.Warnings == nil || f.AlsoFound == nil {
			t.Errorf("builtin.Diagnose(%+v) = %+v, want Undetermined with advice and empty lists", b, f)
		}
	}
}
