// Package subject describes an object that waits for a node, whatever its kind.
// NodeClaims and Machines are adapted to it, and everything downstream sees only this.
package subject

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/jointime"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Phase is what a subject waits for.
type Phase int

// The phases, in order.
const (
	Launching Phase = iota
	Registering
	Initializing
	Ready
)

// Subject is a NodeClaim or a Machine at one moment.
type Subject struct {
	// Object is the version that was read. A write based on it fails if another came between.
	Object  client.Object
	Ref     corev1.ObjectReference
	Owner   v1alpha1.Owner
	Created time.Time
	// Deleting and Ignored subjects are not investigated.
	Deleting bool
	Ignored  bool

	// Paging is its pool's policy.
	Paging paging.Policy
	// Usual is how long its pool's nodes usually take.
	Usual jointime.Usual
	// BadAnnotations are those that nothing else reports.
	BadAnnotations []BadAnnotation

	// Launched is when its machine was made, or else its own creation. Registered is zero until it has a node.
	Launched, Registered time.Time

	Phase Phase
	// Since is when the phase began.
	Since time.Time
	// Due is when the subject counts as stuck. It is zero while nothing suggests that it will.
	Due time.Time
	// Deadline is when its owner gives up on it, Timeout after it began to wait. Both may be zero.
	Deadline time.Time
	Timeout  time.Duration
	// Recheck asks for another look at the subject, when it depends on objects that are not watched.
	Recheck time.Duration

	Target cloud.Target
	// Diagnosed is our condition as it stands on the object.
	Diagnosed *metav1.Condition
}

// Traits are what a subject was made from, and where it runs.
type Traits struct {
	Build        v1alpha1.Build
	Zone         string
	InstanceType string
	// Pin has the zones or the instance types that the subject allowed, if they are few, so that a node elsewhere cannot stand in for it.
	Pin paging.Location
}

// Source adapts one kind of object.
type Source interface {
	Get(ctx context.Context, key types.NamespacedName) (*Subject, error)
	// Traits leaves empty what it cannot find out.
	Traits(ctx context.Context, s *Subject) Traits
	// Evidence is what the cluster knows. What cannot be read is a gap, not an error.
	Evidence(ctx context.Context, s *Subject) *evidence.Bundle
	// SetCondition writes our condition, or removes it when given nil, and touches no other.
	SetCondition(ctx context.Context, s *Subject, condition *metav1.Condition) error
}

// String names the subject as kubectl does.
func (s *Subject) String() string {
	return strings.ToLower(s.Ref.Kind) + "/" + s.Ref.Name
}

// Stuck is whether the subject has waited for too long.
func (s *Subject) Stuck(now time.Time) bool {
	return !s.Ignored && !s.Due.IsZero() && !now.Before(s.Due)
}

// DueAt is when a subject whose wait began at a time counts as stuck. One that has a verdict stays stuck
// when its pool's usual time grows, or is lost in a restart. Only a wait that a user sets takes a verdict back.
func (s *Subject) DueAt(began time.Time, wait time.Duration, settings Settings) time.Time {
	if c := s.Diagnosed; settings.StuckAfter == 0 && c != nil && c.Status != metav1.ConditionUnknown && c.LastTransitionTime.After(began) {
		return times.Earlier(began.Add(wait), c.LastTransitionTime.Time)
	}
	return began.Add(wait)
}

// IsPool is whether an owner is more than a subject that stands for itself.
func IsPool(owner v1alpha1.Owner) bool {
	return owner.Kind != "NodeClaim" && owner.Kind != "Machine"
}

// PoolLabel names an owner in metrics. A subject that is its own owner gets
// no name, since there may be no end of those.
func PoolLabel(owner v1alpha1.Owner) string {
	switch {
	case !IsPool(owner):
		return ""
	case owner.Namespace != "":
		return owner.Namespace + "/" + owner.Name
	default:
		return owner.Name
	}
}

// OwnerRef refers to an owner in an event.
func OwnerRef(owner v1alpha1.Owner) corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: owner.Namespace, Name: owner.Name, UID: owner.UID}
}

// OwnerKey identifies an owner by name, so that one that is made anew keeps its history.
func OwnerKey(owner v1alpha1.Owner) string {
	return owner.Kind + "/" + owner.Namespace + "/" + owner.Name
}
