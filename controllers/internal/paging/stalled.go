package paging

import (
	"cmp"
	"slices"
	"time"
)

// stalledClaims is the fewest failed claims that show that a pool's nodes do not join.
const stalledClaims = 3

// Stalled returns the failures which show that no node of a pool registers any more, or nil if too few do or nobody was paged.
// Those that were launched before a time are left out. current is where the pool has nodes that it would make again.
func (o Outage) Stalled(after time.Time, current []Location) []*Claim {
	if o.Page == nil || o.Page.Silent {
		return nil
	}
	last := o.Latest()
	// A node that is late to be ready is among the claims, and has registered all the same.
	for _, c := range o.Claims {
		if c.Registered && c.Launched.After(last.Launched) {
			last.Launched = c.Launched
		}
	}
	failed := o.only(func(c *Claim) bool {
		// A claim that was made with it or later, and joined, shows that the pool can work.
		overtaken := !last.Registered.Before(c.FirstSeen) || !last.Launched.Before(c.Launched.Add(-sameBurst))
		return !overtaken && !c.Registered && c.Kind != Replaceable && (c.Kind != Unjudged || c.Gone) && !o.mayStillRecover(c) && !c.Launched.Before(after)
	}).Claims
	if len(failed) < stalledClaims || o.Now.Sub(lastSeen(failed)) > staleAfter {
		return nil
	}
	// A fault can show long before a healthy node joins, so the claims that were made with the first failures get their time.
	burstEnd := failed[stalledClaims-1].Launched.Add(sameBurst)
	if slices.ContainsFunc(o.Claims, func(c *Claim) bool {
		return c.Kind == Unjudged && !c.Gone && !c.Registered && !c.Launched.After(burstEnd) && o.Now.Before(c.LastsAt)
	}) {
		return nil
	}
	// A provider may send every launch to one zone or type, so failures that are all in one say nothing of another that has a node.
	locations := Locations(failed)
	shared := sharedBy(locations)
	for _, node := range current {
		if !shared.Contains(node.Or(shared)) {
			return nil
		}
	}
	// A node from during the outage also clears its zone if failures are in several others. A pool has too many types for that.
	for _, j := range o.Joins {
		otherZone := failed[0].Zone != "" && !slices.ContainsFunc(locations, Location{Zone: j.Zone}.Contains)
		if j.Ready.After(o.Page.Since) && (otherZone || !allows(j.InstanceType, cmp.Or(shared.InstanceType, j.InstanceType))) {
			return nil
		}
	}
	return failed
}
