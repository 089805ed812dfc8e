package brake

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/karpenter"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/world"
)

// scenario is one test's part of a site: the pool hi, the lighter pool lo, and pods that fit only those two.
type scenario struct {
	*site
	t            *testing.T
	name, hi, lo string
	audit        *audit
	podsMade     int
}

// open makes a scenario with no pool yet. Its name must be unique in the site.
func (s *site) open(t *testing.T, name string) *scenario {
	t.Helper()
	s.enter(t)
	sc := &scenario{site: s, t: t, name: name, hi: name + "-hi", lo: name + "-lo"}
	sc.audit = &audit{client: s.Client, pool: sc.hi}
	s.audits.Store(sc.hi, sc.audit)
	t.Cleanup(sc.close)
	return sc
}

// scenario is open with both pools, for a test that runs beside the others. The edits are to hi.
func (s *site) scenario(t *testing.T, name string, edits ...func(*karpv1.NodePool)) *scenario {
	t.Helper()
	t.Parallel()
	sc := s.open(t, name)
	sc.createPools(edits...)
	return sc
}

func (s *scenario) close() {
	s.audit.intercept(nil)
	steps, violations := s.audit.report()
	for _, violation := range violations {
		s.t.Error(violation)
	}
	if s.t.Failed() {
		objects, _ := s.Kubectl("get", "nodepools,nodeclaims,nodes,pods,diagnoses", "--all-namespaces")
		events, _ := s.Kubectl("events", "--for=nodepool/"+s.hi)
		s.t.Logf("objects:\n%s\n%s\nthe controller's log:\n%s\nsteps:", grep(objects, s.name+"-"), events, s.log(s.hi))
		for _, step := range steps {
			s.t.Log(step.Method, step.Path, step.Body)
		}
	}
	// What is left would go on launching VMs beside the other tests.
	ctx := context.Background()
	must(s.t, s.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace("default"), client.MatchingLabels(s.labels())))
	s.audits.Delete(s.hi)
	must(s.t, s.Client.DeleteAllOf(ctx, &karpv1.NodePool{}, client.MatchingLabels(s.labels())))
	must(s.t, s.Client.DeleteAllOf(ctx, &karpv1.NodeClaim{}, client.MatchingLabels(s.labels())))
}

func (s *scenario) labels() map[string]string { return map[string]string{"scenario": s.name} }

// newPool has a limit of its user's. Its nodes are marked as drifted but not replaced, unless a test lifts the budget.
func (s *scenario) newPool(name string, weight int32) *karpv1.NodePool {
	pool := karpenter.NodePool(name, karpenter.AKSNodeClass)
	pool.APIVersion, pool.Kind = "karpenter.sh/v1", "NodePool"
	pool.Labels, pool.Spec.Template.Labels = s.labels(), s.labels()
	pool.Spec.Weight = &weight
	pool.Spec.Limits = karpv1.Limits{corev1.ResourceCPU: resource.MustParse("100")}
	pool.Spec.Template.Spec.ExpireAfter = karpv1.MustParseNillableDuration("720h")
	pool.Spec.Disruption.Budgets = []karpv1.Budget{{Nodes: "0", Reasons: []karpv1.DisruptionReason{karpv1.DisruptionReasonDrifted}}}
	return pool
}

func (s *scenario) createPools(edits ...func(*karpv1.NodePool)) {
	s.t.Helper()
	s.createPool(s.hi, 100, edits...)
	s.createPool(s.lo, 10)
}

func (s *scenario) createPool(name string, weight int32, edits ...func(*karpv1.NodePool)) {
	s.t.Helper()
	pool := s.newPool(name, weight)
	for _, edit := range edits {
		edit(pool)
	}
	must(s.t, s.Client.Create(s.t.Context(), pool))
	s.awaitReady(name)
}

// awaitReady waits for Karpenter to see a pool's latest spec. After each change the pool is briefly not Ready, and is passed over.
func (s *scenario) awaitReady(name string) {
	s.t.Helper()
	s.await(name+" to be ready", func() bool {
		var pool karpv1.NodePool
		s.get(name, &pool)
		ready := pool.StatusConditions().Root()
		return ready.IsTrue() && ready.ObservedGeneration == pool.Generation
	})
}

// patchPool applies a JSON merge patch to hi, as its user would.
func (s *scenario) patchPool(format string, args ...any) {
	s.t.Helper()
	must(s.t, s.tryPatchPool(format, args...))
}

func (s *scenario) tryPatchPool(format string, args ...any) error {
	pool := &karpv1.NodePool{}
	pool.Name = s.hi
	return s.Client.Patch(context.Background(), pool, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...)))
}

const (
	annotationPatch = `{"metadata":{"annotations":{%q:%s}}}`
	limitPatch      = `{"spec":{"limits":{"` + limitKey + `":"-1"}}}`
)

// annotate sets an annotation of hi to a JSON string, or removes it with null.
func (s *scenario) annotate(key, value string) {
	s.t.Helper()
	s.patchPool(annotationPatch, key, value)
}

func (s *scenario) optIn() {
	s.t.Helper()
	s.annotate(v1alpha1.AnnotationAutoBrake, `"true"`)
}

