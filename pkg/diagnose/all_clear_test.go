package diagnose

import (
	"strings"
	"testing"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	readyLine    = `"Fast updating node status as it just became ready"`
	notReadyLine = `"Node became not ready" node="web-0" condition={"type":"Ready","status":"False","message":"PLEG is not healthy"}`
	versionLine  = `"Kubelet version" kubeletVersion="v1.34.3"`
)

func TestHealthyNeedsReadyAtTheLastSight(t *testing.T) {
	joined := at(600, registeredLine) + at(590, readyLine)
	nodeSince := func(status string, seconds int) evidence.Object {
		return evidence.Object{Kind: "Node", Name: "web-0", Source: "node.yaml", Conditions: []evidence.Condition{{Type: "Ready", Status: status, Since: ago(seconds)}}}
	}
	with := func(b *evidence.Bundle, objects ...evidence.Object) *evidence.Bundle {
		b.Objects = objects
		return b
	}
	status := func(unit, day string) string {
		return "● " + unit + ".service - A unit\n     Active: activating (auto-restart) (Result: exit-code) since Thu " + day + " 00:00:02 UTC; 1s ago"
	}
	inFolders := func(healthy, other, text string) *evidence.Bundle {
		return &evidence.Bundle{Files: []evidence.File{file("logs/"+healthy, joined), file("logs/"+other, text)}}
	}
	events := func(readyAge, notReadyAge string) *evidence.Bundle {
		return saved(t, notReadyAge+"   Normal   NodeNotReady   node/web-0   Node web-0 status is now: NodeNotReady\n"+
			readyAge+"   Normal   NodeReady      node/web-0   Node web-0 status is now: NodeReady\n"+
			"1s    Normal   NodeReady      node/web-9   Node web-9 status is now: NodeReady\n")
	}
	inventory := func(earlier, later string) *evidence.Bundle {
		return saved(t, "TimeGenerated,Computer,Status\n2026-01-01T10:01:00Z,web-0,"+later+"\n2026-01-01T10:00:00Z,web-0,"+earlier+"\n")
	}
	run(t, []scenario{
		{name: "NotReady since", reason: api.ReasonUndetermined, mentions: []string{"NotReady since 2025-12-31T23:56:00Z"}, avoids: []string{"Ruled out"},
			bundle: logs(joined + at(300, notReadyLine))},
		{name: "with no year in the log, none is made up", reason: api.ReasonUndetermined, mentions: []string{"since Mar  3 10:05:00:"},
			bundle: logs("Mar 03 10:00:00 web-0 kubelet[9]: " + registeredLine + "\nMar 03 10:05:00 web-0 kubelet[9]: " + notReadyLine)},
		{name: "recovered", reason: api.ReasonHealthy, bundle: logs(joined + at(300, notReadyLine) + at(200, readyLine))},
		{name: "recovered, by its Node", reason: api.ReasonHealthy, bundle: with(logs(joined+at(300, notReadyLine)), nodeSince("True", 200))},
		{name: "a Node that was saved earlier", reason: api.ReasonUndetermined, bundle: with(logs(joined+at(300, notReadyLine)), nodeSince("True", 590))},
		{name: "the later of two copies", reason: api.ReasonHealthy, bundle: with(logs(), nodeSince("True", 100), nodeSince("False", 300))},
		{name: "the later of two copies, not Ready", reason: api.ReasonUndetermined, bundle: with(logs(), nodeSince("False", 100), nodeSince("True", 300))},
		{name: "a Node that was cut before its conditions", reason: api.ReasonUndetermined, bundle: with(logs(), evidence.Object{Kind: "Node", Name: "web-0"})},
		{name: "events, by their age", reason: api.ReasonUndetermined, mentions: []string{"web-0", "for 2m0s"}, bundle: events("3h", "2m")},
		{name: "events, recovered", reason: api.ReasonHealthy, bundle: events("2m", "3h")},
		{name: "an inventory", reason: api.ReasonUndetermined, mentions: []string{"unreachable since"}, bundle: inventory("Ready", "Unknown")},
		{name: "an inventory that lists no true condition", reason: api.ReasonUndetermined, mentions: []string{"NotReady since"},
			bundle: saved(t, "Computer,Status,LastTransitionTimeReady\nweb-9,Ready,2026-01-01T09:00:00Z\nweb-0,,2026-01-01T10:00:00Z\n")},
		{name: "an inventory, recovered", reason: api.ReasonHealthy, bundle: inventory("NotReady", "Ready")},
		{name: "a neighbour in a table", reason: api.ReasonUndetermined, mentions: []string{"web-9"}, bundle: logs(joined, "web-9   NotReady   <none>   9m   v1.31.0")},
		{name: "a claim in a table", reason: api.ReasonUndetermined, mentions: []string{"web-x7k2p"},
			bundle: logs(joined, "web-x7k2p   m5.large   spot   eu-west-1a      Unknown   9m")},
		{name: "a Machine in a table", reason: api.ReasonUndetermined, mentions: []string{"md-0-x7k2p"},
			bundle: logs(joined, "md-0-x7k2p   prod   web-9   False   False   True   Running   3h   v1.34.3")},
		{name: "a reboot", reason: api.ReasonUndetermined, mentions: []string{"booted again"},
			bundle: logs(joined + strings.Replace(at(300, "Linux version 6.1.0"), "kubelet[812]", "kernel", 1))},
		{name: "the kernel's log of its one boot", reason: api.ReasonHealthy, bundle: logs(joined, "[    0.000000] Linux version 6.1.0")},
		{name: "another program's word", reason: api.ReasonUndetermined, mentions: []string{"in doubt"},
			bundle: logs(joined, "└─Machine/md-0-x7k2p   Node condition Ready is Unknown.")},
		{name: "a provisioner's word of another node", reason: api.ReasonUndetermined, mentions: []string{"web-9"},
			bundle: logs(joined, claimLine("web-9", "INFO", "deleting unhealthy node"))},
		{name: "a log that could not be fetched", reason: api.ReasonUndetermined, bundle: logs(joined, "Error from server (ServiceUnavailable): error trying to reach service")},
		{name: "hosts in a column that we do not know", reason: api.ReasonKubeletFlagUnknown, mentions: []string{"web-9"},
			bundle: logs("daemon   web-9   E0101 10:00:00.100000 77 run.go:72] " + unknownFlag + "\n" +
				"daemon   web-0   I0101 10:03:00.100000 90 kubelet_node_status.go:78] " + registeredLine)},
		{name: "kubelet's status", reason: api.ReasonUndetermined, mentions: []string{"stopped since 2026-01-01T00:00:02Z"}, bundle: logs(joined, status("kubelet", "2026-01-01"))},
		{name: "its status before the join", reason: api.ReasonHealthy, bundle: logs(joined, status("kubelet", "2025-12-30"))},
		{name: "a unit that has long been down does not date the logs", reason: api.ReasonUndetermined, mentions: []string{"NotReady since"},
			bundle: logs(status("backup", "2021-01-01"), joined, "Dec 31 23:55:00 web-0 kubelet[812]: "+notReadyLine)},
		{name: "another unit's status", reason: api.ReasonHealthy, bundle: logs(joined, status("backup", "2026-01-01"))},
		{name: "a claim that timed out", reason: api.ReasonUndetermined, bundle: logs(joined, claimLine("web-9", "DEBUG", "terminating due to timeout"))},
		{name: "a search that was typed", reason: api.ReasonHealthy, bundle: logs(joined, "ops@jump:~$ kubectl get nodes | grep NotReady")},
		{name: "a folder with the same file", reason: api.ReasonUndetermined, mentions: []string{"second"},
			bundle: inFolders("first/kubelet.log", "second/kubelet.log", "ssh: connect to host 192.0.2.9 port 22: Connection timed out")},
		{name: "a folder beside one that is named after its host", reason: api.ReasonUndetermined, mentions: []string{"web-9"},
			bundle: inFolders("web-0/kubelet.log", "web-9/output.log", "[preflight] Running pre-flight checks")},
		{name: "two folders of one node", reason: api.ReasonHealthy, confidence: Certain,
			bundle: inFolders("journal/kubelet.log", "var/output.log", "[preflight] Running pre-flight checks")},
		{name: "a file that nothing understands", reason: api.ReasonHealthy, confidence: Likely, bundle: logs(joined, "web-9: red")},
		{name: "a watch", reason: api.ReasonHealthy, bundle: logs("web-9   NotReady   <none>   1s   v1.31.0\nweb-9   Ready      <none>   9s   v1.31.0")},
		{name: "a claim that only registered", reason: api.ReasonUndetermined, bundle: logs(claimLine("web-1", "INFO", "registered nodeclaim"))},
	})
}

