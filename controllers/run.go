// Package controllers runs the controller, and does its job once for the command line.
package controllers

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	runtimemetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/nodeclaim"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/wiring"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const leaseName = "nodeclaim-doctor"

// Cloud reads machines. Its methods are called concurrently, and their errors are *cloud.Error.
// A rehearsal also calls SignIn(context.Context) error, if it has that method.
type Cloud interface {
	// Inspect reads a machine's state, and runs nothing on it.
	Inspect(ctx context.Context, target cloud.Target) (*evidence.Instance, error)
	// Probe runs the one read-only script on a machine.
	Probe(ctx context.Context, target cloud.Target) (*evidence.Bundle, error)
	// Console reads the end of a machine's serial console.
	Console(ctx context.Context, target cloud.Target) (*evidence.Bundle, error)
	// CheckAccess tries the credential and its permissions, and touches no machine.
	CheckAccess(ctx context.Context) error
}

// Options configures Run. Each field is the flag of its name in docs/controller.md, and none has a default here.
type Options struct {
	// Connect returns the clouds by the scheme of their provider IDs, all held to one limiter.
	Connect func(*cloud.Limiter) (map[string]Cloud, error)
	Log     logr.Logger
	Version string
	// Catalog holds the rules. Nil means the built-in ones.
	Catalog *diagnose.Catalog

	Karpenter, ClusterAPI bool
	Namespace             string
	KarpenterNamespace    string
	Brake                 bool

	StuckAfter          time.Duration
	UninitializedAfter  time.Duration
	RegistrationTimeout time.Duration
	Retention           time.Duration
	MaxDiagnoses        int
	PageAfter           time.Duration
	NeverPage           []v1alpha1.Reason

	MaxConcurrentCommands int
	MaxCommandsPerHour    int
	CloudCallsPerSecond   float64

	LeaderElect            bool
	MetricsBindAddress     string
	HealthProbeBindAddress string
}

// Run runs the controller until ctx ends. It can be called once in a process.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	policy := paging.Policy{After: options.PageAfter, Never: options.NeverPage}
	if err := (subject.Settings{Paging: policy}).Validate(); err != nil {
		return err
	}
	ctx = logr.NewContext(ctx, options.Log)
	measured := metrics.New(runtimemetrics.Registry, options.Version)
	clouds, err := options.Connect(cloud.NewLimiter(cloud.LimiterOptions{PerSecond: options.CloudCallsPerSecond, Observe: measured.CloudCall}))
	if err != nil {
		return err
	}
	if err := checkInstalled(config, options); err != nil {
		return err
	}
	mgr, err := newManager(config, options)
	if err != nil {
		return fmt.Errorf("starting: %w", err)
	}

	readers := map[string]collect.Cloud{}
	for name, reader := range clouds {
		readers[name] = reader
		if err := mgr.Add(accessCheck{name: name, cloud: reader, gauge: measured.CloudAccess}); err != nil {
			return fmt.Errorf("starting: %w", err)
		}
	}
	instance, _ := os.Hostname()
	if err := wiring.Setup(ctx, mgr, wiring.Options{
		Clouds: readers, Catalog: options.Catalog, Metrics: measured, Instance: "nodeclaim-doctor/" + instance,
		Karpenter: options.Karpenter, ClusterAPI: options.ClusterAPI, Namespace: options.Namespace, KarpenterNamespace: options.KarpenterNamespace,
		Brake:              options.Brake,
		Settings:           subject.Settings{StuckAfter: options.StuckAfter, Paging: policy},
		UninitializedAfter: options.UninitializedAfter, RegistrationTimeout: options.RegistrationTimeout, Retention: options.Retention,
		MaxDiagnoses: options.MaxDiagnoses, MaxConcurrentCommands: options.MaxConcurrentCommands, MaxCommandsPerHour: options.MaxCommandsPerHour,
	}); err != nil {
		return fmt.Errorf("starting: %w", err)
	}
	options.Log.Info("starting", "version", options.Version)
	return mgr.Start(ctx)
}

func newManager(config *rest.Config, options Options) (manager.Manager, error) {
	scheme, err := newScheme()
	if err != nil {
		return nil, err
	}
	caching := cache.Options{DefaultTransform: slim, NewInformer: newPagingInformer}
	if options.Karpenter {
		caching.ByObject = nodeclaim.Caching()
	}
	mgr, err := manager.New(config, manager.Options{
		Scheme: scheme,
		Logger: options.Log,
		Cache:  caching,
		Client: client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{
			&v1alpha1.Diagnosis{}, &corev1.ConfigMap{}, &eventsv1.Event{}, &appsv1.Deployment{}, &certificatesv1.CertificateSigningRequest{},
		}}},
		Metrics:                       metricsserver.Options{BindAddress: options.MetricsBindAddress},
		HealthProbeBindAddress:        options.HealthProbeBindAddress,
		LeaderElection:                options.LeaderElect,
		LeaderElectionID:              leaseName,
		LeaderElectionNamespace:       options.Namespace,
		LeaderElectionReleaseOnCancel: true,
		// Twice the usual, to ride out an API server's restart.
		LeaseDuration: new(30 * time.Second), RenewDeadline: new(20 * time.Second), RetryPeriod: new(4 * time.Second),
	})
	if err != nil {
		return nil, err
	}
	if err := mgr.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return nil, err
	}
	return mgr, mgr.AddReadyzCheck("cache", cacheSynced(mgr.GetCache()))
}

func newScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		appsv1.AddToScheme, certificatesv1.AddToScheme, corev1.AddToScheme, eventsv1.AddToScheme, v1alpha1.AddToScheme, nodeclaim.AddToScheme,
	)
	return scheme, builder.AddToScheme(scheme)
}
