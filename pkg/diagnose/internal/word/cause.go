// Package word is the last step of a diagnosis. It states the cause, its proof and the fix for this node.
package word

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/clip"
	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/choose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/inspect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/progress"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/quote"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
)

const (
	// MaxBytes bounds Message and Fix together, so that they fit an event with room to spare.
	MaxBytes      = 840
	maxStatement  = 480
	maxMeasured   = 160
	maxProofs     = 6
	maxProofBytes = 600
)

// Text is the words of a finding.
type Text struct {
	Message, Fix string
	Proofs       []match.Proof
}

// citation is a proof, with the words that introduce it in a message and the phrases that show which part of it matters.
type citation struct {
	match.Proof
	intro string
	focus []string
}

func (c citation) excerpt(limit int) string { return quote.Excerpt(c.Message, c.focus, limit) }

// Cause words a root cause. The lead goes before it.
func Cause(lead string, node *inspect.Inspector, choice choose.Choice) Text {
	root := choice.Root
	node.Detail(root.Observation)
	text := Text{Fix: strings.TrimSpace(fixOf(choice).For(node.Shown))}
	cited := citations(root.Observation)
	listed := slices.Concat(cited, cite("", nil, root.More...))
	if first := root.First(); first != nil {
		listed = append(listed, citeLine("", root.Rule.Phrases, first), citeLine("", root.Rule.Phrases, root.Last()))
	}

	says := clip.End(lead+withCommand(root.Observation), maxStatement)
	if measured := node.Measured(root.Observation, says); !strings.Contains(says, measured) {
		says += " " + clip.End(measured, maxMeasured)
	}
	if exit, ok := node.ScriptExit(); ok && !strings.Contains(says, exit.String()) {
		says += fmt.Sprintf(" Provisioning ended with %s.", exit)
		listed = append(listed, cite("", nil, exit.Proofs...)...)
	}
	if host := hostTried(node, root.Observation); host != "" && !strings.Contains(says, host) {
		says += " The last host that the script tried is " + host + "."
	}
	says = clip.End(says, MaxBytes-len(text.Fix))
	cited = withSupport(cited, node, choice)
	text.Message = says + quoted(cited, MaxBytes-len(says)-len(text.Fix))
	listed = append(listed, cited...)
	for _, c := range choice.Candidates {
		if c != root && c.Cause == root.Cause && c.Status <= progress.Stopped {
			listed = append(listed, citations(c.Observation)...)
		}
	}
	text.Proofs = published(listed)
	return text
}

// fixOf returns the root's fix. If that is only the general one of its cause, a rule that has seen more of the same fault may have a better.
func fixOf(choice choose.Choice) rules.Fix {
	root := choice.Root
	for _, c := range append([]*choose.Candidate{root}, choice.Candidates...) {
		if (c == root || c.Cause == root.Cause && c.Status == progress.Current && root.Strength != rules.Specific) && !maps.Equal(c.Fix, root.Cause.Fix) {
			return c.Fix
		}
	}
	return root.Fix
}

// Proofs returns the lines that an observation rests on.
func Proofs(o *match.Observation) []match.Proof {
	return published(slices.Concat(citations(o), cite("", nil, o.More...)))
}

func cite(intro string, focus []string, proofs ...match.Proof) []citation {
	var cited []citation
	for _, p := range proofs {
		cited = append(cited, citation{p, intro, focus})
	}
	return cited
}

func citeLine(intro string, focus []string, l *read.Line) citation {
	return citation{match.ProofOf(l), intro, focus}
}

// citations returns an observation's own line, and what its rule quotes beside it.
func citations(o *match.Observation) []citation {
	if len(o.Lines) == 0 {
		cited := cite("And", nil, o.Proofs...)
		if len(cited) > 0 {
			cited[0].intro = "Status"
		}
		return cited
	}
	l := mainLine(o)
	cited := []citation{citeLine("Log", o.Rule.Phrases, l)}
	if l.Source.Stated {
		cited[0].intro = "Status"
	}
	if other := beside(o.Rule.Quote, l); other != nil {
		cited = append(cited, citeLine("And", nil, other))
	}
	return append(cited, cite("And", nil, o.Proofs...)...)
}

// mainLine is the line to quote. Of a script's failures, the first brings on the others, unless the script went on from it.
func mainLine(o *match.Observation) *read.Line {
	const burst = 40
	if o.Rule.Quote != rules.QuoteCommand && o.Rule.Quote != rules.QuoteComplaint && o.Rule.Quote != rules.QuoteException {
		return o.Fullest()
	}
	return o.Lines[slices.IndexFunc(o.Lines, func(l *read.Line) bool { return l.Distance(o.Last()) <= burst })]
}

