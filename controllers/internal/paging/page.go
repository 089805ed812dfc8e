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
	// Number counts the earlier pages of the outage, and Why says why they were not enough.
	Number int `json:"number,omitempty"`
	Why    Why `json:"why,omitempty"`
	// Silent is set if it was acknowledged before it was due, so that nobody was told.
	Silent bool `json:"silent,omitempty"`
	// Changed and Outage are the alert's labels. They are fixed, since a label that changed would make a second alert.
	Changed string `json:"changed,omitempty"`
	Outage  string `json:"outage,omitempty"`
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
func (o Outage) Due() []*Claim { return o.due(false) }

func (o Outage) due(noJoins bool) []*Claim {
	due := append(o.inTable(noJoins), o.unheard()...)
	slices.SortFunc(due, ByLaunch)
	return slices.CompactFunc(due, func(a, b *Claim) bool { return a.ID == b.ID })
}

// NewPage is the page for claims that are due. It covers every location where claims fail now, and those of the page before.
func (o Outage) NewPage(due []*Claim, why Why) *Page {
	p := &Page{At: o.Now.Truncate(time.Second), Since: due[0].Launched, Established: due[len(due)/2].Launched, Why: why}
	if before := o.Page; before != nil {
		p.Number, p.Locations, p.Scattered = before.Number+1, before.Locations, before.Scattered
	}
	working := o.joinedBetween(p.Established, o.Now)
	amongJoins := o.only(func(c *Claim) bool {
		return !c.Launched.Before(p.Since) && c.Reason != "" && working.hasOneOfEach(c.Location)
	})
	p.Scattered = p.Scattered || 4*len(amongJoins.Claims) > len(due)
	p.Extend(due)
	p.cover(o.only(func(c *Claim) bool { return c.FailedOrLate() && c.LastSeen.After(p.Since) }).Claims)
	return p
}

// Extend takes in claims that are due while the page is active. One that has no verdict yet may be about to join.
func (p *Page) Extend(due []*Claim) {
	for _, c := range due {
		if c.Reason != "" {
			p.Until, p.Last = times.Later(p.Until, c.LastSeen), times.Later(p.Last, c.Launched)
		}
	}
}

func (p *Page) cover(claims []*Claim) {
	for _, c := range claims {
		if len(p.Locations) < maxLocations && !slices.Contains(p.Locations, c.Location) {
			p.Locations = append(p.Locations, c.Location)
		}
	}
}

// Again finds the claims for which an outage must page once more, and adds the locations of the others to its page.
// acknowledged is zero unless a person has the outage in hand.
func (o Outage) Again(acknowledged time.Time) ([]*Claim, Why) {
	changed := times.Later(o.ChangedAt, o.RequirementsAt)
	afterFix := o.only(func(c *Claim) bool { return changed.After(o.Page.At) && !c.Launched.Before(changed) })
	if due := afterFix.due(true); len(due) > 0 {
		return due, FixFailed
	}
	covers, current := o.coverage(acknowledged), o.only(func(c *Claim) bool { return c.LastSeen.After(o.Page.At) })
	if due := current.only(func(c *Claim) bool { return !covers(c) }).due(true); len(due) > 0 {
		return due, Spread
	}
	o.Page.cover(current.only(func(c *Claim) bool { return c.Reason != "" && covers(c) }).Claims)
	if acknowledged.IsZero() {
		return nil, Began
	}
	// With no alert firing, a pool that works again and then stops would go unheard.
	due := current.only(func(c *Claim) bool { return o.workedBetween(c.Location, acknowledged, c.Launched) }).unheard()
	return slices.SortedFunc(slices.Values(due), ByLaunch), CameBack
}

// coverage tells whether a claim's failure is no news to whoever got the page.
func (o Outage) coverage(acknowledged time.Time) func(*Claim) bool {
	p := o.Page
	working, shared := o.joinedBetween(p.Established, o.Now), sharedBy(p.Locations)
	paged := func(part Location) bool { return slices.ContainsFunc(p.Locations, part.Contains) }
	down := func(part Location) bool { return !working.has(part) && paged(part) }
	// While no node joins, the whole pool may be down. But a person who saw many failures in one location has only that in hand.
	var inHand Location
	if seen := o.only(func(c *Claim) bool { return !c.Launched.Before(p.Since) && c.LateAt.Before(acknowledged) }).Claims; len(seen) > fewFailures {
		inHand = sharedBy(append(Locations(seen), shared))
	}
	// A claim's verdict may come after the pool has healed, so it is no news either if it was none at its launch.
	noneWorked := func(c *Claim) bool {
		return !slices.ContainsFunc(working, func(j Join) bool { return j.Launched.Sub(c.Launched) <= sameBurst })
	}
	return func(c *Claim) bool {
		switch {
		case p.Scattered || slices.Contains(p.Locations, c.Location):
			return true
		case c.open():
			return acknowledged.IsZero() || noneWorked(c) || slices.ContainsFunc(c.parts(), down)
		case len(working) == 0:
			return inHand.Contains(c.Location)
		case noneWorked(c) && inHand.Contains(c.Location), paged(Location{Zone: c.Zone}) && paged(Location{InstanceType: c.InstanceType}):
			return true
		case slices.ContainsFunc(shared.parts(), down):
			// One zone or type explains all failures so far.
			return slices.ContainsFunc(sharedBy([]Location{shared, c.Location}).parts(), down)
		default:
			return slices.ContainsFunc(c.parts(), down)
		}
	}
}
