// Package nodeclaim adapts Karpenter's NodeClaims to subjects.
package nodeclaim

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/jointime"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/recent"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/lifecycle"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// GroupVersion is that of NodeClaim and NodePool.
var GroupVersion = schema.GroupVersion{Group: "karpenter.sh", Version: "v1"}

// Options configures a Source.
type Options struct {
	Client client.Client
	// Cached is whether Client reads claims, pools, Nodes and events from a cache that has Indexes.
	Cached bool
	// KarpenterNamespace is where the provider's Deployment is. When it is empty, all namespaces are searched.
	KarpenterNamespace string
	// JoinTimes may be nil.
	JoinTimes *jointime.Learner

	// Settings hold for a pool that has no annotations.
	subject.Settings
	UninitializedAfter  time.Duration
	RegistrationTimeout time.Duration
}

// Source is the subject.Source of NodeClaims.
type Source struct {
	Options
	classes  *recent.Cache[nodeClass]
	requests *recent.Cache[map[string][]evidence.Object]
	provider *recent.Cache[provider]
}

// NewSource returns a Source.
func NewSource(options Options) *Source {
	ttl := options.FixedWait() / 8
	return &Source{
		Options: options, classes: recent.New[nodeClass](ttl), requests: recent.New[map[string][]evidence.Object](ttl), provider: recent.New[provider](ttl),
	}
}

// Get reads a claim.
func (s *Source) Get(ctx context.Context, key types.NamespacedName) (*subject.Subject, error) {
	var claim karpv1.NodeClaim
	if err := s.Client.Get(ctx, client.ObjectKey{Name: key.Name}, &claim); err != nil {
		return nil, err
	}
	return s.Adapt(ctx, &claim)
}

// Adapt describes a claim, which need not exist any more.
func (s *Source) Adapt(ctx context.Context, claim *karpv1.NodeClaim) (*subject.Subject, error) {
	conditions := conditionsOf(claim)
	adapted := &subject.Subject{
		Object:    claim,
		Ref:       corev1.ObjectReference{APIVersion: GroupVersion.String(), Kind: "NodeClaim", Name: claim.Name, UID: claim.UID},
		Owner:     v1alpha1.Owner{APIVersion: GroupVersion.String(), Kind: "NodeClaim", Name: claim.Name, UID: claim.UID},
		Created:   claim.CreationTimestamp.Time,
		Deleting:  !claim.DeletionTimestamp.IsZero(),
		Diagnosed: meta.FindStatusCondition(conditions, v1alpha1.ConditionDiagnosed),
	}
	adapted.Target = cloud.Target{ProviderID: claim.Status.ProviderID, Subject: adapted.String()}

	if name := claim.Labels[karpv1.NodePoolLabelKey]; name != "" {
		adapted.Owner.Kind, adapted.Owner.Name = "NodePool", name
	}
	pool, err := s.readPool(ctx, adapted.Owner, new(karpv1.NodePool))
	if err != nil && s.Cached {
		return nil, err
	}
	adapted.Owner.UID, adapted.Ignored, adapted.Paging, adapted.Usual = pool.UID, pool.Ignore, pool.Paging, pool.Usual
	s.place(adapted, conditions, pool)
	// A canary's taint may keep the network plugin away, so it is no fault if its node is never ready.
	if adapted.Phase == subject.Initializing && brake.IsCanary(claim) {
		adapted.Due = time.Time{}
	}
	// A read of a VM that is being deleted would blame the deletion.
	adapted.Deleting = adapted.Deleting || (s.Cached && adapted.Phase == subject.Registering && s.givenUp(ctx, claim))
	return adapted, nil
}

// Pool reads an owner. With an error, it returns the default settings.
func (s *Source) Pool(ctx context.Context, owner v1alpha1.Owner) (subject.Pool, error) {
	var stored karpv1.NodePool
	pool, err := s.readPool(ctx, owner, &stored)
	if stored.Name != "" {
		pool.Requirements = requirementsDigest(&stored)
	}
	return pool, err
}

// readPool reads what each of a pool's claims needs of it. The NodePool may be the cache's own, and must not be changed.
func (s *Source) readPool(ctx context.Context, owner v1alpha1.Owner, pool *karpv1.NodePool) (subject.Pool, error) {
	if !subject.IsPool(owner) {
		return subject.Pool{UID: owner.UID, Settings: s.Settings}, nil
	}
	if err := s.Client.Get(ctx, client.ObjectKey{Name: owner.Name}, pool, client.UnsafeDisableDeepCopy); apierrors.IsNotFound(err) {
		return subject.Pool{Gone: true, Settings: s.Settings}, nil
	} else if err != nil {
		return subject.Pool{Settings: s.Settings}, fmt.Errorf("reading NodePool %s: %w", owner.Name, err)
	}
	// A bad annotation is reported on the pool, once, and not for each claim.
	settings, _ := s.With(pool.Annotations)
	return subject.Pool{Gone: !pool.DeletionTimestamp.IsZero(), UID: pool.UID, Usual: s.JoinTimes.Usual(ctx, owner.Name), Settings: settings}, nil
}

// PoolDeleted reports whether a NodePool is known not to exist.
func (s *Source) PoolDeleted(ctx context.Context, name string) bool {
	return apierrors.IsNotFound(s.Client.Get(ctx, client.ObjectKey{Name: name}, &karpv1.NodePool{}))
}

