// Package cluster runs a real etcd and kube-apiserver on loopback, with RBAC on,
// for the tests, the benchmarks and the demo.
package cluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	karpenterapis "sigs.k8s.io/karpenter/pkg/apis"
	_ "sigs.k8s.io/karpenter/pkg/apis/v1" // Adds Karpenter's types to client-go's scheme.

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// startTimeout allows for a machine that is busy compiling other tests.
const startTimeout = 3 * time.Minute

func init() {
	// Karpenter looks types up in client-go's scheme, so everything shares that one.
	builder := runtime.NewSchemeBuilder(apiextensionsv1.AddToScheme, v1alpha1.AddToScheme)
	if err := builder.AddToScheme(scheme.Scheme); err != nil {
		panic(err)
	}
}

// Options says what a cluster holds when it starts. The Diagnosis CRD comes with InstallChart.
type Options struct {
	// Karpenter installs Karpenter's own CRDs.
	Karpenter bool
	// AKSAutomatic adds admission policies that refuse what AKS Automatic refuses.
	AKSAutomatic bool
	// Scheduler runs a real kube-scheduler.
	Scheduler bool
	// CRDs are further CRDs to install. See ModuleCRDs.
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// APIServerFlags are further flags of kube-apiserver, named without dashes.
	APIServerFlags map[string]string
	// APIServerEnv are further variables of kube-apiserver, as NAME=word.
	APIServerEnv []string
	// Port is the API server's. By default it is any free one.
	Port string
	// Chart is the arguments of helm that name a released chart. By default InstallChart takes the checkout's.
	Chart []string
}

// Cluster is a running control plane. It has no controller manager or kubelet.
type Cluster struct {
	// Config reaches the API server as an administrator.
	Config *rest.Config
	// Client uses Config with no cache. It knows the built-in types, CRDs, Karpenter's types and Diagnosis.
	Client client.WithWatch
	// Kubeconfig is the path of a file that holds Config.
	Kubeconfig string

	dir                        string
	chart                      []string
	env                        *envtest.Environment
	etcd, apiServer, scheduler *tether
}

// Start starts a cluster. Its processes end with Stop, or with this process however that ends.
func Start(options Options) (*Cluster, error) {
	dir, err := os.MkdirTemp("", "nodeclaim-doctor-cluster-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{dir: dir, chart: options.Chart, Kubeconfig: filepath.Join(dir, "admin.kubeconfig")}
	if err := c.start(options); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the test cluster: %w", err), c.Stop())
	}
	return c, nil
}

func (c *Cluster) start(options Options) (err error) {
	if c.etcd, err = newTether(c.dir, "etcd"); err != nil {
		return err
	}
	if c.apiServer, err = newTether(c.dir, "kube-apiserver", options.APIServerEnv...); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(c.dir, "certs"), 0o700); err != nil {
		return err
	}
	apiServer := &envtest.APIServer{Path: c.apiServer.script, CertDir: filepath.Join(c.dir, "certs")}
	if options.Port != "" {
		apiServer.Address, apiServer.Port = "127.0.0.1", options.Port
	}
	// Without these two, the API server refuses to start where loopback is the only interface.
	apiServer.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	for name, value := range options.APIServerFlags {
		apiServer.Configure().Set(name, value)
	}
	c.env = &envtest.Environment{
		ControlPlane: envtest.ControlPlane{
			APIServer: apiServer,
			Etcd:      &envtest.Etcd{Path: c.etcd.script, DataDir: filepath.Join(c.dir, "etcd-data")},
		},
		// USE_EXISTING_CLUSTER must never point a test at somebody's real cluster.
		UseExistingCluster:       ptr.To(false),
		ControlPlaneStartTimeout: startTimeout,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: startTimeout},
	}
	crds := options.CRDs
	if options.Karpenter {
		crds = append(append(crds[:0:0], crds...), karpenterapis.CRDs...)
	}
	for _, crd := range crds {
		c.env.CRDs = append(c.env.CRDs, crd.DeepCopy())
	}
	if c.Config, err = c.env.Start(); err != nil {
		return fmt.Errorf("%w%s%s", err, c.etcd.lastWords(), c.apiServer.lastWords())
	}
	if c.Client, err = client.NewWithWatch(c.Config, client.Options{}); err != nil {
		return err
	}
	if err := os.WriteFile(c.Kubeconfig, c.env.KubeConfig, 0o600); err != nil {
		return err
	}
	if options.Scheduler {
		if err := c.startScheduler(); err != nil {
			return err
		}
	}
	if options.AKSAutomatic {
		return c.refuseAsAKSAutomatic()
	}
	return nil
}

// RestartAPIServer kills the API server and starts it again, with the same port, credentials and data.
func (c *Cluster) RestartAPIServer() error {
	apiServer := c.env.ControlPlane.APIServer
	c.apiServer.cut()
	if err := apiServer.Stop(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("stopping the API server: %w", err)
	}
	if err := c.apiServer.hold(); err != nil {
		return err
	}
	if err := apiServer.Start(); err != nil {
		return fmt.Errorf("restarting the API server: %w%s", err, c.apiServer.lastWords())
	}
	return nil
}

// Stop ends the cluster's processes and removes its files.
func (c *Cluster) Stop() error {
	// A graceful stop would wait a minute for open watches.
	c.scheduler.cut()
	c.apiServer.cut()
	c.etcd.cut()
	var err error
	if c.env != nil {
		if err = c.env.Stop(); errors.Is(err, os.ErrProcessDone) {
			err = nil
		}
	}
	return errors.Join(err, os.RemoveAll(c.dir))
}

// TrustClientCA makes the API server accept client certificates from one more CA, given as PEM.
// The server sees the changed file a moment later.
func (c *Cluster) TrustClientCA(certificate []byte) error {
	path := c.env.ControlPlane.APIServer.Configure().Get("client-ca-file").Get(nil)[0]
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(certificate)
	return errors.Join(err, file.Close())
}
