package diagnose

import (
	"slices"
	"strings"
	"testing"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

func TestWhatStillFailsWins(t *testing.T) {
	retry := ago(600).Format("2006-01-02T15:04:05-0700") + " web-0 nodeadm[911]: Failed to fetch IMDS token, retrying (1/5)"
	const noCommand = "+ figlet hello\n/opt/motd.sh: line 3: figlet: command not found\n"
	goesOn := strings.Repeat("+ mkdir -p /etc/kubernetes\n+ chmod 600 /etc/kubernetes/azure.json\n", 100)
	inventory := strings.Repeat("bash 5.2\ncurl 7.88\n", 100)
	run(t, []scenario{
		{name: "over a survived retry", reason: api.ReasonKubeletCrashed, bundle: logs(retry, at(5, "failed to run Kubelet: the moon is full"))},
		{name: "over a command that the script went on from", reason: api.ReasonBootstrapScriptFailed, mentions: []string{"exit code 49"}, avoids: []string{"figlet"},
			bundle: logs(noCommand+goesOn, "Enable failed: command terminated with exit status=49")},
		{name: "a command that the script went on from is no cause", reason: api.ReasonUndetermined, avoids: []string{"figlet"}, bundle: logs(noCommand + goesOn)},
		{name: "a failed download still explains its missing file", reason: api.ReasonArtifactDownloadFailed,
			bundle: logs("curl: (22) The requested URL returned error: 404\n" + goesOn + "runcmd: 9: kubeadm: not found\n" + scriptsFailed)},
		{name: "a shell's end, whatever its trap prints", reason: api.ReasonBootstrapScriptFailed, mentions: []string{"ZONE"}, avoids: []string{"trap report"},
			bundle: logs("Cloud-init v. 24.1\n+ trap report EXIT\npart-001: line 9: ZONE: unbound variable\n" + inventory + scriptsFailed)},
		{name: "but not that of a shell which the script outlived", reason: api.ReasonBootstrapScriptFailed, avoids: []string{"ZONE"},
			bundle: logs("Cloud-init v. 24.1\nmotd.sh: line 9: ZONE: unbound variable\n" + goesOn + scriptsFailed)},
		{name: "a kubelet that is its container's first process", reason: api.ReasonKubeletFeatureGateUnknown,
			bundle: logs(`E0101 00:00:50.100000       1 run.go:72] "command failed" ` +
				`err="failed to set feature gates from initial flags-based config: unrecognized feature gate: PodSecurity"`)},
		{name: "a line of every boot", reason: api.ReasonUndetermined,
			bundle: logs("[    1.611930] systemd[1]: Queued start job for default target graphical.target.")},
		{name: "kubeadm declares a join that the API server refuses", reason: api.ReasonAdmissionWebhookDenied,
			bundle: logs("This node has joined the cluster:", at(5, `"Unable to register node with API server" err="admission webhook \"a\" denied the request"`))},
	})
}

func TestANodeThatJoined(t *testing.T) {
	const becameReady, noCgroup = `"Fast updating node status as it just became ready"`,
		`msg="collecting metrics" error="cgroup mountpoint does not exist"`
	ofRuntime := func(seconds int, message string) string {
		return strings.Replace(at(seconds, message), "kubelet[812]", "containerd[600]", 1)
	}
	var refusals string
	for seconds := 200; seconds > 0; seconds -= 10 {
		refusals += at(seconds, strings.Replace(refusedLine, "Unable to register node with API server", "Error updating node status, will retry", 1))
	}
	run(t, []scenario{
		{name: "is not ended by what its kubelet outlives", reason: api.ReasonHealthy,
			bundle: logs(at(60, registeredLine) + at(50, becameReady) + ofRuntime(40, noCgroup) + at(30, `"Observed pod startup duration"`))},
		{name: "may be interrupted once it has served", reason: api.ReasonHealthy,
			bundle: logs(claimLine("web-1", "INFO", "initialized nodeclaim") + claimLine("web-1", "INFO", "initiating delete from interruption message"))},
		{name: "is not healthy if it is cut off before it is Ready", reason: api.ReasonAPIServerUnreachable, bundle: logs(at(210, registeredLine) + refusals)},
		{name: "is no failed join if it is cut off later", reason: api.ReasonUndetermined, mentions: []string{"since 2025-12-31T23:57:50Z"}, avoids: []string{"Ruled out"},
			bundle: logs(at(220, registeredLine) + at(210, becameReady) + refusals)},
		{name: "outlasts a later outage", reason: api.ReasonHealthy,
			bundle: logs(at(220, registeredLine) + at(210, becameReady) + refusals + at(-120, `"Observed pod startup duration"`))},
	})
}

func TestAzuresOwnWordsAreNotKubelets(t *testing.T) {
	const failed = "VM has reported a failure when processing extension 'vmssCSE'. Error message: Enable failed: "
	run(t, []scenario{
		{name: "a failed command", reason: api.ReasonAPIServerDNSFailed,
			bundle: logs(failed + "failed to execute command: command terminated with exit status=52 [stdout] kubelet.service - Kubelet")},
		{name: "its own settings", reason: api.ReasonBootstrapScriptFailed, bundle: logs(failed + "invalid configuration: no command is given")},
	})
}

func TestKubeletWaitsForADevice(t *testing.T) {
	disk := evidence.Unit{Name: "dev-sdc.device", Load: "loaded", Active: "inactive", BlocksKubelet: true}
	run(t, []scenario{{name: "that never appears", reason: api.ReasonKubeletNotStarted, mentions: []string{disk.Name},
		bundle: live(evidence.Bundle{Host: &evidence.Host{UptimeSeconds: 600, Units: []evidence.Unit{disk}}})}})
}

func TestCertainty(t *testing.T) {
	const swap = "failed to run Kubelet: running with swap on is not supported"
	run(t, []scenario{
		{name: "a known writer and a fault that cannot heal", reason: api.ReasonSwapEnabled, confidence: Certain, bundle: logs(at(5, swap))},
		{name: "an unknown writer", reason: api.ReasonKubeletFlagUnknown, confidence: Likely, bundle: logs("unknown flag: --network-plugin")},
		{name: "an error that a runtime goes on from", reason: api.ReasonCgroupMisconfigured, confidence: Likely,
			bundle: logs(`containerd[600]: level=error msg="collecting metrics" error="cgroup mountpoint does not exist"`)},
		{name: "an error that may pass", reason: api.ReasonAPIServerUnreachable, confidence: Likely, bundle: logs(at(9, refusedLine) + at(5, refusedLine))},
		{name: "one that has lasted", reason: api.ReasonAPIServerUnreachable, confidence: Certain, bundle: logs(at(200, refusedLine) + at(5, refusedLine))},
		{name: "a rival is left", reason: api.ReasonDiskFull, confidence: Likely, alsoFound: []api.Reason{api.ReasonSwapEnabled},
			bundle: logs("Cloud-init v. 24.1\ntar: a: Cannot write: No space left on device\n"+scriptsFailed, at(5, swap))},
	})
}

func TestARetryLoopIsNotProgress(t *testing.T) {
	probed := func(lines ...evidence.Line) *evidence.Bundle {
		return live(evidence.Bundle{
			Host:  &evidence.Host{UptimeSeconds: 330, Provisioning: &evidence.Provisioning{Running: true, IdleSeconds: new(1)}},
			Files: []evidence.File{{Name: "/var/log/azure/cluster-provision.log", Lines: lines}},
		})
	}
	// The probe keeps the first and the last of a line that recurs.
	loop := func(command, output string) *evidence.Bundle {
		return probed(evidence.Line{Number: 10, Text: command}, evidence.Line{Number: 11, Text: output}, evidence.Line{Number: 12, Text: "+ sleep 1"},
			evidence.Line{Number: 70, Text: command, Repeats: 19}, evidence.Line{Number: 71, Text: output, Repeats: 19},
			evidence.Line{Number: 72, Text: "+ sleep 1", Repeats: 19})
	}
	run(t, []scenario{
		{name: "a private name", reason: api.ReasonAPIServerDNSFailed, outlook: &Outlook{},
			mentions: []string{"web.privatelink.westus.azmk8s.io", "private DNS zone"},
			bundle:   loop("+ nslookup -timeout=15 web.privatelink.westus.azmk8s.io", "+ true")},
		{name: "dropped packets", reason: api.ReasonAPIServerUnreachable, outlook: &Outlook{}, mentions: []string{"NSG"},
			bundle: loop("+ timeout 15 curl -v https://web.hcp.westus.azmk8s.io:443", "*   Trying 192.0.2.1:443...")},
		{name: "a loop that no rule knows", reason: api.ReasonUndetermined, outlook: &Outlook{},
			mentions: []string{"only repeats itself", `(21 times): "enroll: error: no seat"`},
			bundle:   loop("+ sh /opt/enroll.sh", "enroll: error: no seat")},
		{name: "a download that counts its progress", reason: api.ReasonUndetermined, outlook: &Outlook{Moving: true},
			bundle: probed(evidence.Line{Number: 1, Text: "+ ctr image pull driver"}, evidence.Line{Number: 90, Text: "layer: downloading 45%", Repeats: 88})},
	})
}

func TestUnexplainedErrorsAreQuoted(t *testing.T) {
	const odd = `E0101 00:00:50.100000 812 kubelet_node_status.go:1] "Unable to register node with API server" err="the moon is full"`
	boot := healthyBoot()
	start := boot.text(boot.before(rules.Trusted))
	b := logs(start, at(20, odd)+at(15, `E0101 00:00:45.100000 812 kubelet.go:2] "Error getting node" err="node \"web-0\" not found"`)+at(10, odd))
	f := builtin.Diagnose(b)
	if f.Reason != api.ReasonUndetermined || !strings.Contains(f.Message, `(2 times): "Unable to register node with API server: the moon is full"`) {
		t.Errorf("got %s: %s", f.Reason, f.Message)
	}
	if strings.Count(f.Message, `): "`) != 1 || f.Evidence[0].Line != 3 {
		t.Errorf("what healthy nodes print is quoted too, or the line is not the proof: %s %+v", f.Message, f.Evidence)
	}
	if strings.Contains(f.Fix, "Collect") || !strings.Contains(f.Fix, "--logs") {
		t.Errorf("the fix asks for a log that the evidence holds: %s", f.Fix)
	}
}

func TestAUsersOwnLogIsQuotedOnAProvisionedNode(t *testing.T) {
	own := file("/var/log/nodeclaim-doctor/enroll.log", strings.Repeat("enroll: error: no seat is free\n", 3))
	b := logs("Custom script finished", at(30, `"Attempting to register node" node="web-0"`))
	b.Files = append(b.Files, own)
	run(t, []scenario{{name: "while kubelet runs", reason: api.ReasonUndetermined, mentions: []string{"no seat is free"}, bundle: b}})
}

func TestAFixIsForThisNode(t *testing.T) {
	const karpenter = " --node-labels=karpenter.sh/nodepool=default,kubernetes.azure.com/mode=user"
	onAKS := func(provider *evidence.Provider, flags string) *evidence.Bundle {
		b := logs(unknownFlag, "Kubernetes v1.35.0", flags+karpenter)
		b.Provider = provider
		return b
	}
	run(t, []scenario{
		{name: "a provider that is too old", reason: api.ReasonKubeletFlagUnknown,
			mentions: []string{"Upgrade Karpenter's Azure provider from v1.7.2 to v1.10.0 or later"},
			bundle:   onAKS(&evidence.Provider{Version: "1.7.2"}, twoOldFlags)},
		{name: "one that cannot be seen", reason: api.ReasonKubeletFlagUnknown, mentions: []string{"provider to v1.10.0 or later", "NAP"},
			bundle: onAKS(nil, twoOldFlags)},
		{name: "one that is new enough", reason: api.ReasonKubeletFlagUnknown, avoids: []string{"v1.10.0", "user data", "kubeletExtraArgs"},
			bundle: onAKS(&evidence.Provider{Version: "v1.12.0"}, twoOldFlags)},
		{name: "a flag that it never wrote", reason: api.ReasonKubeletFlagUnknown, avoids: []string{"v1.10.0"},
			bundle: onAKS(nil, twoOldFlags+" --network-plugin=cni")},
		{name: "kubeadm", reason: api.ReasonKubeletFlagUnknown, mentions: []string{"kubeletExtraArgs"},
			bundle: logs(unknownFlag, "[kubelet-start] Starting the kubelet")},
		{name: "EKS", reason: api.ReasonKubeletFlagUnknown, mentions: []string{"NodeConfig"}, bundle: logs(unknownFlag, "Kubernetes v1.35.0-eks-1a2b3c4")},
	})
}

func TestExplainSaysWhyEachRivalLost(t *testing.T) {
	f, rivals := new(Catalog).Explain(logs(
		at(300, refusedLine)+at(200, `"Unable to register node with API server" err="Unauthorized"`)+at(5, "cannot create certificate signing request: Unauthorized"),
		claimLine("batch-1", "ERROR", "launching nodeclaim, VcpuLimitExceeded"),
	))
	if f.Reason != api.ReasonBootstrapTokenInvalid {
		t.Fatalf("got %s", f.Reason)
	}
	for reason, want := range map[api.Reason]string{
		api.ReasonAPIServerUnreachable: "got past it", api.ReasonNodeUnauthorized: "last showed 3m15s before", api.ReasonQuotaExceeded: "belongs to node batch-1",
	} {
		if !slices.ContainsFunc(rivals, func(r Rival) bool { return r.Reason == reason && strings.Contains(r.Lost, want) && len(r.Evidence) > 0 }) {
			t.Errorf("no rival %s lost by %q: %+v", reason, want, rivals)
		}
	}
}
