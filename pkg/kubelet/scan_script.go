package kubelet

import (
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/document"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/numbered"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/shell"
)

var (
	assignment = regexp.MustCompile(`(?i)([\w-]*kubelet[\w-]*)["']?(?:\+?=|\s+[+:?]?=\s*|: +)`)
	// argumentsName matches names that can hold nothing but kubelet's arguments.
	argumentsName = regexp.MustCompile(`(?i)kubelet[_-]?(?:extra|kubeadm|config|kubeconfig|additional|custom)?[_-]?(?:args|arguments|flags|opts|options)$`)
	labelsName    = regexp.MustCompile(`(?i)^kubelet_?node_?labels$`)
	labelList     = regexp.MustCompile(`^[\w$][\w./$,-]*=`)
	// extraArgs matches the options through which other programs pass arguments on to kubelet.
	extraArgs  = regexp.MustCompile(`(?i)(?:^|[\s"'=])(?:--kubelet-extra-args|-KubeletExtraArgs|(--kubelet-arg))[=:\s]`)
	program    = regexp.MustCompile(`(?i)(?:[^\s"';&|(=]*[/\\])?(?:hyperkube )?kubelet(?:\.exe|-wrapper)?["']?(?:\s|$)|\$\{?kubelet(?:_bin|_binary|_path|_exe)?\}?"?\s`)
	programEnd = regexp.MustCompile(`kubelet(?:\.exe|-wrapper)?["']?(?:\s|$)`)
	image      = regexp.MustCompile(`\$\{?KUBELET_IMAGE\}?"?\s|/kubelet:[\w.${}-]+"?\s`)
	// processLead matches what ps and systemctl status print before a command.
	processLead = regexp.MustCompile(`(?:^\W*\d+|\s\d+:\d\d(?::\d\d)?)\s+"?$`)
	runsImage   = regexp.MustCompile(`(?s)\b(?:docker|podman|nerdctl) run\b`)
	flagWord    = regexp.MustCompile(`^--[A-Za-z][\w-]*(?:=|$)`)
	listItem    = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'|#.*|[^\s,"'()\[\]]+|[)\]]`)
)

// These bound the work on a text that is made of little but commands.
const (
	maxPerLine = 64
	maxWork    = 4 << 20
	tooMany    = "it holds too many kubelet commands to read them all"
)

// script is a shell script, an environment file, a systemd unit or a template of one.
type script struct {
	*scanner
	lines []numbered.Line
	input shell.Word
	// starts holds the offset in input of each line.
	starts []int
	// line is the number of the line that is being read.
	line int
	// followed holds the variables whose assignments were read as arguments.
	followed map[string]bool
	// assignments is filled when a variable is first looked up.
	assignments map[string][]position
}

func (s *scanner) newScript(lines []numbered.Line) *script {
	sc := &script{scanner: s, lines: lines, input: shell.Input(numbered.Join(lines)), followed: map[string]bool{}}
	if len(lines) > 0 {
		sc.line = lines[0].Number
	}
	offset := 0
	for _, line := range lines {
		sc.starts = append(sc.starts, offset)
		offset += len(line.Text) + 1
	}
	return sc
}

func (s *scanner) scanScript(lines []numbered.Line) {
	var sc *script
	for i, line := range lines {
		if strings.Contains(strings.ToLower(line.Text), "kubelet") {
			if sc == nil {
				sc = s.newScript(lines)
			}
			if s.work > maxWork {
				s.add(Unparsed, "", tooMany, line.Number)
				return
			}
			sc.scanLine(i)
		}
	}
}

func (sc *script) scanLine(i int) {
	line, start := shell.Uncomment(sc.lines[i].Text), sc.starts[i]
	sc.line = sc.lines[i].Number
	for _, m := range sc.matches(assignment, i, line) {
		name := line[m[2]:m[3]]
		if strings.HasPrefix(name, "-") || strings.HasSuffix(line[:m[0]], "${") || strings.HasPrefix(line[m[1]:], "=") {
			continue
		}
		if strings.HasSuffix(line[:m[0]], `"$`) {
			continue // A comparison, as in [ "$KUBELET_FLAGS" = ... ].
		}
		sc.scanVariable(name, sc.assigned(i, m[0], m[1]))
	}
	// The patterns are slow on a long line of flags or labels, and most need words that it lacks.
	lower := strings.ToLower(line)
	if strings.Contains(lower, "-kubelet") {
		sc.scanExtraArgs(i, line)
	}
	if programEnd.MatchString(lower) || strings.Contains(lower, "$kubelet") || strings.Contains(lower, "${kubelet") {
		for _, m := range sc.matches(program, i, line) {
			if lead := sc.lead(i, m[0]); shell.IsCommandStart(lead) || processLead.MatchString(lead) {
				sc.scanCommand(i, m)
			}
		}
	}
	if strings.Contains(line, "KUBELET_IMAGE") || strings.Contains(line, "/kubelet:") {
		if m := image.FindStringIndex(line); m != nil && runsImage.MatchString(sc.lead(i, m[0])) {
			sc.scanCommandLine(sc.words(start + m[1]))
		}
	}
}

