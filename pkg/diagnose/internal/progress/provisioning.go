package progress

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	// stalledAfter is how long provisioning may write nothing and still count as moving. A driver build is silent for minutes.
	stalledAfter = 5 * time.Minute
	// kubeletAllowance takes its place once all that is left to do is to wait for kubelet.
	kubeletAllowance = 30 * time.Second
)

// provisioningMarks says whether the machine is being created or set up, and whether that gets any further.
func (s *State) provisioningMarks() rules.Marks {
	p := s.Provisioning()
	busy := s.Instance != nil && (s.Instance.Busy || s.Instance.Power == evidence.PowerStarting)
	switch {
	case s.Has(rules.GaveUp) || p.ExitCode != nil || !p.Running && p.CloudInit != "running" && !busy:
		return 0
	case s.Loop != nil || s.Idle() >= stalledAfter || s.Has(rules.AwaitsKubelet) && !s.Has(rules.Registered|rules.Provisioned) && s.Idle() >= kubeletAllowance:
		return rules.Provisioning
	}
	return rules.Provisioning | rules.Moving
}

// Idle is for how long provisioning has written nothing. It is zero if that is not known.
func (s *State) Idle() time.Duration {
	if idle := s.Provisioning().IdleSeconds; idle != nil {
		return time.Duration(*idle) * time.Second
	}
	return 0
}

const (
	// loopRounds is how often a line must have recurred for its script to be in a loop.
	loopRounds = 5
	// loopLength is the most lines that one round takes.
	loopLength = 50
)

var (
	// waiting is what tells a retry from a download's or a build's count of its progress.
	waiting = regexp.MustCompile(`(?i)^\++ sleep |retry|retries|attempt|waiting|try(?:ing)? again|error|fail|timed out|refused|could not|cannot|unable`)
	// bookkeeping is the trace of a loop's own arithmetic.
	bookkeeping = regexp.MustCompile(`^\++ (?:'?\[|\(\(|test |local |return|sleep |date\b|echo |true|false|:|for |seq |shift|continue|` +
		`check_cse_timeout|\w+(?:\[\w*\])?\+?=)`)
	fileTest = regexp.MustCompile(`^\++ (?:'?\[+'?|test) (?:'?!'? )?-[bdefsSx] `)
)

// IsStep is whether a line traces something that a script does or asks of the machine, and not only its own arithmetic.
func IsStep(l *read.Line) bool {
	return l.Writer == read.Trace && (!bookkeeping.MatchString(l.Message) || fileTest.MatchString(l.Message))
}

// findLoop returns the line that a script keeps repeating to the end of its log, or nil.
func findLoop(node *read.Node) *read.Line {
	var script []*read.Line
	for i, l := range node.Lines {
		if l.Writer&read.Scripts != 0 && !l.Source.Stated {
			script = append(script, l)
		}
		if i+1 == len(node.Lines) || node.Lines[i+1].Source != l.Source {
			if loop := loopOf(script); loop != nil {
				return loop
			}
			script = script[:0]
		}
	}
	return nil
}

// loopOf looks at the lines since the last one that said something new.
func loopOf(script []*read.Line) *read.Line {
	counts := map[string]int{}
	for _, l := range script {
		counts[l.Shape()] += l.Count
	}
	var tail []*read.Line
	var repeated int
	for _, l := range slices.Backward(script) {
		if counts[l.Shape()] < loopRounds || repeated >= loopRounds*loopLength {
			break
		}
		tail, repeated = append(tail, l), repeated+l.Count
	}
	inTail := map[string]int{}
	for _, l := range tail {
		inTail[l.Shape()] += l.Count
	}
	recurs := func(l *read.Line) bool { return inTail[l.Shape()] >= loopRounds-1 }
	pause := slices.IndexFunc(tail, func(l *read.Line) bool { return recurs(l) && waiting.MatchString(l.Message) })
	if pause < 0 {
		return nil
	}
	if work := slices.IndexFunc(tail, func(l *read.Line) bool {
		return recurs(l) && l.Writer == read.Trace && !bookkeeping.MatchString(l.Message)
	}); work >= 0 {
		return tail[work]
	}
	if test := slices.IndexFunc(tail, func(l *read.Line) bool { return recurs(l) && IsStep(l) }); test >= 0 {
		return tail[test]
	}
	return tail[pause]
}

// UserDataJoins is whether cloud-init's user data is seen to be the set-up: it has run kubeadm, or is still under way.
func (s *State) UserDataJoins() (runs bool) {
	for _, l := range s.Lines {
		if l.Writer == read.Kubeadm && l.OfSetUp() && (l.Program() == "" || l.Program() == "cloud-init") {
			return !s.Has(rules.Provisioned)
		}
		if l.Program() == "cloud-init" {
			runs = l.Writer == read.Trace || runs && !strings.HasPrefix(l.Message, "Cloud-init v. ")
		}
	}
	return runs && !s.Has(rules.GaveUp|rules.Provisioned)
}
