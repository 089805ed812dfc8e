package autobrake

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/nodeclaim"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const (
	// lastBatch is how long after the limit Karpenter may still make the claims of a batch that it had begun.
	lastBatch = time.Minute
	// verdictTakes is how long a stuck claim is given to get a verdict of its own.
	verdictTakes = time.Minute
	// deletesPerPass bounds how far deletes can run on after a release.
	deletesPerPass = 50
)

// whileOn looks after a pool that has the limit.
func (p *pass) whileOn(ctx context.Context) error {
	p.limitSeenAt, p.strayHoldsAt = cmp.Or(p.limitSeenAt, brake.Now()), time.Time{}
	placeErr := p.place(ctx)
	state := brake.StateOf(p.pool.NodePool)
	if state.Phase != brake.On {
		// It was set with kubectl, or has lost its State.
		state = brake.State{Phase: brake.On, Since: cmp.Or(p.pool.LimitSetAt().UTC(), p.limitSeenAt)}
		if was := p.wasOn(); was != nil {
			state.Since, state.Automatic = was.AppliedAt.UTC(), was.Automatic
		}
	}
	var err error
	if state.ManagedSince.IsZero() && p.optedIn() {
		state.ManagedSince, state.Revisions = brake.Now(), p.Source.Revisions(ctx, p.pool.NodePool)
		err = p.pool.SetState(ctx, state)
	}
	if why := p.whyRelease(state); why != "" && err == nil {
		return errors.Join(placeErr, p.release(ctx, brake.Release{At: brake.Now(), Why: why}))
	}

	batchEnd := cmp.Or(state.ManagedSince, p.limitSeenAt).Add(max(5*time.Second, p.scaled(lastBatch)))
	ineffective := p.warnIneffective(ctx, batchEnd)
	managing := p.optedIn() && err == nil
	canaryGoes := managing && !ineffective && brake.CanLaunch(p.pool.NodePool)
	p.tellApplied(ctx, state, canaryGoes)
	if managing {
		// A person who braked may have left Nodes out, and others may have registered since.
		if p.nodesToHold(ctx) > 0 {
			_, err = p.pool.Hold(ctx)
		}
		if !ineffective {
			err = errors.Join(err, p.deleteClaims(ctx, state, batchEnd), p.tendCanary(ctx, state))
			state = brake.StateOf(p.pool.NodePool)
		}
	}
	p.tellOn(ctx, state, canaryGoes)
	p.warnExpiring(ctx)
	if !p.placement.Unknown {
		p.warnNoFallback(ctx)
	}
	return errors.Join(err, placeErr)
}

// whyRelease says why a brake that the controller is in charge of must end, or is empty.
func (p *pass) whyRelease(state brake.State) string {
	switch {
	case state.ManagedSince.IsZero() || !p.Enabled:
		return ""
	case !p.optedIn():
		return "The pool no longer opts in."
	case state.Automatic && p.placement.Lasting:
		return "It no longer helps the pods. " + p.placement.Words() + "."
	}
	// The controller brakes only when nodes do not register. A person may brake when they register and are never ready.
	neverReady := !state.Automatic && slices.ContainsFunc(p.claims, func(claim karpv1.NodeClaim) bool {
		return claim.CreationTimestamp.Time.Before(state.ManagedSince) && claim.Status.NodeName != "" && brake.Joining(&claim)
	})
	for _, claim := range p.claims {
		registered := brake.Condition(claim.Status.Conditions, karpv1.ConditionTypeRegistered)
		if registered.IsTrue() && registered.LastTransitionTime.After(state.ManagedSince) && !neverReady || brake.ReadyAt(&claim).After(state.ManagedSince) {
			return "Nodes join again: " + claim.Name + " has joined."
		}
	}
	return ""
}

func (p *pass) nodesToHold(ctx context.Context) (count int) {
	for _, claim := range p.claims {
		var node corev1.Node
		if name := claim.Status.NodeName; name != "" && !brake.IsCanary(&claim) && p.cache.Get(ctx, client.ObjectKey{Name: name}, &node) == nil && brake.NeedsHold(&node) {
			count++
		}
	}
	return count
}

func (p *pass) stuckClaims() []karpv1.NodeClaim {
	return slices.DeleteFunc(slices.Clone(p.claims), func(claim karpv1.NodeClaim) bool { return brake.IsCanary(&claim) || !brake.Unregistered(&claim) })
}

// deleteClaims frees the pods that would get a node sooner elsewhere, once their claims' evidence is kept.
func (p *pass) deleteClaims(ctx context.Context, state brake.State, batchEnd time.Time) error {
	claims, place := p.stuckClaims(), p.placement
	if len(claims) == 0 || place.Problem != "" || p.placedAt.Before(p.trialAt.Add(brake.ClaimTakes/2)) {
		return nil
	}
	// The fault may be the other pool's too.
	if byPod, err := p.tryPools(ctx, state); err != nil || len(place.Unproven) > 0 && !byPod {
		return err
	}
	pool, poolErr := p.Source.Pool(ctx, p.owner)
	records, err := p.pool.Records(ctx, p.Namespace)
	if err := errors.Join(poolErr, err); err != nil {
		return err
	}
	// A claim that may heal could do so now, and would then need only to initialize.
	quicker := place.Pace <= max(0, pool.Usual.Ready-pool.Usual.Register)+brake.Tolerance
	isFinal := map[v1alpha1.Reason]bool{}
	for _, c := range p.outage.Claims {
		isFinal[c.Reason] = isFinal[c.Reason] || c.Kind == paging.Permanent || c.Kind == paging.Final
	}
	claims = slices.DeleteFunc(claims, func(claim karpv1.NodeClaim) bool {
		age, verdict := time.Since(claim.CreationTimestamp.Time), brake.Condition(claim.Status.Conditions, v1alpha1.ConditionDiagnosed)
		kept := records.Explain(&claim) || age >= pool.StuckIn()+p.scaled(verdictTakes) && !verdict.IsTrue() && !verdict.IsFalse() && madeAlike(&claim, records)
		// Until the last batch is over, a claim from after the limit may show that it does not work.
		afterLimit := claim.CreationTimestamp.After(state.ManagedSince) && time.Now().Before(batchEnd)
		return afterLimit || !kept || !isFinal[v1alpha1.Reason(verdict.Reason)] && (!quicker || age < pool.Usual.Late())
	})
	atOnce := deletesPerPass
	if p.trialAt.IsZero() || len(place.Unproven) > 0 {
		// One goes first, to show that another pool takes its pods.
		atOnce = 1
	}
	deleted, err := p.pool.DeleteClaims(ctx, claims[:min(len(claims), atOnce)])
	if len(deleted) > 0 {
		if atOnce == 1 {
			p.trialAt = time.Now()
		}
		p.tellDeleted(ctx, deleted)
		p.within(soon)
	}
	return err
}

// madeAlike is whether a claim was made as those of a stored incident were.
func madeAlike(claim *karpv1.NodeClaim, records brake.Records) bool {
	build := nodeclaim.BuildOf(claim)
	return slices.ContainsFunc(records, func(record v1alpha1.Diagnosis) bool {
		failed := record.Status.FirstFailed
		return record.Status.WarnedAt != nil && failed.PoolRevision == build.PoolRevision && failed.ClassRevision == build.ClassRevision
	})
}