func (sc *script) scanExtraArgs(i int, line string) {
	for _, m := range sc.matches(extraArgs, i, line) {
		words := sc.wordsAfter(i, m[0]+1, m[1]-1)
		if len(words) == 0 {
			continue
		}
		value := words[0]
		if len(value.Text) > 0 && strings.ContainsAny(value.Text[:1], "=:") {
			value = value.Slice(1, len(value.Text))
		}
		if m[2] < 0 && !strings.HasPrefix(strings.TrimSpace(value.Text), "-") && !shell.HasPlaceholder(value.Text) && !value.Cut {
			continue // This is prose, or the option's own definition.
		} else if m[2] < 0 {
			outer := sc.group
			sc.group.origin = max(outer.origin, platform)
			sc.scanArguments(value.Split())
			sc.group = outer
		} else if name, text, _ := strings.Cut(value.Text, "="); value.Cut {
			sc.addUnread(value)
		} else if shell.HasPlaceholder(name) {
			sc.addUnexpanded(name, sc.lines[i].Number)
		} else if name != "" {
			sc.addFlag(name, text, sc.lines[i].Number, onLine(sc.lines[i].Number))
		}
	}
}

func (sc *script) scanCommand(i int, m []int) {
	name := strings.TrimRight(sc.lines[i].Text[m[0]:m[1]], " \t")
	if strings.HasSuffix(name, `"`) || strings.HasSuffix(name, `'`) {
		sc.scanCommandLine(sc.words(sc.starts[i] + m[0] + len(name)))
		return
	}
	sc.scanCommandLine(sc.wordsAfter(i, m[0], m[0]+len(name)))
}

// matches returns where a pattern matches in the text of a line.
func (sc *script) matches(pattern *regexp.Regexp, i int, text string) [][]int {
	found := pattern.FindAllStringSubmatchIndex(text, maxPerLine)
	if len(found) == maxPerLine {
		sc.add(Unparsed, "", tooMany, sc.lines[i].Number)
	}
	return found
}

// words reads the command at an offset, and counts the work.
func (sc *script) words(from int) []shell.Word {
	words := sc.input.Words(from)
	for _, word := range words {
		sc.work += len(word.Text) + 1
	}
	return words
}

// lead returns what the command holds before a column, across continued lines.
func (sc *script) lead(i, column int) string {
	const maxLead = 4 << 10
	lead := sc.lines[i].Text[max(0, column-maxLead):column]
	for ; i > 0 && len(lead) < maxLead; i-- {
		before, continued := strings.CutSuffix(strings.TrimSpace(shell.Uncomment(sc.lines[i-1].Text)), `\`)
		if !continued {
			break
		}
		lead = before + lead
	}
	sc.work += len(lead)
	return lead
}

// wordsAfter returns the words after some text. Where that text is itself in quotes,
// as in Environment="KUBELET_ARGS=--a" "OTHER=--b", they end with the quotes.
func (sc *script) wordsAfter(i, from, to int) []shell.Word {
	start := sc.starts[i]
	open := shell.OpenQuote(sc.lines[i].Text[:from])
	if open < 0 {
		return sc.words(start + to)
	}
	outer := sc.words(start + open)
	if len(outer) == 0 {
		return nil
	}
	quoted := outer[0]
	return quoted.Slice(sort.SearchInts(quoted.Offsets, start+to), len(quoted.Text)).Split()
}

// assigned returns the words of the value that starts at a column.
func (sc *script) assigned(i, name, value int) []shell.Word {
	line := sc.lines[i].Text
	if rest := strings.TrimPrefix(line[value:], "@"); strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, "[") {
		return sc.listItems(sc.starts[i]+len(line)-len(rest)+1, map[byte]string{'(': ")", '[': "]"}[rest[0]])
	}
	if strings.HasPrefix(line[value:], "<<") {
		if body := document.HereDoc(sc.lines[i:]); len(body) > 0 {
			sc.work += len(body)
			return sc.input.Slice(sc.starts[i+1], sc.starts[i+len(body)]+len(body[len(body)-1].Text)).Split()
		}
	}
	if strings.ContainsAny(line[name:value], `"'`) {
		name = value // The name has quotes of its own.
	}
	words := sc.wordsAfter(i, name, value)
	if quoted := strings.TrimPrefix(line[value:], `\`); len(words) > 0 && (strings.HasPrefix(quoted, `"`) || strings.HasPrefix(quoted, `'`)) {
		return words[0].Split()
	}
	return words
}

// listItems reads a bash, PowerShell or HCL array.
func (sc *script) listItems(from int, closer string) []shell.Word {
	const maxList = 32 << 10
	list := sc.input.Slice(from, min(len(sc.input.Text), from+maxList))
	var words []shell.Word
	end, closed := -1, false
	for _, m := range listItem.FindAllStringIndex(shell.MaskPlaceholders(list.Text), -1) {
		item := list.Slice(m[0], m[1])
		if closed = item.Text == closer; closed {
			break
		}
		if item.Text[0] == '#' {
			continue
		}
		if m[0] == end { // The pieces of --name="value" are one word.
			last := &words[len(words)-1]
			*last = shell.Word{Text: last.Text + item.Text, Offsets: slices.Concat(last.Offsets, item.Offsets)}
		} else {
			words = append(words, item)
		}
		end = m[1]
	}
	sc.work += len(list.Text)
	if !closed && len(words) > 0 {
		words[len(words)-1].Cut = true
	} else if !closed {
		return []shell.Word{{Cut: true}}
	}
	var items []shell.Word
	for _, word := range words {
		items = append(items, word.Split()...)
	}
	return items
}

func (sc *script) lineAt(word shell.Word) func(int) int {
	return func(offset int) int {
		if len(word.Offsets) == 0 {
			return sc.line
		}
		at := word.Offsets[min(offset, len(word.Offsets)-1)]
		return sc.lines[sort.SearchInts(sc.starts, at+1)-1].Number
	}
}
