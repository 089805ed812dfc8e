package incident

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/verdict"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
)

// Recall rebuilds the verdict that an earlier leader wrote as a condition, and says whether the claim is still owed its event.
func (t *Tracker) Recall(ctx context.Context, claim Claim, condition *metav1.Condition) (_ *verdict.Verdict, eventOwed bool) {
	t.awaitLoad(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	// With no entry to say otherwise, it may be corrected and its event is owed. An event's name stops a repeat.
	v := &verdict.Verdict{
		Status: condition.Status, Finding: diagnose.Finding{Reason: v1alpha1.Reason(condition.Reason), Message: condition.Message},
		Kind: paging.MayHeal, Basis: verdict.Inferred, Adopted: true,
	}
	i := t.pool(claim.Owner).find(claim.Owner, v.Finding.Reason)
	if i == nil {
		return v, true
	}
	e, counted := i.ledger.Entries[entryKey(claim.UID)]
	if !counted {
		v.Kind = i.usualKind(t.options.Catalog)
		return v, true
	}
	v.Kind, v.Basis, v.Finding.Outlook.Moving = e.Kind, e.Basis, e.NotCounted
	// An entry that stores no basis reads as Own, so the condition has the last word on that.
	if e.Basis == verdict.Own && strings.HasPrefix(condition.Message, verdict.InferredLead) {
		v.Basis = verdict.Inferred
	}
	return v, e.EventOwed
}

// usualKind is the kind of an incident's failures, for a claim whose own was not stored.
func (i *incident) usualKind(catalog *diagnose.Catalog) paging.Kind {
	reason := i.record.Spec.Reason
	finding := diagnose.Finding{Reason: reason, Stage: i.record.Status.Finding.Stage, Outlook: catalog.Outlook(reason)}
	// The ledger knows what the rule that matched said, which may differ from its cause.
	finding.Outlook.Permanent = i.ledger.Permanent
	return paging.Classify(finding, paging.Circumstances{Registered: i.ledger.Registered})
}
