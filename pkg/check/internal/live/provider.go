package live

import (
	"context"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/check/internal/install"
)

// ProviderVersion names the gap that is left when the Azure provider's version is not seen.
const ProviderVersion = "the Azure provider's version"

// usualNamespaces are tried when Deployments may not be listed across the cluster.
var usualNamespaces = []string{"kube-system", "karpenter"}

func (r *reader) readInstalls(ctx context.Context) {
	azure := r.versions["karpenter.azure.com"] != nil || slices.Contains(slices.Collect(maps.Values(r.classKinds)), "AKSNodeClass")
	visit := func(object *unstructured.Unstructured) error {
		var deployment appsv1.Deployment
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &deployment); err != nil {
			return err
		}
		containers := deployment.Spec.Template.Spec.Containers
		found, i := install.FromDeployment(deployment.Labels, containers)
		if i < 0 {
			return nil
		} else if azure {
			found.Cloud = install.Azure
		}
		printed, err := printObject(object)
		found.File = printed.Name
		found.Line = 1 + slices.IndexFunc(printed.Lines, func(line string) bool { return strings.HasSuffix(line, " image: "+containers[i].Image) })
		r.Installs = append(r.Installs, found)
		return err
	}
	deployments := r.client.Resource(schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"})
	err := list(ctx, deployments, visit)
	if apierrors.IsForbidden(err) {
		for _, namespace := range usualNamespaces {
			_ = list(ctx, deployments.Namespace(namespace), visit) // The first error says what to grant.
		}
	}
	switch {
	case len(r.Installs) > 0:
	case !azure && err != nil && r.versions["karpenter.sh"] != nil:
		r.gap("Karpenter's version", err.Error())
	case !azure:
	case err != nil:
		r.gap(ProviderVersion, err.Error())
	default:
		r.gap(ProviderVersion, "no Deployment runs it; with managed node auto-provisioning, AKS runs it outside the cluster")
	}
}
