package simulation

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/wiring"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// Karpenter prefers the first pool, which is the one that breaks.
const preferred, fallback = "preferred", "fallback"

var withBrake = flags(func(o *wiring.Options) { o.Brake = true })

// braking plays one case on two pools that have opted in.
func braking(t *testing.T, name string, play func(p *provisioner)) {
	t.Run(name, func(t *testing.T) { simulate(t, withBrake, func(r *rig) { play(r.twoPools()) }) })
}

func (r *rig) twoPools() *provisioner {
	r.setAudit(r.wantOnlyOurs)
	r.t.Cleanup(r.logEventsOnFailure)
	r.must(r.api.Create(r.t.Context(), nodeClass()))
	for name, weight := range map[string]int32{preferred: 100, fallback: 10} {
		made := pool(name)
		made.Annotations = map[string]string{v1alpha1.AnnotationAutoBrake: "true", karpv1.NodePoolHashAnnotationKey: "hash-of-" + name}
		made.Spec.Weight, made.Spec.Limits = &weight, karpv1.Limits{corev1.ResourceCPU: resource.MustParse("4k")}
		made.Spec.Template.Spec.NodeClassRef = &karpv1.NodeClassReference{Group: nodeClassKind.Group, Kind: nodeClassKind.Kind, Name: "default"}
		r.must(r.api.Create(r.t.Context(), made))
	}
	return &provisioner{rig: r, boots: map[string]func(order) boot{}, launched: map[string]boot{}, vms: map[string]int{}}
}

func nodeClass() *unstructured.Unstructured {
	class := &unstructured.Unstructured{}
	class.SetGroupVersionKind(nodeClassKind)
	class.SetName("default")
	return class
}

// nowBoots sets what becomes of the preferred pool's launches from now on.
func (p *provisioner) nowBoots(b boot) { p.boots[preferred] = func(order) boot { return b } }

// withNodes gives the preferred pool healthy nodes, which joined a while ago.
func (p *provisioner) withNodes(n int, like pod) {
	p.addPods(n, like)
	p.run(5 * time.Minute)
}

// breakPool starts an outage of four claims, whose cause is certain at once, in a pool with two healthy nodes.
func (p *provisioner) breakPool() {
	p.withNodes(2, pod{})
	p.nowBoots(boot{machine: badFlag})
	p.addPods(4, pod{})
}

func (p *provisioner) untilBraked(within time.Duration) {
	p.t.Helper()
	p.runUntil("the pool is braked", within, p.braked)
}

func (p *provisioner) untilReleased(within time.Duration) {
	p.t.Helper()
	p.runUntil("the pool is released", within, func() bool { return !p.braked() })
}

func (r *rig) braked() bool { return brake.IsOn(named[karpv1.NodePool](r, preferred)) }

func (r *rig) setOnPool(key, value string) {
	edit(r, preferred, func(pool *karpv1.NodePool) {
		if pool.Annotations[key] = value; value == "" {
			delete(pool.Annotations, key)
		}
	})
}

func (r *rig) limit(pool string, name corev1.ResourceName, to string) {
	edit(r, pool, func(pool *karpv1.NodePool) { pool.Spec.Limits[name] = resource.MustParse(to) })
}

// byHand is the preferred pool as the command line has it.
func (r *rig) byHand() *brake.Pool {
	pool, err := brake.Cluster{Reader: r.api, Writer: r.api}.Pool(r.t.Context(), preferred)
	r.must(err)
	return pool
}

func (r *rig) brakeByHand() {
	_, err := r.byHand().Apply(r.t.Context(), brake.State{})
	r.must(err)
}

func (r *rig) releaseByHand() {
	_, err := r.byHand().Release(r.t.Context(), brake.Release{At: brake.Now(), Why: brake.ByHand, Keep: true})
	r.must(err)
}

func (r *rig) removeLimit() {
	edit(r, preferred, func(pool *karpv1.NodePool) { delete(pool.Spec.Limits, brake.LimitKey) })
}

func (r *rig) heldNodes() int {
	return len(slices.DeleteFunc(all[corev1.Node](r), func(node *corev1.Node) bool {
		return brake.HeldBy(node) == "" || node.Annotations[karpv1.DoNotDisruptAnnotationKey] != "true"
	}))
}

// told are the pools' events of one reason, oldest first.
func (r *rig) told(reason string) []eventsv1.Event {
	return slices.DeleteFunc(r.eventsOn("NodePool"), func(e eventsv1.Event) bool { return e.Reason != reason })
}

func (r *rig) wantTold(reason string, times int) []eventsv1.Event {
	r.t.Helper()
	events := r.told(reason)
	if len(events) != times {
		r.t.Fatalf("there are %d %s events, want %d", len(events), reason, times)
	}
	return events
}

func (r *rig) logEventsOnFailure() {
	if r.t.Failed() {
		for _, event := range r.eventsOn("NodePool") {
			r.t.Logf("%v %s %s %s: %.300s", event.EventTime.Sub(r.began).Round(time.Second), event.Regarding.Name, event.Type, event.Reason, event.Note)
		}
	}
}

