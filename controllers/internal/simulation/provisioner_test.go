package simulation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
)

const (
	tick = 5 * time.Second
	// These are Karpenter's own.
	launchTimeout, registrationTimeout, podEventEvery = 5 * time.Minute, 15 * time.Minute, 5 * time.Minute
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

// pod needs a node to itself. It may ask for a zone and an instance type.
type pod struct {
	zone, instanceType       string
	claim                    string
	created, bound, turnedAt time.Time
}

// provisioner is a model of Karpenter and the scheduler. It runs only while the test waits in run.
type provisioner struct {
	*rig
	// boots says how a launch goes in a pool. Those of a pool that is not listed join.
	boots map[string]func(order) boot
	// ignoresLimits makes it a Karpenter on which the brake does not work.
	ignoresLimits bool
	tellsPods     bool

	pods     []*pod
	launched map[types.UID]boot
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
	for i, each := range p.pods {
		switch claim := named[karpv1.NodeClaim](p.rig, each.claim); {
		case claim == nil || claim.DeletionTimestamp != nil:
			if each.bound = (time.Time{}); !stalled {
				p.provision(each, fmt.Sprint("pod-", i))
			}
		case each.bound.IsZero() && brake.Has(claim, karpv1.ConditionTypeInitialized):
			each.bound = time.Now()
		}
	}
}

// provision makes a claim in the heaviest pool that is within its limits.
func (p *provisioner) provision(pending *pod, name string) {
	pools := all[karpv1.NodePool](p.rig)
	slices.SortFunc(pools, func(a, b *karpv1.NodePool) int { return cmp.Compare(*b.Spec.Weight, *a.Spec.Weight) })
	var refusals []string
	for _, pool := range pools {
		exceeded := false
		for _, limit := range pool.Spec.Limits {
			exceeded = exceeded || limit.Sign() <= 0
		}
		if exceeded && !p.ignoresLimits {
			refusals = append(refusals, fmt.Sprintf("all available instance types exceed limits for nodepool (NodePool=%s)", pool.Name))
			continue
		}
		claim := pool.DeepCopy().Spec.Template.ToNodeClaim()
		claim.Name = fmt.Sprintf("%s-%05d", pool.Name, p.serial.Add(1))
		claim.Labels = map[string]string{karpv1.NodePoolLabelKey: pool.Name, corev1.LabelTopologyZone: pending.zone, corev1.LabelInstanceTypeStable: pending.instanceType}
		claim.Annotations = map[string]string{karpv1.NodePoolHashAnnotationKey: pool.Annotations[karpv1.NodePoolHashAnnotationKey]}
		p.must(p.api.Create(p.t.Context(), claim))
		pending.claim = claim.Name
		p.tellPod(name, "Nominated", "Pod should schedule on: nodeclaim/"+claim.Name)
		return
	}
	if time.Since(pending.turnedAt) >= podEventEvery {
		pending.turnedAt = time.Now()
		p.tellPod(name, "FailedScheduling", "Failed to schedule pod, "+strings.Join(refusals, "; "))
	}
}

// tellPod writes an event of Karpenter's. Only a test that asks for them has any, since they slow the others down.
func (p *provisioner) tellPod(name, reason, message string) {
	if !p.tellsPods {
		return
	}
	p.must(p.api.Create(p.t.Context(), &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint(name, ".", time.Now().Unix())},
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: "shop", Name: name, UID: types.UID(name)},
		Reason:         reason, LastTimestamp: metav1.Now(), Message: message,
	}))
}

// advance takes the next step in a claim's life, whoever made the claim.
func (p *provisioner) advance(claim *karpv1.NodeClaim) {
	b, tried := p.launched[claim.UID]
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
		if required.Key == corev1.LabelInstanceTypeStable && !slices.Contains(required.Values, o.instanceType) {
			o.instanceType = required.Values[0]
		}
	}
	b := joins
	if boots := p.boots[o.pool]; boots != nil {
		b = boots(o)
	}
	p.launched[claim.UID] = b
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
		p.markLaunched(claim.Name, o.image)
	}
}
