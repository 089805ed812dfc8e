package reconciler

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/incident"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/verdict"
)

// shortestWait sets a claim that Karpenter deletes at once, and tells of in an event, apart from one that pods have waited for.
const shortestWait = 30 * time.Second

// depart ends a subject that was deleted. One with no verdict yet is counted all the same, or deleting claims early would hide an outage.
// If it was not overdue, that is left until its replacement goes the same way.
func (r *Reconciler) depart(ctx context.Context, key types.NamespacedName) {
	state, now := r.stateOf(key), time.Now()
	v := *cmp.Or(r.forget(key, false), verdict.Deleted())
	if state == nil || state.reason != "" || state.canary || now.Sub(state.claim.Created) < shortestWait {
		return
	}
	v.Finding.Outlook.Moving = false
	failure := incident.Failure{Claim: state.claim, At: now, Finding: v.Finding, Evidence: v.Evidence, Kind: paging.Unjudged, Gone: true}
	pool := subject.OwnerKey(failure.Owner)
	r.mu.Lock()
	before, second := r.abandoned.Get(pool)
	r.abandoned.Set(pool, failure, paging.HeardAfter)
	r.mu.Unlock()
	if second = second && failure.Created.Sub(before.(incident.Failure).At) <= paging.RelaunchedWithin; second {
		r.Incidents.Failed(ctx, before.(incident.Failure))
	}
	if second || now.After(times.Later(failure.Due, failure.LateAt)) || r.Incidents.IsOngoing(ctx, failure.Owner, v.Finding.Reason) {
		r.Incidents.Failed(ctx, failure)
	}
}
