package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/saved"
)

func TestSavedForms(t *testing.T) {
	for name, want := range map[string]struct {
		reason   v1alpha1.Reason
		mentions string
	}{
		"two-nodes-bad-flag.csv":    {v1alpha1.ReasonKubeletFlagUnknown, "aks-web-bad01"},
		"two-nodes-cloudwatch.json": {v1alpha1.ReasonKubeletFlagUnknown, "aks-web-bad01"},
		"rotated":                   {v1alpha1.ReasonKubeletFlagUnknown, "--cloud-config"},
		"node-unreachable.txt":      {v1alpha1.ReasonUndetermined, "The node joined. It has been unreachable since 2027-01-02T02:53:02Z"},
		"wrapped-healthy.log":       {v1alpha1.ReasonHealthy, "registered"},
		"wrapped-bad-token.log":     {v1alpha1.ReasonBootstrapTokenInvalid, "signing request: Unauthorized"},
	} {
		got := run(t, nil, saved.Must(filepath.Abs("testdata/forms/"+name)), "-o", "json").answer()
		if got.Reason != want.reason || !strings.Contains(got.Message, want.mentions) || strings.Contains(got.Message, "Ruled out") {
			t.Errorf("%s: got %s: %s", name, got.Reason, got.Message)
		}
	}
}

func TestWhatWasNotReadIsNamed(t *testing.T) {
	const joined = `Jan 01 10:03:05 node-1 kubelet[9]: "Successfully registered node" node="node-1"`
	run(t, map[string]string{"logs/a.log": joined}, "logs").prints("Healthy")
	run(t, map[string]string{"logs/a.log": joined, "logs/system.journal": "LPKSHHRH"}, "logs").
		prints("Undetermined", "Could not read logs/system.journal: a binary journal file")
}

// testKubectlsForms gives diagnose what the real kubectl prints of many Nodes, of which one is unreachable.
func testKubectlsForms(s stage) {
	const count, failing = 300, 170
	create := func(number int, edit func(saved.Machine)) {
		m := saved.NewMachine(number)
		edit(m)
		m.Node.CreationTimestamp = metav1.Time{}
		must(s.t, s.Client.Create(s.t.Context(), m.Node))
	}
	check := func(want v1alpha1.Reason, mentions string) {
		for _, args := range []string{"get nodes", "get nodes -o wide", "get nodes -o yaml", "get nodes -o json --show-managed-fields", "get --raw /api/v1/nodes"} {
			out, err := s.Kubectl(strings.Fields(args)...)
			must(s.t, err)
			if got := run(s.t, map[string]string{"out": out}, "out", "-o", "json").answer(); got.Reason != want || !strings.Contains(got.Message, mentions) {
				s.t.Errorf("kubectl %s, %d bytes: got %s: %s", args, len(out), got.Reason, got.Message)
			}
		}
	}
	for number := range count {
		if number != failing {
			create(number, func(saved.Machine) {})
		}
	}
	check(v1alpha1.ReasonHealthy, "Ready")
	create(failing, func(m saved.Machine) {
		m.SetReady(corev1.ConditionUnknown, "NodeStatusUnknown", "Kubelet stopped posting node status.")
	})
	name := fmt.Sprintf("aks-web-n%05d", failing)
	check(v1alpha1.ReasonUndetermined, name)

	// kubectl makes several requests for each Node that it describes, so the healthy one is described once.
	healthy, err := s.Kubectl("describe", "node", "aks-web-n00000")
	must(s.t, err)
	unreachable, err := s.Kubectl("describe", "node", name)
	must(s.t, err)
	for _, neighbours := range []int{1, 30, count} {
		var all strings.Builder
		for i := range 2 * neighbours {
			if all.WriteString(strings.ReplaceAll(healthy, "n00000", fmt.Sprint("m", i)) + "\n\n"); i == neighbours-1 {
				all.WriteString(unreachable + "\n\n")
			}
		}
		run(s.t, map[string]string{"out": all.String()}, "out").prints("Node " + name + ": The evidence shows no cause. The node joined. It has been unreachable since")
	}
}
