package karpenter

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/check/internal/install"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/azureprovider"
)

const (
	unmet = "can be met by no machine: "
	// maxRequirements is what the CRD allows of requirements, and of labels.
	maxRequirements = 100
)

// pool is what a NodePool requires of a machine.
type pool struct {
	class   string
	domains map[string]domain
	byKey   map[string]*constraint
}

// satisfiable finds the requirements that no machine can meet, whatever instance types the cloud has or will have.
func (j Judge) satisfiable(object Object) []Problem {
	var problems []Problem
	add := func(r requirement, problem Problem) {
		problem.Kind, problem.Name, problem.Line, problem.Message = r.kind, r.Key, r.line, r.kind+" "+r.Key+" "+problem.Message
		problems = append(problems, problem)
	}
	all := requirementsOf(object.Get("spec", "template"))
	if len(all) > 2*maxRequirements {
		return []Problem{{Unseen: "a NodePool has more requirements and labels than Karpenter takes, and they were not judged"}}
	}
	var valid []requirement
	for _, r := range all {
		switch why := r.invalid(); {
		case why == "":
			valid = append(valid, r)
		case object.Templated && len(r.Values) == 0:
			// The template adds them.
		case object.Templated:
			add(r, Problem{Message: why, Replacement: "Correct it.", Unseen: "a template decides whether a NodePool's " + r.Key + " is valid; check the rendered form"})
		default:
			add(r, Problem{Breaks: true, Message: why + ", so the NodePool is refused", Replacement: "Correct it."})
		}
	}
	p := pool{class: object.class(), domains: j.domainsOf(object), byKey: map[string]*constraint{}}
	constraints := constraintsOf(valid)
	for _, c := range constraints {
		p.byKey[c.Key] = c
	}
	for _, c := range constraints {
		problem := j.meet(p, c)
		if problem.Breaks && object.Templated {
			problem.Breaks, problem.Unseen = false, "a template decides whether a NodePool's "+c.Key+" can be met; check the rendered form"
		}
		if problem.Message != "" {
			add(c.parts[len(c.parts)-1], problem)
		}
	}
	return problems
}

// domainsOf returns the labels that a pool's machines can have.
func (j Judge) domainsOf(object Object) map[string]domain {
	class := object.class()
	// A later release of the Azure provider may launch other systems or types of capacity.
	newer := slices.ContainsFunc(j.Installs, func(i install.Install) bool {
		release, _ := Release(i)
		return i.Cloud == install.Azure && !azureprovider.Known(release)
	})
	if domains[class] == nil {
		return domains[""]
	}
	own := maps.Clone(domains[class])
	if class == "AKSNodeClass" && newer {
		maps.Copy(own, domains[""])
	}
	if families := j.Classes[object.Text("spec", "template", "spec", "nodeClassRef", "name")]; class == "EC2NodeClass" && len(families) == 1 && families[0] != "" {
		system := map[bool]string{true: "windows", false: "linux"}[strings.HasPrefix(families[0], "Windows")]
		own[corev1.LabelOSStable] = domain{values: []string{system}, form: system + " with this EC2NodeClass", always: true}
	}
	return own
}

