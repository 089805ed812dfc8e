package simulation

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/wiring"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
)

func (c *scriptedCloud) SignIn(ctx context.Context) error { return c.call(ctx, false) }

// working is a healthy node, whose journal has an error that such nodes log.
var working = machine{kubeletSays: `"Error syncing pod, skipping" err="failed to \"StartContainer\" for \"app\" with CrashLoopBackOff" pod="shop/app"`}

// quietDay gives the pool "pool" a node that has joined.
func (r *rig) quietDay(m machine) string {
	name := r.launch(order{pool: "pool", machine: m})
	r.wait(time.Minute)
	r.join(name)
	r.wait(time.Minute)
	return name
}

func (r *rig) rehearse(annotation, name string) {
	r.annotate(pool("pool"), map[string]string{annotation: name})
}

// wantRehearsal checks the latest result. Its steps are given by the first letters of their outcomes.
func (r *rig) wantRehearsal(outcome v1alpha1.RehearsalOutcome, steps string, mentions ...string) v1alpha1.Rehearsal {
	r.t.Helper()
	var stored corev1.ConfigMap
	var results []v1alpha1.Rehearsal
	r.must(r.api.Get(r.t.Context(), client.ObjectKey{Namespace: namespace, Name: "nodeclaim-doctor-rehearsals"}, &stored))
	if err := json.Unmarshal([]byte(stored.Data["rehearsals.json"]), &results); err != nil {
		r.t.Fatal(err)
	}
	var got strings.Builder
	for _, step := range results[0].Steps {
		got.WriteByte(step.Outcome[0])
	}
	if results[0].Outcome != outcome || got.String() != steps {
		r.t.Errorf("the rehearsal is %s with the steps %s, want %s with %s: %s", results[0].Outcome, &got, outcome, steps, results[0].Message)
	}
	r.wantMentions(results[0].Message, mentions...)
	return results[0]
}

func (r *rig) wantSent(commands int) {
	r.t.Helper()
	if got := len(r.cloud.sent()); got != commands {
		r.t.Errorf("%d commands were sent, want %d", got, commands)
	}
}

func TestARehearsalRunsOnceAndItsPageClears(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.quietDay(working)
		newest := r.quietDay(working)
		r.rehearse(v1alpha1.AnnotationTestPage, "monday")
		r.wait(time.Minute)
		result := r.wantRehearsal(v1alpha1.RehearsalPassed, "PPPPPPPP", newest)
		if took := result.Steps[4]; took.Name != v1alpha1.RehearsalStepCommand || int(took.Seconds) != int(commandTime.Seconds()) {
			t.Errorf("the fifth step is %+v", took)
		}
		if r.metric("test_page", "pool=pool") != 1 || r.metric("command_budget_spent") != 1 {
			t.Errorf("the test page's gauge is %d, and %d commands are counted", r.metric("test_page"), r.metric("command_budget_spent"))
		}
		if r.alerting() || len(r.records()) > 0 || r.metric("diagnoses_total")+r.metric("stuck_claims") > 0 {
			t.Error("it was taken for a failure")
		}
		r.wait(10 * time.Minute)
		if r.metric("test_page") != 0 {
			t.Error("the test page has not cleared")
		}

		r.restart()
		r.rehearse(v1alpha1.AnnotationRehearse, "tuesday")
		r.wait(time.Minute)
		// A GitOps tool makes the pool anew, with its old annotation.
		r.must(r.api.Delete(t.Context(), pool("pool")))
		anew := pool("pool")
		anew.UID, anew.Annotations = "another", map[string]string{v1alpha1.AnnotationTestPage: "monday"}
		r.must(r.api.Create(t.Context(), anew))
		r.wait(time.Minute)
		r.wantSent(2)
		r.wantEvents("NodePool", map[string]int{"Normal RehearsalPassed": 2, "Warning TestPage": 1})
	})
}

