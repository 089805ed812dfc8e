package simulation

import (
	"cmp"
	"context"
	"strings"
	"testing"
	"time"

	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/wiring"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

func (r *rig) editFallback(change func(*karpv1.NodePool)) { edit(r, fallback, change) }

func (r *rig) taintFallback() {
	r.editFallback(func(pool *karpv1.NodePool) {
		pool.Spec.Template.Spec.Taints = []corev1.Taint{{Key: "batch", Effect: corev1.TaintEffectNoSchedule}}
	})
}

func (r *rig) keepFallbackInZone0() {
	r.editFallback(func(pool *karpv1.NodePool) {
		pool.Spec.Template.Spec.Requirements = append(pool.Spec.Template.Spec.Requirements, oneOf(corev1.LabelTopologyZone, "zone-0"))
	})
}

func (p *provisioner) fallbackBoots(b boot) { p.boots[fallback] = func(order) boot { return b } }

var takesTenMinutes = boot{machine: slow, registers: 9 * time.Minute, ready: 10 * time.Minute}

// Four pods wait for a broken pool. Each case says whether they have another place.
func TestThePoolIsBrakedOnlyWithAPlaceForEveryPod(t *testing.T) {
	for _, c := range []struct {
		name   string
		before func(p *provisioner)
		like   pod
		// refusal is part of the reason not to brake.
		refusal string
	}{
		{"the other pool is tainted", func(p *provisioner) { p.taintFallback() }, pod{}, "fits pod shop/"},
		{"they tolerate its taint", func(p *provisioner) { p.taintFallback() }, pod{tolerates: "batch"}, ""},
		{"one more pod names this pool", func(p *provisioner) { p.nowBoots(boot{machine: badFlag}); p.addPods(1, pod{pool: preferred}) }, pod{}, "fits pod shop/pod-2"},
		{"they have volumes, and the other pool lacks a zone", func(p *provisioner) {
			p.keepFallbackInZone0()
			p.nowBoots(boot{machine: badFlag})
			p.addPods(1, pod{volumeZone: "zone-2"})
		}, pod{volumeZone: "zone-1"}, "fits pod"},
		{"they have no volume, and the other pool has one zone", func(p *provisioner) { p.keepFallbackInZone0() }, pod{}, ""},
		{"they need a GPU", func(p *provisioner) { p.gpuPools = []string{preferred} }, pod{needsGPU: true}, "fits pod"},
		{"the other pool has GPUs too", func(p *provisioner) {
			p.gpuPools = []string{preferred, fallback}
			p.limit(fallback, gpu, "8")
		}, pod{needsGPU: true}, ""},
		{"the other pool may have no GPU, and they need none", func(p *provisioner) { p.limit(fallback, gpu, "0") }, pod{}, ""},
		{"the other pool has CPUs for two", func(p *provisioner) { p.limit(fallback, corev1.ResourceCPU, "8") }, pod{}, "has room"},
		{"the other pool may have three nodes", func(p *provisioner) { p.limit(fallback, "nodes", "3") }, pod{}, "room"},
		{"the other pool is not Ready", func(p *provisioner) {
			pool := named[karpv1.NodePool](p.rig, fallback).DeepCopy()
			pool.Status.Conditions = []status.Condition{{Type: status.ConditionReady, Status: metav1.ConditionFalse}}
			p.must(p.api.Status().Update(p.t.Context(), pool))
		}, pod{}, "No other NodePool can launch"},
		{"the other pool is failing", func(p *provisioner) {
			p.fallbackBoots(boot{machine: badFlag})
			p.withNodes(1, pod{pool: fallback})
		}, pod{}, "failing too"},
		{"the other pool is known to be slow", func(p *provisioner) {
			p.fallbackBoots(takesTenMinutes)
			p.addPods(1, pod{pool: fallback})
			p.run(12 * time.Minute)
		}, pod{}, "to give a node"},
		{"the controller runs here, and fits nowhere else", func(p *provisioner) { p.withNodes(1, pod{controller: true, pool: preferred}) }, pod{}, "pod doctor/"},
		{"the controller runs here, and can move", func(p *provisioner) { p.withNodes(1, pod{controller: true}) }, pod{}, ""},
		{"other Pending pods fit no pool", func(p *provisioner) {
			p.addPods(1, pod{huge: true})
			p.addPods(1, pod{daemon: true, pool: preferred})
			p.addPods(1, pod{team: "nobody"})
		}, pod{}, ""},
	} {
		braking(t, c.name, func(p *provisioner) {
			p.withNodes(2, pod{})
			c.before(p)
			p.nowBoots(boot{machine: badFlag})
			p.addPods(4, c.like)
			four := p.pods[len(p.pods)-4:]
			if c.refusal != "" {
				p.wantNoChanges()
			}
			p.run(10 * time.Minute)
			if c.refusal != "" {
				p.wantMentions(p.wantTold(v1alpha1.EventBrakeUnavailable, 1)[0].Note, c.refusal)
				return
			}
			p.wantTold(v1alpha1.EventBrakeApplied, 1)
			p.wantTold(v1alpha1.EventBrakeReleased, 0)
			for _, each := range four {
				if each.bound.IsZero() {
					p.t.Errorf("a pod still waits for %s", each.claim)
				}
			}
		})
	}
}

// The pool is braked and its pods have moved. Each case takes the place away for good.
func TestABrakeEndsWithItsPlace(t *testing.T) {
	for name, c := range map[string]struct {
		change func(p *provisioner)
		within time.Duration
	}{
		"a new pod names this pool":    {func(p *provisioner) { p.addPods(1, pod{pool: preferred}) }, time.Minute},
		"the other pool is deleted":    {func(p *provisioner) { p.must(p.api.Delete(p.t.Context(), pool(fallback))) }, time.Minute},
		"the other pool is stopped":    {func(p *provisioner) { p.limit(fallback, corev1.ResourceCPU, "0") }, time.Minute},
		"a new pod's volume is afar":   {func(p *provisioner) { p.keepFallbackInZone0(); p.addPods(1, pod{volumeZone: "zone-2"}) }, 75 * time.Second},
		"the other pool's nodes break": {func(p *provisioner) { p.fallbackBoots(boot{machine: badFlag}); p.addPods(1, pod{}) }, 3 * time.Minute},
		"pods can no longer be read": {func(p *provisioner) {
			p.setFault(func(_ context.Context, _ string, object runtime.Object) error {
				if _, pods := object.(*corev1.PodList); pods {
					return errForbidden
				}
				return nil
			})
		}, time.Minute},
	} {
		braking(t, name, func(p *provisioner) {
			p.breakPool()
			p.runUntil("the pods are bound", 7*time.Minute, p.allBound)
			c.change(p)
			p.untilReleased(c.within)
			p.addPods(4, pod{})
			p.run(time.Hour)
			p.wantTold(v1alpha1.EventBrakeApplied, 1)
			p.wantTold(v1alpha1.EventBrakeNoFallback, 0)
		})
	}
}

func TestABrakeThatComesBackWithItsPlaceWarnsOnce(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.twoPools()
		p.breakPool()
		p.runUntil("the pods are bound", 7*time.Minute, p.allBound)
		p.limit(fallback, corev1.ResourceCPU, "16")
		p.addPods(4, pod{})
		p.untilReleased(time.Minute)
		p.run(5 * time.Minute)
		p.limit(fallback, corev1.ResourceCPU, "100")
		p.runUntil("the pods are bound", 5*time.Minute, p.allBound)
		if applied := p.wantTold(v1alpha1.EventBrakeApplied, 2); applied[0].Type != corev1.EventTypeWarning || applied[1].Type != corev1.EventTypeNormal {
			r.t.Errorf("the brakes were told of as %s and %s", applied[0].Type, applied[1].Type)
		}
	})
}

