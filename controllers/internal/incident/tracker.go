// Package incident keeps the record of each pool's outage, and a Diagnosis for each of its causes, which outlives the claims.
// The Tracker holds them in memory and makes no call. The Reconciler makes the calls and holds no lock.
package incident

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/builds"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/retention"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/trigger"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/verdict"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	// gather folds a burst of failures into one write, and into the count of the page.
	gather = time.Second
	// awaitRecord is how long a condition waits for the record that it is to name.
	awaitRecord = 2 * time.Second
)

// Options configures a Tracker.
type Options struct {
	Metrics   *metrics.Metrics
	Catalog   *diagnose.Catalog
	Baselines *builds.Baselines
	// Namespace holds the records of owners that have none themselves.
	Namespace string
	// ClusterOwners and NamespacedOwners say whose records are this tracker's: NodePools', and Cluster API's.
	ClusterOwners, NamespacedOwners bool
	Retention                       time.Duration
	MaxRecords                      int
}

// Tracker holds the incidents. Only the leader's is used, so it is their one writer.
type Tracker struct {
	options Options
	// RecordChanges is the Reconciler's source. PoolChanges queues a NodePool whenever one of its incidents has been reviewed.
	RecordChanges, PoolChanges trigger.Source
	// tried is closed after the first try to list the records.
	tried chan struct{}

	mu sync.Mutex
	// startedAt is when the records were first tried, and loaded whether they have been read since.
	startedAt time.Time
	loaded    bool
	// incidents are those that go on, or whose end is still to be stored, by the key of their record.
	incidents map[client.ObjectKey]*incident
	pools     map[string]*pool
}

// Claim is a NodeClaim or a Machine in one phase.
type Claim struct {
	Owner   v1alpha1.Owner
	UID     types.UID
	Name    string
	Created time.Time
	paging.Timing
	HasMachine bool
	Traits     subject.Traits
}

// ClaimOf describes a subject.
func ClaimOf(s *subject.Subject, traits subject.Traits) Claim {
	return Claim{Owner: s.Owner, UID: s.Ref.UID, Name: s.Ref.Name, Created: s.Created, Timing: s.Timing(), HasMachine: s.Phase != subject.Launching, Traits: traits}
}

func (c Claim) location() paging.Location {
	return paging.Location{Zone: c.Traits.Zone, InstanceType: c.Traits.InstanceType}
}

func (c Claim) build() builds.Seen { return builds.Seen{Build: c.Traits.Build, At: c.Launched} }

// Failure is one claim that is failing, or failed.
type Failure struct {
	Claim
	// At is when it was seen failing.
	At       time.Time
	Finding  diagnose.Finding
	Evidence *evidence.Bundle
	Kind     paging.Kind
	Basis    verdict.Basis
	// EventOwed is set while the claim is still to get its event.
	EventOwed bool
	// Gone is set for a claim that has been deleted. Its failure replaces only what is less well known.
	Gone bool
	// Partial is a finding from an error that was cut off before its cause.
	Partial bool
}

// Record tells which incident a failure belongs to.
type Record struct {
	// Name is as in namespace/name. It is empty while no Diagnosis is stored.
	Name    string
	Changed string
	// Imminent is whether one is about to be.
	Imminent bool
}

// NewTracker returns a Tracker. Its methods that take a context wait for the first try to list the records.
func NewTracker(options Options) *Tracker {
	t := &Tracker{options: options, tried: make(chan struct{}), incidents: map[client.ObjectKey]*incident{}, pools: map[string]*pool{}}
	t.RecordChanges.Add(allKey, 0)
	return t
}

func (t *Tracker) awaitLoad(ctx context.Context) {
	select {
	case <-t.tried:
	case <-ctx.Done():
	}
}

// Waiting notes a claim that has neither a verdict nor got past its stage. It weighs against a page until it is late, and then for one.
func (t *Tracker) Waiting(claim Claim) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pool(claim.Owner).waiting[entryKey(claim.UID)] = newEntry(claim, paging.Unjudged, time.Now())
}

