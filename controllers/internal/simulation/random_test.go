package simulation

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
)

var seeds = flag.Int("seeds", 12, "how many random mixes of faults to play")

// mix is a seeded run of outages, slow nodes, cloud faults and restarts.
type mix struct {
	*rig
	*dice
	mu sync.Mutex
	// causes are the true ones, by claim. A healthy claim has none.
	causes map[string]v1alpha1.Reason
}

const mixLasts = 100 * time.Minute

type dice struct {
	mu     sync.Mutex
	random *rand.Rand
}

func newDice(seed int, stream uint64) *dice {
	return &dice{random: rand.New(rand.NewPCG(uint64(seed), stream))}
}

func (d *dice) roll(n int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.random.IntN(n)
}

func (d *dice) seconds(least, most int) time.Duration {
	return time.Duration(least+d.roll(most-least)) * time.Second
}

func (d *dice) fork() *dice { return newDice(d.roll(1<<30), 7) }

func (d *dice) flakyCloud(percent int) func(context.Context, bool) error {
	return func(ctx context.Context, isCommand bool) error {
		serverError := &cloud.Error{Problem: cloud.Transient, Message: "500"}
		switch {
		case !isCommand && d.roll(300) < percent:
			return serverError
		case !isCommand:
			return nil
		case d.roll(100) < percent:
			return []error{heldByOther, serverError, &cloud.Error{Problem: cloud.Throttled, Message: "429", RetryAfter: 40 * time.Second}}[d.roll(3)]
		}
		select {
		case <-time.After(d.seconds(0, 25)):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

type outage struct {
	from, to time.Duration
	reason   v1alpha1.Reason
	machine  machine
}

// keepNode fills one place in a pool with node after node. It has dice of its own, or the order in which goroutines run would change the mix.
func (m *mix) keepNode(pool string, o outage, own *dice) {
	time.Sleep(own.seconds(0, 200))
	for at := time.Since(m.began); at < mixLasts; at = time.Since(m.began) {
		if at <= o.from || at >= o.to {
			name := m.launch(in(pool, slow)(own.roll(6)))
			time.Sleep(own.seconds(50, 180))
			m.join(name)
			time.Sleep(own.seconds(300, 1200))
			m.remove(name)
			continue
		}
		name := m.launch(in(pool, o.machine)(own.roll(6)))
		m.mu.Lock()
		m.causes[name] = o.reason
		m.mu.Unlock()
		time.Sleep(15 * time.Minute)
		m.wantReason(o.reason, name)
		m.remove(name)
	}
}

// play returns the pools that had an outage.
func (m *mix) play(seed int) map[string]v1alpha1.Reason {
	m.cloud.interfere = m.fork().flakyCloud([]int{0, 10, 30}[seed%3])
	broken := map[string]v1alpha1.Reason{}
	var places sync.WaitGroup
	defer places.Wait()
	for _, pool := range []string{"first", "second", "healthy"} {
		var o outage
		if pool != "healthy" {
			o = []outage{
				{reason: v1alpha1.ReasonKubeletFlagUnknown, machine: badFlag}, {reason: v1alpha1.ReasonSwapEnabled, machine: swapOn},
				{reason: v1alpha1.ReasonAPIServerUnreachable, machine: refused},
			}[m.roll(3)]
			// Every place is filled anew in 23 min, so each meets the outage.
			o.from = m.seconds(300, 2100)
			o.to, broken[pool] = o.from+m.seconds(1500, 3300), o.reason
		}
		for range 3 + m.roll(7) {
			own := m.fork()
			places.Go(func() { m.keepNode(pool, o, own) })
		}
	}
	for seed%4 > 0 && time.Since(m.began) < mixLasts {
		if seed%4 == 1 {
			time.Sleep(m.seconds(60, 1500) + time.Second/3)
			m.restart()
		} else {
			time.Sleep(m.seconds(60, 300*(seed%4-1)) + time.Second/3)
			m.crash(time.Duration(m.roll(2)) * 30 * time.Second)
		}
	}
	return broken
}

func TestARandomMixOfFaultsAndRestarts(t *testing.T) {
	for seed := range *seeds {
		variant(t, fmt.Sprint(seed), func(r *rig) {
			t, m := r.t, &mix{rig: r, dice: newDice(seed, 7), causes: map[string]v1alpha1.Reason{}}
			broken := m.play(seed)
			// An outage ends only when nodes like the failed ones join.
			for pool := range broken {
				r.join(r.launchMany(6, in(pool, machine{}))...)
			}
			r.wait(4 * time.Hour)
			r.wantNothingHeld("entries")

			told := map[string]int{}
			for _, event := range r.eventsOn("NodeClaim") {
				name := event.Regarding.Name
				if told[name]++; event.Reason != string(m.causes[name]) {
					t.Errorf("%s, whose cause is %q, was told: %s", name, m.causes[name], event.Note)
				}
			}
			counted := 0
			for _, record := range r.records() {
				if counted += int(record.Status.Claims); record.Status.State == v1alpha1.StateOngoing || record.Status.Claims <= 0 {
					t.Errorf("%s is %s, with %d claims", record.Name, record.Status.State, record.Status.Claims)
				}
			}
			if len(m.causes) == 0 || counted != len(m.causes) || len(told) != len(m.causes) {
				t.Errorf("%d claims failed; %d were counted, and %d were told", len(m.causes), counted, len(told))
			}
			for _, page := range r.pages() {
				if page.Reason != string(broken[page.Regarding.Name]) {
					t.Errorf("%s got a page too many: %s", page.Regarding.Name, page.Note)
				}
				delete(broken, page.Regarding.Name)
			}
			if len(broken) > 0 {
				t.Errorf("these were never paged: %v", broken)
			}
			if left := r.metric("open_incidents") + r.metric("stuck_claims") + r.metric("output_errors_total"); left > 0 || r.alerting() {
				t.Errorf("%d incidents, claims or errors are left in the metrics", left)
			}
		})
	}
}
