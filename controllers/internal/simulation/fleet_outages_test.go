package simulation

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

const (
	familyQuotaError = "OperationNotAllowed: Operation could not be completed as it results in exceeding approved standardNCFamily Cores quota."
	cloudServerError = "InternalExecutionError: An internal execution error occurred. Please retry later."
)

var threeZones = []string{"zone-0", "zone-1", "zone-2"}

// firstTypes lists type-0 and those after it.
func firstTypes(n int) (types []string) {
	for i := range n {
		types = append(types, fmt.Sprint("type-", i))
	}
	return types
}

// listedClaim allows lists of zones and types, and is launched in the first of each.
type listedClaim struct {
	zones, types []string
	course
	soldOut bool
	// launchError lasts until errorEnds after the claim's creation, or else until Karpenter's timeout.
	launchError string
	errorEnds   time.Duration
}

// ask makes one claim after another for a pod, until one joins or the pod gives up.
func (d *demand) ask(from, givesUp time.Duration, next func() listedClaim) {
	d.Go(func() {
		for time.Sleep(time.Until(d.began.Add(from))); d.elapsed() < givesUp; time.Sleep(10 * time.Second) {
			if d.playListed(next()) {
				return
			}
		}
	})
}

func (d *demand) playListed(c listedClaim) (joined bool) {
	claim := d.newClaim(order{pool: "pool"})
	delete(claim.Labels, corev1.LabelTopologyZone)
	delete(claim.Labels, corev1.LabelInstanceTypeStable)
	claim.Spec.Requirements = append(claim.Spec.Requirements, oneOf(corev1.LabelTopologyZone, c.zones...), oneOf(corev1.LabelInstanceTypeStable, c.types...))
	d.must(d.api.Create(d.t.Context(), claim))
	if c.soldOut {
		d.findNoCapacity(claim)
		time.Sleep(170 * time.Second)
		return false
	}
	if c.launchError != "" {
		d.update(claim.Name, func(claim *karpv1.NodeClaim) {
			set(claim, karpv1.ConditionTypeLaunched, metav1.ConditionUnknown, "LaunchFailed")
			claim.Status.Conditions[len(claim.Status.Conditions)-1].Message = c.launchError
		})
		if time.Sleep(cmp.Or(c.errorEnds, launchTimeout)); c.errorEnds == 0 {
			d.remove(claim.Name)
			return false
		}
	}
	d.cloud.set(claim.Name, c.machine)
	edit(d.rig, claim.Name, func(claim *karpv1.NodeClaim) {
		claim.Labels[corev1.LabelTopologyZone], claim.Labels[corev1.LabelInstanceTypeStable] = c.zones[0], c.types[0]
	})
	d.markLaunched(claim.Name, "image")
	if time.Sleep(cmp.Or(c.joinsAfter, registrationTimeout)); c.joinsAfter == 0 {
		d.remove(claim.Name)
		return false
	}
	d.join(claim.Name)
	return true
}

// askSteadily brings a pod every five minutes, whose node joins.
func (d *demand) askSteadily(zones, types []string, from, to time.Duration) {
	for ; from < to; from += 5 * time.Minute {
		d.ask(from, to, func() listedClaim { return listedClaim{zones: zones, types: types, course: works} })
	}
}

// nowRequires changes the pool's requirements, which leaves its hash as it was.
func (r *rig) nowRequires(label string, values ...string) {
	edit(r, "pool", func(pool *karpv1.NodePool) {
		pool.Spec.Template.Spec.Requirements = []karpv1.NodeSelectorRequirementWithMinValues{oneOf(label, values...)}
	})
}

// Two GPU types are sold out. Somebody adds a third to the pool, and the pods get nodes of that one.
func TestAShortageThatIsMendedByAddingATypeEnds(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const mended, ends = time.Hour, 2 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.askSteadily(threeZones, firstTypes(30), 0, ends)
		for range 2 {
			d.ask(11*time.Minute, ends, func() listedClaim {
				if r.elapsed() < mended {
					return listedClaim{zones: threeZones, types: []string{"gpu-a", "gpu-b"}, soldOut: true}
				}
				return listedClaim{zones: threeZones, types: []string{"gpu-c", "gpu-a", "gpu-b"}, course: works}
			})
		}
		r.until(37 * time.Minute)
		wantAlertUntil(r, true, mended)
		r.nowRequires(corev1.LabelInstanceTypeStable, append(firstTypes(30), "gpu-a", "gpu-b", "gpu-c")...)
		r.until(mended + 30*time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, 37*time.Minute)
	})
}

