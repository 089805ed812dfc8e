package kubelet

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// config is what one group of settings tells kubelet.
type config struct {
	// fields holds the values that are given to each field, by key.
	fields map[string]map[string][]string
	// isWhole is whether it is a config file, of which a kubelet has only one.
	isWhole bool
}

type configKey struct {
	file string
	id   int
}

// configs holds every group's config, and what is known to be missing from them.
type configs struct {
	byGroup map[configKey]*config
	byField map[string][]*config
	// partial holds the files that give kubelet something that could not be read.
	partial map[string]bool
	// namesFile is whether some kubelet is given a config file, and hasFile whether one was seen.
	namesFile, hasFile bool
}

func newConfigs(settings []Setting) configs {
	all := configs{byGroup: map[configKey]*config{}, byField: map[string][]*config{}, partial: map[string]bool{}}
	for _, s := range settings {
		all.partial[s.File] = all.partial[s.File] || s.Kind == Unexpanded || s.Kind == Unparsed
		all.namesFile = all.namesFile || s.Kind == Flag && (s.Name == "--config" || s.Name == "--config-dir")
		for _, o := range optionsOf(s) {
			c := all.of(s)
			if c == nil {
				c = &config{fields: map[string]map[string][]string{}, isWhole: s.Kind == Field && s.group.origin == standalone && !isDropIn(s.File)}
				all.byGroup[configKey{s.File, s.group.id}], all.hasFile = c, all.hasFile || c.isWhole
			}
			if c.fields[o.field] == nil {
				c.fields[o.field], all.byField[o.field] = map[string][]string{}, append(all.byField[o.field], c)
			}
			// Two values are enough to tell that they differ.
			if values := c.fields[o.field][o.key]; len(values) < 2 && !slices.Contains(values, o.value) {
				c.fields[o.field][o.key] = append(values, o.value)
			}
		}
	}
	return all
}

func isDropIn(file string) bool { return strings.HasSuffix(filepath.Dir(file), ".d") }

func (all configs) of(s Setting) *config { return all.byGroup[configKey{s.File, s.group.id}] }

// setting returns some of the configs that set any of the fields. The bound keeps the time linear.
func (all configs) setting(fields []string) []*config {
	const most = 64
	var found []*config
	for _, field := range fields {
		found = append(found, all.byField[field][:min(len(all.byField[field]), most)]...)
	}
	return found
}

// mayLackPart is whether there is a sign that an option's kubelet gets more settings than were seen.
func (all configs) mayLackPart(o option) bool {
	needsFile := all.namesFile || isDropIn(o.File) || o.field == "cpuManagerPolicy" // Nearly every config file reserves CPU.
	return all.partial[o.File] || !all.of(o.Setting).isWhole && needsFile && !all.hasFile
}

// view looks up the settings of one kubelet, and remembers what it could not find.
type view struct {
	judge
	file string
	// layers are searched in their order.
	layers  []*config
	missing []string
	// unsure is whether a value that was looked up is not written out, or is one of several.
	unsure bool
}

func (v *view) lookUp(field string) map[string][]string {
	for _, layer := range v.layers {
		if byKey := layer.fields[field]; byKey != nil {
			v.unsure = v.unsure || slices.ContainsFunc(byKey[""], func(value string) bool { return !isLiteral(value) })
			return byKey
		}
	}
	v.missing = append(v.missing, field)
	return nil
}

func (v *view) isSet(field string) bool { return v.lookUp(field) != nil }

// value is empty for a field that is not set.
func (v *view) value(field string) string { return v.entry(field, "") }

func (v *view) entry(field, key string) string {
	values := v.lookUp(field)[key]
	if len(values) == 0 {
		return ""
	}
	v.unsure = v.unsure || len(values) > 1 || !isLiteral(values[0])
	return values[0]
}

// values returns the first few items of a list, which are all that a valid one has.
func (v *view) values(field string) []string {
	const most = 8
	var items []string
	for byKey := v.lookUp(field); len(items) < most && byKey[strconv.Itoa(len(items))] != nil; {
		items = append(items, v.entry(field, strconv.Itoa(len(items))))
	}
	return items
}

// needsGate returns a rule's message for a gate that is off. A gate that is gone is always on.
func (v *view) needsGate(gate string) string {
	_, exists := history(Gate, gate)[v.minor]
	return when(exists && !v.switchesStages() && !v.mayBe(gate, true, v.file), "needs the feature gate "+gate)
}
