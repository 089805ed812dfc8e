package nodeclaim

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/report"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/machinename"
)

const (
	// NodeByHolder finds the Nodes that a pool's brake holds.
	NodeByHolder  = "holder"
	nodeByMachine = "machine"
	// eventByObject is also a field that the API server can select on.
	eventByObject = "involvedObject.uid"
)

// Index is an index that the cache must have.
type Index struct {
	Of     client.Object
	Field  string
	Values client.IndexerFunc
}

// Indexes are those that a cached Source reads by.
func Indexes() []Index {
	return []Index{
		{&corev1.Node{}, nodeByMachine, func(o client.Object) []string { return machinename.OfNode(o.(*corev1.Node)) }},
		{&corev1.Node{}, NodeByHolder, func(o client.Object) []string { return []string{brake.HeldBy(o.(*corev1.Node))} }},
		{&corev1.Event{}, eventByObject, func(o client.Object) []string { return []string{string(o.(*corev1.Event).InvolvedObject.UID)} }},
	}
}

// Caching watches only the events that are read.
func Caching() map[client.Object]cache.ByObject {
	return map[client.Object]cache.ByObject{
		&corev1.Event{}: {
			Namespaces: map[string]cache.Config{metav1.NamespaceDefault: {}},
			Field: fields.AndSelectors(
				fields.OneTermEqualSelector("involvedObject.kind", "NodeClaim"),
				fields.OneTermEqualSelector("type", corev1.EventTypeWarning),
				fields.OneTermNotEqualSelector("reportingComponent", report.Controller),
			),
		},
	}
}

// Slim keeps of a claim or a Node only the fields that are read. In a large cluster they are most of our memory.
func Slim(object client.Object) {
	switch typed := object.(type) {
	case *karpv1.NodeClaim:
		slimClaim(typed)
	case *corev1.Node:
		slimNode(typed)
	}
}

// labelsRead are the labels that are read of every claim.
var labelsRead = []string{karpv1.NodePoolLabelKey, corev1.LabelTopologyZone, corev1.LabelInstanceTypeStable, corev1.LabelOSStable, brake.CanaryLabel}

func slimClaim(claim *karpv1.NodeClaim) {
	claim.OwnerReferences, claim.Finalizers = nil, nil
	claim.Spec = karpv1.NodeClaimSpec{
		NodeClassRef: claim.Spec.NodeClassRef, StartupTaints: claim.Spec.StartupTaints, ExpireAfter: claim.Spec.ExpireAfter, Requirements: pins(claim),
	}
	// The brake asks which pods a claim under way can hold.
	if claim.Status.Capacity = nil; brake.Has(claim, karpv1.ConditionTypeInitialized) {
		claim.Status.Allocatable = nil
	}
	ours := subject.OurAnnotations(claim.Annotations)
	claim.Annotations = only(claim.Annotations, func(key string) bool { return strings.HasSuffix(key, "-hash") || slices.Contains(ours, key) })
	// A drifted claim keeps its labels, to tell which requirement they miss.
	if meta.FindStatusCondition(conditionsOf(claim), karpv1.ConditionTypeDrifted) == nil {
		claim.Labels = only(claim.Labels, func(key string) bool { return slices.Contains(labelsRead, key) })
	}
}

// only copies the wanted entries, since deleting the others would not shrink the map.
func only(all map[string]string, wanted func(key string) bool) map[string]string {
	var kept map[string]string
	for key, value := range all {
		if !wanted(key) {
			continue
		}
		if kept == nil {
			kept = map[string]string{}
		}
		kept[key] = value
	}
	return kept
}

func slimNode(node *corev1.Node) {
	ready := slices.Clone(slices.DeleteFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type != corev1.NodeReady && c.Status != corev1.ConditionTrue
	}))
	*node = corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: node.Name, UID: node.UID, ResourceVersion: node.ResourceVersion, CreationTimestamp: node.CreationTimestamp,
			Labels:      only(node.Labels, func(key string) bool { return key == brake.HeldKey }),
			Annotations: only(node.Annotations, func(key string) bool { return key == karpv1.DoNotDisruptAnnotationKey || key == brake.HeldKey }),
		},
		Spec:   corev1.NodeSpec{ProviderID: node.Spec.ProviderID, Taints: node.Spec.Taints},
		Status: corev1.NodeStatus{Conditions: ready, NodeInfo: corev1.NodeSystemInfo{KubeletVersion: node.Status.NodeInfo.KubeletVersion}},
	}
}

// WaitingIn lists a pool's claims that have no ready node yet, for when its annotations change.
func (s *Source) WaitingIn(ctx context.Context, pool client.Object) []reconcile.Request {
	var claims karpv1.NodeClaimList
	if err := s.Client.List(ctx, &claims, client.MatchingLabels{karpv1.NodePoolLabelKey: pool.GetName()}, client.UnsafeDisableDeepCopy); err != nil {
		logf.FromContext(ctx).Error(err, "cannot list the claims of a pool", "pool", pool.GetName())
	}
	var requests []reconcile.Request
	for i := range claims.Items {
		claim := &claims.Items[i]
		if !meta.IsStatusConditionTrue(conditionsOf(claim), karpv1.ConditionTypeInitialized) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(claim)})
		}
	}
	return requests
}
