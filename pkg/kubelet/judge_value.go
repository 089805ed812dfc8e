package kubelet

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/shell"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet/internal/tables"
)

var typeNames = map[tables.Type]string{
	tables.Bool: "true or false", tables.Duration: "a duration with a unit, such as 30s", tables.Float: "a number",
	tables.Int: "a whole number", tables.List: "a list", tables.Map: "a map", tables.Object: "an object", tables.String: "a string",
}

// retiredValue is a value that went while its flag or field stayed.
type retiredValue struct {
	name, value string
	removedIn   int
	replacement string
}

const useExternalProvider = "Use --cloud-provider=external, and run the cloud's controller manager."

var retiredValues = []retiredValue{
	{"--cloud-provider", "openstack", 26, useExternalProvider},
	{"--cloud-provider", "aws", 27, useExternalProvider},
	{"--cloud-provider", "azure", 30, useExternalProvider},
	{"--cloud-provider", "vsphere", 30, useExternalProvider},
	{"--cloud-provider", "gce", 31, useExternalProvider},
	{"memorySwap.swapBehavior", "UnlimitedSwap", 30, "Use LimitedSwap or NoSwap."},
}

var (
	// marker matches what sed, printf or a command in backquotes fills in.
	marker = regexp.MustCompile("`" + `|%[sdvqt]|@\w+@|^<\w[\w -]*>$|^[A-Z]*_[A-Z0-9_]+$`)
	// elision matches what was cut short or blanked out, and escapes that another program undoes.
	elision = regexp.MustCompile(`\.\.\.|[…<\[*>\\]|&\w+;`)
)

// isLiteral is whether text is what kubelet will get.
func isLiteral(text string) bool {
	return !shell.HasPlaceholder(text) && !isMarker(text) && !elision.MatchString(text)
}

// isMarker knows that the names of cipher suites look like markers.
func isMarker(text string) bool { return marker.MatchString(text) && !strings.HasPrefix(text, "TLS_") }

// value checks the value of a flag or a field that this minor has.
func (j judge) value(s Setting, want tables.Type) Problem {
	if problem := judgeSysctls(s); problem.Severity != "" {
		return problem
	}
	text := plainValue(s)
	if s.Value != "" && s.Value != "null" && (s.Value == "[]" || isLiteral(text)) && !hasType(s, text, want) {
		fix := "Correct the value."
		if want == tables.String && s.Value != "[]" && s.Value != "{}" {
			fix = "Put the value in quotes."
		} else if want == tables.Bool && s.Kind == Flag {
			fix = "Write it with an equals sign, as in " + s.Name + "=true."
		}
		return Problem{Severity: Breaks, Message: "must be " + typeNames[want], Replacement: fix}
	}
	if problem := j.retired(s, text); problem.Severity != "" {
		return problem
	}
	for _, o := range optionsOf(s) {
		if problem := cmp.Or(j.validate(o), j.combine(o)); problem.Severity != "" {
			return problem
		}
	}
	return Problem{}
}

// plainValue returns a setting's value without the quotes of JSON.
func plainValue(s Setting) string {
	if unquoted, err := strconv.Unquote(s.Value); err == nil && s.Kind == Field {
		return unquoted
	}
	return s.Value
}

func (j judge) retired(s Setting, text string) Problem {
	for _, r := range retiredValues {
		if s.Name != r.name || text != r.value {
			continue
		}
		problem := Problem{Severity: Breaks, RemovedIn: minorVersion(r.removedIn), Replacement: r.replacement}
		problem.Message = "does not take " + r.value + " from " + problem.RemovedIn.String()
		if j.minor < r.removedIn {
			problem.Severity = Deprecated
		}
		return problem
	}
	return Problem{}
}

func hasType(s Setting, text string, want tables.Type) bool {
	quoted := strings.HasPrefix(s.Value, `"`)
	if s.Kind == Field && want != tables.Any && quoted != (want == tables.String || want == tables.Duration) {
		return false
	}
	var err error
	switch want {
	case tables.Bool:
		if s.Kind == Field {
			return text == "true" || text == "false"
		}
		_, err = strconv.ParseBool(text)
	case tables.Int:
		_, err = strconv.ParseInt(text, 0, 64)
	case tables.Float:
		_, err = strconv.ParseFloat(text, 64)
	case tables.Duration:
		_, err = time.ParseDuration(text)
	case tables.List:
		return text == "[]"
	case tables.Map, tables.Object:
		return text == "{}"
	}
	return err == nil
}
