package autobrake

import (
	"context"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

func (r *reconciler) fallback(ctx context.Context, owner v1alpha1.Owner) string {
	pool, err := r.cluster.Pool(ctx, owner.Name)
	if err != nil || pool.UID != owner.UID || brake.CheckKind(pool.NodePool) != nil {
		return ""
	}
	if placement, _ := pool.Place(ctx, r.fleet(ctx), nil); placement.Problem == "" {
		return placement.Pools[0]
	}
	return ""
}

func (r *reconciler) fleet(ctx context.Context) brake.Fleet {
	return brake.Fleet{Reader: r.cache, ReadPods: r.Enabled, ControllerNamespace: r.Namespace, History: func(pool *karpv1.NodePool) brake.History {
		owner := ownerOf(pool.Name, pool.UID)
		known, _ := r.Source.Pool(ctx, owner) // One that cannot be read has no usual time.
		return brake.History{Failing: r.Incidents.Summarize(ctx, owner).Failing, Ready: known.Usual.Ready}
	}}
}

// place keeps p.placement fresh. Passes can follow each other closely, and each look lists the Pending pods.
func (p *pass) place(ctx context.Context) (err error) {
	if p.review(); time.Since(p.placedAt) >= p.scaled(reviewEvery)/2 {
		p.placedAt, p.watch.OutageBegan = time.Now(), p.incidents.OpenedAt
		p.placement, err = p.pool.Place(ctx, p.fleet(ctx), &p.watch)
	}
	return err
}
