package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/progress"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// launchConditionFailed catches a provider's reason for Launched that no rule knows.
func launchConditionFailed(i *Inspector, o *match.Observation) bool {
	claim := i.Claim()
	c, ok := read.Condition(claim, "Launched")
	if !ok || c.Status == "True" || c.Message == "" || c.Reason == "AwaitingReconciliation" {
		return false
	}
	o.Proofs, o.Lasted = match.Stated(read.SourceOf(*claim), c.Line, read.ConditionText(c)), i.HeldSince(c.Since)
	return true
}

// givenUp is whether Karpenter has published an error after which it deletes the machine itself.
func (i *Inspector) givenUp() bool {
	return slices.ContainsFunc(i.Lines, func(l *read.Line) bool { return l.Source.Final && l.Writer == read.Cluster })
}

func instanceMissing(i *Inspector, o *match.Observation) bool {
	if i.Instance == nil || i.Instance.Power != evidence.PowerMissing || i.givenUp() {
		return false
	}
	o.Says, o.Lasted = fmt.Sprintf("The cloud knows no machine %s.", i.Instance.Name), i.Age() == 0 || i.Age() >= progress.SettlesAfter
	return true
}

func instanceStopped(i *Inspector, o *match.Observation) bool {
	vm := i.Instance
	// Azure shows "stopped" for a moment while it creates a machine.
	if vm == nil || vm.Power != evidence.PowerStopped || vm.Busy || i.givenUp() {
		return false
	}
	if o.Says = fmt.Sprintf("Machine %s is not running.", vm.Name); vm.Spot {
		o.Says = fmt.Sprintf("Spot machine %s is not running, most likely because it was evicted.", vm.Name)
	}
	for _, status := range vm.Statuses {
		if status.Of == "instance" && !strings.HasPrefix(status.Code, "ProvisioningState/") {
			o.Proofs = append(o.Proofs, match.Stated(status.Of, 0, read.StatusText(status))...)
		}
	}
	return true
}

// failedStatus returns the first failed status of a kind, with the name that follows the kind.
func (i *Inspector) failedStatus(kind string, wanted func(name string) bool) (string, []match.Proof) {
	if i.Instance != nil {
		for _, status := range i.Instance.Statuses {
			if name, ok := strings.CutPrefix(status.Of, kind); ok && status.Failed && wanted(name) {
				return name, match.Stated(status.Of, 0, read.StatusText(status))
			}
		}
	}
	return "", nil
}

func statusCheckFailed(i *Inspector, o *match.Observation) bool {
	name, proofs := i.failedStatus("check/", func(string) bool { return true })
	if proofs == nil {
		return false
	}
	o.Says, o.Proofs = fmt.Sprintf("Machine %s fails the cloud's %s status check.", i.Instance.Name, name), proofs
	return true
}

func agentNotReady(i *Inspector, o *match.Observation) bool {
	vm := i.Instance
	if vm == nil || vm.Cloud != "azure" || vm.Agent != evidence.AgentNotReady || vm.Power != evidence.PowerRunning && vm.Power != "" {
		return false
	}
	o.Says, o.Lasted = fmt.Sprintf("The guest agent of %s has not reported to Azure.", vm.Name), i.Age() >= progress.BootAllowance
	if at := slices.IndexFunc(vm.Statuses, func(status evidence.Status) bool { return status.Of == "agent" }); at >= 0 {
		o.Proofs = match.Stated("agent", 0, read.StatusText(vm.Statuses[at]))
	}
	return true
}

func diskFull(i *Inspector, o *match.Observation) bool {
	const full = 99
	if i.Host == nil {
		return false
	}
	for _, d := range i.Host.Disks {
		if d.UsedPercent >= full || d.InodesPercent >= full {
			o.Says = fmt.Sprintf("File system %s is full: %d%% of its space and %d%% of its inodes are used.", cmp.Or(d.Path, "/"), d.UsedPercent, d.InodesPercent)
			return true
		}
	}
	return false
}

// HasRoom reports that every disk which the probe measured is far from full.
func (i *Inspector) HasRoom() bool {
	const roomy = 90
	isTight := func(d evidence.Disk) bool { return max(d.UsedPercent, d.InodesPercent) >= roomy }
	return i.Host != nil && len(i.Host.Disks) > 0 && !slices.ContainsFunc(i.Host.Disks, isTight)
}

// notAnotherVolume lets df overrule a program that is no part of the join. A script or the runtime may fill a disk that df was not asked about.
func notAnotherVolume(i *Inspector, o *match.Observation) bool {
	return !i.HasRoom() || slices.ContainsFunc(o.Lines, func(l *read.Line) bool { return l.Writer != read.Pod && !i.OfOtherUnit(l) })
}
