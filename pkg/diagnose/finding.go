// Package diagnose names the root cause of a failed join from its evidence.
// It does no I/O and reads no clock.
package diagnose

import "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"

// Finding is the answer for one bundle of evidence.
type Finding struct {
	Reason v1alpha1.Reason `json:"reason"`
	// Stage is the stage that is blamed. It is empty for Undetermined and Healthy.
	Stage      v1alpha1.Stage `json:"stage"`
	Confidence Confidence     `json:"confidence"`
	// Message states the cause, then its proof.
	Message   string            `json:"message"`
	Fix       string            `json:"fix"`
	Evidence  []Proof           `json:"evidence"`
	Warnings  []string          `json:"warnings"`
	AlsoFound []v1alpha1.Reason `json:"alsoFound"`

	// Outlook tells a watcher of a live node what to do with the finding.
	Outlook Outlook `json:"-"`
}

// Confidence is how sure a Finding is.
type Confidence string

// The degrees of confidence.
const (
	// Certain means that more evidence would not change the reason.
	Certain Confidence = "certain"
	// Likely means that the reason fits best, and that more evidence could refine it.
	Likely Confidence = "likely"
)

// Proof is one piece of evidence that a Finding rests on.
type Proof struct {
	Source string `json:"source"`
	Line   int    `json:"line"`
	Text   string `json:"text"`
}

// Outlook is how a cause behaves over time and across machines.
type Outlook struct {
	// Permanent means that the cause never heals: every replacement fails alike until a person acts.
	Permanent bool
	// Unsettled means that healthy boots show this too, and the evidence does not yet show it lasting.
	Unsettled bool
	// Moving means that the node shows recent progress, such as a driver install or an image pull.
	Moving bool
	// PerMachine means that the cause says nothing about other machines, as with an eviction or a full disk.
	PerMachine bool
	// Replaceable means that a replacement usually mends it, as with one eviction or one capacity miss.
	Replaceable bool
	// Joined means that all that was read shows a node that joined and is Ready. It is Healthy too, unless something was not read.
	Joined bool
}

// Rival is a cause that the evidence suggested, and that is not the answer.
type Rival struct {
	Reason v1alpha1.Reason `json:"reason"`
	// Rule names the rule that suggested it.
	Rule string `json:"rule"`
	// Lost says why it is not the answer. It is for people, and its wording may change.
	Lost     string  `json:"lost"`
	Evidence []Proof `json:"evidence"`
}
