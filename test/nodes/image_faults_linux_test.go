package nodes

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/realkubelet"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/realnode"
)

// imageFaults are a sample of what goes wrong when a site builds its own image, or copies settings that were written for another.
func (s *stage) imageFaults(t *testing.T) []fault {
	const (
		releasesPort   = ":9006"
		repository     = "nexus." + realnode.Domain
		repositoryPort = ":9007"
		plainProxy     = realnode.Gateway + ":9008"
		builderName    = "packer-builder"

		criSection = "version = 2\n[plugins.\"io.containerd.grpc.v1.cri\"]\nsandbox_image = \"registry.cluster.test/pause:3.10.1\"\n"
		snapshots  = "[plugins.\"io.containerd.grpc.v1.cri\".containerd]\nsnapshotter = \"native\"\n"
		registries = `[plugins."io.containerd.grpc.v1.cri".registry]
config_path = "/etc/containerd/certs.d"
[plugins."io.containerd.grpc.v1.cri".registry.mirrors."docker.io"]
endpoint = ["https://registry.cluster.test"]
`
		upgrader = `#!/usr/bin/python3
import fcntl, signal
lock = open('/var/lib/dpkg/lock-frontend', 'w')
fcntl.lockf(lock, fcntl.LOCK_EX)
open('/run/upgrade.started', 'w').close()
signal.pause()
`
		upgraderUnit = `[Unit]
Before=cloud-final.service
[Service]
ExecStartPre=/bin/chmod +x /usr/bin/unattended-upgrade
ExecStart=/usr/bin/unattended-upgrade
ExecStartPost=/bin/sh -c 'until [ -e /run/upgrade.started ]; do sleep 1; done'
`
	)
	arm64Header := "\x7fELF\x02\x01\x01" + strings.Repeat("\x00", 9) + "\x02\x00\xb7\x00\x01" + strings.Repeat("\x00", 43)

	serve(t, listen(t, realnode.Gateway+releasesPort), answers(http.StatusNotFound))
	serve(t, listen(t, plainProxy), http.HandlerFunc(tunnelToAPIServer))
	certificate, err := tls.X509KeyPair(realkubelet.NewAuthority(t).Issue(t, x509.Certificate{DNSNames: []string{repository}}))
	must(t, err)
	serve(t, tls.NewListener(listen(t, realnode.Gateway+repositoryPort), &tls.Config{Certificates: []tls.Certificate{certificate}}), answers(http.StatusOK))
	s.Network.AddName(repository, realnode.Gateway)
	s.keepReadyNode(t, builderName)

	startsAtBoot := func(name, unit string) func(*machine) {
		return all(file("etc/systemd/system/"+name+".service", unit),
			file("etc/systemd/system/multi-user.target.d/"+name+".conf", "[Unit]\nWants="+name+".service\n"))
	}
	// The test waits for the secret, which user data that never runs cannot print.
	logsSecret := func(m *machine) {
		m.Files["opt/telemetry.sh"] = "set -x\nexport AGENT_API_TOKEN=" + m.Secret + "\nexec sleep 86400\n"
		startsAtBoot("telemetry", "[Service]\nExecStart=/bin/sh /opt/telemetry.sh\n")(m)
	}
	return []fault{
		{
			// The image was taken without cloud-init clean, and its copies keep the instance ID, so user data counts as done.
			name: "image-not-cleaned", undated: true, shows: "/var/lib/kubelet/config.yaml", want: v1alpha1.ReasonKubeletFileMissing, names: "/var/lib/cloud",
			apply: all(logsSecret, func(m *machine) {
				m.Files["var/lib/cloud/data/instance-id"] = m.Name + "\n"
				m.Files["var/lib/cloud/instances/"+m.Name+"/sem/config_scripts_user"] = "812: 1735689600.0\n"
			}),
		},
		{
			// The colon makes the first command a map, and then none runs.
			name: "colon-in-runcmd", undated: true, shows: "Running module runcmd", want: v1alpha1.ReasonUserDataInvalid, names: "runcmd",
			apply: all(logsSecret, file("var/lib/cloud/seed/nocloud/user-data",
				"#cloud-config\nruncmd:\n  - echo Step 1: joining the cluster\n  - kubeadm join --config /etc/kubeadm.yaml\n")),
		},
		{
			// The image has no systemd-resolved to write the link's target.
			name: "resolv-conf-dangling", undated: true, shows: joining, want: v1alpha1.ReasonAPIServerDNSFailed, names: "/etc/resolv.conf",
			apply: beforeJoin("ln -sf /run/systemd/resolve/stub-resolv.conf /etc/resolv.conf"),
		},
		{
			// The proxy works, but speaks plain HTTP.
			name: "proxy-scheme-https", apply: kubeletUnit("Environment=HTTPS_PROXY=https://" + plainProxy), shows: "proxyconnect",
			want: v1alpha1.ReasonProxyMisconfigured, names: plainProxy,
		},

		{
			// The setting that was meant is SystemdCgroup, among runc's options.
			// Or CgroupMisconfigured.
			name: "legacy-systemd-cgroup", apply: file(realnode.ContainerdConfig, criSection+"systemd_cgroup = true\n"+snapshots), shows: joining,
			want: v1alpha1.ReasonContainerRuntimeUnavailable, names: "systemd_cgroup",
		},
		{
			name: "mirrors-beside-config-path", apply: file(realnode.ContainerdConfig, criSection+snapshots+registries), shows: joining,
			want: v1alpha1.ReasonContainerRuntimeUnavailable, names: "config_path",
		},
		{
			// The path is that of containerd's own archive, and the image has the distribution's package.
			name: "containerd-path-wrong", shows: joining, want: v1alpha1.ReasonContainerRuntimeUnavailable, names: "/usr/local/bin/containerd",
			apply: file("etc/systemd/system/containerd.service.d/override.conf", "[Service]\nExecStart=\nExecStart=/usr/local/bin/containerd --log-level=info\n"),
		},

		{
			// Or KubeletFileMissing.
			name: "log-folder-absent", apply: kubeletUnit("StandardOutput=append:/var/log/kubernetes/kubelet.log"), shows: "209/STDOUT",
			want: v1alpha1.ReasonKubeletNotStarted, names: "/var/log/kubernetes",
		},
		{
			// The flag comes from a hardening guide, without the settings that go with it.
			name: "kernel-defaults-protected", shows: waiting, want: v1alpha1.ReasonKernelTunableMismatch, names: "overcommit_memory",
			apply: all(kubeletFlag("--protect-kernel-defaults=true"), file(realkubelet.Proc+"sys/vm/overcommit_memory", "0\n")),
		},
		{
			// The path is the one on AKS's images.
			name: "client-ca-elsewhere", apply: kubeletFlag("--client-ca-file=/etc/kubernetes/certs/ca.crt"), shows: waiting,
			want: v1alpha1.ReasonKubeletFileMissing, names: "/etc/kubernetes/certs/ca.crt",
		},
		{
			// EKS's API spells the effect this way.
			name: "taint-effect-spelling", apply: kubeletFlag("--register-with-taints=dedicated=batch:NO_SCHEDULE"), shows: waiting,
			want: v1alpha1.ReasonKubeletConfigInvalid, names: "NO_SCHEDULE",
		},
		{
			name: "space-in-labels", apply: kubeletFlag("--node-labels=team=data, env=prod"), shows: waiting,
			want: v1alpha1.ReasonKubeletConfigInvalid, names: "env=prod",
		},

		{
			// Every copy of the image has this name, and another has joined under it.
			name: "hostname-in-image", shows: gaveUp, want: v1alpha1.ReasonDuplicateNode, names: builderName,
			apply: all(file("etc/hostname", builderName+"\n"), file("etc/hosts", "127.0.0.1 localhost\n127.0.1.1 "+builderName+"\n"),
				file("etc/cloud/cloud.cfg.d/99-hostname.cfg", "preserve_hostname: true\n")),
		},
		{
			// cloud-init fills this in only in user data that is marked as a template.
			name: "jinja-not-rendered", shows: gaveUp, want: v1alpha1.ReasonUserDataInvalid, names: "ds.meta_data.local_hostname",
			apply: all(file("opt/node-name.sed", `s/^nodeRegistration:$/&\n  name: '{{ ds.meta_data.local_hostname }}'/`+"\n"),
				beforeJoin("sed -i -f /opt/node-name.sed /run/kubeadm/kubeadm-join-config.yaml")),
		},
		{
			name: "endpoint-with-scheme", apply: func(m *machine) { m.Endpoint = "https://" + realnode.Endpoint }, shows: gaveUp,
			want: v1alpha1.ReasonUserDataInvalid, names: "apiServerEndpoint",
		},
		{
			name: "bash-script-under-sh", shows: gaveUp, want: v1alpha1.ReasonBootstrapScriptFailed, names: "/opt/configure-node.sh",
			apply: all(file("opt/configure-node.sh", "#!/bin/bash\nset -euo pipefail\nmkdir -p /var/log/site\n"), beforeJoin("sh /opt/configure-node.sh")),
		},
		{
			// The program that holds the lock is not named.
			name: "dpkg-lock-held", shows: gaveUp, want: v1alpha1.ReasonBootstrapScriptFailed, names: "frontend lock",
			apply: all(file("usr/bin/unattended-upgrade", upgrader), startsAtBoot("unattended-upgrades", upgraderUnit), beforeJoin("dpkg --configure -a")),
		},
		{
			name: "wrong-architecture", shows: gaveUp, want: v1alpha1.ReasonBootstrapScriptFailed, names: "/usr/local/bin/yq",
			apply: all(file("usr/local/bin/yq", arm64Header),
				beforeJoin("chmod +x /usr/local/bin/*\nyq -i '.nodeRegistration.imagePullPolicy = \"Never\"' /run/kubeadm/kubeadm-join-config.yaml")),
		},
		{
			// The tool's version was taken to be the cluster's, and there is no such release. A URL's path is masked, since it may be a secret.
			name: "release-not-found", shows: gaveUp, want: v1alpha1.ReasonArtifactDownloadFailed, names: artifactsName + releasesPort,
			apply: beforeJoin("curl -fsSL --retry 3 -o /tmp/tools.tgz http://" + artifactsName + releasesPort + "/cri-tools/crictl-v1.34.3-linux-amd64.tar.gz"),
		},
		{
			// The image lacks the site's own certificate authority.
			name: "repository-ca-absent", shows: gaveUp, want: v1alpha1.ReasonOutboundConnectivityFailed, names: repository,
			apply: beforeJoin("curl -fsSL -o /tmp/node-tools.tgz https://" + repository + repositoryPort + "/repository/raw/node-tools.tgz"),
		},
	}
}

