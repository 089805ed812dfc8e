package cloud_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
)

// texts is one text of a rule file, or a list of them.
type texts []string

func (t *texts) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]string)(t))
	}
	*t = texts{""}
	return json.Unmarshal(data, &(*t)[0])
}

// example is an example of a built-in rule, as the lines of one log on a node.
type example struct {
	name   string
	reason v1alpha1.Reason
	log    string
	lines  []string
}

// nodeExamples returns the examples of each rule that reads what some program on a node writes.
func nodeExamples(t *testing.T) (examples []example) {
	t.Helper()
	paths, _ := filepath.Glob("../../pkg/diagnose/internal/rules/builtin/*.yaml")
	for _, path := range paths {
		var file struct {
			Causes []struct {
				Reason  v1alpha1.Reason
				Writers texts
				Rules   []struct {
					Name, Inspect     string
					Writers, Examples texts
				}
			}
		}
		text, err := os.ReadFile(path)
		if err == nil {
			err = yaml.Unmarshal(text, &file)
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, cause := range file.Causes {
			for _, rule := range cause.Rules {
				if rule.Writers == nil {
					rule.Writers = cause.Writers
				}
				for i, text := range rule.Examples {
					if log, lines := asLog(text, rule.Writers); log != "" && rule.Inspect == "" {
						examples = append(examples, example{fmt.Sprint(rule.Name, "-", i+1), cause.Reason, log, lines})
					}
				}
			}
		}
	}
	if len(examples) < 100 {
		t.Fatalf("found only %d examples", len(examples))
	}
	return examples
}

var journalTag = regexp.MustCompile(`^(?:[A-Z][a-z]{2} +\d+ [\d:]+ \S+ )?([\w.-]+\[\d+\]: .*)`)

// asLog says where a node would log an example, and in what form. It returns no log for what a node does not write.
func asLog(text string, writers []string) (log string, lines []string) {
	writes := func(names ...string) bool {
		return writers == nil || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(writers, name) })
	}
	lines = strings.Split(strings.TrimRight(text, "\n"), "\n")
	var tag string
	switch {
	case !writes("kubelet", "runtime", "systemd", "kernel", "kubeadm", "script", "trace"):
		return "", nil
	case strings.Contains(text, "containerd[") && !strings.Contains(text, "kubelet["):
		log, tag = "journal/containerd", "containerd[378]: "
	case strings.Contains(text, "kubelet[") || strings.Contains(text, "systemd[1]") || !writes("script", "kubeadm", "trace", "kernel"):
		log, tag = kubeletLog, "kubelet[812]: "
	default:
		return cloudInitLog, lines
	}
	for i, line := range lines {
		if found := journalTag.FindStringSubmatch(line); found != nil {
			lines[i] = found[1]
		} else {
			lines[i] = tag + line
		}
	}
	return log, lines
}

// noisyNode has far more in each log than a reply holds, and the example in the middle of one. It returns the example's first line number too.
func noisyNode(e example) (node nodetree.Node, at int) {
	random := rand.New(rand.NewPCG(11, 12))
	node = nodetree.Node{Files: map[string]string{}, Journals: map[string]string{}, KubeletVersion: "v1.34.3"}
	for _, log := range []string{kubeletLog, "journal/containerd", cloudInitLog} {
		journal := nodetree.NewJournal(time.Hour)
		noise := func() []string {
			return nodetree.Noise(log, func(words int) string { return gibberish(random, words) })
		}
		lines := noise()
		if log == e.log {
			at, lines = len(lines)+1, append(lines, e.lines...)
		}
		lines = append(lines, noise()...)
		if unit, isJournal := strings.CutPrefix(log, "journal/"); isJournal {
			for i, line := range lines {
				// Some rules ask that a fault has lasted.
				if log == e.log && i >= at && i < at+len(e.lines)-1 {
					journal.Wait(time.Minute)
				}
				journal.Tagged(line)
			}
			node.Journals[unit] = journal.String()
		} else {
			node.Files[log] = strings.Join(lines, "\n") + "\n"
		}
	}
	return node, at
}

