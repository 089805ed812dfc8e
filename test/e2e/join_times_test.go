package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/azureemulator"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/karpenter"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/world"
)

func TestTheChartsDefaultsLearnAPoolsJoinTime(t *testing.T) {
	s := setUp(t, world.Options{})
	pool := s.pool("pool")
	join := func(n int) {
		s.launch(pool, fmt.Sprint("good-", n), azureemulator.VM{})
		s.join(fmt.Sprint("good-", n), karpenter.NodeOptions{})
		_, err := s.Karpenter.Await(t.Context(), fmt.Sprint("good-", n), karpv1.ConditionTypeInitialized)
		must(t, err)
	}
	for n := range 3 {
		join(n)
	}
	doctor, err := s.StartDoctor(t.Context())
	must(t, err)
	s.await("the joins to be stored", func() bool {
		stored, _ := s.Kubectl("get", "configmap", "nodeclaim-doctor-join-times", "--namespace", world.Namespace, "--output=jsonpath={.data}")
		return strings.Contains(stored, "pool")
	})
	name := s.fleet(pool, 0, 1, everywhere(s.tree(nodetree.TwoRemovedFlags())))[0]
	launched := time.Now()
	join(3)
	if stuckAfter := s.wantVerdict(name, v1alpha1.ReasonKubeletFlagUnknown).LastTransitionTime.Sub(launched); stuckAfter >= 2*time.Minute {
		t.Errorf("the cause came after %v, as in a pool that is not learned", stuckAfter)
	}
	if count, _ := doctor.Metric(t.Context(), `nodeclaim_doctor_join_duration_seconds_count{pool="pool"}`); count != 1 {
		t.Errorf("the histogram counts %v joins, want the one since the start", count)
	}
}
