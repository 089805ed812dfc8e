package diagnose

import (
	"testing"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const providerID = "aws:///eu-west-1a/i-0123456789abcdef0"

func cond(conditionType, status, reason, message string) evidence.Condition {
	return evidence.Condition{Type: conditionType, Status: status, Reason: reason, Message: message, Since: ago(600)}
}

func claim(conditions ...evidence.Condition) evidence.Object {
	return evidence.Object{Kind: "NodeClaim", Name: "web-x", Created: ago(700), ProviderID: providerID, Conditions: conditions}
}

func waitingClaim() evidence.Object {
	return claim(cond("Launched", "True", "Launched", ""), cond("Registered", "Unknown", "NodeNotFound", "Node not registered with cluster"))
}

func node(name, id string, taints ...string) evidence.Object {
	return evidence.Object{Kind: "Node", Name: name, Created: ago(500), ProviderID: id, Taints: taints}
}

// inspected holds the example and the look-alike of each rule that reads structured evidence.
func inspected() map[string][2]*evidence.Bundle {
	objects := func(list ...evidence.Object) *evidence.Bundle { return live(evidence.Bundle{Objects: list}) }
	vm := func(i evidence.Instance) *evidence.Bundle {
		i.Name, i.Created = "web-0", ago(600)
		return live(evidence.Bundle{Instance: &i})
	}
	host := func(h evidence.Host) *evidence.Bundle {
		h.UptimeSeconds = 600
		return live(evidence.Bundle{Host: &h})
	}
	probe := func(exit, status int) *evidence.Bundle {
		return host(evidence.Host{APIServer: &evidence.APIServer{Host: "api.example.com", CurlExit: exit, HTTPStatus: status}})
	}
	clock := func(off time.Duration) *evidence.Bundle {
		return host(evidence.Host{Clock: now.Add(off), APIServer: &evidence.APIServer{HTTPStatus: 401, Clock: now}})
	}
	exited := func(code int) *evidence.Bundle {
		return host(evidence.Host{Provisioning: &evidence.Provisioning{ExitCode: &code}})
	}
	unit := func(name, active string, running bool) *evidence.Bundle {
		return host(evidence.Host{Units: []evidence.Unit{{Name: name, Load: "loaded", Active: active}}, Provisioning: &evidence.Provisioning{Running: running}})
	}
	queued := func(blocks bool) *evidence.Bundle {
		return host(evidence.Host{Units: []evidence.Unit{{Name: "mount-data", Load: "loaded", Active: "activating", BlocksKubelet: blocks}}})
	}
	stopped := func(load string, running bool) *evidence.Bundle {
		b := unit("kubelet", "inactive", running)
		b.Host.Units[0].Load = load
		return b
	}
	requires := func(active string, running bool) *evidence.Bundle {
		b := stopped("loaded", running)
		b.Host.Units = append(b.Host.Units, evidence.Unit{Name: "format-data", Load: "loaded", Active: active, Required: true})
		return b
	}
	proxied := func(hasLogin bool) *evidence.Bundle {
		b := host(evidence.Host{Proxy: &evidence.Proxy{Host: "proxy.example:3128", HasLogin: hasLogin, TunnelStatus: 403, CurlExit: 56}})
		b.Files = journal(at(200, `"Kubelet version" kubeletVersion="v1.34.1"`))
		return b
	}
	confined := func(settings string) *evidence.Bundle {
		b := host(evidence.Host{})
		b.Files = append(journal(at(200, `"Kubelet version" kubeletVersion="v1.34.1"`), at(200, refusedLine), at(1, refusedLine)), file(dropIns+"20-site.conf", settings))
		return b
	}
	withoutCloudInit := func(files ...evidence.File) *evidence.Bundle {
		b := host(evidence.Host{Provisioning: &evidence.Provisioning{CloudInit: "disabled"}})
		b.Files = files
		return b
	}
	status := func(of string, failed bool) *evidence.Bundle {
		return vm(evidence.Instance{Statuses: []evidence.Status{{Of: of, Code: "impaired", Failed: failed}}})
	}
	skipped := func(id string) *evidence.Bundle {
		b := logs("I0203 10:00:01.100000 1 nodemanager.go:351] Node has no cloud taint, skipping initialization")
		b.Objects = []evidence.Object{node("a", id)}
		return b
	}
	request := func(signer string) *evidence.Bundle {
		return objects(waitingClaim(), evidence.Object{Name: "csr-a", Created: ago(400), Request: &evidence.SigningRequest{Signer: signer}})
	}
	joinedAgo := func(seconds int) *evidence.Bundle {
		b := objects(waitingClaim())
		b.Files = journal(at(seconds, `"Attempting to register node"`), at(seconds, registeredLine))
		return b
	}
	starting := claim(cond("Registered", "True", "", ""), cond("Initialized", "Unknown", "", ""))
	starting.Taints = []string{"example.com/warming:NoSchedule"}
	config := func(threshold string) string {
		return "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nmaxPods: " + threshold
	}
	return map[string][2]*evidence.Bundle{
		"launch-condition": {objects(claim(cond("Launched", "Unknown", "Odd", "no luck"))),
			objects(claim(cond("Launched", "Unknown", "AwaitingReconciliation", "object is awaiting reconciliation")))},
		"instance-missing": {vm(evidence.Instance{Power: evidence.PowerMissing}), vm(evidence.Instance{})},
		"instance-stopped": {vm(evidence.Instance{Power: evidence.PowerStopped}), vm(evidence.Instance{Power: evidence.PowerStopped, Busy: true})},
		"status-check":     {status("check/instance", true), status("check/instance", false)},
		"agent-not-ready": {vm(evidence.Instance{Cloud: "azure", Agent: evidence.AgentNotReady}),
			vm(evidence.Instance{Cloud: "aws", Agent: evidence.AgentNotReady})},
		"disk-measured-full": {host(evidence.Host{Disks: []evidence.Disk{{Path: "/", InodesPercent: 100}}}),
			host(evidence.Host{Disks: []evidence.Disk{{Path: "/", UsedPercent: 90}}})},
		"script-exit-code":   {exited(4), exited(0)},
		"provisioning-state": {status("extension/CAPZ.Linux.Bootstrapping", true), status("extension/RunCommandLinux", true)},
		"runtime-unit-state": {unit("containerd", "failed", false), unit("containerd", "inactive", true)},
		"flag-removed":       {logs("Kubernetes v1.34.1", twoOldFlags), logs("Kubernetes v1.33.1", twoOldFlags)},
		"gate-removed": {logs("Kubernetes v1.34.1", "KUBELET_FLAGS=--feature-gates=CSIMigration=true"),
			logs("Kubernetes v1.34.1", "KUBELET_FLAGS=--feature-gates=RotateKubeletServerCertificate=true")},
		"label-in-settings": {logs("Kubernetes v1.34.1", "KUBELET_FLAGS=--node-labels=node-role.kubernetes.io/web="),
			logs("Kubernetes v1.34.1", "KUBELET_FLAGS=--node-labels=node.kubernetes.io/web=")},
		"field-in-settings": {logs("Kubernetes v1.34.1", config("many")), logs("Kubernetes v1.34.1", config("30"))},
		"binary-not-installed": {host(evidence.Host{KubeletMissing: true}),
			host(evidence.Host{KubeletMissing: true, Provisioning: &evidence.Provisioning{Running: true}})},
		"unit-inactive":       {unit("kubelet", "inactive", false), unit("kubelet", "inactive", true)},
		"unit-unloaded":       {stopped("masked", false), stopped("masked", true)},
		"unit-held":           {requires("failed", false), requires("failed", true)},
		"registration-off":    {host(evidence.Host{RegistrationOff: "--register-node"}), host(evidence.Host{})},
		"network-cut-off":     {confined("IPAddressDeny=any"), confined("IPAddressDeny=any\nIPAddressAllow=192.0.2.0/24")},
		"cloud-init-disabled": {withoutCloudInit(), withoutCloudInit(file("/var/log/user-data.log", "+ install agent /opt/bin"))},
		"probe-proxy":         {proxied(false), proxied(true)},
		"probe-dns":           {probe(6, 0), probe(0, 401)},
		"probe-connect":       {probe(0, 503), probe(0, 403)},
		"probe-untrusted":     {probe(60, 0), probe(0, 200)},
		"clock-measured":      {clock(-time.Hour), clock(-time.Minute)},
		"csr-object":          {request("kubernetes.io/kube-apiserver-client-kubelet"), request("kubernetes.io/kubelet-serving")},
		"duplicate-objects":   {objects(waitingClaim(), node("a", providerID), node("b", providerID)), objects(waitingClaim(), node("a", providerID))},
		"provider-id-objects": {objects(waitingClaim(), node("a", "")), objects(waitingClaim(), node("a", ""), node("b", providerID))},
		"never-initialized":   {skipped(""), skipped(providerID)},
		"joined-unmatched":    {joinedAgo(400), joinedAgo(20)},
		"cloud-taint-object": {objects(starting, node("a", providerID, "node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule")),
			objects(starting, node("a", providerID))},
		"unit-queued": {queued(true), queued(false)},
		"cluster-api-taint-object": {objects(starting, node("a", providerID, "node.cluster.x-k8s.io/uninitialized:NoSchedule")),
			objects(starting, node("a", providerID))},
		"startup-taint-object": {objects(starting, node("a", providerID, "example.com/warming=true:NoSchedule")),
			objects(starting, node("a", providerID, "dedicated=web:NoSchedule"))},
	}
}

func TestInspectingRules(t *testing.T) {
	data := inspected()
	for _, r := range rules.Builtin().Rules {
		if r.Inspect == "" {
			continue
		}
		t.Run(r.Name, func(t *testing.T) {
			example, lookAlike := data[r.Name][0], data[r.Name][1]
			if example == nil || lookAlike == nil {
				t.Fatal("a rule needs an example and a look-alike")
			}
			if f := builtin.Diagnose(example); f.Reason != r.Cause.Reason || f.Outlook.Unsettled || !fires(r, example) {
				t.Errorf("the example gives %s, %+v (%s), want a settled %s from this rule", f.Reason, f.Outlook, f.Message, r.Cause.Reason)
			}
			if f := builtin.Diagnose(lookAlike); f.Reason == r.Cause.Reason {
				t.Errorf("the look-alike gives %s: %s", f.Reason, f.Message)
			}
		})
	}
}
