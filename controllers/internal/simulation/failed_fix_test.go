package simulation

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// These tests check that a fix that fails pages again, and that other changes are not taken for one.

// A bad image is acknowledged, and its hotfix fails in another way, which pages again. The rollback works, while the hotfix's
// claims are left to time out. Those are no third page.
func TestAFailedHotfixPagesAgainAndItsLeftoversAfterTheRollbackDoNot(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const breaks, hotfix, rollback, ends = 20 * time.Minute, 40 * time.Minute, 85 * time.Minute, 140 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{version: "1.0"}, 6, 0, time.Minute)
		for i := range 4 {
			d.seek(breaks, ends, func(try int) attempt {
				switch zones := anyZoneFrom(i + try); {
				case r.elapsed() < hotfix:
					return attempt{version: "2.0", zones: zones, course: course{machine: badFlag}}
				case r.elapsed() < rollback:
					return attempt{version: "2.1", zones: zones, course: course{machine: unknownCause}}
				default:
					return attempt{version: "1.0", zones: zones, course: works}
				}
			})
		}
		d.seekHealthy(attempt{version: "1.0"}, 2, rollback+time.Minute, 3*time.Minute)
		r.until(26 * time.Minute)
		wantPagesOf(r, "pool", 1, true)
		acknowledgeAll(r, "alice")
		r.wait(time.Minute)
		wantAlertUntil(r, false, 50*time.Minute)
		// The hotfix's first claims come at 50 minutes, and its second make up the 20.
		r.until(76 * time.Minute)
		wantPagesOf(r, "pool", 2, true)
		acknowledgeAll(r, "bob")
		r.wait(time.Minute)
		wantAlertUntil(r, false, 91*time.Minute)
		r.restart()
		wantAlertUntil(r, false, ends)
		r.wantPages(2, 2, 26*time.Minute)
		wantEveryRecordClosed(r)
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

// Somebody acknowledges, and recreates the pool under its name in the hope that this mends it. The new pool's nodes fail too.
func TestARecreatedPoolThatStillFailsPagesAgain(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const recreated, ends = 31 * time.Minute, 2 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		for i := range 3 {
			d.want(spread(machine{})(i), 0, 30*time.Minute, failsWith(refused))
			d.want(spread(machine{})(i), recreated+time.Minute, ends, failsWith(refused))
		}
		r.until(20 * time.Minute)
		acknowledgeAll(r, "alice")
		r.until(recreated)
		r.must(r.api.Delete(t.Context(), pool("pool")))
		r.wait(2 * time.Second)
		recreatePool(r)
		r.until(recreated + 27*time.Minute)
		wantAlertUntil(r, true, ends)
		r.wantPages(2, 2, 8*time.Minute)
	})
}

// The cheapest type does not boot, and Karpenter picks it from every list. Somebody takes it out of the pool, and the next type is broken too.
// Once that one is out as well, nodes join.
func TestRemovingABrokenTypePagesAgainIfTheNextFailsAndEndsWhenOneJoins(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const ends = 3 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		for i := range 3 {
			d.seek(0, ends, func(int) attempt {
				removed := int(r.elapsed() / time.Hour)
				c := attempt{zones: []string{threeZones[i]}, types: firstTypes(12)[removed:], course: works}
				if removed < 2 {
					c.course = course{machine: unknownCause}
				}
				return c
			})
		}
		r.until(30 * time.Minute)
		r.wantPages(1, 1, 25*time.Minute)
		acknowledgeAll(r, "alice")
		r.until(time.Hour)
		r.nowRequires(corev1.LabelInstanceTypeStable, firstTypes(12)[1:]...)
		r.until(87 * time.Minute)
		wantAlertUntil(r, true, 2*time.Hour)
		r.nowRequires(corev1.LabelInstanceTypeStable, firstTypes(12)[2:]...)
		r.until(150 * time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(2, 2, 25*time.Minute)
	})
}

// A dead zone is acknowledged and taken out of the pool. An hour later somebody puts it back, too soon, and then takes it out again.
func TestADeadZoneThatIsPutBackTooSoonPagesAgainAndEnds(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const out, back, outAgain, ends = 45 * time.Minute, 105 * time.Minute, 145 * time.Minute, 210 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		r.must(r.api.Create(t.Context(), pool("pool")))
		r.nowRequires(corev1.LabelTopologyZone, threeZones...)
		d.seekSteadily(threeZones[:1], firstTypes(80), 0, ends)
		for from, mended := range map[time.Duration]time.Duration{11 * time.Minute: out, back + time.Minute: outAgain} {
			for range 2 {
				d.seek(from, ends, func(int) attempt {
					if r.elapsed() < mended {
						return inDeadZone
					}
					return attempt{zones: threeZones[1:2], types: firstTypes(80), course: works}
				})
			}
		}
		r.until(40 * time.Minute)
		r.wantPages(1, 1, 36*time.Minute)
		acknowledgeAll(r, "alice")
		r.until(out)
		r.nowRequires(corev1.LabelTopologyZone, threeZones[:2]...)
		wantAlertUntil(r, false, back)
		r.nowRequires(corev1.LabelTopologyZone, threeZones...)
		r.until(back + 27*time.Minute)
		wantAlertUntil(r, true, outAgain)
		r.nowRequires(corev1.LabelTopologyZone, threeZones[:2]...)
		r.until(outAgain + 40*time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(2, 2, 36*time.Minute)
	})
}

