// Package oracle judges the trace of a simulated outage by the four invariants of docs/alerting.md.
// It imports nothing of the product, and demands only what a controller could know from the cluster.
package oracle

import (
	"fmt"
	"time"
)

// These are the product's promises.
const (
	heardAfter  = 20 * time.Minute
	harmAllowed = 2 * time.Minute
	// Until a few nodes have joined, a pool's usual time is assumed.
	assumedUsual, joinsToLearn = 2 * time.Minute, 3
	// Until then, a node that has registered has this long to become ready, since one with a GPU may need it.
	assumedStart = 10 * time.Minute
	// The fast path may page for two claims, or for three capacity misses, once the first is this old.
	twoClaimsAfter, threeMissesAfter = 7 * time.Minute, 10 * time.Minute
	// The alert's rule looks back this far, so a shorter gap in the gauge does not end the alert.
	lookBack = 5 * time.Minute
)

// These are the oracle's tolerances.
const (
	// grace is for a controller to notice and write, after a change or after its own start, and for the next scrape.
	grace = 2 * time.Minute
	// A blip is a fault that ends before the fast path, less the grace, can have seen it last.
	blip = twoClaimsAfter - grace
	// retry is the longest gap between claims of one wait. Karpenter tries a sold-out offering again after 3 minutes.
	retry = 4 * time.Minute
	// launchTimeout is how long Karpenter keeps a claim that cannot launch.
	launchTimeout = 5 * time.Minute
	// settle is how long an outage may stay open once it is over, in case it flaps: two of Karpenter's 15-minute rounds.
	settle = 30 * time.Minute
)

// Invariant is one of the four promises.
type Invariant string

// The invariants.
const (
	Heard  Invariant = "Heard"
	Once   Invariant = "Once"
	Quiet  Invariant = "Quiet"
	NoHarm Invariant = "No harm"
)

// Invariants lists them all.
var Invariants = []Invariant{Heard, Once, Quiet, NoHarm}

// Verdict is what one or more traces show.
type Verdict struct {
	// Tested holds the invariants that had occasion to break.
	Tested map[Invariant]bool
	// Broken tells of the first breach of each invariant.
	Broken map[Invariant]string
	// Unforeseeable counts the pods that the brake did delay, in a way that nothing in the cluster foretold.
	Unforeseeable int
}

func (v *Verdict) breach(i Invariant, where string, at time.Duration, format string, args ...any) {
	if v.Tested[i] = true; v.Broken[i] == "" {
		v.Broken[i] = fmt.Sprintf("%s at %s: %s", where, Clock(at), fmt.Sprintf(format, args...))
	}
}

// Judge checks a run. If the brake did anything in it, unbraked is the same outage played without the brake, and otherwise nil.
func Judge(run, unbraked *Trace) Verdict {
	v := Verdict{Tested: map[Invariant]bool{}, Broken: map[Invariant]string{}}
	v.paging(run, "")
	if unbraked != nil {
		v.paging(unbraked, " (without the brake)")
		v.noHarm(run, unbraked)
	}
	return v
}

func (v *Verdict) paging(trace *Trace, note string) {
	for _, pool := range trace.Pools {
		h := newHistory(trace, pool)
		h.title += note
		v.heard(h)
		v.once(h)
		v.quiet(h)
	}
}
