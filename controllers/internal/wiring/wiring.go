// Package wiring puts the parts of the controller on a manager. The simulation runs the same wiring as production does.
package wiring

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/autobrake"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/builds"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/failedlaunch"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/incident"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/jointime"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/machine"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/nodeclaim"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/nodepool"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/reconciler"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/rehearsal"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/report"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/scheduling"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
)

// Options configures Setup.
type Options struct {
	Clouds  map[string]collect.Cloud
	Catalog *diagnose.Catalog
	Metrics *metrics.Metrics
	// Instance names this replica.
	Instance string

	Karpenter, ClusterAPI         bool
	Namespace, KarpenterNamespace string
	// Brake lets the controller brake the pools that opt in.
	Brake bool

	Settings                                                subject.Settings
	UninitializedAfter, RegistrationTimeout, Retention      time.Duration
	MaxDiagnoses, MaxConcurrentCommands, MaxCommandsPerHour int
}

// Setup adds every controller and worker to a manager.
func Setup(ctx context.Context, mgr manager.Manager, options Options) error {
	baselines := builds.NewBaselines(mgr.GetClient(), options.Namespace, options.Metrics)
	shared := reconciler.Shared{
		Catalog: options.Catalog,
		Metrics: options.Metrics,
		Events:  report.NewEvents(mgr.GetClient(), options.Instance, options.Metrics),
		Scheduler: scheduling.New(scheduling.Options{
			Clouds: options.Clouds, Catalog: options.Catalog, Metrics: options.Metrics,
			Client: mgr.GetClient(), Namespace: options.Namespace,
			MaxConcurrent: options.MaxConcurrentCommands, MaxCommandsPerHour: options.MaxCommandsPerHour,
		}),
		Incidents: incident.NewTracker(incident.Options{
			Metrics: options.Metrics, Catalog: options.Catalog, Baselines: baselines, Namespace: options.Namespace,
			ClusterOwners: options.Karpenter, NamespacedOwners: options.ClusterAPI, Retention: options.Retention, MaxRecords: options.MaxDiagnoses,
		}),
	}
	learner := jointime.NewLearner(options.Metrics)
	var claims *nodeclaim.Source
	var machines *machine.Source
	var fleets []rehearsal.Fleet
	var hasFallback func(context.Context, v1alpha1.Owner) bool
	var err error
	if options.Karpenter {
		claims = nodeclaim.NewSource(nodeclaim.Options{
			Client: mgr.GetClient(), Cached: true, JoinTimes: learner, KarpenterNamespace: options.KarpenterNamespace,
			Settings: options.Settings, UninitializedAfter: options.UninitializedAfter, RegistrationTimeout: options.RegistrationTimeout,
		})
		if err := watchKarpenter(ctx, mgr, shared, claims, options.Catalog); err != nil {
			return fmt.Errorf("watching Karpenter: %w", err)
		}
		if hasFallback, err = autobrake.Setup(mgr, autobrake.Options{
			Enabled: options.Brake, Namespace: options.Namespace, Source: claims, Incidents: shared.Incidents, Events: shared.Events, Metrics: options.Metrics,
		}); err != nil {
			return fmt.Errorf("watching the brakes: %w", err)
		}
		fleets = append(fleets, rehearsal.Karpenter(claims))
	}
	if options.ClusterAPI {
		if machines, err = watchClusterAPI(mgr, shared, options.Settings, learner); err != nil {
			return fmt.Errorf("watching Cluster API: %w", err)
		}
		fleet, err := rehearsal.ClusterAPI(machines)
		if err != nil {
			return fmt.Errorf("watching Cluster API's pools: %w", err)
		}
		fleets = append(fleets, fleet)
	}

	records := incident.Reconciler{
		Tracker: shared.Incidents, Client: mgr.GetClient(), Events: shared.Events, HasFallback: hasFallback,
		Pool: func(ctx context.Context, owner v1alpha1.Owner) (subject.Pool, error) {
			if owner.Namespace != "" {
				return machines.Pool(ctx, owner)
			}
			return claims.Pool(ctx, owner)
		},
	}
	return errors.Join(
		mgr.Add(shared.Scheduler),
		keepPools(mgr, options, learner, claims, machines),
		mgr.Add(records),
		rehearsal.Setup(mgr, rehearsal.Options{
			Fleets: fleets, Scheduler: shared.Scheduler, Catalog: options.Catalog, Events: shared.Events, Metrics: options.Metrics, Namespace: options.Namespace,
		}),
		builder.ControllerManagedBy(mgr).Named("diagnosis").WithOptions(racingDeadline()).
			WatchesRawSource(&shared.Incidents.RecordChanges).
			Complete(records),
		builder.ControllerManagedBy(mgr).Named("last-joined").WithOptions(racingDeadline()).
			WatchesRawSource(&baselines.Changes).
			Complete(baselines),
	)
}

