package simulation

import (
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/simulation/oracle"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/simulation/scenario"
)

const quickOutages = 60

var (
	outageCount = flag.Uint64("outages", quickOutages, "how many generated outages to play")
	firstOutage = flag.Uint64("first-outage", 0, "the seed of the first generated outage")
)

// TestGeneratedOutages checks the four invariants of docs/alerting.md on outages that nobody wrote by hand.
func TestGeneratedOutages(t *testing.T) {
	count := *outageCount
	if testing.Short() {
		count = 3
	}
	// A run makes much garbage and keeps little, so this saves a fifth of its time.
	gcPercent := debug.SetGCPercent(800)
	t.Cleanup(func() { debug.SetGCPercent(gcPercent) })
	var mu sync.Mutex
	verdicts := map[uint64]oracle.Verdict{}
	t.Cleanup(func() { summarizeVerdicts(t, verdicts) })
	for seed := *firstOutage; seed < *firstOutage+count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			verdict := judgeScenario(t, scenario.Generate(seed))
			mu.Lock()
			defer mu.Unlock()
			verdicts[seed] = verdict
		})
	}
}

func TestAnAlertEndsInRareOutages(t *testing.T) {
	for name, seed := range map[string]uint64{
		"a second wave moves from zone to zone":           935,
		"a late node joins the last zone that had failed": 962,
		"the brake moved the pods that needed one type":   1593,
		"the brake moved the pods that needed one zone":   1888,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			judgeScenario(t, scenario.Generate(seed))
		})
	}
}

func judgeScenario(t *testing.T, s *scenario.Scenario) oracle.Verdict {
	run := playScenario(t, s, s.AutoBrake)
	var unbraked *oracle.Trace
	if slices.ContainsFunc(run.Pools, func(p *oracle.Pool) bool {
		return len(p.Braked) > 0 || slices.ContainsFunc(p.Claims, func(c *oracle.Claim) bool { return c.Pod == "" })
	}) {
		unbraked = playScenario(t, s, false)
	}
	verdict := oracle.Judge(run, unbraked)
	for _, invariant := range oracle.Invariants {
		if breach := verdict.Broken[invariant]; breach != "" {
			t.Errorf("%s: %s", invariant, breach)
		}
	}
	if t.Failed() || *outageCount == 1 {
		if t.Logf("\n%v%s", s, run.Timeline()); unbraked != nil {
			t.Logf("without the brake:\n%s", unbraked.Timeline())
		}
	}
	return verdict
}

func summarizeVerdicts(t *testing.T, verdicts map[uint64]oracle.Verdict) {
	for _, invariant := range oracle.Invariants {
		tested, broken := 0, []uint64{}
		for seed, verdict := range verdicts {
			if verdict.Tested[invariant] {
				tested++
			}
			if verdict.Broken[invariant] != "" {
				broken = append(broken, seed)
			}
		}
		slices.Sort(broken)
		t.Logf("%-7s was put to the test by %d of %d seeds, and broken by %d: %v", invariant, tested, len(verdicts), len(broken), broken)
		if tested == 0 && len(verdicts) >= quickOutages {
			t.Errorf("no seed puts %s to the test", invariant)
		}
	}
	unforeseeable := 0
	for _, verdict := range verdicts {
		unforeseeable += verdict.Unforeseeable
	}
	t.Logf("%d pods were delayed by a brake in a way that no controller could foresee", unforeseeable)
}
