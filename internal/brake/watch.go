package brake

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/lifecycle"
)

const (
	// ClaimTakes is how long Karpenter is given to make a claim for a pod. It batches pods for up to 10 seconds.
	ClaimTakes = 20 * time.Second
	// watchLapses is the gap between two looks after which the first says nothing of the time between them.
	watchLapses = time.Minute
	// trialLasts is how long a canary in another pool speaks for it.
	trialLasts = 30 * time.Minute
)

// Watch follows whether Karpenter makes claims for a pool's waiting pods. That shows what no template does,
// such as the sizes of instance types, the zones of volumes and topology spread. The zero value is ready for use.
type Watch struct {
	// OutageBegan is when the pool's claims began to fail, if that is known.
	OutageBegan time.Time

	// once is a single look, which cannot wait to see what lasts.
	once                   bool
	lookedAt, problemSince time.Time
	// freedAt is when pods could last have been waiting for a claim of this pool.
	freedAt time.Time
	// unclaimed holds since when each pod has had no claim.
	unclaimed map[types.UID]time.Time
	// refused holds the pods for which no other pool made a claim, while those pools are as refusedBy says.
	refused   map[types.UID]bool
	refusedBy string
	// seen outlasts the claims that showed it, since Karpenter removes a canary as soon as it is ready.
	seen map[types.UID]joins
	// tried holds when each other pool was sent a canary.
	tried map[types.UID]time.Time
}

// Tried notes that another pool was sent a canary.
func (w *Watch) Tried(pool *karpv1.NodePool) {
	if w.tried == nil {
		w.tried = map[types.UID]time.Time{}
	}
	w.tried[pool.UID] = Now()
}

// remember returns the newer of what a pool's nodes show now and what they showed before.
func (w *Watch) remember(pool types.UID, now joins) joins {
	if w.seen == nil {
		w.seen = map[types.UID]joins{}
	}
	if now.lastJoin.After(w.seen[pool].lastJoin) {
		w.seen[pool] = now
	}
	return w.seen[pool]
}

func (w *Watch) lasts(problem bool) bool {
	now := time.Now()
	if !problem || now.Sub(w.lookedAt) > watchLapses {
		w.problemSince = time.Time{}
	}
	if w.lookedAt = now; problem {
		w.problemSince = cmp.Or(w.problemSince, now)
	}
	return problem && now.Sub(w.problemSince) >= ClaimTakes
}

// follow marks the pods that this pool would not take either, and says which of the others no pool makes a claim for.
func (w *Watch) follow(pool *karpv1.NodePool, pods []need, pools []karpv1.NodePool, claims map[string][]*karpv1.NodeClaim) (waiting []need, problem string) {
	now, state, braked := time.Now(), StateOf(pool), IsOn(pool)
	if now.Sub(w.lookedAt) > watchLapses {
		w.unclaimed, w.freedAt = nil, now
	}
	launching := slices.ContainsFunc(claims[pool.Name], awaited)
	if !braked || launching {
		w.freedAt = now
	}
	if others := revisionsOf(pools, pool.Name); others != w.refusedBy {
		w.refused, w.refusedBy = nil, others
	}

	supply := supplyOf(pools, claims)
	unclaimed, refused := map[types.UID]time.Time{}, map[types.UID]bool{}
	for _, pod := range pods {
		// A pod gets its claim at once, so those that were made much later are for other pods.
		if !supply.take(pod.shape, later(pod.since, w.freedAt).Add(2*ClaimTakes)) && now.Sub(pod.since) >= ClaimTakes/2 {
			unclaimed[pod.uid] = cmp.Or(w.unclaimed[pod.uid], now)
		}
		since, noClaim := unclaimed[pod.uid]
		// A pool that makes no claim at all may only be out of capacity.
		if noClaim && (launching || braked) && w.misfit(pod, since, braked, state) {
			// Its size or its volume may be what no pool meets. Its selectors still need a place, in case that is wrong.
			if !braked || state.Automatic {
				waiting = append(waiting, need{name: pod.name, shape: &shape{terms: pod.terms, tolerations: pod.tolerations}, misfit: true})
			}
			continue
		}
		waiting = append(waiting, pod)
		if noClaim && braked && now.Sub(since) >= ClaimTakes || w.refused[pod.uid] && (noClaim || !braked) {
			refused[pod.uid] = true
		}
		if noClaim && !w.once || refused[pod.uid] {
			problem = cmp.Or(problem, "No other NodePool makes a claim for "+pod.name)
		}
	}
	w.unclaimed, w.refused = unclaimed, refused
	return waiting, problem
}

