package incident

import (
	"cmp"
	"context"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// joinLasts is how long a join is remembered for an incident that is yet to open.
const joinLasts = 30 * time.Minute

// Joined notes a claim that got its node. Telling it again changes nothing. ready is zero for a node that has only registered,
// and traits is called only if they matter.
func (t *Tracker) Joined(ctx context.Context, claim Claim, ready time.Time, traits func() subject.Traits) {
	t.awaitLoad(ctx)
	if !t.joinMatters(claim, ready) {
		return
	}
	claim.Traits = traits()

	t.mu.Lock()
	defer t.mu.Unlock()
	p := t.pool(claim.Owner)
	p.Joins[entryKey(claim.UID)] = paging.Join{Location: claim.location(), Launched: claim.Launched, Registered: cmp.Or(claim.Registered, ready), Ready: ready}
	p.noteBuild(claim)
	if subject.IsPool(claim.Owner) && t.baselines.note(subject.OwnerKey(claim.Owner), build{claim.Traits.Build, ready}) {
		t.BaselineChanges.Add(allKey, gather)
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
	if known, told := p.Joins[entryKey(claim.UID)]; told && known.Ready.Equal(ready) {
		return false
	}
	isBaseline := subject.IsPool(claim.Owner) && ready.After(t.baselines[subject.OwnerKey(claim.Owner)].At)
	return isBaseline || times.Later(claim.Registered, ready).After(p.remembersFrom())
}

// remembersFrom is the time of the earliest join that can bear on a failure.
func (p *pool) remembersFrom() time.Time {
	from := time.Now().Add(-joinLasts)
	for _, i := range p.ongoing {
		from = times.Earlier(from, i.record.Status.FirstSeen.Time)
	}
	return from
}

// join takes in a claim of the same owner that got its node. It reports whether that is news.
func (i *incident) join(claim Claim, ready time.Time) (news bool) {
	at, status := claim.Registered, &i.record.Status
	i.compareWith(build{claim.Traits.Build, ready})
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

// compareWith offers a claim that joined as the one to compare the first failure with.
func (i *incident) compareWith(joined build) {
	if joined.At.After(i.ledger.BaselineAt) && !joined.At.After(i.record.Spec.OpenedAt.Time) {
		i.record.Status.LastJoined, i.ledger.BaselineAt = &joined.Build, joined.At
	}
}
