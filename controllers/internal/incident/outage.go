package incident

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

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

// anyCause asks for the outage of the claims that do not join.
const anyCause v1alpha1.Reason = ""

// outage is the one record of a pool that paging and the brake go by: its claims and joins, whatever the causes.
type outage struct {
	// Outage, paged and brake are as of the last gather. paged is the incident that stores the page, and brake the latest that any records.
	paging.Outage
	paged *incident
	brake *v1alpha1.Brake

	history
	key   client.ObjectKey
	owner v1alpha1.Owner
	// pool is the owner as it was last read.
	pool subject.Pool
	// incidents are its causes, of which this leader opened the newest at openedAt.
	incidents []*incident
	openedAt  time.Time
	// closing are the incidents whose end is still to be stored, and lastFailed the last failure of each reason that has closed.
	closing    []*incident
	lastFailed map[v1alpha1.Reason]time.Time
	// waiting are the claims that have neither a verdict nor a node that is ready.
	waiting map[string]entry
}

// outageKey sets a drift loop apart. Its claims all join, so it is an outage of its own.
func outageKey(owner v1alpha1.Owner, reason v1alpha1.Reason) client.ObjectKey {
	if reason != v1alpha1.ReasonDriftLoop {
		reason = anyCause
	}
	return client.ObjectKey{Namespace: string(reason), Name: subject.OwnerKey(owner)}
}

func (t *Tracker) outage(owner v1alpha1.Owner, reason v1alpha1.Reason) *outage {
	key := outageKey(owner, reason)
	if t.outages[key] == nil {
		t.outages[key] = &outage{
			key: key, history: history{Joined: map[string]paging.Join{}}, waiting: map[string]entry{}, lastFailed: map[v1alpha1.Reason]time.Time{},
		}
	}
	return t.outages[key]
}

func (o *outage) isDriftLoop() bool { return o.key.Namespace != "" }
func (o *outage) orphaned() bool    { return o.pool.Ignore || o.pool.Gone }

// find returns an ongoing incident, or nil.
func (o *outage) find(reason v1alpha1.Reason) *incident {
	if n := slices.IndexFunc(o.incidents, func(i *incident) bool { return i.Reason == reason }); n >= 0 {
		return o.incidents[n]
	}
	return nil
}

// gather brings what paging judges up to date. It makes new lists, so a copy may keep the old ones.
func (o *outage) gather() {
	o.Outage = paging.Outage{Policy: o.pool.Paging, ChangedAt: o.BuildAt, RequirementsAt: o.Newest.RequirementsAt, Now: time.Now()}
	o.paged, o.brake = nil, nil
	for _, i := range o.incidents {
		o.Claims = append(o.Claims, i.claims(o.Now)...)
		if i.Page != nil && (o.Page == nil || i.outranks(o.paged)) {
			o.Page, o.paged = i.Page, i
		}
		if i.Brake != nil && (o.brake == nil || i.Brake.AppliedAt.After(o.brake.AppliedAt.Time)) {
			o.brake = i.Brake
		}
	}
	for key, e := range o.waiting {
		o.Claims = append(o.Claims, e.seenAt(o.Now).claim(key, "", o.Now))
	}
	slices.SortFunc(o.Claims, paging.ByLaunch)
	// A node that has registered and is late to be ready, or is caught in the loop, shows nothing to work.
	joins := maps.Clone(o.Joined)
	for _, c := range o.Claims {
		if o.isDriftLoop() || (c.Registered && c.FailedOrLate()) {
			delete(joins, c.ID)
		}
	}
	o.Joins = slices.Collect(maps.Values(joins))
}

// outranks picks between two pages, as an earlier release or a crash may leave. One that calls for a person is not lost.
func (i *incident) outranks(other *incident) bool {
	if calls := i.AcknowledgedAt == nil; i.Page.Number == other.Page.Number && calls != (other.AcknowledgedAt == nil) {
		return calls
	}
	return i.Page.At.After(other.Page.At)
}

// follow ends the incidents of a pool that has been recreated.
func (o *outage) follow(uid types.UID) {
	for uid != "" && uid != o.owner.UID && len(o.incidents) > 0 {
		o.close(o.incidents[0], v1alpha1.StateInactive)
	}
}

// advance pages for an outage, or ends it, if it is time to. settings is nil when the owner could not be read.
// It returns the incidents to store.
func (t *Tracker) advance(o *outage, settings *subject.Pool) (ongoing, closed []*incident) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if settings != nil {
		o.pool = *settings
		o.follow(settings.UID)
		o.NoteRequirements(settings.Requirements, time.Now())
	}
	o.pruneJoins()
	o.gather()
	unanswered := o.Unanswered()
	for _, i := range o.incidents {
		i.summarize(o.Outage)
		i.prune(o.Outage, unanswered)
	}
	// A new incident first counts all its claims. One whose cause came late may be over as it opens.
	caughtUp, counted := o.Now.Sub(t.startedAt) >= CatchUp, o.Now.Sub(o.openedAt) >= gather
	if !counted {
		t.RecordChanges.Add(o.key, gather)
	} else if !o.orphaned() {
		t.page(o, caughtUp)
	}
	for _, i := range slices.Clone(o.incidents) {
		if state := o.state(i, unanswered); state != v1alpha1.StateOngoing && i.ongoing() && caughtUp && counted {
			t.end(o, i, state, unanswered)
		}
	}
	t.export(o)
	if o.owner.Kind == "NodePool" {
		t.PoolChanges.Add(client.ObjectKey{Name: o.owner.Name}, 0)
	}
	return slices.Clone(o.incidents), slices.Clone(o.closing)
}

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

// export sets the gauges of an outage's incidents.
func (t *Tracker) export(o *outage) {
	m, pool, claims := t.options.Metrics, subject.PoolLabel(o.owner), 0
	for _, i := range o.incidents {
		claims += int(i.Claims)
	}
	for _, i := range slices.Concat(o.closing, o.incidents) {
		name, open := i.key.String(), i.ongoing() && !i.empty() && !o.orphaned()
		actionable := open && i == o.paged && !o.Page.Silent && o.acknowledgedAt().IsZero()
		if open {
			m.OpenIncidents.Set(name, 1, string(i.Reason), pool, strconv.FormatBool(actionable))
		} else {
			m.OpenIncidents.Remove(name)
		}
		switch {
		case !actionable:
			m.ActionableClaims.Remove(name)
		case subject.IsPool(o.owner):
			m.ActionableClaims.Set(name, claims, string(i.Reason), pool, name, o.Page.Changed, o.Page.Outage)
		default:
			m.ActionableClaims.Set(name, claims, string(i.Reason), "", "", "", "")
		}
	}
}
