package progress

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
)

// Status is what has become of a fault.
type Status int

// The statuses, from the most alive.
const (
	// Current faults are still failing, or ended the node's set-up.
	Current Status = iota
	// Stopped faults no longer show, though nothing proves the node past them.
	Stopped
	// Survived faults are failed commands that their script went on from. They matter only as the origin of a later fault.
	Survived
	// Void faults are disproved.
	Void
)

// Standing is a fault's status, with the reason for any but Current.
type Standing struct {
	Status Status
	Why    string
}

// Assess tells what has become of a fault.
func (s *State) Assess(o *match.Observation) Standing {
	for _, test := range []struct {
		status Status
		why    func(*match.Observation) string
	}{
		{Void, s.passedLater}, {Void, s.disproved}, {Void, s.harmlessToJoined}, {Void, s.partOfSetUp}, {Survived, s.survived}, {Stopped, s.stopped},
	} {
		if why := test.why(o); why != "" {
			return Standing{test.status, why}
		}
	}
	return Standing{}
}

// passedLater finds a line that shows the blocked milestone after the fault's last.
func (s *State) passedLater(o *match.Observation) string {
	last := o.Last()
	if last == nil {
		return ""
	}
	passed := func(sighting match.Sighting) string {
		return fmt.Sprintf("The node got past it: a later line (%s:%d) shows the milestone %s.", sighting.Source.Name, sighting.Number,
			furthest(sighting.Shows&o.Blocks))
	}
	for _, sighting := range s.bySource[last.Source] {
		if sighting.Shows&o.Blocks != 0 && s.Follows(sighting.Line, last) && s.overcomes(sighting, o) {
			return passed(sighting)
		}
	}
	for mark := rules.Marks(1); mark <= o.Blocks; mark <<= 1 {
		if sighting, ok := s.latest[mark&o.Blocks]; ok && sighting.Source != last.Source && s.Follows(sighting.Line, last) {
			return passed(sighting)
		}
	}
	return ""
}

func furthest(marks rules.Marks) rules.Marks {
	for marks&(marks-1) != 0 {
		marks &= marks - 1
	}
	return marks
}

// overcomes is whether a later sighting of the same source is good evidence against a fault.
func (s *State) overcomes(sighting match.Sighting, o *match.Observation) bool {
	const soonest, latest, steady = 5 * time.Second, 6 * time.Hour, 30 * time.Second
	last := o.Last()
	gap, dated := read.Between(last, sighting.Line)
	switch {
	case sighting.Weak:
		return dated && gap >= soonest && gap <= latest && o.Traits&rules.Transient != 0
	case o.Traits&rules.Exits == 0 || last.Writer != read.Kubelet:
		return true
	// kubelet's other threads log on while it exits.
	case sighting.Attempt == last.Attempt && (last.Level == read.Fatal || s.shows(last, rules.KubeletExited)) &&
		(dated && gap < soonest || sighting.Index <= last.Index+2):
		return false
	}
	// An attempt that has only got as far as the one that failed may yet fail alike.
	before := s.FirstIn(last, o.Blocks)
	return before == nil || before.Index > last.Index || sighting.Shows&rules.Ready != 0 || s.Since(sighting.Line) >= steady
}

// disproved is for what holds whenever the fault's line was written.
func (s *State) disproved(o *match.Observation) string {
	last := o.Last()
	switch {
	case o.Cause.Stage == api.StageLaunch && (s.Host != nil || s.Writers&(read.OnMachine&^read.Scripts) != 0):
		return "The machine runs, so its launch did not fail."
	case o.Blocks&rules.Initialized.Implied() != 0 && s.stated&rules.Initialized != 0:
		return "The claim is initialized."
	case o.Cause.Stage == api.StageInitialize && s.Rebooting():
		return "Karpenter is rebooting the node."
	case o.Cause.Stage == api.StageBoot && o.Traits&rules.Replaceable != 0 && s.Has(rules.Initialized):
		return "The claim initialized, and the end of a machine that has served is no failed join."
	case last == nil:
		return ""
	case o.Blocks&rules.Ready.Implied() != 0 && s.stated&rules.Ready != 0 && !last.Source.Stated && last.Writer != read.Cluster && s.isEarlierThanState(last):
		return "The Node is Ready."
	case o.Blocks&rules.Registered.Implied() != 0 && read.IsTrue(s.Claim(), "Registered") && o.Traits&rules.Exits == 0:
		return "The claim is registered."
	case o.Blocks&rules.Connected.Implied()&^rules.Booted.Implied() != 0 && s.APIServerAnswers() && last.HasDate() && s.Clock().Sub(last.Time) > retryGap:
		return "It has stopped, and the probe's own request got an answer."
	}
	return ""
}

// isEarlierThanState is whether a line can be older than the objects. Saved ones may come from before the node broke, or from another.
func (s *State) isEarlierThanState(l *read.Line) bool {
	return s.Live() || l.Node != "" || l.Writer != read.Kubelet
}

