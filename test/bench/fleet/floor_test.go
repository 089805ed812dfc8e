package fleet

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/world"
)

// bareWrites is how long the API server takes to write one condition on each stuck claim when nothing else runs.
// With one command before it, that is the least that any controller needs.
func bareWrites(b *testing.B, w *world.World, stuck int) time.Duration {
	condition, err := json.Marshal(metav1.Condition{Type: "Bare", Status: metav1.ConditionTrue, Reason: "Bare", LastTransitionTime: metav1.Now()})
	must(b, err)
	// Ours follows Karpenter's four.
	patch := fmt.Appendf(nil, `[{"op":"replace","path":"/status/conditions/4","value":%s}]`, condition)
	collectGarbage(b, w)
	server, began := api(b, w), time.Now()
	inParallel(b, stuck, func(i int) error {
		path := []string{"/apis", nodeClaimList.Group, nodeClaimList.Version, nodeClaimList.Resource, stuckName(i), "status"}
		return server.Patch(types.JSONPatchType).AbsPath(path...).Body(patch).Do(b.Context()).Error()
	})
	return time.Since(began)
}
