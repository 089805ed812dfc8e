package simulation

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/wiring"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const joinTimesName = "nodeclaim-doctor-join-times"

// joinEach launches a machine for each time, one every gap. Each joins after its time, and is soon deleted, so that only the ConfigMap remembers it.
func (r *rig) joinEach(m machine, gap time.Duration, takes ...time.Duration) {
	var all sync.WaitGroup
	for i, took := range takes {
		name := r.launch(spread(m)(i))
		all.Go(func() {
			time.Sleep(took)
			r.join(name)
			time.Sleep(10 * time.Second)
			r.remove(name)
		})
		time.Sleep(gap)
	}
	all.Wait()
}

// causeTakes is how long after its launch a broken machine of a new image has its cause.
func (r *rig) causeTakes() time.Duration {
	o := spread(badFlag)(0)
	o.image = fmt.Sprint("image-", r.serial.Load())
	name, launched := r.launch(o), time.Now()
	defer r.remove(name)
	for r.condition(name).Reason != string(v1alpha1.ReasonKubeletFlagUnknown) && time.Since(launched) < 15*time.Minute {
		r.wait(time.Second)
	}
	return time.Since(launched)
}

func (r *rig) wantCauseAfter(least, most time.Duration) {
	r.t.Helper()
	took := r.causeTakes()
	if r.t.Logf("the cause came after %v", took.Round(time.Second)); took < least || took > most {
		r.t.Errorf("the cause came %v after the launch, want between %v and %v", took, least, most)
	}
}

func (r *rig) storedJoinTimes() string {
	var stored corev1.ConfigMap
	r.must(client.IgnoreNotFound(r.api.Get(r.t.Context(), client.ObjectKey{Namespace: namespace, Name: joinTimesName}, &stored)))
	return stored.Data["pools.json"]
}

// joinsCounted is the count of the histogram of joins.
func (r *rig) joinsCounted() (n int) {
	families, err := r.registry.Gather()
	r.must(err)
	for _, family := range families {
		for _, series := range family.GetMetric() {
			if family.GetName() == "nodeclaim_doctor_join_duration_seconds" {
				n += int(series.GetHistogram().GetSampleCount())
			}
		}
	}
	return n
}

func sameTimes(n int, took time.Duration) []time.Duration {
	return slices.Repeat([]time.Duration{took}, n)
}

func TestAPoolThatJoinsIn45SecondsHasACauseIn90AndItsHealthyNodesAreLeftAlone(t *testing.T) {
	for name, seconds := range map[string]func(*rand.Rand) float64{
		"jittered":    func(dice *rand.Rand) float64 { return 36 + 18*dice.Float64() },
		"long-tailed": func(dice *rand.Rand) float64 { return 41 + 4*dice.ExpFloat64() },
		"with stragglers": func(dice *rand.Rand) float64 {
			if dice.IntN(250) == 0 {
				return 300
			}
			return 45 * math.Exp(0.08*dice.NormFloat64())
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, defaults, func(r *rig) {
				dice, healthy, commands := rand.New(rand.NewPCG(1, 2)), 0, 0
				work := func(n int, gap time.Duration) {
					takes, before := make([]time.Duration, n), len(r.cloud.sent())
					for i := range takes {
						takes[i] = time.Duration(seconds(dice) * float64(time.Second))
					}
					r.joinEach(slow, gap, takes...)
					healthy, commands = healthy+n, commands+len(r.cloud.sent())-before
				}
				work(100, 20*time.Second)
				r.wantCauseAfter(time.Minute, 90*time.Second)
				work(100, 0)
				r.crash(time.Minute)
				r.wantCauseAfter(time.Minute, 90*time.Second)

				// Launches go on through an outage of ten minutes, and all join when it ends.
				var held []time.Duration
				for left := 10 * time.Minute; left > 0; left -= 20 * time.Second {
					held = append(held, max(left, 45*time.Second))
				}
				r.joinEach(refused, 20*time.Second, held...)
				r.wantCauseAfter(time.Minute, 90*time.Second)
				work(60, 2*time.Minute)
				r.restart()
				work(140, 10*time.Second)
				r.wantCauseAfter(time.Minute, 90*time.Second)
				if t.Logf("%d commands on %d healthy nodes", commands, healthy); commands*100 >= healthy {
					t.Error("that is 1% or more")
				}
			})
		})
	}
}

