package autobrake

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
)

// brakeID tells a pool's brakes apart.
func brakeID(state brake.State) string { return strconv.FormatInt(max(0, state.Since.Unix()), 10) }

// canaryName is no longer than a name of Karpenter's may be, since a provider names the machine after it.
// A brake that loses its State counts from 1 again, and gets another ManagedSince.
func (p *pass) canaryName(in string, state brake.State, number int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%d/%d", p.pool.UID, state.ManagedSince.Unix(), number))
	return fmt.Sprintf("%s-canary%.3x", strings.TrimRight(fmt.Sprintf("%.44s", in), ".-"), sum)
}

// createCanary makes, in a pool, the last canary that a State records.
func (p *pass) createCanary(ctx context.Context, in *karpv1.NodePool, state brake.State, options ...client.CreateOption) error {
	claim := claimFrom(in.DeepCopy())
	claim.Name = p.canaryName(in.Name, state, state.Canaries.Sent)
	claim.OwnerReferences = []metav1.OwnerReference{{APIVersion: p.owner.APIVersion, Kind: p.owner.Kind, Name: in.Name, UID: in.UID}}
	claim.Labels[brake.CanaryLabel] = brakeID(state)
	// Whatever removes a startup taint may not tolerate ours, and the canary would then never initialize.
	claim.Spec.Taints = slices.Concat(claim.Spec.Taints, claim.Spec.StartupTaints, []corev1.Taint{{Key: brake.CanaryLabel, Effect: corev1.TaintEffectNoSchedule}})
	claim.Spec.StartupTaints = nil
	// Karpenter then removes it even if the pool keeps its empty nodes.
	claim.Spec.ExpireAfter = karpv1.NillableDuration{Duration: new(2 * p.Source.RegistrationTimeout)}
	delete(claim.Annotations, karpv1.DoNotDisruptAnnotationKey)
	allowed := scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...).Get(corev1.LabelInstanceTypeStable)
	failed := allowed.Intersection(scheduling.NewRequirement(corev1.LabelInstanceTypeStable, corev1.NodeSelectorOpIn, p.incidents.InstanceTypes...))
	if state.Canaries.Pinned && failed.Len() > 0 {
		claim.Spec.Requirements = append(claim.Spec.Requirements, failed.NodeSelectorRequirement())
	}
	if err := p.cluster.Writer.Create(ctx, claim, append(options, brake.FieldManager)...); err != nil {
		return fmt.Errorf("creating a canary: %w", err)
	}
	return nil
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
		if value := values.Any(); value != "" && !brake.SetAtLaunch(key) {
			claim.Labels[key] = value
		}
	}
	return claim
}
