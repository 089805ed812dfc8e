package paging

import (
	"slices"
	"time"
)

// stalledClaims is the fewest failed claims that show that a pool's nodes do not join.
const stalledClaims = 3

// Stalled returns the failures which show that no node of a pool registers any more, or nil if too few do.
// Those that were launched before a time are left out.
func (o Outage) Stalled(p *Page, after time.Time) []*Claim {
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
	locations := Locations(failed)
	// A pool has many instance types, so one that has not failed shows that it works only if all failures are of one other.
	oneType := sharedBy(locations).InstanceType != ""
	spared := func(part Location) bool {
		return ((part.Zone != "" && failed[0].Zone != "") || (part.InstanceType != "" && oneType)) && !slices.ContainsFunc(locations, part.Contains)
	}
	if slices.ContainsFunc(o.Joins, func(j Join) bool { return j.Ready.After(p.Since) && slices.ContainsFunc(j.parts(), spared) }) {
		return nil
	}
	return failed
}
