package live

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/lifecycle"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// Claim is a stuck NodeClaim.
type Claim struct {
	Name string `json:"name"`
	// WaitingFor is the first of the conditions Launched, Registered and Initialized that is not True.
	WaitingFor string `json:"waitingFor"`
	AgeSeconds int64  `json:"ageSeconds"`
	// SecondsLeft is the time until Karpenter deletes the claim. It is nil when nothing will.
	SecondsLeft *int64          `json:"secondsLeft,omitempty"`
	Reason      v1alpha1.Reason `json:"reason"`
	From        Origin          `json:"from"`
	Message     string          `json:"message"`
	// Fix is empty where the message is the condition's, which holds it.
	Fix string `json:"fix"`
}

// Origin is where a Claim's reason comes from.
type Origin string

// The origins.
const (
	FromCondition Origin = "condition"
	FromObjects   Origin = "objects"
	FromNothing   Origin = "nothing"
)

// waits say how long each step may take. ready counts from the launch, and the others from the step before.
type waits struct{ launch, register, initialize, ready time.Duration }

// waitsOf lets a pool's claims show that it is slow. Only the controller sees enough of them to call a claim stuck early.
func (r PoolReader) waitsOf(pool *karpv1.NodePool, claims []karpv1.NodeClaim) waits {
	if set, err := time.ParseDuration(pool.Annotations[v1alpha1.AnnotationStuckAfter]); err == nil && set > 0 {
		return waits{launch: max(lifecycle.NotTriedAfter, set), register: set, initialize: max(r.UninitializedAfter, set)}
	}
	register, ready := controllers.LateAfter(claims)
	return waits{launch: lifecycle.NotTriedAfter, register: max(lifecycle.StuckAfter, register), initialize: r.UninitializedAfter, ready: ready}
}

// describe takes a claim that is not initialized.
func describe(claim *karpv1.NodeClaim, wait waits, now time.Time) (described Claim, stuck bool) {
	described = Claim{
		Name: claim.Name, AgeSeconds: int64(max(0, now.Sub(claim.CreationTimestamp.Time)).Seconds()), Reason: v1alpha1.ReasonUndetermined, From: FromNothing,
	}
	waited := func(c metav1.Condition) time.Duration { return now.Sub(c.LastTransitionTime.Time) }
	left := func(c metav1.Condition, timeout time.Duration) *int64 {
		if c.Type == "" {
			return nil
		}
		return new(int64(max(0, timeout-waited(c)).Seconds()))
	}
	switch launched, registered := conditionOf(claim, karpv1.ConditionTypeLaunched), conditionOf(claim, karpv1.ConditionTypeRegistered); {
	case registered.Status == metav1.ConditionTrue:
		described.WaitingFor = karpv1.ConditionTypeInitialized
		stuck = waited(registered) >= wait.initialize && waited(launched) >= wait.ready
	case launched.Status == metav1.ConditionTrue:
		described.WaitingFor, described.SecondsLeft = karpv1.ConditionTypeRegistered, left(registered, lifecycle.RegistrationTimeout)
		stuck = waited(launched) >= wait.register || registered.Status == metav1.ConditionFalse
	default:
		described.WaitingFor, stuck = karpv1.ConditionTypeLaunched, waited(launched) >= wait.launch
		if launched.Reason != lifecycle.NotYetTried {
			described.SecondsLeft, stuck = left(launched, lifecycle.LaunchTimeout), true
		}
	}
	if diagnosed := conditionOf(claim, v1alpha1.ConditionDiagnosed); diagnosed.Type != "" {
		described.From, described.Reason, described.Message = FromCondition, v1alpha1.Reason(diagnosed.Reason), diagnosed.Message
		stuck = true
	}
	return described, stuck
}

// conditionOf gives an absent condition no type, and the age of the claim.
func conditionOf(claim *karpv1.NodeClaim, conditionType string) metav1.Condition {
	for _, c := range claim.Status.Conditions {
		if c.Type == conditionType {
			return metav1.Condition(c)
		}
	}
	return metav1.Condition{Reason: lifecycle.NotYetTried, LastTransitionTime: claim.CreationTimestamp}
}
