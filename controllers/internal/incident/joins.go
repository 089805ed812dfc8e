package incident

import (
	"context"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
	join := joinEntry{Location: claim.location(), Launched: claim.Launched.Unix(), Registered: claim.Registered.Unix()}
	if claim.Registered.IsZero() {
		join.Registered = ready.Unix()
	}
	join.Ready = max(0, ready.Unix())
	p.Joins[entryKey(claim.UID)] = join
	p.noteBuild(claim)
	if canBeBaseline(claim, ready) && t.baselines.note(subject.OwnerKey(claim.Owner), claim.Traits.Build, ready) {
		t.BaselineChanges.Add(loadKey, gather)
	}
	for _, i := range p.ongoing {
		if i.join(claim, ready) {
			t.touch(i, 0)
		} else {
			t.touch(i, saveJoinsAfter)
		}
	}
}

func (t *Tracker) joinMatters(claim Claim, ready time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := t.pool(claim.Owner)
	if known, told := p.Joins[entryKey(claim.UID)]; told && known.Ready == max(0, ready.Unix()) {
		return false
	}
	last := t.baselines.byOwner[subject.OwnerKey(claim.Owner)]
	return (canBeBaseline(claim, ready) && (last == nil || ready.After(last.At))) || times.Later(claim.Registered, ready).After(p.remembersFrom())
}

// canBeBaseline reports whether later failures may be compared with this claim.
func canBeBaseline(claim Claim, ready time.Time) bool {
	return subject.IsPool(claim.Owner) && !ready.IsZero()
}

// remembersFrom is the time of the earliest join that can bear on a failure.
func (p *pool) remembersFrom() time.Time {
	from := time.Now().Add(-joinLasts)
	for _, i := range p.ongoing {
		from = times.Earlier(from, i.record.Status.FirstSeen.Time)
	}
	return from
}

// forgetOldJoins bounds the memory held for pools in which nothing goes on.
func (t *Tracker) forgetOldJoins() {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.pools, func(_ string, p *pool) bool {
		p.prune(p.remembersFrom(), time.Now())
		return len(p.ongoing)+len(p.Joins)+len(p.waiting) == 0
	})
}

// join takes in a claim of the same owner that got its node. It reports whether that is news.
func (i *incident) join(claim Claim, ready time.Time) (news bool) {
	at, status := claim.Registered, &i.record.Status
	if !ready.IsZero() {
		i.compareWith(claim.Traits.Build, ready)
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
	status.JoinedAgain = &v1alpha1.JoinedClaim{Claim: claim.Name, At: metav1.NewTime(at)}
	if !slices.Contains(i.ledger.Owed, joinedAgainEvent) {
		i.ledger.Owed = append(i.ledger.Owed, joinedAgainEvent)
	}
	return true
}

// compareWith offers a claim that joined as the one to compare the first failure with.
func (i *incident) compareWith(build v1alpha1.Build, joinedAt time.Time) {
	if joinedAt.After(i.ledger.BaselineAt) && !joinedAt.After(i.record.Spec.OpenedAt.Time) {
		i.record.Status.LastJoined, i.ledger.BaselineAt = &build, joinedAt
	}
}
