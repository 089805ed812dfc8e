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

func (t *Tracker) lookUp(key client.ObjectKey) *incident {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.incidents[key]
}

func (t *Tracker) all() []*incident {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.incidents))
}

// observe takes in whether a stored record is acknowledged. Any value but false says so.
func (t *Tracker) observe(i *incident, stored *v1alpha1.Diagnosis) {
	t.mu.Lock()
	defer t.mu.Unlock()
	by, acknowledged := stored.Annotations[v1alpha1.AnnotationAcknowledged]
	switch status, by := &i.record.Status, strings.TrimSpace(by); {
	case !i.ongoing():
	case !acknowledged || strings.EqualFold(by, "false"):
		status.AcknowledgedAt, status.AcknowledgedBy = nil, ""
	default:
		status.AcknowledgedAt, status.AcknowledgedBy = cmp.Or(status.AcknowledgedAt, seconds(time.Now())), clip.End(by, maxAcknowledgedBy)
	}
}

// snapshot is the record as it should be stored, or nil if there should be none. What else was done to the stored one, such as a new label, is kept.
func (t *Tracker) snapshot(i *incident, stored *v1alpha1.Diagnosis) (want *v1alpha1.Diagnosis, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i.empty() || (stored == nil && !t.hasRoomFor(i)) {
		return nil, nil
	}
	want = cmp.Or(stored, i.record).DeepCopy()
	want.Status = *i.record.Status.DeepCopy()
	if label(want); !i.ongoing() {
		return want, nil
	}
	// It was for what was known before the page.
	if at := want.Status.AcknowledgedAt; at != nil && at.Time.Before(i.acknowledgeFrom) {
		delete(want.Annotations, v1alpha1.AnnotationAcknowledged)
	}
	want.Status.Ledger, err = i.ledger.encode(&t.pool(want.Spec.Owner).history)
	return want, err
}

// hasRoomFor reports whether an incident gets a record under --max-diagnoses. One that has paged does, or a restart would page again.
func (t *Tracker) hasRoomFor(i *incident) bool {
	taken := 0
	for _, other := range t.incidents {
		if other.stored.Load() && retention.IsCurrent(other.record) {
			taken++
		}
	}
	return t.loaded && (i.record.Status.Outage != "" || (taken < t.options.MaxRecords && time.Since(i.record.Status.LastSeen.Time) < retention.Lately))
}

// reviewed says when to review an incident again. One that is over, and told and stored as that, is forgotten.
func (t *Tracker) reviewed(i *incident, err error) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	i.reviewed = true
	switch {
	case !i.ongoing() && ((err == nil && t.loaded) || time.Since(i.record.Status.ClosedAt.Time) > time.Hour):
		maps.DeleteFunc(t.incidents, func(_ client.ObjectKey, other *incident) bool { return other == i })
		return 0
	case err != nil:
		return retryAfter
	default:
		return reviewEvery
	}
}

// label sets our labels on a record, and reports whether any has changed.
func label(record *v1alpha1.Diagnosis) (changed bool) {
	for key, value := range map[string]string{
		v1alpha1.LabelPool: record.Spec.Owner.Name, v1alpha1.LabelReason: string(record.Spec.Reason),
		v1alpha1.LabelState: string(record.Status.State), v1alpha1.LabelOutage: record.Status.Outage,
	} {
		value = strings.TrimRight(value[:min(len(value), validation.LabelValueMaxLength)], ".-_")
		if record.Labels[key] != value && len(validation.IsValidLabelValue(value)) == 0 {
			metav1.SetMetaDataLabel(&record.ObjectMeta, key, value)
			changed = true
		}
	}
	return changed
}

// seconds is a time as the API server stores it, so that a record that has not changed compares as equal.
func seconds(at time.Time) *metav1.Time { return new(metav1.NewTime(at.Truncate(time.Second))) }
