package simulation

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// soldOut has a claim with one requirement miss every 3 minutes, as Karpenter tries again.
func (d *demand) soldOut(required karpv1.NodeSelectorRequirementWithMinValues, from, to time.Duration) {
	d.Go(func() {
		for time.Sleep(time.Until(d.began.Add(from))); d.elapsed() < to; time.Sleep(3 * time.Minute) {
			claim := d.newClaim(order{pool: "pool"})
			claim.Spec.Requirements = append(claim.Spec.Requirements, required)
			d.must(d.api.Create(d.t.Context(), claim))
			d.findNoCapacity(claim)
		}
	})
}

var shortages = map[string]karpv1.NodeSelectorRequirementWithMinValues{
	"one type":    oneOf(corev1.LabelInstanceTypeStable, "gpu"),
	"three types": oneOf(corev1.LabelInstanceTypeStable, "gpu-large", "gpu", "gpu-small"),
	"one zone":    oneOf(corev1.LabelTopologyZone, "zone-1"),
	"two zones":   oneOf(corev1.LabelTopologyZone, "zone-2", "zone-1"),
}

// The nodes that other pods get are no replacement for a claim that could not have used them.
func TestAShortageInABusyPoolPagesOnceAndEndsWithANodeThatItsPodsCanUse(t *testing.T) {
	skipIfShort(t)
	for name, required := range shortages {
		variant(t, name, func(r *rig) {
			d := &demand{rig: r}
			defer d.Wait()
			d.steadily(at("zone-0", "cpu"), 0, 5*time.Hour, 100*time.Second)
			d.soldOut(required, 10*time.Minute, time.Hour)
			d.soldOut(required, 3*time.Hour, 4*time.Hour)
			d.want(at("zone-1", "gpu"), 4*time.Hour, 5*time.Hour, joinsAsUsual)
			r.until(36 * time.Minute)
			wantAlertUntil(r, true, 4*time.Hour)
			r.until(4*time.Hour + 25*time.Minute)
			wantAlertUntil(r, false, 5*time.Hour)
			r.wantPages(1, 1, 36*time.Minute)
		})
	}
}

func TestMissesWhoseReplacementsJoinWhereTheyMayPageNobody(t *testing.T) {
	skipIfShort(t)
	for name, required := range shortages {
		variant(t, name, func(r *rig) {
			d := &demand{rig: r}
			d.steadily(at("zone-0", "cpu"), 0, time.Hour, 100*time.Second)
			d.soldOut(required, 10*time.Minute, time.Hour)
			d.steadily(at("zone-1", "gpu"), 10*time.Minute+5*time.Second, time.Hour+time.Minute, 3*time.Minute)
			d.Wait()
			r.wait(time.Hour)
			r.wantPages(0, 0, 0)
		})
	}
}

// Other pods' nodes keep joining, which is no news of the shortage. That another family sells out is.
func TestAnAcknowledgedShortagePagesAgainOnlyForAnother(t *testing.T) {
	skipIfShort(t)
	for name, required := range shortages {
		variant(t, name, func(r *rig) {
			d := &demand{rig: r}
			defer d.Wait()
			d.steadily(at("zone-0", "cpu"), 0, 4*time.Hour, 100*time.Second)
			d.soldOut(required, 10*time.Minute, 4*time.Hour)
			d.soldOut(oneOf(corev1.LabelInstanceTypeStable, "arm", "arm-large"), 3*time.Hour, 4*time.Hour)
			r.until(40 * time.Minute)
			acknowledgeAll(r, "alice")
			r.wait(time.Minute)
			wantAlertUntil(r, false, 3*time.Hour)
			r.until(3*time.Hour + 26*time.Minute)
			wantAlertUntil(r, true, 4*time.Hour)
			r.wantPages(2, 2, 36*time.Minute)
		})
	}
}

// Karpenter leaves the types that have just been sold out off the next claim's list, and a larger pod fits fewer.
func TestAShortageWhoseListOfTypesChangesPagesOnce(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		d := &demand{rig: r}
		d.steadily(at("zone-0", "cpu"), 0, 4*time.Hour, 100*time.Second)
		d.soldOut(oneOf(corev1.LabelInstanceTypeStable, "gpu-1", "gpu-2", "gpu-4"), 10*time.Minute, 4*time.Hour)
		d.soldOut(oneOf(corev1.LabelInstanceTypeStable, "gpu-2", "gpu-4"), time.Hour, 4*time.Hour)
		d.soldOut(oneOf(corev1.LabelInstanceTypeStable, "gpu-4"), 2*time.Hour, 4*time.Hour)
		d.soldOut(oneOf(corev1.LabelInstanceTypeStable, "gpu-4", "gpu-8"), 3*time.Hour, 4*time.Hour)
		d.Wait()
		r.wantPages(1, 1, 36*time.Minute)
	})
}

// Only a change to the requirements that comes after the failures is a fix, also if no leader was there to see it.
func TestAChangeOfRequirementsEndsOnlyTheOutageBeforeIt(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		d := &demand{rig: r}
		defer d.Wait()
		d.steadily(at("zone-0", "cpu"), 0, 4*time.Hour, 5*time.Minute)
		d.want(at("zone-1", "cpu"), 11*time.Minute, 12*time.Minute, failsWith(badFlag))
		d.want(at("zone-2", "cpu"), 2*time.Hour+time.Minute, 2*time.Hour+2*time.Minute, failsWith(badFlag))
		r.until(15 * time.Minute)
		wantAlertUntil(r, true, time.Hour)
		r.stop()
		r.nowRequires(corev1.LabelTopologyZone, "zone-0")
		r.start()
		r.until(80 * time.Minute)
		wantAlertUntil(r, false, 2*time.Hour)
		r.nowRequires(corev1.LabelTopologyZone, "zone-0", "zone-2")
		r.wait(6 * time.Minute)
		wantAlertUntil(r, true, 4*time.Hour)
		r.wantPages(2, 2, 15*time.Minute)
	})
}
