package progress

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Lapse shows that a node was not Ready at the last sight of it.
type Lapse struct {
	// Says is a sentence without its full stop and its time, such as "It has been NotReady".
	Says string
	// Since is zero if the evidence does not say.
	Since time.Time
	Proof match.Proof
	// Line is nil if the proof is no line.
	Line *read.Line
	// OfTable is set for a row of a table, which may be about any node.
	OfTable bool
}

// findLapse looks at what was measured, then at the objects, and then at the lines.
func (s *State) findLapse() *Lapse {
	if unit, measured := s.Unit("kubelet"); measured && unit.Active != "active" && s.Has(rules.Registered) {
		return &Lapse{Says: "Its kubelet is not running", Proof: match.Stated("probe", 0, fmt.Sprintf("kubelet.service is %s (%s)", unit.Active, unit.Sub))[0]}
	}
	if lapse := cmp.Or(s.objectLapse(), s.tableLapse()); lapse != nil {
		return lapse
	}
	for _, sign := range signs {
		// What kubelet logs before it has registered is no lapse.
		if lapse := s.lineLapse(sign); lapse != nil && (s.Has(rules.Registered) || sign.shows == rules.Doubt) {
			return lapse
		}
	}
	return nil
}

// readiness is an object's condition that says whether its node is Ready.
type readiness struct {
	evidence.Condition
	of *evidence.Object
}

// readinesses returns the conditions of the node's Nodes and of its Machine. Of several copies of an object, the latest counts.
func (s *State) readinesses() []readiness {
	var all []readiness
	for _, node := range s.NodeObjects() {
		if c, ok := read.Condition(node, "Ready"); ok {
			all = append(all, readiness{c, node})
		}
	}
	// A Machine has these conditions too while it has no Node, with other reasons.
	for _, conditionType := range []string{"NodeReady", "NodeHealthy"} {
		if c, _ := read.Condition(s.Claim(), conditionType); c.Status == "True" || slices.Contains([]string{"NodeNotReady", "NodeReadyUnknown", "NodeConditionsFailed"}, c.Reason) {
			all = append(all, readiness{c, s.Claim()})
			break
		}
	}
	latest := map[string]time.Time{}
	for _, r := range all {
		if r.Since.After(latest[r.of.Name]) {
			latest[r.of.Name] = r.Since
		}
	}
	return slices.DeleteFunc(all, func(r readiness) bool {
		return r.of.Name != "" && !r.Since.IsZero() && r.Since.Before(latest[r.of.Name])
	})
}

func (s *State) objectLapse() *Lapse {
	for _, r := range s.readinesses() {
		if r.Status == "True" || read.Predates(r.of, s.Claim()) && r.of.Kind == "Node" && len(s.NodeObjects()) > 1 {
			continue
		}
		lapse := &Lapse{Says: "It has been NotReady", Since: r.Since, Proof: match.Stated(read.SourceOf(*r.of), r.Line, read.ConditionText(r.Condition))[0]}
		if r.Status == "Unknown" {
			lapse.Says = "It has been unreachable"
		}
		return lapse
	}
	return nil
}

// tableLapse finds a row of kubectl's that is not ready, unless a later row, as of --watch, has the same node Ready.
func (s *State) tableLapse() *Lapse {
	ready := map[*read.Source]map[string]bool{}
	for _, sighting := range slices.Backward(s.sightings) {
		name, _, _ := strings.Cut(strings.TrimSpace(sighting.Message), " ")
		switch {
		case sighting.Shows&rules.ListedReady != 0:
			if ready[sighting.Source] == nil {
				ready[sighting.Source] = map[string]bool{}
			}
			ready[sighting.Source][name] = true
		case sighting.Shows&(rules.ListedNotReady|rules.ListedWaiting) != 0 && !ready[sighting.Source][name] && !sighting.Typed:
			return &Lapse{Says: "A node is listed as not ready", Proof: match.ProofOf(sighting.Line), Line: sighting.Line, OfTable: true}
		}
	}
	return nil
}

// sign is a kind of line that shows a node not to be Ready.
type sign struct {
	says string
	// shows are the marks of such a line, and endedBy those of one that shows it to be over.
	shows, endedBy rules.Marks
	// writers is zero for any.
	writers read.Writer
	// recurs is the longest pause between such lines while it lasts. It is zero for what is logged once.
	recurs time.Duration
	// grace is for how long after its end such lines may still come, from requests that were under way.
	grace time.Duration
	// mustFollow is for a line that every healthy node has too, before its end.
	mustFollow bool
}