// setLimit sets the brake's limit and nothing else.
func (s *scenario) setLimit() {
	s.t.Helper()
	s.patchPool(limitPatch)
}

// changeTemplate labels hi's nodes from now on, which also makes those that it has drift.
func (s *scenario) changeTemplate(revision string) {
	s.t.Helper()
	s.patchPool(`{"spec":{"template":{"metadata":{"labels":{"revision":%q}}}}}`, revision)
}

func (s *scenario) addPods(count int, edits ...func(*corev1.Pod)) (names []string) {
	s.t.Helper()
	s.awaitReady(s.hi)
	for range count {
		s.podsMade++
		pod := world.Pod(fmt.Sprintf("%s-pod-%d", s.name, s.podsMade), s.labels())
		for _, edit := range edits {
			edit(pod)
		}
		must(s.t, s.Client.Create(s.t.Context(), pod))
		names = append(names, pod.Name)
	}
	return names
}

// only makes a pod fit one pool.
func only(pool string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) { pod.Spec.NodeSelector[karpv1.NodePoolLabelKey] = pool }
}

// addNodes gives hi healthy nodes with a pod each, and returns their names.
func (s *scenario) addNodes(count int) (names []string) {
	s.t.Helper()
	pods := s.addPods(count, only(s.hi))
	s.awaitBound(s.hi, pods...)
	for _, pod := range pods {
		names = append(names, s.nodeOf(pod))
		_, err := s.Karpenter.Await(s.t.Context(), s.nodeOf(pod), karpv1.ConditionTypeInitialized)
		must(s.t, err)
	}
	return names
}

// outlastJoins waits until a launch no longer counts as made together with a node of hi's that has joined. That wait does not shrink.
func (s *scenario) outlastJoins() {
	s.t.Helper()
	const sameBurst = 30 * time.Second
	var last time.Time
	s.claims(func(claim karpv1.NodeClaim) bool {
		// Karpenter may write the time of a launch more than once, but none is later than the registration.
		if registered := claim.StatusConditions().Get(karpv1.ConditionTypeRegistered); claim.Status.NodeName != "" && registered.LastTransitionTime.After(last) {
			last = registered.LastTransitionTime.Time
		}
		return false
	})
	time.Sleep(time.Until(last.Add(sameBurst + time.Second)))
}

func (s *scenario) breakPool() {
	s.OnLaunch(s.hi, func(*karpv1.NodeClaim) world.Boot { return world.Boot{Stuck: s.broken} })
}

func (s *scenario) mendPool() { s.OnLaunch(s.hi, nil) }

// strand breaks hi, and adds pods that each wait for a claim of it.
func (s *scenario) strand(count int, edits ...func(*corev1.Pod)) (pods []string) {
	s.t.Helper()
	s.breakPool()
	want := len(s.stuck()) + count
	pods = s.addPods(count, edits...)
	s.await(fmt.Sprintf("%d stuck claims", want), func() bool { return len(s.stuck()) >= want })
	return pods
}

// outage strands enough pods for the controller to brake, and waits until their claims' evidence is kept and the pool has paged.
func (s *scenario) outage(edits ...func(*corev1.Pod)) (pods []string) {
	s.t.Helper()
	pods = s.strand(3, edits...)
	s.awaitEvidence()
	return pods
}

func (s *scenario) awaitEvidence() {
	s.t.Helper()
	stuck := s.stuck()
	s.await("a Diagnosis of every stuck claim", func() bool {
		records, err := s.Diagnoses(s.t.Context(), s.hi)
		must(s.t, err)
		return slices.ContainsFunc(records, func(record v1alpha1.Diagnosis) bool {
			return record.Status.WarnedAt != nil && !slices.ContainsFunc(stuck, func(name string) bool { return !slices.Contains(record.Status.LatestClaims, name) })
		})
	})
	for _, name := range stuck {
		_, err := s.Verdict(s.t.Context(), name)
		must(s.t, err)
	}
}

// autoBrake has the controller brake hi, and waits until no pod waits for it.
func (s *scenario) autoBrake(edits ...func(*corev1.Pod)) (pods []string) {
	s.t.Helper()
	s.outlastJoins()
	pods = s.outage(edits...)
	s.optIn()
	s.awaitBraked()
	return pods
}

// letKarpenterDecide returns once the provisioner has looked at every Pending pod again. It takes them all whenever one arrives.
// The pod that arrives has a tainted pool of its own, or kube-scheduler would give its node to one that waits.
func (s *scenario) letKarpenterDecide() {
	s.t.Helper()
	aside := fmt.Sprintf("%s-aside%d", s.name, s.podsMade)
	s.createPool(aside, 1, func(pool *karpv1.NodePool) {
		pool.Spec.Template.Spec.Taints = []corev1.Taint{{Key: aside, Effect: corev1.TaintEffectNoSchedule}}
	})
	s.awaitBound(aside, s.addPods(1, only(aside), func(pod *corev1.Pod) { pod.Spec.Tolerations = []corev1.Toleration{{Key: aside}} })...)
}
