package rehearsal

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func TestStoredResultsAreRedactedWhenWrittenAgain(t *testing.T) {
	stored := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "doctor", Name: storeName},
		Data:       map[string]string{resultsKey: `[{"message": "sent Vb7Nm1Kc5Hj9", "steps": [{"message": "sent Vb7Nm1Kc5Hj9"}]}]`},
	}
	c := fake.NewClientBuilder().WithObjects(stored).Build()
	s, err := load(t.Context(), c, "doctor")
	if err == nil {
		err = s.save(t.Context(), c)
	}
	if err == nil {
		err = c.Get(t.Context(), client.ObjectKeyFromObject(stored), stored)
	}
	if err != nil || strings.Count(stored.Data[resultsKey], "sent [REDACTED]") != 2 {
		t.Errorf("%v: %s", err, stored.Data[resultsKey])
	}
}
