package jointime

import (
	"cmp"
	"slices"
	"time"
)

const (
	// quorum is how many machines must have joined for a time to be learned, and on how many separate occasions a slow time must show.
	quorum = 3
	// recentWaves is how many waves in a row must be slow for a pool, or an instance type in it, to be slow, whatever was diagnosed on its machines.
	recentWaves = 4
	// plausible is the time, in seconds, up to which a join is believed while there are too few to compare it with.
	plausible = 120
	// together is how close, in seconds, the joins of machines that one fault held up are.
	together = 60
)

// wait is one machine's wait for a step of its join.
type wait struct {
	from         int64
	instanceType uint16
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
	most, nearlyAll := percentile(95), percentile(99)
	if nearlyAll > late(most) || most > percentile(50)*7/5 {
		return nearlyAll
	}
	return most
}

// lately is the shorter of the two waits that ended last, or zero if there are not two.
func lately(waits []wait) time.Duration {
	if len(waits) < 2 {
		return 0
	}
	newest := slices.SortedFunc(slices.Values(waits), func(a, b wait) int { return cmp.Or(cmp.Compare(b.to(), a.to()), byLength(a, b)) })
	return time.Duration(min(newest[0].took, newest[1].took)) * time.Second
}

// withoutFaults leaves out the waits that an outage or a straggler explains.
func withoutFaults(waits []wait) []wait {
	all := wavesOf(waits)
	if len(all) == 0 {
		return nil
	}
	bound := max(recurring(all), twiceShortest(all))
	// One instance type may be slow among others that are not.
	byType := map[uint16][]wait{}
	for _, w := range waits {
		byType[w.instanceType] = append(byType[w.instanceType], w)
	}
	for _, ofType := range byType {
		if own := wavesOf(ofType); len(own) >= recentWaves {
			bound = max(bound, twiceShortest(own))
		}
	}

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

func wavesOf(waits []wait) [][]wait {
	return waves(waits, func(w wait) (int64, int64) { return w.from, w.to() })
}

// twiceShortest is how long a wait may be, going by the shortest of the recent waves.
func twiceShortest(all [][]wait) int64 {
	return 2 * slices.MinFunc(slices.Concat(all[max(0, len(all)-recentWaves):]...), byLength).took
}

// recurring is how long a wait may be, going by the longest that keeps coming back with no sign of a fault.
func recurring(all [][]wait) int64 {
	var rest []wait
	slow := twiceShortest(all)
	for _, wave := range all {
		if !heldUp(wave, slow) {
			rest = append(rest, wave...)
		}
	}
	rest = slices.DeleteFunc(rest, func(w wait) bool { return w.diagnosed })
	for occasion := 1; len(rest) > 0; occasion++ {
		slowest := slices.MaxFunc(rest, byLength)
		if occasion == quorum {
			return slowest.took * 3 / 2
		}
		rest = slices.DeleteFunc(rest, func(w wait) bool { return w.from < slowest.to() && w.to() > slowest.from })
	}
	return plausible
}

// heldUp reports whether most of a wave was slow and then joined all at once, as when an outage ends.
func heldUp(wave []wait, slow int64) bool {
	end, held := wave[len(wave)-1].to(), 0
	for _, w := range wave {
		if w.took > slow && w.to() > end-together {
			held++
		}
	}
	return held > max(1, len(wave)/2)
}
