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
	for _, o := range t.outagesOf(claim.Owner) {
		o.Joined[entryKey(claim.UID)] = paging.Join{Location: claim.location(), Launched: claim.Launched, Registered: cmp.Or(claim.Registered, ready), Ready: ready}
		if claim.Launched.After(o.remembersFrom()) {
			o.Note(claim.Traits.InstanceType, claim.build())
		}
		for _, i := range o.incidents {
			if i.join(claim, ready) {
				t.review(o, 0)
			}
		}
	}
}

func (t *Tracker) joinMatters(claim Claim, ready time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.ContainsFunc(t.outagesOf(claim.Owner), func(o *outage) bool {
		known, told := o.Joined[entryKey(claim.UID)]
		return (!told || !known.Ready.Equal(ready)) && times.Later(claim.Registered, ready).After(o.remembersFrom())
	})
}

func (t *Tracker) outagesOf(owner v1alpha1.Owner) []*outage {
	return []*outage{t.outage(owner, anyCause), t.outage(owner, v1alpha1.ReasonDriftLoop)}
}

// remembersFrom is the time of the earliest join that can bear on a failure.
func (o *outage) remembersFrom() time.Time {
	from := time.Now().Add(-joinLasts)
	for _, i := range o.incidents {
		from = times.Earlier(from, i.FirstSeen.Time)
	}
	return from
}

// pruneJoins drops the joins that bear on no failure. Of those that no share is counted from, one for each location and hour shows what worked when.
func (o *outage) pruneJoins() {
	before := o.remembersFrom()
	last := func(key string) time.Time { return times.Later(o.Joined[key].Registered, o.Joined[key].Ready) }
	type slot struct {
		paging.Location
		hour int64
	}
	filled := map[slot]bool{}
	for n, key := range slices.SortedFunc(maps.Keys(o.Joined), func(a, b string) int { return cmp.Or(last(b).Compare(last(a)), cmp.Compare(a, b)) }) {
		at, its := last(key), slot{o.Joined[key].Location, last(key).Unix() / 3600}
		if at.Before(before) || len(filled) >= maxJoins || (filled[its] && (n >= maxJoins || time.Since(at) > paging.Horizon)) {
			delete(o.Joined, key)
		}
		filled[its] = true
	}
}

// join takes in a claim of the same owner that got its node. It reports whether that is news.
func (i *incident) join(claim Claim, ready time.Time) (news bool) {
	at := claim.Registered
	// The first failure is compared with the last node that was ready before it.
	if ready.After(i.BaselineAt) && !ready.After(i.OpenedAt.Time) {
		i.LastJoined, i.BaselineAt = new(claim.Traits.Build), ready
	}
	if i.Registered || at.IsZero() {
		at = ready
	}
	// The claims of a drift loop all join.
	if !at.After(i.FirstSeen.Time) || i.Reason == v1alpha1.ReasonDriftLoop {
		return false
	}
	// It may have recovered while no leader was watching.
	news = i.end(claim, true, at)
	// A node from before the fault, or from a location that never had it, shows nothing.
	if p := i.Page; p == nil || p.Silent || i.JoinedAgain != nil || at.Before(p.At) ||
		claim.Created.Before(i.FirstSeen.Time) || !i.confined.Contains(claim.location()) {
		return news
	}
	i.JoinedAgain = &v1alpha1.JoinedClaim{Claim: claim.Name, At: *seconds(at)}
	i.Owed = append(i.Owed, joinedAgainEvent)
	return true
}
