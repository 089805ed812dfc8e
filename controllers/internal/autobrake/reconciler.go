// Package autobrake tells of every NodePool's brake. For a pool that has opted in, it also applies the brake and lets it go.
package autobrake

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/incident"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/nodeclaim"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/report"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const (
	// reviewEvery is how often a braked pool is checked against what is not watched, such as its NodeClass.
	reviewEvery = 15 * time.Second
	// soon follows a write that someone else overtook, or work that was left over.
	soon = 500 * time.Millisecond
	// passTimeout leaves room to hold thousands of Nodes.
	passTimeout = 3 * time.Minute
)

// Options configures Setup.
type Options struct {
	// Enabled is --brake. Without it, nothing of Karpenter's is changed.
	Enabled bool
	// Namespace holds the Diagnoses.
	Namespace string
	Source    *nodeclaim.Source
	Incidents *incident.Tracker
	Events    report.Events
	Metrics   *metrics.Metrics
}

type reconciler struct {
	Options
	// cache tells whether there is anything to do. Every change rests on a read of cluster.
	cache   client.Reader
	cluster brake.Cluster

	mu       sync.Mutex
	memories map[string]*memory
}

// memory is what this leader has noticed of a pool. Nothing in it is needed to finish or undo a brake.
type memory struct {
	uid types.UID
	// on is the brake as it was last told of, or nil. limitSeenAt is when this leader first saw its limit.
	on          *v1alpha1.Brake
	limitSeenAt time.Time
	// refusedAt is when the API server last refused the brake.
	refusedAt time.Time
	// strayHolds counts the held Nodes of a pool that is not braked, which has not changed since strayHoldsAt.
	strayHolds   int
	strayHoldsAt time.Time
	// pending is a change that has had no canary yet, first seen at pendingAt.
	pending   brake.Revisions
	pendingAt time.Time
	// launched is a claim that Karpenter made despite the limit, last seen at launchSeenAt.
	launched     string
	launchSeenAt time.Time
	// placement is where the waiting pods would go, as of placedAt. trialAt is when a claim was last deleted alone.
	placement         brake.Placement
	placedAt, trialAt time.Time
	// watch outlasts a brake, since it knows the pods that ended it.
	watch brake.Watch
}

// pass is one reconcile of one pool.
type pass struct {
	*reconciler
	*memory
	pool   *brake.Pool
	owner  v1alpha1.Owner
	mode   brake.Mode
	outage incident.Outage
	// claims are the pool's, from the cache. They must not be changed.
	claims []karpv1.NodeClaim
	// again is when the pool is next to be reconciled, or zero.
	again time.Duration
}

// Setup adds the controller to a manager. It returns a function that tells whether a brake would find a place for a pool's pods.
func Setup(mgr manager.Manager, options Options) (hasFallback func(context.Context, v1alpha1.Owner) bool, err error) {
	r := &reconciler{
		Options: options, cache: mgr.GetClient(), cluster: brake.Cluster{Reader: mgr.GetAPIReader(), Writer: mgr.GetClient()}, memories: map[string]*memory{},
	}
	return r.hasFallback, builder.ControllerManagedBy(mgr).Named("brake").WithOptions(controller.Options{MaxConcurrentReconciles: 4}).
		For(&karpv1.NodePool{}, builder.WithPredicates(predicate.Or(predicate.AnnotationChangedPredicate{}, predicate.GenerationChangedPredicate{}))).
		Watches(&karpv1.NodeClaim{}, queuePool(brake.CanaryOf)).
		Watches(&corev1.Node{}, queuePool(brake.HeldBy), builder.WithPredicates(predicate.AnnotationChangedPredicate{})).
		WatchesRawSource(&options.Incidents.PoolChanges).
		Complete(r)
}

func queuePool[T client.Object](poolOf func(T) string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		if pool := poolOf(object.(T)); pool != "" {
			return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: pool}}}
		}
		return nil
	})
}

