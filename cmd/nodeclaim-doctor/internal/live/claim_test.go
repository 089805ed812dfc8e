package live

import (
	"testing"
	"time"

	"github.com/awslabs/operatorpkg/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
)

func TestWhichClaimsOfASlowPoolAreStuck(t *testing.T) {
	now := time.Now()
	ago := func(minutes int) metav1.Time { return metav1.NewTime(now.Add(-time.Duration(minutes) * time.Minute)) }
	passed := func(step string, minutes int) status.Condition {
		return status.Condition{Type: step, Status: metav1.ConditionTrue, LastTransitionTime: ago(minutes)}
	}
	claim := func(age int, conditions ...status.Condition) karpv1.NodeClaim {
		return karpv1.NodeClaim{
			ObjectMeta: metav1.ObjectMeta{UID: types.UID(rune(age)), CreationTimestamp: ago(age), Labels: map[string]string{karpv1.NodePoolLabelKey: "gpu"}},
			Status:     karpv1.NodeClaimStatus{Conditions: conditions},
		}
	}
	var joined []karpv1.NodeClaim
	for age := 100; age < 103; age++ {
		joined = append(joined, claim(age, passed("Launched", age), passed("Registered", age-6), passed("Initialized", age-7)))
	}
	waits := PoolReader{UninitializedAfter: 10 * time.Minute}.waitsOf(&karpv1.NodePool{}, joined)
	rebooting := status.Condition{Type: "Initialized", Status: metav1.ConditionUnknown, Reason: "Rebooting", LastTransitionTime: ago(1)}
	for name, c := range map[string]struct {
		claim karpv1.NodeClaim
		want  bool
	}{
		"as slow as the others":     {claim(6, passed("Launched", 6)), false},
		"slower than the others":    {claim(8, passed("Launched", 8)), true},
		"Karpenter is busy":         {claim(4), false},
		"Karpenter never came":      {claim(6), true},
		"it has not initialized":    {claim(60, passed("Launched", 60), passed("Registered", 54)), true},
		"Karpenter is rebooting it": {claim(60, passed("Launched", 60), passed("Registered", 54), rebooting), false},
	} {
		if _, late := describe(&c.claim, waits, now); (late && brake.Joining(&c.claim)) != c.want {
			t.Errorf("%s: want stuck to be %v", name, c.want)
		}
	}
}
