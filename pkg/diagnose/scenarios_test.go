package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/word"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// builtin holds the built-in rules.
var builtin *Catalog

// now is just after a new year, so that stamps without a year must be placed in the old one.
var now = time.Date(2026, 1, 1, 0, 1, 0, 0, time.UTC)

func ago(seconds int) time.Time { return now.Add(-time.Duration(seconds) * time.Second) }

// at is a line of kubelet's journal, written that many seconds before the collection.
func at(seconds int, message string) string {
	return ago(seconds).Format("2006-01-02T15:04:05-0700") + " web-0 kubelet[812]: " + message + "\n"
}

func live(b evidence.Bundle) *evidence.Bundle {
	b.CollectedAt = now
	return &b
}

func journal(lines ...string) []evidence.File {
	return []evidence.File{file("journal/kubelet", strings.Join(lines, ""))}
}

const (
	refusedLine    = `"Unable to register node with API server" err="Post \"https://api.example.com/api/v1/nodes\": dial tcp 192.0.2.1:443: connect: connection refused"`
	anonymousLine  = `failed to list *v1.Node: nodes is forbidden: User "system:anonymous" cannot list resource "nodes"`
	registeredLine = `"Successfully registered node" node="web-0"`
	noCNILine      = `"Container runtime network not ready" networkReady="NetworkReady=false reason:NetworkPluginNotReady"`
	unknownFlag    = `"command failed" err="failed to parse kubelet flag: unknown flag: --pod-infra-container-image"`
	noConfigLine   = `"command failed" err="failed to load kubelet config file: open /var/lib/kubelet/config.yaml: no such file or directory"`
	noCALine       = `"command failed" err="unable to load client CA file /etc/pki/ca.crt: open /etc/pki/ca.crt: no such file or directory"`
	twoOldFlags    = "KUBELET_FLAGS=--max-pods=30 --pod-infra-container-image=pause:3.6 --cloud-config=/etc/kubernetes/azure.json"
	scriptsFailed  = "cc_scripts_user.py[WARNING]: Failed to run module scripts_user (scripts in /var/lib/cloud/instance/scripts)"
	noConfigMap    = `error execution phase preflight: unable to fetch the kubeadm-config ConfigMap: configmaps "kubeadm-config" not found`
)

// cutEvent is the first 500 bytes of the SDK's error, as Karpenter's Azure provider publishes them.
var cutEvent = `Failed to register: creating VM CSE for VM "aks-web-x7k2p": GET https://management.azure.com/subscriptions/00000000-0000-0000-0000-000000000000` +
	"/providers/Microsoft.Compute/locations/westeurope/operations/00000000-0000-0000-0000-000000000000\n" + strings.Repeat("-", 80) +
	"\nRESPONSE 200: 200 OK\nERROR CODE: VMExtensionProvisioningError\n" + strings.Repeat("-", 80) + "\n{\n  \"startTime\": \"2026-08-20T11:06:10.5063228+00:00..."

var (
	permanent = Outlook{Permanent: true}
	unsettled = Outlook{Unsettled: true}
)

type scenario struct {
	name   string
	bundle *evidence.Bundle
	reason api.Reason
	// outlook and confidence are checked if set. The message or the fix must hold each of mentions.
	outlook    *Outlook
	confidence Confidence
	mentions   []string
	// They must hold none of avoids.
	avoids    []string
	alsoFound []api.Reason
}

func run(t *testing.T, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			f := builtin.Diagnose(s.bundle)
			if f.Reason != s.reason {
				t.Fatalf("got %s (%s), want %s", f.Reason, f.Message, s.reason)
			}
			if s.outlook != nil {
				if diff := cmp.Diff(*s.outlook, f.Outlook); diff != "" {
					t.Errorf("outlook (-want +got):\n%s", diff)
				}
			}
			if s.confidence != "" && f.Confidence != s.confidence {
				t.Errorf("confidence is %s, want %s", f.Confidence, s.confidence)
			}
			for _, mention := range s.mentions {
				if !strings.Contains(f.Message+" "+f.Fix, mention) {
					t.Errorf("%q is missing from %q, %q", mention, f.Message, f.Fix)
				}
			}
			for _, word := range s.avoids {
				if strings.Contains(f.Message+" "+f.Fix, word) {
					t.Errorf("%q is in %q, %q", word, f.Message, f.Fix)
				}
			}
			if !slices.Equal(f.AlsoFound, s.alsoFound) {
				t.Errorf("also finds %v, want %v", f.AlsoFound, s.alsoFound)
			}
			if size := len(f.Message) + len(f.Fix); size > word.MaxBytes {
				t.Errorf("the report has %d bytes", size)
			}
		})
	}
}

