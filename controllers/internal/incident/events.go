package incident

import (
	"cmp"
	"fmt"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/report"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// eventKind is an event that an incident's owner gets once. Ledgers store these values.
type eventKind string

const (
	pageEvent        eventKind = "page"
	causeEvent       eventKind = "cause"
	joinedAgainEvent eventKind = "joinedAgain"
	resolvedEvent    eventKind = "resolved"
)

var pageLeads = map[paging.Why]string{
	paging.Began:     "Claims of this pool fail",
	paging.Spread:    "This pool's outage has spread, and claims fail where they did not before",
	paging.FixFailed: "This pool was changed, and its new claims fail too",
	paging.CameBack:  "Nodes of this pool had joined again, and now none like them does",
}

// owedEvent is the next event that the owner is to get, without its note, and that note as things stand now.
func (t *Tracker) owedEvent(i *incident) (event report.Event, note report.Message, owed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(i.ledger.Owed) == 0 {
		return event, note, false
	}
	spec, status, p := i.record.Spec, i.record.Status, i.ledger.Page
	event = report.Event{Regarding: subject.OwnerRef(spec.Owner), Occasion: i.record.Name}
	if p != nil && p.Number > 0 {
		event.Occasion += fmt.Sprint("/", p.Number)
	}
	finding := report.Message{
		Cause: status.Finding.Message, Fix: status.Finding.Fix, Changed: status.Changed, Unexplained: spec.Reason == v1alpha1.ReasonUndetermined, Redacted: true,
	}
	switch i.ledger.Owed[0] {
	case pageEvent:
		event.Reason, event.Warning, note, note.Lead = string(spec.Reason), true, finding, t.pageLead(i)
		if i.brakeCouldHelp() {
			note.Brake = spec.Owner.Name
		}
	case causeEvent:
		event.Reason, note, note.Lead = v1alpha1.EventCauseChanged, finding, fmt.Sprintf("The outage goes on, and claims fail with %s.", spec.Reason)
	case joinedAgainEvent:
		// A later page clears the field.
		claim := cmp.Or(status.JoinedAgain, &v1alpha1.JoinedClaim{Claim: "a claim"}).Claim
		event.Reason, note.Cause = v1alpha1.EventNodeJoinedAgain, fmt.Sprintf("The node of %s has joined, the first since this pool was warned of %s.", claim, spec.Reason)
	default:
		event.Reason = v1alpha1.EventIncidentResolved
		note.Cause = fmt.Sprintf("Nodes join again, and for %.0f minutes none has failed with %s, or too few to need a person.",
			resolveAfter.Minutes(), spec.Reason)
	}
	if i.stored.Load() || t.hasRoomFor(i) {
		note.Diagnosis = i.name()
	}
	return event, note, true
}

func (t *Tracker) pageLead(i *incident) string {
	since, why := i.record.Status.FirstSeen.Time, paging.Began
	if p := i.ledger.Page; p != nil {
		since, why = p.Since, p.Why
	}
	failed, waiting := 0, 0
	for _, c := range t.pool(i.record.Spec.Owner).outage(i.record.Spec.Owner, i.isDriftLoop()).Claims {
		if c.Reason == "" {
			waiting++
		} else if !c.LastSeen.Before(since) {
			failed++
		}
	}
	lead := fmt.Sprintf("%s (%d since %s", pageLeads[why], failed, since.UTC().Format(time.RFC3339))
	if waiting > 0 {
		lead += fmt.Sprintf(", and %d more without a verdict yet", waiting)
	}
	return lead + ")."
}

// published notes that the event which owedEvent gave has gone out.
func (t *Tracker) published(i *incident) {
	t.mu.Lock()
	defer t.mu.Unlock()
	i.ledger.Owed = i.ledger.Owed[min(1, len(i.ledger.Owed)):]
}
