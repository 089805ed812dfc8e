package kubelet

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet/internal/tables"
)

func (j judge) gate(s Setting) Problem {
	entry, ok := history(Gate, s.Name)[j.minor]
	if !ok {
		return j.absent(s)
	}
	removedIn, removed := RemovedIn(Gate, s.Name)
	on, err := strconv.ParseBool(s.Value)
	switch {
	case s.Value == "" || s.Value == "null" || !isLiteral(s.Value):
	case err != nil:
		return Problem{Severity: Breaks, Message: "is neither true nor false", Replacement: "Set it to true or false."}
	case entry.Locked && strconv.FormatBool(on) != entry.Default:
		return Problem{
			Severity: Breaks, RemovedIn: removedIn,
			Message:     fmt.Sprintf("is locked to %s since %s", entry.Default, j.lockedSince(s.Name)),
			Replacement: "Drop the gate, and stop relying on the other behavior.",
		}
	default:
		if problem := j.dependencies(s, entry, on); problem.Severity != "" {
			return problem
		}
		if fields := j.missingFields(s.Name); on && len(fields) > 0 {
			return Problem{
				Severity: Breaks, Message: "is turned on by flag, and then needs the config to set " + strings.Join(fields, " and "),
				Replacement: "Add that, or turn the gate on in the config file's featureGates instead.",
			}
		}
	}
	switch {
	case removed:
		return doomed(s, removedIn)
	case entry.Locked:
		return Problem{Severity: Deprecated, Message: "is locked to " + entry.Default + " and due to be removed", Replacement: "Drop the gate."}
	case entry.Stage == tables.Deprecated:
		return Problem{Severity: Deprecated, Message: "is deprecated", Replacement: "Plan to do without the gate."}
	}
	return Problem{}
}

// gateFields are the fields that kubelet requires with a gate. It gives them a default only if the gate
// is on while it reads the config file: by default, or in that file.
var gateFields = map[string]string{
	"KubeletCrashLoopBackOffMax":      "crashLoopBackOff.maxContainerRestartPeriod",
	"KubeletEnsureSecretPulledImages": "imagePullCredentialsVerificationPolicy",
}

func (j judge) missingFields(turnedOn string) []string {
	isSet := func(kind Kind, name string) bool { return len(j.settings[settingKey{kind, name}]) > 0 }
	var missing []string
	for _, gate := range slices.Sorted(maps.Keys(gateFields)) {
		entry := history(Gate, gate)[j.minor]
		affected := gate == turnedOn || turnedOn == "AllAlpha" && entry.Stage == tables.Alpha && !isSet(Gate, gate)
		if affected && entry.Default == "false" && !isSet(Field, gateFields[gate]) && !isSet(Field, "featureGates["+turnedOn+"]") {
			missing = append(missing, gateFields[gate])
		}
	}
	return missing
}

func (j judge) lockedSince(gate string) Version {
	minor := j.minor
	for history(Gate, gate)[minor-1].Locked {
		minor--
	}
	return minorVersion(minor)
}

// dependencies checks what kubelet does from 1.35: a gate that is on must have the gates that it needs on too.
func (j judge) dependencies(s Setting, entry tables.Entry, on bool) Problem {
	if j.switchesStages() {
		return Problem{}
	}
	var others []string
	if on {
		for need := range strings.SplitSeq(entry.Needs, ",") {
			if need != "" && !j.mayBe(need, true, s.File) {
				others = append(others, need)
			}
		}
		if len(others) == 0 {
			return Problem{}
		}
		list := strings.Join(others, ", ")
		return Problem{Severity: Breaks, Message: "is on, and needs gates that are off: " + list, Replacement: "Turn on " + list + " too."}
	}
	for _, name := range dependents()[s.Name] {
		other := history(Gate, name)[j.minor]
		if other.Default == "true" && slices.Contains(strings.Split(other.Needs, ","), s.Name) && !j.mayBe(name, false, s.File) {
			others = append(others, name)
		}
	}
	if len(others) == 0 {
		return Problem{}
	}
	list := strings.Join(others, ", ")
	return Problem{Severity: Breaks, Message: "is off, and is needed by gates that are on: " + list, Replacement: "Drop the gate, or turn off " + list + " too."}
}

// switchesStages is whether whole stages of gates are switched, so that their defaults no longer tell.
func (j judge) switchesStages() bool {
	return len(j.settings[settingKey{Gate, "AllAlpha"}])+len(j.settings[settingKey{Gate, "AllBeta"}]) > 0
}

// mayBe is whether a gate can have a value on the node that a file is for. The file's own word counts first.
// Other files may be for the same node, so they get the benefit of the doubt.
func (j judge) mayBe(gate string, value bool, file string) bool {
	if own, set := j.gates[gateKey{gate, file}]; set {
		return own.allow(value)
	}
	return history(Gate, gate)[j.minor].Default == strconv.FormatBool(value) || j.gatesAnywhere[gate].allow(value)
}

type gateKey struct{ name, file string }

// gateValues are those that a gate is given. What is no boolean may be either.
type gateValues struct{ on, off bool }

func (v gateValues) allow(value bool) bool { return value && v.on || !value && v.off }

func (v gateValues) with(text string) gateValues {
	on, err := strconv.ParseBool(text)
	return gateValues{on: v.on || on || err != nil, off: v.off || !on}
}

func (j judge) noteGate(s Setting) {
	key := gateKey{s.Name, s.File}
	j.gates[key], j.gatesAnywhere[s.Name] = j.gates[key].with(s.Value), j.gatesAnywhere[s.Name].with(s.Value)
}

// dependents lists, for each gate, those that need it in some minor, by name.
var dependents = sync.OnceValue(func() map[string][]string {
	all := map[string][]string{}
	gates := tables.Embedded().Rows[tables.Gate]
	for _, name := range slices.Sorted(maps.Keys(gates)) {
		for _, entry := range gates[name] {
			for need := range strings.SplitSeq(entry.Needs, ",") {
				if need != "" && !slices.Contains(all[need], name) {
					all[need] = append(all[need], name)
				}
			}
		}
	}
	return all
})
