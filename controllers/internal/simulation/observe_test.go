package simulation

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/incident"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/scheduling"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

func (r *rig) condition(name string) metav1.Condition {
	var claim karpv1.NodeClaim
	r.must(r.api.Get(r.t.Context(), client.ObjectKey{Name: name}, &claim))
	var conditions []metav1.Condition
	for _, c := range claim.Status.Conditions {
		conditions = append(conditions, metav1.Condition(c))
	}
	if found := meta.FindStatusCondition(conditions, v1alpha1.ConditionDiagnosed); found != nil {
		return *found
	}
	return metav1.Condition{}
}

// eventsOn lists ours about a kind of object, oldest first.
func (r *rig) eventsOn(kind string) []eventsv1.Event {
	var events eventsv1.EventList
	r.must(r.api.List(r.t.Context(), &events))
	slices.SortFunc(events.Items, func(a, b eventsv1.Event) int { return a.EventTime.Compare(b.EventTime.Time) })
	return slices.DeleteFunc(events.Items, func(e eventsv1.Event) bool { return e.Regarding.Kind != kind })
}

// events counts those about a kind of object, by "Type Reason".
func (r *rig) events(kind string) map[string]int {
	counts := map[string]int{}
	for _, event := range r.eventsOn(kind) {
		counts[event.Type+" "+event.Reason]++
	}
	return counts
}

// records are the Diagnoses, oldest first.
func (r *rig) records() []v1alpha1.Diagnosis {
	var records v1alpha1.DiagnosisList
	r.must(r.api.List(r.t.Context(), &records))
	slices.SortFunc(records.Items, func(a, b v1alpha1.Diagnosis) int { return a.Spec.OpenedAt.Compare(b.Spec.OpenedAt.Time) })
	return records.Items
}

func (r *rig) onlyRecord() v1alpha1.DiagnosisStatus {
	r.t.Helper()
	records := r.records()
	if len(records) != 1 {
		r.t.Fatalf("there are %d records, want one", len(records))
	}
	return records[0].Status
}

// metric sums the series of a metric that have these labels, each given as name=value.
func (r *rig) metric(name string, labels ...string) (sum int) {
	families, err := r.registry.Gather()
	r.must(err)
	for _, family := range families {
		for _, series := range family.GetMetric() {
			var has []string
			for _, label := range series.GetLabel() {
				has = append(has, label.GetName()+"="+label.GetValue())
			}
			lacks := func(want string) bool { return !slices.Contains(has, want) }
			if family.GetName() == "nodeclaim_doctor_"+name && !slices.ContainsFunc(labels, lacks) {
				sum += int(series.GetGauge().GetValue() + series.GetCounter().GetValue())
			}
		}
	}
	return sum
}

// alerting is whether the chart's alert would fire. The first release's alert must agree.
func (r *rig) alerting() bool {
	r.t.Helper()
	alerts, alerted := r.metric("actionable_incident_claims") > 0, r.metric("open_incidents", "actionable=true") > 0
	if alerts != alerted {
		r.t.Errorf("the alert fires: %v; on open_incidents: %v", alerts, alerted)
	}
	return alerts
}

// pages are the Warnings on pools, oldest first.
func (r *rig) pages() []eventsv1.Event {
	return slices.DeleteFunc(r.eventsOn("NodePool"), func(e eventsv1.Event) bool { return e.Type != corev1.EventTypeWarning })
}

// wantOnePage checks that there has been one page, in a span of time from the start, and returns its text.
func (r *rig) wantOnePage(reason v1alpha1.Reason, from, by time.Duration) string {
	r.t.Helper()
	pages := r.pages()
	if len(pages) != 1 || !r.alerting() {
		r.t.Fatalf("the pool's events are %v, and the alert fires: %v", r.events("NodePool"), r.alerting())
	}
	after := pages[0].EventTime.Sub(r.began)
	r.t.Logf("paged after %v, with %d commands: %s", after.Round(time.Second), len(r.cloud.sent()), pages[0].Note)
	if pages[0].Reason != string(reason) || after < from || after > by {
		r.t.Errorf("%s was paged after %v; want %s between %v and %v", pages[0].Reason, after, reason, from, by)
	}
	return pages[0].Note
}

func (r *rig) wantNoPage() {
	r.t.Helper()
	if len(r.pages()) > 0 || r.alerting() {
		r.t.Errorf("the pool's events are %v, and the alert fires: %v", r.events("NodePool"), r.alerting())
	}
}

func (r *rig) wantNoWarning() {
	r.t.Helper()
	r.wantNoPage()
	for event, n := range r.events("NodeClaim") {
		if strings.HasPrefix(event, corev1.EventTypeWarning) {
			r.t.Errorf("%d claims got: %s", n, event)
		}
	}
}

// wantNothingHeld checks that the controller has let go of every claim, and of pools in which nothing goes on.
func (r *rig) wantNothingHeld(schedulerMaps ...string) {
	r.t.Helper()
	held := map[string]int{}
	for _, runnable := range r.runnables {
		switch part := runnable.(type) {
		case *scheduling.Scheduler:
			for _, name := range schedulerMaps {
				held[name] = reflect.ValueOf(part).Elem().FieldByName(name).Len()
			}
		case incident.Reconciler:
			held["owners"] = reflect.ValueOf(part.Tracker).Elem().FieldByName("outages").Len()
		}
	}
	if len(held) != len(schedulerMaps)+1 || slices.Max(slices.Collect(maps.Values(held))) > 0 {
		r.t.Errorf("the controller holds %v", held)
	}
}

func (r *rig) wantMentions(text string, mentions ...string) {
	r.t.Helper()
	for _, mention := range mentions {
		if !strings.Contains(text, mention) {
			r.t.Errorf("%q is missing from: %s", mention, text)
		}
	}
}
