package autobrake

import (
	"cmp"
	"context"
	"time"

	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
)

// strayHoldsAfter is how long holds with no limit may stand still. A person who brakes by hand sets them first.
const strayHoldsAfter = time.Minute

// whileOff finishes or undoes whatever is left of a brake on a pool that has no limit, and then considers a new one.
func (p *pass) whileOff(ctx context.Context, holds int) error {
	state := brake.StateOf(p.pool.NodePool)
	release := state.Release
	switch {
	case state.Phase == brake.On:
		release = brake.Release{At: brake.Now(), Why: brake.ByHand, Keep: p.mode == brake.Automatic}
	case release.At.IsZero():
		release = brake.Release{At: brake.Now(), Why: "Its limit was removed."}
	}
	if was := p.wasOn(); was != nil {
		p.tellOff(ctx, was.AppliedAt.Time, release)
		// The incidents must count from the release before they are asked again.
		p.outage = p.Incidents.Outage(ctx, p.owner)
	}
	switch {
	case !p.Enabled && state.Phase == "", !p.Enabled && p.mode == brake.Automatic:
		return p.consider(ctx)
	case !p.Enabled:
		return nil
	case state.Phase == brake.On, state.Phase == brake.Releasing:
		return p.release(ctx, release)
	case state.Phase == brake.Applying && state.Automatic:
		return p.resume(ctx)
	case holds > 0 || state.Phase == brake.Applying:
		return p.undoStrayHolds(ctx, state, holds)
	}
	p.strayHoldsAt = time.Time{}
	if state.Phase == brake.Released && !p.outageIsOver(state.Release.At) {
		return nil
	}
	// This also removes a State that was garbled.
	if err := p.pool.SetState(ctx, brake.State{}); err != nil {
		return err
	}
	return p.consider(ctx)
}

// resume finishes a brake that was cut off before its limit if it is still called for, and else undoes it.
func (p *pass) resume(ctx context.Context) error {
	if p.optedIn() {
		if should, err := p.shouldBrake(ctx); should {
			return p.apply(ctx)
		} else if err != nil || !p.caughtUp() {
			return err
		}
	}
	return p.release(ctx, brake.Release{At: brake.Now()})
}

// undoStrayHolds ends holds that no limit has followed, or that a limit has left behind.
func (p *pass) undoStrayHolds(ctx context.Context, state brake.State, holds int) error {
	if p.strayHoldsAt.IsZero() || holds != p.strayHolds {
		p.strayHolds, p.strayHoldsAt = holds, time.Now()
	}
	if !p.reached(p.strayHoldsAt.Add(max(5*time.Second, p.scaled(strayHoldsAfter)))) {
		return nil
	}
	p.strayHoldsAt = time.Time{}
	return p.release(ctx, brake.Release{At: cmp.Or(state.Release.At, brake.Now()), Why: state.Release.Why, Keep: state.Release.Keep})
}

// outageIsOver is whether the outage in which a person released the brake has ended. An incident that has not paged may stay open long after.
func (p *pass) outageIsOver(releasedAt time.Time) bool {
	o := p.outage
	return p.caughtUp() && (o.OpenedAt.IsZero() || o.Latest().Registered.After(releasedAt) && (o.OpenedAt.After(releasedAt) || o.Page == nil && !o.Failing()))
}

func (p *pass) release(ctx context.Context, release brake.Release) error {
	state, wasOn := brake.StateOf(p.pool.NodePool), brake.IsOn(p.pool.NodePool)
	undone, err := p.pool.Release(ctx, release)
	if wasOn && !brake.IsOn(p.pool.NodePool) {
		p.tellOff(ctx, state.Since, release)
	}
	if err == nil || len(undone.Nodes) > 0 {
		logf.FromContext(ctx).Info("undid a brake", "nodes", len(undone.Nodes), "canaries", undone.Canaries)
	}
	return err
}
