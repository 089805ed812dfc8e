// Package failure makes the errors that collectors return.
package failure

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/clip"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const longestMessage = 400

// New returns an error whose text is one short line with no secret.
func New(problem cloud.Problem, format string, args ...any) *cloud.Error {
	return &cloud.Error{Problem: problem, Message: Shorten(fmt.Sprintf(format, args...), longestMessage)}
}

// Shorten redacts text and makes it one line of at most the given bytes. It cuts the middle,
// since the start says what failed and the end says why, or what to do.
func Shorten(text string, most int) string {
	return clip.Middle(strings.Join(strings.Fields(evidence.Redact(text)), " "), most, " [...] ")
}

// Of returns the *cloud.Error in err, or a transient one with err's text.
func Of(err error) *cloud.Error {
	if known, ok := errors.AsType[*cloud.Error](err); ok {
		return known
	}
	return New(cloud.Transient, "%v", err)
}

// OfPoll is Of for a failure to ask for the result of a command that was accepted.
func OfPoll(err error) *cloud.Error {
	failed := *Of(err)
	failed.PollFailed = true
	return &failed
}

// Final is what a collector returns for err: nil, the context's error or a *cloud.Error.
func Final(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	known := Of(err)
	if known.Problem == cloud.Transient && ctx.Err() != nil {
		return ctx.Err()
	}
	return known
}

// Pause waits before another try. It returns the context's error if that ends first.
func Pause(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}
