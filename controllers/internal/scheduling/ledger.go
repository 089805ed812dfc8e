package scheduling

import (
	"context"
	"slices"
	"sync"
	"time"

	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/sampling"
)

// syncAgainAfter is the wait before a failed write is tried again, and before one that no command waits for.
const syncAgainAfter = 10 * time.Second

// ledger counts the commands of the last hour, those of earlier leaders included. A command is stored before it is sent,
// so a crash loses none. While the store fails, commands come out of a ration instead.
type ledger struct {
	perHour int
	store   store
	metrics *metrics.Metrics
	// booked asks for a write now, and settled for one later.
	booked, settled signal

	mu sync.Mutex
	// others are the commands of other leaders, as last read.
	others  []time.Time
	own     []*booking
	failing bool
	ration  ration
}

// booking is leave to send one command.
type booking struct {
	// sentBy is the latest that the command goes, or went. It counts for an hour from then.
	sentBy time.Time
	// decided is closed once refusal and rationed are set.
	decided  chan struct{}
	waiting  bool
	refusal  sampling.Limit
	rationed bool
}

func newLedger(options Options) *ledger {
	return &ledger{
		perHour: options.MaxCommandsPerHour, store: newStore(options.Client, options.Namespace), metrics: options.Metrics,
		booked: newSignal(), settled: newSignal(), ration: newRation(options.MaxCommandsPerHour, time.Now()),
	}
}

func (l *ledger) budget() sampling.Budget {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	l.expire(now)
	return sampling.Budget{Spent: len(l.others) + len(l.own), PerHour: l.perHour, Rationed: l.failing, Ration: l.ration.left(now)}
}

func (l *ledger) expire(now time.Time) {
	l.others = slices.DeleteFunc(l.others, func(sentBy time.Time) bool { return !counts(sentBy, now) })
	l.own = slices.DeleteFunc(l.own, func(b *booking) bool { return !counts(b.sentBy, now) })
}

func counts(sentBy, now time.Time) bool { return now.Sub(sentBy) < time.Hour }

// book does not wait. Each booking must be awaited before its command is sent, and settled afterwards.
func (l *ledger) book(commands int) []*booking {
	if commands == 0 {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	batch := make([]*booking, commands)
	for i := range batch {
		batch[i] = &booking{sentBy: time.Now().Add(readTimeout), decided: make(chan struct{}), waiting: true}
	}
	l.own = append(l.own, batch...)
	if l.failing {
		// A store that hangs must not hold up every read.
		l.decide(batch)
	} else {
		l.booked.send()
	}
	return batch
}

// await returns NoLimit once the command may be sent, or else the limit that forbids it.
func (b *booking) await(ctx context.Context) sampling.Limit {
	select {
	case <-b.decided:
		return b.refusal
	case <-ctx.Done():
		return sampling.RationLimit
	}
}

// settle notes that a read has ended, and gives back a command that was not sent after all.
func (l *ledger) settle(b *booking, sent bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if b.sentBy, b.waiting = time.Now(), false; !sent {
		l.drop(b)
	}
	l.settled.send()
}

func (l *ledger) drop(b *booking) {
	l.own = slices.DeleteFunc(l.own, func(other *booking) bool { return other == b })
	if b.rationed {
		b.rationed = false
		l.ration.refund()
	}
}

// keepInSync writes until ctx ends. It calls changed after each try, since the budget may differ then.
func (l *ledger) keepInSync(ctx context.Context, changed func()) {
	for {
		var later <-chan time.Time
		if l.budget().Rationed {
			later = time.After(syncAgainAfter)
		}
		for due := false; !due; {
			select {
			case <-ctx.Done():
				return
			case <-l.settled:
				if later == nil {
					later = time.After(syncAgainAfter)
				}
			case <-l.booked:
				due = true
			case <-later:
				due = true
			}
		}
		l.sync(ctx)
		changed()
	}
}

// sync stores this leader's commands, reads those of the others, and decides the bookings that waited for that.
func (l *ledger) sync(ctx context.Context) {
	l.mu.Lock()
	l.expire(time.Now())
	batch, sentBy := slices.Clone(l.own), make([]time.Time, len(l.own))
	for i, b := range batch {
		sentBy[i] = b.sentBy
	}
	l.mu.Unlock()

	others, wasRead, err := l.store.exchange(ctx, sentBy)
	if ctx.Err() != nil {
		return
	}
	failing := l.metrics.Observe(metrics.ConfigMap, err) != nil

	l.mu.Lock()
	defer l.mu.Unlock()
	if failing && !l.failing {
		logf.FromContext(ctx).Error(err, "cannot count commands for the next leader, so few are sent until that works")
	}
	if l.failing = failing; wasRead {
		l.others = others
	}
	if failing {
		batch = slices.Clone(l.own)
	}
	l.decide(batch)
}

// decide lets the waiting bookings go, or refuses them. Another leader may have spent what their plan counted on.
func (l *ledger) decide(batch []*booking) {
	for _, b := range slices.Backward(batch) {
		if b.waiting && len(l.others)+len(l.own) > l.perHour {
			b.refusal = sampling.HourlyLimit
			l.drop(b)
		}
	}
	for _, b := range batch {
		if !b.waiting {
			continue
		}
		if l.failing && b.refusal == sampling.NoLimit {
			if b.rationed = l.ration.take(time.Now()); !b.rationed {
				b.refusal = sampling.RationLimit
				l.drop(b)
			}
		}
		b.waiting = false
		close(b.decided)
	}
}
