package sampling

import (
	"cmp"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
)

// idle is the longest time between two plans.
const idle = time.Minute

// Situation is all that a plan is made from.
type Situation struct {
	Cohorts map[CohortKey]*Cohort
	Budget  Budget
	// Running counts the reads under way, of at most MaxConcurrent.
	Running, MaxConcurrent int
	Now                    time.Time
}

// Read is one read to start.
type Read struct {
	Target   *Target
	Priority Priority
	// StateOnly reads cost no command. They are made when the budget has none.
	StateOnly bool
}

// Plan is what to do now.
type Plan struct {
	Reads []Read
	// Outcomes are those that have changed.
	Outcomes map[*Target]Outcome
	// Next is when to plan again, if nothing happens before.
	Next time.Time
}

type planner struct {
	Situation
	families map[CohortKey][]*Cohort
	planned  map[*Target]bool
	// routine counts the Routine reads under way. Like Running and Budget, it includes what is planned.
	routine int
}

// candidate is a read that is wanted.
type candidate struct {
	Read
	group   *group
	novelty int
}

// MakePlan picks the machines to read, and says what the others are told. It changes nothing.
func MakePlan(situation Situation) Plan {
	p := planner{Situation: situation, families: map[CohortKey][]*Cohort{}, planned: map[*Target]bool{}}
	for key, c := range p.Cohorts {
		p.families[key.family()] = append(p.families[key.family()], c)
		for t := range c.members {
			if t.State == Reading && t.priority == Routine {
				p.routine++
			}
		}
	}
	plan := Plan{Outcomes: map[*Target]Outcome{}, Next: p.Now.Add(idle)}
	for {
		groups := p.groups()
		best, shortOf := p.pick(groups)
		if best == nil {
			p.decide(groups, shortOf, &plan)
			return plan
		}
		plan.Reads = append(plan.Reads, best.Read)
		p.planned[best.Target] = true
		p.Running++
		if !best.StateOnly {
			p.Budget.Spent++
			p.Budget.Ration--
		}
		if best.Priority == Routine {
			p.routine++
		}
	}
}

func (p *planner) reading(t *Target) bool { return t.State == Reading || p.planned[t] }

func (p *planner) affords(priority Priority) bool { return p.Budget.Shortage(priority) == NoLimit }

func (p *planner) groups() (all []*group) {
	for _, cohorts := range p.families {
		all = append(all, p.groupFamily(cohorts)...)
	}
	return all
}

// pick is the read to start next, if any can be, and the limit that holds up each of those that cannot.
func (p *planner) pick(groups []*group) (best *candidate, shortOf map[*Target]Limit) {
	// Routine reads leave a place for each group that is about to need its first, and a fifth for what cannot be foreseen.
	reserved := 0
	for _, g := range groups {
		if g.tried == 0 && g.dueSoon && g.first > Routine {
			reserved++
		}
	}
	free := p.MaxConcurrent - p.Running
	roomForRoutine := free > reserved && p.routine < p.MaxConcurrent-p.MaxConcurrent/5

	shortOf = map[*Target]Limit{}
	for _, g := range groups {
		var next *candidate
		for _, t := range g.undecided {
			if p.reading(t) {
				continue
			}
			c := candidate{Read: Read{Target: t, Priority: g.priority(t, p.Now)}, group: g}
			if c.Priority == 0 {
				continue
			}
			if limit := p.Budget.Shortage(c.Priority); limit != NoLimit {
				shortOf[t] = limit
				if !g.wantsState(t) {
					continue
				}
				c.Priority, c.StateOnly = Routine, true
			}
			if free <= 0 || (c.Priority == Routine && !roomForRoutine && !t.inLastLook(p.Now)) {
				shortOf[t] = max(shortOf[t], ConcurrentLimit)
				continue
			}
			c.novelty = g.novelty(t)
			if next == nil || cmp.Or(byUse(&c, next), cmp.Compare(next.novelty, c.novelty), byDeadline(&c, next)) < 0 {
				next = new(c)
			}
		}
		if next != nil && (best == nil || cmp.Or(byUse(next, best), cmp.Compare(g.tried, best.group.tried), byDeadline(next, best)) < 0) {
			best = next
		}
	}
	return best, shortOf
}

// wantsState is whether a member that gets no command should have its state read, which may show an eviction or a failed extension.
func (g *group) wantsState(t *Target) bool {
	return t.latest == nil && !t.stateRead && t.outcome.inferred == nil && (g.stateReads+g.reading < sampleSize || g.sampleFor(t, false) == nil)
}

func byUse(a, b *candidate) int { return cmp.Compare(b.Priority, a.Priority) }

func byDeadline(a, b *candidate) int {
	return cmp.Or(a.Target.Subject.Deadline.Compare(b.Target.Subject.Deadline), byLaunch(a.Target, b.Target))
}

func (p *planner) decide(groups []*group, shortOf map[*Target]Limit, plan *Plan) {
	for _, g := range groups {
		for _, t := range g.undecided {
			if outcome := g.decide(t, shortOf[t], p.Now); outcome != t.outcome {
				plan.Outcomes[t] = outcome
			}
			for _, at := range []time.Time{t.nextRead, t.lastLook(), t.VerdictBy(), g.whole().staleAt(t), t.lateAt(), t.presumedAt()} {
				if at.After(p.Now) {
					plan.Next = times.Earlier(plan.Next, at)
				}
			}
		}
	}
}
