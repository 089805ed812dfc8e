// Package redact removes secrets from text and leaves what explains a failure.
//
// The first line of defence is shape: whatever looks generated is masked, unless it is of a harmless kind.
// The second is for secrets that are plain words: what follows a telling name, and the arguments of a traced command.
package redact

import (
	"regexp"
	"strings"
)

// Text redacts text of any number of lines, and removes its control characters. It is idempotent.
func Text(text string, patterns ...Pattern) string {
	lines := stream{shapes: func(line string) []span { return spare(line, generatedSpans(line), patterns) }}
	return mask(lines.text(text))
}

// Named is Text with the second line of defence alone.
func Named(text string) string { return mask(Seal(text)) }

// Seal fixes the extent of each secret that only the text around it tells, so that the text may be unquoted or cut.
// The result still holds the secrets, until it is redacted.
func Seal(text string) string { return new(stream).text(text) }

func mask(text string) string {
	return replacePlaceholders(text, func(placeholder string) string {
		if _, kind := open(placeholder); kind != 0 {
			return Mark
		}
		return placeholder
	})
}

// stream seals the secrets in consecutive lines, so that it can follow one from line to line.
type stream struct {
	// shapes finds what looks generated. It may be nil.
	shapes func(line string) []span

	inKey bool
	// inBlock is whether a YAML block scalar under a secret key, indented by blockIndent, is open.
	inBlock     bool
	blockIndent int
	// announced is whether the line before said that this one holds a secret.
	announced bool
	quoted    continuation
}

var (
	keyBegin   = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----`)
	keyBody    = regexp.MustCompile(`(?:^[\s>+#"]*|[:\]] +)([A-Za-z0-9+/=]+)[\s",]*(?:-----END.*)?$`)
	inKeyBody  = regexp.MustCompile(`\[REDACTED[^\]]*\][\s",]*$|Proc-Type:|DEK-Info:`)
	blockStart = regexp.MustCompile(`^([\s-]*)([\w.-]+): +[|>][-+0-9]*\s*$`)
	namedEntry = regexp.MustCompile(`^[\s-]*"?[nN]ame"?: +"?([\w.-]+)"?,?\s*$`)
	entryValue = regexp.MustCompile(`^\s*"?[vV]alue"?: +"?(.*?)"?,?\s*$`)
)

func (s *stream) text(text string) string {
	if !strings.Contains(text, "\n") {
		return s.line(StripControls(text))
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = s.line(StripControls(line))
	}
	return strings.Join(lines, "\n")
}

func (s *stream) line(line string) string {
	if strings.TrimSpace(line) == "" {
		return line
	}
	indent := len(line) - len(strings.TrimLeft(line, " \t"))
	if s.inBlock = s.inBlock && indent > s.blockIndent; s.inBlock {
		return line[:indent] + named.over(line[indent:])
	}
	line = s.quoted.redact(line)
	// One replacement can uncover another, as when it shortens a value to a single word.
	for range 8 {
		if s.announced {
			line = named.overGroup(line, entryValue)
		}
		if s.inKey {
			line = unnamed.overGroup(line, keyBody)
		}
		var rest continuation
		if line, rest = byTrace(line); rest.linesLeft > 0 {
			s.quoted = rest
		}
		before := line
		if line = byKey(byContext(escapedLines(line))); s.shapes != nil {
			line = unnamed.overSpans(line, s.shapes(line))
		}
		if line == before {
			break
		}
	}
	s.noteOpenings(line)
	return line
}

var escapedBreak = regexp.MustCompile(`(?:\\+r)?\\+n|#012`)

func hasEscapedBreak(text string) bool {
	return strings.Contains(text, `\n`) || strings.Contains(text, "#012")
}

// escapedLines follows secrets over the lines that JSON or rsyslog escaped into one.
func escapedLines(line string) string {
	if !hasEscapedBreak(line) {
		return line
	}
	var inner stream
	var out strings.Builder
	done := 0
	for _, at := range escapedBreak.FindAllStringIndex(line, -1) {
		out.WriteString(inner.line(line[done:at[0]]) + line[at[0]:at[1]])
		done = at[1]
	}
	return out.String() + inner.line(line[done:])
}

// noteOpenings looks only at redacted text, so that a second pass follows the same course.
func (s *stream) noteOpenings(line string) {
	s.inKey = s.inKey && inKeyBody.MatchString(line)
	if at := strings.Index(line, "-----BEGIN"); at >= 0 {
		if at = strings.LastIndex(line, "-----BEGIN"); keyBegin.MatchString(line[at:]) {
			s.inKey = !strings.Contains(line[at:], "-----END")
		}
	}
	if strings.Contains(line, ": |") || strings.Contains(line, ": >") {
		if m := blockStart.FindStringSubmatch(line); m != nil && classify(m[2]) >= tokenKey {
			s.inBlock, s.blockIndent = true, len(m[1])
		}
	}
	s.announced = false
	if len(line) < 120 && strings.Contains(line, "ame") {
		if m := namedEntry.FindStringSubmatch(line); m != nil {
			s.announced = classify(m[1]) >= tokenKey
		}
	}
}
