package brake

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/awslabs/operatorpkg/status"
	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/cluster"
)

// The names in docs/brake.md. They are spelled out here, so that a change of the product's constants fails a test.
const (
	limitKey  = "nodeclaim-doctor.io/brake"
	stateKey  = "nodeclaim-doctor.io/brake-state"
	heldKey   = "nodeclaim-doctor.io/held"
	canaryKey = "nodeclaim-doctor.io/canary"
)

// audit sees each write of the product to one pool, its claims and its Nodes, and checks what must hold in every test:
//   - the Nodes are held before the limit is set;
//   - the limit is set before a claim is deleted, since a delete without it only speeds the loop up;
//   - no claim that has a Node is deleted;
//   - a canary is made only while there is no other under way;
//   - Karpenter's conditions are never changed.
type audit struct {
	client client.Client
	pool   string

	mu sync.Mutex
	// steps are the writes that were stored, apart from those of our own condition.
	steps       []cluster.Write
	violations  []string
	interceptor cluster.Interceptor
}

// intercept lets a test act around each step, until it is called with nil.
func (a *audit) intercept(interceptor cluster.Interceptor) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.interceptor = interceptor
}

func (a *audit) report() (steps []cluster.Write, violations []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.steps), slices.Clone(a.violations)
}

func (a *audit) pass(write cluster.Write, send func() int) {
	isStep := !strings.HasSuffix(write.Path, "/status")
	checked := func() int {
		violation := a.check(write)
		code := send()
		if !stored(write, code) {
			return code
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		if isStep {
			a.steps = append(a.steps, write)
		}
		if violation != nil {
			a.violations = append(a.violations, fmt.Sprintf("%s %s: %v", write.Method, write.Path, violation))
		}
		return code
	}
	a.mu.Lock()
	interceptor := a.interceptor
	a.mu.Unlock()
	if interceptor == nil || !isStep || write.DryRun {
		checked()
		return
	}
	interceptor(write, checked)
}

func stored(write cluster.Write, code int) bool {
	return !write.DryRun && code < http.StatusMultipleChoices
}

func setsLimit(write cluster.Write) bool { return strings.Contains(write.Body, `"`+limitKey+`":"-1"`) }

// check says what is wrong with a write, if the API server should store it now.
func (a *audit) check(write cluster.Write) error {
	ctx := context.Background()
	switch {
	case strings.HasSuffix(write.Path, "/status"):
		return a.checkStatus(ctx, write)
	case write.Method == http.MethodDelete:
		return a.checkDelete(ctx, path.Base(write.Path))
	case write.Method == http.MethodPost:
		return a.checkCanary(ctx)
	case setsLimit(write):
		return a.checkHeld(ctx)
	}
	return nil
}

func (a *audit) checkStatus(ctx context.Context, write cluster.Write) error {
	var before, after karpv1.NodeClaim
	if err := a.client.Get(ctx, client.ObjectKey{Name: path.Base(path.Dir(write.Path))}, &before); err != nil {
		return err
	}
	patched, err := applyPatch(&before, []byte(write.Body))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(patched, &after); err != nil {
		return err
	}
	ours := func(condition status.Condition) bool { return condition.Type == v1alpha1.ConditionDiagnosed }
	if diff := cmp.Diff(slices.DeleteFunc(before.Status.Conditions, ours), slices.DeleteFunc(after.Status.Conditions, ours)); diff != "" {
		return fmt.Errorf("it changes Karpenter's conditions:\n%s", diff)
	}
	return nil
}

// applyPatch takes a JSON patch, which is a list, or a merge patch.
func applyPatch(claim *karpv1.NodeClaim, patch []byte) ([]byte, error) {
	original, err := json.Marshal(claim)
	if err != nil {
		return nil, err
	}
	if steps, err := jsonpatch.DecodePatch(patch); err == nil {
		return steps.Apply(original)
	}
	return jsonpatch.MergePatch(original, patch)
}

func (a *audit) checkDelete(ctx context.Context, name string) error {
	var claim karpv1.NodeClaim
	var pool karpv1.NodePool
	if err := a.client.Get(ctx, client.ObjectKey{Name: name}, &claim); err != nil {
		return err
	}
	if err := a.client.Get(ctx, client.ObjectKey{Name: a.pool}, &pool); err != nil {
		return err
	}
	if !limited(&pool) && !isCanary(claim) {
		return fmt.Errorf("%s has no limit", a.pool)
	}
	// A Node has its claim's name.
	if err := a.client.Get(ctx, client.ObjectKey{Name: name}, &corev1.Node{}); err != nil {
		return client.IgnoreNotFound(err)
	}
	return fmt.Errorf("%s has a Node", name)
}

func (a *audit) checkCanary(ctx context.Context) error {
	var claims karpv1.NodeClaimList
	err := a.client.List(ctx, &claims, client.MatchingLabels{karpv1.NodePoolLabelKey: a.pool})
	for _, claim := range claims.Items {
		if isCanary(claim) && claim.DeletionTimestamp == nil && claim.Status.NodeName == "" {
			return fmt.Errorf("the canary %s is under way", claim.Name)
		}
	}
	return err
}

func (a *audit) checkHeld(ctx context.Context) error {
	var nodes corev1.NodeList
	err := a.client.List(ctx, &nodes, client.MatchingLabels{karpv1.NodePoolLabelKey: a.pool, karpv1.NodeRegisteredLabelKey: "true"})
	for _, node := range nodes.Items {
		if _, canary := node.Labels[canaryKey]; !canary && node.Annotations[karpv1.DoNotDisruptAnnotationKey] == "" {
			return fmt.Errorf("%s is not held", node.Name)
		}
	}
	return err
}

func limited(pool *karpv1.NodePool) bool {
	_, found := pool.Spec.Limits[limitKey]
	return found
}

func isCanary(claim karpv1.NodeClaim) bool {
	_, found := claim.Labels[canaryKey]
	return found
}
