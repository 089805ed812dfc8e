package collect

import (
	"context"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
)

const (
	firstBackoff   = 5 * time.Second
	longestBackoff = time.Minute
	// patientTries bounds Patiently, for which a person waits.
	patientTries = 4
)

// Retryable is whether the result's problem may pass with nobody acting.
func (r Result) Retryable() bool { return r.Problem != nil && r.Problem.Retryable() }

// Backoff is the wait before the next try, when so many failed before this one. The cloud's RetryAfter outranks it.
func Backoff(failures int) time.Duration {
	return min(firstBackoff<<min(failures, 4), longestBackoff)
}

// Patiently calls try until it returns no problem, and reports whether it did. It gives up after a few tries,
// or if the cloud asks for a long wait. waiting is told of each problem that is waited out, and may be nil.
func Patiently(ctx context.Context, try func() *cloud.Error, waiting func(*cloud.Error)) bool {
	for failures := 0; ; failures++ {
		problem := try()
		if problem == nil || failures+1 == patientTries || ctx.Err() != nil || problem.RetryAfter > longestBackoff {
			return problem == nil
		}
		if waiting != nil {
			waiting(problem)
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(max(Backoff(failures), problem.RetryAfter)):
		}
	}
}

// RunPatiently is Run, tried again a few times while its problem may pass.
func (c Collection) RunPatiently(ctx context.Context) (result Result) {
	Patiently(ctx, func() *cloud.Error {
		if result = c.Run(ctx); !result.Retryable() || Conclusive(result.Finding) {
			return nil
		}
		c.Failures++
		return result.Problem
	}, func(problem *cloud.Error) { c.tell("trying again, after: " + problem.Message) })
	return result
}
