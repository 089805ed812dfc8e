// Package read is the first step of a diagnosis. It parses each line once, into who wrote it, when, and about which node and attempt.
package read

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// Source is lines in the order in which they were written: a file, or one condition, event or status.
type Source struct {
	Name  string
	Lines []*Line
	// Path is Name or, for a log that its file gives a title, Name/title.
	Path string
	// Order is the source's place in the bundle.
	Order int
	// Stated is whether the source is a condition, an event or a status.
	Stated bool
	// Final is whether it reports a failure that nothing will retry.
	Final bool

	// thinned is whether lines were dropped to bound its size, so that two in a row may have been far apart.
	thinned bool
}

// Line is one line of a Source.
type Line struct {
	Source *Source
	// Index is the line's place in Source.Lines, and Number its place in the original.
	Index, Number int
	// Count is how many like lines it stands for.
	Count int
	Text  string
	// Message is the text without what journald, syslog, the console and klog put before it.
	Message string
	// Time is zero if the line is not dated.
	Time time.Time
	// HasNoYear is set if the year of Time is a guess.
	HasNoYear bool
	Writer    Writer
	Level     Level
	// Node names the host, Node or claim that the line belongs to, if anything tells.
	Node string
	// Attempt rises with each start of kubelet and each boot. It compares only within a source.
	Attempt int
	// Step counts the lines that scripts had written to the source by then.
	Step int
	// Age is that of an event in kubectl's table, or zero. Restated is set on a file's line that was read as an event.
	Age      time.Duration
	Restated bool
	// Typed is set on a prompt with its command.
	Typed bool
	// Origin is the writer by where the line was found: its unit, its container, or the command typed above it. Writer goes by its wording too.
	Origin Writer
	// Survived is set on a line that its set-up plainly went on from.
	Survived bool

	header
	// command is the traced command whose output the line is.
	command *Line
}

// header is what a line's prefix says of its process.
type header struct {
	host, program, pid string
	klogFile, klogPID  string
	inContainer        bool
}

// Program is the name that the journal gives the line's process, or "".
func (l *Line) Program() string { return l.program }

// HasHost is whether a journal or an export says on which machine the line was written.
func (l *Line) HasHost() bool { return l.host != "" && l.Writer != Provisioner }

// Command returns the traced command whose output the line is, or nil.
func (l *Line) Command() *Line { return l.command }

// Distance is how many lines after this one a later line of its source was written. Lines that were dropped count.
func (l *Line) Distance(later *Line) int {
	if l.Source.thinned {
		return max(later.Index-l.Index, later.Number-l.Number)
	}
	return later.Index - l.Index
}

// ToEnd is the Distance to the source's last line.
func (l *Line) ToEnd() int { return l.Distance(l.Source.Lines[len(l.Source.Lines)-1]) }

// DroppedAfter is whether any line that followed this one in its source was dropped.
func (l *Line) DroppedAfter() bool { return l.ToEnd() > len(l.Source.Lines)-1-l.Index }

// Before returns what is kept of the n lines that precede this one in its source.
func (l *Line) Before(n int) []*Line {
	lines := l.Source.Lines[max(0, l.Index-n):l.Index]
	for len(lines) > 0 && lines[0].Distance(l) > n {
		lines = lines[1:]
	}
	return lines
}

// After returns what is kept of the n lines that follow this one in its source.
func (l *Line) After(n int) []*Line {
	lines := l.Source.Lines[l.Index+1 : min(len(l.Source.Lines), l.Index+1+n)]
	for len(lines) > 0 && l.Distance(lines[len(lines)-1]) > n {
		lines = lines[:len(lines)-1]
	}
	return lines
}

var statusHeading = regexp.MustCompile(`([\w@.-]+)\.service - `)

// StatusOf returns the unit whose `systemctl status` the line is part of, or "".
func (l *Line) StatusOf() string {
	const reach = 8
	for _, above := range slices.Backward(l.Before(reach)) {
		if m := statusHeading.FindStringSubmatch(above.Text); m != nil {
			return m[1]
		}
	}
	return ""
}

// IsCut is whether a pager or a terminal cut the line short.
func (l *Line) IsCut() bool {
	quotes := strings.Count(l.Message, `"`) - strings.Count(l.Message, `\"`)
	return strings.HasSuffix(l.Message, ">") || strings.HasSuffix(l.Message, "...") || strings.HasSuffix(l.Message, "…") || quotes%2 == 1 && !l.goesOn()
}

// goesOn is whether the line is followed by the rest of its entry.
func (l *Line) goesOn() bool {
	next := l.After(1)
	return len(next) == 1 && next[0].Writer == l.Writer && next[0].klogFile == "" && l.klogFile != ""
}

// Shape is the message without the words that hold a digit, so that the repeats of a line are equal.
func (l *Line) Shape() string {
	var shape strings.Builder
	for word := range strings.FieldsFuncSeq(l.Message, func(r rune) bool { return strings.ContainsRune(` "=/:,`, r) }) {
		if !strings.ContainsAny(word, "0123456789") {
			shape.WriteString(word)
		}
	}
	return shape.String()
}

// Between returns the time from one line to another, if both are dated by clocks that compare.
func Between(from, to *Line) (time.Duration, bool) {
	if from.Time.IsZero() || to.Time.IsZero() || isUptime(from.Time) != isUptime(to.Time) || isUptime(to.Time) && from.Source != to.Source {
		return 0, false
	}
	return to.Time.Sub(from.Time), true
}

// HasDate is whether the line's time is by the calendar, and not since the boot.
func (l *Line) HasDate() bool { return !l.Time.IsZero() && !isUptime(l.Time) }

// Level is how grave a line's writer holds it to be.
type Level uint8

// The levels.
const (
	// Unlevelled is a line that does not say.
	Unlevelled Level = iota
	// Setting is a line that only lists flags or settings.
	Setting
	// Info includes advice, such as a warning of kubeadm's preflight checks.
	Info
	Warning
	Error
	Fatal
)

// Writer is a set of kinds of program. A line has one.
type Writer uint16

// The writers.
const (
	Unknown Writer = 1 << iota
	Kubelet
	// Runtime is containerd, CRI-O or Docker.
	Runtime
	Systemd
	Kernel
	Kubeadm
	// Script is the output of whatever sets a node up: cloud-init, AKS's scripts, nodeadm, user data.
	Script
	// Trace is a shell's echo of a command, whose arguments may name errors that did not happen.
	Trace
	// Provisioner is Karpenter, Cluster API, an autoscaler or a cloud controller, and the cloud's own statuses.
	Provisioner
	// Cluster is a condition, an event or kubectl's output.
	Cluster
	// Pod is a pod's own log, and what kubelet and the runtime say about one pod.
	Pod
	// Other is any other program on the node.
	Other

	// OnMachine are the writers that show a machine at work.
	OnMachine = Kubelet | Runtime | Systemd | Kernel | Kubeadm | Script | Trace
	// Scripts are the writers of a node's set-up.
	Scripts = Kubeadm | Script | Trace
)
