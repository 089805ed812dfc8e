package simulation

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// These tests check how a brake ends.

// A braked pool is acknowledged, and the first fix of its template is wrong. That pages again, and the brake stays on.
// The second fix works, so the brake lets go within minutes and the alert ends.
func TestAWrongFixUnderTheBrakePagesAgainAndTheRightOneReleasesIt(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.brakedPool()
		p.run(12 * time.Minute)
		acknowledgeAll(r, "alice")
		p.run(10 * time.Minute)
		wantPagesOf(r, preferred, 1, false)
		reviseTemplate(r, "wrong")
		p.run(25 * time.Minute)
		if wantPagesOf(r, preferred, 2, true); !p.braked() || !p.allBound() {
			t.Errorf("after the wrong fix, the pool is braked: %v, and every pod is bound: %v", p.braked(), p.allBound())
		}
		p.nowBoots(joins)
		reviseTemplate(r, "right")
		p.untilReleased(4 * time.Minute)
		p.addPods(2, pod{})
		p.run(35 * time.Minute)
		wantPagesOf(r, preferred, 2, false)
		r.wantNothingLeft()
	})
}

// Somebody stops a braked pool with a limit of no CPUs, to be safe, and mends its template. No canary goes, under a new leader either.
// Once the limit is restored one does, and its node releases the brake.
func TestAPoolThatIsStoppedForItsRepairIsTestedOnlyOnceItIsStarted(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.brakedPool()
		p.run(3 * time.Minute)
		r.limit(preferred, corev1.ResourceCPU, "0")
		launched := p.vms[preferred]
		p.run(20 * time.Minute)
		p.nowBoots(joins)
		reviseTemplate(r, "mended")
		p.addPods(2, pod{})
		p.run(10 * time.Minute)
		r.restart()
		if p.run(30 * time.Minute); p.vms[preferred] != launched || !p.allBound() {
			t.Errorf("the stopped pool launched %d machines, and every pod is bound: %v", p.vms[preferred]-launched, p.allBound())
		}
		r.limit(preferred, corev1.ResourceCPU, "4k")
		p.untilReleased(33 * time.Minute)
		p.run(35 * time.Minute)
		wantPagesOf(r, preferred, 1, false)
		r.wantNothingLeft()
	})
}

// Under a brake, the controller loses the right to write its records and events, and is restarted. The template is then mended.
// A canary still goes and its node releases the brake. The records catch up later, with no second page.
func TestANodeReleasesTheBrakeWhileNoRecordCanBeWritten(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.brakedPool()
		p.run(10 * time.Minute)
		allow := denyWritesOf(r, "Diagnosis", "ConfigMap", "Event")
		p.run(2 * time.Minute)
		r.restart()
		p.run(2 * time.Minute)
		p.nowBoots(joins)
		reviseTemplate(r, "mended")
		p.untilReleased(5 * time.Minute)
		p.run(10 * time.Minute)
		wantSomeDenied(r, allow())
		p.run(35 * time.Minute)
		wantPagesOf(r, preferred, 1, false)
		r.wantNothingLeft()
	})
}

// Somebody saves a braked pool as YAML, deletes it, mends the file and creates it again, with the brake's limit and state still in it.
// The new pool works, so it must not stay braked, and it pages nobody.
func TestAPoolThatIsRecreatedFromItsBrakedManifestIsReleased(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.brakedPool()
		p.run(10 * time.Minute)
		saved := named[karpv1.NodePool](r, preferred).DeepCopy()
		deletePreferredPool(r)
		p.run(3 * time.Minute)
		again := pool(preferred)
		again.UID, again.Annotations, again.Spec = "recreated", saved.Annotations, saved.Spec
		again.Spec.Template.Labels = map[string]string{"example.com/revision": "mended"}
		again.Annotations[karpv1.NodePoolHashAnnotationKey] = "hash-mended"
		p.nowBoots(joins)
		r.must(r.api.Create(t.Context(), again))
		p.untilReleased(33 * time.Minute)
		p.addPods(2, pod{})
		p.run(35 * time.Minute)
		wantPagesOf(r, preferred, 1, false)
		r.wantNothingLeft()
	})
}

// Somebody deletes a braked pool, and a finalizer keeps it for 40 minutes, in which the leader changes. No canary goes in it.
// Once it is gone, so are its alert and all its series.
func TestABrakedPoolThatIsSlowToBeDeletedGetsNoCanaryAndLeavesNoSeries(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.brakedPool()
		p.run(4 * time.Minute)
		edit(r, preferred, func(pool *karpv1.NodePool) { pool.Finalizers = []string{metav1.FinalizerDeleteDependents} })
		deletePreferredPool(r)
		launched := p.vms[preferred]
		p.run(20 * time.Minute)
		r.restart()
		if p.run(20 * time.Minute); p.vms[preferred] != launched || !p.allBound() {
			t.Errorf("the deleted pool launched %d machines, and every pod is bound: %v", p.vms[preferred]-launched, p.allBound())
		}
		edit(r, preferred, func(pool *karpv1.NodePool) { pool.Finalizers = nil })
		p.run(90 * time.Second)
		wantPagesOf(r, preferred, 1, false)
		families, err := r.registry.Gather()
		r.must(err)
		for _, family := range families {
			for _, series := range family.GetMetric() {
				for _, label := range series.GetLabel() {
					if label.GetName() == "pool" && label.GetValue() == preferred {
						t.Errorf("%s still has %v", family.GetName(), series.GetLabel())
					}
				}
			}
		}
	})
}
