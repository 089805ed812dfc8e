package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
)

// manualsRule returns the rule file that docs/rules.md starts with.
func manualsRule(t *testing.T) string {
	manual, err := os.ReadFile("../../docs/rules.md")
	must(t, err)
	_, rest, _ := strings.Cut(string(manual), "```yaml\n")
	rule, _, _ := strings.Cut(rest, "```")
	return rule
}

const sealedLine = "URL: PUT https://vault.example.com/v1/pki/issue/node Code: 503. Vault is sealed"

// sealedBoot is cloud-init's output from a node whose script gives up on Vault, with some lines of chatter on each side.
func sealedBoot(chatter int) string {
	var filler strings.Builder
	for i := range chatter {
		fmt.Fprintf(&filler, "Get:%d http://archive.ubuntu.com/ubuntu jammy/main amd64 Packages [1395 kB]\n", i)
	}
	return "Cloud-init v. 24.4 running 'modules:final' at Tue, 03 Mar 2026 10:00:00 +0000. Up 21.03 seconds.\n" +
		filler.String() + sealedLine + "\n" + filler.String() +
		"2026-03-03 10:00:31,004 - cc_scripts_user.py[WARNING]: Failed to run module scripts_user (scripts in /var/lib/cloud/instance/scripts)\n" +
		"Cloud-init v. 24.4 finished at Tue, 03 Mar 2026 10:00:31 +0000. Datasource DataSourceEc2Local.  Up 52.10 seconds\n"
}

func TestAUsersRule(t *testing.T) {
	// The longer log is too large to be kept whole, so only the rule's own phrase can save its line.
	for _, chatter := range []int{3, 20_000} {
		files := map[string]string{"boot.log": sealedBoot(chatter), "rules/vault.yaml": manualsRule(t)}
		if got := run(t, files, "boot.log", "-o", "json").answer(); got.Reason == "VaultSealed" {
			t.Errorf("with no rule, got %s", got.Reason)
		}
		got := run(t, files, "boot.log", "-o", "json", "--rules", "rules", "--rules", "rules/vault.yaml").answer()
		proof := diagnose.Proof{Source: "boot.log", Line: chatter + 2, Text: sealedLine}
		if got.Reason != "VaultSealed" || !strings.Contains(got.Fix, "Unseal Vault") || !slices.Contains(got.Evidence, proof) {
			t.Errorf("among %d lines, got %+v", 2*chatter, got.Finding)
		}
	}
}

func TestABadRuleIsRefusedWithItsFileLineAndFault(t *testing.T) {
	good := manualsRule(t)
	for _, c := range []struct{ from, to, fault string }{
		{"phrases: Vault is sealed", "phrase: Vault is sealed", "phrase"},
		{"stage: Provision", "stage: Provisioning", "needs a stage, one of"},
		{`capture: 'URL: \w+ (\S+)'`, `capture: 'URL: (\S+'`, "missing closing )"},
		{"Code: 503. Vault is sealed", "Code: 503. Vault is down", "example"},
	} {
		before, after, found := strings.Cut(good, c.from)
		if !found {
			t.Fatalf("the manual's rule lacks %q", c.from)
		}
		got := run(t, map[string]string{"boot.log": sealedBoot(3), "bad.yaml": before + c.to + after}, "boot.log", "--rules", "bad.yaml")
		got.refuses(fmt.Sprintf("bad.yaml:%d:", 1+strings.Count(before, "\n")), c.fault)
		if got.stdout != "" || strings.Count(got.stderr, "\n") != 1 {
			t.Errorf("it printed %q and %q", got.stdout, got.stderr)
		}
	}
}

func TestExplainSaysWhyAnEarlierFaultLost(t *testing.T) {
	// Someone removed the flag, and kubelet now gets as far as the swap.
	files := map[string]string{"kubelet.log": crashLoop(0, unknownFlag) + crashLoop(5, swapOn)}
	plain, explained := run(t, files, "kubelet.log", "-o", "json").answer(), run(t, files, "kubelet.log", "-o", "json", "--explain").answer()
	if diff := cmp.Diff(plain.Finding, explained.Finding); diff != "" || plain.Reason != v1alpha1.ReasonSwapEnabled || plain.Rivals != nil {
		t.Fatalf("got %+v, and --explain changes it:\n%s", plain, diff)
	}
	at := slices.IndexFunc(explained.Rivals, func(r diagnose.Rival) bool { return r.Reason == v1alpha1.ReasonKubeletFlagUnknown })
	if at < 0 || explained.Rivals[at].Lost == "" || len(explained.Rivals[at].Evidence) == 0 {
		t.Fatalf("the rivals are %+v", explained.Rivals)
	}
	rival := explained.Rivals[at]
	for _, format := range []string{"text", "yaml", "markdown"} {
		run(t, files, "kubelet.log", "--explain", "-o", format).prints(rival.Rule, rival.Lost, "unknown flag: --cloud-config")
	}
}

func TestOfSeveralNodesTheFailingOneIsNamed(t *testing.T) {
	const healthy = `Mar 03 10:00:00 node-2 systemd[1]: Started kubelet.service - Kubelet.
Mar 03 10:00:01 node-2 kubelet[2417]: I0303 10:00:01.000000    2417 server.go:1289] "Started kubelet"
Mar 03 10:00:02 node-2 kubelet[2417]: I0303 10:00:02.000000    2417 kubelet_node_status.go:78] "Successfully registered node" node="node-2"
Mar 03 10:00:20 node-2 kubelet[2417]: I0303 10:00:20.000000    2417 kubelet_node_status.go:439] "Fast updating node status as it just became ready"
`
	run(t, map[string]string{"a.log": healthy, "b.log": crashLoop(0, unknownFlag)}, ".").
		prints("KubeletFlagUnknown", "Node node-1:", "Warnings The evidence also shows node node-2")
}

func TestLogsShowWhatWasKept(t *testing.T) {
	journal := strings.Repeat(crashLoop(0, unknownFlag+" \x1b[31mpassword=planted"), 3000)
	got := run(t, map[string]string{"kubelet.log": journal}, "kubelet.log", "--logs")
	got.prints("KubeletFlagUnknown", "lines kept,", "dropped)", "more lines like the next", "36000: Mar 03 10:00:20", "password=[REDACTED-1]")
	if strings.Contains(got.stdout, "planted") {
		t.Error("the password is printed")
	}
}
