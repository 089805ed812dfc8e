package brake

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/world"
)

// quiet is how long a test watches for something that must not happen. The controller acts on a change within a second or two.
const quiet = 10 * time.Second

// poll is slower than world.Await's own, since dozens of tests wait at once.
const poll = 400 * time.Millisecond

func (s *scenario) await(what string, holds func() bool) {
	s.t.Helper()
	must(s.t, world.Await(s.t.Context(), what, func() (bool, error) {
		if holds() {
			return true, nil
		}
		time.Sleep(poll)
		return false, nil
	}))
}

func (s *scenario) never(within time.Duration, what string, happened func() bool) {
	s.t.Helper()
	for end := time.Now().Add(within); time.Now().Before(end); time.Sleep(poll) {
		if happened() {
			s.t.Fatal(what)
		}
	}
}

func (s *scenario) get(name string, into client.Object) {
	s.t.Helper()
	must(s.t, s.Client.Get(s.t.Context(), client.ObjectKey{Name: name}, into))
}

func (s *scenario) pool() *karpv1.NodePool {
	s.t.Helper()
	var pool karpv1.NodePool
	s.get(s.hi, &pool)
	return &pool
}

func (s *scenario) limited() bool {
	s.t.Helper()
	return limited(s.pool())
}

func (s *scenario) node(name string) *corev1.Node {
	s.t.Helper()
	var node corev1.Node
	s.get(name, &node)
	return &node
}

func (s *scenario) held(name string) bool {
	s.t.Helper()
	node := s.node(name)
	return node.Annotations[heldKey] == s.hi && node.Annotations[karpv1.DoNotDisruptAnnotationKey] == "true"
}

func (s *scenario) wantHeld(nodes ...string) {
	s.t.Helper()
	for _, name := range nodes {
		if !s.held(name) {
			s.t.Errorf("%s is not held", name)
		}
	}
}

func tainted(taints []corev1.Taint, key string) bool {
	return slices.ContainsFunc(taints, func(taint corev1.Taint) bool { return taint.Key == key && taint.Effect == corev1.TaintEffectNoSchedule })
}

// claims are the names of those of hi's that match, and are not being deleted.
func (s *scenario) claims(match func(karpv1.NodeClaim) bool) (names []string) {
	s.t.Helper()
	var claims karpv1.NodeClaimList
	must(s.t, s.Client.List(s.t.Context(), &claims, client.MatchingLabels{karpv1.NodePoolLabelKey: s.hi}))
	for _, claim := range claims.Items {
		if claim.DeletionTimestamp == nil && match(claim) {
			names = append(names, claim.Name)
		}
	}
	return names
}

// stuck are the claims with a VM and no Node, canaries aside.
func (s *scenario) stuck() []string {
	s.t.Helper()
	return s.claims(func(claim karpv1.NodeClaim) bool {
		return claim.Status.ProviderID != "" && claim.Status.NodeName == "" && !isCanary(claim)
	})
}

func (s *scenario) exists(name string) bool {
	s.t.Helper()
	return len(s.claims(func(claim karpv1.NodeClaim) bool { return claim.Name == name })) > 0
}

// launches counts the VMs that Karpenter has made for hi of its own accord.
func (s *scenario) launches() int {
	return len(slices.DeleteFunc(s.Launched(s.hi), func(claim *karpv1.NodeClaim) bool { return isCanary(*claim) }))
}

// canaries are those that got a VM, oldest first.
func (s *scenario) canaries() []*karpv1.NodeClaim {
	return slices.DeleteFunc(s.Launched(s.hi), func(claim *karpv1.NodeClaim) bool { return !isCanary(*claim) })
}

func (s *scenario) nodeOf(name string) string {
	s.t.Helper()
	var pod corev1.Pod
	must(s.t, s.Client.Get(s.t.Context(), client.ObjectKey{Namespace: "default", Name: name}, &pod))
	return pod.Spec.NodeName
}

func (s *scenario) awaitBound(pool string, pods ...string) {
	s.t.Helper()
	for _, pod := range pods {
		s.await(pod+" to be bound", func() bool { return s.nodeOf(pod) != "" })
		if node := s.nodeOf(pod); !strings.HasPrefix(node, pool) {
			s.t.Fatalf("%s is bound to %s, want a node of %s", pod, node, pool)
		}
	}
}

func (s *scenario) wantPending(pods ...string) {
	s.t.Helper()
	for _, pod := range pods {
		if node := s.nodeOf(pod); node != "" {
			s.t.Fatalf("%s is bound to %s, want it Pending", pod, node)
		}
	}
}