func TestASteadyStreamOfPodsKeepsTheBrakeOn(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.twoPools()
		p.breakPool()
		p.untilBraked(3 * time.Minute)
		// The other pool's canary joins.
		p.run(2 * time.Minute)
		for range 40 {
			p.addPods(1, pod{})
			p.run(25 * time.Second)
		}
		p.wantTold(v1alpha1.EventBrakeReleased, 0)
	})
}

// wantEachUnharmed lets the brake cost no pod over two minutes, whatever the others gain.
func wantEachUnharmed(t *testing.T, play func(m *metered)) {
	waits := map[bool][]time.Duration{}
	bothWays(t, func(m *metered) {
		play(m)
		for _, each := range m.provisioner.pods {
			waits[m.optedIn] = append(waits[m.optedIn], cmp.Or(each.bound, time.Now()).Sub(each.created))
		}
	})
	for i, with := range waits[true] {
		if without := waits[false][i]; with > without+2*time.Minute {
			t.Errorf("pod %d waited %v with the brake, and %v without", i, with, without)
		}
	}
}

// The other pool's spec and history show nothing wrong, so the brake has to find it out.
func TestAPlaceThatOnlySeemsToWorkDoesNoHarm(t *testing.T) {
	doomed := boot{machine: badFlag}
	for name, play := range map[string]func(m *metered){
		"the other pool is broken for good": func(m *metered) {
			m.boots[preferred] = brokenFor(10*time.Minute, doomed)
			m.fallbackBoots(doomed)
			m.addPods(10, pod{})
		},
		"the other pool has just broken, and this one heals": func(m *metered) {
			m.withNodes(2, pod{pool: fallback})
			m.boots[preferred] = refusedFor(9 * time.Minute)
			m.fallbackBoots(doomed)
			m.addPods(3, pod{})
		},
		"the other pool is over its quota": func(m *metered) {
			m.boots[preferred] = refusedFor(9 * time.Minute)
			m.fallbackBoots(boot{overQuota: true})
			m.addPods(3, pod{})
			m.run(9 * time.Minute)
			m.addPods(3, pod{})
		},
		"the other pool's nodes are never ready": func(m *metered) {
			m.boots[preferred] = brokenFor(10*time.Minute, doomed)
			m.fallbackBoots(boot{registers: time.Minute})
			m.addPods(4, pod{})
		},
		"both pools heal at once": func(m *metered) {
			m.boots[preferred], m.boots[fallback] = refusedFor(9*time.Minute), refusedFor(9*time.Minute)
			m.addPods(10, pod{})
		},
		"the other pool takes ten minutes": func(m *metered) {
			m.boots[preferred] = refusedFor(8 * time.Minute)
			m.fallbackBoots(takesTenMinutes)
			m.addPods(10, pod{})
		},
		"the pods' volumes are in other zones": func(m *metered) {
			m.keepFallbackInZone0()
			m.boots[preferred] = brokenFor(10*time.Minute, doomed)
			m.addPods(3, pod{volumeZone: "zone-1"})
			m.addPods(3, pod{volumeZone: "zone-2"})
		},
		"a pod with a volume comes amid others, after the fix": func(m *metered) {
			m.keepFallbackInZone0()
			m.boots[preferred] = brokenFor(20*time.Minute, doomed)
			m.addPods(4, pod{})
			m.run(22 * time.Minute)
			m.addPods(1, pod{volumeZone: "zone-2"})
			for range 10 {
				m.addPods(1, pod{})
				m.run(30 * time.Second)
			}
		},
		"the fault heals as the claims are moved": func(m *metered) {
			m.boots[preferred] = refusedFor(9 * time.Minute)
			m.addPods(10, pod{})
		},
	} {
		t.Run(name, func(t *testing.T) {
			wantEachUnharmed(t, func(m *metered) {
				m.withNodes(2, pod{})
				play(m)
				m.run(40 * time.Minute)
			})
		})
	}
}

