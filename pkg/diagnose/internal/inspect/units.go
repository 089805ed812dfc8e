package inspect

import (
	"fmt"
	"slices"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/progress"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

func provisioningFailed(i *Inspector, o *match.Observation) bool {
	if name, proofs := i.failedStatus("extension/", read.Provisions); proofs != nil {
		o.Says, o.Proofs = fmt.Sprintf("Extension %s, which provisions the machine, failed.", name), proofs
		return true
	}
	// cloud-init also reports an error for a module that the node can do without.
	p := i.Provisioning()
	o.Says, o.Proofs = "cloud-init ended with an error, and kubelet has not started.", match.Stated("cloud-init", 0, "status: error")
	// Without kubelet's log, only its unit shows whether it was started.
	unit, _ := i.Unit("kubelet")
	started := i.Has(rules.KubeletStarted) || i.Host != nil && i.Host.TextWithheld && unit.Active != "inactive"
	return p.CloudInit == "error" && !p.Running && p.ExitCode == nil && !started
}

func unitProof(u evidence.Unit) []match.Proof {
	return match.Stated("systemctl", 0, fmt.Sprintf("%s: %s, %s (%s), result %s, %d restarts", u.Name, u.Load, u.Active, u.Sub, u.Result, u.Restarts))
}

func runtimeDown(i *Inspector, o *match.Observation) bool {
	const crashLoop = 10
	u, known := i.Unit("containerd")
	crashing := u.Active == "failed" || u.Sub == "auto-restart"
	// Provisioning that gave up early leaves the runtime unstarted.
	neverStarted := u.Active == "inactive" && u.Load == "loaded" && !i.Has(rules.GaveUp) && i.Has(rules.Provisioned|rules.KubeletStarted)
	if crio, _ := i.Unit("crio"); !known || crio.Active == "active" || !crashing && !neverStarted {
		return false
	}
	o.Proofs = unitProof(u)
	o.Lasted = u.Active == "failed" || u.Restarts >= crashLoop || i.Age() >= progress.BootAllowance && !i.Has(rules.Provisioning)
	return true
}

func kubeletNotInstalled(i *Inspector, o *match.Observation) bool {
	o.Lasted = i.Has(rules.Provisioned) || i.Age() >= progress.BootAllowance
	return i.Host != nil && i.Host.KubeletMissing
}

func kubeletInactive(i *Inspector, o *match.Observation) bool {
	u, known := i.Unit("kubelet")
	if u.Skipped {
		o.Says = "systemd skipped kubelet, as a start condition of its unit failed."
	}
	o.Proofs = unitProof(u)
	o.Lasted = i.Age() >= progress.BootAllowance || i.Has(rules.Provisioned) && (u.Skipped || i.Age() >= progress.SettlesAfter)
	return known && u.Active == "inactive"
}

// kubeletQueued finds kubelet's start waiting for another unit's, and quotes that unit's last line.
func kubeletQueued(i *Inspector, o *match.Observation) bool {
	// Without its log, a unit that is at work looks like one that hangs.
	if i.Host == nil || i.Host.TextWithheld {
		return false
	}
	at := slices.IndexFunc(i.Host.Units, func(u evidence.Unit) bool { return u.BlocksKubelet && u.Active == "activating" })
	// A device that has not appeared is inactive, and so is a unit that only waits for another.
	if at < 0 {
		at = slices.IndexFunc(i.Host.Units, func(u evidence.Unit) bool { return u.BlocksKubelet && u.Active == "inactive" })
	}
	if at < 0 {
		return false
	}
	u := i.Host.Units[at]
	o.Says, o.Proofs = fmt.Sprintf("kubelet's start waits for the unit %s, which has not finished.", u.Name), unitProof(u)
	for _, l := range slices.Backward(i.Lines) {
		if l.Source.Name == "journal/"+u.Name && l.Writer != read.Systemd {
			o.Proofs = slices.Insert(o.Proofs, 0, match.ProofOf(l))
			// A unit that still writes may be at work, as on a driver.
			if l.HasDate() && i.Clock().Sub(l.Time) < progress.SettlesAfter && l.Count == 1 {
				return false
			}
			break
		}
	}
	o.Lasted = i.Age() >= progress.BootAllowance
	return true
}
