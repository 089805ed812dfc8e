package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A field is text between blanks. It is made of words, which are letters, digits and joiners, and of the separators between those.
// A password may hold any separator, so a secret is taken to reach as far as the nearest word that is surely none of it.

// span is a part of a text.
type span struct{ from, to int }

type word struct {
	span
	oddness float32
	// generated words are secrets by themselves, and harmless ones are of a kind that is none.
	generated, harmless bool
	// firm words end a secret.
	firm bool
}

// field is one field with its quoting undone.
type field struct {
	text    string
	offsets []int
	// line and start say where it stands.
	line  string
	start int
	words []word
	// inQuery is set while judge is past a firm key.
	inQuery bool
}

// generatedSpans returns the parts of a line that look generated and are of no harmless kind.
func generatedSpans(line string) (spans []span) {
	var buffer [16]word
	f := field{line: line, words: buffer[:0]}
	for at := 0; at < len(line); at++ {
		var set classes
		for f.start = at; at < len(line) && line[at] > ' '; at++ {
			set |= classOf[line[at]]
		}
		if at-f.start < shortestSecret || set&letter == 0 && at-f.start <= longestNumber {
			continue
		}
		if f.text, f.offsets = unquote(line[f.start:at]); f.split() {
			f.judge()
			spans = f.appendSecrets(spans)
		}
	}
	return outsidePrefix(line, spans)
}

// inLine turns an offset in the field into one in its line.
func (f *field) inLine(at int) int {
	if f.offsets != nil {
		at = f.offsets[at]
	}
	return f.start + at
}

func (f *field) word(i int) string { return f.text[f.words[i].from:f.words[i].to] }

// separator returns what stands before word i, or after the last word.
func (f *field) separator(i int) string {
	from, to := 0, len(f.text)
	if i > 0 {
		from = f.words[i-1].to
	}
	if i < len(f.words) {
		to = f.words[i].from
	}
	return f.text[from:to]
}

// split finds the words, and returns whether the field could hold a secret.
func (f *field) split() (suspect bool) {
	f.words = f.words[:0]
	for at := 0; at < len(f.text); {
		if c := f.text[at]; !is(c, alphanumeric) {
			size := placeholderSize(f.text[at:])
			if size > 0 {
				f.words = append(f.words, word{span: span{at, at + size}, harmless: true})
			}
			suspect = suspect || is(c, symbol) || c == '@' || c == '&'
			at += max(size, 1)
			continue
		}
		end := skip(f.text, at, alphanumeric|joiner)
		for is(f.text[end-1], joiner) {
			end--
		}
		w := word{span: span{at, end}}
		w.oddness, w.generated = wordOddness(f.text[at:end])
		w.generated = w.generated || end-at == uuidLength && uuid.MatchString(f.text[at:end]) || isChosenPassword(f.text[at:end])
		suspect = suspect || w.generated || w.oddness > 0
		f.words = append(f.words, w)
		at = end
	}
	return suspect
}

var (
	chosenPassword = whole(`(?:[A-Z][a-z]{2,}[-_.]?){1,4}(?:(?:19|20)\d\d|123\d*)`)
	// datedName has a year for its version, or is a date.
	datedName = regexp.MustCompile(`Windows|Server|Ubuntu|Linux|^[A-Z][a-z]{2}-`)
)

// isChosenPassword is whether a word is what people choose to pass a rule: words with capitals, and then a year or 123.
func isChosenPassword(word string) bool {
	return len(word) >= shortestSecret && is(word[0], upper) && is(word[len(word)-1], digit) && is(word[1], lower) &&
		chosenPassword.MatchString(word) && !datedName.MatchString(word)
}

// judge says which words are harmless, and which are firm.
func (f *field) judge() {
	f.inQuery = false
	var within location
	compoundEnd := 0
	for i := range f.words {
		w, text := &f.words[i], f.word(i)
		after := f.text[w.to:]
		within = within.locate(f.separator(i), text, after, i == 0)
		if w.from >= compoundEnd && (i == 0 || f.words[i-1].firm || f.words[i-1].oddness <= 0 && len(f.word(i-1)) > 2) {
			compoundEnd = w.from + compoundSize(f.text[w.from:], len(text))
		}
		switch {
		case w.harmless:
		case within.holds(text, w.generated), w.from < compoundEnd:
			w.harmless = true
		case w.generated || w.oddness > 0 && (len(text) >= shortestSecret || strings.HasPrefix(text, "0x")):
			w.harmless = isHarmless(f.line[:f.inLine(w.from)], text, f.line[f.inLine(w.to):])
		}
		w.generated = w.generated && !w.harmless
		w.firm = w.harmless || !w.generated && f.isSyntax(i)
		f.inQuery = f.inQuery || w.firm && strings.HasPrefix(after, "=")
	}
}

