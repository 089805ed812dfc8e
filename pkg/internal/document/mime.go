package document

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/numbered"
)

var (
	mimeHeader = regexp.MustCompile(`(?i)^(?:MIME-Version|Content-[\w-]+|Merge-Type|X-[\w-]+):`)
	boundary   = regexp.MustCompile(`(?i)\bboundary="?([^";]+)`)
)

// mimeBodies returns the bodies of a MIME message, or else the text itself.
// Unlike mime/multipart it keeps line numbers, and forgives the missing blank lines that cloud-init forgives.
func mimeBodies(lines []numbered.Line) [][]numbered.Line {
	start := slices.IndexFunc(lines, func(l numbered.Line) bool { return strings.TrimSpace(l.Text) != "" })
	if start < 0 || !mimeHeader.MatchString(lines[start].Text) {
		return [][]numbered.Line{lines}
	}
	delimiters := map[string]bool{}
	var bodies [][]numbered.Line
	var body []numbered.Line
	inHeaders := true
	endBody := func() {
		if text, _ := unpack(numbered.Join(body)); text != "" { // What fails stays, for Packed to report.
			body = numbered.Within(body[0].Number, text)
		}
		bodies, body = append(bodies, body), nil
	}
	for _, line := range lines[start:] {
		switch text := strings.TrimSpace(line.Text); {
		case delimiters[text]:
			endBody()
			inHeaders = true
		case inHeaders && (mimeHeader.MatchString(text) || text != "" && text[0] != line.Text[0]):
			if m := boundary.FindStringSubmatch(text); m != nil {
				delimiters["--"+m[1]], delimiters["--"+m[1]+"--"] = true, true
			}
		default:
			inHeaders = false
			if text != "" || len(body) > 0 {
				body = append(body, line)
			}
		}
	}
	endBody()
	return bodies
}
