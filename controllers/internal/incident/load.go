package incident

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// loadKey is the request that has a reconciler read what earlier leaders stored. No object has its name.
var loadKey = client.ObjectKey{Name: "(stored)"}

// load reads the stored records. Until it succeeds, incidents are kept in memory and page all the same.
func (r Reconciler) load(ctx context.Context) error {
	defer r.Tracker.triedRecords()
	options := r.Tracker.options
	namespace := options.Namespace
	if options.NamespacedOwners {
		namespace = metav1.NamespaceAll
	}
	listCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var stored v1alpha1.DiagnosisList
	if err := r.Client.List(listCtx, &stored, client.InNamespace(namespace)); err != nil {
		return r.observe(fmt.Errorf("listing Diagnoses: %w", err))
	}
	slices.SortFunc(stored.Items, func(a, b v1alpha1.Diagnosis) int { return b.Spec.OpenedAt.Compare(a.Spec.OpenedAt.Time) })

	var found []*incident
	for _, record := range stored.Items {
		if !options.owns(&record) {
			continue
		}
		i := &incident{kept: true, stored: true, tried: true}
		if label(&record) {
			i.saveBy = time.Now()
		}
		record.ObjectMeta = metav1.ObjectMeta{Namespace: record.Namespace, Name: record.Name}
		if i.record = &record; i.ongoing() {
			stored, err := decodeLedger(record.Status.Ledger)
			if err != nil {
				logf.FromContext(ctx).Error(err, "claims that still exist will be counted again", "diagnosis", record.Name)
			}
			record.Status.Ledger = nil
			i.upgradeLedger(stored, options.Catalog)
			i.redactStored(options.Catalog)
		} else {
			i.archive()
		}
		found = append(found, i)
	}
	r.Tracker.takeOver(found)
	return nil
}

// owns is whether a record is this installation's.
func (o Options) owns(record *v1alpha1.Diagnosis) bool {
	if record.Spec.Owner.Namespace != "" {
		return o.NamespacedOwners
	}
	return o.ClusterOwners && record.Namespace == o.Namespace
}

func (t *Tracker) triedRecords() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.startedAt.IsZero() {
		t.startedAt = time.Now()
		close(t.recordsTried)
	}
}

// takeOver adds the stored incidents, newest first.
func (t *Tracker) takeOver(stored []*incident) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, i := range stored {
		if i.ongoing() {
			t.resume(i)
		}
		t.incidents[i.key()] = i
	}
	t.loaded = true
	t.trim()
	for key := range t.incidents {
		t.RecordChanges.Add(key, 0)
	}
}

func (t *Tracker) resume(i *incident) {
	p := t.pool(i.record.Spec.Owner)
	p.merge(cmp.Or(i.ledger.Pool, &history{}))
	i.ledger.Pool = nil
	switch known := p.find(i.record.Spec.Owner, i.record.Spec.Reason); {
	case known != nil && known.stored:
		// A leader stopped between opening the next incident and storing the end of this one.
		t.close(i, v1alpha1.StateInactive, false)
		return
	case known != nil:
		// It was opened while the records could not be listed.
		i.absorb(known)
		i.saveBy = time.Now()
		t.close(known, v1alpha1.StateInactive, false)
		t.export(known, &outage{}, false)
		known.kept = false
		delete(t.incidents, known.key())
	}
	p.ongoing = append(p.ongoing, i)
}

// absorb takes in what another incident of the same owner and reason has counted.
func (i *incident) absorb(other *incident) {
	for key, e := range other.ledger.Entries {
		if !i.counts(key) {
			i.add(key, e)
		} else {
			i.extend(key, time.Unix(e.Last, 0))
		}
	}
	if status, theirs := &i.record.Status, other.record.Status; i.ledger.Page == nil {
		i.ledger.Page, i.ledger.Owed = other.ledger.Page, slices.Clone(other.ledger.Owed)
		status.WarnedAt, status.Outage = cmp.Or(theirs.WarnedAt, status.WarnedAt), cmp.Or(theirs.Outage, status.Outage)
	}
}
