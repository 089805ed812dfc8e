package incident

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const (
	maxJoins  = 1000
	maxBuilds = 64
)

// history is what a pool's outage rests on besides its failures.
type history struct {
	// Joins are by a hash of the claim's UID.
	Joins map[string]paging.Join `json:"joins,omitempty"`
	// Builds are what the newest claim of each instance type was made from, since types may differ in their image.
	Builds map[string]build `json:"builds,omitempty"`
	// ChangedAt is the launch of the first claim that was made from the present build.
	ChangedAt time.Time `json:"changedAt,omitzero"`
}

// build is what a claim was made from, and when.
type build struct {
	Build v1alpha1.Build `json:"build"`
	At    time.Time      `json:"at"`
}

// noteBuild notes what a claim was made from, and when that differs from the claim before it.
func (h *history) noteBuild(claim Claim) {
	instanceType, is := claim.Traits.InstanceType, build{claim.Traits.Build, claim.Launched.Truncate(time.Second)}
	was, known := h.Builds[instanceType]
	if known && !is.At.After(was.At) {
		return
	}
	// The kubelet's version is known only once a node has registered, and follows from the rest.
	is.Build.KubeletVersion = ""
	if !known {
		for _, other := range h.Builds {
			if other.At.After(was.At) {
				was, was.Build.Image = other, ""
			}
		}
	}
	// A type whose last claim is from before the latest change only catches up with it.
	if is.At.After(was.At) && !was.At.Before(h.ChangedAt) && len(changes(was.Build, is.Build)) > 0 {
		h.ChangedAt = is.At
	}
	if known || len(h.Builds) < maxBuilds {
		h.Builds[instanceType] = is
	}
}

// merge takes in the copy that a stored ledger has.
func (h *history) merge(stored *history) {
	for key, join := range stored.Joins {
		if h.Joins[key].Ready.IsZero() {
			h.Joins[key] = join
		}
	}
	for instanceType, last := range stored.Builds {
		if last.At.After(h.Builds[instanceType].At) {
			h.Builds[instanceType] = last
		}
	}
	h.ChangedAt = times.Later(h.ChangedAt, stored.ChangedAt)
}

// prune drops the joins from before a time. Of those that no share is counted from, one for each location and hour shows what worked when.
func (h *history) prune(before time.Time) {
	last := func(key string) time.Time { return times.Later(h.Joins[key].Registered, h.Joins[key].Ready) }
	type slot struct {
		paging.Location
		hour int64
	}
	filled := map[slot]bool{}
	for n, key := range slices.SortedFunc(maps.Keys(h.Joins), func(a, b string) int { return cmp.Or(last(b).Compare(last(a)), cmp.Compare(a, b)) }) {
		at, its := last(key), slot{h.Joins[key].Location, last(key).Unix() / 3600}
		if at.Before(before) || len(filled) >= maxJoins || (filled[its] && (n >= maxJoins || time.Since(at) > paging.Horizon)) {
			delete(h.Joins, key)
		}
		filled[its] = true
	}
}