func TestRootCause(t *testing.T) {
	run(t, []scenario{
		{name: "a restart that fails otherwise is past the first fault", reason: api.ReasonSwapEnabled,
			bundle: logs(at(90, unknownFlag) + "systemd[1]: Started Kubelet.\n" + at(60, "failed to run Kubelet: running with swap on is not supported"))},
		{name: "a crash loop cut before the next error", reason: api.ReasonKubeletFileMissing,
			bundle: logs(at(90, noCALine) + "systemd[1]: Started Kubelet.\n" + at(88, `"Kubelet version" kubeletVersion="v1.33.1"`))},
		{name: "the name resolved later", reason: api.ReasonAPIServerUnreachable,
			bundle: logs(at(90, `failed to list *v1.Node: dial tcp: lookup api.example.com: no such host`) + at(60, refusedLine))},
		{name: "a missing file after a failed script is a symptom", reason: api.ReasonBootstrapScriptFailed, mentions: []string{"mount-disks"},
			bundle: logs("part-001: line 2: mount-disks: command not found\n"+scriptsFailed, at(60, noCALine))},
		{name: "a missing file that fails kubeadm is the cause", reason: api.ReasonKubeletFileMissing,
			bundle: logs("error execution phase kubelet-start: timed out waiting for the condition\n"+scriptsFailed, at(60, noCALine))},
		{name: "the first failed command, and what failed then", reason: api.ReasonBootstrapScriptFailed,
			mentions: []string{"could not bootstrap the admin user", `configmaps 'kubeadm-config' not found`},
			bundle:   logs("error: could not bootstrap the admin user in file admin.conf: context deadline exceeded\n" + noConfigMap + "\n" + scriptsFailed)},
		{name: "a first failure that no rule knows", reason: api.ReasonClusterInfoUnavailable, mentions: []string{"vault is sealed", `'kubeadm-config' not found`},
			bundle: logs("Error: vault is sealed\n[preflight] Running pre-flight checks\n" + noConfigMap)},
		{name: "the first of two failed commands", reason: api.ReasonOutboundConnectivityFailed, mentions: []string{"apt.example.com"},
			bundle: logs("curl: (6) Could not resolve host: apt.example.com\nruncmd: 5: kubeadm: not found\n" + scriptsFailed)},
		{name: "an exit code outranks a retried command", reason: api.ReasonAPIServerDNSFailed, confidence: Likely, mentions: []string{"52"},
			bundle: logs("curl: (28) Failed to connect to mcr.example.com port 443\nEnable failed: command terminated with exit status=52")},
		{name: "another extension's exit code means nothing", reason: api.ReasonBootstrapScriptFailed,
			bundle: logs("failure when processing extension 'join'. Enable failed: command terminated with exit status=52")},
		{name: "another claim's launch clears nothing", reason: api.ReasonInsufficientCapacity,
			bundle: logs(`{"NodeClaim":{"name":"a"},"error":"InsufficientInstanceCapacity"}` + "\n" + `{"message":"launched nodeclaim","NodeClaim":{"name":"b"}}`)},
		{name: "a mended capacity miss does not hide the node's fault", reason: api.ReasonKubeletFlagUnknown,
			bundle: logs("InsufficientInstanceCapacity: none in eu-west-1a", at(60, unknownFlag))},
		{name: "an exit code by its name", reason: api.ReasonOutboundConnectivityFailed, mentions: []string{"50"},
			bundle: logs("Code: VMExtensionError_OutboundConnFail")},
		{name: "another node's join excuses nothing", reason: api.ReasonAPIServerUnreachable,
			bundle: logs(at(60, refusedLine), "Node web-9 status is now: NodeReady")},
		{name: "401 on EKS is the role, not a token", reason: api.ReasonNodeUnauthorized,
			bundle: logs(at(61, "cannot create certificate signing request: Unauthorized") +
				at(60, `Unable to register node "ip-10-0-0-1.ec2.internal" with API server: Unauthorized`))},
		{name: "a healthy start", reason: api.ReasonHealthy,
			bundle: logs(at(90, noConfigLine) + at(80, refusedLine) + at(70, anonymousLine) + at(69, registeredLine) + at(69, anonymousLine) + at(65, noCNILine) +
				at(60, `"Fast updating node status as it just became ready"`))},
		{name: "a start that has not got its CNI yet", reason: api.ReasonUndetermined, mentions: []string{"unable to run pods since 2025-12-31T23:59:55Z"},
			bundle: logs(at(69, registeredLine) + at(65, noCNILine))},
		{name: "no CNI long after registration", reason: api.ReasonNetworkPluginNotReady, bundle: logs(at(300, registeredLine) + at(5, noCNILine))},
		{name: "an exit that no rule knows is quoted", reason: api.ReasonKubeletCrashed, mentions: []string{"the moon is full"},
			bundle: logs(at(5, "failed to run Kubelet: the moon is full"))},
	})
}