// harmlessToJoined is for faults that block a milestone which the node's latest attempt has reached, in whichever order they showed.
func (s *State) harmlessToJoined(o *match.Observation) string {
	const why = "The node joined, and nodes that work print this too."
	if !s.Has(rules.Registered) || o.Blocks&s.Shown == 0 || o.Cause.Stage == api.StageLaunch {
		return ""
	}
	last, transient := o.Last(), o.Traits&rules.Transient != 0
	if o.Strength >= rules.Command && (o.Traits&rules.Exits == 0 || transient) || last == nil && transient {
		return why
	}
	if last == nil {
		return ""
	}
	var harmless bool
	switch join := s.FirstIn(last, rules.Registered); {
	case join != nil:
		// Requests that were under way when the node got its credentials still fail, but only for a moment.
		wait, _ := read.Between(join, last)
		harmless = transient && (o.Traits&rules.Permanent == 0 && !s.cutOff(o) || wait < StartUpGrace) || s.kubeletOutlived(o, join)
	case s.Live():
		harmless = o.Traits&rules.Exits == 0
	// Saved files may show a node that joined once and fails now, or another node.
	case transient || last.Writer&read.Scripts != 0:
		harmless = s.LastIn(last.Source, failures|rules.RequestFailed|rules.Refused|rules.GaveUp) == nil
	}
	if harmless {
		return why
	}
	return ""
}

// cutOff is whether a node that registered, and never showed Ready, fails without pause from then until its log ends.
func (s *State) cutOff(o *match.Observation) bool {
	const often = 10
	join := s.LastIn(o.Last().Source, rules.Registered)
	since := slices.DeleteFunc(slices.Clone(o.Lines), func(l *read.Line) bool { return !s.Follows(l, join) })
	span, _ := Span(since)
	return !s.Has(rules.Ready) && o.Cause.Stage == api.StageNetwork && len(since) >= often && span >= SettlesAfter && s.Since(o.Last()) <= StartUpGrace
}

// kubeletOutlived is whether the kubelet that joined became Ready and still runs. A script's error, or a fault that would have ended it, then did no harm.
func (s *State) kubeletOutlived(o *match.Observation, join *read.Line) bool {
	last := o.Last()
	exit := s.LastIn(last.Source, rules.KubeletExited)
	if last.Writer == read.Kubelet || !s.Has(rules.Ready) || exit != nil && s.Follows(exit, join) {
		return false
	}
	return last.Writer == read.Script && !s.Has(rules.GaveUp) ||
		o.Traits&rules.Exits != 0 && slices.ContainsFunc(last.Source.Lines, func(l *read.Line) bool { return l.Writer == read.Kubelet && s.Follows(l, o.First()) })
}

// partOfSetUp is for what a set-up that still gets further prints on its way.
func (s *State) partOfSetUp(o *match.Observation) string {
	// A saved log does not say whether its script still runs, unless it ends in a loop.
	running := s.Has(rules.Provisioning) || s.Loop != nil && !s.Has(rules.GaveUp|rules.Provisioned)
	if running && o.Strength == rules.Symptom || s.Has(rules.Moving) && s.Unsettled(o) {
		return "The machine is still being set up, and healthy ones print this on their way."
	}
	if o.Strength == rules.Symptom && o.Cause.Stage == api.StageKubelet && s.Writers&read.Kubeadm != 0 && !s.Has(rules.Provisioned) {
		return "Every kubeadm node shows this until its join has succeeded."
	}
	return ""
}

// survived is for a script's errors, which it may retry or ignore.
func (s *State) survived(o *match.Observation) string {
	last := o.Last()
	mayPass := o.Strength == rules.Command || o.Traits&rules.Transient != 0 && last != nil && last.Writer&read.Scripts != 0
	switch {
	case last == nil || !mayPass && !s.reachedLaterStep(last):
	case s.ScriptWentOn(last):
		return "The script went on from there."
	case !s.Has(rules.GaveUp) && (s.Has(rules.Provisioned) && o.Cause.Stage == api.StageProvision || s.Has(rules.KubeletRunning) && o.Strength == rules.Command):
		return "The set-up went on from there, and did not fail."
	case o.Traits&rules.Transient != 0 && s.quietInBusyLog(last):
		return "It stopped, and the log goes on without it."
	}
	return ""
}

// quietInBusyLog is whether a log goes on for minutes after a line. In an excerpt, a gap may only be what was left out.
func (s *State) quietInBusyLog(l *read.Line) bool {
	const busy = 200
	return s.Since(l) > 2*retryGap && l.Distance(s.ends[l.Source].last) > busy && !s.endedScript(l)
}

// stopped is for errors that would recur if their fault were still there.
func (s *State) stopped(o *match.Observation) string {
	last := o.Last()
	if last == nil || last.Source.Stated || s.endedScript(last) {
		return ""
	}
	if start := s.failing[last.Source]; last.Writer == read.Kubelet && start != nil && start.Attempt != last.Attempt && s.Follows(start, last) {
		return "It belongs to an earlier start of kubelet."
	}
	if quiet, dated := read.Between(last, cmp.Or(s.end, last)); dated && quiet > 2*retryGap && o.Traits&(rules.Transient|rules.Exits) != 0 && !s.awaitedInVain(o) {
		return fmt.Sprintf("It last showed %s before the evidence ends.", quiet.Round(time.Second))
	}
	return ""
}
