package retention

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

func TestTheRecordsThatAreWorthLeastGoFirst(t *testing.T) {
	record := func(name string, state v1alpha1.State, outage string, ago time.Duration) v1alpha1.Diagnosis {
		return v1alpha1.Diagnosis{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Status:     v1alpha1.DiagnosisStatus{State: state, Outage: outage, LastSeen: metav1.NewTime(time.Now().Add(-ago))},
		}
	}
	records := []v1alpha1.Diagnosis{
		record("expired", v1alpha1.StateResolved, "outage", 25*time.Hour),
		record("idle", v1alpha1.StateOngoing, "", time.Hour),
		record("paged once", v1alpha1.StateResolved, "outage", 2*time.Hour),
		record("failing", v1alpha1.StateOngoing, "", time.Minute),
		record("paging", v1alpha1.StateOngoing, "outage", 30*time.Hour),
	}
	for most, want := range map[int][]string{0: {"paging"}, 3: {"paging", "failing", "paged once"}, 9: {"paging", "failing", "paged once", "idle"}} {
		keep, drop, _ := Split(records, 24*time.Hour, most)
		var got []string
		for _, kept := range keep {
			got = append(got, kept.Name)
		}
		if !slices.Equal(got, want) || len(keep)+len(drop) != len(records) {
			t.Errorf("with room for %d, %q stay and %d go; want %q to stay", most, got, len(drop), want)
		}
	}
}
