package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/progress"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
)

// curl's exit codes.
const (
	curlProxyName   = 5
	curlHostName    = 6
	curlRefused     = 7
	curlTimedOut    = 28
	curlHandshake   = 35
	curlEmptyReply  = 52
	curlReset       = 56
	curlUntrusted   = 60
	curlProxyFailed = 97
)

// probeFailed finds the probe's own request ending in one of curl's exit codes. Zero stands for an answer of 5xx.
func probeFailed(exits ...int) function {
	return func(i *Inspector, o *match.Observation) bool {
		if i.Host == nil || i.Host.APIServer == nil || i.APIServerAnswers() || !slices.Contains(exits, i.Host.APIServer.CurlExit) {
			return false
		}
		probe := i.Host.APIServer
		outcome := fmt.Sprintf("curl exit code %d", probe.CurlExit)
		if probe.CurlExit == 0 {
			outcome = fmt.Sprintf("HTTP status %d", probe.HTTPStatus)
		}
		o.Says, o.Proofs = strings.TrimSuffix(o.Rule.Says+": "+probe.Host, ": ")+".", match.Stated("probe", 0, cmp.Or(probe.Error, outcome))
		// kubeadm retries in silence.
		o.Lasted = i.Age() >= progress.BootAllowance || i.Has(rules.Provisioning) && i.Idle() >= progress.SettlesAfter
		return true
	}
}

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
