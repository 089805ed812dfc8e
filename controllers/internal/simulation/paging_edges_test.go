package simulation

import (
	"testing"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/wiring"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

func TestANightlyJobThatNeverGetsANodePagesOnce(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		d := &demand{rig: r}
		for night := range 4 {
			from := time.Duration(night) * 24 * time.Hour
			d.want(spread(refused)(night), from, from+10*time.Minute, failsWith(refused))
		}
		d.Wait()
		r.wantOnePage(v1alpha1.ReasonAPIServerUnreachable, 24*time.Hour, 24*time.Hour+12*time.Minute)
	})
}

func TestAcknowledgingTheLaterCauseEndsTheAlert(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.fail(3, spread(refused))
		r.fail(3, spread(swapOn))
		r.annotate(&r.records()[1], map[string]string{v1alpha1.AnnotationAcknowledged: "alice"})
		r.crash(time.Minute)
		if r.fail(3, spread(swapOn)); r.alerting() || len(r.pages()) != 1 {
			t.Errorf("the alert fires: %v; %s", r.alerting(), r.pagesSoFar())
		}
	})
}

func TestYesterdaysAcknowledgementDoesNotSilenceTodaysOutage(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.fail(1, func(int) order { return order{pool: "pool", zone: "zone-0", instanceType: "rare", machine: refused} })
		r.acknowledge("alice")
		r.healthy(spread(machine{})(0))
		r.wait(20 * time.Hour)
		r.fail(4, spread(refused))
		r.wantOnePage(v1alpha1.ReasonAPIServerUnreachable, 20*time.Hour, 21*time.Hour)
	})
}

func TestALongerWaitAlsoPutsOffThePageForUnreadClaims(t *testing.T) {
	simulate(t, flags(func(o *wiring.Options) { o.Settings.Paging.After = 45 * time.Minute }), func(r *rig) {
		d := &demand{rig: r}
		d.want(at("zone-0", "cpu"), 0, time.Hour, func() course { return course{machine: unknownCause, deletedAfter: 8 * time.Minute} })
		d.Wait()
		r.wantOnePage(v1alpha1.ReasonUndetermined, 45*time.Minute, 50*time.Minute)
	})
}

func TestADriftLoopAndAnOutageEachPageAndEnd(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		for range 4 {
			name := r.healthy(withImage("1.0", machine{})(0))
			r.markDrifted(name, "ImageDrift")
			r.wait(time.Minute)
			r.remove(name)
		}
		r.fail(2, withImage("1.0", badFlag))
		r.wantEvents("NodePool", map[string]int{"Warning DriftLoop": 1, "Warning KubeletFlagUnknown": 1})
		r.healthy(withImage("2.0", machine{})(0))
		if r.wait(16 * time.Minute); r.alerting() {
			t.Error("an alert still fires")
		}
	})
}
