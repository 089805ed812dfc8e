package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/azureemulator"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/karpenter"
)

// The objects carry about as much as real ones do, since their size decides the memory.

var capacity = corev1.ResourceList{
	corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourceMemory: resource.MustParse("16Gi"),
	corev1.ResourcePods: resource.MustParse("110"), corev1.ResourceEphemeralStorage: resource.MustParse("128Gi"),
}

func stuckName(i int) string { return fmt.Sprint("stuck-", i) }

func newClaim(pool *karpv1.NodePool, name string, i int) *karpv1.NodeClaim {
	claim := karpenter.NodeClaim(pool, name)
	claim.Labels[corev1.LabelTopologyZone] = fmt.Sprint("westeurope-", i%3+1)
	claim.Labels[corev1.LabelInstanceTypeStable] = fmt.Sprintf("Standard_D%ds_v5", 2<<(i%4))
	for n := range 15 {
		claim.Labels[fmt.Sprint("example.com/provider-label-", n)] = "some-value"
	}
	claim.Annotations["karpenter.azure.com/aksnodeclass-hash"] = "8412764919387203411"
	types := karpv1.NodeSelectorRequirementWithMinValues{Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpIn}
	for n := range 60 {
		types.Values = append(types.Values, fmt.Sprintf("Standard_D%ds_v5", n+2))
	}
	claim.Spec.Requirements = append(claim.Spec.Requirements, types)
	return claim
}

// launch writes a claim's status. One without a node is stuck.
func launch(ctx context.Context, c client.Client, claim *karpv1.NodeClaim, providerID, nodeName string, at time.Time) error {
	claim.Status = karpv1.NodeClaimStatus{
		ProviderID: providerID, NodeName: nodeName, Capacity: capacity, Allocatable: capacity,
		ImageID: "/CommunityGalleries/demo/images/2204gen2containerd/versions/202612.01.0",
	}
	for _, name := range []string{karpv1.ConditionTypeLaunched, karpv1.ConditionTypeRegistered, karpv1.ConditionTypeInitialized, "Ready"} {
		condition := status.Condition{Type: name, Status: metav1.ConditionTrue, Reason: name, LastTransitionTime: metav1.NewTime(at)}
		if nodeName == "" && name != karpv1.ConditionTypeLaunched {
			condition.Status, condition.Reason, condition.Message = metav1.ConditionUnknown, "NodeNotFound", "Node not registered with cluster"
		}
		claim.Status.Conditions = append(claim.Status.Conditions, condition)
	}
	return c.Status().Update(ctx, claim)
}

func addHealthy(ctx context.Context, c client.Client, pool *karpv1.NodePool, i int) error {
	name := fmt.Sprint("healthy-", i)
	claim, providerID := newClaim(pool, name, i), azureemulator.VM{Name: name}.ProviderID()
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: maps.Clone(claim.Labels)},
		Spec:       corev1.NodeSpec{ProviderID: providerID},
		Status: corev1.NodeStatus{
			Capacity: capacity, Allocatable: capacity, NodeInfo: corev1.NodeSystemInfo{KubeletVersion: "v1.34.3"},
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", Message: "kubelet is posting ready status"}},
		},
	}
	for n := range 30 {
		image := fmt.Sprintf("registry.example.com/platform/image-%d", n)
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{image + ":v1", fmt.Sprintf("%s@sha256:%064d", image, n)}})
	}
	if err := errors.Join(c.Create(ctx, node), c.Create(ctx, claim)); err != nil {
		return err
	}
	return launch(ctx, c, claim, providerID, name, time.Now().Add(-time.Hour))
}
