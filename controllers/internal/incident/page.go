package incident

import (
	"maps"
	"slices"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/builds"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/clip"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// sameFault is how far apart two pools may begin to fail, and still be taken to share an outage.
const sameFault = 15 * time.Minute

// page sends the outage's page if one is due, and keeps the one that it has up to date.
func (t *Tracker) page(o *outage, caughtUp bool) {
	if o.paged != nil && o.withdrawn() {
		o.paged.Page, o.Page, o.paged = nil, nil, nil
	}
	due, why := o.Due(), paging.Began
	if !caughtUp {
		due = slices.DeleteFunc(due, func(c *paging.Claim) bool { return c.Kind != paging.Permanent })
	}
	if o.paged != nil {
		o.Page.Extend(due)
		o.includeCauses(due)
		if due, why = o.Again(o.acknowledgedAt()); !caughtUp {
			return
		}
	}
	lead := o.lead(due)
	if lead == nil {
		return
	}

	next := o.NewPage(due, why)
	next.Changed, next.Outage = lead.changedForLabel(), t.sharedOutage(o, lead.Reason, next)
	if acknowledged := lead.AcknowledgedAt; o.paged == nil && acknowledged != nil && !acknowledged.Time.Before(next.Since) {
		next.Silent, next.At = true, acknowledged.Time
	}
	// An image from before the outage says nothing of when it was replaced.
	maps.DeleteFunc(o.ByType, func(_ string, last builds.Seen) bool { return last.At.Before(next.Since) })
	for _, i := range o.incidents {
		if i.Page = nil; i == lead || i.Outage != "" {
			i.Outage = next.Outage
		}
	}
	lead.Page, o.Page, o.paged = next, next, lead
	// Its record is written first, so that a crash between two writes cannot lose the page.
	o.incidents = slices.Insert(slices.DeleteFunc(o.incidents, func(i *incident) bool { return i == lead }), 0, lead)
	if !next.Silent {
		lead.WarnedAt, lead.JoinedAgain, lead.LaterCause = seconds(next.At), nil, ""
		// A claim that is its own owner has had its Warning.
		if subject.IsPool(o.owner) {
			lead.Owed = append(lead.Owed, pageEvent)
		}
	}
}

// withdrawn reports whether what a page rested on is gone: its reason is muted, its early acknowledgement
// is taken back, or its claims turned out to have nothing that needs a person.
func (o *outage) withdrawn() bool {
	mistaken := o.paged.Claims <= 0 && !slices.ContainsFunc(o.Claims, func(c *paging.Claim) bool { return c.Kind != paging.Replaceable }) && len(o.Due()) == 0
	return mistaken || o.Policy.Mutes(o.paged.Reason) || (o.Page.Silent && o.acknowledgedAt().IsZero())
}

// outranks picks between two pages, as an earlier release or a crash may leave. One that calls for a person is not lost.
func (i *incident) outranks(other *incident) bool {
	if calls := i.AcknowledgedAt == nil; i.Page.Number == other.Page.Number && calls != (other.AcknowledgedAt == nil) {
		return calls
	}
	return i.Page.At.After(other.Page.At)
}

// speaksFor reports whether acknowledging an incident acknowledges the page: it has paged, or is a later cause.
func (o *outage) speaksFor(i *incident) bool {
	return o.paged != nil && (i == o.paged || (i.Outage != "" && i.WarnedAt == nil))
}

// acknowledgedAt is when a person took the latest page in hand, or zero.
func (o *outage) acknowledgedAt() time.Time {
	for _, i := range o.incidents {
		if at := i.AcknowledgedAt; at != nil && o.speaksFor(i) && !at.Time.Before(o.Page.At) {
			return at.Time
		}
	}
	return time.Time{}
}

// lead is the incident that best explains the claims, or nil. A cause outweighs a few more claims that have none.
func (o *outage) lead(claims []*paging.Claim) (lead *incident) {
	counts, most := map[v1alpha1.Reason]int{}, 0
	for _, c := range claims {
		counts[c.Reason]++
	}
	for _, i := range o.incidents {
		weight := counts[i.Reason]
		switch {
		case collect.IsCause(i.Reason) && !i.Partial:
			weight *= 8
		case i.Reason != v1alpha1.ReasonEvidenceUnavailable:
			weight *= 3
		}
		if weight > most {
			lead, most = i, weight
		}
	}
	return lead
}

// includeCauses marks the incidents whose claims keep a page going. One that names a further cause tells the pool, and pages nobody.
func (o *outage) includeCauses(due []*paging.Claim) {
	for _, i := range o.incidents {
		if i.Outage != "" || !slices.ContainsFunc(due, func(c *paging.Claim) bool { return c.Reason == i.Reason }) {
			continue
		}
		i.Outage = o.paged.Outage
		if collect.IsCause(i.Reason) && !i.Partial && subject.IsPool(o.owner) {
			i.Owed, o.paged.LaterCause = append(i.Owed, causeEvent), i.key.String()
		}
	}
}

// sharedOutage names the outage of a page: as another pool's, if that looks like the same fault.
func (t *Tracker) sharedOutage(o *outage, reason v1alpha1.Reason, next *paging.Page) string {
	before, name, earliest := o.Page, outageName(o.owner, next.Since), next.At.Add(time.Second)
	for _, other := range t.outages {
		theirs := other.Page
		if theirs == nil || theirs.Outage == "" || other.owner.Namespace != o.owner.Namespace || !theirs.At.Before(earliest) ||
			(before != nil && (theirs.Outage == before.Outage || theirs.At.Before(before.At))) {
			continue
		}
		// A pool with no demand meets the fault late. One whose machines were not read has no cause to compare.
		together := next.Since.Sub(theirs.Since).Abs() <= sameFault
		unread := reason == v1alpha1.ReasonEvidenceUnavailable || other.paged.Reason == v1alpha1.ReasonEvidenceUnavailable
		if (reason == other.paged.Reason && (together || o.Latest().Launched.Before(theirs.Since))) || (together && unread) {
			name, earliest = theirs.Outage, theirs.At
		}
	}
	if before != nil && name == before.Outage {
		return outageName(o.owner, next.At)
	}
	return name
}

// outageName is valid as a label's value.
func outageName(first v1alpha1.Owner, since time.Time) string {
	return clip.Name(first.Name, maxOwnerInName) + since.UTC().Format("-20060102-150405")
}
