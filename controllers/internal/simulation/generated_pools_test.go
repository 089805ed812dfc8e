package simulation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/simulation/oracle"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/simulation/scenario"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// Every instance type has modelNodeCPUs, and a pod asks for more than half of them.
const modelNodeCPUs, modelPodCPUs = 4, 3

// modelPool is what the model of Karpenter knows of a NodePool.
type modelPool struct {
	scenario.Pool
	trace *oracle.Pool
	// nodes counts its launched claims, and counted is how many its status shows.
	nodes, counted   int
	revision, images int
	// soldOut says until when Karpenter avoids an offering.
	soldOut     map[oracle.Place]time.Duration
	firingSince time.Duration
}

func (m *modelPool) image() string {
	return fmt.Sprintf("/galleries/aks/images/ubuntu/versions/%d.0", m.images+1)
}

func (m *modelPool) taints() []corev1.Taint {
	if m.Tainted {
		return []corev1.Taint{{Key: "example.com/dedicated", Value: m.Name, Effect: corev1.TaintEffectNoSchedule}}
	}
	return nil
}

func modelCapacity(nodes int) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewQuantity(int64(nodes*modelNodeCPUs), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(int64(nodes)<<34, resource.BinarySI),
		corev1.ResourcePods:   *resource.NewQuantity(int64(nodes*110), resource.DecimalSI),
	}
}

// modelRequirements allow any of some offerings.
func modelRequirements(offerings []oracle.Place) []karpv1.NodeSelectorRequirementWithMinValues {
	var zones, types []string
	for _, o := range offerings {
		zones, types = append(zones, o.Zone), append(types, o.Type)
	}
	slices.Sort(zones)
	slices.Sort(types)
	return []karpv1.NodeSelectorRequirementWithMinValues{
		{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: slices.Compact(zones)},
		{Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpIn, Values: slices.Compact(types)},
	}
}

// offerings are those that the pool may launch and Karpenter believes to be available, cheapest first, with zones from a given one on.
func (m *modelPool) offerings(now time.Duration, firstZone int, allowed func(oracle.Place) bool) (found []oracle.Place) {
	for _, instanceType := range scenario.Types {
		for i := range scenario.Zones {
			o := oracle.Place{Zone: scenario.Zones[(firstZone+i)%len(scenario.Zones)], Type: instanceType}
			if m.Covers(o) && allowed(o) && now >= m.soldOut[o] {
				found = append(found, o)
			}
		}
	}
	return found
}

func (p *scenarioRun) createPools(optIn bool) {
	for i, spec := range p.Pools {
		m := &modelPool{Pool: spec, soldOut: map[oracle.Place]time.Duration{}, firingSince: oracle.Never}
		m.trace = &oracle.Pool{Name: m.Name, Slowest: m.JoinTime(1) + tick, ShowsError: m.Shows != ""}
		p.pools, p.trace.Pools = append(p.pools, m), append(p.trace.Pools, m.trace)

		class := nodeClass()
		class.SetName(m.Name)
		p.showImage(class, m)
		p.must(p.api.Create(p.t.Context(), class))

		made := pool(m.Name)
		made.Annotations = map[string]string{v1alpha1.AnnotationAutoBrake: fmt.Sprint(optIn), karpv1.NodePoolHashAnnotationKey: "hash-of-" + m.Name}
		made.Spec.Weight = new(int32(100 - 10*i))
		made.Spec.Limits = karpv1.Limits{corev1.ResourceCPU: modelCapacity(m.MaxNodes)[corev1.ResourceCPU]}
		made.Spec.Template.Spec = karpv1.NodeClaimTemplateSpec{
			NodeClassRef: &karpv1.NodeClassReference{Group: nodeClassKind.Group, Kind: nodeClassKind.Kind, Name: m.Name},
			Requirements: modelRequirements(m.offerings(0, 0, m.Covers)), Taints: m.taints(),
		}
		for _, ready := range []string{karpv1.ConditionTypeValidationSucceeded, karpv1.ConditionTypeNodeClassReady, status.ConditionReady} {
			made.Status.Conditions = append(made.Status.Conditions,
				status.Condition{Type: ready, Status: metav1.ConditionTrue, Reason: ready, LastTransitionTime: metav1.Now()})
		}
		p.must(p.api.Create(p.t.Context(), made))
	}
}

func (p *scenarioRun) showImage(class *unstructured.Unstructured, m *modelPool) {
	p.must(unstructured.SetNestedSlice(class.Object, []any{map[string]any{"id": m.image()}}, "status", "images"))
}

// applyFixes leaves the pool's nodes as they are: the model has no drift.
func (p *scenarioRun) applyFixes() {
	for _, fix := range p.Fixes {
		if !p.due(fix.At) {
			continue
		}
		m := p.poolNamed(fix.Pool)
		if fix.Image {
			class := nodeClass()
			p.must(p.api.Get(p.t.Context(), client.ObjectKey{Name: m.Name}, class))
			m.images++
			p.showImage(class, m)
			p.must(p.api.Update(p.t.Context(), class))
			continue
		}
		m.revision++
		edit(p.rig, m.Name, func(pool *karpv1.NodePool) {
			pool.Spec.Template.Labels = map[string]string{"example.com/revision": fmt.Sprint(m.revision)}
			pool.Annotations[karpv1.NodePoolHashAnnotationKey] = fmt.Sprintf("hash-%d-of-%s", m.revision, m.Name)
		})
	}
}

