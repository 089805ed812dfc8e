package plain

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/logline"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/redact"
)

// maxDepth is a JSON document, and errors escaped three deep inside it.
const maxDepth = 4

// Unpack turns the text that is escaped inside clean lines into lines of its own.
// A log record is unescaped too, but stays one line, so that its message and its error stay together.
func Unpack(lines []Line) []Line {
	lines = spreadDocuments(lines)
	for range maxDepth {
		lines = joinRecords(joinFolded(lines))
		out := make([]Line, 0, len(lines))
		changed := false
		for _, line := range lines {
			text := unescapeLine(line.Text)
			changed = changed || text != line.Text
			for piece := range strings.SplitSeq(text, "\n") {
				out = append(out, Line{Number: line.Number, Text: piece, Repeats: line.Repeats})
			}
		}
		if !changed {
			break
		}
		lines = Clean(out)
	}
	return lines
}

var (
	// jsonString shows a JSON member at any depth of escaping, a line that is one string, or a run-command's reply.
	jsonString = regexp.MustCompile(`"\s?:\s*\\*["{\[]|^\s*".*\\[n"]|\\n\[std(?:out|err)\]|\[stdout\]\\+[rn]`)
	// deepBreak shows a piece of a deeply escaped string whose start is on another line.
	deepBreak = regexp.MustCompile(`(\\{2,8})n`)
	drivePath = regexp.MustCompile(`\b[A-Za-z]:\\`)

	// textRecord is a line of logfmt or zap's console encoder.
	textRecord  = regexp.MustCompile(`\blevel=\w+ msg=|\s(?:DEBUG|INFO|WARN|ERROR)\s.*\s\{"`)
	recordText  = regexp.MustCompile(`(?:^|[^\\])"(?:msg|message)"\s?:`)
	recordLevel = regexp.MustCompile(`(?:^|[^\\])"(?:level|severity|ts|caller|logger)"\s?:`)
	// Azure's statuses and activity log have a level and a message too.
	azureStatus = regexp.MustCompile(`(?:^|[^\\])"(?:displayStatus"|operationName"|(?:ProvisioningState|ComponentStatus)/)`)
)

func isJSONRecord(text string) bool {
	return recordText.MatchString(text) && recordLevel.MatchString(text) && !azureStatus.MatchString(text)
}

func unescapeLine(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	levels := 0
	if (strings.Contains(text, `":`) || strings.Contains(text, `" :`) || strings.Contains(text, "[std") || strings.HasPrefix(strings.TrimSpace(text), `"`)) && jsonString.MatchString(text) {
		levels = 1
	} else if strings.Contains(text, `\\n`) && !drivePath.MatchString(text) {
		for run := len(deepBreak.FindStringSubmatch(text)[1]); run > 0; run /= 2 {
			levels++
		}
	}
	if levels == 0 {
		return text
	}
	// What makes a line a record comes before any line that is escaped inside it.
	first, _, _ := strings.Cut(text, `\n`)
	_, klog := logline.FindKlogTime(first)
	isText := (klog == 0 || klog > 0 && first[klog-1] <= ' ' || textRecord.MatchString(first)) && !strings.HasPrefix(strings.TrimSpace(text), `"`)
	isRecord := !strings.Contains(first, "Enable succeeded") && (isText || isJSONRecord(text))
	// Where a quoted secret ends is only certain while its own quotes are still escaped.
	unescaped := []byte(redact.Seal(text))
	for range levels {
		unescaped = Unescape(nil, unescaped)
	}
	if isRecord {
		unescaped = bytes.ReplaceAll(unescaped, []byte("\n"), []byte(" "))
	}
	return string(unescaped)
}

// Unescape appends text to out with one level of JSON's escapes undone. What is no escape stays.
func Unescape(out, text []byte) []byte {
	for {
		at := bytes.IndexByte(text, '\\')
		if at < 0 || at == len(text)-1 {
			return append(out, text...)
		}
		out = append(out, text[:at]...)
		text = text[at:]
		size := 2
		switch c := text[1]; {
		case c == '\\', c == '"', c == '/':
			out = append(out, c)
		case endsInDrive(out):
			// The \n of C:\node is no line break.
			if size = bytes.IndexAny(text, "\"' "); size < 0 {
				size = len(text)
			}
			out = append(out, text[:size]...)
		case c == 'n':
			out = append(out, '\n')
		case c == 't':
			out = append(out, '\t')
		case c == 'r':
		default:
			var r rune
			r, size = codePoint(text)
			out = utf8.AppendRune(out, r)
		}
		text = text[size:]
	}
}

func endsInDrive(text []byte) bool {
	n := len(text)
	return n >= 3 && text[n-1] == ':' && text[n-2]|0x20 >= 'c' && text[n-2]|0x20 <= 'z' && strings.IndexByte("\"' =", text[n-3]) >= 0
}

// codePoint reads \uXXXX, or a surrogate pair of them. Of anything else it reads the backslash.
func codePoint(text []byte) (r rune, size int) {
	const width = len(`\uXXXX`)
	read := func(text []byte) (rune, bool) {
		if len(text) < width || text[0] != '\\' || text[1] != 'u' {
			return 0, false
		}
		n, err := strconv.ParseUint(string(text[2:width]), 16, 16)
		return rune(n), err == nil
	}
	r, ok := read(text)
	if !ok {
		return '\\', 1
	}
	if low, ok := read(text[width:]); ok && utf16.IsSurrogate(r) {
		return utf16.DecodeRune(r, low), 2 * width
	}
	return r, width
}
