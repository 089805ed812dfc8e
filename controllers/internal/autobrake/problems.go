package autobrake

import (
	"context"
	"fmt"
	"slices"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const (
	expiryNotice = time.Hour
	// launchesLast bridges the gap between a claim that the limit did not stop and its replacement.
	launchesLast = 5 * time.Minute
)

var problems = []string{v1alpha1.EventBrakeIneffective, v1alpha1.EventBrakeNodeExpiring, v1alpha1.EventBrakeNoFallback}

// warn keeps a problem's gauge true, and tells of it once for each occasion. An empty note means that it does not hold.
func (p *pass) warn(ctx context.Context, problem, occasion, note string) {
	if member := p.owner.Name + "/" + problem; note == "" {
		p.Metrics.BrakeProblem.Remove(member)
	} else {
		p.Metrics.BrakeProblem.Set(member, 1, p.owner.Name, problem)
		p.tell(ctx, problem, occasion, true, note)
	}
}

func (p *pass) warnNoFallback(ctx context.Context) {
	var note string
	if p.placement.Lasting {
		note = p.placement.Words() + ". Pods with nowhere to go stay Pending while this pool is braked. Release it, or add a pool that can take them."
	}
	p.warn(ctx, v1alpha1.EventBrakeNoFallback, p.occasion(), note)
}

// warnIneffective returns whether Karpenter has lately made a claim after a time.
func (p *pass) warnIneffective(ctx context.Context, after time.Time) bool {
	for _, claim := range p.claims {
		// One that has long had its answer no longer counts.
		if made := claim.CreationTimestamp.Time; !brake.IsCanary(&claim) && made.After(after) && time.Since(made) < 2*p.Source.RegistrationTimeout {
			p.launched, p.launchSeenAt = claim.Name, time.Now()
		}
	}
	var note string
	if time.Since(p.launchSeenAt) < p.scaled(launchesLast) {
		note = "Karpenter still makes claims for this pool despite the brake's limit, such as " + p.launched + ". This version of it may not honour the limit. " +
			"No claims are deleted and no canary goes while that lasts. To stop the launches, set the pool's limits.cpu to 0."
	}
	p.warn(ctx, v1alpha1.EventBrakeIneffective, p.occasion(), note)
	return note != ""
}

// warnExpiring tells of the held Nodes that expire within the hour, at most once in an hour.
func (p *pass) warnExpiring(ctx context.Context) {
	expiry := func(claim karpv1.NodeClaim) time.Time {
		return claim.CreationTimestamp.Add(*claim.Spec.ExpireAfter.Duration)
	}
	expiring := slices.DeleteFunc(slices.Clone(p.claims), func(claim karpv1.NodeClaim) bool {
		return claim.Spec.ExpireAfter.Duration == nil || time.Until(expiry(claim)) > expiryNotice ||
			brake.IsCanary(&claim) || !claim.DeletionTimestamp.IsZero() || claim.Status.NodeName == ""
	})
	var hour, note string
	if len(expiring) > 0 {
		first := slices.MinFunc(expiring, func(a, b karpv1.NodeClaim) int { return expiry(a).Compare(expiry(b)) })
		hour = stamp(expiry(first).Truncate(expiryNotice))
		note = fmt.Sprintf("Node %s reaches its expireAfter at %s. Karpenter then drains it, held or not, and this pool cannot replace it while it is braked. "+
			"Within the hour, that holds for %d of the pool's nodes.", first.Status.NodeName, stamp(expiry(first)), len(expiring))
	}
	p.warn(ctx, v1alpha1.EventBrakeNodeExpiring, hour, note)
}
