package autobrake

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/incident"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// retryRefused is the wait after the API server has refused the brake.
const retryRefused = 5 * time.Minute

// caughtUp is whether the incidents can be relied on.
func (p *pass) caughtUp() bool {
	if p.incidents.KnownSince.IsZero() {
		p.review()
		return false
	}
	return p.reached(p.incidents.KnownSince.Add(p.scaled(incident.CatchUp)))
}

// outage is whether no node of the pool joins. A provider may send every launch to one zone or instance type,
// so failures that are all in one say nothing of another in which the pool has a current node.
func (p *pass) outage() bool {
	outage := p.incidents.Outage
	return outage != nil && !slices.ContainsFunc(p.claims, func(claim karpv1.NodeClaim) bool {
		spared := func(label string, failing []string) bool {
			return len(failing) == 1 && claim.Labels[label] != "" && claim.Labels[label] != failing[0]
		}
		return brake.Has(&claim, karpv1.ConditionTypeInitialized) && !brake.Has(&claim, karpv1.ConditionTypeDrifted) &&
			(spared(corev1.LabelTopologyZone, outage.Zones) || spared(corev1.LabelInstanceTypeStable, outage.InstanceTypes))
	})
}

// shouldBrake is whether the pool has an outage, and its pods another place.
func (p *pass) shouldBrake(ctx context.Context) (bool, error) {
	if !p.outage() || !p.caughtUp() {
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
	err := brake.Refusal(p.createCanary(ctx, p.pool.NodePool, brake.State{}, client.DryRunAll))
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
		return brake.History{Failing: r.Incidents.Summarize(ctx, owner).Failing, Ready: known.Usual.Ready, Lately: known.Usual.Lately}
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