// Two zones are dead. Somebody acknowledges and takes out only the one that most claims failed in. An hourly job still needs the other.
func TestTakingOutOneOfTwoDeadZonesPagesAgainForTheOther(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const out, ends = 45 * time.Minute, 4 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.seekSteadily(threeZones[:1], firstTypes(80), 0, ends)
		for range 3 {
			d.seek(11*time.Minute, ends, func(int) attempt {
				if r.elapsed() < out {
					return inDeadZone
				}
				return attempt{zones: threeZones[:2], types: firstTypes(80), course: works}
			})
		}
		for from := 11 * time.Minute; from < ends; from += time.Hour {
			d.seek(from, from+time.Minute, always(attempt{zones: threeZones[1:2], types: firstTypes(80), course: course{machine: refused}}))
		}
		r.until(40 * time.Minute)
		r.wantPages(1, 1, 36*time.Minute)
		acknowledgeAll(r, "alice")
		r.until(out)
		r.nowRequires(corev1.LabelTopologyZone, threeZones[:2]...)
		// The job's two claims after the change make up the 20 minutes.
		r.until(145 * time.Minute)
		wantAlertUntil(r, true, ends)
		r.wantPages(2, 2, 36*time.Minute)
	})
}

// A bad image is acknowledged, and its hotfix fails while Diagnoses cannot be written, so the acknowledgement cannot be removed.
// It must not silence the failed fix, under the next leader or once writes work again.
func TestAnAcknowledgementThatCannotBeRemovedDoesNotSilenceAFailedFix(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const hotfix, ends = 45 * time.Minute, 150 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{version: "1.0"}, 6, 0, time.Minute)
		for i := range 3 {
			d.seek(20*time.Minute, ends, func(int) attempt {
				a := attempt{version: "2.0", zones: anyZoneFrom(i), course: course{machine: badFlag}}
				if r.elapsed() > hotfix {
					a.version = "2.1"
				}
				return a
			})
		}
		r.until(30 * time.Minute)
		acknowledgeAll(r, "alice")
		r.until(40 * time.Minute)
		allow := denyWritesOf(r, "Diagnosis")
		r.until(77 * time.Minute)
		wantAlertUntil(r, true, 85*time.Minute)
		r.restart()
		r.until(110 * time.Minute)
		wantAlertUntil(r, true, 2*time.Hour)
		wantSomeDenied(r, allow())
		wantAlertUntil(r, true, ends)
		// A leader that lacks the record may send the Warning again.
		r.wantPages(2, 3, 26*time.Minute)
	})
}

// showSlowGPUs has nodes register in 90 seconds and wait twelve more minutes for their driver, wave after wave.
func showSlowGPUs(r *rig, image string, waves int) {
	for range waves {
		names := r.launchMany(3, withImage(image, machine{}))
		r.wait(90 * time.Second)
		r.register("ResourceNotRegistered", `Resource "nvidia.com/gpu" was requested but not registered`, names...)
		r.wait(12 * time.Minute)
		r.join(names...)
		r.wait(10 * time.Minute)
	}
}

// A bad image in a pool with slow drivers is acknowledged and replaced. The new nodes take their usual time, across a change of leader.
func TestAFixWhoseNodesAreAsSlowAsEverHasNotFailed(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		showSlowGPUs(r, "1.0", 5)
		known := len(r.pages())
		for range 2 {
			stuck := r.launchMany(3, withImage("2.0", badFlag))
			r.wait(registrationTimeout)
			r.remove(stuck...)
		}
		acknowledgeAll(r, "alice")
		r.wait(20 * time.Second)
		names := r.launchMany(3, withImage("2.1", machine{}))
		r.wait(90 * time.Second)
		r.register("ResourceNotRegistered", `Resource "nvidia.com/gpu" was requested but not registered`, names...)
		r.wait(10 * time.Minute)
		r.crash(time.Minute)
		r.wait(time.Minute)
		r.join(names...)
		wantAlertUntil(r, false, r.elapsed()+time.Hour)
		r.wantPages(known+1, known+1, 3*time.Hour)
	})
}

