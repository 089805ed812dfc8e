//go:build linux

package kubelet_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/check"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet/internal/dryrun"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet/internal/tables"
)

var unbatched = flag.Bool("unbatched", false, "give the real kubelets every setting in a run of its own")

// trial is one way to start kubelet.
type trial struct {
	args []string
	// config is the body of a KubeletConfiguration.
	config string
	// culprit must be in a refusal, to show that it is about this trial.
	culprit string
	// batch names the trials that may share a run. Empty means none.
	batch string
}

// TestAgreesWithRealKubelets holds that check fails exactly when the real kubelet refuses.
func TestAgreesWithRealKubelets(t *testing.T) {
	dir := os.Getenv("KUBELET_BINARIES")
	if dir == "" || testing.Short() {
		t.Skip("not compared with real kubelets: run without -short, with KUBELET_BINARIES naming a folder of <version>/bin/kubelet")
	}
	paths, err := filepath.Glob(filepath.Join(dir, "*", "bin", "kubelet"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("%s holds no <version>/bin/kubelet", dir)
	}
	for _, path := range paths {
		release := filepath.Base(filepath.Dir(filepath.Dir(path)))
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			version, err := kubelet.ParseVersion(release)
			if err != nil {
				t.Fatal(err)
			}
			if version.Minor < 25 {
				t.Skip("not compared: before 1.25 kubelet leaves malformed labels for the API server to refuse")
			}
			c := comparison{T: t, version: version, kubelet: dryrun.Kubelet{Path: path, Dir: t.TempDir()}}
			if _, err := c.kubelet.Run(); errors.Is(err, os.ErrPermission) {
				t.Skipf("not compared with this kubelet, for want of a network namespace: %v", err)
			}
			c.compare(slices.Concat(flagTrials(version.Minor), gateTrials(version.Minor), valueTrials()))
		})
	}
}

type comparison struct {
	*testing.T
	version kubelet.Version
	kubelet dryrun.Kubelet
}

func (c comparison) compare(trials []trial) {
	batches := map[string][]trial{}
	refused := 0
	for _, t := range trials {
		switch {
		case c.checkFails(t):
			refused++
			if result := c.start(t); result.Accepted {
				c.Errorf("check fails on %q %q, which kubelet accepts", t.args, t.config)
			} else if !strings.Contains(result.Output, t.culprit) {
				c.Errorf("kubelet refuses %q %q for another reason: %s", t.args, t.config, result.LastLine())
			}
		case t.batch == "" || *unbatched:
			c.expectAccepted([]trial{t})
		default:
			batches[t.batch] = append(batches[t.batch], t)
		}
	}
	for _, batch := range batches {
		c.expectAccepted(batch)
	}
	c.Logf("%d trials, %d of them refused", len(trials), refused)
}

// expectAccepted halves a refused batch until it has the trials to blame.
func (c comparison) expectAccepted(batch []trial) {
	all := trial{config: batch[0].config}
	for _, t := range batch {
		all.args = append(all.args, t.args...)
	}
	switch result := c.start(all); {
	case result.Accepted:
	case len(batch) == 1:
		c.Errorf("check passes %q %q, which kubelet refuses: %s", all.args, all.config, result.LastLine())
	default:
		c.expectAccepted(batch[:len(batch)/2])
		c.expectAccepted(batch[len(batch)/2:])
	}
}

func (c comparison) writeConfig(t trial) string {
	path := filepath.Join(c.kubelet.Dir, "config.yaml")
	text := "kind: KubeletConfiguration\n" + t.config + "\n"
	if !strings.Contains(text, "apiVersion") {
		text += "apiVersion: kubelet.config.k8s.io/v1beta1\n"
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		c.Fatal(err)
	}
	return path
}

func (c comparison) checkFails(t trial) bool {
	options := check.Options{Version: c.version, Paths: []string{"-"}, Stdin: strings.NewReader("KUBELET_FLAGS=" + strings.Join(t.args, " "))}
	if t.config != "" {
		options.Paths = append(options.Paths, c.writeConfig(t))
	}
	report, err := check.Run(c.Context(), options)
	if err != nil || report.Checked.Settings == 0 {
		c.Fatalf("checking %q %q: report %+v, error %v", t.args, t.config, report, err)
	}
	return report.Verdict == check.Failed
}

func (c comparison) start(t trial) dryrun.Result {
	if t.config != "" {
		t.args = append(slices.Clone(t.args), "--config="+c.writeConfig(t))
	}
	result, err := c.kubelet.Run(t.args...)
	if err != nil {
		c.Fatal(err)
	}
	return result
}

