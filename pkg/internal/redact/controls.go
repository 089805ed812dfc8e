package redact

import (
	"regexp"
	"strings"
	"unicode"
)

// Terminal escapes, also as rsyslog and pagers spell them out.
var terminalEscape = regexp.MustCompile(`(?:\x1b|#033|\^\[|␛|\\x1b|\\033)\[[0-9;:?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b[()][0-9A-B]|\x1b[=>78cM]`)

// StripControls removes terminal escapes, control characters other than tab and line feed,
// and invisible characters that could disguise text or split a secret.
func StripControls(text string) string {
	if !mayHoldControls(text) {
		return text
	}
	for pass := 0; ; pass++ {
		before := text
		for _, start := range [...]string{"\x1b", "#033[", "^[[", "␛[", `\x1b[`, `\033[`} {
			if !strings.Contains(text, start) {
				continue
			}
			// Removing one escape can join the halves of another. Only crafted text keeps that up.
			if text = terminalEscape.ReplaceAllString(text, ""); pass > 4 {
				text = strings.ReplaceAll(text, start, "?")
			}
		}
		if text = strings.Map(visible, text); text == before {
			return text
		}
	}
}

func visible(r rune) rune {
	if r >= ' ' && r < 0x7f || r == '\t' || r == '\n' {
		return r
	}
	if unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) {
		return -1
	}
	return r
}

// mayHoldControls spares most lines the search for each kind of escape.
func mayHoldControls(text string) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' && c != '\t' && c != '\n' || c > '~' || c == '[' && i > 0 && strings.IndexByte("3^b", text[i-1]) >= 0 {
			return true
		}
	}
	return false
}
