package nodes

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/realkubelet"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/realnode"
)

const (
	joining = "+ kubeadm join"
	waiting = "Waiting for a healthy kubelet"
	gaveUp  = "Failed to run module scripts-user"
)

// siteFaults come from what a site adds to user data, units and images. Most log nothing that names them, and must be measured.
func (s *stage) siteFaults(t *testing.T) []fault {
	const (
		inspected   = realnode.APIName + ":9001"
		strictProxy = realnode.Gateway + ":9002"
		loginProxy  = realnode.Gateway + ":9004"
		lostProxy   = realnode.Gateway + ":9003"
		denial      = "An error occurred (AccessDenied) when calling the GetObject operation: User: arn:aws:sts::111122223333:assumed-role/node/i-0a1 " +
			"is not authorized to perform: s3:GetObject on resource: site-config/motd"
	)
	inspector := s.serveInspection(t, inspected)
	serve(t, listen(t, strictProxy), answers(http.StatusForbidden))
	serve(t, listen(t, lostProxy), answers(http.StatusServiceUnavailable))
	serve(t, listen(t, loginProxy), answers(http.StatusProxyAuthRequired))
	oldCertificate, oldKey := realkubelet.NewAuthority(t).Issue(t, x509.Certificate{
		Subject: pkix.Name{CommonName: "system:node:image-builder", Organization: []string{"system:nodes"}}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
	return []fault{
		{
			name: "script-hangs", undated: true, shows: "+ sh /opt/install-sensor.sh", want: v1alpha1.ReasonUndetermined, names: "/opt/install-sensor.sh",
			apply: all(file("opt/install-sensor.sh", "sleep 3600\necho installed\n"), beforeJoin(`sh /opt/install-sensor.sh "$AGENT_API_TOKEN" | tee /var/log/sensor.log`)),
		},
		{
			name: "lock-never-freed", undated: true, shows: "+ flock", want: v1alpha1.ReasonUndetermined, names: "flock",
			apply: beforeJoin("exec 8>/run/site.lock\nflock 8\nflock /run/site.lock true"),
		},

		{
			name: "resolver-dead", undated: true, shows: joining, want: v1alpha1.ReasonAPIServerDNSFailed, names: realnode.Blackhole,
			apply: beforeJoin("printf 'search corp.test\\nnameserver " + realnode.Blackhole + "\\n' >/etc/resolv.conf"),
		},
		{
			name: "resolver-not-running", undated: true, shows: joining, want: v1alpha1.ReasonAPIServerDNSFailed, names: "127.0.0.53",
			apply: beforeJoin("echo nameserver 127.0.0.53 >/etc/resolv.conf"),
		},
		{
			name: "stale-hosts-entry", undated: true, shows: joining, want: v1alpha1.ReasonAPIServerUnreachable, names: "/etc/hosts",
			apply: beforeJoin("echo " + realnode.Blackhole + " " + realnode.APIName + " >>/etc/hosts"),
		},
		{
			name: "bridge-overlaps-subnet", undated: true, shows: joining, want: v1alpha1.ReasonAPIServerUnreachable, names: "docker0",
			apply: beforeJoin("echo " + realnode.Gateway + " " + realnode.APIName + " >>/etc/hosts\n" +
				"ip link add docker0 type bridge\nip address add 10.224.0.126/25 dev docker0\nip link set docker0 up"),
		},
		{
			name: "nsswitch-without-dns", undated: true, shows: joining, want: v1alpha1.ReasonAPIServerDNSFailed, names: "nsswitch.conf",
			apply: beforeJoin("sed -i 's/^hosts:.*/hosts: files/' /etc/nsswitch.conf"),
		},
		{
			name: "no-name-beside-full-volume", undated: true, shows: joining, want: v1alpha1.ReasonAPIServerDNSFailed, names: "internal." + realnode.Domain,
			apply: func(m *machine) {
				m.Endpoint = "internal." + realnode.Domain + ":" + realnode.APIPort
				m.Files["opt/shipper.sh"] = "echo 'write /buffer/chunk-41: no space left on device'\nexit 1\n"
				m.Files["etc/systemd/system/shipper.service"] = "[Service]\nExecStart=/bin/sh /opt/shipper.sh\nRestart=always\nRestartSec=10\n"
				m.BeforeJoin = "systemctl start shipper"
			},
		},
		{
			name: "proxy-dead-after-denial", shows: "proxyconnect", want: v1alpha1.ReasonProxyMisconfigured, names: "3129",
			apply: all(kubeletUnit("Environment=HTTPS_PROXY=http://"+realnode.Gateway+":3129"),
				file("opt/motd.sh", "echo '"+denial+"' >&2\nexit 254\n"), beforeJoin("sh /opt/motd.sh || true")),
		},
		{
			name: "proxy-forbids", shows: waiting, want: v1alpha1.ReasonProxyMisconfigured, names: strictProxy,
			apply: all(kubeletUnit("EnvironmentFile=/etc/site/proxy.env"), file("etc/site/proxy.env", "https_proxy=\"http://"+strictProxy+"\"\nno_proxy=localhost\n")),
		},
		{
			name: "proxy-has-no-route", shows: waiting, want: v1alpha1.ReasonProxyMisconfigured, names: lostProxy,
			apply: beforeJoin("systemctl set-environment HTTPS_PROXY=http://" + lostProxy + " NO_PROXY=localhost," + realnode.Gateway),
		},
		{
			name: "proxy-wants-login", apply: kubeletUnit("Environment=HTTPS_PROXY=" + loginProxy), shows: "Proxy Authentication Required",
			want: v1alpha1.ReasonProxyMisconfigured, names: loginProxy,
		},
		{
			name: "client-certificate-in-image", shows: "Unauthorized", want: v1alpha1.ReasonNodeUnauthorized, names: "kubelet-client-current.pem",
			apply: all(file("var/lib/kubelet/pki/kubelet-client-current.pem", string(oldCertificate)+"\n"+string(oldKey)), kubeletFlag("--rotate-certificates=true")),
		},
		{
			name: "tls-inspection", shows: "x509", want: v1alpha1.ReasonAPIServerCertificateUntrusted, names: "issued by CN=" + inspector,
			apply: func(m *machine) { m.Endpoint, m.DiscoveryTimeout = inspected, "20s" },
		},

		{
			name: "registration-off-by-flag", apply: kubeletFlag("--register-node=false"), shows: waiting,
			want: v1alpha1.ReasonKubeletConfigInvalid, names: "--register-node",
		},
		{
			name: "registration-off-in-drop-in", shows: waiting, want: v1alpha1.ReasonKubeletConfigInvalid, names: "/etc/kubelet.conf.d/site.conf",
			apply: all(kubeletFlag("--config-dir /etc/kubelet.conf.d"),
				file("etc/kubelet.conf.d/site.conf", "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nregisterNode: false\n")),
		},
		{
			name: "kubelet-masked", shows: waiting, want: v1alpha1.ReasonKubeletNotStarted, names: "masked",
			apply: beforeJoin("mv /etc/systemd/system/kubelet.service /lib/systemd/system/\nsystemctl mask --now kubelet"),
		},
		{
			name: "dependency-fails", shows: waiting, want: v1alpha1.ReasonKubeletNotStarted, names: "format-data",
			apply: all(kubeletNeeds("Requires=format-data.service\nAfter=format-data.service"),
				file("etc/systemd/system/format-data.service", "[Service]\nType=oneshot\nExecStart=/bin/ls /dev/nvme1n1\n")),
		},
		{
			name: "dependency-absent", apply: kubeletNeeds("Requires=docker.service"), shows: waiting, want: v1alpha1.ReasonKubeletNotStarted, names: "docker",
		},
		{
			name: "condition-unmet", apply: kubeletNeeds("ConditionPathExists=/etc/site/hardened"), shows: waiting,
			want: v1alpha1.ReasonKubeletNotStarted, names: "/etc/site/hardened",
		},
		{
			name: "second-exec-start", apply: kubeletUnit("ExecStart=/usr/bin/kubelet --v=4"), shows: waiting, want: v1alpha1.ReasonKubeletNotStarted, names: "ExecStart",
		},
		{
			name: "binary-not-executable", shows: waiting, want: v1alpha1.ReasonKubeletNotStarted, names: "/opt/bin/kubelet",
			apply: all(file("opt/bin/kubelet", "downloaded without chmod"), kubeletUnit("ExecStart=\nExecStart=/opt/bin/kubelet")),
		},
		{
			name: "environment-file-absent", shows: waiting, want: v1alpha1.ReasonKubeletFileMissing, names: "/etc/site/kubelet.env",
			apply: all(kubeletUnit("EnvironmentFile=/etc/site/kubelet.env"), beforeJoin("curl -fsS http://inventory."+realnode.Domain+"/announce || true")),
		},

		{
			name: "containerd-masked", apply: beforeJoin("systemctl mask --now containerd"), shows: joining,
			want: v1alpha1.ReasonContainerRuntimeUnavailable, names: "masked",
		},
		{
			name: "runtime-socket-gone", apply: kubeletFlag("--container-runtime-endpoint=unix:///run/dockershim.sock"), shows: waiting,
			want: v1alpha1.ReasonContainerRuntimeUnavailable, names: "dockershim.sock",
		},

		{
			name: "extra-args-as-map", shows: gaveUp, want: v1alpha1.ReasonUserDataInvalid, names: "kubeletExtraArgs",
			apply: beforeJoin("sed -i 's/kubeletExtraArgs: .*/kubeletExtraArgs: {v: two}/' /run/kubeadm/kubeadm-join-config.yaml"),
		},
		{
			name: "windows-line-endings", shows: gaveUp, want: v1alpha1.ReasonBootstrapScriptFailed, names: "prepare-disks.sh",
			apply: all(file("opt/prepare-disks.sh", "#!/bin/bash\r\nmkdir /mnt/scratch\r\n"),
				file("opt/detect-gpu.sh", "echo \"NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.\"\nexit 9\n"),
				beforeJoin("sh /opt/detect-gpu.sh || echo 'No GPU'\nchmod +x /opt/*.sh\n/opt/prepare-disks.sh")),
		},
	}
}

// serveInspection passes requests on to the API server under a certificate of its own, as a firewall does. It returns the issuer's name.
func (s *stage) serveInspection(t *testing.T, endpoint string) string {
	authority := realkubelet.NewAuthority(t)
	certificate, err := tls.X509KeyPair(authority.Issue(t, x509.Certificate{DNSNames: []string{realnode.APIName}}))
	must(t, err)
	roots := x509.NewCertPool()
	roots.AddCert(s.CA.Certificate)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: realnode.Gateway + ":" + realnode.APIPort})
	proxy.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: realnode.APIName}}
	_, port, _ := net.SplitHostPort(endpoint)
	serve(t, tls.NewListener(listen(t, realnode.Gateway+":"+port), &tls.Config{Certificates: []tls.Certificate{certificate}}), proxy)
	return authority.Certificate.Subject.CommonName
}

func listen(t *testing.T, address string) net.Listener {
	listener, err := net.Listen("tcp", address)
	must(t, err)
	return listener
}

func serve(t *testing.T, listener net.Listener, handler http.Handler) {
	server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	t.Cleanup(func() { server.Close() })
}

func answers(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}

func kubeletNeeds(setting string) func(*machine) {
	return file(realnode.KubeletDropIns+"20-site.conf", "[Unit]\n"+setting+"\n")
}

func all(changes ...func(*machine)) func(*machine) {
	return func(m *machine) {
		for _, change := range changes {
			change(m)
		}
	}
}