// keepReadyNode makes a Node that has no machine, and reports it Ready until the test ends.
func (s *stage) keepReadyNode(t *testing.T, name string) {
	object := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	must(t, s.Client.Create(t.Context(), object))
	since := metav1.Now()
	report := func(ctx context.Context) error {
		ready := object.DeepCopy()
		ready.Status.Conditions = []corev1.NodeCondition{{
			Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", LastHeartbeatTime: metav1.Now(), LastTransitionTime: since,
		}}
		return s.Client.Status().Patch(ctx, ready, client.MergeFrom(object))
	}
	must(t, report(t.Context()))
	go wait.UntilWithContext(t.Context(), func(ctx context.Context) { _ = report(ctx) }, 10*time.Second) // The next report makes up for one that fails.
}

// tunnelToAPIServer is a proxy that lets through connections to the API server, and no others.
func tunnelToAPIServer(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect || r.Host != realnode.Endpoint {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	server, err := net.Dial("tcp", realnode.Gateway+":"+realnode.APIPort)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer server.Close()
	caller, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	// An error from here on only ends the tunnel.
	_, _ = io.WriteString(caller, "HTTP/1.1 200 Connection established\r\n\r\n")
	go func() {
		defer caller.Close()
		_, _ = io.Copy(caller, server)
	}()
	_, _ = io.Copy(server, buffered)
}
