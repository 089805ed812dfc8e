package simulation

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// life is one place in the cluster, filled by one node after another.
type life struct {
	*rig
	random *rand.Rand
	pool   string
	began  time.Time
}

// rolloutEvery is how often a new image makes every node drift.
const rolloutEvery = 31 * time.Hour

func (l life) between(least, most time.Duration) time.Duration {
	return least + time.Duration(l.random.Int64N(int64(most-least)))
}

func (l life) order(m machine) order {
	return order{
		pool: l.pool, zone: fmt.Sprint("zone-", l.random.IntN(3)), instanceType: fmt.Sprint("type-", l.random.IntN(2)),
		image: fmt.Sprint("image-", int(time.Since(l.began)/rolloutEvery)), machine: m,
	}
}

// node gets one node to join, through whatever an ordinary day brings.
func (l life) node() string {
	switch chance := l.random.IntN(100); {
	case l.pool == "gpu":
		name := l.launch(l.order(machine{installing: true}))
		time.Sleep(l.between(4*time.Minute, 14*time.Minute))
		l.join(name)
		return name
	case l.pool == "spot" && chance < 25:
		l.missCapacity(l.order(machine{}))
		time.Sleep(l.between(5*time.Second, time.Minute))
		return l.node()
	case l.pool == "spot" && chance < 32:
		name := l.launch(l.order(machine{evicted: true}))
		time.Sleep(l.between(time.Minute, 4*time.Minute))
		l.remove(name)
		return l.node()
	case chance > 90:
		// A slow boot, caught while the API server's load balancer does not answer yet.
		name := l.launch(l.order(refused))
		time.Sleep(l.between(2*time.Minute, 4*time.Minute))
		l.join(name)
		return name
	default:
		return l.healthy(l.order(machine{}))
	}
}

func (l life) live(span time.Duration) {
	for time.Since(l.began) < span {
		name := l.node()
		untilRollout := rolloutEvery - time.Since(l.began)%rolloutEvery
		if untilConsolidated := l.between(20*time.Minute, 6*time.Hour); untilConsolidated < untilRollout {
			time.Sleep(untilConsolidated)
		} else {
			time.Sleep(untilRollout)
			l.markDrifted(name, "ImageDrift")
		}
		l.remove(name)
	}
}

func TestAnOrdinaryWeekWarnsNobodyAndNeverBrakes(t *testing.T) {
	skipIfShort(t)
	const week = 7 * 24 * time.Hour
	simulate(t, withBrake, func(r *rig) {
		r.wantNoChanges()
		for _, name := range []string{"spot", "general", "gpu"} {
			optedIn := pool(name)
			optedIn.Annotations = map[string]string{v1alpha1.AnnotationAutoBrake: "true"}
			r.must(r.api.Create(t.Context(), optedIn))
		}
		var lives sync.WaitGroup
		began := time.Now()
		for i, pool := range []string{"spot", "spot", "spot", "spot", "spot", "spot", "general", "general", "general", "gpu", "gpu", "gpu"} {
			lives.Go(func() { life{r, rand.New(rand.NewPCG(1, uint64(i))), pool, began}.live(week) })
		}
		for time.Since(began) < week {
			if time.Sleep(time.Minute); r.alerting() || r.metric("stuck_claims", "reason=EvidenceUnavailable") > 0 {
				t.Errorf("an alert would fire after %v", time.Since(began))
				break
			}
		}
		lives.Wait()
		r.wait(37 * time.Hour)
		r.wantNothingHeld("entries", "cohorts")

		onClaims, onPools := r.events("NodeClaim"), r.events("NodePool")
		t.Logf("%d claims, %d commands; events on claims %v, on pools %v", r.serial.Load(), len(r.cloud.sent()), onClaims, onPools)
		for _, events := range []map[string]int{onClaims, onPools} {
			for event, n := range events {
				if strings.HasPrefix(event, "Warning") || strings.Contains(event, "Brake") {
					t.Errorf("%d times: %s", n, event)
				}
			}
		}
		// The week has to have put the controller to the test.
		if onClaims["Normal InstanceNotRunning"] == 0 || onClaims["Normal Undetermined"] == 0 || onPools["Normal IncidentResolved"] == 0 {
			t.Error("there was no eviction, no very slow node or no capacity miss")
		}
	})
}
