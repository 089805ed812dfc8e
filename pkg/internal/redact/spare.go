package redact

import (
	"regexp"
	"slices"
	"strings"
)

// Pattern is text that must stay although it may look generated, such as the error code that a rule looks for.
// It does not protect what stands after a telling name.
type Pattern struct {
	// Phrases stay wherever they stand as whole words, in any case. A "~" at either end lets the word go on.
	Phrases []string
	// Regexp may be nil. On a line that holds one of the phrases, a word stays if Regexp would not match without it.
	Regexp *regexp.Regexp
}

// spare takes what patterns need out of the spans of a line.
func spare(line string, spans []span, patterns []Pattern) []span {
	if len(spans) == 0 || len(patterns) == 0 {
		return spans
	}
	folded := fold(line)
	var kept []bool
	keep := func(at span) {
		if kept == nil {
			kept = make([]bool, len(line))
		}
		for i := at.from; i < at.to; i++ {
			kept[i] = true
		}
	}
	for _, p := range patterns {
		holds := false
		for _, phrase := range p.Phrases {
			for _, at := range findPhrase(folded, fold(phrase)) {
				holds = true
				keep(at)
			}
		}
		if holds && p.Regexp != nil {
			for _, at := range neededBy(p.Regexp, line, spans) {
				keep(at)
			}
		}
	}
	if kept == nil {
		return spans
	}
	var rest []span
	for _, at := range spans {
		for from := at.from; from < at.to; from++ {
			to := from
			for to < at.to && !kept[to] {
				to++
			}
			if classesOf(line[from:to])&alphanumeric != 0 {
				rest = append(rest, span{from, to})
			}
			from = to
		}
	}
	return rest
}

// neededBy returns the spans that a pattern's match cannot do without.
func neededBy(pattern *regexp.Regexp, line string, spans []span) []span {
	const most = 8
	if len(spans) > most {
		return nil
	}
	matches := func(text string) bool {
		plain, _ := unquote(text)
		// Rules see a line without its prefix, so a pattern may be anchored after that.
		_, message, _ := strings.Cut(plain, ": ")
		return pattern.MatchString(plain) || pattern.MatchString(message)
	}
	if !matches(line) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(spans), func(at span) bool { return matches(line[:at.from] + lead + "-1]" + line[at.to:]) })
}

func findPhrase(line, phrase string) (found []span) {
	phrase, openStart := strings.CutPrefix(phrase, "~")
	phrase, openEnd := strings.CutSuffix(phrase, "~")
	for from := 0; phrase != ""; from++ {
		at := strings.Index(line[from:], phrase)
		if at < 0 {
			break
		}
		from += at
		if to := from + len(phrase); (openStart || isWordEdge(line, from)) && (openEnd || isWordEdge(line, to)) {
			found = append(found, span{from, to})
			from = to - 1
		}
	}
	return found
}

func isWordEdge(line string, at int) bool {
	return at == 0 || at == len(line) || !is(line[at-1], alphanumeric) || !is(line[at], alphanumeric) || at > 1 && line[at-2] == '\\'
}

// fold lowers case without moving any byte, which strings.ToLower does not promise.
func fold(text string) string {
	folded := []byte(text)
	for i, c := range folded {
		if is(c, upper) {
			folded[i] |= 0x20
		}
	}
	return string(folded)
}
