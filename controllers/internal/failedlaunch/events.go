package failedlaunch

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/incident"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/nodeclaim"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/verdict"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	// freshFor is how long after its event a VM may still be there. An older event is one that a new leader sees again.
	freshFor = time.Minute
	// stateTimeout bounds a read of a VM's state.
	stateTimeout = 15 * time.Second
)

// FatalEvents reconciles the events after which Karpenter deletes a claim.
type FatalEvents struct{ *Failures }

// Reconcile counts one event's claim in an incident.
func (r FatalEvents) Reconcile(ctx context.Context, event *corev1.Event) (reconcile.Result, error) {
	said := nodeclaim.EventEvidence(event)
	if !nodeclaim.IsFatal(event.Reason) || time.Since(said.At) > nodeclaim.EventStaleAfter {
		return reconcile.Result{}, nil
	}
	claim, err := r.claimOf(ctx, event.InvolvedObject, said.At)
	if err != nil {
		return reconcile.Result{}, err
	}
	s, err := r.Source.Adapt(ctx, claim)
	if err != nil || s.Ignored {
		return reconcile.Result{}, err
	}
	f := r.describe(ctx, s, said)
	if !f.Partial {
		r.Incidents.Failed(ctx, f.Failure)
		return reconcile.Result{}, nil
	}

	seen, mayRead := r.join(s, f)
	if seen != nil {
		if r.explain(ctx, f, seen) {
			return reconcile.Result{}, nil
		}
		f.Evidence = merge(f.Evidence, seen)
	}
	if !mayRead || !r.explain(ctx, f, &evidence.Bundle{Instance: r.readState(ctx, s)}) {
		r.follow(ctx, f)
	}
	return reconcile.Result{}, nil
}

// describe is what an event alone tells.
func (r *Failures) describe(ctx context.Context, s *subject.Subject, event evidence.Event) *failure {
	bundle := &evidence.Bundle{
		FormatVersion: evidence.FormatVersion, Subject: s.String(), CollectedAt: time.Now(), Events: []evidence.Event{event}, Provider: r.Source.Provider(ctx, s),
		Objects: []evidence.Object{{Kind: s.Ref.Kind, Name: s.Ref.Name, Created: s.Created, ProviderID: s.Target.ProviderID}},
	}
	finding := r.Catalog.Diagnose(bundle)
	if !collect.IsCause(finding.Reason) {
		finding = diagnose.Finding{
			Reason: v1alpha1.ReasonLaunchFailed, Stage: v1alpha1.StageLaunch, Confidence: diagnose.Likely,
			Message: "The claim was deleted when its launch failed: " + r.Catalog.Redacted(bundle).Events[0].Message,
			Fix:     "Look for the whole error in Karpenter's log, or in the cloud's activity log.",
		}
	}
	f := &failure{
		Failure: incident.Failure{Claim: incident.ClaimOf(s, r.Source.Traits(ctx, s)), At: event.At, Gone: true},
		ref:     s.Ref, target: s.Target, policy: s.Paging,
	}
	f.HasMachine = s.Target.ProviderID != ""
	f.Failure = f.with(finding, bundle, verdict.Own)
	f.Partial = event.Reason == nodeclaim.AsyncProvisioningEvent && strings.HasSuffix(event.Message, "...") && isVague(finding.Reason)
	return f
}

// join adds a failure to its streak. It returns what a watch has read from its VM, and whether to read the VM now.
func (r *Failures) join(s *subject.Subject, f *failure) (seen *evidence.Bundle, mayRead bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expire()
	key := keyOf(s, f.Traits)
	// Nodes may have joined since an old event, so it speaks for itself alone.
	if f.streak = newStreak(f.At); time.Since(f.At) > freshFor {
		return nil, false
	}
	if r.streaks[key] == nil {
		r.streaks[key] = f.streak
	}
	f.streak = r.streaks[key]
	f.streak.add(f)
	if f.streak.watched.Name == f.Name {
		seen, f.streak.seen, f.streak.watched = f.streak.seen, nil, types.NamespacedName{}
	}
	return seen, f.HasMachine && f.streak.reads.Allow()
}

// readState returns nil for a VM that cannot be read.
func (r *Failures) readState(ctx context.Context, s *subject.Subject) *evidence.Instance {
	ctx, cancel := context.WithTimeout(ctx, stateTimeout)
	defer cancel()
	instance, err := r.Scheduler.CloudOf(s.Target).Inspect(ctx, s.Target)
	if err != nil {
		logf.FromContext(ctx).Info("cannot read the machine", "subject", s.String(), "problem", err.Error())
	}
	return instance
}
