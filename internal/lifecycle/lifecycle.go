// Package lifecycle holds the facts of a NodeClaim's life that Karpenter does not export, and the waits that follow from them.
package lifecycle

import "time"

// Karpenter deletes a claim this long after its Launched or Registered condition last changed to anything but True.
const (
	LaunchTimeout       = 5 * time.Minute
	RegistrationTimeout = 15 * time.Minute
)

// These are how long a claim waits before it counts as stuck, where neither a user nor its pool's join times say otherwise.
const (
	// StuckAfter is the wait for a node, and for a launch that fails.
	StuckAfter = 2 * time.Minute
	// NotTriedAfter is the wait for Karpenter to try a launch, which can take minutes when it is busy.
	NotTriedAfter = 5 * time.Minute
)

// NotYetTried is the reason of a condition that Karpenter has not come to.
const NotYetTried = "AwaitingReconciliation"
