// Package failedlaunch finds the cause of a launch for which Karpenter deletes the claim at once, leaving only an event.
//
// Karpenter's Azure provider cuts the error in that event, most often before its cause. The rest is taken from
// the VM while it is being deleted, from a later VM of the same pool, or from the cloud's activity log.
package failedlaunch

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/incident"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/nodeclaim"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/report"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/scheduling"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/trigger"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/verdict"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	// followFor is how long the rest of an error is looked for. The activity log is usually 3 to 20 minutes late.
	followFor = 30 * time.Minute
	// maxFollowed bounds the failures that are followed at once.
	maxFollowed = 2000
)

// Options configures Failures.
type Options struct {
	Source    *nodeclaim.Source
	Scheduler *scheduling.Scheduler
	Incidents *incident.Tracker
	Events    report.Events
	Catalog   *diagnose.Catalog
}

// Failures is what the reconcilers of this package share. Its lock is held over no call.
type Failures struct {
	Options
	// ActivityLogDue is the source of the ActivityLog reconciler.
	ActivityLogDue trigger.Source

	mu       sync.Mutex
	departed map[types.UID]departure
	streaks  map[streakKey]*streak
	// followed are the failures whose whole error is not known yet.
	followed map[types.UID]*failure
}

// New returns Failures.
func New(options Options) *Failures {
	return &Failures{Options: options, departed: map[types.UID]departure{}, streaks: map[streakKey]*streak{}, followed: map[types.UID]*failure{}}
}

// failure is a claim that was deleted, as far as its event tells. It is not changed once it is followed.
type failure struct {
	incident.Failure
	ref    corev1.ObjectReference
	target cloud.Target
	policy paging.Policy
	streak *streak
}

// with is the failure as another finding explains it.
func (f *failure) with(finding diagnose.Finding, bundle *evidence.Bundle, basis verdict.Basis) incident.Failure {
	explained := f.Failure
	explained.Finding, explained.Evidence, explained.Basis, explained.Partial = finding, bundle, basis, false
	explained.Kind = verdict.Classify(finding, verdict.Circumstances{Deleted: true})
	return explained
}

// follow counts a failure whose cause is not known yet, under that of its streak if there is one.
func (r *Failures) follow(ctx context.Context, f *failure) {
	r.mu.Lock()
	r.expire()
	if len(r.followed) < maxFollowed {
		r.followed[f.UID] = f
	}
	counted := f.Failure
	if cause := f.streak.causeFor(f); cause != nil {
		counted = f.with(*cause, nil, verdict.Presumed)
	}
	r.mu.Unlock()
	r.Incidents.Failed(ctx, counted)
	r.ActivityLogDue.Add(types.NamespacedName{Name: "all"}, r.scaled(firstQueryAfter))
}

// explain counts a failure under the cause that more evidence shows, and presumes that cause for the others of its streak.
// It reports whether the evidence told more than the event.
func (r *Failures) explain(ctx context.Context, f *failure, found *evidence.Bundle) bool {
	bundle := merge(f.Evidence, found)
	finding := r.Catalog.Diagnose(bundle)
	if !tellsMore(finding, f.Finding, bundle) {
		return false
	}

	r.mu.Lock()
	delete(r.followed, f.UID)
	isNew := f.streak.learn(f, finding)
	var presumed []incident.Failure
	for _, other := range r.followed {
		if isNew && other.streak == f.streak && f.streak.causeFor(other) != nil {
			presumed = append(presumed, other.with(finding, nil, verdict.Presumed))
		}
	}
	r.mu.Unlock()

	explained := f.with(finding, bundle, verdict.Own)
	record := r.Incidents.Failed(ctx, explained)
	slices.SortFunc(presumed, func(a, b incident.Failure) int { return a.At.Compare(b.At) })
	for _, other := range presumed {
		r.Incidents.Failed(ctx, other)
	}

	note := report.Message{Cause: finding.Message, Fix: finding.Fix, Changed: record.Changed, Diagnosis: record.Name, Redacted: true}.String()
	logf.FromContext(ctx).Info("diagnosed", "subject", f.target.Subject, "reason", finding.Reason, "message", note)
	// As among stuck claims, only the one that shows a cause first gets a Warning.
	warning := isNew && explained.Kind != paging.Replaceable && !f.policy.Mutes(finding.Reason)
	if err := r.Events.Publish(ctx, report.Event{Regarding: f.ref, Reason: string(finding.Reason), Warning: warning, Note: note}); err != nil {
		logf.FromContext(ctx).Error(err, "cannot write an event")
	}
	return true
}

// merge adds what was read from a machine to a bundle. Of its state it takes only the failures,
// since a machine that is being deleted is also stopping or gone, and that is not the cause.
func merge(known, found *evidence.Bundle) *evidence.Bundle {
	// What was found comes first, so that a later state stands.
	merged := &evidence.Bundle{CollectedAt: time.Now()}
	merged.Merge(found)
	merged.Instance = nil
	if failed := failedStatuses(found.Instance); len(failed) > 0 {
		merged.Instance = &evidence.Instance{Cloud: found.Instance.Cloud, Name: found.Instance.Name, Image: found.Instance.Image, Statuses: failed}
	}
	merged.Merge(known)
	return merged
}

func failedStatuses(instance *evidence.Instance) []evidence.Status {
	if instance == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(instance.Statuses), func(s evidence.Status) bool { return !s.Failed || s.Message == "" || s.Of == "agent" })
}

// tellsMore is whether a finding names another cause than the event alone, or rests on the whole error.
func tellsMore(finding, ofEvent diagnose.Finding, bundle *evidence.Bundle) bool {
	quotes := func(status evidence.Status) bool {
		return slices.ContainsFunc(finding.Evidence, func(proof diagnose.Proof) bool { return proof.Source == status.Of })
	}
	return collect.IsCause(finding.Reason) && !finding.Outlook.Unsettled &&
		(finding.Reason != ofEvent.Reason || slices.ContainsFunc(failedStatuses(bundle.Instance), quotes))
}

// expire must be called with the lock held.
func (r *Failures) expire() {
	maps.DeleteFunc(r.followed, func(_ types.UID, f *failure) bool { return time.Since(f.At) > followFor })
	maps.DeleteFunc(r.streaks, func(_ streakKey, s *streak) bool { return time.Since(s.last) > followFor })
}

// scaled shortens a wait in proportion to a short registration timeout.
func (r *Failures) scaled(wait time.Duration) time.Duration {
	return subject.Scaled(wait, r.Source.RegistrationTimeout)
}
