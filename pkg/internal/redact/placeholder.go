package redact

import (
	"encoding/hex"
	"iter"
	"regexp"
	"strings"
)

// Mark stands where a secret stood in a text by itself. The texts of a Set get numbered ones, as in "[REDACTED-1]".
const Mark = "[REDACTED]"

// lead begins every placeholder.
const lead = "[REDACTED"

// A seal holds a secret, in hexadecimal, from when it is found until it gets its placeholder. No quoting or cutting can then
// part it from what told that it is one. Its kind says what did.
type seal byte

const (
	// named secrets stood after a telling name, and are secrets wherever else they stand.
	named seal = '!'
	// unnamed ones looked generated, or were arguments in a trace.
	unnamed seal = '~'
)

// placeholderSize returns the length of the placeholder or seal that text starts with, or zero. A seal may have been cut short.
func placeholderSize(text string) int {
	if len(text) <= len(lead) || text[0] != '[' || text[:len(lead)] != lead {
		return 0
	}
	end := len(lead)
	switch kind := text[end]; {
	case kind == ']':
		return end + 1
	case kind == '-':
		if digits := skip(text, end+1, digit); digits > end+1 && digits <= end+10 && strings.HasPrefix(text[digits:], "]") {
			return digits + 1
		}
	case seal(kind) == named, seal(kind) == unnamed:
		end = len(text) - len(strings.TrimLeft(text[end+1:], "0123456789abcdef"))
		if strings.HasPrefix(text[end:], "]") {
			end++
		}
		return end
	}
	return 0
}

func isPlaceholder(text string) bool { return text != "" && placeholderSize(text) == len(text) }

// placeholders yields each placeholder and each seal, after its offset.
func placeholders(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := 0; ; at++ {
			next := strings.Index(text[at:], lead)
			if next < 0 {
				return
			}
			at += next
			if size := placeholderSize(text[at:]); size > 0 && !yield(at, text[at:at+size]) {
				return
			}
		}
	}
}

// replacePlaceholders replaces each placeholder and each seal.
func replacePlaceholders(text string, replace func(string) string) string {
	var out strings.Builder
	done := 0
	for at, placeholder := range placeholders(text) {
		out.WriteString(text[done:at])
		out.WriteString(replace(placeholder))
		done = at + len(placeholder)
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// over seals a secret. Seals inside it are opened first, so that it is the same secret however it was found.
func (s seal) over(secret string) string {
	if secret == "" || isPlaceholder(secret) && (s == unnamed || seal(secret[len(lead)]) != unnamed) {
		return secret
	}
	secret = replacePlaceholders(secret, func(inner string) string {
		if text, kind := open(inner); kind != 0 {
			return text
		}
		return inner
	})
	return lead + string(rune(s)) + hex.EncodeToString([]byte(secret)) + "]"
}

// open returns the secret in a seal. The kind is zero for a placeholder.
func open(sealed string) (secret string, kind seal) {
	if kind = seal(sealed[len(lead)]); kind != named && kind != unnamed {
		return "", 0
	}
	// Of a seal that was cut, as much as is there will do.
	text, _ := hex.DecodeString(strings.TrimSuffix(sealed[len(lead)+1:], "]"))
	return string(text), kind
}

// overSpans seals parts of a text, which are in order.
func (s seal) overSpans(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, at := range spans {
		if from := max(at.from, done); from < at.to {
			out.WriteString(text[done:from])
			out.WriteString(s.over(text[from:at.to]))
			done = at.to
		}
	}
	return out.String() + text[done:]
}

// overGroup seals what the one group of a pattern matches.
func (s seal) overGroup(text string, pattern *regexp.Regexp) string {
	var spans []span
	for _, m := range pattern.FindAllStringSubmatchIndex(text, -1) {
		spans = append(spans, span{m[2], m[3]})
	}
	return s.overSpans(text, spans)
}

// Unnumbered gives each placeholder in a text as Mark.
func Unnumbered(text string) string {
	return replacePlaceholders(text, func(string) string { return Mark })
}
