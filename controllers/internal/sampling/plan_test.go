package sampling

import (
	"fmt"
	"testing"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/jointime"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
)

var launched = time.Date(2027, 1, 2, 3, 0, 0, 0, time.UTC)

// stuckCohort is a situation two minutes after the launch of one cohort, whose members are named in order.
func stuckCohort(members int, usual jointime.Usual, traits func(i int) subject.Traits) Situation {
	cohort := NewCohort(CohortKey{})
	for i := range members {
		t := cohort.Add(traits(i), launched)
		t.State, t.Subject = Stuck, subject.Subject{Launched: launched, Usual: usual}
		t.Subject.Ref.Name = fmt.Sprintf("claim-%05d", i)
		t.Subject.Wait(launched.Add(2*time.Minute), launched, 15*time.Minute)
	}
	return Situation{Cohorts: map[CohortKey]*Cohort{{}: cohort}, Budget: Budget{PerHour: 120}, MaxConcurrent: 25, Now: launched.Add(2 * time.Minute)}
}

func allAlike(int) subject.Traits { return subject.Traits{} }

// Taken in order, the first three would all be of one zone and type, and two zones and a type would need three more.
func TestFiveReadsCoverEveryZoneThoughTheOldestClaimsAreAlike(t *testing.T) {
	plan := MakePlan(stuckCohort(60, jointime.Usual{}, func(i int) subject.Traits {
		return subject.Traits{Zone: fmt.Sprint(i / 20), InstanceType: fmt.Sprint(i / 5 % 4)}
	}))
	zones, types := map[string]bool{}, map[string]bool{}
	for _, read := range plan.Reads {
		zones[read.Target.Traits.Zone], types[read.Target.Traits.InstanceType] = true, true
	}
	if len(plan.Reads) != 5 || len(zones) != 3 || len(types) != 4 {
		t.Errorf("%d reads cover %d zones and %d types, want 5, 3 and 4", len(plan.Reads), len(zones), len(types))
	}
}

func TestWhatALimitLeavesOfTheFirstReads(t *testing.T) {
	for name, c := range map[string]struct {
		budget           Budget
		commands, states int
	}{
		"an unspent hour":                   {Budget{PerHour: 120}, 5, 0},
		"only the share of first reads":     {Budget{PerHour: 120, Spent: 119}, 1, 4},
		"a spent hour":                      {Budget{PerHour: 120, Spent: 120}, 0, 5},
		"a ration of two":                   {Budget{PerHour: 120, Rationed: true, Ration: 2}, 2, 3},
		"a ration, in an hour that is over": {Budget{PerHour: 120, Spent: 120, Rationed: true, Ration: 12}, 0, 5},
	} {
		t.Run(name, func(t *testing.T) {
			situation := stuckCohort(30, jointime.Usual{}, allAlike)
			situation.Budget = c.budget
			stateOnly := map[bool]int{}
			for _, read := range MakePlan(situation).Reads {
				stateOnly[read.StateOnly]++
			}
			if stateOnly[false] != c.commands || stateOnly[true] != c.states {
				t.Errorf("%d commands and %d reads of the state, want %d and %d", stateOnly[false], stateOnly[true], c.commands, c.states)
			}
		})
	}
}

func TestNoMachineIsReadBeforeItIsLateForItsPool(t *testing.T) {
	usual := jointime.Usual{Register: 5 * time.Minute}
	situation := stuckCohort(3, usual, allAlike)
	late := launched.Add(usual.Late())
	situation.Now = late.Add(-time.Second)
	if plan := MakePlan(situation); len(plan.Reads) != 0 || !plan.Next.Equal(late) {
		t.Errorf("a second early, %d are read and the next plan is at %v, want none and %v", len(plan.Reads), plan.Next, late)
	}
	situation.Now = late
	if plan := MakePlan(situation); len(plan.Reads) != 3 {
		t.Errorf("%d are read once they are late, want 3", len(plan.Reads))
	}
}
