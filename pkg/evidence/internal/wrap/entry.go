package wrap

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/logline"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/redact"
)

// entry is what is known of the line that is being put together.
type entry struct {
	first, last string
	// stamp is the layout of its time, and tagged is set if a journal's "program: " follows that.
	stamp        logline.Layout
	tagged, klog bool
	inQuotes     bool
	brackets     int
}

func newEntry(line string) entry {
	line = redact.StripControls(line)
	stamp, rest := logline.CutStamp(strings.TrimLeft(line, " "))
	tag, _ := logline.CutTag(rest)
	e := entry{first: line, stamp: stamp.Layout, tagged: tag.PID != "" || stamp.Layout != logline.None && tag.Host != ""}
	e.add(line)
	return e
}

func (e *entry) add(piece string) {
	escaped := strings.HasSuffix(e.last, `\`)
	for _, c := range []byte(piece) {
		switch {
		case escaped:
		case c == '"':
			e.inQuotes = !e.inQuotes
		case e.inQuotes:
		case c == '(', c == '{':
			e.brackets++
		case c == ')', c == '}':
			e.brackets--
		}
		escaped = c == '\\' && !escaped
	}
	if !e.klog && strings.Contains(piece, ":") {
		_, at := logline.FindKlogTime(piece)
		e.klog = at >= 0
	}
	e.last = piece
}

func (e *entry) isStamped() bool { return e.stamp != logline.None || e.tagged || e.klog }

// slack is none where a line need not start with a stamp, since only a full line then shows a break.
func (e *entry) slack() int {
	if e.tagged || e.inQuotes && e.klog {
		return widestGap
	}
	return 0
}

// signsOfBreak counts what shows that the next line is the rest of the entry.
func (e *entry) signsOfBreak(next string, width int) int {
	var signs int
	for _, sign := range []bool{
		e.isStamped() && !strings.HasPrefix(next, "  ") && next[0] != '\t',
		e.inQuotes || e.brackets > 0,
		strings.HasPrefix(next, "--") && strings.Contains(e.last, "--"),
		// A chat gives a long word a line of its own.
		e.last != e.first && columns(e.last) > width, columns(next) > width && !hasWords(next) && !strings.ContainsAny(e.last[max(0, len(e.last)-1):], ".:"),
		columns(e.last) == width && columns(e.first) == width && e.last != e.first,
		midSentence.MatchString(next) && (e.inQuotes || !keyed.MatchString(next)) && !endsSentence(e.last),
	} {
		if sign {
			signs++
		}
	}
	return signs
}

func endsSentence(text string) bool {
	return strings.HasSuffix(text, ".") || strings.HasSuffix(text, "!")
}

var (
	midSentence    = regexp.MustCompile(`^ ?(?:[a-z]|--[a-z]|[,.:)])`)
	brokenAtHyphen = regexp.MustCompile(`^\w\w-$`)
	// typed is a shell's trace or prompt, a title, or the journal's own remark.
	typed = regexp.MustCompile("^(?:\\++ [\\w'/.(\\[:]|==> |-- [A-Z]|\\[?[\\w.-]+@[\\w.-]+[: ]\\S*[#$] |[$#] [a-z]|```)")
	// headed is how programs begin a message.
	headed = regexp.MustCompile(`^(?:\[[\w -]+\] |(?:(?i:error|warning|fatal|usage)|[EW]): |curl: \(|error execution phase|---$|\* [A-Z]|[A-Z][A-Z0-9_]+=)`)
	keyed  = regexp.MustCompile(`^\s*(?:- )?"?[\w./-]+(?: [A-Z]\w*)*"?:(?: |$)`)
	nested = regexp.MustCompile(`^(?:\t| {2,}(?:- |[\]}{\[]|\S+:(?: |$)))`)
	gap    = regexp.MustCompile(`\S {2,}\S`)
)

// isStart is whether a line begins an entry of its own, though the one before it is full. With midWord, a break may be anywhere.
func (w *Wrapping) isStart(e *entry, line string, midWord bool) bool {
	line = redact.StripControls(line)
	next := newEntry(line)
	_, klog := logline.FindKlogTime(line[:min(len(line), 24)])
	switch {
	case line == "":
		return false
	case next.tagged && next.stamp != logline.None, next.stamp != logline.None && next.stamp == e.stamp && !e.tagged && !e.inQuotes:
		return true
	case klog == 0:
		return e.klog || !e.isStamped()
	case typed.MatchString(line):
		return true
	case e.stamp != logline.None && e.stamp != logline.Field && next.stamp == logline.Field:
		return false
	case e.inQuotes:
		// A line that was cut short leaves its quote open.
		return opening(line) == opening(e.first) && !e.tagged
	case w.starts[opening(line)] && (len(line) >= openingLength || !e.tagged && !midWord), inColumns(e.first, line):
		return true
	case e.tagged || e.brackets > 0:
		return !midWord && line[0] == ' '
	case nested.MatchString(line), keyed.MatchString(e.first) && keyed.MatchString(line) && !e.isStamped() && !strings.Contains(strings.SplitN(e.first, ":", 2)[1], ": "):
		return true
	case midWord:
		return false
	case strings.HasPrefix(e.first, "+"):
		// A trace that ends in a quoted argument is followed by its output.
		return line[0] == ' ' || strings.HasSuffix(e.last, "'") && !strings.ContainsAny(line[:1], "-'/") || headed.MatchString(line) && !strings.Contains(line, "=")
	}
	return line[0] == ' ' || next.stamp != logline.None || headed.MatchString(line) && !strings.HasSuffix(e.last, ":") && !e.klog ||
		endsSentence(e.last) && !midSentence.MatchString(line) && !e.isStamped()
}

// inColumns is whether two lines are rows of one table.
func inColumns(a, b string) bool {
	var shared int
	for _, at := range gap.FindAllStringIndex(a, -1) {
		if column := at[1] - 1; column < len(b) && b[column-2:column] == "  " && b[column] != ' ' {
			shared++
		}
	}
	return shared >= 2
}

const openingLength = 10

// opening is how a line begins, whatever its numbers.
func opening(line string) string { return withoutDigits(line[:min(len(line), openingLength)]) }

func withoutDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return '0'
		}
		return r
	}, text)
}

// columns is the room that a line took. Colours take none.
func columns(line string) int {
	if strings.Contains(line, "\x1b") {
		line = redact.StripControls(line)
	}
	return utf8.RuneCountInString(line)
}
