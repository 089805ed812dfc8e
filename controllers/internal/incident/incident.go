package incident

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/builds"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/verdict"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/clip"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	maxLatestClaims  = 10
	maxEvidenceBytes = 48 << 10
	maxLocations     = 16
	maxTypesShown    = 80
	maxOwnerInName   = 40
)

// incident is one cause of an outage, and its Diagnosis as it should be.
type incident struct {
	key client.ObjectKey
	v1alpha1.DiagnosisSpec
	v1alpha1.DiagnosisStatus
	ledger
	// confined is the zone and the instance type outside which nodes join, if there are such.
	confined paging.Location
	// stored is its Diagnosis as it was last read or written, or nil if there is none.
	stored atomic.Pointer[v1alpha1.Diagnosis]
}

func (t *Tracker) open(o *outage, reason v1alpha1.Reason, at time.Time) *incident {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%s/%d", subject.OwnerKey(o.owner), o.owner.UID, at.Unix()))
	name := fmt.Sprintf("%s-%.100s-%x", clip.Name(o.owner.Name, maxOwnerInName), strings.ToLower(string(reason)), sum[:3])
	i := &incident{
		key:             client.ObjectKey{Namespace: cmp.Or(o.owner.Namespace, t.options.Namespace), Name: name},
		DiagnosisSpec:   v1alpha1.DiagnosisSpec{Owner: o.owner, Reason: reason, OpenedAt: *seconds(at)},
		DiagnosisStatus: v1alpha1.DiagnosisStatus{State: v1alpha1.StateOngoing, FirstSeen: *seconds(at)},
		ledger:          ledger{Entries: map[string]entry{}},
	}
	o.incidents, o.openedAt = append(o.incidents, i), time.Now()
	t.review(o, 0)
	return i
}

// startFrom makes a failure the one whose finding is kept, and whose build is compared with that of the last node to join.
func (i *incident) startFrom(failure Failure, baseline builds.Seen) {
	i.Finding, i.Evidence, i.FirstFailed, i.FindingAt = v1alpha1.Finding{}, nil, failure.Traits.Build, failure.Launched
	if !baseline.At.IsZero() && !baseline.At.After(failure.At) {
		i.LastJoined, i.BaselineAt = &baseline.Build, baseline.At
	}
}

func (i *incident) ongoing() bool { return i.State == v1alpha1.StateOngoing }

func (i *incident) counts(key string) bool {
	_, counted := i.Entries[key]
	return counted
}

// empty reports whether every claim has turned out to have another cause, and no alert names the incident.
func (i *incident) empty() bool {
	return i.Claims <= 0 && i.Page == nil && (i.ongoing() || i.WarnedAt == nil)
}

// claims are those that it counts and that have not recovered.
func (i *incident) claims(now time.Time) []*paging.Claim {
	claims := make([]*paging.Claim, 0, len(i.Entries))
	for key, e := range i.Entries {
		if !e.recovered() {
			claims = append(claims, e.claim(key, i.Reason, now))
		}
	}
	return claims
}

// count takes in a failure. It reports whether that changed more than the times.
func (i *incident) count(failure Failure) (news bool) {
	key := entryKey(failure.UID)
	was, counted := i.Entries[key]
	// Until a pool's usual time is known, only a node that may be slow to start gets the long wait to be ready.
	if !failure.Registered.IsZero() && failure.ClearlyLateAt.IsZero() && failure.Kind != paging.SlowStart {
		failure.LateAt = failure.Launched.Add(subject.DefaultStuckAfter)
	}
	e := newEntry(failure.Claim, failure.Kind, failure.At)
	e.Basis, e.Partial, e.EventOwed, e.NotCounted, e.Ended = failure.Basis, failure.Partial, failure.EventOwed, failure.Finding.Outlook.Moving, failure.Gone
	switch {
	case !counted:
		i.LatestClaims = append(i.LatestClaims, failure.Name)
		i.LatestClaims = i.LatestClaims[max(0, len(i.LatestClaims)-maxLatestClaims):]
	case i.replacedBy(was, failure):
		e.First, e.Last, e.Wasted = was.First, was.Last, was.Wasted
	default:
		e = was
	}
	i.put(key, e.seenAt(failure.At))
	i.Permanent = i.Permanent || failure.Finding.Outlook.Permanent
	i.Registered = i.Registered || e.Registered
	return e != was
}

// replacedBy reports whether a failure tells more of a claim than what is counted for it.
func (i *incident) replacedBy(e entry, failure Failure) bool {
	known := collect.IsCause(i.Reason) && e.Basis == verdict.Own && !e.Partial
	return failure.Kind != paging.Unjudged && (!failure.Gone || e.Kind == paging.Unjudged || (!known && !failure.Partial))
}

