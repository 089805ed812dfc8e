// Package progress is the third step of a diagnosis. It works out how far a node's latest attempt got, and which faults it left behind.
package progress

import (
	"maps"
	"slices"
	"time"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// State is how far a node got.
type State struct {
	*read.Node
	// Shown is all that holds of the node's latest attempt.
	Shown rules.Marks
	// Loop is the line that a script keeps repeating, or nil.
	Loop *read.Line
	// Lapse is nil unless the node was not Ready at the last sight of it.
	Lapse *Lapse

	// stated is what the objects, the cloud and the probe show, as opposed to lines.
	stated    rules.Marks
	sightings []match.Sighting
	bySource  map[*read.Source][]match.Sighting
	// latest holds, for each mark, the sighting with the latest date.
	latest map[rules.Marks]match.Sighting
	// ends holds the last line of each source, and end the machine's last dated line.
	ends map[*read.Source]sourceEnd
	end  *read.Line
	// failing is where the latest attempt of kubelet's that failed begins, by source.
	failing map[*read.Source]*read.Line
}

type sourceEnd struct{ last, lastDated *read.Line }

// failures are the marks with which an attempt shows that it failed.
const failures = rules.KubeletExited | rules.RegistrationFailed | rules.NodeAbsent

// New works out a node's state from what its lines show.
func New(node *read.Node, found match.Result) *State {
	s := &State{
		Node: node, bySource: map[*read.Source][]match.Sighting{}, latest: map[rules.Marks]match.Sighting{},
		ends: map[*read.Source]sourceEnd{}, failing: map[*read.Source]*read.Line{},
	}
	s.findEnds()
	s.findFailingAttempts(found)
	s.sightings = withoutFalseJoins(found.Sightings, node.Live())
	for i, sighting := range s.sightings {
		// What another program reached, or the set-up on its way, says nothing of how far the join is.
		if sighting.Survived || s.OfOtherUnit(sighting.Line) {
			s.sightings[i].Shows &^= rules.Milestones&^rules.Booted.Implied() | rules.Refused
		}
	}
	var lastFailing *read.Line
	for _, start := range s.failing {
		if start.HasDate() && (lastFailing == nil || start.Time.After(lastFailing.Time)) {
			lastFailing = start
		}
	}
	for _, sighting := range s.sightings {
		s.index(sighting)
		// What an earlier kubelet achieved says nothing of the one that fails now.
		if sighting.Writer == read.Kubelet && (s.Follows(s.failing[sighting.Source], sighting.Line) || s.Follows(lastFailing, sighting.Line)) {
			s.Shown |= sighting.Shows & (rules.Booted.Implied() | ^rules.Milestones)
		} else {
			s.Shown |= sighting.Shows
		}
	}
	s.stated = statedMarks(node)
	s.Shown |= s.stated
	s.Loop = findLoop(node)
	s.Shown |= s.provisioningMarks()
	if s.neverReady() {
		s.Shown |= rules.NeverReady
	}
	s.Lapse = s.findLapse()
	return s
}

func (s *State) index(sighting match.Sighting) {
	s.bySource[sighting.Source] = append(s.bySource[sighting.Source], sighting)
	if !sighting.HasDate() || sighting.Weak {
		return
	}
	for mark := rules.Marks(1); mark <= rules.Initialized; mark <<= 1 {
		if known, ok := s.latest[mark]; sighting.Shows&mark != 0 && (!ok || sighting.Time.After(known.Time)) {
			s.latest[mark] = sighting
		}
	}
}

func (s *State) findEnds() {
	for _, l := range s.Lines {
		end := s.ends[l.Source]
		if end.last = l; !l.Time.IsZero() {
			end.lastDated = l
		}
		s.ends[l.Source] = end
		if l.HasDate() && l.Writer&(read.Kubelet|read.Scripts) != 0 && (s.end == nil || l.Time.After(s.end.Time)) {
			s.end = l
		}
	}
}

func (s *State) findFailingAttempts(found match.Result) {
	latest := map[*read.Source]int{}
	for _, sighting := range found.Sightings {
		if sighting.Shows&failures != 0 {
			latest[sighting.Source] = max(latest[sighting.Source], sighting.Attempt+1)
		}
	}
	for _, o := range found.Observations {
		if l := o.Last(); l.Writer == read.Kubelet && o.Cause.Stage != api.StageInitialize {
			latest[l.Source] = max(latest[l.Source], l.Attempt+1)
		}
	}
	for _, l := range s.Lines {
		if latest[l.Source] == l.Attempt+1 && s.failing[l.Source] == nil {
			s.failing[l.Source] = l
		}
	}
}

// withoutFalseJoins drops two reports that come whether or not the Node exists, where kubelet shows that it does not:
// kubelet judges its own readiness, and kubeadm declares the join once kubelet has its certificate.
func withoutFalseJoins(all []match.Sighting, live bool) []match.Sighting {
	unregistered := map[*read.Source]bool{}
	for _, sighting := range all {
		_, known := unregistered[sighting.Source]
		switch {
		case sighting.Shows&rules.RegistrationFailed != 0 || sighting.Shows&rules.NodeAbsent != 0 && !known:
			unregistered[sighting.Source] = true
		case sighting.Shows&(rules.Registered|rules.Ready|rules.Provisioned) == rules.Registered:
			unregistered[sighting.Source] = false
		}
	}
	doubted := live || slices.Contains(slices.Collect(maps.Values(unregistered)), true)
	var kept []match.Sighting
	for _, sighting := range all {
		if sighting.Shows&rules.Provisioned != 0 && doubted {
			sighting.Shows &^= rules.Registered
		}
		if sighting.Shows&rules.Ready == 0 || sighting.Writer == read.Cluster || !unregistered[sighting.Source] {
			kept = append(kept, sighting)
		}
	}
	return kept
}

// Has is whether the node shows any of the marks.
func (s *State) Has(marks rules.Marks) bool { return s.Shown&marks != 0 }

// Sightings returns the lines that show any of the marks, in the bundle's order.
func (s *State) Sightings(marks rules.Marks) []*read.Line {
	var lines []*read.Line
	for _, sighting := range s.sightings {
		if sighting.Shows&marks != 0 {
			lines = append(lines, sighting.Line)
		}
	}
	return lines
}

// LastIn returns the last line of a source that shows any of the marks, or nil.
func (s *State) LastIn(source *read.Source, marks rules.Marks) *read.Line {
	for _, sighting := range slices.Backward(s.bySource[source]) {
		if sighting.Shows&marks != 0 && !sighting.Weak {
			return sighting.Line
		}
	}
	return nil
}

// KubeletShows is whether a line of the latest kubelet's shows a mark, and no line that is not known to be earlier shows one that undoes it.
func (s *State) KubeletShows(mark, undoneBy rules.Marks) bool {
	var last *read.Line
	for _, sighting := range s.sightings {
		if sighting.Shows&mark != 0 && sighting.Shows&undoneBy == 0 && sighting.Writer == read.Kubelet && !sighting.Weak && (last == nil || !s.Follows(last, sighting.Line)) {
			last = sighting.Line
		}
	}
	return last != nil && s.Has(mark) && last.Attempt == s.ends[last.Source].last.Attempt &&
		!slices.ContainsFunc(s.Sightings(undoneBy), func(l *read.Line) bool { return !s.Follows(last, l) })
}

// FirstIn returns the first line of a line's source and attempt that shows any of the marks, or nil.
func (s *State) FirstIn(l *read.Line, marks rules.Marks) *read.Line {
	for _, sighting := range s.bySource[l.Source] {
		if sighting.Shows&marks != 0 && !sighting.Weak && sighting.Attempt == l.Attempt {
			return sighting.Line
		}
	}
	return nil
}

func (s *State) shows(l *read.Line, marks rules.Marks) bool {
	return slices.ContainsFunc(s.bySource[l.Source], func(sighting match.Sighting) bool { return sighting.Line == l && sighting.Shows&marks != 0 })
}

// Follows is whether one line is known to have been written after another. A nil line follows none.
func (s *State) Follows(later, earlier *read.Line) bool {
	if later == nil || later.Source == earlier.Source && later.Index <= earlier.Index {
		return false
	}
	gap, dated := read.Between(earlier, later)
	if later.Source == earlier.Source {
		// A saved file may be several pastes in any order. On a live node, only its clock can have gone back.
		return s.Live() || !dated || gap >= -time.Second
	}
	return dated && gap > 0
}

// statedMarks is how far the objects, the cloud and the probe say that the node got, and what kind of node it is.
func statedMarks(n *read.Node) rules.Marks {
	var shown rules.Marks
	note := func(mark rules.Marks, holds bool) {
		if holds {
			shown |= mark
		}
	}
	claim, p := n.Claim(), n.Provisioning()
	instance := evidence.Instance{}
	if n.Instance != nil {
		instance = *n.Instance
	}
	note(rules.Launched, read.IsTrue(claim, "Launched") || instance.Power == evidence.PowerRunning)
	note(rules.Booted, n.Host != nil || instance.Agent == evidence.AgentReady)
	note(rules.Provisioned, p.ExitCode != nil && *p.ExitCode == 0 || p.ExitCode == nil && p.CloudInit == "done" && !p.Running)
	note(rules.GaveUp, p.ExitCode != nil && *p.ExitCode != 0 || p.CloudInit == "error" && !p.Running)
	note(rules.Registered, read.IsTrue(claim, "Registered"))
	note(rules.Ready, read.IsTrue(claim, "NodeHealthy"))
	note(rules.Initialized, read.IsTrue(claim, "Initialized"))
	for _, node := range n.NodeObjects() {
		note(rules.Registered, !read.Predates(node, claim))
		note(rules.Ready, !read.Predates(node, claim) && read.IsTrue(node, "Ready"))
	}
	note(rules.Live, n.Live())
	note(rules.Probed, n.Host != nil && !n.Host.TextWithheld)
	return (shown | platformOf(n)).Implied()
}
