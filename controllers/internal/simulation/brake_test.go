package simulation

import (
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// wantCanaries checks the minutes from a time to the next canary, and from each to the next.
func (r *rig) wantCanaries(from time.Time, minutes ...int) {
	r.t.Helper()
	var gaps []int
	for _, event := range r.told(v1alpha1.EventBrakeCanarySent) {
		if at := event.EventTime.Time; at.After(from) {
			gaps, from = append(gaps, int(at.Sub(from).Round(time.Minute).Minutes())), at
		}
	}
	if !slices.Equal(gaps, minutes) {
		r.t.Errorf("the minutes between canaries are %v, want %v", gaps, minutes)
	}
}

func TestABrakeFromStartToEnd(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		t, p := r.t, r.twoPools()
		p.withNodes(1, pod{})
		p.holdAsUser(p.pods[0].claim)
		p.breakPool()
		p.untilBraked(3 * time.Minute)
		p.run(270 * time.Second)
		applied := p.wantTold(v1alpha1.EventBrakeApplied, 1)[0]
		since := applied.EventTime.Truncate(time.Second)
		p.wantMentions(applied.Note, "4 claims have failed with KubeletFlagUnknown", "can go to NodePool "+fallback, since.UTC().Format(time.RFC3339),
			since.Add(5*time.Minute).UTC().Format(time.RFC3339), "nodeclaim-doctor release nodepool/"+preferred)
		if !p.allBound() || p.vms[fallback] != 1+4 || p.heldNodes() != 2 {
			t.Errorf("all pods are bound: %v; the other pool launched %d VMs; %d Nodes are held", p.allBound(), p.vms[fallback], p.heldNodes())
		}

		p.run(98 * time.Minute)
		p.wantCanaries(since, 5, 10, 20, 30, 30)
		record, next := p.onlyRecord(), since.Add(125*time.Minute)
		if b := record.Brake; record.State != v1alpha1.StateOngoing || !p.alerting() ||
			!b.Automatic || !b.AppliedAt.Time.Equal(since) || b.Canaries != 5 || b.NextCanaryAt.Sub(next).Abs() > tick || b.ReleasedAt != nil {
			t.Errorf("the incident is %s, with the brake %+v", record.State, b)
		}
		if p.metric("brake_applied_timestamp_seconds", "pool="+preferred, "by=controller") != int(since.Unix()) ||
			p.metric("brake_next_canary_timestamp_seconds", "pool="+preferred) != int(record.Brake.NextCanaryAt.Unix()) || p.metric("brake_problem") > 0 {
			t.Error("the metrics differ from the Diagnosis")
		}

		p.nowBoots(joins)
		p.untilReleased(time.Until(next) + joins.ready + 3*tick)
		p.wantMentions(p.wantTold(v1alpha1.EventBrakeReleased, 1)[0].Note, preferred+"-canary")
		p.addPods(4, pod{})
		p.run(20 * time.Minute)
		p.wantNothingLeft()
		p.wantState(v1alpha1.StateResolved)
		if claims := all[karpv1.NodeClaim](r); !p.allBound() || p.vms[fallback] != 1+4 || slices.ContainsFunc(claims, brake.IsCanary) {
			t.Errorf("all pods are bound: %v; the other pool launched %d VMs; there are %d claims", p.allBound(), p.vms[fallback], len(claims))
		}
		p.wantEvents("NodePool", map[string]int{
			"Warning KubeletFlagUnknown": 1, "Warning BrakeApplied": 1, "Normal BrakeDeletedClaims": 2, "Normal BrakeCanarySent": 6,
			"Normal BrakeCanaryFailed": 5, "Normal BrakeReleased": 1, "Normal NodeJoinedAgain": 1, "Normal IncidentResolved": 1,
		})
		if n := p.metric("output_errors_total"); n > 0 {
			t.Errorf("there were %d errors", n)
		}
	})
}

