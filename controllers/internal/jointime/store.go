package jointime

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/configmap"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
)

const (
	// Every checkEvery, the joins are stored if a usual time has moved. Other joins wait for saveEvery: a new leader finds most of them on their claims.
	checkEvery = time.Minute
	saveEvery  = 15 * time.Minute
	// keepDeleted is how long after its last join a deleted pool's times are kept, since a pool is often recreated.
	keepDeleted = 24 * time.Hour
	callTimeout = 30 * time.Second
)

// Store keeps a Learner's joins in a ConfigMap. Its controller must have one worker, and the Learner's handlers among its watches.
type Store struct {
	Learner *Learner
	// Client must not read ConfigMaps from a cache.
	Client    client.Client
	Namespace string
	// Deleted reports whether a pool is known not to exist.
	Deleted func(ctx context.Context, pool string) bool

	loaded            bool
	saved             map[string]Usual
	savedAt, prunedAt time.Time
}

// Reconcile reads the ConfigMap once, and from then on keeps it up to date. Learning goes on while it cannot.
func (s *Store) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := s.load(ctx)
	s.Learner.markStart()
	if err == nil {
		err = s.save(ctx)
	}
	if s.Learner.metrics.Observe(metrics.ConfigMap, err) != nil {
		logf.FromContext(ctx).Error(err, "cannot keep the pools' join times", "configMap", configMapName)
	}
	s.prune(ctx)
	return reconcile.Result{RequeueAfter: checkEvery}, nil
}

func (s *Store) load(ctx context.Context) error {
	if s.loaded {
		return nil
	}
	text, err := s.file().Read(ctx)
	if err != nil {
		return err
	}
	pools, err := decode(text)
	if err != nil {
		logf.FromContext(ctx).Error(err, "learning afresh from the claims that exist", "configMap", configMapName)
	}
	s.Learner.restore(pools)
	s.loaded = true
	return nil
}

func (s *Store) save(ctx context.Context) error {
	usual, changed := s.Learner.learned()
	var moved []string
	for pool, now := range usual {
		if was := s.saved[pool]; differ(was.Register, now.Register) || differ(was.Ready, now.Ready) {
			moved = append(moved, pool)
		}
	}
	if !changed || (len(moved) == 0 && time.Since(s.savedAt) < saveEvery) {
		return nil
	}
	if err := s.Learner.save(func(text []byte) error { return s.file().Write(ctx, string(text)) }); err != nil {
		return err
	}
	s.saved, s.savedAt = usual, time.Now()
	for _, pool := range moved {
		logf.FromContext(ctx).Info("learned a pool's usual join time", "pool", pool,
			"register", usual[pool].Register.String(), "ready", usual[pool].Ready.String(), "late", usual[pool].Late().String())
	}
	return nil
}

// differ is true of times that are more than a quarter apart.
func differ(a, b time.Duration) bool { return max(a, b) > min(a, b)*5/4 }

func (s *Store) file() configmap.File {
	return configmap.File{Client: s.Client, Namespace: s.Namespace, Name: configMapName, Key: configMapKey}
}

func (s *Store) prune(ctx context.Context) {
	if time.Since(s.prunedAt) < time.Hour {
		return
	}
	s.prunedAt = time.Now()
	for _, pool := range s.Learner.idleSince(time.Now().Add(-keepDeleted)) {
		if s.Deleted(ctx, pool) {
			s.Learner.forget(pool)
		}
	}
}
