package render

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// incident is a Diagnosis without its packed fields.
type incident struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	v1alpha1.DiagnosisSpec
	v1alpha1.DiagnosisStatus
}

func incidentOf(record *v1alpha1.Diagnosis) *incident {
	if record == nil {
		return nil
	}
	status := record.Status
	status.Evidence, status.Ledger = nil, nil
	return &incident{Namespace: record.Namespace, Name: record.Name, DiagnosisSpec: record.Spec, DiagnosisStatus: status}
}

func (i *incident) fields() []field {
	return []field{
		{"Diagnosis", i.Namespace + "/" + i.Name},
		{"Owner", i.Owner.Kind + " " + i.Owner.Name},
		{"State", string(i.State)},
		{"First seen", when(&i.FirstSeen)},
		{"Last seen", when(&i.LastSeen)},
		{"Outage", i.Outage},
		{"Later cause in", i.LaterCause},
		{"Warned", when(i.WarnedAt)},
		{"Acknowledged", strings.TrimSpace(when(i.AcknowledgedAt) + " " + i.AcknowledgedBy)},
		{"Brake", i.brake()},
		{"Closed", when(i.ClosedAt)},
		{"Claims", fmt.Sprint(i.Claims)},
		{"Latest", strings.Join(i.LatestClaims, ", ")},
		{"Zones", strings.Join(i.Zones, ", ")},
		{"Instance types", strings.Join(i.InstanceTypes, ", ")},
		{"Machine time wasted", i.MachineTimeWasted.Duration.String()},
		{"Changed", i.Changed},
		{"Last that joined", describe(i.LastJoined)},
		{"First that failed", describe(&i.FirstFailed)},
		{"Evidence from", i.Finding.Claim},
	}
}

func (i *incident) brake() string {
	if i.Brake == nil {
		return ""
	}
	return i.Brake.Message
}

func when(at *metav1.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format(time.RFC3339)
}

func describe(build *v1alpha1.Build) string {
	if build == nil {
		return ""
	}
	var parts []string
	for _, part := range []struct{ label, value string }{
		{"Kubernetes", build.KubernetesVersion}, {"kubelet", build.KubeletVersion}, {"provider", build.ProviderVersion},
		{"image", build.Image}, {"class revision", build.ClassRevision}, {"pool revision", build.PoolRevision},
	} {
		if part.value != "" {
			parts = append(parts, part.label+" "+part.value)
		}
	}
	return strings.Join(parts, ", ")
}
