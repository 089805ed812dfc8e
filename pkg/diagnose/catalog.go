package diagnose

import (
	"slices"
	"strings"
	"sync"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/choose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Catalog is a set of rules, ready to use. A nil Catalog holds the built-in rules. It is safe for concurrent use.
type Catalog struct {
	matcher *match.Matcher
	spare   []evidence.Pattern
}

// RuleFile is the text of one file of rules, with the name that errors give it. docs/rules.md describes the format.
type RuleFile struct {
	Name string
	Text []byte
}

var builtinMatcher = sync.OnceValue(func() *match.Matcher { return match.New(rules.Builtin()) })

func (c *Catalog) rules() *match.Matcher {
	if c == nil || c.matcher == nil {
		return builtinMatcher()
	}
	return c.matcher
}

// NewCatalog adds the rules in files to the built-in ones, and runs their examples. An error names the file, the line and the fault.
func NewCatalog(files ...RuleFile) (*Catalog, error) {
	if len(files) == 0 {
		return &Catalog{}, nil
	}
	var texts []rules.File
	for _, file := range files {
		texts = append(texts, rules.File(file))
	}
	set, err := rules.Load(texts)
	if err != nil {
		return nil, err
	}
	c := &Catalog{matcher: match.New(set), spare: spareOf(set)}
	for _, rule := range set.Rules {
		if !rule.BuiltIn {
			if err := c.runExamples(rule); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

// runExamples checks that each of a rule's examples gives its reason by that rule, and that none of its look-alikes gives the reason.
func (c *Catalog) runExamples(rule *rules.Rule) error {
	for i, example := range rule.Examples {
		answer := c.answer(bundleOf(example))
		at := slices.IndexFunc(answer.choice.Candidates, func(c *choose.Candidate) bool { return c.Rule == rule })
		switch finding := answer.finding(); {
		case at >= 0 && answer.choice.Candidates[at].Why == "" && finding.Reason == rule.Cause.Reason:
		case answer.whyLost(rule) != "":
			return rule.Origin.Item("examples", i).Errorf("this example of rule %s gives %s. %s", rule.Name, finding.Reason, answer.whyLost(rule))
		default:
			return rule.Origin.Item("examples", i).Errorf("rule %s does not match this example, whose lines are read as: %s", rule.Name, answer.describeLines())
		}
	}
	for i, lookAlike := range rule.LookAlikes {
		if answer := c.answer(bundleOf(lookAlike)); answer.finding().Reason == rule.Cause.Reason {
			return rule.Origin.Item("lookAlikes", i).Errorf("this look-alike of rule %s gives %s, by rule %s", rule.Name, rule.Cause.Reason,
				answer.choice.Root.Rule.Name)
		}
	}
	return nil
}

func bundleOf(text string) *evidence.Bundle {
	return &evidence.Bundle{Files: []evidence.File{evidence.NewFile("example", []byte(strings.TrimRight(text, "\n")), nil)}}
}

// Sieve is the evidence.Sieve that keeps what Diagnose reads. Lines that hold the same phrases get the same class.
// It does not allocate.
func (c *Catalog) Sieve(line []byte) uint64 { return c.rules().Class(line) }