func TestCanaries(t *testing.T) {
	braking(t, "one with no known cause gets its full 15 minutes", func(p *provisioner) {
		p.nowBoots(boot{})
		p.addPods(4, pod{})
		p.untilBraked(13 * time.Minute)
		since := time.Now()
		p.run(72 * time.Minute)
		p.wantCanaries(since, 5, 15, 20, 30)
	})
	braking(t, "one that is slow and logs an error on its way still releases", func(p *provisioner) {
		p.breakPool()
		p.untilBraked(3 * time.Minute)
		p.nowBoots(boot{machine: refused, registers: 6 * time.Minute, ready: 7 * time.Minute})
		p.untilReleased(13 * time.Minute)
	})
	braking(t, "one that registers releases, though it is never ready", func(p *provisioner) {
		p.breakPool()
		p.untilBraked(3 * time.Minute)
		p.nowBoots(boot{registers: time.Minute})
		p.untilReleased(7 * time.Minute)
	})
	braking(t, "one must be ready to release a person's brake on nodes that are never ready", func(p *provisioner) {
		p.nowBoots(boot{registers: time.Minute})
		p.addPods(3, pod{})
		p.run(12 * time.Minute)
		p.brakeByHand()
		since := time.Now()
		p.run(40 * time.Minute)
		p.wantCanaries(since, 5, 30)
		p.wantTold(v1alpha1.EventBrakeReleased, 0)
		p.nowBoots(joins)
		p.untilReleased(30 * time.Minute)
	})
	for name, b := range map[string]boot{"for want of capacity": {noCapacity: true}, "over a quota": {overQuota: true}} {
		braking(t, "one that cannot launch "+name+" stalls no pool", func(p *provisioner) {
			p.breakPool()
			p.untilBraked(3 * time.Minute)
			since := time.Now()
			p.nowBoots(b)
			p.run(5 * time.Minute)
			p.addPods(1, pod{})
			p.runUntil("the new pod is bound", joins.ready+30*time.Second, p.allBound)
			p.run(35 * time.Minute)
			p.wantCanaries(since, 5, 10, 20)
		})
	}
	braking(t, "every second one may be of a type that has not failed", func(p *provisioner) {
		p.nowBoots(boot{machine: badFlag})
		p.addPods(4, pod{instanceType: "type-1"})
		p.untilBraked(3 * time.Minute)
		for number, pinned := range []bool{true, false} {
			p.runUntil("a canary goes", 21*time.Minute, func() bool { return len(p.told(v1alpha1.EventBrakeCanarySent)) > number })
			if asked := p.waitingCanaries(preferred)[0].Spec.Requirements; pinned != slices.ContainsFunc(asked, func(r karpv1.NodeSelectorRequirementWithMinValues) bool {
				return slices.Equal(r.Values, []string{"type-1"})
			}) {
				p.t.Errorf("canary %d asks for %v", number+1, asked)
			}
		}
	})

	editClass := func(p *provisioner, change func(class map[string]any)) {
		class := nodeClass()
		p.must(p.api.Get(p.t.Context(), client.ObjectKeyFromObject(class), class))
		change(class.Object)
		p.must(p.api.Update(p.t.Context(), class))
	}
	provider := func(version string) *appsv1.Deployment {
		return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{
			Namespace: metav1.NamespaceSystem, Name: "karpenter", Labels: map[string]string{"app.kubernetes.io/name": "karpenter", "app.kubernetes.io/version": version},
		}}
	}
	for what, change := range map[string]func(p *provisioner){
		"the pool": func(p *provisioner) {
			edit(p.rig, preferred, func(pool *karpv1.NodePool) { pool.Spec.Template.Labels = map[string]string{"team": "shop"} })
		},
		"the NodeClass": func(p *provisioner) {
			editClass(p, func(class map[string]any) {
				class["status"] = map[string]any{"images": []any{map[string]any{"id": "mended"}}}
			})
		},
		"the provider": func(p *provisioner) { p.must(p.api.Update(p.t.Context(), provider("1.7.1"))) },
	} {
		braking(t, "one goes at once when "+what+" changes, and the waits start again", func(p *provisioner) {
			p.must(p.api.Create(p.t.Context(), provider("1.7.0")))
			p.breakPool()
			p.untilBraked(3 * time.Minute)
			p.run(40 * time.Minute)
			changed := time.Now()
			change(p)
			p.run(20 * time.Second)
			p.wantMentions(p.wantTold(v1alpha1.EventBrakeCanarySent, 4)[3].Note, "a change to "+what)
			p.run(16 * time.Minute)
			p.wantCanaries(changed, 0, 5, 10)
		})
	}
	braking(t, "none goes for a change that no node is made from, or for a restart", func(p *provisioner) {
		p.breakPool()
		p.untilBraked(3 * time.Minute)
		since := time.Now()
		p.run(7 * time.Minute)
		edit(p.rig, preferred, func(pool *karpv1.NodePool) { pool.Spec.Limits[corev1.ResourceCPU] = resource.MustParse("5k") })
		editClass(p, func(class map[string]any) { class["status"] = map[string]any{"conditions": []any{}} })
		p.crash(time.Minute)
		p.run(30 * time.Minute)
		p.wantCanaries(since, 5, 10, 20)
	})
}