func TestHealthyNeedsAJoinThatLasts(t *testing.T) {
	const readyEvent, failure = "Recording NodeReady event message for node web-0", "Unable to register node web-0 with API server: "
	run(t, []scenario{
		{name: "ready in its own eyes", reason: api.ReasonAPIServerCertificateUntrusted,
			bundle: logs(readyEvent + "\n" + failure + "x509: certificate signed by unknown authority")},
		{name: "a failure that no rule knows", reason: api.ReasonUndetermined, bundle: logs(registeredLine + "\nfailed to run Kubelet: out of luck")},
		{name: "a failure that it got past", reason: api.ReasonHealthy, bundle: logs(failure + "try later\n" + registeredLine)},
		{name: "listed as not ready", reason: api.ReasonUndetermined, bundle: logs(registeredLine, "web-0   NotReady   <none>   9m   v1.31.0")},
	})
}

func TestExitCodes(t *testing.T) {
	const failed = "Enable failed: failed to execute command: command terminated with exit status="
	view := func() evidence.Bundle {
		return evidence.Bundle{Instance: &evidence.Instance{Cloud: "azure", Name: "web-0", Power: evidence.PowerRunning, Agent: evidence.AgentReady,
			Statuses: []evidence.Status{
				{Of: "extension/cse-agent-karpenter", Code: "ProvisioningState/failed/0", Failed: true, Message: failed + "50\n[stdout]\n\n[stderr]\n"},
			}}}
	}
	saved := view()
	run(t, []scenario{
		{name: "a live instance view", reason: api.ReasonOutboundConnectivityFailed, mentions: []string{"50"}, bundle: live(view())},
		{name: "a saved instance view", reason: api.ReasonOutboundConnectivityFailed, mentions: []string{"50"}, bundle: &saved},
		{name: "86 from aks-engine", reason: api.ReasonGPUDriverFailed, bundle: logs(failed + "86")},
		{name: "86 from AKS", reason: api.ReasonExtendedResourceMissing, bundle: logs(failed + "86\n" + `{ "ExitCode": "86" }`)},
		{name: "apt with egress", reason: api.ReasonArtifactDownloadFailed, bundle: logs(failed + "99\nConnection to example.com 443 port [tcp/https] succeeded!")},
		{name: "the end of a trace", reason: api.ReasonAPIServerDNSFailed, bundle: logs("+ retrycmd_if_failure 9 1 3 true\n+ exit 52")},
		{name: "another script's trace", reason: api.ReasonUndetermined, bundle: logs("+ true\n+ exit 52")},
		{name: "a bad request beside a lack of capacity", reason: api.ReasonLaunchFailed,
			bundle: logs("with fleet error(s), InvalidParameterValue: bad tag; UnfulfillableCapacity: none")},
	})
}

