package inspect

import (
	"cmp"
	"fmt"
	"strings"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
)

// Measured is what the probe found at the step that a cause blocks, whichever rule named that cause. It may be empty.
// says is what has been said already.
func (i *Inspector) Measured(o *match.Observation, says string) string {
	return cmp.Or(i.suspectDirective(o), i.ofHost(o.Cause.Reason, says))
}

func (i *Inspector) ofHost(reason api.Reason, says string) string {
	if i.Host == nil {
		return ""
	}
	switch reason {
	case api.ReasonContainerRuntimeUnavailable:
		return i.whyUnloaded("containerd")
	case api.ReasonKubeletNotStarted:
		return strings.TrimSpace(i.whyUnloaded("kubelet") + " " + i.whyUnrunnable())
	case api.ReasonKubeletFileMissing:
		if path := i.Host.EnvironmentFileMissing; path != "" {
			return fmt.Sprintf("kubelet's unit needs the EnvironmentFile %s, which does not exist.", path)
		}
	case api.ReasonProxyMisconfigured:
		return proxyOf(i.Host, says)
	case api.ReasonAPIServerDNSFailed:
		return resolvers(i.Host)
	case api.ReasonAPIServerUnreachable:
		return addresses(i.Host)
	case api.ReasonAPIServerCertificateUntrusted:
		return issuer(i.Host)
	}
	return ""
}
