package evidence

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence/internal/plain"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/lenientyaml"
)

// mayHoldRecords spares other files the search.
func mayHoldRecords(text []byte) bool {
	return bytes.Contains(text, []byte("Diagnosis")) || bytes.Contains(text, []byte("Wasted"))
}

// startsWithRecords is whether the head of a large file holds a Diagnosis, and does not only speak of one.
func startsWithRecords(head []byte) bool {
	// JSON on one line cannot be parsed in part.
	if oneLineRecords.Match(head[:min(len(head), 256)]) {
		return true
	}
	records, _ := takeRecords("", plain.Clean(plain.Split(string(head))))
	return len(records) > 0
}

var (
	oneLineRecords = regexp.MustCompile(`^\s*(?:\{"apiVersion": ?"v1", ?"items": ?)?\[?\{"apiVersion": ?"nodeclaim-doctor\.io/`)
	// wrapping matches what kubectl prints around objects, a comment, or the command that asked for them.
	wrapping = regexp.MustCompile(`^[\s\[\]{},-]*(?:$|#|//|"?(?:apiVersion|items|kind|metadata|resourceVersion|continue)"? ?:|` +
		`\S*[$#%>❯](?: *$| +(?:kubectl|k|cat) ))`)
)

// takeRecords finds the saved Diagnoses in a file's clean lines, and returns the other lines.
// A Diagnosis quotes its proof and names its cause, which rules must not take for the node's words.
func takeRecords(source string, lines []plain.Line) (records []record, rest []plain.Line) {
	spread := plain.Spread(lines, " ", func(text string) bool { return strings.Contains(text, `"machineTimeWasted"`) })
	// The outline is to locate by index, since lines that were spread share a number.
	indexed := make([]plain.Line, len(spread))
	for i, line := range spread {
		indexed[i] = plain.Line{Number: i, Text: line.Text}
	}
	done := 0
	for _, span := range recordSpans(lenientyaml.Outline(indexed), len(spread)) {
		records = append(records, record{
			source:   source,
			name:     path.Join(metadata(span.document, "namespace"), metadata(span.document, "name")),
			ongoing:  statusField(span.document, "state").Text() == "Ongoing",
			lastSeen: parseTime(statusField(span.document, "lastseen").Text()),
			evidence: base64At(statusField(span.document, "evidence"), spread),
		})
		rest, done = append(rest, spread[done:max(done, span.from)]...), max(done, span.to)
	}
	if len(records) == 0 {
		return nil, lines
	}
	rest = append(rest, spread[done:]...)
	if !slices.ContainsFunc(rest, func(line plain.Line) bool { return !wrapping.MatchString(line.Text) }) {
		return records, nil
	}
	return records, rest
}

var base64Line = regexp.MustCompile(`^[A-Za-z0-9+/=]+$`)

// recordSpan is a Diagnosis, and the range of lines that it takes.
type recordSpan struct {
	document *lenientyaml.Node
	from, to int
}

// recordSpans looks among a node's children, which end before the line end, and in the lists and under the titles there.
func recordSpans(parent *lenientyaml.Node, end int) []recordSpan {
	next := map[*lenientyaml.Node]int{}
	for _, child := range slices.Backward(parent.Children) {
		next[child], end = end, child.Line
	}
	var spans []recordSpan
	for _, document := range documents(parent) {
		if isRecord(document) {
			parts := slices.DeleteFunc(slices.Clone(document.Children), func(child *lenientyaml.Node) bool { return !slices.Contains(recordKeys, child.Key) })
			spans = append(spans, recordSpan{document, parts[0].Line, next[parts[len(parts)-1]]})
			continue
		}
		isFragment := !slices.ContainsFunc(document.Children, isSection)
		for _, child := range document.Children {
			if isFragment || child.Item || child.Key == "items" {
				spans = append(spans, recordSpans(child, next[child])...)
			}
		}
	}
	return spans
}

// recordKeys are the keys at the top of a Diagnosis, and those of its status, which may stand alone.
var recordKeys = strings.Fields(`apiversion kind metadata spec status name namespace labels annotations events
	acknowledgedat acknowledgedby brake changed claims closedat evidence finding firstfailed firstseen instancetypes joinedagain lastjoined
	lastseen latercause latestclaims ledger machinetimewasted outage state warnedat zones`)

// isRecord knows a Diagnosis by its kind or, in a fragment, by fields that nothing else has. A reference to one has no spec.
func isRecord(document *lenientyaml.Node) bool {
	if document.Text("kind") == "Diagnosis" && strings.HasPrefix(document.Text("apiversion"), "nodeclaim-doctor.io/") && document.Get("spec") != nil {
		return true
	}
	return field(document, "machinetimewasted") != nil && field(document, "finding") != nil
}

// statusField looks at any depth, since kubectl describe does not indent a message's further lines, which spoils the nesting.
func statusField(document *lenientyaml.Node, key string) *lenientyaml.Node {
	if found := document.Get("status", key); found != nil {
		return found
	}
	for node := range document.Descendants() {
		if node.Key == key {
			return node
		}
	}
	return nil
}

func metadata(document *lenientyaml.Node, key string) string {
	if value := document.Text("metadata", key); value != "" {
		return value
	}
	return document.Text(key)
}

// base64At reads a value that a YAML tool may have spread over several lines.
func base64At(node *lenientyaml.Node, lines []plain.Line) string {
	if node == nil {
		return ""
	}
	const quotes = " \t\"',"
	_, first, _ := strings.Cut(lines[node.Line].Text, ":")
	first = strings.TrimLeft(strings.TrimPrefix(strings.Trim(first, quotes), "!!binary"), " |>-")
	if first == "null" || first == "<nil>" {
		return ""
	}
	var text strings.Builder
	text.WriteString(first)
	for _, line := range lines[node.Line+1:] {
		piece := strings.Trim(line.Text, quotes)
		if !base64Line.MatchString(piece) || !strings.HasPrefix(line.Text, " ") {
			break
		}
		text.WriteString(piece)
	}
	return strings.ReplaceAll(text.String(), `\/`, "/")
}
