package brake

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// candidate is another pool in which Karpenter would launch.
type candidate struct {
	*karpv1.NodePool
	offer
	// flaw completes "NodePool NAME, which …". It is empty for a pool that works.
	flaw string
	joins
	// inFlight counts the claims that have no ready node yet.
	inFlight int
	// room is what its limits leave for pods.
	room corev1.ResourceList
}

// joins is what a pool's ready nodes show.
type joins struct {
	// lastJoin is when the newest became ready, and pace how long they take.
	lastJoin time.Time
	pace     time.Duration
}

// candidatesAmong returns them in the order in which Karpenter tries them.
func candidatesAmong(pools []karpv1.NodePool, except string) (found []*candidate) {
	for i := range pools {
		if pool := &pools[i]; pool.Name != except && !IsOn(pool) && CanLaunch(pool) {
			found = append(found, &candidate{NodePool: pool})
		}
	}
	slices.SortFunc(found, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(ptr.Deref(b.Spec.Weight, 0), ptr.Deref(a.Spec.Weight, 0)), cmp.Compare(b.Name, a.Name))
	})
	return found
}

// CanLaunch is whether Karpenter would launch in a pool for a pod, were it not for our limit.
func CanLaunch(pool *karpv1.NodePool) bool {
	for name, left := range resources.Subtract(corev1.ResourceList(pool.Spec.Limits), pool.Status.Resources) {
		everyNodeTakes := name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == resources.Node
		if name != LimitKey && (left.Sign() < 0 || (left.IsZero() && everyNodeTakes)) {
			return false
		}
	}
	ready := Condition(pool.Status.Conditions, status.ConditionReady)
	return pool.DeletionTimestamp.IsZero() && pool.Spec.Replicas == nil && ready.Status != metav1.ConditionFalse
}

func (f Fleet) claimsByPool(ctx context.Context) (map[string][]*karpv1.NodeClaim, error) {
	var all karpv1.NodeClaimList
	if err := f.Reader.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing NodeClaims: %w", err)
	}
	claims := map[string][]*karpv1.NodeClaim{}
	for i := range all.Items {
		pool := all.Items[i].Labels[karpv1.NodePoolLabelKey]
		claims[pool] = append(claims[pool], &all.Items[i])
	}
	return claims, nil
}

// survey judges a pool by its claims. It works if none has failed since its last join, and its nodes are ready within a time.
func (f Fleet) survey(pool *karpv1.NodePool, claims []*karpv1.NodeClaim, within time.Duration, watch *Watch) *candidate {
	var history History
	if f.History != nil {
		history = f.History(pool)
	}
	c := &candidate{NodePool: pool, offer: offerOf(pool), room: resources.Subtract(corev1.ResourceList(pool.Spec.Limits), pool.Status.Resources)}
	var lastFailed time.Time
	for _, claim := range claims {
		made := claim.CreationTimestamp.Time
		if ready := ReadyAt(claim); !ready.IsZero() {
			took := max(time.Second, ready.Sub(made))
			c.pace, c.lastJoin = min(took, cmp.Or(c.pace, took)), later(c.lastJoin, ready)
		}
		if !Joining(claim) {
			continue
		}
		// The limits count this claim already, and it is there for waiting pods.
		c.inFlight++
		for name, held := range resources.Merge(claim.Status.Allocatable, corev1.ResourceList{resources.Node: resource.MustParse("1")}) {
			if left, limited := c.room[name]; limited {
				left.Add(held)
				c.room[name] = left
			}
		}
		if Has(claim, v1alpha1.ConditionDiagnosed) || time.Since(made) > within {
			lastFailed = later(lastFailed, made)
		}
	}
	if tried := watch.tried[pool.UID]; c.inFlight == 0 && time.Since(tried) > ClaimTakes/2 && time.Since(tried) < trialLasts {
		// Its canary has gone, which is a failure unless it joined first.
		lastFailed = later(lastFailed, tried)
	}
	c.joins = watch.remember(pool.UID, c.joins)
	c.pace = cmp.Or(history.Ready, c.pace)
	unhealthy := Condition(pool.Status.Conditions, karpv1.ConditionTypeNodeRegistrationHealthy)
	switch {
	case history.Failing, lastFailed.After(c.lastJoin), unhealthy.IsFalse() && unhealthy.LastTransitionTime.After(c.lastJoin):
		c.flaw = "is failing too"
	case max(c.pace, history.Lately) > within:
		c.flaw = fmt.Sprintf("takes %v to give a node", max(c.pace, history.Lately).Round(time.Second))
	}
	return c
}

func (c *candidate) hasRoom(requests corev1.ResourceList) bool {
	for name, left := range c.room {
		if left.Cmp(requests[name]) < 0 {
			return false
		}
	}
	return true
}

// isNearItsLimit reports whether less than a quarter is left of a limit that the requests count against.
func (c *candidate) isNearItsLimit(requests corev1.ResourceList) bool {
	for name, left := range c.room {
		if asked, limit := requests[name], c.Spec.Limits[name]; asked.Sign() > 0 && left.AsApproximateFloat64() < limit.AsApproximateFloat64()/4 {
			return true
		}
	}
	return false
}

// zonesOf are those in which pods wait for one of the claims.
func zonesOf(claims []*karpv1.NodeClaim) (zones []string) {
	for _, claim := range claims {
		if zone := claim.Labels[corev1.LabelTopologyZone]; zone != "" && awaited(claim) && !slices.Contains(zones, zone) {
			zones = append(zones, zone)
		}
	}
	return zones
}

func (c *candidate) covers(zones []string) bool {
	return !slices.ContainsFunc(zones, func(zone string) bool { return !c.labels.Get(corev1.LabelTopologyZone).Has(zone) })
}

// coversAllOf reports whether it allows every zone that another pool does.
func (c *candidate) coversAllOf(other *candidate) bool {
	theirs := other.labels.Get(corev1.LabelTopologyZone)
	return theirs.Intersection(c.labels.Get(corev1.LabelTopologyZone)).Len() == theirs.Len()
}

// provides is whether the pool shows that it has each device, such as a GPU, that is asked for. Only its provider knows its instance types.
func (c *candidate) provides(requests corev1.ResourceList) bool {
	for name, asked := range requests {
		has, limit := c.Status.Resources[name], c.Spec.Limits[name]
		if !asked.IsZero() && !karpv1.WellKnownResources.Has(name) && has.IsZero() && limit.IsZero() &&
			!slices.ContainsFunc(c.taints, func(taint corev1.Taint) bool { return taint.Key == string(name) }) {
			return false
		}
	}
	return true
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
