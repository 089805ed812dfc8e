package check

import (
	"bytes"
	"compress/gzip"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet"
)

const nothingGap, providerGap = "gap anything to check", "gap the Azure provider's version"

func TestFiles(t *testing.T) {
	newer := "1." + strconv.Itoa(kubelet.Newest().Minor+1)
	const guarded = "if [[ $KUBE_MINOR -lt 34 ]]; then\n  KUBELET_ARGS+=' --cloud-config=/a'\nfi"
	for name, c := range map[string]struct {
		version, file string
		code          int
		want          []string
	}{
		"both flags gone":         {"1.35", environmentFile, 1, []string{"breaks f:2 --cloud-config 1.34", "breaks f:2 --pod-infra-container-image 1.35"}},
		"one flag gone":           {"v1.34.2", environmentFile, 1, []string{"breaks f:2 --cloud-config 1.34", "warning f:2 --pod-infra-container-image 1.35"}},
		"no flag gone":            {"1.32", environmentFile, 0, []string{"warning f:2 --cloud-config 1.34", "warning f:2 --pod-infra-container-image 1.35"}},
		"log of several starts":   {"1.35", deprecationLog + deprecationLog, 1, []string{"breaks f:1 --pod-infra-container-image 1.35"}},
		"log of a default":        {"1.35", `I1202 22:55:29.542286 28 flags.go:64] FLAG: --pod-infra-container-image=""`, 3, []string{nothingGap}},
		"unknown flag":            {"1.35", "KUBELET_ARGS=--nonsense", 1, []string{"unknown f:1 --nonsense"}},
		"newer version":           {newer, "KUBELET_ARGS=--nonsense --v=2", 3, []string{"unknown f:1 --nonsense", "gap Kubernetes " + newer}},
		"flag under a condition":  {"1.35", guarded, 3, []string{"warning f:2 --cloud-config 1.34", "gap f:2"}},
		"damaged YAML":            {"1.35", strings.Replace(kubeadmTemplate, "}", "", 1), 3, []string{"gap f"}},
		"script under AL2":        {"1.32", nodeClass("AL2", callsScript), 1, []string{"breaks f:10 default"}},
		"AL2 without the script":  {"1.32", nodeClass("AL2", "sysctl -p # no "+callsScript), 0, nil},
		"Custom without a taint":  {"1.32", nodeClass("Custom", callsScript), 0, []string{"warning f:8 default"}},
		"Custom with the taint":   {"1.32", nodeClass("Custom", callsAndTaint), 0, nil},
		"user data not rendered":  {"1.32", nodeClass("AL2", "${user_data}"), 3, []string{"gap f"}},
		"AL2 after its end":       {"1.33", strings.Replace(nodeClass("AL2", ""), "id: ami-0123", "alias: al2@latest", 1), 1, []string{"breaks f:7 default 1.33"}},
		"Azure's old zone label":  {"1.35", nodePool("p", "AKSNodeClass", "karpenter.azure.com/zone"), 1, []string{"breaks f:10 karpenter.azure.com/zone", providerGap}},
		"Kubernetes' zone label":  {"1.35", nodePool("p", "AKSNodeClass", "topology.kubernetes.io/zone"), 3, []string{providerGap}},
		"restricted label":        {"1.35", nodePool("p", "EC2NodeClass", "kubernetes.io/hostname"), 1, []string{"breaks f:10 kubernetes.io/hostname"}},
		"misspelt provider label": {"1.35", nodePool("p", "EC2NodeClass", "karpenter.k8s.aws/instance-cpus"), 1, []string{"breaks f:10 karpenter.k8s.aws/instance-cpus"}},
		"another cloud's label":   {"1.35", nodePool("p", "EC2NodeClass", "karpenter.azure.com/sku-cpu"), 0, []string{"warning f:10 karpenter.azure.com/sku-cpu"}},
		"once restricted label":   {"1.35", nodePool("p", "EC2NodeClass", "kubernetes.io/role"), 0, []string{"warning f:10 kubernetes.io/role"}},
		"another NodePool kind":   {"1.35", strings.Replace(nodePool("p", "X", "karpenter.sh/x"), "karpenter.sh/v1", "example.com/v1", 1), 3, []string{nothingGap}},
		"list of objects": {"1.35", "kind: List\nitems:\n- " + strings.ReplaceAll(nodePool("p", "X", "karpenter.sh/x"), "\n", "\n  "), 1,
			[]string{"breaks f:12 karpenter.sh/x"}},
		"old provider":         {"1.35", provider("1.7.2", ""), 1, []string{"breaks f:12 karpenter-provider-azure 1.35"}},
		"AKS writes the flags": {"1.35", provider("1.7.2", "bootstrappingclient"), 0, nil},
		"provider's fork":      {"1.35", provider("1.7.2-patched", ""), 3, []string{"warning f:12 karpenter-provider-azure 1.35", "gap f"}},
		"provider's own build": {"1.35", provider("latest", ""), 3, []string{"gap f"}},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, map[string]string{"f": c.file}, "--kubernetes-version", c.version, "-o", "json", "f").expect(t, c.code, c.want...)
		})
	}
	t.Run("ignored", func(t *testing.T) {
		run(t, map[string]string{"-": guarded}, "--kubernetes-version=1.35", "-ojson", "--ignore=cloud-config", "-").expect(t, 0)
	})
}

