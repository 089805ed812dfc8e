package read

import (
	"strings"
	"testing"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

func parsed(name, text string) []*Line {
	file := evidence.File{Name: name}
	for i, line := range strings.Split(text, "\n") {
		file.Lines = append(file.Lines, evidence.Line{Number: i + 1, Text: line})
	}
	source := parseFile(file, nil, true)[0]
	countAttempts(source)
	followScripts(source)
	supplyYears([]*Source{source}, time.Date(2026, 2, 3, 0, 0, 0, 0, time.UTC))
	return source.Lines
}

func TestEveryPrefixGivesTheSameLine(t *testing.T) {
	const klog, message = "E0203 10:00:01.100000     812 kubelet.go:2] ", `"Error getting node" err="not found"`
	for _, prefix := range []string{
		"",
		"Feb 03 10:00:01 web-0 kubelet[812]: ",
		"Feb  3 10:00:01 web-0 kubelet: ",
		"Feb 03 10:00:01.100000 web-0 docker[77]: ",
		"2月 03 10:00:01 web-0 kubelet[812]: ",
		"2026-02-03T11:00:01+0100 web-0 kubelet[812]: ",
		"2026-02-03T10:00:01.100000+00:00 web-0 kubelet[812]: ",
		"Tue 2026-02-03 10:00:01 UTC web-0 kubelet[812]: ",
		"1770112801.100000 web-0 kubelet[812]: ",
		"messages-20260203:kubelet[812]: ",
	} {
		l := parsed("log", prefix+klog+message)[0]
		if want := time.Date(2026, 2, 3, 10, 0, 1, 0, time.UTC); !l.Time.Equal(want) || l.Writer != Kubelet || l.Level != Error || l.Message != message {
			t.Errorf("after %q: got time %s, writer %b, level %d and message %q", prefix, l.Time, l.Writer, l.Level, l.Message)
		}
	}
}

func TestWriters(t *testing.T) {
	for text, want := range map[string]Writer{
		"[    1.611930] systemd[1]: Queued start job for default target graphical.target.":                  Systemd,
		"[    0.886134] i8042: Warning: Keylock active":                                                     Kernel,
		"[   88.041962] cloud-init[2731]: Exited with error on line 574":                                    Script,
		"Feb 03 10:00:01 web-0 cloud-init[900]: + kubeadm join --config join.yaml":                          Trace,
		"Feb 03 10:00:01 web-0 cloud-init[900]: error execution phase preflight: no":                        Kubeadm,
		"Feb 03 10:00:01 web-0 exim4[522]: cannot open /etc/mailname":                                       Other,
		"2026-02-03T10:00:01Z failed to: join":                                                              Unknown,
		"E0203 10:00:01.100000       1 reflector.go:205] failed to list *v1.Pod":                            Pod,
		"2026-02-03T10:00:01.1Z stderr F Error: connection refused":                                         Pod,
		`kubelet[812]: "Error syncing pod, skipping" err="i/o timeout" pod="shop/web"`:                      Pod,
		`kubelet[812]: "Failed to get status for pod" pod="a/b" err="Get \"https://a:6443/api/v1/pods\""`:   Kubelet,
		"$ kubectl logs -n shop web-0\nconnection refused":                                                  Pod,
		"$ kubectl logs -n kube-system karpenter-0\nconnection refused":                                     Provisioner,
		"I0203 10:00:01.100000 812 kubelet.go:1] hello\nE0203 10:00:02.100000 812 reflector.go:205] failed": Kubelet,
		"Cloud-init v. 24.1 running 'modules:final'\ntar: cannot open":                                      Script,
	} {
		lines := parsed("log", text)
		if got := lines[len(lines)-1].Writer; got != want {
			t.Errorf("%s: got writer %012b, want %012b", text, got, want)
		}
	}
}

func TestTargets(t *testing.T) {
	for text, want := range map[string]Target{
		`kubelet[812]: Get "https://127.0.0.1:6443/api/v1/nodes": EOF`:                         APIServer,
		`Get "https://10.96.0.1:443/api/v1/pods": EOF`:                                         InCluster,
		`kubelet[812]: Unable to register node: failed calling webhook "a": EOF`:               InCluster,
		`Get "http://localhost:10248/healthz": EOF`:                                            Local,
		"curl: (7) Failed to connect to 169.254.169.254 port 80":                               Metadata,
		"curl: (6) Could not resolve host: packages.example.com":                               Outside,
		"+ curl https://web.hcp.westus.azmk8s.io\ncurl: (35) OpenSSL SSL_connect: reset":       APIServer,
		"+ curl https://web.hcp.westus.azmk8s.io\n+ tar -xf a.tgz\ncurl: (35) SSL_connect: no": NoTarget,
	} {
		lines := parsed("log", text)
		if got := lines[len(lines)-1].Target(); got != want {
			t.Errorf("%s: got target %06b, want %06b", text, got, want)
		}
	}
}
