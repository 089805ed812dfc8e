package brake

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"
)

// NewCanary makes a claim of a pool that no pod waits for. It is of one of the instance types, if the pool allows any of them.
func NewCanary(pool *karpv1.NodePool, name, brakeID string, expireAfter time.Duration, instanceTypes []string) *karpv1.NodeClaim {
	claim := claimFrom(pool.DeepCopy())
	claim.Name, claim.Labels[CanaryLabel] = name, brakeID
	claim.OwnerReferences = []metav1.OwnerReference{{APIVersion: "karpenter.sh/v1", Kind: "NodePool", Name: pool.Name, UID: pool.UID}}
	// Whatever removes a startup taint may not tolerate ours, and the canary would then never initialize.
	claim.Spec.Taints = slices.Concat(claim.Spec.Taints, claim.Spec.StartupTaints, []corev1.Taint{{Key: CanaryLabel, Effect: corev1.TaintEffectNoSchedule}})
	claim.Spec.StartupTaints = nil
	// Karpenter then removes it even if the pool keeps its empty nodes.
	claim.Spec.ExpireAfter = karpv1.NillableDuration{Duration: &expireAfter}
	delete(claim.Annotations, karpv1.DoNotDisruptAnnotationKey)
	allowed := scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...).Get(corev1.LabelInstanceTypeStable)
	failed := allowed.Intersection(scheduling.NewRequirement(corev1.LabelInstanceTypeStable, corev1.NodeSelectorOpIn, instanceTypes...))
	if failed.Len() > 0 {
		claim.Spec.Requirements = append(claim.Spec.Requirements, failed.NodeSelectorRequirement())
	}
	return claim
}

// claimFrom makes a claim as Karpenter's scheduler would for no pod, so that it does not count as drifted. It takes over the pool's maps and slices.
func claimFrom(pool *karpv1.NodePool) *karpv1.NodeClaim {
	claim := pool.Spec.Template.ToNodeClaim()
	// The pool's own hash is that of the Karpenter that runs, which may not be the one that we build with.
	for _, key := range []string{karpv1.NodePoolHashAnnotationKey, karpv1.NodePoolHashVersionAnnotationKey} {
		if value, set := pool.Annotations[key]; set {
			metav1.SetMetaDataAnnotation(&claim.ObjectMeta, key, value)
		}
	}
	metav1.SetMetaDataLabel(&claim.ObjectMeta, karpv1.NodePoolLabelKey, pool.Name)
	if ref := claim.Spec.NodeClassRef; ref != nil {
		claim.Labels[karpv1.NodeClassLabelKey(ref.GroupKind())] = ref.Name
	}
	for i := range claim.Spec.Requirements {
		claim.Spec.Requirements[i].MinValues = nil
	}
	required := scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...)
	required.Add(scheduling.NewLabelRequirements(claim.Labels).Values()...)
	claim.Spec.Requirements = required.NodeSelectorRequirements()
	for key, values := range required {
		if value := values.Any(); value != "" && !SetAtLaunch(key) {
			claim.Labels[key] = value
		}
	}
	return claim
}
