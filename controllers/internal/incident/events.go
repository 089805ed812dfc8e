package incident

import (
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
	joinedAgainEvent eventKind = "joinedAgain"
	resolvedEvent    eventKind = "resolved"
)

// owedEvent is the next event that the owner is to get, worded as things stand now.
func (t *Tracker) owedEvent(i *incident) (_ report.Event, owed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(i.ledger.Owed) == 0 {
		return report.Event{}, false
	}
	spec, status := i.record.Spec, i.record.Status
	event := report.Event{Regarding: subject.OwnerRef(spec.Owner), Occasion: i.record.Name}
	var note report.Message
	switch i.ledger.Owed[0] {
	case pageEvent:
		event.Reason, event.Warning = string(spec.Reason), true
		note = report.Message{
			Lead: t.pageLead(i), Cause: status.Finding.Message, Fix: status.Finding.Fix, Changed: status.Changed,
			Unexplained: spec.Reason == v1alpha1.ReasonUndetermined, Brake: i.brakeHint(), Redacted: true,
		}
	case joinedAgainEvent:
		event.Reason, note.Cause = v1alpha1.EventNodeJoinedAgain, fmt.Sprintf("A node has joined, the first since this pool was warned of %s.", spec.Reason)
		// An API server with the first release's CRD drops the field.
		if joined := status.JoinedAgain; joined != nil {
			note.Cause += fmt.Sprintf(" It is that of %s.", joined.Claim)
		}
	default:
		event.Reason = v1alpha1.EventIncidentResolved
		note.Cause = fmt.Sprintf("Nodes join again, and for %.0f minutes none has failed with %s, or too few to need a person.",
			resolveAfter.Minutes(), spec.Reason)
	}
	if i.kept && t.loaded {
		note.Diagnosis = i.name()
	}
	event.Note = note.String()
	return event, true
}

// brakeHint names the pool to brake, unless that is done or would not help.
func (i *incident) brakeHint() string {
	if i.braked() || !i.brakeCouldHelp() {
		return ""
	}
	for _, e := range i.ledger.Entries {
		if e.Kind != paging.Replaceable {
			return i.record.Spec.Owner.Name
		}
	}
	return ""
}

func (t *Tracker) pageLead(i *incident) string {
	since := i.record.Status.FirstSeen.Time
	if i.ledger.Page != nil {
		since = i.ledger.Page.Since
	}
	failed := 0
	for _, e := range i.ledger.Entries {
		if !e.recovered() && e.Last >= since.Unix() {
			failed++
		}
	}
	lead := fmt.Sprintf("Claims of this pool fail (%d since %s", failed, since.UTC().Format(time.RFC3339))
	if waiting := len(t.owner(i.record.Spec.Owner).waiting); waiting > 0 {
		lead += fmt.Sprintf(", and %d more without a verdict yet", waiting)
	}
	return lead + ")."
}

// published notes that the event which owedEvent gave has gone out.
func (t *Tracker) published(i *incident) {
	t.mu.Lock()
	defer t.mu.Unlock()
	i.ledger.Owed = i.ledger.Owed[min(1, len(i.ledger.Owed)):]
	if i.ongoing() {
		i.saveBy = time.Now()
	}
}
