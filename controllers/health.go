package controllers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
)

const (
	checkAccessEvery = time.Hour
	// recheckAccessAfter clears the alert soon after a role is granted.
	recheckAccessAfter = 2 * time.Minute
	checkTimeout       = 30 * time.Second
	// outageAfter is how many checks in a row must get no answer before access counts as broken.
	outageAfter = 3
)

// checkInstalled says which CRD is missing, before a watch fails on it obscurely.
func checkInstalled(config *rest.Config, options Options) error {
	config = rest.CopyConfig(config)
	config.Timeout = checkTimeout
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return fmt.Errorf("connecting to the API server: %w", err)
	}
	for _, need := range []struct {
		wanted   bool
		kind     string
		versions []string
		remedy   string
	}{
		{options.Karpenter, "NodeClaim", []string{"karpenter.sh/v1"}, "install Karpenter v1.0 or later, or leave karpenter out of --source"},
		{options.ClusterAPI, "Machine", []string{"cluster.x-k8s.io/v1beta2", "cluster.x-k8s.io/v1beta1"}, "install Cluster API, or leave cluster-api out of --source"},
		{true, "Diagnosis", []string{v1alpha1.GroupVersion.String()}, "install the chart, or apply config/crd"},
	} {
		found := !need.wanted
		for _, version := range need.versions {
			if found {
				break
			}
			served, err := server.ServerResourcesForGroupVersion(version)
			if err != nil && !apierrors.IsNotFound(err) {
				return fmt.Errorf("cannot reach the API server at %s: %w", config.Host, err)
			}
			found = err == nil && slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Kind == need.kind })
		}
		if !found {
			return fmt.Errorf("the cluster has no CRD for %s (%s): %s", need.kind, need.versions[0], need.remedy)
		}
	}
	return nil
}

func cacheSynced(objects cache.Cache) healthz.Checker {
	return func(request *http.Request) error {
		ctx, cancel := context.WithTimeout(request.Context(), 500*time.Millisecond)
		defer cancel()
		if !objects.WaitForCacheSync(ctx) {
			return errors.New("the cache has not synced")
		}
		return nil
	}
}

// accessCheck finds broken access to a cloud before an outage does.
type accessCheck struct {
	name  string
	cloud Cloud
	gauge *prometheus.GaugeVec
}

// NeedLeaderElection is false, since each replica has its own credential.
func (accessCheck) NeedLeaderElection() bool { return false }

func (a accessCheck) Start(ctx context.Context) error {
	log := logf.FromContext(ctx).WithValues("cloud", a.name)
	for failures := 0; ; {
		checkCtx, cancel := context.WithTimeout(ctx, checkTimeout)
		err := a.cloud.CheckAccess(checkCtx)
		cancel()
		wait := recheckAccessAfter
		switch failures++; {
		case err == nil:
			a.gauge.WithLabelValues(a.name).Set(1)
			log.Info("cloud access is in order")
			wait, failures = checkAccessEvery, 0
		case ctx.Err() != nil:
		case mayPass(err) && failures < outageAfter:
			log.Info("cloud access cannot be checked now, and will be again", "error", err.Error())
		default:
			a.gauge.WithLabelValues(a.name).Set(0)
			log.Error(err, "cloud access is broken: stuck machines cannot be read")
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait):
		}
	}
}

// mayPass is whether an error tells of the cloud's own trouble, and not of the install.
func mayPass(err error) bool {
	known, ok := errors.AsType[*cloud.Error](err)
	return !ok || known.Passing()
}
