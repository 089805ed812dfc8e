package simulation

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/wiring"
)

// These tests check that one outage pages once, however it changes.

// A bad image arrives at night, and drift tries one replacement at a time, giving each ten minutes. The old image is pinned.
// That pages once, and the alert lasts until the morning's nodes join.
func TestANightlyImageUpdateThatDriftFindsPagesOnceUntilMorning(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const breaks, pinned, morning = 30 * time.Minute, 90 * time.Minute, 6 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{version: "1.0"}, 6, 0, time.Minute)
		d.seek(breaks, pinned, func(try int) attempt {
			return attempt{version: "2.0", zones: anyZoneFrom(try), course: course{machine: unknownCause, deletedAfter: 10 * time.Minute}}
		})
		d.seekHealthy(attempt{version: "1.0"}, 6, morning, 20*time.Second)
		// Each claim is late for eight minutes, so the third makes up the 20.
		r.until(58 * time.Minute)
		wantAlertUntil(r, true, 3*time.Hour)
		r.crash(time.Minute)
		r.wait(time.Minute)
		wantAlertUntil(r, true, morning)
		r.until(morning + 22*time.Minute)
		wantAlertUntil(r, false, morning+time.Hour)
		r.wantPages(1, 1, 58*time.Minute)
	})
}

// Karpenter loses its cloud role. Two busy pools page and are acknowledged, and a quiet one pages when it next needs a node.
// The role is restored, and all of it ends.
func TestALostCloudRolePagesEachPoolOnceAndEnds(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const mended, ends = 3 * time.Hour, 4 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		for name, from := range map[string]time.Duration{"web": 30 * time.Minute, "batch": 35 * time.Minute, "ci": 2 * time.Hour} {
			d.seekHealthy(attempt{pool: name}, 4, 0, time.Minute)
			for i := range 3 {
				d.seek(from+time.Duration(i)*time.Minute, ends, func(int) attempt {
					return attempt{pool: name, zones: anyZoneFrom(i), launchError: lostRoleError, faultEnds: mended, course: works}
				})
			}
		}
		// Each claim is late for at least three minutes in five.
		r.until(75 * time.Minute)
		wantPagesOf(r, "web", 1, true)
		wantPagesOf(r, "batch", 1, true)
		acknowledgeAll(r, "INC-4711")
		r.until(100 * time.Minute)
		r.crash(30 * time.Second)
		wantAlertUntil(r, false, 2*time.Hour)
		r.until(160 * time.Minute)
		wantPagesOf(r, "web", 1, false)
		wantPagesOf(r, "batch", 1, false)
		wantPagesOf(r, "ci", 1, true)
		r.until(mended + 22*time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(3, 3, 70*time.Minute)
		wantEveryRecordClosed(r)
	})
}

// Karpenter launches nothing for 50 minutes, in four pools. Then it launches the waiting claims, and they join as usual.
func TestAKarpenterThatHangsAndComesBackIsOneOutageThatEnds(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		var waiting []string
		for i := range 8 {
			claim := r.createClaim(attempt{pool: fmt.Sprint("pool-", i%4), zones: threeZones, types: firstTypes(3 + i)})
			r.update(claim.Name, func(claim *karpv1.NodeClaim) {
				set(claim, karpv1.ConditionTypeLaunched, metav1.ConditionUnknown, "AwaitingReconciliation")
			})
			waiting = append(waiting, claim.Name)
			r.wait(time.Minute)
		}
		r.until(35 * time.Minute)
		wantOneSharedOutage(r, 4)
		acknowledgeAll(r, "alice")
		r.until(50 * time.Minute)
		r.crash(20 * time.Second)
		for i, name := range waiting {
			r.launchClaimAs(name, order{zone: threeZones[i%3], instanceType: firstTypes(3)[i%3], image: "image", machine: slow})
		}
		r.wait(90 * time.Second)
		r.join(waiting...)
		wantAlertUntil(r, false, 2*time.Hour)
		r.wantPages(4, 4, 25*time.Minute)
		wantEveryRecordClosed(r)
	})
}

