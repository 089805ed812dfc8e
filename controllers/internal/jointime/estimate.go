package jointime

import (
	"cmp"
	"slices"
	"time"
)

const (
	// quorum is how many machines must have joined for a time to be learned, and on how many separate occasions a slow time must show.
	quorum = 3
	// recentWaves is how many waves in a row must be slow for a pool to have become slower, whatever was diagnosed on its machines.
	recentWaves = 4
	// plausible is the time, in seconds, up to which a join is believed while there are too few to compare it with.
	plausible = 120
	// together is how close, in seconds, the joins of machines that one fault held up are.
	together = 60
)

// wait is one machine's wait for a step of its join.
type wait struct {
	from int64
	step
}

func (w wait) to() int64 { return w.from + w.took }

func byLength(a, b wait) int { return cmp.Or(cmp.Compare(a.took, b.took), cmp.Compare(a.from, b.from)) }

// usualWait is the longest wait that is usual, or zero if too few machines tell.
func usualWait(waits []wait) time.Duration {
	healthy := withoutFaults(waits)
	if len(healthy) < quorum {
		return 0
	}
	slices.SortFunc(healthy, byLength)
	percentile := func(p int) time.Duration {
		return time.Duration(healthy[len(healthy)-1-len(healthy)*(100-p)/100].took) * time.Second
	}
	// The margin covers a thin tail. A thick one must be waited for, or over 1% of healthy machines would be read.
	if nearlyAll := percentile(99); nearlyAll > late(percentile(95)) {
		return nearlyAll
	}
	return percentile(95)
}

// withoutFaults leaves out the waits that an outage or a straggler explains.
func withoutFaults(waits []wait) []wait {
	all := waves(waits, func(w wait) (int64, int64) { return w.from, w.to() })
	if len(all) == 0 {
		return nil
	}
	bound := longestHealthy(waits, slices.Concat(all[max(0, len(all)-recentWaves):]...))
	var within, beyond []wait
	for _, w := range waits {
		// One wave cannot tell an error that every boot of the pool shows from an outage.
		if w.took > bound || (w.diagnosed && len(all) == 1) {
			beyond = append(beyond, w)
		} else {
			within = append(within, w)
		}
	}
	// A machine that was launched near the end of an outage was held up only a little, and joined with the others.
	clean := slices.DeleteFunc(slices.Clone(within), func(w wait) bool {
		return slices.ContainsFunc(beyond, func(held wait) bool { return w.from < held.to() && w.to() > held.to()-together })
	})
	if len(clean) < quorum {
		return within
	}
	return clean
}

// longestHealthy is the longest wait that needs no fault to explain it. It is near a wait that
// keeps coming back with no cause found, or near the shortest of the recent ones.
func longestHealthy(waits, recent []wait) int64 {
	floor := 2 * slices.MinFunc(recent, byLength).took
	rest := slices.DeleteFunc(slices.Clone(waits), func(w wait) bool { return w.diagnosed })
	for occasion := 1; len(rest) > 0; occasion++ {
		slowest := slices.MaxFunc(rest, byLength)
		if occasion == quorum {
			return max(floor, slowest.took*3/2)
		}
		rest = slices.DeleteFunc(rest, func(w wait) bool { return w.from < slowest.to() && w.to() > slowest.from })
	}
	return max(floor, plausible)
}