// isSyntax is whether a word is a written one, a number or a short key, and is set off as logs do it.
func (f *field) isSyntax(i int) bool {
	text, before, after := f.word(i), f.separator(i), f.separator(i+1)
	set := classesOf(text)
	switch {
	case set&letter == 0 && len(text) >= shortestSecret:
		return true
	// A pointer's type and a variable begin with a symbol.
	case before != "" && is(before[len(before)-1], symbol) && (len(text) < 6 || !strings.ContainsAny(before[len(before)-1:], "*$")), after != "" && is(after[0], symbol):
		return false
	case set&upper != 0 && (strings.HasPrefix(after, "@") || strings.HasPrefix(after, "&")) && (i == 0 || before != "="):
		return false
	case set&letter == 0:
		return len(text) > 4 && before != "@" || len(text) > 1 && i > 0 && f.words[i-1].firm && (before == ":" || before == "/" || !strings.HasPrefix(after, "/"))
	// Random letters make a few short humps by chance.
	case classesOf(text[1:]).mixesCase() && !f.isAssigned(i):
		return f.words[i].oddness <= -float32(len(text))
	case f.words[i].oddness <= plainEnough, len(text) >= shortestSecret && f.words[i].oddness < oddEnough:
		return true
	}
	follows := i > 0 && f.words[i-1].firm
	isKey := strings.HasPrefix(after, "=") && ((before == "?" || before == "/") && follows || before == "&" && f.inQuery && !f.afterSymbol(i) || i == 0 && before == "--")
	return set&upper == 0 && len(text) <= 4 && (isKey && !f.isPercentEncoded(f.words[i].to) || follows && before == "/" && (after == "/" || after == "?"))
}

// afterSymbol is whether a symbol stands in the value before word i, which is then no query's: a query encodes them.
func (f *field) afterSymbol(i int) bool {
	const farthest = 16
	least := max(0, i-farthest)
	for i--; i > least && !f.words[i].firm; i-- {
		at := strings.IndexAny(f.separator(i), "!#$^*@")
		if at >= 0 && !f.isPercentEncoded(f.words[i-1].to+at) {
			return true
		}
	}
	return false
}

func (f *field) isPercentEncoded(at int) bool {
	return f.text[at] != '%' && f.line[f.inLine(at)] == '%'
}

// appendSecrets looks at each stretch of words that are not firm.
func (f *field) appendSecrets(spans []span) []span {
	done := 0
	for first := 0; first < len(f.words); first++ {
		if f.words[first].firm {
			continue
		}
		last := first
		for last+1 < len(f.words) && !f.words[last+1].firm && !isBreak(f.separator(last+1)) {
			last++
		}
		if f.isPunctuated(first, last) {
			if f.isSecret(first, last) {
				first, last = f.widen(first, last, done)
				spans, done = append(spans, f.bounds(first, last)), last+1
			}
			first = last
			continue
		}
		for i := first; i <= last; i++ {
			if i == last || isLikelyBreak(f.separator(i+1)) {
				if f.isSecret(first, i) {
					spans, done = append(spans, f.bounds(first, i)), i+1
				}
				first = i + 1
			}
		}
		first = last
	}
	return spans
}

// isBreak is whether a separator ends one value and begins another. A password holds such a one too seldom to matter.
func isBreak(separator string) bool {
	return len(separator) >= 3 && (strings.Contains(separator, `":"`) || strings.Contains(separator, `","`) || strings.Contains(separator, "://") ||
		strings.Contains(separator, `','`) || strings.Contains(separator, `":{`) || strings.Contains(separator, `":[`))
}

// isLikelyBreak is isBreak for text that has no other sign of being a password.
func isLikelyBreak(separator string) bool {
	return strings.ContainsAny(separator, " \t\n") || strings.Contains(separator, `="`) || strings.Contains(separator, `":`) || strings.Contains(separator, `",`)
}

// isPunctuated is whether words have the punctuation of a password between them, and not only that of base64 or of quoting.
func (f *field) isPunctuated(first, last int) bool {
	for i := first + 1; i <= last; i++ {
		if separator := f.separator(i); strings.Trim(separator, "+/") != "" && !isLikelyBreak(separator) {
			return true
		}
	}
	return false
}

