package jointime

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
)

// startWait is the longest that anything waits for the stored times.
const startWait = 5 * time.Second

// Learner holds the joins of every pool.
type Learner struct {
	metrics *metrics.Metrics
	// started is closed once the existing claims are in, and the stored times have been asked for.
	started   chan struct{}
	markStart func()

	mu    sync.Mutex
	pools map[string]*history
	// changed is whether the pools differ from what was last stored.
	changed bool
}

// NewLearner returns a Learner that knows no pool. It needs a running Store.
func NewLearner(m *metrics.Metrics) *Learner {
	started := make(chan struct{})
	return &Learner{metrics: m, started: started, markStart: sync.OnceFunc(func() { close(started) }), pools: map[string]*history{}}
}

// Usual is how long a pool's nodes usually take. A nil Learner has learned nothing.
// Just after a start it waits for the stored times, so that a new leader does not take a slow pool's machines for stuck.
func (l *Learner) Usual(ctx context.Context, pool string) Usual {
	if l == nil {
		return Usual{}
	}
	select {
	case <-l.started:
	case <-ctx.Done():
	case <-time.After(startWait):
		l.markStart()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if h := l.pools[pool]; h != nil {
		return h.settle()
	}
	return Usual{}
}

// Observer reads a join off a change to an object. was is nil for an object that is seen for the first time.
// isNew means that this change is the registration.
type Observer func(was, is client.Object) (join Join, isNew, ok bool)

// Handler learns from the watch of one kind of object.
func (l *Learner) Handler(observe Observer) handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	learn := func(was, is client.Object, replayed bool) {
		join, isNew, ok := observe(was, is)
		if !ok {
			return
		}
		if isNew && !replayed {
			l.metrics.JoinDuration.WithLabelValues(join.Pool).Observe(max(0, join.Registered.Sub(join.Launched).Seconds()))
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.changed = l.history(join.Pool).addJoin(join) || l.changed
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, _ queue) { learn(nil, e.Object, e.IsInInitialList) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, _ queue) { learn(e.ObjectOld, e.ObjectNew, false) },
	}
}

func (l *Learner) history(pool string) *history {
	if l.pools[pool] == nil {
		l.pools[pool] = &history{}
	}
	return l.pools[pool]
}

func (l *Learner) restore(stored map[string][]sample) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for pool, samples := range stored {
		for _, s := range samples {
			l.history(pool).add(s)
		}
	}
}

// learned returns the usual time of each pool that has one, and whether there is something to store.
func (l *Learner) learned() (usual map[string]Usual, changed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	usual = map[string]Usual{}
	for pool, h := range l.pools {
		if u := h.settle(); u.Register > 0 || u.Ready > 0 {
			usual[pool] = u
		}
	}
	return usual, l.changed
}

// save calls write with the text to store, without the lock.
func (l *Learner) save(write func(text []byte) error) error {
	l.mu.Lock()
	text, err := encode(l.pools)
	l.changed = false
	l.mu.Unlock()
	if err == nil {
		err = write(text)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.changed = l.changed || err != nil
	return err
}

// idleSince lists the pools in which no node has joined since a time.
func (l *Learner) idleSince(at time.Time) (pools []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for pool, h := range l.pools {
		if h.joinedLast() < at.Unix() {
			pools = append(pools, pool)
		}
	}
	return pools
}

func (l *Learner) forget(pool string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.pools, pool)
	l.changed = true
}
