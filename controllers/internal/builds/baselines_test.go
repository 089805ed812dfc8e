package builds

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

func TestStoredBaselinesOpen(t *testing.T) {
	stored := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "doctor", Name: "nodeclaim-doctor-last-joined"},
		Data:       map[string]string{"pools.json": `{"NodePool//default":{"build":{"image":"image-1"},"at":"2026-12-23T04:00:00Z"}}`},
	}
	baselines := NewBaselines(fake.NewClientBuilder().WithObjects(stored).Build(), "doctor", nil)
	if _, err := baselines.Reconcile(t.Context(), reconcile.Request{}); err != nil {
		t.Fatal(err)
	}
	want := Seen{Build: v1alpha1.Build{Image: "image-1"}, At: time.Date(2026, 12, 23, 4, 0, 0, 0, time.UTC)}
	if got := baselines.Last(t.Context(), "NodePool//default"); got != want {
		t.Errorf("the baseline is %+v", got)
	}
}
