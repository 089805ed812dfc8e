package render

import (
	"errors"
	"strings"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/cmd/nodeclaim-doctor/internal/live"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

func TestWhatAnEarlierReleaseStoredIsRedacted(t *testing.T) {
	const said, shown = "rejected Vb7Nm1Kc5Hj9", "rejected [REDACTED]"
	pool := &live.Pool{
		Name: "x7k2p9qzwb", Counts: live.Counts{Stuck: 1}, Warnings: []string{said},
		Stuck: []live.Claim{{Name: "x7k2p9qzwb-q8w4z", From: live.FromCondition, Message: said}},
	}
	rehearsal := &v1alpha1.Rehearsal{Message: said, Steps: []v1alpha1.RehearsalStep{{Message: said}}}
	for _, format := range Formats() {
		var out strings.Builder
		p := Printer{Out: &out, Format: Format(format)}
		if err := errors.Join(p.Pool(pool), p.Rehearsal(rehearsal)); err != nil {
			t.Fatal(err)
		}
		if strings.Count(out.String(), shown) != 4 || strings.Count(out.String(), "REDACTED") != 4 {
			t.Errorf("as %s:\n%s", format, &out)
		}
	}
}
