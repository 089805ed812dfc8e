package progress

import (
	"slices"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
)

// Joined is whether the evidence shows a node that joined, and that was Ready at the last sight of it.
func (s *State) Joined() bool {
	if s.Lapse != nil {
		return false
	}
	if claim := s.Claim(); read.HasCondition(claim, "Launched", "Registered", "Initialized") {
		if ready, _ := read.Condition(claim, "Ready"); ready.Status == "False" || strings.Contains(ready.Message, "=False") {
			return false
		}
		return read.IsTrue(claim, "Initialized") ||
			!s.Live() && read.IsTrue(claim, "Registered") && !read.HasCondition(claim, "Initialized") && s.Has(rules.Ready)
	}
	for source := range s.bySource {
		failure, join := s.LastIn(source, rules.RegistrationFailed|rules.KubeletExited|rules.KubeadmFailed), s.LastIn(source, rules.Registered)
		if failure != nil && (join != nil && s.Follows(failure, join) || join == nil && !s.joinedAfter(failure)) {
			return false
		}
	}
	// The cluster and a provisioner always say when a node is Ready. A machine's own logs may end at the registration.
	ownWord := slices.ContainsFunc(s.Sightings(rules.Registered), func(l *read.Line) bool { return l.Writer&(read.Cluster|read.Provisioner) == 0 })
	return s.Has(rules.Ready) || s.Has(rules.Registered) && ownWord && len(s.NodeObjects()) == 0 && !s.Has(rules.NeverReady) && !s.waitIsUnknown()
}

// OnlyListedReady is whether all that the evidence shows of any node is a list in which every one is Ready.
func (s *State) OnlyListedReady() bool {
	return s.Has(rules.ListedReady) && s.Lapse == nil && len(s.Objects) == 0 && s.Writers&(read.OnMachine|read.Provisioner) == 0
}

// neverReady is whether a new Node's kubelet logs its conditions, and goes on for a minute without logging Ready.
func (s *State) neverReady() bool {
	return slices.ContainsFunc(s.joinsAwaitingReady(), func(join *read.Line) bool {
		waited, _ := read.Between(join, s.latestSince(join))
		return waited >= time.Minute
	})
}

// waitIsUnknown is whether the lines that would show how long a new Node has waited to become Ready were dropped.
func (s *State) waitIsUnknown() bool {
	return slices.ContainsFunc(s.joinsAwaitingReady(), func(join *read.Line) bool { return s.latestSince(join).DroppedAfter() })
}

// joinsAwaitingReady returns each source's first registration of a new Node whose kubelet would have logged Ready, and has not.
func (s *State) joinsAwaitingReady() []*read.Line {
	joins := s.Sightings(rules.Registered)
	if !s.Has(rules.LogsConditions) || !s.Has(rules.Registered) || s.Has(rules.Ready) ||
		slices.ContainsFunc(joins, func(l *read.Line) bool { return strings.Contains(l.Message, "previously") }) {
		return nil
	}
	joins = slices.DeleteFunc(joins, func(l *read.Line) bool { return l.Writer != read.Kubelet })
	joins = slices.CompactFunc(joins, func(a, b *read.Line) bool { return a.Source == b.Source })
	// A pod that kubelet is given shows a Node too, but not a new one.
	return slices.DeleteFunc(joins, func(l *read.Line) bool { return !strings.Contains(l.Message, "registered") })
}

// latestSince returns the latest of a line, kubelet's lines in its source, and that source's end.
// The end alone will not do, since a file may be several logs in a row.
func (s *State) latestSince(first *read.Line) *read.Line {
	latest, end := first, s.ends[first.Source].lastDated
	for _, l := range first.Source.Lines[first.Index:] {
		if gap, dated := read.Between(latest, l); dated && gap >= 0 && (l.Writer == read.Kubelet || l == end) {
			latest = l
		}
	}
	return latest
}

// joinedAfter is whether another source shows the node joining after a failure.
func (s *State) joinedAfter(failure *read.Line) bool {
	join, ok := s.latest[rules.Registered]
	return ok && s.Follows(join.Line, failure) || s.stated&rules.Ready != 0 && s.isEarlierThanState(failure)
}
