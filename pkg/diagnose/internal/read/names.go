package read

import (
	"cmp"
	"net/netip"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/quote"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// names knows which names belong to one node: its host's, its Node's, its claim's and its machine's. Each maps toward the one that stands for all.
type names map[string]string

func (n names) resolve(name string) string {
	root := name
	for n[root] != "" {
		root = n[root]
	}
	for name != root {
		name, n[name] = n[name], root
	}
	return root
}

// link makes the names one node's. The first that is not empty stands for them, and is returned.
func (n names) link(all ...string) string {
	first := cmp.Or(all...)
	for _, name := range all {
		if from, to := n.resolve(name), n.resolve(first); name != "" && from != to {
			n[from] = to
		}
	}
	return first
}

// shortName is a name without its domain, which programs give or leave out as they like.
func shortName(name string) string {
	if _, err := netip.ParseAddr(name); err == nil {
		return name
	}
	name, _, _ = strings.Cut(strings.ToLower(name), ".")
	if name == "localhost" {
		return ""
	}
	return name
}

func machineName(providerID string) string {
	// A scale set's instances are only numbered.
	if name := path.Base(providerID); strings.Contains(name, "-") {
		return shortName(name)
	}
	return ""
}

// nameOf returns the name of an object that stands for one node, or "".
func nameOf(o evidence.Object) string {
	if o.Kind == "Node" || o.Kind == "NodeClaim" || strings.HasSuffix(o.Kind, "Machine") {
		return shortName(o.Name)
	}
	return ""
}

var (
	ownNode = regexp.MustCompile(`(?:register(?:ed)? node|[nN]ode)(?:" node=| with API server".* node=| )\\?"([\w.-]+)\\?"(?: not found| with API|$)|` +
		`register(?:ed)? node ([\w.-]+)$`)
	claimField  = regexp.MustCompile(`(?i)"(?:nodeclaim|machine)": ?(?:\{ ?"name": ?)?"([a-z0-9.-]+)"|\b(?:Azure|AWS)?Machine="(?:[\w-]+/)?([a-z0-9.-]+)"`)
	nodeField   = regexp.MustCompile(`(?i)"node": ?(?:\{ ?"name": ?)?"([a-z0-9.-]+)"|\bnode="([a-z0-9.-]+)"`)
	idField     = regexp.MustCompile(`"provider-id": ?"([^"]+)"`)
	drifted     = regexp.MustCompile(`(?i)drift`)
	renameLimit = 2 * time.Minute
)

// nameLines says whose each line of a file is.
func (n names) nameLines(source *Source) {
	n.linkRenamedHosts(source)
	var own []string
	byProcess := map[string]string{}
	for _, l := range source.Lines {
		switch {
		case l.Node != "":
		case l.Writer == Provisioner:
			// Drift is a fault of the pool, which shows across its claims.
			if !drifted.MatchString(l.Message) {
				l.Node = n.link(shortName(quote.Capture(claimField, l.Message)), shortName(quote.Capture(nodeField, l.Message)),
					machineName(quote.Capture(idField, l.Message)))
			}
		case l.Writer == Kubelet && (strings.Contains(l.Message, "register") || strings.Contains(l.Message, "not found")):
			if l.Node = n.link(shortName(l.host), shortName(quote.Capture(ownNode, l.Message))); l.host == "" && l.Node != "" {
				own, byProcess[l.klogPID] = append(own, l.Node), l.Node
			}
		default:
			l.Node = shortName(l.host)
		}
	}
	// A log without hosts is that of the node that its kubelet names, or else that one last named.
	current := cmp.Or(own...)
	delete(byProcess, "")
	var process string
	for _, l := range source.Lines {
		if l.host == "" && l.Writer == Kubelet {
			if l.klogPID != "" && l.klogPID != process {
				current, process = cmp.Or(byProcess[l.klogPID], current), l.klogPID
			}
			current = cmp.Or(l.Node, current)
			l.Node = current
		}
	}
}

// linkRenamedHosts joins a host that ends just as another begins: cloud-init names a machine while it boots.
func (n names) linkRenamedHosts(source *Source) {
	first, last := map[string]*Line{}, map[string]*Line{}
	for _, l := range source.Lines {
		first[l.host], last[l.host] = cmp.Or(first[l.host], l), l
	}
	registers := map[string]bool{}
	var previous *Line
	for _, l := range source.Lines {
		if l.host == "" {
			continue
		}
		if previous != nil && last[previous.host] == previous && first[l.host] == l && !registers[previous.host] && mayFollowRename(l) {
			if gap, dated := Between(previous, l); dated && gap >= 0 && gap <= renameLimit {
				n.link(shortName(l.host), shortName(previous.host))
			}
		}
		registers[l.host] = registers[l.host] || l.Writer == Kubelet && l.Level != Setting && !strings.Contains(l.Message, "config.yaml")
		previous = l
	}
}

// mayFollowRename is false for a line with which another machine's journal, or the log of its kubelet, begins.
func mayFollowRename(l *Line) bool {
	return l.Writer != Kubelet && !containsAny(l.Message, "Journal started", "Linux version ")
}

// shareNames gives a machine's unnamed lines to the one node that their file, or the nearest folder that names any, is about.
func (n names) shareNames(files []*Source) {
	const several = "*"
	owner := map[string]string{}
	for _, source := range files {
		for name := range machinesIn(source) {
			for place := range folders(source.Path) {
				if known := owner[place]; known != "" && known != n.resolve(name) {
					owner[place] = several
				} else {
					owner[place] = n.resolve(name)
				}
			}
		}
	}
	// With one machine, what is unnamed is weighed with it anyway, and need not be its own.
	if owner["."] != several {
		return
	}
	for _, source := range files {
		var name string
		for place := range folders(source.Path) {
			name = cmp.Or(name, owner[place])
		}
		for _, l := range source.Lines {
			if l.Node == "" && name != several && l.Writer&(Provisioner|Cluster) == 0 {
				l.Node = name
			}
		}
	}
}

// folders yields a path, and each folder above it up to ".".
func folders(name string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for place := path.Clean(strings.TrimLeft(name, "/")); yield(place) && place != "."; {
			place = path.Dir(place)
		}
	}
}