// wantNothingLeft checks that a release has undone everything.
func (r *rig) wantNothingLeft() {
	r.t.Helper()
	if pool := named[karpv1.NodePool](r, preferred); brake.IsOn(pool) || pool.Annotations[brake.StateAnnotation] != "" {
		r.t.Errorf("the pool has the limits %v and the annotations %v", pool.Spec.Limits, pool.Annotations)
	}
	for _, node := range all[corev1.Node](r) {
		if brake.HeldBy(node) != "" || node.Annotations[karpv1.DoNotDisruptAnnotationKey] != node.Labels[heldByUser] {
			r.t.Errorf("Node %s has the labels %v and the annotations %v", node.Name, node.Labels, node.Annotations)
		}
	}
	if waiting := r.waitingCanaries(preferred); len(waiting) > 0 {
		r.t.Errorf("canary %s is left", waiting[0].Name)
	}
	if r.metric("brake_applied_timestamp_seconds")+r.metric("brake_next_canary_timestamp_seconds")+r.metric("brake_problem") > 0 {
		r.t.Error("the metrics still show a brake")
	}
	for _, record := range r.records() {
		if b := record.Status.Brake; b != nil && b.ReleasedAt == nil {
			r.t.Errorf("%s, which is %s, says: %s", record.Name, record.Status.State, b.Message)
		}
	}
}

// heldByUser is a label that tells the test which do-not-disrupt annotation a user has set.
const heldByUser = "example.com/held"

func (r *rig) holdAsUser(name string) {
	edit(r, name, func(node *corev1.Node) {
		node.Labels[heldByUser] = "true"
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, karpv1.DoNotDisruptAnnotationKey, "true")
	})
}

func (r *rig) waitingCanaries(pool string) []*karpv1.NodeClaim {
	return slices.DeleteFunc(all[karpv1.NodeClaim](r), func(claim *karpv1.NodeClaim) bool {
		return !brake.IsCanary(claim) || claim.Labels[karpv1.NodePoolLabelKey] != pool || claim.DeletionTimestamp != nil || named[corev1.Node](r, claim.Name) != nil
	})
}

// wantNoChanges fails the test if the controller changes anything of Karpenter's from now on.
func (r *rig) wantNoChanges() {
	r.setAudit(func(verb string, c change) {
		r.t.Errorf("after %v, the controller did this: %s %T %s", time.Since(r.began), verb, c.object(), c.object().GetName())
	})
}

// wantOnlyOurs checks one of the controller's changes against what must hold in every case.
func (r *rig) wantOnlyOurs(verb string, c change) {
	name := c.object().GetName()
	claim, isClaim := c.object().(*karpv1.NodeClaim)
	switch {
	case isClaim && verb == "delete":
		if named[corev1.Node](r, name) != nil {
			r.t.Errorf("%s was deleted, and has a Node", name)
		}
		if !brake.IsCanary(claim) && !slices.ContainsFunc(r.records(), func(d v1alpha1.Diagnosis) bool { return len(d.Status.Evidence) > 0 }) {
			r.t.Errorf("%s was deleted, and no evidence is kept", name)
		}
	case isClaim && verb == "create":
		tainted := slices.ContainsFunc(claim.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == brake.CanaryLabel })
		if waiting := r.waitingCanaries(claim.Labels[karpv1.NodePoolLabelKey]); !tainted || !brake.IsCanary(claim) || len(waiting) != 1 {
			r.t.Errorf("%s was made with the taints %v, and %d canaries wait", name, claim.Spec.Taints, len(waiting))
		}
	default:
		if c.is != nil && c.was != nil && len(c.is.GetLabels()) > len(c.was.GetLabels()) {
			r.t.Errorf("%s got a label, which AKS Automatic refuses", name)
		}
		if diff := cmp.Diff(withoutOurs(c.was), withoutOurs(c.is), cmpopts.EquateEmpty()); diff != "" {
			r.t.Errorf("a %s of %s changed more than what is ours (-was +is):\n%s", verb, name, diff)
		}
	}
}

func withoutOurs(object client.Object) client.Object {
	if object == nil {
		return nil
	}
	object = object.DeepCopyObject().(client.Object)
	object.SetResourceVersion("")
	object.SetGeneration(0)
	switch object := object.(type) {
	case *karpv1.NodePool:
		delete(object.Annotations, brake.StateAnnotation)
		delete(object.Spec.Limits, brake.LimitKey)
	case *corev1.Node:
		if brake.HeldBy(object) != "" {
			delete(object.Labels, brake.HeldKey)
			delete(object.Annotations, brake.HeldKey)
			delete(object.Annotations, karpv1.DoNotDisruptAnnotationKey)
		}
	}
	return object
}

// firstPage is when a pool was first warned of a cause.
func (r *rig) firstPage() time.Time {
	r.t.Helper()
	for _, page := range r.pages() {
		if !strings.HasPrefix(page.Reason, "Brake") {
			return page.EventTime.Time
		}
	}
	r.t.Fatal("nobody was paged")
	return time.Time{}
}
