package incident

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/retention"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// allKey is the request that has a reconciler go through all that is stored. No object has its name.
var allKey = client.ObjectKey{Name: "(stored)"}

// reconcileAll takes over what earlier leaders stored, and deletes the records that have expired or are too many.
// Until it can list them, incidents are kept in memory and page all the same.
func (r Reconciler) reconcileAll(ctx context.Context) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	options := r.Tracker.options
	namespace := options.Namespace
	if options.NamespacedOwners {
		namespace = metav1.NamespaceAll
	}
	var stored v1alpha1.DiagnosisList
	err := r.Client.List(ctx, &stored, client.InNamespace(namespace))
	records := slices.DeleteFunc(stored.Items, func(record v1alpha1.Diagnosis) bool {
		if record.Spec.Owner.Namespace != "" {
			return !options.NamespacedOwners
		}
		return !options.ClusterOwners || record.Namespace != options.Namespace
	})
	if r.Tracker.takeOver(ctx, records, err == nil); err != nil {
		return reconcile.Result{}, r.observe("listing", "objects", err)
	}

	r.Tracker.forgetIdlePools()
	keep, drop, next := retention.Split(records, options.Retention, options.MaxRecords)
	for _, record := range drop {
		err = errors.Join(err, r.observe("deleting", record.Name, client.IgnoreNotFound(r.Client.Delete(ctx, &record))))
	}
	for _, record := range keep {
		if record.Status.State != v1alpha1.StateOngoing && label(&record) {
			err = errors.Join(err, r.observe("labelling", record.Name, r.Client.Update(ctx, &record)))
		}
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: max(time.Until(next), time.Second)}, nil
}

func (t *Tracker) forgetIdlePools() {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.outages, func(_ client.ObjectKey, o *outage) bool {
		o.pruneJoins()
		maps.DeleteFunc(o.lastFailed, func(_ v1alpha1.Reason, at time.Time) bool { return time.Since(at) > entryLasts })
		return len(o.incidents)+len(o.closing)+len(o.Joined)+len(o.waiting)+len(o.lastFailed) == 0
	})
}