// racingDeadline caps the back-off after errors, since a stuck claim lives only minutes.
func racingDeadline() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: 8,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, 10*time.Second),
	}
}

func watchKarpenter(ctx context.Context, mgr manager.Manager, shared reconciler.Shared, source *nodeclaim.Source, catalog *diagnose.Catalog) error {
	for _, index := range nodeclaim.Indexes() {
		if err := mgr.GetFieldIndexer().IndexField(ctx, index.Of, index.Field, index.Values); err != nil {
			return err
		}
	}
	c := mgr.GetClient()
	claims := reconciler.New(shared, source)
	pools := nodepool.Shared{Source: source, Incidents: shared.Incidents, Events: shared.Events, Catalog: catalog}
	failures := failedlaunch.New(failedlaunch.Options{
		Source: source, Scheduler: shared.Scheduler, Incidents: shared.Incidents, Events: shared.Events, Catalog: catalog,
	})
	watch := failedlaunch.Watch{Failures: failures}

	departures := handler.Funcs{DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ workqueue.TypedRateLimitingInterface[reconcile.Request]) {
		failures.Departed(e.Object.(*karpv1.NodeClaim))
	}}
	driftedYoung := predicate.NewPredicateFuncs(func(claim client.Object) bool {
		_, young := nodepool.DriftedYoung(claim.(*karpv1.NodeClaim))
		return young
	})
	annotated := builder.WithPredicates(predicate.AnnotationChangedPredicate{})
	return errors.Join(
		builder.ControllerManagedBy(mgr).Named("nodeclaim").WithOptions(racingDeadline()).
			For(&karpv1.NodeClaim{}, builder.WithPredicates(predicate.Funcs{UpdateFunc: claims.IsNews})).
			Watches(&karpv1.NodePool{}, handler.EnqueueRequestsFromMapFunc(source.WaitingIn), annotated).
			WatchesRawSource(&claims.Verdicts).
			Complete(claims),
		builder.ControllerManagedBy(mgr).Named("nodepool-warnings").
			For(&corev1.Event{}).
			Complete(reconcile.AsReconciler(c, nodepool.NewTaints(pools))),
		builder.ControllerManagedBy(mgr).Named("failed-launch").WithOptions(racingDeadline()).
			For(&corev1.Event{}).
			Watches(&karpv1.NodeClaim{}, departures).
			Complete(reconcile.AsReconciler(c, failedlaunch.FatalEvents{Failures: failures})),
		builder.ControllerManagedBy(mgr).Named("failed-launch-watch").WithOptions(racingDeadline()).
			For(&karpv1.NodeClaim{}, builder.WithPredicates(predicate.NewPredicateFuncs(watch.Matters))).
			Complete(watch),
		builder.ControllerManagedBy(mgr).Named("failed-launch-activity-log").
			WatchesRawSource(&failures.ActivityLogDue).
			Complete(&failedlaunch.ActivityLog{Failures: failures}),
		builder.ControllerManagedBy(mgr).Named("nodepool-drift").
			For(&karpv1.NodeClaim{}, builder.WithPredicates(driftedYoung)).
			Complete(reconcile.AsReconciler(c, nodepool.NewDrift(pools))),
		builder.ControllerManagedBy(mgr).Named("nodepool-annotations").
			For(&karpv1.NodePool{}, builder.WithPredicates(predicate.Or(predicate.AnnotationChangedPredicate{}, predicate.GenerationChangedPredicate{}))).
			Complete(reconcile.AsReconciler(c, nodepool.Annotations{Shared: pools})),
	)
}

func watchClusterAPI(mgr manager.Manager, shared reconciler.Shared, settings subject.Settings, learner *jointime.Learner) (*machine.Source, error) {
	source, err := machine.NewSource(machine.Options{Client: mgr.GetClient(), Cache: mgr.GetCache(), Settings: settings, JoinTimes: learner})
	if err != nil {
		return nil, err
	}
	machines := reconciler.New(shared, source)
	return source, builder.ControllerManagedBy(mgr).Named("machine").WithOptions(racingDeadline()).
		For(source.Machine(), builder.WithPredicates(predicate.Funcs{UpdateFunc: machines.IsNews})).
		WatchesRawSource(&machines.Verdicts).
		Complete(machines)
}
