package cloud_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/azureemulator"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
)

const (
	kubeletLog   = "journal/kubelet"
	cloudInitLog = "/var/log/cloud-init-output.log"
)

// probeTree runs the script through the Azure emulator.
func probeTree(t testing.TB, tree *nodetree.Tree) *evidence.Bundle {
	t.Helper()
	rig := startAzure(t)
	bundle, err := rig.client.Probe(t.Context(), rig.target(azureemulator.VM{Node: tree}))
	if err != nil {
		t.Fatal(err)
	}
	if output := rig.Runs()[0].Output; len("Enable succeeded: \n[stdout]\n"+output+"\n[stderr]\n") > 4096 || strings.Count(output, "\n") != 1 {
		t.Errorf("the output is not one line that fits: %d bytes of %.100q", len(output), output)
	}
	return bundle
}

func probeNode(t *testing.T, node nodetree.Node) *evidence.Bundle {
	t.Helper()
	return probeTree(t, write(t, node))
}

// skipOutsideCI skips a test for want of a program. It says so on the terminal too, since go test hides skips.
func skipOutsideCI(t *testing.T, missing error) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(missing)
	}
	if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
		fmt.Fprintf(terminal, "SKIPPED %s: %v\n", t.Name(), missing)
		terminal.Close()
	}
	t.Skip(missing)
}

// toolsets are the shells and awks that nodes have.
func toolsets() map[string]map[string]string {
	busybox := map[string]string{}
	for _, tool := range nodetree.TextTools {
		busybox[tool] = "busybox"
	}
	return map[string]map[string]string{
		"dash and mawk": {"sh": "dash", "awk": "mawk"}, "bash and gawk": {"sh": "bash", "awk": "gawk"}, "busybox": busybox,
	}
}

func needTools(t *testing.T, tools map[string]string) map[string]string {
	t.Helper()
	for _, program := range tools {
		if _, err := exec.LookPath(program); err != nil {
			skipOutsideCI(t, err)
		}
	}
	return tools
}

func forEachToolset(t *testing.T, test func(t *testing.T, tools map[string]string)) {
	for name, tools := range toolsets() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, needTools(t, tools))
		})
	}
}

func TestScriptReportsTheHost(t *testing.T) {
	t.Parallel()
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		node := nodetree.TwoRemovedFlags()
		node.Tools, node.DiskPercent, node.InodesPercent = tools, 87, 12
		node.Units["crio"] = nodetree.Unit{Active: "inactive", Sub: "dead", Skipped: true}
		node.Units["nodeadm-run"] = nodetree.Unit{Active: "inactive", Sub: "dead"}
		bundle := probeNode(t, node)
		now := time.Now()
		want := &evidence.Host{
			Clock: now, UptimeSeconds: 187, KubeletVersion: "v1.35.0",
			Units: []evidence.Unit{
				{Name: "containerd", Load: "loaded", Active: "active", Sub: "running", Result: "success"},
				{Name: "crio", Load: "loaded", Active: "inactive", Sub: "dead", Result: "success", Skipped: true},
				{Name: "kubelet", Load: "loaded", Active: "activating", Sub: "auto-restart", Result: "exit-code", Restarts: 40},
				{Name: "nodeadm-run", Load: "loaded", Active: "inactive", Sub: "dead", Result: "success"},
			},
			Disks:        []evidence.Disk{{Path: "/", UsedPercent: 87, InodesPercent: 12}},
			Provisioning: &evidence.Provisioning{ExitCode: new(0), CloudInit: "done", IdleSeconds: new(80)},
			APIServer:    &evidence.APIServer{Host: "demo-4f7k2q9x.hcp.westeurope.azmk8s.example:443", HTTPStatus: 401, Clock: now},
		}
		aboutAsIdle := cmp.FilterPath(func(p cmp.Path) bool { return p.String() == "Provisioning.IdleSeconds" },
			cmp.Comparer(func(a, b int) bool { return max(a-b, b-a) < 60 }))
		if diff := cmp.Diff(want, bundle.Host, cmpopts.EquateApproxTime(time.Minute), aboutAsIdle); diff != "" || len(bundle.Gaps) > 0 {
			t.Error(diff, bundle.Gaps)
		}
		if got := textOf(bundle, nodetree.FlagsFile); got != node.Files[nodetree.FlagsFile] {
			t.Errorf("the flags file came back as:\n%s", got)
		}
		journal := fileOf(bundle, kubeletLog)
		rejections := slices.DeleteFunc(slices.Clone(journal.Lines), func(l evidence.Line) bool { return !strings.Contains(l.Text, "unknown flag") })
		lines := strings.Split(node.Journals["kubelet"], "\n")
		if diff := cmp.Diff([]evidence.Line{{Number: 3, Text: lines[2]}, {Number: 276, Text: lines[275], Repeats: 38}}, rejections); diff != "" || journal.Dropped != 0 {
			t.Error(diff, journal.Dropped)
		}
	})
}