func TestAfterARelease(t *testing.T) {
	for how, release := range map[string]func(*rig){"the command": (*rig).releaseByHand, "kubectl": (*rig).removeLimit} {
		braking(t, "by "+how+", the brake stays off for that outage, and not for the next", func(p *provisioner) {
			p.breakPool()
			p.untilBraked(3 * time.Minute)
			p.run(6 * time.Minute)
			release(p.rig)
			p.addPods(4, pod{})
			p.run(time.Hour)
			p.crash(time.Minute)
			p.run(time.Hour)
			p.wantMentions(p.wantTold(v1alpha1.EventBrakeReleased, 1)[0].Note, brake.ByHand, "not applied again")
			if p.wantTold(v1alpha1.EventBrakeApplied, 1); p.heldNodes() > 0 {
				p.t.Errorf("%d Nodes are still held", p.heldNodes())
			}

			p.nowBoots(joins)
			p.run(40 * time.Minute)
			p.wantNothingLeft()
			p.breakPool()
			p.untilBraked(5 * time.Minute)
		})
	}
	braking(t, "by a canary, failures from before it bring no second brake, and three new ones do", func(p *provisioner) {
		p.breakPool()
		p.untilBraked(3 * time.Minute)
		p.nowBoots(joins)
		p.untilReleased(7 * time.Minute)
		p.restart()
		p.nowBoots(boot{machine: badFlag})
		p.addPods(2, pod{})
		p.run(10 * time.Minute)
		p.wantNothingLeft()
		p.addPods(1, pod{})
		p.untilBraked(4 * time.Minute)
		p.wantTold(v1alpha1.EventBrakeApplied, 2)
	})
	braking(t, "by kubectl replace, the holds go, and three more failures bring the brake back", func(p *provisioner) {
		p.breakPool()
		p.untilBraked(3 * time.Minute)
		p.run(4 * time.Minute)
		edit(p.rig, preferred, func(pool *karpv1.NodePool) {
			delete(pool.Spec.Limits, brake.LimitKey)
			delete(pool.Annotations, brake.StateAnnotation)
		})
		p.run(5 * time.Minute)
		p.wantNothingLeft()
		p.addPods(3, pod{})
		p.untilBraked(4 * time.Minute)
	})
	for _, optOut := range [][2]string{
		{v1alpha1.AnnotationAutoBrake, ""}, {v1alpha1.AnnotationAutoBrake, "false"}, {v1alpha1.AnnotationAutoBrake, "dry-run"}, {v1alpha1.AnnotationIgnore, "true"},
	} {
		braking(t, "by "+strings.TrimPrefix(optOut[0], "nodeclaim-doctor.io/")+"="+optOut[1]+", nothing is left or changed again", func(p *provisioner) {
			p.breakPool()
			p.untilBraked(3 * time.Minute)
			p.run(6 * time.Minute)
			p.setOnPool(optOut[0], optOut[1])
			p.run(tick)
			p.wantNothingLeft()
			p.wantMentions(p.wantTold(v1alpha1.EventBrakeReleased, 1)[0].Note, "no longer opts in")
			p.wantNoChanges()
			p.addPods(4, pod{})
			p.run(20 * time.Minute)
		})
	}
}

