package paging

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/lifecycle"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const (
	// HeardAfter is the longest that claims wait beyond their usual time, in all, with no page.
	HeardAfter = 20 * time.Minute
	// runBreaks is the pause after which a claim is no replacement of the one before. Karpenter retries an offering after 3 minutes.
	runBreaks = 5 * time.Minute
	// replacedWithin is how soon Karpenter launches another claim when it has another offering to try.
	replacedWithin = 2 * time.Minute
	// RelaunchedWithin is how soon it replaces a claim that is deleted while pods wait for it.
	RelaunchedWithin = time.Minute
	// sameBurst is how much later a claim may be launched and still share the fate of a failed one.
	sameBurst = 30 * time.Second
	// fewFailures may be chance, as long as their replacements join.
	fewFailures = 2
)

// Claim is a claim that has not joined.
type Claim struct {
	ID string
	// Reason is empty until the claim has a verdict.
	Reason v1alpha1.Reason
	Kind   Kind
	Location
	// Pin is the scope outside which it could not run.
	Pin Location
	// Registered means that it has a node which is not ready.
	HasMachine, Registered bool
	// LateAt is when its pool's usual time is up, and LastsAt when it can no longer be expected to recover.
	Launched, LateAt, LastsAt time.Time
	// FirstSeen and LastSeen are when it was seen failing. Gone means that it was deleted.
	FirstSeen, LastSeen time.Time
	Gone                bool
	// WasReplaced keeps an answer of Replaced, since the joins that it rests on are thinned out in time.
	WasReplaced bool
}

// FailedOrLate is false for a claim that is within its usual time.
func (c *Claim) FailedOrLate() bool { return c.Reason != "" || c.LastSeen.After(c.LateAt) }

// Join is a claim that got its node. Ready is zero while that has only registered. Ledgers store it.
type Join struct {
	Location
	Launched   time.Time `json:"launched"`
	Registered time.Time `json:"registered"`
	Ready      time.Time `json:"ready,omitzero"`
}

// passed is when the node got past the step at which a claim stands, or zero.
func (j Join) passed(c *Claim) time.Time {
	if c.Registered {
		return j.Ready
	}
	return j.Registered
}

// Outage is what one pool's claims did, whatever the causes.
type Outage struct {
	// Claims are in order of launch. Its parts share them, so none may be changed.
	Claims []*Claim
	Joins  []Join
	// Page is nil until the outage has paged.
	Page *Page
	// ChangedAt is the launch of the first claim that was made from the pool's present build, and RequirementsAt when its requirements changed.
	ChangedAt, RequirementsAt time.Time
	Policy                    Policy
	Now                       time.Time
}

// only is the outage as some of its claims show it.
func (o Outage) only(keep func(*Claim) bool) Outage {
	o.Claims = slices.DeleteFunc(slices.Clone(o.Claims), func(c *Claim) bool { return !keep(c) })
	return o
}

// byScope splits an outage into that of the whole pool, and of each zone and instance type that has a claim.
func (o Outage) byScope() map[Location]Outage {
	claims := map[Location][]*Claim{}
	for _, c := range o.Claims {
		for _, scope := range c.parts() {
			claims[scope] = append(claims[scope], c)
		}
	}
	scopes := map[Location]Outage{{}: o}
	for scope := range claims {
		part := o
		part.Claims, part.Joins = claims[scope], slices.DeleteFunc(slices.Clone(o.Joins), func(j Join) bool { return !scope.Contains(j.Location) })
		scopes[scope] = part
	}
	return scopes
}

// Latest holds the last of each of the joins' times.
func (o Outage) Latest() (last Join) {
	for _, j := range o.Joins {
		last.Launched, last.Registered, last.Ready = times.Later(last.Launched, j.Launched), times.Later(last.Registered, j.Registered), times.Later(last.Ready, j.Ready)
	}
	return last
}

// unanswered are the claims of a scope that have waited since its last join. LateAt and LastSeen are cut to that wait.
func (o Outage) unanswered(scope Outage) (open []*Claim) {
	last := scope.Latest()
	for _, c := range scope.Claims {
		seen, passed := c.LastSeen, last.passed(c)
		// Nothing deletes a node that is never ready, and it must not make an outage of every quiet hour.
		// A claim with no machine is another matter: Karpenter launches nothing while it stays.
		if c.HasMachine && last.Launched.After(c.Launched) && !passed.IsZero() {
			seen = times.Earlier(seen, c.Launched.Add(lifecycle.RegistrationTimeout))
		}
		if seen.Before(c.LastSeen) || passed.After(c.LateAt) {
			c = new(*c)
			c.LateAt, c.LastSeen = times.Later(c.LateAt, passed), seen
		}
		if c.FailedOrLate() && seen.After(passed) && (c.Kind != Replaceable || !o.Replaced(c)) {
			open = append(open, c)
		}
	}
	return open
}

