package nodes

import (
	"net/http"
	"strings"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/realnode"
)

// operatorFaults are a sample of the everyday mistakes in user data, images, and the settings of kubelet and containerd.
func (s *stage) operatorFaults(t *testing.T) []fault {
	const (
		egressProxy = realnode.Gateway + ":9005"
		mirror      = "packages." + realnode.Domain
		// The API server's certificate is good only for names directly under the domain.
		alias = "api.internal." + realnode.Domain
		// No machine has this address.
		retiredRouter = "10.224.0.254"

		kubeletHeader       = "apiVersion: kubelet.config.k8s.io/v1beta1\n"
		credentialProviders = kubeletHeader + `kind: CredentialProviderConfig
providers:
  - name: acr-credential-provider
    apiVersion: credentialprovider.kubelet.k8s.io/v1
    matchImages: [registry.cluster.test]
    defaultCacheDuration: 10m
`
	)
	serve(t, listen(t, egressProxy), answers(http.StatusForbidden))
	s.Network.AddName(mirror, realnode.Blackhole)
	s.Network.AddName(alias, realnode.Gateway)
	enabled := func(name, unit string) func(*machine) {
		return all(file("etc/systemd/system/"+name+".service", unit),
			file("etc/systemd/system/multi-user.target.d/"+name+".conf", "[Unit]\nWants="+name+".service\n"))
	}
	return []fault{
		{
			name: "comment-before-shebang", undated: true, shows: "Unhandled non-multipart", want: v1alpha1.ReasonUserDataInvalid, names: "#!",
			apply: func(m *machine) {
				m.Files["var/lib/cloud/seed/nocloud/user-data"] = "# Managed by Terraform\n#!/bin/bash\nset -eux\nkubeadm join --config /etc/kubeadm.yaml\n"
				// The test waits for the secret, which this user data cannot print.
				m.Files["opt/inventory.sh"] = "set -x\nexport AGENT_API_TOKEN=" + m.Secret + "\nexec sleep 86400\n"
				enabled("inventory", "[Service]\nExecStart=/bin/sh /opt/inventory.sh\n")(m)
			},
		},
		{
			// The rest of the script goes into the file, and the script succeeds.
			// Or BootstrapScriptFailed.
			name: "heredoc-end-indented", undated: true, shows: "delimited by end-of-file", want: v1alpha1.ReasonUserDataInvalid, names: "here-document",
			apply: beforeJoin("cat >/etc/issue.net <<EOF\n  Authorized use only.\n  EOF"),
		},
		{
			// The unit waits for user data to end, and user data waits for the unit.
			// Or BootstrapScriptFailed.
			name: "agent-start-deadlock", undated: true, shows: "+ systemctl enable --now", want: v1alpha1.ReasonUndetermined, names: "patch-agent",
			apply: all(beforeJoin("systemctl enable --now patch-agent"), file("etc/systemd/system/patch-agent.service",
				"[Unit]\nAfter=cloud-final.service\n[Service]\nExecStart=/bin/sleep 86400\n[Install]\nWantedBy=cloud-init.target\n")),
		},

		{
			// The route covers the resolver too, so the API server's name is in the hosts file.
			name: "stale-static-route", undated: true, shows: joining, want: v1alpha1.ReasonAPIServerUnreachable, names: retiredRouter,
			apply: all(file("opt/site-routes.sh", "ip route add "+realnode.Gateway+"/32 via "+retiredRouter+"\n"),
				beforeJoin("echo "+realnode.Gateway+" "+realnode.APIName+" >>/etc/hosts\nsh /opt/site-routes.sh")),
		},
		{
			// The proxy is meant for downloads. kubeadm inherits it, and never gets as far as kubelet.
			name: "proxy-left-exported", undated: true, shows: joining, want: v1alpha1.ReasonProxyMisconfigured, names: egressProxy,
			apply: all(file("etc/profile.d/proxy.sh", "export https_proxy=http://"+egressProxy+"\nexport no_proxy=localhost,127.0.0.1\n"),
				beforeJoin(". /etc/profile.d/proxy.sh")),
		},
		{
			name: "alias-not-in-certificate", shows: gaveUp, want: v1alpha1.ReasonAPIServerCertificateUntrusted, names: alias,
			apply: func(m *machine) { m.Endpoint, m.DiscoveryTimeout = alias+":"+realnode.APIPort, "20s" },
		},
		{
			// Kubelet keeps using the bootstrap token, which may not create a Node.
			// Or KubeletConfigInvalid.
			name: "token-as-kubeconfig", shows: waiting, want: v1alpha1.ReasonNodeForbidden, names: "bootstrap-kubelet.conf",
			apply: kubeletUnit(`Environment="KUBELET_KUBECONFIG_ARGS=--kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --rotate-certificates=false"`),
		},
		{
			name: "underscore-in-node-name", apply: kubeletFlag("--hostname-override=batch_worker_01"), shows: waiting,
			want: v1alpha1.ReasonNodeObjectInvalid, names: "batch_worker_01",
		},

		{
			// Docker's package of containerd comes with this file.
			name: "cri-disabled", apply: file(realnode.ContainerdConfig, "disabled_plugins = [\"cri\"]\n"), shows: joining,
			want: v1alpha1.ReasonContainerRuntimeUnavailable, names: "disabled_plugins",
		},
		{
			name: "default-runtime-undefined", shows: joining, want: v1alpha1.ReasonContainerRuntimeUnavailable, names: "default_runtime_name",
			apply: all(file("opt/gpu-runtime.toml", "default_runtime_name = \"nvidia\"\n"),
				beforeJoin("cat /opt/gpu-runtime.toml >>/"+realnode.ContainerdConfig+"\nsystemctl restart containerd")),
		},

		{
			name: "credential-provider-absent", shows: waiting, want: v1alpha1.ReasonKubeletFileMissing, names: "acr-credential-provider",
			apply: all(file("etc/site/credential-providers.yaml", credentialProviders), file("opt/credential-providers/.keep", ""),
				kubeletFlag("--image-credential-provider-config=/etc/site/credential-providers.yaml --image-credential-provider-bin-dir=/opt/credential-providers")),
		},
		{
			name: "reservation-in-gb", apply: kubeletFlag("--system-reserved=cpu=100m,memory=200Mi --kube-reserved=cpu=100m,memory=1GB"), shows: waiting,
			want: v1alpha1.ReasonKubeletConfigInvalid, names: "kube-reserved",
		},
		{
			name: "openssl-cipher-name", shows: waiting, want: v1alpha1.ReasonKubeletConfigInvalid, names: "ECDHE-RSA-AES256-GCM-SHA384",
			apply: kubeletFlag("--tls-cipher-suites=TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,ECDHE-RSA-AES256-GCM-SHA384"),
		},
		{
			name: "cgroup-v1-refused", shows: waiting, want: v1alpha1.ReasonCgroupMisconfigured, names: "cgroup v1",
			apply: all(kubeletFlag("--config-dir=/etc/kubelet.conf.d"),
				file("etc/kubelet.conf.d/baseline.conf", kubeletHeader+"kind: KubeletConfiguration\nfailCgroupV1: true\n")),
		},

		{
			// The image once served another distribution, whose agent still starts.
			name: "kubelet-port-taken", shows: gaveUp, want: v1alpha1.ReasonKubeadmPreflightFailed, names: "k3s-agent",
			apply: all(file("usr/local/bin/k3s-agent", "#!/usr/bin/python3\nimport signal, socket\nserver = socket.create_server(('', 10250))\nsignal.pause()\n"),
				enabled("k3s-agent", "[Unit]\nBefore=cloud-final.service\n[Service]\nExecStartPre=/bin/chmod +x /usr/local/bin/k3s-agent\n"+
					"ExecStart=/usr/local/bin/k3s-agent\nExecStartPost=/bin/sh -c 'until ss -ltn | grep -q :10250; do sleep 1; done'\n")),
		},
		{
			name: "kubelet-volume-full", shows: gaveUp, want: v1alpha1.ReasonDiskFull, names: "/var/lib/kubelet",
			apply: all(file("opt/prepare-volume.sh", "mount -t tmpfs -o size=8m data /var/lib/kubelet\nhead -c 8M /dev/zero >/var/lib/kubelet/preload.tar\n"),
				beforeJoin("sh /opt/prepare-volume.sh")),
		},
		{
			name: "tmp-noexec", shows: gaveUp, want: v1alpha1.ReasonBootstrapScriptFailed, names: "noexec",
			apply: all(file("etc/fstab", "tmpfs /tmp tmpfs nosuid,nodev,noexec,size=64m 0 0\n"), file("opt/vendor/install", "#!/bin/sh\necho installed\n"),
				beforeJoin("install -m 755 /opt/vendor/install /tmp/install-monitor\n/tmp/install-monitor")),
		},
		{
			name: "mirror-firewalled", shows: gaveUp, want: v1alpha1.ReasonOutboundConnectivityFailed, names: mirror,
			apply: beforeJoin("curl -fsSL --connect-timeout 5 --retry 1 -o /tmp/crictl.tgz https://" + mirror + "/cri-tools/v1.34.0/crictl.tgz"),
		},
		{
			// The archive's version was raised, and its checksum was not.
			name: "stale-checksum", shows: gaveUp, want: v1alpha1.ReasonArtifactDownloadFailed, names: "cni.tgz",
			apply: all(file("etc/site/SHA256SUMS", strings.Repeat("5be1a09c", 8)+"  /tmp/cni.tgz\n"), beforeJoin("sha256sum --check /etc/site/SHA256SUMS")),
		},
		{
			name: "retired-kubeadm-api", shows: gaveUp, want: v1alpha1.ReasonUserDataInvalid, names: "v1beta2",
			apply: all(file("opt/site-config.sed", "s/v1beta4/v1beta2/\n"), beforeJoin("sed -i -f /opt/site-config.sed /run/kubeadm/kubeadm-join-config.yaml")),
		},
	}
}
