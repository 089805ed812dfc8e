package incident

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const (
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

// outage sets a drift loop apart from all other causes. Its claims all join, so it is an outage of its own.
func (t *Tracker) outage(owner v1alpha1.Owner, reason v1alpha1.Reason) *outage {
	key := client.ObjectKey{Name: subject.OwnerKey(owner)}
	if reason == v1alpha1.ReasonDriftLoop {
		key.Namespace = string(reason)
	}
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