func TestAPoolThatBecomesSlowerIsRelearned(t *testing.T) {
	for name, m := range map[string]machine{"showing progress": slow, "showing an error": refused} {
		t.Run(name, func(t *testing.T) {
			simulate(t, defaults, func(r *rig) {
				r.joinEach(slow, time.Minute, sameTimes(20, 45*time.Second)...)
				r.joinEach(m, 3*time.Minute, sameTimes(12, 6*time.Minute)...)
				before := len(r.cloud.sent())
				r.wait(2 * time.Minute)
				r.crash(time.Minute)
				r.joinEach(m, 3*time.Minute, sameTimes(5, 6*time.Minute)...)
				if sent := len(r.cloud.sent()) - before; before == 0 || sent > 0 {
					t.Errorf("%d commands ran while it was learning, and %d afterwards", before, sent)
				}
				r.wantCauseAfter(7*time.Minute, 8*time.Minute)
			})
		})
	}
}

func TestAFaultThatKeepsComingBackIsNotLearned(t *testing.T) {
	for name, m := range map[string]machine{"known": refused, "unknown": unknownCause} {
		variant(t, name, func(r *rig) {
			for range 6 {
				r.joinEach(slow, 0, sameTimes(3, 45*time.Second)...)
				r.joinEach(m, 2*time.Minute, 9*time.Minute, 7*time.Minute, 5*time.Minute)
			}
			r.wantCauseAfter(time.Minute, 90*time.Second)
		})
	}
}

func TestOneSlowTypeThatShowsAnErrorOnTheWayIsLearned(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		var sent int
		for range 6 {
			r.joinEach(slow, time.Minute, sameTimes(3, 45*time.Second)...)
			sent = len(r.cloud.sent())
			name := r.launch(order{pool: "pool", instanceType: "gpu", image: "image", machine: refused})
			r.wait(6 * time.Minute)
			r.join(name)
		}
		if now := len(r.cloud.sent()); sent == 0 || now > sent {
			t.Errorf("%d commands ran on the first five, and %d on the sixth", sent, now-sent)
		}
	})
}

func TestAWaitThatIsSetWinsOverTheLearnedOne(t *testing.T) {
	simulate(t, flags(func(o *wiring.Options) { o.Settings.StuckAfter = 3 * time.Minute }), func(r *rig) {
		r.joinEach(slow, time.Minute, sameTimes(5, 45*time.Second)...)
		r.wantCauseAfter(3*time.Minute, 4*time.Minute)
		r.annotate(pool("pool"), map[string]string{v1alpha1.AnnotationStuckAfter: "5m"})
		r.wantCauseAfter(5*time.Minute, 6*time.Minute)
	})
}

func TestExistingClaimsTeachANewInstallAndAreNotCountedAgain(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.stop()
		names := r.launchMany(3, spread(slow))
		time.Sleep(45 * time.Second)
		r.join(names...)
		r.start()
		r.wantCauseAfter(time.Minute, 90*time.Second)
		r.joinEach(slow, 0, 40*time.Second, 50*time.Second)
		if n := r.joinsCounted(); n != 2 {
			t.Errorf("the histogram counts %d joins, want the 2 since the start", n)
		}
	})
}

func TestAVerdictStandsWhenItsPoolTurnsOutToBeSlow(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		first := r.launchMany(3, func(int) order { return order{pool: "pool", image: "old", machine: slow} })
		r.wait(5 * time.Minute)
		broken := r.launch(spread(badFlag)(0))
		r.wait(3 * time.Minute)
		r.join(first...)
		r.wait(time.Minute)
		r.wantReason(v1alpha1.ReasonKubeletFlagUnknown, broken)
	})
}

