package simulation

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// These tests check when a lack of capacity pages, and when it ends.

var shortages = map[string]attempt{
	"one type":    soldOutTypes("gpu"),
	"three types": soldOutTypes("gpu-large", "gpu", "gpu-small"),
	"one zone":    soldOutZones("zone-1"),
	"two zones":   soldOutZones("zone-2", "zone-1"),
}

// The nodes that other pods get are no replacement for a claim that could not have used them.
func TestAShortageInABusyPoolPagesOnceAndEndsWithANodeThatItsPodsCanUse(t *testing.T) {
	skipIfShort(t)
	for name, shortage := range shortages {
		variant(t, name, func(r *rig) {
			d := &demand{rig: r}
			defer d.Wait()
			d.steadily(at("zone-0", "cpu"), 0, 5*time.Hour, 100*time.Second)
			d.seek(10*time.Minute, time.Hour, always(shortage))
			d.seek(3*time.Hour, 4*time.Hour, always(shortage))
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
	for name, shortage := range shortages {
		variant(t, name, func(r *rig) {
			d := &demand{rig: r}
			d.steadily(at("zone-0", "cpu"), 0, time.Hour, 100*time.Second)
			d.seek(10*time.Minute, time.Hour, always(shortage))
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
	for name, shortage := range shortages {
		variant(t, name, func(r *rig) {
			d := &demand{rig: r}
			defer d.Wait()
			d.steadily(at("zone-0", "cpu"), 0, 4*time.Hour, 100*time.Second)
			d.seek(10*time.Minute, 4*time.Hour, always(shortage))
			d.seek(3*time.Hour, 4*time.Hour, always(soldOutTypes("arm", "arm-large")))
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
		d.seek(10*time.Minute, 4*time.Hour, always(soldOutTypes("gpu-1", "gpu-2", "gpu-4")))
		d.seek(time.Hour, 4*time.Hour, always(soldOutTypes("gpu-2", "gpu-4")))
		d.seek(2*time.Hour, 4*time.Hour, always(soldOutTypes("gpu-4")))
		d.seek(3*time.Hour, 4*time.Hour, always(soldOutTypes("gpu-4", "gpu-8")))
		d.Wait()
		r.wantPages(1, 1, 36*time.Minute)
	})
}

// GPUs are scarce all day, and nobody acknowledges. Two pods wait throughout, and every 50 minutes another is lucky.
func TestAShortageThatLetsANodeThroughNowAndThenPagesOnce(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const ends = 5 * time.Hour
		d, gpus := &demand{rig: r}, []string{"gpu-a", "gpu-b"}
		defer d.Wait()
		d.seekSteadily(threeZones, firstTypes(30), 0, ends)
		for i := range 2 {
			d.seek(time.Duration(11+i)*time.Minute, ends, always(attempt{zones: threeZones, types: gpus, soldOut: true}))
		}
		for i := range 5 {
			d.seek(time.Duration(1+i)*50*time.Minute, ends, func(int) attempt {
				return attempt{zones: []string{threeZones[i%3], threeZones[(i+1)%3], threeZones[(i+2)%3]}, types: []string{gpus[i%2], gpus[1-i%2]}, course: works}
			})
		}
		for i := range 5 {
			lucky := time.Duration(1+i) * 50 * time.Minute
			r.until(lucky + 30*time.Minute)
			wantAlertUntil(r, true, lucky+49*time.Minute)
		}
		r.wantPages(1, 1, 37*time.Minute)
	})
}

// Two GPU types are sold out. Somebody adds a third to the pool, and the pods get nodes of that one.
func TestAShortageThatIsMendedByAddingATypeEnds(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const mended, ends = time.Hour, 2 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.seekSteadily(threeZones, firstTypes(30), 0, ends)
		for range 2 {
			d.seek(11*time.Minute, ends, func(int) attempt {
				if r.elapsed() < mended {
					return attempt{zones: threeZones, types: []string{"gpu-a", "gpu-b"}, soldOut: true}
				}
				return attempt{zones: threeZones, types: []string{"gpu-c", "gpu-a", "gpu-b"}, course: works}
			})
		}
		r.until(37 * time.Minute)
		wantAlertUntil(r, true, mended)
		r.nowRequires(corev1.LabelInstanceTypeStable, append(firstTypes(30), "gpu-a", "gpu-b", "gpu-c")...)
		r.until(mended + 30*time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, 37*time.Minute)
	})
}
