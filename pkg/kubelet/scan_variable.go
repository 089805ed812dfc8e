package kubelet

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/numbered"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/shell"
)

var (
	// variable matches a word that is one variable, and reference a variable within a word.
	variable  = regexp.MustCompile(`^\$\{?([A-Za-z_]\w*)(?:\[[@*]\]|:-)?\}?$`)
	reference = regexp.MustCompile(`\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)(?:\[[@*]\]|:-)?\}`)
	// anyAssignment matches an assignment of a variable of any name.
	anyAssignment = regexp.MustCompile(`(?:^|[\s"'$=])([A-Za-z_]\w*)(?:\+?=|\s\+?=\s)`)
	// sharedAssignment matches a line that sets a variable to flags, to labels or to nothing, for another file to use.
	sharedAssignment = regexp.MustCompile(`^\s*(?:export\s+|Environment=["']?)?([A-Za-z_]\w*)\+?=["'( ]*(?:--|["')]*$|\$|[\w./-]+=)`)
)

// position is where an assignment's name and value start, in the line with an index.
type position struct{ line, name, value int }

// Variables returns the variables of a file that another file could give to kubelet, by names such as "$ARGS".
// Each has the settings that it would then add to those that Scan returns.
func Variables(name string, lines []string) map[string][]Setting {
	variables := map[string][]Setting{}
	var sc *script
	for i, line := range lines {
		if !strings.Contains(line, "=") {
			continue
		}
		m := sharedAssignment.FindStringSubmatchIndex(line)
		if m == nil {
			continue
		}
		if sc == nil {
			sc = new(scanner).newScript(numbered.Lines(lines))
		}
		key := line[m[2]:m[3]]
		sc.line, sc.found = i+1, nil
		if sc.work > maxWork {
			sc.add(Unparsed, "", tooMany, sc.line)
		} else if words := sc.assigned(i, m[2], m[3]+strings.IndexByte(line[m[3]:], '=')+1); !isScanned(key, words) {
			sc.scanArguments(words)
		}
		variables["$"+key] = append(variables["$"+key], sc.settingsOf(name)...)
	}
	return variables
}

func (sc *script) scanVariable(name string, words []shell.Word) {
	switch {
	case holdsLabels(name, words) && words[0].Cut:
		sc.addUnread(words[0])
	case holdsLabels(name, words):
		sc.addList(Label, words[0].Text, sc.lineAt(words[0]))
	case argumentsName.MatchString(name):
		sc.scanArguments(words)
	case isScanned(name, words):
		sc.scanCommandLine(words)
	}
}

func holdsLabels(name string, words []shell.Word) bool {
	return labelsName.MatchString(name) && len(words) > 0 && labelList.MatchString(shell.MaskPlaceholders(words[0].Text))
}

// isScanned is whether a variable is kubelet's by its name and value alone. One such as KUBELET_CURL_OPTS holds another program's flags.
func isScanned(name string, words []shell.Word) bool {
	isKubeletFlag := func(w shell.Word) bool {
		return flagWord.MatchString(w.Text) && (w.Cut || history(Flag, nameOf(w)) != nil)
	}
	return strings.Contains(strings.ToLower(name), "kubelet") &&
		(argumentsName.MatchString(name) || holdsLabels(name, words) || slices.ContainsFunc(words, isKubeletFlag))
}

// follow reads the assignments of a variable that stands among kubelet's arguments, and reports whether there are any.
func (sc *script) follow(name string) bool {
	at := sc.assignmentsOf(name)
	if !sc.followed[name] {
		sc.followed[name] = true
		for _, p := range at {
			if sc.work > maxWork {
				sc.add(Unparsed, "", tooMany, sc.line)
				break
			}
			sc.scanArguments(sc.assigned(p.line, p.name, p.value))
		}
	}
	return len(at) > 0
}

// expand fills in the variables of a flag's value that the script sets exactly once, and to one plain word.
func (sc *script) expand(flag, value string) string {
	if !strings.Contains(value, "$") || !isValidated(Flag, flag) && flagKey(flag) != "feature-gates" && flagKey(flag) != "node-labels" {
		return value
	}
	return reference.ReplaceAllStringFunc(value, func(text string) string {
		m := reference.FindStringSubmatch(text)
		if at := sc.assignmentsOf(m[1] + m[2]); len(at) == 1 && sc.work <= maxWork {
			if words := sc.assigned(at[0].line, at[0].name, at[0].value); len(words) == 1 && !words[0].Cut && !shell.HasPlaceholder(words[0].Text) {
				return words[0].Text
			}
		}
		return text
	})
}

func (sc *script) assignmentsOf(name string) []position {
	if sc.assignments == nil {
		sc.assignments = map[string][]position{}
		for i, line := range sc.lines {
			if !strings.Contains(line.Text, "=") {
				continue
			}
			text := shell.Uncomment(line.Text)
			// A match's last character may be the first of the next, as in Environment=NAME=value.
			for from := 0; ; {
				m := anyAssignment.FindStringSubmatchIndex(text[from:])
				if m == nil {
					break
				}
				key := text[from+m[2] : from+m[3]]
				sc.assignments[key] = append(sc.assignments[key], position{i, from + m[2], from + m[1]})
				from += m[1] - 1
			}
		}
	}
	return sc.assignments[name]
}