func TestEveryRejectedSettingIsNamed(t *testing.T) {
	both := []string{"--cloud-config (removed in 1.34)", "--pod-infra-container-image (removed in 1.35)"}
	run(t, []scenario{
		{name: "with a version", reason: api.ReasonKubeletFlagUnknown, outlook: &permanent, confidence: Certain,
			mentions: append(both, "v1.35.0", "/etc/default/kubelet"),
			bundle: live(evidence.Bundle{Host: &evidence.Host{KubeletVersion: "v1.35.0"},
				Files: append(journal(at(5, unknownFlag)), file("/etc/default/kubelet", twoOldFlags))})},
		{name: "with the version inferred", reason: api.ReasonKubeletFlagUnknown, mentions: both, bundle: logs(unknownFlag, twoOldFlags)},
		{name: "without a log", reason: api.ReasonKubeletFlagUnknown, confidence: Likely, mentions: both, bundle: logs("Kubernetes v1.35.0", twoOldFlags)},
		{name: "unless kubelet runs", reason: api.ReasonUndetermined, bundle: logs("Kubernetes v1.35.0", twoOldFlags, `"Attempting to register node"`)},
		{name: "other kinds too", reason: api.ReasonKubeletFlagUnknown, mentions: []string{"node-role.kubernetes.io/web"},
			alsoFound: []api.Reason{api.ReasonKubeletNodeLabelRejected},
			bundle:    logs("Kubernetes v1.35.0", unknownFlag, twoOldFlags+" --node-labels=node-role.kubernetes.io/web=")},
	})
	f := builtin.Diagnose(logs("Kubernetes v1.33.0", twoOldFlags, registeredLine))
	if f.Reason != api.ReasonHealthy || !strings.Contains(fmt.Sprint(f.Warnings), "--cloud-config") || strings.Contains(fmt.Sprint(f.Warnings), "--max-pods") {
		t.Errorf("got %s with warnings %q, want Healthy with one about --cloud-config and none about --max-pods", f.Reason, f.Warnings)
	}
}

func TestWrappedLines(t *testing.T) {
	line := `Feb 03 10:00:01 web-0 kubelet[812]: E0203 10:00:01.1 812 status.go:9] ` + refusedLine
	for width := 70; width < len(line); width += 7 {
		var wrapped []string
		for rest := line + "\n" + line; rest != ""; {
			end := min(width, len(rest))
			if i := strings.IndexByte(rest[:end], '\n'); i >= 0 {
				end = i
			}
			wrapped, rest = append(wrapped, rest[:end]), strings.TrimPrefix(rest[end:], "\n")
		}
		if f := builtin.Diagnose(logs(strings.Join(wrapped, "\n"))); f.Reason != api.ReasonAPIServerUnreachable {
			t.Errorf("wrapped at %d: got %s", width, f.Reason)
		}
	}
}

