package kubelet

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/document"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/lenientyaml"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/numbered"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/shell"
)

// Kind is the kind of a Setting. More may be added.
type Kind string

// The kinds of settings.
const (
	Flag  Kind = "flag"
	Gate  Kind = "gate"
	Field Kind = "field"
	Label Kind = "label"
	// Unexpanded is a variable or template action that stands for settings or for a value that matters, and that the file does not define.
	Unexpanded Kind = "unexpanded"
	// Unparsed is text that may hold settings and could not be read. Its Value says why.
	Unparsed Kind = "unparsed"
	// Stray is a flag of kubelet's that stands near its name, in no form that shows it to be given to kubelet.
	Stray Kind = "stray"
)

// Setting is one thing that kubelet is told.
type Setting struct {
	Kind Kind
	// Name is a flag with its two dashes, a gate, a label's key, or a field's path, as in "evictionHard[nodefs.available]".
	Name string
	// Value is empty where it is not known. A field's is in JSON, with "[]" for any list and "{}" for any object.
	// It may be a secret.
	Value string
	File  string
	// Line counts from 1 in the lines given to Scan.
	Line int
	// Logged is whether it comes from kubelet's log, which repeats it at every start.
	Logged bool
	// Guarded is whether a script or a template gives it only under a condition on some version.
	Guarded bool

	group group
}

// group holds settings that are sure to be for one kubelet: those of one script, or of one object.
type group struct {
	id     int
	origin origin
}

// origin says what else the kubelet of a group is told.
type origin int

const (
	// standalone settings may be all that kubelet gets.
	standalone origin = iota
	// platform settings are added to those that a provisioner writes.
	platform
	// running settings are what a kubelet reports of itself. It has accepted them together, and does not report them all.
	running
)

// Assumed returns the settings that a Stray would be, if kubelet were given it.
func (s Setting) Assumed() []Setting {
	sc := scanner{group: group{origin: running}}
	sc.addFlag(s.Name, s.Value, s.Line, onLine(s.Line))
	return sc.settingsOf(s.File)
}

// Scan finds the settings meant for kubelet in a file of any kind, in the order of their lines.
// It tells the kind from the lines; the name only fills in Setting.File.
// Comments, other programs' flags, and the defaults that a verbose log prints are left out.
// Whatever else it passes over, and may hold a setting, it returns as Unexpanded, Unparsed or Stray.
func Scan(name string, lines []string) []Setting {
	s := scanner{group: group{origin: running}}
	rest := s.scanLog(numbered.Lines(lines))
	for i := range s.found {
		s.found[i].Logged = true
	}
	s.group = group{}
	s.scanText(rest, false)

	slices.SortStableFunc(s.found, func(a, b Setting) int { return cmp.Compare(a.Line, b.Line) })
	var settings []Setting
	seen := map[Setting]bool{}
	var guarded map[int]bool
	if len(s.found) > 0 {
		guarded = shell.VersionGuarded(lines)
	}
	given := map[Setting]bool{}
	for _, setting := range s.found {
		given[Setting{Kind: setting.Kind, Name: setting.Name, Line: setting.Line}] = true
	}
	for _, setting := range s.settingsOf(name) {
		setting.Guarded = guarded[setting.Line-1] && !setting.Logged
		key := setting
		key.group = group{}
		if !seen[key] && (setting.Kind != Stray || !given[Setting{Kind: Flag, Name: setting.Name, Line: setting.Line}]) {
			seen[key] = true
			settings = append(settings, setting)
		}
	}
	return settings
}

// ScanFlags is Scan for the values of all flags by name, as kubelet's /flagz lists them. The defaults are left out, and no setting has a line.
func ScanFlags(name string, values map[string]string) []Setting {
	s := scanner{group: group{origin: running}}
	for _, flag := range slices.Sorted(maps.Keys(values)) {
		if isSet(flag, values[flag]) {
			s.addFlag(flag, values[flag], 0, onLine(0))
		}
	}
	return s.settingsOf(name)
}

type scanner struct {
	found []Setting
	// depth counts the files within files that are open.
	depth int
	// work counts the bytes of commands that were read.
	work int
	// group is that of the settings that are being added, and groups counts those so far.
	group  group
	groups int
}

func (s *scanner) settingsOf(file string) []Setting {
	for i := range s.found {
		s.found[i].File = file
	}
	return s.found
}

// grouped runs a scan whose settings form a group of their own.
func (s *scanner) grouped(from origin, scan func()) {
	outer := s.group
	s.groups++
	s.group = group{s.groups, max(from, outer.origin)}
	scan()
	s.group = outer
}

const maxDepth = 8

