package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/check"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/realkubelet"
)

// TestRealKubelet reads a running kubelet through the API server's proxy, and then its log.
func TestRealKubelet(t *testing.T) {
	realkubelet.Isolated(t, func(t *testing.T) {
		// The API server dials a node by its name, so the name is the node's address in the test's own network.
		const name = "192.0.2.10"
		plane := realkubelet.StartControlPlane(t)
		for _, c := range []struct {
			gates string
			want  []string
		}{
			{", ComponentFlagz: true", []string{"breaks node/192.0.2.10:0 InPlacePodVerticalScaling", "breaks node/192.0.2.10:0 --pod-infra-container-image 1.35"}},
			{"", []string{"breaks node/192.0.2.10:0 InPlacePodVerticalScaling", "gap the flags of node/192.0.2.10 (the nodes in no pool)"}},
		} {
			node := plane.NewNode(name)
			node.Credential = plane.NodeCredential(t, name)
			node.Files[realkubelet.KubeletConfig] += "featureGates: {InPlacePodVerticalScaling: false" + c.gates + "}\n"
			node.Flags = append(node.Flags, "--enable-server", "--anonymous-auth", "--authorization-mode=AlwaysAllow", "--pod-infra-container-image=pause:3.6")

			var live *check.Report
			options := check.Options{Version: kubelet.Version{Major: 1, Minor: 35}, Cluster: plane.Config}
			log := node.Run(t, func(log string) bool {
				if live == nil && strings.Contains(log, "Successfully registered node") {
					var err error
					live, err = check.Run(t.Context(), options)
					must(t, err)
				}
				return live != nil
			})
			if live == nil {
				t.Fatalf("the node did not register:\n%s", log)
			}
			if diff := cmp.Diff(c.want, summary(live)); diff != "" {
				t.Errorf("with gates %q (-want +got):\n%s\n%+v", c.gates, diff, live)
			}
			_, err := plane.Kubectl("delete", "node", name)
			must(t, err)

			logged, err := check.Run(t.Context(), check.Options{Version: options.Version, Paths: []string{"-"}, Stdin: strings.NewReader(log)})
			must(t, err)
			var names []string
			for _, finding := range logged.Findings {
				names = append(names, finding.Name)
			}
			if diff := cmp.Diff([]string{"--pod-infra-container-image", "InPlacePodVerticalScaling"}, names); diff != "" {
				t.Errorf("findings in the log with gates %q (-want +got):\n%s", c.gates, diff)
			}
		}
	})
}

// TestAgreesWithARunningKubelet covers the settings that kubelet refuses only once it has reached its runtime. Those that it
// refuses at once are compared in pkg/kubelet.
func TestAgreesWithARunningKubelet(t *testing.T) {
	realkubelet.Isolated(t, func(t *testing.T) {
		plane := realkubelet.StartControlPlane(t)
		const grace = "\nevictionSoftGracePeriod: {memory.available: 1m}"
		// Each setting has the words of kubelet's refusal, or none if the node registers.
		for i, c := range []struct{ setting, refusal string }{
			{"evictionSoft: {memory.available: 500Mi}", "grace period must be specified"},
			{"evictionSoft: {nodefs.available: 10%}" + grace, "grace period must be specified"},
			{"--eviction-soft=memory.available<500Mi", "grace period must be specified"},
			{"evictionSoftGracePeriod: {memory.available: '90'}", "missing unit"},
			{"evictionHard: {memory.free: 100Mi}", "unsupported eviction signal"},
			{"evictionHard: {memory.available: 100MB}", "quantities must match"},
			{"evictionHard: {memory.available: }", "quantities must match"},
			{"evictionHard: {memory.available: '0'}", "must be positive"},
			{"--eviction-hard=nodefs.available<110%", "must be <= 100%"},
			{"evictionMinimumReclaim: {nodefs.available: 0%}", "must be positive"},
			{"kubeReserved: {storage: 1Gi}", "cannot reserve"},
			{"--system-reserved=memory=1GB", "quantities must match"},
			{"kubeReserved: {cpu: '-1'}", "cannot be negative"},
			{"cpuManagerPolicy: static", "reserved CPU"},
			{"memoryManagerPolicy: static", "unknown policy"},
			{"memoryManagerPolicy: Static", "memory"},
			{"authorization: {mode: RBAC}", "unknown authorization mode"},
			{"configMapAndSecretChangeDetectionStrategy: Poll", "unknown configmap and secret manager mode"},
			{"--cloud-provider=none", "cloud provider"},
			{"--node-ip=192.0.2.10,192.0.2.11", "node-ip"},
			{"--node-ip=auto", ""},
			{"evictionSoft: {memory.available: 500Mi, nodefs.available: 0%}" + grace + "\ncpuManagerPolicy: static\n" +
				"evictionHard: {pid.available: 1.5%, allocatableMemory.available: 1Ki, containerfs.available: 1%, imagefs.available: 100%}\n" +
				"evictionMinimumReclaim: {memory.available: 0Mi}\nkubeReserved: {cpu: 100m, memory: '0', pid: '100', ephemeral-storage: 1Mi}", ""},
		} {
			node := plane.NewNode(fmt.Sprint("node-", i))
			node.Credential = plane.NodeCredential(t, node.Name)
			if strings.HasPrefix(c.setting, "--") {
				node.Flags = append(node.Flags, c.setting)
			} else {
				node.Files[realkubelet.KubeletConfig] += c.setting + "\n"
			}
			registered := func(log string) bool { return strings.Contains(log, "Successfully registered node") }
			log := node.Run(t, registered)
			if last := log[strings.LastIndexByte(strings.TrimSpace(log), '\n')+1:]; registered(log) != (c.refusal == "") || !strings.Contains(last, c.refusal) {
				t.Errorf("%q: want the refusal %q, and kubelet ended with %s", c.setting, c.refusal, last)
			}
			dir := t.TempDir()
			realkubelet.WriteFiles(t, dir, files{"config": node.Files[realkubelet.KubeletConfig], "flags": "KUBELET_ARGS=" + strings.Join(node.Flags, " ")})
			report, err := check.Run(t.Context(), check.Options{Version: kubelet.Version{Major: 1, Minor: 34}, Paths: []string{dir}})
			must(t, err)
			if (report.Verdict == check.Failed) != (c.refusal != "") || report.Verdict == check.Incomplete {
				t.Errorf("%q: the verdict is %s: %v", c.setting, report.Verdict, summary(report))
			}
		}
	})
}
