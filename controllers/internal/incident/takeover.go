package incident

import (
	"context"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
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
		o, reason := t.outage(record.Spec.Owner, record.Spec.Reason), record.Spec.Reason
		if record.Status.State != v1alpha1.StateOngoing {
			o.lastFailed[reason] = times.Later(o.lastFailed[reason], record.Status.LastSeen.Time)
			continue
		}
		i := &incident{key: client.ObjectKeyFromObject(&record), DiagnosisSpec: record.Spec, DiagnosisStatus: *record.Status.DeepCopy()}
		i.stored.Store(&record)
		if err := i.loadLedger(&o.history, t.options.Catalog); err != nil {
			logf.FromContext(ctx).Error(err, "claims that still exist will be counted again", "diagnosis", record.Name)
		}
		// An earlier release may have let a secret through.
		spare := t.options.Catalog.Spare()
		i.Finding.Message, i.Finding.Fix = evidence.Redact(i.Finding.Message, spare...), evidence.Redact(i.Finding.Fix, spare...)
		i.Evidence = evidence.RedactSaved(i.Evidence, maxEvidenceBytes, evidence.Keep{Sieve: t.options.Catalog.Sieve, Spare: spare})
		o.resume(i)
		t.review(o, 0)
	}
}

func (o *outage) resume(i *incident) {
	known := o.find(i.Reason)
	// A leader stopped between opening a later incident and storing the end of this one.
	if (known != nil && known.stored.Load() != nil) || (len(o.incidents) > 0 && o.owner.UID != i.Owner.UID) {
		o.close(i, v1alpha1.StateInactive)
		return
	}
	// It was opened while the records could not be listed.
	if known != nil {
		for key, e := range known.Entries {
			if !i.counts(key) {
				i.put(key, e)
			}
		}
		if i.Page == nil {
			i.Page, i.Owed, i.WarnedAt, i.Outage = known.Page, known.Owed, known.WarnedAt, known.Outage
		}
		known.DiagnosisStatus = v1alpha1.DiagnosisStatus{}
		o.close(known, v1alpha1.StateInactive)
	}
	o.owner, o.incidents = i.Owner, append(o.incidents, i)
	o.gather()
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
	i := t.outage(claim.Owner, v.Finding.Reason).find(v.Finding.Reason)
	if i == nil {
		return v, true
	}
	e, counted := i.Entries[entryKey(claim.UID)]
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
	finding := diagnose.Finding{Reason: i.Reason, Stage: i.Finding.Stage, Outlook: catalog.Outlook(i.Reason)}
	// The ledger knows what the rule that matched said, which may differ from its cause.
	finding.Outlook.Permanent = i.Permanent
	return verdict.Classify(finding, verdict.Circumstances{Registered: i.Registered})
}
