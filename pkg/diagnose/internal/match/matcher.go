// Package match is the second step of a diagnosis. Every rule sees every line of the writers that it names.
package match

import (
	"slices"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/phrases"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/quote"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
)

// Matcher is a set of rules, compiled. It is safe for concurrent use.
type Matcher struct {
	*rules.Set
	phrases phrases.Matcher
	// byPhrase lists the tests that each phrase can begin.
	byPhrase map[phrases.ID][]*test
}

// test is the pattern of a rule, of a mark or, with neither, of a routine error.
type test struct {
	*rules.Pattern
	order        int
	with, except []phrases.ID
	rule         *rules.Rule
	mark         *rules.MarkRule
}

// New compiles rules.
func New(set *rules.Set) *Matcher {
	m := &Matcher{Set: set, byPhrase: map[phrases.ID][]*test{}}
	var count int
	add := func(t *test, lead bool) {
		t.order, t.with, t.except = count, m.phrases.Add(t.With, false), m.phrases.Add(t.Except, false)
		count++
		for _, id := range m.phrases.Add(t.Phrases, lead) {
			m.byPhrase[id] = append(m.byPhrase[id], t)
		}
	}
	for _, rule := range set.Rules {
		add(&test{Pattern: &rule.Pattern, rule: rule}, true)
	}
	// Nearly every line of a log may name its platform, so the few that are kept anyway will do.
	for _, mark := range set.Marks {
		add(&test{Pattern: &mark.Pattern, mark: mark}, mark.Shows&^rules.Platforms != 0)
	}
	for _, pattern := range set.Routine {
		add(&test{Pattern: pattern}, false)
	}
	m.phrases.Add(read.TargetPhrases(), false)
	m.phrases.Add(read.UsagePhrases(), true)
	m.phrases.Add(read.TitlePhrases(), true)
	// What nearly every line of kubelet's journal holds tells few lines apart, and noting it slows the sieve.
	m.phrases.Discount(" aks- kubelet .go: pod")
	m.phrases.Build()
	return m
}

// Class sorts a line for a sieve: lines that hold the same phrases get the same class, and those that no rule could use get zero.
func (m *Matcher) Class(line []byte) uint64 { return m.phrases.Class(line) }

// lineMatches is what one line shows.
type lineMatches struct {
	rules         []*rules.Rule
	shows, weakly rules.Marks
	routine       bool
}

// scanner holds what matching reuses from line to line.
type scanner struct {
	*Matcher
	found []phrases.ID
	tests []*test
}

func (s *scanner) match(l *read.Line) lineMatches {
	s.found, s.tests = s.phrases.Find(s.found[:0], l.Text), s.tests[:0]
	for _, id := range s.found {
		s.tests = append(s.tests, s.byPhrase[id]...)
	}
	slices.SortFunc(s.tests, func(a, b *test) int { return a.order - b.order })

	var matches lineMatches
	var target read.Target
	for _, t := range slices.Compact(s.tests) {
		if t.Writers&l.Writer == 0 || t.rule != nil && !takesLevel(t.rule, l.Level) || len(t.with) > 0 && !s.foundAny(t.with) || s.foundAny(t.except) {
			continue
		}
		if t.Target != 0 && target == 0 {
			target = l.Target()
		}
		if t.Target != 0 && t.Target&target == 0 || t.Regexp != nil && !t.Regexp().MatchString(quote.Unescape(l.Message)) {
			continue
		}
		switch {
		case t.rule != nil:
			if len(t.rule.Near) == 0 || isNear(l, t.rule.Near) {
				matches.rules = append(matches.rules, t.rule)
			}
		case t.mark == nil:
			matches.routine = true
		case t.mark.Weak:
			matches.weakly |= t.mark.Shows.Implied()
		default:
			matches.shows |= t.mark.Shows.Implied()
		}
	}
	// What is harmless in passing is not when a program ends on it.
	if matches.routine = matches.routine && l.Level != read.Fatal && matches.shows&(rules.KubeletExited|rules.GaveUp) == 0; matches.routine {
		matches.rules = slices.DeleteFunc(matches.rules, func(r *rules.Rule) bool { return r.BuiltIn })
	}
	return matches
}

func (s *scanner) foundAny(ids []phrases.ID) bool {
	return slices.ContainsFunc(ids, func(id phrases.ID) bool { return slices.Contains(s.found, id) })
}

func takesLevel(rule *rules.Rule, level read.Level) bool {
	return level != read.Setting && (level != read.Info || rule.Info)
}

// isNear is whether a phrase shows within the few lines over which a program spreads one error.
func isNear(l *read.Line, list []string) bool {
	const reach = 10
	holds := func(other *read.Line) bool { return phrases.Holds(other.Text, list...) }
	return holds(l) || slices.ContainsFunc(l.Before(reach), holds) || slices.ContainsFunc(l.After(reach), holds)
}
