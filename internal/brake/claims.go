package brake

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/lifecycle"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/machinename"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// Claims lists the pool's claims.
func (p *Pool) Claims(ctx context.Context, options ...client.ListOption) ([]karpv1.NodeClaim, error) {
	var claims karpv1.NodeClaimList
	if err := p.cluster.Reader.List(ctx, &claims, append(options, client.MatchingLabels{karpv1.NodePoolLabelKey: p.Name})...); err != nil {
		return nil, fmt.Errorf("listing the claims of NodePool %s: %w", p.Name, err)
	}
	return claims.Items, nil
}

// Condition finds a condition, or returns the zero one.
func Condition(conditions []status.Condition, conditionType string) status.Condition {
	if i := slices.IndexFunc(conditions, func(c status.Condition) bool { return c.Type == conditionType }); i >= 0 {
		return conditions[i]
	}
	return status.Condition{}
}

// Has is whether a claim's condition is True.
func Has(claim *karpv1.NodeClaim, conditionType string) bool {
	return Condition(claim.Status.Conditions, conditionType).Status == metav1.ConditionTrue
}

// IsCanary is whether we made a claim.
func IsCanary(claim *karpv1.NodeClaim) bool { return metav1.HasLabel(claim.ObjectMeta, CanaryLabel) }

// CanaryOf names the pool whose canary a claim is, or is empty.
func CanaryOf(claim *karpv1.NodeClaim) string {
	if !IsCanary(claim) {
		return ""
	}
	return claim.Labels[karpv1.NodePoolLabelKey]
}

// Unregistered is whether a claim still waits for a Node, as far as Karpenter knows.
func Unregistered(claim *karpv1.NodeClaim) bool {
	return claim.DeletionTimestamp.IsZero() && claim.Status.NodeName == "" && !Has(claim, karpv1.ConditionTypeRegistered)
}

// LaunchFailure is Karpenter's reason why a claim has no machine. It is empty until a launch has failed.
func LaunchFailure(claim *karpv1.NodeClaim) string {
	if launched := Condition(claim.Status.Conditions, karpv1.ConditionTypeLaunched); !launched.IsTrue() && launched.Reason != lifecycle.NotYetTried {
		return launched.Reason
	}
	return ""
}

// Joining is whether a claim's node has yet to be ready for the first time.
func Joining(claim *karpv1.NodeClaim) bool {
	return claim.DeletionTimestamp.IsZero() && !Has(claim, karpv1.ConditionTypeInitialized) && !rebooted(claim)
}

// ReadyAt is when a claim's node was first ready. It is zero before that, and once a reboot has replaced the time.
func ReadyAt(claim *karpv1.NodeClaim) time.Time {
	if ready := Condition(claim.Status.Conditions, karpv1.ConditionTypeInitialized); ready.IsTrue() && !rebooted(claim) {
		return ready.LastTransitionTime.Time
	}
	return time.Time{}
}

func rebooted(claim *karpv1.NodeClaim) bool {
	var conditions []metav1.Condition
	for _, condition := range claim.Status.Conditions {
		conditions = append(conditions, metav1.Condition(condition))
	}
	return lifecycle.Rebooted(conditions)
}

// Records are a pool's ongoing Diagnoses that hold evidence.
type Records []v1alpha1.Diagnosis

// Records reads what is stored of the pool in a namespace, or in all.
func (p *Pool) Records(ctx context.Context, namespace string) (Records, error) {
	var stored v1alpha1.DiagnosisList
	if err := p.cluster.Reader.List(ctx, &stored, client.InNamespace(namespace), client.MatchingLabels{v1alpha1.LabelPool: p.Name}); err != nil {
		return nil, fmt.Errorf("listing the Diagnoses of NodePool %s: %w", p.Name, err)
	}
	return slices.DeleteFunc(stored.Items, func(record v1alpha1.Diagnosis) bool {
		return record.Spec.Owner.UID != p.UID || record.Status.State != v1alpha1.StateOngoing || len(record.Status.Evidence) == 0
	}), nil
}

// Explain is whether a claim has a verdict, and a record holds the evidence for that reason.
func (r Records) Explain(claim *karpv1.NodeClaim) bool {
	verdict := Condition(claim.Status.Conditions, v1alpha1.ConditionDiagnosed)
	return slices.ContainsFunc(r, func(record v1alpha1.Diagnosis) bool { return string(record.Spec.Reason) == verdict.Reason })
}

// DeleteClaims deletes those of the claims that have no Node, and returns their names.
func (p *Pool) DeleteClaims(ctx context.Context, claims []karpv1.NodeClaim) (deleted []string, err error) {
	claims = slices.DeleteFunc(slices.Clone(claims), func(claim karpv1.NodeClaim) bool { return !Unregistered(&claim) })
	if len(claims) == 0 {
		return nil, nil
	}
	// A claim can lose its Node's name when Karpenter writes from a stale cache.
	joined, err := p.cluster.machines(ctx, client.MatchingLabels{karpv1.NodePoolLabelKey: p.Name})
	if err != nil {
		return nil, err
	}
	for _, listed := range claims {
		err := RetryOnConflict(func() error {
			var claim karpv1.NodeClaim
			if err := p.cluster.Reader.Get(ctx, client.ObjectKeyFromObject(&listed), &claim); err != nil {
				return err
			}
			machine := machinename.FromProviderID(claim.Status.ProviderID)
			if claim.UID != listed.UID || !Unregistered(&claim) || joined[machine] {
				return nil
			}
			if joining, err := p.cluster.machines(ctx, notInitialized()); err != nil || joining[machine] {
				return err
			}
			err := p.cluster.Writer.Delete(ctx, &claim, client.Preconditions{UID: &claim.UID, ResourceVersion: &claim.ResourceVersion})
			if err == nil {
				deleted = append(deleted, claim.Name)
			}
			return err
		})
		if client.IgnoreNotFound(err) != nil {
			return deleted, fmt.Errorf("deleting NodeClaim %s: %w", listed.Name, err)
		}
	}
	return deleted, nil
}

// notInitialized selects every Node that may have just been created, whichever labels its kubelet set.
func notInitialized() client.ListOption {
	selector, _ := labels.Parse("!" + karpv1.NodeInitializedLabelKey)
	return client.MatchingLabelsSelector{Selector: selector}
}

// machines are those that the selected Nodes may be.
func (c Cluster) machines(ctx context.Context, selected client.ListOption) (map[string]bool, error) {
	found := map[string]bool{}
	return found, c.eachNode(ctx, selected, func(node *corev1.Node) error {
		for _, machine := range machinename.OfNode(node) {
			found[machine] = true
		}
		return nil
	})
}
