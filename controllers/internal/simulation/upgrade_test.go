package simulation

import (
	"bytes"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// restore puts back the cluster as a release left it when it stopped, and returns the conditions of its claims.
// machines says how the VMs of each pool behave.
func (r *rig) restore(fixture string, stopped time.Duration, machines map[string]machine) map[string]metav1.Condition {
	r.stop()
	r.until(stopped)
	text, err := os.ReadFile(fixture)
	r.must(err)
	conditions := map[string]metav1.Condition{}
	decoder := serializer.NewCodecFactory(r.api.Scheme(), serializer.EnableStrict).UniversalDeserializer()
	for _, document := range bytes.Split(text, []byte("\n---\n"))[1:] {
		object, _, err := decoder.Decode(document, nil, nil)
		if err != nil {
			r.t.Fatal(err)
		}
		r.must(r.api.Create(r.t.Context(), object.DeepCopyObject().(client.Object)))
		if stored, ok := object.(*karpv1.NodeClaim); ok {
			r.update(stored.Name, func(claim *karpv1.NodeClaim) { claim.Status = stored.Status })
			r.cloud.machines[stored.Name] = vm{machines[stored.Labels[karpv1.NodePoolLabelKey]], stored.CreationTimestamp.Time}
			conditions[stored.Name] = r.condition(stored.Name)
		}
	}
	r.serial.Store(100)
	return conditions
}

// takeOver starts the controller on a restored cluster, and checks that its conditions and records stay as they were.
func (r *rig) takeOver(conditions map[string]metav1.Condition, runFor time.Duration) {
	r.t.Helper()
	records := r.records()
	// Events expire after an hour, so their names alone must not be what stops a repeat. The brake tells only of its last hour.
	for _, event := range append(r.eventsOn("NodeClaim"), r.eventsOn("NodePool")...) {
		if !strings.HasPrefix(event.Reason, "Brake") {
			r.must(r.api.Delete(r.t.Context(), &event))
		}
	}
	r.start()
	r.wait(runFor)
	for name, was := range conditions {
		if diff := cmp.Diff(was, r.condition(name)); diff != "" {
			r.t.Errorf("%s (-before +after):\n%s", name, diff)
		}
	}
	for _, was := range records {
		is := r.recordOf(was.Spec.Owner.Name)
		if is.Status.LastSeen.Before(&was.Status.LastSeen) || is.Status.MachineTimeWasted.Duration < was.Status.MachineTimeWasted.Duration {
			r.t.Errorf("%s has lost time", was.Name)
		}
		is.Status.LastSeen, is.Status.MachineTimeWasted, is.Status.Ledger = was.Status.LastSeen, was.Status.MachineTimeWasted, was.Status.Ledger
		is.Status.Outage, is.Status.AcknowledgedBy = was.Status.Outage, was.Status.AcknowledgedBy
		if diff := cmp.Diff(was.Status, is.Status); diff != "" || is.Name != was.Name || is.Labels[v1alpha1.LabelState] != string(was.Status.State) {
			r.t.Errorf("%s is now %s, labelled %v (-before +after):\n%s", was.Name, is.Name, is.Labels, diff)
		}
	}
	r.wantCommands(0)
	r.wantEvents("NodeClaim", map[string]int{})
}

// wantInferredCorrected checks that what was inferred is still known for that, and so gives way to a machine's own evidence.
func (r *rig) wantInferredCorrected(conditions map[string]metav1.Condition) {
	r.t.Helper()
	inferred := maps.Clone(conditions)
	maps.DeleteFunc(inferred, func(_ string, c metav1.Condition) bool { return !strings.HasPrefix(c.Message, "Inferred") })
	if len(inferred) == 0 {
		r.t.Fatal("the fixture has no inferred claim")
	}
	for name := range inferred {
		r.cloud.set(name, swapOn)
	}
	r.wait(5 * time.Minute)
	for name := range inferred {
		r.wantReason(v1alpha1.ReasonSwapEnabled, name)
	}
}

func (r *rig) recordOf(pool string) v1alpha1.Diagnosis {
	r.t.Helper()
	var records v1alpha1.DiagnosisList
	if r.must(r.api.List(r.t.Context(), &records, client.MatchingLabels{v1alpha1.LabelPool: pool})); len(records.Items) != 1 {
		r.t.Fatalf("%s has %d records, want one", pool, len(records.Items))
	}
	return records.Items[0]
}

// Pool flags had been paged, route and taint were failing but not paged yet, spot missed capacity, and earlier was over.
func TestAnUpgradeFromTheFirstReleaseLosesAndRepeatsNothing(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		conditions := r.restore("testdata/first-release.yaml", 79*time.Minute, map[string]machine{"flags": badFlag, "route": refused})
		records, onClaims, onPools := r.records(), r.events("NodeClaim"), r.events("NodePool")
		if len(conditions) != 11 || len(records) != 5 {
			t.Fatalf("the fixture has %d claims and %d records", len(conditions), len(records))
		}
		r.takeOver(conditions, 90*time.Second)
		r.wantEvents("NodePool", map[string]int{})
		claims := r.metric("actionable_incident_claims")
		if claims != 9 || r.metric("diagnoses_total") != 0 || len(onClaims) != 5 || onPools["Warning KubeletFlagUnknown"] != 1 {
			t.Errorf("the alert counts %d claims; the fixture's events were %v and %v", claims, onClaims, onPools)
		}

		// What had not paged yet does so on time, and what had does not again.
		r.restart()
		r.wait(time.Minute)
		r.wantEvents("NodePool", map[string]int{"Warning APIServerUnreachable": 1})

		r.wantInferredCorrected(conditions)
		// The claim that last joined is long gone, and known only from the ConfigMap.
		r.wantMentions(r.wantTold(v1alpha1.EventCauseChanged, 1)[0].Note, "SwapEnabled", "image image-1 -> image-2")
		r.wantCommands(4)
	})
}

