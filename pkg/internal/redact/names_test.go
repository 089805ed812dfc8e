package redact

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// An event that sends its reader to a canary or a Diagnosis must name it.
func TestOurOwnNamesAreKept(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 1))
	reasons := []v1alpha1.Reason{v1alpha1.ReasonUndetermined, v1alpha1.ReasonKubeletFlagUnknown, v1alpha1.ReasonOutboundConnectivityFailed}
	for _, pool := range []string{"default", "gpu", "gp", "general-purpose", "m6i-az1", "team.blue", "prd01np"} {
		masked, example := 0, ""
		for i := range 600 {
			hash := fmt.Sprintf("%06x", random.Uint32()>>8)
			diagnosis := fmt.Sprintf("%s-%s-%s", pool, strings.ToLower(string(reasons[i%len(reasons)])), hash)
			for _, text := range []string{
				"Sent canary " + pool + "-canary" + hash + ". If it initializes, the brake is released.",
				"Reading aks-" + pool + "-canary" + hash + " failed.",
				"4 claims have failed; see Diagnosis doctor/" + diagnosis + ").",
			} {
				if Text(text) != text {
					masked, example = masked+1, text
				}
			}
		}
		if masked > 0 {
			t.Errorf("%d names of the pool %s are masked, as in %q", masked, pool, example)
		}
	}
}
