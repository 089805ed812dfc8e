package scheduling

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/sampling"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/verdict"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// gather lets a burst of stuck subjects arrive, so that samples are picked from many.
const gather = 200 * time.Millisecond

// planner is the state of the one goroutine that makes plans. Others change it only through Scheduler.post.
type planner struct {
	*Scheduler
	members  map[*sampling.Target]*entry
	commands *ledger
	// running counts the reads under way, and background holds their goroutines.
	running    int
	background sync.WaitGroup
	nextPlan   time.Time
}

// Start reads machines until ctx ends.
func (s *Scheduler) Start(ctx context.Context) error {
	p := &planner{Scheduler: s, members: map[*sampling.Target]*entry{}, commands: newLedger(s.options)}
	defer p.background.Wait()
	// No plan is made before the commands of earlier leaders are known, or have proved to be out of reach.
	p.commands.sync(ctx)
	p.background.Go(func() { p.commands.keepInSync(ctx, func() { s.post((*planner).planSoon) }) })

	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		for _, change := range s.takeInbox() {
			change(p)
		}
		if !time.Now().Before(p.nextPlan) {
			p.plan(ctx)
		}
		timer.Reset(time.Until(p.nextPlan))
		select {
		case <-ctx.Done():
		case <-timer.C:
		case <-s.posted:
		}
	}
	return nil
}

func (p *planner) planSoon() { p.nextPlan = times.Earlier(p.nextPlan, time.Now().Add(gather)) }

// plan makes one plan, and carries it out.
func (p *planner) plan(ctx context.Context) {
	now := time.Now()
	maps.DeleteFunc(p.cohorts, func(_ sampling.CohortKey, c *sampling.Cohort) bool { return c.Expire(now) })
	plan := sampling.MakePlan(sampling.Situation{
		Cohorts: p.cohorts, Budget: p.commands.budget(), Running: p.running, MaxConcurrent: p.options.MaxConcurrent, Now: now,
	})
	p.startReads(ctx, plan.Reads, now)
	for target, outcome := range plan.Outcomes {
		target.Apply(outcome)
		p.members[target].publish()
	}
	p.options.Metrics.CommandsSpent.Set(float64(p.commands.budget().Spent))
	p.nextPlan = plan.Next
}

func (p *planner) add(e *entry, of *subject.Subject, traits subject.Traits, adopted *verdict.Verdict) {
	key, now := sampling.KeyOf(of, traits), time.Now()
	if p.cohorts[key] == nil {
		p.cohorts[key] = sampling.NewCohort(key)
	}
	e.target = p.cohorts[key].Add(traits, now)
	e.target.Subject, p.members[e.target] = *of, e
	if adopted != nil {
		e.target.Adopt(adopted, now)
	}
}

func (p *planner) markStuck(e *entry, cluster *evidence.Bundle) {
	t := e.target
	t.Cluster = cluster
	if (t.State == sampling.NotStuck || t.State == sampling.Explained) && e.cancel == nil {
		t.State = sampling.Stuck
		p.planSoon()
	}
}

func (p *planner) remove(e *entry, joined bool) {
	e.stop(sampling.NotStuck)
	e.target.Leave(joined, time.Now())
	delete(p.members, e.target)
	p.planSoon()
}

// publish shows the reconciler what is known of a subject now.
func (e *entry) publish() {
	e.published.Store(&published{verdict: e.target.Verdict(), lastWord: e.target.LastWord()})
	e.wake()
}

// stop abandons any read, and leaves the machine alone until it is stuck again.
func (e *entry) stop(state sampling.State) {
	if e.cancel != nil {
		e.cancel()
	}
	if e.target.State != sampling.Concluded {
		e.target.State = state
	}
}
