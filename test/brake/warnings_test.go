package brake

import (
	"strings"
	"testing"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

func TestWarnsOfAPodThatNoOtherPoolFits(t *testing.T) {
	s := enabled.scenario(t, "unfit")
	pods := s.outage(only(s.hi))
	wantMentions(t, s.cli(0, "brake", "nodepool/"+s.hi), "Warning: No other NodePool fits pod default/"+s.name+"-pod-")
	wantMentions(t, s.awaitProblem(v1alpha1.EventBrakeNoFallback), "pod default/"+s.name+"-pod-")
	s.wantPending(pods...)

	// Karpenter now names this pool's limit too when it turns such a pod away, though the pod does not fit the pool.
	other := s.open(t, "bystander")
	other.createPools()
	other.cli(0, "brake", "nodepool/"+other.hi)
	pod := s.addPods(1, only(s.hi))[0]
	s.await("Karpenter to turn the pod away", func() bool {
		return strings.Contains(s.kubectl("get", "events", "--field-selector=reason=FailedScheduling,involvedObject.name="+pod), "(NodePool="+other.hi+")")
	})
	other.never(3*quiet, "a pool is blamed for another's pod", func() bool { return len(other.events(v1alpha1.EventBrakeNoFallback)) > 0 })
}

// It has a cluster to itself, since any other test's pool would count.
func TestWarnsOfNoOtherPoolEvenInTheDefaultInstall(t *testing.T) {
	t.Parallel()
	s := (&site{}).open(t, "alone")
	s.createPool(s.hi, 100)
	pods := s.outage()
	s.cli(0, "brake", "nodepool/"+s.hi)
	wantMentions(t, s.awaitProblem(v1alpha1.EventBrakeNoFallback), "No other NodePool")
	s.wantPending(pods...)

	s.createPool(s.lo, 10)
	s.awaitBound(s.lo, pods...)
	s.await("the problem to go", func() bool { return !s.metric("brake_problem") })
}

func TestWarnsOfAHeldNodeThatWillExpire(t *testing.T) {
	s := byDefault.scenario(t, "expiry", func(pool *karpv1.NodePool) {
		pool.Spec.Template.Spec.ExpireAfter = karpv1.MustParseNillableDuration("90s")
	})
	node := s.addNodes(1)[0]
	s.cli(0, "brake", "nodepool/"+s.hi)
	s.wantHeld(node)
	wantMentions(t, s.awaitProblem(v1alpha1.EventBrakeNodeExpiring), node)

	s.await("Karpenter to expire the Node despite its hold", func() bool { return !s.exists(node) })
	s.await("the problem to go", func() bool { return !s.metric("brake_problem") })
}