func TestNodesThatUsuallyInitializeSlowlyAreNotStuck(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		waitForGPU := func(d time.Duration) []string {
			names := r.launchMany(3, spread(slow))
			r.wait(time.Minute)
			r.register("ResourceNotRegistered", `Resource "nvidia.com/gpu" was requested but not registered`, names...)
			r.wait(d)
			return names
		}
		r.join(waitForGPU(14 * time.Minute)...)
		r.join(waitForGPU(14 * time.Minute)...)
		names := waitForGPU(15 * time.Minute)
		r.wantReason("", names...)
		r.wait(5 * time.Minute)
		r.wantReason(v1alpha1.ReasonExtendedResourceMissing, names...)
	})
}

func TestJoinTimesAreLearnedWhateverBecomesOfTheirConfigMap(t *testing.T) {
	for name, fault := range map[string]func(context.Context) error{
		"it is refused": func(context.Context) error { return errForbidden },
		"calls hang":    func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
		"it is damaged": func(context.Context) error { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, defaults, func(r *rig) {
				r.must(r.api.Create(t.Context(), &corev1.ConfigMap{
					ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: joinTimesName}, Data: map[string]string{"pools.json": `{"pool":[`},
				}))
				r.setFault(func(ctx context.Context, _ string, o runtime.Object) error {
					if _, ok := o.(*corev1.ConfigMap); ok {
						return fault(ctx)
					}
					return nil
				})
				r.restart()
				r.joinEach(slow, time.Minute, sameTimes(4, 45*time.Second)...)
				r.wantCauseAfter(time.Minute, 90*time.Second)
				r.setFault(nil)
				r.wait(2 * time.Minute)
				r.restart()
				r.wantCauseAfter(time.Minute, 90*time.Second)
			})
		})
	}
}

func TestJoinTimesAreWrittenSeldom(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		var writes atomic.Int32
		r.setFault(func(_ context.Context, verb string, o runtime.Object) error {
			if stored, ok := o.(*corev1.ConfigMap); ok && verb == "update" && stored.Name == joinTimesName {
				writes.Add(1)
			}
			return nil
		})
		r.joinEach(slow, 30*time.Second, sameTimes(120, 45*time.Second)...)
		r.wait(3 * time.Hour)
		if n := writes.Load(); n < 1 || n > 7 {
			t.Errorf("an hour of joins cost %d writes", n)
		}
	})
}

func TestADeletedPoolLeavesNoSeriesAndInTimeNoJoinTimes(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.joinEach(slow, 0, sameTimes(3, 45*time.Second)...)
		r.healthy(order{pool: "kept"})
		names := r.launchMany(3, spread(badFlag))
		r.wait(5 * time.Minute)
		seriesOf := func(pool string) (names []string) {
			families, err := r.registry.Gather()
			r.must(err)
			for _, family := range families {
				for _, series := range family.GetMetric() {
					for _, label := range series.GetLabel() {
						if label.GetName() == "pool" && label.GetValue() == pool {
							names = append(names, family.GetName())
						}
					}
				}
			}
			return names
		}
		r.wantMentions(fmt.Sprint(seriesOf("pool")), "diagnoses_total", "join_duration_seconds", "stuck_claims")
		r.must(r.api.Delete(t.Context(), pool("pool")))
		r.remove(names...)
		r.wait(3 * time.Minute)
		if left := seriesOf("pool"); len(left) > 0 || len(seriesOf("kept")) == 0 {
			t.Errorf("the deleted pool has %v, and the other has %v", left, seriesOf("kept"))
		}
		r.wait(time.Hour)
		r.wantMentions(r.storedJoinTimes(), `"pool"`)
		r.wait(25 * time.Hour)
		if stored := r.storedJoinTimes(); strings.Contains(stored, `"pool"`) || !strings.Contains(stored, `"kept"`) {
			t.Errorf("a day later the ConfigMap holds %s", stored)
		}
	})
}

