package read

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/logline"
)

const (
	// narrowest and widest bound the width at which a terminal, an editor or a YAML writer wraps lines.
	narrowest, widest = 56, 240
	// sameStart is how much two lines must share at their start to be two entries of one log.
	sameStart = 8
	// longestPaste is the most lines of a file that someone copied from a screen.
	longestPaste = 500
)

var (
	ownLine    = regexp.MustCompile(`^\s*(?:[\[+*{}#$│]|- |-- |==> |\S+@\S+[#$] |lines \d+-\d+)`)
	keyedLine  = regexp.MustCompile(`^\s*"?[\w./-]+(?: [A-Z]\w+)*"?:(?: |$)`)
	paddedWord = regexp.MustCompile(`(\S) {20,}(\S)`)
	// padding is wider than the gap between a table's columns.
	padding = strings.Repeat(" ", 80)
)

// Unwrapped returns the bundle with lines that may have been wrapped joined by glue, or nil if it has none.
// It is for a short paste, whose few breaks did not show the reader how it was wrapped.
// A wrap may have split a word or replaced a space, and nothing tells which, so callers try both.
func Unwrapped(b *evidence.Bundle, glue string) *evidence.Bundle {
	mended := *b
	mended.Files = slices.Clone(b.Files)
	var changed bool
	for i, f := range b.Files {
		if len(f.Lines) <= longestPaste && f.WrappedAt == 0 && f.Dropped == 0 {
			mended.Files[i].Lines, mended.Files[i].WrappedAt = unwrap(f.Lines, glue), seemsWrappedAt(f.Lines)
			changed = changed || mended.Files[i].WrappedAt > 0 || !slices.Equal(mended.Files[i].Lines, f.Lines)
		}
	}
	if !changed {
		return nil
	}
	return &mended
}

// seemsWrappedAt returns the width, or 0 unless some full line is followed by what reads as the middle of a sentence.
func seemsWrappedAt(lines []evidence.Line) int {
	width, _ := widthOf(lines)
	for i := 1; i < len(lines) && width >= narrowest && width <= widest; i++ {
		previous, line := lines[i-1].Text, lines[i].Text
		word, _, _ := strings.Cut(strings.TrimPrefix(line, " "), " ")
		if word == "" || len(previous)+len(word) < width || strings.Contains(line, "   ") || startsEntry(line) || isTrace(line) {
			continue
		}
		isField := keyedLine.MatchString(line) && !strings.Contains(strings.TrimSpace(previous), "  ")
		if strings.Count(previous, `"`)%2 == 1 || !unicode.IsUpper(rune(word[0])) && !ownLine.MatchString(line) && !isField {
			return width
		}
	}
	return 0
}

func unwrap(lines []evidence.Line, glue string) (out []evidence.Line) {
	width, fixed := widthOf(lines)
	var stamped bool
	for i, line := range lines {
		startsStamped := startsEntry(line.Text)
		if i > 0 && !startsStamped && line.Number == lines[i-1].Number+1 && continues(lines[i-1].Text, line.Text, stamped, width, fixed) {
			out[len(out)-1].Text += glue + strings.TrimSpace(line.Text)
			continue
		}
		// Some terminals save a wrap as a run of spaces.
		if stamped = startsStamped; stamped && strings.Contains(line.Text, padding[:20]) || strings.Contains(line.Text, padding) {
			line.Text = paddedWord.ReplaceAllString(line.Text, "${1}"+glue+"${2}")
		}
		out = append(out, line)
	}
	return out
}

// startsEntry is whether a line begins with a log's prefix.
func startsEntry(line string) bool {
	const klogReach = 70
	stamp, _ := logline.CutStamp(strings.TrimLeft(line, " "))
	tag, _ := logline.CutTag(line)
	_, klog := logline.FindKlogTime(line)
	return stamp.Layout != logline.None || tag.PID != "" && tag.Host == "" || klog >= 0 && klog <= klogReach
}

// widthOf returns the length of the longest line, and whether others have it too, as when a terminal cuts them.
func widthOf(lines []evidence.Line) (width int, fixed bool) {
	for _, line := range lines {
		if len(line.Text) >= width {
			width, fixed = len(line.Text), len(line.Text) == width
		}
	}
	return width, fixed
}

// continues is whether a line without a time stamp looks like the rest of the one before it.
func continues(previous, line string, inStampedEntry bool, width int, fixed bool) bool {
	words := strings.Fields(line)
	switch {
	case len(previous) < narrowest || len(words) == 0 || isTrace(line) || strings.HasPrefix(line, previous[:sameStart]) && indent(line) == 0:
		return false
	case fixed && len(previous) >= width-1:
		return true
	case ownLine.MatchString(line) || strings.Contains(strings.TrimSpace(line), "   "):
		return false
	case indent(line) > 0 && indent(line) >= indent(previous):
		return inStampedEntry || !keyedLine.MatchString(line)
	case strings.ContainsAny(previous[len(previous)-1:], `.)]}">`):
		return false
	}
	full := len(previous)+1+len(words[0]) > width
	midSentence := inStampedEntry && !unicode.IsUpper(rune(line[0])) || strings.HasPrefix(line, "--")
	return (full || midSentence) && !keyedLine.MatchString(line)
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
