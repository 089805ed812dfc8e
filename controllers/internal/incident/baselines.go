package incident

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/configmap"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// maxBaselines keeps the ConfigMap well under its size limit.
const maxBaselines = 1000

// baselines are the builds of the claims that last became ready, by owner.
// They are kept in a ConfigMap, because the claim itself may be long gone when the next one fails.
type baselines map[string]build

// note takes in a join, and reports whether its pool's build has changed.
func (b baselines) note(owner string, joined build) bool {
	last, known := b[owner]
	if !joined.At.After(last.At) {
		return false
	}
	// The provider's version is not known for a claim that was made before its last rollout.
	asBefore := joined.Build
	if asBefore.ProviderVersion = cmp.Or(asBefore.ProviderVersion, last.Build.ProviderVersion); asBefore == last.Build {
		joined.Build = asBefore
	}
	if b[owner] = joined; len(b) > maxBaselines {
		delete(b, slices.MinFunc(slices.Collect(maps.Keys(b)), func(x, y string) int { return b[x].At.Compare(b[y].At) }))
	}
	return !known || last.Build != joined.Build
}

// BaselineReconciler keeps the ConfigMap of baselines.
type BaselineReconciler struct {
	Tracker *Tracker
	// Client must not read ConfigMaps from a cache.
	Client client.Client
}

// Reconcile merges the ConfigMap with the joins that this leader has seen. It writes when a pool's build has changed, not for each join.
func (r BaselineReconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	t, stored := r.Tracker, baselines{}
	defer t.triedBaselines()
	file := configmap.File{Client: r.Client, Namespace: t.options.Namespace, Name: "nodeclaim-doctor-last-joined", Key: "pools.json"}
	text, err := file.Read(ctx)
	if err := json.Unmarshal([]byte(cmp.Or(text, "{}")), &stored); err != nil {
		logf.FromContext(ctx).Error(err, "starting afresh from the claims that exist", "configMap", file.Name)
	}
	if known := t.mergeBaselines(stored); err == nil && !maps.EqualFunc(known, stored, func(a, b build) bool { return a.Build == b.Build }) {
		encoded, _ := json.Marshal(known) // No field can fail to encode.
		err = file.Write(ctx, string(encoded))
	}
	if err != nil {
		return reconcile.Result{}, t.options.Metrics.Observe(metrics.ConfigMap, err)
	}
	return reconcile.Result{RequeueAfter: joinLasts}, nil
}

// mergeBaselines returns all that are known. It also bounds the memory held for pools in which nothing goes on.
func (t *Tracker) mergeBaselines(stored baselines) baselines {
	t.mu.Lock()
	defer t.mu.Unlock()
	for owner, last := range stored {
		t.baselines.note(owner, last)
	}
	maps.DeleteFunc(t.pools, func(_ string, p *pool) bool {
		p.prune(p.remembersFrom())
		maps.DeleteFunc(p.closed, func(_ v1alpha1.Reason, lastSeen time.Time) bool { return time.Since(lastSeen) > entryLasts })
		return len(p.ongoing)+len(p.Joins)+len(p.waiting)+len(p.closed) == 0
	})
	return maps.Clone(t.baselines)
}
