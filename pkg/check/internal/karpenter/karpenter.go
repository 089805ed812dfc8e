// Package karpenter judges NodePools, NodeClasses and the installed Azure provider.
package karpenter

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/check/internal/install"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/lenientyaml"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/shell"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet"
)

// Judge holds what objects are judged against.
type Judge struct {
	Target kubelet.Version
	// Installs are the Karpenter controllers that were seen.
	Installs []install.Install
	Classes  Classes
	// RelaxesMinValues is whether Karpenter may be set to launch a machine though minValues is not met.
	RelaxesMinValues bool

	// admitted is that of the object that is being judged.
	admitted bool
}

// Object is one of those that Objects returned.
type Object struct {
	*lenientyaml.Node
	// Admitted is whether it comes from a cluster, whose own CRDs have accepted it.
	Admitted bool
	// Templated is whether a template chooses among its lines or adds to them, so that they do not show the whole of one object.
	Templated bool
}

// Classes holds the AMI families of the EC2NodeClasses that have each name. The files may describe several clusters.
type Classes map[string][]string

// Add takes any object, and keeps what it needs of an EC2NodeClass.
func (c Classes) Add(object Object) {
	name, its := object.Text("metadata", "name"), family(object.Get("spec"))
	if object.Templated || shell.HasPlaceholder(its) {
		its = ""
	}
	if object.Text("kind") == "EC2NodeClass" && !slices.Contains(c[name], its) {
		c[name] = append(c[name], its)
	}
}

// Problem is something wrong with an object, something that could not be seen in it, or both.
type Problem struct {
	Kind, Name           string
	Line                 int
	Breaks               bool
	RemovedIn            kubelet.Version
	Message, Replacement string
	// Unseen says what kept the object from being judged for sure.
	Unseen string
	// Unknown says what no file can tell of the object. It follows the object's file and Line.
	Unknown string
}

// Objects returns the NodePools and NodeClasses at any depth of a document, and the strings in it that may hold more.
func Objects(root *lenientyaml.Node) (objects, texts []*lenientyaml.Node) {
	var search func(node *lenientyaml.Node, isItem bool)
	search = func(node *lenientyaml.Node, isItem bool) {
		switch {
		case node.IsAlias(), node.Key == "annotations", node.Key == "openAPIV3Schema":
		case isObject(node) && (isItem || node.Get("spec") != nil): // Elsewhere, a reference has a kind too.
			objects = append(objects, node)
		case strings.Contains(node.Text(), "apiVersion") && strings.Contains(node.Text(), "karpenter.") && node != root:
			texts = append(texts, node)
		default:
			for _, child := range node.List() {
				search(child, isItem && (child.Item || child.Key == "items"))
			}
		}
	}
	search(root, true)
	return objects, texts
}

func isObject(node *lenientyaml.Node) bool {
	group, _, _ := strings.Cut(node.Text("apiVersion"), "/")
	switch kind := node.Text("kind"); {
	case kind == "NodePool": // Other projects have a kind of that name.
		return group == "karpenter.sh" || node.Get("spec", "template", "spec", "nodeClassRef") != nil && (group == "" || shell.HasPlaceholder(group))
	case classDomains[kind] != "":
		return true
	default:
		return strings.HasPrefix(group, "karpenter.") && !slices.Contains(launchesNothing, kind) && !strings.HasSuffix(kind, "NodeClass") && !strings.HasSuffix(kind, "List")
	}
}

// launchesNothing lists Karpenter's kinds that say nothing of the next node.
var launchesNothing = []string{"NodeClaim", "NodeOverlay", "Machine"}

// Cloud is Unknown for a NodePool of another provider.
func (o Object) Cloud() install.Cloud {
	return map[string]install.Cloud{"AKSNodeClass": install.Azure, "EC2NodeClass": install.AWS}[o.class()]
}

// class is the kind of a NodeClass, or of a NodePool's.
func (o Object) class() string {
	if o.Text("kind") != "NodePool" {
		return o.Text("kind")
	}
	spec := o.Get("spec", "template", "spec")
	if kind := spec.Text("nodeClassRef", "kind"); kind != "" && !shell.HasPlaceholder(kind) {
		return kind
	}
	// Before v1, a reference needed only a name.
	for _, requirement := range spec.Get("requirements").Items() {
		for kind, domain := range classDomains {
			if strings.HasPrefix(requirement.Text("key"), domain+"/") {
				return kind
			}
		}
	}
	return ""
}

// Object judges an object.
func (j Judge) Object(object Object) []Problem {
	j.admitted = object.Admitted
	kind, name := object.Text("kind"), object.Text("metadata", "name")
	subject, spec := strings.TrimSpace(kind+" "+name), object.Get("spec")
	var problems []Problem
	switch kind {
	case "NodePool":
		return j.nodePool(object)
	case "EC2NodeClass":
		problems = append(j.images(subject, spec), j.userData(subject, spec)...)
	case "AKSNodeClass":
		problems = j.aksNodeClass(subject, spec)
	default:
		return []Problem{{Name: name, Unseen: fmt.Sprintf("the object on line %d is Karpenter's, and is no NodePool or NodeClass", object.ValueLine())}}
	}
	for _, path := range decidingFields {
		if field := templated(spec.Get(path)); field != nil {
			problems = append(problems, Problem{Line: field.Line, Unknown: filledIn})
		}
	}
	for i := range problems {
		problems[i].Kind, problems[i].Name = "nodeclass", name
	}
	return problems
}

// decidingFields are those of a NodeClass that are judged here.
var decidingFields = []string{"amiFamily", "amiSelectorTerms", "maxPods"}

const filledIn = "is filled in by a template"

// marker matches what sed or a person is to replace, as in <ZONE>, __ZONE__ and MY_ZONE.
var marker = regexp.MustCompile(`<[\w .-]+>|@\w+@|%[sdvq]|^[A-Z]*_[A-Z_]+$`)

// isUnfilled knows that EKS spells a capacity type like a marker.
func isUnfilled(text string) bool {
	return shell.HasPlaceholder(text) || marker.MatchString(text) && text != "ON_DEMAND"
}

// templated returns a node that a template fills in, at or below another.
func templated(node *lenientyaml.Node) *lenientyaml.Node {
	if node == nil || isUnfilled(node.Key) || isUnfilled(node.Value) {
		return node
	}
	for _, child := range node.List() {
		if child.IsAlias() || child.Key == "tags" || child.Key == "id" {
			continue
		} else if found := templated(child); found != nil {
			return found
		}
	}
	return nil
}

// every is whether a cloud's provider was seen, and each of its installs is sure to have a release that passes a test.
// The files may describe several clusters, and nothing tells which of them an object is for.
func (j Judge) every(cloud install.Cloud, test func(release string) bool) bool {
	seen := false
	for _, i := range j.Installs {
		if i.Cloud != cloud {
			continue
		}
		if release, ok := Release(i); !ok || i.Doubt != "" || !test(release) {
			return false
		}
		seen = true
	}
	return seen
}