func TestAClaimThatMayHealIsNotTradedForASlowerNode(t *testing.T) {
	for cause, c := range map[string]struct {
		machine
		moved int64
	}{"may heal": {refused, 0}, "is final": {badFlag, 4}} {
		braking(t, "its cause "+cause, func(p *provisioner) {
			p.fallbackBoots(boot{machine: slow, registers: 100 * time.Second, ready: 3 * time.Minute})
			p.withNodes(1, pod{pool: fallback})
			p.withNodes(2, pod{})
			p.nowBoots(boot{machine: c.machine})
			p.addPods(4, pod{})
			p.run(14 * time.Minute)
			if moved := p.claimsIn(fallback) - 1; !p.braked() || moved != c.moved {
				p.t.Errorf("the pool is braked: %v; %d pods were moved", p.braked(), moved)
			}
		})
	}
}

func TestOneBrokenTypeIsNoOutageEvenWithAPlace(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.twoPools()
		p.wantNoChanges()
		p.withNodes(3, pod{instanceType: "type-0"})
		p.nowBoots(boot{machine: badFlag})
		p.addPods(4, pod{instanceType: "type-1"})
		p.run(20 * time.Minute)
		p.firstPage()
	})
}

func TestNoCanaryGoesInAPoolThatIsAtItsLimit(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.twoPools()
		p.breakPool()
		p.untilBraked(3 * time.Minute)
		p.limit(preferred, "nodes", "2")
		p.run(40 * time.Minute)
		p.wantTold(v1alpha1.EventBrakeCanarySent, 0)
		p.limit(preferred, "nodes", "3")
		p.run(tick)
		p.wantTold(v1alpha1.EventBrakeCanarySent, 1)
	})
}