func TestScriptOnEachKindOfNode(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		node       nodetree.Node
		file, line string
		holds      func(*evidence.Host) bool
	}{
		"an empty machine": {nodetree.Node{}, "", "", func(h *evidence.Host) bool {
			return h.KubeletMissing && h.Provisioning == nil && h.APIServer == nil && h.Units[0].Load == "not-found"
		}},
		"a slow GPU node": {nodetree.SlowGPU(), nodetree.ProvisionLog, "Building kernel modules", func(h *evidence.Host) bool {
			return h.Provisioning.Running && h.Provisioning.ExitCode == nil && *h.Provisioning.IdleSeconds < 60
		}},
		"failed provisioning": {nodetree.ProvisioningFailed(), nodetree.ProvisionLog, "curl: (28) Failed to connect", func(h *evidence.Host) bool {
			return !h.Provisioning.Running && *h.Provisioning.ExitCode == 50
		}},
		"an unreachable API server": {nodetree.APIServerUnreachable(), kubeletLog, "i/o timeout", func(h *evidence.Host) bool {
			return h.APIServer.CurlExit == 28 && strings.Contains(h.APIServer.Error, "timed out")
		}},
		"a full disk":   {nodetree.DiskFull(), kubeletLog, "no space left", func(h *evidence.Host) bool { return h.Disks[0].UsedPercent == 100 }},
		"nothing wrong": {nodetree.NothingWrong(), kubeletLog, `"Started kubelet"`, func(h *evidence.Host) bool { return h.APIServer.CurlExit == 0 }},
		"a failed join": {nodetree.KubeadmJoinFailed(), cloudInitLog, "+ kubeadm init phase upload-config", func(h *evidence.Host) bool {
			return h.Provisioning.CloudInit == "error" && h.APIServer.HTTPStatus == 401
		}},
		"an unmapped role": {nodetree.UnmappedRole(), "journal/nodeadm-run", "Daemon is running", func(h *evidence.Host) bool { return !h.Provisioning.Running }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bundle := probeNode(t, test.node)
			wantIn(t, textOf(bundle, test.file), test.line)
			if !test.holds(bundle.Host) || len(bundle.Gaps) > 0 {
				t.Errorf("got %s", asJSON(t, bundle))
			}
		})
	}
}

func TestRecordingMatchesARealKubelet(t *testing.T) {
	t.Parallel()
	kubelet := filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubelet")
	if version, err := exec.Command(kubelet, "--version").Output(); err != nil || !strings.Contains(string(version), "v1.34.") {
		t.Skip("no kubelet 1.34 in $KUBEBUILDER_ASSETS")
	}
	for _, path := range []string{kubelet, ""} {
		node, err := nodetree.RemovedFlag(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		wantIn(t, textOf(probeNode(t, node), kubeletLog), `] "command failed" err="failed to parse kubelet flag: unknown flag: --cloud-config"`)
	}
}

func TestScriptEndsWhenCommandsHang(t *testing.T) {
	t.Parallel()
	node := nodetree.TwoRemovedFlags()
	node.Hung = []string{"journalctl", "systemctl", "df", "curl", "kubelet"}
	bundle := probeNode(t, node)
	wantIn(t, textOf(bundle, nodetree.FlagsFile), "--cloud-config")
	wantIn(t, fmt.Sprint(bundle.Gaps), kubeletLog, "unit states", "disk usage", "kubelet's version", "the API server's answer")
	if bundle.Host.KubeletMissing || bundle.Host.APIServer != nil || fileOf(bundle, kubeletLog).Name != "" {
		t.Errorf("silence was taken for an answer: %s", asJSON(t, bundle))
	}
}

func TestScriptChangesNothing(t *testing.T) {
	t.Parallel()
	tree := write(t, nodetree.PlantedSecrets())
	defer wantUnchanged(t, tree)()
	probeTree(t, tree)
}

// wantUnchanged returns a check that the tree is as it is now.
func wantUnchanged(t *testing.T, tree *nodetree.Tree) func() {
	snapshot := func() (state []string) {
		err := filepath.WalkDir(tree.Root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			info, err := entry.Info()
			content, _ := os.ReadFile(path)
			state = append(state, fmt.Sprint(path, info.Mode(), info.ModTime(), sha256.Sum256(content)))
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		return state
	}
	before := snapshot()
	return func() {
		if diff := cmp.Diff(before, snapshot()); diff != "" {
			t.Error(diff)
		}
	}
}
