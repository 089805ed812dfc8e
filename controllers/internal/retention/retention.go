// Package retention decides which Diagnoses are kept. It does no I/O.
package retention

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// Lately is how long after its last failure an incident that has paged nobody is worth more than a closed one.
const Lately = 30 * time.Minute

// What a record is worth when there are too many.
const (
	pagedNobody = iota
	pagedOnce
	failingLately
	pagedAndOngoing
)

func worth(status *v1alpha1.DiagnosisStatus) int {
	switch paged, ongoing := status.WarnedAt != nil || status.Outage != "", status.State == v1alpha1.StateOngoing; {
	case paged && ongoing:
		return pagedAndOngoing
	case paged:
		return pagedOnce
	case ongoing && time.Since(status.LastSeen.Time) < Lately:
		return failingLately
	default:
		return pagedNobody
	}
}

// IsCurrent reports whether a record keeps its room when a new one needs it.
func IsCurrent(status *v1alpha1.DiagnosisStatus) bool { return worth(status) >= failingLately }

// Split parts the records that stay from those that have expired or are too many, and says when to look again.
// One that has paged and goes on always stays, since a restart would otherwise page again.
func Split(records []v1alpha1.Diagnosis, keepFor time.Duration, most int) (keep, drop []v1alpha1.Diagnosis, next time.Time) {
	endedAt := func(record v1alpha1.Diagnosis) time.Time {
		return cmp.Or(record.Status.ClosedAt, &record.Status.LastSeen).Time
	}
	next = time.Now().Add(time.Hour)
	for _, record := range slices.SortedFunc(slices.Values(records), func(a, b v1alpha1.Diagnosis) int {
		return cmp.Or(cmp.Compare(worth(&b.Status), worth(&a.Status)), endedAt(b).Compare(endedAt(a)))
	}) {
		closed, expires := record.Status.State != v1alpha1.StateOngoing, endedAt(record).Add(keepFor)
		if (closed && !expires.After(time.Now())) || (len(keep) >= most && worth(&record.Status) < pagedAndOngoing) {
			drop = append(drop, record)
			continue
		}
		keep = append(keep, record)
		if closed {
			next = times.Earlier(next, expires)
		}
	}
	return keep, drop, next
}
