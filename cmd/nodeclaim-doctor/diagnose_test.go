package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
)

func runDiagnose(t *testing.T, stdin string, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	var out, errOut strings.Builder
	root := newRootCommand("nodeclaim-doctor")
	root.SetArgs(append([]string{"diagnose"}, args...))
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(&errOut)
	code = execute(t.Context(), root)
	return out.String(), errOut.String(), code
}

func diagnoseText(t *testing.T, stdin string, args ...string) diagnose.Finding {
	t.Helper()
	stdout, stderr, code := runDiagnose(t, stdin, append(args, "-o", "json")...)
	var finding diagnose.Finding
	if err := json.Unmarshal([]byte(stdout), &finding); err != nil || code != 0 || stderr != "" {
		t.Fatalf("exit code %d, %v: %s%s", code, err, stdout, stderr)
	}
	return finding
}

const crashJournal = `Mar 03 10:00:00 node-1 systemd[1]: Started kubelet.service - Kubelet.
Mar 03 10:00:01 node-1 kubelet[2417]: E0303 10:00:01.000000    2417 run.go:72] "command failed" err="failed to parse kubelet flag: unknown flag: --cloud-config"
Mar 03 10:00:01 node-1 systemd[1]: kubelet.service: Main process exited, code=exited, status=1/FAILURE
Mar 03 10:00:01 node-1 systemd[1]: kubelet.service: Failed with result 'exit-code'.
`

const flagsAndVersion = `Kubernetes v1.35.0
KUBELET_FLAGS=--address=0.0.0.0 --cloud-config=/etc/kubernetes/azure.json --pod-infra-container-image=pause:3.6
KUBELET_NODE_LABELS=karpenter.sh/nodepool=default
`

const unlaunchedClaim = `apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  name: default-x7k2p
status:
  conditions:
  - lastTransitionTime: "2026-03-03T10:00:01Z"
    message: 'creating instance, ERROR CODE: SubnetIsFull, Subnet nodes with address
      prefix 10.0.0.0/24 does not have enough capacity for 31 IP addresses.'
    reason: LaunchFailed
    status: "False"
    type: Launched
`

func runCommandReply(stdout string) string {
	message, _ := json.Marshal("Enable succeeded: \n[stdout]\n" + stdout + "\n[stderr]\n")
	return `{
  "value": [
    {
      "code": "ProvisioningState/succeeded",
      "displayStatus": "Provisioning succeeded",
      "level": "Info",
      "message": ` + string(message) + `,
      "time": null
    }
  ]
}
`
}