// holdsSettings matches the YAML and JSON in which scanNode would find settings.
var holdsSettings = regexp.MustCompile(`(?m)^[^#\n]*(?:` +
	`kind["']? *[:=] *["']?(?:KubeletConfiguration|NodeConfig)\b|apiVersion["']? *[:=] *["']?kubelet\.config\.k8s\.io/v1beta1["']?,?\s*(?:\z|["']?[^k\s"'])|` +
	`\b(?:kubelet[_-]?(?i:(?:extra|custom)?[_-]?(?:args?|flags))|kubeletExtraConfig|kubeletconfig)["']?: *(?:$|\{[^{]|[>|])|` +
	`\bkubelet["']?:[\s{]*["']?(?:flags|config|extraArgs|extra_args|extraConfig)["']?:)`)

// scanText reads a file, or a text within one. near is whether what holds the text names kubelet.
func (s *scanner) scanText(lines []numbered.Line, near bool) {
	if len(lines) == 0 {
		return
	} else if s.depth >= maxDepth {
		s.add(Unparsed, "", "it holds files within files too deep to read them all", lines[0].Number)
		return
	}
	s.depth++
	defer func() { s.depth-- }()
	for _, part := range document.Split(lines) {
		s.grouped(standalone, func() {
			if part.Root != nil {
				s.scanDocument(part, near)
			} else {
				s.scanPlain(part, near)
			}
		})
	}
}

func (s *scanner) scanPlain(part document.Part, near bool) {
	if slices.ContainsFunc(part.Lines, mayNameSettings) && holdsSettings.MatchString(numbered.Join(part.Lines)) {
		why := "it holds kubelet's settings in text that is not valid YAML or JSON"
		if part.Err != nil {
			why = part.Err.Error()
		}
		s.add(Unparsed, "", why, part.Lines[0].Number)
	}
	s.scanScript(part.Lines)
	s.scanTOML(part.Lines)
	s.scanStrays(part.Lines, near)
	for _, packed := range document.Packed(part.Lines) {
		if packed.Err != nil {
			s.add(Unparsed, "", packed.Err.Error(), packed.Lines[0].Number)
		} else {
			s.scanText(packed.Lines, near)
		}
	}
}

// mayNameSettings spares most texts holdsSettings, which is slow.
func mayNameSettings(line numbered.Line) bool {
	return strings.Contains(line.Text, "ubelet") || strings.Contains(line.Text, "NodeConfig")
}

func (s *scanner) add(kind Kind, name, value string, line int) {
	s.found = append(s.found, Setting{Kind: kind, Name: name, Value: value, Line: line, group: s.group})
}

// addUnexpanded adds the variables and template actions in a text.
func (s *scanner) addUnexpanded(text string, line int) {
	text = strings.ReplaceAll(text, lenientyaml.Placeholder, expression)
	for _, m := range reference.FindAllStringSubmatch(text, -1) {
		s.add(Unexpanded, "$"+m[1]+m[2], "", line)
	}
	if rest := reference.ReplaceAllString(text, ""); rest == text || shell.HasPlaceholder(rest) {
		s.add(Unexpanded, expression, "", line)
	}
}

// expression is the name of what is Unexpanded, and is no variable.
const expression = "{{...}}"

// addFlag adds a flag, and the gates or labels that its value lists.
// lineAt returns the line of an offset in the value.
func (s *scanner) addFlag(name, value string, line int, lineAt func(offset int) int) {
	key := flagKey(name)
	s.addValue(Flag, "--"+key, value, line)
	switch key {
	case "feature-gates":
		s.addList(Gate, value, lineAt)
	case "node-labels":
		s.addList(Label, value, lineAt)
	}
}

// addValue adds a flag or a field, and what is unexpanded in a value that kubelet could refuse.
func (s *scanner) addValue(kind Kind, name, value string, line int) {
	s.add(kind, name, value, line)
	if (shell.HasPlaceholder(value) || isMarker(strings.Trim(value, `"`))) && isValidated(kind, name) {
		s.addUnexpanded(value, line)
	}
}

// addList adds the items of "a=1,b=2".
func (s *scanner) addList(kind Kind, list string, lineAt func(offset int) int) {
	if shell.HasPlaceholder(list) {
		s.addUnexpanded(list, lineAt(0))
	}
	offset := 0
	for item := range strings.SplitSeq(shell.MaskPlaceholders(list), ",") {
		name, value, _ := strings.Cut(strings.Trim(item, `"' `), "=")
		if name = strings.TrimSpace(name); name != "" && name != "..." && !shell.HasPlaceholder(name) {
			s.add(kind, name, strings.TrimSpace(value), lineAt(offset))
		}
		offset += len(item) + 1
	}
}

func onLine(number int) func(int) int { return func(int) int { return number } }
