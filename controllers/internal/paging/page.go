package paging

import (
	"slices"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
)

// maxLocations bounds a stored Page.
const maxLocations = 200

// Page is what a person has been told of an outage. Ledgers store it.
type Page struct {
	At time.Time `json:"at,omitzero"`
	// Since and Until span the failures that needed a person, and Last is the launch of the newest.
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	Last  time.Time `json:"last,omitzero"`
	// Established is the launch of the middle one of those that were paged for. A node that was launched since shows what still works.
	Established time.Time `json:"established,omitzero"`
	// Locations are where they failed. Scattered means that nodes joined there too, so that no location is news.
	Locations []Location `json:"locations,omitempty"`
	Scattered bool       `json:"scattered,omitempty"`
}

// Why says what a page is for.
type Why string

// The occasions for a page. An outage pages again only for the last three.
const (
	Began     Why = ""
	Spread    Why = "spread"
	FixFailed Why = "fixFailed"
	CameBack  Why = "cameBack"
)

// Due are the claims that need a person, in order of launch.
func (o Outage) Due() []Claim { return o.due(false) }

func (o Outage) due(noJoins bool) []Claim {
	due := append(o.inTable(noJoins), o.unheard()...)
	slices.SortFunc(due, ByLaunch)
	return slices.CompactFunc(due, func(a, b Claim) bool { return a.ID == b.ID })
}

// NewPage is the page for claims that are due. It covers every location where claims fail now.
func (o Outage) NewPage(due []Claim) Page {
	p := Page{At: o.Now, Since: due[0].Launched, Established: due[len(due)/2].Launched}
	working := o.joinedBetween(p.Established, o.Now)
	amongJoins := o.only(func(c Claim) bool { return !c.Launched.Before(p.Since) && c.Reason != "" && working.hasAll(c.parts()) })
	p.Scattered = len(working) > 0 && 4*len(amongJoins.Claims) > len(due)
	p.Extend(due)
	p.cover(o.only(func(c Claim) bool { return c.FailedOrLate() && c.LastSeen.After(p.Since) }).Claims)
	return p
}

// Extend takes in claims that are due while the page is active.
func (p *Page) Extend(due []Claim) {
	if len(due) > 0 {
		p.Until, p.Last = times.Later(p.Until, lastSeen(due)), times.Later(p.Last, due[len(due)-1].Launched)
	}
}

func (p *Page) cover(claims []Claim) {
	for _, c := range claims {
		if len(p.Locations) < maxLocations && !slices.Contains(p.Locations, c.Location) {
			p.Locations = append(p.Locations, c.Location)
		}
	}
}

// scopes is a set of zones and instance types. It has the whole pool unless it is empty.
type scopes map[Location]bool

func (s scopes) add(l Location) {
	for _, scope := range append(l.parts(), Location{}) {
		s[scope] = true
	}
}

func (s scopes) hasAll(parts []Location) bool {
	return s[Location{}] && !slices.ContainsFunc(parts, func(part Location) bool { return !s[part] })
}

// joined are the scopes of the ready nodes that count.
func (o Outage) joined(counts func(Join) bool) scopes {
	found := scopes{}
	for _, j := range o.Joins {
		if !j.Ready.IsZero() && counts(j) {
			found.add(j.Location)
		}
	}
	return found
}

// Again finds the claims for which an outage must page once more, and adds the locations of the others to its page.
// acknowledged is zero unless a person has the outage in hand.
func (o Outage) Again(p *Page, acknowledged time.Time) ([]Claim, Why) {
	if o.ChangedAt.After(p.At) {
		if due := o.only(func(c Claim) bool { return !c.Launched.Before(o.ChangedAt) }).due(true); len(due) > 0 {
			return due, FixFailed
		}
	}
	covers, current := o.coverage(p, acknowledged), o.only(func(c Claim) bool { return c.LastSeen.After(p.At) })
	if due := current.only(func(c Claim) bool { return !covers(c) }).due(true); len(due) > 0 {
		return due, Spread
	}
	p.cover(current.only(func(c Claim) bool { return c.Reason != "" && covers(c) }).Claims)
	if acknowledged.IsZero() {
		return nil, Began
	}
	// With no alert firing, a pool that works again and then stops would go unheard.
	worked := o.joined(func(j Join) bool { return j.Ready.After(acknowledged) })
	due := current.only(func(c Claim) bool { return worked.hasAll(c.parts()) && c.Launched.After(acknowledged) }).unheard()
	slices.SortFunc(due, ByLaunch)
	return due, CameBack
}

