package incident

import (
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const (
	// resolveAfter and inactiveAfter are the times without a failure that close an incident.
	resolveAfter  = 15 * time.Minute
	inactiveAfter = 30 * time.Minute
	// CatchUp is the time a new leader needs to hear of every claim that is failing or has joined.
	// Until then it draws no conclusion from silence.
	CatchUp = 30 * time.Second
	// stillFailing is how lately a claim that has not ended must have been seen. Each is reviewed twice in that time.
	stillFailing = time.Minute
)

// assess asks paging about an ongoing incident, and reports whether an acknowledgement would matter to it.
// pool is nil when the owner could not be read.
func (t *Tracker) assess(i *incident, pool *subject.Pool) (mayAlert bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if pool != nil {
		i.pool = pool
	}
	return i.stored && (i.paged() || t.decide(i, time.Now()).Page || i.record.Status.AcknowledgedAt != nil)
}

// advance pages for an ongoing incident or closes it, if it is time to.
func (t *Tracker) advance(i *incident) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !i.ongoing() {
		return
	}
	now, status := time.Now(), &i.record.Status
	i.summarize()
	decision := t.decide(i, now)
	switch {
	case !i.paged() && decision.Page && now.Sub(i.openedAt) < gather:
		t.RecordChanges.Add(i.key(), gather)
	case !i.paged() && decision.Page:
		status.WarnedAt = new(metav1.NewTime(now))
		i.notePage(decision.Since)
		// A claim that is its own owner has had its Warning.
		if subject.IsPool(i.record.Spec.Owner) {
			i.ledger.Owed = append(i.ledger.Owed, pageEvent)
		}
		i.saveBy = now
	case i.paged() && i.ledger.Page == nil:
		// It absorbed an incident that had paged.
		i.notePage(status.FirstSeen.Time)
	}
	if page := i.ledger.Page; page != nil {
		page.Until = times.Later(page.Until, decision.Until)
	}
	// An incident whose cause came late is over as it opens, and must first count all its claims.
	if state := i.state(now); state != v1alpha1.StateOngoing && now.Sub(t.startedAt) >= CatchUp && now.Sub(i.openedAt) >= gather {
		t.close(i, state, now)
	}
	t.place(i)
	t.export(i)
	t.tellBrake(i)
}

func (i *incident) notePage(since time.Time) {
	// The kubelet's version is text from a node, which no label may hold.
	failed := i.record.Status.FirstFailed
	failed.KubeletVersion = ""
	i.ledger.Page = &page{Since: since, Until: i.record.Status.LastSeen.Time, Changed: i.changed(failed)}
}

func (t *Tracker) decide(i *incident, now time.Time) paging.Decision {
	if i.disowned() {
		return paging.Decision{}
	}
	owner := t.owner(i.record.Spec.Owner)
	input := i.pagingInput(owner)
	if now.Sub(t.startedAt) < CatchUp {
		input.Failures = slices.DeleteFunc(input.Failures, func(f paging.Failure) bool { return f.Kind != paging.Permanent })
	}
	input.Covered = slices.ContainsFunc(owner.ongoing, func(other *incident) bool {
		mended := other.record.Status.JoinedAgain != nil && now.Sub(other.record.Status.LastSeen.Time) >= stillFailing
		return other.explains() > i.explains() && !mended && !other.disowned() && (other.paged() || t.decide(other, now).Page)
	})
	return paging.Decide(input, i.policy(), now)
}

// explains ranks incidents by how much they tell a person.
func (i *incident) explains() int {
	switch reason := i.record.Spec.Reason; {
	case i.record.Status.Claims <= 0:
		return 0
	case i.ledger.Partial:
		return 2
	case collect.IsCause(reason):
		return 3
	case reason == v1alpha1.ReasonUndetermined:
		return 1
	default:
		return 0
	}
}