// Replaced reports whether a claim that was launched as this one went, and that its pods could use, has joined.
func (o Outage) Replaced(c *Claim) bool {
	return c.WasReplaced || c.Gone && o.Now.Sub(c.LastSeen) < Horizon && slices.ContainsFunc(o.Joins, func(j Join) bool {
		after := j.Launched.Sub(c.LastSeen)
		return !j.Ready.IsZero() && after >= -time.Second && after <= replacedWithin && c.Pin.Contains(j.Location)
	})
}

// Unanswered has the IDs of the claims since whose failure no node has joined in their pool, their zone or their instance type.
func (o Outage) Unanswered() map[string]bool {
	open := map[string]bool{}
	for _, scope := range o.byScope() {
		for _, c := range o.unanswered(scope) {
			open[c.ID] = true
		}
	}
	return open
}

// Failing reports whether the pool has a claim that is stuck or has failed, and no node has joined since.
func (o Outage) Failing() bool {
	return slices.ContainsFunc(o.unanswered(o), func(c *Claim) bool { return c.Reason != "" || c.LastSeen.Sub(c.LateAt) > sameBurst })
}

// unheard are the claims of the scopes that have kept them waiting for too long. This is the promise; the table is only quicker.
func (o Outage) unheard() (due []*Claim) {
	for _, scope := range o.only(func(c *Claim) bool { return !o.Policy.Mutes(c.Reason) }).byScope() {
		open := o.unanswered(scope)
		// Where the next claim fails too, that one is the replacement.
		var unreplaced []*Claim
		for _, run := range runs(open, RelaunchedWithin) {
			newest := run[len(run)-1].Launched
			unreplaced = append(unreplaced, slices.DeleteFunc(run, func(c *Claim) bool { return newest.Before(c.LastSeen) && o.Replaced(c) })...)
		}
		if len(open)-len(unreplaced) <= fewFailures {
			open = unreplaced
		}
		if waited(open) >= max(HeardAfter, o.Policy.After) && slices.ContainsFunc(open, func(c *Claim) bool { return c.Reason != "" }) {
			due = append(due, open...)
		}
	}
	return due
}

// waited is the time in which any of the claims was late. Pods go on waiting between a claim and its replacement.
func waited(claims []*Claim) (total time.Duration) {
	for _, run := range runs(claims, RelaunchedWithin) {
		lateAt := slices.MinFunc(run, func(a, b *Claim) int { return a.LateAt.Compare(b.LateAt) }).LateAt
		total += max(0, lastSeen(run).Sub(lateAt))
	}
	return total
}

// runs cuts claims, which are in order of launch, wherever none was failing for a while. After a miss, that is always runBreaks.
func runs(claims []*Claim, pause time.Duration) (all [][]*Claim) {
	var breaksAt time.Time
	for _, c := range claims {
		if c.Launched.After(breaksAt) || all == nil {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], c)
		if breaksAt = times.Later(breaksAt, c.LastSeen.Add(pause)); c.Kind == Replaceable {
			breaksAt = times.Later(breaksAt, c.LastSeen.Add(runBreaks))
		}
	}
	return all
}

func lastSeen(claims []*Claim) (last time.Time) {
	for _, c := range claims {
		last = times.Later(last, c.LastSeen)
	}
	return last
}

// ByLaunch orders claims as an Outage has them.
func ByLaunch(a, b *Claim) int {
	return cmp.Or(a.Launched.Compare(b.Launched), cmp.Compare(a.ID, b.ID))
}

// Confined is the one zone and the one instance type in which claims kept failing for a reason and none joined, while they joined elsewhere.
func (o Outage) Confined(reason v1alpha1.Reason) (in Location) {
	if o = o.only(func(c *Claim) bool { return c.Reason == reason }); len(o.Claims) < 2 {
		return in
	}
	first, last := o.Claims[0], slices.MaxFunc(o.Claims, func(a, b *Claim) int { return a.FirstSeen.Compare(b.FirstSeen) })
	meanwhile := slices.DeleteFunc(slices.Clone(o.Joins), func(j Join) bool {
		return !j.passed(last).After(first.Launched) || j.passed(last).After(last.FirstSeen)
	})
	for _, scope := range sharedBy(Locations(o.Claims)).parts() {
		if len(meanwhile) > 0 && !slices.ContainsFunc(meanwhile, func(j Join) bool { return scope.Contains(j.Location) }) {
			in = in.Or(scope)
		}
	}
	return in
}
