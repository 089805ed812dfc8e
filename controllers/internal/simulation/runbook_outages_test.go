package simulation

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// A dead zone is acknowledged and taken out of the pool. An hour later somebody puts it back, too soon, and then takes it out again.
func TestADeadZoneThatIsPutBackTooSoonPagesAgainAndEnds(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const out, back, outAgain, ends = 45 * time.Minute, 105 * time.Minute, 145 * time.Minute, 210 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		r.must(r.api.Create(t.Context(), pool("pool")))
		r.nowRequires(corev1.LabelTopologyZone, threeZones...)
		d.askSteadily(threeZones[:1], firstTypes(80), 0, ends)
		for from, mended := range map[time.Duration]time.Duration{11 * time.Minute: out, back + time.Minute: outAgain} {
			for range 2 {
				d.ask(from, ends, func() listedClaim {
					if r.elapsed() < mended {
						return listedClaim{zones: threeZones[2:], types: firstTypes(80), course: course{machine: refused}}
					}
					return listedClaim{zones: threeZones[1:2], types: firstTypes(80), course: works}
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

// GPUs are sold out throughout. Somebody adds an ordinary type to the pool for another team, and ordinary nodes go on joining.
func TestAChangeOfRequirementsThatMendsNothingKeepsTheAlertOn(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const changed, ends = time.Hour, 150 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		d.askSteadily(threeZones, firstTypes(30), 0, ends)
		d.askSteadily(threeZones, firstTypes(31), changed+5*time.Second, ends)
		d.ask(11*time.Minute, ends, func() listedClaim {
			return listedClaim{zones: threeZones, types: []string{"gpu-a", "gpu-b"}, soldOut: true}
		})
		r.until(37 * time.Minute)
		wantAlertUntil(r, true, changed)
		r.nowRequires(corev1.LabelInstanceTypeStable, append(firstTypes(31), "gpu-a", "gpu-b")...)
		wantAlertUntil(r, true, ends)
		r.wantPages(1, 2, 37*time.Minute)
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
		d.askSteadily(threeZones[:1], firstTypes(80), 0, ends)
		for range 2 {
			d.ask(11*time.Minute, ends, func() listedClaim {
				return listedClaim{zones: threeZones[2:], types: firstTypes(80), course: course{machine: refused}}
			})
		}
		r.until(40 * time.Minute)
		acknowledgeAll(r, "alice")
		r.until(time.Hour)
		r.nowRequires(corev1.LabelTopologyZone, threeZones...)
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, 36*time.Minute)
	})
}

// A firewall rule is mended, and the stuck claims are deleted as the runbook says, while no controller runs.
// Their replacements get another zone and type from the same lists, and join. Nothing else asks for a node.
func TestReplacementsThatJoinElsewhereWhileWeAreDownEndTheAlert(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		d := &demand{rig: r}
		defer d.Wait()
		stuck := r.launchMany(3, func(int) order {
			return order{pool: "pool", zone: "zone-0", instanceType: "type-0", image: "image", machine: noEgress}
		})
		for _, name := range stuck {
			edit(r, name, func(claim *karpv1.NodeClaim) {
				claim.Spec.Requirements = append(claim.Spec.Requirements, oneOf(corev1.LabelTopologyZone, threeZones...), oneOf(corev1.LabelInstanceTypeStable, firstTypes(3)...))
			})
			d.ask(12*time.Minute+10*time.Second, time.Hour, func() listedClaim {
				return listedClaim{zones: []string{"zone-1", "zone-0", "zone-2"}, types: []string{"type-1", "type-0", "type-2"}, course: works}
			})
		}
		r.until(8 * time.Minute)
		wantAlertUntil(r, true, 11*time.Minute)
		r.stop()
		r.until(12 * time.Minute)
		r.remove(stuck...)
		r.until(16 * time.Minute)
		r.start()
		r.until(45 * time.Minute)
		wantAlertUntil(r, false, 2*time.Hour)
		r.wantPages(1, 1, 8*time.Minute)
	})
}

