package simulation

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// These tests check that the brake harms no pod when the other pool is small, slow or partly broken.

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

// The other pool has failed to launch one type for want of quota, and its other type works. After this pool is mended, pods come that need the first.
func TestAPlaceWithAKnownQuotaOnOneTypeDoesNoHarm(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.boots[fallback] = joinsExceptFor("type-1", boot{overQuota: true})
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

// The other pool's subnet in one zone has no route out. A claim failed there earlier, and its other zones work.
// After this pool is mended, pods come that need that zone.
func TestAPlaceWithAKnownDeadZoneDoesNoHarm(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.boots[fallback] = joinsExceptIn("zone-2", boot{machine: noEgress})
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

// The other pool is ignored, since it is known to be broken in one zone, where a claim is stuck now. Pods for that zone come after the fix.
func TestAnIgnoredPlaceWithADeadZoneDoesNoHarm(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.editFallback(func(pool *karpv1.NodePool) { pool.Annotations[v1alpha1.AnnotationIgnore] = "true" })
		m.boots[fallback] = joinsExceptIn("zone-2", boot{machine: noEgress})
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

// The other pool paged two hours ago for one broken type, which nobody has mended. Since then it has had an unrelated edit, and its other type has joined.
// This pool breaks for ten minutes, and pods for that type come after the fix.
func TestAnUnrelatedEditDoesNotMakeAPlaceOfAPoolWithABrokenType(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.boots[fallback] = joinsExceptFor("type-1", boot{machine: noEgress})
		m.withNodes(2, pod{})
		m.addPods(2, pod{pool: fallback, instanceType: "type-1"})
		m.run(28 * time.Minute)
		wantPagesOf(m.rig, fallback, 1, true)
		// Those pods give up.
		m.provisioner.pods = m.provisioner.pods[:2]
		m.run(time.Hour)
		m.editFallback(func(pool *karpv1.NodePool) {
			pool.Spec.Template.Labels = map[string]string{"example.com/cost-centre": "shop"}
			pool.Annotations[karpv1.NodePoolHashAnnotationKey] = "hash-labelled"
		})
		m.withNodes(3, pod{pool: fallback, instanceType: "type-0"})
		m.run(40 * time.Minute)
		m.boots[preferred] = brokenFor(10*time.Minute, boot{machine: badFlag})
		m.addPods(4, pod{instanceType: "type-0"})
		m.run(11 * time.Minute)
		m.addPods(2, pod{instanceType: "type-1"})
		m.run(25 * time.Minute)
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
		m.boots[fallback] = joinsExceptFor("type-1", boot{machine: slow, registers: time.Minute, ready: 8 * time.Minute})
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

// Two zones of this pool are dead, and the third works. The other pool's nodes in that third zone have always been slow.
func TestPodsOfTheOneWorkingZoneAreNotSentToAPlaceThatIsSlowThere(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.boots[fallback] = joinsExceptIn("zone-0", boot{machine: slow, registers: 6 * time.Minute, ready: 7 * time.Minute})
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
