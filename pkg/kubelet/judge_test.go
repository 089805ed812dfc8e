package kubelet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestJudge(t *testing.T) {
	const config = "\n---\nkind: KubeletConfiguration\n"
	for _, c := range []struct {
		minor      int
		flags      string
		want, hint string
	}{
		{35, "--pod-infra-container-image=a", "breaks --pod-infra-container-image was removed in 1.35", "sandbox_image"},
		{34, "--pod-infra-container-image=a", "deprecated --pod-infra-container-image still works, and is removed in 1.35", ""},
		{99, "--containerd=a", "breaks --containerd was removed in 1.37", "cAdvisor"},
		{30, "--network-plugin=cni", "breaks --network-plugin was removed in 1.24", "CNI"},
		{30, "--fail-cgroupv1", "breaks --fail-cgroupv1 does not exist before 1.31", ""},
		{35, "--maximum-dead-containers=1", "deprecated --maximum-dead-containers is deprecated", "evictionHard"},
		{35, "--max-pod=1", fmt.Sprintf("unknown --max-pod is unknown to kubelet %s to %s", Oldest(), Newest()), "--max-pods?"},
		{35, "--max-pods=$N --port=__PORT__ --event-qps=%d --windows-service --node-labels=a=${B}", "", ""},
		{35, `--eviction-hard=memory.available\<1Gi --eviction-soft=nodefs.available\u003c1Gi`, "", ""},
		{22, "--nonsense", "", ""},
		{30, "--cloud-provider=azure", "breaks --cloud-provider does not take azure from 1.30", "external"},
		{30, "--cloud-provider=gce", "deprecated --cloud-provider does not take gce from 1.31", "external"},
		{35, "--cpu-manager-policy=Static", "breaks --cpu-manager-policy must be one of none, static", ""},
		{35, "--container-log-max-size=50MB", "breaks --container-log-max-size must be a quantity, such as 50Mi", ""},
		{35, "--container-log-max-files=1", "breaks --container-log-max-files must be from 2 to 2147483647", ""},
		{35, "--allowed-unsafe-sysctls=net.*,vm.*", "breaks --allowed-unsafe-sysctls names a sysctl that is not namespaced", "on the node"},
		{35, "--allowed-unsafe-sysctls=kernel.msg*,net/core/somaxconn,fs.mqueue.*,$MORE --container-log-max-size=1G", "", ""},

		{30, "--feature-gates=KubeletCredentialProviders=true", "breaks KubeletCredentialProviders was removed in 1.28", "always on"},
		{34, "--feature-gates=SidecarContainers=false", "breaks SidecarContainers is locked to true since 1.33", ""},
		{34, "--feature-gates=ClusterTrustBundleProjection=true", "", ""},
		{35, "--feature-gates=ClusterTrustBundleProjection=true", "breaks ClusterTrustBundleProjection is on, and needs gates that are off: ClusterTrustBundle", ""},
		{35, "--feature-gates=ClusterTrustBundleProjection=true" + config + "featureGates: {ClusterTrustBundle: true}", "", ""},
		{35, "--feature-gates=GracefulNodeShutdown=false,WindowsGracefulNodeShutdown=false",
			"breaks GracefulNodeShutdown is off, and is needed by gates that are on: GracefulNodeShutdownBasedOnPodPriority", ""},

		{35, config + "maxpods: 3", fmt.Sprintf("ignored maxpods is unknown to kubelet %s to %s, so kubelet ignores it", Oldest(), Newest()), "maxPods?"},
		{31, config + "crashLoopBackOff: {maxContainerRestartPeriod: 5s}", "ignored crashLoopBackOff does not exist before 1.32, so kubelet ignores it", ""},
		{35, config + "kubeReserved: {cpu: 1}", "breaks kubeReserved[cpu] must be a string", "quotes"},
		{35, config + "maxPods: ${PODS}\nclusterDNS: {{ .DNS }}", "", ""},
	} {
		var got []string
		for _, p := range Judge(Scan("file", strings.Split("KUBELET_FLAGS="+c.flags, "\n")), Version{1, c.minor}) {
			got = append(got, fmt.Sprintf("%s %s %s", p.Severity, p.Name, p.Message))
			if !strings.Contains(p.Replacement, c.hint) {
				t.Errorf("1.%d, %q: the replacement %q lacks %q", c.minor, c.flags, p.Replacement, c.hint)
			}
		}
		if diff := cmp.Diff(c.want, strings.Join(got, "; ")); diff != "" {
			t.Errorf("1.%d, %q (-want +got):\n%s", c.minor, c.flags, diff)
		}
	}
}

func TestParseVersion(t *testing.T) {
	for text, want := range map[string]string{
		"1.35": "1.35", "v1.35.0": "1.35", "Kubernetes v1.33.4-eks-a1b2c3\n": "1.33", "1.30+": "1.30", "v1.36.0-rc.1+k3s1": "1.36",
		"": "", "35": "", "1,35": "", "latest": "", "1.35.0.1": "",
	} {
		if got, err := ParseVersion(text); got.String() != want || (err == nil) != (want != "") {
			t.Errorf("ParseVersion(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestRemovedIn(t *testing.T) {
	for name, want := range map[string]string{"--cloud-config": "1.34", "log_dir": "1.26", "--max-pods": "", "--nonsense": ""} {
		if got, ok := RemovedIn(Flag, name); got.String() != want || ok != (want != "") {
			t.Errorf("RemovedIn(%q) = %q, %v; want %q", name, got, ok, want)
		}
	}
}
