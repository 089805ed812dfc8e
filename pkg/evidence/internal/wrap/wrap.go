// Package wrap joins the lines that a terminal or a chat broke to fit its width.
package wrap

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
)

const (
	narrowest, narrowestChat, widest = 40, 56, 320
	// sampleLines is how many lines decide whether a text is wrapped.
	sampleLines = 4000
	// outliers is how many lines may be longer than the width, as a title or a remark above a paste is.
	outliers = 2
	// widestGap is the longest run of spaces that a chat is taken to have dropped at a break.
	widestGap = 16
)

// Wrapping is how a text was wrapped.
type Wrapping struct {
	// Width is the length of a full line.
	Width int
	// atWords is a chat's way, which breaks at a space and drops it. A terminal breaks at the last column.
	atWords bool
	// trimmed is set if a space in a terminal's last column may have been lost.
	trimmed bool
	// padded is set if spaces were added to the lines, as in a copy of a whole screen.
	padded bool
	// margin is what every line starts with, such as a quote mark.
	margin string
	// starts holds how the lines begin that cannot be the rest of another.
	starts map[string]bool
}

// Find returns the wrapping that the start of a text shows, or nil. One or two breaks may be too few to show it.
func Find(head []byte) *Wrapping {
	var lines []string
	for line := range bytes.Lines(head) {
		if lines = append(lines, string(bytes.TrimSuffix(line, []byte("\n")))); len(lines) == sampleLines {
			break
		}
	}
	padded := trimPadding(lines)
	var best *Wrapping
	var most int
	margin := marginOf(lines)
	for _, width := range likelyWidths(lines) {
		w := &Wrapping{Width: width, margin: margin, padded: padded}
		// A narrower width explains the same breaks, and so must explain far more.
		if weight := w.weigh(lines); weight > 2*most {
			best, most = w, weight
		}
	}
	return best
}

// trimPadding removes the spaces from the ends of lines if all have them, or the short ones several.
func trimPadding(lines []string) bool {
	var spaced, ragged int
	for _, line := range lines {
		if strings.HasSuffix(line, "  ") {
			spaced++
		} else if columns(line) < narrowest && line != "" && !strings.HasSuffix(line, " ") {
			ragged++
		}
	}
	if spaced <= 4*ragged && slices.ContainsFunc(lines, func(line string) bool { return line != "" && !strings.HasSuffix(line, " ") }) {
		return false
	}
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return true
}

// likelyWidths returns the lengths of the longest lines, the longest first. A chat leaves a long word whole, so lines of one word come last.
func likelyWidths(lines []string) []int {
	var lengths []int
	var longest int
	for _, line := range lines {
		if longest = max(longest, columns(line)); hasWords(line) {
			lengths = append(lengths, columns(line))
		}
	}
	slices.SortFunc(lengths, func(a, b int) int { return b - a })
	widths := slices.Concat(lengths[:min(len(lengths), outliers+1)], []int{longest})
	for i := range widths {
		widths[i] = max(widths[i], narrowest)
	}
	return slices.DeleteFunc(slices.Compact(widths), func(width int) bool { return width > widest })
}

func hasWords(line string) bool { return strings.Contains(strings.Trim(line, "> "), " ") }

func marginOf(lines []string) string {
	margin, found := "", false
	for _, line := range lines {
		if rest := strings.TrimLeft(line, "> "); rest != "" {
			own := line[:len(line)-len(rest)]
			if !found {
				margin, found = own, true
			}
			for !strings.HasPrefix(own, margin) {
				margin = margin[:len(margin)-1]
			}
		}
	}
	return margin
}

