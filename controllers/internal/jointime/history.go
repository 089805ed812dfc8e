package jointime

import (
	"cmp"
	"hash/crc32"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	// A pool's history holds its latest maxJoins joins, from at most maxWaves waves.
	maxJoins = 300
	maxWaves = 50
	// longestJoin is the most that counts as a join time. A node that took longer was repaired, and not slow.
	longestJoin = time.Hour
)

// Join is one machine that got its node.
type Join struct {
	// Pool is the pool's name in metrics.
	Pool string
	UID  types.UID
	// InstanceType may be empty where a pool has only one.
	InstanceType string
	// Ready is zero while the node has only registered, and when the time is lost.
	Launched, Registered, Ready time.Time
	// Diagnosed means that a cause stood on the machine when it took its latest step.
	Diagnosed bool
}

// sample is what is kept of a Join. Its times are in seconds.
type sample struct {
	// id tells apart the machines that were launched in one second.
	id uint16
	// instanceType is a hash, like id.
	instanceType uint16
	launched     int64
	// register and ready count from the launch. ready is zero if it is not known.
	register, ready step
}

// step is how long one step of a join took.
type step struct {
	took      int64
	diagnosed bool
}

func (s sample) registered() int64 { return s.launched + s.register.took }

// history is a pool's latest joins. Adding a join again changes nothing, so a new leader can replay every claim that exists.
type history struct {
	samples []sample
	// usual is nil when samples have been added since it was worked out.
	usual *Usual
}

// UsualOf learns from some joins of one pool, in any order.
func UsualOf(joins []Join) Usual {
	var h history
	for _, join := range joins {
		h.addJoin(join)
	}
	return h.settle()
}

// addJoin reports whether the join is news.
func (h *history) addJoin(join Join) bool {
	since := func(at time.Time) int64 {
		if took := at.Sub(join.Launched); took >= 0 && took <= longestJoin {
			return max(1, at.Unix()-join.Launched.Unix())
		}
		return 0
	}
	s := sample{id: hash(string(join.UID)), instanceType: hash(join.InstanceType), launched: join.Launched.Unix()}
	s.register.took, s.ready.took = since(join.Registered), since(join.Ready)
	s.register.diagnosed, s.ready.diagnosed = join.Diagnosed, join.Diagnosed && s.ready.took > 0
	return s.register.took > 0 && h.add(s)
}

func hash(text string) uint16 { return uint16(crc32.ChecksumIEEE([]byte(text))) }

func (h *history) add(s sample) bool {
	at := slices.IndexFunc(h.samples, func(known sample) bool { return known.id == s.id && known.launched == s.launched })
	if at < 0 {
		if h.samples, h.usual = append(h.samples, s), nil; len(h.samples) >= 2*maxJoins {
			h.samples = latest(h.samples, maxJoins)
		}
		return true
	}
	// A replay no longer shows that the claim was diagnosed, nor, after a reboot, when it was first ready.
	merged := h.samples[at]
	merged.register.diagnosed = merged.register.diagnosed || (s.register.diagnosed && (s.ready.took == 0 || merged.ready.took > 0))
	merged.ready.took = cmp.Or(merged.ready.took, s.ready.took)
	merged.ready.diagnosed = merged.ready.diagnosed || s.ready.diagnosed
	if merged == h.samples[at] {
		return false
	}
	h.samples[at], h.usual = merged, nil
	return true
}

// settle drops the joins that there is no room for, and returns what the others show.
func (h *history) settle() Usual {
	if h.usual != nil {
		return *h.usual
	}
	h.samples = latest(h.samples, maxJoins)
	var registering, readying []wait
	for _, s := range h.samples {
		registering = append(registering, wait{s.launched, s.instanceType, s.register})
		if s.ready.took > 0 {
			// What held up the registration held up the rest too.
			readying = append(readying, wait{s.launched, s.instanceType, step{s.ready.took, s.ready.diagnosed || s.register.diagnosed}})
		}
	}
	h.usual = &Usual{Register: usualWait(registering), Ready: usualWait(readying), Lately: lately(readying)}
	if h.usual.Ready > 0 {
		h.usual.Ready = max(h.usual.Ready, h.usual.Register)
	}
	return *h.usual
}

// latest returns the newest samples up to a limit. One wave gets a tenth of the room, so that a burst cannot push out all the others.
func latest(samples []sample, limit int) []sample {
	all := waves(samples, func(s sample) (int64, int64) { return s.launched, s.registered() })
	var kept []sample
	for _, wave := range slices.Backward(all[max(0, len(all)-maxWaves):]) {
		// The id has nothing to do with the time that a machine took, and picks the same ones in each replay.
		slices.SortFunc(wave, func(a, b sample) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.launched, b.launched)) })
		kept = append(kept, wave[:min(len(wave), max(quorum, limit/10), limit-len(kept))]...)
	}
	return kept
}

// waves groups machines that were waiting at the same moment, oldest wave first, and each in the order of its joins.
func waves[T any](machines []T, span func(T) (from, to int64)) (all [][]T) {
	byEnd := slices.SortedFunc(slices.Values(machines), func(a, b T) int {
		aFrom, aTo := span(a)
		bFrom, bTo := span(b)
		return cmp.Or(cmp.Compare(aTo, bTo), cmp.Compare(aFrom, bFrom))
	})
	var moment int64
	for _, machine := range byEnd {
		if from, to := span(machine); len(all) == 0 || from >= moment {
			all, moment = append(all, nil), to
		}
		all[len(all)-1] = append(all[len(all)-1], machine)
	}
	return all
}

// joinedLast is the Unix time of the latest registration.
func (h *history) joinedLast() (at int64) {
	for _, s := range h.samples {
		at = max(at, s.registered())
	}
	return at
}
