package incident

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// Outage is a copy of a pool's record, for its brake.
type Outage struct {
	paging.Outage
	// KnownSince is when this leader read the stored incidents, and OpenedAt when the oldest opened. Either may be zero.
	KnownSince, OpenedAt time.Time
	// Diagnosis, as in namespace/name, is the incident that best explains the claims, and Reason its cause.
	Diagnosis string
	Reason    v1alpha1.Reason
	// Brake is the latest that the incidents record, or nil.
	Brake *v1alpha1.Brake
}

// Outage returns that of a pool, which has no claims while all is well.
func (t *Tracker) Outage(ctx context.Context, owner v1alpha1.Owner) Outage {
	t.awaitLoad(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	o := t.outage(owner, anyCause)
	o.follow(owner.UID)
	o.gather()
	copied := Outage{Outage: o.Outage, Brake: o.brake.DeepCopy()}
	if t.loaded {
		copied.KnownSince = t.startedAt
	}
	if o.Page != nil {
		copied.Page = new(*o.Page)
	}
	if lead := o.lead(o.Claims); lead != nil {
		copied.Diagnosis, copied.Reason = lead.key.String(), lead.Reason
	}
	for _, i := range o.incidents {
		copied.OpenedAt = times.Earlier(i.OpenedAt.Time, cmp.Or(copied.OpenedAt, o.Now))
	}
	return copied
}

// brakeCouldHelp reports whether Karpenter relaunches claims that fail so, and they are not only those of one zone or type.
func (i *incident) brakeCouldHelp() bool {
	relaunched := slices.ContainsFunc(i.claims(time.Now()), func(c *paging.Claim) bool { return c.Kind != paging.Replaceable && !c.Registered })
	return i.Owner.Kind == "NodePool" && relaunched && !i.braked() && i.Reason != v1alpha1.ReasonDriftLoop && i.confined == paging.Location{}
}

// SetBrake records a pool's brake in its ongoing incidents. A release is recorded only in those that had it on.
func (t *Tracker) SetBrake(owner v1alpha1.Owner, brake v1alpha1.Brake) {
	t.mu.Lock()
	defer t.mu.Unlock()
	o := t.outage(owner, anyCause)
	for _, i := range o.incidents {
		if (brake.ReleasedAt == nil || i.braked()) && !equality.Semantic.DeepEqual(i.Brake, &brake) {
			i.Brake = brake.DeepCopy()
			t.review(o, 0)
		}
	}
}

func (i *incident) braked() bool { return i.Brake != nil && i.Brake.ReleasedAt == nil }
