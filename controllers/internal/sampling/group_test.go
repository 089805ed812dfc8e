package sampling

import (
	"maps"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/jointime"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/verdict"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// oneUnread is a cohort in which all machines but one were read, and showed the same cause.
func oneUnread(samples int) (Situation, *Target) {
	situation := stuckCohort(samples+1, jointime.Usual{}, allAlike)
	members := slices.SortedFunc(maps.Keys(situation.Cohorts[CohortKey{}].members), byLaunch)
	for _, read := range members[1:] {
		found := diagnose.Finding{Reason: v1alpha1.ReasonSwapEnabled, Confidence: diagnose.Certain}
		read.Record(Read{}, collect.Result{Evidence: &evidence.Bundle{}, Finding: found, Depth: collect.LogsRead}, situation.Now, situation.Now)
	}
	return situation, members[0]
}

// commandsAt applies the present plan, and counts the commands of a later one.
func commandsAt(situation Situation, at time.Time) int {
	for target, outcome := range MakePlan(situation).Outcomes {
		target.Apply(outcome)
	}
	situation.Now = at
	return len(slices.DeleteFunc(MakePlan(situation).Reads, func(read Read) bool { return read.StateOnly }))
}

// The share for routine reads is spent, and the cloud has throttled the machine's only try.
func TestAThrottledMachineGetsItsLastLookUnlessOthersSpeakForIt(t *testing.T) {
	for samples, want := range map[int]int{2: 1, 5: 0} {
		situation, unread := oneUnread(samples)
		situation.Budget.Spent = situation.Budget.PerHour / 2
		unread.Record(Read{}, collect.Result{Evidence: &evidence.Bundle{}, Problem: &cloud.Error{Problem: cloud.Throttled}}, situation.Now, situation.Now)
		if got := commandsAt(situation, unread.lastLook()); got != want {
			t.Errorf("beside %d samples, it gets %d commands, want %d", samples, got, want)
		}
	}
}

func TestAMachineIsReadOnceAnEarlierLeadersInferenceIsWithdrawn(t *testing.T) {
	for told, want := range map[v1alpha1.Reason]int{v1alpha1.ReasonSwapEnabled: 0, v1alpha1.ReasonKubeletFlagUnknown: 1} {
		situation, unread := oneUnread(1)
		unread.Adopt(&verdict.Verdict{Status: metav1.ConditionTrue, Basis: verdict.Inferred, Finding: diagnose.Finding{Reason: told}}, situation.Now)
		if got := commandsAt(situation, situation.Now.Add(time.Second)); got != want {
			t.Errorf("told %s, it gets %d commands, want %d", told, got, want)
		}
	}
}
