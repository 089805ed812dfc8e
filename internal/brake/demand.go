package brake

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"
	"sigs.k8s.io/karpenter/pkg/utils/resources"
)

// need is a pod that wants a node, or a claim that stands in for its pods.
type need struct {
	// name is as in "pod shop/web-0".
	name  string
	uid   types.UID
	since time.Time
	// zonal means that a volume or another pod may tie it to one zone.
	zonal bool
	// misfit means that this pool makes no claim for it either, so it takes no room elsewhere.
	misfit bool
	*shape
}

// shape is what a need asks of a node. Pods that ask the same share one.
type shape struct {
	// terms are alternatives.
	terms       []scheduling.Requirements
	tolerations []corev1.Toleration
	requests    corev1.ResourceList
}

// offer is what is known of a node before it exists.
type offer struct {
	labels scheduling.Requirements
	taints scheduling.Taints
}

func offerOf(pool *karpv1.NodePool) offer {
	template := pool.Spec.Template
	labels := scheduling.NewNodeSelectorRequirementsWithMinValues(template.Spec.Requirements...)
	labels.Add(scheduling.NewLabelRequirements(template.Labels).Values()...)
	labels.Add(scheduling.NewRequirement(karpv1.NodePoolLabelKey, corev1.NodeSelectorOpIn, pool.Name))
	// Karpenter gives up a pod's preferences before it gives up on the pod.
	taints := slices.DeleteFunc(slices.Clone(template.Spec.Taints), func(taint corev1.Taint) bool { return taint.Effect == corev1.TaintEffectPreferNoSchedule })
	return offer{labels, taints}
}

// providerDomains hold the labels that Karpenter or a provider sets from the machine that it gets.
var providerDomains = []string{"karpenter.sh", "k8s.aws", "eks.amazonaws.com", "azure.com"}

// SetAtLaunch is whether a node may get a label that its pool does not define.
func SetAtLaunch(label string) bool {
	domain := "." + karpv1.GetLabelDomain(label)
	return karpv1.WellKnownLabels.Has(label) ||
		slices.ContainsFunc(providerDomains, func(provider string) bool { return strings.HasSuffix(domain, "."+provider) })
}

func (s *shape) fits(o offer) bool {
	return o.taints.Tolerates(s.tolerations) == nil && slices.ContainsFunc(s.terms, func(term scheduling.Requirements) bool {
		open := term.Keys()
		maps.DeleteFunc(open, func(label string, _ sets.Empty) bool { return !SetAtLaunch(label) })
		return o.labels.IsCompatible(term, func(options *scheduling.CompatibilityOptions) { options.AllowUndefined = open })
	})
}

// shapes holds each shape under its JSON.
type shapes map[string]*shape

func (known shapes) needOf(pod *corev1.Pod) need {
	alternatives := []corev1.NodeSelectorTerm{{}}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil && affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		alternatives = affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	}
	requests := resources.RequestsForPods(pod)
	key, _ := json.Marshal(corev1.PodSpec{ // It was decoded from the API server's answer.
		NodeSelector: pod.Spec.NodeSelector, Affinity: pod.Spec.Affinity, Tolerations: pod.Spec.Tolerations, Overhead: requests,
	})
	found := known[string(key)]
	if found == nil {
		found = &shape{tolerations: pod.Spec.Tolerations, requests: requests}
		for _, alternative := range alternatives {
			term := scheduling.NewLabelRequirements(pod.Spec.NodeSelector)
			term.Add(scheduling.NewNodeSelectorRequirements(alternative.MatchExpressions...).Values()...)
			found.terms = append(found.terms, term)
		}
		known[string(key)] = found
	}
	since := pod.CreationTimestamp.Time
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.LastTransitionTime.After(since) {
			since = condition.LastTransitionTime.Time
		}
	}
	return need{name: "pod " + pod.Namespace + "/" + pod.Name, uid: pod.UID, since: since, zonal: mayBeZonal(&pod.Spec), shape: found}
}

