// Package reconciler is the one reconciler of every kind of subject:
// it asks for a verdict on a stuck one, and keeps its condition and events true to it.
package reconciler

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/incident"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/report"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/scheduling"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/trigger"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/verdict"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	// reviewEvery is how often a stuck subject is checked against objects that are not watched, such as CSRs.
	reviewEvery = 30 * time.Second
	// soon lets the cache catch up with a write that came first, or a record be stored.
	soon = 200 * time.Millisecond
	// debounceFor is how long a new verdict on an initializing node must hold. One that is
	// getting better passes through other causes, and through none, on its way to being ready.
	debounceFor = 2 * time.Minute
	// apiTimeout keeps an API server that hangs from holding a worker.
	apiTimeout = 30 * time.Second
)

// Shared is what the reconcilers of all kinds have in common.
type Shared struct {
	Scheduler *scheduling.Scheduler
	Incidents *incident.Tracker
	Events    report.Events
	Metrics   *metrics.Metrics
	Catalog   *diagnose.Catalog
}

// Reconciler reconciles the subjects of one source.
type Reconciler struct {
	Shared
	// Verdicts queues a subject when a read of a machine changes its verdict.
	Verdicts trigger.Source
	source   subject.Source
	backlog  backlog
	// abandoned holds, by pool, the failure of the latest claim that was deleted with no verdict.
	abandoned *cache.Expiring

	mu     sync.Mutex
	states map[types.NamespacedName]*subjectState
}

// subjectState is what is remembered of a subject during one phase. Only the worker that reconciles the subject uses it.
type subjectState struct {
	// claim's traits are read once, since the objects that they come from move on.
	claim incident.Claim
	phase subject.Phase
	// canary is set for a claim of the brake's, which no pod waits for.
	canary bool
	// written is our condition, kept to put it back when another writer drops it.
	written *metav1.Condition
	// patched is the resource version that our last write replaced. IsNews reads it too.
	patched atomic.Pointer[string]
	// adopted is the verdict that an earlier leader left, or nil.
	adopted *verdict.Verdict
	backlog backlogEntry
	// lookedAt is when the cluster's objects were last judged. In a crowd, that too gives way to writing verdicts.
	lookedAt time.Time

	// reason and basis are those of the last verdict, and record is the Diagnosis that its message names.
	reason v1alpha1.Reason
	basis  verdict.Basis
	record string
	// eventOwed is whether that verdict is still to get its event.
	eventOwed bool
	// warning is the last reason that got a Warning from this leader.
	warning v1alpha1.Reason
	// candidate is a reason that has not held for long yet, first seen at candidateSince.
	candidate      v1alpha1.Reason
	candidateSince time.Time
}

// New returns a Reconciler.
func New(shared Shared, from subject.Source) *Reconciler {
	return &Reconciler{Shared: shared, source: from, abandoned: cache.NewExpiring(), states: map[types.NamespacedName]*subjectState{}}
}

// Reconcile brings one subject's condition and events up to date. It never waits for a cloud.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	again, err := r.reconcile(ctx, request.NamespacedName)
	switch {
	case apierrors.IsConflict(err):
		return reconcile.Result{RequeueAfter: soon}, nil
	case err != nil:
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: again, Priority: r.backlog.priority(r.stateOf(request.NamespacedName))}, nil
}

// IsNews is false for the echo of our own write in a crowd. If another writer came first, ours fails and the subject is queued again.
func (r *Reconciler) IsNews(update event.UpdateEvent) bool {
	state := r.stateOf(client.ObjectKeyFromObject(update.ObjectOld))
	return state == nil || !r.backlog.crowded() || ptr.Deref(state.patched.Load(), "") != update.ObjectOld.GetResourceVersion()
}

func (r *Reconciler) reconcile(ctx context.Context, key types.NamespacedName) (time.Duration, error) {
	s, err := r.source.Get(ctx, key)
	if apierrors.IsNotFound(err) || (err == nil && s.Deleting) {
		r.depart(ctx, key)
		return 0, nil
	} else if err != nil {
		return 0, fmt.Errorf("reading %s: %w", key.Name, err)
	}
	for _, bad := range s.BadAnnotations {
		logFailure(ctx, r.Events.BadAnnotation(ctx, bad.On, bad.Problem))
	}

	state, err := r.leavePhase(ctx, key, s)
	if err != nil || s.Ignored || s.Due.IsZero() {
		return s.Recheck, err
	}
	if state == nil {
		state = r.remember(ctx, key, s)
	}
	state.claim = incident.ClaimOf(s, state.claim.Traits)
	if s.Phase == subject.Registering {
		r.Scheduler.Track(s, state.claim.Traits, state.adopted, func() { r.Verdicts.Add(key, 0) })
	}
	if !s.Stuck(time.Now()) {
		r.backlog.set(&state.backlog, false)
		r.Incidents.Waiting(state.claim)
		wait := max(time.Until(s.Due), time.Millisecond)
		return min(wait, cmp.Or(s.Recheck, wait)), r.clearCondition(ctx, s)
	}
	v, known := r.Scheduler.Latest(s)
	if !known || !r.backlog.crowded() || time.Since(state.lookedAt) > longestDelay {
		v, state.lookedAt = r.Scheduler.Verdict(s, r.source.Evidence(ctx, s)), time.Now()
	}
	if wait := state.debounce(s, v); wait > 0 {
		return wait, nil
	}
	return r.publish(ctx, s, state, v)
}

