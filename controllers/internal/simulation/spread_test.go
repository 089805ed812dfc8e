package simulation

import (
	"testing"
	"time"
)

// These tests check that an acknowledged outage pages again when it spreads, and hides no other.

// A network plugin is rolled out zone by zone, and its nodes register and are never ready. The first zone is acknowledged.
// The rollout reaches the others while the controller is down.
func TestANetworkPluginThatBreaksZoneAfterZonePagesAgain(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const spreads, ends = 90 * time.Minute, 3 * time.Hour
		neverReady := func(zones ...string) {
			names := r.launchMany(len(zones), func(i int) order { return at(zones[i], "cpu") })
			r.wait(time.Minute)
			r.register("NodeNotReady", "Node status is NotReady", names...)
		}
		d := &demand{rig: r}
		defer d.Wait()
		d.steadily(at("zone-0", "cpu"), 0, spreads-5*time.Minute, 6*time.Minute)
		d.steadily(at("zone-1", "cpu"), 3*time.Minute, spreads-5*time.Minute, 6*time.Minute)
		r.until(20 * time.Minute)
		neverReady("zone-2", "zone-2")
		r.until(45 * time.Minute)
		r.wantPages(1, 1, 44*time.Minute)
		acknowledgeAll(r, "alice")
		r.wait(time.Minute)
		wantAlertUntil(r, false, spreads)
		r.stop()
		neverReady("zone-0", "zone-1", "zone-0", "zone-1")
		r.wait(5 * time.Minute)
		r.start()
		r.until(spreads + 24*time.Minute)
		wantAlertUntil(r, true, ends)
		r.wantPages(2, 2, 44*time.Minute)
	})
}

// A dead zone is acknowledged. Later the type that failed there breaks in the other zones too, with the same error, while another type joins.
// Only an hourly job needs it there, and its second run makes up the 20 minutes.
func TestTheTypeOfAnAcknowledgedDeadZoneThatBreaksEverywherePagesAgain(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const spreads, ends = 2 * time.Hour, 5 * time.Hour
		d, small := &demand{rig: r}, []string{"small"}
		defer d.Wait()
		d.seekHealthy(attempt{zones: threeZones[:2], types: []string{"large"}, runs: 20 * time.Minute}, 30, 0, 10*time.Minute)
		d.seekHealthy(attempt{zones: threeZones[:2], types: small, runs: 20 * time.Minute}, 10, 2*time.Minute, 10*time.Minute)
		for range 2 {
			d.seek(15*time.Minute, ends, always(attempt{zones: threeZones[2:], types: small, course: course{machine: refused}}))
		}
		for run := range 3 {
			from := spreads + time.Duration(run)*time.Hour
			d.seek(from, from+time.Minute, always(attempt{zones: anyZoneFrom(run % 2), types: small, course: course{machine: refused}}))
		}
		r.until(45 * time.Minute)
		r.wantPages(1, 1, 41*time.Minute)
		acknowledgeAll(r, "alice")
		r.wait(time.Minute)
		wantAlertUntil(r, false, spreads)
		r.until(spreads + 72*time.Minute)
		wantAlertUntil(r, true, ends)
		r.wantPages(2, 3, 41*time.Minute)
	})
}

// One zone is sold out, which is acknowledged. Then a second is, while the third works. Every claim lists the same twenty types.
func TestASecondSoldOutZoneWithTheSameListOfTypesPagesAgain(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const spreads, ends = 90 * time.Minute, 3 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.seekSteadily(threeZones[:1], firstTypes(20), 0, ends)
		d.seekSteadily(threeZones[1:2], firstTypes(20), 2*time.Minute, spreads-5*time.Minute)
		for zone, from := range map[string]time.Duration{"zone-2": 11 * time.Minute, "zone-1": spreads} {
			d.seek(from, ends, always(attempt{zones: []string{zone}, types: firstTypes(20), soldOut: true}))
		}
		r.until(45 * time.Minute)
		r.wantPages(1, 1, 37*time.Minute)
		acknowledgeAll(r, "alice")
		r.wait(time.Minute)
		wantAlertUntil(r, false, spreads)
		r.until(spreads + 27*time.Minute)
		wantAlertUntil(r, true, ends)
		r.wantPages(2, 2, 37*time.Minute)
	})
}