// countResources keeps each pool's status up to date, as Karpenter's counter does.
func (p *scenarioRun) countResources() {
	for _, m := range p.pools {
		if m.counted != m.nodes {
			m.counted = m.nodes
			pool := named[karpv1.NodePool](p.rig, m.Name).DeepCopy()
			pool.Status.Resources, pool.Status.Nodes = modelCapacity(m.nodes), new(int64(m.nodes))
			pool.Status.Resources["nodes"] = *resource.NewQuantity(int64(m.nodes), resource.DecimalSI)
			p.must(p.api.Status().Update(p.t.Context(), pool))
		}
	}
}

// modelPod is a pod that has arrived.
type modelPod struct {
	scenario.Pod
	index int
	// claim is the one that it waits for or runs on.
	claim       *modelClaim
	bound, gone bool
	// launches counts its machines by pool. Each goes to the next zone.
	launches map[string]int
}

// stepPods plays the pods' owners and the scheduler.
func (p *scenarioRun) stepPods() {
	for len(p.pods) < len(p.Pods) && p.Pods[len(p.pods)].Arrives <= p.now {
		p.createPod(&modelPod{Pod: p.Pods[len(p.pods)], index: len(p.pods), launches: map[string]int{}})
	}
	for _, m := range p.pods {
		switch pending := &p.trace.Pods[m.index].Pending; {
		case m.gone:
		case m.bound && p.now >= pending.To+m.Runs, !m.bound && p.now >= pending.From+m.Patience:
			m.gone, pending.To = true, min(pending.To, p.now)
			p.must(p.api.Delete(p.t.Context(), named[corev1.Pod](p.rig, "shop/"+m.Name).DeepCopy()))
		case !m.bound && m.claim != nil && m.claim.Joined <= p.now:
			m.bound, pending.To = true, p.now
			edit(p.rig, "shop/"+m.Name, func(pod *corev1.Pod) { pod.Spec.NodeName = m.claim.name })
			running := named[corev1.Pod](p.rig, "shop/"+m.Name).DeepCopy()
			running.Status = corev1.PodStatus{Phase: corev1.PodRunning}
			p.must(p.api.Status().Update(p.t.Context(), running))
		}
	}
}

func (p *scenarioRun) createPod(m *modelPod) {
	p.pods, p.trace.Pods = append(p.pods, m), append(p.trace.Pods, oracle.Pod{Name: m.Name, Pending: oracle.Span{From: p.now, To: p.End}})
	selector := map[string]string{karpv1.NodePoolLabelKey: m.Pool, corev1.LabelTopologyZone: m.Zone, corev1.LabelInstanceTypeStable: m.Type}
	maps.DeleteFunc(selector, func(_, value string) bool { return value == "" })
	requests := corev1.ResourceList{corev1.ResourceCPU: *resource.NewQuantity(modelPodCPUs, resource.DecimalSI)}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: m.Name},
		Spec: corev1.PodSpec{
			NodeSelector: selector, Containers: []corev1.Container{{Name: "app", Resources: corev1.ResourceRequirements{Requests: requests}}},
		},
		Status: corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, LastTransitionTime: metav1.Now()},
		}},
	}
	if m.Pool != "" {
		for _, taint := range p.poolNamed(m.Pool).taints() {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
		}
	}
	p.must(p.api.Create(p.t.Context(), pod))
}

// provision gives each Pending pod that has no claim one, in the heaviest pool that fits it and is within its limits.
func (p *scenarioRun) provision() {
	// Karpenter provisions for no pool while one claim has no machine.
	if slices.ContainsFunc(p.claims, func(c *modelClaim) bool { return !c.launched }) {
		return
	}
	planned := map[*modelPool]int{}
	for _, m := range p.pods {
		if m.gone || m.bound || (m.claim != nil && m.claim.Gone == oracle.Never) {
			continue
		}
		for _, pool := range p.pools {
			object := named[karpv1.NodePool](p.rig, pool.Name)
			if cmp.Or(m.Pool, pool.Name) != pool.Name || (pool.Tainted && m.Pool == "") || !pool.hasRoom(object, planned[pool]+1) {
				continue
			}
			if offerings := pool.offerings(p.now, 0, m.Covers); len(offerings) > 0 {
				planned[pool]++
				p.createClaim(m, object, offerings)
				break
			}
		}
	}
}

// hasRoom compares every limit, as Karpenter does. A node has none of a resource that Karpenter does not know.
func (m *modelPool) hasRoom(pool *karpv1.NodePool, more int) bool {
	used := modelCapacity(m.nodes + more)
	for name, limit := range pool.Spec.Limits {
		if limit.Cmp(used[name]) < 0 {
			return false
		}
	}
	return true
}