// weigh sums the signs that lines were wrapped at the width, and sets in which way. It is 0 if they are too few, or leave the way open.
func (w *Wrapping) weigh(lines []string) int {
	w.atWords = true
	w.learnStarts(lines)
	// A retry loop repeats its longest line, so like lines count once.
	seen := map[string]bool{}
	var exact, nearly, short, doubtful, longWords, spaces, weight, longer int
	var current entry
	for i, line := range lines {
		if columns(line) > w.Width && hasWords(line) {
			longer++
		}
		if i == 0 || !w.isFull(lines[i-1], line, 0) || w.isStart(&current, w.text(line), columns(lines[i-1]) == w.Width) {
			current = newEntry(w.text(line))
			continue
		}
		previous, next := lines[i-1], w.text(line)
		if signs, shape := current.signsOfBreak(next, w.Width), withoutDigits(previous); signs > 0 && !seen[shape] {
			seen[shape], weight = true, weight+signs
			switch room := w.Width - columns(previous); {
			case room < 0:
				longWords++
			case room == 0 && (strings.HasSuffix(previous, " ") || next[0] == ' '):
				spaces++
				fallthrough
			case room == 0:
				exact++
			case room == 1:
				nearly++
			case signs > 1 || current.tagged:
				short++
			default:
				doubtful++
			}
		}
		current.add(next)
	}
	// A chat's longest line is full too, but seldom two of them, and seldom at the round width that people give a terminal.
	leastWeight, leastExact := 3, 2
	if w.Width%20 == 0 {
		leastWeight, leastExact = 2, 1
	}
	switch {
	case weight < leastWeight || longer > outliers || longer > 0 && exact < 3 && weight < 4*leastWeight:
		return 0
	case longWords <= longer && exact > 3*short+nearly && (exact >= leastExact+2*(doubtful+nearly) || spaces > 0):
		w.atWords = false
		w.trimmed = nearly > 0 && !slices.ContainsFunc(lines, func(line string) bool { return strings.HasSuffix(line, " ") })
		w.learnStarts(lines)
	case short+longWords+nearly+doubtful == 0 || w.Width < narrowestChat && longWords == 0:
		return 0
	}
	return weight
}

func (w *Wrapping) learnStarts(lines []string) {
	w.starts = map[string]bool{}
	for i, line := range lines {
		if i == 0 || !w.isFull(lines[i-1], line, widestGap) {
			w.starts[opening(w.text(line))] = true
		}
	}
}

// text is a line without the margin.
func (w *Wrapping) text(line string) string { return strings.TrimPrefix(line, w.margin) }

// isFull is whether a line left no room for the start of the next, after a gap of up to slack more spaces.
func (w *Wrapping) isFull(line, next string, slack int) bool {
	length := columns(line)
	if next = w.text(next); next == "" || strings.TrimSpace(w.text(line)) == "" && length != w.Width {
		return false
	}
	switch {
	case length == w.Width || len(line) == w.Width:
		return true
	case !w.atWords:
		return w.trimmed && length == w.Width-1
	case next[0] == ' ' || next[0] == '\t':
		return false
	case length > w.Width:
		return !hasWords(line)
	}
	word, _, _ := strings.Cut(next, " ")
	return length+1+slack+columns(word) > w.Width
}

// glue is what the break after a line took away.
func (w *Wrapping) glue(line string) string {
	text := w.text(line)
	switch length := columns(line); {
	case !w.atWords && length == w.Width-1 && len(line) != w.Width:
		return " "
	case !w.atWords, strings.HasSuffix(text, " "), brokenAtHyphen.MatchString(text[max(0, len(text)-3):]):
		return ""
	}
	return " "
}

// Undo returns the text with its broken lines joined. A blank line follows for each break, so that every line keeps its number.
func (w *Wrapping) Undo(text io.Reader) io.Reader {
	return &joiner{Wrapping: w, from: bufio.NewReaderSize(text, 64<<10)}
}

type joiner struct {
	*Wrapping
	from     *bufio.Reader
	out      bytes.Buffer
	err      error
	current  entry
	previous string
	// owed counts the line ends that are held back, and inLong is set within a line too long for the buffer.
	owed   int
	inLong bool
}

func (j *joiner) Read(p []byte) (int, error) {
	for j.out.Len() < len(p) && j.err == nil {
		j.next()
	}
	if j.out.Len() == 0 {
		return 0, j.err
	}
	return j.out.Read(p)
}

func (j *joiner) next() {
	raw, err := j.from.ReadSlice('\n')
	line := strings.TrimSuffix(string(raw), "\n")
	if j.padded {
		line = strings.TrimRight(line, " ")
	}
	switch text := j.text(line); {
	case j.inLong:
		j.out.WriteString(line)
	case j.owed > 0 && j.isFull(j.previous, line, j.current.slack()) && !j.isStart(&j.current, text, !j.atWords):
		j.out.WriteString(j.glue(j.previous) + text)
		j.current.add(text)
	default:
		j.out.WriteString(strings.Repeat("\n", j.owed) + line)
		j.current, j.owed = newEntry(text), 0
	}
	if j.previous, j.inLong = line, errors.Is(err, bufio.ErrBufferFull); !j.inLong {
		j.owed++
		j.err = err
	}
}
