package incident

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/report"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const (
	// reviewEvery is how often an outage is checked against the clock, its pool and its annotations.
	reviewEvery = 20 * time.Second
	retryAfter  = 5 * time.Second
	// callTimeout keeps one output that hangs from holding up the next.
	callTimeout = 10 * time.Second
	lastSave    = 5 * time.Second
)

// Reconciler pages for outages, and writes, closes and expires their Diagnoses. It does not watch
// them: a watch that is refused would stop the whole controller, and the other outputs with it.
type Reconciler struct {
	Tracker *Tracker
	// Client must not read Diagnoses from a cache.
	Client client.Client
	Events report.Events
	// Pool reads an owner.
	Pool func(context.Context, v1alpha1.Owner) (subject.Pool, error)
	// HasFallback reports whether other pools could take the pods that wait for a NodePool.
	HasFallback func(context.Context, v1alpha1.Owner) bool
}

// Reconcile brings one outage's gauges, events and records up to date. Each goes ahead if another fails.
func (r Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if request.NamespacedName == allKey {
		return r.reconcileAll(ctx)
	}
	o, owner, incidents := r.Tracker.lookUp(request.NamespacedName)
	if len(incidents) == 0 {
		return reconcile.Result{}, nil
	}
	settings, err := r.readPool(ctx, owner)
	err = errors.Join(err, r.read(ctx, incidents))
	ongoing, closed := r.Tracker.advance(o, settings)
	incidents = slices.Concat(ongoing, closed)
	err = errors.Join(err, r.publish(ctx, o, incidents), r.writeAll(ctx, o, incidents))
	r.Tracker.reviewed(o, closed, err)
	again := reviewEvery
	// Returning the error would lose the time of the next review.
	if err != nil && ctx.Err() == nil {
		logf.FromContext(ctx).Error(err, "cannot keep an outage's outputs up to date")
		again = retryAfter
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

// Start waits for ctx to end, and then stores what has changed since the last reconcile.
func (r Reconciler) Start(ctx context.Context) error {
	<-ctx.Done()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastSave)
	defer cancel()
	for _, key := range r.Tracker.keys() {
		o, _, incidents := r.Tracker.lookUp(key)
		if err := errors.Join(r.read(ctx, incidents), r.writeAll(ctx, o, incidents)); err != nil {
			logf.FromContext(ctx).Error(err, "cannot store an outage before stopping")
		}
	}
	return nil
}

func (r Reconciler) readPool(ctx context.Context, owner v1alpha1.Owner) (*subject.Pool, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	pool, err := r.Pool(ctx, owner)
	if err != nil {
		return nil, err
	}
	return &pool, nil
}

func (r Reconciler) publish(ctx context.Context, o *outage, incidents []*incident) error {
	for _, i := range incidents {
		for event, note, owed := r.Tracker.owedEvent(o, i); owed; event, note, owed = r.Tracker.owedEvent(o, i) {
			if note.Brake != "" && !r.HasFallback(ctx, i.Owner) {
				note.Brake = ""
			}
			event.Note = note.String()
			if err := r.Events.Publish(ctx, event); err != nil {
				return err
			}
			r.Tracker.published(i)
		}
	}
	return nil
}

// read tells the tracker what people have done to the stored records.
func (r Reconciler) read(ctx context.Context, incidents []*incident) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for _, i := range incidents {
		if i.stored.Load() == nil {
			continue
		}
		var stored v1alpha1.Diagnosis
		switch err := r.Client.Get(ctx, i.key, &stored); {
		case apierrors.IsNotFound(err):
			r.Tracker.observe(i, nil)
		case err != nil:
			return r.observe("reading", i.key.String(), err)
		default:
			r.Tracker.observe(i, &stored)
			r.checkAnnotations(ctx, &stored)
		}
	}
	return nil
}

func (r Reconciler) checkAnnotations(ctx context.Context, stored *v1alpha1.Diagnosis) {
	ref := corev1.ObjectReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Diagnosis", Namespace: stored.Namespace, Name: stored.Name, UID: stored.UID}
	for _, key := range subject.OurAnnotations(stored.Annotations) {
		if key == v1alpha1.AnnotationAcknowledged {
			continue
		}
		if err := r.Events.BadAnnotation(ctx, ref, fmt.Sprintf("annotation %s is not read from a Diagnosis; only %s is", key, v1alpha1.AnnotationAcknowledged)); err != nil {
			logf.FromContext(ctx).Error(err, "cannot report an annotation")
		}
	}
}

func (r Reconciler) writeAll(ctx context.Context, o *outage, incidents []*incident) (err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for _, i := range incidents {
		err = errors.Join(err, r.write(ctx, o, i, i.stored.Load()))
	}
	return err
}

// write makes the stored record, which may be nil, as it should be. If it has changed since it was read, the API server refuses.
func (r Reconciler) write(ctx context.Context, o *outage, i *incident, stored *v1alpha1.Diagnosis) error {
	want, err := r.Tracker.snapshot(o, i, stored)
	if err != nil || equality.Semantic.DeepEqual(want, stored) {
		return err
	}
	switch {
	case want == nil:
		err = client.IgnoreNotFound(r.Client.Delete(ctx, stored))
	case stored == nil:
		// A create whose reply was lost has made it.
		if err = r.Client.Create(ctx, want); apierrors.IsAlreadyExists(err) {
			i.stored.Store(want)
		}
	default:
		err = r.Client.Update(ctx, want)
	}
	if err != nil {
		return r.observe("writing", i.key.String(), err)
	}
	r.Tracker.observe(i, want)
	if stored == nil || (want != nil && want.Status.ClosedAt != nil) {
		r.Tracker.RecordChanges.Add(allKey, retryAfter)
	}
	return nil
}

func (r Reconciler) observe(action, name string, err error) error {
	if err != nil {
		err = fmt.Errorf("%s Diagnosis %s: %w", action, name, err)
	}
	return r.Tracker.options.Metrics.Observe(metrics.Diagnosis, err)
}
