package kubelet

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func packed(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text)) // A buffer takes every write.
	w.Close()
	return base64.StdEncoding.EncodeToString(b.Bytes())
}

// scanCases maps a file to its settings, each as "line name=value".
var scanCases = []struct{ name, file, want string }{
	{"unquoted environment file", "KUBELET_FLAGS=--eviction-hard=memory.available<750Mi --cloud-config=/a\nKUBELET_REGISTER_SCHEDULABLE=true\nKUBELET_NODE_LABELS=a=b,c=d",
		"1 --eviction-hard=memory.available<750Mi; 1 --cloud-config=/a; 3 a=b; 3 c=d"},
	{"elided", "KUBELET_FLAGS=... --cloud-config=/a ...", "1 --cloud-config=/a"},
	{"quoted, with separate values", `export KUBELET_KUBEADM_ARGS="--cloud-config /a --rotate-certificates --max_pods '3'" OTHER="--x"`,
		"1 --cloud-config=/a; 1 --rotate-certificates=; 1 --max-pods=3"},
	{"quotes over several lines", "KUBELET_EXTRA_ARGS='--v=2\n  --feature-gates=A=true,B=false'", "1 --v=2; 2 --feature-gates=A=true,B=false; 2 A=true; 2 B=false"},
	{"appended and in an array", "KUBELET_ARGS+=\" --v=2\"\nKUBELET_ARGS=(\n  --root-dir=\"/a b\"\n  # --cloud-config=/a\n  \"--port=1\"\n)\nfoo --bar", "1 --v=2; 3 --root-dir=/a b; 5 --port=1"},
	{"unit", "[Service]\nEnvironment=\"KUBELET_CNI=--network-plugin=cni\" \"OTHER=--cloud-config=/a\"\nExecStartPre=/bin/mkdir /var/lib/kubelet --parents\nExecStart=/opt/bin/kubelet \\\n  --v=2 \\\n# --cloud-config=/a \\\n; --cloud-config=/a \\\n  $KUBELET_CNI $KUBELET_FLAGS \\\n  --port 1\nRestart=always",
		"2 --network-plugin=cni; 5 --v=2; 8 $KUBELET_FLAGS=; 9 --port=1"},
	{"variable of any name", "ARGS=\"--cloud-config=/a\"\nMORE=--port=1\nsudo -E A=b /usr/bin/kubelet ${ARGS} 2>&1 | tee --append log", "1 --cloud-config=/a"},
	{"bootstrap script", "/etc/eks/bootstrap.sh c --container-runtime containerd \\\n --kubelet-extra-args \\\n '--node-labels=a=b --port 1' --use-max-pods false", "3 --node-labels=a=b; 3 a=b; 3 --port=1"},
	{"bootstrap script with equals", `bootstrap.sh --kubelet-extra-args="--port=1" --dns-cluster-ip 1`, "1 --port=1"},
	{"PowerShell", "& $Script -EKSClusterName c `\n -KubeletExtraArgs \"--port=1\" 3>&1\n$KubeletArgs = @(\"--v=2\", \"--cloud-config=c:\\k\\azure.json\")", `2 --port=1; 3 --v=2; 3 --cloud-config=c:\k\azure.json`},
	{"Terraform", "bootstrap_extra_args = \"--kubelet-extra-args '--port=1' --other\"\nkubelet_extra_args = \"--v=${var.v}\"\n// kubelet_extra_args = \"--v=3\"", "1 --port=1; 2 --v=${var.v}; 2 {{...}}="},
	{"Go template", "ExecStart=/usr/bin/kubelet \\\n{{- if .Cloud }}\n --cloud-config={{ .Path | quote }} \\\n{{- end }}\n {{ if .A }}--port=1{{ end }} {{ .Extra }} --v=2",
		"3 --cloud-config={{ .Path | quote }}; 5 --port=1{{ end }}; 5 {{...}}=; 5 --v=2"},
	{"container", "ExecStart=/usr/bin/podman run --name kubelet \\\n --privileged \\\n $KUBELET_IMAGE \\\n --port=1", "4 --port=1"},
	{"k3s", "k3s agent --kubelet-arg=cloud-config=/a --kubelet-arg 'port=1' --token t", "1 --cloud-config=/a; 1 --port=1"},
	{"process lists", "   └─812 /usr/local/bin/kubelet --port=1\nroot 812 1 2 10:01 ? 00:00:09 /usr/bin/kubelet --v=2\nroot 9 1 2 10:01 ? 00:00:09 kube-proxy --v=3", "1 --port=1; 2 --v=2"},
	{"shell trace", "+ KUBELET_FLAGS='--port=1'\n+ echo 'KUBELET_FLAGS=--v=2'", "1 --port=1; 2 --v=2"},
	{"other programs", `#KUBELET_FLAGS=--cloud-config=/a
true # kubelet --cloud-config=/a
kube-controller-manager --cloud-config=/a --kubelet-client-key=/k --v=2
systemctl enable kubelet --now
journalctl -u kubelet --no-pager
curl -o /usr/bin/kubelet --retry 5 url
apt-get install -y \
  kubelet --allow-downgrades
KUBELET_CURL_OPTS="--retry 5"
sed -i 's/--cloud-config=[^ ]*//' /etc/default/kubelet
KUBELET_FLAGS="${KUBELET_FLAGS//--cloud-config=x/}"
[ "$KUBELET_FLAGS" = "--cloud-config" ] && echo "it's kubelet --cloud-config"
$KubeletArgs = $KubeletArgs -replace "--cloud-config=/a", ""
kubeletNodeLabels = strings.Join(a, ",")
KUBELET_PATH=/usr/bin kube-proxy --bind-address=a`, "11 {{...}}=; 13 {{...}}="},

	{"KubeletConfiguration", "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nfailSwapOn: no\nevictionHard: {memory.available: 1Gi}\nfeatureGates:\n  A: true\nclusterDNS: [a]\nnonsense: {a: 1}",
		`3 failSwapOn=false; 4 evictionHard={}; 4 evictionHard[memory.available]="1Gi"; 5 featureGates={}; 6 featureGates[A]=true; 6 A=true; 7 clusterDNS=[]; 7 clusterDNS[0]="a"; 8 nonsense={}`},
	{"JSON with tabs", "{\n\t\"kind\": \"KubeletConfiguration\",\n\t\"maxPods\": \"3\"\n}", `3 maxPods="3"`},
	{"configz", `{"kubeletconfig":{"maxPods":3}}`, "1 maxPods=3"},
	{"kubeadm, both forms", "kind: ClusterConfiguration\napiServer:\n  extraArgs:\n    cloud-config: /a\n---\nnodeRegistration:\n  kubeletExtraArgs:\n    cloud-config: /a\n    # port: 1\n---\nkubeletExtraArgs:\n- name: node-labels\n  value: a=b",
		"8 --cloud-config=/a; 12 --node-labels=a=b; 13 a=b"},
	{"anchors", "x: &args\n  port: '1'\nkubeletExtraArgs:\n  <<: *args\n  v: '2'", "2 --port=1; 5 --v=2"},
	{"Helm template", "{{- if .Values.on }}\nkind: KubeadmConfigTemplate\nmetadata:\n  name: {{ .Release.Name }}\n  labels:\n    {{- include \"l\" . | nindent 4 }}\nkubeletExtraArgs:\n  cloud-config: {{ .Values.path }}\n{{- end }}", "8 --cloud-config=${template}"},
	{"folded string", "kubelet_extra_args: >-\n  --v=2\n  --port=1", "2 --v=2; 3 --port=1"},
	{"user data", `kind: EC2NodeClass
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"userData": "kubelet --port=9"}'
spec:
  userData: |
    MIME-Version: 1.0
    Content-Type: multipart/mixed; boundary="//"

    --//
    Content-Type: application/node.eks.aws

    ---
    kind: NodeConfig
    spec:
      kubelet:
        config:
          maxPods: 3
        flags:
          - --port=1
          - --v
          - "2"
    --//
    Content-Type: text/x-shellscript

    #!/bin/bash
    cat <<'END' >/etc/kubelet.yaml
    ---
    kind: KubeletConfiguration
    port: 2
    END
    echo 'KUBELET_ARGS=--port=3' >>/etc/default/kubelet
    --//--`, "18 maxPods=3; 20 --port=1; 21 --v=2; 30 port=2; 32 --port=3"},
	{"PowerShell here-string", "$c = @\"\nkind: KubeletConfiguration\nport: 1\n\"@ | Out-File c", "3 port=1"},
	{"packed file", "files:\n- encoding: gzip+base64\n  content: " + packed("A=b\nKUBELET_ARGS=--port=1\n"), "3 --port=1"},
	{"Bottlerocket", "[settings.kubernetes]\nx = \"y\"\n[settings.kubernetes.node-labels]\n\"a/b\" = \"c\"\n[settings.other]\nd = \"e\"", "4 a/b=c"},
	{"Bottlerocket in Terraform",
		"a = <<-EOT\n  [settings.kubernetes.node-labels] # ours\n  # none\n\n  %{ if x }\n  a = \"${var.a}\"\n" +
			"  %{ endif }\n  b = 'c'\nEOT\nsource = \"a/b\"",
		"6 {{...}}=; 6 a=$$$$$$$$; 8 b=c"},
	{"Bottlerocket in a shell string", "DATA='\n[settings.kubernetes.node-labels]\na = \"b\"'\nIMAGE=\"a/b\"", "3 a=b"},
	{"arguments in a here-document", "kubelet_extra_args = <<-EOT\n  --v=2\n  --port=1\nEOT\nother = \"--x\"", "2 --v=2; 3 --port=1"},
	{"here-document in another", "a = <<-EOT\n  cat <<EOF >c\n  kind: KubeletConfiguration\n  port: 1\n  EOF\nEOT", "4 port=1"},
	{"formula for the AWS provider", "kind: EC2NodeClass\nspec:\n  kubelet:\n    maxPods: min(110, vcpus * 8)\n    podsPerCore: 2\n    kubeReserved: {cpu: vcpus * 30}", "5 podsPerCore=2"},
	{"pasted with fences", "```yaml\nkind: KubeletConfiguration\nport: 1\n```", "3 port=1"},
	{"YAML amid text", "$ cat config.yaml\nkind: KubeletConfiguration\nport: 1", "1 =the YAML or JSON near line 2 stands amid other text"},
	{"broken YAML", "a: b\n---\nkind: KubeletConfiguration\nmaxPods: [3", "3 =not valid YAML or JSON: near line 3: did not find expected ',' or ']'"},

	{"journal", `Mar 14 18:19:08 node kubelet[7]: Flag --cloud-config has been deprecated, will be removed.
Mar 14 18:19:08 node kubelet[7]: I0314 18:19:08.000001       7 flags.go:64] FLAG: --pod-infra-container-image=""
Mar 14 18:19:08 node kubelet[7]: I0314 18:19:08.000001       7 flags.go:64] FLAG: --register-schedulable="true"
Mar 14 18:19:08 node kubelet[7]: I0314 18:19:08.000001       7 flags.go:64] FLAG: --containerd="/run/k3s.sock"
Mar 14 18:19:08 node kubelet[7]: I0314 18:19:08.000001       7 feature_gate.go:9] feature gates: {map[A:true]}
Mar 14 18:19:08 node kube-proxy[8]: Flag --log-dir has been deprecated, will be removed.
E0314 18:19:08.000001       7 run.go:72] "command failed" err="failed to parse kubelet flag: unknown flag: --nonsense"`,
		"1 --cloud-config=; 4 --containerd=/run/k3s.sock; 5 A=true; 7 --nonsense="},
	{"JSON log", `{"ts":1.7e12,"caller":"flag/flags.go:64","msg":"FLAG: --cloud-config=\"/a\"","v":1}`, "1 --cloud-config=/a"},
	{"another component's log", "I0314 18:19:08.000001 1 flags.go:64] FLAG: --cloud-config=\"/a\"\nI0314 18:19:08.000001 1 flags.go:64] FLAG: --secure-port=\"1\"", ""},
}

