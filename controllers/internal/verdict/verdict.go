// Package verdict words what there is to say of a stuck subject.
package verdict

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Basis is what a verdict rests on. Ledgers store these values.
type Basis string

// The bases.
const (
	// Own is the subject's own evidence.
	Own Basis = ""
	// Inferred is that of machines made alike, one of them launched no earlier than the subject.
	Inferred Basis = "inferred"
	// Presumed is that of machines made alike, though the fault may have been mended since they were launched.
	Presumed Basis = "presumed"
)

// InferredLead opens the message of a verdict that rests on other machines.
const InferredLead = "Inferred from "

// Verdict is what there is to say of a stuck subject now.
type Verdict struct {
	Status  metav1.ConditionStatus
	Finding diagnose.Finding
	Kind    paging.Kind
	Basis   Basis
	// Samples name the subjects that were read in this one's place.
	Samples []string
	// Evidence is nil unless it is the subject's own.
	Evidence *evidence.Bundle
	// Adopted verdicts were found on the object, as an earlier leader left them. Their message is the condition's.
	Adopted bool
}

// Reached is whether the search has ended.
func (v Verdict) Reached() bool { return v.Status != metav1.ConditionUnknown }

// Quiet is whether nobody needs to act on this subject, however long it fails.
func (v Verdict) Quiet() bool {
	return v.Basis != Own || v.Kind == paging.Replaceable || (v.Status == metav1.ConditionFalse && v.Finding.Outlook.Moving)
}

// Lead is what a message says before the cause.
func (v Verdict) Lead() string {
	if len(v.Samples) == 0 {
		return ""
	}
	return InferredLead + strings.Join(v.Samples, ", ") + " (made alike; this machine was not read):"
}

// Collecting is the verdict while evidence is on its way.
func Collecting() *Verdict {
	return pending(v1alpha1.ReasonCollecting, "No node has joined in time. Reading this machine, or others that were made like it.")
}

// Blocked is the verdict while something stands in the way of reading a machine.
func Blocked(why string) *Verdict {
	return pending(v1alpha1.ReasonCollecting, "The machine cannot be read yet: "+sentence(why)+" Trying again.")
}

// UsuallySlow is the verdict on a machine that is not late by the standard of its pool.
func UsuallySlow() *Verdict {
	return pending(v1alpha1.ReasonInProgress, "Nodes that are made like this one usually take this long. It will be read if it takes longer.")
}

// InProgress is the verdict on evidence that shows nothing lasting so far.
func InProgress(finding diagnose.Finding) *Verdict {
	lead := "Looking again later. "
	if collect.IsCause(finding.Reason) {
		lead = "Looking again later, since healthy nodes pass through this too: "
	}
	return pending(v1alpha1.ReasonInProgress, lead+finding.Message)
}

func pending(reason v1alpha1.Reason, message string) *Verdict {
	return &Verdict{Status: metav1.ConditionUnknown, Finding: diagnose.Finding{Reason: reason, Message: message}}
}

// Found is the verdict on evidence that shows a cause.
func Found(finding diagnose.Finding, bundle *evidence.Bundle) *Verdict {
	return &Verdict{Status: metav1.ConditionTrue, Finding: finding, Evidence: bundle, Kind: Classify(finding, Circumstances{Evidence: bundle})}
}

// Undetermined is the last word on evidence that shows no lasting cause.
func Undetermined(finding diagnose.Finding, bundle *evidence.Bundle) *Verdict {
	switch {
	case collect.IsCause(finding.Reason):
		finding.Message = "No lasting cause shows. The latest error is one that healthy nodes pass through too: " + finding.Message
		finding.Fix = "If it lasts: " + finding.Fix
	case finding.Outlook.Joined:
		finding.Message = "The machine's own evidence shows a node that joined, yet no Node is linked to it. " + finding.Message
		finding.Fix = "Check that it joined this cluster, that its Node has this provider ID, and that the provisioner is running and reaches the API server."
	}
	finding.Reason, finding.Stage, finding.Confidence = v1alpha1.ReasonUndetermined, "", ""
	finding.Outlook = diagnose.Outlook{Moving: finding.Outlook.Moving}
	return &Verdict{Status: metav1.ConditionFalse, Finding: finding, Evidence: bundle, Kind: paging.MayHeal}
}

// Unavailable is the last word on a machine that could not be read.
func Unavailable(why string, known *evidence.Bundle) *Verdict {
	return &Verdict{
		Status: metav1.ConditionFalse,
		Finding: diagnose.Finding{
			Reason:  v1alpha1.ReasonEvidenceUnavailable,
			Message: "The machine could not be read: " + sentence(why),
			Fix:     "Mend that, or run `nodeclaim-doctor diagnose " + known.Subject + "` with your own credentials while the machine exists.",
		},
		Evidence: known,
		Kind:     paging.MayHeal,
	}
}

// Deleted is the last word on a subject that went before anything was learned of it.
func Deleted() *Verdict {
	return Undetermined(diagnose.Finding{
		Message: "The claim was deleted before its node joined, and before a cause was found.",
		Fix:     "Find what deletes the pool's claims early, and have it leave one until that has a verdict.",
	}, nil)
}

func sentence(text string) string {
	return strings.TrimRight(text, ". ") + "."
}