// withCommand is an observation's sentence, with the traced command that printed its line if the rule asks for it.
func withCommand(o *match.Observation) string {
	const reach, longest = 3, 140
	if o.Rule.Quote == rules.QuoteCommand && o.Says == "" {
		if l := mainLine(o); l.Command() != nil && l.Command().Distance(l) <= reach {
			command := quote.Excerpt(strings.TrimLeft(l.Command().Message, "+ "), nil, longest)
			return fmt.Sprintf("%s: `%s`.", strings.TrimSuffix(o.Sentence(), "."), command)
		}
	}
	if o.Rule.Quote == rules.QuoteComplaint && len(o.Lines) > 0 {
		var steps []string
		for _, l := range lastSteps(mainLine(o)) {
			steps = append(steps, "`"+quote.Excerpt(strings.TrimLeft(l.Message, "+ "), nil, longest)+"`")
		}
		if len(steps) > 0 {
			return fmt.Sprintf("%s Its trace ends in %s.", o.Sentence(), strings.Join(steps, " and "))
		}
	}
	return o.Sentence()
}

// withSupport returns the root's proof, and the one other line that adds most to it.
func withSupport(own []citation, node *inspect.Inspector, choice choose.Choice) []citation {
	if len(own) == 0 {
		return nil
	}
	root, others := choice.Root, slices.Clone(own[1:])
	add := func(intro string, c *choose.Candidate) {
		if theirs := citations(c.Observation); len(theirs) > 0 {
			others = append(others, citation{theirs[0].Proof, intro, theirs[0].focus})
		}
	}
	if choice.Effect != nil && root.Strength >= rules.Command {
		add("Then", choice.Effect)
	}
	if failures := node.Sightings(rules.KubeadmFailed); root.Strength == rules.Command && len(failures) > 0 &&
		node.Follows(failures[len(failures)-1], root.First()) {
		others = append(others, citeLine("Then", nil, failures[len(failures)-1]))
	}
	for _, c := range choice.Candidates {
		ofTheScript := c.Cause.Stage == api.StageProvision && c.Strength <= rules.Command && (root.Cause.Stage == api.StageProvision || root.Strength == rules.Coded)
		confirms := c.Cause == root.Cause && c.Strength < rules.Symptom && (root.Strength != rules.Specific || c.Strength == rules.Specific)
		if c != root && c.Status == progress.Current && !c.Bystander && (confirms || ofTheScript) {
			add("And", c)
		}
	}
	if i := slices.IndexFunc(others, func(other citation) bool { return addsTo(own[0], other) }); i >= 0 {
		return []citation{own[0], others[i]}
	}
	return own[:1]
}

func addsTo(first, other citation) bool {
	const ending = 60
	if first.Proof == other.Proof {
		return false
	}
	mine, theirs := first.excerpt(maxProofBytes), other.excerpt(maxProofBytes)
	return !strings.HasSuffix(mine, theirs[max(0, len(theirs)-ending):]) && !strings.Contains(mine, theirs) && !strings.Contains(theirs, mine)
}

// quoted shares the room among the citations. What a short one leaves goes to the others.
func quoted(cited []citation, room int) string {
	const least = 60
	for _, c := range cited {
		room -= len(c.intro) + len(` : "".`)
	}
	var out strings.Builder
	for i, c := range cited {
		limit := room
		for _, later := range cited[i+1:] {
			limit -= len(later.excerpt(max(least, room/(len(cited)+1))))
		}
		if limit < least {
			break
		}
		words := c.excerpt(limit)
		room -= len(words)
		fmt.Fprintf(&out, ` %s: "%s".`, c.intro, words)
	}
	return out.String()
}

// published returns each proof once, cut to size.
func published(cited []citation) []match.Proof {
	var out []match.Proof
	for _, c := range cited {
		c.Text = quote.Around(strings.TrimSpace(c.Text), c.focus, maxProofBytes)
		repeated := slices.ContainsFunc(out, func(known match.Proof) bool {
			return known.Source == c.Source && known.Number == c.Number && (known.Text == c.Text || c.Number > 0 && strings.Contains(known.Text, c.Text))
		})
		if !repeated && len(out) < maxProofs {
			out = append(out, c.Proof)
		}
	}
	return out
}
