package simulation

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// A dead zone is acknowledged. Karpenter then tries other instance types there, and the leader changes. It is still one dead zone.
func TestOtherTypesInAnAcknowledgedDeadZoneAreNoNews(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const ends = 3 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.steadily(at("zone-0", "small"), 0, ends, 6*time.Minute)
		d.steadily(at("zone-1", "large"), 3*time.Minute, ends, 6*time.Minute)
		for instanceType, from := range map[string]time.Duration{"small": 10 * time.Minute, "large": time.Hour, "memory": 100 * time.Minute} {
			for range 2 {
				d.want(at("zone-2", instanceType), from, ends, failsWith(refused))
			}
		}
		r.until(35 * time.Minute)
		r.wantPages(1, 1, 33*time.Minute)
		acknowledgeAll(r, "alice")
		r.wait(time.Minute)
		wantAlertUntil(r, false, 90*time.Minute)
		r.crash(time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, 33*time.Minute)
	})
}

// A bad image is acknowledged and rolled back by hand, and nodes join. Ten minutes later GitOps puts the bad image back.
func TestARollbackThatGitOpsUndoesPagesAgain(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const undone, ends = 22 * time.Minute, 2 * time.Hour
		r.healthy(withImage("1.0", machine{})(0))
		stuck := r.launchMany(4, withImage("2.0", badFlag))
		r.until(6 * time.Minute)
		r.wantPages(1, 1, 5*time.Minute)
		acknowledgeAll(r, "alice")
		r.until(12 * time.Minute)
		r.remove(stuck...)
		d := &demand{rig: r}
		defer d.Wait()
		for i := range 4 {
			d.want(withImage("1.0", machine{})(i), 12*time.Minute, ends, joinsAsUsual)
			d.want(withImage("2.0", machine{})(i), undone, ends, failsWith(badFlag))
		}
		wantAlertUntil(r, false, undone)
		r.until(undone + 23*time.Minute)
		wantAlertUntil(r, true, ends)
		r.wantPages(2, 2, 5*time.Minute)
	})
}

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

// GPUs are sold out, which is acknowledged. Later the pool's ordinary type stops joining, and only an hourly job needs it.
func TestAnAcknowledgedShortageDoesNotHideAnHourlyJobsFault(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const ends = 5 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.steadily(at("zone-0", "cpu"), 0, time.Hour, 6*time.Minute)
		d.soldOut(oneOf(corev1.LabelInstanceTypeStable, "gpu"), 10*time.Minute, ends)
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

// In a region under strain, one pod's claims each fail in another way and in another zone. It never gets a node.
func TestOnePodWhoseClaimsEachFailDifferentlyPages(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		showJoins(r, 1, 90*time.Second)
		r.until(30 * time.Minute)
		d, tries := &demand{rig: r}, 0
		d.Go(func() {
			for ; r.elapsed() < 2*time.Hour; tries++ {
				r.missCapacity(spread(machine{})(tries))
				time.Sleep(10 * time.Second)
				name := r.launch(spread([]machine{{evicted: true}, slow, {diskFull: true}, unknownCause}[tries%4])(tries + 1))
				time.Sleep(6 * time.Minute)
				r.remove(name)
				time.Sleep(10 * time.Second)
			}
		})
		// Each claim is late for at least four minutes, so five of them make up the 20.
		r.until(63 * time.Minute)
		wantAlertUntil(r, true, 2*time.Hour)
		d.Wait()
		r.wantPages(1, 1, 63*time.Minute)
	})
}

// Network maintenance takes each zone away for five minutes in turn, twice over. Some claim is late for half an hour, and all join.
func TestMaintenanceThatMovesFromZoneToZonePagesNobody(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		showJoins(r, 2, 90*time.Second)
		d := &demand{rig: r}
		for turn := range 6 {
			from := time.Duration(10+5*turn) * time.Minute
			for range 4 {
				d.want(at(fmt.Sprint("zone-", turn%3), "type-0"), from, time.Hour, r.refusedUntil(from+5*time.Minute))
			}
		}
		wantAlertUntil(r, false, 80*time.Minute)
		d.Wait()
		r.wantPages(0, 0, 0)
	})
}

// The controller is evicted during a blip, and is away for 40 minutes. Meanwhile the nodes join, run their jobs and are removed.
func TestNodesThatCameAndWentWhileWeWereDownPageNobody(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		showJoins(r, 2, 90*time.Second)
		r.until(10 * time.Minute)
		names := r.launchMany(6, spread(refused))
		r.wait(4 * time.Minute)
		r.stop()
		r.wait(time.Minute)
		r.join(names...)
		r.wait(30 * time.Minute)
		r.remove(names...)
		r.wait(9 * time.Minute)
		r.start()
		wantAlertUntil(r, false, 2*time.Hour)
		r.wantPages(0, 0, 0)
	})
}

// The other pool is spot, and sells out after it has taken the first pods. By then this pool is mended, and no canary has shown it.
func TestAPlaceThatSellsOutAfterTheFixDoesNoHarm(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.withNodes(2, pod{})
		m.boots[preferred] = brokenFor(20*time.Minute, boot{machine: badFlag})
		m.addPods(4, pod{})
		m.run(22 * time.Minute)
		m.fallbackBoots(boot{noCapacity: true})
		for range 4 {
			m.addPods(2, pod{})
			m.run(2 * time.Minute)
		}
		m.run(25 * time.Minute)
	})
}

// The other pool is small. The morning's burst comes just after the fix, and only part of it fits there.
func TestABurstThatOverflowsThePlaceDoesNoHarm(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.limit(fallback, corev1.ResourceCPU, "40")
		m.withNodes(2, pod{})
		m.boots[preferred] = brokenFor(20*time.Minute, boot{machine: badFlag})
		m.addPods(4, pod{})
		m.run(21 * time.Minute)
		m.crash(15 * time.Second)
		for range 4 {
			m.addPods(5, pod{})
			m.run(30 * time.Second)
		}
		m.run(25 * time.Minute)
	})
}

// The other pool's subnet in one zone has no route out. A claim failed there earlier, and its other zones work.
// After this pool is mended, pods come that need that zone.
func TestAPlaceWithAKnownDeadZoneDoesNoHarm(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.boots[fallback] = func(o order) boot {
			if o.zone == "zone-2" {
				return boot{machine: noEgress}
			}
			return joins
		}
		m.withNodes(2, pod{})
		m.withNodes(1, pod{pool: fallback, zone: "zone-2"})
		m.withNodes(3, pod{pool: fallback, zone: "zone-0"})
		m.boots[preferred] = brokenFor(20*time.Minute, boot{machine: badFlag})
		m.addPods(2, pod{zone: "zone-0"})
		m.addPods(2, pod{zone: "zone-1"})
		m.run(22 * time.Minute)
		m.addPods(3, pod{zone: "zone-2"})
		m.run(35 * time.Minute)
	})
}
