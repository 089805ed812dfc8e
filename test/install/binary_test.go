package install_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestInstalledBinaryTakesTheChartsFlags(t *testing.T) {
	dir := t.TempDir()
	build := exec.Command("go", "install", "-ldflags=-X main.release=9.8.7", "../../cmd/nodeclaim-doctor")
	build.Env = append(os.Environ(), "GOBIN="+dir)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go install: %v\n%s", err, out)
	}
	binary := filepath.Join(dir, "nodeclaim-doctor")
	if out, err := exec.Command(binary, "version").CombinedOutput(); err != nil || !strings.Contains(string(out), "9.8.7") {
		t.Errorf("version printed %q and ended with %v, want the linker's 9.8.7", out, err)
	}

	args := install(t, "flags", azure, aws, "clusterAPI.enabled=true",
		"azure.tenantID=contoso,azure.caBundle.name=ca,aws.endpoint=https://127.0.0.1:1",
		"azure.resourceManagerEndpoint=https://127.0.0.1:1,azure.authorityHost=https://127.0.0.1:1").Args
	// With --help the flags are parsed, and nothing is started.
	if out, err := exec.Command(binary, append(args, "--help")...).CombinedOutput(); err != nil {
		t.Errorf("the binary refuses the chart's arguments: %v\n%s", err, out)
	}
	if exec.Command(binary, append(args, "--no-such-flag", "--help")...).Run() == nil {
		t.Error("with --help, the binary takes any flag, so this test shows nothing")
	}
}

func TestAWaitIsPassedOnlyWhenItIsSet(t *testing.T) {
	for value, want := range map[string]int{"controller.logLevel=info": 0, "controller.stuckAfter=": 0, "controller.stuckAfter=2m": 1} {
		if got := strings.Count(fmt.Sprint(renderAll(t, value)), "--stuck-after"); got != want {
			t.Errorf("with %s, --stuck-after is passed %d times, want %d", value, got, want)
		}
	}
}
