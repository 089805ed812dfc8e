package paging

import (
	"slices"
	"testing"
)

func TestUnheard(t *testing.T) {
	hourly := func(waits ...int) (claims []*Claim) {
		for hour, wait := range waits {
			claims = append(claims, gone(failing(1, Unjudged, 60*hour, 60*hour+wait))...)
		}
		return claims
	}
	// Capacity misses in zone a, every 3 minutes for half an hour.
	misses := func(pinned bool) (claims []*Claim) {
		for at := 0; at <= 30; at += 3 {
			claims = append(claims, gone(failing(1, Replaceable, at, at))...)
			if pinned {
				claims[len(claims)-1].Pin.Zone = "a"
			}
		}
		return claims
	}
	var atOnceElsewhere []Join
	for at := 0; at <= 30; at += 3 {
		atOnceElsewhere = append(atOnceElsewhere, joining(1, "b", at+1)...)
	}
	for name, test := range map[string]struct {
		Outage
		page bool
	}{
		"20 minutes in three hours":               {outageAt(126, nil, hourly(10, 10, 6)), true},
		"19 minutes in three hours":               {outageAt(125, nil, hourly(10, 10, 5)), false},
		"a join in their zone starts afresh":      {outageAt(130, joining(1, "a", 30), hourly(10, 10, 10)), false},
		"a join in another zone does not":         {outageAt(130, joining(1, "b", 30), hourly(10, 10, 10)), true},
		"many at once wait no longer than one":    {outageAt(15, nil, failing(99, MayHeal, 0, 15)), false},
		"a claim with no verdict yet counts":      {outageAt(69, nil, hourly(15), waiting(1, 60, 69)), true},
		"two strays whose replacements joined":    {outageAt(80, slices.Concat(joining(1, "b", 16), joining(1, "b", 76)), hourly(15, 15)), false},
		"three are no chance":                     {outageAt(140, slices.Concat(joining(1, "b", 16), joining(1, "b", 76)), hourly(15, 15, 15)), true},
		"misses whose replacements join":          {outageAt(31, atOnceElsewhere, misses(false)), false},
		"misses that can go nowhere else":         {outageAt(31, atOnceElsewhere, misses(true)), true},
		"a node that is never ready":              {outageAt(22, nil, failing(1, MayHeal, 0, 22)), true},
		"the same, after a later node has joined": {outageAt(600, joining(1, "a", 5), failing(1, MayHeal, 0, 600)), false},
	} {
		if got := len(test.unheard()) > 0; got != test.page {
			t.Errorf("%s: it pages: %v, want %v", name, got, test.page)
		}
	}
}