// misfit is whether a pod had no claim even while the pool could launch.
func (w *Watch) misfit(pod need, unclaimedSince time.Time, braked bool, state State) bool {
	switch {
	case !braked:
		return w.once || time.Since(unclaimedSince) >= ClaimTakes
	case state.Automatic:
		return unclaimedSince.Before(state.Since)
	default:
		// Nobody watched before a person's brake. A pod that had a claim would have begun the outage sooner.
		return pod.since.Before(cmp.Or(w.OutageBegan, state.Since).Add(-lifecycle.RegistrationTimeout))
	}
}

func revisionsOf(pools []karpv1.NodePool, except string) string {
	generations := map[types.UID]int64{}
	for _, pool := range pools {
		if pool.Name != except {
			generations[pool.UID] = pool.Generation
		}
	}
	return fmt.Sprint(generations)
}

// awaited is whether pods may be waiting for a claim.
func awaited(claim *karpv1.NodeClaim) bool {
	return Joining(claim) && !IsCanary(claim)
}

// batch is the claims under way of one pool, zone and instance type.
type batch struct {
	offer
	claims      int
	oldest      time.Time
	allocatable corev1.ResourceList
}

// supply is what the claims under way can hold. It errs towards too much, since each shape may count on all of them.
type supply struct {
	batches []*batch
	left    map[*shape]*slots
}

// slots counts the pods of one shape that claims can hold. The first of those claims was made at oldest.
type slots struct {
	count  int64
	oldest time.Time
}

func supplyOf(pools []karpv1.NodePool, claims map[string][]*karpv1.NodeClaim) supply {
	batches := map[[3]string]*batch{}
	for _, pool := range pools {
		for _, claim := range claims[pool.Name] {
			if !awaited(claim) {
				continue
			}
			key := [3]string{pool.Name, claim.Labels[corev1.LabelTopologyZone], claim.Labels[corev1.LabelInstanceTypeStable]}
			if batches[key] == nil {
				batches[key] = &batch{offer: offerOf(&pool), oldest: claim.CreationTimestamp.Time, allocatable: claim.Status.Allocatable}
				for _, label := range []string{corev1.LabelTopologyZone, corev1.LabelInstanceTypeStable} {
					if value := claim.Labels[label]; value != "" {
						batches[key].labels[label] = scheduling.NewRequirement(label, corev1.NodeSelectorOpIn, value)
					}
				}
			}
			b := batches[key]
			if b.claims++; claim.CreationTimestamp.Time.Before(b.oldest) {
				b.oldest = claim.CreationTimestamp.Time
			}
		}
	}
	return supply{batches: slices.Collect(maps.Values(batches)), left: map[*shape]*slots{}}
}

// take gives a pod a slot, if one is left and a claim that fits it was made by a time.
func (s supply) take(pod *shape, madeBy time.Time) bool {
	left := s.left[pod]
	if left == nil {
		left = &slots{oldest: time.Now()}
		for _, b := range s.batches {
			if each := b.holds(pod.requests); each > 0 && pod.fits(b.offer) {
				if left.count += each * int64(b.claims); b.oldest.Before(left.oldest) {
					left.oldest = b.oldest
				}
			}
		}
		s.left[pod] = left
	}
	if left.count == 0 || left.oldest.After(madeBy) {
		return false
	}
	left.count--
	return true
}

// holds counts the pods that fit one claim. One that has no machine yet may be of any size.
func (b *batch) holds(requests corev1.ResourceList) int64 {
	count := int64(math.MaxInt32)
	for name, asked := range requests {
		if has := b.allocatable[name]; len(b.allocatable) > 0 && asked.Sign() > 0 {
			count = min(count, int64(has.AsApproximateFloat64()/asked.AsApproximateFloat64()+1e-9))
		}
	}
	return count
}
