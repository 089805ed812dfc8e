package nodes

import (
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/realnode"
)

// indirectFaults are those whose most obvious error, if there is one, does not name the thing to mend.
func (s *stage) indirectFaults() []fault {
	// A node reaches this address of the test's own only by its default route.
	const routedName, routedAddress = "hub." + realnode.Domain, "192.0.2.10"
	s.Network.AddName(routedName, routedAddress)
	atBoot := func(name, script string) func(*machine) {
		return all(file("opt/"+name+".sh", script),
			file("etc/systemd/system/"+name+".service", "[Service]\nExecStart=/bin/sh /opt/"+name+".sh\n"),
			file("etc/systemd/system/multi-user.target.d/"+name+".conf", "[Unit]\nWants="+name+".service\n"))
	}
	// The test waits for the secret, which user data that never runs cannot print.
	logsSecret := func(m *machine) {
		atBoot("site-agent", "set -x\nexport AGENT_API_TOKEN="+m.Secret+"\nexec sleep 86400\n")(m)
	}
	return []fault{
		{
			name: "disk-never-attached", undated: true, shows: "scsi1/lun0", want: v1alpha1.ReasonUndetermined, names: "/dev/disk/azure/scsi1/lun0",
			apply: all(atBoot("metrics-push", "while sleep 10; do echo 'error: x509: certificate signed by unknown authority'; done\n"),
				beforeJoin("until [ -b /dev/disk/azure/scsi1/lun0 ]; do sleep 2; done")),
		},
		{
			name: "default-route-removed", undated: true, shows: joining, want: v1alpha1.ReasonAPIServerUnreachable, names: "default route",
			apply: func(m *machine) { m.Endpoint, m.BeforeJoin = routedName+":"+realnode.APIPort, "ip route del default" },
		},
		{
			name: "cloud-init-disabled", undated: true, apply: all(logsSecret, file("etc/cloud/cloud-init.disabled", "")), shows: "/var/lib/kubelet/config.yaml",
			want: v1alpha1.ReasonUserDataUnavailable, names: "cloud-init.disabled",
		},
		{
			name: "tab-in-cloud-config", undated: true, shows: "Failed loading yaml blob", want: v1alpha1.ReasonUserDataInvalid, names: "line 4",
			apply: all(logsSecret, file("var/lib/cloud/seed/nocloud/user-data", "#cloud-config\nruncmd:\n  - mkdir -p /etc/cni/net.d\n\t- kubeadm join\n")),
		},

		{
			name: "unit-read-only", apply: kubeletUnit("NoNewPrivileges=yes\nProtectHome=yes\nProtectSystem=strict"), shows: "read-only file system",
			want: v1alpha1.ReasonKubeletCrashed, names: "ProtectSystem=strict",
		},
		{
			// By the time that its retries are this far apart, kubelet's errors alone would fill a reply.
			name: "unit-without-network", apply: kubeletUnit("PrivateTmp=yes\nPrivateNetwork=yes"), shows: `interval="7s"`,
			want: v1alpha1.ReasonKubeletConfigInvalid, names: "PrivateNetwork=yes",
		},
		{name: "unit-user-absent", apply: kubeletUnit("User=svc-kube"), shows: "217/USER", want: v1alpha1.ReasonKubeletNotStarted, names: "User=svc-kube"},
		{
			name: "builder-drop-in", shows: waiting, want: v1alpha1.ReasonKubeletConfigInvalid, names: "90-packer.conf",
			apply: file(realnode.KubeletDropIns+"90-packer.conf", "[Service]\nExecStart=\nExecStart=/usr/bin/kubelet --config=/var/lib/kubelet/config.yaml\n"),
		},

		{
			name: "grep-finds-nothing", shows: gaveUp, want: v1alpha1.ReasonBootstrapScriptFailed, names: "/etc/site/node.env",
			apply: all(file("etc/site/node.env", "region=westeurope\nPOOL=general\n"),
				beforeJoin("systemctl disable --now firewalld || true\nNODE_POOL=$(grep '^pool=' /etc/site/node.env | cut -d= -f2)")),
		},
		{
			name: "package-lacks-dependency", shows: gaveUp, want: v1alpha1.ReasonBootstrapScriptFailed, names: "nfs-common",
			apply: all(
				file("opt/package/DEBIAN/control", "Package: storage-helper\nVersion: 2.4.1\nArchitecture: all\nMaintainer: platform\nDepends: nfs-common\nDescription: shares\n"),
				beforeJoin("chmod -R u=rwX,go=rX /opt/package\ndpkg-deb -Zgzip --build /opt/package /tmp/storage-helper.deb\ndpkg -i /tmp/storage-helper.deb")),
		},
	}
}