var signs = []sign{
	{says: "Its kubelet has been stopped", shows: rules.KubeletStopped | rules.KubeletExited | rules.UnitDown, endedBy: rules.Registered},
	{says: "It has been NotReady", shows: rules.NotReady, endedBy: rules.Ready},
	{says: "Its kubelet has been unable to run pods", shows: rules.Unfit, endedBy: rules.Ready, recurs: 15 * time.Second},
	{
		says: "Its kubelet has been unable to report to the API server", shows: rules.CannotReport | rules.RequestFailed | rules.Refused,
		endedBy: rules.Registered, writers: read.Kubelet, recurs: retryGap, grace: StartUpGrace,
	},
	{says: "Its kubelet started again, and has been unregistered", shows: rules.Version, endedBy: rules.Registered, writers: read.Kubelet},
	{says: "It booted again, and has been unregistered", shows: rules.Rebooted, endedBy: rules.Registered, mustFollow: true},
	{says: "Its readiness has been in doubt", shows: rules.Doubt, endedBy: rules.Ready},
}

// lineLapse returns the first line of a run that nothing has ended.
func (s *State) lineLapse(sign sign) *Lapse {
	var lines []*read.Line
	ends := latestLines{inSource: map[*read.Source]*read.Line{}, inTable: map[string]*read.Line{}}
	for _, sighting := range s.sightings {
		switch {
		// What someone typed is no evidence.
		case sighting.Weak || sighting.Restated || sighting.Typed:
		case sighting.Shows&rules.UnitDown != 0 && sighting.StatusOf() != "kubelet":
		case sighting.Shows&sign.shows != 0 && (sign.writers == 0 || sighting.Writer&sign.writers != 0):
			lines = append(lines, sighting.Line)
		case sighting.Shows&sign.endedBy != 0:
			ends.add(sighting.Line)
		}
	}
	stated := s.readinesses()
	var run []*read.Line
	for _, l := range lines {
		if sign.mustFollow && !s.follows(l, ends) {
			continue
		}
		if !s.statedReadyAfter(stated, l) && !s.ended(l, ends, sign.grace) {
			run = append(run, l)
		}
	}
	if !slices.ContainsFunc(run, func(l *read.Line) bool { return sign.recurs == 0 || s.quietFor(l) <= sign.recurs }) {
		return nil
	}
	first := run[len(run)-1]
	for _, l := range slices.Backward(run) {
		// Lines that were folded into one stand for those between.
		if gap, dated := read.Between(l, first); dated && gap >= 0 && (sign.recurs == 0 || gap <= sign.recurs || first.Count > 1) {
			first = l
		}
	}
	lapse := &Lapse{Says: sign.says, Proof: match.ProofOf(first), Line: first}
	if first.HasDate() {
		lapse.Since = first.Time
	}
	return lapse
}

// latestLines holds the last of some lines by each measure: its place in a source, its date, and its age in a table of events.
type latestLines struct {
	inSource map[*read.Source]*read.Line
	inTable  map[string]*read.Line
	byDate   *read.Line
}

func (all *latestLines) add(l *read.Line) {
	all.inSource[l.Source] = l
	if known := all.inTable[l.Source.Name]; l.Age > 0 && (known == nil || l.Age <= known.Age) {
		all.inTable[l.Source.Name] = l
	}
	if l.HasDate() && (all.byDate == nil || l.Time.After(all.byDate.Time)) {
		all.byDate = l
	}
}

// ended is whether one of the ends came after a line, or so shortly before it that the line does not count.
func (s *State) ended(l *read.Line, ends latestLines, grace time.Duration) bool {
	if end := ends.inTable[l.Source.Name]; l.Age > 0 && end != nil {
		return end.Age < l.Age || end.Age == l.Age && end.Number > l.Number
	}
	// Within a source, the order tells more than a time in whole seconds.
	if end := ends.byDate; end != nil && l.HasDate() {
		if gap := end.Time.Sub(l.Time); gap > 0 || gap >= -grace && (grace > 0 || end.Source != l.Source) {
			return true
		}
	}
	return s.Follows(ends.inSource[l.Source], l)
}

// follows is whether a line is known to have come after the ends.
func (s *State) follows(l *read.Line, ends latestLines) bool {
	end := cmp.Or(ends.inSource[l.Source], ends.byDate)
	return end != nil && s.Follows(l, end)
}

// statedReadyAfter is whether an object has the node Ready, and is not known to be older than a line.
func (s *State) statedReadyAfter(stated []readiness, l *read.Line) bool {
	isOlder := func(c evidence.Condition) bool {
		// What kubectl prints of an object's past has no date.
		return l.Writer == read.Cluster && !l.HasDate() && l.Node != "" || l.HasDate() && !l.Time.After(c.Since.Add(StartUpGrace))
	}
	if c, _ := read.Condition(s.Claim(), "Initialized"); c.Status == "True" && isOlder(c) {
		return true
	}
	return slices.ContainsFunc(stated, func(r readiness) bool { return r.Status == "True" && (s.Live() || isOlder(r.Condition)) })
}

// quietFor is for how long the machine's logs went on after a line.
func (s *State) quietFor(l *read.Line) time.Duration {
	gap, _ := read.Between(l, cmp.Or(s.end, l))
	return max(gap, s.Since(l))
}
