// Package report words findings for people and publishes them as events.
package report

import (
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/clip"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	// maxMessage is the most that the API server takes as an event's note.
	maxMessage = 1024
	maxChanged = 200
	minFix     = 300
	// minPart is the least of a part that is still worth reading.
	minPart = 60

	changedLabel   = " Changed: "
	diagnosisLabel = " Diagnosis: "
)

// Message is the parts of a condition's or an event's text.
type Message struct {
	Lead      string
	Cause     string
	Fix       string
	Changed   string
	Diagnosis string
	// Brake names a NodePool whose brake the reader may want.
	Brake string
	// Unexplained means that Cause quotes lines that no rule explains. They say more than a general fix does.
	Unexplained bool
	// Redacted means that Cause and Fix are a finding's, and so are made of redacted evidence and the words of rules.
	Redacted bool
}

// String joins the parts in at most 1 KB. The cause gives way first, from its
// end, where the proof is; the name of the Diagnosis, which has it all, never does.
// An unexplained cause gives way last.
func (m Message) String() string {
	if !m.Redacted {
		m.Cause, m.Fix = evidence.Redact(m.Cause), evidence.Redact(m.Fix)
	}
	cause, fix := clean(m.Lead+" "+m.Cause), Labelled(" Fix: ", clean(m.Fix))
	tail := Labelled(diagnosisLabel, m.Diagnosis)
	if m.Brake != "" {
		tail = " To stop the relaunches: nodeclaim-doctor brake nodepool/" + m.Brake + " (release undoes it)." + tail
	}
	if m.Changed != "" {
		limit := maxChanged
		if m.Unexplained {
			limit = min(limit, max(minPart, maxMessage-len(cause)-len(tail)-len(changedLabel+".")))
		}
		tail = changedLabel + clip.End(clean(m.Changed), limit) + "." + tail
	}
	room := maxMessage - len(tail)
	switch spare := room - len(cause); {
	case !m.Unexplained:
		fix = clip.End(fix, max(spare, min(minFix, room/2)))
	case spare >= min(minPart, len(fix)):
		fix = clip.End(fix, spare)
	default:
		fix = ""
	}
	return clip.End(cause, room-len(fix)) + fix + tail
}

// Labelled is empty when the text is.
func Labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}

// clean drops the numbers of placeholders, which would make the messages of like machines differ.
func clean(text string) string {
	return strings.Join(strings.Fields(evidence.Unnumbered(evidence.RedactNamed(text))), " ")
}