func TestWhoBrakes(t *testing.T) {
	braking(t, "a person's brake is only told of, until the pool opts in", func(p *provisioner) {
		p.setOnPool(v1alpha1.AnnotationAutoBrake, "")
		p.wantNoChanges()
		p.breakPool()
		p.run(4 * time.Minute)
		p.brakeByHand()
		since := time.Now()
		p.run(65 * time.Minute)
		p.wantEvents("NodePool", map[string]int{"Warning KubeletFlagUnknown": 1, "Normal BrakeApplied": 1, "Normal BrakeStillOn": 2})
		p.wantMentions(p.pages()[0].Note, "nodeclaim-doctor brake nodepool/"+preferred)
		if record := p.onlyRecord(); record.State != v1alpha1.StateOngoing || record.Brake.Automatic || record.Brake.NextCanaryAt != nil ||
			p.metric("brake_applied_timestamp_seconds", "by=hand") != int(since.Unix()) || p.metric("brake_next_canary_timestamp_seconds") > 0 {
			p.t.Errorf("the incident is %s, with the brake %+v", record.State, record.Brake)
		}

		p.setAudit(p.wantOnlyOurs)
		p.nowBoots(joins)
		p.setOnPool(v1alpha1.AnnotationAutoBrake, "true")
		p.untilReleased(7 * time.Minute)
		p.wantNothingLeft()
	})
	braking(t, "a bare limit on a pool that has opted in is completed, and let go", func(p *provisioner) {
		p.breakPool()
		p.run(time.Minute)
		edit(p.rig, preferred, func(pool *karpv1.NodePool) { pool.Spec.Limits[brake.LimitKey] = resource.MustParse("-1") })
		p.nowBoots(joins)
		p.runUntil("the pods are bound", 5*time.Minute, p.allBound)
		if p.heldNodes() != 2 {
			p.t.Errorf("%d Nodes are held", p.heldNodes())
		}
		p.untilReleased(4 * time.Minute)
		p.wantNothingLeft()
	})
	for name, c := range map[string]struct {
		enabled      bool
		mode, reason string
		replicas     *int64
	}{
		"a dry run":                       {enabled: true, mode: "dry-run", reason: v1alpha1.EventBrakeDryRun},
		"a dry run without brake.enabled": {mode: "dry-run", reason: v1alpha1.EventBrakeDryRun},
		"a pool without brake.enabled":    {mode: "true", reason: v1alpha1.EventAnnotationIgnored},
		"a static pool":                   {enabled: true, mode: "true", reason: v1alpha1.EventBrakeUnavailable, replicas: new(int64(6))},
	} {
		t.Run(name+" is told, and not changed", func(t *testing.T) {
			options := defaults
			options.Brake = c.enabled
			simulate(t, options, func(r *rig) {
				p := r.twoPools()
				p.wantNoChanges()
				edit(r, preferred, func(pool *karpv1.NodePool) {
					pool.Annotations[v1alpha1.AnnotationAutoBrake], pool.Spec.Replicas = c.mode, c.replicas
				})
				p.breakPool()
				p.run(40 * time.Minute)
				told := p.told(c.reason)
				if len(told) == 0 || len(told) > 2 || p.metric("brake_applied_timestamp_seconds") > 0 || p.onlyRecord().Brake != nil {
					r.t.Fatalf("the pools' events are %v", p.events("NodePool"))
				}
				if c.mode == "dry-run" {
					p.wantMentions(told[0].Note, "hold Nodes (2)", "no Node (4)")
				}
			})
		})
	}
}

