package scheduling

import (
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
)

// ration is a token bucket for commands that cannot be recorded. It holds a tenth of the hourly limit, and gains the rest
// in an hour. It starts empty, so that no series of leaders gets more in an hour than the limit, though none knows of the others.
type ration struct {
	size     int
	interval time.Duration
	// emptyAt is when it was empty, had it no cap.
	emptyAt time.Time
}

func newRation(perHour int, now time.Time) ration {
	size := (perHour + 9) / 10
	return ration{size: size, interval: max(time.Hour/time.Duration(max(perHour-size, 1)), time.Nanosecond), emptyAt: now}
}

func (r *ration) left(now time.Time) int { return min(r.size, int(now.Sub(r.emptyAt)/r.interval)) }

func (r *ration) take(now time.Time) bool {
	if r.left(now) == 0 {
		return false
	}
	r.emptyAt = times.Later(r.emptyAt, now.Add(-time.Duration(r.size)*r.interval)).Add(r.interval)
	return true
}

func (r *ration) refund() { r.emptyAt = r.emptyAt.Add(-r.interval) }
