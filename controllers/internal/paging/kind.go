// Package paging judges a pool's outage: whether a person must be told of it, told again, and when it is over.
// It does no I/O and reads no clock.
package paging

import (
	"slices"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Kind is what can be expected of a failure if nobody acts. Ledgers store these values.
type Kind string

// The kinds of failure.
const (
	// Permanent fails every replacement alike, as a removed flag does.
	Permanent Kind = "permanent"
	// AtLimit has run into a quota or a full subnet, which other machines may free as they go.
	AtLimit Kind = "atLimit"
	// Final has ended this machine's attempt, as a failed provisioning script does. A replacement may do better.
	Final Kind = "final"
	// MayHeal is retried by the node, as a 401 is, or has no known cause.
	MayHeal Kind = "mayHeal"
	// SlowStart is a registered node that waits for something which can be slow, such as a GPU driver.
	SlowStart Kind = "slowStart"
	// PerMachine says nothing about other machines, as a full disk does.
	PerMachine Kind = "perMachine"
	// Replaceable is usually mended by a replacement, as a capacity miss is.
	Replaceable Kind = "replaceable"
	// Unjudged has no verdict or still makes progress, or was deleted in that state. Only its wait counts.
	Unjudged Kind = "unjudged"
)

// retriedStages depend on the control plane, which can recover without anyone touching the pool.
var retriedStages = []v1alpha1.Stage{v1alpha1.StageNetwork, v1alpha1.StageAuth, v1alpha1.StageRegister, v1alpha1.StageInitialize}

// Circumstances are what is known of a failure besides its finding.
type Circumstances struct {
	// Evidence may be nil.
	Evidence *evidence.Bundle
	// Registered is whether the node has registered, and Deleted whether the failure has cost the claim its life.
	Registered, Deleted bool
}

// Classify tells the kind of a failure.
func Classify(finding diagnose.Finding, c Circumstances) Kind {
	provisioning := finding.Stage == v1alpha1.StageProvision
	retried := slices.Contains(retriedStages, finding.Stage) || (provisioning && stillProvisioning(c.Evidence))
	slow := finding.Reason == v1alpha1.ReasonExtendedResourceMissing || finding.Reason == v1alpha1.ReasonStartupTaintNotRemoved ||
		finding.Reason == v1alpha1.ReasonUndetermined
	switch {
	case finding.Outlook.Replaceable:
		return Replaceable
	case finding.Outlook.PerMachine:
		return PerMachine
	case finding.Outlook.Permanent && (finding.Reason == v1alpha1.ReasonQuotaExceeded || finding.Reason == v1alpha1.ReasonSubnetFull):
		return AtLimit
	case finding.Outlook.Permanent && !retried:
		return Permanent
	case c.Deleted && finding.Stage != v1alpha1.StageLaunch, provisioning && !retried:
		return Final
	case c.Registered && slow:
		return SlowStart
	default:
		return MayHeal
	}
}

func stillProvisioning(b *evidence.Bundle) bool {
	switch {
	case b == nil:
		return false
	case b.Host != nil && b.Host.Provisioning != nil:
		return b.Host.Provisioning.Running
	default:
		return b.Instance != nil && b.Instance.Busy
	}
}
