package simulation

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// wantPagesOf checks how often a pool has paged for a cause, and whether its alert fires now.
func wantPagesOf(r *rig, pool string, times int, firing bool) {
	r.t.Helper()
	pages := 0
	for _, page := range r.pages() {
		if page.Regarding.Name == pool && !strings.HasPrefix(page.Reason, "Brake") {
			pages++
		}
	}
	if fires := r.metric("actionable_incident_claims", "pool="+pool) > 0; pages != times || fires != firing {
		r.t.Errorf("at %v, %s has paged %d times and its alert fires: %v; want %d and %v; %s", r.elapsed(), pool, pages, fires, times, firing, r.pagesSoFar())
	}
}

func wantEveryRecordClosed(r *rig) {
	r.t.Helper()
	for _, record := range r.records() {
		if record.Status.ClosedAt == nil {
			r.t.Errorf("at %v, %s is still %s", r.elapsed(), record.Name, record.Status.State)
		}
	}
}

func wantOneSharedOutage(r *rig, pools int) {
	r.t.Helper()
	outages := r.outages()
	if labels := slices.Compact(slices.Sorted(maps.Values(outages))); len(outages) != pools || len(labels) != 1 {
		r.t.Errorf("at %v, want %d alerts that share an outage; got %v", r.elapsed(), pools, outages)
	}
}

// denyWritesOf has an admission policy refuse the controller's writes of some kinds, until the returned function is called.
func denyWritesOf(r *rig, kinds ...string) (allow func() (denied int32)) {
	var denied atomic.Int32
	r.setFault(func(_ context.Context, verb string, object runtime.Object) error {
		if object == nil || verb == "get" || verb == "list" || verb == "watch" {
			return nil
		}
		if !slices.Contains(kinds, reflect.TypeOf(object).Elem().Name()) && !slices.Contains(kinds, object.GetObjectKind().GroupVersionKind().Kind) {
			return nil
		}
		denied.Add(1)
		return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("denied by an admission policy"))
	})
	return func() int32 {
		r.setFault(nil)
		return denied.Load()
	}
}

func wantSomeDenied(r *rig, denied int32) {
	r.t.Helper()
	if denied == 0 {
		r.t.Error("no write was refused")
	}
}

// nowRequires changes the pool's requirements, which leaves its hash as it was.
func (r *rig) nowRequires(label string, values ...string) {
	edit(r, "pool", func(pool *karpv1.NodePool) {
		pool.Spec.Template.Spec.Requirements = []karpv1.NodeSelectorRequirementWithMinValues{oneOf(label, values...)}
	})
}

// reviseTemplate changes the preferred pool's template, and so its hash.
func reviseTemplate(r *rig, revision string) {
	edit(r, preferred, func(pool *karpv1.NodePool) {
		pool.Spec.Template.Labels = map[string]string{"example.com/revision": revision}
		pool.Annotations[karpv1.NodePoolHashAnnotationKey] = "hash-" + revision
	})
}

func markAsDrifted(r *rig, name, reason string) {
	r.update(name, func(claim *karpv1.NodeClaim) { set(claim, karpv1.ConditionTypeDrifted, metav1.ConditionTrue, reason) })
}

// recreatePool makes a new pool under the name of the deleted one.
func recreatePool(r *rig) {
	again := pool("pool")
	again.UID = "recreated"
	r.must(r.api.Create(r.t.Context(), again))
}

func removeEveryClaim(r *rig) {
	for _, claim := range all[karpv1.NodeClaim](r) {
		r.remove(claim.Name)
	}
}

// deletePreferredPool deletes its claims too.
func deletePreferredPool(r *rig) {
	r.must(r.api.Delete(r.t.Context(), pool(preferred)))
	for _, claim := range all[karpv1.NodeClaim](r) {
		if claim.Labels[karpv1.NodePoolLabelKey] == preferred && claim.DeletionTimestamp == nil {
			r.remove(claim.Name)
		}
	}
}

// brakedPool breaks the preferred of two pools, and runs until it is braked.
func (r *rig) brakedPool() *provisioner {
	r.t.Helper()
	p := r.twoPools()
	p.breakPool()
	p.untilBraked(5 * time.Minute)
	return p
}

// joinsExceptIn has one zone's machines boot in another way.
func joinsExceptIn(zone string, b boot) func(order) boot {
	return func(o order) boot {
		if o.zone == zone {
			return b
		}
		return joins
	}
}

// joinsExceptFor has one type's machines boot in another way.
func joinsExceptFor(instanceType string, b boot) func(order) boot {
	return func(o order) boot {
		if o.instanceType == instanceType {
			return b
		}
		return joins
	}
}