// samples are values for the flags that do not take the default that they print.
var samples = map[string]string{
	"v": "0", "version": "true", "help": "true", "exit-on-lock-contention": "true", "enforce-node-allocatable": "pods",
	"register-with-taints": "a=b:NoSchedule", "reserved-memory": "0:memory=1Gi", "log-backtrace-at": "a.go:1",
	"cpu-manager-policy-options": "full-pcpus-only=true", "topology-manager-policy-options": "prefer-closest-numa-nodes=true",
}

func flagTrials(minor int) []trial {
	var trials []trial
	rows := tables.Embedded().Rows[tables.Flag]
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		entry, ok := rows[name][minor]
		if !ok {
			entry = rows[name][rows[name].Last()]
		}
		value, ok := samples[name]
		if !ok {
			value = strings.Trim(entry.Default, "[]")
		}
		t := trial{args: []string{"--" + name + "=" + value}, culprit: "--" + name, batch: "flags"}
		if name == "help" || name == "version" {
			t.batch = "" // These end kubelet before it has validated the others.
		}
		trials = append(trials, t)
	}
	return trials
}

func gateTrials(minor int) []trial {
	var trials []trial
	rows := tables.Embedded().Rows[tables.Gate]
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		_, present := rows[name][minor]
		for _, value := range []string{"true", "false"} {
			t := trial{args: []string{fmt.Sprintf("--feature-gates=%s=%s", name, value)}, culprit: name, batch: "gates " + value}
			switch {
			case name == "AllAlpha", name == "AllBeta":
				t.culprit, t.batch = "invalid configuration", ""
			case name == "KubeletEnsureSecretPulledImages" && present:
				t.culprit = "imagePullCredentialsVerificationPolicy"
			}
			// An absent gate is refused before its value is looked at.
			if present || value == "true" || *unbatched {
				trials = append(trials, t)
			}
		}
	}
	return trials
}