func TestFindingsDoNotDependOnHowAFileWasSaved(t *testing.T) {
	files := map[string]string{
		"a": environmentFile, "b": unitFile, "c": configFile, "e": deprecationLog,
		"d": kubeadmTemplate + "---\n" + nodeClass("AL2023", callsScript) + "--- # pool\n" + nodePool("p", "AKSNodeClass", "karpenter.azure.com/zone"),
	}
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			must(t, err)
			return encoded
		}
	}
	for name, save := range map[string]func(string) string{
		"plain":            func(text string) string { return text },
		"CRLF":             strings.NewReplacer("\n", "\r\n").Replace,
		"CR":               strings.NewReplacer("\n", "\r").Replace,
		"trailing spaces":  strings.NewReplacer("\n", "  \n").Replace,
		"single quotes":    strings.NewReplacer(`"`, `'`).Replace,
		"no last line end": strings.TrimSpace,
		"byte order mark":  func(text string) string { return "\ufeff" + text },
		"UTF-16LE":         utf16(unicode.LittleEndian),
		"UTF-16BE":         utf16(unicode.BigEndian),
		"Latin-1":          func(text string) string { return text + "# caf\xe9\n" },
	} {
		t.Run(name, func(t *testing.T) {
			saved := map[string]string{}
			for file, text := range files {
				saved[file] = save(text)
			}
			run(t, saved, "--kubernetes-version", "1.35", "-o", "json", "a", "b", "c", "d", "e").expect(t, 1,
				"breaks a:2 --cloud-config 1.34", "breaks a:2 --pod-infra-container-image 1.35",
				"breaks b:3 --register-schedulable 1.34", "breaks b:5 node-role.kubernetes.io/worker",
				"breaks c:4 maxPods", "breaks c:5 KubeletCredentialProviders 1.28",
				"breaks d:10 --cloud-config 1.34", "breaks d:22 default", "breaks d:33 karpenter.azure.com/zone",
				"breaks e:1 --pod-infra-container-image 1.35", providerGap)
		})
	}
}

func TestFolder(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := w.Write([]byte(strings.Repeat("nothing\n", 1e4) + deprecationLog))
	must(t, err)
	must(t, w.Close())
	run(t, map[string]string{
		"d/README.md": environmentFile, "d/.git/old": environmentFile, "d/empty": "", "d/program": "\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00",
		"d/cut.gz": zipped.String()[:zipped.Len()/2], "d/sub/unit": "KUBELET_ARGS=--v=2",
	}, "--kubernetes-version", "1.35", "-o", "json", "d", "d/empty").expect(t, 3, "gap d/cut.gz")
}

func TestExclude(t *testing.T) {
	files := map[string]string{"r/a/old/kubelet": environmentFile, "r/b.tpl": environmentFile, "r/unit": "KUBELET_ARGS=--v=2"}
	for args, code := range map[string]int{
		"--exclude old,*.tpl r":                      0,
		"--exclude r/a/ --exclude ./r/b.tpl .":       0,
		"--exclude **/old/** --exclude b.* r":        0,
		"--exclude old r/a/old/kubelet r/unit":       0,
		"--exclude old r":                            1,
		"--exclude ./old,*.tpl r":                    1,
		"--exclude ol,*.tpl r":                       1,
		"--exclude r r":                              3,
		"--exclude [ r":                              2,
		"--exclude old,*.tpl --strict r r/absent.sh": 2,
	} {
		if r := run(t, files, strings.Fields("--kubernetes-version 1.35 "+args)...); r.code != code {
			t.Errorf("check %s: got %+v, want exit code %d", args, r, code)
		}
	}
	if r := run(t, files, "--kubernetes-version=1.35", "--exclude=ol", "r"); !strings.Contains(r.stdout, "no path matches the excluded ol") {
		t.Errorf("a pattern that matches nothing got no note: %s", r.stdout)
	}
}

