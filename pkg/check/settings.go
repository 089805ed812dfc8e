package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet"
)

// judgeSettings returns the findings for settings that may belong to one node, and accounts for all that the scan could not make out.
// variables are those that the same files define.
func (c *checker) judgeSettings(found []kubelet.Setting, variables map[string][]kubelet.Setting) []Finding {
	settings, assumed := resolve(found, variables)
	unexpanded := map[string][]string{}
	for _, setting := range settings {
		switch setting.Kind {
		case kubelet.Unparsed:
			c.gap(setting.File, setting.Value)
		case kubelet.Unexpanded:
			unexpanded[setting.File] = append(unexpanded[setting.File], setting.Name)
		default:
			c.report.Checked.Settings++
		}
	}
	for _, file := range slices.Sorted(maps.Keys(unexpanded)) {
		slices.Sort(unexpanded[file])
		c.unchecked("%s also gives kubelet %s, set elsewhere", plain(file), strings.Join(slices.Compact(unexpanded[file]), ", "))
	}

	var findings []Finding
	seen := map[Finding]bool{}
	add := func(problem kubelet.Problem, doubt string) {
		if c.ignores(problem.Name) {
			return
		}
		finding := findingOf(problem)
		if doubt != "" {
			finding.Severity, finding.Message = Warning, finding.Message+", but "+doubt
			c.gapf(fmt.Sprintf("%s:%d", problem.File, problem.Line),
				"whether %s stops a %s node cannot be told, as it %s; if it does not, pass --ignore %s",
				plain(finding.Name), c.Version, doubt, plain(strings.TrimLeft(finding.Name, "-")))
		}
		key := finding
		if problem.Logged {
			key.Line = 0
		}
		if !seen[key] {
			seen[key], findings = true, append(findings, finding)
		}
	}
	for _, problem := range kubelet.Judge(settings, c.Version) {
		switch {
		case problem.Severity == kubelet.Doubtful:
			add(problem, "may be joined by settings that were not seen")
		case problem.Severity == kubelet.Clashes:
			add(problem, "may be for another node than that setting")
		case problem.Guarded && findingOf(problem).Severity != Warning:
			add(problem, "is set under a condition on the version")
		default:
			add(problem, "")
		}
	}
	for _, problem := range kubelet.Judge(assumed, c.Version) {
		if problem.Severity == kubelet.Breaks || problem.Severity == kubelet.Unknown {
			add(problem, "may be meant for another program")
		}
	}
	return findings
}

// resolve fills in the variables that another file defines. It also returns the settings that may be another program's:
// strays, and those of a variable whose name does not tie it to kubelet.
func resolve(found []kubelet.Setting, variables map[string][]kubelet.Setting) (settings, assumed []kubelet.Setting) {
	followed := map[string]bool{}
	var take func(list []kubelet.Setting, sure bool)
	take = func(list []kubelet.Setting, sure bool) {
		for _, setting := range list {
			definition, defined := variables[setting.Name]
			switch {
			case setting.Kind == kubelet.Stray:
				assumed = append(assumed, setting.Assumed()...)
			case setting.Kind == kubelet.Unexpanded && defined:
				isKubelets := strings.Contains(strings.ToLower(setting.Name), "kubelet")
				if !isKubelets {
					settings = append(settings, setting) // A variable of the same name may be another.
				}
				if !followed[setting.Name] {
					followed[setting.Name] = true
					take(definition, sure && isKubelets)
				}
			case sure:
				settings = append(settings, setting)
			default:
				assumed = append(assumed, setting)
			}
		}
	}
	take(found, true)
	return settings, assumed
}

// findingOf has only a name to redact, since a problem never quotes a value.
func findingOf(problem kubelet.Problem) Finding {
	if !problem.IsKnown() {
		problem.Name = evidence.Redact(problem.Name)
	}
	finding := Finding{
		Severity: Warning, Kind: string(problem.Kind), Name: problem.Name, File: problem.File, Line: problem.Line,
		RemovedIn: problem.RemovedIn.String(), Message: problem.Name + " " + problem.Message, Replacement: problem.Replacement,
	}
	switch problem.Kind {
	case kubelet.Gate:
		finding.Message = "feature gate " + finding.Message
	case kubelet.Field:
		finding.Message = "config field " + finding.Message
	}
	switch problem.Severity {
	case kubelet.Breaks:
		finding.Severity = Breaks
	case kubelet.Unknown:
		finding.Severity = Unknown
	}
	return finding
}
