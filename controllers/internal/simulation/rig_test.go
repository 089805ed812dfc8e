// Package simulation runs the controller as production wires it, with its real workers and waits, on simulated time,
// against an API server in memory and a scripted cloud.
package simulation

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/nodeclaim"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/wiring"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const namespace = "doctor"

// defaults are those of the flags.
var defaults = wiring.Options{
	Karpenter: true, Namespace: namespace,
	UninitializedAfter: 10 * time.Minute, RegistrationTimeout: 15 * time.Minute, Retention: 7 * 24 * time.Hour,
	MaxDiagnoses: 200, MaxConcurrentCommands: 25, MaxCommandsPerHour: 120,
}

func flags(change func(*wiring.Options)) wiring.Options {
	options := defaults
	change(&options)
	return options
}

func TestMain(m *testing.M) {
	logf.SetLogger(logr.Discard())
	m.Run()
}

// skipIfShort marks a test that plays days or large fleets. The race detector would take minutes over it, and see no code that others do not run.
func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
}

// rig is a cluster and its controller. The test plays Karpenter.
type rig struct {
	*cluster
	t       *testing.T
	cloud   *scriptedCloud
	options wiring.Options
	began   time.Time
	serial  atomic.Int32

	registry  *prometheus.Registry
	runnables []manager.Runnable
	stop      func()
}

func simulate(t *testing.T, options wiring.Options, play func(r *rig)) {
	t.Parallel()
	simulateNow(t, options, play)
}

func simulateNow(t *testing.T, options wiring.Options, play func(r *rig)) {
	synctest.Test(t, func(t *testing.T) {
		scheme := runtime.NewScheme()
		adders := runtime.NewSchemeBuilder(clientscheme.AddToScheme, v1alpha1.AddToScheme, nodeclaim.AddToScheme)
		r := &rig{t: t, options: options, cloud: &scriptedCloud{machines: map[string]vm{}}, began: time.Now()}
		r.must(adders.AddToScheme(scheme))
		r.cluster = newCluster(scheme)
		r.start()
		defer func() { r.stop() }()
		play(r)
	})
}

// simulatedManager is as much of a manager as the wiring uses.
type simulatedManager struct {
	manager.Manager
	client    client.Client
	reader    client.Reader
	cache     cache.Cache
	runnables []manager.Runnable
}

func (m *simulatedManager) GetClient() client.Client             { return m.client }
func (m *simulatedManager) GetAPIReader() client.Reader          { return m.reader }
func (m *simulatedManager) GetCache() cache.Cache                { return m.cache }
func (m *simulatedManager) GetFieldIndexer() client.FieldIndexer { return m.cache }
func (m *simulatedManager) GetScheme() *runtime.Scheme           { return m.client.Scheme() }
func (*simulatedManager) GetLogger() logr.Logger                 { return logr.Discard() }

func (*simulatedManager) GetControllerOptions() config.Controller {
	return config.Controller{SkipNameValidation: new(true), RecoverPanic: new(false)}
}

func (m *simulatedManager) Add(runnable manager.Runnable) error {
	m.runnables = append(m.runnables, runnable)
	return nil
}

func (r *rig) start() {
	ctx, cancel := context.WithCancel(r.t.Context())
	r.registry = prometheus.NewRegistry()
	options, mgr := r.options, &simulatedManager{}
	options.Clouds, options.Metrics = map[string]collect.Cloud{"azure": r.cloud}, metrics.New(r.registry, "test")
	mgr.client, mgr.reader, mgr.cache = r.connect()
	r.must(wiring.Setup(ctx, mgr, options))
	r.runnables = mgr.runnables
	var running sync.WaitGroup
	for _, runnable := range mgr.runnables {
		running.Go(func() { r.must(runnable.Start(ctx)) })
	}
	r.stop = func() {
		synctest.Wait()
		cancel()
		running.Wait()
	}
}

func (r *rig) restart() {
	r.stop()
	r.start()
}

// crash ends the controller with no last write, and starts another after a while.
func (r *rig) crash(down time.Duration) {
	r.setFault(func(context.Context, string, runtime.Object) error { return context.Canceled })
	r.stop()
	r.setFault(nil)
	time.Sleep(down)
	r.start()
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Error(err)
	}
}

// wait lets time pass, and the controller finish what is due.
func (*rig) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}
