package simulation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
)

const (
	tick = 5 * time.Second
	// These are Karpenter's own.
	launchTimeout, registrationTimeout = 5 * time.Minute, 15 * time.Minute
	// An empty node is deleted after consolidateAfter, and a deleted claim stays for as long as its VM takes to go.
	consolidateAfter, terminationTakes = time.Minute, 45 * time.Second
)

// boot is what becomes of a launch. Its times count from the claim's creation, and zero means never.
type boot struct {
	machine
	registers, ready time.Duration
	// lost is when the provider deletes the claim, since its VM was evicted or its extension failed.
	lost                  time.Duration
	noCapacity, overQuota bool
}

var joins = boot{machine: slow, registers: time.Minute, ready: 90 * time.Second}

// gpu is a device that only the nodes of a provisioner's gpuPools have.
const gpu = "nvidia.com/gpu"

// pod needs a node to itself. It may ask for a zone, an instance type, a pool and a team's label, and tolerate a taint.
type pod struct {
	zone, instanceType, pool, team, tolerates string
	// volumeZone is that of its volume. Its spec shows only that it has one.
	volumeZone string
	// A huge pod fits no instance type. A controller pod is one of ours.
	needsGPU, huge, daemon, controller bool

	claim          string
	created, bound time.Time
	// stored is its object, which is kept only while it is Pending, unless it is one of ours.
	stored *corev1.Pod
}

// provisioner is a model of Karpenter and the scheduler. It runs only while the test waits in run.
type provisioner struct {
	*rig
	// boots says how a launch goes in a pool. Those of a pool that is not listed join.
	boots map[string]func(order) boot
	// ignoresLimits makes it a Karpenter on which the brake does not work.
	ignoresLimits bool
	gpuPools      []string

	pods []*pod
	// withObjects are the pods that were there at the last step.
	withObjects []*pod
	// launched holds the boot of each claim, by its name.
	launched map[string]boot
	// vms counts the launches by pool.
	vms map[string]int
}

// run lets time pass.
func (p *provisioner) run(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); {
		for _, claim := range all[karpv1.NodeClaim](p.rig) {
			p.advance(claim)
		}
		p.schedule()
		p.wait(tick)
	}
}

// runUntil ends the test if something has not come about within a time.
func (p *provisioner) runUntil(what string, within time.Duration, done func() bool) {
	p.t.Helper()
	for end := time.Now().Add(within); !done(); p.run(tick) {
		if time.Now().After(end) {
			p.t.Fatalf("waited %v until %s", within, what)
		}
	}
}

func (p *provisioner) addPods(n int, like pod) {
	for range n {
		added := like
		added.created = time.Now()
		p.pods = append(p.pods, &added)
	}
}

func (p *provisioner) allBound() bool {
	return !slices.ContainsFunc(p.pods, func(each *pod) bool { return each.bound.IsZero() })
}

// schedule binds pods, and makes claims for those that have none. A pod waits for its claim until that is deleted.
func (p *provisioner) schedule() {
	// Karpenter provisions for no pool while one claim has no machine.
	stalled := slices.ContainsFunc(all[karpv1.NodeClaim](p.rig), func(claim *karpv1.NodeClaim) bool { return claim.Status.ProviderID == "" })
	for _, each := range p.pods {
		switch claim := named[karpv1.NodeClaim](p.rig, each.claim); {
		case claim == nil || claim.DeletionTimestamp != nil:
			if each.bound = (time.Time{}); !stalled && !each.daemon && !each.huge {
				p.provision(each)
			}
		case each.bound.IsZero() && brake.Has(claim, karpv1.ConditionTypeInitialized):
			each.bound = time.Now()
		}
	}
	p.storePods()
	p.countResources()
}

// storePods keeps the API server's pods true to the model's.
func (p *provisioner) storePods() {
	wanted := map[*pod]bool{}
	for _, each := range p.pods {
		wanted[each] = each.bound.IsZero() || each.controller
	}
	for _, each := range p.withObjects {
		if each.stored != nil && (!wanted[each] || each.bound.IsZero() != (each.stored.Spec.NodeName == "")) {
			p.must(p.api.Delete(p.t.Context(), each.stored))
			each.stored = nil
		}
	}
	for i, each := range p.pods {
		if wanted[each] && each.stored == nil {
			each.stored = each.object(fmt.Sprint("pod-", i, "-", time.Now().Unix()%1e6))
			p.must(p.api.Create(p.t.Context(), each.stored))
		}
	}
	p.withObjects = slices.Clone(p.pods)
}

func (p *pod) selector() map[string]string {
	selector := map[string]string{corev1.LabelTopologyZone: p.zone, corev1.LabelInstanceTypeStable: p.instanceType, karpv1.NodePoolLabelKey: p.pool, "team": p.team}
	maps.DeleteFunc(selector, func(_, value string) bool { return value == "" })
	return selector
}

