package paging

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func minute(n int) time.Time { return start.Add(time.Duration(n) * time.Minute) }

// failing are claims in zone a that were launched at one minute, and last seen at another. Their pool's nodes usually take 2 minutes.
func failing(n int, kind Kind, launched, seen int) (claims []*Claim) {
	c := Claim{Reason: "Cause", Kind: kind, HasMachine: true, Location: Location{Zone: "a"}, Launched: minute(launched), LateAt: minute(launched + 2), LastSeen: minute(seen)}
	c.FirstSeen, c.LastsAt = c.LateAt, LastsAt(kind, Timing{Launched: c.Launched})
	for range n {
		claims = append(claims, new(c))
	}
	return claims
}

func waiting(n, launched, now int) []*Claim {
	claims := failing(n, Unjudged, launched, now)
	for _, c := range claims {
		c.Reason = ""
	}
	return claims
}

func gone(claims []*Claim) []*Claim {
	for i := range claims {
		claims[i].Gone = true
	}
	return claims
}

// joining are nodes that took a minute.
func joining(n int, zone string, at int) []Join {
	return slices.Repeat([]Join{{Location: Location{Zone: zone}, Launched: minute(at - 1), Registered: minute(at), Ready: minute(at)}}, n)
}

func outageAt(now int, joins []Join, claims ...[]*Claim) Outage {
	o := Outage{Joins: joins, Now: minute(now)}
	for i, c := range slices.Concat(claims...) {
		o.Claims = append(o.Claims, new(*c))
		o.Claims[i].ID = fmt.Sprint(i)
	}
	slices.SortFunc(o.Claims, ByLaunch)
	return o
}

// Each row is met at its edge, and missed just short of it.
func TestTheTable(t *testing.T) {
	twice := func(n int, kind Kind, seen int) []*Claim {
		return append(gone(failing(n, kind, 0, 15)), failing(n, kind, 15, seen)...)
	}
	for name, test := range map[string]struct {
		Outage
		page bool
	}{
		"one permanent among many joins":     {outageAt(5, joining(99, "a", 4), failing(1, Permanent, 0, 5)), true},
		"one permanent, long over":           {outageAt(18, nil, gone(failing(1, Permanent, 0, 2))), false},
		"one permanent, and its replacement": {outageAt(5, joining(1, "a", 4), gone(failing(1, Permanent, 0, 2))), false},
		"a quota":                            {outageAt(2, nil, failing(1, AtLimit, 0, 2)), true},
		"a quota while others boot":          {outageAt(2, nil, failing(1, AtLimit, 0, 2), waiting(1, 0, 2)), false},
		"a quota among joins, at 6 min":      {outageAt(6, joining(9, "a", 1), failing(1, AtLimit, 0, 6)), false},
		"a quota among joins, at 7 min":      {outageAt(7, joining(9, "a", 1), failing(1, AtLimit, 0, 7)), true},
		"three final, three joins":           {outageAt(2, joining(3, "a", 1), failing(3, Final, 0, 2)), true},
		"three final, four joins":            {outageAt(2, joining(4, "a", 1), failing(3, Final, 0, 2)), false},
		"three final, four waiting":          {outageAt(2, nil, failing(3, Final, 0, 2), waiting(4, 0, 2)), false},
		"three final, four just made":        {outageAt(2, nil, failing(3, Final, 0, 2), waiting(4, 1, 2)), true},
		"two final":                          {outageAt(6, nil, failing(2, Final, 0, 6)), false},
		"two that may heal, at 7 min":        {outageAt(7, nil, failing(2, MayHeal, 0, 7)), true},
		"many that may heal, at 6 min":       {outageAt(6, nil, failing(99, MayHeal, 0, 6)), false},
		"one old and many young":             {outageAt(9, nil, failing(1, MayHeal, 0, 9), failing(9, MayHeal, 6, 9)), false},
		"as many later nodes have joined":    {outageAt(12, joining(5, "b", 4), failing(5, MayHeal, 0, 12)), false},
		"fewer later nodes have joined":      {outageAt(12, joining(4, "b", 4), failing(5, MayHeal, 0, 12)), true},
		"three full disks":                   {outageAt(7, nil, failing(3, PerMachine, 0, 7)), true},
		"two full disks":                     {outageAt(15, nil, failing(2, PerMachine, 0, 15)), false},
		"two full disks and another cause":   {outageAt(7, nil, failing(2, PerMachine, 0, 7), failing(1, MayHeal, 0, 7)), true},
		"misses for 10 min":                  {outageAt(10, nil, failing(3, Replaceable, 0, 10)), true},
		"misses for 9 min":                   {outageAt(9, nil, failing(3, Replaceable, 0, 9)), false},
		"misses with one join":               {outageAt(10, joining(1, "b", 5), failing(99, Replaceable, 0, 10)), false},
		"a zone for 22 min":                  {outageAt(22, joining(99, "b", 16), twice(1, MayHeal, 22)), true},
		"a zone for 19 min":                  {outageAt(19, joining(99, "b", 16), twice(1, Final, 19)), false},
		"a zone that has a join":             {outageAt(22, joining(3, "a", 16), twice(1, MayHeal, 22)), false},
		"a quarter for 30 min":               {outageAt(30, joining(18, "a", 16), twice(3, MayHeal, 30)), true},
		"under a quarter":                    {outageAt(30, joining(19, "a", 16), twice(3, MayHeal, 30)), false},
		"one alone for 30 min":               {outageAt(30, nil, failing(1, SlowStart, 0, 30)), true},
		"one alone for 29 min":               {outageAt(29, nil, failing(1, SlowStart, 0, 29)), false},
		"an outage after a stray and joins":  {outageAt(17, joining(99, "a", 5), failing(1, MayHeal, 0, 15), failing(4, MayHeal, 10, 17)), true},
	} {
		if got := len(test.inTable(false)) > 0; got != test.page {
			t.Errorf("%s: it pages: %v, want %v", name, got, test.page)
		}
	}
}