func TestABuiltInPoolOfAutoModeIsToldAndNotChanged(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		r.wantNoChanges()
		for _, name := range []string{"system", "general-purpose", "custom"} {
			made := pool(name)
			made.Annotations = map[string]string{v1alpha1.AnnotationAutoBrake: "true"}
			made.Spec.Template.Spec.NodeClassRef = &karpv1.NodeClassReference{Group: "eks.amazonaws.com", Kind: "NodeClass", Name: "default"}
			r.must(r.api.Create(t.Context(), made))
		}
		r.wait(time.Minute)
		for _, event := range r.wantTold(v1alpha1.EventBrakeUnavailable, 2) {
			if r.wantMentions(event.Note, "built-in pool"); event.Regarding.Name == "custom" {
				r.t.Error("a pool of the user's own is taken for a built-in one")
			}
		}
	})
}

func (p *provisioner) wantProblem(problem string, holds bool) {
	p.t.Helper()
	if gauge := p.metric("brake_problem", "pool="+preferred, "problem="+problem); (gauge == 1) != holds {
		p.t.Errorf("the gauge of %s is %d", problem, gauge)
	}
}

func TestABrakesProblems(t *testing.T) {
	braking(t, "no other pool takes the pods of a person's brake", func(p *provisioner) {
		p.limit(fallback, corev1.ResourceCPU, "0")
		p.breakPool()
		p.run(3 * time.Minute)
		p.brakeByHand()
		p.run(time.Minute)
		p.wantProblem(v1alpha1.EventBrakeNoFallback, true)
		p.run(20 * time.Minute)
		p.limit(fallback, corev1.ResourceCPU, "100")
		p.run(3 * time.Minute)
		p.wantProblem(v1alpha1.EventBrakeNoFallback, false)
		p.addPods(1, pod{pool: preferred})
		p.run(time.Minute)
		p.wantProblem(v1alpha1.EventBrakeNoFallback, true)
		p.wantTold(v1alpha1.EventBrakeNoFallback, 1)
		p.wantTold(v1alpha1.EventBrakeReleased, 0)
	})
	braking(t, "a pod that never waited for the pool is no problem of a person's brake", func(p *provisioner) {
		p.addPods(1, pod{huge: true})
		p.run(time.Hour)
		p.breakPool()
		p.addPods(1, pod{team: "nobody"})
		p.addPods(1, pod{daemon: true})
		p.brakeByHand()
		p.run(5 * time.Minute)
		p.wantTold(v1alpha1.EventBrakeNoFallback, 0)
	})
	braking(t, "a held node is about to expire", func(p *provisioner) {
		edit(p.rig, preferred, func(pool *karpv1.NodePool) { pool.Spec.Template.Spec.ExpireAfter.Duration = new(90 * time.Minute) })
		p.breakPool()
		p.run(24 * time.Minute)
		p.wantProblem(v1alpha1.EventBrakeNodeExpiring, false)
		p.run(2 * time.Minute)
		p.wantProblem(v1alpha1.EventBrakeNodeExpiring, true)
		node := p.pods[0].claim
		p.run(65 * time.Minute)
		p.wantMentions(p.wantTold(v1alpha1.EventBrakeNodeExpiring, 1)[0].Note, node, "2 of the pool's nodes")
		p.wantProblem(v1alpha1.EventBrakeNodeExpiring, false)
	})
	braking(t, "Karpenter launches despite the limit", func(p *provisioner) {
		p.ignoresLimits = true
		p.breakPool()
		p.untilBraked(3 * time.Minute)
		p.runUntil("that is told", 5*time.Minute, func() bool { return len(p.told(v1alpha1.EventBrakeIneffective)) > 0 })
		p.wantNoChanges()
		p.run(time.Hour)
		p.wantTold(v1alpha1.EventBrakeIneffective, 1)
		p.wantProblem(v1alpha1.EventBrakeIneffective, true)
		p.setAudit(p.wantOnlyOurs)
		p.nowBoots(joins)
		p.untilReleased(17 * time.Minute)
		p.wantNothingLeft()
	})
}
