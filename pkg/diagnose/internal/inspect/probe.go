package inspect

import (
	"fmt"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/progress"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
)

// clockOff compares the node's clock with the API server's or, allowing for the time that a reply takes, with the collector's.
func clockOff(i *Inspector, o *match.Observation) bool {
	if i.Host == nil || i.Host.Clock.IsZero() {
		return false
	}
	// Kubernetes backdates the certificates that it signs by five minutes.
	truth, whose, tolerance := i.CollectedAt, "the collector's", 30*time.Minute
	if probe := i.Host.APIServer; probe != nil && !probe.Clock.IsZero() {
		truth, whose, tolerance = probe.Clock, "the API server's", 5*time.Minute
	}
	skew := i.Host.Clock.Sub(truth)
	if truth.IsZero() || skew.Abs() <= tolerance {
		return false
	}
	direction := "ahead of"
	if skew < 0 {
		direction = "behind"
	}
	o.Says, o.Lasted = fmt.Sprintf("The node's clock is %s %s %s.", skew.Abs().Round(time.Second), direction, whose), i.Age() >= progress.SettlesAfter
	// A wrong clock stops a node only once it has reached the API server.
	if !i.Has(rules.Connected) {
		o.Strength = rules.Vague
	}
	return true
}

// failedRequest quotes the request that the proxy was in the way of.
func failedRequest(i *Inspector, o *match.Observation) {
	if failed := i.Sightings(rules.RequestFailed); len(failed) > 0 {
		o.Proofs = append(o.Proofs, match.ProofOf(failed[len(failed)-1]))
	}
}
