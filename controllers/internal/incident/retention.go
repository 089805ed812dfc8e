package incident

import (
	"cmp"
	"slices"
	"time"
)

// admit gives an incident a place among the records, or takes it away. One that has paged has a place
// for as long as it goes on, since without its record a restart would page again.
func (t *Tracker) admit(i *incident) {
	// One that has paged stays with no claim left, since its alert names it.
	if i.record.Status.Claims <= 0 && i.ledger.Page == nil && (i.ongoing() || !i.paged()) {
		i.kept = false
		return
	}
	if i.kept || i.spent() {
		return
	}
	ongoing := 0
	for _, other := range t.incidents {
		if other.kept && !other.spent() {
			ongoing++
		}
	}
	if i.paged() || ongoing < t.options.MaxRecords {
		i.kept = true
		t.touch(i, 0)
		t.trim()
	}
}

// trim takes places away until the records are few enough: from closed ones first, and of each sort from those that paged nobody.
func (t *Tracker) trim() {
	var spare []*incident
	kept := 0
	for _, i := range t.incidents {
		if !i.kept {
			continue
		}
		if kept++; !i.ongoing() || !i.paged() {
			spare = append(spare, i)
		}
	}
	if kept <= t.options.MaxRecords {
		return
	}
	worth := func(i *incident) int {
		switch {
		case !i.spent():
			return 2
		case i.paged():
			return 1
		default:
			return 0
		}
	}
	slices.SortFunc(spare, func(a, b *incident) int {
		return cmp.Or(cmp.Compare(worth(a), worth(b)), a.endedAt().Compare(b.endedAt()))
	})
	for _, i := range spare[:min(len(spare), kept-t.options.MaxRecords)] {
		i.kept = false
		t.RecordChanges.Add(i.key(), 0)
	}
}

// spent reports whether an incident is closed, or has paged nobody and only waits for a join to close it.
func (i *incident) spent() bool {
	return !i.ongoing() || (!i.paged() && time.Since(i.record.Status.LastSeen.Time) > 2*resolveAfter)
}

func (i *incident) endedAt() time.Time {
	return cmp.Or(i.record.Status.ClosedAt, &i.record.Status.LastSeen).Time
}