func TestARehearsalThatACrashEndsIsNotRepeated(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.quietDay(working)
		r.rehearse(v1alpha1.AnnotationTestPage, "monday")
		r.wait(commandTime / 2)
		r.wantRehearsal(v1alpha1.RehearsalRunning, "")
		r.crash(time.Minute)
		r.wait(time.Minute)
		r.wantRehearsal(v1alpha1.RehearsalFailed, "", "stopped", "new name")
		r.wantSent(1)
		r.wantEvents("NodePool", map[string]int{"Normal RehearsalFailed": 1})
	})
}

func TestARehearsalWaitsForItsConfigMap(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		refuseWrites := func(_ context.Context, verb string, object runtime.Object) error {
			if _, stored := object.(*corev1.ConfigMap); stored && verb != "get" {
				return errForbidden
			}
			return nil
		}
		r.quietDay(working)
		r.setFault(refuseWrites)
		r.rehearse(v1alpha1.AnnotationRehearse, "monday")
		r.wait(time.Minute)
		r.wantSent(0)

		r.setFault(nil)
		for len(r.cloud.sent()) == 0 && time.Since(r.began) < time.Hour {
			r.wait(time.Second)
		}
		r.setFault(refuseWrites)
		r.wait(2 * commandTime)
		r.setFault(nil)
		r.wait(time.Minute)
		r.wantRehearsal(v1alpha1.RehearsalPassed, "PPPPPPP")
		r.wantSent(1)
	})
}

func TestRehearsalsLeaveHalfTheBudgetForAnOutage(t *testing.T) {
	simulate(t, flags(func(o *wiring.Options) { o.MaxCommandsPerHour = 6 }), func(r *rig) {
		r.quietDay(working)
		for n := range 5 {
			r.rehearse(v1alpha1.AnnotationRehearse, fmt.Sprint("try-", n))
			r.wait(time.Minute)
		}
		r.wantSent(3)
		r.wantRehearsal(v1alpha1.RehearsalFailed, "PPPPFSS", "--max-commands-per-hour")
		stuck := r.launch(order{pool: "other", machine: badFlag})
		r.wait(3 * time.Minute)
		if reason := r.condition(stuck).Reason; reason != string(v1alpha1.ReasonKubeletFlagUnknown) {
			t.Errorf("the stuck claim got %q", reason)
		}
	})
}

func TestWhatARehearsalSaysOfEachMachine(t *testing.T) {
	const failed, partial = v1alpha1.RehearsalFailed, v1alpha1.RehearsalPartial
	noCommand := &cloud.Error{Problem: cloud.Unsupported, Message: "commands are off"}
	for name, test := range map[string]struct {
		machine     machine
		outcome     v1alpha1.RehearsalOutcome
		steps, says string
		// commands are those sent, and so those in the budget.
		commands int
	}{
		"stopped":           {machine{evicted: true}, failed, "PPPFSSS", "stopped", 0},
		"being updated":     {machine{busy: true}, failed, "PPPFSSS", "ask again later", 0},
		"held by another":   {machine{refuses: heldByOther}, failed, "PPPPFSS", "another operation", 0},
		"denied":            {machine{refuses: &cloud.Error{Problem: cloud.Denied, Message: "grant it"}}, failed, "PPPPFSS", "grant it", 0},
		"no right to poll":  {machine{pollFails: cloud.Denied}, failed, "PPPPFSS", "the poll was refused", 1},
		"it never answers":  {machine{hangs: true}, failed, "PPPPFSS", "no answer came in time", 1},
		"no log of kubelet": {machine{}, failed, "PPPPPFS", "journalctl", 1},
		"no command": {
			machine{refuses: noCommand}, partial, "PPPPSSSP", "Not proved: running the command, reading kubelet's log, reading the console.", 0,
		},
		"only a console": {
			machine{refuses: noCommand, console: true, kubeletSays: working.kubeletSays}, partial, "PPPPSSPP", "the machine's state and its console", 0,
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, defaults, func(r *rig) {
				r.quietDay(test.machine)
				r.rehearse(v1alpha1.AnnotationRehearse, "monday")
				r.wait(5 * time.Minute)
				r.wantRehearsal(test.outcome, test.steps, test.says)
				r.wantSent(test.commands)
				if spent := r.metric("command_budget_spent"); spent != test.commands {
					t.Errorf("%d commands are counted", spent)
				}
				r.wantNoWarning()
			})
		})
	}
}