func mayBeZonal(pod *corev1.PodSpec) bool {
	hasVolume := slices.ContainsFunc(pod.Volumes, func(volume corev1.Volume) bool { return volume.PersistentVolumeClaim != nil })
	spreads := slices.ContainsFunc(pod.TopologySpreadConstraints, func(spread corev1.TopologySpreadConstraint) bool {
		return spread.TopologyKey == corev1.LabelTopologyZone && spread.WhenUnsatisfiable == corev1.DoNotSchedule
	})
	return hasVolume || spreads || pod.Affinity != nil && (pod.Affinity.PodAffinity != nil || pod.Affinity.PodAntiAffinity != nil)
}

// waitingPods are those for which Karpenter would try this pool, oldest first.
func (p *Pool) waitingPods(ctx context.Context) ([]need, error) {
	own := offerOf(p.NodePool)
	needs, err := p.cluster.pods(ctx, podutils.IsProvisionable, client.MatchingFields{"status.phase": string(corev1.PodPending), "spec.nodeName": ""})
	slices.SortStableFunc(needs, func(a, b need) int { return a.since.Compare(b.since) })
	return slices.DeleteFunc(needs, func(n need) bool { return !n.fits(own) }), err
}

// controllerPods are the controller's own that run on the claims' Nodes. Once they are evicted, nobody is left to release a brake.
func (c Cluster) controllerPods(ctx context.Context, namespace string, claims []*karpv1.NodeClaim) ([]need, error) {
	return c.pods(ctx, func(pod *corev1.Pod) bool {
		return podutils.IsScheduled(pod) && slices.ContainsFunc(claims, func(claim *karpv1.NodeClaim) bool { return claim.Status.NodeName == pod.Spec.NodeName })
	}, client.InNamespace(namespace), client.MatchingLabels{"app.kubernetes.io/name": "nodeclaim-doctor"})
}

func (c Cluster) pods(ctx context.Context, counts func(*corev1.Pod) bool, selected ...client.ListOption) (needs []need, err error) {
	known := shapes{}
	err = eachPage(ctx, c.Reader, selected, func(page *corev1.PodList) error {
		for i := range page.Items {
			if pod := &page.Items[i]; podutils.IsActive(pod) && counts(pod) {
				needs = append(needs, known.needOf(pod))
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	return needs, nil
}

// standIns are the pool's claims that have no Node, or else its template. Their pods are taken to insist on every label
// but those that name the pool and its class, and to tolerate only the pool's taints.
func (p *Pool) standIns(ctx context.Context) (needs []need, err error) {
	own := offerOf(p.NodePool)
	var tolerations []corev1.Toleration
	for _, taint := range own.taints {
		tolerations = append(tolerations, corev1.Toleration{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
	}
	add := func(name string, spec karpv1.NodeClaimSpec) {
		term := scheduling.NewNodeSelectorRequirementsWithMinValues(spec.Requirements...)
		term.Add(own.labels.Values()...)
		delete(term, karpv1.NodePoolLabelKey)
		if class := spec.NodeClassRef; class != nil {
			delete(term, karpv1.NodeClassLabelKey(class.GroupKind()))
		}
		needs = append(needs, need{name: name, zonal: true, shape: &shape{[]scheduling.Requirements{term}, tolerations, spec.Resources.Requests}})
	}
	ofPool := []client.ListOption{client.MatchingLabels{karpv1.NodePoolLabelKey: p.Name}}
	if err := eachPage(ctx, p.cluster.Reader, ofPool, func(page *karpv1.NodeClaimList) error {
		for _, claim := range page.Items {
			if Unregistered(&claim) && !IsCanary(&claim) {
				add("the pods of claim "+claim.Name, claim.Spec)
			}
		}
		return nil
	}); err != nil {
		return nil, fmt.Errorf("listing the claims of NodePool %s: %w", p.Name, err)
	}
	if len(needs) == 0 {
		add("this pool's pods", karpv1.NodeClaimSpec{})
	}
	return needs, nil
}
