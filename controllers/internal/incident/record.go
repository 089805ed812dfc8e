package incident

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/retention"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/clip"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const maxAcknowledgedBy = 200

// lookUp returns an outage with its owner and the incidents whose records it keeps, which may be none.
func (t *Tracker) lookUp(key client.ObjectKey) (o *outage, owner v1alpha1.Owner, incidents []*incident) {
	t.mu.Lock()
	defer t.mu.Unlock()
	o = cmp.Or(t.outages[key], &outage{})
	return o, o.owner, slices.Concat(o.incidents, o.closing)
}

func (t *Tracker) keys() []client.ObjectKey {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Keys(t.outages))
}

// observe takes in the stored record, or nil, and whether it is acknowledged. Any value but false says so.
func (t *Tracker) observe(i *incident, stored *v1alpha1.Diagnosis) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i.stored.Store(stored); stored == nil || !i.ongoing() {
		return
	}
	by, acknowledged := stored.Annotations[v1alpha1.AnnotationAcknowledged]
	if by = strings.TrimSpace(by); !acknowledged || strings.EqualFold(by, "false") {
		i.AcknowledgedAt, i.AcknowledgedBy = nil, ""
	} else {
		i.AcknowledgedAt, i.AcknowledgedBy = cmp.Or(i.AcknowledgedAt, seconds(time.Now())), clip.End(by, maxAcknowledgedBy)
	}
}

// snapshot is the record as it should be stored, or nil if there should be none. What else was done to the stored one, such as a new label, is kept.
func (t *Tracker) snapshot(o *outage, i *incident, stored *v1alpha1.Diagnosis) (want *v1alpha1.Diagnosis, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i.empty() || (stored == nil && !t.hasRoomFor(i)) {
		return nil, nil
	}
	want = cmp.Or(stored.DeepCopy(), &v1alpha1.Diagnosis{ObjectMeta: metav1.ObjectMeta{Namespace: i.key.Namespace, Name: i.key.Name}, Spec: i.DiagnosisSpec})
	want.Status = *i.DiagnosisStatus.DeepCopy()
	if label(want); !i.ongoing() {
		return want, nil
	}
	// It was for what was known before the page.
	if i.AcknowledgedAt != nil && o.speaksFor(i) && i.AcknowledgedAt.Time.Before(o.Page.At) {
		delete(want.Annotations, v1alpha1.AnnotationAcknowledged)
	}
	want.Status.Ledger, err = i.encode(&o.history)
	return want, err
}

// hasRoomFor reports whether an incident gets a record under --max-diagnoses. One that has paged does, or a restart would page again.
func (t *Tracker) hasRoomFor(i *incident) bool {
	taken := 0
	for _, o := range t.outages {
		for _, other := range o.incidents {
			if other.stored.Load() != nil && retention.IsCurrent(&other.DiagnosisStatus) {
				taken++
			}
		}
	}
	return t.loaded && (i.Outage != "" || (taken < t.options.MaxRecords && time.Since(i.LastSeen.Time) < retention.Lately))
}

// reviewed forgets the closed incidents that are told and stored as that, or have been tried for an hour.
func (t *Tracker) reviewed(o *outage, closed []*incident, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	o.closing = slices.DeleteFunc(o.closing, func(i *incident) bool {
		return slices.Contains(closed, i) && ((err == nil && t.loaded) || time.Since(i.ClosedAt.Time) > time.Hour)
	})
}

// label sets our labels on a record, and reports whether any has changed.
func label(record *v1alpha1.Diagnosis) (changed bool) {
	for key, value := range map[string]string{
		v1alpha1.LabelPool: record.Spec.Owner.Name, v1alpha1.LabelReason: string(record.Spec.Reason),
		v1alpha1.LabelState: string(record.Status.State), v1alpha1.LabelOutage: record.Status.Outage,
	} {
		value = clip.Name(value, validation.LabelValueMaxLength)
		if record.Labels[key] != value && len(validation.IsValidLabelValue(value)) == 0 {
			metav1.SetMetaDataLabel(&record.ObjectMeta, key, value)
			changed = true
		}
	}
	return changed
}

// seconds is a time as the API server stores it, so that a record that has not changed compares as equal.
func seconds(at time.Time) *metav1.Time { return new(metav1.NewTime(at.Truncate(time.Second))) }
