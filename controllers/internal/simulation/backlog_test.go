package simulation

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/runtime"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

func TestInALargeOutageVerdictsAreWrittenFirstAndEachClaimStillGetsItsEvent(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const claims = 600
		names := r.launchMany(claims, spread(badFlag))
		var patches, events, eventsBeforeLastPatch atomic.Int32
		r.setFault(func(_ context.Context, verb string, object runtime.Object) error {
			switch object.(type) {
			case *karpv1.NodeClaim:
				if verb == "patch" {
					patches.Add(1)
					eventsBeforeLastPatch.Store(events.Load())
				}
			case *eventsv1.Event:
				events.Add(1)
			}
			return nil
		})
		r.wait(2*time.Minute + commandTime + 5*time.Second)
		r.wantReason(v1alpha1.ReasonKubeletFlagUnknown, names...)
		if writes := patches.Load() + eventsBeforeLastPatch.Load(); writes > 2*claims {
			t.Errorf("%d patches and %d events went before the last verdict", patches.Load(), eventsBeforeLastPatch.Load())
		}
		r.wait(time.Minute)
		r.wantEvents("NodeClaim", map[string]int{"Warning KubeletFlagUnknown": 5, "Normal KubeletFlagUnknown": claims - 5})
	})
}

func TestALargeOutageIsCountedAndPagesWhileItsConditionsAreStillBeingWritten(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const claims = 600
		names := r.launchMany(claims, spread(noEgress))
		r.wait(2*time.Minute + 2*time.Second)
		r.slowClaimWrites()
		r.wait(commandTime + 20*time.Second)
		if counted := r.onlyRecord().Claims; counted != claims || !r.alerting() {
			t.Errorf("%d claims are counted, and the alert fires: %v", counted, r.alerting())
		}
		r.wait(3 * time.Minute)
		r.wantReason(v1alpha1.ReasonOutboundConnectivityFailed, names...)
	})
}

func TestALaterOutageIsCountedAheadOfAnEarlierOnesConditions(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const first, later = 600, 100
		r.launchMany(first, in("first", noEgress))
		r.wait(25 * time.Second)
		r.launchMany(later, func(i int) order { o := in("later", badFlag)(i); o.image = "other"; return o })
		r.until(2*time.Minute + 12*time.Second)
		r.slowClaimWrites()
		r.until(3*time.Minute + 20*time.Second)
		counted := int32(0)
		for _, record := range r.records() {
			counted += record.Status.Claims
		}
		if counted != first+later {
			t.Errorf("%d of %d claims are counted", counted, first+later)
		}
		r.wait(4 * time.Minute)
	})
}

// slowClaimWrites has the API server take five writes of claims a second.
func (r *rig) slowClaimWrites() {
	turn := make(chan struct{}, 1)
	r.setFault(func(_ context.Context, _ string, object runtime.Object) error {
		if _, isClaim := object.(*karpv1.NodeClaim); isClaim {
			turn <- struct{}{}
			time.Sleep(200 * time.Millisecond)
			<-turn
		}
		return nil
	})
}

func TestACrowdThatGetsNoVerdictHoldsUpNoWriteForLong(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		crowd := r.launchMany(250, in("unknown", machine{}))
		r.wait(10 * time.Second)
		r.launchMany(10, func(i int) order { o := in("known", badFlag)(i); o.image = "other"; return o })
		r.until(2*time.Minute + 40*time.Second)
		r.wantEvents("NodeClaim", map[string]int{"Warning KubeletFlagUnknown": 5})
		r.until(4*time.Minute + 10*time.Second)
		r.wantEvents("NodeClaim", map[string]int{"Warning KubeletFlagUnknown": 5, "Normal KubeletFlagUnknown": 5})
		r.wantReason(v1alpha1.ReasonInProgress, crowd...)
	})
}
