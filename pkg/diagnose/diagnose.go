package diagnose

import (
	"cmp"
	"slices"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Diagnose names the root cause that the evidence shows. Any part of the bundle may be absent.
// It leaves the bundle as it is, and is safe for concurrent use.
func (c *Catalog) Diagnose(b *evidence.Bundle) Finding { return c.answer(b).finding() }

// Explain is Diagnose, with every other cause that the evidence suggested and why it lost.
func (c *Catalog) Explain(b *evidence.Bundle) (Finding, []Rival) {
	answer := c.answer(b)
	return answer.finding(), answer.rivals()
}

// answer reads the evidence as it is and, if someone saved it, with wrapped lines joined.
// A guess at the wraps is taken only where it says more.
func (c *Catalog) answer(b *evidence.Bundle) answer {
	b = c.Redacted(cmp.Or(b, &evidence.Bundle{}))
	best := chooseNode(c.rules(), read.Bundle(b))
	if !b.CollectedAt.IsZero() {
		return best
	}
	var joined []answer
	for _, glue := range []string{" ", ""} {
		if mended := read.Unwrapped(b, glue); mended != nil {
			joined = append(joined, chooseNode(c.rules(), read.Bundle(mended)))
		}
	}
	if len(joined) == 0 {
		return best
	}
	asWritten, wrapped := best, joined[0].Wrapped
	if !slices.ContainsFunc(joined, best.standsIn) {
		// The join is a guess too, and so gives no all-clear.
		best = joined[0]
		best.Gaps = append(slices.Clip(best.Gaps), evidence.Gap{What: asWritten.choice.Root.Last().Source.Name, Why: "its pieces say something else than the whole"})
	}
	for i, other := range joined {
		if other.saysMore(best, i == 0) {
			best = other
		}
	}
	// A guess at the wrapping is worth a word only where it changed the answer, or may hide one.
	if best.Wrapped = wrapped; best.reason() == asWritten.reason() && best.reason() != api.ReasonUndetermined {
		best.Wrapped = slices.DeleteFunc(slices.Clone(b.Files), func(f evidence.File) bool { return f.WrappedAt == 0 })
	}
	return best
}

// standsIn is whether the cause outlasts the joining of lines. It does not if it came from a piece of one message that says something else.
func (a answer) standsIn(joined answer) bool {
	root := a.choice.Root
	if root == nil || root.Last() == nil || joined.reason() == a.reason() || slices.ContainsFunc(joined.held, func(o *match.Observation) bool { return o.Rule == root.Rule }) {
		return true
	}
	return !slices.ContainsFunc(joined.Wrapped, func(f evidence.File) bool {
		return f.Name == root.Last().Source.Name && len(f.Lines) == 1 && root.Last().Index > 0
	})
}

// saysMore is whether one reading has better evidence than another or, with onTie, the same cause in longer lines.
func (a answer) saysMore(other answer, onTie bool) bool {
	mine, theirs := a.choice.Root, other.choice.Root
	switch {
	case a.Has(rules.Registered) && !other.Has(rules.Registered) && a.Name == other.Name:
		return true
	// Joining may have run a fault together with the line that ends it.
	case mine != nil && theirs == nil && slices.ContainsFunc(other.held, func(o *match.Observation) bool { return o.Rule == mine.Rule }):
		return false
	case mine == nil || theirs == nil:
		return mine != nil
	}
	return mine.Strength < theirs.Strength || onTie && mine.Rule == theirs.Rule
}
