package verdict

import (
	"slices"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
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
func Classify(finding diagnose.Finding, c Circumstances) paging.Kind {
	provisioning := finding.Stage == v1alpha1.StageProvision
	retried := slices.Contains(retriedStages, finding.Stage) || (provisioning && stillProvisioning(c.Evidence))
	slow := finding.Reason == v1alpha1.ReasonExtendedResourceMissing || finding.Reason == v1alpha1.ReasonStartupTaintNotRemoved ||
		finding.Reason == v1alpha1.ReasonUndetermined
	switch {
	case finding.Outlook.Replaceable:
		return paging.Replaceable
	case finding.Outlook.PerMachine:
		return paging.PerMachine
	case finding.Outlook.Permanent && (finding.Reason == v1alpha1.ReasonQuotaExceeded || finding.Reason == v1alpha1.ReasonSubnetFull):
		return paging.AtLimit
	case finding.Outlook.Permanent && !retried:
		return paging.Permanent
	case c.Deleted && finding.Stage != v1alpha1.StageLaunch, provisioning && !retried:
		return paging.Final
	case c.Registered && slow:
		return paging.SlowStart
	default:
		return paging.MayHeal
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
