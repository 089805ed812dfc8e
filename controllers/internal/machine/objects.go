package machine

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// These types hold the few fields that are read. One type covers v1beta1 and v1beta2,
// which Cluster API's own modules keep apart, at the price of their dependencies.

type machine struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		ClusterName       string    `json:"clusterName"`
		ProviderID        string    `json:"providerID"`
		Version           string    `json:"version"`
		FailureDomain     string    `json:"failureDomain"`
		InfrastructureRef reference `json:"infrastructureRef"`
	} `json:"spec"`
	Status struct {
		NodeRef  *reference `json:"nodeRef"`
		NodeInfo struct {
			KubeletVersion string `json:"kubeletVersion"`
		} `json:"nodeInfo"`
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

type reference struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// becameTrue is the latest time at which one of these conditions turned True, or the Machine's creation.
func (m *machine) becameTrue(conditionTypes ...string) time.Time {
	latest := m.CreationTimestamp.Time
	for _, conditionType := range conditionTypes {
		c := meta.FindStatusCondition(m.Status.Conditions, conditionType)
		if c != nil && c.Status == metav1.ConditionTrue && c.LastTransitionTime.After(latest) {
			latest = c.LastTransitionTime.Time
		}
	}
	return latest
}

func (m *machine) bootstrapped() time.Time {
	return m.becameTrue("BootstrapReady", "BootstrapConfigReady")
}

// pool is a MachineDeployment or a MachinePool.
type pool struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Template struct {
			Spec struct {
				Version string `json:"version"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
}

// infrastructure is an AzureMachine, an AzureMachinePoolMachine or an AzureMachinePool.
type infrastructure struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		ProviderID string `json:"providerID"`
		VMSize     string `json:"vmSize"`
		Image      image  `json:"image"`
		OSDisk     struct {
			OSType string `json:"osType"`
		} `json:"osDisk"`
		Template struct {
			VMSize string `json:"vmSize"`
			Image  image  `json:"image"`
		} `json:"template"`
	} `json:"spec"`
	Status struct {
		Image      image              `json:"image"`
		Conditions []metav1.Condition `json:"conditions"`
		// FailureReason and FailureMessage are set when the provider has given up.
		FailureReason  string      `json:"failureReason"`
		FailureMessage string      `json:"failureMessage"`
		Operations     []operation `json:"longRunningOperationStates"`
	} `json:"status"`
}

type image struct {
	ID             string       `json:"id"`
	ComputeGallery imageVersion `json:"computeGallery"`
	SharedGallery  imageVersion `json:"sharedGallery"`
	Marketplace    imageVersion `json:"marketplace"`
}

type imageVersion struct {
	Name    string `json:"name"`
	SKU     string `json:"sku"`
	Version string `json:"version"`
}

func (i image) String() string {
	from := cmp.Or(i.ComputeGallery, i.SharedGallery, i.Marketplace)
	return cmp.Or(i.ID, strings.Trim(cmp.Or(from.Name, from.SKU)+"/"+from.Version, "/"))
}

type healthCheck struct {
	Spec struct {
		ClusterName string               `json:"clusterName"`
		Selector    metav1.LabelSelector `json:"selector"`
		// NodeStartupTimeout is v1beta1's, and Checks is v1beta2's.
		NodeStartupTimeout *metav1.Duration `json:"nodeStartupTimeout"`
		Checks             struct {
			NodeStartupTimeoutSeconds *int64 `json:"nodeStartupTimeoutSeconds"`
		} `json:"checks"`
	} `json:"spec"`
}

// timeout is zero when the check is switched off.
func (h healthCheck) timeout() time.Duration {
	switch {
	case h.Spec.Checks.NodeStartupTimeoutSeconds != nil:
		return time.Duration(*h.Spec.Checks.NodeStartupTimeoutSeconds) * time.Second
	case h.Spec.NodeStartupTimeout != nil:
		return h.Spec.NodeStartupTimeout.Duration
	default:
		return defaultStartupTimeout
	}
}

func decode[T machine | pool | infrastructure | healthCheck](object *unstructured.Unstructured) (T, error) {
	var decoded T
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &decoded); err != nil {
		return decoded, fmt.Errorf("decoding %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	return decoded, nil
}

// fetch reads an object from the API server, in the version that it prefers.
func fetch[T pool | infrastructure](ctx context.Context, c client.Client, kind schema.GroupKind, key client.ObjectKey) (T, error) {
	var none T
	mapping, err := c.RESTMapper().RESTMapping(kind)
	if err != nil {
		return none, err
	}
	var object unstructured.Unstructured
	object.SetGroupVersionKind(mapping.GroupVersionKind)
	if err := c.Get(ctx, key, &object); err != nil {
		return none, err
	}
	return decode[T](&object)
}