// Pool preferred was braked and had lost one canary, nap had been paged for a cut error, mended was acknowledged and had joined again,
// the page of unheard could not be written, route was not paged yet, pool had been rehearsed, and earlier was over.
// The events that are wanted are those of that release after a restart of its own.
func TestAnUpgradeFromTheSecondReleaseLosesAndRepeatsNothing(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		t.Cleanup(r.logEventsOnFailure)
		conditions := r.restore("testdata/second-release.yaml", 61*time.Minute, map[string]machine{preferred: badFlag, "unheard": badFlag, "route": refused})
		if records := r.records(); len(conditions) != 19 || len(records) != 6 {
			t.Fatalf("the fixture has %d claims and %d records", len(conditions), len(records))
		}
		r.takeOver(conditions, time.Minute)
		events := map[string]int{
			"Warning BrakeApplied": 1, "Normal BrakeDeletedClaims": 1, "Normal BrakeCanarySent": 1, "Normal BrakeCanaryFailed": 1, "Warning KubeletFlagUnknown": 1,
		}
		r.wantEvents("NodePool", events)
		paged := r.wantTold(string(v1alpha1.ReasonKubeletFlagUnknown), 1)[0].Regarding.Name
		if claims := r.metric("actionable_incident_claims"); claims != 14 || paged != "unheard" {
			t.Errorf("the alert counts %d claims, and %s was paged", claims, paged)
		}
		// A label that the alerts did not have would make them new ones.
		if unlabelled := r.metric("actionable_incident_claims", "outage="); unlabelled != 14 || r.metric("actionable_incident_claims", "pool=mended") > 0 {
			t.Errorf("the alerts that are as before count %d claims, or the acknowledged one fires", unlabelled)
		}
		r.wantRehearsal(v1alpha1.RehearsalPassed, "PPPPPPP", "nodeclaim/pool-")

		// The brake and the events that were owed keep their times.
		r.wait(90 * time.Second)
		events["Warning APIServerUnreachable"], events["Normal BrakeCanarySent"] = 1, 2
		r.wantEvents("NodePool", events)
		r.wantEvents("NodeClaim", map[string]int{"Warning APIServerUnreachable": 5})
		r.wantCanaries(r.wantTold(v1alpha1.EventBrakeApplied, 1)[0].EventTime.Time, 5, 10)
		if b := r.recordOf(preferred).Status.Brake; !r.braked() || r.heldNodes() != 1 || b.Canaries != 2 || !b.Automatic {
			t.Errorf("the pool is braked: %v; %d Nodes are held; its record has %+v", r.braked(), r.heldNodes(), b)
		}

		r.wantInferredCorrected(conditions)
		// The claim that last joined is long gone, and known only from the ConfigMap.
		r.wantMentions(r.wantTold(v1alpha1.EventCauseChanged, 1)[0].Note, "SwapEnabled", "image image-1 -> image-5")
		r.releaseByHand()
		r.wait(time.Minute)
		r.wantTold(v1alpha1.EventBrakeReleased, 1)
		if r.braked() || r.heldNodes() > 0 {
			t.Errorf("after a release the pool is braked: %v, and %d Nodes are held", r.braked(), r.heldNodes())
		}

		// The outages go on for hours with no second page, and end when nodes join.
		pages, pools := len(r.pages()), []string{preferred, "nap", "unheard", "route"}
		for _, claim := range all[karpv1.NodeClaim](r) {
			if !claim.StatusConditions().IsTrue(karpv1.ConditionTypeRegistered) && claim.DeletionTimestamp == nil {
				r.remove(claim.Name)
			}
		}
		r.wait(3 * time.Hour)
		for _, pool := range pools {
			if r.metric("actionable_incident_claims", "pool="+pool) == 0 {
				t.Errorf("the alert of %s has ended, and no node has joined", pool)
			}
			r.join(r.launchMany(6, in(pool, machine{}))...)
		}
		if r.wait(31 * time.Minute); r.alerting() || len(r.pages()) != pages {
			t.Errorf("the alert fires: %v; %s", r.alerting(), r.pagesSoFar())
		}
	})
}
