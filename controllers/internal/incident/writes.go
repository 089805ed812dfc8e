package incident

import (
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/clip"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const (
	// reviewEvery is how often an ongoing incident is checked against the clock, its pool and its annotations.
	reviewEvery = 20 * time.Second
	// retryAfter is the wait after a call has failed.
	retryAfter = 5 * time.Second

	maxAcknowledgedBy = 200
)

// action is what a stored record needs.
type action int

const (
	leave action = iota
	// save stores the record, and makes it anew if it is gone. update only changes one that exists.
	save
	update
	// relabel changes only the labels.
	relabel
	remove
)

// write is one change to a stored record.
type write struct {
	action action
	record *v1alpha1.Diagnosis
	// unacknowledge removes the annotation.
	unacknowledge bool
}

func (t *Tracker) lookUp(key client.ObjectKey) (i *incident, owner v1alpha1.Owner, ongoing, stored bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i = t.incidents[key]; i == nil {
		return nil, owner, false, false
	}
	return i, i.record.Spec.Owner, i.ongoing(), i.stored
}

func (t *Tracker) all() []*incident {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.incidents))
}

// observe takes in the annotations of an incident's record. Any value but false acknowledges it.
func (t *Tracker) observe(i *incident, annotations map[string]string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	status := &i.record.Status
	by, acknowledged := annotations[v1alpha1.AnnotationAcknowledged]
	if by = clip.End(strings.TrimSpace(by), maxAcknowledgedBy); strings.EqualFold(by, "false") {
		by, acknowledged = "", false
	}
	if !i.ongoing() || (acknowledged == (status.AcknowledgedAt != nil) && by == status.AcknowledgedBy) {
		return
	}
	if status.AcknowledgedBy = by; !acknowledged {
		status.AcknowledgedAt = nil
	} else if status.AcknowledgedAt == nil {
		status.AcknowledgedAt = new(metav1.Now())
	}
	t.touch(i, 0)
}

// missing has a record that someone deleted made anew.
func (t *Tracker) missing(i *incident) {
	t.mu.Lock()
	defer t.mu.Unlock()
	i.saveBy = time.Now()
}

// nextWrite is what an incident's record needs by a time. What changes after this call makes for another write.
func (t *Tracker) nextWrite(i *incident, by time.Time) (write, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if !i.ongoing() && now.Sub(i.endedAt()) >= t.options.Retention {
		i.kept = false
	}
	switch {
	case !i.kept && i.stored:
		return write{action: remove, record: &v1alpha1.Diagnosis{ObjectMeta: i.record.ObjectMeta}}, nil
	case !t.loaded || !i.kept || i.saveBy.IsZero() || i.saveBy.After(by):
		return write{}, nil
	}
	i.saveBy = time.Time{}
	switch {
	case i.archived:
		return write{action: relabel, record: i.record.DeepCopy()}, nil
	case !i.ongoing() && i.stored:
		return write{action: update, record: i.record.DeepCopy()}, nil
	case !i.ongoing():
		return write{action: save, record: i.record.DeepCopy()}, nil
	}
	record := i.record.DeepCopy()
	if i.unacknowledge {
		record.Status.AcknowledgedAt, record.Status.AcknowledgedBy = nil, ""
	}
	var err error
	record.Status.Ledger, err = i.ledger.encode(&t.pool(record.Spec.Owner).history)
	return write{save, record, i.unacknowledge}, err
}

// written takes in how a write went, and says when to reconcile again. That is zero for never.
func (t *Tracker) written(i *incident, w write, err error) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	i.tried = true
	switch {
	case err != nil:
		i.saveBy = now
		return retryAfter
	case w.action == remove:
		i.stored = false
	case w.action != leave:
		if w.unacknowledge {
			i.unacknowledge, i.record.Status.AcknowledgedAt, i.record.Status.AcknowledgedBy = false, nil, ""
		}
		if i.stored = true; w.record.Status.State != v1alpha1.StateOngoing {
			i.archive()
			t.trim()
		}
	}

	switch {
	case len(i.ledger.Owed) > 0 && (i.ongoing() || now.Sub(i.endedAt()) < time.Hour):
		return retryAfter
	case i.ongoing() && i.kept && t.loaded && !i.saveBy.IsZero():
		return min(reviewEvery, max(i.saveBy.Sub(now), time.Millisecond))
	case i.ongoing() || (i.kept && !i.archived):
		return reviewEvery
	case i.kept || i.stored:
		return max(i.endedAt().Add(t.options.Retention).Sub(now), time.Millisecond)
	default:
		if t.incidents[i.key()] == i {
			delete(t.incidents, i.key())
		}
		return 0
	}
}

// archive drops from memory what a closed record no longer needs.
func (i *incident) archive() {
	status := i.record.Status
	i.archived = true
	i.record.Status = v1alpha1.DiagnosisStatus{State: status.State, LastSeen: status.LastSeen, WarnedAt: status.WarnedAt, ClosedAt: status.ClosedAt}
}

// label sets our labels on a record, and reports whether any has changed.
func label(record *v1alpha1.Diagnosis) (changed bool) {
	for key, value := range map[string]string{
		v1alpha1.LabelPool: record.Spec.Owner.Name, v1alpha1.LabelReason: string(record.Spec.Reason), v1alpha1.LabelState: string(record.Status.State),
		v1alpha1.LabelOutage: record.Status.Outage,
	} {
		value = strings.TrimRight(value[:min(len(value), validation.LabelValueMaxLength)], ".-_")
		if record.Labels[key] != value && len(validation.IsValidLabelValue(value)) == 0 {
			metav1.SetMetaDataLabel(&record.ObjectMeta, key, value)
			changed = true
		}
	}
	return changed
}
