package cli

import (
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

func testRecord(s stage) {
	t := s.t
	s.record("flag", "saved", crashLoop(0, unknownFlag), nil)
	s.record("older", "saved", crashLoop(0, swapOn), func(d *v1alpha1.Diagnosis) {
		d.Status.State = v1alpha1.StateResolved
	})
	s.record("bare", "saved", "", nil)
	saved := func(command string) map[string]string {
		text, err := s.Kubectl(append(strings.Fields(command), "-n", "doctor")...)
		must(t, err)
		return map[string]string{"saved": text}
	}

	want := s.diagnose("diagnosis/flag", "--logs", "-o", "json").answer().Logs
	if want == nil || len(want.Files) != 1 || len(want.Files[0].Lines) != 12 {
		t.Fatalf("--logs gives %+v", want)
	}
	for command, others := range map[string]int{
		"get diagnosis flag -o yaml": 0, "get diagnosis flag -o json": 0, "get diagnosis flag -o yaml --show-managed-fields": 0,
		"get diagnosis flag -o jsonpath={.status}": 0, "describe diagnosis flag": 0,
		"get diagnoses older flag -o yaml": 1, "get diagnoses older flag bare -o json": 2, "describe diagnoses older flag bare": 2,
	} {
		got := run(t, saved(command), "saved", "--logs", "-o", "json").answer()
		if (len(got.Logs.Gaps) > 0) != (others > 0) {
			t.Errorf("kubectl %s leaves out %d Diagnoses, and has the gaps %v", command, others, got.Logs.Gaps)
		}
		got.Logs.Gaps = nil
		if diff := cmp.Diff(want, got.Logs); diff != "" || got.Reason != v1alpha1.ReasonKubeletFlagUnknown {
			t.Errorf("kubectl %s gives %s (-want +got):\n%s", command, got.Reason, diff)
		}
		if warnings := strings.Join(got.Warnings, "\n"); strings.Count(warnings, "saved: Diagnosis doctor/") != others {
			t.Errorf("kubectl %s warns: %s", command, warnings)
		}
	}
	for _, command := range []string{"get diagnosis bare -o yaml", "describe diagnosis bare"} {
		run(t, saved(command), "saved").refuses("saved: Diagnosis doctor/bare: it holds no evidence")
	}

	s.diagnose("diagnosis/flag", "-o", "markdown", "--logs").prints(
		"# Incident report", "- **Owner:** `NodePool saved`", "- **Changed:** `Kubernetes 1.33.5 -> 1.34.3`", "## `KubeletFlagUnknown`",
		"## Proof ```text journal/kubelet:", "## Fix ```text Remove the flag. ```", "### `journal/kubelet` (`12 lines`)")
	s.record("leaky", "saved", "", func(d *v1alpha1.Diagnosis) {
		d.Status.Finding.Message, d.Status.Finding.Fix = "It rejected Vb7Nm1Kc5Hj9.", "Renew Vb7Nm1Kc5Hj9."
		d.Status.Evidence = []byte(`{"formatVersion":1,"files":[{"name":"log","lines":[{"number":1,"text":"sent Vb7Nm1Kc5Hj9"}]}]}`)
	})
	s.diagnose("diagnosis/leaky", "--logs").prints("It rejected [REDACTED].", "Renew [REDACTED].", "sent [REDACTED-1]")
	s.diagnose("diagnosis/older").prints("KubeletFlagUnknown", "With these rules, the kept evidence gives")
	s.record("own", "saved", sealedBoot(3), func(d *v1alpha1.Diagnosis) { d.Spec.Reason = "VaultSealed" })
	run(t, map[string]string{"vault.yaml": manualsRule(t)}, "diagnosis/own", "--rules", "vault.yaml", "--kubeconfig", s.Kubeconfig).
		prints("VaultSealed", "Proof journal/kubelet:5: "+sealedLine)
	s.diagnose("diagnosis/bare", "--logs", "--explain").prints("KubeletFlagUnknown", "holds no evidence")
}
