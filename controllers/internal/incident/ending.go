package incident

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const (
	// resolveAfter is the calm after which failures are over, once nodes like them have joined.
	resolveAfter = 15 * time.Minute
	// inactiveAfter ends an outage in which no claim is made any more. It outlasts the pause of a daily job.
	inactiveAfter = 36 * time.Hour
)

// state is the state that an incident should be in. Once its outage has paged, it ends with that.
func (o *outage) state(i *incident, unanswered map[string]bool) v1alpha1.State {
	together := []*incident{i}
	if o.Page != nil {
		together = o.incidents
	}
	var lastSeen time.Time
	failing, open := false, false
	for _, each := range together {
		lastSeen = times.Later(lastSeen, each.LastSeen.Time)
		for key, e := range each.Entries {
			failing, open = failing || e.failing(o.Now), open || unanswered[key]
		}
	}
	over := !open && o.calmSince(lastSeen) >= resolveAfter
	if o.Page != nil {
		// Stray failures must not keep a page open. Closing waits a while for a moment at which none is failing, since it would be counted again.
		calm := o.calmSince(o.Page.Until)
		over = calm >= resolveAfter && (!failing || (calm >= 2*resolveAfter && !o.Failing())) && o.Fixed()
	}
	switch {
	case o.orphaned() && !failing, o.calmSince(lastSeen) >= inactiveAfter:
		return v1alpha1.StateInactive
	case over:
		return v1alpha1.StateResolved
	default:
		return v1alpha1.StateOngoing
	}
}

// calmSince leaves out the time under a brake, since a braked pool is quiet only because it launches nothing.
func (o *outage) calmSince(at time.Time) time.Duration {
	if o.brake != nil {
		at = times.Later(at, cmp.Or(o.brake.ReleasedAt, seconds(o.Now)).Time)
	}
	return o.Now.Sub(at)
}

// end closes an incident, and with one that has paged all others. Unanswered claims that the page did not cover begin the next outage.
func (t *Tracker) end(o *outage, i *incident, state v1alpha1.State, unanswered map[string]bool) {
	page, speaker := o.Page, cmp.Or(o.paged, i)
	if o.close(speaker, state); state == v1alpha1.StateResolved && !speaker.empty() {
		speaker.Owed = []eventKind{resolvedEvent}
	}
	if page == nil {
		return
	}
	for _, each := range append(slices.Clone(o.incidents), speaker) {
		left := maps.Clone(each.Entries)
		maps.DeleteFunc(left, func(key string, e entry) bool {
			return state != v1alpha1.StateResolved || !unanswered[key] || slices.Contains(page.Locations, e.Or(e.Pin))
		})
		if each != speaker && (len(left) == 0 || len(left) < len(each.Entries)) {
			o.close(each, state)
		}
		if each.ongoing() || len(left) == 0 {
			continue
		}
		next := t.open(o, each.Reason, o.Now)
		next.Finding = each.Finding
		for key, e := range left {
			each.tally(e, -1)
			next.put(key, e)
		}
	}
}

// close ends an incident in memory, so that the next failure opens another whether or not the record has been written.
func (o *outage) close(i *incident, state v1alpha1.State) {
	o.incidents, o.closing = slices.DeleteFunc(o.incidents, func(other *incident) bool { return other == i }), append(o.closing, i)
	i.State, i.ClosedAt, i.Page, i.Owed = state, seconds(time.Now()), nil, nil
	o.lastFailed[i.Reason] = times.Later(o.lastFailed[i.Reason], i.LastSeen.Time)
	// Nothing else closes an incident under a brake.
	if i.braked() && !o.pool.Ignore {
		i.Brake.ReleasedAt, i.Brake.NextCanaryAt, i.Brake.Message = i.ClosedAt, nil, "The pool was deleted, and its brake with it."
	}
	if i == o.paged {
		o.Page, o.paged = nil, nil
	}
}

// follow ends the incidents of a pool that has been recreated.
func (o *outage) follow(uid types.UID) {
	for uid != "" && uid != o.owner.UID && len(o.incidents) > 0 {
		o.close(o.incidents[0], v1alpha1.StateInactive)
	}
}
