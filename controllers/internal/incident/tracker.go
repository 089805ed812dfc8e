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

// Tracker holds the outages. Only the leader's is used, so it is their one writer.
type Tracker struct {
	options Options
	// RecordChanges is the Reconciler's source. PoolChanges queues a NodePool whenever its outage has been reviewed.
	RecordChanges, PoolChanges trigger.Source
	// tried is closed after the first try to list the records.
	tried chan struct{}

	mu sync.Mutex
	// startedAt is when the records were first tried, and loaded whether they have been read since.
	startedAt time.Time
	loaded    bool
	outages   map[client.ObjectKey]*outage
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
	t := &Tracker{options: options, tried: make(chan struct{}), outages: map[client.ObjectKey]*outage{}}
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
	t.outage(claim.Owner, anyCause).waiting[entryKey(claim.UID)] = newEntry(claim, paging.Unjudged, time.Now())
}

// Failed counts a failure in its incident, which it opens if need be. Telling it again counts nothing twice.
func (t *Tracker) Failed(ctx context.Context, failure Failure) Record {
	t.awaitLoad(ctx)
	baseline := t.options.Baselines.Last(ctx, subject.OwnerKey(failure.Owner))
	t.mu.Lock()
	defer t.mu.Unlock()
	reason, key := failure.Finding.Reason, entryKey(failure.UID)
	o := t.outage(failure.Owner, reason)
	delete(o.waiting, key)
	// A new leader sees the events of a closed incident again.
	if failure.Gone && (!failure.At.After(o.lastFailed[reason]) || o.alreadyPagedFor(failure)) {
		return Record{}
	}
	// A claim that has gone may be of the pool as it was before.
	if !failure.Gone {
		o.follow(failure.Owner.UID)
	}
	if len(o.incidents) == 0 {
		// The requirements were not followed meanwhile, and a change that came before the failures is no fix.
		o.owner, o.Requirements = failure.Owner, ""
	}
	for _, other := range o.incidents {
		if e, counted := other.Entries[key]; counted && !e.recovered() && other.Reason != reason {
			if !other.replacedBy(e, failure) {
				return Record{}
			}
			other.uncount(failure.Claim)
		}
	}

	o.Note(failure.Traits.InstanceType, failure.build())
	i := o.find(reason)
	if i == nil {
		i = t.open(o, reason, failure.At)
	}
	// The record shows the failures at hand, and not those of yesterday or from before a fix.
	afterFix := o.BuildAt.After(i.FindingAt) && !failure.Launched.Before(o.BuildAt)
	if i.LastSeen.IsZero() || (failure.Evidence != nil && !i.counts(key) && (afterFix || failure.Launched.Sub(i.LastSeen.Time) > retention.Lately)) {
		i.startFrom(failure, baseline)
	}
	if i.count(failure) {
		t.review(o, gather)
	}
	i.keepEvidence(failure, t.options.Catalog)
	if i.stored.Load() == nil {
		return Record{Changed: i.Changed, Imminent: t.loaded && time.Since(o.openedAt) < awaitRecord}
	}
	return Record{Name: i.key.String(), Changed: i.Changed}
}

// alreadyPagedFor reports whether a claim went without a verdict from where the pool is known to fail for a cause, as when people or the brake clean up.
func (o *outage) alreadyPagedFor(failure Failure) bool {
	return failure.Kind == paging.Unjudged && slices.ContainsFunc(o.incidents, func(i *incident) bool {
		return collect.IsCause(i.Reason) && (i.braked() || (i.Page != nil && slices.Contains(i.Page.Locations, failure.location())))
	})
}

// Ended notes that a claim has gone, or got past its stage.
func (t *Tracker) Ended(claim Claim, recovered bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	o := t.outage(claim.Owner, anyCause)
	delete(o.waiting, entryKey(claim.UID))
	for _, i := range o.incidents {
		if i.end(claim, recovered, time.Now()) {
			t.review(o, gather)
		}
	}
}

// Retract takes back a failure that was only inferred, and is now in doubt.
func (t *Tracker) Retract(claim Claim, reason v1alpha1.Reason) {
	t.mu.Lock()
	defer t.mu.Unlock()
	o := t.outage(claim.Owner, reason)
	if i := o.find(reason); i != nil && i.uncount(claim) {
		t.review(o, gather)
	}
}

// IsOngoing is whether an owner has an open incident with this reason.
func (t *Tracker) IsOngoing(ctx context.Context, owner v1alpha1.Owner, reason v1alpha1.Reason) bool {
	t.awaitLoad(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.outage(owner, reason).find(reason) != nil
}

// review has an outage reconciled. A large one waits longer, since a review walks all its claims.
func (t *Tracker) review(o *outage, within time.Duration) {
	t.RecordChanges.Add(o.key, within*time.Duration(min(1+len(o.Claims)/100, 10)))
}