// One fault reaches ten pools in nine minutes, and there are commands for only a few. The leader changes, and later the fault is mended.
func TestOneFaultOnASpentBudgetIsOneNotificationThatEnds(t *testing.T) {
	skipIfShort(t)
	simulate(t, flags(func(o *wiring.Options) { o.MaxCommandsPerHour = 6 }), func(r *rig) {
		const mended, ends = 80 * time.Minute, 130 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		for i := range 20 {
			d.want(in(fmt.Sprint("pool-", i/2), machine{})(i), time.Duration(i/2)*time.Minute, ends, func() course {
				if r.elapsed() > mended {
					return works
				}
				return course{machine: unauthorized}
			})
		}
		r.until(18 * time.Minute)
		r.crash(30 * time.Second)
		r.until(40 * time.Minute)
		wantOneSharedOutage(r, 10)
		r.until(mended)
		wantOneSharedOutage(r, 10)
		r.until(mended + 35*time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(10, 10, 25*time.Minute)
	})
}

// The NAT gateway is short of ports for two hours, so two launches in three fail, in any zone. Nobody acknowledges.
// The nodes that get through do not make it many outages.
func TestAFaultThatLetsOneNodeInThreeThroughPagesOnceAndEnds(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const breaks, mended, ends = 30 * time.Minute, 150 * time.Minute, 230 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{}, 10, 0, 2*time.Minute)
		for burst := range 15 {
			for i := range 6 {
				d.seek(breaks+time.Duration(burst)*10*time.Minute, ends, func(try int) attempt {
					a := attempt{zones: anyZoneFrom(i/2 + burst + try), course: works, runs: 30 * time.Minute}
					if r.elapsed() < mended && (i+try)%3 != 0 {
						a.course = course{machine: noEgress}
					}
					return a
				})
			}
		}
		r.until(95 * time.Minute)
		r.restart()
		r.until(mended + 50*time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, breaks+32*time.Minute)
	})
}

// One pod spreads to a zone that is in trouble. Its claims are sold out, fail to launch, or launch and never join, in turn.
func TestAZoneThatFailsBeforeAndAfterLaunchInTurnPagesOnce(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const ends = 3 * time.Hour
		d, tries := &demand{rig: r}, 0
		defer d.Wait()
		d.seekSteadily(threeZones[:1], firstTypes(600), 0, ends)
		d.seek(11*time.Minute, ends, func(int) attempt {
			c := []attempt{{soldOut: true}, {launchError: cloudServerError}, {soldOut: true}, {course: course{machine: unknownCause}}}[tries%4]
			c.zones, c.types = threeZones[2:], firstTypes(600)[tries%3:]
			tries++
			return c
		})
		r.until(42 * time.Minute)
		wantAlertUntil(r, true, 50*time.Minute)
		acknowledgeAll(r, "alice")
		r.wait(time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, 42*time.Minute)
	})
}

// A firewall change cuts off every zone, and is acknowledged. While the network team is awaited, somebody deletes stuck claims,
// the morning brings thirty more pods of the same kinds, and the leader changes. None of that is news.
func TestTheMorningRushInAnAcknowledgedFirewallOutageIsNoNews(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const breaks, morning, mended, ends = 20 * time.Minute, 2 * time.Hour, 3 * time.Hour, 4 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{}, 6, 0, time.Minute)
		for i := range 36 {
			from := breaks
			if i >= 6 {
				from = morning + time.Duration(i-6)*40*time.Second
			}
			d.seek(from, ends, func(try int) attempt {
				a := attempt{zones: anyZoneFrom(i + try), types: firstTypes(20)[i%2:], course: course{machine: noEgress}}
				if now := r.elapsed(); now >= mended {
					a.course = works
				} else if now > 45*time.Minute && now < 80*time.Minute {
					a.deletedAfter = 5 * time.Minute
				}
				return a
			})
		}
		r.until(45 * time.Minute)
		wantPagesOf(r, "pool", 1, true)
		acknowledgeAll(r, "waiting for the network team")
		r.wait(time.Minute)
		wantAlertUntil(r, false, morning+10*time.Minute)
		r.crash(time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, 45*time.Minute)
		wantEveryRecordClosed(r)
	})
}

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

