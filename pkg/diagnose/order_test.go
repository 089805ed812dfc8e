package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// unitLog is what `journalctl -u` gives of the recorded boot.
func unitLog(unit string) []string {
	return slices.DeleteFunc(slices.Clone(healthyBoot().lines), func(line string) bool { return !strings.Contains(line, " web-0 "+unit+"[") })
}

// verboseKubeletLog is the recorded kubelet's log as -v=2 has it, for 90 seconds from its registration.
func verboseKubeletLog(becomesReady bool) (lines []string, join int) {
	boot := healthyBoot()
	lines = slices.DeleteFunc(unitLog("kubelet"), func(line string) bool { return !becomesReady && marksOf(line)&rules.Ready != 0 })
	join = slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "Successfully registered") })
	before, _, _ := strings.Cut(lines[join], `"Successfully`)
	lines = slices.Insert(lines, join, before+`"Recording event message for node" node="web-0" event="NodeHasSufficientMemory"`)
	_, periodic, _ := strings.Cut(lines[len(lines)-1], " ")
	for i := range 8 {
		lines = append(lines, boot.timeAt(len(boot.lines)).Add(time.Duration(i+1)*10*time.Second).Format(journalTime)+" "+periodic)
	}
	return lines, join + 1
}

func TestTheOrderOfLogsDoesNotDecideWhetherANodeBecameReady(t *testing.T) {
	for becomesReady, want := range map[bool]api.Reason{true: api.ReasonHealthy, false: api.ReasonNetworkPluginNotReady} {
		lines, join := verboseKubeletLog(becomesReady)
		// AKS's script saves `systemctl status kubelet`, which ends in the unit's last few lines.
		parts := map[rune]string{
			'k': strings.Join(lines, "\n"), 's': strings.Join(lines[join-3:join+3], "\n"), 'c': strings.Join(unitLog("containerd"), "\n"),
		}
		for _, order := range []string{"ksc", "kcs", "skc", "sck", "cks", "csk"} {
			var texts []string
			for _, part := range order {
				texts = append(texts, parts[part])
			}
			for form, b := range map[string]*evidence.Bundle{"three files": logs(texts...), "one file": logs(strings.Join(texts, "\n"))} {
				if f := builtin.Diagnose(b); f.Reason != want {
					t.Errorf("%s in the order %s: got %s, want %s", form, order, f.Reason, want)
				}
			}
		}
	}
}

func TestKarpentersLogDoesNotShowHowLongKubeletWaited(t *testing.T) {
	lines, join := verboseKubeletLog(true)
	const entry = `{"level":"INFO","time":"2026-12-25T10:%s.000Z","logger":"controller","message":"%s","NodeClaim":{"name":"web-0"},"Node":{"name":"web-0"}}`
	karpenter := fmt.Sprintf(entry+"\n"+entry, "40:22", "registered nodeclaim", "45:00", "annotated nodeclaim")
	cutShort, runtime := strings.Join(lines[:join+1], "\n"), strings.Join(unitLog("containerd"), "\n")
	for _, b := range []*evidence.Bundle{logs(karpenter, cutShort, runtime), logs(cutShort, runtime, karpenter)} {
		if f := builtin.Diagnose(b); f.Stage != "" {
			t.Errorf("got %s: %s", f.Reason, f.Message)
		}
	}
}

func TestANodeIsNotHealthyForWantOfTheLinesThatALargeFileLost(t *testing.T) {
	for becomesReady, want := range map[bool]api.Reason{true: api.ReasonHealthy, false: api.ReasonUndetermined} {
		lines, _ := verboseKubeletLog(becomesReady)
		undated := strings.Repeat("Get:1 http://archive.example.com/ubuntu jammy/main amd64 libexample1 amd64 1.2.3-4ubuntu5 [123 kB]\n", 12_000)
		text := undated + strings.Join(lines, "\n") + "\n" + undated
		b, err := evidence.Read(t.Context(), []string{"-"}, evidence.ReadOptions{Stdin: strings.NewReader(text), Sieve: builtin.Sieve})
		if err != nil || b.Files[0].Dropped == 0 {
			t.Fatalf("the file was not cut down: %v", err)
		}
		if f := builtin.Diagnose(b); f.Reason != want {
			t.Errorf("got %s, want %s: %s", f.Reason, want, f.Message)
		}
	}
}

func TestATracesExitCodeCountsWhateverLogIsAppended(t *testing.T) {
	const trace = "+ retrycmd_if_failure 9 1 3 true\n+ exit 52\n"
	runtime := strings.Join(unitLog("containerd"), "\n")
	if f := builtin.Diagnose(logs(trace + runtime)); f.Reason != api.ReasonAPIServerDNSFailed {
		t.Errorf("before containerd's log: got %s", f.Reason)
	}
	if f := builtin.Diagnose(logs(trace + runtime + "\n+ systemctl start kubelet")); f.Reason != api.ReasonUndetermined {
		t.Errorf("a subshell's exit: got %s", f.Reason)
	}
	thinned := logs(trace + runtime)
	file := &thinned.Files[0]
	file.Lines, file.Dropped = slices.Delete(file.Lines, 4, 6), 2
	if f := builtin.Diagnose(thinned); f.Reason != api.ReasonUndetermined {
		t.Errorf("with lines dropped that may have been the script's: got %s", f.Reason)
	}
}
