package diagnose

import (
	"strings"
	"testing"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

func TestClaimsThatKarpenterRebootsOrHasNotLaunched(t *testing.T) {
	const noCNI = "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:cni plugin not initialized"
	waitingFor := func(reason string) []evidence.Object {
		return []evidence.Object{
			{Kind: "NodeClaim", Name: "web-0", Created: ago(9000), Conditions: []evidence.Condition{
				cond("Launched", "True", "Launched", ""), cond("Registered", "True", "Registered", ""), cond("Initialized", "Unknown", reason, ""),
			}},
			{Kind: "Node", Name: "web-0", Created: ago(8900), Conditions: []evidence.Condition{cond("Ready", "False", "KubeletNotReady", noCNI)}},
		}
	}
	for _, c := range []struct {
		objects []evidence.Object
		want    api.Reason
		says    string
	}{
		{waitingFor("NodeNotReady"), api.ReasonNetworkPluginNotReady, "CNI"},
		{waitingFor("Rebooting"), api.ReasonUndetermined, "Karpenter is rebooting it"},
		{[]evidence.Object{{Kind: "NodeClaim", Name: "web-0", Created: ago(600)}}, api.ReasonUndetermined, "has not launched"},
		{[]evidence.Object{{Kind: "NodeClaim", Name: "web-0"}}, api.ReasonUndetermined, "does not show how far"},
		{[]evidence.Object{{Kind: "Machine", Name: "web-0", Created: ago(600)}}, api.ReasonUndetermined, "does not show how far"},
	} {
		if got := new(Catalog).Diagnose(&evidence.Bundle{Objects: c.objects}); got.Reason != c.want || !strings.Contains(got.Message, c.says) {
			t.Errorf("got %s: %s; want %s with %q", got.Reason, got.Message, c.want, c.says)
		}
	}
}
