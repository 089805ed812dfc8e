package incident

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/verdict"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	maxLatestClaims  = 10
	maxEvidenceBytes = 48 << 10
)

// incident is one Diagnosis as it should be.
type incident struct {
	record *v1alpha1.Diagnosis
	ledger ledger
	// openedAt is by this leader's clock, and zero for an incident that it took over.
	openedAt time.Time
	// pool is the owner as it was last read, or nil.
	pool *subject.Pool

	// kept is whether it has a place under --max-diagnoses, and stored whether its Diagnosis exists.
	kept, stored bool
	// tried is whether its first reconcile has ended.
	tried bool
	// archived is whether it is closed and stored as that, so that record no longer holds all of it.
	archived bool
	// saveBy is zero when the stored record is up to date.
	saveBy time.Time
}

func open(failure Failure, namespace string, last *baseline) *incident {
	opened := failure.At.Truncate(time.Second)
	owner, reason := failure.Owner, failure.Finding.Reason
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%s/%d", subject.OwnerKey(owner), owner.UID, opened.Unix()))
	prefix := strings.TrimRight(owner.Name[:min(len(owner.Name), 40)], ".-")
	i := &incident{
		ledger: newLedger(), openedAt: time.Now(),
		record: &v1alpha1.Diagnosis{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprintf("%s-%.100s-%x", prefix, strings.ToLower(string(reason)), sum[:3])},
			Spec:       v1alpha1.DiagnosisSpec{Owner: owner, Reason: reason, OpenedAt: metav1.NewTime(opened)},
			Status: v1alpha1.DiagnosisStatus{
				State: v1alpha1.StateOngoing, FirstSeen: metav1.NewTime(failure.Created), FirstFailed: failure.Traits.Build,
			},
		},
	}
	i.ledger.Registered = failure.Registered
	if last != nil {
		i.ledger.LastJoin = last.At
		i.compareWith(last.Build, last.At)
	}
	return i
}

func (i *incident) key() client.ObjectKey { return client.ObjectKeyFromObject(i.record) }
func (i *incident) name() string          { return i.key().String() }
func (i *incident) ongoing() bool         { return i.record.Status.State == v1alpha1.StateOngoing }
func (i *incident) paged() bool           { return i.record.Status.WarnedAt != nil }
func (i *incident) isDriftLoop() bool     { return i.record.Spec.Reason == v1alpha1.ReasonDriftLoop }

// count takes in a failure. It reports whether that changed more than the times.
func (i *incident) count(failure Failure) (news bool) {
	status, key := &i.record.Status, entryKey(failure.UID)
	was, counted := i.ledger.Entries[key]
	e := was
	if !counted {
		e = entry{Born: failure.Created.Unix(), First: failure.At.Unix(), Last: failure.At.Unix()}
		if failure.HasMachine {
			e.Wasted = max(1, e.First-e.Born)
		}
		status.LatestClaims = append(status.LatestClaims, failure.Name)
		status.LatestClaims = status.LatestClaims[max(0, len(status.LatestClaims)-maxLatestClaims):]
	}
	if !counted || i.yields(was, failure) {
		e.Kind, e.Basis, e.Partial, e.EventOwed = failure.Kind, failure.Basis, failure.Partial, failure.EventOwed
		e.Excused, e.Ended = failure.Finding.Outlook.Moving, failure.FromEvent
		e.Launched, e.LastsAt = failure.Launched.Unix()-e.Born, failure.LastsAt.Unix()-e.Born
		e.Zone, e.Type = failure.Traits.Zone, failure.Traits.InstanceType
	}
	if !counted {
		i.add(key, e)
	}
	i.ledger.Entries[key] = e
	i.extend(key, failure.At)
	i.ledger.Permanent = i.ledger.Permanent || failure.Finding.Outlook.Permanent
	i.ledger.Registered = i.ledger.Registered || failure.Registered
	return e != was
}

// yields is whether what is counted for a claim gives way to a failure of it.
func (i *incident) yields(e entry, to Failure) bool {
	known := collect.IsCause(i.record.Spec.Reason) && e.Basis == verdict.Own && !e.Partial
	return !to.FromEvent || (!known && !to.Partial)
}

// add counts a claim that is new to the incident.
func (i *incident) add(key string, e entry) {
	status := &i.record.Status
	i.ledger.Entries[key] = e
	i.ledger.LastFailure = times.Later(i.ledger.LastFailure, time.Unix(e.First, 0))
	status.FirstSeen = metav1.NewTime(times.Earlier(time.Unix(e.Born, 0), status.FirstSeen.Time))
	status.LastSeen = metav1.NewTime(times.Later(time.Unix(e.Last, 0), status.LastSeen.Time))
	i.tally(e, 1)
}

