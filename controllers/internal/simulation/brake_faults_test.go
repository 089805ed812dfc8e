package simulation

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// killAtWrite lets the controller's nth write from now be its last call that has any effect.
func (r *rig) killAtWrite(n int32) (killed func() bool) {
	var writes atomic.Int32
	r.setFault(func(_ context.Context, verb string, _ runtime.Object) error {
		if writes.Load() >= n {
			return context.Canceled
		}
		if verb != "get" && verb != "list" && writes.Add(1) == n {
			return errReplyLost
		}
		return nil
	})
	return func() bool { return writes.Load() >= n }
}

func TestAControllerThatIsKilledAtAnyWriteFinishesTheBrake(t *testing.T) {
	t.Parallel()
	kills := int32(0)
	for reached := true; reached && !t.Failed(); {
		kills, reached = kills+1, false
		simulateNow(t, withBrake, func(r *rig) {
			p := r.twoPools()
			p.breakPool()
			killed := p.killAtWrite(kills)
			until := func(what string, within time.Duration, done func() bool) {
				p.runUntil(fmt.Sprint(what, ", with a kill at write ", kills), within, func() bool {
					if !reached && killed() {
						reached = true
						p.crash(15 * time.Second)
					}
					return done()
				})
			}
			until("the pods are bound", 7*time.Minute, p.allBound)
			if !p.braked() || p.heldNodes() != 2 {
				r.t.Errorf("the pool is braked: %v; %d Nodes are held", p.braked(), p.heldNodes())
			}
			until("a canary has failed", 8*time.Minute, func() bool { return len(p.told(v1alpha1.EventBrakeCanaryFailed)) > 0 })
			p.nowBoots(joins)
			until("the pool is released", 11*time.Minute, func() bool { return !p.braked() })
			end := time.Now().Add(2 * time.Minute)
			until("two minutes have passed", time.Hour, func() bool { return time.Now().After(end) })

			p.wantNothingLeft()
			p.wantTold(v1alpha1.EventBrakeApplied, 1)
			p.wantTold(v1alpha1.EventBrakeReleased, 1)
			if p.vms[preferred] != 2+4+2 {
				r.t.Errorf("the pool launched %d VMs", p.vms[preferred])
			}
		})
	}
	t.Logf("ended at write %d", kills)
	if kills < 30 {
		t.Error("the writes were not counted")
	}
}

func TestAPoolThatOptsOutWhileTheControllerIsDeadIsLeftClean(t *testing.T) {
	t.Parallel()
	for write, braked := int32(1), false; !braked && !t.Failed(); write++ {
		simulateNow(t, withBrake, func(r *rig) {
			p := r.twoPools()
			p.breakPool()
			p.runUntil("the controller is killed", 10*time.Minute, p.killAtWrite(write))
			braked = len(p.told(v1alpha1.EventBrakeCanarySent)) > 0
			p.setOnPool(v1alpha1.AnnotationAutoBrake, "")
			p.crash(15 * time.Second)
			p.run(2 * time.Minute)
			p.wantNothingLeft()
		})
	}
}

func TestAClaimThatGetsANodeAtTheLastMomentStays(t *testing.T) {
	braking(t, "its Node is not yet linked to it", func(p *provisioner) {
		p.breakPool()
		p.run(time.Minute)
		late := named[karpv1.NodeClaim](p.rig, p.pods[5].claim)
		// The Node comes as the second of the other claims goes, since the first goes alone.
		var deletes atomic.Int32
		p.setFault(func(_ context.Context, verb string, _ runtime.Object) error {
			if verb == "delete" && deletes.Add(1) == 2 {
				p.createNode(late)
			}
			return nil
		})
		p.untilBraked(2 * time.Minute)
		p.run(3 * time.Minute)
		if named[karpv1.NodeClaim](p.rig, late.Name) == nil || p.claimsIn(fallback) != 3 || p.braked() {
			p.t.Errorf("the other pool launched %d VMs; the pool is braked: %v", p.vms[fallback], p.braked())
		}
	})
	braking(t, "Karpenter registers it while the delete is on its way", func(p *provisioner) {
		p.breakPool()
		p.setFault(func(_ context.Context, verb string, object runtime.Object) error {
			if claim, ok := object.(*karpv1.NodeClaim); ok && verb == "delete" {
				p.createNode(claim)
				p.update(claim.Name, func(claim *karpv1.NodeClaim) {
					set(claim, karpv1.ConditionTypeRegistered, metav1.ConditionTrue, "Registered")
				})
			}
			return nil
		})
		p.run(6 * time.Minute)
		if nodes := len(all[corev1.Node](p.rig)); nodes < 3 || len(p.told(v1alpha1.EventBrakeDeletedClaims)) > 0 {
			p.t.Errorf("there are %d Nodes, and the other pool launched %d VMs", nodes, p.vms[fallback])
		}
	})
}

