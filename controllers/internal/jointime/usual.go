// Package jointime learns how long each pool's nodes usually take to join.
package jointime

import "time"

// Usual is the slowest that a pool's healthy nodes usually are, counted from the launch and with no margin.
// A time that is not learned yet is zero.
type Usual struct {
	// Register is the time until the Node exists, and Ready the time until it can take pods.
	Register, Ready time.Duration
	// Lately is how long the quicker of the two newest nodes took to be ready, usual or not. One slow node may be chance.
	Lately time.Duration
}

// Late is how long after its launch a machine with no node is clearly later than usual. It is zero if that is not learned.
func (u Usual) Late() time.Duration { return late(u.Register) }

// LateReady is the same as Late, for a machine whose node cannot take pods yet.
func (u Usual) LateReady() time.Duration { return late(u.Ready) }

func late(usual time.Duration) time.Duration {
	if usual <= 0 {
		return 0
	}
	return max(usual+usual*15/100+4*time.Second, 30*time.Second)
}
