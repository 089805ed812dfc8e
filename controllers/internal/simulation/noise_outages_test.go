package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/wiring"
)

func wantOneSharedOutage(r *rig, pools int) {
	r.t.Helper()
	outages := r.outages()
	if labels := slices.Compact(slices.Sorted(maps.Values(outages))); len(outages) != pools || len(labels) != 1 {
		r.t.Errorf("at %v, want %d alerts that share an outage; got %v", r.elapsed(), pools, outages)
	}
}

// Karpenter launches nothing for 50 minutes, in four pools. Then it launches the waiting claims, and they join as usual.
func TestAKarpenterThatHangsAndComesBackIsOneOutageThatEnds(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		var waiting []string
		for i := range 8 {
			claim := r.newClaim(order{pool: fmt.Sprint("pool-", i%4)})
			delete(claim.Labels, corev1.LabelTopologyZone)
			delete(claim.Labels, corev1.LabelInstanceTypeStable)
			claim.Spec.Requirements = append(claim.Spec.Requirements, oneOf(corev1.LabelTopologyZone, threeZones...), oneOf(corev1.LabelInstanceTypeStable, firstTypes(3+i)...))
			r.must(r.api.Create(t.Context(), claim))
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
			r.cloud.set(name, slow)
			edit(r, name, func(claim *karpv1.NodeClaim) {
				claim.Labels[corev1.LabelTopologyZone], claim.Labels[corev1.LabelInstanceTypeStable] = threeZones[i%3], firstTypes(3)[i%3]
			})
			r.markLaunched(name, "image")
		}
		r.wait(90 * time.Second)
		r.join(waiting...)
		wantAlertUntil(r, false, 2*time.Hour)
		r.wantPages(4, 4, 25*time.Minute)
		for _, record := range r.records() {
			if record.Status.ClosedAt == nil {
				t.Errorf("%s is still %s", record.Name, record.Status.State)
			}
		}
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

// Every half hour three pods find two spot types sold out in turn. Each next claim leaves that type off its list, and the third joins.
func TestPodsThatGetANodeAtTheThirdTryPageNobody(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		d := &demand{rig: r}
		for i := range 24 {
			d.Go(func() {
				time.Sleep(time.Duration(i/3) * 30 * time.Minute)
				zones, types := []string{threeZones[i%3]}, firstTypes(8)[i/3%3:]
				for try := range 2 {
					d.Go(func() { d.playListed(listedClaim{zones: zones, types: types[try:], soldOut: true}) })
					time.Sleep(70 * time.Second)
				}
				d.playListed(listedClaim{zones: zones, types: types[2:], course: works})
			})
		}
		wantAlertUntil(r, false, 270*time.Minute)
		d.Wait()
		r.wantPages(0, 0, 0)
	})
}

// GPUs are scarce all day, and nobody acknowledges. Two pods wait throughout, and every 50 minutes another is lucky.
func TestAShortageThatLetsANodeThroughNowAndThenPagesOnce(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const ends = 5 * time.Hour
		d, gpus := &demand{rig: r}, []string{"gpu-a", "gpu-b"}
		defer d.Wait()
		d.askSteadily(threeZones, firstTypes(30), 0, ends)
		for i := range 2 {
			d.ask(time.Duration(11+i)*time.Minute, ends, func() listedClaim { return listedClaim{zones: threeZones, types: gpus, soldOut: true} })
		}
		for i := range 5 {
			d.ask(time.Duration(1+i)*50*time.Minute, ends, func() listedClaim {
				return listedClaim{zones: []string{threeZones[i%3], threeZones[(i+1)%3], threeZones[(i+2)%3]}, types: []string{gpus[i%2], gpus[1-i%2]}, course: works}
			})
		}
		for i := range 5 {
			lucky := time.Duration(1+i) * 50 * time.Minute
			r.until(lucky + 30*time.Minute)
			wantAlertUntil(r, true, lucky+49*time.Minute)
		}
		r.wantPages(1, 1, 37*time.Minute)
	})
}