// place sets the phase that a claim is in, and its times.
func (s *Source) place(claim *subject.Subject, conditions []metav1.Condition, pool subject.Pool) {
	find := func(conditionType string) metav1.Condition {
		if found := meta.FindStatusCondition(conditions, conditionType); found != nil {
			return *found
		}
		return metav1.Condition{Status: metav1.ConditionUnknown, Reason: lifecycle.NotYetTried, LastTransitionTime: metav1.NewTime(claim.Created)}
	}
	launched, registered, initialized := find(karpv1.ConditionTypeLaunched), find(karpv1.ConditionTypeRegistered), find(karpv1.ConditionTypeInitialized)
	claim.Launched = claim.Created
	if launched.Status == metav1.ConditionTrue {
		claim.Launched = launched.LastTransitionTime.Time
	}
	if registered.Status == metav1.ConditionTrue {
		claim.Registered = registered.LastTransitionTime.Time
	}

	switch {
	case lifecycle.Rebooted(conditions) && (claim.Diagnosed == nil || initialized.Status != metav1.ConditionTrue):
		// The time of its join is lost, and its registration comes closest. One that was stuck until the reboot has only now joined.
		claim.Phase, claim.Since = subject.Ready, claim.Registered
	case initialized.Status == metav1.ConditionTrue:
		claim.Phase, claim.Since = subject.Ready, initialized.LastTransitionTime.Time
	case registered.Status == metav1.ConditionTrue:
		// Karpenter never gives up on such a claim, so there is no deadline.
		claim.Phase, claim.Since = subject.Initializing, registered.LastTransitionTime.Time
		claim.Due = claim.Since.Add(max(s.UninitializedAfter, pool.StuckAfter))
		if pool.StuckAfter == 0 {
			claim.Due = times.Later(claim.Due, claim.DueAt(claim.Launched, pool.Usual.LateReady(), pool.Settings))
		}
	case launched.Status == metav1.ConditionTrue:
		claim.Phase, claim.Since = subject.Registering, launched.LastTransitionTime.Time
		due := claim.DueAt(claim.Since, pool.StuckIn(), pool.Settings)
		if registered.Status == metav1.ConditionFalse {
			// Karpenter does not look at such a claim again, so waiting gains nothing.
			due = claim.Since
		}
		claim.Wait(due, registered.LastTransitionTime.Time, s.RegistrationTimeout)
	default:
		claim.Phase, claim.Since = subject.Launching, launched.LastTransitionTime.Time
		if launched.Reason != lifecycle.NotYetTried {
			claim.Wait(claim.Since.Add(pool.FixedWait()), claim.Since, lifecycle.LaunchTimeout)
		} else if claim.Target.ProviderID == "" {
			// Karpenter's launch timeout is checked only after a try, so there is no deadline.
			claim.Due = claim.Created.Add(max(lifecycle.NotTriedAfter, pool.StuckAfter))
		}
	}
}

// SetCondition patches with an optimistic lock: a merge patch replaces
// the whole list, and could otherwise undo Karpenter's Registered=True.
func (s *Source) SetCondition(ctx context.Context, claim *subject.Subject, condition *metav1.Condition) error {
	next := claimOf(claim).DeepCopy()
	next.Status.Conditions = slices.DeleteFunc(next.Status.Conditions, func(c status.Condition) bool {
		return c.Type == v1alpha1.ConditionDiagnosed
	})
	if condition != nil {
		next.Status.Conditions = append(next.Status.Conditions, status.Condition(*condition))
	}
	// The reply is only metadata, which spares both sides the encoding of a whole claim. A typed patch has no unknown field to look for.
	reply := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: next.Name}}
	reply.SetGroupVersionKind(GroupVersion.WithKind("NodeClaim"))
	if err := s.Client.Status().Patch(ctx, reply, conditionsPatch(claimOf(claim), next.Status.Conditions), client.FieldValidation(metav1.FieldValidationIgnore)); err != nil {
		return err
	}
	next.ResourceVersion, claim.Object = reply.ResourceVersion, next
	return nil
}

// conditionsPatch is written out, since finding it by comparing two claims would take longer than all the rest.
func conditionsPatch(claim *karpv1.NodeClaim, conditions []status.Condition) client.Patch {
	// Most writes add our condition, and appending it spares the API server a merge of the whole list.
	if had := len(claim.Status.Conditions); had > 0 && len(conditions) > had {
		ours, _ := json.Marshal(conditions[had]) // No field can fail to encode.
		return client.RawPatch(types.JSONPatchType, fmt.Appendf(nil,
			`[{"op":"replace","path":"/metadata/resourceVersion","value":%q},{"op":"add","path":"/status/conditions/-","value":%s}]`, claim.ResourceVersion, ours))
	}
	all, _ := json.Marshal(conditions)
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"status":{"conditions":%s}}`, claim.ResourceVersion, all))
}

func claimOf(s *subject.Subject) *karpv1.NodeClaim {
	return s.Object.(*karpv1.NodeClaim)
}

func conditionsOf(claim *karpv1.NodeClaim) []metav1.Condition {
	conditions := make([]metav1.Condition, len(claim.Status.Conditions))
	for i, c := range claim.Status.Conditions {
		conditions[i] = metav1.Condition(c)
	}
	return conditions
}

// AddToScheme registers Karpenter's types, which it registers only with client-go's global scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &karpv1.NodeClaim{}, &karpv1.NodeClaimList{}, &karpv1.NodePool{}, &karpv1.NodePoolList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