func (i *incident) pagingInput(owner *ownerState) paging.Incident {
	input := paging.Incident{Reason: i.record.Spec.Reason, Acknowledged: i.record.Status.AcknowledgedAt != nil}
	for _, e := range i.ledger.Entries {
		switch failure := e.failure(); {
		case !e.Excused:
			input.Failures = append(input.Failures, failure)
		case !e.Ended:
			input.Waiting = append(input.Waiting, failure.Launched)
		}
	}
	for _, join := range i.ledger.Joins {
		input.Joins = append(input.Joins, paging.Join{
			Place: paging.Place{Zone: join.Zone, InstanceType: join.Type}, Created: time.Unix(join.Born, 0), At: time.Unix(join.At, 0),
		})
	}
	if len(input.Joins) == 0 && i.ledger.LastJoin.After(i.record.Status.FirstSeen.Time) {
		// The last join may be known with no entry of its own, as from the baseline of its pool.
		input.Joins = []paging.Join{{At: i.ledger.LastJoin}}
	}
	for _, w := range owner.waiting {
		if w.registered == i.ledger.Registered {
			input.Waiting = append(input.Waiting, w.launched)
		}
	}
	return input
}

func (i *incident) policy() paging.Policy {
	if i.pool == nil {
		return paging.Policy{}
	}
	return i.pool.Paging
}

// disowned is whether the pool that failed is ignored, gone or made anew.
func (i *incident) disowned() bool {
	return i.pool != nil && (i.pool.Ignore || i.pool.Gone || i.pool.UID != i.record.Spec.Owner.UID)
}

// state is the state that the incident should be in.
func (i *incident) state(now time.Time) v1alpha1.State {
	quiet, failing := now.Sub(i.unbrakedSince(i.record.Status.LastSeen.Time, now)), false
	for _, e := range i.ledger.Entries {
		failing = failing || (!e.Ended && now.Sub(time.Unix(e.Last, 0)) < stillFailing)
	}
	// Stray failures must not keep a page open, or the next outage would be silent. Closing waits
	// a while for a moment at which no claim is failing, since the next incident would count it again.
	over := false
	if page := i.ledger.Page; page != nil && i.likeNodesJoined(page.Until) {
		calm := now.Sub(i.unbrakedSince(page.Until, now))
		over = calm >= inactiveAfter || (calm >= resolveAfter && !failing)
	}
	switch {
	case i.disowned() && !failing:
		return v1alpha1.StateInactive
	case over || (quiet >= resolveAfter && i.likeNodesJoined(i.ledger.LastFailure)):
		return v1alpha1.StateResolved
	case quiet >= inactiveAfter:
		return v1alpha1.StateInactive
	default:
		return v1alpha1.StateOngoing
	}
}

// likeNodesJoined is whether a node has joined since a time, in the one zone or type that failed if there is one.
func (i *incident) likeNodesJoined(since time.Time) bool {
	since = since.Truncate(time.Second)
	for _, all := range []places{i.ledger.Zones, i.ledger.Types} {
		if name, ok := all.confined(since); ok && all[name].LastJoin.Before(since) {
			return false
		}
	}
	return !i.ledger.LastJoin.Before(since)
}

// close ends an incident in memory, so that the next failure opens another whether or not the record has been written.
func (t *Tracker) close(i *incident, state v1alpha1.State, now time.Time) {
	owner := t.owner(i.record.Spec.Owner)
	owner.ongoing = slices.DeleteFunc(owner.ongoing, func(other *incident) bool { return other == i })
	i.record.Status.State, i.record.Status.ClosedAt, i.saveBy = state, new(metav1.NewTime(now)), now
	i.ledger = ledger{}
	if state == v1alpha1.StateResolved && i.record.Status.Claims > 0 {
		i.ledger.Owed = []eventKind{resolvedEvent}
	}
}

// export sets an incident's gauges.
func (t *Tracker) export(i *incident) {
	m, spec, status := t.options.Metrics, i.record.Spec, i.record.Status
	open := i.ongoing() && status.Claims > 0 && !i.disowned()
	actionable := open && i.paged() && status.AcknowledgedAt == nil && !i.policy().Mutes(spec.Reason)
	if open {
		m.OpenIncidents.Set(i.name(), 1, string(spec.Reason), subject.PoolLabel(spec.Owner), strconv.FormatBool(actionable))
	} else {
		m.OpenIncidents.Remove(i.name())
	}
	switch {
	case !actionable:
		m.ActionableClaims.Remove(i.name())
	case subject.IsPool(spec.Owner):
		m.ActionableClaims.Set(i.name(), int(status.Claims), string(spec.Reason), subject.PoolLabel(spec.Owner), i.name(), i.ledger.Page.Changed, "")
	default:
		m.ActionableClaims.Set(i.name(), int(status.Claims), string(spec.Reason), "", "", "", "")
	}
}
