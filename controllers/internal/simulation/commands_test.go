package simulation

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/wiring"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
)

const commandsConfigMap = "nodeclaim-doctor-commands"

// onCommandsConfigMap is a fault of that one object.
func onCommandsConfigMap(fault func(ctx context.Context, verb string) error) apiFault {
	return func(ctx context.Context, verb string, object runtime.Object) error {
		if stored, ok := object.(*corev1.ConfigMap); ok && stored.Name == commandsConfigMap {
			return fault(ctx, verb)
		}
		return nil
	}
}

func onWrites(err error) func(context.Context, string) error {
	return func(_ context.Context, verb string) error {
		if verb == "get" {
			return nil
		}
		return err
	}
}

func hourlyLimit(commands int) wiring.Options {
	return flags(func(o *wiring.Options) { o.MaxCommandsPerHour = commands })
}

// poolOfItsOwn orders claims that each need a first read, which may spend the whole limit.
func poolOfItsOwn(prefix string, m machine) func(i int) order {
	return func(i int) order {
		return order{pool: fmt.Sprint(prefix, "-", i), image: fmt.Sprint(prefix, "-", i), machine: m}
	}
}

func TestLeadersThatCrashShareOneHourlyLimit(t *testing.T) {
	for name, c := range map[string]struct {
		fault func(context.Context, string) error
		least int
	}{
		"the ConfigMap works": {func(context.Context, string) error { return nil }, 20},
		"it is forbidden":     {func(context.Context, string) error { return errForbidden }, 10},
		"it can only be read": {onWrites(errForbidden), 10},
		"it hangs":            {func(ctx context.Context, _ string) error { <-ctx.Done(); return ctx.Err() }, 10},
		// Bookings that the ration then refused may be stored, and the next leader counts them.
		"replies are lost": {onWrites(errReplyLost), 6},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, hourlyLimit(20), func(r *rig) {
				r.setFault(onCommandsConfigMap(c.fault))
				for round := range 8 {
					// Each leader has the fault from its start, and crashes while its commands run.
					r.wait(5 * time.Minute)
					names := r.launchMany(6, poolOfItsOwn(fmt.Sprint("round", round), badFlag))
					r.wait(2*time.Minute + commandTime*3/4)
					r.setFault(func(context.Context, string, runtime.Object) error { return context.Canceled })
					r.stop()
					r.remove(names...)
					r.setFault(onCommandsConfigMap(c.fault))
					r.start()
				}
				r.wait(time.Minute)
				if sent := len(r.cloud.sent()); sent < c.least || sent > 20 {
					t.Errorf("%d commands ran within an hour, want %d to 20", sent, c.least)
				}
			})
		})
	}
}

func TestABatchOfCommandsIsStoredInOneWriteBeforeAnyIsSent(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		var writes atomic.Int32
		r.setFault(onCommandsConfigMap(func(_ context.Context, verb string) error {
			if verb != "get" {
				time.Sleep(time.Second)
				if writes.Add(1) == 1 {
					r.wantCommands(0)
				}
			}
			return nil
		}))
		r.wait(10 * time.Second)
		r.launchMany(20, poolOfItsOwn("pool", badFlag))
		r.wait(2*time.Minute + commandTime/2)
		if r.wantCommands(20); writes.Load() != 1 {
			t.Errorf("20 commands took %d writes", writes.Load())
		}
	})
}

func TestTheNextLeaderCountsOnlyCommandsThatMayHaveRunInTheLastHour(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		wantSpent := func(want int) {
			t.Helper()
			r.crash(0)
			r.wait(time.Second)
			if spent := r.metric("command_budget_spent"); spent != want {
				t.Errorf("after %v, %d commands are counted, want %d", r.elapsed(), spent, want)
			}
		}
		names := r.launchMany(3, poolOfItsOwn("read", badFlag))
		names = append(names, r.launchMany(4, poolOfItsOwn("denied", machine{refuses: &cloud.Error{Problem: cloud.Denied, Message: "grant the role"}}))...)
		r.wait(3 * time.Minute)
		r.remove(names...)
		wantSpent(3)
		r.until(62 * time.Minute)
		wantSpent(3)
		r.until(63 * time.Minute)
		wantSpent(0)
	})
}

func TestCommandsThatWereRationedAreStoredOnceThatWorks(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.setFault(onCommandsConfigMap(onWrites(errForbidden)))
		names := r.launchMany(10, poolOfItsOwn("pool", badFlag))
		r.wait(2*time.Minute + 5*time.Second)
		r.wantCommands(3)
		held := 0
		for _, name := range names {
			if strings.Contains(r.condition(name).Message, commandsConfigMap) {
				held++
			}
		}
		if failures := r.metric("output_errors_total", "output=configmap"); held != 7 || failures == 0 {
			t.Errorf("%d claims name the ConfigMap, and %d failures are counted", held, failures)
		}
		r.setFault(nil)
		r.wait(time.Minute)
		r.wantReason(v1alpha1.ReasonKubeletFlagUnknown, names...)
		r.crash(0)
		r.wait(time.Second)
		if spent := r.metric("command_budget_spent"); spent != 10 {
			t.Errorf("%d commands are counted", spent)
		}
	})
}

func TestWhatAnotherLeaderSpentMeanwhileIsNotSpentAgain(t *testing.T) {
	simulate(t, hourlyLimit(6), func(r *rig) {
		r.wait(time.Minute)
		line := func(in time.Duration) string { return time.Now().Add(in).UTC().Format(time.RFC3339) + "\n" }
		r.must(r.api.Create(t.Context(), &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: commandsConfigMap},
			Data: map[string]string{
				"leader-late": strings.Repeat(line(0), 4), "leader-long-ago": line(-time.Hour), "leader-wrong-clock": line(240 * time.Hour), "note": "not a time",
			},
		}))
		r.launchMany(6, poolOfItsOwn("pool", badFlag))
		r.wait(5 * time.Minute)
		r.wantCommands(2)
	})
}

func TestAnEvictionIsSeenThoughNoCommandIsLeft(t *testing.T) {
	simulate(t, hourlyLimit(1), func(r *rig) {
		r.launch(in("first", badFlag)(0))
		r.wait(3 * time.Minute)
		name := r.launch(in("second", machine{evicted: true})(0))
		r.wait(150 * time.Second)
		if condition := r.condition(name); condition.Status != metav1.ConditionTrue {
			t.Errorf("the condition is %+v", condition)
		}
		r.wantCommands(1)
	})
}
