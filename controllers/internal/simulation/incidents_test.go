package simulation

import (
	"context"
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/wiring"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

func (r *rig) wantState(want v1alpha1.State) {
	r.t.Helper()
	if got := r.onlyRecord().State; got != want {
		r.t.Errorf("the incident is %s, want %s", got, want)
	}
}

// fail has claims fail until Karpenter deletes them.
func (r *rig) fail(n int, o func(i int) order) {
	names := r.launchMany(n, o)
	r.wait(15 * time.Minute)
	r.remove(names...)
}

func withImage(image string, m machine) func(int) order {
	return func(i int) order {
		o := spread(m)(i)
		o.image = "/galleries/aks/images/ubuntu/versions/" + image
		return o
	}
}

func TestANightOfFailuresIsOneIncident(t *testing.T) {
	simulate(t, flags(func(o *wiring.Options) { o.Retention = 24 * time.Hour }), func(r *rig) {
		good := r.healthy(withImage("1.0", machine{})(0))
		r.wait(time.Minute)
		r.remove(good)
		r.restart()
		began := time.Now()

		// Nothing explains these, so each has its verdict only three minutes before it goes.
		for range 8 {
			r.fail(2, withImage("2.0", machine{}))
			r.wantState(v1alpha1.StateOngoing)
		}
		r.restart()
		r.healthy(withImage("1.0", machine{})(0))
		r.wait(13 * time.Minute)
		r.wantState(v1alpha1.StateOngoing)
		if !r.alerting() {
			t.Error("no alert would fire")
		}
		r.wait(2 * time.Minute)
		r.wantState(v1alpha1.StateResolved)

		status := r.onlyRecord()
		if status.Claims != 16 || len(status.LatestClaims) != 10 || !status.FirstSeen.Time.Equal(began) ||
			status.MachineTimeWasted.Duration != 16*15*time.Minute {
			t.Errorf("%d claims (%d named) since %v wasted %v", status.Claims, len(status.LatestClaims), status.FirstSeen, status.MachineTimeWasted)
		}
		if status.Changed != "image 1.0 -> 2.0" {
			t.Errorf("what changed is %q", status.Changed)
		}
		r.wantEvents("NodePool", map[string]int{"Warning Undetermined": 1, "Normal NodeJoinedAgain": 1, "Normal IncidentResolved": 1})
		if r.alerting() {
			t.Error("an alert would still fire")
		}

		r.restart()
		r.wait(24*time.Hour - 2*time.Minute)
		r.wantState(v1alpha1.StateResolved)
		if r.wait(3 * time.Minute); len(r.records()) != 0 {
			t.Error("the record did not expire")
		}
	})
}

func TestAfterADayAndAHalfWithNoDemandAnOutageIsInactiveAndTheNextIsNew(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		r.fail(1, spread(badFlag))
		r.wait(36*time.Hour - time.Minute)
		r.wantState(v1alpha1.StateOngoing)
		r.wait(2 * time.Minute)
		r.wantState(v1alpha1.StateInactive)

		r.fail(1, spread(badFlag))
		if records := r.records(); len(records) != 2 {
			t.Errorf("there are %d records", len(records))
		}
		r.wantEvents("NodePool", map[string]int{"Warning KubeletFlagUnknown": 2})
	})
}

func TestACauseThatMayHealWarnsAfterTenMinutesWithNoJoin(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		o := spread(machine{})(0)
		missFor := func(minutes int) {
			for range minutes {
				r.missCapacity(o)
				r.wait(time.Minute)
			}
		}
		missFor(9)
		r.healthy(o)
		r.wait(time.Second)
		missFor(10)
		r.wantEvents("NodePool", map[string]int{})

		r.missCapacity(o)
		r.wait(time.Minute)
		r.wantEvents("NodePool", map[string]int{"Warning InsufficientCapacity": 1})

		// A new leader sees the same events again.
		r.restart()
		r.wait(2 * time.Minute)
		if status := r.onlyRecord(); status.Claims != 20 || status.MachineTimeWasted.Duration != 0 {
			t.Errorf("%d claims wasted %v", status.Claims, status.MachineTimeWasted)
		}
		r.wantEvents("NodePool", map[string]int{"Warning InsufficientCapacity": 1})
	})
}

