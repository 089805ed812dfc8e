package paging

import (
	"maps"
	"slices"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// Fixed reports whether nodes like those that the page is for have joined since the last of them failed.
func (o Outage) Fixed() bool {
	p := o.Page
	joined := o.joined(func(j Join) bool { return !j.Launched.Before(p.Last) || !j.Ready.Before(p.Until) })
	if len(joined) == 0 || o.retrying() {
		return false
	}
	failed := o.only(func(c *Claim) bool {
		return c.Reason != "" && c.Location != Location{} && slices.Contains(p.Locations, c.Location) && !c.Launched.After(p.Last)
	})
	joinedSince := func(c *Claim, in Location) bool { return in == Location{} || o.workedBetween(in, c.LateAt, o.Now) }
	// No other node serves pods that can run nowhere else, unless the pool has since been given other zones or types.
	unserved := func(c *Claim) bool { return !joinedSince(c, c.Pin) && !c.Launched.Before(o.RequirementsAt) }
	// If their cause struck other pods too, those can show that it is gone.
	struckOthers := map[v1alpha1.Reason]bool{}
	for _, c := range failed.Claims {
		struckOthers[c.Reason] = struckOthers[c.Reason] || !unserved(c)
	}
	if waited(failed.only(func(c *Claim) bool { return !struckOthers[c.Reason] }).Claims) >= HeardAfter {
		return false
	}
	// Where a zone or type was taken out, or another added in its place, no node like the failed ones may ever join.
	if o.RequirementsAt.After(p.Last) && o.Latest().Ready.After(o.RequirementsAt) {
		return true
	}
	// Once a node has joined where a claim failed, only later failures elsewhere can show that a part of the pool is still down.
	left, like, from := failed.Claims, joined.hasOneOfEach(p.Locations...), p.Since
	for _, c := range slices.Backward(left) {
		if from = c.Launched; joinedSince(c, c.Location) {
			like, left = true, slices.DeleteFunc(slices.Clone(left), func(other *Claim) bool { return other.Launched.Sub(from) <= sameBurst })
			break
		}
	}
	// Any other change may be the fix too, or only the day's new image.
	changed := o.ChangedAt.After(p.Last) && len(o.joinedBetween(o.ChangedAt, o.Now)) > 0
	if len(left) == 0 {
		return like || changed || len(p.Locations) == 0
	}
	// In a busy pool, a node of another type may only seem to be the replacement.
	last := left[len(left)-1]
	busy := len(o.joinedBetween(last.Launched, last.LastSeen.Add(-2*time.Second))) > 0
	replaced := o.Replaced(last) && (changed || !busy || joinedSince(last, Location{InstanceType: last.InstanceType}))
	// A node that was held up until the fault ended is not one that worked.
	if meanwhile := o.joined(func(j Join) bool {
		heldUp := j.Ready.After(last.Launched) && j.Ready.Sub(j.Launched) > last.LastsAt.Sub(last.Launched)
		return !j.Launched.Before(from) && !j.Launched.After(last.Launched) && !heldUp
	}); len(meanwhile) > 0 {
		// The fault was of one zone or type. Replacements end it if it was that of their type, or struck only once.
		shared := sharedBy(Locations(left))
		ofType := Location{InstanceType: shared.InstanceType}
		if shared.Zone == "" {
			// No one zone explains these failures, and a node from before the first of them does not clear their type.
			meanwhile = o.joined(func(j Join) bool { return !j.Launched.Before(left[0].Launched) && !j.Launched.After(last.Launched) })
		}
		return replaced && (changed || len(left) == 1 || (!meanwhile.has(ofType) && joinedSince(last, ofType)))
	}
	// The whole pool may have been down, so a like node or a node for every pod ends it, but for pods that can run nowhere else.
	gaveUp := func(c *Claim) bool {
		next, _ := slices.BinarySearchFunc(left, c.LastSeen.Add(-time.Second), func(c *Claim, at time.Time) int { return c.Launched.Compare(at) })
		return (next == len(left) || left[next].Launched.Sub(c.LastSeen) > runBreaks) && !o.Replaced(c)
	}
	return changed || (!slices.ContainsFunc(left, unserved) && (like || (replaced && !slices.ContainsFunc(left, gaveUp))))
}

// retrying reports whether a claim is on its way, or soon will be after a miss, in a zone or type that has had no join since its last failure.
func (o Outage) retrying() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(o.byScope())), func(scope Outage) bool {
		open := o.unanswered(scope)
		missed := slices.ContainsFunc(open, func(c *Claim) bool { return c.Kind == Replaceable && o.Now.Sub(c.LastSeen) < runBreaks })
		return missed || len(open) > 0 && slices.ContainsFunc(scope.Claims, func(c *Claim) bool { return c.Reason == "" })
	})
}
