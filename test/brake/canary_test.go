package brake

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/karpenter"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/world"
)

// firstCanary is the docs' 5 minutes, at the sites' registration timeout.
const firstCanary = 20 * time.Second

func (s *scenario) awaitCanary(what string, match func(*karpv1.NodeClaim) bool) *karpv1.NodeClaim {
	s.t.Helper()
	s.await(what, func() bool { return slices.ContainsFunc(s.canaries(), match) })
	canaries := s.canaries()
	return canaries[slices.IndexFunc(canaries, match)]
}

func anyClaim(*karpv1.NodeClaim) bool { return true }

func TestNoPodWaitsForTheOneCanary(t *testing.T) {
	s := enabled.scenario(t, "tainted")
	// It is a person's brake, since the controller would end its own for the pods that have no other pool.
	pods := s.outage()
	s.cli(0, "brake", "nodepool/"+s.hi)
	s.optIn()
	s.awaitBound(s.lo, pods...)
	// A VM that shows no cause keeps its canary under way, past the time for the next.
	silent, err := s.Tree(nodetree.NothingWrong())
	must(t, err)
	s.OnLaunch(s.hi, func(*karpv1.NodeClaim) world.Boot { return world.Boot{Stuck: silent} })
	waiting := s.addPods(8, only(s.hi))
	s.changeTemplate("2")
	canary := s.awaitCanary("a canary", func(claim *karpv1.NodeClaim) bool { return claim.Labels["revision"] == "2" })
	sent := len(s.canaries())

	s.awaitBound(s.lo, s.addPods(1)...)
	s.never(firstCanary+quiet, "there is a second launch while the canary is under way", func() bool { return len(s.canaries()) > sent || s.launches() > 3 })
	if !s.exists(canary.Name) {
		t.Fatal("the canary was deleted while it could still join")
	}

	_, err = s.Karpenter.Join(t.Context(), canary.Name, karpenter.NodeOptions{})
	must(t, err)
	s.mendPool()
	s.awaitBound(s.hi, waiting...)
	if slices.ContainsFunc(waiting, func(pod string) bool { return s.nodeOf(pod) == canary.Name }) {
		t.Error("a pod is bound to the canary")
	}
}

func TestTheCanaryIsMadeFromTheMendedPoolAndKarpenterRemovesIt(t *testing.T) {
	s := enabled.scenario(t, "mended", func(pool *karpv1.NodePool) {
		pool.Spec.Disruption.ConsolidateAfter = karpv1.MustParseNillableDuration("10s")
		// A claim that has no label for this requirement has drifted.
		pool.Spec.Template.Spec.Requirements = append(pool.Spec.Template.Spec.Requirements,
			karpv1.NodeSelectorRequirementWithMinValues{Key: "example.com/team", Operator: corev1.NodeSelectorOpIn, Values: []string{"a", "b"}})
	})
	s.autoBrake()
	s.OnLaunch(s.hi, func(claim *karpv1.NodeClaim) world.Boot {
		if claim.Labels["revision"] == "mended" {
			return world.Boot{}
		}
		return world.Boot{Stuck: s.broken}
	})
	s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeCanaryFailed)

	// Nothing here would remove a startup taint.
	s.patchPool(`{"spec":{"template":{"metadata":{"labels":{"revision":"mended"}},"spec":{"startupTaints":[{"key":"example.com/agent","effect":"NoSchedule"}]}}}}`)
	canary := s.awaitCanary("a canary of the mended pool", func(claim *karpv1.NodeClaim) bool { return claim.Labels["revision"] == "mended" })
	joined, err := s.Karpenter.Await(t.Context(), canary.Name, karpv1.ConditionTypeInitialized)
	must(t, err)
	if taints := s.node(canary.Name).Spec.Taints; !tainted(taints, canaryKey) || !tainted(taints, "example.com/agent") {
		t.Errorf("the canary's Node has the taints %v", taints)
	}
	if joined.StatusConditions().IsTrue(karpv1.ConditionTypeDrifted) || joined.Annotations[karpv1.NodePoolHashAnnotationKey] != s.pool().Hash() {
		t.Errorf("the canary has drifted, or lacks the pool's hash: %v", joined.Status.Conditions)
	}
	s.await("the release", func() bool { return !s.limited() })
	s.awaitNote(v1alpha1.EventBrakeCanarySent, "a change to the pool")

	s.await("Karpenter to remove the canary as empty", func() bool {
		return strings.Contains(s.kubectl("get", "events", "--field-selector=reason=DisruptionTerminating,involvedObject.name="+canary.Name), "Empty")
	})
	s.await("the canary to go", func() bool { return !s.exists(canary.Name) })
}

func TestAChangeOfTheNodeClassSendsACanary(t *testing.T) {
	t.Parallel()
	s := enabled.open(t, "class")
	must(t, s.Apply(world.NamedAKSNodeClass(s.name, "1.34.1")))
	s.createPools(func(pool *karpv1.NodePool) { pool.Spec.Template.Spec.NodeClassRef.Name = s.name })
	s.autoBrake()
	s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeCanaryFailed)

	s.mendPool()
	must(t, s.Apply(world.NamedAKSNodeClass(s.name, "1.34.2")))
	s.awaitNote(v1alpha1.EventBrakeCanarySent, "a change to the NodeClass")
	s.await("the release", func() bool { return !s.limited() })
}

func TestACanaryWithoutCapacityIsFollowedByOneOfAnyType(t *testing.T) {
	s := enabled.scenario(t, "capacity")
	s.outage()
	s.OnLaunch(s.hi, func(claim *karpv1.NodeClaim) world.Boot {
		if !scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...).Get(corev1.LabelInstanceTypeStable).Has(karpenter.LargeInstanceType) {
			return world.Boot{Refusal: cloudprovider.NewInsufficientCapacityError(errors.New("the small type is sold out"))}
		}
		return world.Boot{}
	})
	s.optIn()
	s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeCanaryFailed)
	s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeReleased)
}

func TestACanaryThatCannotLaunchStallsNoOtherPool(t *testing.T) {
	s := (&site{brakeEnabled: true}).scenario(t, "refused")
	pods := s.outage()
	var refused sync.Map
	s.OnLaunch(s.hi, func(claim *karpv1.NodeClaim) world.Boot {
		refused.Store(claim.Name, nil)
		return world.Boot{Refusal: errors.New("the subnet does not exist")}
	})
	s.optIn()
	s.awaitBound(s.lo, pods...)
	wantMentions(t, s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeCanaryFailed), "could not launch")
	s.await("the canaries to be deleted", func() bool { return len(s.claims(isCanary)) == 0 })
	s.letKarpenterDecide()
	if !s.limited() {
		t.Error("a canary that could not launch released the brake")
	}

	// The control: a claim that cannot launch, and that nobody deletes, does stall the other pool.
	claim := karpenter.NodeClaim(s.pool(), s.hi+"-own")
	s.annotate(v1alpha1.AnnotationAutoBrake, "null")
	s.awaitNoState()
	must(t, s.Client.Create(t.Context(), claim))
	s.await("Karpenter to try the claim", func() bool {
		_, tried := refused.Load(claim.Name)
		return tried
	})
	pod := s.addPods(1, only(s.lo))[0]
	s.never(quiet, "a claim that cannot launch no longer stalls other pools", func() bool { return s.nodeOf(pod) != "" })
	s.deleteClaim(claim.Name)
	s.awaitBound(s.lo, pod)
}
