package read

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Node is the evidence about one node.
type Node struct {
	// Name is empty for evidence that names no node.
	Name string
	// Lines are in the order of their sources, and then as written.
	Lines    []*Line
	Objects  []evidence.Object
	Instance *evidence.Instance
	Host     *evidence.Host
	// Writers are those of all its lines.
	Writers Writer

	// CollectedAt is zero unless the evidence was collected from a node that may still join.
	CollectedAt time.Time
	Provider    *evidence.Provider
	Gaps        []evidence.Gap
	// Wrapped holds the files whose lines a terminal or a chat had broken.
	Wrapped []evidence.File
}

// Live is whether the evidence was collected from a node that may still join.
func (n *Node) Live() bool { return !n.CollectedAt.IsZero() }

// Clock is the time of collection, by the clock that stamps the node's logs.
func (n *Node) Clock() time.Time {
	if n.Host != nil && !n.Host.Clock.IsZero() {
		return n.Host.Clock
	}
	return n.CollectedAt
}

// IsMachine is whether the evidence comes from a machine, and not only from the cluster or a provisioner.
func (n *Node) IsMachine() bool {
	return n.Writers&OnMachine != 0 || n.Host != nil || n.Instance != nil
}

// With returns the node together with more evidence.
func (n *Node) With(others ...*Node) *Node {
	all := *n
	for _, other := range others {
		all.Lines, all.Objects = slices.Concat(all.Lines, other.Lines), slices.Concat(all.Objects, other.Objects)
		all.Instance, all.Host, all.Writers = cmp.Or(all.Instance, other.Instance), cmp.Or(all.Host, other.Host), all.Writers|other.Writers
	}
	slices.SortFunc(all.Lines, Order)
	return &all
}

// Order compares lines by their place in the bundle.
func Order(a, b *Line) int {
	return cmp.Or(cmp.Compare(a.Source.Order, b.Source.Order), cmp.Compare(a.Index, b.Index))
}

func (n *Node) add(l *Line) {
	n.Lines = append(n.Lines, l)
	n.Writers |= l.Writer
}

// Evidence is a bundle, sorted by node.
type Evidence struct {
	// Named are in the order in which the bundle first shows them.
	Named []*Node
	// Machine and Cluster hold what names no node: from a machine or an unknown writer, and from the cluster or a provisioner.
	Machine, Cluster *Node
}

// Bundle parses a bundle, and leaves it as it is.
func Bundle(b *evidence.Bundle) Evidence {
	known := names{}
	files, own := parseFiles(b, known)
	sources, collected := slices.Clone(files), collectedName(b, files, known)

	var objects []namedObject
	for _, o := range b.Objects {
		name := known.link(nameOf(o), machineName(o.ProviderID))
		if o.Source == "" {
			name = known.link(collected, name)
		}
		objects = append(objects, namedObject{name, o})
		sources = append(sources, named(name, conditionSources(o)...)...)
	}
	places := linesByPlace(files, b.Events)
	for _, e := range b.Events {
		if own[e.Source][e.Line] || ownMessage.MatchString(e.Message) {
			continue
		}
		name := collected
		if e.Source != "" {
			name = cmp.Or(shortName(e.Regarding), places[place{e.Source, e.Line}])
		}
		sources = append(sources, named(name, eventSource(e))...)
	}
	sources = append(sources, named(collected, statusSources(b.Instance)...)...)

	blank := Node{CollectedAt: b.CollectedAt, Provider: b.Provider, Gaps: b.Gaps}
	blank.Wrapped = slices.DeleteFunc(slices.Clone(b.Files), func(f evidence.File) bool { return f.WrappedAt == 0 })
	supplyYears(sources, (&Node{CollectedAt: b.CollectedAt, Host: b.Host}).Clock())
	g := grouping{Evidence: Evidence{Machine: new(blank), Cluster: new(blank)}, blank: blank, known: known, byName: map[string]*Node{}}
	g.linkAKSClaims(sources, objects)
	if b.Instance != nil || b.Host != nil {
		machine := g.node(collected, g.Machine)
		machine.Instance, machine.Host = b.Instance, b.Host
	}
	g.addSources(sources)
	for _, o := range objects {
		node := g.node(o.name, g.Cluster)
		node.Objects = append(node.Objects, o.Object)
	}
	return g.Evidence
}

type namedObject struct {
	name string
	evidence.Object
}

