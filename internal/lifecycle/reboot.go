package lifecycle

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Rebooted reports whether a claim's Initialized condition is about a reboot by Karpenter, and no longer about the node's first start.
// A node that Karpenter reboots before it has ever initialized is still on its first start.
func Rebooted(conditions []metav1.Condition) bool {
	registered, initialized := meta.FindStatusCondition(conditions, "Registered"), meta.FindStatusCondition(conditions, "Initialized")
	if registered == nil || registered.Status != metav1.ConditionTrue || initialized == nil {
		return false
	}
	// Karpenter leaves this condition on the claim, as False, when the reboot is over.
	rebooting := meta.FindStatusCondition(conditions, "Rebooting")
	if initialized.Status == metav1.ConditionTrue {
		return rebooting != nil && !initialized.LastTransitionTime.Before(&rebooting.LastTransitionTime)
	}
	// A condition's time changes only with its status, so one that has never been True is no younger than the registration.
	wasTrue := registered.LastTransitionTime.Before(&initialized.LastTransitionTime)
	return wasTrue && (rebooting != nil || IsRebootReason(initialized.Reason))
}

// IsRebootReason reports whether a reason of the Initialized condition says that a reboot is under way.
func IsRebootReason(reason string) bool {
	return reason == "Rebooting" || reason == "RebootDepartingPodsTerminating"
}
