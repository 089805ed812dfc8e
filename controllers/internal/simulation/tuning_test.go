package simulation

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/wiring"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// tuned plays with a policy that is set once by flag, and once by annotation over another flag.
func tuned(t *testing.T, policy paging.Policy, annotations map[string]string, play func(r *rig)) {
	t.Run("by flag", func(t *testing.T) {
		simulate(t, flags(func(o *wiring.Options) { o.Settings.Paging = policy }), play)
	})
	t.Run("by annotation", func(t *testing.T) {
		simulate(t, flags(func(o *wiring.Options) { o.Settings.Paging.After = time.Second }), func(r *rig) {
			r.must(r.api.Create(r.t.Context(), pool("pool")))
			r.annotate(pool("pool"), annotations)
			play(r)
		})
	})
}

func TestAPageCanBePutOff(t *testing.T) {
	tuned(t, paging.Policy{After: 50 * time.Minute}, map[string]string{v1alpha1.AnnotationPageAfter: "50m"}, func(r *rig) {
		for range 4 {
			r.fail(2, spread(badFlag))
		}
		r.wantOnePage(v1alpha1.ReasonKubeletFlagUnknown, 50*time.Minute, 51*time.Minute)
	})
}

func TestAPageCanBeBroughtForward(t *testing.T) {
	tuned(t, paging.Policy{After: 3 * time.Minute}, map[string]string{v1alpha1.AnnotationPageAfter: " 3m"}, func(r *rig) {
		r.launchMany(2, spread(refused))
		r.wait(4 * time.Minute)
		r.wantOnePage(v1alpha1.ReasonAPIServerUnreachable, 3*time.Minute, 4*time.Minute)
		r.wantEvents("NodeClaim", map[string]int{"Warning APIServerUnreachable": 2})
	})
}

func TestAReasonCanBeMuted(t *testing.T) {
	never := paging.Policy{Never: []v1alpha1.Reason{v1alpha1.ReasonDiskFull, v1alpha1.ReasonSwapEnabled}}
	tuned(t, never, map[string]string{v1alpha1.AnnotationNeverPage: "DiskFull, SwapEnabled"}, func(r *rig) {
		r.fail(3, spread(swapOn))
		r.wantNoWarning()
		r.wantEvents("NodeClaim", map[string]int{"Normal SwapEnabled": 3})
		r.fail(3, spread(badFlag))
		r.wantOnePage(v1alpha1.ReasonKubeletFlagUnknown, 15*time.Minute, 18*time.Minute)
	})
}

func TestAnAcknowledgedIncidentStopsAlerting(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.launchMany(2, spread(badFlag))
		r.wait(3 * time.Minute)
		for _, step := range []struct {
			value  string
			alerts bool
		}{{"alice", false}, {"false", true}, {"true", false}, {" False", true}, {"", false}} {
			r.annotate(&r.records()[0], map[string]string{v1alpha1.AnnotationAcknowledged: step.value})
			for _, pause := range []func(){func() { r.wait(21 * time.Second) }, func() { r.crash(0); r.wait(time.Second) }} {
				if pause(); r.alerting() != step.alerts || (r.onlyRecord().AcknowledgedAt == nil) != step.alerts ||
					(!step.alerts && r.onlyRecord().AcknowledgedBy != step.value) {
					t.Errorf("with %q the alert fires: %v, and the record says %v", step.value, r.alerting(), r.onlyRecord().AcknowledgedAt)
				}
			}
		}
		r.wantEvents("Diagnosis", map[string]int{})
		r.wantEvents("NodePool", map[string]int{"Warning KubeletFlagUnknown": 1})
	})
}

func TestAnIncidentThatIsAcknowledgedEarlyNeverPages(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.launchMany(4, spread(refused))
		r.wait(4 * time.Minute)
		r.annotate(&r.records()[0], map[string]string{v1alpha1.AnnotationAcknowledged: "true"})
		r.wait(10 * time.Minute)
		r.wantNoPage()
	})
}

func TestAMistypedAnnotationGetsAnEventAndNoEffect(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		mistyped := map[string]string{
			"nodeclaim-doctor.io/ignored": "true", "nodeclaim-doctor/ignore": "true", "NodeClaimDoctor.io/stuck-after": "9m",
			v1alpha1.AnnotationPageAfter: "2h", v1alpha1.AnnotationNeverPage: "KubeletFlagUnknown;disk-full", v1alpha1.AnnotationStuckAfter: "9",
			v1alpha1.AnnotationAcknowledged: "true",
		}
		misplaced := pool("pool")
		misplaced.Annotations = mistyped
		misplaced.Spec.Template.Annotations = map[string]string{v1alpha1.AnnotationIgnore: "true", "example.com/ignore": "true"}
		r.must(r.api.Create(t.Context(), misplaced))
		r.launch(spread(badFlag)(0))
		r.wait(3 * time.Minute)
		r.wantEvents("NodePool", map[string]int{"Normal AnnotationIgnored": len(mistyped) + 1, "Warning KubeletFlagUnknown": 1})
	})
}

func TestRecordsAreSelectedByPoolReasonAndState(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		long := strings.Repeat("a", 62) + "-pool"
		r.fail(1, in(long, swapOn))
		r.healthy(in(long, machine{})(0))
		r.wait(16 * time.Minute)
		r.fail(1, in("pool", badFlag))
		// A label of someone else's stays.
		own := r.recordOf("pool")
		metav1.SetMetaDataLabel(&own.ObjectMeta, "team", "nodes")
		r.must(r.api.Update(t.Context(), &own))
		r.fail(1, in("pool", badFlag))
		for owner, selector := range map[string]client.MatchingLabels{
			long:   {v1alpha1.LabelPool: long[:62], v1alpha1.LabelReason: "SwapEnabled", v1alpha1.LabelState: "Resolved"},
			"pool": {v1alpha1.LabelPool: "pool", v1alpha1.LabelReason: "KubeletFlagUnknown", v1alpha1.LabelState: "Ongoing", "team": "nodes"},
		} {
			var found v1alpha1.DiagnosisList
			if r.must(r.api.List(t.Context(), &found, selector)); len(found.Items) != 1 || found.Items[0].Spec.Owner.Name != owner {
				t.Errorf("%v selects %d records", selector, len(found.Items))
			}
		}
	})
}