func valueTrials() []trial {
	var trials []trial
	for args, culprit := range map[string]string{
		"--no-such-flag=1": "no-such-flag", "--feature-gates=NoSuchGate=true": "NoSuchGate", "--feature-gates=MemoryQoS=maybe": "MemoryQoS",
		"--max_pods 3": "", "--max-pods=many": "max-pods", "--max-pods=-1": "maxPods", "--fail-swap-on=no": "fail-swap-on",
		"--fail-swap-on false": "false", "--sync-frequency=60": "sync-frequency", "--hairpin-mode=x": "hairpin", "--port=70000": "port",
		"--topology-manager-policy=x": "topology", "--topology-manager-scope=x": "topology", "--image-gc-high-threshold=101": "imageGCHigh",
		"--image-gc-high-threshold=70 --image-gc-low-threshold=75": "imageGCLow", "--oom-score-adj=-1001": "oomScoreAdj",
		"--node-labels=node-role.kubernetes.io/worker=": "node-role", "--node-labels=a.k8s.io/b=c": "k8s.io", "--node-labels=a=b/c": "b/c",
		"--node-labels=a/b/c=d": "a/b/c", "--node-labels=worker": "worker", "--node-labels=node-restriction.kubernetes.io/a=b": "node-restriction",
		"--node-labels=x.node.kubernetes.io/a=b,kubelet.kubernetes.io/a=,topology.kubernetes.io/zone=a,notkubernetes.io/a=b,kubernetes.io=a": "",

		"--image-gc-high-threshold=80": "imageGCLow", "--image-gc-low-threshold=85": "imageGCLow", "--image-gc-low-threshold=84": "",
		"--max-open-files=-1": "maxOpenFiles", "--node-status-max-images=-2": "nodeStatusMaxImages", "--logging-format=yaml": "format",
		"--register-with-taints=a=b": "taint", "--register-with-taints=a=b:Never": "taint", "--register-with-taints=a/b/c:NoSchedule": "taint",
		"--register-with-taints=a": "taint", "--register-with-taints=b:NoExecute,c=d:NoSchedule,e=:PreferNoSchedule": "", "--eviction-hard=memory.available=1Gi": "eviction-hard",
		"--kube-reserved=cpu": "kube-reserved", "--reserved-cpus=a": "reservedSystemCPUs", "--reserved-cpus=0 --kube-reserved-cgroup=/a": "reservedSystemCPUs",
		"--system-cgroups=/a": "systemCgroups", "--system-cgroups=/a --cgroup-root=/": "", "--cgroups-per-qos=false": "cgroupsPerQOS",
		"--cgroups-per-qos=false --enforce-node-allocatable=": "", "--enforce-node-allocatable=pod": "enforceNodeAllocatable",
		"--enforce-node-allocatable=pods,kube-reserved": "kubeReservedCgroup", "--enforce-node-allocatable=none,pods": "enforceNodeAllocatable",
		"--enforce-node-allocatable=pods,system-reserved --system-reserved-cgroup=/a": "", "--cpu-cfs-quota-period=50ms": "cpuCFSQuotaPeriod",
		"--cpu-cfs-quota-period=50ms --feature-gates=CustomCPUCFSQuotaPeriod=true": "", "--tls-min-version=1.2": "tls version", "--runonce": "runOnce",
		"--cpu-cfs-quota-period=2s --feature-gates=CustomCPUCFSQuotaPeriod=true": "cpuCFSQuotaPeriod", "--tls-cipher-suites=TLS_RSA_WITH_ROT13": "ROT13",
		"--tls-min-version=VersionTLS12 --tls-cipher-suites=TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305,TLS_RSA_WITH_AES_128_GCM_SHA256": "",
		"--rotate-server-certificates --feature-gates=RotateKubeletServerCertificate=false":                                       "serverTLSBootstrap",
	} {
		trials = append(trials, trial{args: strings.Fields(args), culprit: culprit})
	}
	for config, culprit := range map[string]string{
		"noSuchField: 1": "", "MaxPods: many": "", "maxPods: '3'": "maxPods", "maxPods: 3.0": "", "maxPods: 3.5": "maxPods", "maxPods:": "",
		"failSwapOn: off": "", "failSwapOn: 'false'": "failSwapOn", "syncFrequency: 60": "syncFrequency", "syncFrequency: '60'": "duration",
		"clusterDNS: 10.0.0.10": "clusterDNS", "kubeReserved: {cpu: 1}": "kubeReserved", "kubeReserved: {cpu: '1'}": "",
		"authentication: {anonymous: false}": "anonymous", "registerWithTaints: [a=b:NoSchedule]": "registerWithTaints",
		"featureGates: {MemoryQoS: 'true'}": "featureGates", "featureGates: {NoSuchGate: true}": "NoSuchGate",
		"featureGates: {SidecarContainers: false}": "SidecarContainers", "featureGates: {KubeletCrashLoopBackOffMax: true}": "KubeletCrashLoopBackOffMax",
		"featureGates: {KubeletEnsureSecretPulledImages: true}": "KubeletEnsureSecretPulledImages", "port: 0": "",
		"apiVersion: kubelet.config.k8s.io/v1": "KubeletConfiguration", "mergeDefaultEvictionSettings: 3": "mergeDefault",
		"memorySwap: {swapBehavior: UnlimitedSwap}\nfeatureGates: {NodeSwap: true}": "swapBehavior",

		"nodeLeaseDurationSeconds: -1": "nodeLease", "nodeLeaseDurationSeconds: 0": "", "iptablesDropBit: 32": "iptablesDropBit",
		"maxParallelImagePulls: 0": "maxParallel", "maxParallelImagePulls: 5": "", "maxParallelImagePulls: 5\nserializeImagePulls: true": "maxParallel",
		"containerLogMaxWorkers: 0": "containerLogMaxWorkers", "containerLogMonitorInterval: 2s": "containerLogMonitorInterval",
		"memoryThrottlingFactor: 1.5": "memoryThrottlingFactor", "tracing: {samplingRatePerMillion: 1000001}": "sampling",
		"imageMaximumGCAge: 1m": "imageMaximumGCAge", "imageMaximumGCAge: -1h": "imageMaximumGCAge", "imageMaximumGCAge: 1m\nimageMinimumGCAge: 30s": "",
		"shutdownGracePeriod: 500ms": "shutdownGracePeriod", "shutdownGracePeriodCriticalPods: 10s": "shutdownGracePeriod",
		"shutdownGracePeriod: 30s\nshutdownGracePeriodCriticalPods: 30s": "", "shutdownGracePeriod: 0s\nshutdownGracePeriodCriticalPods: 0s": "",
		"shutdownGracePeriod: 30s\nshutdownGracePeriodByPodPriority: [{priority: 0, shutdownGracePeriodSeconds: 1}]": "shutdownGracePeriod",
		"shutdownGracePeriod: 30s\nfeatureGates: {GracefulNodeShutdown: false}":                                      "GracefulNodeShutdown", "enableSystemLogQuery: true": "NodeLogQuery",
		"crashLoopBackOff: {maxContainerRestartPeriod: 5s}": "CrashLoopBackOff", "imagePullCredentialsVerificationPolicy: AlwaysVerify": "imagePullCredentials",
		"memorySwap: {swapBehavior: Some}": "swapBehavior", "memorySwap: {swapBehavior: LimitedSwap}": "", "cgroupsPerQOS: false": "cgroupsPerQOS",
		"cgroupsPerQOS: false\nenforceNodeAllocatable: []": "", "registerWithTaints: [{key: a, effect: Never}]": "taint",
		"registerWithTaints: [{key: a/b/c, effect: NoSchedule}]": "taint", "registerWithTaints: [{key: a, value: b/c, effect: NoSchedule}]": "taint",
		"registerWithTaints: [{key: a, value: '', effect: NoSchedule}]": "",
	} {
		trials = append(trials, trial{config: config, culprit: culprit})
	}
	return trials
}