func TestText(t *testing.T) {
	got := run(t, map[string]string{"kubelet": environmentFile}, "--kubernetes-version", "1.34", "kubelet").stdout
	want := `kubelet:2: breaks: --cloud-config was removed in 1.34.
    Drop the flag, and give the file to the cloud's controller manager instead.
kubelet:2: warning: --pod-infra-container-image still works, and is removed in 1.35.
    Drop the flag, and set the sandbox image in the container runtime (containerd: sandbox_image; CRI-O: pause_image).

A 1.34 node would not join (1 breaking problem, 1 warning). Checked 1 file, 4 kubelet settings.
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("output (-want +got):\n%s", diff)
	}
}

func TestValuesAreNotPrinted(t *testing.T) {
	file := "KUBELET_ARGS=--storage-driver-password=hunter2 --token hunter2 --max-pods=hunter2 --node-labels=a=hunter2!"
	if r := run(t, map[string]string{"f": file}, "--kubernetes-version", "1.37", "-ojson", "f"); r.code != 1 || strings.Contains(r.stdout, "hunter2") {
		t.Errorf("got %+v", r)
	}
}

func TestBadInput(t *testing.T) {
	files := map[string]string{"f": environmentFile, "empty": "", "binary": "\x00\x01\x02\x00\x00\x00\xff\x00\x00"}
	for args, want := range map[string]string{
		"f":                                                  "--kubernetes-version",
		"--kubernetes-version next f":                        `"next" is not a Kubernetes version`,
		"--kubernetes-version 1.3 f":                         "older than the kubelet tables",
		"--kubernetes-version 1.35":                          "name the files",
		"--kubernetes-version 1.35 f absent":                 "absent: no such file",
		"--kubernetes-version 1.35 f binary":                 "binary: binary data",
		"--kubernetes-version 1.35 empty":                    "no text to check",
		"--kubernetes-version 1.35 -o xml f":                 "text or json",
		"--kubernetes-version 1.35 --context=a f":            "need --cluster",
		"--kubernetes-version 1.35 --cluster":                "no cluster is selected",
		"--kubernetes-version 1.35 --cluster --kubeconfig=f": "reading the kubeconfig",
	} {
		if r := run(t, files, strings.Fields(args)...); r.code != 2 || r.stdout != "" || !strings.Contains(r.stderr, want) {
			t.Errorf("check %s: got %+v, want exit code 2 and an error with %q", args, r, want)
		}
	}
}

func TestSettingsThatLieApart(t *testing.T) {
	const config, soft = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n", "evictionSoft: {memory.available: 1Gi}\n"
	const grace, softFlag = "evictionSoftGracePeriod: {memory.available: 1m}\n", "KUBELET_ARGS=--eviction-soft=memory.available<1Gi"
	const unit = "ExecStart=/usr/bin/kubelet --node-labels=${KUBELET_NODE_LABELS} $KUBELET_SITE"
	for name, c := range map[string]struct {
		files        files
		code, strict int
	}{
		"no grace period":                 {files{"a": config + soft}, 1, 1},
		"thresholds that break anyway":    {files{"a": config + "imageGCLowThresholdPercent: 75\n", "b": "KUBELET_ARGS=--image-gc-high-threshold=70"}, 1, 1},
		"thresholds that suit":            {files{"a": config + "imageGCLowThresholdPercent: 60\n", "b": "KUBELET_ARGS=--image-gc-high-threshold=70"}, 0, 0},
		"settings that may be one node's": {files{"a": config + "reservedSystemCPUs: '0'\n", "b": "KUBELET_ARGS=--kube-reserved-cgroup=/kube"}, 3, 3},
		"the period in the config":        {files{"a": softFlag, "b": config + grace}, 0, 0},
		"the period in a drop-in":         {files{"a": config + soft, "a.d/b.conf": config + grace}, 0, 0},
		"the period of another node":      {files{"a": config + soft + "---\n" + config + soft + grace}, 1, 1},
		"a config that was not given":     {files{"a": softFlag + " --config=/b"}, 3, 3},
		"a policy beside the platform":    {files{"a": "bootstrap.sh c --kubelet-extra-args '--cpu-manager-policy=static --enforce-node-allocatable=pods,kube-reserved'"}, 0, 0},
		"variables that are not set":      {files{"a": unit}, 0, 3},
		"variables in another file":       {files{"a": unit, "b": "KUBELET_NODE_LABELS=a=b\nKUBELET_SITE=\n"}, 0, 0},
		"a bad one in another file":       {files{"a": unit, "b": "KUBELET_SITE=--nonsense"}, 1, 1},
		"a name that anything may use":    {files{"a": "kubelet --v=2 $ARGS", "b": "ARGS=--cloud-config=/a"}, 3, 3},
		"gates in a variable":             {files{"a": "GATES=PodSecurity=true\nkubelet --feature-gates=$GATES"}, 1, 1},
		"an edit of the config":           {files{"a": "kubelet --v=2\njq '.maxPods=9' /etc/kubernetes/kubelet/kubelet-config.json"}, 0, 3},
		"a gate in such an edit":          {files{"a": "kubelet --v=2\njq '.featureGates.PodSecurity=true' $KUBELET_CONFIG"}, 3, 3},
		"a space in a list":               {files{"a": "/usr/bin/kubelet --node-labels=a=b, c=d"}, 3, 3},
		"a sentence about a flag":         {files{"a": "kubelet --v=2\necho the kubelet lost --cloud-config in 1.34"}, 0, 0},
		"only a README":                   {files{"README.md": environmentFile}, 3, 3},
		"an empty folder":                 {nil, 3, 3},
	} {
		for flag, code := range map[string]int{"--strict=false": c.code, "--strict": c.strict} {
			if r := run(t, c.files, "--kubernetes-version=1.35", flag, "."); r.code != code {
				t.Errorf("%s, %s: got %+v, want exit code %d", name, flag, r, code)
			}
		}
	}
}

func TestAVersionKnownOnlyFromAPreReleaseNeverPasses(t *testing.T) {
	check := func(gate string) result {
		return run(t, files{"f": "KUBELET_ARGS=--feature-gates=" + gate + "=true"}, "--kubernetes-version=1.38", "-ojson", "f")
	}
	check("DynamicResourceAllocation").expect(t, 1, "breaks f:1 DynamicResourceAllocation 1.38", "gap Kubernetes 1.38")
	check("AddedLater").expect(t, 3, "unknown f:1 AddedLater", "gap Kubernetes 1.38")
	r := check("PodCertificateMLDSA")
	if r.expect(t, 3, "gap Kubernetes 1.38"); !strings.Contains(r.stdout, "v1.38.0-alpha.2") {
		t.Errorf("the report does not name the pre-release: %s", r.stdout)
	}
}

func TestAPathThatLooksGeneratedIsPrinted(t *testing.T) {
	const path = "out/8f3a9c2e1b7d4f60a5c3/kubelet"
	r := run(t, files{path: "KUBELET_ARGS=--cloud-config=/a $MORE"}, "--kubernetes-version=1.35", "-ojson", "out")
	if r.expect(t, 1, "breaks "+path+":1 --cloud-config 1.34"); !strings.Contains(r.stdout, path+" also gives") {
		t.Errorf("got %s", r.stdout)
	}
}

func TestOnlyTheUsersOwnNamesAreMasked(t *testing.T) {
	const secret = "Zx9Qm2Vt7Lp4Rk8Wd3Hs"
	file := "KUBELET_ARGS=--hairpin-mode=x --" + secret + " --feature-gates=" + secret + "=true --node-labels=k8s.io/" + secret + "=a $" + secret +
		"\n---\nkind: KubeletConfiguration\nevictionSoft: {" + secret + ": 1Gi}"
	if r := run(t, files{"f": file}, "--kubernetes-version=1.35", "-ojson", "f"); strings.Contains(r.stdout, secret) || !strings.Contains(r.stdout, "hairpin-veth") {
		t.Errorf("got %s", r.stdout)
	}
}
