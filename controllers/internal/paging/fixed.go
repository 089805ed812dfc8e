package paging

import (
	"slices"
	"time"
)

// Fixed reports whether nodes like those that a page is for have joined since the last of them failed.
func (o Outage) Fixed(p *Page) bool {
	if len(o.joined(func(j Join) bool { return !j.Launched.Before(p.Last) || !j.Ready.Before(p.Until) })) == 0 {
		return false
	}
	ready := o.joinedBetween(time.Time{}, o.Now)
	joinedSince := func(c Claim, in Location) bool {
		return !slices.ContainsFunc(in.parts(), func(part Location) bool { return !ready[part].last.After(c.LateAt) })
	}
	// Once a node has joined where a claim failed, only later failures elsewhere can show that a part of the pool is still down.
	paged := o.only(func(c Claim) bool {
		return c.Reason != "" && slices.Contains(p.Locations, c.Location) && !c.Launched.After(p.Last)
	}).Claims
	left, from := paged, p.Since
	for _, c := range slices.Backward(paged) {
		if from = c.Launched; joinedSince(c, c.Location) {
			left = slices.DeleteFunc(slices.Clone(paged), func(other Claim) bool { return other.Launched.Sub(from) <= sameBurst })
			break
		}
	}
	if len(left) == 0 {
		return true
	}
	// A change to the pool may take out the zone or type that failed.
	last, changed := left[len(left)-1], o.ChangedAt.After(p.Last) && len(o.joinedBetween(o.ChangedAt, o.Now)) > 0
	// In a busy pool, a node of another type may only seem to be the replacement.
	busy := len(o.joinedBetween(last.Launched, last.LastSeen.Add(-2*time.Second))) > 0
	replaced := o.Replaced(last) && (changed || !busy || joinedSince(last, Location{InstanceType: last.InstanceType}))
	if meanwhile := o.joinedBetween(from, last.Launched); len(meanwhile) > 0 {
		// Others worked, so the fault was of one zone or type. Replacements end it if it was that of their type, or struck only once.
		ofType := Location{InstanceType: sharedBy(Locations(left)).InstanceType}
		return replaced && (changed || len(left) == 1 || (!meanwhile.has(ofType) && joinedSince(last, ofType)))
	}
	// The whole pool may have been down, so any sign of life ends it, but for pods that can run nowhere else.
	pinned := slices.ContainsFunc(left, func(c Claim) bool { return !joinedSince(c, c.Pin) })
	return changed || (!pinned && (replaced || len(left) < len(paged)))
}
