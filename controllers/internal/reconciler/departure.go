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

// describe brings the claim up to date. Its pods have waited since the claim that it replaces, so it is late when that would have been.
func (state *subjectState) describe(s *subject.Subject) {
	state.claim = incident.ClaimOf(s, state.claim.Traits)
	if !state.replaces.IsZero() && state.claim.HasMachine {
		state.claim.LateAt = times.Earlier(state.claim.LateAt, times.Later(state.replaces, s.Launched))
	}
}

// depart ends a subject that was deleted. One that was overdue with no verdict yet is counted all the same, or deleting claims early would hide an outage.
func (r *Reconciler) depart(ctx context.Context, key types.NamespacedName) {
	state, now := r.stateOf(key), time.Now()
	last := r.forget(key, false)
	if state == nil || state.reason != "" {
		return
	}
	claim := state.claim
	if claim.HasMachine {
		r.abandoned.Set(subject.OwnerKey(claim.Owner), claim.LateAt, paging.ReplacedWithin)
	}
	if now.Before(claim.LateAt) || (now.Before(claim.Due) && now.Sub(claim.LateAt) < time.Minute) {
		return
	}
	v := *cmp.Or(last, verdict.Deleted())
	v.Finding.Outlook.Moving = false
	r.Incidents.Failed(ctx, incident.Failure{Claim: claim, At: now, Finding: v.Finding, Evidence: v.Evidence, Kind: paging.Unjudged, Gone: true})
}
