// Package sampling decides which machines to read next, and what may be inferred for the others.
// It does no I/O, reads no clock and starts no goroutine.
package sampling

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/verdict"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	// readAgainAfter is the first wait after a read that left the cause open. Like the other waits
	// of this package it suits a 15-minute timeout, and Subject.Scaled fits it to a shorter one.
	readAgainAfter = time.Minute
	// persistsAfter is how long reads of a machine must show an error of healthy boots before it is a cause.
	// It serves where the evidence has no time stamps to tell.
	persistsAfter = 3 * time.Minute
	// lastMoment is how long before a subject's deletion a verdict can still be written.
	lastMoment = 5 * time.Second
)

// State is where the search for one subject's cause stands.
type State int

// The states of a Target.
const (
	// NotStuck is known only so that samples are spread over all of a cohort.
	NotStuck State = iota
	// Explained is stuck for a cause that the cluster's objects show, so its machine is not read.
	Explained
	// Stuck waits for a read, or for an inference.
	Stuck
	// Reading has a read under way.
	Reading
	// Concluded has a verdict of its own, which is final.
	Concluded
)

// Target is one subject's machine, and what is known of it.
type Target struct {
	Subject subject.Subject
	Traits  subject.Traits
	State   State
	// Cluster is what the cluster's objects say. It is set once the subject is stuck.
	Cluster *evidence.Bundle

	cohort    *Cohort
	firstSeen time.Time

	// priority is that of the read under way.
	priority Priority
	nextRead time.Time
	// firstRead is when a read first got an answer, and readAt when the last one ended.
	firstRead, readAt time.Time
	reads, failures   int
	// stateRead is whether its state was read for want of a command, and showed nothing.
	stateRead bool
	// latest is the last read, and best the last one that got furthest.
	latest, best *collect.Result
	// showingSince is when best's reason first showed.
	showingSince time.Time
	wasMoving    bool

	outcome Outcome
}

// Outcome is what a target is told. Each verdict may be nil.
type Outcome struct {
	// own is final. inferred may be corrected. interim says what the search waits for.
	own, inferred, interim *verdict.Verdict
	// shortOf is the limit that last kept a wanted read from starting.
	shortOf Limit
}

// Verdict is what there is to say of a stuck target now.
func (t *Target) Verdict() verdict.Verdict {
	switch o := t.outcome; {
	case o.own != nil:
		return *o.own
	case o.inferred != nil:
		return *o.inferred
	case t.latest == nil && o.interim != nil:
		return *o.interim
	case t.latest == nil:
		return *verdict.Collecting()
	case t.best.Depth > collect.NothingRead:
		return *verdict.InProgress(t.best.Finding)
	case t.latest.Problem != nil:
		return *verdict.Blocked(t.latest.Problem.Message)
	default:
		return *verdict.InProgress(t.latest.Finding)
	}
}

// LastWord is the verdict on a stuck target that will not be read again. It is nil if its machine was never read.
func (t *Target) LastWord() *verdict.Verdict {
	if t.latest == nil {
		return nil
	}
	if v := t.Verdict(); v.Reached() {
		return &v
	}
	return t.conclusion()
}

// Apply takes in what a Plan decided.
func (t *Target) Apply(outcome Outcome) {
	if t.latest == nil && outcome.inferred == nil {
		// Only an adopted inference puts off a first read, and that has been withdrawn.
		t.nextRead = time.Time{}
	}
	if t.outcome = outcome; outcome.own != nil {
		t.State = Concluded
	}
}

// Adopt takes over the verdict of an earlier leader, so that no machine is read twice.
func (t *Target) Adopt(v *verdict.Verdict, now time.Time) {
	if v.Basis == verdict.Own {
		t.Apply(Outcome{own: v})
		return
	}
	t.outcome.inferred, t.nextRead = v, now.Add(t.Subject.Scaled(resampleAfter))
}

// Begin notes that a planned read has started, and describes it.
func (t *Target) Begin(read Read, now time.Time) collect.Collection {
	t.State, t.priority = Reading, read.Priority
	return collect.Collection{
		Target: t.Subject.Target, Cluster: t.Cluster, Last: t.inLastLook(now), StateOnly: read.StateOnly, Failures: t.failures,
	}
}

// Record takes in a finished read, and either reaches a verdict or sets the time of the next read.
func (t *Target) Record(read Read, result collect.Result, began, now time.Time) {
	t.State = Stuck
	if read.StateOnly && !collect.IsCause(result.Finding.Reason) {
		t.stateRead = true
		return
	}
	t.remember(&result, now)
	// When commands do not answer, the console is all that there will be.
	final := collect.Conclusive(result.Finding) || !result.Retryable() || (result.Depth == collect.ConsoleRead && (result.TimedOut || t.failures > 0))
	if final && t.showsLastingCause(&result, now) {
		t.Apply(Outcome{own: verdict.Found(result.Finding, result.Evidence)})
		return
	}

	var wait time.Duration
	switch {
	case result.TimedOut:
		// The command still holds the machine, so another would only be refused.
		wait = t.Subject.Scaled(resampleAfter)
		t.failures++
	case result.Retryable():
		wait = max(t.Subject.Scaled(collect.Backoff(t.failures)), result.Problem.RetryAfter)
		t.failures++
	case result.Depth == collect.ConsoleRead && !result.CommandSent:
		// A console costs no command, and on EKS Auto Mode kubelet's journal reaches it only every five minutes.
		wait = t.Subject.Scaled(readAgainAfter)
		t.failures = 0
	default:
		wait = t.Subject.Scaled(readAgainAfter << min(t.reads, 2))
		t.reads++
		t.failures = 0
	}
	t.nextRead = now.Add(wait)
	switch {
	case !t.inLastLook(began) && !t.toldToWait():
		t.nextRead = times.Earlier(t.nextRead, t.lastLook())
	case result.Retryable():
	case now.After(t.Subject.VerdictBy()):
		t.Apply(Outcome{own: t.conclusion()})
	default:
		t.nextRead = t.VerdictBy()
	}
}