// The toolsets take turns, since each example needs a run of its own.
func TestEachRulesExamplesSurviveTheScript(t *testing.T) {
	t.Parallel()
	sets := toolsets()
	names := slices.Sorted(maps.Keys(sets))
	examples, others := nodeExamples(t), 0
	for i, e := range examples {
		node, at := noisyNode(e)
		whole := []evidence.File{
			evidence.NewFile(cloudInitLog, []byte(node.Files[cloudInitLog]), nil),
			evidence.NewFile("journal/containerd", []byte(node.Journals["containerd"]), nil),
			evidence.NewFile(kubeletLog, []byte(node.Journals["kubelet"]), nil),
		}
		// A script that goes on has survived its error, so the example's lines are also read without the noise.
		// A journal's last line stays, since it tells how long the node has waited.
		alone := func(files []evidence.File) *evidence.Bundle {
			file := fileOf(&evidence.Bundle{Files: files}, e.log)
			last := file.Lines[len(file.Lines)-1]
			file.Lines = slices.DeleteFunc(slices.Clone(file.Lines), func(l evidence.Line) bool {
				isEndOfJournal := e.log != cloudInitLog && l == last
				return !isEndOfJournal && (l.Number < at || l.Number >= at+len(e.lines))
			})
			return &evidence.Bundle{Files: []evidence.File{file}}
		}
		if new(diagnose.Catalog).Diagnose(alone(whole)).Reason != e.reason {
			t.Logf("%s is no line of a node's log, but one such as a Node's condition", e.name)
			others++
			continue
		}
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			node.Tools = needTools(t, sets[names[i%len(names)]])
			probed := probeNode(t, node)
			if dropped := fileOf(probed, e.log).Dropped; dropped < 50 {
				t.Errorf("only %d lines were dropped, so the noise is no test", dropped)
			}
			if got, want := new(diagnose.Catalog).Diagnose(probed), new(diagnose.Catalog).Diagnose(&evidence.Bundle{Host: probed.Host, Files: whole}); got.Reason != want.Reason {
				t.Errorf("the reply gives %s: %s\nThe whole logs give %s: %s", got.Reason, got.Message, want.Reason, want.Message)
			}
			if left := alone(probed.Files); new(diagnose.Catalog).Diagnose(left).Reason != e.reason {
				t.Errorf("%s is lost. Of\n%s\nthis is left:\n%s", e.reason, strings.Join(e.lines, "\n"), textOf(left, e.log))
			}
		})
	}
	if others > len(examples)/20 {
		t.Errorf("%d of %d examples do not give their reason even as whole logs", others, len(examples))
	}
}

func TestScriptKeepsARareErrorThatNoRuleKnows(t *testing.T) {
	t.Parallel()
	const cni = `containerd[378]: level=error msg="failed to load cni during init, please check CRI plugin status before setting up network for pods" ` +
		`error="cni config load failed: failed to load CNI config list file /etc/cni/net.d/10-pods.conflist: invalid character '}'"`
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		for log, line := range map[string]string{
			cloudInitLog:         "enrol: the licence server rejected this host",
			kubeletLog:           `kubelet[812]: E0609 10:14:08.000001     812 attest.go:41] "Attestation was rejected" err="the quote is stale"`,
			"journal/containerd": cni,
		} {
			node, _ := noisyNode(example{log: log, lines: []string{line}})
			node.Tools = tools
			wantIn(t, textOf(probeNode(t, node), log), line)
		}
	})
}

// SSM refuses a command whose parameters and document, as JSON, exceed 97 KB. Azure allows twice as much.
func TestScriptFitsInACommand(t *testing.T) {
	t.Parallel()
	const limit, document = 97_000, 5_000
	script := newByHand(t).command(t)[0]
	if encoded, _ := json.Marshal(script); len(encoded) > limit-document {
		t.Errorf("the script takes %d bytes as JSON", len(encoded))
	}
	if strings.Contains(script, "{{") {
		t.Error("SSM would take {{ for the start of a parameter")
	}
}
