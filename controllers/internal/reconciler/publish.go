package reconciler

import (
	"cmp"
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/incident"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/report"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/verdict"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// publish counts a verdict in its incident, and writes its event and its condition. It says when to review the subject.
func (r *Reconciler) publish(ctx context.Context, s *subject.Subject, state *subjectState, v verdict.Verdict) (time.Duration, error) {
	reason := v.Finding.Reason
	r.Metrics.StuckClaims.Set(string(s.Ref.UID), 1, string(reason), subject.PoolLabel(s.Owner))
	message := report.Message{
		Lead: v.Lead(), Cause: v.Finding.Message, Fix: v.Finding.Fix, Unexplained: reason == v1alpha1.ReasonUndetermined, Redacted: true,
	}
	again := soonest(s.Scaled(reviewEvery), s.VerdictBy())
	if !v.Reached() {
		if state.reason != "" && state.basis != verdict.Own {
			r.Incidents.Retract(state.claim, state.reason)
		}
		r.Incidents.Waiting(state.claim)
		if r.backlog.set(&state.backlog, true); s.Diagnosed == nil && r.backlog.delays(&state.backlog) {
			return again, nil
		}
		return again, r.setCondition(ctx, s, state, v, message.String())
	}

	isNew := state.reason != reason
	failure := incident.Failure{
		Claim: state.claim, At: time.Now(), Finding: v.Finding, Evidence: v.Evidence, Kind: v.Kind, Basis: v.Basis, EventOwed: isNew || state.eventOwed,
	}
	record := r.Incidents.Failed(ctx, failure)
	if record.Imminent {
		return soon, nil
	}
	message.Changed, message.Diagnosis = record.Changed, record.Name
	text := state.word(v, message)
	if isNew {
		if state.reason == "" {
			r.Metrics.TimeToDiagnosis.Observe(time.Since(s.Due).Seconds())
		}
		r.Metrics.Diagnoses.WithLabelValues(string(reason), subject.PoolLabel(s.Owner)).Inc()
		log := logf.FromContext(ctx)
		if v.Basis != verdict.Own && r.backlog.crowded() {
			log = log.V(1)
		}
		log.Info("diagnosed", "reason", reason, "inferred", v.Basis != verdict.Own, "message", text)
	}
	state.reason, state.basis, state.record, state.eventOwed = reason, v.Basis, record.Name, failure.EventOwed
	// Going to the back of the queue lets the whole crowd be counted first, so that its page does not wait for its conditions.
	if isNew && v.Basis != verdict.Own && r.backlog.crowded() {
		return soon, nil
	}
	r.backlog.set(&state.backlog, false)

	if state.eventOwed {
		warning := !v.Quiet() && !s.Paging.Mutes(reason)
		// A fault that may heal gets its one event only once it has lasted.
		if at := paging.WarnAt(v.Kind, s.Timing(), s.Paging); warning && time.Now().Before(at) {
			again = soonest(again, at)
		} else if (warning || !r.backlog.delays(&state.backlog)) && r.publishEvent(ctx, s, state, warning, text) {
			failure.EventOwed = false
			r.Incidents.Failed(ctx, failure)
		}
	}
	return again, r.setCondition(ctx, s, state, v, text)
}

// soonest shortens a wait so that it ends at a time, unless that has passed.
func soonest(wait time.Duration, at time.Time) time.Duration {
	if left := time.Until(at); left > 0 {
		return min(wait, left)
	}
	return wait
}

// word is a verdict's message. It keeps its first wording, so that counts and ages in it do not cause a write each time.
func (state *subjectState) word(v verdict.Verdict, message report.Message) string {
	was := state.written
	same := was != nil && was.Reason == string(v.Finding.Reason) && (state.basis == verdict.Own) == (v.Basis == verdict.Own)
	gainsRecord := state.adopted == nil && state.record == "" && message.Diagnosis != ""
	switch {
	case v.Adopted:
		return v.Finding.Message
	case same && !gainsRecord:
		return was.Message
	default:
		return message.String()
	}
}

// publishEvent reports whether the event is out. One that is not is tried again at the next review.
func (r *Reconciler) publishEvent(ctx context.Context, s *subject.Subject, state *subjectState, warning bool, note string) bool {
	err := r.Events.Publish(ctx, report.Event{Regarding: s.Ref, Reason: string(state.reason), Warning: warning, Note: note})
	if logFailure(ctx, err); err != nil {
		return false
	}
	if state.eventOwed = false; warning {
		state.warning = state.reason
	}
	return true
}

// setCondition writes the condition if it is not as it should be.
func (r *Reconciler) setCondition(ctx context.Context, s *subject.Subject, state *subjectState, v verdict.Verdict, message string) error {
	want := metav1.Condition{
		Type: v1alpha1.ConditionDiagnosed, Status: v.Status, Reason: string(v.Finding.Reason), Message: message,
		LastTransitionTime: metav1.Now(), ObservedGeneration: s.Object.GetGeneration(),
	}
	if was := state.written; was != nil && was.Status == want.Status && was.Reason == want.Reason {
		want.LastTransitionTime = was.LastTransitionTime
	}
	state.written = &want
	if is := s.Diagnosed; is != nil && is.Status == want.Status && is.Reason == want.Reason && is.Message == want.Message {
		return nil
	}
	state.patched.Store(new(s.Object.GetResourceVersion()))
	if err := r.source.SetCondition(ctx, s, &want); client.IgnoreNotFound(err) != nil {
		return r.Metrics.Observe(metrics.Condition, fmt.Errorf("writing the condition: %w", err))
	}
	return nil
}

// clearCondition removes the condition from a subject that is not stuck.
func (r *Reconciler) clearCondition(ctx context.Context, s *subject.Subject) error {
	r.Metrics.StuckClaims.Remove(string(s.Ref.UID))
	if s.Diagnosed == nil {
		return nil
	}
	if err := r.source.SetCondition(ctx, s, nil); client.IgnoreNotFound(err) != nil {
		return r.Metrics.Observe(metrics.Condition, fmt.Errorf("removing the condition: %w", err))
	}
	s.Diagnosed = nil
	return nil
}

// publishRecovery tells that a subject got past its stage, if it had a Warning.
func (r *Reconciler) publishRecovery(ctx context.Context, s *subject.Subject, state *subjectState) error {
	var blamed, warning v1alpha1.Reason
	switch {
	case state != nil && state.adopted != nil:
		blamed, warning = state.adopted.Finding.Reason, state.warning
	case state != nil:
		warning = state.warning
	case s.Diagnosed.Status != metav1.ConditionUnknown:
		blamed = v1alpha1.Reason(s.Diagnosed.Reason)
	}
	if warning == "" {
		if blamed == "" {
			return nil
		}
		// An earlier leader may have warned.
		if warned, err := r.Events.WasWarning(ctx, report.Event{Regarding: s.Ref, Reason: string(blamed)}); err != nil || !warned {
			return err
		}
	}
	occasion := string(cmp.Or(warning, blamed))
	return r.Events.Publish(ctx, report.Event{
		Regarding: s.Ref, Reason: v1alpha1.EventRecovered, Occasion: occasion, Note: "The node got past the stage where it was stuck with " + occasion + ".",
	})
}
