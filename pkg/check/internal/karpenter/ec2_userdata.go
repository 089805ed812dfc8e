package karpenter

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/check/internal/install"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/document"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/lenientyaml"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/numbered"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/shell"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/userdata"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet"
)

const (
	customFamily = "Custom"
	addTheTaint  = "Give kubelet --register-with-taints=karpenter.sh/unregistered:NoExecute."
	withoutTaint = " Without it, pods may land before the node has its labels and taints, and some releases before v1.3 refuse the node."
)

// included matches a line that a template replaces with more user data.
var included = regexp.MustCompile(`(?m)^\s*(?:# )?\$\{[^}]*\}\s*$`)

// firstToAcceptNoTaint holds, for v1.0 to v1.2 of the AWS provider, the first patch that registers a node
// without the unregistered taint. Every release from v1.3.0 does, and those before v1 had no such taint.
var firstToAcceptNoTaint = map[uint]uint{0: 9, 1: 4, 2: 2}

func needsTaint(release string) bool {
	v := version.MustParseSemantic(release)
	return v.Major() == 1 && v.Patch() < firstToAcceptNoTaint[v.Minor()]
}

// family is the AMI family of an EC2NodeClass, or "".
func family(spec *lenientyaml.Node) string {
	var aliases []string
	for _, term := range spec.Get("amiSelectorTerms").Items() {
		aliases = append(aliases, term.Text("alias"))
	}
	return userdata.Family(spec.Text("amiFamily"), aliases)
}

// userData judges how an EC2NodeClass joins its nodes.
func (j Judge) userData(subject string, spec *lenientyaml.Node) []Problem {
	family, lines := family(spec), document.Text(spec.Get("userData"))
	text := numbered.Join(lines)
	var problem Problem
	switch facts := userdata.Inspect(text); {
	case family == customFamily && !facts.SetsUnregisteredTaint:
		problem = j.missingTaint(subject, spec, text)
	case family != customFamily && family != "" && !shell.HasPlaceholder(family) && facts.CallsScript:
		problem = Problem{
			Line:   lines[userdata.ScriptLine(text)-1].Number,
			Breaks: family != "AL2" || !j.every(install.AWS, func(release string) bool { return !needsTaint(release) }),
			Message: fmt.Sprintf("%s runs the EKS bootstrap script in its user data, but under the %s family Karpenter bootstraps the node itself, "+
				"with the karpenter.sh/unregistered taint", subject, family),
			Replacement: "Remove the call. Or set amiFamily: Custom, and add the taint yourself.",
		}
	}
	if !problem.Breaks && !j.admitted && included.MatchString(text) {
		problem.Unseen = subject + " gets part of its user data from a template; check the rendered form"
	}
	if problem == (Problem{}) {
		return nil
	}
	return []Problem{problem}
}

func (j Judge) missingTaint(subject string, spec *lenientyaml.Node, userData string) Problem {
	problem := Problem{
		Line:        max(spec.Get("amiFamily").ValueLine(), spec.Get("userData").ValueLine()),
		Message:     subject + " has the Custom family, and its user data does not register the node with the karpenter.sh/unregistered taint",
		Replacement: addTheTaint,
	}
	unexpanded := func(s kubelet.Setting) bool {
		isTaints := s.Name == "--register-with-taints" || strings.HasPrefix(s.Name, "registerWithTaints")
		return s.Kind == kubelet.Unexpanded || isTaints && shell.HasPlaceholder(s.Value)
	}
	switch {
	case !j.every(install.AWS, needsTaint):
		problem.Replacement += withoutTaint
		if !j.every(install.AWS, func(release string) bool { return !needsTaint(release) }) {
			problem.Unknown = "stops a node on some releases of the AWS provider, and which one runs it is not known"
		}
	case strings.TrimSpace(userData) == "":
		problem.Unseen = subject + " has no user data, so only its image could set the karpenter.sh/unregistered taint"
	case included.MatchString(userData) || slices.ContainsFunc(kubelet.Scan("", strings.Split(userData, "\n")), unexpanded):
		problem.Unseen = subject + " may get the karpenter.sh/unregistered taint from a variable in its user data; check the rendered form"
	default:
		problem.Breaks = true
		problem.Message += ", which the installed release of Karpenter requires"
		problem.Replacement += " Or upgrade Karpenter to v1.3 or later."
	}
	return problem
}