// A bad template is acknowledged and mended. The first claims after that find no capacity, and their replacements join.
func TestACapacityMissJustAfterAGoodFixIsNoFailedFix(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const mended = 28 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		for i := range 3 {
			d.ask(0, mended, func() listedClaim {
				return listedClaim{zones: threeZones[i:], types: firstTypes(8), course: course{machine: badFlag}}
			})
		}
		r.until(10 * time.Minute)
		acknowledgeAll(r, "alice")
		r.until(mended)
		r.annotate(pool("pool"), map[string]string{karpv1.NodePoolHashAnnotationKey: "mended"})
		claim := func(zone string, types []string) string {
			made := r.newClaim(order{pool: "pool"})
			delete(made.Labels, corev1.LabelTopologyZone)
			delete(made.Labels, corev1.LabelInstanceTypeStable)
			made.Annotations[karpv1.NodePoolHashAnnotationKey] = "mended"
			made.Spec.Requirements = append(made.Spec.Requirements, oneOf(corev1.LabelTopologyZone, zone), oneOf(corev1.LabelInstanceTypeStable, types...))
			r.must(r.api.Create(t.Context(), made))
			return made.Name
		}
		// The last stuck claims have timed out by then.
		r.until(30*time.Minute + 20*time.Second)
		for _, zone := range threeZones {
			name := claim(zone, firstTypes(8))
			r.wait(3 * time.Second)
			r.findNoCapacity(named[karpv1.NodeClaim](r, name))
		}
		r.wait(15 * time.Second)
		var names []string
		for _, zone := range threeZones {
			name := claim(zone, firstTypes(8)[1:])
			r.cloud.set(name, slow)
			edit(r, name, func(claim *karpv1.NodeClaim) {
				claim.Labels[corev1.LabelTopologyZone], claim.Labels[corev1.LabelInstanceTypeStable] = zone, "type-1"
			})
			r.markLaunched(name, "image")
			names = append(names, name)
		}
		r.wait(90 * time.Second)
		r.join(names...)
		wantAlertUntil(r, false, 90*time.Minute)
		r.wantPages(1, 1, 5*time.Minute)
	})
}

// A pool is braked and acknowledged, and its pods have moved. Its canaries then fail in one way after another, and the leader changes.
func TestCanariesThatFailInOtherWaysDoNotPageAgain(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.twoPools()
		p.breakPool()
		p.untilBraked(5 * time.Minute)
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

// The pods all use one type. The pool's other type is over its quota, so a canary that gets it stalls every pool. Pods keep coming after the fix.
func TestCanariesThatMeetAQuotaDoNoHarm(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.fallbackBoots(boot{machine: slow, registers: 140 * time.Second, ready: 170 * time.Second})
		m.withNodes(4, pod{pool: fallback})
		broken := brokenFor(4*time.Minute, boot{machine: badFlag})
		m.boots[preferred] = func(o order) boot {
			if o.instanceType == "type-1" {
				return boot{overQuota: true}
			}
			return broken(o)
		}
		m.addPods(5, pod{instanceType: "type-0"})
		m.run(5 * time.Minute)
		for range 30 {
			m.addPods(1, pod{instanceType: "type-0"})
			m.run(35 * time.Second)
		}
		m.run(10 * time.Minute)
	})
}

// One fault strikes two pools, of different zones, and heals. They have the same other pool, which has room for the pods of only one.
func TestTwoBrakedPoolsThatShareASmallPlaceDoNoHarm(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		first, second := named[karpv1.NodePool](m.rig, preferred).DeepCopy(), pool("second")
		second.Spec, second.Annotations = first.Spec, first.Annotations
		second.Annotations[karpv1.NodePoolHashAnnotationKey] = "hash-of-second"
		second.Spec.Weight = new(int32(90))
		second.Spec.Template.Spec.Requirements = []karpv1.NodeSelectorRequirementWithMinValues{oneOf(corev1.LabelTopologyZone, "zone-2")}
		m.must(m.api.Create(m.t.Context(), second))
		edit(m.rig, preferred, func(pool *karpv1.NodePool) {
			pool.Spec.Template.Spec.Requirements = []karpv1.NodeSelectorRequirementWithMinValues{oneOf(corev1.LabelTopologyZone, "zone-0")}
		})
		m.limit(fallback, corev1.ResourceCPU, "32")
		m.withNodes(1, pod{pool: fallback})
		m.boots[preferred], m.boots["second"] = refusedFor(13*time.Minute), refusedFor(13*time.Minute)
		m.addPods(5, pod{zone: "zone-0"})
		m.addPods(5, pod{zone: "zone-2"})
		m.run(14 * time.Minute)
		m.addPods(1, pod{zone: "zone-0"})
		m.addPods(1, pod{zone: "zone-2"})
		m.run(20 * time.Minute)
	})
}

// Every fourth node of the other pool has long been a dud, whose replacement joins. This pool is soon mended, and pods keep coming.
func TestAPlaceThatIsKnownForItsDudsDoesNoHarm(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		launches := 0
		m.boots[fallback] = func(order) boot {
			if launches++; launches%4 == 0 {
				return boot{machine: unknownCause}
			}
			return joins
		}
		m.withNodes(2, pod{})
		for range 3 {
			m.addPods(4, pod{pool: fallback})
			m.run(18 * time.Minute)
		}
		m.boots[preferred] = brokenFor(4*time.Minute, boot{machine: badFlag})
		m.addPods(3, pod{})
		m.run(4 * time.Minute)
		for range 6 {
			m.run(30 * time.Second)
			m.addPods(1, pod{})
		}
		m.run(25 * time.Minute)
	})
}
