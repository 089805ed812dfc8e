package reconciler

import (
	"sync/atomic"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/verdict"
)

const (
	// crowd is how many subjects may wait for their verdict before writes that tell less are put off.
	// An API server takes a few hundred writes a second.
	crowd = 200
	// longestDelay is how long such a write is put off.
	longestDelay = time.Minute
)

// backlog counts the stuck subjects that do not show a verdict yet. In a large outage their
// verdicts go first, and Normal events and the first word that a search has begun go later.
type backlog struct{ waiting atomic.Int64 }

// backlogEntry is one subject's part in the backlog.
type backlogEntry struct {
	waiting bool
	// delayedSince is when a write of its was first put off, or zero.
	delayedSince time.Time
}

func (b *backlog) set(e *backlogEntry, waiting bool) {
	switch {
	case waiting == e.waiting:
		return
	case waiting:
		b.waiting.Add(1)
	default:
		b.waiting.Add(-1)
	}
	*e = backlogEntry{waiting: waiting}
}

func (b *backlog) crowded() bool { return b.waiting.Load() > crowd }

// priority puts a crowd's inferred conditions behind all news, such as another pool's failures, and its reviews behind those.
// Nil leaves a subject's place in the queue as it is.
func (b *backlog) priority(state *subjectState) *int {
	const condition, review = -1, -2
	switch {
	case state == nil || state.reason == "" || state.basis == verdict.Own || !b.crowded():
		return nil
	case state.backlog.waiting:
		return new(condition)
	}
	return new(review)
}

// delays reports whether a write that is no verdict should be left to a later review.
func (b *backlog) delays(e *backlogEntry) bool {
	if !b.crowded() {
		return false
	}
	if e.delayedSince.IsZero() {
		e.delayedSince = time.Now()
	}
	return time.Since(e.delayedSince) < longestDelay
}
