package karpenter

import (
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/lenientyaml"
)

// requirement is one of a NodePool's requirements, or one of its labels, which Karpenter takes as a requirement too.
type requirement struct {
	karpv1.NodeSelectorRequirementWithMinValues
	// kind is "requirement" or "label".
	kind string
	line int
	// unquoted is whether a value is a number or a boolean.
	unquoted bool
}

// requirementsOf leaves out those that a template fills in, which could only narrow the choice further.
func requirementsOf(template *lenientyaml.Node) []requirement {
	var all []requirement
	add := func(r requirement, values []*lenientyaml.Node) {
		for _, value := range values {
			_, err := strconv.ParseFloat(value.JSON(), 64)
			r.Values, r.unquoted = append(r.Values, value.Text()), r.unquoted || err == nil || value.JSON() == value.Text()
		}
		if !slices.ContainsFunc(append([]string{r.Key, string(r.Operator)}, r.Values...), isUnfilled) {
			all = append(all, r)
		}
	}
	for _, entry := range template.Get("metadata", "labels").Entries() {
		r := requirement{kind: "label", line: entry.Line}
		if r.Key, r.Operator = entry.Key, corev1.NodeSelectorOpIn; entry.JSON() != "null" { // A patch removes a label with null.
			add(r, []*lenientyaml.Node{entry})
		}
	}
	for _, item := range template.Get("spec", "requirements").Items() {
		r := requirement{kind: "requirement", line: max(item.Get("key").ValueLine(), item.Line)}
		r.Key, r.Operator = item.Text("key"), corev1.NodeSelectorOperator(item.Text("operator"))
		if n, err := strconv.Atoi(item.Text("minValues")); err == nil {
			r.MinValues = &n
		}
		if item.IsMapping() && !isUnfilled(item.Text("values")) {
			add(r, item.Get("values").Items())
		}
	}
	return all
}

var bounds = []corev1.NodeSelectorOperator{corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt, karpv1.NodeSelectorOpGte, karpv1.NodeSelectorOpLte}

// invalid says why the NodePool's CRD, or Karpenter itself, refuses a requirement.
func (r requirement) invalid() string {
	switch {
	case len(content.IsLabelKey(r.Key)) > 0:
		return "is not a valid label key"
	case !karpv1.SupportedNodeSelectorOps.Has(string(r.Operator)):
		return "has no operator that Karpenter knows"
	case r.unquoted:
		return "has a value that is not a string, for want of quotes"
	case r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 0:
		return "has the operator In and no list of values"
	case r.Operator == corev1.NodeSelectorOpIn && r.MinValues != nil && len(r.Values) < *r.MinValues:
		return "lists fewer values than its minValues"
	case slices.Contains(bounds, r.Operator) && (len(r.Values) != 1 || !from(0).allows(trimZeros(r.Values[0]))):
		return "needs one whole number, not below 0, for its operator"
	case slices.ContainsFunc(r.Values, func(value string) bool { return len(content.IsLabelValue(value)) > 0 }):
		return "has a value that no label can have"
	}
	return ""
}

func trimZeros(text string) string {
	if n, err := strconv.Atoi(text); err == nil {
		return strconv.Itoa(n)
	}
	return text
}

// constraint is all that a NodePool requires of one label.
type constraint struct {
	*scheduling.Requirement
	parts []requirement
}

// constraintsOf joins valid requirements by their key, as Karpenter does, in the order of their first lines.
func constraintsOf(requirements []requirement) []*constraint {
	var all []*constraint
	byKey := map[string]*constraint{}
	for _, r := range requirements {
		joined := scheduling.NewRequirementWithFlexibility(r.Key, r.Operator, r.MinValues, r.Values...)
		c := byKey[joined.Key]
		if c == nil {
			c = &constraint{Requirement: joined}
			all, byKey[joined.Key] = append(all, c), c
		}
		c.Requirement, c.parts = c.Intersection(joined), append(c.parts, r)
	}
	return all
}

// needsLabel is whether a machine without the label fails the constraint.
func (c *constraint) needsLabel() bool {
	return slices.ContainsFunc(c.parts, func(r requirement) bool {
		return r.Operator != corev1.NodeSelectorOpNotIn && r.Operator != corev1.NodeSelectorOpDoesNotExist
	})
}

// choices returns the values of a domain that a constraint allows. It reports false if they are too many to list.
func (c *constraint) choices(d domain) (values []string, finite bool) {
	switch operator := c.Operator(); {
	case operator == corev1.NodeSelectorOpIn, operator == corev1.NodeSelectorOpDoesNotExist:
		values = c.Values()
	case d.values != nil:
		values = slices.Clone(d.values)
	default:
		least, most := c.span()
		if d.numeric {
			least = max(least, d.least)
		}
		if d.has != nil && !c.Has("no number") && !d.has("0") && !d.has("1") {
			return nil, true // A bound admits only numbers, and the label is none.
		}
		const longest = 1000
		if most == math.MaxInt || most-least > longest {
			return nil, false
		}
		for n := least; n <= most; n++ {
			values = append(values, strconv.Itoa(n))
		}
	}
	slices.Sort(values)
	return slices.DeleteFunc(values, func(value string) bool { return !c.Has(value) || !d.allows(value) }), true
}

// span returns the bounds of a constraint. No label's value is negative.
func (c *constraint) span() (least, most int) {
	most = math.MaxInt
	for _, r := range scheduling.NewRequirements(c.Requirement).NodeSelectorRequirements() {
		bound := map[corev1.NodeSelectorOperator]*int{karpv1.NodeSelectorOpGte: &least, karpv1.NodeSelectorOpLte: &most}[r.Operator]
		if bound != nil {
			*bound, _ = strconv.Atoi(r.Values[0]) // Karpenter wrote it.
		}
	}
	return least, most
}
