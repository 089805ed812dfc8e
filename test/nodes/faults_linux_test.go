package nodes

import (
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/realkubelet"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/realnode"
)

// A fault is one way to break a machine.
type fault struct {
	name  string
	apply func(*machine)
	// undated is whether no line with a time shows the fault. It then counts only once the node is five minutes old, so its uptime starts at four.
	undated bool
	// shows is in the node's logs once the fault has struck.
	shows string
	want  v1alpha1.Reason
	// names is the specific thing that the condition must quote.
	names string
}

// faults are in the order of booting. Those whose verdict takes longest come first.
func (s *stage) faults(t *testing.T) []fault {
	otherCA := realkubelet.NewAuthority(t)
	s.Network.AddName("firewalled."+realnode.Domain, realnode.Blackhole)
	s.Network.AddName("proxy."+realnode.Domain, realnode.Gateway)
	const unknownError = "enroll: error: all 40 seats of site westeurope-2 are taken"
	return []fault{
		{
			name: "unknown-error", undated: true, shows: unknownError, want: v1alpha1.ReasonUndetermined, names: unknownError,
			apply: func(m *machine) {
				m.Files["opt/enroll.sh"] = "echo '" + unknownError + "' >&2\nexit 3\n"
				m.BeforeJoin = "until sh /opt/enroll.sh; do sleep 5; done"
			},
		},

		{
			name: "api-name-unknown", undated: true, apply: waitsFor("private." + realnode.Domain), shows: "Could not resolve host",
			want: v1alpha1.ReasonAPIServerDNSFailed, names: "private." + realnode.Domain,
		},
		{
			name: "packets-dropped", undated: true, apply: waitsFor("firewalled." + realnode.Domain), shows: "curl: (28)",
			want: v1alpha1.ReasonAPIServerUnreachable, names: "firewalled." + realnode.Domain,
		},
		{
			name: "no-openssl", undated: true, shows: "Could not resolve host", want: v1alpha1.ReasonAPIServerDNSFailed, names: "openssl package",
			apply: func(m *machine) {
				waitsFor("private." + realnode.Domain)(m)
				m.NoOpenSSL, m.BeforeJoin = true, "rm /usr/bin/openssl\n"+m.BeforeJoin
			},
		},
		{
			// For five minutes, kubeadm tries again and prints nothing.
			name: "connection-refused", undated: true, apply: func(m *machine) { m.Endpoint = realnode.APIName + ":8443" }, shows: "Running pre-flight checks",
			want: v1alpha1.ReasonAPIServerUnreachable, names: realnode.APIName,
		},
		{
			name: "dead-proxy", apply: kubeletUnit("Environment=HTTPS_PROXY=http://proxy." + realnode.Domain + ":3128"), shows: "proxyconnect",
			want: v1alpha1.ReasonProxyMisconfigured, names: "3128",
		},
		{
			name: "csr-never-approved", apply: func(m *machine) { m.Token = realkubelet.UnapprovedToken }, shows: "system:anonymous",
			want: v1alpha1.ReasonCSRNotApproved,
		},
		{
			name: "bad-token", apply: func(m *machine) { m.Token, m.DiscoveryTimeout = "absent.0123456789abcdef", "20s" }, shows: "JWS signature",
			want: v1alpha1.ReasonBootstrapTokenInvalid,
		},
		{
			name: "wrong-ca", apply: func(m *machine) { m.CAHash = caHash(otherCA) }, shows: "none of the public keys",
			want: v1alpha1.ReasonAPIServerCertificateUntrusted,
		},
		{
			name: "admission-refusal", apply: kubeletFlag("--node-labels=tier=shared"), shows: "needs a team label",
			want: v1alpha1.ReasonAdmissionWebhookDenied, names: "require-team",
		},

		{
			name: "pre-start-fails", shows: "/mnt/data is not a mountpoint", want: v1alpha1.ReasonKubeletNotStarted,
			apply: func(m *machine) {
				m.Files["mnt/data/.keep"] = ""
				kubeletUnit("ExecStartPre=/bin/mountpoint /mnt/data")(m)
			},
		},
		{
			name: "containerd-config", shows: "failed to load TOML", want: v1alpha1.ReasonContainerRuntimeUnavailable, names: "config.toml",
			apply: file(realnode.ContainerdConfig, "version = 2\n[plugins.\"io.containerd.grpc.v1.cri\".registry\n"),
		},
		{
			name: "corrupt-checkpoint", apply: file("var/lib/kubelet/cpu_manager_state", `{"policyName":"none","defaultCpuSet":"","checksum":1}`),
			shows: "checkpoint is corrupted", want: v1alpha1.ReasonKubeletStateCorrupt, names: "cpu_manager_state",
		},
		{
			name: "kubelet-crash", apply: kubeletUnit("Environment=GOMEMLIMIT=1G"), shows: "malformed GOMEMLIMIT",
			want: v1alpha1.ReasonKubeletCrashed, names: "GOMEMLIMIT",
		},
		{
			name: "removed-flag", apply: kubeletFlag("--container-runtime=remote"), shows: "unknown flag",
			want: v1alpha1.ReasonKubeletFlagUnknown, names: "--container-runtime",
		},
		{
			name: "removed-gate", apply: kubeletFlag("--feature-gates=PodSecurity=true"), shows: "unrecognized feature gate",
			want: v1alpha1.ReasonKubeletFeatureGateUnknown, names: "PodSecurity",
		},
		{
			name: "reserved-label", apply: kubeletFlag("--node-labels=node-role.kubernetes.io/worker="), shows: "unknown 'kubernetes.io' or 'k8s.io' labels",
			want: v1alpha1.ReasonKubeletNodeLabelRejected, names: "node-role.kubernetes.io/worker",
		},
		{
			name: "config-value", shows: "must be between 0 and 100", want: v1alpha1.ReasonKubeletConfigInvalid, names: "imageGCHighThresholdPercent",
			apply: func(m *machine) {
				m.Files["etc/kubelet.conf.d/gc.conf"] = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nimageGCHighThresholdPercent: 150\n"
				kubeletFlag("--config-dir=/etc/kubelet.conf.d")(m)
			},
		},
		{
			name: "swap", apply: file(realkubelet.Proc+"swaps", "Filename\tType\tSize\tUsed\tPriority\n/swapfile\tfile\t1048572\t0\t-2\n"),
			shows: "with swap on is not supported", want: v1alpha1.ReasonSwapEnabled,
		},

		{
			// The list of packages puts the error in the middle of the log.
			name: "unbound-variable", apply: beforeJoin("trap 'dpkg-query --show' EXIT\n" + `echo "max pods: $MAX_PODS"`), shows: gaveUp,
			want: v1alpha1.ReasonBootstrapScriptFailed, names: "MAX_PODS",
		},
		{
			// Nothing marks the argument as a secret, and it is on the line before the error.
			name: "secret-argument", apply: beforeJoin(`register-agent westeurope "$AGENT_API_TOKEN"`), shows: gaveUp,
			want: v1alpha1.ReasonBootstrapScriptFailed, names: "register-agent",
		},
		{
			name: "corrupt-download", apply: func(m *machine) { m.Archive = "filtered.tgz" }, shows: "not in gzip format",
			want: v1alpha1.ReasonArtifactDownloadFailed, names: "gzip",
		},
		{
			name: "preflight-check", apply: file("etc/kubernetes/pki/ca.crt", string(s.CA.PEM)), shows: "ca.crt already exists",
			want: v1alpha1.ReasonKubeadmPreflightFailed, names: "ca.crt",
		},
	}
}

func file(path, content string) func(*machine) { return func(m *machine) { m.Files[path] = content } }

func kubeletFlag(flag string) func(*machine) {
	return file("etc/default/kubelet", "KUBELET_EXTRA_ARGS="+flag+"\n")
}

func kubeletUnit(setting string) func(*machine) {
	return file(realnode.KubeletDropIns+"20-site.conf", "[Service]\n"+setting+"\n")
}

func beforeJoin(script string) func(*machine) { return func(m *machine) { m.BeforeJoin = script } }

// waitsFor makes a machine that tries its API server, by this name, until it answers.
func waitsFor(name string) func(*machine) {
	return func(m *machine) {
		m.Endpoint = name + ":" + realnode.APIPort
		m.BeforeJoin = "until curl -sSk --connect-timeout 5 -o /dev/null https://" + m.Endpoint + "/healthz; do sleep 3; done"
	}
}
