package wiring

import (
	"context"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/jointime"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/machine"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/nodeclaim"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/trigger"
)

// keepPools learns each pool's join times, and drops them and its metrics once it is deleted. A source that is switched off is nil.
func keepPools(mgr manager.Manager, options Options, learner *jointime.Learner, claims *nodeclaim.Source, machines *machine.Source) error {
	deleted := func(ctx context.Context, pool string) bool {
		if namespace, name, namespaced := strings.Cut(pool, "/"); namespaced {
			return machines == nil || machines.PoolDeleted(ctx, namespace, name)
		}
		return claims == nil || claims.PoolDeleted(ctx, pool)
	}
	var start trigger.Source
	start.Add(types.NamespacedName{Name: "join-times"}, 0)
	joinTimes := builder.ControllerManagedBy(mgr).Named("join-times").WatchesRawSource(&start)
	if claims != nil {
		joinTimes = joinTimes.Watches(&karpv1.NodeClaim{}, learner.Handler(nodeclaim.ObserveJoin))
	}
	if machines != nil {
		joinTimes = joinTimes.Watches(machines.Machine(), learner.Handler(machines.ObserveJoin))
	}
	return errors.Join(
		joinTimes.Complete(&jointime.Store{Learner: learner, Client: mgr.GetClient(), Namespace: options.Namespace, Deleted: deleted}),
		mgr.Add(metrics.Sweeper{Metrics: options.Metrics, Deleted: deleted}),
	)
}
