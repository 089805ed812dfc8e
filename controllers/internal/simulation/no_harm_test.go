package simulation

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// These tests check that the brake harms no pod, whatever happens while it is on.

// A pool's route out is gone for 50 minutes and is mended outside the cluster. Meanwhile pods keep coming, running nodes of both pools
// are evicted, and the leader changes. The brake harms no pod, and lets go by itself.
func TestEvictionsAndNewPodsUnderALongBrakeDoNoHarm(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.withNodes(3, pod{})
		m.withNodes(3, pod{pool: fallback})
		m.boots[preferred] = brokenFor(50*time.Minute, boot{machine: noEgress})
		m.addPods(4, pod{})
		for i := range 18 {
			m.run(5 * time.Minute)
			m.addPods(1, pod{})
			switch i {
			case 3, 10:
				m.remove(m.provisioner.pods[i%2].claim, m.provisioner.pods[3+i%2].claim)
			case 6:
				m.crash(20 * time.Second)
			}
		}
		m.run(10 * time.Minute)
		if m.optedIn && (m.brakedFor == 0 || m.braked() || !m.allBound()) {
			m.t.Errorf("the pool was braked for %v, and still is: %v; every pod is bound: %v", m.brakedFor, m.braked(), m.allBound())
		}
	})
}

// An expired credential keeps the nodes of both pools out for 25 minutes, though only one pool needs any at first.
// There is nowhere better to go, so the brake must cost nothing and be off afterwards.
func TestAnExpiredCredentialThatStrikesBothPoolsDoesNoHarm(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.withNodes(3, pod{})
		m.withNodes(3, pod{pool: fallback})
		refusal := refusedFor(25 * time.Minute)
		expired := func(o order) boot {
			b := refusal(o)
			if b.registers != joins.registers {
				b.machine = unauthorized
			}
			return b
		}
		m.boots[preferred], m.boots[fallback] = expired, expired
		m.addPods(5, pod{})
		m.run(4 * time.Minute)
		m.addPods(1, pod{pool: fallback})
		for range 10 {
			m.run(3 * time.Minute)
			m.addPods(1, pod{})
		}
		m.run(20 * time.Minute)
		if m.braked() || !m.allBound() {
			m.t.Errorf("the pool is braked: %v, and every pod is bound: %v", m.braked(), m.allBound())
		}
	})
}

// A job that names the broken pool runs every quarter of an hour, before and after the fix, among pods with and without volumes that can move.
// The brake goes on once, and harms none of them.
func TestAScheduledJobThatNamesTheBrakedPoolIsNotHarmed(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.withNodes(3, pod{})
		m.withNodes(3, pod{pool: fallback})
		m.boots[preferred] = brokenFor(35*time.Minute, boot{machine: badFlag})
		m.addPods(4, pod{})
		for i := range 4 {
			m.run(6 * time.Minute)
			m.addPods(1, pod{volumeZone: threeZones[i%3]})
			m.run(5 * time.Minute)
			m.addPods(1, pod{pool: preferred})
			m.run(4 * time.Minute)
			m.addPods(2, pod{})
		}
		m.run(20 * time.Minute)
		if m.braked() || !m.allBound() {
			m.t.Errorf("the pool is braked: %v, and every pod is bound: %v", m.braked(), m.allBound())
		}
	})
}

// A policy that refuses changes to Nodes arrives while a pool is braked. The pool is mended, and a pod names it.
// Holds that cannot be taken off must not keep the limit on, and they go once they can.
func TestHoldsThatCannotBeRemovedDoNotKeepAPodWaiting(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.withNodes(2, pod{})
		m.boots[preferred] = brokenFor(12*time.Minute, boot{machine: badFlag})
		m.addPods(4, pod{})
		m.run(13 * time.Minute)
		if m.optedIn && !m.braked() {
			m.t.Error("the pool is not braked")
		}
		allow := denyWritesOf(m.rig, "Node")
		m.addPods(1, pod{pool: preferred})
		m.run(15 * time.Minute)
		if denied := allow(); m.optedIn {
			wantSomeDenied(m.rig, denied)
		}
		if m.run(20 * time.Minute); m.braked() || m.heldNodes() > 0 {
			m.t.Errorf("the pool is braked: %v, and %d Nodes are held", m.braked(), m.heldNodes())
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

// One zone is dead, and the day's image has drifted the pool's nodes in the zone that works. The other pool lacks that working zone.
// Pods whose volumes are there keep coming, among others for the dead zone, and none may wait for the brake.
func TestADeadZoneOnTheDayOfAnImageUpdateDoesNoHarmToVolumesElsewhere(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.editFallback(func(pool *karpv1.NodePool) {
			pool.Spec.Template.Spec.Requirements = []karpv1.NodeSelectorRequirementWithMinValues{oneOf(corev1.LabelTopologyZone, threeZones[1:]...)}
		})
		m.withNodes(3, pod{volumeZone: "zone-0"})
		for _, claim := range all[karpv1.NodeClaim](m.rig) {
			markAsDrifted(m.rig, claim.Name, "ImageDrift")
		}
		m.withNodes(2, pod{pool: fallback, zone: "zone-2"})
		m.boots[preferred] = joinsExceptIn("zone-2", boot{machine: noEgress})
		m.addPods(4, pod{zone: "zone-2"})
		m.run(12 * time.Minute)
		for range 5 {
			m.addPods(1, pod{volumeZone: "zone-0"})
			m.addPods(1, pod{zone: "zone-2"})
			m.run(4 * time.Minute)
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