func TestOutlook(t *testing.T) {
	installing := func(idle int) *evidence.Host {
		return &evidence.Host{
			UptimeSeconds: 600, KubeletMissing: true, Provisioning: &evidence.Provisioning{Running: true, IdleSeconds: &idle},
			Units: []evidence.Unit{{Name: "kubelet", Load: "loaded", Active: "inactive", Skipped: true}, {Name: "containerd", Load: "loaded", Active: "inactive"}},
		}
	}
	retries := file("cluster-provision.log", "curl: (28) Failed to connect to mcr.example.com port 443\nNVIDIA-SMI has failed\nBuilding the driver")
	event := func(reason, message string) *evidence.Bundle {
		return live(evidence.Bundle{Events: []evidence.Event{{Reason: reason, Message: message, At: now}}})
	}
	failed := func(of, message string) *evidence.Bundle {
		return live(evidence.Bundle{Instance: &evidence.Instance{Cloud: "azure", Power: evidence.PowerRunning, Created: ago(100),
			Statuses: []evidence.Status{{Of: of, Code: "ProvisioningState/failed/0", Message: message, Failed: true}}}})
	}
	moving, none := &Outlook{Moving: true}, &Outlook{}
	run(t, []scenario{
		{name: "refused for a moment", reason: api.ReasonAPIServerUnreachable, outlook: &unsettled, confidence: Likely,
			bundle: live(evidence.Bundle{Files: journal(at(30, refusedLine), at(2, refusedLine))})},
		{name: "refused for minutes", reason: api.ReasonAPIServerUnreachable, outlook: none, confidence: Certain,
			bundle: live(evidence.Bundle{Files: journal(at(200, refusedLine), at(2, refusedLine))})},
		{name: "refused for minutes, by klog's stamps", reason: api.ReasonAPIServerUnreachable, outlook: none,
			bundle: live(evidence.Bundle{Files: journal("E1231 23:57:00.1 812 a.go:1] "+refusedLine+"\n", "E0101 00:00:58.1 812 a.go:1] "+refusedLine)})},
		{name: "refused, and then no more", reason: api.ReasonAPIServerUnreachable, outlook: &unsettled,
			bundle: live(evidence.Bundle{Files: journal(at(300, refusedLine), at(200, refusedLine), at(2, noCNILine))})},
		{name: "refused, and the probe gets through later", reason: api.ReasonUndetermined,
			bundle: live(evidence.Bundle{Host: &evidence.Host{APIServer: &evidence.APIServer{HTTPStatus: 401}},
				Files: journal(at(300, refusedLine), at(200, refusedLine))})},
		{name: "anonymous for a while", reason: api.ReasonCSRNotApproved, outlook: &unsettled,
			bundle: live(evidence.Bundle{Files: journal(at(30, anonymousLine), at(2, anonymousLine))})},
		{name: "anonymous for minutes", reason: api.ReasonCSRNotApproved, outlook: &permanent,
			bundle: live(evidence.Bundle{Files: journal(at(200, anonymousLine), at(2, anonymousLine))})},
		{name: "a driver install", reason: api.ReasonUndetermined, outlook: moving,
			bundle: live(evidence.Bundle{Host: installing(20), Files: append(journal(at(500, noConfigLine), at(2, noConfigLine), at(1, noCALine)), retries)})},
		{name: "provisioning that hangs", reason: api.ReasonUndetermined, outlook: none, mentions: []string{"400 s"},
			bundle: live(evidence.Bundle{Host: installing(400)})},
		{name: "a bad flag does not wait for provisioning", reason: api.ReasonKubeletFlagUnknown, outlook: &permanent,
			bundle: live(evidence.Bundle{Host: installing(20), Files: journal(at(2, unknownFlag))})},
		{name: "a machine being created", reason: api.ReasonUndetermined, outlook: moving,
			bundle: live(evidence.Bundle{Instance: &evidence.Instance{Cloud: "azure", Busy: true, Power: evidence.PowerStopped, Agent: evidence.AgentNotReady,
				Created: ago(130)}})},
		{name: "an agent that is late", reason: api.ReasonGuestAgentNotReady, outlook: &unsettled,
			bundle: live(evidence.Bundle{Instance: &evidence.Instance{Cloud: "azure", Power: evidence.PowerRunning, Agent: evidence.AgentNotReady, Created: ago(130),
				Statuses: []evidence.Status{{Of: "agent", Message: "VM Agent is unresponsive.", Failed: true}}}})},
		{name: "a failed CSE", reason: api.ReasonOutboundConnectivityFailed, outlook: none, confidence: Likely,
			mentions: []string{"exit code 50", "mcr.microsoft.com"},
			bundle: failed("extension/cse-agent-karpenter",
				`Enable failed: command terminated with exit status=50 [stdout] {"Output": "+ curl -v https://mcr.microsoft.com/v2/\n+ exit 50"}`)},
		{name: "a failed monitoring extension", reason: api.ReasonUndetermined,
			bundle: failed("extension/AzureMonitorLinuxAgent", "Enable failed: command terminated with exit status=52")},
		{name: "one capacity miss", reason: api.ReasonInsufficientCapacity, outlook: &Outlook{Replaceable: true},
			bundle: event("InsufficientCapacityError", "NodeClaim web-x event: none left")},
		{name: "a quota behind a capacity error", reason: api.ReasonQuotaExceeded, outlook: &permanent,
			bundle: event("InsufficientCapacityError", "regional on-demand vCPU quota limit for subscription has been reached")},
		{name: "an unknown error of the create", reason: api.ReasonLaunchFailed, outlook: none, mentions: []string{"DiskTooSmall"},
			bundle: event("AsyncProvisioningError", "Failed to register: GET https://example.com\nERROR CODE: DiskTooSmall")},
		{name: "an extension's error of the create", reason: api.ReasonAPIServerUnreachable, outlook: none, bundle: event("AsyncProvisioningError",
			"Failed to register: VMExtensionProvisioningError: processing extension 'cse-agent-karpenter': terminated with exit status=51")},
		{name: "an error that the provider cut", reason: api.ReasonBootstrapScriptFailed, confidence: Likely, bundle: event("AsyncProvisioningError", cutEvent),
			mentions: []string{"cut the error", "az monitor activity-log list -g 'NODE_RESOURCE_GROUP'", "'aks-web-x7k2p'"}},
		{name: "an error that the provider cut, as a person pastes it", reason: api.ReasonBootstrapScriptFailed,
			bundle: &evidence.Bundle{Files: []evidence.File{file("event.txt", cutEvent)}}, mentions: []string{"cut the error", "'aks-web-x7k2p'"}},
		{name: "another error that the provider cut", reason: api.ReasonLaunchFailed, mentions: []string{"cut the error", "OperationNotAllowed"},
			bundle: event("AsyncProvisioningError", strings.Replace(cutEvent, "VMExtensionProvisioningError", "OperationNotAllowed", 1))},
		{name: "a cut error beside the VM that was deleted for it", reason: api.ReasonBootstrapScriptFailed, mentions: []string{"-g 'mc_web'", "'VM_NAME'"},
			bundle: live(evidence.Bundle{
				Events:   []evidence.Event{{Reason: "AsyncProvisioningError", Message: strings.Replace(cutEvent, "x7k2p", "$(reboot)", 1), At: ago(20)}},
				Objects:  []evidence.Object{{Kind: "NodeClaim", Name: "web-x7k2p", Created: ago(200), ProviderID: "azure:///subscriptions/1/resourceGroups/mc_web/providers/';id;'"}},
				Instance: &evidence.Instance{Cloud: "azure", Name: "aks-web-x7k2p", Power: evidence.PowerMissing},
			})},
		{name: "what the command for a cut error prints", reason: api.ReasonOutboundConnectivityFailed, bundle: &evidence.Bundle{Files: []evidence.File{file("-",
			`{"status":"Failed","error":{"code":"ResourceOperationFailure","message":"The resource operation completed with terminal provisioning state 'Failed'.",`+
				`"details":[{"code":"VMExtensionProvisioningError","message":"VM has reported a failure when processing extension 'cse-agent-karpenter'. `+
				`Error message: 'Enable failed: failed to execute command: command terminated with exit status=50\n[stdout]\n\n[stderr]\n'."}]}}`)}}},
		{name: "a missing NodeClass behind a capacity error", reason: api.ReasonNodeClassNotReady, outlook: &permanent, bundle: event("InsufficientCapacityError",
			`NodeClaim web-x event: insufficient capacity, resolving node class, AKSNodeClass.karpenter.azure.com "gpu" not found`)},
		{name: "a bare error of the create", reason: api.ReasonLaunchFailed, bundle: event("AsyncProvisioningError", "Failed to register: context canceled")},
	})
}

