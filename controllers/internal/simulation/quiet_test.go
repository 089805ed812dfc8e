package simulation

import (
	"fmt"
	"testing"
	"time"
)

// These tests check that everyday trouble pages nobody.

// Each hour the cloud takes back every spot node, the controller's too. Replacements find their type sold out, and a few of the next are evicted
// as they boot. Every pod has a node within five minutes, so nobody is paged.
func TestHourlySpotReclaimsThatTakeTheControllerTooPageNobody(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{runs: 58 * time.Minute}, 18, 0, time.Second)
		for storm := 1; storm <= 3; storm++ {
			from := time.Duration(storm) * time.Hour
			for i := range 18 {
				d.seek(from+time.Duration(i)*2*time.Second, from+time.Hour, func(try int) attempt {
					a := attempt{zones: anyZoneFrom(i), types: firstTypes(20)[storm-1+try:], course: works, soldOut: try == 0, fallsBack: true, runs: 55 * time.Minute}
					if try == 1 && i%5 == 0 {
						a.course = course{machine: machine{evicted: true}, deletedAfter: 150 * time.Second}
					}
					return a
				})
			}
		}
		for storm := 1; storm <= 3; storm++ {
			wantAlertUntil(r, false, time.Duration(storm)*time.Hour)
			r.wait(21 * time.Second)
			r.crash(2 * time.Minute)
		}
		wantAlertUntil(r, false, 4*time.Hour)
		r.wantPages(0, 0, 0)
	})
}

// A cluster upgrade takes the control plane away for four minutes, then rolls every node to an image that is ten seconds slower.
// One machine is a dud and the controller is moved twice. Nobody is paged.
func TestAnOrdinaryClusterUpgradePagesNobody(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const begins, rolls, ends = 30 * time.Minute, 35 * time.Minute, 2 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{version: "1.0", runs: 50 * time.Minute}, 20, 0, time.Minute)
		for i := range 4 {
			d.seek(begins, ends, func(int) attempt {
				return attempt{version: "1.0", zones: anyZoneFrom(i), course: r.refusedUntil(begins + 4*time.Minute)()}
			})
		}
		for i := range 24 {
			d.seek(rolls+time.Duration(i/2)*4*time.Minute, ends, func(try int) attempt {
				a := attempt{version: "2.0", zones: anyZoneFrom(i + try), course: course{machine: slow, joinsAfter: 100 * time.Second}}
				if i == 1 && try == 0 {
					a.course = course{machine: unknownCause}
				}
				return a
			})
		}
		wantAlertUntil(r, false, begins+3*time.Minute)
		r.crash(time.Minute)
		wantAlertUntil(r, false, 48*time.Minute)
		r.restart()
		wantAlertUntil(r, false, ends)
		r.wantPages(0, 0, 0)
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

// At the top of each hour the cloud fails launches for four minutes. The same claims then launch and join.
func TestHourlyLaunchErrorsThatPassPageNobody(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		showJoins(r, 2, 90*time.Second)
		d := &demand{rig: r}
		for i := range 30 {
			from := time.Duration(1+i/3) * time.Hour
			d.seek(from, from+time.Minute, func(int) attempt {
				return attempt{zones: []string{threeZones[i%3]}, types: firstTypes(100), launchError: cloudServerError, faultEnds: from + 4*time.Minute, course: works}
			})
		}
		d.Wait()
		r.wait(30 * time.Minute)
		r.wantPages(0, 0, 0)
	})
}

// Each hour a burst of 60 nodes has two duds, which time out. Their replacements join in another zone and type that they allow.
func TestHourlyBurstsWithTwoStragglersPageNobody(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		d := &demand{rig: r}
		defer d.Wait()
		for hour := range 4 {
			from := time.Duration(hour) * time.Hour
			for i := range 2 {
				d.seek(from+20*time.Second, from+time.Hour, func(int) attempt {
					if r.elapsed() < from+time.Minute {
						return attempt{zones: []string{"zone-0", "zone-1"}, types: firstTypes(2), course: course{machine: []machine{unknownCause, {diskFull: true}}[i]}}
					}
					return attempt{zones: []string{"zone-1", "zone-0"}, types: []string{"type-1", "type-0"}, course: works}
				})
			}
			names := r.launchMany(60, spread(slow))
			r.wait(90 * time.Second)
			r.join(names...)
			wantAlertUntil(r, false, from+40*time.Minute)
			r.remove(names...)
			wantAlertUntil(r, false, from+time.Hour)
		}
		r.wantPages(0, 0, 0)
	})
}

// Every half hour three pods find two spot types sold out in turn. Each next claim leaves that type off its list, and the third joins.
func TestPodsThatGetANodeAtTheThirdTryPageNobody(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		d := &demand{rig: r}
		for i := range 24 {
			d.Go(func() {
				time.Sleep(time.Duration(i/3) * 30 * time.Minute)
				zones, types := []string{threeZones[i%3]}, firstTypes(8)[i/3%3:]
				for try := range 2 {
					d.Go(func() { d.playAttempt(attempt{zones: zones, types: types[try:], soldOut: true}) })
					time.Sleep(70 * time.Second)
				}
				d.playAttempt(attempt{zones: zones, types: types[2:], course: works})
			})
		}
		wantAlertUntil(r, false, 270*time.Minute)
		d.Wait()
		r.wantPages(0, 0, 0)
	})
}

// A pool's GPU nodes have always taken 13 minutes. A burst of small nodes that take 45 seconds comes and goes, and the leader changes.
func TestABurstOfQuickNodesDoesNotMakeTheSlowTypeLate(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		gpus := func(waves int) {
			for range waves {
				names := r.launchMany(3, func(i int) order {
					return order{pool: "pool", zone: threeZones[i], instanceType: "gpu", image: "image", machine: unapproved}
				})
				r.wait(13 * time.Minute)
				r.join(names...)
				r.wait(30 * time.Minute)
				r.remove(names...)
			}
		}
		gpus(4)
		known := len(r.pages())
		for range 5 {
			names := r.launchMany(50, spread(slow))
			r.wait(45 * time.Second)
			r.join(names...)
			r.wait(5 * time.Minute)
			r.remove(names...)
		}
		r.wait(20 * time.Minute)
		r.restart()
		gpus(3)
		r.wantPages(known, known, 4*time.Hour)
		wantAlertUntil(r, false, r.elapsed()+10*time.Minute)
	})
}