// A zone is dead, and pods that spread over zones wait for it. Somebody takes it out of the pool, and they get nodes in the others.
func TestADeadZoneThatIsTakenOutOfThePoolEnds(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const mended, ends = time.Hour, 150 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		d.askSteadily(threeZones[:1], firstTypes(80), 0, ends)
		for i := range 3 {
			d.ask(11*time.Minute, ends, func() listedClaim {
				if r.elapsed() < mended {
					return listedClaim{zones: threeZones[2:], types: firstTypes(80), course: course{machine: refused}}
				}
				return listedClaim{zones: []string{threeZones[i%2]}, types: firstTypes(80), course: works}
			})
		}
		r.until(36 * time.Minute)
		wantAlertUntil(r, true, mended)
		r.nowRequires(corev1.LabelTopologyZone, "zone-0", "zone-1")
		// The last stuck claims time out at 72 minutes.
		r.until(110 * time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, 36*time.Minute)
	})
}

// One pod spreads to a zone that is in trouble. Its claims are sold out, fail to launch, or launch and never join, in turn.
func TestAZoneThatFailsBeforeAndAfterLaunchInTurnPagesOnce(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const ends = 3 * time.Hour
		d, tries := &demand{rig: r}, 0
		defer d.Wait()
		d.askSteadily(threeZones[:1], firstTypes(600), 0, ends)
		d.ask(11*time.Minute, ends, func() listedClaim {
			c := []listedClaim{{soldOut: true}, {launchError: cloudServerError}, {soldOut: true}, {course: course{machine: unknownCause}}}[tries%4]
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

// GPUs are over their quota, which is acknowledged. Then they are sold out, and then they launch and do not join. The same pods wait throughout.
func TestAnAcknowledgedQuotaThatTurnsIntoOtherFaultsOfItsTypesIsNoNews(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const ends = 3 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.askSteadily(threeZones, firstTypes(30), 0, ends)
		for i, types := range [][]string{{"gpu-a", "gpu-b"}, {"gpu-b", "gpu-a"}} {
			d.ask(11*time.Minute, ends, func() listedClaim {
				c := []listedClaim{{launchError: familyQuotaError}, {soldOut: true}, {course: course{machine: unknownCause}}}[r.elapsed()/time.Hour]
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

// Two large types are sold out, which is acknowledged. Then no launch succeeds, and the ordinary pods' lists have those two among forty.
func TestAnAcknowledgedShortageDoesNotHideLaunchErrorsOfALongerList(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const spreads, ends = 90 * time.Minute, 3 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.askSteadily(threeZones, firstTypes(40), 0, spreads)
		d.ask(11*time.Minute, ends, func() listedClaim { return listedClaim{zones: threeZones, types: firstTypes(40)[38:], soldOut: true} })
		for range 3 {
			d.ask(spreads, ends, func() listedClaim {
				return listedClaim{zones: threeZones, types: firstTypes(40), launchError: cloudServerError}
			})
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

// One zone is sold out, which is acknowledged. Then a second is, while the third works. Every claim lists the same twenty types.
func TestASecondSoldOutZoneWithTheSameListOfTypesPagesAgain(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const spreads, ends = 90 * time.Minute, 3 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.askSteadily(threeZones[:1], firstTypes(20), 0, ends)
		d.askSteadily(threeZones[1:2], firstTypes(20), 2*time.Minute, spreads-5*time.Minute)
		for zone, from := range map[string]time.Duration{"zone-2": 11 * time.Minute, "zone-1": spreads} {
			d.ask(from, ends, func() listedClaim { return listedClaim{zones: []string{zone}, types: firstTypes(20), soldOut: true} })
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

// At the top of each hour the cloud fails launches for four minutes. The same claims then launch and join.
func TestHourlyLaunchErrorsThatPassPageNobody(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		showJoins(r, 2, 90*time.Second)
		d := &demand{rig: r}
		for i := range 30 {
			from := time.Duration(1+i/3) * time.Hour
			d.ask(from, from+time.Minute, func() listedClaim {
				return listedClaim{zones: []string{threeZones[i%3]}, types: firstTypes(100), launchError: cloudServerError, errorEnds: 4 * time.Minute, course: works}
			})
		}
		d.Wait()
		r.wait(30 * time.Minute)
		r.wantPages(0, 0, 0)
	})
}

// A new image takes nine minutes where the old took one, and every node joins. That may page once. A real fault later is still heard.
func TestAnImageThatIsSlowerForGoodStopsAlertingAndHidesNoFault(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const breaks, ends = 5 * time.Hour, 6 * time.Hour
		showJoins(r, 5, time.Minute)
		d := &demand{rig: r}
		defer d.Wait()
		for i := range 42 {
			d.want(withImage("2.0", machine{})(i), time.Duration(1+i/3)*20*time.Minute, ends, func() course {
				return course{machine: unapproved, joinsAfter: 9 * time.Minute}
			})
		}
		for i := range 3 {
			d.want(withImage("2.0", machine{})(i), breaks+30*time.Minute, ends+time.Hour, failsWith(unknownCause))
		}
		r.until(3 * time.Hour)
		wantAlertUntil(r, false, breaks+30*time.Minute)
		r.wantPages(0, 1, 3*time.Hour)
		before := len(r.pages())
		// Each claim is late for six minutes at least, so four rounds make up the 20.
		r.until(ends + 33*time.Minute)
		wantAlertUntil(r, true, ends+time.Hour)
		r.wantPages(before+1, before+1, ends+33*time.Minute)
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
		again := pool("pool")
		again.UID = "recreated"
		r.must(r.api.Create(t.Context(), again))
		r.until(recreated + 27*time.Minute)
		wantAlertUntil(r, true, ends)
		r.wantPages(2, 2, 8*time.Minute)
	})
}

// A nightly job is over its quota, and nobody acknowledges. The next night it gets a node in another zone and type that it allows.
// The third night its node does not join.
func TestANightlyJobsQuotaEndsWithItsNextNodeAndALaterFaultPages(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const day = 24 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		for night, c := range []listedClaim{{launchError: familyQuotaError}, {course: works}, {course: course{machine: unknownCause}}} {
			from := time.Duration(night) * day
			c.zones, c.types = threeZones[night%2:], firstTypes(8)[night:]
			d.ask(from, from+40*time.Minute, func() listedClaim { return c })
		}
		r.until(38 * time.Minute)
		wantAlertUntil(r, true, time.Hour)
		r.until(day + 8*time.Minute)
		for _, claim := range all[karpv1.NodeClaim](r) {
			r.remove(claim.Name)
		}
		r.crash(time.Minute)
		r.until(day + 30*time.Minute)
		wantAlertUntil(r, false, day+time.Hour)
		r.until(2*day + 27*time.Minute)
		wantAlertUntil(r, true, 2*day+time.Hour)
		r.wantPages(2, 2, 38*time.Minute)
	})
}

// A bad image leaves nodes that are never ready. It is rolled back and new nodes join, but nobody deletes the old ones. Later the pool breaks again.
func TestUnreadyNodesThatAreLeftBehindKeepNoAlertOnAndHideNoFault(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const mended, breaks, ends = 40 * time.Minute, 3 * time.Hour, 4 * time.Hour
		neverReady := func(image string) {
			names := r.launchMany(6, withImage(image, machine{}))
			r.wait(time.Minute)
			r.register("NodeNotReady", "Node status is NotReady", names...)
		}
		for i := range 3 {
			r.healthy(withImage("1.0", machine{})(i))
		}
		neverReady("2.0")
		d := &demand{rig: r}
		defer d.Wait()
		for i := range 26 {
			d.want(withImage("1.0", machine{})(i), mended+time.Duration(i)*5*time.Minute, ends, joinsAsUsual)
		}
		r.until(25 * time.Minute)
		wantAlertUntil(r, true, mended)
		r.until(100 * time.Minute)
		wantAlertUntil(r, false, 2*time.Hour)
		r.crash(time.Minute)
		wantAlertUntil(r, false, breaks)
		r.wantPages(1, 1, 25*time.Minute)
		neverReady("3.0")
		r.until(breaks + 24*time.Minute)
		wantAlertUntil(r, true, ends)
		r.wantPages(2, 2, 25*time.Minute)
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
			d.ask(0, ends, func() listedClaim {
				removed := int(r.elapsed() / time.Hour)
				c := listedClaim{zones: []string{threeZones[i]}, types: firstTypes(12)[removed:], course: works}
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

// The other pool has failed to launch one type for want of quota, and its other type works. After this pool is mended, pods come that need the first.
func TestAPlaceWithAKnownQuotaOnOneTypeDoesNoHarm(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.boots[fallback] = func(o order) boot {
			if o.instanceType == "type-1" {
				return boot{overQuota: true}
			}
			return joins
		}
		m.withNodes(2, pod{})
		m.withNodes(1, pod{pool: fallback, instanceType: "type-1"})
		// That pod gives up.
		m.provisioner.pods = m.provisioner.pods[:2]
		m.withNodes(3, pod{pool: fallback, instanceType: "type-0"})
		m.boots[preferred] = brokenFor(20*time.Minute, boot{machine: badFlag})
		m.addPods(4, pod{instanceType: "type-0"})
		m.run(22 * time.Minute)
		m.addPods(2, pod{instanceType: "type-1"})
		m.run(time.Minute)
		m.addPods(2, pod{instanceType: "type-0"})
		m.run(25 * time.Minute)
	})
}

// The other pool used to be quick. Its last three nodes took eight minutes, and so will the next. This pool is soon mended.
func TestAPlaceThatHasLatelyBecomeSlowDoesNoHarm(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.withNodes(2, pod{})
		m.withNodes(30, pod{pool: fallback})
		m.fallbackBoots(boot{machine: slow, registers: 450 * time.Second, ready: 8 * time.Minute})
		m.addPods(3, pod{pool: fallback})
		m.run(10 * time.Minute)
		m.boots[preferred] = brokenFor(4*time.Minute, boot{machine: badFlag})
		m.addPods(4, pod{})
		for range 5 {
			m.run(4 * time.Minute)
			m.addPods(1, pod{})
		}
		m.run(15 * time.Minute)
	})
}

// The control plane refuses this pool's nodes for 10 minutes in every 14. The other pool is a minute slower and has room for eight.
func TestAFlappingFaultWithASmallSlowerPlaceDoesNoHarm(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.limit(fallback, corev1.ResourceCPU, "32")
		m.fallbackBoots(boot{machine: slow, registers: 2 * time.Minute, ready: 150 * time.Second})
		m.withNodes(1, pod{pool: fallback})
		m.withNodes(2, pod{})
		for range 3 {
			m.boots[preferred] = refusedFor(10 * time.Minute)
			m.addPods(3, pod{})
			m.run(8 * time.Minute)
			for range 3 {
				m.addPods(1, pod{})
				m.run(2 * time.Minute)
			}
		}
		m.run(15 * time.Minute)
	})
}

// Two zones of this pool are dead, and the third works. The other pool's nodes in that third zone have always been slow.
func TestPodsOfTheOneWorkingZoneAreNotSentToAPlaceThatIsSlowThere(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.boots[fallback] = func(o order) boot {
			if o.zone == "zone-0" {
				return boot{machine: slow, registers: 6 * time.Minute, ready: 7 * time.Minute}
			}
			return joins
		}
		m.withNodes(2, pod{zone: "zone-0"})
		m.withNodes(2, pod{pool: fallback, zone: "zone-0"})
		m.withNodes(8, pod{pool: fallback, zone: "zone-1"})
		m.boots[preferred] = func(o order) boot {
			if o.zone == "zone-0" {
				return joins
			}
			return boot{machine: noEgress}
		}
		m.addPods(2, pod{zone: "zone-1"})
		m.addPods(2, pod{zone: "zone-2"})
		m.run(12 * time.Minute)
		m.addPods(2, pod{zone: "zone-0"})
		m.run(20 * time.Minute)
	})
}