func (i *incident) tally(e entry, sign int) {
	i.record.Status.Claims += int32(sign)
	i.record.Status.MachineTimeWasted.Duration += time.Duration(sign) * time.Duration(e.Wasted) * time.Second
	add := func(p *place) { p.Failed += sign }
	i.ledger.Zones.update(e.Zone, add)
	i.ledger.Types.update(e.Type, add)
}

// uncount takes back a claim that turned out not to have this cause. It reports whether the claim was counted.
func (i *incident) uncount(claim Claim) bool {
	e, counted := i.ledger.Entries[entryKey(claim.UID)]
	if counted {
		i.tally(e, -1)
		i.record.Status.LatestClaims = slices.DeleteFunc(i.record.Status.LatestClaims, func(name string) bool { return name == claim.Name })
		delete(i.ledger.Entries, entryKey(claim.UID))
	}
	return counted
}

// extend notes that a counted claim was still failing at a time.
func (i *incident) extend(key string, at time.Time) {
	status, e := &i.record.Status, i.ledger.Entries[key]
	if more := at.Unix() - e.Last; more > 0 {
		if e.Wasted > 0 {
			e.Wasted += more
			status.MachineTimeWasted.Duration += time.Duration(more) * time.Second
		}
		e.Last = at.Unix()
		i.ledger.Entries[key] = e
	}
	status.LastSeen = metav1.NewTime(times.Later(status.LastSeen.Time, at))
}

// end notes that a claim has gone, or has recovered. It reports whether that is news.
func (i *incident) end(claim Claim, recovered bool, at time.Time) bool {
	key := entryKey(claim.UID)
	switch e, counted := i.ledger.Entries[key]; {
	case !counted || e.Ended || i.isDriftLoop():
		return false
	case recovered && e.Basis == verdict.Presumed:
		// Nothing ever showed that it had the fault.
		return i.uncount(claim)
	}
	i.extend(key, at)
	e := i.ledger.Entries[key]
	e.Ended, e.Excused, e.EventOwed = true, recovered, false
	i.ledger.Entries[key] = e
	return true
}

// keepEvidence keeps a failure's finding and evidence, unless the record has as much.
func (i *incident) keepEvidence(failure Failure, catalog *diagnose.Catalog) {
	status, finding := &i.record.Status, failure.Finding
	fuller := failure.Evidence != nil && (len(status.Evidence) == 0 || (i.ledger.Partial && (!failure.Partial || failure.Evidence.Host != nil)))
	if status.Finding.Claim != "" && !fuller {
		return
	}
	i.ledger.Partial = failure.Partial
	status.Finding = v1alpha1.Finding{
		Claim: failure.Name, Stage: finding.Stage, Confidence: string(finding.Confidence),
		Message: evidence.RedactNamed(finding.Message), Fix: evidence.RedactNamed(finding.Fix),
	}
	if failure.Evidence == nil {
		return
	}
	if host := failure.Evidence.Host; host != nil && status.FirstFailed.KubeletVersion == "" {
		status.FirstFailed.KubeletVersion = host.KubeletVersion
	}
	keep := evidence.Keep{Sieve: catalog.Sieve, Spare: catalog.Spare()}
	for _, proof := range finding.Evidence {
		keep.Lines = append(keep.Lines, evidence.LineRef{File: proof.Source, Number: proof.Line})
	}
	var saved bytes.Buffer
	if failure.Evidence.Shrink(maxEvidenceBytes, keep).Save(&saved, keep.Spare...) == nil {
		status.Evidence = saved.Bytes()
	}
}

// summarize brings the fields that follow from the ledger up to date.
func (i *incident) summarize() {
	status := &i.record.Status
	status.Zones, status.InstanceTypes = i.ledger.Zones.failed(), i.ledger.Types.failed()
	status.Changed = i.changed(status.FirstFailed)
}

func (i *incident) changed(failed v1alpha1.Build) string {
	var found []string
	if joined := i.record.Status.LastJoined; joined != nil {
		found = changes(*joined, failed)
	}
	if zone, ok := i.ledger.Zones.confined(i.ledger.LastFailure); ok {
		found = append(found, "only zone "+zone+" fails, while others join")
	}
	if instanceType, ok := i.ledger.Types.confined(i.ledger.LastFailure); ok {
		found = append(found, "only instance type "+instanceType+" fails, while others join")
	}
	return strings.Join(found, "; ")
}