func TestEveryNodeOfALargePoolIsHeldAndLetGo(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.twoPools()
		p.withNodes(208, pod{})
		p.breakPool()
		p.untilBraked(3 * time.Minute)
		if p.heldNodes() != 210 {
			r.t.Errorf("%d Nodes are held", p.heldNodes())
		}
		p.removeLimit()
		p.run(tick)
		if p.heldNodes() > 0 {
			r.t.Errorf("%d Nodes are still held", p.heldNodes())
		}
	})
}

// The rig checks each of the controller's changes, and this test that it lets go in the end.
func TestARandomMixOfOutagesPeopleAndFaultsLeavesNoBrake(t *testing.T) {
	for seed := range *seeds {
		braking(t, fmt.Sprint(seed), func(p *provisioner) {
			m := &mix{rig: p.rig, dice: newDice(seed, 12)}
			// The order of the controller's calls varies, and must not change the steps.
			calls := newDice(seed, 13)
			p.mu.Lock()
			p.lag = time.Duration(seed%3) * 700 * time.Millisecond
			p.mu.Unlock()
			p.breakPool()
			p.holdAsUser(p.pods[0].claim)
			p.untilBraked(4 * time.Minute)
			flaky := func(context.Context, string, runtime.Object) error {
				if calls.roll(100) < 5*(seed%4) {
					return []error{errReplyLost, errForbidden, context.DeadlineExceeded}[calls.roll(3)]
				}
				return nil
			}
			steps := []func(){
				func() { p.nowBoots(joins) },
				func() { p.nowBoots(boot{machine: []machine{badFlag, refused, noEgress, {}}[m.roll(4)]}) },
				func() {
					p.boots[preferred] = func(order) boot {
						return boot{machine: refused, registers: m.seconds(100, 900), ready: 15 * time.Minute}
					}
				},
				func() { p.addPods(1+m.roll(4), pod{}) },
				func() { p.pods = p.pods[:max(2, len(p.pods)-3)] },
				func() { p.crash(m.seconds(0, 90)) },
				func() { p.setOnPool(v1alpha1.AnnotationAutoBrake, []string{"", "dry-run", "true", "true"}[m.roll(4)]) },
				func() { p.setOnPool(brake.StateAnnotation, []string{"", "{"}[m.roll(2)]) },
				func() {
					edit(p.rig, preferred, func(pool *karpv1.NodePool) {
						pool.Spec.Template.Labels = map[string]string{"revision": fmt.Sprint(m.roll(100))}
					})
				},
				p.brakeByHand, p.releaseByHand, p.removeLimit,
			}
			for range 40 {
				p.setFault(flaky)
				steps[m.roll(len(steps))]()
				p.run(m.seconds(1, 360))
			}

			p.setFault(nil)
			p.nowBoots(joins)
			p.setOnPool(v1alpha1.AnnotationAutoBrake, "true")
			p.run(50 * time.Minute)
			// Only a node like the failed ones ends an outage, and these take every zone and type.
			p.addPods(6, pod{})
			p.run(50 * time.Minute)
			p.wantNothingLeft()
			if !p.allBound() || p.alerting() {
				p.t.Errorf("all pods are bound: %v; the alert fires: %v", p.allBound(), p.alerting())
			}
		})
	}
}

func TestAReleaseByHandDoesNotOutliveItsOutage(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.twoPools()
		p.withNodes(2, pod{})
		// No node of this type joins again, so its incident stays open.
		p.nowBoots(boot{machine: refused})
		p.addPods(1, pod{instanceType: "rare"})
		p.run(10 * time.Minute)
		p.pods = p.pods[:2]
		p.brakeByHand()
		p.run(time.Minute)
		p.releaseByHand()
		p.nowBoots(joins)
		p.run(time.Hour)
		p.breakPool()
		p.untilBraked(5 * time.Minute)
	})
}

func TestABrakeThatLosesItsStateTellsOfItsNextCanaries(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.twoPools()
		p.breakPool()
		p.untilBraked(3 * time.Minute)
		p.runUntil("three canaries have failed", time.Hour, func() bool { return len(p.told(v1alpha1.EventBrakeCanaryFailed)) == 3 })
		p.setOnPool(brake.StateAnnotation, "{")
		p.run(10 * time.Minute)
		p.wantTold(v1alpha1.EventBrakeCanarySent, 4)
		p.wantTold(v1alpha1.EventBrakeCanaryFailed, 4)
		// It is still the controller's brake, which ends for want of a place.
		p.addPods(1, pod{pool: preferred})
		p.untilReleased(time.Minute)
	})
}

func TestAHoldThatIsMarkedWithALabelIsReleased(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.twoPools()
		p.withNodes(1, pod{})
		edit(r, p.pods[0].claim, func(node *corev1.Node) {
			node.Labels["nodeclaim-doctor.io/held"], node.Annotations = preferred, map[string]string{karpv1.DoNotDisruptAnnotationKey: "true"}
		})
		p.breakPool()
		p.untilBraked(3 * time.Minute)
		p.nowBoots(joins)
		p.untilReleased(7 * time.Minute)
		p.wantNothingLeft()
	})
}
