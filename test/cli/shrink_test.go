package cli

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

func TestAShrunkBundleKeepsItsAnswer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	chatter := func(minute int) string {
		var lines strings.Builder
		for range 2000 {
			fmt.Fprintf(&lines, "Mar 03 10:%02d:00 node-1 chronyd[611]: Selected source %d\n", minute, random.Uint64())
		}
		return lines.String()
	}
	journal := chatter(0) + crashLoop(1, unknownFlag) + crashLoop(2, swapOn) + chatter(3)
	bundle := &evidence.Bundle{Files: []evidence.File{evidence.NewFile("syslog", []byte(journal), nil)}}
	answerFor := func(b *evidence.Bundle) diagnose.Finding {
		var saved bytes.Buffer
		must(t, b.Save(&saved))
		return run(t, map[string]string{"bundle": saved.String()}, "bundle", "-o", "json").answer().Finding
	}
	want := answerFor(bundle)
	keep := evidence.Keep{Sieve: (*diagnose.Catalog)(nil).Sieve}
	for _, proof := range want.Evidence {
		keep.Lines = append(keep.Lines, evidence.LineRef{File: proof.Source, Number: proof.Line})
	}

	const limit = 4 << 10
	if blind := answerFor(bundle.Shrink(limit, evidence.Keep{Sieve: func([]byte) uint64 { return 0 }})); want.Reason != v1alpha1.ReasonSwapEnabled || blind.Reason == want.Reason {
		t.Fatalf("the whole bundle gives %s, and its head and tail give %s", want.Reason, blind.Reason)
	}
	if diff := cmp.Diff(want, answerFor(bundle.Shrink(limit, keep))); diff != "" {
		t.Errorf("(-whole +shrunk):\n%s", diff)
	}
}