// rebootStep is one of Karpenter's writes in a reboot. As in Karpenter, a condition's time changes only with its status.
func (r *rig) rebootStep(name, conditionType string, to metav1.ConditionStatus, reason string) {
	r.update(name, func(claim *karpv1.NodeClaim) {
		for i, c := range claim.Status.Conditions {
			if c.Type == conditionType && c.Status == to {
				claim.Status.Conditions[i].Reason = reason
				return
			}
		}
		set(claim, conditionType, to, reason)
	})
}

func TestARebootIsNeitherAStuckJoinNorANewOne(t *testing.T) {
	for _, watched := range []bool{true, false} {
		t.Run(fmt.Sprint("watched=", watched), func(t *testing.T) {
			simulate(t, defaults, func(r *rig) {
				names := r.launchMany(3, spread(slow))
				r.wait(45 * time.Second)
				r.join(names...)
				r.wait(12 * time.Minute)
				r.launchMany(3, spread(badFlag))
				r.wait(5 * time.Minute)
				if !watched {
					r.stop()
				}
				step := func(conditionType string, to metav1.ConditionStatus, reason string, lasts time.Duration) {
					for _, name := range names {
						r.rebootStep(name, conditionType, to, reason)
					}
					r.wait(lasts)
					r.wantReason("", names...)
				}
				step("Rebooting", metav1.ConditionTrue, "RebootRequested", 10*time.Second)
				step(karpv1.ConditionTypeInitialized, metav1.ConditionUnknown, "Rebooting", 3*time.Minute)
				step("Rebooting", metav1.ConditionFalse, "RebootSucceeded", time.Second)
				step(karpv1.ConditionTypeInitialized, metav1.ConditionUnknown, "RebootDepartingPodsTerminating", 10*time.Second)
				step(karpv1.ConditionTypeInitialized, metav1.ConditionUnknown, "ResourceNotRegistered", time.Minute)
				step(karpv1.ConditionTypeInitialized, metav1.ConditionTrue, "Initialized", 0)
				if !watched {
					r.start()
				}
				r.wait(time.Minute)
				if record := r.onlyRecord(); record.State != v1alpha1.StateOngoing || record.JoinedAgain != nil || !r.alerting() {
					t.Errorf("the reboots changed the outage: %+v", record)
				}
				if n := r.joinsCounted(); n != map[bool]int{true: 3}[watched] {
					t.Errorf("the histogram counts %d joins", n)
				}
			})
		})
	}
}

func TestANodeThatNeverInitializedStaysStuckThroughAReboot(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		name := r.launch(spread(slow)(0))
		r.wait(time.Minute)
		r.register("NodeNotReady", "Node status is NotReady", name)
		r.wait(30 * time.Minute)
		r.rebootStep(name, "Rebooting", metav1.ConditionTrue, "RebootIssued")
		r.rebootStep(name, karpv1.ConditionTypeInitialized, metav1.ConditionUnknown, "Rebooting")
		r.wait(5 * time.Minute)
		if r.condition(name).Type == "" {
			t.Error("the claim is no longer stuck")
		}
	})
}

func TestAClaimThatKarpenterNeverLaunchesGetsAVerdict(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		var names []string
		for i := range 2 {
			claim := r.newClaim(spread(slow)(i))
			r.must(r.api.Create(t.Context(), claim))
			names = append(names, claim.Name)
		}
		r.update(names[0], func(claim *karpv1.NodeClaim) {
			set(claim, karpv1.ConditionTypeLaunched, metav1.ConditionUnknown, "AwaitingReconciliation")
		})
		r.wait(290 * time.Second)
		r.wantReason("", names...)
		r.wait(time.Minute)
		r.wantReason(v1alpha1.ReasonUndetermined, names...)
		for _, name := range names {
			r.wantMentions(r.condition(name).Message, "Karpenter has not launched", "Karpenter is running")
			r.markLaunched(name, "image")
		}
		r.wait(10 * time.Second)
		r.wantReason("", names...)
		if sent := r.cloud.sent(); len(sent) > 0 {
			t.Errorf("commands ran: %v", sent)
		}
	})
}
