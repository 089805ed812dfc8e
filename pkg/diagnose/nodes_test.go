package diagnose

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// saved reads texts as the command line does, so that objects and events in them are found.
func saved(t *testing.T, texts ...string) *evidence.Bundle {
	t.Helper()
	b, err := evidence.Read(context.Background(), []string{"-"}, evidence.ReadOptions{Stdin: strings.NewReader(texts[0])})
	if err != nil {
		t.Fatal(err)
	}
	b.Files = append(b.Files, logs(texts[1:]...).Files...)
	return b
}

func wholeBoot(host string) string {
	return strings.ReplaceAll(healthyBoot().text(len(healthyBoot().lines)), "web-0", host)
}

func claimLine(name, level, message string) string {
	return fmt.Sprintf(`{"level":%q,"time":"2026-01-01T00:00:00Z","logger":"controller","message":%q,"NodeClaim":{"name":%q}}`+"\n", level, message, name)
}

const untolerated = "  Warning  FailedScheduling  12s (x9 over 20m)  default-scheduler  " +
	"0/2 nodes are available: 2 node(s) had untolerated taint {node.cloudprovider.kubernetes.io/uninitialized: true}.\n"

const initializedClaim = `kind: NodeClaim
metadata: {name: other-2m9xk}
status:
  conditions:
  - {type: Registered, status: "True"}
  - {type: Initialized, status: "True"}
`

func TestSeveralNodes(t *testing.T) {
	const quota = "launching nodeclaim, VcpuLimitExceeded"
	unregistered := at(5, `"Attempting to register node" node="web-0"`)
	run(t, []scenario{
		{name: "the one that fails is named", reason: api.ReasonKubeletFlagUnknown, mentions: []string{"Node web-0: "},
			bundle: logs(wholeBoot("web-9"), at(5, unknownFlag))},
		{name: "in one file too", reason: api.ReasonKubeletFlagUnknown, mentions: []string{"Node web-0: "}, bundle: logs(at(5, unknownFlag) + wholeBoot("web-9"))},
		{name: "a kubelet that fails before it names its node", reason: api.ReasonKubeletFlagUnknown, confidence: Likely,
			bundle: logs(wholeBoot("web-9"), "E1225 10:39:00.100000 77 run.go:72] "+unknownFlag)},
		{name: "a join that names no node", reason: api.ReasonBootstrapTokenInvalid,
			bundle: logs(wholeBoot("web-9"), "[discovery] token id abc123 is invalid for this cluster")},
		{name: "an exit code that names none", reason: api.ReasonOutboundConnectivityFailed,
			bundle: saved(t, initializedClaim, "Enable failed: command terminated with exit status=50")},
		{name: "a command that its own script survived", reason: api.ReasonHealthy, bundle: logs(wholeBoot("web-0"), "motd.sh: line 3: figlet: command not found")},
		{name: "a neighbour does not make it healthy", reason: api.ReasonUndetermined, bundle: logs(wholeBoot("web-9"), unregistered)},
		{name: "nor does another claim", reason: api.ReasonUndetermined, bundle: saved(t, initializedClaim, unregistered)},
		{name: "another claim does not clear its fault", reason: api.ReasonAPIServerUnreachable, bundle: saved(t, initializedClaim, refusedLine)},
		{name: "nor a taint that holds pods back", reason: api.ReasonCloudNodeNotInitialized, bundle: saved(t, initializedClaim, untolerated)},
		{name: "another claim's error is not its cause", reason: api.ReasonUndetermined, bundle: logs(claimLine("batch-1", "ERROR", quota), unregistered)},
		{name: "a claim that fails beside a node that works", reason: api.ReasonQuotaExceeded,
			bundle: logs(claimLine("batch-1", "ERROR", quota), wholeBoot("web-9"))},
		{name: "a pool's error that a later launch ends", reason: api.ReasonHealthy,
			bundle: logs(`{"level":"ERROR","time":"2025-12-31T23:00:00Z","logger":"controller","error":"no subnets found"}` + "\n" +
				claimLine("web-1", "INFO", "initialized nodeclaim") + claimLine("web-2", "INFO", "initialized nodeclaim"))},
		{name: "a host that cloud-init renames", reason: api.ReasonHealthy, bundle: logs(strings.Replace(wholeBoot("web-0"), " web-0 ", " ubuntu ", 130))},
		{name: "yesterday's run does not count today", reason: api.ReasonUndetermined,
			bundle: logs(wholeBoot("web-0") + "\n" + `2026-12-26T10:00:00+0000 web-0 kubelet[77]: "Unable to register node with API server" err="who knows"`)},
		{name: "a list of Ready nodes", reason: api.ReasonHealthy, mentions: []string{"missing from the list"},
			bundle: logs("web-9   Ready    <none>   9m   v1.31.0")},
		{name: "that list beside a node's log", reason: api.ReasonUndetermined, bundle: logs("web-9   Ready    <none>   9m   v1.31.0", unregistered)},
	})
	f := builtin.Diagnose(logs(wholeBoot("web-9"), at(5, unknownFlag)))
	if !slices.Contains(f.Warnings, "The evidence also shows node web-9, whose answer is Healthy.") {
		t.Errorf("the warnings are %q", f.Warnings)
	}
}

