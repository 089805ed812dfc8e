// Package choose is the fourth step of a diagnosis. Among the faults that a node has not got past, it picks the root cause.
package choose

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/progress"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
)

// Candidate is an observation, with what has become of it.
type Candidate struct {
	*match.Observation
	// Standing.Why ends up as the reason why the candidate lost. It stays empty for the root, and for more evidence of the same cause.
	progress.Standing
	// Unsettled is whether healthy boots show this too, and the evidence does not yet show it lasting.
	Unsettled bool
	// Bystander is set on an error that is no part of the join, if the join itself shows what stops it.
	Bystander bool
}

// Choice is the outcome for one node.
type Choice struct {
	// Root is nil if no fault is left.
	Root *Candidate
	// Effect is the fault that would have been the answer, had Root not brought it about. It may be nil.
	Effect *Candidate
	// Candidates holds the best of each rule, in order of preference.
	Candidates []*Candidate
	// Second lists the causes that would remain once Root is mended.
	Second  []api.Reason
	Certain bool
}

// Choose prefers what is still failing, then the more specific, then the earlier, and from there follows the edges that rules declare.
func Choose(state *progress.State, observations []*match.Observation) Choice {
	choice := Choice{Candidates: candidates(state, observations)}
	if len(choice.Candidates) == 0 || choice.Candidates[0].Status > progress.Stopped {
		return choice
	}
	if choice.Candidates[0].Bystander {
		for _, c := range choice.Candidates {
			c.Why = cmp.Or(c.Why, "It comes from a program that the join does not wait for.")
		}
		return choice
	}
	chain := []*Candidate{choice.Candidates[0]}
	// A bystander is taken for an origin only where the join's own faults offer none.
	origins := slices.SortedStableFunc(slices.Values(choice.Candidates), func(a, b *Candidate) int { return count(a.Bystander) - count(b.Bystander) })
	for {
		i := slices.IndexFunc(origins, func(c *Candidate) bool { return explains(c, chain[len(chain)-1]) && !slices.Contains(chain, c) })
		if i < 0 {
			break
		}
		chain = append(chain, origins[i])
	}
	if choice.Root = chain[len(chain)-1]; len(chain) > 1 {
		choice.Effect = chain[0]
	}
	choice.weighRivals()
	return choice
}

func candidates(state *progress.State, observations []*match.Observation) []*Candidate {
	var all []*Candidate
	for _, o := range observations {
		all = append(all, &Candidate{Observation: o, Standing: state.Assess(o), Unsettled: state.Unsettled(o)})
	}
	markBystanders(state, all)
	slices.SortStableFunc(all, compare)
	seen := map[*rules.Rule]bool{}
	return slices.DeleteFunc(all, func(c *Candidate) bool {
		repeated := seen[c.Rule]
		seen[c.Rule] = true
		return repeated
	})
}

