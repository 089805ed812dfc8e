package kubelet

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/lenientyaml"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/shell"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet/internal/tables"
)

var (
	// leadingPlaceholders matches the template actions in "{{ if .X }}--flag".
	leadingPlaceholders = regexp.MustCompile(`^\$+--`)
	verbosity           = regexp.MustCompile(`^-v=?\d+$`)
)

// scanArguments reads words that can only be kubelet's arguments.
func (sc *script) scanArguments(words []shell.Word) {
	switch rest := sc.scanFlags(words); {
	case len(rest) == 0:
	case !slices.ContainsFunc(words[:len(words)-len(rest)], isFlagLike) && !rest[0].Cut && history(Flag, nameOf(rest[0])) == nil:
		sc.add(Unexpanded, expression, "", sc.lineAt(rest[0])(0)) // Some language computes them.
	default:
		sc.addUnread(rest[0])
	}
}

// scanCommandLine reads the words after kubelet's name, which may also be prose.
func (sc *script) scanCommandLine(words []shell.Word) {
	rest := sc.scanFlags(words)
	if len(rest) == 0 {
		return
	}
	afterFlags := slices.ContainsFunc(words[:len(words)-len(rest)], isFlagLike)
	if rest[0].Cut && (afterFlags || isFlagLike(rest[0]) || rest[0].Text == "") ||
		afterFlags && (slices.ContainsFunc(rest, isFlagLike) || strings.Contains(rest[0].Text, "=")) ||
		strings.HasPrefix(rest[0].Text, "-") && history(Flag, nameOf(rest[0])) != nil {
		sc.addUnread(rest[0])
	}
}

func isFlagLike(word shell.Word) bool { return strings.Contains(word.Text, "--") }

func nameOf(word shell.Word) string {
	name, _, _ := strings.Cut(word.Text, "=")
	return name
}

func (sc *script) addUnread(word shell.Word) {
	why := "a word among kubelet's arguments is no flag, so the rest of them were not read"
	if word.Cut {
		why = "kubelet's arguments were not read to their end: they pass 32 KiB, a quote or a list is left open, or the file is cut short"
	}
	sc.add(Unparsed, "", why, sc.lineAt(word)(0))
}

// scanFlags reads up to the first word that cannot be kubelet's, and returns the words from there.
func (sc *script) scanFlags(words []shell.Word) []shell.Word {
	for i := 0; i < len(words); i++ {
		word := words[i]
		masked := shell.MaskPlaceholders(word.Text)
		if m := leadingPlaceholders.FindString(masked); m != "" {
			if lead := word.Text[:len(m)-2]; !strings.HasPrefix(lead, "{") && !strings.HasPrefix(lead, "%") {
				sc.scanPlaceholder(lead, sc.lineAt(word)(0))
			}
			word, masked = word.Slice(len(m)-2, len(masked)), masked[len(m)-2:]
		}
		line := sc.lineAt(word)(0)
		switch {
		case word.Cut:
			return words[i:]
		case flagWord.MatchString(word.Text):
			name, _, attached := strings.Cut(word.Text, "=")
			value := word.Slice(min(len(name)+1, len(word.Text)), len(word.Text))
			if !attached && i+1 < len(words) && !words[i+1].Cut && takesValue(name, words[i+1].Text) {
				i++
				value = words[i]
				if isSwitch(name) {
					value.Text = " " + value.Text // Kubelet takes it for a command, so it must not pass as a value.
				}
			}
			sc.addFlag(name, sc.expand(name, value.Text), line, sc.lineAt(value))
		case flagWord.MatchString(strings.TrimRight(masked, "$")) && strings.HasPrefix(word.Text[len(strings.TrimRight(masked, "$")):], "{{"):
			sc.addFlag(strings.TrimRight(masked, "$"), "", line, onLine(line))
		case word.Text == "-v" && i+1 < len(words) && !words[i+1].Cut:
			i++
		case shell.HasPlaceholder(word.Text):
			sc.scanPlaceholder(word.Text, line)
		case word.Text == "", word.Text == "...", word.Text == "…", word.Text == `\`, verbosity.MatchString(word.Text):
		default:
			return words[i:]
		}
	}
	return nil
}

func (sc *script) scanPlaceholder(text string, line int) {
	m := variable.FindStringSubmatch(text)
	if !shell.IsTemplateAction(text) && (m == nil || text == lenientyaml.Placeholder || !sc.follow(m[1])) {
		sc.addUnexpanded(text, line)
	}
}

// takesValue is whether the word after a flag is its value.
func takesValue(name, next string) bool {
	if strings.HasPrefix(next, "--") {
		return false
	}
	if history(Flag, name) == nil {
		return !shell.HasPlaceholder(next)
	}
	return !isSwitch(name) || next == "true" || next == "false"
}

func isSwitch(flag string) bool {
	return typeOf(Flag, flag) == tables.Bool
}
