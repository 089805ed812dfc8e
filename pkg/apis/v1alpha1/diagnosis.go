package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Diagnosis is the record of one incident: the claims of one owner that failed for one cause.
// It outlives them. Its status is no subresource, so that one write makes a whole record
// and a backup restores it whole.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=diagnoses,singular=diagnosis,scope=Namespaced
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.spec.reason`
// +kubebuilder:printcolumn:name="Pool",type=string,JSONPath=`.spec.owner.name`
// +kubebuilder:printcolumn:name="Claims",type=integer,JSONPath=`.status.claims`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name="Changed",type=string,JSONPath=`.status.changed`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.finding.message`,priority=1
type Diagnosis struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   DiagnosisSpec   `json:"spec"`
	Status DiagnosisStatus `json:"status"`
}

// DiagnosisSpec identifies an incident.
type DiagnosisSpec struct {
	// Owner is what the failed claims belong to, such as a NodePool.
	Owner Owner `json:"owner"`
	// Reason is the cause that they share.
	Reason Reason `json:"reason"`
	// OpenedAt is when the first failure was recorded.
	OpenedAt metav1.Time `json:"openedAt"`
}

// Owner refers to a NodePool, MachineDeployment, MachinePool or control plane.
// A claim that has no owner stands for itself.
type Owner struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// +optional
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// +optional
	UID types.UID `json:"uid,omitempty"`
}

// State is whether an incident goes on.
type State string

// The states of an incident.
const (
	// StateOngoing holds from the first failure, and between a claim's deletion and its replacement.
	StateOngoing State = "Ongoing"
	// StateResolved means that nodes like the failed ones join again, and for a while none has failed, or too few to need a person.
	StateResolved State = "Resolved"
	// StateInactive means that for a day and a half no claim was made, so there is nothing to show that the cause is gone, or that the owner is gone or ignored.
	StateInactive State = "Inactive"
)

// DiagnosisStatus is what is known of an incident.
type DiagnosisStatus struct {
	// State is Ongoing, Resolved or Inactive.
	State   State   `json:"state"`
	Finding Finding `json:"finding"`
	// FirstSeen is when the first failed claim was created.
	FirstSeen metav1.Time `json:"firstSeen"`
	// LastSeen is when a claim was last seen failing.
	LastSeen metav1.Time `json:"lastSeen"`
	// Claims counts the claims that failed.
	Claims int32 `json:"claims"`
	// LatestClaims names the last few of them, oldest first.
	// +optional
	// +kubebuilder:validation:MaxItems=10
	LatestClaims []string `json:"latestClaims,omitempty"`
	// MachineTimeWasted sums how long their machines ran without serving.
	MachineTimeWasted metav1.Duration `json:"machineTimeWasted"`
	// FirstFailed is what the first failed claim was made from.
	FirstFailed Build `json:"firstFailed"`
	// LastJoined is what the owner's last claim that joined before it was made from.
	// +optional
	LastJoined *Build `json:"lastJoined,omitempty"`
	// Changed says how FirstFailed differs from LastJoined, and whether only one zone or instance type fails.
	// +optional
	Changed string `json:"changed,omitempty"`
	// Zones are the zones of the failed claims.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	Zones []string `json:"zones,omitempty"`
	// InstanceTypes are the instance types of the failed claims.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	InstanceTypes []string `json:"instanceTypes,omitempty"`
	// Outage names the outage that has paged for these claims. Its other causes, and other pools that it struck, have the same.
	// +optional
	Outage string `json:"outage,omitempty"`
	// LaterCause is the Diagnosis, as in namespace/name, of the latest cause that was found after this one had paged.
	// +optional
	LaterCause string `json:"laterCause,omitempty"`
	// WarnedAt is when the owner last got a Warning that names this record.
	// +optional
	WarnedAt *metav1.Time `json:"warnedAt,omitempty"`
	// AcknowledgedAt is when the controller saw that a person has the incident in hand.
	// +optional
	AcknowledgedAt *metav1.Time `json:"acknowledgedAt,omitempty"`
	// AcknowledgedBy is the value of that person's annotation.
	// +optional
	AcknowledgedBy string `json:"acknowledgedBy,omitempty"`
	// JoinedAgain is the first claim like the failed ones that joined after the Warning.
	// +optional
	JoinedAgain *JoinedClaim `json:"joinedAgain,omitempty"`
	// Brake tells of the owner's brake. It is absent unless that was on during the incident.
	// +optional
	Brake *Brake `json:"brake,omitempty"`
	// ClosedAt is when the state left Ongoing.
	// +optional
	ClosedAt *metav1.Time `json:"closedAt,omitempty"`
	// Evidence is the redacted evidence of one claim, as a gzipped evidence bundle.
	// +optional
	Evidence []byte `json:"evidence,omitempty"`
	// Ledger is the controller's own bookkeeping, by which a restart counts no claim twice.
	// +optional
	Ledger []byte `json:"ledger,omitempty"`
}

// JoinedClaim is a claim that got its node.
type JoinedClaim struct {
	Claim string      `json:"claim"`
	At    metav1.Time `json:"at"`
}

// Finding is the cause of an incident, as found on one of its claims.
type Finding struct {
	// Claim is the claim that the finding and the evidence come from.
	Claim string `json:"claim"`
	// +optional
	Stage Stage `json:"stage,omitempty"`
	// Confidence is "certain" or "likely".
	// +optional
	Confidence string `json:"confidence,omitempty"`
	Message    string `json:"message"`
	// +optional
	Fix string `json:"fix,omitempty"`
}

// Build is what a claim was made from. A field is empty when it is not known.
type Build struct {
	// +optional
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// +optional
	KubeletVersion string `json:"kubeletVersion,omitempty"`
	// +optional
	Image string `json:"image,omitempty"`
	// ClassRevision identifies the NodeClass, or the infrastructure template, as it was then.
	// +optional
	ClassRevision string `json:"classRevision,omitempty"`
	// PoolRevision identifies the owner's template as it was then.
	// +optional
	PoolRevision string `json:"poolRevision,omitempty"`
	// ProviderVersion is the version of the Karpenter provider.
	// +optional
	ProviderVersion string `json:"providerVersion,omitempty"`
}

// DiagnosisList is a list of Diagnosis objects.
//
// +kubebuilder:object:root=true
type DiagnosisList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Diagnosis `json:"items"`
}