// leavePhase ends what was said of a subject that has moved on or is ignored. It returns its state, if that still holds.
func (r *Reconciler) leavePhase(ctx context.Context, key types.NamespacedName, s *subject.Subject) (*subjectState, error) {
	state := r.stateOf(key)
	// A phase goes back when Karpenter writes from a stale cache.
	if state != nil && (state.claim.UID != s.Ref.UID || s.Phase < state.phase) {
		r.forget(key, false)
		state = nil
	}
	var err error
	if passed := hasPassed(s, state); passed || s.Ignored {
		if passed {
			logFailure(ctx, r.publishRecovery(ctx, s, state))
		}
		// A condition that cannot be removed must not keep the subject counted as failing.
		r.forget(key, passed)
		state, err = nil, r.clearCondition(ctx, s)
	}
	if s.Phase > subject.Registering && state == nil && !s.Ignored {
		var ready time.Time
		if s.Phase == subject.Ready {
			ready = s.Since
		}
		r.Incidents.Joined(ctx, incident.ClaimOf(s, subject.Traits{}), ready, func() subject.Traits { return r.source.Traits(ctx, s) })
	}
	return state, err
}

// debounce is how much longer a verdict on an initializing node must hold to be published.
func (state *subjectState) debounce(s *subject.Subject, v verdict.Verdict) time.Duration {
	reason := v.Finding.Reason
	plain := state.reason == "" && v.Status == metav1.ConditionTrue && !v.Finding.Outlook.Unsettled
	if s.Phase != subject.Initializing || reason == state.reason || plain {
		state.candidate = ""
		return 0
	}
	if state.candidate != reason {
		state.candidate, state.candidateSince = reason, time.Now()
	}
	return min(debounceFor, s.Due.Sub(s.Since)) - time.Since(state.candidateSince)
}

// hasPassed is whether the subject has left the phase that it was last seen or blamed in.
func hasPassed(s *subject.Subject, state *subjectState) bool {
	if state != nil {
		return s.Phase > state.phase
	}
	return s.Diagnosed != nil && s.Phase != subject.Launching &&
		(s.Phase == subject.Ready || !s.Diagnosed.LastTransitionTime.After(s.Since))
}

func (r *Reconciler) stateOf(key types.NamespacedName) *subjectState {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.states[key]
}

func (r *Reconciler) remember(ctx context.Context, key types.NamespacedName, s *subject.Subject) *subjectState {
	state := &subjectState{claim: incident.ClaimOf(s, r.source.Traits(ctx, s)), phase: s.Phase}
	_, state.canary = s.Object.GetLabels()[brake.CanaryLabel]
	if s.Diagnosed != nil {
		// An earlier release may have written it.
		state.written = new(*s.Diagnosed)
		state.written.Message = evidence.Redact(s.Diagnosed.Message, r.Catalog.Spare()...)
	}
	if s.Diagnosed != nil && s.Diagnosed.Status != metav1.ConditionUnknown {
		state.adopted, state.eventOwed = r.Incidents.Recall(ctx, state.claim, state.written)
		state.reason, state.basis = state.adopted.Finding.Reason, state.adopted.Basis
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.states[key] = state
	return state
}

// forget returns the last word on a machine that was read and did not join, or nil.
func (r *Reconciler) forget(key types.NamespacedName, passed bool) (last *verdict.Verdict) {
	r.mu.Lock()
	state := r.states[key]
	delete(r.states, key)
	r.mu.Unlock()
	if state != nil {
		last = r.Scheduler.Forget(state.claim.UID, passed)
		r.backlog.set(&state.backlog, false)
		r.Metrics.StuckClaims.Remove(string(state.claim.UID))
		r.Incidents.Ended(state.claim, passed)
	}
	return last
}

// logFailure is for an event, which must not hold up the condition.
func logFailure(ctx context.Context, err error) {
	if err != nil {
		logf.FromContext(ctx).Error(err, "cannot write an event")
	}
}
