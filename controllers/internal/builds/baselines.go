package builds

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/configmap"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/trigger"
)

const (
	// maxBaselines keeps the ConfigMap well under its size limit.
	maxBaselines = 1000
	callTimeout  = 10 * time.Second
)

// Baselines are the builds of the claims that last became ready, by owner.
// They are kept in a ConfigMap, because the claim itself may be long gone when the next one fails.
type Baselines struct {
	// Changes is the source of its controller.
	Changes trigger.Source
	file    configmap.File
	metrics *metrics.Metrics
	// tried is closed by markTried, after the first try to read the ConfigMap.
	tried     chan struct{}
	markTried func()

	mu      sync.Mutex
	byOwner map[string]Seen
}

// NewBaselines returns Baselines. The client must not read ConfigMaps from a cache.
func NewBaselines(c client.Client, namespace string, m *metrics.Metrics) *Baselines {
	b := &Baselines{
		file:    configmap.File{Client: c, Namespace: namespace, Name: "nodeclaim-doctor-last-joined", Key: "pools.json"},
		metrics: m, tried: make(chan struct{}), byOwner: map[string]Seen{},
	}
	b.markTried = sync.OnceFunc(func() { close(b.tried) })
	b.Changes.Add(client.ObjectKey{}, 0)
	return b
}

// Last is an owner's baseline, or the zero one. It waits for the first try to read the ConfigMap.
func (b *Baselines) Last(ctx context.Context, owner string) Seen {
	select {
	case <-b.tried:
	case <-ctx.Done():
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.byOwner[owner]
}

// Note takes in a claim that became ready.
func (b *Baselines) Note(owner string, joined Seen) {
	b.mu.Lock()
	defer b.mu.Unlock()
	last, known := b.byOwner[owner]
	if !joined.At.After(last.At) {
		return
	}
	// The provider's version is not known for a claim that was made before its last rollout.
	asBefore := joined.Build
	if asBefore.ProviderVersion = cmp.Or(asBefore.ProviderVersion, last.Build.ProviderVersion); asBefore == last.Build {
		joined.Build = asBefore
	}
	if b.byOwner[owner] = joined; len(b.byOwner) > maxBaselines {
		delete(b.byOwner, slices.MinFunc(slices.Collect(maps.Keys(b.byOwner)), func(x, y string) int { return b.byOwner[x].At.Compare(b.byOwner[y].At) }))
	}
	if !known || last.Build != joined.Build {
		b.Changes.Add(client.ObjectKey{}, time.Second)
	}
}

// Reconcile merges the ConfigMap with the joins that this leader has seen. It writes when a pool's build has changed, not for each join.
func (b *Baselines) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var stored map[string]Seen
	text, err := b.file.Read(ctx)
	if err := json.Unmarshal([]byte(cmp.Or(text, "{}")), &stored); err != nil {
		logf.FromContext(ctx).Error(err, "starting afresh from the claims that exist", "configMap", b.file.Name)
	}
	for owner, last := range stored {
		b.Note(owner, last)
	}
	b.markTried()
	b.mu.Lock()
	known := maps.Clone(b.byOwner)
	b.mu.Unlock()
	if err == nil && !maps.EqualFunc(known, stored, func(a, b Seen) bool { return a.Build == b.Build }) {
		encoded, _ := json.Marshal(known) // No field can fail to encode.
		err = b.file.Write(ctx, string(encoded))
	}
	return reconcile.Result{}, b.metrics.Observe(metrics.ConfigMap, err)
}
