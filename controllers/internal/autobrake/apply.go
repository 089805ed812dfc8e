package autobrake

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/incident"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const (
	// retryRefused is the wait after the API server has refused the brake.
	retryRefused = 5 * time.Minute
	// fallbackTimeout bounds how long a page waits to learn whether it can recommend the brake.
	fallbackTimeout = 10 * time.Second
)

// caughtUp is whether the incidents can be relied on.
func (p *pass) caughtUp() bool {
	if p.outage.KnownSince.IsZero() {
		p.review()
		return false
	}
	return p.reached(p.outage.KnownSince.Add(p.scaled(incident.CatchUp)))
}

// stalled are the failures since the last release which show that no node of the pool joins, or nil.
func (p *pass) stalled() []*paging.Claim {
	var released time.Time
	if last := p.outage.Brake; last != nil && last.ReleasedAt != nil {
		released = last.ReleasedAt.Time
	}
	var current []paging.Location
	for _, claim := range p.claims {
		if brake.Has(&claim, karpv1.ConditionTypeInitialized) && !brake.Has(&claim, karpv1.ConditionTypeDrifted) {
			current = append(current, paging.Location{Zone: claim.Labels[corev1.LabelTopologyZone], InstanceType: claim.Labels[corev1.LabelInstanceTypeStable]})
		}
	}
	return p.outage.Stalled(released, current)
}

// shouldBrake is whether the pool has an outage, and its pods another place.
func (p *pass) shouldBrake(ctx context.Context) (bool, error) {
	if p.stalled() == nil || !p.caughtUp() {
		return false, nil
	}
	err := p.place(ctx)
	if err == nil && p.placement.Lasting {
		p.tell(ctx, v1alpha1.EventBrakeUnavailable, "fallback/"+p.occasion(), false, "This pool is not braked, since that would not help its pods. "+p.placement.Words()+".")
	}
	return p.placement.Problem == "", err
}

// consider applies the brake to a pool that has none, or says that it would, if that is called for.
func (p *pass) consider(ctx context.Context) error {
	switch {
	case p.mode == brake.Manual:
		return nil
	case p.mode == brake.Automatic && !p.Enabled:
		return p.Events.BadAnnotation(ctx, subject.OwnerRef(p.owner),
			fmt.Sprintf("annotation %s has no effect, since the controller runs without --brake; set the chart's brake.enabled", v1alpha1.AnnotationAutoBrake))
	}
	if err := brake.CheckKind(p.pool.NodePool); err != nil {
		p.tellUnavailable(ctx, err)
		return nil
	}
	if should, err := p.shouldBrake(ctx); !should || !p.reached(p.refusedAt.Add(p.scaled(retryRefused))) {
		return err
	}
	if p.mode == brake.DryRun {
		p.tellDryRun(ctx)
		return nil
	}
	return p.apply(ctx)
}

func (p *pass) apply(ctx context.Context) error {
	// A brake that could send no canary would never let go.
	err := brake.Refusal(p.createCanary(ctx, p.pool.NodePool, canaryName(p.pool.NodePool, time.Time{}, 0), brake.State{}, client.DryRunAll))
	if err == nil {
		_, err = p.pool.Apply(ctx, brake.State{Automatic: true, Revisions: p.Source.Revisions(ctx, p.pool.NodePool)})
	}
	if unavailable := new(brake.UnavailableError); errors.As(err, &unavailable) {
		p.refusedAt = time.Now()
		p.tellUnavailable(ctx, unavailable)
		if brake.StateOf(p.pool.NodePool).Phase == brake.Applying {
			return p.release(ctx, brake.Release{At: brake.Now()})
		}
		return nil
	} else if err != nil {
		return err
	}
	return p.whileOn(ctx)
}

func (r *reconciler) hasFallback(ctx context.Context, owner v1alpha1.Owner) bool {
	ctx, cancel := context.WithTimeout(ctx, fallbackTimeout)
	defer cancel()
	pool, err := r.cluster.Pool(ctx, owner.Name)
	if err != nil || pool.UID != owner.UID || brake.CheckKind(pool.NodePool) != nil {
		return false
	}
	placement, _ := pool.Place(ctx, r.fleet(ctx), nil) // An error is a Problem too.
	return placement.Problem == ""
}

func (r *reconciler) fleet(ctx context.Context) brake.Fleet {
	return brake.Fleet{Reader: r.cache, ReadPods: r.Enabled, ControllerNamespace: r.Namespace, History: func(pool *karpv1.NodePool) brake.History {
		owner := ownerOf(pool.Name, pool.UID)
		known, _ := r.Source.Pool(ctx, owner) // One that cannot be read has no usual time.
		return brake.History{Failing: r.Incidents.Outage(ctx, owner).Failing(), Ready: known.Usual.Ready, Lately: known.Usual.Lately}
	}}
}

// place keeps p.placement fresh. Passes can follow each other closely, and each look lists the Pending pods.
func (p *pass) place(ctx context.Context) (err error) {
	if p.review(); time.Since(p.placedAt) >= p.scaled(reviewEvery)/2 {
		p.placedAt, p.watch.OutageBegan = time.Now(), p.outage.OpenedAt
		p.placement, err = p.pool.Place(ctx, p.fleet(ctx), &p.watch)
	}
	return err
}
