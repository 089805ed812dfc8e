package oracle

import (
	"math"
	"time"
)

// Never is the time of what does not happen. All times count from the start of a run.
const Never = time.Duration(math.MaxInt64 / 4)

// Span is the time from From until just before To.
type Span struct{ From, To time.Duration }

// Holds reports whether a time is in the span.
func (s Span) Holds(t time.Duration) bool { return s.From <= t && t < s.To }

// Place is a zone and an instance type. An empty field stands for any.
type Place struct{ Zone, Type string }

// Covers reports whether all of another place is within this one.
func (p Place) Covers(other Place) bool {
	return (p.Zone == "" || p.Zone == other.Zone) && (p.Type == "" || p.Type == other.Type)
}

// Fault is a time in which launches fail in one place, whatever the causes. The controller is not told of it.
type Fault struct {
	Span
	Place
}

// Kind is how a claim failed, as far as the fast path tells causes apart.
type Kind int

// The kinds of failure.
const (
	Other Kind = iota
	Permanent
	Final
	// Quota may page at once, as a permanent cause may, unless it is a blip during which other nodes join.
	Quota
	// Miss is a launch for which the cloud had no capacity.
	Miss
)

// Revision counts the changes so far to a pool's template and to its image.
type Revision struct{ Pool, Image int }

// Claim is the life of one request for a node.
type Claim struct {
	// Pod is empty for a canary.
	Pod string
	// Place is as much as the claim shows, in its labels or its requirements.
	Place
	Revision Revision
	// A claim has joined once its node is ready.
	Created, Registered, Joined, Gone time.Duration

	// Fault is nil for a healthy claim. Cause is only for people to read.
	Fault *Fault
	Kind  Kind
	Cause string
}

func (c *Claim) ended() time.Duration { return min(c.Joined, c.Gone) }

// Event is a Warning on a pool, other than of its brake.
type Event struct {
	At     time.Duration
	Reason string
}

// Sample is one scrape of a pool's series of the alert's gauge, each given by all its labels.
type Sample struct {
	At     time.Duration
	Series []string
}

// Ack is a person's annotation on the Diagnoses that a pool's alerts name.
type Ack struct {
	At    time.Duration
	Value string
}

// Pool is what happened in one pool. Each list is in order of time.
type Pool struct {
	Name string
	// Slowest is the longest that a healthy node takes to join. The controller is not told of it.
	Slowest time.Duration
	// ShowsError is whether its healthy machines log an error until they join.
	ShowsError bool
	Claims     []*Claim
	Events     []Event
	// Samples are taken each minute while the controller runs.
	Samples []Sample
	Acks    []Ack
	Braked  []Span
}

// Pod is Pending until it is bound, gives up, or the run ends.
type Pod struct {
	Name    string
	Pending Span
}

// Trace is one run, as seen from outside the controller.
type Trace struct {
	Pools []*Pool
	Pods  []Pod
	// Down is when no controller ran. A restart takes no time.
	Down []Span
	End  time.Duration
}