// A bad template is acknowledged and mended. The first claims after that find no capacity, and their replacements join.
func TestACapacityMissJustAfterAGoodFixIsNoFailedFix(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const mended = 28 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		for i := range 3 {
			d.seek(0, mended, always(attempt{zones: threeZones[i:], types: firstTypes(8), course: course{machine: badFlag}}))
		}
		r.until(10 * time.Minute)
		acknowledgeAll(r, "alice")
		r.until(mended)
		r.annotate(pool("pool"), map[string]string{karpv1.NodePoolHashAnnotationKey: "mended"})
		// The last stuck claims have timed out by then.
		r.until(30*time.Minute + 20*time.Second)
		for _, zone := range threeZones {
			name := r.createClaim(attempt{revision: "mended", zones: []string{zone}, types: firstTypes(8)}).Name
			r.wait(3 * time.Second)
			r.findNoCapacity(named[karpv1.NodeClaim](r, name))
		}
		r.wait(15 * time.Second)
		var names []string
		for _, zone := range threeZones {
			name := r.createClaim(attempt{revision: "mended", zones: []string{zone}, types: firstTypes(8)[1:]}).Name
			r.launchClaimAs(name, order{zone: zone, instanceType: "type-1", image: "image", machine: slow})
			names = append(names, name)
		}
		r.wait(90 * time.Second)
		r.join(names...)
		wantAlertUntil(r, false, 90*time.Minute)
		r.wantPages(1, 1, 5*time.Minute)
	})
}

// A pool has always had one image for each architecture. A dead zone is acknowledged, and later a pod needs an Arm node there. Nothing was changed.
func TestAnotherArchitecturesImageInADeadZoneIsNoFailedFix(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const ends = 3 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		node := func(zone, instanceType, definition string) order {
			return order{pool: "pool", zone: zone, instanceType: instanceType, image: "/galleries/aks/images/" + definition + "/versions/202501.02.0"}
		}
		d.steadily(node("zone-0", "amd", "2204gen2containerd"), 0, ends, 10*time.Minute)
		d.steadily(node("zone-1", "arm", "2204gen2arm64containerd"), 3*time.Minute, ends, 10*time.Minute)
		for range 2 {
			d.want(node("zone-2", "amd", "2204gen2containerd"), 12*time.Minute, ends, failsWith(refused))
			d.want(node("zone-2", "arm", "2204gen2arm64containerd"), 70*time.Minute, ends, failsWith(refused))
		}
		r.until(40 * time.Minute)
		acknowledgeAll(r, "alice")
		r.wait(time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, 37*time.Minute)
	})
}

// A dead zone is acknowledged. A formatter then sorts the pool's list of zones, which changes nothing.
func TestRequirementsThatAreOnlyReorderedAreNoFailedFix(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const ends = 150 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		r.must(r.api.Create(t.Context(), pool("pool")))
		r.nowRequires(corev1.LabelTopologyZone, "zone-2", "zone-0", "zone-1")
		d.seekSteadily(threeZones[:1], firstTypes(80), 0, ends)
		for range 2 {
			d.seek(11*time.Minute, ends, always(inDeadZone))
		}
		r.until(40 * time.Minute)
		acknowledgeAll(r, "alice")
		r.until(time.Hour)
		r.nowRequires(corev1.LabelTopologyZone, threeZones...)
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, 36*time.Minute)
	})
}

// One image update comes in a dead zone's outage, and each alert is acknowledged at once. It may be taken for a failed fix, but only once:
// not again for the claims that straddle it, for a new leader, or for a job that first meets the new image hours later.
func TestOneImageUpdateInAnAcknowledgedDeadZonePagesAtMostOnceMore(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const updated, ends = 70 * time.Minute, 5 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{version: "1.0", zones: threeZones[:2], runs: 20 * time.Minute}, 7, 0, 10*time.Minute)
		d.seekHealthy(attempt{version: "2.0", zones: threeZones[:2], runs: 20 * time.Minute}, 11, updated, 20*time.Minute)
		dead := func(types []string) func(int) attempt {
			return func(int) attempt {
				a := attempt{version: "1.0", zones: threeZones[2:], types: types, course: course{machine: refused}}
				if r.elapsed() >= updated {
					a.version = "2.0"
				}
				return a
			}
		}
		for i := range 3 {
			d.seek(time.Duration(23+5*i)*time.Minute, 2*time.Hour, dead(firstTypes(20)))
		}
		for _, from := range []time.Duration{30 * time.Minute, 210 * time.Minute} {
			d.seek(from, from+40*time.Minute, dead(firstTypes(20)[4:]))
		}
		for ; r.elapsed() < ends; r.wait(time.Minute) {
			if r.alerting() {
				acknowledgeAll(r, "the zone is down")
			}
			if now := r.elapsed(); now == 80*time.Minute || now == 3*time.Hour {
				r.restart()
			}
		}
		r.wantPages(1, 2, 48*time.Minute)
	})
}