func (f *field) isSecret(first, last int) bool {
	const symbolBits = 5
	// What was left around it as the log's punctuation may as well be part of a short password.
	from, to := f.words[first].from-len(f.separator(first)), f.words[last].to+len(f.separator(last+1))
	around := f.text[from:to]
	if f.inLine(to)-f.inLine(from) < shortestSecret {
		return false
	}
	set := classesOf(f.text[f.words[first].from:f.words[last].to])
	var total float32
	for i := first; i <= last; i++ {
		if f.words[i].generated {
			return true
		}
		if total += f.words[i].oddness; i > first && classesOf(f.separator(i))&symbol == 0 {
			total += joinOddness(set)
		}
	}
	at := f.bounds(first, last)
	text, _ := unquote(f.line[at.from:at.to])
	short := at.to-at.from < shortestSecret
	switch symbols := countSymbols(text); {
	// Joiners alone around a short word draw a line, or a file's mode.
	case first == last && set&digit == 0 && !set.mixesCase() && all(text, letter|joiner) && len(f.word(first)) < shortestSecret:
		return false
	// A letter with an accent parts a word, and the parts are no English.
	case set&digit == 0 && strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) }):
		return false
	case set&letter == 0:
		return false
	case set.mixesCase() && total > 2*plainEnough && len(around) <= 12 && kindsOfPunctuation(around) >= 3:
		return true
	case short:
		return set.mixesCase() && at.to-at.from >= shortestSecret-2 && total+symbolBits*float32(symbols) >= 3*oddEnough
	// A person's password, which is made to pass a rule: both cases, a digit and a symbol.
	case set&alphanumeric == alphanumeric && len(text) <= 32 && strings.ContainsAny(text[1:], "!@#$%^&*"):
		return true
	default:
		return total+symbolBits*float32(symbols) >= oddEnough
	}
}

// kindsOfPunctuation leaves out what logs put around any value.
func kindsOfPunctuation(text string) int {
	var kinds []rune
	for _, c := range text {
		if c < unicode.MaxASCII && !is(byte(c), alphanumeric) && !strings.ContainsRune(`"':=,.`, c) && !slices.Contains(kinds, c) {
			kinds = append(kinds, c)
		}
	}
	return len(kinds)
}

// countSymbols counts a row of like symbols once, since logs draw with them.
func countSymbols(text string) (count int) {
	for i := range len(text) {
		if is(text[i], symbol) && (i == 0 || text[i] != text[i-1]) {
			count++
		}
	}
	return count
}

// widen takes in the short words around a password, which may be firm by chance. It stops at a key, and before word least.
func (f *field) widen(first, last, least int) (int, int) {
	const longestByChance = 6
	ends := func(separator string) bool { return isBreak(separator) || strings.HasSuffix(separator, "\n") }
	mayBelong := func(i int) bool {
		return !f.words[i].firm || !f.words[i].harmless && len(f.word(i)) <= longestByChance && !f.isKey(i) && !f.isPathPart(i)
	}
	for first > least && !ends(f.separator(first)) && mayBelong(first-1) {
		first--
	}
	for last+1 < len(f.words) && !ends(f.separator(last+1)) && mayBelong(last+1) {
		last++
	}
	return first, last
}

func (f *field) isKey(i int) bool { return !classesOf(f.word(i)).mixesCase() && f.isAssigned(i) }

func (f *field) isAssigned(i int) bool {
	after := strings.TrimPrefix(f.separator(i+1), `"`)
	return i+1 < len(f.words) && (strings.HasPrefix(after, "=") || strings.HasPrefix(after, ":"))
}

func (f *field) isPathPart(i int) bool {
	return f.separator(i) == "/" && !f.isPercentEncoded(f.words[i].from-1) && (i > 0 && f.words[i-1].firm || len(f.word(i)) > 4) && all(f.word(i), lower|digit)
}

const (
	openers = "\"'`([{<"
	closers = "\"'`)]}>"
	stops   = ",.:;"
)

// bounds returns where some words stand in the line, with the punctuation around them that is not the log's own.
func (f *field) bounds(first, last int) span {
	before, after := f.separator(first), f.separator(last+1)
	if first > 0 {
		if at := strings.LastIndexAny(before, " \t\n"); at >= 0 {
			before = before[at+1:]
		} else if before = strings.TrimLeft(before, closers); strings.HasPrefix(before, "://") {
			before = before[len("://"):]
		} else if before != "" && !is(before[0], symbol) {
			_, size := utf8.DecodeRuneInString(before)
			before = before[size:]
		}
	}
	from := f.words[first].from - len(before)
	for from < f.words[first].from && strings.IndexByte(openers, f.text[from]) >= 0 && !f.isPercentEncoded(from) {
		from++
	}
	if last+1 < len(f.words) {
		if at := strings.IndexAny(after, " \t\n"); at >= 0 {
			after = after[:at]
		} else if after = strings.TrimRight(after, openers); after != "" {
			_, size := utf8.DecodeLastRuneInString(after)
			after = after[:len(after)-size]
		}
	}
	to := f.words[last].to + len(after)
	for to > f.words[last].to && strings.IndexByte(closers+stops, f.text[to-1]) >= 0 && !f.isPercentEncoded(to-1) {
		to--
	}
	return span{f.inLine(from), f.inLine(to)}
}
