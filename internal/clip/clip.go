// Package clip cuts text to a number of bytes, between characters.
package clip

import "strings"

// Ellipsis marks where text was cut.
const Ellipsis = "…"

// End cuts the end off a text that is longer than limit bytes, and marks the cut.
func End(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return Head(text, limit-len(Ellipsis)) + Ellipsis
}

// Middle puts a gap in place of the middle of a text that is longer than limit bytes.
func Middle(text string, limit int, gap string) string {
	if len(text) <= limit {
		return text
	}
	half := (limit - len(gap)) / 2
	return Head(text, half) + gap + Tail(text, half)
}

// Head returns at most the first n bytes, without what is no whole character.
func Head(text string, n int) string {
	return strings.ToValidUTF8(text[:min(max(n, 0), len(text))], "")
}

// Tail is Head for the last n bytes.
func Tail(text string, n int) string {
	return strings.ToValidUTF8(text[len(text)-min(max(n, 0), len(text)):], "")
}

// Name cuts the name of an object to at most n bytes, so that it is still valid as a name or a label's value.
func Name(name string, n int) string { return strings.TrimRight(Head(name, n), ".-_") }
