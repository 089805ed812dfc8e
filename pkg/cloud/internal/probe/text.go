package probe

import (
	"strings"
	"unicode"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	// cutMark is where the script left out the middle of a long line.
	cutMark = "[cut]"
	// A cut may have taken the name of a secret in the next two words, as from "Authorization: Bearer hunter2".
	leastDropped, mostDropped = 2, 8
)

// mendCuts drops the words after each cut that could be a secret without its name.
func mendCuts(line string) string {
	parts := strings.Split(line, cutMark)
	for i := 1; i < len(parts); i++ {
		parts[i] = afterCut(parts[i])
	}
	return strings.Join(parts, "[...]")
}

// afterCut drops more words while those dropped are all that marks a later one as a secret.
func afterCut(text string) string {
	redacted := evidence.Redact(text)
	for dropped := 1; dropped <= mostDropped; dropped++ {
		_, rest, found := strings.Cut(strings.TrimLeft(text, " "), " ")
		if !found {
			break
		}
		if text = " " + rest; dropped >= leastDropped && strings.HasSuffix(redacted, evidence.Redact(text)) {
			return text
		}
	}
	return ""
}

// printable leaves only printable ASCII. What can be part of a word becomes "?", since a space would split a secret in two.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case ' ' <= r && r <= '~':
			return r
		case '¡' <= r && r <= 'ÿ' || r == unicode.ReplacementChar || unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number, unicode.Sc):
			return '?'
		}
		return ' '
	}, text)
}
