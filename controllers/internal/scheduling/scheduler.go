// Package scheduling runs the reads that sampling asks for, in the background. It writes only its count of commands to the cluster.
package scheduling

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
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

// Scheduler holds all subjects that wait for their node. One goroutine, the planner, owns the cohorts.
// Track, Verdict and Forget post their changes to it and read what it last published, so they never wait for a plan or a call.
type Scheduler struct {
	options Options
	// posted tells the planner that the inbox is not empty.
	posted signal
	// cohorts are the planner's alone.
	cohorts map[sampling.CohortKey]*sampling.Cohort

	mu      sync.Mutex
	entries map[types.UID]*entry
	inbox   []func(*planner)
}

// entry is one subject, as the reconciler and the planner share it.
type entry struct {
	wake      func()
	published atomic.Pointer[published]
	// stuck is set while only its machine can tell the cause. Only the worker that reconciles the subject uses it.
	stuck bool

	// Only the planner uses the rest.
	target *sampling.Target
	// cancel is set until the goroutine of a read has ended.
	cancel func()
}

// published is what there is to say of a subject now, and if it should go before another read.
type published struct {
	verdict  verdict.Verdict
	lastWord *verdict.Verdict
}

// New returns a Scheduler. It reads no machine until it is started.
func New(options Options) *Scheduler {
	options.Metrics.CommandBudget.Set(float64(options.MaxCommandsPerHour))
	return &Scheduler{options: options, posted: newSignal(), cohorts: map[sampling.CohortKey]*sampling.Cohort{}, entries: map[types.UID]*entry{}}
}

// Track notes a subject that waits for its node, stuck or not. adopted is the verdict that an earlier leader
// gave it, or nil. wake is called when its verdict may have changed, and must not block.
func (s *Scheduler) Track(of *subject.Subject, traits subject.Traits, adopted *verdict.Verdict, wake func()) {
	latest := *of
	latest.Object = nil
	e := s.entry(of.Ref.UID)
	if e == nil {
		e = &entry{wake: wake}
		e.published.Store(&published{verdict: *cmp.Or(adopted, verdict.Collecting())})
		s.mu.Lock()
		s.entries[of.Ref.UID] = e
		s.mu.Unlock()
		s.post(func(p *planner) { p.add(e, &latest, traits, adopted) })
	}
	due := of.Stuck(time.Now())
	e.stuck = e.stuck && due
	s.post(func(*planner) {
		if e.target.Subject = latest; !due {
			e.stop(sampling.NotStuck)
		}
	})
}

// Verdict gives the verdict on a stuck subject as things stand, and has its machine read if that could help.
// A subject that waits for its node must be tracked first.
func (s *Scheduler) Verdict(of *subject.Subject, cluster *evidence.Bundle) verdict.Verdict {
	finding := s.options.Catalog.Diagnose(cluster)
	if of.Phase != subject.Registering {
		return withoutMachine(of, finding, cluster)
	}
	e := s.entry(of.Ref.UID)
	if e.stuck = !collect.Conclusive(finding); !e.stuck {
		s.post(func(*planner) { e.stop(sampling.Explained) })
		return *verdict.Found(finding, cluster)
	}
	s.post(func(p *planner) { p.markStuck(e, cluster) })
	return e.published.Load().verdict
}

// Latest is the verdict on a subject for which Verdict last found nothing in the cluster's objects, and costs no look at them.
func (s *Scheduler) Latest(of *subject.Subject) (_ verdict.Verdict, known bool) {
	if e := s.entry(of.Ref.UID); e != nil && e.stuck {
		return e.published.Load().verdict, true
	}
	return verdict.Verdict{}, false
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
	v.Kind = verdict.Classify(v.Finding, verdict.Circumstances{Registered: of.Phase == subject.Initializing})
	return *v
}

// Forget drops a subject that has joined or gone, and abandons any read of it. For a stuck subject that has gone,
// it returns the last word from what was read so far. That is nil if its machine was never read, or it joined.
func (s *Scheduler) Forget(uid types.UID, joined bool) *verdict.Verdict {
	s.mu.Lock()
	e := s.entries[uid]
	delete(s.entries, uid)
	s.mu.Unlock()
	if e == nil {
		return nil
	}
	s.post(func(p *planner) { p.remove(e, joined) })
	if joined || !e.stuck {
		return nil
	}
	return e.published.Load().lastWord
}

func (s *Scheduler) entry(uid types.UID) *entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entries[uid]
}

// post has the planner make a change, after those that were posted before.
func (s *Scheduler) post(change func(*planner)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inbox = append(s.inbox, change)
	s.posted.send()
}

func (s *Scheduler) takeInbox() (changes []func(*planner)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	changes, s.inbox = s.inbox, nil
	return changes
}

// signal wakes one goroutine. Sending never blocks, and those that it has not seen yet count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}
