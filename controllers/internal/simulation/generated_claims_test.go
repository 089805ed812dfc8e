package simulation

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	karpscheduling "sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/simulation/oracle"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/simulation/scenario"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
)

const (
	// Karpenter avoids a sold-out offering for modelSoldOutFor, and the provider gives up on an extension after modelExtensionTakes.
	modelSoldOutFor, modelExtensionTakes = 3 * time.Minute, 5 * time.Minute
	// A node registers modelHealsIn after its fault ends, and is ready modelReadyIn after it registers.
	modelHealsIn, modelReadyIn = 20 * time.Second, 15 * time.Second
)

// modelMachines says what a machine shows. One that is not listed shows nothing wrong.
var modelMachines = map[scenario.Cause]machine{
	"": slow, scenario.BadFlag: badFlag, scenario.SwapOn: swapOn, scenario.NoEgress: noEgress, scenario.ExtensionFails: blocked,
	scenario.DiskFull: {diskFull: true}, scenario.Refused: refused, scenario.Unauthorized: unauthorized, scenario.Unapproved: unapproved,
	scenario.UnknownError: unknownCause, scenario.CommandsHang: {hangs: true},
	scenario.CommandsDenied: {refuses: &cloud.Error{Problem: cloud.Denied, Message: "run-command is refused"}},
}

// modelClaim is a NodeClaim that exists.
type modelClaim struct {
	*oracle.Claim
	name string
	pool *modelPool
	// pod is nil for a canary.
	pod      *modelPod
	allows   func(oracle.Place) bool
	launched bool
	cause    scenario.Cause
	// registers and ready are when its node will. It is idle from when its node has had no pod.
	registers, ready, idle time.Duration
}

// stepKarpenter is a model of Karpenter, the cloud and the kubelets. A launch's fate depends only on its time, its place and its pod.
func (p *scenarioRun) stepKarpenter() {
	p.adoptCanaries()
	p.claims = slices.DeleteFunc(p.claims, func(c *modelClaim) bool { return !p.stepClaim(c) })
	p.stepPods()
	p.provision()
	p.countResources()
}

func (p *scenarioRun) createClaim(pod *modelPod, pool *karpv1.NodePool, offerings []oracle.Place) {
	claim := pool.DeepCopy().Spec.Template.ToNodeClaim()
	claim.Name = fmt.Sprintf("%s-%05d", pool.Name, p.serial.Add(1))
	metav1.SetMetaDataLabel(&claim.ObjectMeta, karpv1.NodePoolLabelKey, pool.Name)
	claim.Annotations = map[string]string{karpv1.NodePoolHashAnnotationKey: pool.Annotations[karpv1.NodePoolHashAnnotationKey]}
	claim.OwnerReferences = []metav1.OwnerReference{{APIVersion: "karpenter.sh/v1", Kind: "NodePool", Name: pool.Name, UID: pool.UID}}
	claim.Finalizers = []string{karpv1.TerminationFinalizer}
	claim.Spec.Requirements = modelRequirements(offerings)
	claim.Spec.Resources.Requests = named[corev1.Pod](p.rig, "shop/"+pod.Name).Spec.Containers[0].Resources.Requests.DeepCopy()
	p.must(p.api.Create(p.t.Context(), claim))
	pod.claim = p.track(claim)
	pod.claim.pod, pod.claim.Pod = pod, pod.Name
}

// adoptCanaries finds the claims that the controller has made.
func (p *scenarioRun) adoptCanaries() {
	for _, claim := range all[karpv1.NodeClaim](p.rig) {
		if !slices.ContainsFunc(p.claims, func(c *modelClaim) bool { return c.name == claim.Name }) {
			p.track(claim)
			edit(p.rig, claim.Name, func(claim *karpv1.NodeClaim) { claim.Finalizers = []string{karpv1.TerminationFinalizer} })
		}
	}
}

