package sampling

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/verdict"
)

// presumeAfter is how long after its launch a member waits for a sample that is no older than itself.
// By then it would have joined if the fault had been mended.
const presumeAfter = 5 * time.Minute

// These verdicts are shared, so that an Outcome that has not changed compares equal.
var (
	usuallySlow = verdict.UsuallySlow()
	outOfBudget = verdict.Blocked(HourlyLimit.String())
	outOfRation = verdict.Blocked(RationLimit.String())
)

// decide is what a member without a verdict of its own is told.
func (g *group) decide(t *Target, shortOf Limit, now time.Time) Outcome {
	o, timeIsUp := t.outcome, !now.Before(t.VerdictBy())
	if shortOf != NoLimit {
		o.shortOf = shortOf
	}
	// What was read from a machine outranks what was inferred for it.
	wasRead := t.answered() || t.speaksOnlyForItself()
	s := g.sampleFor(t, false)
	switch basis, ok := g.basisFor(t, s, now); {
	case ok && !wasRead:
		if o.inferred == nil || o.inferred.Finding.Reason != s.settled[0].best.Finding.Reason {
			o.inferred = inferFrom(t, s.settled, basis)
		}
	case o.inferred != nil && (wasRead || (!timeIsUp && g.contradicts(t))):
		o.inferred = nil
	}

	switch {
	case o.inferred != nil:
	case !timeIsUp:
		o.interim = g.interim(t, s, o, now)
	case t.latest != nil || t.State == Reading:
		o.own = g.concludeTried(t, now)
	default:
		o.inferred = g.concludeUntried(t, o.shortOf, now)
	}
	return o
}

// basisFor is how firmly a sample's cause holds for a member, if it does.
func (g *group) basisFor(t *Target, s *sample, now time.Time) (verdict.Basis, bool) {
	switch {
	case s == nil || !s.covers(t) || !s.full() || !s.hasConsensus(t):
		return "", false
	case len(s.awaited) > 0 && len(s.read) < sampleSize:
		// The first round has not ended.
		return "", false
	case !lastLaunch(s.settled).Before(t.Subject.Launched):
		return verdict.Inferred, true
	default:
		return verdict.Presumed, !now.Before(t.presumedAt())
	}
}

func (t *Target) presumedAt() time.Time {
	return t.Subject.Launched.Add(max(t.Subject.Scaled(presumeAfter), t.Subject.Usual.Late()))
}

// contradicts is whether a machine that was read casts doubt on what a member was told.
func (g *group) contradicts(t *Target) bool {
	told := t.outcome.inferred
	return told.Status == metav1.ConditionTrue && slices.ContainsFunc(g.whole().read, func(other *Target) bool {
		mended := told.Basis == verdict.Presumed && !other.Subject.Launched.Before(t.Subject.Launched)
		return other.best.Finding.Reason != told.Finding.Reason && (other.hasCause() || mended)
	})
}

// interim says what a member that was not read waits for.
func (g *group) interim(t *Target, s *sample, o Outcome, now time.Time) *verdict.Verdict {
	switch {
	case o.interim != nil && len(o.interim.Samples) > 0:
		// It keeps its first wording, so that each read does not cost a write to every member.
		return o.interim
	case s != nil && len(s.read) > 0 && s.read[0].best.Depth > collect.NothingRead && !s.showsCause && !s.read[0].best.Finding.Outlook.Moving:
		return attribute(verdict.InProgress(s.read[0].best.Finding), s.read[:1], verdict.Inferred)
	case g.usuallySlow(t, now):
		return usuallySlow
	case o.shortOf == HourlyLimit:
		return outOfBudget
	case o.shortOf == RationLimit:
		return outOfRation
	default:
		return nil
	}
}

// concludeTried is the last word on a member whose machine was tried.
func (g *group) concludeTried(t *Target, now time.Time) *verdict.Verdict {
	v := t.conclusion()
	if s := g.sampleFor(t, true); s != nil && t.isSample() && !t.showsCause() && !t.inLastLook(t.readAt) {
		// Whether it still makes progress is better told by the latest read of its like.
		v.Finding.Outlook.Moving = s.read[0].best.Finding.Outlook.Moving
	}
	return t.excuseIfUsual(v, now)
}

// concludeUntried is the last word on a member whose machine was never tried.
func (g *group) concludeUntried(t *Target, shortOf Limit, now time.Time) *verdict.Verdict {
	if s := g.sampleFor(t, true); s != nil {
		if s.hasConsensus(t) {
			return inferFrom(t, s.settled, verdict.Presumed)
		}
		tried := slices.DeleteFunc(slices.Clone(s.counted), func(other *Target) bool { return other.latest == nil })
		if len(tried) > 0 && !tried[0].hasCause() {
			if v := tried[0].conclusion(); v.Status == metav1.ConditionFalse {
				return t.excuseIfUsual(attribute(v, tried, verdict.Inferred), now)
			}
		}
	}
	v := verdict.Unavailable(shortOf.String(), t.Cluster)
	if g.tried > 0 {
		// The machines that were tried have given their Warnings.
		v.Basis = verdict.Inferred
	}
	return t.excuseIfUsual(v, now)
}

// excuseIfUsual takes a member with no cause to be making progress, while it is no slower than healthy ones are.
func (t *Target) excuseIfUsual(v *verdict.Verdict, now time.Time) *verdict.Verdict {
	if v.Status == metav1.ConditionFalse && now.Sub(t.Subject.Launched) < t.Subject.Usual.Late() {
		v.Finding.Outlook.Moving = true
	}
	return v
}

// inferFrom gives a member the cause of settled machines, in the words of one from its own cohort if there is one.
func inferFrom(t *Target, settled []*Target, basis verdict.Basis) *verdict.Verdict {
	if i := slices.IndexFunc(settled, func(other *Target) bool { return other.cohort == t.cohort }); i > 0 {
		settled = slices.Concat(settled[i:i+1], settled[:i], settled[i+1:])
	}
	return attribute(settled[0].outcome.own, settled, basis)
}

func attribute(v *verdict.Verdict, to []*Target, basis verdict.Basis) *verdict.Verdict {
	attributed := verdict.Verdict{Status: v.Status, Finding: v.Finding, Kind: v.Kind, Basis: basis}
	for _, t := range to[:min(len(to), sampleSize)] {
		attributed.Samples = append(attributed.Samples, t.Subject.Ref.Name)
	}
	slices.Sort(attributed.Samples)
	return &attributed
}
