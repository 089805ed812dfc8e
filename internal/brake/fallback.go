package brake

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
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

const (
	// Tolerance is how much longer a pod may wait for a node elsewhere: two minutes, less what Karpenter takes to make a claim.
	Tolerance = 105 * time.Second
	// assumedPace stands for the time that a pool's nodes take to be ready, until one has been seen.
	assumedPace = 2 * time.Minute
)

// Fleet is what is known of all pools.
type Fleet struct {
	// Reader reads pools and claims, and may be a cache.
	Reader client.Reader
	// ReadPods is whether pods may be listed. Without it, the pool's claims stand in for them.
	ReadPods bool
	// ControllerNamespace is where the controller's own pods are. When it is empty, all namespaces are searched.
	ControllerNamespace string
	// History, if set, adds what a pool's present claims cannot show.
	History func(*karpv1.NodePool) History
}

// History is how a pool's claims have fared.
type History struct {
	// Failing means that claims are late or have failed, and that no node has joined since.
	Failing bool
	// Ready is how long its nodes usually take, or zero.
	Ready time.Duration
}

// Placement says where a pool's waiting pods go while it is braked.
type Placement struct {
	// Problem says why a pod has no other pool that works. When it is empty, Pools take them all.
	Problem string
	Pools   []string
	// Unknown means that the Problem is a failed read.
	Unknown bool
	// Lasting means that a Watch has seen problems for longer than Karpenter takes to act.
	Lasting bool
	// FromClaims means that no pod was read, and that the pool's claims stood in.
	FromClaims bool
	// Pace is the longest that a node of Pools takes to be ready, or zero if that is not known.
	Pace time.Duration
	// Unproven are those of Pools in which no node has become ready since this pool's claims got stuck.
	// Untried are those of them that have no claim under way either, and no canary of which the answer is open. They must not be changed.
	Unproven, Untried []*karpv1.NodePool
}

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

// Place works out where the pods that wait for this pool would go without it. A Watch, if given, follows them from call to call.
func (p *Pool) Place(ctx context.Context, fleet Fleet, watch *Watch) (placement Placement, err error) {
	if watch == nil {
		watch = &Watch{once: true}
	}
	if placement, err = p.place(ctx, fleet, watch); err != nil {
		placement = Placement{Problem: "It cannot be told where the pods would go", Unknown: true}
	}
	placement.Lasting = watch.lasts(placement.Problem != "")
	return placement, err
}

func (p *Pool) place(ctx context.Context, fleet Fleet, watch *Watch) (placement Placement, err error) {
	var pools karpv1.NodePoolList
	if err := fleet.Reader.List(ctx, &pools, client.UnsafeDisableDeepCopy); err != nil {
		return placement, fmt.Errorf("listing NodePools: %w", err)
	}
	candidates := candidatesAmong(pools.Items, p.Name)
	if len(candidates) == 0 {
		return Placement{Problem: "No other NodePool can launch nodes"}, nil
	}
	claims, err := fleet.claimsByPool(ctx)
	if err != nil {
		return placement, err
	}
	own := fleet.survey(p.NodePool, claims[p.Name], 0, watch)
	for i, other := range candidates {
		candidates[i] = fleet.survey(other.NodePool, claims[other.Name], cmp.Or(own.pace, assumedPace)+Tolerance, watch)
	}
	working := slices.IndexFunc(candidates, func(c *candidate) bool { return c.flaw == "" })
	if working < 0 {
		return Placement{Problem: fmt.Sprintf("The pods would go to NodePool %s, which %s", candidates[0].Name, candidates[0].flaw)}, nil
	}

	var needs []need
	if fleet.ReadPods {
		if needs, err = p.waitingPods(ctx); err != nil {
			return placement, err
		}
		if needs, placement.Problem = watch.follow(p.NodePool, needs, pools.Items, claims); placement.Problem != "" {
			return placement, nil
		}
	}
	if placement.FromClaims = len(needs) == 0 && !IsOn(p.NodePool); placement.FromClaims {
		if needs, err = p.standIns(ctx); err != nil {
			return placement, err
		}
	}
	// Pods are taken to need as many nodes elsewhere as they have claims here.
	nodeShare := *resource.NewMilliQuantity(int64(1000*own.inFlight/max(1, len(needs))), resource.DecimalSI)
	if fleet.ReadPods {
		ours, err := p.cluster.controllerPods(ctx, fleet.ControllerNamespace, claims[p.Name])
		if err != nil {
			return placement, err
		}
		needs = append(needs, ours...)
	}

	var chosen []*candidate
	zones := zonesOf(claims[p.Name])
	for _, n := range needs {
		requests := resources.Merge(n.requests, corev1.ResourceList{resources.Node: nodeShare})
		// Karpenter takes the heaviest pool that fits, whether its nodes join or not.
		i := slices.IndexFunc(candidates, func(c *candidate) bool {
			return c.hasRoom(requests) && c.provides(n.requests) && n.fits(c.offer) && (!n.zonal || c.covers(zones))
		})
		if i < 0 {
			placement.Problem = "No other NodePool fits " + n.name + " and has room"
			return placement, nil
		}
		to := candidates[i]
		if to.flaw != "" {
			placement.Problem = fmt.Sprintf("Karpenter would send %s to NodePool %s, which %s", n.name, to.Name, to.flaw)
			return placement, nil
		}
		if to.room = resources.Subtract(to.room, requests); !slices.Contains(chosen, to) {
			chosen = append(chosen, to)
		}
	}
	if len(chosen) == 0 {
		return Placement{Pools: []string{candidates[working].Name}}, nil
	}
	placement.describe(chosen, claims[p.Name], watch)
	return placement, nil
}

func (p *Placement) describe(chosen []*candidate, own []*karpv1.NodeClaim, watch *Watch) {
	stuckSince := time.Now()
	for _, claim := range own {
		if Unregistered(claim) && !IsCanary(claim) && claim.CreationTimestamp.Time.Before(stuckSince) {
			stuckSince = claim.CreationTimestamp.Time
		}
	}
	for _, to := range chosen {
		p.Pools, p.Pace = append(p.Pools, to.Name), max(p.Pace, to.pace)
		if !to.lastJoin.Before(stuckSince) {
			continue
		}
		p.Unproven = append(p.Unproven, to.NodePool)
		if tried := watch.tried[to.UID]; to.inFlight == 0 && !(tried.After(to.lastJoin) && time.Since(tried) < trialLasts) {
			p.Untried = append(p.Untried, to.NodePool)
		}
	}
}

// Words says where the pods go, or why they cannot, with no full stop.
func (p Placement) Words() string {
	words := cmp.Or(p.Problem, "The waiting pods can go to NodePool "+strings.Join(p.Pools, " or "))
	if p.FromClaims {
		words += ", to judge by what this pool's claims ask for"
	}
	return words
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
	case c.pace > within:
		c.flaw = fmt.Sprintf("takes %v to give a node", c.pace.Round(time.Second))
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
