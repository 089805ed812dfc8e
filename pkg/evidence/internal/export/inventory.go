package export

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Node is the last row that Container Insights' KubeNodeInventory has of a node.
type Node struct {
	Name string
	Line int
	// Ready is "True", "False" or "Unknown", and Since the time at which it became so, if the export says.
	Ready string
	Since time.Time

	seen time.Time
}

// ready reads a status, which lists the conditions that are true, as in "Ready,DiskPressure". It returns "" for another table's.
func (f *fields) ready() string {
	switch states := strings.Split(f.status, ","); {
	case slices.Contains(states, "Ready"):
		return "True"
	case slices.Contains(states, "Unknown"):
		return "Unknown"
	case slices.Contains(states, "NotReady"), f.hasStatus && f.readySince+f.kubeletVersion != "":
		return "False"
	}
	return ""
}

// addNode returns false for a row that is no node's status.
func (e *Export) addNode(f *fields, line int) bool {
	node := Node{Name: f.host, Line: line, Ready: f.ready(), Since: parseTime(f.readySince), seen: parseTime(f.time)}
	if node.Name == "" || node.Ready == "" {
		return false
	}
	at, known := e.nodeAt[node.Name]
	if !known {
		at, e.Nodes = len(e.Nodes), append(e.Nodes, node)
		e.nodeAt[node.Name], e.size = at, e.size+perRecord+len(node.Name)
	}
	// Of two rows that cannot be put in order, the one that is not Ready stands.
	if order := node.seen.Compare(e.Nodes[at].seen); !known || order > 0 || order == 0 && node.Ready != "True" {
		node.Since = cmp.Or(node.Since, node.seen)
		e.Nodes[at] = node
	}
	return true
}
