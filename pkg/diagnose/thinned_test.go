package diagnose

import (
	"slices"
	"strings"
	"testing"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// chatter is a line that no rule uses, and so one that a large file loses.
const chatter = "Mar 03 10:00:00 web-0 waagent[900]: INFO ExtHandler [HEARTBEAT] Agent WALinuxAgent is running as the goal state agent\n"

func TestAnotherUnitsFailureFarFromKubeletsLinesIsNoCauseInALargeFile(t *testing.T) {
	between := strings.Repeat(chatter, 10_000)
	journal := between + "Mar 03 10:00:00 web-0 systemd[1]: Started kubelet.service - Kubelet.\n" + between +
		"Mar 03 10:00:00 web-0 systemd[1]: backup.service: Failed to locate executable /usr/bin/backup: No such file or directory\n" + between
	b, err := evidence.Read(t.Context(), []string{"-"}, evidence.ReadOptions{Stdin: strings.NewReader(journal), Sieve: builtin.Sieve})
	if err != nil || b.Files[0].Dropped == 0 {
		t.Fatalf("the file was not cut down: %v", err)
	}
	if f := builtin.Diagnose(b); f.Reason != api.ReasonUndetermined {
		t.Errorf("got %s: %s", f.Reason, f.Message)
	}
}

// Lines that were far apart must not become neighbours, and a line that was dropped must not count as one that was never written.
func TestWhatIsKeptOfAFileGivesNoCauseThatTheWholeDoesNot(t *testing.T) {
	for _, r := range lineRules() {
		for _, text := range slices.Concat(r.Examples, r.LookAlikes) {
			if !strings.Contains(strings.TrimSpace(text), "\n") {
				continue
			}
			for _, apart := range []int{0, 250} {
				spread := chatter + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+strings.Repeat(chatter, apart))
				whole, thinned := logs(spread), logs(spread)
				file := &thinned.Files[0]
				file.Lines = slices.DeleteFunc(file.Lines, func(l evidence.Line) bool {
					return l.Text+"\n" == chatter || apart == 0 && builtin.Sieve([]byte(l.Text)) == 0
				})
				file.Dropped = len(whole.Files[0].Lines) - len(file.Lines)
				if want, got := builtin.Diagnose(whole), builtin.Diagnose(thinned); got.Stage != "" && got.Reason != want.Reason {
					t.Errorf("%s, %d lines apart: the whole file gives %s, and what is kept of it %s: %s", r.Name, apart, want.Reason, got.Reason, got.Message)
				}
			}
		}
	}
}
