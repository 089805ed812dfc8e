// Package shell reads command lines without running them. It is lenient by design: the same
// syntax turns up in environment files, systemd units, PowerShell and unrendered templates,
// none of which a strict shell parser accepts.
package shell

import "strings"

// Word is one argument, without its quotes.
type Word struct {
	Text string
	// Offsets holds, for each byte of Text, its offset in the input.
	Offsets []int
	// Cut marks the last word of a command that could not be read to its end:
	// it is too long, a quote never closes, or the text ends after a line continuation.
	Cut bool
}

// Slice returns the part of the word from one index up to another.
func (w Word) Slice(from, to int) Word {
	return Word{Text: w.Text[from:to], Offsets: w.Offsets[from:to], Cut: w.Cut && to == len(w.Text)}
}

// Split reads the word's own text as arguments, as a program does with a string of flags.
func (w Word) Split() []Word {
	r := reader{text: w.Text, endless: true, open: w.Cut}
	return r.within(w)
}

// Words reads the arguments from an offset to the end of the command.
func (w Word) Words(from int) []Word {
	end := min(len(w.Text), from+maxCommand)
	r := reader{text: w.Text[:end], pos: from, open: end < len(w.Text)}
	return r.within(w)
}

// Input makes a word of a whole text, to be read with Words.
func Input(text string) Word {
	offsets := make([]int, len(text))
	for i := range offsets {
		offsets[i] = i
	}
	return Word{Text: text, Offsets: offsets}
}

// HasPlaceholder is whether text holds a variable or a template action, so that its value is not known.
func HasPlaceholder(text string) bool {
	return strings.Contains(text, "$") || strings.Contains(text, "{{") || strings.Contains(text, "%{") || strings.Contains(text, "<%")
}

// maxCommand bounds one command, so that a quote that never closes costs little.
const maxCommand = 32 << 10

type reader struct {
	text string
	pos  int
	// endless is for text in which line ends and operators mean nothing.
	endless bool
	// open is whether the command must end before the text does, since the text is only the start of it.
	open bool

	word    []byte
	offsets []int
	started bool
	words   []Word
}

func (r *reader) within(outer Word) []Word {
	more := true
	for more && r.pos < len(r.text) {
		more = r.step()
	}
	cut := more && r.open
	r.started = r.started || cut
	r.endWord()
	if cut {
		r.words[len(r.words)-1].Cut = true
	}
	for _, word := range r.words {
		for i, offset := range word.Offsets {
			word.Offsets[i] = outer.Offsets[offset]
		}
	}
	return r.words
}

// step reads one piece of syntax, and reports whether the command goes on.
func (r *reader) step() bool {
	rest := r.text[r.pos:]
	if n := continuation(rest); n > 0 {
		r.pos += n
		r.skipCommentLines()
		r.open = r.open || r.pos == len(r.text) && !r.endless
		return true
	}
	if n := placeholder(rest); n > 0 {
		r.take(n)
		return true
	}
	switch c := rest[0]; {
	case !r.endless && r.endsCommand(rest):
		return false
	case c == ' ', c == '\t', c == '\n':
		r.endWord()
		r.pos++
	case c == '"', c == '\'':
		r.quoted(c)
	case c == '\\' && len(rest) > 1 && strings.IndexByte(`"' `, rest[1]) >= 0:
		r.pos++
		r.take(1)
	default:
		r.take(1)
	}
	return true
}

func (r *reader) endsCommand(rest string) bool {
	if rest[0] == '\n' || rest[0] == ';' || strings.HasPrefix(rest, "&&") {
		return true
	}
	// Within a word these are text, as in --eviction-hard=memory.available<750Mi.
	return !r.started && (strings.IndexByte("|&<>#)", rest[0]) >= 0 || strings.HasPrefix(rest, "2>"))
}

func (r *reader) quoted(quote byte) {
	end := closingQuote(r.text, r.pos)
	if end < 0 {
		// The lines that follow may be other commands.
		r.pos++
		line, _, _ := strings.Cut(r.text[r.pos:], "\n")
		r.take(len(line))
		r.pos, r.open = len(r.text), true
		return
	}
	r.started = true
	for r.pos++; r.pos < end; {
		rest := r.text[r.pos:end]
		switch n := continuation(rest); {
		case n > 0:
			r.pos += n
		case quote == '"' && strings.HasPrefix(rest, `\"`):
			r.pos++
			r.take(1)
		default:
			r.take(1)
		}
	}
	r.pos++
}

// closingQuote returns the offset of the quote that matches the one at start, or -1.
func closingQuote(text string, start int) int {
	quote := text[start]
	for i := start + 1; i < len(text); i++ {
		switch n := placeholder(text[i:]); {
		case text[i] == quote:
			return i
		case n > 0:
			i += n - 1
		case text[i] == '\\' && quote == '"':
			i++
		}
	}
	return -1
}

// skipCommentLines passes the lines that may stand within a continued command without ending it.
func (r *reader) skipCommentLines() {
	for r.pos < len(r.text) {
		line, _, more := strings.Cut(r.text[r.pos:], "\n")
		if !more || !IsComment(line) && !IsTemplateAction(line) {
			return
		}
		r.pos += len(line) + 1
	}
}

func (r *reader) take(n int) {
	r.started = true
	for range n {
		r.word, r.offsets = append(r.word, r.text[r.pos]), append(r.offsets, r.pos)
		r.pos++
	}
}

func (r *reader) endWord() {
	if r.started {
		r.words = append(r.words, Word{Text: string(r.word), Offsets: r.offsets})
	}
	r.word, r.offsets, r.started = nil, nil, false
}

// continuation returns the length of a shell or PowerShell line continuation at the start of text.
func continuation(text string) int {
	if text[0] != '\\' && text[0] != '`' {
		return 0
	}
	rest := strings.TrimLeft(text[1:], " \t")
	if !strings.HasPrefix(rest, "\n") {
		return 0
	}
	return len(text) - len(rest) + 1
}

var placeholders = [][2]string{{"${", "}"}, {"$(", ")"}, {"{{", "}}"}, {"{%", "%}"}, {"%{", "}"}, {"<%", "%>"}}

// placeholder returns the length of the expansion or template action at the start of text.
func placeholder(text string) int {
	if strings.IndexByte("${%<", text[0]) < 0 {
		return 0
	}
	const maxPlaceholder = 1 << 10
	for _, pair := range placeholders {
		if !strings.HasPrefix(text, pair[0]) || !strings.Contains(text[:min(len(text), maxPlaceholder)], pair[1]) {
			continue
		}
		depth := 0
		for i := 0; i < min(len(text), maxPlaceholder); i++ {
			switch {
			case strings.HasPrefix(text[i:], pair[0]):
				depth++
				i++
			case strings.HasPrefix(text[i:], pair[1]):
				if depth--; depth == 0 {
					return i + len(pair[1])
				}
			}
		}
	}
	return 0
}

// MaskPlaceholders replaces each expansion and template action by as many dollar signs,
// so that the commas and quotes inside them are not taken for syntax.
func MaskPlaceholders(text string) string {
	masked := []byte(text)
	for i := 0; i < len(text); i++ {
		if n := placeholder(text[i:]); n > 0 {
			copy(masked[i:], strings.Repeat("$", n))
			i += n - 1
		}
	}
	return string(masked)
}
