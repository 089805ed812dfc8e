package incident

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// Summary is what a pool's ongoing incidents mean for its brake.
type Summary struct {
	// KnownSince is when this leader read the stored incidents, or zero if it has not.
	KnownSince time.Time
	// OpenedAt is when the oldest opened, or zero if there is none.
	OpenedAt time.Time
	LastJoin time.Time
	// LastMiss is when the newest claim was made that failed for want of capacity, or the like.
	LastMiss time.Time
	// InstanceTypes are those that failed in the incidents that have paged.
	InstanceTypes []string
	// Failing means that claims are late or have failed, and that no node has joined since.
	Failing bool
	// Brake is the latest that they record, or nil.
	Brake *v1alpha1.Brake
	// Outage is nil unless one of them calls for the brake.
	Outage *Outage
}

// Outage is an incident which shows that a pool's nodes do not join.
type Outage struct {
	// Diagnosis is as in namespace/name.
	Diagnosis string
	Reason    v1alpha1.Reason
	// Failed counts the claims that have failed since the last join, and Zones and InstanceTypes are theirs.
	Failed               int
	Zones, InstanceTypes []string
}

// Summarize sums up a pool's ongoing incidents.
func (t *Tracker) Summarize(ctx context.Context, pool v1alpha1.Owner) Summary {
	t.awaitLoad(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	var s Summary
	if t.loaded {
		s.KnownSince = t.startedAt
	}
	for _, i := range t.ongoingOf(pool) {
		status := i.record.Status
		if opened := i.record.Spec.OpenedAt.Time; s.OpenedAt.IsZero() || opened.Before(s.OpenedAt) {
			s.OpenedAt = opened
		}
		s.LastJoin = times.Later(s.LastJoin, i.ledger.LastJoin)
		for _, e := range i.ledger.Entries {
			if e.Kind == paging.Replaceable {
				s.LastMiss = times.Later(s.LastMiss, time.Unix(e.Born, 0))
			}
		}
		if status.Brake != nil && (s.Brake == nil || status.Brake.AppliedAt.After(s.Brake.AppliedAt.Time)) {
			s.Brake = status.Brake.DeepCopy()
		}
		s.Failing = s.Failing || (status.Claims > 0 && i.ledger.LastJoin.Before(i.ledger.LastFailure))
		if i.paged() {
			s.InstanceTypes = append(s.InstanceTypes, status.InstanceTypes...)
		}
		if s.Outage == nil {
			s.Outage = i.outage(t.owner(pool))
		}
	}
	return s
}

func (t *Tracker) ongoingOf(pool v1alpha1.Owner) []*incident {
	return slices.DeleteFunc(slices.Clone(t.owner(pool).ongoing), func(i *incident) bool { return i.record.Spec.Owner.UID != pool.UID })
}

func (i *incident) outage(owner *ownerState) *Outage {
	if !i.paged() || !i.brakeCouldHelp() {
		return nil
	}
	var released time.Time
	if brake := i.record.Status.Brake; brake != nil && brake.ReleasedAt != nil {
		released = brake.ReleasedAt.Time
	}
	input := i.pagingInput(owner)
	// The ledger keeps the last join for longer than it keeps the joins.
	input.Joins = append(input.Joins, paging.Join{At: i.ledger.LastJoin})
	failures := paging.Outage(input, i.policy(), released, time.Now())
	if failures == nil {
		return nil
	}
	failing := map[string]bool{}
	for _, f := range failures {
		if f.Zone != "" {
			failing[f.Zone] = true
		}
	}
	for zone, fared := range i.ledger.Zones {
		if len(failing) > 0 && !failing[zone] && !fared.LastJoin.IsZero() {
			return nil
		}
	}
	return &Outage{Diagnosis: i.name(), Reason: i.record.Spec.Reason, Failed: len(failures), Zones: slices.Sorted(maps.Keys(failing)), InstanceTypes: i.record.Status.InstanceTypes}
}

// brakeCouldHelp is whether Karpenter relaunches claims that fail so, and they are not only those of one zone or type.
func (i *incident) brakeCouldHelp() bool {
	_, oneZone := i.ledger.Zones.confined(i.ledger.LastFailure)
	_, oneType := i.ledger.Types.confined(i.ledger.LastFailure)
	return i.ofNodePool() && !i.ledger.Registered && !i.isDriftLoop() && !oneZone && !oneType
}

func (i *incident) ofNodePool() bool { return i.record.Spec.Owner.Kind == "NodePool" }

// tellBrake has the brake of an incident's pool reconciled.
func (t *Tracker) tellBrake(i *incident) {
	if i.ofNodePool() {
		t.PoolChanges.Add(client.ObjectKey{Name: i.record.Spec.Owner.Name}, 0)
	}
}

// SetBrake records a pool's brake in its ongoing incidents. A release is recorded only in those that had it on.
func (t *Tracker) SetBrake(pool v1alpha1.Owner, brake v1alpha1.Brake) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, i := range t.ongoingOf(pool) {
		if (brake.ReleasedAt == nil || i.braked()) && !equality.Semantic.DeepEqual(i.record.Status.Brake, &brake) {
			i.record.Status.Brake = brake.DeepCopy()
			t.touch(i, 0)
		}
	}
}

func (i *incident) braked() bool {
	return i.record.Status.Brake != nil && i.record.Status.Brake.ReleasedAt == nil
}

// unbrakedSince is a time, or the brake's release if that is later. A braked pool is quiet only because it launches nothing.
func (i *incident) unbrakedSince(at, now time.Time) time.Time {
	switch brake := i.record.Status.Brake; {
	case brake == nil:
		return at
	case brake.ReleasedAt == nil:
		return now
	default:
		return times.Later(at, brake.ReleasedAt.Time)
	}
}
