package progress

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
)

const (
	// SettlesAfter is how long an error that healthy boots show too must last to count in full.
	SettlesAfter = 90 * time.Second
	// BootAllowance stands in where nothing dates an error: by this age a healthy machine is past it.
	BootAllowance = 5 * time.Minute
	// StartUpGrace is longer than a healthy kubelet takes to get its certificate and to reach its runtime.
	StartUpGrace = 10 * time.Second
	// retryGap is the longest pause between two tries of a client that is still failing.
	retryGap = time.Minute
	// survivedAfter is how many lines a script must write after an error to have gone on from it. Its retries and its own report take fewer.
	survivedAfter = 120
)

// Age is how long the machine has existed. It is zero when nothing says.
func (s *State) Age() time.Duration {
	if s.Host != nil && s.Host.UptimeSeconds > 0 {
		return time.Duration(s.Host.UptimeSeconds) * time.Second
	}
	var born time.Time
	if s.Instance != nil {
		born = s.Instance.Created
	}
	if claim := s.Claim(); born.IsZero() && claim != nil {
		born = claim.Created
		if c, _ := read.Condition(claim, "Launched"); c.Status == "True" && !c.Since.IsZero() {
			born = c.Since
		}
	}
	if born.IsZero() || !s.Live() {
		return 0
	}
	return s.CollectedAt.Sub(born)
}

// HeldSince is whether a state that began at the given time has outlasted a healthy boot's.
func (s *State) HeldSince(since time.Time) bool {
	if since.IsZero() || !s.Live() {
		return s.Age() >= BootAllowance
	}
	return s.CollectedAt.Sub(since) >= SettlesAfter
}

// Unsettled is whether an error is of a kind that may pass, and has not lasted yet.
func (s *State) Unsettled(o *match.Observation) bool {
	mayPass := o.Traits&rules.Transient != 0 || o.Strength == rules.Command
	// A set-up that was seen at work has outlived its own errors so far, and does not wait for other programs.
	if l := o.Last(); l != nil && !l.Source.Stated && s.Has(rules.Moving) && s.Provisioning().Running {
		if l.Writer == read.Unknown || s.OfOtherUnit(l) {
			return true
		}
		mayPass = mayPass || l.Writer == read.Script
	}
	return mayPass && !s.Lasted(o)
}

// Span returns the time between the earliest and the latest of some lines, if any is dated.
func Span(lines []*read.Line) (span time.Duration, dated bool) {
	i := slices.IndexFunc(lines, func(l *read.Line) bool { return !l.Time.IsZero() })
	if i < 0 {
		return 0, false
	}
	for _, l := range lines[i:] {
		gap, _ := read.Between(lines[i], l)
		span = max(span, gap)
	}
	return span, true
}

// Since returns for how long a line's source went on after it. It is zero if that is not known.
func (s *State) Since(l *read.Line) time.Duration {
	end := s.ends[l.Source].lastDated
	if end == nil {
		return 0
	}
	gap, _ := read.Between(l, end)
	return gap
}

// Lasted is whether a fault began long enough ago, and had not stopped when the evidence was taken.
func (s *State) Lasted(o *match.Observation) bool {
	last := o.Last()
	switch {
	// Once provisioning has given up, nothing will retry what it tripped over.
	case s.Has(rules.GaveUp) && !s.Has(rules.KubeletRunning) && !s.ScriptWentOn(last):
		return true
	case last == nil:
		return o.Lasted
	case last.Source.Stated:
		return last.Source.Final || s.HeldSince(last.Time)
	case s.endedScript(last):
		return true
	}
	span, dated := Span(o.Lines)
	switch {
	case !dated:
		const often = 3
		return o.Count() >= often && last.Distance(s.ends[last.Source].last) <= loopLength && s.Age() >= BootAllowance
	case !s.Live() || !o.First().HasDate():
		return span >= SettlesAfter
	}
	return s.Since(last) <= retryGap && s.Clock().Sub(o.First().Time) >= SettlesAfter
}

// ending returns the first report that provisioning gave up at or after a line, or nil.
func (s *State) ending(l *read.Line) *read.Line {
	for _, sighting := range s.bySource[l.Source] {
		if sighting.Shows&rules.GaveUp != 0 && sighting.Index >= l.Index {
			return sighting.Line
		}
	}
	return nil
}

// awaitedInVain is whether a fault ended kubelet, and kubeadm then gave up on it. systemd may have stopped restarting it minutes before.
func (s *State) awaitedInVain(o *match.Observation) bool {
	return o.Traits&(rules.Exits|rules.Transient) == rules.Exits && o.Last().Writer == read.Kubelet && s.Has(rules.KubeadmFailed)
}

// endedScript is whether provisioning gave up at a line, or just after it.
func (s *State) endedScript(l *read.Line) bool {
	return l.Writer&(read.Kubelet|read.Runtime|read.Pod) == 0 && s.ending(l) != nil && !s.ScriptWentOn(l)
}

var shellError = regexp.MustCompile(`^\S+: line \d+: `)

// reachedLaterStep reports that a script excused a line or got to the join after it, or that its shell tripped over a command some way on.
func (s *State) reachedLaterStep(l *read.Line) bool {
	const someWay = 3
	if l.Survived || l.Writer == read.Script && s.Follows(s.LastIn(l.Source, rules.AwaitsKubelet), l) {
		return true
	}
	commands := 0
	for _, later := range l.After(survivedAfter) {
		if later.Writer == read.Trace && !bookkeeping.MatchString(later.Message) || strings.HasPrefix(later.Message, "+ echo ") {
			commands++
		} else if shellError.MatchString(later.Message) {
			return commands >= someWay && s.ending(later) != nil && s.ending(later) == s.ending(l)
		}
	}
	return false
}

// ScriptWentOn reports that a script cannot have stopped at a line of its own.
func (s *State) ScriptWentOn(l *read.Line) bool {
	if l == nil || l.Writer&read.Scripts == 0 {
		return false
	}
	if s.reachedLaterStep(l) {
		return true
	}
	end := s.ending(l)
	if end == nil {
		end = s.ends[l.Source].last
	} else if s.shows(l, rules.ShellExited) {
		// A trap may print any amount. Only more commands show that it was another shell, whose end did no harm.
		commands := 0
		for _, later := range l.After(l.Distance(end)) {
			if later.Writer == read.Trace {
				commands += later.Count
			}
		}
		return commands > survivedAfter
	}
	return end.Step-l.Step > survivedAfter
}
