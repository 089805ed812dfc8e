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
func (t *Tracker) owedEvent(o *outage, i *incident) (event report.Event, note report.Message, owed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(i.Owed) == 0 {
		return event, note, false
	}
	event = report.Event{Regarding: subject.OwnerRef(i.Owner), Occasion: i.key.Name}
	if i.Page != nil && i.Page.Number > 0 {
		event.Occasion += fmt.Sprint("/", i.Page.Number)
	}
	finding := report.Message{
		Cause: i.Finding.Message, Fix: i.Finding.Fix, Changed: i.Changed, Unexplained: i.Reason == v1alpha1.ReasonUndetermined, Redacted: true,
	}
	switch i.Owed[0] {
	case pageEvent:
		event.Reason, event.Warning, note, note.Lead = string(i.Reason), true, finding, o.pageLead(i)
		if i.brakeCouldHelp() {
			note.Brake = i.Owner.Name
		}
	case causeEvent:
		event.Reason, note, note.Lead = v1alpha1.EventCauseChanged, finding, fmt.Sprintf("The outage goes on, and claims fail with %s.", i.Reason)
	case joinedAgainEvent:
		// A later page clears the field.
		claim := cmp.Or(i.JoinedAgain, &v1alpha1.JoinedClaim{Claim: "a claim"}).Claim
		event.Reason, note.Cause = v1alpha1.EventNodeJoinedAgain, fmt.Sprintf("The node of %s has joined, the first since this pool was warned of %s.", claim, i.Reason)
	default:
		event.Reason = v1alpha1.EventIncidentResolved
		note.Cause = fmt.Sprintf("Nodes join again, and for %.0f minutes none has failed with %s, or too few to need a person.",
			resolveAfter.Minutes(), i.Reason)
	}
	if i.stored.Load() != nil || t.hasRoomFor(i) {
		note.Diagnosis = i.key.String()
	}
	return event, note, true
}

func (o *outage) pageLead(i *incident) string {
	page, failed, waiting := cmp.Or(i.Page, &paging.Page{Since: i.FirstSeen.Time}), 0, 0
	for _, c := range o.Claims {
		if c.Reason == "" {
			waiting++
		} else if !c.LastSeen.Before(page.Since) {
			failed++
		}
	}
	lead := fmt.Sprintf("%s (%d since %s", pageLeads[page.Why], failed, page.Since.UTC().Format(time.RFC3339))
	if waiting > 0 {
		lead += fmt.Sprintf(", and %d more without a verdict yet", waiting)
	}
	return lead + ")."
}

// published notes that the event which owedEvent gave has gone out.
func (t *Tracker) published(i *incident) {
	t.mu.Lock()
	defer t.mu.Unlock()
	i.Owed = i.Owed[min(1, len(i.Owed)):]
}