func TestThePageRecommendsTheBrakeOnlyWithAPlace(t *testing.T) {
	for name, c := range map[string]struct {
		readsPods, tainted, hint bool
		like                     pod
	}{
		"by the claims":                         {hint: true},
		"by the claims, with a taint elsewhere": {tainted: true, like: pod{tolerates: "batch"}},
		"by the pods, which tolerate it":        {readsPods: true, tainted: true, like: pod{tolerates: "batch"}, hint: true},
		"by the pods, which name the pool":      {readsPods: true, like: pod{pool: preferred}},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, flags(func(o *wiring.Options) { o.Brake = c.readsPods }), func(r *rig) {
				p := r.twoPools()
				if p.setOnPool(v1alpha1.AnnotationAutoBrake, ""); c.tainted {
					p.taintFallback()
				}
				p.nowBoots(boot{machine: badFlag})
				p.addPods(4, c.like)
				p.run(4 * time.Minute)
				if p.firstPage(); strings.Contains(p.pages()[0].Note, "nodeclaim-doctor brake") != c.hint {
					r.t.Errorf("the page says: %s", p.pages()[0].Note)
				}
			})
		})
	}
}

func TestAPoolThatHasNotOptedInGetsNoCanary(t *testing.T) {
	for name, c := range map[string]struct {
		boot
		launches int
	}{"it works": {joins, 4}, "it is broken too": {boot{machine: badFlag}, 1}} {
		braking(t, name, func(p *provisioner) {
			p.editFallback(func(pool *karpv1.NodePool) { delete(pool.Annotations, v1alpha1.AnnotationAutoBrake) })
			p.fallbackBoots(c.boot)
			p.breakPool()
			p.run(7 * time.Minute)
			if p.vms[fallback] != c.launches || p.claimsIn(fallback) != int64(c.launches) || p.allBound() != (c.launches == 4) {
				p.t.Errorf("the other pool launched %d VMs; all pods are bound: %v", p.vms[fallback], p.allBound())
			}
		})
	}
}

func TestAPodThatNamesThePoolKeepsTheBrakeOffEvenWithNoClaim(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.twoPools()
		p.wantNoChanges()
		p.addPods(1, pod{pool: preferred, huge: true})
		p.breakPool()
		p.run(5 * time.Minute)
		p.wantMentions(p.wantTold(v1alpha1.EventBrakeUnavailable, 1)[0].Note, "fits pod shop/pod-0")
	})
}

// The fault ends just after the brake, and a pod comes each minute.
func TestNewPodsDoNotPileUpInAPoolThatHasNotShownItWorks(t *testing.T) {
	for name, b := range map[string]boot{"it is broken": {machine: unknownCause}, "it is slow": takesTenMinutes} {
		t.Run(name, func(t *testing.T) {
			_, with := bothWays(t, func(m *metered) {
				m.withNodes(2, pod{})
				m.boots[preferred] = brokenFor(150*time.Second, boot{machine: badFlag})
				m.fallbackBoots(b)
				m.addPods(4, pod{})
				m.run(150 * time.Second)
				for range 8 {
					m.addPods(1, pod{})
					m.run(time.Minute)
				}
				m.run(20 * time.Minute)
			})
			if with.brakes != 1 || with.elsewhere > 2 {
				t.Errorf("want one brake, and a canary and at most one pod in the other pool; got %v", with)
			}
		})
	}
}
