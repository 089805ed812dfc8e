package autobrake

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/report"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/clip"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// canaryWaits are the times from one canary to the next. The last repeats.
var canaryWaits = []time.Duration{5 * time.Minute, 10 * time.Minute, 20 * time.Minute, 30 * time.Minute}

const (
	// settle lets Karpenter catch up with a change, and a person finish a run of them.
	settle = 3 * time.Second
	// leastGap bounds the canaries of a pool that keeps changing.
	leastGap = 30 * time.Second
)

func (p *pass) nextCanaryAt(state brake.State) time.Time {
	sent := state.Canaries
	return cmp.Or(sent.LastAt, state.ManagedSince).Add(p.scaled(canaryWaits[min(max(sent.Step, 0), len(canaryWaits)-1)]))
}

// tendCanary follows the last canary, and sends the next when it is due.
func (p *pass) tendCanary(ctx context.Context, state brake.State) error {
	canaries, err := p.pool.Claims(ctx, client.HasLabels{brake.CanaryLabel})
	if err != nil {
		return err
	}
	sent, underWay := state.Canaries, false
	lastName, nextName := canaryName(p.pool.NodePool, state.ManagedSince, sent.Sent), canaryName(p.pool.NodePool, state.ManagedSince, sent.Sent+1)
	failure := "has gone, and did not join"
	if i := slices.IndexFunc(canaries, func(claim karpv1.NodeClaim) bool { return claim.Name == lastName }); i >= 0 && canaries[i].DeletionTimestamp.IsZero() {
		switch verdict := brake.Condition(canaries[i].Status.Conditions, v1alpha1.ConditionDiagnosed); {
		case brake.LaunchFailure(&canaries[i]) != "":
			failure = fmt.Sprintf("could not launch (%.80s)", brake.LaunchFailure(&canaries[i]))
		case verdict.IsTrue():
			failure, underWay = "has failed with "+verdict.Reason, !brake.Unregistered(&canaries[i])
		default:
			failure, underWay = "", true
		}
	}
	if sent.Sent > 0 && failure != "" {
		p.tellCanary(ctx, v1alpha1.EventBrakeCanaryFailed, state, lastName, failure)
	}
	if err := p.dropUnlaunched(ctx); err != nil || !brake.CanLaunch(p.pool.NodePool) {
		return err
	}

	// Every second one may be of any instance type, since those that failed may be sold out, or the only ones that are broken.
	next := brake.Canaries{Sent: sent.Sent + 1, LastAt: brake.Now(), Step: sent.Step + 1, Pinned: !sent.Pinned}
	revisions, changed := p.changes(ctx, state)
	switch {
	case changed != "" && p.reached(p.pendingAt.Add(max(time.Second, p.scaled(settle)))) && p.reached(sent.LastAt.Add(p.scaled(leastGap))):
		next.Step, next.Pinned = 0, true
	case changed != "" || underWay || !p.reached(p.nextCanaryAt(state)):
		return nil
	}
	// Its name follows from the State, so one that was made and not recorded is kept.
	if _, err := p.pool.DeleteClaims(ctx, slices.DeleteFunc(canaries, func(claim karpv1.NodeClaim) bool { return claim.Name == nextName })); err != nil {
		return err
	}
	recorded := state
	recorded.Canaries, recorded.Revisions = next, revisions
	if err := client.IgnoreAlreadyExists(p.createCanary(ctx, p.pool.NodePool, nextName, recorded)); err != nil {
		p.tellCanary(ctx, v1alpha1.EventBrakeCanaryFailed, state, nextName, fmt.Sprintf("could not be made, and is tried again (%.300v)", errors.Unwrap(err)))
		return err
	}
	if err := p.pool.SetState(ctx, recorded); err != nil {
		return err
	}
	p.tellCanary(ctx, v1alpha1.EventBrakeCanarySent, recorded, nextName, "was sent"+report.Labelled(", since there is a change to ", changed)+". If it joins, the brake is released")
	return nil
}

