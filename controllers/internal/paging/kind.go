// Package paging judges a pool's outage: whether a person must be told of it, told again, and when it is over.
// It does no I/O and reads no clock.
package paging

import (
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
)

// Kind is what can be expected of a failure if nobody acts. Ledgers store these values.
type Kind string

// The kinds of failure.
const (
	// Permanent fails every replacement alike, as a removed flag does.
	Permanent Kind = "permanent"
	// AtLimit has run into a quota or a full subnet, which other machines may free as they go.
	AtLimit Kind = "atLimit"
	// Final has ended this machine's attempt, as a failed provisioning script does. A replacement may do better.
	Final Kind = "final"
	// MayHeal is retried by the node, as a 401 is, or has no known cause.
	MayHeal Kind = "mayHeal"
	// SlowStart is a registered node that waits for something which can be slow, such as a GPU driver.
	SlowStart Kind = "slowStart"
	// PerMachine says nothing about other machines, as a full disk does.
	PerMachine Kind = "perMachine"
	// Replaceable is usually fixed by a replacement, as a capacity miss is.
	Replaceable Kind = "replaceable"
	// Unjudged has no verdict or still makes progress, or was deleted in that state. Only its wait counts.
	Unjudged Kind = "unjudged"
)

const (
	// healsWithin is the time from its launch in which a node gets over a five-minute outage of the control plane.
	healsWithin = 7 * time.Minute
	// slowStartFactor stretches the wait for initialization: 25 minutes, where that is 10.
	slowStartFactor = 2.5
)

// Timing is the course of one claim.
type Timing struct {
	Launched time.Time
	// Registered is zero until the node has registered.
	Registered time.Time
	// Due is when it counts as stuck, and LateAt when the usual time of its pool's nodes is up.
	Due, LateAt time.Time
	// ClearlyLateAt allows for nodes that are a little slower than usual. It is zero until the usual time is known.
	ClearlyLateAt time.Time
	// VerdictBy is the last moment at which a person can still reach its machine. It is zero when nothing will delete it.
	VerdictBy time.Time
}

// LastsAt is when a claim that still fails can no longer be expected to recover by itself.
func LastsAt(kind Kind, t Timing) time.Time {
	at := t.Due
	if t.Registered.IsZero() {
		at = t.Launched.Add(healsWithin)
	} else if kind == SlowStart {
		at = t.Registered.Add(time.Duration(slowStartFactor * float64(t.Due.Sub(t.Registered))))
	}
	return times.Later(at, t.ClearlyLateAt)
}

// WarnAt is when a failing claim gets a Warning of its own. It is zero for at once.
func WarnAt(kind Kind, t Timing, policy Policy) time.Time {
	if !mayRecover(kind) {
		return time.Time{}
	}
	at := LastsAt(kind, t)
	if policy.After > 0 {
		at = t.Launched.Add(policy.After)
	}
	if !t.VerdictBy.IsZero() {
		at = times.Earlier(at, t.VerdictBy)
	}
	return times.Later(at, t.ClearlyLateAt)
}

func mayRecover(kind Kind) bool { return kind == MayHeal || kind == SlowStart }