// parseFiles also returns the numbers of the lines that we wrote, by file.
func parseFiles(b *evidence.Bundle, known names) ([]*Source, map[string]map[int]bool) {
	objects := map[string][]evidence.Object{}
	for _, o := range b.Objects {
		objects[o.Source] = append(objects[o.Source], o)
	}
	var files []*Source
	own := map[string]map[int]bool{}
	for _, file := range b.Files {
		own[file.Name] = ownLines(file.Lines)
		inFile := objects[file.Name]
		slices.SortStableFunc(inFile, func(a, b evidence.Object) int { return cmp.Compare(a.Line, b.Line) })
		leftOut := maps.Clone(own[file.Name])
		// The text of a list on one line cannot be told apart by node, so its objects speak for it.
		for i := 1; i < len(inFile); i++ {
			if inFile[i].Line == inFile[i-1].Line && nameOf(inFile[i]) != nameOf(inFile[i-1]) {
				leftOut[inFile[i].Line] = true
			}
		}
		files = append(files, parseFile(file, leftOut, !b.CollectedAt.IsZero() && collectedFile.MatchString(file.Name))...)
	}
	preferOrigins(files)
	for _, source := range files {
		markSurvived(source)
		countAttempts(source)
		followScripts(source)
		assignObjects(source, objects[source.Name])
		known.nameLines(source)
	}
	nameByFolder(files)
	known.shareNames(files)
	return files, own
}

// Collected names a node whose bundle has no subject.
const Collected = "this node"

// collectedName names the node that a live bundle was collected for, and gives it the files that were read on it.
func collectedName(b *evidence.Bundle, files []*Source, known names) string {
	if b.CollectedAt.IsZero() && b.Host == nil {
		return ""
	}
	_, subject, _ := strings.Cut(b.Subject, "/")
	name := cmp.Or(shortName(subject[strings.LastIndex(subject, "/")+1:]), Collected)
	// Someone may have put files of their own beside a saved bundle.
	mixed := slices.ContainsFunc(files, isCollected)
	for _, source := range files {
		if !mixed || isCollected(source) {
			for _, l := range source.Lines {
				l.Node = known.link(name, l.Node)
			}
		}
	}
	return name
}

var collectedFile = regexp.MustCompile(`^(?:console$|journal/|/var/|/etc/|/usr/)`)

func isCollected(source *Source) bool { return collectedFile.MatchString(source.Name) }

func named(name string, sources ...*Source) []*Source {
	for _, source := range sources {
		for _, l := range source.Lines {
			l.Node = name
		}
	}
	return sources
}

type place struct {
	source string
	number int
}

// linesByPlace returns the node of each line that an event was read from. Such a line is the cluster's.
func linesByPlace(files []*Source, events []evidence.Event) map[place]string {
	nodes := map[place]string{}
	for _, e := range events {
		nodes[place{e.Source, e.Line}] = shortName(e.Regarding)
	}
	for _, source := range files {
		for _, l := range source.Lines {
			if regarding, isEvent := nodes[place{source.Name, l.Number}]; isEvent {
				l.Node, l.Writer, l.Restated = cmp.Or(regarding, l.Node), writerOfEvent(l.Message), true
				nodes[place{source.Name, l.Number}] = l.Node
			}
		}
	}
	return nodes
}

// grouping sorts evidence by node.
type grouping struct {
	Evidence
	blank  Node
	known  names
	byName map[string]*Node
}

// node returns the node of a name, or the one for what is unnamed.
func (g *grouping) node(name string, unnamed *Node) *Node {
	if name == "" {
		return unnamed
	}
	name = g.known.resolve(name)
	if g.byName[name] == nil {
		node := new(g.blank)
		node.Name, g.byName[name], g.Named = name, node, append(g.Named, node)
	}
	return g.byName[name]
}

func (g *grouping) addSources(sources []*Source) {
	for order, source := range sources {
		source.Order = order
		for _, l := range source.Lines {
			if l.Writer&(Provisioner|Cluster) != 0 {
				g.node(l.Node, g.Cluster).add(l)
			} else {
				g.node(l.Node, g.Machine).add(l)
			}
		}
	}
}

// linkAKSClaims joins each claim with its VM, which Karpenter's Azure provider names after it.
func (g *grouping) linkAKSClaims(sources []*Source, objects []namedObject) {
	all := map[string]bool{}
	for _, o := range objects {
		all[o.name] = true
	}
	for _, source := range sources {
		for _, l := range source.Lines {
			all[l.Node] = true
		}
	}
	for name := range all {
		if claim, ok := strings.CutPrefix(name, "aks-"); ok && all[claim] {
			g.known.link(name, claim)
		}
	}
}
