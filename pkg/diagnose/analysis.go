package diagnose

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
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/word"
)

// analysis is one node's evidence after every step but the wording.
type analysis struct {
	*inspect.Inspector
	found match.Result
	// held are the observations whose rules apply to the node, and unmet the others.
	held, unmet []*match.Observation
	choice      choose.Choice
}

func analyse(matcher *match.Matcher, node *read.Node) *analysis {
	a := &analysis{found: matcher.Node(node)}
	a.Inspector = inspect.New(progress.New(node, a.found), matcher.Set)
	var refined []match.Yield
	a.held, a.unmet, refined = a.Observations(a.found.Observations)
	a.found.Yields = append(a.found.Yields, refined...)
	a.choice = choose.Choose(a.State, a.held)
	return a
}

// reason takes no account of what was not read, which bears on every node alike.
func (a *analysis) reason() api.Reason {
	switch {
	case a.choice.Root != nil:
		return a.choice.Root.Cause.Reason
	// A node that is replaced as soon as it has joined is no all-clear, though one alone is no loop.
	case slices.ContainsFunc(a.unmet, func(o *match.Observation) bool {
		return o.Cause.Reason == api.ReasonDriftLoop && a.DriftedWhenNew(o) > 0
	}):
	case a.Joined(), a.OnlyListedReady() && !word.HasUnexplained(a.Inspector, a.explained()):
		return api.ReasonHealthy
	}
	return api.ReasonUndetermined
}

// explained returns the lines that need no quoting: routine errors, those of faults that the node got past, and those that healthy nodes print for a while.
func (a *analysis) explained() map[*read.Line]bool {
	passed := slices.DeleteFunc(slices.Clone(a.held), func(o *match.Observation) bool { return a.Assess(o).Status != progress.Void })
	passing := slices.DeleteFunc(slices.Clone(a.unmet), func(o *match.Observation) bool {
		return o.Traits&(rules.Transient|rules.Exits) != rules.Transient || o.Cause.Stage == api.StageProvision
	})
	lines := maps.Clone(a.found.Routine)
	for _, o := range slices.Concat(passed, passing) {
		for _, l := range o.Lines {
			lines[l] = true
		}
	}
	return lines
}

// answer is the analysis of the node to answer for, and those of the others.
type answer struct {
	*analysis
	others []*analysis
	// foreign names the files of which no line is of a known program or shows anything.
	foreign []string
}

func (a answer) finding() Finding {
	var lead string
	if len(a.others) > 0 && a.Name != "" && a.Name != read.Collected {
		lead = "Node " + a.fullName() + ": "
	}
	f := Finding{Reason: a.reason(), Confidence: Likely}
	var text word.Text
	switch root := a.choice.Root; {
	case root != nil:
		// Wording adds to the observation, and an answer may be worded twice.
		choice := a.choice
		choice.Root = &choose.Candidate{Observation: new(*root.Observation), Standing: root.Standing}
		text, f.Stage, f.Outlook = word.Cause(lead, a.Inspector, choice), root.Cause.Stage, outlookOf(root)
	case f.Reason == api.ReasonHealthy && len(a.Gaps) > 0:
		text, f.Reason, f.Outlook.Joined = word.Unvouched(lead, a.Inspector), api.ReasonUndetermined, true
	case f.Reason == api.ReasonHealthy:
		text, f.Outlook.Joined = word.Healthy(lead, a.Inspector), true
	default:
		text, f.Outlook.Moving = word.Undetermined(lead, a.Inspector, a.explained()), a.Has(rules.Moving)
	}
	if a.choice.Certain || f.Reason == api.ReasonHealthy && a.Has(rules.Ready) {
		f.Confidence = Certain
	}
	// Readers of the JSON form get lists, never null.
	f.Message, f.Fix, f.Evidence = text.Message, text.Fix, proofsOf(text.Proofs)
	f.Warnings = append(append([]string{}, a.otherNodes()...), a.Warnings()...)
	if f.Reason == api.ReasonHealthy && len(a.foreign) > 0 {
		f.Confidence, f.Warnings = Likely, append(f.Warnings, word.NotUnderstood(a.foreign))
	}
	if f.Reason != api.ReasonUndetermined {
		f.Warnings = append(f.Warnings, word.Wrapping(a.Inspector)...)
	}
	// A message is cut from its end, and the fix too.
	if a.Host != nil && a.Host.TextWithheld {
		f.Fix = word.TextWithheld + " " + f.Fix
	}
	f.AlsoFound = append([]api.Reason{}, a.choice.Second...)
	return f
}