// Two zones are dead. Somebody acknowledges and takes out only the one that most claims failed in. An hourly job still needs the other.
func TestTakingOutOneOfTwoDeadZonesPagesAgainForTheOther(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const out, ends = 45 * time.Minute, 4 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.askSteadily(threeZones[:1], firstTypes(80), 0, ends)
		for range 3 {
			d.ask(11*time.Minute, ends, func() listedClaim {
				if r.elapsed() < out {
					return listedClaim{zones: threeZones[2:], types: firstTypes(80), course: course{machine: refused}}
				}
				return listedClaim{zones: threeZones[:2], types: firstTypes(80), course: works}
			})
		}
		for from := 11 * time.Minute; from < ends; from += time.Hour {
			d.ask(from, from+time.Minute, func() listedClaim {
				return listedClaim{zones: threeZones[1:2], types: firstTypes(80), course: course{machine: refused}}
			})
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

// A dead zone is acknowledged. The other zones have an eviction, a dud, a capacity miss and a short blip, and each of those pods then gets a node.
func TestEverydayNoiseBesideAnAcknowledgedDeadZoneIsNoSpread(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const ends = 4 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.askSteadily(threeZones[:1], firstTypes(80), 0, ends)
		for range 2 {
			d.ask(11*time.Minute, ends, func() listedClaim {
				return listedClaim{zones: threeZones[2:], types: firstTypes(80), course: course{machine: refused}}
			})
		}
		noise := []listedClaim{
			{soldOut: true}, {course: course{machine: unknownCause}}, {launchError: familyQuotaError, errorEnds: 3 * time.Minute, course: works},
			{course: course{machine: machine{evicted: true}}}, {course: course{machine: refused, joinsAfter: 5 * time.Minute}}, {course: course{machine: machine{diskFull: true}}},
		}
		for i, first := range noise {
			next := first
			d.ask(time.Hour+time.Duration(i)*25*time.Minute, ends, func() listedClaim {
				c := next
				next = listedClaim{course: works}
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

// Each hour a burst of 60 nodes has two duds, which time out. Their replacements join in another zone and type that they allow.
func TestHourlyBurstsWithTwoStragglersPageNobody(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		d := &demand{rig: r}
		defer d.Wait()
		for hour := range 4 {
			from := time.Duration(hour) * time.Hour
			for i := range 2 {
				d.ask(from+20*time.Second, from+time.Hour, func() listedClaim {
					if r.elapsed() < from+time.Minute {
						return listedClaim{zones: []string{"zone-0", "zone-1"}, types: firstTypes(2), course: course{machine: []machine{unknownCause, {diskFull: true}}[i]}}
					}
					return listedClaim{zones: []string{"zone-1", "zone-0"}, types: []string{"type-1", "type-0"}, course: works}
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

// One pod may use two zones, and both are dead. Its claims take them in turn, with another type each time, while the third zone is busy.
// The controller is killed every seven minutes.
func TestOnePodThatAlternatesBetweenTwoDeadZonesPagesThroughCrashes(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const ends = 3 * time.Hour
		d, tries := &demand{rig: r}, 0
		defer d.Wait()
		for i := range 4 {
			d.askSteadily(threeZones[:1], firstTypes(80)[i:], time.Duration(i)*75*time.Second, ends)
		}
		d.ask(11*time.Minute, ends, func() listedClaim {
			tries++
			return listedClaim{zones: []string{threeZones[1+tries%2], threeZones[2-tries%2]}, types: firstTypes(80)[tries%4:], course: course{machine: unknownCause}}
		})
		// The first zone has its 20 minutes during the third claim.
		for r.elapsed() < 56*time.Minute {
			r.wait(400 * time.Second)
			r.crash(20 * time.Second)
		}
		r.wait(time.Minute)
		wantAlertUntil(r, true, ends)
		// The second zone may be taken for a spread.
		r.wantPages(1, 2, 57*time.Minute)
	})
}

// One fault strikes five pools, and one is acknowledged. The fix reaches all but the last, in the midst of a change of leader.
func TestAFixThatMissesOnePoolEndsTheOthersAlertsOnly(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const mended, ends = 40 * time.Minute, 2 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		for p := range 5 {
			for i := range 2 {
				d.want(in(fmt.Sprint("pool-", p), machine{})(i), time.Duration(p)*time.Minute, ends, func() course {
					if p < 4 && r.elapsed() > mended {
						return works
					}
					return course{machine: unauthorized}
				})
			}
		}
		r.until(30 * time.Minute)
		r.wantPages(5, 5, 8*time.Minute)
		record := r.recordOf("pool-0")
		r.annotate(&record, map[string]string{v1alpha1.AnnotationAcknowledged: "alice"})
		r.until(45 * time.Minute)
		r.crash(3 * time.Minute)
		r.until(80 * time.Minute)
		for p := range 5 {
			if fires := r.metric("actionable_incident_claims", fmt.Sprint("pool=pool-", p)) > 0; fires != (p == 4) {
				t.Errorf("the alert of pool-%d fires: %v", p, fires)
			}
		}
		wantAlertUntil(r, true, ends)
		r.wantPages(5, 5, 8*time.Minute)
	})
}

// A family's quota is used up, and two pods wait: one for its small type and one for its large. The second gives up.
// The quota is raised, and the first pod's waiting claim launches and joins. Other nodes of both types join later.
func TestARaisedQuotaEndsTheAlertWhenTheWaitingClaimLaunches(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const raised, ends = time.Hour, 150 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		d.askSteadily(threeZones, firstTypes(30), 0, ends)
		d.ask(11*time.Minute, ends, func() listedClaim {
			c := listedClaim{zones: threeZones, types: []string{"gpu-small", "gpu-large"}, launchError: familyQuotaError, course: works}
			if left := raised - r.elapsed(); left < launchTimeout {
				c.errorEnds = max(left, time.Second)
			}
			return c
		})
		d.ask(12*time.Minute, 40*time.Minute, func() listedClaim {
			return listedClaim{zones: threeZones, types: []string{"gpu-large"}, launchError: familyQuotaError}
		})
		d.ask(raised+5*time.Minute, ends, func() listedClaim {
			return listedClaim{zones: []string{"zone-2", "zone-0", "zone-1"}, types: []string{"gpu-large"}, course: works}
		})
		r.until(45 * time.Minute)
		wantAlertUntil(r, true, raised)
		r.until(raised + 38*time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, 45*time.Minute)
	})
}

// The other pool has room for just the waiting pods. Behind it is a third, whose nodes have always taken ten minutes. More pods come after the fix.
func TestAFullPlaceWithASlowPoolBehindItDoesNoHarm(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		last := pool("last")
		last.Spec = *named[karpv1.NodePool](m.rig, fallback).Spec.DeepCopy()
		last.Spec.Weight, last.Annotations = new(int32(1)), map[string]string{karpv1.NodePoolHashAnnotationKey: "hash-of-last"}
		m.must(m.api.Create(m.t.Context(), last))
		m.boots["last"] = func(order) boot { return takesTenMinutes }
		m.limit(fallback, corev1.ResourceCPU, "24")
		m.addPods(5, pod{pool: "last"})
		m.withNodes(1, pod{pool: fallback})
		m.withNodes(2, pod{})
		m.run(2 * time.Minute)
		m.boots[preferred] = brokenFor(10*time.Minute, boot{machine: badFlag})
		m.addPods(4, pod{})
		m.run(11 * time.Minute)
		for range 4 {
			m.addPods(1, pod{})
			m.run(time.Minute)
		}
		m.run(20 * time.Minute)
	})
}

// The other pool's last three nodes took eight minutes, and have been removed since. The leader changes before this pool breaks for a short while.
func TestAPlaceWhoseSlowNodesAreGoneDoesNoHarmAfterARestart(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.withNodes(2, pod{})
		m.withNodes(20, pod{pool: fallback})
		m.fallbackBoots(boot{machine: slow, registers: 450 * time.Second, ready: 8 * time.Minute})
		m.addPods(3, pod{pool: fallback})
		m.run(10 * time.Minute)
		m.provisioner.pods = m.provisioner.pods[:22]
		m.run(15 * time.Minute)
		m.restart()
		m.boots[preferred] = brokenFor(4*time.Minute, boot{machine: badFlag})
		m.addPods(4, pod{})
		for range 5 {
			m.run(4 * time.Minute)
			m.addPods(1, pod{})
		}
		m.run(15 * time.Minute)
	})
}

// The other pool's nodes register in a minute, and its large type has always needed seven more to be ready. Pods for that type come after the fix.
func TestAPlaceWhoseOneTypeIsSlowToBeReadyDoesNoHarm(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.boots[fallback] = func(o order) boot {
			if o.instanceType == "type-1" {
				return boot{machine: slow, registers: time.Minute, ready: 8 * time.Minute}
			}
			return joins
		}
		m.withNodes(3, pod{pool: fallback, instanceType: "type-1"})
		m.withNodes(2, pod{})
		m.withNodes(12, pod{pool: fallback, instanceType: "type-0"})
		m.boots[preferred] = brokenFor(10*time.Minute, boot{machine: badFlag})
		m.addPods(4, pod{instanceType: "type-0"})
		m.run(11 * time.Minute)
		m.addPods(2, pod{instanceType: "type-1"})
		m.run(20 * time.Minute)
	})
}

