package simulation

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/runtime"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// wantNewOutageFound breaks a pool, and checks that its claims have their cause within a minute of being stuck, plus the command.
func (r *rig) wantNewOutageFound(pool string, claims int) (names []string) {
	r.t.Helper()
	names = r.launchMany(claims, in(pool, badFlag))
	time.Sleep(3*time.Minute + commandTime)
	r.wantReason(v1alpha1.ReasonKubeletFlagUnknown, names...)
	return names
}

func commandsAreLeft(t *testing.T) {
	for _, pools := range []int{3, 8} {
		variant(t, fmt.Sprint(pools, " pools with an unknown cause"), func(r *rig) {
			for round := range 8 {
				var names []string
				for p := range pools {
					names = append(names, r.launchMany(8, in(fmt.Sprint("p", p), machine{}))...)
				}
				r.wait(time.Minute)
				other := r.wantNewOutageFound(fmt.Sprint("other", round), 1)
				r.until(time.Duration(round+1) * 15 * time.Minute)
				if pools == 3 {
					r.wantReason(v1alpha1.ReasonUndetermined, names...)
				}
				r.remove(append(names, other...)...)
			}
			r.wantEvents("NodePool", map[string]int{"Warning Undetermined": pools, "Warning KubeletFlagUnknown": 8})
			spent := r.metric("command_budget_spent")
			if r.t.Logf("%d commands in the last hour", spent); spent < 30 || spent > 110 || r.metric("command_budget") != 120 {
				r.t.Errorf("the metrics say that %d of %d commands are spent", spent, r.metric("command_budget"))
			}
		})
	}
	for _, pools := range []int{1, 10} {
		variant(t, fmt.Sprint("a slow node every 15 s in ", pools, " pools"), func(r *rig) {
			var nodes sync.WaitGroup
			defer nodes.Wait()
			nodes.Go(func() {
				random := rand.New(rand.NewPCG(1, 2))
				for i := 0; time.Since(r.began) < 50*time.Minute; i++ {
					name := r.launch(in(fmt.Sprint("p", i%pools), slow)(random.IntN(6)))
					takes := time.Duration(150+random.IntN(90)) * time.Second
					nodes.Go(func() { time.Sleep(takes); r.join(name) })
					time.Sleep(15 * time.Second)
				}
			})
			time.Sleep(25 * time.Minute)
			learning := len(r.cloud.sent())
			time.Sleep(20 * time.Minute)
			later := len(r.cloud.sent()) - learning
			if r.t.Logf("%d commands in the first 25 min, and %d in the next 20", learning, later); later > 3 {
				r.t.Errorf("%d commands ran on nodes that usually take this long", later)
			}
			r.wantNewOutageFound("broken", 12)
		})
	}
}

func commandsHang(t *testing.T) {
	for name, c := range map[string]struct {
		pools int
		busy  bool
		by    time.Duration
	}{
		"in one pool": {1, false, 4 * time.Minute}, "in eight pools": {8, false, 5 * time.Minute},
		"behind an extension that never ends": {1, true, 12 * time.Minute},
	} {
		variant(t, name, func(r *rig) {
			m := swapOn
			m.hangs, m.console, m.busy = true, true, c.busy
			var names []string
			for p := range c.pools {
				names = append(names, r.launchMany(12, in(fmt.Sprint("p", p), m))...)
			}
			r.wait(10 * time.Second)
			r.wantNewOutageFound("other", 1)
			r.until(c.by)
			r.wantReason(v1alpha1.ReasonSwapEnabled, names...)
		})
	}
}

