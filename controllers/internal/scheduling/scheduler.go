// Package scheduling runs the reads that sampling asks for, in the background. It writes nothing to the cluster.
package scheduling

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/sampling"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/verdict"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Options configures a Scheduler.
type Options struct {
	// Clouds are the clouds that are switched on, by the scheme of their provider IDs.
	Clouds             map[string]collect.Cloud
	Catalog            *diagnose.Catalog
	Metrics            *metrics.Metrics
	MaxConcurrent      int
	MaxCommandsPerHour int
	// Client and Namespace reach the ConfigMap of commands. The client must not read it from a cache.
	Client    client.Client
	Namespace string
}

// Scheduler holds all subjects that wait for their node. None of its methods waits for a call.
type Scheduler struct {
	options Options
	changed chan struct{}

	mu      sync.Mutex
	entries map[types.UID]*entry
	cohorts map[sampling.CohortKey]*sampling.Cohort
	budget  sampling.Budget
	running int
}

type entry struct {
	*sampling.Target
	wake func()
	// cancel is set until the goroutine of a read has ended.
	cancel context.CancelFunc
}

// New returns a Scheduler. It reads no machine until it is started.
func New(options Options) *Scheduler {
	options.Metrics.CommandBudget.Set(float64(options.MaxCommandsPerHour))
	return &Scheduler{
		options: options,
		changed: make(chan struct{}, 1),
		entries: map[types.UID]*entry{},
		cohorts: map[sampling.CohortKey]*sampling.Cohort{},
		budget:  sampling.Budget{PerHour: options.MaxCommandsPerHour},
	}
}

// Track notes a subject that waits for its node, stuck or not. adopted is the verdict that an earlier leader
// gave it, or nil. wake is called when its verdict may have changed, and must not block.
func (s *Scheduler) Track(of *subject.Subject, traits subject.Traits, adopted *verdict.Verdict, wake func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	e, known := s.entries[of.Ref.UID]
	if !known {
		key := sampling.KeyOf(of, traits)
		if s.cohorts[key] == nil {
			s.cohorts[key] = sampling.NewCohort(key)
		}
		e = &entry{Target: s.cohorts[key].Add(traits, now), wake: wake}
		s.entries[of.Ref.UID] = e
	}
	e.Subject = *of
	e.Subject.Object = nil
	if !known && adopted != nil {
		e.Adopt(adopted, now)
	}
	if !of.Stuck(now) {
		e.stop(sampling.NotStuck)
	}
}

// Verdict gives the verdict on a stuck subject as things stand, and has its machine read if that could help.
// A subject that waits for its node must be tracked first.
func (s *Scheduler) Verdict(of *subject.Subject, cluster *evidence.Bundle) verdict.Verdict {
	finding := s.options.Catalog.Diagnose(cluster)
	if of.Phase != subject.Registering {
		return withoutMachine(of, finding, cluster)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entries[of.Ref.UID]
	if collect.Conclusive(finding) {
		e.stop(sampling.Explained)
		return *verdict.Found(finding, cluster)
	}
	e.Cluster = cluster
	if (e.State == sampling.NotStuck || e.State == sampling.Explained) && e.cancel == nil {
		e.State = sampling.Stuck
		s.signal()
	}
	return e.Verdict()
}

// withoutMachine is the verdict in the phases where the cluster's objects are all the evidence.
func withoutMachine(of *subject.Subject, finding diagnose.Finding, cluster *evidence.Bundle) verdict.Verdict {
	// Karpenter tries another offering after a capacity miss. Cluster API tries the same one for ever.
	finding.Outlook.Replaceable = finding.Outlook.Replaceable && of.Target.Cluster == ""
	var v *verdict.Verdict
	switch timeIsUp := !time.Now().Before(of.VerdictBy()); {
	case collect.IsCause(finding.Reason) && (timeIsUp || !finding.Outlook.Unsettled):
		v = verdict.Found(finding, cluster)
	case timeIsUp:
		v = verdict.Undetermined(finding, cluster)
	default:
		return *verdict.InProgress(finding)
	}
	v.Kind = paging.Classify(v.Finding, paging.Circumstances{Registered: of.Phase == subject.Initializing})
	return *v
}

// Forget drops a subject that has joined or gone, and abandons any read of it. For a stuck subject that has gone,
// it returns the last word from what was read so far. That is nil if its machine was never read, or it joined.
func (s *Scheduler) Forget(uid types.UID, joined bool) (last *verdict.Verdict) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entries[uid]
	if e == nil {
		return nil
	}
	if !joined {
		last = e.LastWord()
	}
	e.stop(sampling.NotStuck)
	e.Leave(joined, time.Now())
	delete(s.entries, uid)
	s.signal()
	return last
}

// stop abandons any read, and leaves the machine alone until it is stuck again.
func (e *entry) stop(state sampling.State) {
	if e.cancel != nil {
		e.cancel()
	}
	if e.State != sampling.Concluded {
		e.State = state
	}
}

func (s *Scheduler) signal() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}
