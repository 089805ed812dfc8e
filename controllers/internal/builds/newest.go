// Package builds follows what each pool's nodes are made from, and says what has changed.
package builds

import (
	"cmp"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const maxInstanceTypes = 64

// Seen is what a claim was made from, and when. It is stored as JSON.
type Seen struct {
	Build v1alpha1.Build `json:"build"`
	At    time.Time      `json:"at"`
}

// Newest tells when a pool last began to make its claims from something else. Ledgers store it. Its zero value is ready for use.
type Newest struct {
	// ByType is the newest claim of each instance type, since types may differ in their image.
	ByType map[string]Seen `json:"builds,omitempty"`
	// BuildAt is the launch of the first claim that was made from the present build.
	BuildAt time.Time `json:"changedAt,omitzero"`
	// Requirements is a digest of the pool's, which no claim's build shows. RequirementsAt is when a change to them was last noticed.
	Requirements   string    `json:"requirements,omitempty"`
	RequirementsAt time.Time `json:"requirementsAt,omitzero"`
}

// NoteRequirements takes in the digest of the pool's requirements, as it is now. One that is not known is empty.
func (n *Newest) NoteRequirements(digest string, now time.Time) {
	if digest != "" && n.Requirements != "" && digest != n.Requirements {
		n.RequirementsAt = now
	}
	n.Requirements = cmp.Or(digest, n.Requirements)
}

// Note takes in a claim, at the time of its launch.
func (n *Newest) Note(instanceType string, is Seen) {
	var newest Seen
	for _, other := range n.ByType {
		if other.At.After(newest.At) {
			newest = other
		}
	}
	// The kubelet's version is known only once a node has registered, and follows from the rest.
	is.Build.KubeletVersion, newest.Build.Image = "", ""
	// A type whose last claim is from before the latest change only catches up with it.
	if was := n.ByType[instanceType]; !was.At.Before(n.BuildAt) {
		newest.Build.Image = was.Build.Image
	}
	switch differs := len(Changes(newest.Build, is.Build)) > 0; {
	case differs && is.At.After(newest.At):
		n.BuildAt = is.At
	case differs && is.At.Before(newest.At):
		// It is heard of late, and all that is sure is that the change came after it.
		n.BuildAt = times.Later(n.BuildAt, is.At.Add(time.Second))
	}
	n.keep(instanceType, is)
}

// Merge takes in a stored copy.
func (n *Newest) Merge(stored Newest) {
	for instanceType, last := range stored.ByType {
		n.keep(instanceType, last)
	}
	n.BuildAt = times.Later(n.BuildAt, stored.BuildAt)
	n.Requirements, n.RequirementsAt = cmp.Or(n.Requirements, stored.Requirements), times.Later(n.RequirementsAt, stored.RequirementsAt)
}

func (n *Newest) keep(instanceType string, is Seen) {
	if n.ByType == nil {
		n.ByType = map[string]Seen{}
	}
	if was, known := n.ByType[instanceType]; is.At.After(was.At) && (known || len(n.ByType) < maxInstanceTypes) {
		n.ByType[instanceType] = is
	}
}