func TestAnExportsUnknownErrorIsQuoted(t *testing.T) {
	const export = `{"events": [{"logStreamName": "web-0", "timestamp": 1798884001000, "message": "enrolment failed: no seats are left"}]}`
	run(t, []scenario{{name: "of no known program", reason: api.ReasonUndetermined, mentions: []string{"no seats are left"}, bundle: saved(t, export)}})
}

func TestHealthyNeedsEverythingRead(t *testing.T) {
	b := logs(wholeBoot("web-0"))
	b.Gaps = []evidence.Gap{{What: "today.log", Why: "permission denied"}}
	run(t, []scenario{{name: "a gap", reason: api.ReasonUndetermined, outlook: &Outlook{Joined: true}, mentions: []string{"today.log: permission denied"}, bundle: b}})
}

func TestRuledOutIsOnlyWhatWasMeasuredOrShown(t *testing.T) {
	const flags, route, disk, runtime = "kubelet flags", "the route", "a full disk", "a runtime"
	started := at(60, versionLine) + at(59, `"Container runtime initialized"`) + at(58, `"Caches populated for *v1.Service"`)
	probed := func(host evidence.Host, log string, gaps ...evidence.Gap) *evidence.Bundle {
		return live(evidence.Bundle{Host: &host, Files: journal(log), Gaps: gaps})
	}
	roomy := evidence.Host{Disks: []evidence.Disk{{Path: "/", UsedPercent: 20}}, APIServer: &evidence.APIServer{HTTPStatus: 401}}
	run(t, []scenario{
		{name: "shown", reason: api.ReasonUndetermined, mentions: []string{flags, route, runtime}, avoids: []string{disk, "credentials"}, bundle: logs(started)},
		{name: "measured, beside a gap", reason: api.ReasonUndetermined, mentions: []string{disk, route}, avoids: []string{flags, runtime},
			bundle: probed(roomy, started, evidence.Gap{What: "kubelet's configuration", Why: "it did not fit"})},
		{name: "a disk that is nearly full", reason: api.ReasonUndetermined, avoids: []string{disk},
			bundle: probed(evidence.Host{Disks: []evidence.Disk{{Path: "/", UsedPercent: 94}}}, started)},
		{name: "by an earlier kubelet", reason: api.ReasonUndetermined, avoids: []string{route, runtime},
			bundle: logs(started + strings.Replace(at(5, versionLine), "[812]", "[900]", 1))},
		{name: "by a script", reason: api.ReasonUndetermined, avoids: []string{"Ruled out"}, bundle: logs("API server connection check code: 0")},
		{name: "by a claim", reason: api.ReasonUndetermined, avoids: []string{"Ruled out"},
			bundle: live(evidence.Bundle{Objects: []evidence.Object{claim(cond("Registered", "True", "", ""), cond("Initialized", "Unknown", "", ""))}})},
	})
}

