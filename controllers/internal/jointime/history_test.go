package jointime

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

var epoch = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

func joinAt(n, launched, took int) Join {
	at := epoch.Add(time.Duration(launched) * time.Second)
	registered := at.Add(time.Duration(took) * time.Second)
	return Join{UID: types.UID(fmt.Sprint("uid-", n)), Launched: at, Registered: registered, Ready: registered.Add(20 * time.Second)}
}

// hourly makes one burst an hour. A negative time is that of a machine that was diagnosed.
func hourly(bursts ...[]int) (joins []Join) {
	for hour, burst := range bursts {
		for _, took := range burst {
			join := joinAt(len(joins), hour*3600, max(took, -took))
			join.Diagnosed = took < 0
			joins = append(joins, join)
		}
	}
	return joins
}

func TestWhatIsUsual(t *testing.T) {
	fast, times := [][]int{{40, 45, 50}}, func(n int, burst ...int) [][]int { return slices.Repeat([][]int{burst}, n) }
	for name, c := range map[string]struct {
		bursts [][]int
		want   int
	}{
		"two joins are too few":              {times(2, 45), 0},
		"three joins":                        {fast, 50},
		"a straggler in the only burst":      {times(1, 40, 45, 50, 600), 50},
		"two outages":                        {slices.Concat(fast, times(2, 600, 600, 600)), 50},
		"an outage comes first":              {slices.Concat(times(1, 600, 600, 600), fast), 50},
		"only an outage with a known cause":  {times(1, -600, -600, -600), 0},
		"always slow":                        {times(1, 470, 480, 490), 490},
		"always slow, showing an error":      {times(2, -480, -660), 660},
		"one type in the pool is slow":       {times(3, 45, 45, 45, 400), 400},
		"a known fault keeps coming back":    {slices.Repeat([][]int{{45}, {-600}}, 20), 45},
		"slower for good":                    {slices.Concat(times(40, 45), times(3, 300)), 300},
		"an unknown fault keeps coming back": {slices.Repeat([][]int{{45}, {600, 610, 620}}, 20), 45},
		"every burst queues up":              {times(3, 45, 100, 160, 220, 280), 280},
		"slower for good, showing an error":  {slices.Concat(times(40, 45), times(4, -300)), 300},
		"faster for good":                    {slices.Concat(times(40, 480), times(48, 45)), 45},
		"a huge burst is held up":            {slices.Concat(times(5, 45), times(1, slices.Repeat([]int{600}, 2000)...)), 45},
		"repaired after hours":               {times(3, 7200), 0},
	} {
		if got := UsualOf(hourly(c.bursts...)).Register; got != time.Duration(c.want)*time.Second {
			t.Errorf("%s: usual is %v, want %d s", name, got, c.want)
		}
	}
}

// Each machine is judged by those that had joined before its launch.
func TestUnderOnePercentOfHealthyMachinesAreLate(t *testing.T) {
	for shape, seconds := range map[string]func(*rand.Rand) float64{
		"even":        func(dice *rand.Rand) float64 { return 35 + 20*dice.Float64() },
		"exponential": func(dice *rand.Rand) float64 { return 40 + 5*dice.ExpFloat64() },
		"log-normal":  func(dice *rand.Rand) float64 { return 45 * math.Exp(0.15*dice.NormFloat64()) },
		"wide":        func(dice *rand.Rand) float64 { return 45 * math.Exp(0.3*dice.NormFloat64()) },
		"two types": func(dice *rand.Rand) float64 {
			return []float64{45, 45, 45, 45, 300}[dice.IntN(5)] * (0.9 + 0.2*dice.Float64())
		},
	} {
		for demand, launchedAt := range map[string]func(int) int{
			"hourly": func(n int) int { return n * 3600 }, "steady": func(n int) int { return n * 20 }, "bursts": func(n int) int { return n / 50 * 3600 },
		} {
			const machines = 3000
			var h history
			var waiting []Join
			var waits []time.Duration
			dice, late := rand.New(rand.NewPCG(7, 7)), 0
			for n := range machines {
				join := joinAt(n, launchedAt(n), int(seconds(dice)))
				// Once there is a history, it is brought up to date less often, which keeps the test quick.
				if n < 100 || n%10 == 0 {
					waiting = slices.DeleteFunc(waiting, func(w Join) bool { return w.Registered.Before(join.Launched) && h.addJoin(w) })
				}
				waiting = append(waiting, join)
				if wait := h.settle().Late(); wait > 0 {
					if waits = append(waits, wait); join.Registered.Sub(join.Launched) >= wait {
						late++
					}
				}
			}
			slices.Sort(waits)
			t.Logf("%s, %s: %.2f%% late; the wait's median is %v, its 90th percentile %v", shape, demand, 100*float64(late)/machines, waits[len(waits)/2], waits[len(waits)*9/10])
			if late*100 >= machines {
				t.Errorf("%s, %s: %d of %d are late", shape, demand, late, machines)
			}
		}
	}
}

func TestNeitherOrderNorAReplayAfterStoringChangesWhatIsLearned(t *testing.T) {
	for seed := range uint64(30) {
		dice := rand.New(rand.NewPCG(seed, 0))
		var joins []Join
		for n, at := 0, 0; n < 150; n, at = n+1, at+dice.IntN(40) {
			joins = append(joins, joinAt(n, at, 35+dice.IntN(20)+300*(dice.IntN(60)/59)))
		}
		var first, next history
		for _, join := range joins {
			first.addJoin(join)
		}
		want := first.settle()
		text, _ := encode(map[string]*history{"pool": &first})
		stored, err := decode(string(text))
		if err != nil {
			t.Fatal(err)
		}
		next.samples = stored["pool"]
		restored := next.settle()
		dice.Shuffle(len(joins), func(i, j int) { joins[i], joins[j] = joins[j], joins[i] })
		for _, join := range joins {
			next.addJoin(join)
		}
		if want.Ready == 0 || restored != want || next.settle() != want || UsualOf(joins) != want {
			t.Errorf("seed %d: learned %v, restored %v, replayed %v, shuffled %v", seed, want, restored, next.settle(), UsualOf(joins))
		}
	}
}

func TestStoredJoinsFitAConfigMap(t *testing.T) {
	var full history
	for n := range maxJoins {
		join := joinAt(n, n/10*7200, 3000)
		join.Diagnosed, join.InstanceType = true, "Standard_D4s_v5"
		full.addJoin(join)
	}
	pools := map[string]*history{}
	for n := range maxStoredPools + 100 {
		pools[fmt.Sprintf("%s/%0253d", strings.Repeat("n", 63), n)] = &full
	}
	text, err := encode(pools)
	stored, _ := decode(string(text))
	if err != nil || len(text) > 950_000 || len(stored) != maxStoredPools {
		t.Fatalf("%d pools take %d bytes: %v", len(stored), len(text), err)
	}
	for _, samples := range stored {
		if usual := (&history{samples: samples}).settle(); usual.Register != 3000*time.Second {
			t.Fatalf("what is stored of a pool shows %v", usual)
		}
	}
}

// This text is what a release has stored. It never changes.
func TestStoredJoinsOpen(t *testing.T) {
	stored, err := decode(`{"web":[[7,1772323200,44,61,0,512],[9,1772323260,45,0,0,512],[10,1772326800,90,110,3,77]]}`)
	h := history{samples: stored["web"]}
	if !slices.Contains(h.samples, sample{10, 77, 1772326800, step{90, true}, step{110, true}}) || len(h.samples) != 3 || err != nil {
		t.Errorf("read %v, %v", h.samples, err)
	}
}