func outputsFailAlone(t *testing.T) {
	outputOf := func(object runtime.Object) string {
		switch object.(type) {
		case *eventsv1.Event:
			return "event"
		case *v1alpha1.Diagnosis, *v1alpha1.DiagnosisList:
			return "diagnosis"
		case *corev1.ConfigMap:
			return "configmap"
		case *karpv1.NodeClaim:
			return "condition"
		}
		return ""
	}
	for _, c := range []struct {
		output, verb string
		hangs        bool
	}{
		{output: "event"}, {output: "condition"}, {output: "configmap"}, {output: "diagnosis", verb: "list"}, {output: "diagnosis", verb: "create"},
		{output: "event", hangs: true}, {output: "diagnosis", hangs: true}, {output: "configmap", hangs: true},
	} {
		variant(t, fmt.Sprintf("%+v", c), func(r *rig) {
			r.stop()
			r.setFault(func(ctx context.Context, verb string, object runtime.Object) error {
				switch {
				case outputOf(object) != c.output || (c.verb != "" && verb != c.verb):
					return nil
				case c.hangs:
					<-ctx.Done()
					return ctx.Err()
				default:
					return errForbidden
				}
			})
			r.start()
			names := r.launchMany(3, spread(badFlag))
			r.join(r.launch(in("healthy", machine{})(0)))
			check := func(broken string) {
				r.t.Helper()
				var baselines corev1.ConfigMapList
				r.must(r.api.List(r.t.Context(), &baselines))
				for output, works := range map[string]bool{
					"condition": r.condition(names[0]).Reason == string(v1alpha1.ReasonKubeletFlagUnknown),
					"event":     len(r.pages()) == 1 && len(r.eventsOn("NodeClaim")) == 3,
					"diagnosis": len(r.records()) == 1 && r.onlyRecord().Claims == 3 && r.onlyRecord().WarnedAt != nil,
					"configmap": slices.ContainsFunc(baselines.Items, func(m corev1.ConfigMap) bool { return m.Name == "nodeclaim-doctor-last-joined" }),
					"alert":     r.alerting(),
				} {
					failures := r.metric("output_errors_total", "output="+output)
					if works == (output == broken) || (failures > 0) != (output == c.output) {
						r.t.Errorf("with %q broken, %s works: %v, and has failed %d times", broken, output, works, failures)
					}
				}
			}
			r.until(3 * time.Minute)
			check(c.output)
			r.setFault(nil)
			r.wait(time.Minute)
			check("")
			r.wantMentions(r.condition(names[0]).Message, r.records()[0].Name)
		})
	}
}

func onlyRealIncidents(t *testing.T) {
	variant(t, "200 harmless incidents block no page", func(r *rig) {
		for p := range 200 {
			r.missCapacity(in(fmt.Sprint("spot", p), machine{})(0))
		}
		r.launchMany(3, in("broken", badFlag))
		r.until(3 * time.Minute)
		r.crash(0)
		r.wait(time.Minute)
		note, records := r.wantOnePage(v1alpha1.ReasonKubeletFlagUnknown, 0, 3*time.Minute), r.records()
		if r.wantMentions(note, records[len(records)-1].Name); len(records) != 200 {
			r.t.Errorf("there are %d records", len(records))
		}
	})
	variant(t, "a claim's cause changes", func(r *rig) {
		name := r.launch(spread(machine{})(0))
		launchFails := func(message string) {
			r.update(name, func(claim *karpv1.NodeClaim) {
				set(claim, karpv1.ConditionTypeLaunched, "Unknown", "LaunchFailed")
				last := &claim.Status.Conditions[len(claim.Status.Conditions)-1]
				last.Message, last.LastTransitionTime.Time = message, r.began
			})
		}
		launchFails(`Code="OperationNotAllowed" Message="Operation could not be completed as it results in exceeding approved standardDSv5Family Cores quota."`)
		r.wait(150 * time.Second)
		r.wantOnePage(v1alpha1.ReasonQuotaExceeded, 0, 3*time.Minute)
		launchFails("insufficient capacity, all requested instance types were unavailable during launch")
		r.wait(10 * time.Second)
		if records := r.records(); len(records) != 1 || records[0].Spec.Reason != v1alpha1.ReasonInsufficientCapacity || r.alerting() {
			r.t.Errorf("the alert fires: %v; the records are %+v", r.alerting(), records)
		}
	})
	for name, change := range map[string]func(r *rig, claims []string){
		"ignored": func(r *rig, _ []string) {
			r.annotate(pool("pool"), map[string]string{v1alpha1.AnnotationIgnore: "true"})
		},
		"deleted": func(r *rig, claims []string) {
			r.must(r.api.Delete(r.t.Context(), pool("pool")))
			r.wait(45 * time.Second)
			r.remove(claims...)
		},
	} {
		variant(t, "a pool is "+name, func(r *rig) {
			claims := r.launchMany(2, spread(badFlag))
			r.wait(3 * time.Minute)
			r.wantOnePage(v1alpha1.ReasonKubeletFlagUnknown, 0, 3*time.Minute)
			change(r, claims)
			r.wait(30 * time.Second)
			if r.wantState(v1alpha1.StateInactive); r.alerting() {
				r.t.Error("the alert still fires")
			}
		})
	}
	variant(t, "a pool is made anew, and still broken", func(r *rig) {
		r.fail(2, spread(badFlag))
		anew := pool("pool")
		r.must(r.api.Delete(r.t.Context(), anew))
		anew.UID = "anew"
		r.must(r.api.Create(r.t.Context(), anew))
		r.fail(2, spread(badFlag))
		pages, records := r.pages(), r.records()
		if len(pages) != 2 || pages[1].Regarding.UID != anew.UID || len(records) != 2 || records[0].Status.State != v1alpha1.StateInactive ||
			r.metric("actionable_incident_claims") != 2 {
			r.t.Errorf("there are %d pages, and the records %+v", len(pages), records)
		}
	})
}