func (p *scenarioRun) track(claim *karpv1.NodeClaim) *modelClaim {
	pool := p.poolNamed(claim.Labels[karpv1.NodePoolLabelKey])
	required := karpscheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...)
	zones, types := required.Get(corev1.LabelTopologyZone), required.Get(corev1.LabelInstanceTypeStable)
	c := &modelClaim{
		Claim: &oracle.Claim{Revision: oracle.Revision{Pool: pool.revision, Image: pool.images}, Created: p.now, Registered: oracle.Never, Joined: oracle.Never, Gone: oracle.Never},
		name:  claim.Name, pool: pool, idle: oracle.Never,
		allows: func(o oracle.Place) bool { return zones.Has(o.Zone) && types.Has(o.Type) },
	}
	if zones.Len() == 1 {
		c.Zone = zones.Any()
	}
	if types.Len() == 1 {
		c.Type = types.Any()
	}
	p.claims, pool.trace.Claims = append(p.claims, c), append(pool.trace.Claims, c.Claim)
	return c
}

// stepClaim takes the next step in a claim's life, and reports whether the claim still exists.
func (p *scenarioRun) stepClaim(c *modelClaim) bool {
	claim, age := named[karpv1.NodeClaim](p.rig, c.name), p.now-c.Created
	switch expiry := claim.Spec.ExpireAfter.Duration; {
	case claim.DeletionTimestamp != nil:
		if c.Gone = min(c.Gone, p.now); !c.launched || p.now >= c.Gone+terminationTakes {
			p.terminate(c)
			return false
		}
	case c.Joined != oracle.Never && c.pod != nil && !c.pod.gone:
	case c.Fault != nil && c.Joined == oracle.Never && age >= p.DeleteAfter,
		c.cause == scenario.OverQuota && !c.launched && age >= launchTimeout,
		c.launched && c.Registered == oracle.Never && age >= registrationTimeout,
		expiry != nil && age >= *expiry:
		p.remove(c.name)
	case !c.launched:
		p.tryLaunch(c)
	case c.cause == scenario.ExtensionFails && age >= modelExtensionTakes:
		p.giveUp(c.name, 50, 0, 0)
	case c.Registered == oracle.Never && p.now >= c.registers:
		p.registerNode(c, claim)
	case c.Joined == oracle.Never && p.now >= c.ready:
		p.initializeNode(c)
	case c.Joined != oracle.Never:
		held := named[corev1.Node](p.rig, c.name).Annotations[karpv1.DoNotDisruptAnnotationKey] == "true"
		if c.idle = min(c.idle, p.now); !held && p.now >= c.idle+consolidateAfter {
			p.remove(c.name)
		}
	}
	if c.Gone == oracle.Never && named[karpv1.NodeClaim](p.rig, c.name).DeletionTimestamp != nil {
		return p.stepClaim(c)
	}
	return true
}

func (p *scenarioRun) terminate(c *modelClaim) {
	if node := named[corev1.Node](p.rig, c.name); node != nil {
		p.must(p.api.Delete(p.t.Context(), node.DeepCopy()))
	}
	if c.launched {
		c.pool.nodes--
		p.cloud.set(c.name, machine{gone: true})
	}
	edit(p.rig, c.name, func(claim *karpv1.NodeClaim) { claim.Finalizers = nil })
}

// tryLaunch heeds no limit. It takes the cheapest type, and the zones in turn.
func (p *scenarioRun) tryLaunch(c *modelClaim) {
	zone, pace := len(c.pool.trace.Claims), 0.0
	if c.pod != nil {
		zone, pace = c.pod.FirstZone+c.pod.launches[c.pool.Name], c.pod.Pace
	}
	offerings := c.pool.offerings(p.now, zone, c.allows)
	if len(offerings) == 0 {
		// Others that were made with it have just missed.
		offerings = c.pool.offerings(oracle.Never, zone, c.allows)
	}
	place := offerings[0]
	fault, cause := p.FaultAt(p.now, c.pool.Name, place)
	unchanged := cause == c.cause
	if c.cause = cause; fault != nil {
		c.Fault, c.Kind, c.Cause = &fault.Fault, max(cause.Kind(), c.Kind), string(cause)
	}
	switch cause {
	case scenario.SoldOut:
		for _, o := range c.pool.offerings(p.now, 0, fault.Covers) {
			c.pool.soldOut[o] = p.now + modelSoldOutFor
		}
		p.findNoCapacity(named[karpv1.NodeClaim](p.rig, c.name))
	case scenario.OverQuota, scenario.NeverLaunched:
		if !unchanged {
			p.failLaunch(c)
		}
	default:
		c.Place, c.launched = place, true
		c.ready = p.now - tick + c.pool.JoinTime(pace)
		p.launchMachine(c, fault)
	}
}