// put enters a claim in the ledger, and keeps the record's counts and times true to that.
func (i *incident) put(key string, e entry) {
	if was, counted := i.Entries[key]; counted {
		i.tally(was, -1)
	} else {
		i.FirstSeen = metav1.NewTime(times.Earlier(time.Unix(e.Created, 0), i.FirstSeen.Time))
	}
	i.Entries[key] = e
	i.LastSeen = metav1.NewTime(times.Later(time.Unix(e.Last, 0), i.LastSeen.Time))
	i.tally(e, 1)
}

func (i *incident) tally(e entry, sign int) {
	i.Claims += int32(sign)
	i.MachineTimeWasted.Duration += time.Duration(sign) * time.Duration(e.Wasted) * time.Second
}

// uncount takes back a claim that turned out not to have this cause. It reports whether the claim was counted.
func (i *incident) uncount(claim Claim) bool {
	e, counted := i.Entries[entryKey(claim.UID)]
	if counted {
		i.tally(e, -1)
		i.LatestClaims = slices.DeleteFunc(i.LatestClaims, func(name string) bool { return name == claim.Name })
		delete(i.Entries, entryKey(claim.UID))
	}
	return counted
}

// end notes that a claim has gone, or has recovered. It reports whether that is news.
func (i *incident) end(claim Claim, recovered bool, at time.Time) bool {
	e, counted := i.Entries[entryKey(claim.UID)]
	switch {
	case !counted || e.Ended:
		return false
	case recovered && e.Basis == verdict.Presumed:
		// Nothing ever showed that it had the fault.
		return i.uncount(claim)
	}
	e.Ended, e.NotCounted, e.EventOwed = true, recovered, false
	i.put(entryKey(claim.UID), e.seenAt(at))
	return true
}

// keepEvidence keeps a failure's finding and evidence, unless the record has as much.
func (i *incident) keepEvidence(failure Failure, catalog *diagnose.Catalog) {
	finding := failure.Finding
	fuller := failure.Evidence != nil && (len(i.Evidence) == 0 || (i.Partial && (!failure.Partial || failure.Evidence.Host != nil)))
	if i.Finding.Claim != "" && !fuller {
		return
	}
	i.Partial = failure.Partial
	i.Finding = v1alpha1.Finding{
		Claim: failure.Name, Stage: finding.Stage, Confidence: string(finding.Confidence),
		Message: evidence.RedactNamed(finding.Message), Fix: evidence.RedactNamed(finding.Fix),
	}
	if failure.Evidence != nil && failure.Evidence.Host != nil {
		i.FirstFailed.KubeletVersion = cmp.Or(i.FirstFailed.KubeletVersion, failure.Evidence.Host.KubeletVersion)
	}
	if i.Changed = i.changed(i.FirstFailed); failure.Evidence == nil {
		return
	}
	keep := evidence.Keep{Sieve: catalog.Sieve, Spare: catalog.Spare()}
	for _, proof := range finding.Evidence {
		keep.Lines = append(keep.Lines, evidence.LineRef{File: proof.Source, Number: proof.Line})
	}
	var saved bytes.Buffer
	if failure.Evidence.Shrink(maxEvidenceBytes, keep).Save(&saved, keep.Spare...) == nil {
		i.Evidence = saved.Bytes()
	}
}

// summarize brings the fields that follow from the ledger up to date.
func (i *incident) summarize(o paging.Outage) {
	var locations []paging.Location
	for _, e := range i.Entries {
		locations = append(locations, e.Location)
	}
	// The ledger may no longer have every claim, and the first release's has no locations.
	if len(locations) < int(i.Claims) || slices.Contains(locations, paging.Location{}) {
		locations = append(locations, paging.Location{Zone: paging.AnyOf(i.Zones), InstanceType: paging.AnyOf(i.InstanceTypes)})
	}
	zones, instanceTypes := paging.Names(locations)
	i.Zones, i.InstanceTypes = zones[:min(len(zones), maxLocations)], instanceTypes[:min(len(instanceTypes), maxLocations)]
	i.confined = o.Confined(i.Reason)
	i.Changed = i.changed(i.FirstFailed)
}

func (i *incident) changed(failed v1alpha1.Build) string {
	var found []string
	if joined := i.LastJoined; joined != nil {
		found = builds.Changes(*joined, failed)
	}
	if i.confined.Zone != "" {
		found = append(found, "only zone "+i.confined.Zone+" fails, while others join")
	}
	if i.confined.InstanceType != "" {
		found = append(found, "only instance type "+clip.End(i.confined.InstanceType, maxTypesShown)+" fails, while others join")
	}
	return strings.Join(found, "; ")
}

// changedForLabel leaves out the kubelet's version, which is text from a node.
func (i *incident) changedForLabel() string {
	failed := i.FirstFailed
	failed.KubeletVersion = ""
	return i.changed(failed)
}
