package incident

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/report"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const (
	// callTimeout keeps one output that hangs from holding up the next.
	callTimeout = 10 * time.Second
	lastSave    = 5 * time.Second
)

// Reconciler pages for incidents, and writes, closes and expires their Diagnoses. It does not watch
// them: a watch that is refused would stop the whole controller, and the other outputs with it.
type Reconciler struct {
	Tracker *Tracker
	// Client must not read Diagnoses from a cache.
	Client client.Client
	Events report.Events
	// Pool reads an owner.
	Pool func(context.Context, v1alpha1.Owner) (subject.Pool, error)
	// Fallback names a pool that could take the pods which wait for a NodePool, or none. It may be nil.
	Fallback func(context.Context, v1alpha1.Owner) string
}

// Reconcile brings one incident's gauges, events and record up to date. Each goes ahead if another fails.
func (r Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if request.NamespacedName == loadKey {
		return reconcile.Result{}, r.load(ctx)
	}
	i, owner, ongoing, stored := r.Tracker.lookUp(request.NamespacedName)
	if i == nil {
		return reconcile.Result{}, nil
	}
	var errs []error
	if ongoing {
		pool, err := r.readPool(ctx, owner)
		errs = append(errs, err)
		if stored {
			record, err := r.read(ctx, i, request.NamespacedName)
			if record == nil && err == nil {
				r.Tracker.missing(i)
			}
			errs = append(errs, err)
		}
		r.Tracker.advance(i, pool)
	}
	errs = append(errs, r.publish(ctx, i, owner))
	again, err := r.store(ctx, i, time.Now())
	// Returning the error would lose the time of the next review.
	if err := errors.Join(append(errs, err)...); err != nil && ctx.Err() == nil {
		logf.FromContext(ctx).Error(err, "cannot keep an incident's outputs up to date")
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

// Start waits for ctx to end, and then stores what has changed since the last reconcile.
func (r Reconciler) Start(ctx context.Context) error {
	<-ctx.Done()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastSave)
	defer cancel()
	for _, i := range r.Tracker.all() {
		if _, err := r.store(ctx, i, time.Now().Add(saveTimesAfter)); err != nil {
			logf.FromContext(ctx).Error(err, "cannot store an incident before stopping")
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

func (r Reconciler) publish(ctx context.Context, i *incident, owner v1alpha1.Owner) error {
	for event, note, owed := r.Tracker.owedEvent(i); owed; event, note, owed = r.Tracker.owedEvent(i) {
		if note.Brake != "" && !r.hasFallback(ctx, owner) {
			note.Brake = ""
		}
		event.Note = note.String()
		if err := r.Events.Publish(ctx, event); err != nil {
			return err
		}
		r.Tracker.published(i)
	}
	return nil
}

func (r Reconciler) hasFallback(ctx context.Context, owner v1alpha1.Owner) bool {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return r.Fallback != nil && r.Fallback(ctx, owner) != ""
}

// read returns a stored record, or nil if there is none, and tells the tracker what people have done to it.
func (r Reconciler) read(ctx context.Context, i *incident, key client.ObjectKey) (*v1alpha1.Diagnosis, error) {
	getCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var stored v1alpha1.Diagnosis
	if err := r.Client.Get(getCtx, key, &stored); client.IgnoreNotFound(err) != nil {
		return nil, r.observe(fmt.Errorf("reading Diagnosis %s: %w", key, err))
	} else if err != nil {
		return nil, nil //nolint:nilerr // A record that is not there is an answer.
	}
	r.Tracker.observe(i, stored.Annotations)
	ref := corev1.ObjectReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Diagnosis", Namespace: key.Namespace, Name: key.Name, UID: stored.UID}
	for _, key := range subject.OurAnnotations(stored.Annotations) {
		if key == v1alpha1.AnnotationAcknowledged {
			continue
		}
		problem := fmt.Sprintf("annotation %s is not read from a Diagnosis; only %s is", key, v1alpha1.AnnotationAcknowledged)
		if err := r.Events.BadAnnotation(ctx, ref, problem); err != nil {
			logf.FromContext(ctx).Error(err, "cannot report an annotation")
		}
	}
	return &stored, nil
}

// store makes the write that an incident's record needs by a time, and says when to reconcile it again.
func (r Reconciler) store(ctx context.Context, i *incident, by time.Time) (time.Duration, error) {
	w, err := r.Tracker.nextWrite(i, by)
	if err == nil && w.action != leave {
		err = r.apply(ctx, i, w)
	}
	return r.Tracker.written(i, w, err), err
}

// apply makes one write. Whatever else was done to the record, such as a new label, is kept; its status is ours.
func (r Reconciler) apply(ctx context.Context, i *incident, w write) (err error) {
	var stored *v1alpha1.Diagnosis
	if w.action != remove {
		if stored, err = r.read(ctx, i, client.ObjectKeyFromObject(w.record)); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	switch {
	case w.action == remove:
		err = client.IgnoreNotFound(r.Client.Delete(ctx, w.record))
	case stored != nil:
		if w.action != relabel {
			stored.Status = w.record.Status
		}
		if label(stored); w.unacknowledge {
			delete(stored.Annotations, v1alpha1.AnnotationAcknowledged)
		}
		err = r.Client.Update(ctx, stored)
	case w.action == save:
		label(w.record)
		err = r.Client.Create(ctx, w.record.DeepCopy())
	}
	if err != nil {
		return r.observe(fmt.Errorf("writing Diagnosis %s: %w", w.record.Name, err))
	}
	return nil
}

func (r Reconciler) observe(err error) error {
	return r.Tracker.options.Metrics.Observe(metrics.Diagnosis, err)
}
