package cloud

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Call is one finished request to a cloud.
type Call struct {
	Cloud string
	// Operation is one of a fixed few words, such as "inspect", "command" or "poll".
	Operation string
	// Problem is empty when the request succeeded.
	Problem    Problem
	RetryAfter time.Duration
}

// LimiterOptions configures a Limiter.
type LimiterOptions struct {
	// PerSecond is the steady rate of requests. Five seconds' worth may go at once.
	PerSecond float64
	// Observe, if set, is told of every finished request.
	Observe func(Call)
}

// Limiter is the one rate limit over all cloud requests. The provisioner shares the cloud's
// budget and needs it more, so one throttled request pauses all of ours.
type Limiter struct {
	rate    *rate.Limiter
	observe func(Call)

	mu          sync.Mutex
	pausedUntil time.Time
}

const (
	burstSeconds = 5
	defaultPause = 5 * time.Second
	// A pause is capped because the bucket that ran dry may be one machine's own.
	longestPause = time.Minute
)

// NewLimiter returns a Limiter.
func NewLimiter(options LimiterOptions) *Limiter {
	burst := max(1, int(options.PerSecond*burstSeconds))
	return &Limiter{rate: rate.NewLimiter(rate.Limit(options.PerSecond), burst), observe: options.Observe}
}

// Wait blocks until one request may be sent.
func (l *Limiter) Wait(ctx context.Context) error {
	for pause := l.pause(); pause > 0; pause = l.pause() {
		select {
		case <-ctx.Done():
			return &Error{Problem: Throttled, Message: "the cloud is throttling requests", RetryAfter: l.pause()}
		case <-time.After(pause):
		}
	}
	if err := l.rate.Wait(ctx); err != nil {
		return fmt.Errorf("waiting for the cloud rate limit: %w", err)
	}
	return nil
}

// Crowded reports whether less than half of the burst is left, so that a request that can wait should.
func (l *Limiter) Crowded() bool { return 2*l.rate.Tokens() < float64(l.rate.Burst()) }

// Done records the outcome of a request.
func (l *Limiter) Done(call Call) {
	if call.Problem == Throttled {
		pause := min(call.RetryAfter, longestPause)
		if pause <= 0 {
			pause = defaultPause
		}
		l.mu.Lock()
		if until := time.Now().Add(pause); until.After(l.pausedUntil) {
			l.pausedUntil = until
		}
		l.mu.Unlock()
	}
	if l.observe != nil {
		l.observe(call)
	}
}

func (l *Limiter) pause() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Until(l.pausedUntil)
}
