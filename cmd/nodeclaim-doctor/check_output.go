package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/check"
)

var reportWriters = map[string]func(io.Writer, *check.Report) error{
	"text": writeReportText, "json": writeIndentedJSON[*check.Report], "sarif": writeReportSARIF,
}

func writeIndentedJSON[T any](w io.Writer, report T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

// writeReportText starts each finding with file:line, which editors and CI systems turn into links.
func writeReportText(w io.Writer, report *check.Report) error {
	var out bytes.Buffer
	for _, finding := range report.Findings {
		place := finding.File
		if finding.Line > 0 {
			place = fmt.Sprintf("%s:%d", place, finding.Line)
		}
		fmt.Fprintf(&out, "%s: %s: %s.\n    %s\n", oneLine(place), finding.Severity, oneLine(finding.Message), oneLine(finding.Replacement))
	}
	for _, gap := range report.Gaps {
		fmt.Fprintf(&out, "not seen: %s: %s\n", oneLine(gap.What), oneLine(gap.Why))
	}
	for _, note := range report.Notes {
		fmt.Fprintf(&out, "note: %s\n", oneLine(note))
	}
	if out.Len() > 0 {
		out.WriteByte('\n')
	}
	out.WriteString(lastLine(report) + "\n")
	_, err := out.WriteTo(w)
	return err
}

// oneLine keeps a name with a line break in it from starting a line, which a CI system could take for a command.
func oneLine(text string) string { return strings.ReplaceAll(text, "\n", " ") }

// lastLine gives the verdict, and says how much was found and checked.
func lastLine(report *check.Report) string {
	var line string
	switch version := report.KubernetesVersion; {
	case report.Verdict == check.Failed:
		line = "A " + version + " node would not join"
	case report.AllClear():
		line = "Nothing here would stop a " + version + " node from joining"
	case len(report.Unchecked) > 0:
		const most = 3
		line = "Cannot tell whether a " + version + " node would join: " + oneLine(strings.Join(report.Unchecked[:min(len(report.Unchecked), most)], "; "))
		if more := len(report.Unchecked) - most; more > 0 {
			line += fmt.Sprintf("; and %d more, which -o json lists", more)
		}
	default:
		line = "Nothing found would stop a " + version + " node from joining, but not everything could be seen"
	}
	counts := map[check.Severity]int{}
	for _, finding := range report.Findings {
		counts[finding.Severity]++
	}
	found := amounts([]amount{{counts[check.Breaks], "breaking problem"}, {counts[check.Unknown], "unknown setting"}, {counts[check.Warning], "warning"}})
	if found != "" {
		line += " (" + found + ")"
	}
	c, verb := report.Checked, ". Checked "
	if c.Objects+c.Nodes+c.Settings == 0 {
		verb = ". Read "
	}
	if checked := amounts([]amount{{c.Files, "file"}, {c.Objects, "object"}, {c.Nodes, "node"}, {c.Settings, "kubelet setting"}}); checked != "" {
		line += verb + checked
	}
	return line + "."
}

type amount struct {
	count int
	noun  string
}

// amounts lists those that are not zero.
func amounts(all []amount) string {
	var parts []string
	for _, a := range all {
		if a.count == 1 {
			parts = append(parts, "1 "+a.noun)
		} else if a.count > 1 {
			parts = append(parts, fmt.Sprintf("%d %ss", a.count, a.noun))
		}
	}
	return strings.Join(parts, ", ")
}