// GPUs are sold out, which is acknowledged. Later the pool's ordinary type stops joining, and only an hourly job needs it.
func TestAnAcknowledgedShortageDoesNotHideAnHourlyJobsFault(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const ends = 5 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.steadily(at("zone-0", "cpu"), 0, time.Hour, 6*time.Minute)
		d.seek(10*time.Minute, ends, always(soldOutTypes("gpu")))
		for from := 2 * time.Hour; from < ends; from += time.Hour {
			d.want(at("zone-0", "cpu"), from, from+time.Minute, failsWith(unknownCause))
		}
		r.until(45 * time.Minute)
		r.wantPages(1, 1, 40*time.Minute)
		acknowledgeAll(r, "alice")
		r.wait(time.Minute)
		wantAlertUntil(r, false, 2*time.Hour)
		// The job's first claim is late for 13 minutes, and its second makes up the 20.
		r.until(3*time.Hour + 12*time.Minute)
		wantAlertUntil(r, true, ends)
		r.wantPages(2, 2, 40*time.Minute)
	})
}

// Two large types are sold out, which is acknowledged. Then no launch succeeds, and the ordinary pods' lists have those two among forty.
func TestAnAcknowledgedShortageDoesNotHideLaunchErrorsOfALongerList(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const spreads, ends = 90 * time.Minute, 3 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.seekSteadily(threeZones, firstTypes(40), 0, spreads)
		d.seek(11*time.Minute, ends, always(attempt{zones: threeZones, types: firstTypes(40)[38:], soldOut: true}))
		for range 3 {
			d.seek(spreads, ends, always(attempt{zones: threeZones, types: firstTypes(40), launchError: cloudServerError}))
		}
		r.until(45 * time.Minute)
		r.wantPages(1, 1, 40*time.Minute)
		acknowledgeAll(r, "alice")
		r.wait(time.Minute)
		wantAlertUntil(r, false, spreads)
		// Each claim is late for at least three minutes in five.
		r.until(spreads + 40*time.Minute)
		wantAlertUntil(r, true, ends)
		r.wantPages(2, 2, 40*time.Minute)
	})
}

// A drift loop is acknowledged and goes on. Then another zone dies, which pages although the loop's nodes keep joining.
// When that zone is back the alert ends, and the loop stays acknowledged, under a new leader too.
func TestAnAcknowledgedDriftLoopNeitherHidesADeadZoneNorPagesAfterIt(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const dies, back, ends = 40 * time.Minute, 2 * time.Hour, 3 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		r.must(r.api.Create(t.Context(), pool("pool")))
		r.nowRequires("example.com/tier", "gold")
		d.Go(func() {
			o := at("zone-0", "cpu")
			o.machine = slow
			for last := ""; r.elapsed() < ends; time.Sleep(time.Minute) {
				name := r.launch(o)
				time.Sleep(90 * time.Second)
				if r.join(name); last != "" {
					r.remove(last)
				}
				time.Sleep(30 * time.Second)
				markAsDrifted(r, name, "RequirementsDrifted")
				last = name
			}
		})
		d.want(at("zone-2", "cpu"), dies, ends, r.refusedUntil(back))
		r.until(25 * time.Minute)
		r.wantPages(1, 1, 25*time.Minute)
		acknowledgeAll(r, "alice")
		r.wait(time.Minute)
		wantAlertUntil(r, false, dies)
		r.until(dies + 26*time.Minute)
		wantAlertUntil(r, true, 90*time.Minute)
		r.crash(time.Minute)
		r.wait(time.Minute)
		wantAlertUntil(r, true, back)
		r.until(back + 25*time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(2, 2, 25*time.Minute)
	})
}