func outlookOf(c *choose.Candidate) Outlook {
	return Outlook{
		Permanent: c.Traits&rules.Permanent != 0 && !c.Unsettled, Unsettled: c.Unsettled,
		PerMachine: c.Traits&rules.PerMachine != 0, Replaceable: c.Traits&rules.Replaceable != 0,
	}
}

func proofsOf(found []match.Proof) []Proof {
	proofs := []Proof{}
	for _, p := range found {
		proofs = append(proofs, Proof{Source: p.Source, Line: p.Number, Text: p.Text})
	}
	return proofs
}

// maxName is the length of the longest host name.
const maxName = 63

// otherNodes warns of each other node, those that fail first.
func (a answer) otherNodes() []string {
	const most = 8
	var warnings []string
	for _, other := range a.others[:min(len(a.others), most)] {
		warnings = append(warnings, fmt.Sprintf("The evidence also shows %s, whose answer is %s.", other.title(), other.reason()))
	}
	if len(a.others) > most {
		warnings = append(warnings, fmt.Sprintf("The evidence shows %d more nodes.", len(a.others)-most))
	}
	return warnings
}

func (a *analysis) title() string {
	if a.Name == "" || a.Name == read.Collected {
		return "a node that it does not name"
	}
	return "node " + a.fullName()
}

// fullName is the name that kubectl knows, with the claim's if that is no part of it.
func (a *analysis) fullName() string {
	name := a.Name
	if nodes := a.NodeObjects(); len(nodes) > 0 && nodes[0].Name != "" {
		name = nodes[0].Name
	}
	if claim := a.Claim(); claim != nil && !strings.Contains(name, claim.Name) {
		return fmt.Sprintf("%s (claim %s)", clip.End(name, maxName), clip.End(claim.Name, maxName))
	}
	return clip.End(name, maxName)
}

// rivals lists what every other rule that saw something had to say.
func (a answer) rivals() []Rival {
	rivals, listed := []Rival{}, map[*rules.Rule]bool{}
	add := func(o *match.Observation, lost string) {
		if lost != "" && !listed[o.Rule] {
			rivals = append(rivals, Rival{Reason: o.Cause.Reason, Rule: o.Rule.Name, Lost: lost, Evidence: proofsOf(word.Proofs(o))})
		}
		listed[o.Rule] = true
	}
	for _, c := range a.choice.Candidates {
		add(c.Observation, c.Why)
	}
	for _, yield := range a.found.Yields {
		if o := match.Observe(yield.Rule); yield.To.Cause != o.Cause {
			o.Lines = []*read.Line{yield.Line}
			add(o, fmt.Sprintf("Rule %s says more of the same line.", yield.To.Name))
		}
	}
	for _, o := range a.unmet {
		if o.Cause.Reason != a.reason() {
			add(o, a.WhyUnmet(o))
		}
	}
	for _, other := range a.others {
		if root := other.choice.Root; root != nil {
			add(root.Observation, fmt.Sprintf("It belongs to %s.", other.title()))
		}
	}
	return rivals
}

// whyLost says why a rule that saw something did not give the answer, or is "".
func (a answer) whyLost(rule *rules.Rule) string {
	for _, rival := range a.rivals() {
		if rival.Rule == rule.Name {
			return rival.Lost
		}
	}
	for _, yield := range a.found.Yields {
		if yield.Rule == rule {
			return fmt.Sprintf("Rule %s says more of the same line.", yield.To.Name)
		}
	}
	return ""
}

// describeLines says how the first few lines were read, for someone whose rule does not match them.
func (a answer) describeLines() string {
	const most = 3
	var parts []string
	for _, l := range a.Lines[:min(len(a.Lines), most)] {
		parts = append(parts, rules.Describe(l))
	}
	return strings.Join(parts, "; ")
}
