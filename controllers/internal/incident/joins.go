package incident

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/builds"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const (
	// joinLasts is how long a join is remembered for an incident that is yet to open.
	joinLasts = 30 * time.Minute
	maxJoins  = 1000
)

// Joined notes a claim that got its node. Telling it again changes nothing. ready is zero for a node that has only registered,
// and traits is called only if they matter.
func (t *Tracker) Joined(ctx context.Context, claim Claim, ready time.Time, traits func() subject.Traits) {
	t.awaitLoad(ctx)
	owner := subject.OwnerKey(claim.Owner)
	isBaseline := subject.IsPool(claim.Owner) && ready.After(t.options.Baselines.Last(ctx, owner).At)
	if !isBaseline && !t.joinMatters(claim, ready) {
		return
	}
	if claim.Traits = traits(); isBaseline {
		t.options.Baselines.Note(owner, builds.Seen{Build: claim.Traits.Build, At: ready})
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	p := t.pool(claim.Owner)
	p.Joins[entryKey(claim.UID)] = paging.Join{Location: claim.location(), Launched: claim.Launched, Registered: cmp.Or(claim.Registered, ready), Ready: ready}
	if claim.Launched.After(p.remembersFrom()) {
		p.Note(claim.Traits.InstanceType, claim.build())
	}
	for _, i := range p.ongoing {
		if i.join(claim, ready) {
			t.review(i, 0)
		}
	}
}

func (t *Tracker) joinMatters(claim Claim, ready time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := t.pool(claim.Owner)
	known, told := p.Joins[entryKey(claim.UID)]
	return (!told || !known.Ready.Equal(ready)) && times.Later(claim.Registered, ready).After(p.remembersFrom())
}

// remembersFrom is the time of the earliest join that can bear on a failure.
func (p *pool) remembersFrom() time.Time {
	from := time.Now().Add(-joinLasts)
	for _, i := range p.ongoing {
		from = times.Earlier(from, i.record.Status.FirstSeen.Time)
	}
	return from
}

// pruneJoins drops the joins that bear on no failure. Of those that no share is counted from, one for each location and hour shows what worked when.
func (p *pool) pruneJoins() {
	before := p.remembersFrom()
	last := func(key string) time.Time { return times.Later(p.Joins[key].Registered, p.Joins[key].Ready) }
	type slot struct {
		paging.Location
		hour int64
	}
	filled := map[slot]bool{}
	for n, key := range slices.SortedFunc(maps.Keys(p.Joins), func(a, b string) int { return cmp.Or(last(b).Compare(last(a)), cmp.Compare(a, b)) }) {
		at, its := last(key), slot{p.Joins[key].Location, last(key).Unix() / 3600}
		if at.Before(before) || len(filled) >= maxJoins || (filled[its] && (n >= maxJoins || time.Since(at) > paging.Horizon)) {
			delete(p.Joins, key)
		}
		filled[its] = true
	}
}

// join takes in a claim of the same owner that got its node. It reports whether that is news.
func (i *incident) join(claim Claim, ready time.Time) (news bool) {
	at, status := claim.Registered, &i.record.Status
	// The first failure is compared with the last node that was ready before it.
	if ready.After(i.ledger.BaselineAt) && !ready.After(i.record.Spec.OpenedAt.Time) {
		status.LastJoined, i.ledger.BaselineAt = new(claim.Traits.Build), ready
	}
	if i.ledger.Registered || at.IsZero() {
		at = ready
	}
	// The claims of a drift loop all join.
	if !at.After(status.FirstSeen.Time) || i.isDriftLoop() {
		return false
	}
	// It may have recovered while no leader was watching.
	news = i.end(claim, true, at)
	// A node from before the fault, or from a location that never had it, shows nothing.
	if p := i.ledger.Page; p == nil || p.Silent || status.JoinedAgain != nil || at.Before(p.At) ||
		claim.Created.Before(status.FirstSeen.Time) || !i.confined.Contains(claim.location()) {
		return news
	}
	status.JoinedAgain = &v1alpha1.JoinedClaim{Claim: claim.Name, At: *seconds(at)}
	i.ledger.Owed = append(i.ledger.Owed, joinedAgainEvent)
	return true
}
