// Package nodepool finds the faults of a NodePool that leave no stuck claim: a missing taint, drift without end, and mistyped annotations.
package nodepool

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/incident"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/nodeclaim"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/report"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Shared is what the reconcilers of this package have in common.
type Shared struct {
	Source    *nodeclaim.Source
	Incidents *incident.Tracker
	Events    report.Events
	Catalog   *diagnose.Catalog
}

// Taints reconciles Karpenter's events about nodes that registered without the unregistered taint. It needs a single worker.
type Taints struct {
	Shared
	// taintWarned is, by pool, the class revision whose missing taint has had its Warning.
	taintWarned map[string]string
}

// NewTaints returns a Taints.
func NewTaints(shared Shared) *Taints {
	return &Taints{Shared: shared, taintWarned: map[string]string{}}
}

// Reconcile acts on one event.
func (w *Taints) Reconcile(ctx context.Context, event *corev1.Event) (reconcile.Result, error) {
	said := nodeclaim.EventEvidence(event)
	if event.Reason != nodeclaim.TaintMissingEvent || time.Since(said.At) > nodeclaim.EventStaleAfter {
		return reconcile.Result{}, nil
	}
	s, err := w.Source.Get(ctx, types.NamespacedName{Name: event.InvolvedObject.Name})
	if err != nil || s.Ignored || s.Ref.UID != event.InvolvedObject.UID {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return reconcile.Result{}, w.explainTaint(ctx, s, &evidence.Bundle{
		FormatVersion: evidence.FormatVersion, Subject: s.String(), CollectedAt: time.Now(),
		Events: []evidence.Event{said}, Provider: w.Source.Provider(ctx, s),
	})
}

// explainTaint says why a node that registered all the same lacked the taint.
// The node works, so only the first of a pool's claims gets a Warning.
func (w *Taints) explainTaint(ctx context.Context, s *subject.Subject, bundle *evidence.Bundle) error {
	for _, object := range w.Source.Evidence(ctx, s).Objects {
		if object.Bootstrap != nil {
			bundle.Objects = append(bundle.Objects, object)
		}
	}
	finding := w.Catalog.Diagnose(bundle)
	if finding.Reason != v1alpha1.ReasonUnregisteredTaintMissing {
		return nil
	}
	pool, revision := subject.PoolLabel(s.Owner), w.Source.Traits(ctx, s).Build.ClassRevision
	warnedOf, warned := w.taintWarned[pool]
	err := w.Events.Publish(ctx, report.Event{
		Regarding: s.Ref, Reason: string(finding.Reason), Warning: !warned || warnedOf != revision,
		Note: report.Message{Cause: finding.Message, Fix: finding.Fix, Redacted: true}.String(),
	})
	if err == nil {
		w.taintWarned[pool] = revision
	}
	return err
}
