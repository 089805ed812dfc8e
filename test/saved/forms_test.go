package saved

import (
	"math/rand/v2"
	"strings"
	"testing"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/saved"
)

func TestEveryFormGivesTheAnswerOfTheJournal(t *testing.T) {
	trials(t, 100, func(t *testing.T, random *rand.Rand) {
		boots, failure := newBoots(random, 2), pick(random, failures[1:]...)
		boots[1] = failure.of(boots[1], random)
		want := diagnoseFiles(t, saved.LogForms[1].Write(boots[1]))
		name, write := layout(random)
		if got := diagnoseFiles(t, write(boots)...); got.Reason != want.Reason {
			t.Errorf("%s, a node that %s: got %s, want %s: %s", name, failure.name, got.Reason, want.Reason, got.Message)
		}
	})
}

// The end of kubelet's own output is what people paste.
func TestAWrappedPasteGivesItsAnswerOrNamesTheWrapping(t *testing.T) {
	trials(t, 300, func(t *testing.T, random *rand.Rand) {
		b := pick(random, failures...).of(newBoot("web-0", 0), random)
		var paste strings.Builder
		for _, e := range b[max(0, len(b)-pick(random, 1, 2, 5, 30, 300)):] {
			if e.Program == "kubelet" {
				paste.WriteString(e.Message + "\n")
			}
		}
		if paste.Len() == 0 {
			return
		}
		width := 60 + random.IntN(140)
		wrapped := pick(random, saved.Fold, saved.Fill)(paste.String(), width)
		want, got := diagnoseFiles(t, paste.String()), diagnoseFiles(t, wrapped)
		if got.Reason != want.Reason && (got.Reason != api.ReasonUndetermined || !strings.Contains(got.Message, "wrapped")) {
			t.Errorf("at %d columns: got %s, want %s: %s\n%.1000s", width, got.Reason, want.Reason, got.Message, wrapped)
		}
	})
}