func TestAJoinNeverCausesAPage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	kinds, pages := []Kind{AtLimit, Final, MayHeal, SlowStart, PerMachine, Replaceable, Unjudged}, 0
	for range 2000 {
		var claims [][]*Claim
		for range random.IntN(5) {
			launched := random.IntN(40)
			claims = append(claims, failing(1+random.IntN(2), kinds[random.IntN(len(kinds))], launched, min(40, launched+random.IntN(16))))
		}
		o := outageAt(40, nil, claims...)
		before := len(o.Due()) > 0
		if o.Joins = joining(1+random.IntN(4), "a", random.IntN(40)); len(o.Due()) > 0 && !before {
			t.Fatalf("it pages only with its joins: %+v", o)
		} else if before {
			pages++
		}
	}
	if pages < 200 || pages > 1800 {
		t.Errorf("%d of 2000 page, so the property says little", pages)
	}
}

func TestTheManualHasEachRow(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/alerting.md")
	if err != nil {
		t.Fatal(err)
	}
	words := map[Kind]string{
		Permanent: "permanent", AtLimit: "at a limit", Final: "final", MayHeal: "may heal", SlowStart: "slow start", PerMachine: "per machine", Replaceable: "replaceable",
	}
	shares := map[int]string{0: "any", 25: "a quarter", 50: "half", 100: "all"}
	for _, r := range table {
		var kinds []string
		for _, kind := range r.kinds {
			kinds = append(kinds, words[kind])
		}
		share, wait := shares[r.percent], "at once"
		if r.perLocation {
			share += ", in one zone or instance type"
		}
		if r.wait > 0 {
			wait = fmt.Sprintf("%.0f min", r.wait.Minutes())
		} else if r.lasted {
			wait = fmt.Sprintf("%.0f min", healsWithin.Minutes())
		}
		if row := fmt.Sprintf("| %s | %d | %s | %s |", strings.Join(kinds, ", "), r.claims, share, wait); !strings.Contains(string(manual), row) {
			t.Errorf("the table lacks: %s", row)
		}
	}
}