// The other pool is ignored, since it is known to be broken in one zone, where a claim is stuck now. Pods for that zone come after the fix.
func TestAnIgnoredPlaceWithADeadZoneDoesNoHarm(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.editFallback(func(pool *karpv1.NodePool) { pool.Annotations[v1alpha1.AnnotationIgnore] = "true" })
		m.boots[fallback] = func(o order) boot {
			if o.zone == "zone-2" {
				return boot{machine: noEgress}
			}
			return joins
		}
		m.withNodes(2, pod{})
		m.withNodes(1, pod{pool: fallback, zone: "zone-2"})
		m.withNodes(3, pod{pool: fallback, zone: "zone-0"})
		m.boots[preferred] = brokenFor(10*time.Minute, boot{machine: badFlag})
		m.addPods(2, pod{zone: "zone-0"})
		m.addPods(2, pod{zone: "zone-1"})
		m.run(11 * time.Minute)
		m.addPods(2, pod{zone: "zone-2"})
		m.run(25 * time.Minute)
	})
}

// The other pool's nodes take 100 seconds longer, and the control plane lets this pool's in again at about the time when its claims are moved.
func TestAFaultThatHealsBesideAPlaceThatIsJustQuickEnoughDoesNoHarm(t *testing.T) {
	skipIfShort(t)
	for _, lasts := range []time.Duration{8 * time.Minute, 10*time.Minute + 30*time.Second, 12 * time.Minute} {
		t.Run(fmt.Sprint("after ", lasts), func(t *testing.T) {
			wantEachUnharmed(t, func(m *metered) {
				m.fallbackBoots(boot{machine: slow, registers: 160 * time.Second, ready: 190 * time.Second})
				m.withNodes(5, pod{pool: fallback})
				m.withNodes(5, pod{})
				m.boots[preferred] = refusedFor(lasts)
				m.addPods(4, pod{})
				for range 10 {
					m.run(80 * time.Second)
					m.addPods(1, pod{})
				}
				m.run(10 * time.Minute)
			})
		})
	}
}