func TestObjects(t *testing.T) {
	with := func(more ...evidence.Object) *evidence.Bundle { return live(evidence.Bundle{Objects: more}) }
	joinedClaim := func(reason, message string) evidence.Object {
		return claim(cond("Launched", "True", "", ""), cond("Registered", "True", "", ""), cond("Initialized", "Unknown", reason, message))
	}
	noTaint := claim(cond("Registered", "False", "UnregisteredTaintNotFound", "Invariant violated"))
	class := func(b evidence.Bootstrap) evidence.Object {
		return evidence.Object{Kind: "EC2NodeClass", Name: "web", Bootstrap: &b}
	}
	notReady := node("web-0", providerID)
	notReady.Conditions = []evidence.Condition{cond("Ready", "False", "KubeletNotReady", "NetworkReady=false reason:NetworkPluginNotReady")}
	registeredAnyway := with(claim(cond("Registered", "True", "", ""), cond("Initialized", "True", "", "")))
	registeredAnyway.Events = []evidence.Event{{Reason: "UnregisteredTaintMissing", At: now}}
	unread := with(waitingClaim())
	unread.Gaps = []evidence.Gap{{What: "the VM", Why: "run-command is off"}}
	run(t, []scenario{
		{name: "waiting", reason: api.ReasonUndetermined, mentions: []string{"launched", "run-command is off", "journalctl"}, bundle: unread},
		{name: "our own verdict is no evidence", reason: api.ReasonUndetermined, bundle: with(claim(cond("Diagnosed", "True", "KubeletFlagUnknown", unknownFlag)))},
		{name: "the management cluster's own trouble", reason: api.ReasonUndetermined,
			bundle: with(evidence.Object{Kind: "Machine", Conditions: []evidence.Condition{cond("NodeHealthy", "Unknown", "ConnectionDown", refusedLine)}})},
		{name: "initialized", reason: api.ReasonHealthy, bundle: with(claim(cond("Registered", "True", "", ""), cond("Initialized", "True", "", "")))},
		{name: "registered only", reason: api.ReasonUndetermined, mentions: []string{"NodeNotReady"},
			bundle: with(joinedClaim("NodeNotReady", "Node status is NotReady"))},
		{name: "no CNI", reason: api.ReasonNetworkPluginNotReady, outlook: &Outlook{},
			bundle: with(joinedClaim("NodeNotReady", "Node status is NotReady"), notReady)},
		{name: "a taint", reason: api.ReasonStartupTaintNotRemoved, outlook: &Outlook{}, mentions: []string{"warming:NoSchedule"},
			bundle: with(joinedClaim("StartupTaintsExist", `StartupTaint "warming:NoSchedule" still exists`))},
		{name: "a DRA driver", reason: api.ReasonExtendedResourceMissing, mentions: []string{"gpu.example.com"},
			bundle: with(joinedClaim("DRADriverPoolsNotPublished", `DRA driver "gpu.example.com" has not published a complete resource pool`))},
		{name: "a hook", reason: api.ReasonRegistrationHookPending, mentions: []string{"placement"},
			bundle: with(claim(cond("Registered", "Unknown", "RegistrationHookPending", "placement")), node("web-0", providerID))},
		{name: "a quota", reason: api.ReasonQuotaExceeded, outlook: &permanent,
			bundle: with(claim(cond("Launched", "Unknown", "VCPULimitExceeded", "would exceed your VCPU quota")))},
		{name: "user data calls the script", reason: api.ReasonUnregisteredTaintMissing, outlook: &permanent,
			mentions: []string{"calls the bootstrap script itself", "AL2", "remove the bootstrap.sh call", "amiFamily: Custom"},
			bundle:   with(noTaint, class(evidence.Bootstrap{Family: "AL2", CallsScript: true}))},
		{name: "the Custom family", reason: api.ReasonUnregisteredTaintMissing,
			mentions: []string{"Custom", "--register-with-taints=karpenter.sh/unregistered:NoExecute"},
			bundle:   with(noTaint, class(evidence.Bootstrap{Family: "Custom", CallsScript: true}))},
		{name: "registered without the taint", reason: api.ReasonUnregisteredTaintMissing, bundle: registeredAnyway},
	})
}

func TestAWrapSavedAsSpaces(t *testing.T) {
	line := "The operation failed. Agents are unable to resolve Kuber" + strings.Repeat(" ", 90) + "netes API server name."
	if f := builtin.Diagnose(logs(line)); f.Reason != api.ReasonAPIServerDNSFailed {
		t.Errorf("got %s", f.Reason)
	}
}
