package sampling

import (
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
)

// group is the cohorts that share their samples, at the time of a plan. Most often that is one cohort.
type group struct {
	// undecided are the members that are stuck, and have no verdict of their own.
	undecided []*Target
	samples   map[scope]*sample
	// first is the priority of a read while the group knows nothing.
	first Priority
	// oneAtATime is set where one read is likely to be enough.
	oneAtATime bool

	// informed is whether a read has got inside a machine, or found a cause.
	informed bool
	// tried, reading and stateReads count members. dueSoon is whether one is stuck, or about to be.
	tried, reading, stateReads int
	dueSoon                    bool
	// lead is the one sample without a cause that is read again and again for all.
	lead *Target
}

func (p *planner) newGroup(cohorts ...cohortView) *group {
	g := &group{samples: map[scope]*sample{}, first: First}
	for _, v := range cohorts {
		for _, t := range v.targets {
			g.add(t, p.reading(t), p.Now)
		}
	}
	for _, s := range g.samples {
		s.summarize()
	}
	return g
}

func (g *group) add(t *Target, reading bool, now time.Time) {
	for _, within := range scopesOf(t) {
		if g.samples[within] == nil {
			g.samples[within] = newSample()
		}
		g.samples[within].add(t, reading, now)
	}
	g.informed = g.informed || (t.isSample() && (t.best.Depth > collect.NothingRead || t.hasCause()))
	if reading || t.latest != nil {
		g.tried++
	}
	if reading {
		g.reading++
	}
	if t.stateRead {
		g.stateReads++
	}
	if t.State == NotStuck || t.State == Stuck {
		g.dueSoon = g.dueSoon || times.Later(t.Subject.Due, t.lateAt()).Sub(now) <= firstWave
	}
	if !t.undecided() {
		return
	}
	g.undecided = append(g.undecided, t)
	if t.isSample() && !t.showsCause() && (g.lead == nil || byLaunch(t, g.lead) < 0) {
		g.lead = t
	}
}

func (g *group) whole() *sample { return g.samples[scope{}] }

// usuallySlow is whether a member is not worth a command yet.
func (g *group) usuallySlow(t *Target, now time.Time) bool {
	return now.Before(t.lateAt()) && !g.whole().showsCause
}

// sampleFor is the widest sample that can speak for a member. There is none
// when even machines of its zone and type differ, or joined while it waited.
func (g *group) sampleFor(t *Target, despiteJoins bool) *sample {
	for _, within := range scopesOf(t) {
		if s := g.samples[within]; s.agrees && (despiteJoins || !t.cohort.joined[within].After(t.Subject.Launched)) {
			return s
		}
	}
	return nil
}

// priority is how much a read of a member would teach. It is zero when none is wanted.
func (g *group) priority(t *Target, now time.Time) Priority {
	if now.Before(t.nextRead) || !now.Before(t.VerdictBy()) || g.usuallySlow(t, now) {
		return 0
	}
	s := g.sampleFor(t, false)
	var priority Priority
	if t.latest == nil {
		priority = g.priorityOfFirstRead(t, s, now)
	} else {
		priority = g.priorityOfNextRead(t, s, now)
	}
	if priority > 0 && !g.informed && g.reading == 0 && (t.latest == nil || !t.latest.TimedOut) {
		return g.first
	}
	return priority
}

func (g *group) priorityOfFirstRead(t *Target, s *sample, now time.Time) Priority {
	switch {
	case g.oneAtATime && g.reading > 0:
		return 0
	case s == nil && t.inLastLook(now):
		return Useful
	case s == nil:
		return Routine
	case (!s.covers(t) || !s.full()) && len(s.settled) > 0 && t.outcome.inferred == nil:
		// Where machines differ there are many samples to fill, and each speaks for few.
		if s == g.whole() {
			return Important
		}
		return Useful
	case t.Subject.Launched.Equal(s.waveEnd) && s.showsCause:
		return Useful
	case !s.covers(t) || !s.full() || t.Subject.Launched.Equal(s.waveEnd):
		return Routine
	case len(s.read) > 0 && len(s.awaited) == 0 && !now.Before(s.staleAt(t)):
		return Routine
	default:
		return 0
	}
}

func (g *group) priorityOfNextRead(t *Target, s *sample, now time.Time) Priority {
	switch {
	case t.showsCause() && (s == nil || !s.hasConsensus(t)):
		return Useful
	case t.inLastLook(now) && (s == nil || t == g.lead || g.leavesUnanswered(t)):
		return Useful
	case t.inLastLook(now) || s == nil || t == g.lead || t.showsCause() || t.latest.Depth < collect.LogsRead || !g.whole().agrees:
		return Routine
	default:
		return 0
	}
}

// leavesUnanswered is whether a cause is known in the group, and yet a member that was tried would end with nothing read or inferred.
func (g *group) leavesUnanswered(t *Target) bool {
	return !t.answered() && t.outcome.inferred == nil && len(g.whole().settled) > 0
}

// novelty is how much a member would add to its sample's spread.
func (g *group) novelty(t *Target) (n int) {
	s := g.sampleFor(t, false)
	if s == nil || t.latest != nil {
		return 0
	}
	if !s.zones[t.Traits.Zone] {
		n += 4
	}
	if !s.types[t.Traits.InstanceType] {
		n += 2
	}
	if t.Subject.Launched.Equal(s.waveEnd) {
		n++
	}
	return n
}
