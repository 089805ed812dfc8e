package evidence

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence/internal/plain"
)

// Rows of kubectl's tables are told by their own form, since the header is often not copied.
const (
	ageCell  = `(?:(?:\d+[smhdy]){1,2}|<unknown>|<invalid>)(?: \(x\d+ over \S+\))?`
	dateCell = `(\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d [-+]\d{4})`
)

var (
	nodeCondition = regexp.MustCompile(`^\s*(\w+)\s+(True|False|Unknown)\s+` + dateCell + `\s+` + dateCell + `(?:\s+(\S+)\s*(.*))?$`)
	// describedEvent has the columns Type, Reason, Age, From and Message.
	describedEvent = regexp.MustCompile(`^\s*(?P<type>Normal|Warning)\s+(?P<reason>\w+)\s+(?P<age>` + ageCell + `)(?:\s+[a-z][\w./-]*(?:, \S+)?(?:\s{2,}|\t)|\s+)(?P<message>.*)$`)
	// listedEvent has the columns [Namespace], Last seen, Type, Reason, Object and Message.
	listedEvent = regexp.MustCompile(`^\s*(?:[\w-]+\s+)?(?P<age>` + ageCell + `)\s+(?P<type>Normal|Warning)\s+(?P<reason>\w+)\s+` +
		`(?P<kind>\w+)/(?P<name>\S+)\s+(?P<message>.*)$`)
	// listedRequest has the columns Name, Age, [Signer], Requestor, [Duration] and Condition.
	listedRequest = regexp.MustCompile(`^\s*([\w./-]+)\s+` + ageCell + `\s+(?:(\S+\.\S+/\S+)\s+)?(\S+)\s+(?:(?:<none>|\d\w+)\s+)?((?:Pending|Approved|Denied)(?:,\w+)*)$`)
)

func conditionRow(text string) (Condition, bool) {
	if !strings.Contains(text, ", ") {
		return Condition{}, false
	}
	m := nodeCondition.FindStringSubmatch(text)
	if m == nil {
		return Condition{}, false
	}
	return Condition{Type: m[1], Status: m[2], Since: parseTime(m[4]), Reason: m[5], Message: m[6]}, true
}

func eventRow(line plain.Line) (Event, bool) {
	if strings.Contains(line.Text, "Normal") || strings.Contains(line.Text, "Warning") {
		for _, row := range [...]*regexp.Regexp{describedEvent, listedEvent} {
			if m := row.FindStringSubmatch(line.Text); m != nil {
				cell := func(name string) string { return m[row.SubexpIndex(name)] }
				event := Event{Type: cell("type"), Reason: cell("reason"), Message: cell("message"), AgeSeconds: ageSeconds(cell("age")), Line: line.Number}
				if row == listedEvent && isNodeKind(cell("kind")) {
					event.Regarding = cell("name")
				}
				return event, true
			}
		}
	}
	return Event{}, false
}

var ageParts = regexp.MustCompile(`(\d+)([smhdy])`)

// ageSeconds reads an age such as "2m3s (x4 over 8m)". It is at least 1, or 0 for "<unknown>".
func ageSeconds(cell string) int {
	units := [...]int{1, 60, 3600, 24 * 3600, 365 * 24 * 3600}
	age, _, _ := strings.Cut(cell, " ")
	var seconds int
	for _, part := range ageParts.FindAllStringSubmatch(age, -1) {
		count, _ := strconv.ParseUint(part[1], 10, 16)
		seconds = max(1, seconds+int(count)*units[strings.Index("smhdy", part[2])])
	}
	return seconds
}

// mayBeRow spares the lines of a large log the expressions. A row has a gap between its columns, and starts with no time of day.
func mayBeRow(text []byte) bool {
	start := text[:min(len(text), 24)]
	return bytes.IndexByte(start, ':') < 0 && bytes.Contains(text, []byte("  "))
}

func signingRequestRow(line plain.Line) (Object, bool) {
	// A row of pods can end in Pending too.
	if !strings.Contains(line.Text, "csr-") && !strings.Contains(line.Text, "kubernetes.io/kube") && !strings.Contains(line.Text, " system:") {
		return Object{}, false
	}
	m := listedRequest.FindStringSubmatch(line.Text)
	if m == nil {
		return Object{}, false
	}
	object := Object{Kind: signingRequestKind, Name: m[1], Line: line.Number, Request: &SigningRequest{Signer: m[2], Requestor: m[3]}}
	object.setRequestState(m[4], line.Number)
	return object, true
}
