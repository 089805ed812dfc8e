package karpenter

import (
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/check/internal/install"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/azureprovider"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/shell"
)

// classDomains maps a NodeClass kind to its provider's label domain.
var classDomains = map[string]string{"AKSNodeClass": "karpenter.azure.com", "EC2NodeClass": "karpenter.k8s.aws"}

const useOwnDomain = "Remove it, or use a key in a domain of your own."

func (j Judge) nodePool(object Object) []Problem {
	template, class := object.Get("spec", "template"), object.class()
	var problems []Problem
	add := func(kind, key string, line int, problem Problem) {
		if problem.Message != "" && !shell.HasPlaceholder(key) {
			problem.Kind, problem.Name, problem.Line = kind, key, line
			problem.Message = kind + " " + key + " " + problem.Message
			problems = append(problems, problem)
		}
	}
	for _, label := range template.Get("metadata", "labels").Entries() {
		add("label", label.Key, label.Line, j.restricted(label.Key, class))
	}
	for _, requirement := range template.Get("spec", "requirements").Items() {
		key := requirement.Get("key")
		problem := j.notCarried(key.Text(), class)
		if problem.Message == "" {
			problem = j.restricted(key.Text(), class)
		}
		add("requirement", key.Text(), key.ValueLine(), problem)
	}
	for _, path := range [][]string{{"metadata", "labels"}, {"spec", "requirements"}, {"spec", "nodeClassRef", "kind"}} {
		if field := templated(template.Get(path...)); field != nil {
			problems = append(problems, Problem{Line: field.Line, Unknown: filledIn})
		}
	}
	// One finding for a key is enough.
	broken := map[string]bool{}
	for _, problem := range problems {
		broken[problem.Name] = broken[problem.Name] || problem.Breaks
	}
	return append(problems, slices.DeleteFunc(j.satisfiable(object), func(problem Problem) bool { return broken[problem.Name] })...)
}

// notCarried finds the requirements that no claim can meet. Karpenter compares a pool's requirements
// with each claim's labels, and replaces the claim as drifted when one is missing.
func (j Judge) notCarried(key, class string) Problem {
	const loop = "is not a label that the provider's claims will carry, so the NodePool is refused or its nodes are replaced as drifted without end"
	switch {
	case key == "karpenter.azure.com/zone":
		return Problem{
			Breaks: true, Message: loop,
			Replacement: "Use topology.kubernetes.io/zone with provider " + azureprovider.ZoneFix + " or later. Before that, choose zones in the workload.",
		}
	case class == "AKSNodeClass" && slices.Contains(zoneLabels, key) && j.every(install.Azure, lacksZones):
		return Problem{Breaks: true, Message: loop, Replacement: "Upgrade the provider to " + azureprovider.ZoneFix + " or later, or choose zones in the workload."}
	}
	domain, _, _ := strings.Cut(key, "/")
	if own := classDomains[class]; own != "" && own != domain && providerLabels[domain] != nil {
		return Problem{
			Message: "belongs to another cloud's provider, and does not narrow the choice of machines for an " + class, Replacement: "Use a key in " + own + ".",
		}
	}
	return Problem{}
}

func lacksZones(release string) bool { return azureprovider.Before(release, azureprovider.ZoneFix) }

// restricted finds the keys that Karpenter's or its provider's CRDs refuse.
func (j Judge) restricted(key, class string) Problem {
	domain, name, _ := strings.Cut(key, "/")
	within := func(parent string) bool { return domain == parent || strings.HasSuffix(domain, "."+parent) }
	known, isProvider := providerLabels[domain]
	if own := classDomains[class]; own != "" && own != domain {
		isProvider = false
	}
	switch {
	case key == "kubernetes.io/hostname", within("karpenter.sh") && key != "karpenter.sh/capacity-type":
		return Problem{Breaks: true, Message: "is restricted by Karpenter", Replacement: useOwnDomain}
	case isProvider && !slices.Contains(known, name):
		// A cluster that admitted the key may run a provider newer than the list.
		return Problem{
			Breaks:      !j.admitted,
			Message:     "is restricted: no known release of the provider puts that label on its claims",
			Replacement: "Check its spelling against the provider's well-known labels, or use a key in a domain of your own.",
		}
	case class == "AKSNodeClass" && (within("kubernetes.azure.com") && !slices.Contains(aksLabels, name) || slices.Contains(aksLegacyLabels, key)):
		return Problem{Message: "is restricted from release v1.13.0 of the Azure provider", Replacement: useOwnDomain}
	case j.admitted, within("node.kubernetes.io"), within("node-restriction.kubernetes.io"), within("kops.k8s.io"),
		slices.Contains(kubernetesLabels, key), slices.Contains(zoneLabels, key):
	case within("kubernetes.io"), within("k8s.io"):
		return Problem{Message: "is restricted before Karpenter v1.9 (Azure provider v1.10.0), which refuses the NodePool", Replacement: useOwnDomain}
	}
	return Problem{}
}