func (p *scenarioRun) failLaunch(c *modelClaim) {
	p.update(c.name, func(claim *karpv1.NodeClaim) {
		if set(claim, karpv1.ConditionTypeLaunched, metav1.ConditionUnknown, "AwaitingReconciliation"); c.cause == scenario.OverQuota {
			launched := &claim.Status.Conditions[len(claim.Status.Conditions)-1]
			launched.Reason = "LaunchFailed"
			launched.Message = "OperationNotAllowed: Operation could not be completed as it results in exceeding approved Total Regional Cores quota."
		}
	})
}

func (p *scenarioRun) launchMachine(c *modelClaim, fault *scenario.Fault) {
	shows := c.cause
	switch c.registers = c.ready - modelReadyIn; {
	case fault == nil:
		shows = c.pool.Shows
	case c.cause == scenario.NeverReady:
		shows, c.ready = c.pool.Shows, max(c.ready, fault.To+modelHealsIn)
	case c.cause.Heals():
		c.registers = max(c.registers, fault.To+modelHealsIn)
		c.ready = c.registers + modelReadyIn
	default:
		c.registers, c.ready = oracle.Never, oracle.Never
	}
	if c.pool.nodes++; c.pod != nil {
		c.pod.launches[c.pool.Name]++
	} else if p.UnreadyCanaries {
		c.ready = oracle.Never
	}
	p.cloud.set(c.name, modelMachines[shows])
	edit(p.rig, c.name, func(claim *karpv1.NodeClaim) {
		claim.Labels[corev1.LabelTopologyZone], claim.Labels[corev1.LabelInstanceTypeStable] = c.Zone, c.Type
	})
	c.Revision.Image = c.pool.images
	p.update(c.name, func(claim *karpv1.NodeClaim) {
		claim.Status.ProviderID, claim.Status.ImageID = "azure:///vms/"+c.name, c.pool.image()
		claim.Status.Capacity, claim.Status.Allocatable = modelCapacity(1), modelCapacity(1)
		set(claim, karpv1.ConditionTypeLaunched, metav1.ConditionTrue, "Launched")
		set(claim, karpv1.ConditionTypeRegistered, metav1.ConditionUnknown, "NodeNotFound")
	})
}

func (p *scenarioRun) registerNode(c *modelClaim, claim *karpv1.NodeClaim) {
	c.Registered = p.now
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: c.name, Labels: maps.Clone(claim.Labels)},
		Spec:       corev1.NodeSpec{ProviderID: claim.Status.ProviderID, Taints: slices.Clone(claim.Spec.Taints)},
		Status: corev1.NodeStatus{Capacity: modelCapacity(1), Allocatable: modelCapacity(1), Conditions: []corev1.NodeCondition{{
			Type: corev1.NodeReady, Status: corev1.ConditionFalse, Reason: "KubeletNotReady", LastTransitionTime: metav1.Now(),
			Message: "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error: cni plugin not initialized",
		}}},
	}
	node.Labels[corev1.LabelHostname], node.Labels[karpv1.NodeRegisteredLabelKey] = c.name, "true"
	p.must(p.api.Create(p.t.Context(), node))
	p.cloud.set(c.name, machine{})
	p.update(c.name, func(claim *karpv1.NodeClaim) {
		claim.Status.NodeName = c.name
		set(claim, karpv1.ConditionTypeRegistered, metav1.ConditionTrue, "Registered")
		set(claim, karpv1.ConditionTypeInitialized, metav1.ConditionUnknown, "NodeNotReady")
	})
}

func (p *scenarioRun) initializeNode(c *modelClaim) {
	c.Joined = p.now
	node := named[corev1.Node](p.rig, c.name).DeepCopy()
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}}
	p.must(p.api.Status().Update(p.t.Context(), node))
	edit(p.rig, c.name, func(node *corev1.Node) { node.Labels[karpv1.NodeInitializedLabelKey] = "true" })
	p.update(c.name, func(claim *karpv1.NodeClaim) {
		set(claim, karpv1.ConditionTypeInitialized, metav1.ConditionTrue, "Initialized")
	})
}
