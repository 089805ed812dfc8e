package inspect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/phrases"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/progress"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const kubeletSkipped = "systemd skipped kubelet, as a start condition of its unit failed."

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

// cloudInitDisabled holds only where nothing else has set the node up, since an image may do without cloud-init.
func cloudInitDisabled(i *Inspector, o *match.Observation) bool {
	o.Lasted = i.Age() >= progress.BootAllowance
	return i.Provisioning().CloudInit == "disabled" && i.Writers&read.Scripts == 0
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
		o.Says = kubeletSkipped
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

// kubeletIsDue reports that the set-up has nothing left to do for kubelet. Until then, a script may hold kubelet back on purpose.
func (i *Inspector) kubeletIsDue() bool {
	switch {
	case i.Has(rules.Moving):
		return false
	case i.Has(rules.AwaitsKubelet):
		return true
	case i.Has(rules.Provisioned):
		return i.Age() >= progress.SettlesAfter
	}
	return !i.Has(rules.Provisioning|rules.GaveUp) && i.Age() >= progress.BootAllowance
}

// whyUnloaded says why systemd refuses a unit that does not run, or is "".
func (i *Inspector) whyUnloaded(name string) string {
	switch u, _ := i.Unit(name); {
	case u.Active == "active":
	case u.Load == "masked":
		return fmt.Sprintf("The unit %s is masked, and cannot start until `systemctl unmask %[1]s`.", name)
	case u.Load == "bad-setting" || u.Load == "error":
		return fmt.Sprintf("The unit %s has a setting that systemd refuses.", name)
	}
	return ""
}

// whyUnspawned quotes the step at which systemd fails to start a unit's program, or is "".
func (i *Inspector) whyUnspawned(name string) string {
	const step = "Failed at step"
	u, _ := i.Unit(name)
	found := i.lastWords(name, step)
	if u.Active == "active" || found == nil {
		return ""
	}
	_, rest, _ := strings.Cut(found[0].Text, step)
	return fmt.Sprintf("The unit %s fails at step%s.", name, rest)
}

func (i *Inspector) whyUnrunnable() string {
	if i.Host == nil || i.Host.KubeletUnrunnable == "" {
		return ""
	}
	return fmt.Sprintf("kubelet's unit starts %s, which is not executable.", i.Host.KubeletUnrunnable)
}

// lastWords is the last line of a unit's journal that holds one of the phrases or, with none, that the unit wrote itself.
func (i *Inspector) lastWords(unit string, wanted ...string) []match.Proof {
	for _, l := range slices.Backward(i.Lines) {
		if l.Source.Name == "journal/"+unit && (len(wanted) == 0 && l.Writer != read.Systemd || phrases.Holds(l.Text, wanted...)) {
			return []match.Proof{match.ProofOf(l)}
		}
	}
	return nil
}

func kubeletUnloaded(i *Inspector, o *match.Observation) bool {
	u, _ := i.Unit("kubelet")
	o.Says, o.Proofs, o.Lasted = i.Measured(o, ""), append(i.lastWords("kubelet", "Refusing."), unitProof(u)...), true
	return o.Says != "" && i.kubeletIsDue()
}

// kubeletHeld finds the unit or the start condition for want of which systemd does not start kubelet.
func kubeletHeld(i *Inspector, o *match.Observation) bool {
	kubelet, known := i.Unit("kubelet")
	if !known || kubelet.Active == "active" || i.Host.KubeletMissing || !i.kubeletIsDue() {
		return false
	}
	o.Lasted = true
	for _, u := range i.Host.Units {
		state := map[string]string{"not-found": "does not exist", "masked": "is masked", "bad-setting": "has a setting that systemd refuses"}[u.Load]
		if state == "" && u.Active == "failed" {
			state = "has failed"
		}
		if u.Required && state != "" && u.Active != "active" {
			o.Says, o.Proofs = fmt.Sprintf("kubelet requires the unit %s, which %s.", u.Name, state), append(i.lastWords(u.Name), unitProof(u)...)
			return true
		}
	}
	o.Says, o.Proofs = kubeletSkipped, append(i.lastWords("kubelet", "condition"), unitProof(kubelet)...)
	return kubelet.Skipped
}

func registrationOff(i *Inspector, o *match.Observation) bool {
	if i.Host == nil || i.Host.RegistrationOff == "" {
		return false
	}
	setting := "--register-node=false"
	if path := i.Host.RegistrationOff; strings.HasPrefix(path, "/") {
		setting = "registerNode: false in " + path
	}
	o.Says, o.Lasted = fmt.Sprintf("kubelet is told not to register its node, by %s.", setting), true
	return i.kubeletIsDue()
}