// A claim that waits beside the log of a node that joined proves a mismatch only if the log is its own machine's.
func TestAJoinIsHeldOnlyAgainstItsOwnClaim(t *testing.T) {
	const (
		azure = "azure:///subscriptions/0/resourceGroups/mc_web/providers/Microsoft.Compute/virtualMachines/aks-web-7k2pd"
		ec2   = "aws:///eu-west-1a/i-0123456789abcdef0"
	)
	beside := func(providerID, log string) *evidence.Bundle {
		return saved(t, fmt.Sprintf(`apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: web-7k2pd}
status:
  providerID: %q
  conditions:
  - {type: Launched, status: "True", reason: Launched}
  - {type: Registered, status: Unknown, reason: NodeNotFound, message: Node not registered with cluster}
`, providerID), log)
	}
	run(t, []scenario{
		{name: "its own VM", reason: api.ReasonProviderIDMismatch, bundle: beside(azure, wholeBoot("aks-web-7k2pd"))},
		{name: "its own VM, by name alone", reason: api.ReasonProviderIDMismatch, bundle: beside("", wholeBoot("aks-web-7k2pd"))},
		{name: "its own instance", reason: api.ReasonProviderIDMismatch, bundle: beside(ec2, wholeBoot("i-0123456789abcdef0"))},
		{name: "another VM of the pool", reason: api.ReasonUndetermined, bundle: beside(azure, wholeBoot("aks-web-x9q4m"))},
		{name: "a VM whose name holds the claim's", reason: api.ReasonUndetermined, bundle: beside(azure, wholeBoot("aks-gpu-web-7k2pd-x9q4m"))},
		{name: "a host whose name the provider ID holds", reason: api.ReasonUndetermined, bundle: beside(azure, wholeBoot("web"))},
		{name: "another instance", reason: api.ReasonUndetermined, bundle: beside(ec2, wholeBoot("i-0fedcba9876543210"))},
		{name: "a host that no name links", reason: api.ReasonUndetermined, bundle: beside(ec2, wholeBoot("ip-10-0-3-7"))},
	})
}

func TestOurOwnWordsAreNoEvidence(t *testing.T) {
	earlier := builtin.Diagnose(logs("creating fleet, UnauthorizedOperation: You are not authorized to perform: ec2:RunInstances"))
	asJSON, err := json.MarshalIndent(earlier, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	const words = "AWS refuses the call (UnauthorizedOperation): allow ec2:DescribeInstances."
	for name, text := range map[string]string{
		"a described condition": "Kind: NodeClaim\nStatus:\n  Conditions:\n    Message:  " + words +
			"\n    Reason:   EvidenceUnavailable\n    Status:   False\n    Type:     Diagnosed",
		"a folded condition": "  - lastTransitionTime: \"2026-01-01T00:00:00Z\"\n    message: The cause is\n      " + words +
			"\n    status: \"False\"\n    type: Diagnosed",
		"a type that leads": "conditions:\n- type: Diagnosed\n  status: \"True\"\n  message: '" + words + "'",
		"a described event": "  Warning  CloudPermissionDenied  2m  nodeclaim-doctor.io/controller  " + words,
		"an event's object": "apiVersion: v1\nkind: Event\nmessage: '" + words +
			"'\nreason: EvidenceUnavailable\nreportingComponent: nodeclaim-doctor.io/controller",
		"our log":  `{"level":"INFO","msg":"diagnosed","controller":"nodeclaim","message":"` + words + `"}`,
		"our text": "CloudPermissionDenied (Launch stage, certain)\n  " + earlier.Message + "\n\nProof\n  a.log:1: " + earlier.Evidence[0].Text,
		"our JSON": string(asJSON),
	} {
		if f := builtin.Diagnose(saved(t, text)); f.Reason != api.ReasonUndetermined || strings.Contains(f.Message, "Unauthorized") {
			t.Errorf("%s gives %s: %s", name, f.Reason, f.Message)
		}
	}
}
