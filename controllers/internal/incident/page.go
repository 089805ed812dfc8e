package incident

import (
	"maps"
	"slices"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/builds"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// sameFault is how far apart two pools may begin to fail, and still be taken to share an outage.
const sameFault = 15 * time.Minute

// page sends the outage's page if one is due, and keeps the one that it has up to date.
func (t *Tracker) page(o *outage, caughtUp bool) {
	if o.paged != nil && o.withdrawn() {
		t.review(o.paged, 0)
		o.paged.ledger.Page, o.Page, o.paged = nil, nil, nil
	}
	due, why := o.Due(), paging.Began
	if !caughtUp {
		due = slices.DeleteFunc(due, func(c *paging.Claim) bool { return c.Kind != paging.Permanent })
	}
	if o.paged != nil {
		o.Page.Extend(due)
		t.includeCauses(o, due)
		if due, why = o.Again(o.acknowledgedAt()); !caughtUp {
			return
		}
	}
	lead := o.lead(due)
	if lead == nil {
		return
	} else if o.Now.Sub(lead.openedAt) < gather {
		t.RecordChanges.Add(lead.key(), gather)
		return
	}

	lead.summarize(o.Outage)
	status, next := &lead.record.Status, o.NewPage(due, why)
	next.Changed, next.Outage = lead.changedForLabel(), t.sharedOutage(o, lead, next)
	if acknowledged := status.AcknowledgedAt; o.paged == nil && acknowledged != nil && !acknowledged.Time.Before(next.Since) {
		next.Silent, next.At = true, acknowledged.Time
	}
	// An image from before the outage says nothing of when it was replaced.
	maps.DeleteFunc(t.pool(lead.record.Spec.Owner).ByType, func(_ string, last builds.Seen) bool { return last.At.Before(next.Since) })
	for _, i := range o.incidents {
		if i.ledger.Page = nil; i == lead || i.record.Status.Outage != "" {
			i.record.Status.Outage = next.Outage
		}
		t.review(i, 0)
	}
	if lead.ledger.Page, o.Page, o.paged = next, next, lead; !next.Silent {
		status.WarnedAt, status.JoinedAgain, status.LaterCause = seconds(next.At), nil, ""
		// A claim that is its own owner has had its Warning.
		if subject.IsPool(lead.record.Spec.Owner) {
			lead.ledger.Owed = append(lead.ledger.Owed, pageEvent)
		}
	}
}

// withdrawn reports whether what a page rested on is gone: its reason is muted, its early acknowledgement
// is taken back, or its claims turned out to have nothing that needs a person.
func (o *outage) withdrawn() bool {
	mistaken := o.paged.record.Status.Claims <= 0 && !slices.ContainsFunc(o.Claims, func(c *paging.Claim) bool { return c.Kind != paging.Replaceable }) && len(o.Due()) == 0
	return mistaken || o.Policy.Mutes(o.paged.record.Spec.Reason) || (o.Page.Silent && o.acknowledgedAt().IsZero())
}

// speaksFor reports whether acknowledging an incident acknowledges the page: it has paged, or is a later cause.
func (o *outage) speaksFor(i *incident) bool {
	return o.paged != nil && (i == o.paged || (i.record.Status.Outage != "" && i.record.Status.WarnedAt == nil))
}

// acknowledgedAt is when a person took the latest page in hand, or zero.
func (o *outage) acknowledgedAt() time.Time {
	for _, i := range o.incidents {
		if at := i.record.Status.AcknowledgedAt; at != nil && o.speaksFor(i) && !at.Time.Before(o.Page.At) {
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
		weight := counts[i.record.Spec.Reason]
		switch reason := i.record.Spec.Reason; {
		case collect.IsCause(reason) && !i.ledger.Partial:
			weight *= 8
		case reason != v1alpha1.ReasonEvidenceUnavailable:
			weight *= 3
		}
		if weight > most {
			lead, most = i, weight
		}
	}
	return lead
}

// includeCauses marks the incidents whose claims keep a page going. One that names a further cause tells the pool, and pages nobody.
func (t *Tracker) includeCauses(o *outage, due []*paging.Claim) {
	for _, i := range o.incidents {
		status, reason := &i.record.Status, i.record.Spec.Reason
		if status.Outage != "" || !slices.ContainsFunc(due, func(c *paging.Claim) bool { return c.Reason == reason }) {
			continue
		}
		status.Outage = o.paged.record.Status.Outage
		if t.review(i, gather); collect.IsCause(reason) && !i.ledger.Partial && subject.IsPool(i.record.Spec.Owner) {
			i.ledger.Owed, o.paged.record.Status.LaterCause = append(i.ledger.Owed, causeEvent), i.name()
			t.review(o.paged, gather)
		}
	}
}

// sharedOutage names the outage of a page: as another pool's, if that looks like the same fault.
func (t *Tracker) sharedOutage(o *outage, lead *incident, next *paging.Page) string {
	before, spec, name, earliest := o.Page, lead.record.Spec, outageName(lead.record.Spec.Owner, next.Since), next.At.Add(time.Second)
	for _, other := range t.incidents {
		theirs, reason := other.ledger.Page, other.record.Spec.Reason
		if theirs == nil || theirs.Outage == "" || other.record.Spec.Owner.Namespace != spec.Owner.Namespace || !theirs.At.Before(earliest) ||
			(before != nil && (theirs.Outage == before.Outage || theirs.At.Before(before.At))) {
			continue
		}
		// A pool with no demand meets the fault late. One whose machines were not read has no cause to compare.
		together := next.Since.Sub(theirs.Since).Abs() <= sameFault
		unread := reason == v1alpha1.ReasonEvidenceUnavailable || spec.Reason == v1alpha1.ReasonEvidenceUnavailable
		if (reason == spec.Reason && (together || o.Latest().Launched.Before(theirs.Since))) || (together && unread) {
			name, earliest = theirs.Outage, theirs.At
		}
	}
	if before != nil && name == before.Outage {
		return outageName(spec.Owner, next.At)
	}
	return name
}

// outageName is valid as a label's value.
func outageName(first v1alpha1.Owner, since time.Time) string {
	return shortName(first) + since.UTC().Format("-20060102-150405")
}
