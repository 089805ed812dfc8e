package redact

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// Set redacts texts that belong together, so that a secret has one placeholder in all of them, and each secret another.
// Every text goes through Name, Text or Lines, and when all have, through Finish.
type Set struct {
	patterns []Pattern
	// taken and texts hold what Name and Text returned, since thousands of objects say the same.
	taken, texts map[string]string
	// names holds the words of names that look generated.
	names map[string]bool
	// known lists the named secrets by how they start.
	known map[[shortestKnown]byte][]string
	// numbers are given in order of appearance, and last is the highest that is in use.
	numbers map[string]int
	last    int
}

const (
	// shortestKnown is the length from which a named secret is looked for elsewhere.
	shortestKnown = 6
	// mostAlike bounds the known secrets that start alike, and longestKnown their length, so that the search stays linear.
	mostAlike, longestKnown = 16, 256
)

// NewSet returns an empty Set.
func NewSet(spare ...Pattern) *Set {
	return &Set{
		patterns: spare, taken: map[string]string{}, texts: map[string]string{},
		names: map[string]bool{}, known: map[[shortestKnown]byte][]string{}, numbers: map[string]int{},
	}
}

// Name takes the name of a file or an object. Its shape is no reason to mask it, here or in the texts that are taken after it.
func (s *Set) Name(name string) string {
	if taken, ok := s.taken[name]; ok {
		return taken
	}
	taken := Seal(name)
	spans := generatedSpans(taken)
	if !looksLikeName(taken) {
		taken, spans = unnamed.overSpans(taken, spans), nil
	}
	for _, at := range spans {
		s.names[taken[at.from:at.to]] = true
	}
	s.learn(taken)
	s.taken[name] = taken
	return taken
}

// looksLikeName is whether text could be a path, a file's name or a host's. A node says what its logs are called, and may say anything.
func looksLikeName(text string) bool {
	extension := path.Ext(text)
	return len(text) <= longestHostName || strings.ContainsAny(text, `/\`) || extension != "" && len(extension) <= len(".json") ||
		strings.Contains(text, "-") && classesOf(text)&upper == 0 && !uuid.MatchString(text)
}

// Text takes a text of any number of lines.
func (s *Set) Text(text string) string {
	taken, ok := s.texts[text]
	if !ok {
		taken = s.Lines()(text)
		s.texts[text] = taken
	}
	return taken
}

// Lines returns a function that takes the lines of one file in turn.
func (s *Set) Lines() func(line string) string {
	lines := stream{shapes: s.shapes}
	return func(line string) string {
		line = lines.text(line)
		s.learn(line)
		return line
	}
}

func (s *Set) shapes(line string) []span {
	return spare(line, slices.DeleteFunc(generatedSpans(line), func(at span) bool { return s.names[line[at.from:at.to]] }), s.patterns)
}

// learn notes the named secrets in a text, and the numbers that an earlier redaction gave.
func (s *Set) learn(text string) {
	s.last = max(s.last, LastNumber(text))
	for _, sealed := range placeholders(text) {
		switch secret, kind := open(sealed); kind {
		case named:
			s.know(secret)
			s.know(identity(secret))
		case unnamed:
			// A trace's argument may be a URL or a header, with a named secret inside it.
			for _, inner := range placeholders(byKey(byContext(secret))) {
				if secret, kind := open(inner); kind == named {
					s.know(identity(secret))
				}
			}
		}
	}
}

// know leaves out what may as well be an ordinary word, a number or a name: masking those everywhere would hide the errors.
func (s *Set) know(secret string) {
	if len(secret) < shortestKnown || len(secret) > longestKnown || classesOf(secret)&letter == 0 || isOrdinary(secret) {
		return
	}
	start := [shortestKnown]byte([]byte(secret[:shortestKnown]))
	if alike := s.known[start]; len(alike) < mostAlike && !slices.Contains(alike, secret) {
		s.known[start] = append(alike, secret)
	}
}

// isOrdinary is whether text is one common word, or is shaped like a name, a path or a sentence of common words.
func isOrdinary(text string) bool {
	if !strings.ContainsAny(text, "-./: ") {
		return isCommonWord(text) || all(text, letter) && is(text[0], upper) && oddness(text) <= plainEnough
	}
	return classesOf(text)&symbol == 0 && !strings.ContainsAny(text, "@&") && len(generatedSpans(text)) == 0 &&
		(classesOf(text)&upper == 0 || classesOf(text)&digit == 0)
}

// Finish returns a text with its placeholders.
func (s *Set) Finish(text string) string {
	return replacePlaceholders(unnamed.overSpans(text, outsidePrefix(text, s.findKnown(text))), func(sealed string) string {
		secret, kind := open(sealed)
		if kind == 0 {
			return sealed
		}
		secret = identity(secret)
		if s.numbers[secret] == 0 {
			s.last++
			s.numbers[secret] = s.last
		}
		return numbered(s.numbers[secret])
	})
}

func (s *Set) findKnown(text string) (spans []span) {
	if len(s.known) == 0 {
		return nil
	}
	for at := 0; at+shortestKnown <= len(text); at++ {
		if size := placeholderSize(text[at:]); size > 0 {
			at += size - 1
			continue
		}
		// A secret may follow the letter of a flag, or an escape, with nothing between.
		if text[at] == ' ' || !isWordEdge(text, at) && (at < 2 || text[at-2] != '-') && (at < 3 || text[at-3] != '%') {
			continue
		}
		end := at
		for _, secret := range s.known[[shortestKnown]byte([]byte(text[at:at+shortestKnown]))] {
			if to := at + len(secret); to > end && strings.HasPrefix(text[at:], secret) && isWordEdge(text, to) {
				end = to
			}
		}
		if end > at {
			spans, at = append(spans, span{at, end}), end-1
		}
	}
	return spans
}

// identity is the same for a secret however it is quoted, and whatever punctuation the log put around it.
func identity(secret string) string {
	plain, _ := unquote(secret)
	if bare := strings.TrimRight(strings.TrimLeft(plain, openers), closers+stops); bare != "" {
		return bare
	}
	return plain
}

func numbered(number int) string { return lead + "-" + strconv.Itoa(number) + "]" }

// numberOf returns zero for a seal, and for Mark.
func numberOf(placeholder string) int {
	digits, ok := strings.CutPrefix(placeholder, lead+"-")
	if !ok {
		return 0
	}
	number, _ := strconv.Atoi(strings.TrimSuffix(digits, "]"))
	return number
}

// LastNumber returns the highest number of a placeholder in a text, or zero.
func LastNumber(text string) (last int) {
	for _, placeholder := range placeholders(text) {
		last = max(last, numberOf(placeholder))
	}
	return last
}

// Renumber adds to the number of each placeholder in a text.
func Renumber(text string, by int) string {
	return replacePlaceholders(text, func(placeholder string) string {
		if number := numberOf(placeholder); number > 0 {
			return numbered(number + by)
		}
		return placeholder
	})
}
