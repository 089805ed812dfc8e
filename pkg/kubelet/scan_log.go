package kubelet

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/logline"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/numbered"
)

var (
	kubeletWriter = regexp.MustCompile(`(?i)kubelet|hyperkube`)

	deprecatedFlag = regexp.MustCompile(`\bFlag (--[\w-]+) has been deprecated`)
	dumpedFlag     = regexp.MustCompile(`\bFLAG: (--[\w-]+)=(".*")`)
	refusedFlag    = regexp.MustCompile(`unknown flag: (--[\w-]+)`)
	refusedGate    = regexp.MustCompile(`unrecognized feature gate: (\w+)`)
	settingGate    = regexp.MustCompile(`(?:feature gate (\w+)(?:=| to )|featureGate="(\w+)" value=)(true|false)`)
	listedGates    = regexp.MustCompile(`(?:feature gates: &?\{|featureGates=)(?:map\[|\{)([^\]}]*)`)
	listedGate     = regexp.MustCompile(`(\w+)"?:(true|false)`)
	refusedLabels  = regexp.MustCompile(`labels specified with --node-labels: \[([^\]]*)\]`)

	// quotesLog matches a script's line or a line of JSON, which may hold the words of a log among its own.
	quotesLog = regexp.MustCompile(`^\s*(?:(?:export +)?\w+=|\S*kubelet +--|\{\s*"(?:apiVersion|kind)")`)

	// otherComponent matches flags that every control plane program has and kubelet has not.
	otherComponent = regexp.MustCompile(`FLAG: --(?:secure-port|leader-elect|bind-address)=`)
)

// scanLog reads kubelet's log lines, and returns the rest of the file without journal prefixes.
func (s *scanner) scanLog(lines []numbered.Line) []numbered.Line {
	var rest, own, unsigned []numbered.Line
	foreign := false
	for _, line := range lines {
		var writer string
		writer, line.Text = cutWriter(line.Text)
		message, isLog := logMessage(line.Text)
		if isLog && writer == "" && quotesLog.MatchString(line.Text) {
			rest = append(rest, line)
		}
		switch {
		case !isLog:
			rest = append(rest, line)
		case kubeletWriter.MatchString(writer), strings.Contains(message, "kubelet flag"):
			own = append(own, numbered.Line{Number: line.Number, Text: message})
		case writer == "":
			foreign = foreign || strings.Contains(message, "FLAG: ") && otherComponent.MatchString(message)
			unsigned = append(unsigned, numbered.Line{Number: line.Number, Text: message})
		}
	}
	for _, line := range own {
		s.scanLogLine(line, true)
	}
	for _, line := range unsigned {
		if !foreign {
			s.scanLogLine(line, false)
		} else if strings.Contains(line.Text, "FLAG: --max-pods=") || strings.Contains(line.Text, "Kubelet's --config") {
			s.add(Unparsed, "", "it mixes kubelet's log with another program's, in lines that do not name their writer", line.Number)
			break
		}
	}
	return rest
}

// cutWriter returns the program that a journal or syslog names as a line's writer, and the rest of the line.
func cutWriter(line string) (writer, rest string) {
	if !strings.Contains(line, ": ") {
		return "", line
	}
	stamp, rest := logline.CutStamp(line)
	if tag, message := logline.CutTag(rest); tag.PID != "" || tag.Host != "" && len(rest) < len(line) && stamp.Layout != logline.Uptime {
		return tag.Program, message
	}
	// A script may quote a tag in a comment or a value.
	if tag, message := logline.FindTag(rest); tag.PID != "" && !strings.ContainsAny(rest[:len(rest)-len(message)], "=#") {
		return tag.Program, message
	}
	return "", line
}

// logMessage returns the message of a line that a Kubernetes program logged.
func logMessage(line string) (string, bool) {
	trimmed := strings.TrimSpace(line)
	switch {
	case strings.HasPrefix(trimmed, "#"):
		return "", false
	case strings.HasPrefix(trimmed, `{"ts":`):
		var entry struct{ Msg, Err string }
		err := json.Unmarshal([]byte(trimmed), &entry)
		return entry.Msg + " " + entry.Err, err == nil
	}
	if header, _ := logline.CutHeader(line); header.Level != 0 {
		return line, true
	}
	for _, mark := range []string{"FLAG: --", " has been deprecated, ", "failed to parse kubelet flag", "panic: "} {
		if strings.Contains(line, mark) {
			return line, true
		}
	}
	return "", false
}

// scanLogLine takes from a line whose writer is not sure to be kubelet only what kubelet has had.
func (s *scanner) scanLogLine(line numbered.Line, sure bool) {
	text, number := line.Text, line.Number
	if strings.Contains(text, "--") {
		if m := deprecatedFlag.FindStringSubmatch(text); m != nil && (sure || history(Flag, m[1]) != nil) {
			s.add(Flag, m[1], "", number)
		}
		if m := refusedFlag.FindStringSubmatch(text); m != nil && sure {
			s.add(Flag, "--"+flagKey(m[1]), "", number)
		}
		if m := dumpedFlag.FindStringSubmatch(text); m != nil {
			if value, err := strconv.Unquote(m[2]); err == nil && isSet(m[1], value) {
				s.addFlag(m[1], value, number, onLine(number))
			}
		}
		if m := refusedLabels.FindStringSubmatch(text); m != nil {
			s.addList(Label, strings.ReplaceAll(m[1], " ", ","), onLine(number))
		}
	}
	if !strings.Contains(text, "feature") {
		return
	}
	for _, m := range refusedGate.FindAllStringSubmatch(text, -1) {
		s.add(Gate, m[1], "", number)
	}
	for _, m := range settingGate.FindAllStringSubmatch(text, -1) {
		s.add(Gate, m[1]+m[2], m[3], number)
	}
	if m := listedGates.FindStringSubmatch(text); m != nil {
		gates := listedGate.FindAllStringSubmatch(m[1], -1)
		// AllAlpha and AllBeta make the list name gates that nobody set.
		if !strings.Contains(m[1], "AllAlpha") && !strings.Contains(m[1], "AllBeta") {
			for _, gate := range gates {
				s.add(Gate, gate[1], gate[2], number)
			}
		}
	}
}

// isSet is whether a value in a list of all flags was given to kubelet, rather than being a default.
func isSet(name, value string) bool {
	h := history(Flag, name)
	for _, entry := range h {
		if entry.Default == value {
			return false
		}
	}
	return h != nil && value != ""
}