func asUTF16(text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

func eachLine(before, after string) func(string) string {
	return func(text string) string {
		return before + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", after+"\n"+before) + after + "\n"
	}
}

var waysToSave = map[string]func(string) string{
	"CRLF":            eachLine("", "\r"),
	"CR":              strings.NewReplacer("\n", "\r").Replace,
	"BOM":             func(text string) string { return "\ufeff" + text },
	"PowerShell":      func(text string) string { return asUTF16("\ufeff" + eachLine("", "\r")(text)) },
	"UTF-16, no BOM":  asUTF16,
	"Windows-1252":    func(text string) string { return "\x93caf\xe9\x94\n" + text },
	"blank lines":     func(text string) string { return "\n\n" + eachLine("", "\n")(text) },
	"no last newline": strings.TrimSpace,
	"padded":          eachLine("", "   "),
	"indented":        eachLine("    ", ""),
	"coloured":        eachLine("\x1b[1;31m", "\x1b[0m"),
	"quoted":          eachLine("> ", ""),
	"fenced":          func(text string) string { return "```text\n" + text + "```\n" },
	"title":           func(text string) string { return "What the node said:\n\n" + text },
	"prompt":          func(text string) string { return "me@box:~$ cat saved\n" + text + "me@box:~$ " },
	"smart quotes":    strings.NewReplacer(`"`, "”", "'", "’").Replace,
	"no-break spaces": strings.NewReplacer(" ", "\u00a0").Replace,
}

func TestTheAnswerIsTheSameHoweverEvidenceWasSaved(t *testing.T) {
	for name, c := range map[string]struct {
		text   string
		reason v1alpha1.Reason
		names  string
	}{
		"journal":              {crashJournal, v1alpha1.ReasonKubeletFlagUnknown, "--cloud-config"},
		"flags":                {flagsAndVersion, v1alpha1.ReasonKubeletFlagUnknown, "--pod-infra-container-image"},
		"claim":                {unlaunchedClaim, v1alpha1.ReasonSubnetFull, "10.0.0.0/24"},
		"reply with a journal": {runCommandReply(crashJournal), v1alpha1.ReasonKubeletFlagUnknown, "--cloud-config"},
		"reply with flags":     {runCommandReply(flagsAndVersion), v1alpha1.ReasonKubeletFlagUnknown, "--pod-infra-container-image"},
	} {
		want := diagnoseText(t, c.text, "-")
		if want.Reason != c.reason {
			t.Errorf("%s: got %s, want %s", name, want.Reason, c.reason)
		}
		for way, save := range waysToSave {
			got := diagnoseText(t, save(c.text), "-")
			if !strings.Contains(got.Message, c.names) {
				t.Errorf("%s, %s: %q does not name %s", name, way, got.Message, c.names)
			}
			// Line numbers and quotations follow the text as it was saved.
			if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(diagnose.Finding{}, "Message", "Evidence")); diff != "" {
				t.Errorf("%s, %s (-want +got):\n%s", name, way, diff)
			}
		}
	}
}

func TestSaveKeepsRedactedEvidence(t *testing.T) {
	path := filepath.Join(t.TempDir(), "bundle")
	text := strings.Replace(crashJournal, "--cloud-config", "--cloud-config https://me:planted@proxy", 1)
	want := diagnoseText(t, text, "-", "--save", path)
	if !slices.ContainsFunc(want.Evidence, func(proof diagnose.Proof) bool { return strings.Contains(proof.Text, "me:[REDACTED-1]@proxy") }) {
		t.Errorf("the proof is not redacted: %v", want.Evidence)
	}
	// A bundle may replace itself.
	for range 2 {
		if diff := cmp.Diff(want, diagnoseText(t, "", path, "--save", path)); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestBadInputToDiagnose(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("kubelet.log", []byte(crashJournal), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ args, stdin, want string }{
		{"", "", "name a file"},
		{"absent.log", "", "absent.log: "},
		{"absent\x1b[2J.log", "", "absent [2J.log: "},
		{"nodepool/default --logs", "", "about one node"},
		{"-", "", "empty"},
		{"-", "\n \n", "empty"},
		{"-", "\x00\x01\x02", "binary"},
		{"-", `{"formatVersion": 99}`, "upgrade"},
		{"kubelet.log -o xml", "", "use text, json, yaml or markdown"},
		{"kubelet.log --save absent/bundle", "", "--save"},
		{"- --save kubelet.log", crashJournal, "not a saved bundle"},
	} {
		stdout, stderr, code := runDiagnose(t, c.stdin, strings.Fields(c.args)...)
		if code != exitBadInput || stdout != "" || strings.Count(stderr, "\n") != 1 || !strings.Contains(stderr, c.want) {
			t.Errorf("diagnose %s: exit code %d, %q, %q; want one line with %q", c.args, code, stdout, stderr, c.want)
		}
	}
}

func TestAPoolIsJudgedByTheControllersWaits(t *testing.T) {
	if got := newControllerCommand().Flag("uninitialized-after").DefValue; got != defaultUninitializedAfter.String() {
		t.Errorf("--uninitialized-after defaults to %s, and diagnose nodepool/NAME waits %s", got, defaultUninitializedAfter)
	}
}
