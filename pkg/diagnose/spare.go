package diagnose

import (
	"maps"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Spare returns what redaction must leave for a user's rules. The built-in ones need nothing that looks generated.
func (c *Catalog) Spare() []evidence.Pattern {
	if c == nil {
		return nil
	}
	return c.spare
}

// Redacted returns a copy of a bundle as the rules see it.
func (c *Catalog) Redacted(b *evidence.Bundle) *evidence.Bundle { return b.Redacted(c.Spare()...) }

func spareOf(set *rules.Set) (spare []evidence.Pattern) {
	add := func(p *rules.Pattern, more []string) {
		needed := evidence.Pattern{Phrases: p.Phrases}
		if p.Regexp != nil {
			needed.Regexp = p.Regexp()
		}
		spare = append(spare, needed, evidence.Pattern{Phrases: slices.Concat(p.With, p.Except, more)})
	}
	for _, rule := range set.Rules {
		if !rule.BuiltIn {
			add(&rule.Pattern, slices.Concat(rule.Near, maskedWords(rule.Says), maskedWords(slices.Sorted(maps.Values(rule.Fix))...)))
		}
	}
	for _, routine := range set.Routine[len(rules.Builtin().Routine):] {
		add(routine, nil)
	}
	return spare
}

// maskedWords returns the words of a rule's own texts that look generated, such as the link to a runbook.
func maskedWords(texts ...string) []string {
	return slices.DeleteFunc(strings.Fields(strings.Join(texts, " ")), func(word string) bool { return evidence.Redact(word) == word })
}