// tryPools sends a canary to each untried pool that has opted in, and returns whether another is left to be tried by a pod.
func (p *pass) tryPools(ctx context.Context, state brake.State) (byPod bool, err error) {
	// Brakes that try a pool at the same time give the canary the same name, so that there is only one.
	round := time.Now().Truncate(10 * time.Minute)
	for _, pool := range p.placement.Untried {
		if brake.ModeOf(pool) != brake.Automatic {
			byPod = true
		} else if err := client.IgnoreAlreadyExists(p.createCanary(ctx, pool, canaryName(pool, round, 0), brake.State{Since: state.Since})); err != nil {
			return false, err
		} else {
			p.watch.Tried(pool)
		}
	}
	p.placement.Untried = nil
	return byPod, nil
}

// dropUnlaunched deletes the canaries of any pool that cannot launch. Karpenter provisions for no pool while one claim has no machine.
func (p *pass) dropUnlaunched(ctx context.Context) error {
	var canaries karpv1.NodeClaimList
	if err := p.cache.List(ctx, &canaries, client.HasLabels{brake.CanaryLabel}); err != nil {
		return err
	}
	_, err := p.pool.DeleteClaims(ctx, slices.DeleteFunc(canaries.Items, func(claim karpv1.NodeClaim) bool { return brake.LaunchFailure(&claim) == "" }))
	return err
}

func (p *pass) tellCanary(ctx context.Context, reason string, state brake.State, name, news string) {
	p.tell(ctx, reason, name, false, fmt.Sprintf("Canary %s %s. %s", name, news, p.standing(state, brake.CanLaunch(p.pool.NodePool))))
}

// changes returns the revisions as they are now, and names what has changed since the last canary.
func (p *pass) changes(ctx context.Context, state brake.State) (brake.Revisions, string) {
	was, read := state.Revisions, p.Source.Revisions(ctx, p.pool.NodePool)
	now := brake.Revisions{Pool: read.Pool, Class: cmp.Or(read.Class, was.Class), Provider: cmp.Or(read.Provider, was.Provider)}
	if now != p.pending {
		p.pending, p.pendingAt = now, time.Now()
	}
	var changed []string
	for _, each := range []struct{ name, was, now string }{
		{"the pool", was.Pool, now.Pool}, {"the NodeClass", was.Class, now.Class}, {"the provider", was.Provider, now.Provider},
	} {
		// One that could not be read before counts too: a rollout or a missing NodeClass may have been the cause.
		if each.was != each.now {
			changed = append(changed, each.name)
		}
	}
	return now, strings.Join(changed, " and ")
}

// brakeID tells a pool's brakes apart.
func brakeID(state brake.State) string { return strconv.FormatInt(max(0, state.Since.Unix()), 10) }

// canaryName is no longer than a name of Karpenter's may be, since a provider names the machine after it.
// A brake that loses its State counts from 1 again, and gets another ManagedSince.
func canaryName(in *karpv1.NodePool, since time.Time, number int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%d/%d", in.UID, since.Unix(), number))
	return fmt.Sprintf("%s-canary%.3x", clip.Name(in.Name, 44), sum)
}

// createCanary makes, in a pool, the last canary that a State records.
func (p *pass) createCanary(ctx context.Context, in *karpv1.NodePool, name string, state brake.State, options ...client.CreateOption) error {
	var instanceTypes []string
	if page := p.outage.Page; state.Canaries.Pinned && page != nil {
		_, instanceTypes = paging.Names(page.Locations)
	}
	claim := brake.NewCanary(in, name, brakeID(state), 2*p.Source.RegistrationTimeout, instanceTypes)
	if err := p.cluster.Writer.Create(ctx, claim, append(options, brake.FieldManager)...); err != nil {
		return fmt.Errorf("creating a canary: %w", err)
	}
	return nil
}