func ownerOf(pool string, uid types.UID) v1alpha1.Owner {
	return v1alpha1.Owner{APIVersion: nodeclaim.GroupVersion.String(), Kind: "NodePool", Name: pool, UID: uid}
}

// Reconcile takes the steps that one pool needs now.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	p := &pass{reconciler: r, owner: ownerOf(request.Name, "")}
	// Returning an error would put the next review off for longer and longer.
	switch err := p.run(ctx); {
	case apierrors.IsConflict(err):
		p.within(soon)
	case err != nil && !errors.Is(err, context.Canceled):
		logf.FromContext(ctx).Error(r.Metrics.Observe(metrics.Brake, err), "cannot keep a pool's brake up to date")
		p.review()
	}
	return reconcile.Result{RequeueAfter: p.again}, nil
}

func (p *pass) run(ctx context.Context) error {
	var held corev1.NodeList
	if err := p.cache.List(ctx, &held, client.MatchingFields{nodeclaim.NodeByHolder: p.owner.Name}, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	var cached karpv1.NodePool
	err := p.cache.Get(ctx, client.ObjectKey{Name: p.owner.Name}, &cached)
	if apierrors.IsNotFound(err) {
		return p.poolGone(ctx, len(held.Items))
	} else if err != nil {
		return err
	}
	p.owner.UID, p.memory = cached.UID, p.remember(cached.UID)
	p.outage = p.Incidents.Outage(ctx, p.owner)
	_, hasState := cached.Annotations[brake.StateAnnotation]
	if !brake.IsOn(&cached) && !hasState && len(held.Items) == 0 && p.wasOn() == nil && brake.ModeOf(&cached) == brake.Manual {
		return nil
	}

	if p.pool, err = p.cluster.Pool(ctx, p.owner.Name); err != nil || p.pool.UID != cached.UID {
		// The cache is behind, and its next event queues the pool again.
		return client.IgnoreNotFound(err)
	}
	var claims karpv1.NodeClaimList
	if err := p.cache.List(ctx, &claims, client.MatchingLabels{karpv1.NodePoolLabelKey: p.owner.Name}, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	p.mode, p.claims = brake.ModeOf(p.pool.NodePool), claims.Items
	if brake.IsOn(p.pool.NodePool) {
		return p.whileOn(ctx)
	}
	return p.whileOff(ctx, len(held.Items))
}

// poolGone undoes what outlives a pool that was deleted without its Nodes.
func (p *pass) poolGone(ctx context.Context, holds int) error {
	p.remember("")
	if holds == 0 || !p.Enabled {
		return nil
	}
	if _, err := p.cluster.Pool(ctx, p.owner.Name); !apierrors.IsNotFound(err) {
		return err
	}
	_, err := p.cluster.Unhold(ctx, p.owner.Name)
	return err
}

// remember returns the memory of the pool with this UID, and drops that of any other of its name.
func (p *pass) remember(uid types.UID) *memory {
	p.mu.Lock()
	defer p.mu.Unlock()
	name := p.owner.Name
	if known := p.memories[name]; known != nil && known.uid != uid {
		delete(p.memories, name)
		p.clearGauges()
	}
	if p.memories[name] == nil && uid != "" {
		p.memories[name] = &memory{uid: uid}
	}
	return p.memories[name]
}

func (p *pass) optedIn() bool { return p.Enabled && p.mode == brake.Automatic }

func (p *pass) scaled(wait time.Duration) time.Duration {
	return subject.Scaled(wait, p.Source.RegistrationTimeout)
}

// within has the pool reconciled again after a wait, or sooner.
func (p *pass) within(wait time.Duration) {
	wait = max(wait, time.Millisecond)
	p.again = min(wait, cmp.Or(p.again, wait))
}

func (p *pass) review() { p.within(max(time.Second, p.scaled(reviewEvery))) }

// reached is whether a time has come. If not, the pool is reconciled again then.
func (p *pass) reached(at time.Time) bool {
	left := time.Until(at)
	if left > 0 {
		p.within(left)
	}
	return left <= 0
}