// GPUs are over their quota, which is acknowledged. Then they are sold out, and then they launch and do not join. The same pods wait throughout.
func TestAnAcknowledgedQuotaThatTurnsIntoOtherFaultsOfItsTypesIsNoNews(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const ends = 3 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.seekSteadily(threeZones, firstTypes(30), 0, ends)
		for i, types := range [][]string{{"gpu-a", "gpu-b"}, {"gpu-b", "gpu-a"}} {
			d.seek(11*time.Minute, ends, func(int) attempt {
				c := []attempt{{launchError: familyQuotaError}, {soldOut: true}, {course: course{machine: unknownCause}}}[r.elapsed()/time.Hour]
				c.zones, c.types = []string{threeZones[i], threeZones[1-i], "zone-2"}, types
				return c
			})
		}
		r.until(45 * time.Minute)
		r.wantPages(1, 1, 45*time.Minute)
		acknowledgeAll(r, "alice")
		r.wait(time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, 45*time.Minute)
	})
}

// The usual type fails in a dead zone, and a broken type fails in the usual zone. Nodes of the usual type keep joining in the usual zone.
// They end neither fault, and after the acknowledgement they are no fix that failed.
func TestNodesThatJoinBetweenADeadZoneAndABrokenTypeAreNoNews(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const acknowledged, ends = 100 * time.Minute, 4 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{zones: threeZones[:1], runs: 20 * time.Minute}, 34, 0, 7*time.Minute)
		d.seek(20*time.Minute, ends, always(attempt{zones: threeZones[2:], course: course{machine: refused}}))
		d.seek(24*time.Minute, ends, always(attempt{zones: threeZones, types: []string{"gpu"}, course: course{machine: unknownCause}}))
		r.until(46 * time.Minute)
		wantAlertUntil(r, true, acknowledged)
		r.wantPages(1, 2, 46*time.Minute)
		known := len(r.pages())
		acknowledgeAll(r, "alice")
		r.wait(time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(known, known, 46*time.Minute)
	})
}

// A dead zone is acknowledged. The other zones have an eviction, a dud, a capacity miss and a short blip, and each of those pods then gets a node.
func TestEverydayNoiseBesideAnAcknowledgedDeadZoneIsNoSpread(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const ends = 4 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.seekSteadily(threeZones[:1], firstTypes(80), 0, ends)
		for range 2 {
			d.seek(11*time.Minute, ends, always(inDeadZone))
		}
		// The launch error begins at 110 minutes.
		noise := []attempt{
			{soldOut: true}, {course: course{machine: unknownCause}}, {launchError: familyQuotaError, faultEnds: 113 * time.Minute, course: works},
			{course: course{machine: machine{evicted: true}}}, {course: course{machine: refused, joinsAfter: 5 * time.Minute}}, {course: course{machine: machine{diskFull: true}}},
		}
		for i, first := range noise {
			next := first
			d.seek(time.Hour+time.Duration(i)*25*time.Minute, ends, func(int) attempt {
				c := next
				next = attempt{course: works}
				c.zones, c.types = []string{threeZones[1-i%2]}, firstTypes(80)
				return c
			})
		}
		r.until(40 * time.Minute)
		acknowledgeAll(r, "alice")
		r.wait(time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, 36*time.Minute)
	})
}

// A pool is braked and acknowledged, and its pods have moved. Its canaries then fail in one way after another, and the leader changes.
func TestCanariesThatFailInOtherWaysDoNotPageAgain(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.brakedPool()
		p.run(8 * time.Minute)
		acknowledgeAll(r, "alice")
		for _, b := range []boot{{noCapacity: true}, {overQuota: true}, {machine: unknownCause}, {machine: noEgress}} {
			p.nowBoots(b)
			p.run(35 * time.Minute)
			if r.alerting() {
				t.Errorf("at %v the alert fires", r.elapsed())
			}
			r.crash(20 * time.Second)
		}
		pages := 0
		for _, page := range r.pages() {
			if !strings.HasPrefix(page.Reason, "Brake") {
				pages++
			}
		}
		if pages != 1 || len(r.pages()) > 2 {
			t.Errorf("want one page and one Warning of the brake; got %s", r.pagesSoFar())
		}
	})
}
