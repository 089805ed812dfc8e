package read

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// parseFile parses a file's lines, less those with the given numbers. Unless the file is known to be one log, it returns a source for each.
func parseFile(file evidence.File, leftOut map[int]bool, isOneLog bool) []*Source {
	lines := make([]*Line, 0, len(file.Lines))
	var host string
	for _, written := range file.Lines {
		if !leftOut[written.Number] {
			l := &Line{Number: written.Number, Count: 1 + written.Repeats, Text: written.Text}
			l.parse(host)
			host, lines = cmp.Or(l.host, host), append(lines, l)
		}
	}
	findHostColumn(lines)
	parts := []part{{lines: lines}}
	if !isOneLog && len(lines) > 0 {
		parts = splitJoined(lines, file.Dropped > 0)
	}
	var sources []*Source
	for _, part := range parts {
		source := &Source{Name: file.Name, Path: file.Name, Lines: part.lines, thinned: file.Dropped > 0}
		if part.title != "" {
			source.Path += path.Clean("/" + part.title)
		}
		for i, l := range source.Lines {
			l.Source, l.Index = source, i
		}
		assignWriters(source)
		sources = append(sources, source)
	}
	return sources
}

var (
	kubeletStarts = regexp.MustCompile(`(?i)^(?:Start(?:ed|ing) .*kubelet|kubelet\.service.* (?:Scheduled restart job|scheduling restart))`)
	kubeletGreets = regexp.MustCompile(`^(?:"?Kubelet version|Version: v1\.)`)
)

// countAttempts starts a new attempt at each boot, and wherever systemd, a new process ID or a second greeting shows that kubelet started again.
func countAttempts(source *Source) {
	type run struct {
		attempt      int
		pid, klogPID string
		greeted      bool
	}
	changed := func(was, is string) bool { return was != "" && is != "" && was != is }
	runs, latest, host := map[string]run{}, 0, ""
	for _, l := range source.Lines {
		host = cmp.Or(l.host, host)
		current := runs[host]
		greets := l.Writer == Kubelet && kubeletGreets.MatchString(l.Message)
		switch {
		case l.Writer == Kubelet && (changed(current.pid, l.pid) || changed(current.klogPID, l.klogPID) || greets && current.greeted),
			l.Writer == Systemd && kubeletStarts.MatchString(l.Message),
			l.Writer == Kernel && strings.Contains(l.Message, "Linux version "):
			latest++
			current = run{attempt: latest}
		}
		if l.Writer == Kubelet {
			current.pid, current.klogPID, current.greeted = cmp.Or(l.pid, current.pid), cmp.Or(l.klogPID, current.klogPID), current.greeted || greets
		}
		l.Attempt, runs[host] = current.attempt, current
	}
}

// commandReach is the most lines that one command's output is taken to have.
const commandReach = 60

// followScripts counts the lines that scripts write, and ties each to the traced command above it.
// Lines that were left out between two of a script's count too.
func followScripts(source *Source) {
	var step int
	var previous, command *Line
	for _, l := range source.Lines {
		if l.Writer&Scripts != 0 {
			if step++; previous != nil && previous.Index == l.Index-1 {
				step += previous.Distance(l) - 1
			}
			// Only a command that shows right above its output is known to have written it.
			if l.Writer == Trace {
				command = l
			} else if command != nil && step-command.Step <= commandReach && command.Distance(l) <= l.Index-command.Index+commandReach/2 {
				l.command = command
			}
			previous = l
		}
		l.Step = step
	}
}

var fieldLine = regexp.MustCompile(`^(?:\s|- |[{}\]]|"?[A-Za-z][\w ]*"?:(?: |$))`)

// assignObjects gives the lines of a saved object to the cluster, and to the node that the object is about.
// The objects are sorted by line.
func assignObjects(source *Source, objects []evidence.Object) {
	if len(source.Lines) == 0 {
		return
	}
	from, _ := slices.BinarySearchFunc(objects, source.Lines[0].Number, func(o evidence.Object, line int) int { return cmp.Compare(o.Line, line) })
	objects = objects[from:]
	var current *evidence.Object
	for _, l := range source.Lines {
		for len(objects) > 0 && objects[0].Line <= l.Number {
			current, objects = &objects[0], objects[1:]
		}
		if current == nil || current.Kind == "" || l.program != "" || l.klogPID != "" && !fieldLine.MatchString(l.Text) {
			current = nil
			continue
		}
		if fieldLine.MatchString(l.Text) || l.Number == current.Line {
			l.Writer, l.Node = Cluster, nameOf(*current)
		}
	}
}
