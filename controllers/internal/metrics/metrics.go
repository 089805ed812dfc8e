// Package metrics defines the Prometheus metrics. No label holds text from a node or a claim's name.
package metrics

import (
	"cmp"
	"context"
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
)

const prefix = "nodeclaim_doctor_"

// Metrics are the metrics of one controller.
type Metrics struct {
	StuckClaims      *GaugeSet
	OpenIncidents    *GaugeSet
	ActionableClaims *GaugeSet
	TestPage         *GaugeSet
	BrakeApplied     *GaugeSet
	BrakeNextCanary  *GaugeSet
	BrakeProblem     *GaugeSet
	Diagnoses        *prometheus.CounterVec
	TimeToDiagnosis  prometheus.Histogram
	JoinDuration     *prometheus.HistogramVec
	CloudAccess      *prometheus.GaugeVec
	CommandBudget    prometheus.Gauge
	CommandsSpent    prometheus.Gauge

	cloudCalls   *prometheus.CounterVec
	outputErrors *prometheus.CounterVec
}

// New registers the metrics.
func New(registry prometheus.Registerer, version string) *Metrics {
	with := promauto.With(registry)
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Name: prefix + name, Help: help}, labels)
	}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
	}
	gauge("build_info", "Always 1.", "version").WithLabelValues(version).Set(1)
	outputErrors := counter("output_errors_total", "Failures to write an output, or to read it back.", "output")
	for _, output := range []Output{Condition, Event, Diagnosis, ConfigMap, Brake} {
		outputErrors.WithLabelValues(string(output))
	}
	return &Metrics{
		outputErrors: outputErrors,
		ActionableClaims: newGaugeSet(gauge("actionable_incident_claims",
			"Claims that have failed in each incident that needs a person.", "reason", "pool", "diagnosis", "changed", "outage")),
		TestPage:      newGaugeSet(gauge("test_page", "Test pages that rehearsals sent in the last ten minutes. None is an incident.", "pool")),
		CommandBudget: gauge("command_budget", "The most commands that may run in any hour.").WithLabelValues(),
		CommandsSpent: gauge("command_budget_spent", "Commands of the last hour.").WithLabelValues(),
		StuckClaims: newGaugeSet(gauge("stuck_claims",
			"Claims and Machines that are stuck now, by the reason of their Diagnosed condition.", "reason", "pool")),
		OpenIncidents: newGaugeSet(gauge("open_incidents",
			"Incidents that go on. An actionable one has warned its pool, and is neither acknowledged nor muted.", "reason", "pool", "actionable")),
		BrakeApplied:    newGaugeSet(gauge("brake_applied_timestamp_seconds", "When each brake that is on was applied.", "pool", "by")),
		BrakeNextCanary: newGaugeSet(gauge("brake_next_canary_timestamp_seconds", "The earliest that a braked pool's next canary goes.", "pool")),
		BrakeProblem:    newGaugeSet(gauge("brake_problem", "1 while a braked pool has this problem.", "pool", "problem")),
		Diagnoses:       counter("diagnoses_total", "Verdicts reached.", "reason", "pool"),
		TimeToDiagnosis: with.NewHistogram(prometheus.HistogramOpts{
			Name:    prefix + "time_to_diagnosis_seconds",
			Help:    "Time from a claim being stuck to its first verdict.",
			Buckets: []float64{1, 5, 15, 30, 45, 60, 120, 240, 480, 720},
		}),
		JoinDuration: with.NewHistogramVec(prometheus.HistogramOpts{
			Name:    prefix + "join_duration_seconds",
			Help:    "Time from a machine's launch until its node registered.",
			Buckets: []float64{20, 30, 45, 60, 90, 120, 180, 300, 480, 720, 900},
		}, []string{"pool"}),
		CloudAccess: gauge("cloud_access", "1 if the last check of the credential and its permissions passed.", "cloud"),
		cloudCalls:  counter("cloud_calls_total", "Requests to a cloud.", "cloud", "operation", "result"),
	}
}

// Output is something that the controller writes to the cluster.
type Output string

// The outputs. Each can fail while the others go on.
const (
	Condition Output = "condition"
	Event     Output = "event"
	Diagnosis Output = "diagnosis"
	ConfigMap Output = "configmap"
	Brake     Output = "brake"
)

// Observe counts an output's failure, and returns the error. A lost race and a shutdown are no failures.
func (m *Metrics) Observe(output Output, err error) error {
	if err != nil && !apierrors.IsConflict(err) && !errors.Is(err, context.Canceled) {
		m.outputErrors.WithLabelValues(string(output)).Inc()
	}
	return err
}

// CloudCall counts one request.
func (m *Metrics) CloudCall(call cloud.Call) {
	m.cloudCalls.WithLabelValues(call.Cloud, call.Operation, cmp.Or(string(call.Problem), "ok")).Inc()
}