func TestScan(t *testing.T) {
	for _, c := range scanCases {
		for ending, suffix := range map[string]string{"LF": "", "CRLF": "\r"} {
			t.Run(c.name+"/"+ending, func(t *testing.T) {
				var got []string
				for _, s := range Scan("file", strings.Split(strings.ReplaceAll(c.file, "\n", suffix+"\n"), "\n")) {
					got = append(got, fmt.Sprintf("%d %s=%s", s.Line, s.Name, s.Value))
				}
				if diff := cmp.Diff(c.want, strings.Join(got, "; ")); diff != "" {
					t.Errorf("settings (-want +got):\n%s", diff)
				}
			})
		}
	}
}

func TestScanSaysWhenItGivesUp(t *testing.T) {
	for _, lines := range [][]string{slices.Repeat([]string{`KUBELET_ARGS="--v=2 \`}, 20_000), {strings.Repeat("kubelet --v=2; ", 100)}} {
		if !slices.ContainsFunc(Scan("file", lines), func(s Setting) bool { return s.Kind == Unparsed }) {
			t.Errorf("%d lines of endless commands were read without a word", len(lines))
		}
	}
}

// TestScanOfDamagedFiles holds that any text can be scanned and judged, and that settings lie within it.
func TestScanOfDamagedFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	piece := func() string {
		file := scanCases[random.IntN(len(scanCases))].file
		from := random.IntN(len(file))
		return file[from : from+random.IntN(min(len(file)-from, 20)+1)]
	}
	for _, c := range scanCases {
		for i := range len(c.file) {
			for _, file := range []string{c.file[:i], c.file[i:], c.file[:i] + c.file[i+1:], c.file[:i] + piece() + c.file[i:]} {
				lines := strings.Split(file, "\n")
				settings := Scan("file", lines)
				Judge(settings, Newest())
				for _, s := range settings {
					if s.Line < 1 || s.Line > len(lines) {
						t.Fatalf("%+v is outside %q", s, file)
					}
				}
			}
		}
	}
}
