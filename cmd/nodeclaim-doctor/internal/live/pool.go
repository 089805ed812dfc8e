package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
)

// maxExamined bounds the claims whose cause is worked out here, since each costs a list of the cluster's Nodes.
const maxExamined = 10

// Pool is the state of a NodePool's claims. Its lists are never nil.
type Pool struct {
	Name   string `json:"nodePool"`
	Counts Counts `json:"counts"`
	// Stuck is in the order of creation.
	Stuck     []Claim    `json:"stuck"`
	Diagnoses []Incident `json:"diagnoses"`
	Warnings  []string   `json:"warnings"`
}

// Counts sorts every claim of a pool into one state.
type Counts struct {
	Stuck       int `json:"stuck"`
	Starting    int `json:"starting"`
	Initialized int `json:"initialized"`
	Deleting    int `json:"deleting"`
}

// Incident is an ongoing Diagnosis.
type Incident struct {
	Namespace string          `json:"namespace"`
	Name      string          `json:"name"`
	Reason    v1alpha1.Reason `json:"reason"`
	Claims    int32           `json:"claims"`
	FirstSeen metav1.Time     `json:"firstSeen"`
	Changed   string          `json:"changed"`
}

// PoolReader reads pools.
type PoolReader struct {
	Client client.Client
	// Namespace is where Diagnoses are looked for. Empty means everywhere.
	Namespace string
	// UninitializedAfter is the controller's wait, for the claims that it has not judged.
	UninitializedAfter time.Duration
	// Examine diagnoses a claim from the cluster's objects alone.
	Examine func(ctx context.Context, claim string) (diagnose.Finding, error)
}

// Read lists a pool's stuck claims with their causes. What cannot be read beyond the pool and its claims is a warning.
func (r PoolReader) Read(ctx context.Context, name string) (*Pool, error) {
	var nodePool karpv1.NodePool
	if err := r.Client.Get(ctx, client.ObjectKey{Name: name}, &nodePool); err != nil {
		return nil, ReadError("NodePool", name, err)
	}
	var claims karpv1.NodeClaimList
	if err := r.Client.List(ctx, &claims, client.MatchingLabels{karpv1.NodePoolLabelKey: name}); err != nil {
		return nil, fmt.Errorf("listing the claims of NodePool %s: %w", name, err)
	}
	slices.SortFunc(claims.Items, func(a, b karpv1.NodeClaim) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	waits := r.waitsOf(&nodePool, claims.Items)

	pool := &Pool{Name: name, Stuck: []Claim{}, Diagnoses: []Incident{}, Warnings: []string{}}
	for _, c := range nodePool.Status.Conditions {
		if c.Status == metav1.ConditionFalse {
			pool.warn("The pool has %s=False (%s): %s", c.Type, c.Reason, c.Message)
		}
	}
	now := time.Now()
	for i := range claims.Items {
		claim := &claims.Items[i]
		if !claim.DeletionTimestamp.IsZero() {
			pool.Counts.Deleting++
		} else if !brake.Joining(claim) {
			pool.Counts.Initialized++
		} else if described, stuck := describe(claim, waits, now); stuck {
			pool.Counts.Stuck++
			pool.Stuck = append(pool.Stuck, described)
		} else {
			pool.Counts.Starting++
		}
	}
	r.addIncidents(ctx, pool, &nodePool)
	r.examine(ctx, pool)
	return pool, nil
}

func (p *Pool) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// examine finds causes for the oldest claims that the controller has said nothing of.
func (r PoolReader) examine(ctx context.Context, pool *Pool) {
	unjudged := 0
	for i := range pool.Stuck {
		claim := &pool.Stuck[i]
		if claim.From != FromNothing {
			continue
		}
		if unjudged++; unjudged > maxExamined {
			continue
		}
		switch finding, err := r.Examine(ctx, claim.Name); {
		case err != nil:
			pool.warn("nodeclaim/%s could not be examined: %v", claim.Name, err)
		case finding.Stage == "" && claim.WaitingFor != karpv1.ConditionTypeLaunched:
			claim.From, claim.Message = FromObjects, "The cluster's objects show no cause, and the machine has not been read."
			claim.Fix = "Run diagnose nodeclaim/" + claim.Name + ", which reads it."
		default:
			claim.From, claim.Reason, claim.Message, claim.Fix = FromObjects, finding.Reason, finding.Message, finding.Fix
		}
	}
	if unjudged > maxExamined {
		pool.warn("%d stuck claims have no Diagnosed condition, and only the oldest %d were examined. Run diagnose nodeclaim/NAME for another.",
			unjudged, maxExamined)
	}
}

func (r PoolReader) addIncidents(ctx context.Context, pool *Pool, nodePool *karpv1.NodePool) {
	var records v1alpha1.DiagnosisList
	switch err := r.Client.List(ctx, &records, client.InNamespace(r.Namespace)); {
	case meta.IsNoMatchError(err):
		pool.warn("The controller is not installed, so there are no Diagnoses and no machine has been read.")
	case err != nil:
		pool.warn("The pool's Diagnoses could not be listed: %v", err)
	}
	for _, record := range records.Items {
		// A pool that was made again has the name of its forerunner.
		owner := record.Spec.Owner
		owned := owner.Kind == "NodePool" && owner.Name == pool.Name && cmp.Or(owner.UID, nodePool.UID) == nodePool.UID
		if owned && record.Status.State == v1alpha1.StateOngoing {
			pool.Diagnoses = append(pool.Diagnoses, Incident{
				Namespace: record.Namespace, Name: record.Name, Reason: record.Spec.Reason,
				Claims: record.Status.Claims, FirstSeen: record.Status.FirstSeen, Changed: record.Status.Changed,
			})
		}
	}
}
