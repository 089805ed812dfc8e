package karpenter

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/check/internal/install"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/azureprovider"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet"
)

// AzureProvider is the name of the findings about the Azure provider's version.
const AzureProvider = "karpenter-provider-azure"

// Release returns the release that an install runs, such as "v1.6.1". Of a range, Helm takes the newest.
func Release(i install.Install) (string, bool) {
	if _, err := version.ParseSemantic(i.Version); err == nil {
		return "v" + strings.TrimPrefix(i.Version, "v"), true
	}
	if i.FromChart && i.Cloud == install.Azure {
		return azureprovider.NewestIn(i.Version)
	}
	return "", false
}

// Provider judges the Azure provider. It builds kubelet's flags for each node's version,
// so what it gave today's nodes does not show what it will give the next.
func (j Judge) Provider(provider install.Install) []Problem {
	if !provider.WritesFlags() {
		return nil
	}
	release, ok := Release(provider)
	if !ok {
		return []Problem{{Name: AzureProvider, Unseen: fmt.Sprintf("the Azure provider's version cannot be told from its image tag %q", provider.Version)}}
	}
	problem := Problem{Kind: "provider", Name: AzureProvider, Line: provider.Line}
	var flags []string
	for _, fix := range azureprovider.FlagFixes() {
		removedIn, _ := kubelet.RemovedIn(kubelet.Flag, fix.Flag)
		if j.Target.Compare(removedIn) >= 0 && azureprovider.Before(release, fix.Release) {
			flags = append(flags, fmt.Sprintf("%s (removed in %s)", fix.Flag, removedIn))
			problem.RemovedIn = removedIn
			problem.Replacement = "Upgrade the provider to " + fix.Release + " or later before the cluster."
		}
	}
	if len(flags) == 0 {
		return nil
	}
	verb := "probably cannot"
	switch {
	case !azureprovider.Known(release):
		problem.Unseen = "the Azure provider's " + release + " is not a known release, and may have been patched"
	case provider.Doubt != "":
		problem.Unseen = "the Azure provider may not run as it is pinned here: " + provider.Doubt + "; check the rendered form"
	default:
		verb, problem.Breaks = "cannot", true
	}
	if !strings.HasSuffix(release, provider.Version) {
		release += ", the newest that " + provider.Version + " allows,"
	}
	problem.Message = fmt.Sprintf("the Azure provider %s %s start a %s node: it gives kubelet %s", release, verb, j.Target, strings.Join(flags, ", "))
	return []Problem{problem}
}
