package nodeclaim

import (
	"testing"
	"time"

	"github.com/awslabs/operatorpkg/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
)

func TestWhenARebootedClaimJoined(t *testing.T) {
	at := func(second int) time.Time { return time.Date(2026, 3, 1, 0, 0, second, 0, time.UTC) }
	is := func(conditionType string, to metav1.ConditionStatus, reason string, second int) status.Condition {
		return status.Condition{Type: conditionType, Status: to, Reason: reason, LastTransitionTime: metav1.NewTime(at(second))}
	}
	over := is("Rebooting", "False", "RebootSucceeded", 1000)
	for name, c := range map[string]struct {
		conditions []status.Condition
		since      int
		isSample   bool
	}{
		"it is requested":       {[]status.Condition{is("Initialized", "True", "", 60), is("Rebooting", "True", "RebootRequested", 900)}, 60, true},
		"it was refused":        {[]status.Condition{is("Initialized", "True", "", 60), is("Rebooting", "False", "RebootFailed", 900)}, 60, true},
		"it is under way":       {[]status.Condition{is("Initialized", "Unknown", "Rebooting", 910)}, 45, false},
		"the node is not ready": {[]status.Condition{is("Initialized", "Unknown", "NodeNotReady", 910), over}, 45, false},
		"it is over":            {[]status.Condition{is("Initialized", "True", "", 1010), over}, 45, false},
		"it cured a stuck node": {[]status.Condition{is("Initialized", "True", "", 1010), over, is("Diagnosed", "True", "NetworkPluginNotReady", 700)}, 1010, false},
	} {
		f := newFixture(t)
		claim := &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{karpv1.NodePoolLabelKey: "pool"}}}
		claim.Status.Conditions = append([]status.Condition{is("Launched", "True", "", 0), is("Registered", "True", "", 45)}, c.conditions...)
		s, err := f.source.Adapt(t.Context(), claim)
		f.must(err)
		if join, _ := JoinOf(claim); s.Phase != subject.Ready || !s.Since.Equal(at(c.since)) || join.Ready.IsZero() == c.isSample {
			t.Errorf("%s: phase %d since %v, and the time to learn from is %v", name, s.Phase, s.Since, join.Ready)
		}
	}
}
