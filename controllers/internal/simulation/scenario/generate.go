package scenario

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/simulation/oracle"
)

const (
	// The main pool always has the outage. The batch pool has pods of its own, and the spare one is the fallback.
	mainPool, batchPool, sparePool = "main", "batch", "spare"

	// warmUp is for the nodes that give a pool its history, and aftermath for the outage to end and its alert to clear.
	warmUp, aftermath = 20 * time.Minute, time.Hour
	roomy             = 1000
)

type generator struct {
	*Scenario
	*rand.Rand
	// outage is from the first fault's start to the last one's end.
	outage oracle.Span
	hourly bool
}

// Generate returns the same scenario for the same seed.
func Generate(seed uint64) *Scenario {
	g := generator{Scenario: &Scenario{DeleteAfter: oracle.Never, AckAfter: oracle.Never}, Rand: rand.New(rand.NewPCG(seed, 0))}
	g.hourly, g.AutoBrake, g.UnreadyCanaries = g.chance(12), g.chance(85), g.chance(20)
	g.addPool(Pool{Name: mainPool, Usual: g.usual()})
	if g.chance(25) {
		g.addPool(Pool{Name: batchPool, Usual: g.usual(), Tainted: true})
	}
	g.addFaults()
	g.addFallback()
	g.addDemand()
	g.addPeople()
	slices.SortStableFunc(g.Pods, func(a, b Pod) int { return cmp.Compare(a.Arrives, b.Arrives) })
	for i := range g.Pods {
		g.Pods[i].Name = fmt.Sprint("p", i)
	}
	return g.Scenario
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

// minutes draws a time in whole seconds.
func (g *generator) minutes(least, most float64) time.Duration {
	return time.Duration((least + g.Float64()*(most-least)) * float64(time.Minute)).Round(time.Second)
}

func (g *generator) within(s oracle.Span) time.Duration {
	return g.minutes(s.From.Minutes(), s.To.Minutes())
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

func (g *generator) usual() time.Duration {
	return pick(g, 45*time.Second, g.minutes(0.75, 1.75), g.minutes(0.75, 1.75), g.minutes(2, 6), g.minutes(7, 11))
}

func (g *generator) cause() Cause { return pick(g, slices.Concat(healing, dooming)...) }

func (g *generator) narrowPlace() oracle.Place {
	return pick(g, oracle.Place{Zone: pick(g, Zones...)}, oracle.Place{Type: pick(g, Types...)})
}

// addPool gives most pools a history, and returns how many nodes that takes.
func (g *generator) addPool(p Pool) (nodes int) {
	if p.MaxNodes = roomy; p.Usual > 2*time.Minute && g.chance(40) {
		p.Shows = pick(g, Refused, Unapproved)
	}
	g.Pools = append(g.Pools, p)
	nodes = pick(g, 0, 1, 3, 3, 4, 5)
	for range nodes {
		g.addPod(Pod{Pool: p.Name, Arrives: g.minutes(0.1, 4), Patience: oracle.Never, Runs: oracle.Never})
	}
	return nodes
}

func (g *generator) addPod(p Pod) {
	p.Pace, p.FirstZone = 2*g.Float64()-1, g.IntN(len(Zones))
	g.Pods = append(g.Pods, p)
}

func (g *generator) addFaults() {
	first := Fault{Pools: []string{mainPool}, Cause: g.cause(), ChangesAt: oracle.Never}
	if g.chance(45) {
		first.Place = g.narrowPlace()
	}
	if len(g.Pools) > 1 && g.chance(50) {
		first.Pools = append(first.Pools, batchPool)
	}
	first.From = warmUp + g.minutes(0, 15)
	g.outage = first.Span
	add := func(f Fault, from, lasts time.Duration) *Fault {
		f.Span = oracle.Span{From: from, To: from + lasts}
		g.Faults, g.outage.To = append(g.Faults, &f), max(g.outage.To, f.To)
		return &f
	}
	switch shape := g.IntN(100); {
	case g.hourly:
		g.complicate(add(first, first.From, g.minutes(200, 400)))
	case shape < 18:
		// Blips, of which most harm no claim for good.
		for range 1 + g.IntN(3) {
			first.Cause = pick(g, g.cause(), pick(g, healing...), pick(g, OverQuota, SoldOut, Refused))
			first.From = add(first, first.From, g.minutes(1, 4)).To + g.minutes(8, 30)
		}
	case shape < 33:
		// A fault that flaps, or comes back much later.
		for range 2 + g.IntN(2) {
			first.From = add(first, first.From, g.minutes(6, 35)).To + pick(g, g.minutes(3, 20), g.minutes(3, 20), g.minutes(50, 70))
		}
	case shape < 48:
		add(first, first.From, g.minutes(6, 25))
	default:
		g.complicate(add(first, first.From, g.minutes(40, 130)))
	}
	if g.End = g.outage.To + aftermath; g.chance(30) {
		g.Fixes = append(g.Fixes, Fix{At: g.outage.To, Pool: mainPool, Image: g.chance(50)})
	}
}

// complicate lets a long fault change its cause, spread, and outlive fixes.
func (g *generator) complicate(f *Fault) {
	if g.chance(35) {
		f.Then, f.ChangesAt = g.cause(), g.within(f.Span)
	}
	for g.chance(25) {
		g.Fixes = append(g.Fixes, Fix{At: g.within(f.Span), Pool: mainPool, Image: g.chance(50)})
	}
	if f.Place == (oracle.Place{}) && len(g.Pools) == len(f.Pools) || g.chance(45) {
		return
	}
	wider := Fault{Pools: f.Pools, Cause: pick(g, f.Cause, g.cause()), ChangesAt: oracle.Never}
	switch {
	case f.Place == oracle.Place{}:
		wider.Pools = []string{batchPool}
	case f.Zone != "" && g.chance(30):
		wider.Zone = Zones[(slices.Index(Zones, f.Zone)+1)%len(Zones)]
	}
	wider.From = f.To - (f.To-f.From)/4
	f.To = wider.From + max(g.minutes(30, 60), f.To-wider.From)
	wider.To, g.outage.To = f.To, f.To
	g.Faults = append(g.Faults, &wider)
}

func (g *generator) addFallback() {
	spare := Pool{Name: sparePool, Usual: pick(g, g.Pools[0].Usual, g.minutes(0.75, 1.5))}
	switch pick(g, "none", "none", "working", "working", "working", "working", "slow", "failing", "full", "unfit") {
	case "working":
		g.addPool(spare)
	case "slow":
		spare.Usual = g.minutes(5, 11)
		g.addPool(spare)
	case "failing":
		g.addPool(spare)
		if g.chance(50) {
			g.Faults[0].Pools = append(slices.Clone(g.Faults[0].Pools), sparePool)
			return
		}
		own := Fault{Pools: []string{sparePool}, Cause: g.cause(), ChangesAt: oracle.Never}
		own.Span = oracle.Span{From: pick(g, 0, g.within(g.outage)), To: oracle.Never}
		// These two would stall every pool for the whole run.
		if own.Cause == NeverLaunched || own.Cause == OverQuota {
			own.Cause = Refused
		}
		g.Faults = append(g.Faults, &own)
	case "full":
		nodes := g.addPool(spare)
		g.Pools[len(g.Pools)-1].MaxNodes = nodes + g.IntN(3)
	case "unfit":
		if spare.Tainted = g.chance(50); !spare.Tainted {
			spare.Place = g.narrowPlace()
		}
		g.addPool(spare)
	}
}

// addDemand adds the pods that meet the outage, and often others that go on beside them and after it.
func (g *generator) addDemand() {
	first := g.Faults[0]
	for _, pool := range g.Pools {
		if pool.Name == sparePool {
			continue
		}
		like := Pod{Patience: pick(g, oracle.Never, oracle.Never, g.minutes(10, 45)), Runs: pick(g, oracle.Never, g.minutes(10, 30))}
		if pool.Tainted || g.chance(15) {
			like.Pool = pool.Name
		}
		other := like
		if g.chance(75) {
			like.Place = first.Place
		}
		switch {
		case g.hourly:
			like.Patience, like.Runs = 10*time.Minute+pool.Usual, 10*time.Minute
			g.addStream(like, time.Hour)
		case g.chance(35):
			g.addStream(like, max(g.minutes(3, 25), g.End/14))
		default:
			for _, f := range g.Faults {
				if f.To != oracle.Never {
					g.addBurst(like, f.From+g.minutes(0, min(3, (f.To-f.From).Minutes()/2)), pick(g, 1, 2, 3, 4, 6))
				}
				like.Place = pick(g, like.Place, like.Place, oracle.Place{})
			}
		}
		if first.Place != (oracle.Place{}) || g.chance(50) {
			other.Place = pick(g, oracle.Place{}, g.narrowPlace(), g.placeOutside(first.Place))
			other.Pool = pick(g, other.Pool, other.Pool, other.Pool, pool.Name)
			g.addStream(other, max(g.minutes(8, 40), g.End/10))
		}
		if g.chance(40) {
			g.addBurst(like, g.outage.To+g.minutes(0, 15), 1+g.IntN(3))
		}
	}
}

func (g *generator) placeOutside(p oracle.Place) oracle.Place {
	for {
		if other := g.narrowPlace(); p == (oracle.Place{}) || (other != p && (other.Zone == "") == (p.Zone == "")) {
			return other
		}
	}
}

func (g *generator) addStream(like Pod, every time.Duration) {
	for like.Arrives = warmUp + g.minutes(0, every.Minutes()); like.Arrives < g.End-aftermath/2; like.Arrives += every {
		g.addPod(like)
	}
}

func (g *generator) addBurst(like Pod, at time.Duration, pods int) {
	apart := pick(g, 0, 0, g.minutes(0, 1))
	for i := range pods {
		like.Arrives = at + time.Duration(i)*apart
		g.addPod(like)
	}
}

// addPeople adds what people and their scripts do: they delete claims, acknowledge, and restart the controller.
func (g *generator) addPeople() {
	if g.chance(25) {
		g.DeleteAfter = g.minutes(4, 12)
	}
	if g.chance(40) {
		g.AckAfter, g.AckValue = g.minutes(1, 20), pick(g, "true", "true", "alice", "INC-1234", "false")
	}
	if g.chance(55) {
		return
	}
	for at := g.within(oracle.Span{To: g.outage.To}); at < g.End-15*time.Minute && len(g.Stops) < 4; at += g.minutes(10, 60) {
		stop := Stop{Span: oracle.Span{From: at, To: at}, Crash: g.chance(60)}
		if stop.Crash {
			stop.To += pick(g, 15*time.Second, g.minutes(0.25, 1), g.minutes(2, 8))
		}
		g.Stops = append(g.Stops, stop)
	}
}
