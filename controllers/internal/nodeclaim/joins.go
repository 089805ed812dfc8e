package nodeclaim

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/jointime"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/lifecycle"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// JoinOf reads from a claim how long its node took. It is false for a claim that has no node, or no pool.
func JoinOf(claim *karpv1.NodeClaim) (jointime.Join, bool) {
	conditions := conditionsOf(claim)
	join := jointime.Join{Pool: claim.Labels[karpv1.NodePoolLabelKey], UID: claim.UID, InstanceType: claim.Labels[corev1.LabelInstanceTypeStable]}
	for _, c := range conditions {
		switch {
		case c.Status != metav1.ConditionTrue:
		case c.Type == karpv1.ConditionTypeLaunched:
			join.Launched = c.LastTransitionTime.Time
		case c.Type == karpv1.ConditionTypeRegistered:
			join.Registered = c.LastTransitionTime.Time
		case c.Type == karpv1.ConditionTypeInitialized && !lifecycle.Rebooted(conditions):
			join.Ready = c.LastTransitionTime.Time
		}
	}
	return join, join.Pool != "" && !join.Launched.IsZero() && !join.Registered.IsZero()
}

// ObserveJoin is the jointime.Observer of claims.
func ObserveJoin(was, is client.Object) (join jointime.Join, isNew, ok bool) {
	join, ok = JoinOf(is.(*karpv1.NodeClaim))
	if !ok || was == nil {
		return join, ok, ok
	}
	earlier := was.(*karpv1.NodeClaim)
	before, hadNode := JoinOf(earlier)
	// Karpenter's write may have dropped our condition, so it is read from the version before.
	join.Diagnosed = meta.IsStatusConditionTrue(conditionsOf(earlier), v1alpha1.ConditionDiagnosed)
	return join, !hadNode, !hadNode || (before.Ready.IsZero() && !join.Ready.IsZero())
}
