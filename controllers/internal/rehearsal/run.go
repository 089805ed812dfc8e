package rehearsal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/report"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// runTimeout lets a rehearsal end within the five minutes that helm test waits by default.
const runTimeout = 4 * time.Minute

// run is one rehearsal.
type run struct {
	Options
	fleet    *Fleet
	target   target
	request  request
	pool     v1alpha1.Owner
	optedOut bool

	// subject, bundle and reply are what earlier steps found. reply is nil when no command ran.
	subject       *subject.Subject
	bundle, reply *evidence.Bundle
	consoleRead   bool

	result            v1alpha1.Rehearsal
	proved, notProved []string
}

// step is one thing to prove. Its function says what it saw, or else what to change.
type step struct {
	name   v1alpha1.RehearsalStepName
	proves string
	try    func(context.Context) (string, error)
}

// skipped is why a step cannot work here, through no fault of the install.
type skipped struct{ error }

// perform takes the steps in order, and fills in the result.
func (r *run) perform(ctx context.Context) {
	readCtx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	for _, next := range []step{
		{v1alpha1.RehearsalStepMachine, "", r.chooseMachine},
		{v1alpha1.RehearsalStepToken, "signing in", r.signIn},
		{v1alpha1.RehearsalStepScope, "the scope and the tag", r.checkScope},
		{v1alpha1.RehearsalStepState, "reading a machine's state", r.checkState},
		{v1alpha1.RehearsalStepCommand, "running the command", r.command},
		{v1alpha1.RehearsalStepReply, "reading kubelet's log", r.checkReply},
		{v1alpha1.RehearsalStepConsole, "reading the console", r.console},
		{v1alpha1.RehearsalStepVerdict, "judging the node", r.verdict},
	} {
		failed := r.first(v1alpha1.RehearsalFailed) != nil
		if next.name == v1alpha1.RehearsalStepConsole && (failed || r.reply != nil) {
			continue
		}
		if failed {
			next.try = func(context.Context) (string, error) { return "", skipped{errors.New("an earlier step failed")} }
		}
		r.take(readCtx, next)
	}
	// A page does not depend on the cloud, so it is sent whatever came of the other steps.
	if r.request.annotation == v1alpha1.AnnotationTestPage && !r.optedOut && ctx.Err() == nil {
		r.take(ctx, step{v1alpha1.RehearsalStepTestPage, "sending a test page", r.page})
	}
	r.conclude()
}

func (r *run) take(ctx context.Context, s step) {
	began := time.Now()
	saw, err := s.try(ctx)
	taken := v1alpha1.RehearsalStep{Name: s.name, Outcome: v1alpha1.RehearsalPassed, Seconds: float64(time.Since(began).Milliseconds()) / 1000}
	switch {
	case errors.As(err, new(skipped)):
		taken.Outcome, saw = v1alpha1.RehearsalSkipped, err.Error()
	case errors.Is(err, context.DeadlineExceeded):
		taken.Outcome, saw = v1alpha1.RehearsalFailed, "no answer came in time; check the controller's route to the cloud, and that the machine's agent has one"
	case err != nil:
		taken.Outcome, saw = v1alpha1.RehearsalFailed, err.Error()
	}
	taken.Message = report.Message{Cause: saw}.String()
	r.result.Steps = append(r.result.Steps, taken)
	if s.proves != "" && err == nil {
		r.proved = append(r.proved, s.proves)
	} else if s.proves != "" {
		r.notProved = append(r.notProved, s.proves)
	}
}

func (r *run) first(outcome v1alpha1.RehearsalOutcome) *v1alpha1.RehearsalStep {
	if i := slices.IndexFunc(r.result.Steps, func(s v1alpha1.RehearsalStep) bool { return s.Outcome == outcome }); i >= 0 {
		return &r.result.Steps[i]
	}
	return nil
}

func (r *run) conclude() {
	var sentences []string
	switch failed := r.first(v1alpha1.RehearsalFailed); {
	case failed != nil:
		r.result.Outcome = v1alpha1.RehearsalFailed
		sentences = append(sentences, fmt.Sprintf("The %s step failed: %s.", failed.Name, strings.TrimRight(failed.Message, ".")))
	case r.reply == nil:
		r.result.Outcome = v1alpha1.RehearsalPartial
		sentences = append(sentences, fmt.Sprintf("No command ran on %s. A stuck node like it is diagnosed only from %s.", r.subject, r.basis()))
	default:
		r.result.Outcome = v1alpha1.RehearsalPassed
		sentences = append(sentences, fmt.Sprintf("The controller read %s as it would a stuck one.", r.subject))
	}
	if len(r.proved) > 0 {
		sentences = append(sentences, "Proved: "+strings.Join(r.proved, ", ")+".")
	}
	if len(r.notProved) > 0 {
		sentences = append(sentences, "Not proved: "+strings.Join(r.notProved, ", ")+".")
	}
	r.result.Message = strings.Join(sentences, " ")
}

// basis words the evidence that was read.
func (r *run) basis() string {
	switch {
	case r.reply != nil:
		return "the cluster's objects, the machine's state and its logs"
	case r.consoleRead:
		return "the cluster's objects, the machine's state and its console"
	}
	return "the cluster's objects and the machine's state"
}
