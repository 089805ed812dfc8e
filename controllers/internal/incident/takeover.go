package incident

import (
	"context"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/verdict"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// takeOver resumes the stored incidents, the first time that they could be listed.
func (t *Tracker) takeOver(ctx context.Context, records []v1alpha1.Diagnosis, listed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.startedAt.IsZero() {
		t.startedAt = time.Now()
		close(t.tried)
	}
	if t.loaded || !listed {
		return
	}
	t.loaded = true
	slices.SortFunc(records, func(a, b v1alpha1.Diagnosis) int { return b.Spec.OpenedAt.Compare(a.Spec.OpenedAt.Time) })
	for _, record := range records {
		p, reason := t.pool(record.Spec.Owner), record.Spec.Reason
		if record.Status.State != v1alpha1.StateOngoing {
			p.closed[reason] = times.Later(p.closed[reason], record.Status.LastSeen.Time)
			continue
		}
		i := &incident{reviewed: true, record: &v1alpha1.Diagnosis{
			ObjectMeta: metav1.ObjectMeta{Namespace: record.Namespace, Name: record.Name}, Spec: record.Spec, Status: *record.Status.DeepCopy(),
		}}
		i.stored.Store(true)
		if err := i.loadLedger(&p.history, t.options.Catalog); err != nil {
			logf.FromContext(ctx).Error(err, "claims that still exist will be counted again", "diagnosis", record.Name)
		}
		// An earlier release may have let a secret through.
		status, spare := &i.record.Status, t.options.Catalog.Spare()
		status.Finding.Message, status.Finding.Fix = evidence.Redact(status.Finding.Message, spare...), evidence.Redact(status.Finding.Fix, spare...)
		status.Evidence = evidence.RedactSaved(status.Evidence, maxEvidenceBytes, evidence.Keep{Sieve: t.options.Catalog.Sieve, Spare: spare})
		t.resume(p, i)
	}
}

func (t *Tracker) resume(p *pool, i *incident) {
	switch known := p.find(i.record.Spec.Owner, i.record.Spec.Reason); {
	case known != nil && known.stored.Load():
		// A leader stopped between opening the next incident and storing the end of this one.
		t.close(i, v1alpha1.StateInactive, false)
	case known != nil:
		// It was opened while the records could not be listed.
		for key, e := range known.ledger.Entries {
			if _, counted := i.ledger.Entries[key]; !counted {
				i.put(key, e)
			}
		}
		if status, theirs := &i.record.Status, known.record.Status; i.ledger.Page == nil {
			i.ledger.Page, i.ledger.Owed, status.WarnedAt, status.Outage = known.ledger.Page, known.ledger.Owed, theirs.WarnedAt, theirs.Outage
		}
		known.record.Status = v1alpha1.DiagnosisStatus{}
		t.close(known, v1alpha1.StateInactive, false)
		t.export(known, &outage{}, false)
		fallthrough
	default:
		p.ongoing = append(p.ongoing, i)
	}
	t.incidents[i.key()] = i
	t.review(i, 0)
}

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
	return verdict.Classify(finding, verdict.Circumstances{Registered: i.ledger.Registered})
}
