package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
)

const sweepEvery = time.Minute

// Sweeper drops the counters and histograms of deleted pools. A pool's gauges go with the claims, incidents and brakes that they count.
// It polls, since Cluster API's pools are not watched, and a verdict can come after its pool has gone.
type Sweeper struct {
	Metrics *Metrics
	// Deleted reports whether a pool is known not to exist.
	Deleted func(ctx context.Context, pool string) bool
}

// Start sweeps until ctx ends.
func (s Sweeper) Start(ctx context.Context) error {
	vectors := []*prometheus.MetricVec{s.Metrics.Diagnoses.MetricVec, s.Metrics.JoinDuration.MetricVec}
	own := prometheus.NewRegistry()
	for _, vector := range vectors {
		own.MustRegister(vector)
	}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		for pool := range poolsIn(own) {
			if s.Deleted(ctx, pool) {
				for _, vector := range vectors {
					vector.DeletePartialMatch(prometheus.Labels{"pool": pool})
				}
			}
		}
	}, sweepEvery)
	return nil
}

func poolsIn(registry prometheus.Gatherer) sets.Set[string] {
	pools := sets.New[string]()
	families, _ := registry.Gather() // It fails only for collectors that contradict each other.
	for _, family := range families {
		for _, series := range family.GetMetric() {
			for _, label := range series.GetLabel() {
				if label.GetName() == "pool" && label.GetValue() != "" {
					pools.Insert(label.GetValue())
				}
			}
		}
	}
	return pools
}