func (p *pod) object(name string) *corev1.Pod {
	requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("3")}
	made := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name},
		Spec:       corev1.PodSpec{NodeSelector: p.selector(), Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}}},
		Status: corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, LastTransitionTime: metav1.Now()},
		}},
	}
	if p.tolerates != "" {
		made.Spec.Tolerations = []corev1.Toleration{{Key: p.tolerates, Operator: corev1.TolerationOpExists}}
	}
	if p.volumeZone != "" {
		made.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}}}
	}
	if p.needsGPU {
		requests[gpu] = resource.MustParse("1")
	}
	if p.huge {
		requests[corev1.ResourceCPU] = resource.MustParse("900")
	}
	if p.daemon {
		made.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet", Name: "agent"}}
	}
	if p.controller {
		made.Namespace, made.Labels = namespace, map[string]string{"app.kubernetes.io/name": "nodeclaim-doctor"}
	}
	if !p.bound.IsZero() {
		made.Spec.NodeName, made.Status = p.claim, corev1.PodStatus{Phase: corev1.PodRunning}
	}
	return made
}

// capacity is that of some of a pool's nodes.
func (p *provisioner) capacity(pool string, nodes int64) corev1.ResourceList {
	times := func(each int64) resource.Quantity { return *resource.NewQuantity(each*nodes, resource.DecimalSI) }
	capacity := corev1.ResourceList{corev1.ResourceCPU: times(4), corev1.ResourcePods: times(110), "nodes": times(1)}
	if slices.Contains(p.gpuPools, pool) {
		capacity[gpu] = times(1)
	}
	return capacity
}

func (p *provisioner) claimsIn(pool string) (count int64) {
	for _, claim := range all[karpv1.NodeClaim](p.rig) {
		if claim.Labels[karpv1.NodePoolLabelKey] == pool && claim.DeletionTimestamp == nil {
			count++
		}
	}
	return count
}

// countResources keeps each pool's status, as Karpenter's counter does.
func (p *provisioner) countResources() {
	for _, pool := range all[karpv1.NodePool](p.rig) {
		if counted, claims := pool.Status.Resources["nodes"], p.claimsIn(pool.Name); counted.Value() != claims {
			next := pool.DeepCopy()
			next.Status.Resources = p.capacity(pool.Name, claims)
			p.must(p.api.Status().Patch(p.t.Context(), next, client.MergeFrom(pool)))
		}
	}
}

// takes is whether a pool would launch a node for a pod. It shares no code with the product's own guess.
func (p *provisioner) takes(pool *karpv1.NodePool, pending *pod) bool {
	template, selector := pool.Spec.Template, pending.selector()
	if pending.volumeZone != "" {
		selector[corev1.LabelTopologyZone] = pending.volumeZone
	}
	takes := pool.DeletionTimestamp == nil && brake.Condition(pool.Status.Conditions, "Ready").Status != metav1.ConditionFalse &&
		cmp.Or(pending.pool, pool.Name) == pool.Name && (pending.team == "" || pending.team == template.Labels["team"]) &&
		(!pending.needsGPU || slices.Contains(p.gpuPools, pool.Name))
	for _, required := range template.Spec.Requirements {
		value, asked := selector[required.Key]
		takes = takes && (!asked || slices.Contains(required.Values, value) == (required.Operator == corev1.NodeSelectorOpIn))
	}
	for _, taint := range template.Spec.Taints {
		takes = takes && taint.Key == pending.tolerates
	}
	after := p.capacity(pool.Name, p.claimsIn(pool.Name)+1)
	for name, limit := range pool.Spec.Limits {
		takes = takes && (p.ignoresLimits || limit.Cmp(after[name]) >= 0)
	}
	return takes
}

// provision makes a claim in the heaviest pool that takes a pod.
func (p *provisioner) provision(pending *pod) {
	pools := all[karpv1.NodePool](p.rig)
	slices.SortFunc(pools, func(a, b *karpv1.NodePool) int { return cmp.Compare(*b.Spec.Weight, *a.Spec.Weight) })
	i := slices.IndexFunc(pools, func(pool *karpv1.NodePool) bool { return p.takes(pool, pending) })
	if i < 0 {
		return
	}
	pool := pools[i]
	claim := pool.DeepCopy().Spec.Template.ToNodeClaim()
	claim.Name = fmt.Sprintf("%s-%05d", pool.Name, p.serial.Add(1))
	claim.Labels = map[string]string{
		karpv1.NodePoolLabelKey: pool.Name, corev1.LabelTopologyZone: cmp.Or(pending.zone, pending.volumeZone), corev1.LabelInstanceTypeStable: pending.instanceType,
	}
	for key, value := range claim.Labels {
		if value != "" {
			claim.Spec.Requirements = append(claim.Spec.Requirements, oneOf(key, value))
		}
	}
	claim.Annotations = map[string]string{karpv1.NodePoolHashAnnotationKey: pool.Annotations[karpv1.NodePoolHashAnnotationKey]}
	p.must(p.api.Create(p.t.Context(), claim))
	pending.claim = claim.Name
}

func oneOf(label string, values ...string) karpv1.NodeSelectorRequirementWithMinValues {
	return karpv1.NodeSelectorRequirementWithMinValues{Key: label, Operator: corev1.NodeSelectorOpIn, Values: values}
}

