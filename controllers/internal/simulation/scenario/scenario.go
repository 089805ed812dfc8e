// Package scenario makes up an outage from a seed: the pools, their pods, what breaks and what people do meanwhile.
// It imports nothing of the product.
package scenario

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/simulation/oracle"
)

// Zones and Types are those that the cloud has. The first type is the cheapest.
var (
	Zones = []string{"zone-0", "zone-1", "zone-2"}
	Types = []string{"type-0", "type-1"}
)

// Scenario is all that happens to a cluster, apart from what Karpenter and the controller do.
type Scenario struct {
	// Pools are in order of weight, heaviest first.
	Pools  []Pool
	Pods   []Pod
	Faults []*Fault
	Fixes  []Fix
	Stops  []Stop
	// AutoBrake is whether the pools have opted in.
	AutoBrake bool
	// With UnreadyCanaries, the network plugin does not tolerate a canary's taint.
	UnreadyCanaries bool
	// DeleteAfter is the age at which a script deletes a stuck claim.
	DeleteAfter time.Duration
	// A person answers each alert after AckAfter, by setting the annotation to AckValue.
	AckAfter time.Duration
	AckValue string
	End      time.Duration
}

// Pool is a NodePool.
type Pool struct {
	Name string
	// Usual is how long a healthy node takes to be ready, give or take the jitter. Meanwhile its machine may show an error.
	Usual time.Duration
	Shows Cause
	// Place narrows the pool's requirements.
	oracle.Place
	// A tainted pool takes only the pods that name it.
	Tainted bool
	// MaxNodes is what the pool's limit on CPUs has room for.
	MaxNodes int
}

// jitter is the most by which a healthy node differs from its pool's usual time.
const jitter = 0.15

// JoinTime is how long a healthy node takes, for a Pace from -1 to 1.
func (p Pool) JoinTime(pace float64) time.Duration {
	return time.Duration(float64(p.Usual) * (1 + jitter*pace)).Round(time.Second)
}

// Pod needs a node to itself.
type Pod struct {
	Name string
	// Pool and Place are its node selector.
	Pool string
	oracle.Place
	// It is created at Arrives, deleted if it is still Pending after Patience, and ends once it has run for Runs.
	Arrives, Patience, Runs time.Duration
	// Pace and FirstZone are the luck of its launches. They are drawn beforehand, so that two runs of a scenario compare.
	Pace      float64
	FirstZone int
}

// Fault fails the launches of some pools, for one cause and then perhaps another.
type Fault struct {
	oracle.Fault
	Pools       []string
	Cause, Then Cause
	ChangesAt   time.Duration
}

// Fix is a new revision of a pool, or a new image for it. It mends nothing by itself.
type Fix struct {
	At    time.Duration
	Pool  string
	Image bool
}

// Stop is a restart of the controller, or a crash and the time until the next leader.
type Stop struct {
	oracle.Span
	Crash bool
}

// FaultAt returns what a launch runs into, or nil.
func (s *Scenario) FaultAt(t time.Duration, pool string, place oracle.Place) (*Fault, Cause) {
	for _, f := range s.Faults {
		switch {
		case !f.Holds(t) || !f.Covers(place) || !slices.Contains(f.Pools, pool):
		case t < f.ChangesAt:
			return f, f.Cause
		default:
			return f, f.Then
		}
	}
	return nil, ""
}

func (s *Scenario) String() string {
	var text strings.Builder
	for _, p := range s.Pools {
		fmt.Fprintf(&text, "pool %s: usually %v, shows %q, in %v, tainted %v, at most %d nodes\n", p.Name, p.Usual, p.Shows, p.Place, p.Tainted, p.MaxNodes)
	}
	for _, f := range s.Faults {
		fmt.Fprintf(&text, "fault of %v in %v, %v: %s", f.Pools, f.Place, f.Span, f.Cause)
		if f.ChangesAt != oracle.Never {
			fmt.Fprintf(&text, ", and from %s %s", oracle.Clock(f.ChangesAt), f.Then)
		}
		text.WriteString("\n")
	}
	text.WriteString("pods:")
	for _, p := range s.Pods {
		fmt.Fprintf(&text, " %s@%s%v", p.Name, oracle.Clock(p.Arrives), strings.Fields(p.Pool+" "+p.Zone+" "+p.Type))
	}
	fmt.Fprintf(&text, "\nbrake %v, unready canaries %v, stuck claims deleted after %s, ends %s\n",
		s.AutoBrake, s.UnreadyCanaries, oracle.Clock(s.DeleteAfter), oracle.Clock(s.End))
	return text.String()
}
