package incident

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// Summary is what a pool's outage means for its brake.
type Summary struct {
	// KnownSince is when this leader read the stored incidents, or zero if it has not.
	KnownSince time.Time
	// OpenedAt is when the oldest opened, or zero if there is none.
	OpenedAt time.Time
	LastJoin time.Time
	// InstanceTypes are those that the outage has paged for.
	InstanceTypes []string
	// Final are the causes from which a machine cannot recover.
	Final []v1alpha1.Reason
	// Failing means that claims are late or have failed, and that no node has joined since. Paged means that the outage has its page.
	Failing, Paged bool
	// Brake is the latest that the incidents record, or nil.
	Brake *v1alpha1.Brake
	// Outage is nil unless it calls for the brake.
	Outage *Outage
}

// Outage shows that a pool's nodes do not join.
type Outage struct {
	// Diagnosis is as in namespace/name.
	Diagnosis string
	Reason    v1alpha1.Reason
	// Failed counts the claims that have failed since the last join, and Zones and InstanceTypes are theirs.
	Failed               int
	Zones, InstanceTypes []string
}

// Summarize sums up a pool's outage.
func (t *Tracker) Summarize(ctx context.Context, owner v1alpha1.Owner) Summary {
	t.awaitLoad(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	o := t.pool(owner).outage(owner, false)
	s := Summary{Failing: o.Failing(), Paged: o.paged != nil, LastJoin: o.Latest().Registered}
	if t.loaded {
		s.KnownSince = t.startedAt
	}
	for _, c := range o.Claims {
		if (c.Kind == paging.Permanent || c.Kind == paging.Final) && !slices.Contains(s.Final, c.Reason) {
			s.Final = append(s.Final, c.Reason)
		}
	}
	for _, i := range o.incidents {
		status := i.record.Status
		if opened := i.record.Spec.OpenedAt.Time; s.OpenedAt.IsZero() || opened.Before(s.OpenedAt) {
			s.OpenedAt = opened
		}
		if status.Brake != nil && (s.Brake == nil || status.Brake.AppliedAt.After(s.Brake.AppliedAt.Time)) {
			s.Brake = status.Brake.DeepCopy()
		}
	}
	if o.paged == nil || o.paged.ledger.Page.Silent {
		return s
	}
	page, released := &o.paged.ledger.Page.Page, time.Time{}
	if s.Brake != nil && s.Brake.ReleasedAt != nil {
		released = s.Brake.ReleasedAt.Time
	}
	_, s.InstanceTypes = zonesAndTypes(page.Locations)
	if stalled := o.Stalled(page, released); stalled != nil {
		lead := o.lead(stalled)
		s.Outage = &Outage{Diagnosis: lead.name(), Reason: lead.record.Spec.Reason, Failed: len(stalled)}
		s.Outage.Zones, s.Outage.InstanceTypes = zonesAndTypes(paging.Locations(stalled))
	}
	return s
}

// brakeCouldHelp reports whether Karpenter relaunches claims that fail so, and they are not only those of one zone or type.
func (i *incident) brakeCouldHelp() bool {
	relaunched := slices.ContainsFunc(i.claims(time.Now()), func(c *paging.Claim) bool { return c.Kind != paging.Replaceable && !c.Registered })
	return i.record.Spec.Owner.Kind == "NodePool" && relaunched && !i.braked() && !i.isDriftLoop() && i.confined == paging.Location{}
}

// SetBrake records a pool's brake in its ongoing incidents. A release is recorded only in those that had it on.
func (t *Tracker) SetBrake(owner v1alpha1.Owner, brake v1alpha1.Brake) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, i := range t.pool(owner).ongoing {
		ours := i.record.Spec.Owner.UID == owner.UID && !i.isDriftLoop()
		if ours && (brake.ReleasedAt == nil || i.braked()) && !equality.Semantic.DeepEqual(i.record.Status.Brake, &brake) {
			i.record.Status.Brake = brake.DeepCopy()
			t.review(i, 0)
		}
	}
}

func (i *incident) braked() bool {
	return i.record.Status.Brake != nil && i.record.Status.Brake.ReleasedAt == nil
}
