package cloud_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
)

func TestScriptNamesWhatProvisioningRuns(t *testing.T) {
	t.Parallel()
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		node := nodetree.Node{Tools: tools, Files: map[string]string{"/run/cloud-init/status.json": "{}"}, Links: map[string]string{}}
		// The tree's uptime is 187 s.
		start := func(id, parent, second int, name, state string) {
			node.Files[fmt.Sprintf("/proc/%d/stat", id)] = fmt.Sprintf("%d (%s) %s %d 1 1 0 -1 4194560 1 0 0 0 1 1 0 0 20 0 1 0 %d 100 10 0\n", id, name, state, parent, second*100)
			node.Files[fmt.Sprintf("/proc/%d/cmdline", id)] = name + "\x00--key\x00plnt\x00"
		}
		holds := func(id int, shell string, descriptor int, path, flags string) {
			node.Links[fmt.Sprintf("/proc/%d/exe", id)] = shell
			node.Links[fmt.Sprintf("/proc/%d/fd/%d", id, descriptor)] = path
			node.Files[fmt.Sprintf("/proc/%d/fdinfo/%d", id, descriptor)] = "pos:\t0\nflags:\t" + flags + "\n"
		}
		start(40, 1, 2, "tenant-daemon", "S")
		start(41, 40, 180, "tenant-job", "S")
		start(98, 1, 7, "cloud-init", "S")
		start(110, 98, 17, "part-001", "S")
		holds(110, "/usr/bin/bash", 255, "/var/lib/cloud/instance/scripts/part-001", "02100000")
		start(111, 110, 18, "tee", "S")
		start(120, 110, 27, "sh", "S")
		holds(120, "/usr/bin/dash", 10, "/opt/my sensor.sh", "02100000")
		start(121, 120, 28, "ended", "Z")
		// This shell has only put its standard output aside.
		start(130, 120, 37, "sh", "S")
		holds(130, "/usr/bin/dash", 10, "/var/log/sensor.log", "02100001")
		start(131, 130, 47, "odd) name", "S")

		bundle := probeNode(t, node)
		want := &evidence.Provisioning{
			Running: true, CloudInit: "running",
			Script: &evidence.Process{Name: "/opt/my sensor.sh", Seconds: 160}, Commands: []evidence.Process{{Name: "odd)_name", Seconds: 140}},
		}
		if diff := cmp.Diff(want, bundle.Host.Provisioning); diff != "" {
			t.Error(diff)
		}
		wantNotIn(t, asJSON(t, bundle), "plnt", "tenant")
	})
}

// withKubeletUnit is a healthy node whose kubelet has more properties and files.
func withKubeletUnit(tools map[string]string, properties string, files map[string]string) nodetree.Node {
	node := nodetree.NothingWrong()
	unit := node.Units["kubelet"]
	unit.Properties = properties
	node.Tools, node.Units["kubelet"] = tools, unit
	maps.Copy(node.Files, files)
	return node
}

func TestScriptTakesKubeletsProxy(t *testing.T) {
	t.Parallel()
	const file = "EnvironmentFiles=/etc/site.env (ignore_errors=no)\n"
	refused := func(host string, hasLogin bool) *evidence.Proxy {
		return &evidence.Proxy{Host: host, HasLogin: hasLogin, CurlExit: 7, Error: "curl: (7) refused"}
	}
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		for _, test := range []struct {
			name, properties, file string
			want                   *evidence.Proxy
		}{
			{"in the unit", `Environment="A=b c" HTTPS_PROXY=http://a.example:3128` + "\n", "", refused("a.example:3128", false)},
			{"a file overrides", "Environment=HTTPS_PROXY=a.example:1\n" + file, "KEY=plnt\nHTTPS_PROXY='b.example:2'\n#HTTPS_PROXY=c\n", refused("b.example:2", false)},
			{"with a login", file, "https_proxy=http://me:pl@nt/plnt@a.example:1/\n", refused("a.example:1", true)},
			{"spared", file, "HTTPS_PROXY=a.example:1\nno_proxy=\"localhost, \\\n.azmk8s.example\"\n", nil},
			{"switched off", "Environment=HTTPS_PROXY=a.example:1\n" + file, "HTTPS_PROXY=\n", nil},
			{"a line that systemd ignores", file, "export HTTPS_PROXY=a.example:1\n", nil},
		} {
			node := withKubeletUnit(tools, test.properties, map[string]string{"/etc/site.env": test.file})
			node.Curl = nodetree.Curl{Exit: 7, Error: "refused"}
			bundle := probeNode(t, node)
			if diff := cmp.Diff(test.want, bundle.Host.Proxy); diff != "" || (bundle.Host.APIServer == nil) != (test.want != nil) {
				t.Errorf("%s: %s, and the direct request is %+v", test.name, diff, bundle.Host.APIServer)
			}
			wantNotIn(t, asJSON(t, bundle), "plnt")
		}
	})
}

func TestScriptSeesThatRegistrationIsOff(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"/etc/on.yaml": "# registerNode: false\n", "/etc/off.json": `{"kind":"KubeletConfiguration","registerNode":false}`,
		"/etc/on.d/10.conf": "registerNode: false\n", "/etc/on.d/20.conf": "registerNode: true\n",
	}
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		for flags, want := range map[string]string{
			"--register-node=false":                         "--register-node",
			"--register-node=false --register-node":         "",
			"--config /etc/off.json":                        "/etc/off.json",
			"--config=/etc/off.json --register-node=true":   "",
			"--config=/etc/off.json --config-dir=/etc/on.d": "",
			"--config=/etc/on.yaml":                         "",
		} {
			properties := `Environment="KUBELET_FLAGS=` + flags + `" UNUSED=--register-node=false` + "\n"
			if got := probeNode(t, withKubeletUnit(tools, properties, files)).Host.RegistrationOff; got != want {
				t.Errorf("%s gives %q, want %q", flags, got, want)
			}
		}
	})
}

func TestScriptReportsWhatKubeletRequires(t *testing.T) {
	t.Parallel()
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		bundle := probeNode(t, withKubeletUnit(tools, "Requires=system.slice -.mount docker.service\nBindsTo=containerd.service\n"+
			"EnvironmentFiles=/etc/optional.env (ignore_errors=yes)\nEnvironmentFiles=/etc/needed.env (ignore_errors=no)\n", nil))
		if diff := cmp.Diff([]string{"containerd", "docker"}, unitsThat(bundle, func(u evidence.Unit) bool { return u.Required })); diff != "" {
			t.Error(diff)
		}
		if got := bundle.Host.EnvironmentFileMissing; got != "/etc/needed.env" {
			t.Errorf("the missing file is %q", got)
		}
	})
}
