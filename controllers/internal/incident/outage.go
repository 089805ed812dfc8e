package incident

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const (
	// resolveAfter is the calm after which failures are over, once nodes like them have joined.
	resolveAfter = 15 * time.Minute
	// inactiveAfter ends an outage in which no claim is made any more. It outlasts the pause of a daily job.
	inactiveAfter = 36 * time.Hour
	// CatchUp is the time a new leader needs to hear of every claim that is failing or has joined.
	// Until then it draws no conclusion from silence.
	CatchUp = 30 * time.Second
	// stillFailing is how lately a claim that has not ended must have been seen. Each is reviewed twice in that time.
	stillFailing = time.Minute
)

// pool is what goes on in the claims of one owner.
type pool struct {
	history
	ongoing []*incident
	// waiting are the claims that have neither a verdict nor a node that is ready.
	waiting map[string]entry
	// closed holds the last failure of each reason whose incident has closed.
	closed map[v1alpha1.Reason]time.Time
	// settings are those that were last read, or nil.
	settings *subject.Pool
}

// outage is the one record that paging and the brake go by: a pool's claims and joins, whatever the causes.
type outage struct {
	paging.Outage
	// incidents are its causes. paged is the one that stores its page, or nil.
	incidents []*incident
	paged     *incident
	// brake is the latest that they record, or nil.
	brake *v1alpha1.Brake
}

// outage gathers that of an owner. The claims of a drift loop all join, so a loop is an outage of its own.
func (p *pool) outage(owner v1alpha1.Owner, driftLoop bool) *outage {
	o := &outage{Outage: paging.Outage{ChangedAt: times.Later(p.ChangedAt, p.RequirementsAt), Now: time.Now()}}
	if p.settings != nil {
		o.Policy = p.settings.Paging
	}
	for _, i := range p.ongoing {
		if i.record.Spec.Owner.UID != owner.UID || i.isDriftLoop() != driftLoop {
			continue
		}
		o.incidents, o.Claims = append(o.incidents, i), append(o.Claims, i.claims(o.Now)...)
		if i.ledger.Page != nil && (o.Page == nil || i.outranks(o.paged)) {
			o.Page, o.paged = i.ledger.Page, i
		}
		if brake := i.record.Status.Brake; brake != nil && (o.brake == nil || brake.AppliedAt.After(o.brake.AppliedAt.Time)) {
			o.brake = brake
		}
	}
	for key, e := range p.waiting {
		if e.Last = o.Now.Unix(); !driftLoop {
			o.Claims = append(o.Claims, e.claim(key, "", o.Now))
		}
	}
	slices.SortFunc(o.Claims, paging.ByLaunch)
	// A node that has registered and is late to be ready, or is caught in the loop, shows nothing to work.
	joins := maps.Clone(p.Joins)
	for _, c := range o.Claims {
		if driftLoop || (c.Registered && c.FailedOrLate()) {
			delete(joins, c.ID)
		}
	}
	o.Joins = slices.Collect(maps.Values(joins))
	return o
}

// outranks picks between two pages, as an earlier release or a crash may leave. One that calls for a person is not lost.
func (i *incident) outranks(other *incident) bool {
	calls := func(i *incident) bool { return i.record.Status.AcknowledgedAt == nil }
	if a, b := i.ledger.Page, other.ledger.Page; a.Number != b.Number || calls(i) == calls(other) {
		return a.At.After(b.At)
	}
	return calls(i)
}

// advance pages for the outage of an ongoing incident, or ends either, if it is time to. settings is nil when the owner could not be read.
func (t *Tracker) advance(i *incident, settings *subject.Pool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !i.ongoing() {
		return
	}
	owner := i.record.Spec.Owner
	p := t.pool(owner)
	if settings != nil {
		p.settings = settings
		p.NoteRequirements(settings.Requirements, time.Now())
	}
	p.pruneJoins()
	o, orphaned := p.outage(owner, i.isDriftLoop()), p.orphans(owner)
	i.summarize(o.Outage)
	caughtUp := o.Now.Sub(t.startedAt) >= CatchUp
	if !orphaned {
		t.page(o, caughtUp)
	}
	if i.acknowledgeFrom = (time.Time{}); o.speaksFor(i) {
		i.acknowledgeFrom = o.Page.At
	}

	for key, e := range i.ledger.Entries {
		e.Replaced = e.Ended && o.Replaced(e.claim(key, "", o.Now))
		i.ledger.Entries[key] = e
	}
	unanswered := o.Unanswered()
	i.ledger.prune(unanswered, o.Now)
	// An incident whose cause came late is over as it opens, and must first count all its claims.
	if state := o.state(i, orphaned, unanswered); state != v1alpha1.StateOngoing && caughtUp && o.Now.Sub(i.openedAt) >= gather {
		t.end(o, i, state, unanswered)
	}
	for _, each := range o.incidents {
		t.export(each, o, orphaned)
	}
	if owner.Kind == "NodePool" {
		t.PoolChanges.Add(types.NamespacedName{Name: owner.Name}, 0)
	}
}

