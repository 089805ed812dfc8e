package inspect

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/phrases"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
)

// Measured is what the probe found at the step that a cause blocks, whichever rule named that cause. It may be empty.
// says is what has been said already.
func (i *Inspector) Measured(o *match.Observation, says string) string {
	return cmp.Or(i.suspectDirective(o), i.suspectOnHost(o), i.ofHost(o.Cause.Reason, says))
}

// suspectOnHost names what was measured that can give an observation's error, or is "".
func (i *Inspector) suspectOnHost(o *match.Observation) string {
	l, host := o.Last(), i.Host
	if l == nil || host == nil {
		return ""
	}
	switch {
	case host.PortHolder != "" && strings.Contains(l.Text, "10250") && strings.Contains(l.Text, "in use"):
		return fmt.Sprintf("The program %s listens on port 10250.", host.PortHolder)
	case host.CredentialProviderMissing != "" && strings.Contains(l.Text, "plugin binary"):
		return fmt.Sprintf("The provider %s is configured, and has no program there.", host.CredentialProviderMissing)
	case host.Kubeconfig != "" && l.Writer == read.Kubelet && strings.Contains(l.Text, "system:bootstrap:") && !phrases.Holds(l.Text, "signing request", "signingrequest~"):
		return fmt.Sprintf("Its --kubeconfig is %s.", host.Kubeconfig)
	case o.Cause.Reason == api.ReasonKubeletFileMissing && strings.Contains(l.Text, "/var/lib/kubelet/config.yaml") && i.userDataRanBeforeBoot():
		return "/var/lib/cloud says that user data ran before this boot, so it did not run now: the image lacks `cloud-init clean`, or the machine rebooted."
	}
	// Shells and systemd write the capital. Go does not, and says when it was a program that it could not start.
	notRun := strings.Contains(l.Text, "Permission denied") || strings.Contains(l.Text, "fork/exec") && strings.Contains(l.Text, "permission denied")
	for _, mount := range host.NoExec {
		if notRun && strings.Contains(l.Text, " "+mount+"/") {
			return fmt.Sprintf("%s is mounted noexec, so no program there may run.", mount)
		}
	}
	return ""
}

// userDataRanBeforeBoot allows for a clock that was set a little after the boot.
func (i *Inspector) userDataRanBeforeBoot() bool {
	ran, booted := i.Provisioning().UserDataRan, i.Host.Clock.Add(-time.Duration(i.Host.UptimeSeconds)*time.Second)
	return !ran.IsZero() && i.Host.UptimeSeconds > 0 && ran.Before(booted.Add(-5*time.Second)) && i.Provisioning().CloudInit == "done"
}

func (i *Inspector) ofHost(reason api.Reason, says string) string {
	if i.Host == nil {
		return ""
	}
	switch reason {
	case api.ReasonContainerRuntimeUnavailable:
		return cmp.Or(i.whyUnloaded("containerd"), i.whyUnspawned("containerd"))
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
