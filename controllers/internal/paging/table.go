package paging

import (
	"slices"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const (
	// window is how long after it was last seen a failure counts in the table, beyond the policy's wait.
	window = 30 * time.Minute
	// MaxAfter is the longest wait that a Policy may ask for.
	MaxAfter = time.Hour
	// Horizon is the longest that any failure counts in the table.
	Horizon = window + MaxAfter
	// staleAfter is when failures that have stopped no longer meet a row.
	staleAfter = 15 * time.Minute
)

// Policy is what an operator has tuned. Its zero value is the default.
type Policy struct {
	// After, if set, replaces the wait of every row.
	After time.Duration
	// Never lists the reasons that page nobody.
	Never []v1alpha1.Reason
}

// Mutes is whether a reason never pages.
func (p Policy) Mutes(reason v1alpha1.Reason) bool { return slices.Contains(p.Never, reason) }

// row is met by a run: claims that failed together, or one after another.
type row struct {
	kinds []Kind
	// claims is the fewest that must fail.
	claims int
	// percent is their least share, among themselves and the claims that have joined since or may yet. At 100, none has joined.
	percent int
	// lasted asks that the run goes on past its first claim's LastsAt, and wait for so long after that claim's launch.
	lasted bool
	wait   time.Duration
	// perLocation applies the row to each zone and each instance type by itself.
	perLocation bool
}

// table is that of docs/alerting.md.
var table = []row{
	{kinds: []Kind{Permanent}, claims: 1},
	{kinds: []Kind{AtLimit}, claims: 1, percent: 100},
	{kinds: []Kind{AtLimit}, claims: 1, lasted: true},
	{kinds: []Kind{Final}, claims: 3, percent: 50},
	{kinds: []Kind{Final, MayHeal, SlowStart}, claims: 2, percent: 50, lasted: true},
	{kinds: []Kind{Final, MayHeal, SlowStart, PerMachine}, claims: 3, percent: 50, lasted: true},
	{kinds: []Kind{Final, MayHeal, SlowStart, PerMachine, Replaceable}, claims: 3, percent: 100, wait: 10 * time.Minute},
	{kinds: []Kind{Final, MayHeal, SlowStart, PerMachine}, claims: 2, percent: 100, lasted: true, wait: 20 * time.Minute, perLocation: true},
	{kinds: []Kind{Final, MayHeal, SlowStart, PerMachine}, claims: 5, percent: 25, lasted: true, wait: 30 * time.Minute},
	{kinds: []Kind{MayHeal, SlowStart}, claims: 1, percent: 100, lasted: true, wait: 30 * time.Minute},
}

// inTable are the failures that meet a row. With noJoins, a row that asks for a share is met only where no node joins.
func (o Outage) inTable(noJoins bool) (due []*Claim) {
	recent := o.only(func(c *Claim) bool {
		return o.Now.Sub(c.LastSeen) <= window+o.Policy.After && !o.Policy.Mutes(c.Reason)
	})
	for location, scope := range recent.byScope() {
		for _, r := range table {
			if r.perLocation == (location == Location{}) {
				continue
			}
			if o.Policy.After > 0 {
				r.lasted, r.wait = false, o.Policy.After
			}
			failed := scope.only(func(c *Claim) bool { return slices.Contains(r.kinds, c.Kind) && !o.mayStillRecover(c) })
			for _, run := range runs(failed.Claims, runBreaks) {
				if met := scope.meeting(r, run, noJoins); len(met) > 0 && o.Now.Sub(lastSeen(met)) <= staleAfter && !scope.isOver(met) {
					due = append(due, met...)
				}
			}
		}
	}
	return due
}

func (o Outage) mayStillRecover(c *Claim) bool {
	waitedFor := o.Policy.After > 0 && c.LastSeen.Sub(c.Launched) >= o.Policy.After && c.LastSeen.After(c.LateAt)
	return mayRecover(c.Kind) && !c.Gone && c.LastSeen.Before(c.LastsAt) && !waitedFor
}

// meeting is the longest end of a run that meets a row. Each end is tried,
// so that the joins of a good hour with one stray failure cannot hide the outage that follows.
func (o Outage) meeting(r row, run []*Claim, noJoins bool) (met []*Claim) {
	newest, undecided := run[len(run)-1], 0
	for _, c := range o.Claims {
		if c.Kind == Unjudged && !c.Gone && c.Registered == newest.Registered && c.Launched.Sub(newest.Launched) <= sameBurst && (r.percent < 100 || r.wait == 0) {
			undecided++
		}
	}
	joins := make([]time.Time, len(o.Joins))
	for i, j := range o.Joins {
		joins[i] = j.passed(newest)
	}
	slices.SortFunc(joins, time.Time.Compare)
	var seen time.Time
	for i, first := range slices.Backward(run) {
		seen = times.Later(seen, first.LastSeen)
		earlier, _ := slices.BinarySearchFunc(joins, first.Launched, time.Time.Compare)
		failed, joined := len(run)-i, len(joins)-earlier
		enough := failed >= r.claims && 100*failed >= r.percent*(failed+joined+undecided) && (!noJoins || r.percent == 0 || joined == 0)
		if enough && (r.wait == 0 || seen.Sub(first.Launched) >= r.wait) && (!r.lasted || !seen.Before(first.LastsAt)) {
			met = run[i:]
		}
	}
	return met
}

// isOver reports whether failures have stopped: as many nodes as are still stuck were launched after the last of them, and joined.
func (o Outage) isOver(failed []*Claim) bool {
	newest := new(Claim)
	for _, c := range o.Claims {
		if c.FailedOrLate() {
			newest = c
		}
	}
	stuck, joined := 0, 0
	for _, c := range failed {
		// The joins may be those of an instance type that the fault spares.
		if !c.Gone && c.Kind == Permanent {
			return false
		} else if !c.Gone {
			stuck++
		}
	}
	for _, j := range o.Joins {
		if j.Launched.Sub(newest.Launched) > sameBurst && !j.passed(newest).IsZero() && (newest.Kind != Permanent || newest.Contains(j.Location)) {
			joined++
		}
	}
	return joined >= max(1, stuck)
}