func (s *scenario) awaitBraked() {
	s.t.Helper()
	s.await("the limit", s.limited)
	s.await("the stuck claims to be deleted", func() bool { return len(s.stuck()) == 0 })
}

func (s *scenario) awaitNoState() {
	s.t.Helper()
	s.await("the brake's state to go", func() bool { return s.pool().Annotations[stateKey] == "" })
}

// events are ours about hi that have a reason.
func (s *scenario) events(reason string) []eventsv1.Event {
	s.t.Helper()
	var events eventsv1.EventList
	must(s.t, s.Client.List(s.t.Context(), &events, client.InNamespace("default"), client.MatchingFields{"regarding.name": s.hi, "reason": reason}))
	return events.Items
}

// awaitEvent returns the note of an event about hi.
func (s *scenario) awaitEvent(eventType, reason string) string {
	s.t.Helper()
	s.await("the event "+reason, func() bool { return len(s.events(reason)) > 0 })
	event := s.events(reason)[0]
	if event.Type != eventType {
		s.t.Errorf("%s is %s, want %s", reason, event.Type, eventType)
	}
	return event.Note
}

// awaitNote waits for an event about hi that mentions something.
func (s *scenario) awaitNote(reason, mention string) {
	s.t.Helper()
	s.await(fmt.Sprintf("an event %s that says %q", reason, mention), func() bool {
		return slices.ContainsFunc(s.events(reason), func(event eventsv1.Event) bool { return strings.Contains(event.Note, mention) })
	})
}

func (s *scenario) wantNoEvents(reasons ...string) {
	s.t.Helper()
	for _, reason := range reasons {
		for _, event := range s.events(reason) {
			s.t.Errorf("%s has the event %s: %s", s.hi, reason, event.Note)
		}
	}
}

// metric is whether the controller has a series of this name for hi, with these further labels.
func (s *scenario) metric(name string, labels ...string) bool {
	s.t.Helper()
	page, err := s.doctor().Metrics(s.t.Context())
	must(s.t, err)
	for _, mention := range append(labels, "nodeclaim_doctor_"+name+"{", fmt.Sprintf("pool=%q", s.hi)) {
		page = grep(page, mention)
	}
	return page != ""
}

// awaitProblem waits for a Warning and its metric, and returns its note.
func (s *scenario) awaitProblem(reason string) string {
	s.t.Helper()
	note := s.awaitEvent(corev1.EventTypeWarning, reason)
	s.await("the metric of "+reason, func() bool { return s.metric("brake_problem", reason) })
	return note
}

func (s *scenario) steps() int {
	steps, _ := s.audit.report()
	return len(steps)
}

// settings is all that a user can set on hi and on some of its Nodes.
type settings struct {
	Spec                karpv1.NodePoolSpec
	Labels, Annotations map[string]map[string]string
	Nodes               map[string]corev1.NodeSpec
}

func (s *scenario) settings(nodes ...string) settings {
	s.t.Helper()
	pool := s.pool()
	// The state outlasts a release, to say who released the brake. Tests change the opt-in themselves.
	delete(pool.Annotations, stateKey)
	delete(pool.Annotations, v1alpha1.AnnotationAutoBrake)
	delete(pool.Annotations, v1alpha1.AnnotationIgnore)
	all := settings{
		Spec: pool.Spec, Nodes: map[string]corev1.NodeSpec{},
		Labels: map[string]map[string]string{s.hi: pool.Labels}, Annotations: map[string]map[string]string{s.hi: pool.Annotations},
	}
	for _, name := range nodes {
		node := s.node(name)
		all.Labels[name], all.Annotations[name], all.Nodes[name] = node.Labels, node.Annotations, node.Spec
	}
	return all
}

// changesSince is how hi and the Nodes differ from what they were.
func (s *scenario) changesSince(before settings) string {
	s.t.Helper()
	return cmp.Diff(before, s.settings(slices.Collect(maps.Keys(before.Nodes))...), cmpopts.EquateEmpty())
}

func (s *scenario) wantRestored(before settings) {
	s.t.Helper()
	if changes := s.changesSince(before); changes != "" {
		s.t.Errorf("the pool or its Nodes are not as their user set them (-before +now):\n%s", changes)
	}
}

func (s *scenario) awaitRestored(before settings) {
	s.t.Helper()
	defer s.wantRestored(before)
	s.await("the release", func() bool { return s.changesSince(before) == "" })
}