func TestARehearsalPassesOverANewerWindowsNode(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.quietDay(working)
		claim := r.newClaim(order{pool: "pool"})
		claim.Labels[corev1.LabelOSStable] = string(corev1.Windows)
		r.cloud.set(claim.Name, machine{refuses: &cloud.Error{Problem: cloud.Unsupported, Message: "it runs Windows"}})
		r.must(r.api.Create(t.Context(), claim))
		r.markLaunched(claim.Name, "")
		r.join(claim.Name)
		r.wait(time.Minute)

		r.rehearse(v1alpha1.AnnotationRehearse, "monday")
		r.wait(time.Minute)
		r.wantRehearsal(v1alpha1.RehearsalPassed, "PPPPPPP")
	})
}

func TestARehearsalTellsOfACauseThatTheJoinOutweighs(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.quietDay(webhookDown)
		r.rehearse(v1alpha1.AnnotationRehearse, "monday")
		r.wait(time.Minute)
		r.wantMentions(r.wantRehearsal(v1alpha1.RehearsalPassed, "PPPPPPP").Steps[6].Message, "it would get AdmissionWebhookDenied")
	})
}

func TestARehearsalDoesNotCallANodeHealthyWhoseKubeletKeepsExiting(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.quietDay(badFlag)
		r.rehearse(v1alpha1.AnnotationRehearse, "monday")
		r.wait(time.Minute)
		r.wantMentions(r.wantRehearsal(v1alpha1.RehearsalFailed, "PPPPPPF").Steps[6].Message, "kubelet has been stopped")
	})
}

func TestARehearsalRidesOutAPassingOutage(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.quietDay(working)
		until := time.Now().Add(10 * time.Second)
		r.cloud.interfere = func(context.Context, bool) error {
			if time.Now().Before(until) {
				return &cloud.Error{Problem: cloud.Transient, Message: "HTTP 503"}
			}
			return nil
		}
		r.rehearse(v1alpha1.AnnotationRehearse, "monday")
		r.wait(time.Minute)
		r.wantRehearsal(v1alpha1.RehearsalPassed, "PPPPPPP")
	})
}

func TestRequestsThatReadNothing(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.cloud.interfere = func(context.Context, bool) error {
			t.Error("the cloud was called")
			return nil
		}
		joining := r.launch(order{pool: "pool"})
		r.rehearse(v1alpha1.AnnotationRehearse, "too-early")
		r.wait(time.Second)
		r.wantRehearsal(v1alpha1.RehearsalFailed, "FSSSSSS", "no healthy NodeClaim")
		r.join(joining)

		r.annotate(pool("pool"), map[string]string{v1alpha1.AnnotationTestPage: "opted-out", v1alpha1.AnnotationIgnore: "true"})
		r.wait(time.Second)
		r.wantRehearsal(v1alpha1.RehearsalFailed, "FSSSSSS", v1alpha1.AnnotationIgnore)

		r.annotate(pool("pool"), map[string]string{v1alpha1.AnnotationTestPage: "false", v1alpha1.AnnotationRehearse: "", "nodeclaim-doctor.io/rehearsal": "now"})
		r.wait(time.Second)
		r.wantEvents("NodePool", map[string]int{"Normal RehearsalFailed": 1, "Normal AnnotationIgnored": 3})
		if r.metric("test_page") > 0 {
			t.Error("a test page fires")
		}
	})
}