func (j Judge) meet(p pool, c *constraint) Problem {
	d := p.domains[c.Key]
	if left, finite := c.choices(domain{}); finite && len(left) == 0 && c.needsLabel() {
		return Problem{Breaks: true, Message: unmet + "no value satisfies " + c.lines(), Replacement: "Every requirement and label must hold, so correct or remove one."}
	}
	values, finite := c.choices(d)
	if !finite {
		return j.enough(p, c, nil, false)
	}
	if len(values) == 0 && d.always && !c.needsLabel() && c.Operator() == corev1.NodeSelectorOpDoesNotExist {
		return Problem{Breaks: true, Message: unmet + "every machine has that label", Replacement: "Remove it."}
	} else if len(values) == 0 && (d.always || c.needsLabel()) {
		return Problem{Breaks: true, Message: unmet + "that label is always " + d.String(), Replacement: "Allow a value that machines have."}
	}
	values, against := p.compatible(c, values)
	if len(values) == 0 && len(against) > 0 && (d.always || c.needsLabel()) {
		return Problem{
			Breaks: true, Message: unmet + "each value that it allows is ruled out by " + strings.Join(against, " or "),
			Replacement: "Every requirement must hold, so widen or remove one.",
		}
	}
	if problem := j.enough(p, c, values, true); problem.Message != "" {
		return problem
	}
	if c.Operator() == corev1.NodeSelectorOpIn && slices.ContainsFunc(c.Values(), func(value string) bool { return !d.allows(value) }) {
		return Problem{Message: "lists a value that no machine has: that label is always " + d.String(), Replacement: "Correct or remove that value."}
	}
	return Problem{}
}

// compatible returns the values of a label that go with the pool's other requirements, and the requirements that rule out the rest.
func (p pool) compatible(c *constraint, values []string) (left, against []string) {
	for _, value := range values {
		labels := implied(p.class, label{c.Key, value})
		i := slices.IndexFunc(labels, p.rulesOut)
		if i < 0 {
			left = append(left, value)
		} else if other := labels[i].key + " on " + p.byKey[labels[i].key].lines(); !slices.Contains(against, other) {
			against = append(against, other)
		}
	}
	return left, against
}

// rulesOut passes over a constraint that nothing meets, which has a finding of its own.
func (p pool) rulesOut(l label) bool {
	other := p.byKey[l.key]
	if other == nil || other.Has(l.value) {
		return false
	}
	d := p.domains[l.key]
	values, finite := other.choices(d)
	return !finite || len(values) > 0 || !d.always && !other.needsLabel()
}

// enough judges minValues against the values that are left, and against those that the pool's other lists lead to.
func (j Judge) enough(p pool, c *constraint, values []string, finite bool) Problem {
	d, known := p.domains[c.Key]
	if c.MinValues == nil || !known {
		return Problem{}
	}
	most := *c.MinValues
	switch {
	case d.offered && d.values != nil:
		most = len(d.values)
	case d.offered:
	case finite:
		most = min(len(values), p.reachable(c))
	default:
		most = p.reachable(c)
	}
	if most >= *c.MinValues {
		return Problem{}
	}
	problem := Problem{
		Breaks: true, Replacement: "Lower minValues, or allow more values.",
		Message: fmt.Sprintf("%sit has minValues %d, and the machines that the pool allows have at most %d", unmet, *c.MinValues, most),
	}
	if j.RelaxesMinValues || j.admitted {
		problem.Breaks, problem.Unseen = false, "whether Karpenter enforces the minValues of "+c.Key+" depends on its MIN_VALUES_POLICY"
	}
	return problem
}

// reachable bounds the number of a label's values by the lists that decide it, as a list of instance types decides their families.
func (p pool) reachable(c *constraint) int {
	most := *c.MinValues
	for _, source := range p.byKey {
		if source.Operator() != corev1.NodeSelectorOpIn {
			continue
		}
		reached := map[label]bool{}
		for _, value := range source.Values() {
			labels := implied(p.class, label{source.Key, value})
			i := slices.IndexFunc(labels, func(l label) bool { return l.key == c.Key })
			if i < 0 {
				reached = nil
				break
			}
			reached[labels[i]] = true
		}
		if reached != nil {
			most = min(most, len(reached))
		}
	}
	return most
}

func (c *constraint) lines() string {
	var numbers []string
	for _, r := range c.parts {
		numbers = append(numbers, strconv.Itoa(r.line))
	}
	if numbers = slices.Compact(numbers); len(numbers) == 1 {
		return "line " + numbers[0]
	}
	return "lines " + strings.Join(numbers, " and ")
}
