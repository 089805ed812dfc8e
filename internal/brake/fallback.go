package brake

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/utils/resources"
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
	// Ready is how long its nodes usually take, and Lately how long its newest did. Either may be zero.
	Ready, Lately time.Duration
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
	zones, state := zonesOf(claims[p.Name]), StateOf(p.NodePool)
	isNew := func(n need) bool { return state.Phase == On && state.Automatic && n.since.After(state.Since) }
	// A person who brakes decides for themselves what to risk.
	cautious := !watch.once && (state.Automatic || !IsOn(p.NodePool))
	for _, n := range needs {
		requests := resources.Merge(n.requests, corev1.ResourceList{resources.Node: nodeShare})
		// Karpenter takes the heaviest pool that fits, whether its nodes join or not.
		i := slices.IndexFunc(candidates, func(c *candidate) bool {
			// No claim of this pool shows where a new pod must run.
			inZone := !n.zonal || (c.covers(zones) && (!isNew(n) || c.coversAllOf(own)))
			return c.hasRoom(requests) && c.provides(n.requests) && n.fits(c.offer) && inZone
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
		if n.misfit {
			continue
		}
		if to.room = resources.Subtract(to.room, requests); !slices.Contains(chosen, to) {
			chosen = append(chosen, to)
		}
		if cautious && to.isNearItsLimit(requests) {
			placement.Problem = "The pods would leave NodePool " + to.Name + " too little room for its own"
			return placement, nil
		}
	}
	if len(chosen) == 0 {
		return Placement{Pools: []string{candidates[working].Name}}, nil
	}
	placement.describe(chosen, claims[p.Name], watch)
	// Stuck pods stay where they are until a pool is proven. New ones cannot be held back.
	i := slices.IndexFunc(chosen, func(c *candidate) bool { return c.lastJoin.Before(cmp.Or(watch.OutageBegan, state.Since)) })
	if i >= 0 && slices.ContainsFunc(needs, isNew) {
		placement.Problem = "New pods go to NodePool " + chosen[i].Name + ", in which no node has become ready during this outage"
	}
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
		if tried := watch.tried[to.UID]; to.inFlight == 0 && (!tried.After(to.lastJoin) || time.Since(tried) >= trialLasts) {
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