// orphans reports whether the pool that failed is ignored, gone or recreated.
func (p *pool) orphans(owner v1alpha1.Owner) bool {
	return p.settings != nil && (p.settings.Ignore || p.settings.Gone || p.settings.UID != owner.UID)
}

// state is the state that an incident should be in. Once its outage has paged, it ends with that.
func (o *outage) state(i *incident, orphaned bool, unanswered map[string]bool) v1alpha1.State {
	together := []*incident{i}
	if o.paged != nil {
		together = o.incidents
	}
	var lastSeen time.Time
	failing, open := false, false
	for _, each := range together {
		lastSeen = times.Later(lastSeen, each.record.Status.LastSeen.Time)
		for key, e := range each.ledger.Entries {
			failing, open = failing || e.failing(o.Now), open || unanswered[key]
		}
	}
	over := !open && o.calmSince(lastSeen) >= resolveAfter
	if o.paged != nil {
		// Stray failures must not keep a page open. Closing waits a while for a moment at which none is failing, since it would be counted again.
		calm := o.calmSince(o.Page.Until)
		over = calm >= resolveAfter && (!failing || (calm >= 2*resolveAfter && !o.Failing())) && o.Fixed()
	}
	switch {
	case orphaned && !failing, o.calmSince(lastSeen) >= inactiveAfter:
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
	if o.paged == nil {
		t.close(i, state, true)
		return
	}
	for _, each := range o.incidents {
		left := maps.Clone(each.ledger.Entries)
		maps.DeleteFunc(left, func(key string, e entry) bool {
			return state != v1alpha1.StateResolved || !unanswered[key] || slices.Contains(o.Page.Locations, e.Or(e.Pin))
		})
		if each != o.paged && len(left) > 0 && len(left) == len(each.ledger.Entries) {
			continue
		}
		if t.close(each, state, each == o.paged); len(left) == 0 {
			continue
		}
		next := t.open(each.record.Spec.Owner, each.record.Spec.Reason, o.Now)
		next.record.Status.Finding = each.record.Status.Finding
		for key, e := range left {
			each.tally(e, -1)
			next.put(key, e)
		}
	}
}

// close ends an incident in memory, so that the next failure opens another whether or not the record has been written.
func (t *Tracker) close(i *incident, state v1alpha1.State, tell bool) {
	p, status := t.pool(i.record.Spec.Owner), &i.record.Status
	p.ongoing = slices.DeleteFunc(p.ongoing, func(other *incident) bool { return other == i })
	status.State, status.ClosedAt, i.ledger = state, seconds(time.Now()), ledger{}
	p.closed[i.record.Spec.Reason] = times.Later(p.closed[i.record.Spec.Reason], status.LastSeen.Time)
	if tell && state == v1alpha1.StateResolved && !i.empty() {
		i.ledger.Owed = []eventKind{resolvedEvent}
	}
	t.review(i, 0)
}

// export sets an incident's gauges.
func (t *Tracker) export(i *incident, o *outage, orphaned bool) {
	m, spec, page := t.options.Metrics, i.record.Spec, i.ledger.Page
	open := i.ongoing() && !i.empty() && !orphaned
	actionable := open && i == o.paged && !page.Silent && o.acknowledgedAt().IsZero()
	if open {
		m.OpenIncidents.Set(i.name(), 1, string(spec.Reason), subject.PoolLabel(spec.Owner), strconv.FormatBool(actionable))
	} else {
		m.OpenIncidents.Remove(i.name())
	}
	claims := 0
	for _, each := range o.incidents {
		claims += int(each.record.Status.Claims)
	}
	switch {
	case !actionable:
		m.ActionableClaims.Remove(i.name())
	case subject.IsPool(spec.Owner):
		m.ActionableClaims.Set(i.name(), claims, string(spec.Reason), subject.PoolLabel(spec.Owner), i.name(), page.Changed, page.Outage)
	default:
		m.ActionableClaims.Set(i.name(), claims, string(spec.Reason), "", "", "", "")
	}
}
