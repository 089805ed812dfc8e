package read

import (
	"regexp"
	"slices"
	"strings"
)

var (
	joinStart = regexp.MustCompile(`^(?:\++ \S*kubeadm join|\[(?:preflight|discovery|kubelet-start)\] )`)
	leaving   = regexp.MustCompile(`^\++ (?:false$|(?:exit|return) [1-9])`)
)

// markSurvived finds the lines that a set-up plainly went on from: all before its first kubeadm, and those that "|| true" excused.
// However such a line reads, it is the script's, and neither kubelet's nor systemd's.
func markSurvived(source *Source) {
	setUp := slices.DeleteFunc(slices.Clone(source.Lines), func(l *Line) bool { return !l.OfSetUp() })
	survive := func(lines []*Line, next *Line) {
		for _, l := range lines {
			if l.program == next.program && l.host == next.host && l.Writer != Kubeadm {
				if l.Survived = true; l.Writer != Trace {
					l.Writer = Script
				}
			}
		}
	}
	if start := slices.IndexFunc(setUp, func(l *Line) bool { return joinStart.MatchString(l.Message) }); start > 0 {
		survive(setUp[:start], setUp[start])
	}
	traced, output := map[string]bool{}, 0
	for i, l := range setUp {
		if l.Writer != Trace {
			continue
		}
		if l.Message == "+ true" && goesOn(setUp[i+1:], traced) {
			survive(unbroken(setUp[output:i], l), l)
		}
		traced[l.Shape()], output = true, i+1
	}
}

// goesOn is whether a script does something new next. "while true" leads to a command that ran before, and a handler that prints logs to the exit.
func goesOn(next []*Line, traced map[string]bool) bool {
	const lastWords = 4
	return len(next) > 0 && next[0].Count == 1 && !traced[next[0].Shape()] &&
		!slices.ContainsFunc(next[:min(len(next), lastWords)], func(l *Line) bool { return leaving.MatchString(l.Message) })
}

// unbroken returns the last of some lines, as far back as none was left out between them and the next.
func unbroken(lines []*Line, next *Line) []*Line {
	for i, l := range slices.Backward(lines) {
		if l.Distance(next) > next.Index-l.Index {
			return lines[i+1:]
		}
	}
	return lines
}

// OfSetUp is whether the place of a line, and not only its wording, shows that a set-up printed it.
func (l *Line) OfSetUp() bool {
	return l.Origin == Script || l.program == "" && (strings.HasSuffix(l.Source.Path, "cloud-init-output.log") || strings.HasSuffix(l.Source.Path, "user-data.log"))
}
