package paging

import (
	"testing"
	"time"
)

// Each condition is met at its edge, and missed just short of it.
func TestStalled(t *testing.T) {
	three := failing(3, Final, 10, 12)
	joined := func(zone string, launched time.Time, at int) []Join {
		return []Join{{Location: Location{Zone: zone}, Launched: launched, Registered: minute(at), Ready: minute(at)}}
	}
	for name, test := range map[string]struct {
		Outage
		after, want int
	}{
		"three":                              {outageAt(12, nil, three), 0, 3},
		"two":                                {outageAt(12, nil, three[:2]), 0, 0},
		"two, and capacity misses":           {outageAt(25, nil, three[:2], failing(9, Replaceable, 10, 25)), 0, 0},
		"two, and one deleted unread":        {outageAt(15, nil, three[:2], gone(failing(1, Unjudged, 10, 15))), 0, 3},
		"three that may heal, at 6 min":      {outageAt(16, nil, failing(3, MayHeal, 10, 16)), 0, 0},
		"three that may heal, at 7 min":      {outageAt(17, nil, failing(3, MayHeal, 10, 17)), 0, 3},
		"last seen 15 min ago":               {outageAt(27, nil, three), 0, 3},
		"last seen 16 min ago":               {outageAt(28, nil, three), 0, 0},
		"launched at the release":            {outageAt(12, nil, three), 10, 3},
		"launched before the release":        {outageAt(12, nil, three), 11, 0},
		"one of their burst waits, at 6 min": {outageAt(16, nil, three, waiting(1, 10, 16)), 0, 0},
		"one of their burst waits, at 7 min": {outageAt(17, nil, three, waiting(1, 10, 17)), 0, 3},
		"a later one waits":                  {outageAt(12, nil, three, waiting(1, 11, 12)), 0, 3},
		"an older claim joined before":       {outageAt(12, joined("a", minute(9), 11), three), 0, 3},
		"one joined before in another zone":  {outageAt(12, joined("b", minute(9), 11), three), 0, 0},
		"an older claim joined since":        {outageAt(12, joined("a", minute(9), 12), three), 0, 0},
		"one of their burst joined before":   {outageAt(12, joined("a", minute(10).Add(-sameBurst), 11), three), 0, 0},
	} {
		if got := len(test.paged(&Page{Since: minute(10)}).Stalled(minute(test.after), nil)); got != test.want {
			t.Errorf("%s: %d failures show an outage, want %d", name, got, test.want)
		}
	}
}
