package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Verdict sums up a Report.
type Verdict string

// The verdicts.
const (
	// Passed means that something was checked, everything was read, and nothing in it would stop a node. See also Report.AllClear.
	Passed Verdict = "passed"
	// Failed means that something would stop a node.
	Failed Verdict = "failed"
	// Incomplete means that nothing found would stop a node, and something could not be seen.
	Incomplete Verdict = "incomplete"
)

// Severity is how much a Finding matters.
type Severity string

// The severities.
const (
	// Breaks is what would stop a node from joining.
	Breaks Severity = "breaks"
	// Unknown is a flag or gate that no known kubelet has had. It fails the check,
	// unless the tables do not know the target as it was released.
	Unknown Severity = "unknown"
	// Warning is what works at the target version, but is deprecated, ignored or in doubt.
	Warning Severity = "warning"
)

// Report is the result of a check. Its text is redacted, and its lists are never nil.
type Report struct {
	KubernetesVersion string    `json:"kubernetesVersion"`
	Verdict           Verdict   `json:"verdict"`
	Findings          []Finding `json:"findings"`
	// Gaps are what could not be seen.
	Gaps []evidence.Gap `json:"gaps"`
	// Notes say how the input was understood. They do not affect the verdict.
	Notes []string `json:"notes"`
	// Unchecked says why a check that found nothing is still no all-clear. With Options.Strict, any of it makes the check Incomplete.
	Unchecked []string `json:"unchecked"`
	Checked   Counts   `json:"checked"`
}

// Finding is one thing to change.
type Finding struct {
	Severity Severity `json:"severity"`
	// Kind is flag, gate, field, label, requirement, nodeclass or provider. More may be added.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// File is a path, or for a cluster an object such as "nodepool/default".
	File string `json:"file"`
	// Line counts from 1. For an object it counts in the output of kubectl get -o yaml. A node has none.
	Line int `json:"line,omitempty"`
	// RemovedIn is the first Kubernetes minor without the thing named.
	RemovedIn string `json:"removedIn,omitempty"`
	// Message is a sentence that starts with what is named.
	Message     string `json:"message"`
	Replacement string `json:"replacement"`
}

// Counts says how much was looked at.
type Counts struct {
	Files    int `json:"files"`
	Objects  int `json:"objects"`
	Nodes    int `json:"nodes"`
	Settings int `json:"settings"`
}

// AllClear is whether the report may say that nothing would stop a node.
func (r *Report) AllClear() bool { return r.Verdict == Passed && len(r.Unchecked) == 0 }

// finish gives the verdict, and orders the findings. No other place decides that a check has passed.
// That takes evidence: something was checked, and no part of the input was passed over in a way that could hide a finding.
func (r *Report) finish(covered, strict bool) {
	if r.Checked.Objects+r.Checked.Nodes+r.Checked.Settings == 0 {
		r.Unchecked = append(r.Unchecked, "nothing could be checked, as no kubelet setting, NodePool or NodeClass was found")
		if len(r.Gaps) == 0 {
			r.Gaps = append(r.Gaps, evidence.Gap{What: "anything to check", Why: "give the files or the cluster that set up your nodes"})
		}
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	r.Verdict = Passed
	if len(r.Gaps) > 0 || strict && len(r.Unchecked) > 0 {
		r.Verdict = Incomplete
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		f.File = evidence.RedactNamed(f.File)
		if f.Severity == Breaks || f.Severity == Unknown && covered {
			r.Verdict = Failed
		}
	}
}

// plain is text that stays in a sentence even if it looks generated: a file's path, or a name that is already redacted.
type plain string

// redacted formats a sentence for the report.
func redacted(format string, args ...any) string {
	var spared evidence.Pattern
	for _, arg := range args {
		if text, ok := arg.(plain); ok {
			spared.Phrases = append(spared.Phrases, string(text))
		}
	}
	return evidence.Redact(fmt.Sprintf(format, args...), spared)
}
