package metrics

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
)

// GaugeSet is a gauge that sums its members by their labels, and drops a series when it has none.
type GaugeSet struct {
	gauge *prometheus.GaugeVec

	mu      sync.Mutex
	members map[string]member
	sums    map[series]int
}

type member struct {
	series series
	value  int
}

// series is a set of label values, in a form that can be a map key.
type series struct {
	values [5]string
	length int
}

func newGaugeSet(gauge *prometheus.GaugeVec) *GaugeSet {
	return &GaugeSet{gauge: gauge, members: map[string]member{}, sums: map[series]int{}}
}

// Set counts a member's value under these label values, and no longer under its earlier ones.
func (g *GaugeSet) Set(name string, value int, labels ...string) {
	next := member{value: value}
	next.series.length = copy(next.series.values[:], labels)
	g.mu.Lock()
	defer g.mu.Unlock()
	previous, counted := g.members[name]
	switch {
	case counted && previous.series == next.series:
		g.add(next.series, value-previous.value)
	case counted:
		g.add(previous.series, -previous.value)
		fallthrough
	default:
		g.add(next.series, value)
	}
	g.members[name] = next
}

// Remove stops counting a member.
func (g *GaugeSet) Remove(name string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if previous, counted := g.members[name]; counted {
		g.add(previous.series, -previous.value)
		delete(g.members, name)
	}
}

func (g *GaugeSet) add(s series, delta int) {
	g.sums[s] += delta
	if g.sums[s] == 0 {
		delete(g.sums, s)
		g.gauge.DeleteLabelValues(s.values[:s.length]...)
		return
	}
	g.gauge.WithLabelValues(s.values[:s.length]...).Set(float64(g.sums[s]))
}