func (t *Target) remember(result *collect.Result, now time.Time) {
	t.latest, t.readAt = result, now
	if t.firstRead.IsZero() && (!result.Retryable() || result.Depth > collect.NothingRead) {
		t.firstRead = now
	}
	if t.best == nil || result.Depth >= t.best.Depth || collect.IsCause(result.Finding.Reason) {
		t.wasMoving = t.best != nil && t.best.Finding.Outlook.Moving
		if t.best == nil || t.best.Finding.Reason != result.Finding.Reason || result.Finding.Outlook.Moving {
			t.showingSince = now
		}
		t.best = result
	}
	if result.CommandSent {
		t.cohort.lastCommand = now
	}
}

// VerdictBy is the end of the last look. A subject that is first seen late still gets one.
func (t *Target) VerdictBy() time.Time {
	late := t.firstSeen.Add(t.Subject.LookTime())
	if justInTime := t.Subject.Deadline.Add(-lastMoment); justInTime.After(t.firstSeen) {
		late = times.Earlier(late, justInTime)
	}
	return times.Later(t.Subject.VerdictBy(), late)
}

func (t *Target) lastLook() time.Time { return t.VerdictBy().Add(-t.Subject.LookTime()) }

// lateAt is when the target has taken longer than its pool's healthy nodes do. It does not put off the last look.
func (t *Target) lateAt() time.Time {
	return times.Earlier(t.Subject.Launched.Add(t.Subject.Usual.Late()), t.lastLook())
}

func (t *Target) inLastLook(now time.Time) bool { return !now.Before(t.lastLook()) }

// undecided is whether the target is stuck, and has no verdict of its own.
func (t *Target) undecided() bool { return t.State == Stuck || t.State == Reading }

// answered is whether a machine that was read gave something to go on.
func (t *Target) answered() bool {
	return t.latest != nil && (t.best.Depth > collect.NothingRead || t.latest.Problem == nil)
}

// showsCause is whether a read found a cause, lasting or not.
func (t *Target) showsCause() bool { return t.best != nil && collect.IsCause(t.best.Finding.Reason) }

// hasCause is whether the machine was read, and its own verdict is a root cause.
func (t *Target) hasCause() bool {
	return t.latest != nil && t.outcome.own != nil && t.outcome.own.Status == metav1.ConditionTrue
}

func (t *Target) speaksOnlyForItself() bool {
	if t.latest == nil {
		return false
	}
	problem := t.latest.Problem
	return t.best.Finding.Outlook.PerMachine || (problem != nil && problem.Problem == cloud.OutOfScope)
}

// isSample is whether the machine gave a result that may hold for others.
func (t *Target) isSample() bool { return (t.hasCause() || t.answered()) && !t.speaksOnlyForItself() }

// toldToWait is whether the cloud set the time of the next try, and that is not too late.
func (t *Target) toldToWait() bool {
	return t.latest.Problem != nil && t.latest.Problem.Problem == cloud.Throttled && t.nextRead.Before(t.VerdictBy())
}

func (t *Target) showsLastingCause(result *collect.Result, now time.Time) bool {
	finding := result.Finding
	return collect.IsCause(finding.Reason) && (!finding.Outlook.Unsettled || now.Sub(t.showingSince) >= t.Subject.Scaled(persistsAfter))
}

// conclusion is the verdict on a machine that was tried, when time is up.
func (t *Target) conclusion() *verdict.Verdict {
	switch best := t.best; {
	case best == nil:
		return verdict.Unavailable("the cloud did not answer by the last look", t.Cluster)
	case t.showsLastingCause(best, t.readAt):
		return verdict.Found(best.Finding, best.Evidence)
	case t.answered():
		finding := best.Finding
		finding.Outlook.Moving = finding.Outlook.Moving || (t.wasMoving && t.showsCause())
		return verdict.Undetermined(finding, best.Evidence)
	case t.latest.Retryable() && t.latest.Evidence.Instance != nil && t.latest.Evidence.Instance.Busy:
		// The command may be queued behind the set-up of a machine that is only slow.
		finding := t.latest.Finding
		finding.Outlook.Moving = true
		return verdict.Undetermined(finding, t.latest.Evidence)
	default:
		return verdict.Unavailable(t.latest.Problem.Message, t.latest.Evidence)
	}
}
