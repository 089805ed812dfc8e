package nodepool

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/incident"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
)

const (
	// bornDrifted is how soon after its creation a claim must drift to count.
	bornDrifted = 10 * time.Minute
	// loopLength is how many generations of claims make a loop. A rollout that catches young claims makes one.
	loopLength = 3
	// chainBreaks is how long after its claims have gone a chain ends. A replacement comes before that.
	chainBreaks = 15 * time.Minute
	// cacheLag allows for hearing of one claim's drift only after its replacement was made.
	cacheLag = 30 * time.Second
	// whileDrifted is how often a drifted claim is noted as still there.
	whileDrifted = 5 * time.Minute

	requirementsDrifted = "RequirementsDrifted"
	nodePoolDrifted     = "NodePoolDrifted"
)

// Drift reconciles drifted claims. It is not safe for concurrent use.
type Drift struct {
	Shared
	chains map[driftCause]*chain
}

// chain is a pool's run of claims, each made after the one before had drifted, and each drifting alike.
type chain struct {
	length    int
	driftedAt time.Time
	// began and seen are when its first and its latest claim were reconciled.
	began, seen time.Time
	// uncounted are its claims from before it was long enough to be a loop.
	uncounted []incident.Failure
}

// driftCause changes whenever someone rolls something out, which breaks the chain.
type driftCause struct {
	pool, reason   string
	poolGeneration int64
	build          v1alpha1.Build
}

// NewDrift returns a Drift.
func NewDrift(shared Shared) *Drift {
	return &Drift{Shared: shared, chains: map[driftCause]*chain{}}
}

// DriftedYoung returns the Drifted condition of a claim that drifted soon after it was made.
func DriftedYoung(claim *karpv1.NodeClaim) (status.Condition, bool) {
	for _, c := range claim.Status.Conditions {
		if c.Type == karpv1.ConditionTypeDrifted && c.IsTrue() {
			return c, c.LastTransitionTime.Sub(claim.CreationTimestamp.Time) <= bornDrifted
		}
	}
	return status.Condition{}, false
}

// Reconcile counts one claim.
func (d *Drift) Reconcile(ctx context.Context, claim *karpv1.NodeClaim) (reconcile.Result, error) {
	drifted, young := DriftedYoung(claim)
	if !young || !claim.DeletionTimestamp.IsZero() {
		return reconcile.Result{}, nil
	}
	var pool karpv1.NodePool
	if err := d.Source.Client.Get(ctx, client.ObjectKey{Name: claim.Labels[karpv1.NodePoolLabelKey]}, &pool); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	s, err := d.Source.Adapt(ctx, claim)
	if err != nil || s.Ignored {
		return reconcile.Result{}, err
	}
	traits := d.Source.Traits(ctx, s)
	ongoing := d.Incidents.IsOngoing(ctx, s.Owner, v1alpha1.ReasonDriftLoop)
	failure := incident.Failure{Claim: incident.ClaimOf(s, traits), At: time.Now(), Kind: paging.Permanent, Finding: driftLoop(&pool, claim, drifted.Reason)}
	run, extended := d.extend(&pool, s, drifted, traits.Build)
	// A claim that a rollout caught is no part of a loop, even while one is open.
	if run.length < loopLength && (!ongoing || drifted.Reason == nodePoolDrifted) {
		if extended {
			run.uncounted = append(run.uncounted, failure)
		}
		return reconcile.Result{RequeueAfter: whileDrifted}, nil
	}

	bundle := d.Source.Evidence(ctx, s)
	for _, each := range append(run.uncounted, failure) {
		each.Evidence = bundle
		d.Incidents.Failed(ctx, each)
	}
	run.uncounted = nil
	return reconcile.Result{RequeueAfter: whileDrifted}, nil
}

// extend adds a claim to its pool's chain, if it comes after the chain's last or starts a new one.
func (d *Drift) extend(pool *karpv1.NodePool, s *subject.Subject, drifted status.Condition, build v1alpha1.Build) (run *chain, extended bool) {
	cause := driftCause{
		pool: pool.Name, reason: drifted.Reason, poolGeneration: pool.Generation,
		build: v1alpha1.Build{ClassRevision: build.ClassRevision, PoolRevision: build.PoolRevision},
	}
	// Claims of different types get different images, so the image tells of a rollout only when it is why they drift.
	if drifted.Reason != requirementsDrifted {
		cause.build.Image = build.Image
	}
	now := time.Now()
	maps.DeleteFunc(d.chains, func(_ driftCause, other *chain) bool { return now.Sub(other.seen) > chainBreaks })
	if d.chains[cause] == nil {
		d.chains[cause] = &chain{began: now}
	}
	run = d.chains[cause]
	run.seen = now
	// Claims from before the chain began may each have been caught by a rollout of their own.
	if run.length > 0 && (!s.Created.After(run.driftedAt) || run.began.Sub(s.Created) > cacheLag) {
		return run, false
	}
	run.length, run.driftedAt = run.length+1, drifted.LastTransitionTime.Time
	return run, true
}

func driftLoop(pool *karpv1.NodePool, claim *karpv1.NodeClaim, reason string) diagnose.Finding {
	finding := diagnose.Finding{
		Reason: v1alpha1.ReasonDriftLoop, Stage: v1alpha1.StageSteady, Confidence: diagnose.Likely,
		Message: fmt.Sprintf("Each new claim of NodePool %s is marked Drifted (%s) as soon as it is made, so its node is replaced without end.",
			pool.Name, reason),
		Fix:     "Find in Karpenter's log, at debug level, what differs between a new claim and its NodePool or NodeClass.",
		Outlook: diagnose.Outlook{Permanent: true},
	}
	if unmet := unmetRequirements(pool, claim); reason == requirementsDrifted && len(unmet) > 0 {
		finding.Confidence = diagnose.Certain
		finding.Message += " The pool requires " + strings.Join(unmet, "; and ") + "."
		finding.Fix = "Remove that requirement from the NodePool, or restate it with a label that the provider puts on its claims."
	}
	finding.Fix += " Until then, give the pool a disruption budget of 0 nodes for the reason Drifted."
	return finding
}

// unmetRequirements judges each requirement by Karpenter's own test for drift.
func unmetRequirements(pool *karpv1.NodePool, claim *karpv1.NodeClaim) []string {
	labels := scheduling.NewLabelRequirements(claim.Labels)
	var unmet []string
	for _, required := range pool.Spec.Template.Spec.Requirements {
		if labels.Compatible(scheduling.NewNodeSelectorRequirementsWithMinValues(required)) == nil {
			continue
		}
		has := "has no such label"
		if value, set := claim.Labels[required.Key]; set {
			has = fmt.Sprintf("has %q", value)
		}
		wanted := fmt.Sprintf("%s %s", required.Key, required.Operator)
		if required.Operator != corev1.NodeSelectorOpExists && required.Operator != corev1.NodeSelectorOpDoesNotExist {
			wanted += " [" + strings.Join(required.Values, ", ") + "]"
		}
		unmet = append(unmet, fmt.Sprintf("%s, but claim %s %s", wanted, claim.Name, has))
	}
	return unmet
}
