package simulation

import (
	"flag"
	"testing"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// bill is what an outage cost.
type bill struct {
	// doomed are the VMs that were launched in the broken pool, canaries included, and useful those in the other.
	doomed, useful int
	pending        int
	// page counts from the first pod. bound is the longest that a pod waited after the page, or after it came if that was later.
	page, bound time.Duration
}

// sitOut plays eight hours in which no node of the preferred pool joins, and 30 pods need one each.
func (p *provisioner) sitOut(b boot, podEvery time.Duration) bill {
	p.withNodes(3, pod{})
	p.nowBoots(b)
	began, healthy := time.Now(), len(p.pods)
	for range 30 {
		p.addPods(1, pod{})
		p.run(podEvery)
	}
	p.run(8*time.Hour - time.Since(began))
	page := p.firstPage()
	cost := bill{doomed: p.vms[preferred] - healthy, useful: p.vms[fallback], page: page.Sub(began).Round(time.Second)}
	for _, each := range p.pods[healthy:] {
		if each.bound.IsZero() {
			cost.pending++
		} else {
			cost.bound = max(cost.bound, min(each.bound.Sub(page), each.bound.Sub(each.created)).Round(time.Second))
		}
	}
	return cost
}

// eightHours plays the outage without the brake and with it, and logs a row of the table in docs/brake.md.
func eightHours(t *testing.T, b boot, podEvery time.Duration) {
	t.Parallel()
	var without, with bill
	simulateNow(t, withBrake, func(r *rig) {
		p := r.twoPools()
		p.setOnPool(v1alpha1.AnnotationAutoBrake, "")
		p.wantNoChanges()
		without = p.sitOut(b, podEvery)
	})
	simulateNow(t, withBrake, func(r *rig) {
		with = r.twoPools().sitOut(b, podEvery)
		// Pods that come before the other pool has shown that it works end the first brake.
		if brakes := len(r.told(v1alpha1.EventBrakeApplied)); brakes != 1 && (brakes != 2 || podEvery == 0) {
			r.t.Errorf("there were %d brakes", brakes)
		}
	})
	t.Logf("| %.1f min | %d | %d (%.1f%%) | %.1f min |",
		with.page.Minutes(), without.doomed, with.doomed, 100*float64(with.doomed)/float64(without.doomed), with.bound.Minutes())
	if without.pending != 30 || without.useful > 0 {
		t.Errorf("without the brake, %d pods are Pending and the other pool launched %d VMs", without.pending, without.useful)
	}
	if with.pending > 0 || with.useful > 30+1 || with.bound > registrationTimeout || 10*with.doomed >= without.doomed {
		t.Errorf("with the brake, %d pods are Pending and the other pool launched %d VMs, or the target is missed", with.pending, with.useful)
	}
}

// It is no Benchmark function, since only a test can run in simulated time.
var everyOutage = flag.Bool("every-outage", false, "play the eight-hour outage for every cause, and not only the first")

func TestEightHourOutage(t *testing.T) {
	skipIfShort(t)
	for i, row := range []struct {
		name     string
		boot     boot
		podEvery time.Duration
	}{
		{"A removed kubelet flag", boot{machine: badFlag}, 0},
		{"The same, with one pod each minute", boot{machine: badFlag}, time.Minute},
		{"The same, with one pod every 5 minutes", boot{machine: badFlag}, 5 * time.Minute},
		{"An API server that refuses the node", boot{machine: refused}, 0},
		{"An extension that fails after 5 minutes", boot{machine: provisioning, lost: 5 * time.Minute}, 0},
		{"An error that no rule knows", boot{machine: unknownCause}, 0},
		{"A VM on which commands hang", boot{machine: machine{hangs: true}}, 0},
		{"Provisioning that never ends", boot{machine: slow}, 0},
	} {
		if i == 0 || *everyOutage {
			t.Run(row.name, func(t *testing.T) { eightHours(t, row.boot, row.podEvery) })
		}
	}
}
