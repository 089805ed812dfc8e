package kubelet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/shell"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet/internal/tables"
)

// Severity is what a setting does to kubelet.
type Severity string

// The severities.
const (
	// Breaks means that kubelet refuses to start.
	Breaks Severity = "breaks"
	// Unknown means that no version in the tables has had the flag or gate.
	// A kubelet that the tables cover refuses it, unless a vendor added it.
	Unknown Severity = "unknown"
	// Doubtful means that kubelet refuses to start, unless a setting that was not seen makes up for it.
	Doubtful Severity = "doubtful"
	// Clashes means that kubelet refuses to start if a setting that stands elsewhere is for the same node.
	Clashes Severity = "clashes"
	// Deprecated means that kubelet accepts the setting, and a later version does not or will not.
	Deprecated Severity = "deprecated"
	// Ignored means that kubelet starts, and the setting has no effect.
	Ignored Severity = "ignored"
)

// Problem is something wrong with a setting.
type Problem struct {
	Setting
	Severity Severity
	// RemovedIn is the first version without the setting, and zero if none is known.
	RemovedIn Version
	// Message follows the setting's name, as in "was removed in 1.35". It never quotes the setting's value.
	Message string
	// Replacement says what to do instead.
	Replacement string
}

// Judge returns the problems that a kubelet of the given version has with the settings, in their order.
// A version newer than Newest is judged as Newest. Nothing is known of one older than Oldest.
func Judge(settings []Setting, version Version) []Problem {
	if version.Compare(Oldest()) < 0 {
		return nil
	}
	if version.Compare(Newest()) > 0 {
		version = Newest()
	}
	j := judge{minor: version.Minor, configs: newConfigs(settings), settings: map[settingKey][]Setting{}, gates: map[gateKey]gateValues{}, gatesAnywhere: map[string]gateValues{}}
	for _, s := range settings {
		key := settingKey{s.Kind, s.Name}
		j.settings[key] = append(j.settings[key], s)
		if s.Kind == Gate {
			j.noteGate(s)
		}
	}
	var problems []Problem
	for _, setting := range settings {
		if problem := j.setting(setting); problem.Severity != "" {
			problem.Setting = setting
			problems = append(problems, problem)
		}
	}
	return problems
}

type settingKey struct {
	kind Kind
	name string
}

type judge struct {
	minor    int
	configs  configs
	settings map[settingKey][]Setting
	// gates and gatesAnywhere hold what each gate is set to, in one file and in any.
	gates         map[gateKey]gateValues
	gatesAnywhere map[string]gateValues
}

// setting returns the zero Problem for a setting that is fine.
func (j judge) setting(s Setting) Problem {
	switch s.Kind {
	case Flag:
		return j.flag(s)
	case Gate:
		return j.gate(s)
	case Field:
		return j.field(s)
	case Label:
		return judgeLabel(s)
	}
	return Problem{}
}

// windowsFlags are missing from the tables, which come from Linux builds.
var windowsFlags = []string{"windows-service", "windows-priorityclass"}

func (j judge) flag(s Setting) Problem {
	if slices.Contains(windowsFlags, flagKey(s.Name)) {
		return Problem{}
	}
	entry, ok := history(Flag, s.Name)[j.minor]
	if !ok {
		return j.absent(s)
	}
	if problem := j.value(s, entry.Type); problem.Severity != "" {
		return problem
	}
	if removedIn, ok := RemovedIn(Flag, s.Name); ok {
		return doomed(s, removedIn)
	}
	if entry.Stage == tables.Deprecated {
		return Problem{Severity: Deprecated, Message: "is deprecated", Replacement: replacement(s)}
	}
	return Problem{}
}

// field goes by what kubelet does with a field that it lacks: it logs a warning and starts.
func (j judge) field(s Setting) Problem {
	if s.Name == "apiVersion" {
		if shell.HasPlaceholder(s.Value) || strings.Contains(s.Value, configVersion+`"`) {
			return Problem{}
		}
		return Problem{Severity: Breaks, Message: "is not one that kubelet reads", Replacement: "Use " + configVersion + "."}
	}
	entry, ok := history(Field, s.Name)[j.minor]
	if ok {
		return j.value(s, entry.Type)
	}
	path := fieldIndex.ReplaceAllString(s.Name, "[]")
	if i := strings.LastIndexAny(path, ".["); i > 0 && history(Field, path) != nil {
		if _, ok := history(Field, path[:i])[j.minor]; !ok {
			return Problem{} // The parent is reported.
		}
	}
	problem := j.absent(s)
	problem.Severity = Ignored
	problem.Message += ", so kubelet ignores it"
	return problem
}

// absent describes a setting that this minor does not have.
func (j judge) absent(s Setting) Problem {
	h := history(s.Kind, s.Name)
	if h == nil {
		return Problem{Severity: Unknown, Message: fmt.Sprintf("is unknown to kubelet %s to %s", Oldest(), Newest()), Replacement: suggestion(s, j.minor)}
	}
	for minor := j.minor - 1; minor >= Oldest().Minor; minor-- {
		if _, ok := h[minor]; ok {
			removedIn := minorVersion(minor + 1)
			return Problem{Severity: Breaks, RemovedIn: removedIn, Message: "was removed in " + removedIn.String(), Replacement: replacement(s)}
		}
	}
	added := j.minor
	for _, ok := h[added]; !ok; _, ok = h[added] {
		added++
	}
	return Problem{Severity: Breaks, Message: "does not exist before " + minorVersion(added).String(), Replacement: "Leave it out until then."}
}

func doomed(s Setting, removedIn Version) Problem {
	return Problem{Severity: Deprecated, RemovedIn: removedIn, Message: "still works, and is removed in " + removedIn.String(), Replacement: replacement(s)}
}
