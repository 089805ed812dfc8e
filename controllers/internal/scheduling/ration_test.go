package scheduling

import (
	"testing"
	"time"
)

func TestNoSeriesOfLeadersGetsMoreFromTheRationThanTheLimit(t *testing.T) {
	start := time.Unix(0, 0)
	for _, perHour := range []int{1, 6, 120, 1000} {
		for _, leaderLasts := range []time.Duration{time.Minute, 7 * time.Minute, 24 * time.Hour} {
			var r ration
			var sent []time.Time
			most := 0
			for elapsed := time.Duration(0); elapsed < 6*time.Hour; elapsed += time.Second {
				now := start.Add(elapsed)
				if elapsed%leaderLasts == 0 {
					r = newRation(perHour, now)
				}
				// The quiet hours let it save up.
				for elapsed > 3*time.Hour && r.take(now) {
					for sent = append(sent, now); !counts(sent[0], now); {
						sent = sent[1:]
					}
					most = max(most, len(sent))
				}
			}
			if most > perHour || (leaderLasts > time.Hour && most < perHour*8/10) {
				t.Errorf("with a limit of %d and a new leader every %v, %d commands go in an hour", perHour, leaderLasts, most)
			}
		}
	}
}
