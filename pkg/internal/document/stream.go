package document

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/numbered"
)

// separator also matches the Markdown fences that come with pasted text.
var separator = regexp.MustCompile("^(?:---|\\.\\.\\.|```\\w*)\\s*(?:#.*)?$")

// splitDocuments splits a stream of YAML documents, or of JSON values.
func splitDocuments(lines []numbered.Line) [][]numbered.Line {
	var documents [][]numbered.Line
	start := 0
	for i, line := range lines {
		if separator.MatchString(line.Text) {
			documents, start = append(documents, splitJSON(lines[start:i])...), i+1
		}
	}
	return append(documents, splitJSON(lines[start:])...)
}

// splitJSON splits values that each end a line, as jq prints them.
func splitJSON(lines []numbered.Line) [][]numbered.Line {
	first := slices.IndexFunc(lines, func(line numbered.Line) bool { return strings.TrimSpace(line.Text) != "" })
	if first < 0 || !strings.HasPrefix(strings.TrimSpace(lines[first].Text), "{") {
		return [][]numbered.Line{lines}
	}
	text := numbered.Join(lines)
	var documents [][]numbered.Line
	decoder, start := json.NewDecoder(strings.NewReader(text)), 0
	for decoder.Decode(new(json.RawMessage)) == nil {
		end := int(decoder.InputOffset())
		rest, _, _ := strings.Cut(text[end:], "\n")
		if strings.TrimSpace(rest) != "" {
			break
		}
		end += len(rest) + 1
		count := strings.Count(text[start:end], "\n")
		documents, lines, start = append(documents, lines[:count]), lines[count:], end
	}
	return append(documents, lines)
}