// Failed counts a failure in its incident, which it opens if need be. Telling it again counts nothing twice.
func (t *Tracker) Failed(ctx context.Context, failure Failure) Record {
	t.awaitLoad(ctx)
	baseline := t.options.Baselines.Last(ctx, subject.OwnerKey(failure.Owner))
	t.mu.Lock()
	defer t.mu.Unlock()
	p, reason, key := t.pool(failure.Owner), failure.Finding.Reason, entryKey(failure.UID)
	delete(p.waiting, key)
	// A new leader sees the events of a closed incident again.
	if failure.Gone && (!failure.At.After(p.closed[reason]) || p.alreadyPagedFor(failure)) {
		return Record{}
	}
	for _, other := range p.ongoing {
		e, counted := other.ledger.Entries[key]
		switch {
		case !counted || e.recovered() || other.record.Spec.Reason == reason || other.isDriftLoop() || reason == v1alpha1.ReasonDriftLoop:
		case !other.replacedBy(e, failure):
			return Record{}
		default:
			other.uncount(failure.Claim)
			t.review(other, gather)
		}
	}

	p.Note(failure.Traits.InstanceType, failure.build())
	i := p.find(failure.Owner, reason)
	if i == nil {
		i = t.open(failure.Owner, reason, failure.At)
	}
	// The record shows the failures at hand, and not those of yesterday or from before a fix.
	lastSeen, changed := i.record.Status.LastSeen, p.ChangedAt.After(i.ledger.FindingAt) && !failure.Launched.Before(p.ChangedAt)
	if _, counted := i.ledger.Entries[key]; lastSeen.IsZero() || (failure.Evidence != nil && !counted && (changed || failure.Launched.Sub(lastSeen.Time) > retention.Lately)) {
		i.startFrom(failure, baseline)
	}
	if i.count(failure) {
		t.review(i, i.gatherFor())
	}
	i.keepEvidence(failure, t.options.Catalog)
	record := Record{Changed: i.record.Status.Changed, Imminent: t.loaded && !i.reviewed && time.Since(i.openedAt) < awaitRecord}
	if i.stored.Load() {
		record.Name = i.name()
	}
	return record
}

// alreadyPagedFor reports whether a claim went without a verdict from where the pool is known to fail for a cause, as when people or the brake clean up.
func (p *pool) alreadyPagedFor(failure Failure) bool {
	return failure.Kind == paging.Unjudged && slices.ContainsFunc(p.ongoing, func(i *incident) bool {
		page := i.ledger.Page
		return collect.IsCause(i.record.Spec.Reason) && (i.braked() || (page != nil && slices.Contains(page.Locations, failure.location())))
	})
}

// Ended notes that a claim has gone, or got past its stage.
func (t *Tracker) Ended(claim Claim, recovered bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := t.pool(claim.Owner)
	delete(p.waiting, entryKey(claim.UID))
	for _, i := range p.ongoing {
		if i.end(claim, recovered, time.Now()) {
			t.review(i, i.gatherFor())
		}
	}
}

// Retract takes back a failure that was only inferred, and is now in doubt.
func (t *Tracker) Retract(claim Claim, reason v1alpha1.Reason) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := t.pool(claim.Owner).find(claim.Owner, reason); i != nil && i.uncount(claim) {
		t.review(i, gather)
	}
}

// gatherFor is longer in a large incident, since a review walks all its claims.
func (i *incident) gatherFor() time.Duration {
	return gather * time.Duration(min(1+len(i.ledger.Entries)/100, 10))
}

// IsOngoing is whether an owner has an open incident with this reason.
func (t *Tracker) IsOngoing(ctx context.Context, owner v1alpha1.Owner, reason v1alpha1.Reason) bool {
	t.awaitLoad(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pool(owner).find(owner, reason) != nil
}

func (t *Tracker) pool(owner v1alpha1.Owner) *pool {
	key := subject.OwnerKey(owner)
	if t.pools[key] == nil {
		t.pools[key] = &pool{history: history{Joins: map[string]paging.Join{}}, waiting: map[string]entry{}, closed: map[v1alpha1.Reason]time.Time{}}
	}
	return t.pools[key]
}

// find returns an ongoing incident, or nil. A pool that was recreated has incidents of its own.
func (p *pool) find(owner v1alpha1.Owner, reason v1alpha1.Reason) *incident {
	for _, i := range p.ongoing {
		if i.record.Spec.Reason == reason && (owner.UID == "" || i.record.Spec.Owner.UID == owner.UID) {
			return i
		}
	}
	return nil
}

func (t *Tracker) review(i *incident, within time.Duration) { t.RecordChanges.Add(i.key(), within) }