// coverage tells whether a claim's failure is no news to whoever got the page.
func (o Outage) coverage(p *Page, acknowledged time.Time) func(Claim) bool {
	working, shared := o.joinedBetween(p.Established, o.Now), sharedBy(p.Locations)
	down := func(part Location) bool { return !working[part] && slices.ContainsFunc(p.Locations, part.Contains) }
	// While no node joins, the whole pool may be down. But a person who saw many failures in one location has only that in hand.
	var inHand Location
	if seen := o.only(func(c Claim) bool { return !c.Launched.Before(p.Since) && c.LateAt.Before(acknowledged) }).Claims; len(seen) > fewFailures {
		inHand = sharedBy(append(Locations(seen), shared))
	}
	return func(c Claim) bool {
		switch {
		case p.Scattered || slices.Contains(p.Locations, c.Location):
			return true
		case len(working) == 0:
			return inHand.Contains(c.Location)
		case slices.ContainsFunc(shared.parts(), down):
			// One zone or type explains all failures so far.
			return slices.ContainsFunc(sharedBy([]Location{shared, c.Location}).parts(), down)
		default:
			return slices.ContainsFunc(c.parts(), down)
		}
	}
}

// sharedBy is the zone and the instance type that all the locations have, as far as there is one.
func sharedBy(locations []Location) (shared Location) {
	for i, l := range locations {
		if i == 0 {
			shared = l
		}
		if l.Zone != shared.Zone {
			shared.Zone = ""
		}
		if l.InstanceType != shared.InstanceType {
			shared.InstanceType = ""
		}
	}
	return shared
}

// Locations are those of the claims.
func Locations(claims []Claim) (locations []Location) {
	for _, c := range claims {
		locations = append(locations, c.Location)
	}
	return locations
}

// Fixed reports whether nodes like those that a page is for have joined since the last of them failed.
func (o Outage) Fixed(p *Page) bool {
	joined := o.joined(func(j Join) bool { return !j.Launched.Before(p.Last) || !j.Ready.Before(p.Until) })
	paged := o.only(func(c Claim) bool { return c.Reason != "" && !c.Launched.Before(p.Since) && !c.Launched.After(p.Last) })
	var last Claim
	if n := len(paged.Claims); n > 0 {
		last = paged.Claims[n-1]
	}
	// A change to the pool may take out the zone or type that failed.
	changed, replaced := o.ChangedAt.After(p.Last) && len(o.joinedBetween(o.ChangedAt, o.Now)) > 0, o.Replaced(last)
	if len(joined) == 0 || (changed && replaced) {
		return len(joined) > 0
	}
	for location, scope := range paged.byScope() {
		if o.stillDown(location, scope) {
			return false
		}
	}
	// Where nothing worked meanwhile, the whole pool was down. Nor does one failure show that its zone is.
	wholePool := len(o.joinedBetween(p.Established, last.LastSeen.Add(-2*time.Second))) == 0
	if ((changed || replaced) && wholePool) || (replaced && len(paged.Claims) == 1 && joined[Location{InstanceType: last.InstanceType}]) {
		return true
	}
	inOneOf := func(part func(Location) Location) bool {
		known := slices.DeleteFunc(slices.Clone(p.Locations), func(l Location) bool { return part(l) == Location{} })
		return len(known) == 0 || slices.ContainsFunc(known, func(l Location) bool { return joined[part(l)] })
	}
	return inOneOf(func(l Location) Location { return Location{Zone: l.Zone} }) && inOneOf(func(l Location) Location { return Location{InstanceType: l.InstanceType} })
}

// stillDown reports whether claims kept failing in a zone or type since its last join, while nodes that differ only in that joined.
func (o Outage) stillDown(location Location, scope Outage) bool {
	last := scope.Latest().Launched
	open := slices.DeleteFunc(o.unanswered(scope), func(c Claim) bool { return !c.Launched.After(last) })
	if len(open) < 2 {
		return false
	}
	// A node that was held up until the fault ended shows nothing.
	first, newest := open[0], open[len(open)-1]
	meanwhile := o.joined(func(j Join) bool {
		return !j.Launched.Before(first.Launched) && !j.Launched.After(newest.Launched) && j.Ready.Sub(j.Launched) <= newest.LastsAt.Sub(newest.Launched)
	})
	return slices.ContainsFunc(open, func(c Claim) bool {
		return meanwhile.hasAll(slices.DeleteFunc(c.parts(), func(part Location) bool { return part == location }))
	})
}

func (o Outage) joinedBetween(from, to time.Time) scopes {
	return o.joined(func(j Join) bool { return !j.Launched.Before(from) && !j.Launched.After(to) })
}
