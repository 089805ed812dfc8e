package diagnose

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// A stored finding is redacted again when it is shown, and nothing spares the words of built-in rules.
func TestNoBuiltInWordsLookGenerated(t *testing.T) {
	set := rules.Builtin()
	var texts []string
	for _, rule := range set.Rules {
		texts = slices.Concat(texts, []string{string(rule.Cause.Reason), rule.Name, rule.Says}, slices.Collect(maps.Values(rule.Fix)), rule.Phrases, rule.With, rule.Except, rule.Near)
	}
	for _, mark := range set.Marks {
		texts = slices.Concat(texts, mark.Phrases, mark.With, mark.Except)
	}
	for _, routine := range set.Routine {
		texts = slices.Concat(texts, routine.Phrases, routine.With, routine.Except)
	}
	slices.Sort(texts)
	for _, text := range slices.Compact(texts) {
		if got := evidence.Redact(text); strings.Contains(got, "REDACTED") {
			t.Errorf("%q becomes %q", text, got)
		}
	}
}