func TestOneFailingZoneIsNamedAndOnlyItsNodesResolveIt(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		in := func(zone string, m machine) order {
			return order{pool: "pool", zone: zone, instanceType: "type", machine: m}
		}
		broken := r.launchMany(2, func(int) order { return in("zone-2", badFlag) })
		r.healthy(in("zone-1", machine{}))
		r.wait(14 * time.Minute)
		if changed := r.onlyRecord().Changed; changed != "only zone zone-2 fails, while others join" {
			t.Errorf("what changed is %q", changed)
		}
		r.remove(broken...)

		r.healthy(in("zone-1", machine{}))
		r.wait(20 * time.Minute)
		r.wantState(v1alpha1.StateOngoing)
		r.healthy(in("zone-2", machine{}))
		r.wait(time.Minute)
		r.wantState(v1alpha1.StateResolved)
	})
}

func TestTheCapDropsRecordsThatWarnedNobodyFirst(t *testing.T) {
	simulate(t, flags(func(o *wiring.Options) { o.MaxDiagnoses = 3 }), func(r *rig) {
		r.fail(1, spread(badFlag))
		for i := range 5 {
			r.wait(time.Hour)
			r.missCapacity(order{pool: fmt.Sprint("spot", i)})
		}
		r.wait(time.Minute)
		var owners string
		for _, record := range r.records() {
			owners += record.Spec.Owner.Name + " "
		}
		if owners != "pool spot3 spot4 " {
			t.Errorf("the records are of: %s", owners)
		}
	})
}

func TestDriftOfTheProvidersOwn(t *testing.T) {
	for name, test := range map[string]struct {
		image func(generation int) string
		want  map[string]int
	}{
		"each replacement drifts again": {func(int) string { return "same" }, map[string]int{"Warning DriftLoop": 1}},
		"rollouts follow closely":       {func(generation int) string { return fmt.Sprint(generation) }, map[string]int{}},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, defaults, func(r *rig) {
				for generation := range 5 {
					r.markDrifted(r.healthy(withImage(test.image(generation), machine{})(0)), "ImageDrift")
					r.wait(time.Minute)
				}
				r.wantEvents("NodePool", test.want)
			})
		})
	}
}

func TestRecordsThatCanBeListedOnlyLaterAreTakenOver(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.launchMany(2, spread(badFlag))
		r.wait(3 * time.Minute)
		r.setFault(func(_ context.Context, _ string, object runtime.Object) error {
			if _, isList := object.(*v1alpha1.DiagnosisList); isList {
				return errForbidden
			}
			return nil
		})
		r.restart()
		r.launchMany(3, spread(badFlag))
		if r.wait(3 * time.Minute); !r.alerting() {
			t.Error("no alert would fire")
		}
		r.setFault(nil)
		r.wait(time.Minute)
		if stored, alerted := r.onlyRecord().Claims, r.metric("actionable_incident_claims"); stored != 5 || alerted != 5 {
			t.Errorf("the record counts %d claims, and the alert %d", stored, alerted)
		}
		// The new leader could not know of the first page, and must not send a third.
		if r.wait(10 * time.Minute); len(r.pages()) > 2 || !r.alerting() {
			t.Errorf("the pool's events are %v", r.events("NodePool"))
		}
	})
}

func TestAnOngoingRecordThatIsDeletedComesBack(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.fail(2, spread(badFlag))
		r.wait(5 * time.Minute)
		r.must(r.api.Delete(t.Context(), &r.records()[0]))
		r.wait(time.Minute)
		if status := r.onlyRecord(); status.Claims != 2 || len(status.Evidence) == 0 {
			t.Errorf("it has %d claims, and %d bytes of evidence", status.Claims, len(status.Evidence))
		}
	})
}

func TestAWarningThatWaitsSurvivesACrash(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.launchMany(8, spread(refused))
		r.wait(4 * time.Minute)
		r.crash(time.Minute)
		r.wait(3 * time.Minute)
		r.wantEvents("NodeClaim", map[string]int{"Warning APIServerUnreachable": 5, "Normal APIServerUnreachable": 3})
		r.wantOnePage(v1alpha1.ReasonAPIServerUnreachable, 7*time.Minute, 8*time.Minute)
	})
}
