package read

import (
	"regexp"
	"slices"
	"strings"
)

var joinUnit = regexp.MustCompile(`^(?:kubelet|containerd|crio|nodeadm-.*|cloud-.*|aks-node-controller|secure-tls-bootstrap)$`)

// OfOtherUnit reports a line from a unit that the probe found kubelet neither to require nor to wait for.
// kubeadm's words are part of the join, whichever unit runs it.
func (n *Node) OfOtherUnit(l *Line) bool {
	name, isJournal := strings.CutPrefix(l.Source.Name, "journal/")
	_, known := n.Unit(name)
	return isJournal && known && l.Writer != Kubeadm && !n.OfNeededUnit(l)
}

// OfNeededUnit reports a line from a unit of the join, or from one that the probe found kubelet to require or to wait for.
func (n *Node) OfNeededUnit(l *Line) bool {
	name, isJournal := strings.CutPrefix(l.Source.Name, "journal/")
	u, _ := n.Unit(name)
	return isJournal && (u.Required || u.BlocksKubelet || joinUnit.MatchString(name))
}

func (l *Line) origin(typed Writer) Writer {
	switch {
	case l.inContainer:
		return Pod
	case l.program != "":
		return writerOfProgram(l.program)
	}
	return typed
}

// preferOrigins gives back to pods and other units the lines that only read like those of the join.
// That needs a kubelet with a unit of its own, since elsewhere a container or a wrapper may be what runs the node.
func preferOrigins(files []*Source) {
	hasKubelet := func(source *Source) bool {
		return slices.ContainsFunc(source.Lines, func(l *Line) bool {
			return l.program != "" && (l.Origin == Kubelet || l.Origin == Systemd && strings.Contains(l.Message, "kubelet.service"))
		})
	}
	if !slices.ContainsFunc(files, hasKubelet) {
		return
	}
	for _, source := range files {
		for _, l := range source.Lines {
			// Any unit may be the one that runs kubeadm or a script.
			if l.Origin == Pod && l.Writer&OnMachine != 0 || l.Origin&(Other|Script) != 0 && l.Writer == Kubelet {
				l.Writer = l.Origin
			}
		}
	}
}
