package collect

import (
	"context"
	"errors"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Depth is how far a read got.
type Depth int

// The depths, in order.
const (
	NothingRead Depth = iota
	ConsoleRead
	LogsRead
)

// Result is what one read found.
type Result struct {
	// Evidence is not redacted yet. Whatever diagnoses or saves it does that.
	Evidence *evidence.Bundle
	Finding  diagnose.Finding
	// Depth is which of the machine's own output was read.
	Depth Depth
	// Problem is why its logs were not, if something stood in the way.
	Problem *cloud.Error
	// CommandSent is whether a command may have run, and TimedOut whether it never answered.
	CommandSent, TimedOut bool

	consoleTried bool
}

// Conclusive is whether a finding needs no more evidence.
func Conclusive(finding diagnose.Finding) bool {
	return IsCause(finding.Reason) && finding.Confidence == diagnose.Certain && !finding.Outlook.Unsettled
}

// IsCause is whether a reason names a root cause.
func IsCause(reason v1alpha1.Reason) bool {
	switch reason {
	case "", v1alpha1.ReasonHealthy, v1alpha1.ReasonUndetermined, v1alpha1.ReasonEvidenceUnavailable,
		v1alpha1.ReasonCollecting, v1alpha1.ReasonInProgress:
		return false
	default:
		return true
	}
}

// MayHaveRun is whether a probe that ended with err, or with none, may have run its command.
func MayHaveRun(err error) bool {
	return err == nil || asCloudError(err).MayHaveRun()
}

func asCloudError(err error) *cloud.Error {
	var known *cloud.Error
	switch {
	case errors.As(err, &known):
		return known
	case errors.Is(err, context.DeadlineExceeded):
		return &cloud.Error{Problem: cloud.Transient, Message: "the cloud did not answer in time"}
	default:
		return &cloud.Error{Problem: cloud.Transient, Message: evidence.Redact(err.Error())}
	}
}