// advance takes the next step in a claim's life, whoever made the claim.
func (p *provisioner) advance(claim *karpv1.NodeClaim) {
	b, tried := p.launched[claim.Name], len(claim.Finalizers) > 0
	reached := func(at time.Duration) bool { return at > 0 && time.Since(claim.CreationTimestamp.Time) >= at }
	node, expiry := named[corev1.Node](p.rig, claim.Name), claim.Spec.ExpireAfter.Duration
	switch {
	case claim.DeletionTimestamp != nil:
		if claim.Status.ProviderID != "" && time.Since(claim.DeletionTimestamp.Time) < terminationTakes {
			return
		}
		if node != nil {
			p.must(p.api.Delete(p.t.Context(), node.DeepCopy()))
		}
		p.cloud.set(claim.Name, machine{gone: true})
		edit(p.rig, claim.Name, func(claim *karpv1.NodeClaim) { claim.Finalizers = nil })
	case !tried:
		p.launchClaim(claim)
	case reached(b.lost) && b.extension:
		p.giveUp(claim.Name, 50, 0, 0)
	case reached(b.lost), b.overQuota && reached(launchTimeout), node == nil && reached(registrationTimeout), expiry != nil && reached(*expiry):
		p.remove(claim.Name)
	case node == nil:
		if reached(b.registers) {
			p.createNode(claim)
		}
	case claim.Status.NodeName == "":
		edit(p.rig, node.Name, func(node *corev1.Node) {
			maps.Copy(node.Labels, claim.Labels)
			node.Labels[karpv1.NodeRegisteredLabelKey] = "true"
		})
		p.update(claim.Name, func(claim *karpv1.NodeClaim) {
			claim.Status.NodeName = node.Name
			set(claim, karpv1.ConditionTypeRegistered, metav1.ConditionTrue, "Registered")
			set(claim, karpv1.ConditionTypeInitialized, metav1.ConditionUnknown, "NodeNotReady")
		})
	case !brake.Has(claim, karpv1.ConditionTypeInitialized):
		if reached(b.ready) {
			edit(p.rig, node.Name, func(node *corev1.Node) { node.Labels[karpv1.NodeInitializedLabelKey] = "true" })
			p.join(claim.Name)
		}
	case reached(b.ready+consolidateAfter) && node.Annotations[karpv1.DoNotDisruptAnnotationKey] != "true":
		if !slices.ContainsFunc(p.pods, func(each *pod) bool { return each.claim == claim.Name }) {
			p.remove(claim.Name)
		}
	}
}

// createNode is kubelet's part. Karpenter links the Node to its claim a moment later.
func (p *provisioner) createNode(claim *karpv1.NodeClaim) {
	p.must(p.api.Create(p.t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: claim.Name, Labels: map[string]string{corev1.LabelHostname: claim.Name}},
		Spec:       corev1.NodeSpec{ProviderID: claim.Status.ProviderID},
	}))
}

// launchClaim heeds no limit. It takes zones and instance types in turn, where the claim leaves them open.
func (p *provisioner) launchClaim(claim *karpv1.NodeClaim) {
	o, labels := spread(machine{})(len(p.launched)), claim.Labels
	o.pool, o.zone = labels[karpv1.NodePoolLabelKey], cmp.Or(labels[corev1.LabelTopologyZone], o.zone)
	o.instanceType = cmp.Or(labels[corev1.LabelInstanceTypeStable], o.instanceType)
	for _, required := range claim.Spec.Requirements {
		chosen := map[string]*string{corev1.LabelInstanceTypeStable: &o.instanceType, corev1.LabelTopologyZone: &o.zone}[required.Key]
		if chosen != nil && required.Operator == corev1.NodeSelectorOpIn && !slices.Contains(required.Values, *chosen) {
			*chosen = required.Values[0]
		}
	}
	b := joins
	if boots := p.boots[o.pool]; boots != nil {
		b = boots(o)
	}
	p.launched[claim.Name] = b
	edit(p.rig, claim.Name, func(claim *karpv1.NodeClaim) {
		if claim.Finalizers = []string{karpv1.TerminationFinalizer}; !b.noCapacity && !b.overQuota {
			claim.Labels[corev1.LabelTopologyZone], claim.Labels[corev1.LabelInstanceTypeStable] = o.zone, o.instanceType
		}
	})
	switch {
	case b.noCapacity:
		p.findNoCapacity(claim)
	case b.overQuota:
		p.update(claim.Name, func(claim *karpv1.NodeClaim) {
			set(claim, karpv1.ConditionTypeLaunched, metav1.ConditionUnknown, "LaunchFailed")
			claim.Status.Conditions[0].Message = "OperationNotAllowed: Operation could not be completed as it results in exceeding approved Total Regional Cores quota."
		})
	default:
		p.vms[o.pool]++
		p.cloud.set(claim.Name, b.machine)
		p.update(claim.Name, func(claim *karpv1.NodeClaim) { claim.Status.Allocatable = p.capacity(o.pool, 1) })
		p.markLaunched(claim.Name, o.image)
	}
}
