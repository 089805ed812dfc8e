package simulation

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/simulation/oracle"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/simulation/scenario"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// scenarioRun plays a scenario's people and Prometheus, and records the trace. It knows the controller only by what its users see.
type scenarioRun struct {
	*rig
	*scenario.Scenario
	trace oracle.Trace
	// now is the time of the current step, from the start.
	now  time.Duration
	down bool

	pools  []*modelPool
	pods   []*modelPod
	claims []*modelClaim
}

func playScenario(t *testing.T, s *scenario.Scenario, optIn bool) *oracle.Trace {
	p := &scenarioRun{Scenario: s, trace: oracle.Trace{End: s.End}}
	simulateNow(t, withBrake, func(r *rig) {
		p.rig = r
		p.createPools(optIn)
		// The controller's timers fall on whole seconds. Stepping between them makes a run repeatable.
		for time.Sleep(time.Second / 3); p.now < s.End; p.now += tick {
			p.stopAndStart()
			p.applyFixes()
			p.stepKarpenter()
			p.recordBrakes()
			if p.now%time.Minute == 0 && !p.down {
				p.scrape()
			}
			time.Sleep(time.Until(r.began.Add(p.now + tick + time.Second/3)))
		}
		p.recordEvents()
	})
	return &p.trace
}

// due reports whether this is the first step at or after a time.
func (p *scenarioRun) due(at time.Duration) bool { return p.now-tick < at && at <= p.now }

func (p *scenarioRun) stopAndStart() {
	for _, stop := range p.Stops {
		if p.due(stop.From) {
			if stop.Crash {
				p.setFault(func(context.Context, string, runtime.Object) error { return context.Canceled })
			}
			p.stop()
			p.setFault(nil)
			p.down, p.trace.Down = true, append(p.trace.Down, oracle.Span{From: p.now})
		}
		if p.due(stop.To) {
			p.start()
			p.down, p.trace.Down[len(p.trace.Down)-1].To = false, p.now
		}
	}
}

func (p *scenarioRun) recordBrakes() {
	for _, pool := range p.pools {
		_, on := named[karpv1.NodePool](p.rig, pool.Name).Spec.Limits["nodeclaim-doctor.io/brake"]
		spans := pool.trace.Braked
		switch was := len(spans) > 0 && spans[len(spans)-1].To == oracle.Never; {
		case on && !was:
			pool.trace.Braked = append(pool.trace.Braked, oracle.Span{From: p.now, To: oracle.Never})
		case was && !on:
			spans[len(spans)-1].To = p.now
		}
	}
}

// scrape samples the alert's gauge, and lets a person answer the alerts that have fired for long enough.
func (p *scenarioRun) scrape() {
	families, err := p.registry.Gather()
	p.must(err)
	series, records := map[string][]string{}, map[string][]string{}
	for _, family := range families {
		if family.GetName() != "nodeclaim_doctor_actionable_incident_claims" {
			continue
		}
		for _, metric := range family.GetMetric() {
			labels := map[string]string{}
			for _, label := range metric.GetLabel() {
				labels[label.GetName()] = label.GetValue()
			}
			if pool := labels["pool"]; metric.GetGauge().GetValue() > 0 {
				series[pool] = append(series[pool], strings.TrimPrefix(fmt.Sprint(labels), "map"))
				records[pool] = append(records[pool], labels["diagnosis"])
			}
		}
	}
	for _, pool := range p.pools {
		pool.trace.Samples = append(pool.trace.Samples, oracle.Sample{At: p.now, Series: series[pool.Name]})
		if len(series[pool.Name]) == 0 {
			pool.firingSince = oracle.Never
		} else if pool.firingSince = min(pool.firingSince, p.now); p.now-pool.firingSince >= p.AckAfter {
			p.acknowledge(pool, records[pool.Name])
		}
	}
}

func (p *scenarioRun) acknowledge(pool *modelPool, records []string) {
	for _, name := range records {
		var record v1alpha1.Diagnosis
		inNamespace, name, _ := strings.Cut(name, "/")
		if err := p.api.Get(p.t.Context(), client.ObjectKey{Namespace: inNamespace, Name: name}, &record); err != nil {
			p.t.Errorf("at %s, the alert of %s names no Diagnosis: %v", oracle.Clock(p.now), pool.Name, err)
			return
		}
		annotation := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.AnnotationAcknowledged, p.AckValue)
		p.must(p.api.Patch(p.t.Context(), &record, client.RawPatch(client.Merge.Type(), annotation)))
	}
	pool.firingSince, pool.trace.Acks = oracle.Never, append(pool.trace.Acks, oracle.Ack{At: p.now, Value: p.AckValue})
}

func (p *scenarioRun) recordEvents() {
	for _, event := range p.eventsOn("NodePool") {
		if event.Type == corev1.EventTypeWarning && !strings.HasPrefix(event.Reason, "Brake") {
			pool := p.poolNamed(event.Regarding.Name).trace
			pool.Events = append(pool.Events, oracle.Event{At: event.EventTime.Sub(p.began), Reason: event.Reason})
		}
	}
}

func (p *scenarioRun) poolNamed(name string) *modelPool {
	return p.pools[slices.IndexFunc(p.pools, func(pool *modelPool) bool { return pool.Name == name })]
}
