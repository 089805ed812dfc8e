package paging

import (
	"slices"
	"testing"
	"time"
)

func (o Outage) paged(page *Page) Outage {
	o.Page = page
	return o
}

// Zone a was paged for at minute 3. Claims of zone b get their verdict at minute 40, when a node has joined.
func TestAnOutageSpreadsOnlyToWhatWasLaunchedWhileNodesJoined(t *testing.T) {
	inZoneB := func(launched int) []*Claim {
		claims := failing(2, Permanent, launched, 40)
		for i := range claims {
			claims[i].Zone = "b"
		}
		return claims
	}
	for name, test := range map[string]struct {
		launched int
		joins    []Join
		spread   bool
	}{
		"launched before the pool healed":      {30, joining(1, "a", 36), false},
		"launched before any zone worked":      {30, joining(1, "c", 36), false},
		"launched with the node that joined":   {35, joining(1, "c", 36), true},
		"launched after another zone worked":   {30, joining(1, "c", 10), true},
		"launched between two nodes that join": {30, slices.Concat(joining(1, "c", 36), joining(1, "c", 10)), true},
	} {
		first := failing(2, Permanent, 0, 3)
		before := outageAt(3, nil, first)
		page := before.NewPage(before.Due(), Began)
		due, why := outageAt(40, test.joins, first, inZoneB(test.launched)).paged(page).Again(time.Time{})
		if got := len(due) > 0 && why == Spread; got != test.spread {
			t.Errorf("%s: it has spread: %v, want %v", name, got, test.spread)
		}
	}
}

// A node joins that was launched just before or after a claim. The page has that claim's zone and its type, though not together.
func TestAFailureInAZoneAndOfATypeThatWerePagedForIsNoSpread(t *testing.T) {
	for _, after := range []time.Duration{5 * time.Second, -5 * time.Second} {
		first, last := failing(2, Permanent, 0, 3), failing(1, Permanent, 30, 34)
		first[0].Location, first[1].Location, last[0].Location = Location{"a", "small"}, Location{"b", "large"}, Location{"a", "large"}
		before := outageAt(3, nil, first)
		page := before.NewPage(before.Due(), Began)
		healed := Join{Location: last[0].Location, Launched: minute(30).Add(after), Registered: minute(32), Ready: minute(32)}
		if due, why := outageAt(34, []Join{healed}, first, last).paged(page).Again(time.Time{}); len(due) > 0 {
			t.Errorf("with a node launched %v after it, it pages again: %s", after, why)
		}
	}
}

// A person has three failures of one zone and type in hand. A node of another zone then shows that the fault is the zone's.
func TestAnAcknowledgedZoneDoesNotPageAgainForAnotherOfItsTypes(t *testing.T) {
	for zone, spread := range map[string]bool{"a": false, "c": true} {
		first, last := failing(3, Permanent, 0, 3), failing(1, Permanent, 30, 40)
		for i := range first {
			first[i].InstanceType = "small"
		}
		last[0].Location = Location{zone, "large"}
		before := outageAt(3, nil, first)
		page := before.NewPage(before.Due(), Began)
		due, why := outageAt(40, joining(1, "b", 36), first, last).paged(page).Again(minute(5))
		if got := len(due) > 0 && why == Spread; got != spread {
			t.Errorf("to zone %s, it has spread: %v, want %v", zone, got, spread)
		}
	}
}