// criteria are tried in order. Each comes with what to say of a candidate that loses by it.
var criteria = []struct {
	key  func(*Candidate) int
	lost func(loser, winner *Candidate) string
}{
	{func(c *Candidate) int { return int(max(c.Status, progress.Stopped)) }, nil},
	{func(c *Candidate) int { return count(c.Bystander) }, func(_, _ *Candidate) string {
		return "It comes from a program that the join does not wait for, and the join itself stops at another fault."
	}},
	{func(c *Candidate) int { return count(c.Strength == rules.Symptom) }, func(_, _ *Candidate) string { return "It is a symptom that many faults share." }},
	{func(c *Candidate) int { return int(c.Status) }, nil},
	{func(c *Candidate) int { return int(c.Strength) }, func(loser, winner *Candidate) string {
		return fmt.Sprintf("Its evidence is %s, and that of %s is %s.", loser.Strength, winner.Cause.Reason, winner.Strength)
	}},
	{func(c *Candidate) int { return count(c.Traits&rules.Replaceable != 0) }, func(_, _ *Candidate) string { return "A replacement usually mends it." }},
	{func(c *Candidate) int { return count(c.Rule.BuiltIn) }, func(_, _ *Candidate) string { return "A rule of your own fits as well." }},
	{stageOf, func(_, winner *Candidate) string {
		return fmt.Sprintf("%s stops the node at an earlier stage.", winner.Cause.Reason)
	}},
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func stageOf(c *Candidate) int { return slices.Index(rules.Stages, c.Cause.Stage) }

func compare(a, b *Candidate) int {
	for _, criterion := range criteria {
		if order := cmp.Compare(criterion.key(a), criterion.key(b)); order != 0 {
			return order
		}
	}
	// What was measured comes before what was logged.
	if a.First() == nil || b.First() == nil {
		return cmp.Compare(len(a.Lines), len(b.Lines))
	}
	return read.Order(a.First(), b.First())
}

// whyLost words the first criterion by which a candidate comes after another.
func whyLost(loser, winner *Candidate) string {
	for _, criterion := range criteria {
		if criterion.lost != nil && criterion.key(loser) > criterion.key(winner) {
			return criterion.lost(loser, winner)
		}
	}
	return fmt.Sprintf("%s showed first.", winner.Cause.Reason)
}

// explains is whether an edge that a rule declares leads from one fault to another.
func explains(origin, effect *Candidate) bool {
	if origin == effect || origin.Status == progress.Void || origin.Strength == rules.Symptom && effect.Strength != rules.Symptom {
		return false
	}
	// A rule that names a reason takes it even from a command that the script survived, as when a download fails and its file is missed much later.
	if (slices.Contains(effect.Rule.Follows, string(origin.Cause.Reason)) || failedToMake(origin, effect)) && origin.Cause != effect.Cause {
		return true
	}
	if origin.Status > effect.Status || origin.Cause == effect.Cause {
		return false
	}
	return slices.Contains(effect.Rule.Follows, string(origin.Cause.Stage)) ||
		slices.Contains(origin.Explains, effect.Cause.Reason) && origin.Strength <= max(effect.Strength, rules.Coded)
}

// failedToMake is whether a command that a script survived, or its error, names the very file that kubelet misses.
func failedToMake(origin, effect *Candidate) bool {
	l := origin.Last()
	if origin.Status != progress.Survived || effect.Cause.Reason != api.ReasonKubeletFileMissing {
		return false
	}
	return slices.ContainsFunc(effect.Captured(), func(file string) bool {
		name := "/" + path.Base(file)
		return strings.Contains(l.Message, name) || l.Command() != nil && strings.Contains(l.Command().Message, name)
	})
}

// weighRivals says why each other candidate lost, and from that how sure the answer is.
func (c *Choice) weighRivals() {
	root := c.Root
	rivalled := false
	for _, other := range c.Candidates {
		if other.Cause == root.Cause && other.Status <= progress.Stopped {
			root.Unsettled = root.Unsettled && (other.Unsettled || other.Strength > rules.Coded)
			other.Why = ""
			continue
		}
		origin := slices.IndexFunc(c.Candidates, func(origin *Candidate) bool { return explains(origin, other) })
		switch {
		case other.Why != "":
		case origin >= 0:
			other.Why = fmt.Sprintf("It follows from %s.", c.Candidates[origin].Cause.Reason)
		default:
			other.Why = whyLost(other, root)
			if isSecondCause(other, root) && !slices.Contains(c.Second, other.Cause.Reason) {
				c.Second = append(c.Second, other.Cause.Reason)
			}
			rivalled = rivalled || other.Strength == rules.Specific && (!other.Unsettled || stageOf(other) <= stageOf(root))
		}
	}
	root.Why = ""
	c.Certain = root.Strength == rules.Specific && root.Status == progress.Current && !root.Unsettled && !rivalled && fromDecisiveWriter(root)
}

// isSecondCause is whether a fault stands by itself, and would remain once the root is mended.
func isSecondCause(other, root *Candidate) bool {
	sameLine := slices.Contains(root.Lines, other.Last()) || slices.Contains(other.Lines, root.Last())
	// An error that healthy nodes pass through goes on for as long as anything earlier holds the node back.
	heldBack := other.Traits&rules.Transient != 0 && stageOf(other) > stageOf(root)
	return other.Strength <= rules.Coded && other.Traits&rules.Outcome == 0 && !other.Unsettled && !sameLine && !heldBack && !other.Bystander
}

// fromDecisiveWriter is false for an unknown program, and for a runtime's mere error, which it logs for one container and then goes on.
func fromDecisiveWriter(c *Candidate) bool {
	last := c.Last()
	return last == nil || last.Writer != read.Unknown && (last.Writer != read.Runtime || last.Level != read.Error)
}
