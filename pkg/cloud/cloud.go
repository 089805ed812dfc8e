// Package cloud holds what the collectors of all clouds share:
// the machine to read, the ways reading fails, and one rate limit.
package cloud

import "time"

// Target is a machine to read.
type Target struct {
	// ProviderID is untrusted: a collector checks it against its scope before any call.
	ProviderID string
	// Subject names the stuck object in logs, as in "nodeclaim/default-x7k2p".
	Subject string
	// Cluster is the Cluster API cluster whose tag the machine must carry.
	// When it is empty, the machine must carry the tag of the collector's own cluster.
	Cluster string
}

// Problem is a kind of failure to read a machine.
type Problem string

// The problems. They are also the values of the cloud call metric's result label.
const (
	// Denied needs a person to grant something or to mend the credential.
	Denied Problem = "denied"
	// OutOfScope means that the machine is not one that may be read.
	OutOfScope Problem = "out_of_scope"
	// Unsupported means that this way of reading cannot work here, or is switched off.
	Unsupported Problem = "unsupported"
	// Gone means that the machine does not exist, or is being deleted.
	Gone Problem = "not_found"
	// Busy means that another command or operation holds the machine.
	Busy Problem = "busy"
	// Throttled means that the cloud's rate limit refused the call.
	Throttled Problem = "throttled"
	// Transient is any other failure, which a later try may not meet.
	Transient Problem = "error"
)

// Error is a failure to read a machine. Its text holds no secret.
type Error struct {
	Problem Problem
	// Message says what failed and what to grant or change.
	Message string
	// RetryAfter is the wait that the cloud asked for, if any.
	RetryAfter time.Duration
	// PollFailed is whether the cloud had accepted a command, and the problem is in asking for its result.
	PollFailed bool
}

func (e *Error) Error() string { return e.Message }

// Passing reports whether the cloud is in trouble of its own, so that the same request may well succeed a little later.
func (e *Error) Passing() bool { return e.Problem == Transient || e.Problem == Throttled }

// Retryable reports whether the problem may pass with nobody acting.
func (e *Error) Retryable() bool { return e.Passing() || e.Problem == Busy || e.Problem == Gone }

// MayHaveRun reports whether a command that ended so may have run all the same.
func (e *Error) MayHaveRun() bool { return e.PollFailed || e.Problem == Transient || e.Problem == Gone }