func TestJoinedLogsAreSplit(t *testing.T) {
	loop := strings.Repeat("++ nslookup -timeout=15 -retry=0 shop.privatelink.westeurope.azmk8s.io\n++ sleep 1\n", 30)
	other := strings.Repeat("Setting up a package\nUnpacking another one\n", 3)
	for i := range 200 {
		other += "Setting up lib" + strings.Repeat("x", i) + "\n"
	}
	run(t, []scenario{
		{name: "after a command that prints nothing", reason: api.ReasonAPIServerDNSFailed, bundle: logs(loop + other)},
		{name: "by titles", reason: api.ReasonAPIServerDNSFailed, bundle: logs("==> a.log <==\n" + loop + "==> b.log <==\n+ apt-get install x\n" + other)},
		{name: "a script that went on", reason: api.ReasonUndetermined, bundle: logs(loop + "+ apt-get install x\n" + other)},
		{name: "a pod's log, by its title", reason: api.ReasonUndetermined, bundle: logs("==> /var/log/pods/web/0.log <==\n" + unknownFlag)},
	})
}

func TestAWrappingThatMayHideTheCauseIsNamed(t *testing.T) {
	const row = "  Warning  FailedScheduling  47s (x6 over 26m)  default-scheduler  0/7 nodes are available: 7 node(s) had an unknown problem {node.cl\n" +
		"uster.example.com/uninitialized: }. preemption: 0/7 nodes are available"
	run(t, []scenario{
		{name: "one break", reason: api.ReasonUndetermined, mentions: []string{"look wrapped at 133 columns"}, bundle: saved(t, row)},
		{name: "a table", reason: api.ReasonUndetermined, avoids: []string{"wrapped"}, bundle: saved(t, strings.Repeat("web-x7k2p   m5.large   spot   eu-west-1a   ip-10-0-0-1   Unknown   9m\n", 3))},
	})
}
