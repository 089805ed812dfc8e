package check

import (
	"fmt"
	"strings"
	"testing"
)

const (
	azureCharts = "mcr.microsoft.com/aks/karpenter"
	awsCharts   = "public.ecr.aws/karpenter"
)

// argo has the version on line 8.
func argo(repository, version string) string {
	return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: karpenter}
spec:
  source:
    repoURL: %s
    chart: karpenter
    targetRevision: %q
`, repository, version)
}

// helmRelease has the version on line 8.
const helmRelease = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: karpenter}
spec:
  chart:
    spec:
      chart: karpenter
      version: VERSION
      sourceRef: {kind: HelmRepository, name: charts}
`

// terraformRelease has the version on line 12.
func terraformRelease(version, more string) string {
	return fmt.Sprintf(`resource "helm_release" "other" {
  chart   = "karpenter-crd"
  version = "1.6.1" # {
  values  = [<<-EOT
    version = "1.4.0" }
  EOT
  ]
}
resource "helm_release" "karpenter" {
  repository = "oci://%s/"
  chart      = "karpenter"
  version    = %s
  %s
}
`, azureCharts, version, more)
}

type files = map[string]string

func TestEveryWayToPinTheProvider(t *testing.T) {
	const variable = "variable \"release\" {\n  type = string\n  default = \"%s\"\n}\n"
	const chart = "oci://" + azureCharts + "/karpenter"
	for name, c := range map[string]struct {
		at    string
		files files
	}{
		"Argo CD": {"a:8", files{"a": argo(azureCharts, "VERSION")}},
		"Argo CD, a set with sources": {"a:7", files{"a": "kind: ApplicationSet\nspec:\n  template:\n    spec:\n      sources:\n" +
			"      - {repoURL: " + azureCharts + ", chart: karpenter-crd, targetRevision: 1.6.1}\n" +
			"      - {repoURL: " + chart + ", path: ., targetRevision: VERSION}\n"}},
		"Flux":      {"a:8", files{"a": helmRelease, "b": "kind: HelmRepository\nmetadata: {name: charts}\nspec: {type: oci, url: 'oci://" + azureCharts + "'}"}},
		"Flux, OCI": {"a:4", files{"a": "kind: OCIRepository\nspec:\n  url: " + chart + "\n  ref: {tag: VERSION}"}},
		"a mirror":  {"a:8", files{"a": helmRelease, "pool": nodePool("p", "AKSNodeClass", "team")}},
		"Chart.yaml": {"Chart.yaml:5", files{
			"Chart.yaml": "name: karpenter\nversion: 0.1.0\ndependencies:\n- name: karpenter\n  version: VERSION\n  repository: oci://" + azureCharts}},
		"kustomize": {"a:2", files{"a": "helmCharts:\n- {name: karpenter, repo: 'oci://" + azureCharts + "', version: VERSION}"}},
		"Helmfile":  {"a:4", files{"a": "releases:\n- name: nodes\n  chart: " + chart + "\n  version: VERSION"}},
		"a copy of the chart": {"values.yaml:4", files{
			"values.yaml": "controller:\n  image:\n    repository: " + azureCharts + "/controller\n    tag: VERSION\n    digest: sha256:0"}},
		"helm": {"a:2", files{
			"a": "helm upgrade --install karpenter " + chart + " \\\n  --version VERSION --wait\n# helm install k " + chart + " --version 1.6.1"}},
		"helm, a variable":     {"a:1", files{"a": "export RELEASE=VERSION\nhelm install karpenter " + chart + ` --version "${RELEASE}"`}},
		"Terraform":            {"a.tf:12", files{"a.tf": terraformRelease(`"VERSION"`, "")}},
		"Terraform, a default": {"v.tf:3", files{"a.tf": terraformRelease("var.release", ""), "v.tf": fmt.Sprintf(variable, "VERSION")}},
		"Terraform, a local":   {"l.tf:1", files{"a.tf": terraformRelease(`"${local.release}"`, ""), "l.tf": `locals { release = "VERSION" }`}},
		"Terraform, tfvars": {"env/p.tfvars:1", files{
			"a.tf": terraformRelease("var.release", "") + fmt.Sprintf(variable, "1.4.0"), "env/p.tfvars": `release = "VERSION"`}},
		"Terraform, in a module": {"main.tf:3", files{
			"m/a.tf":  terraformRelease("var.release", "") + fmt.Sprintf(variable, "1.4.0"),
			"main.tf": "module \"a\" {\n  source = \"./m\"\n  release = \"VERSION\"\n}\nmodule \"b\" {\n  source = \"./other\"\n  release = \"1.5.0\"\n}"}},
	} {
		t.Run(name, func(t *testing.T) {
			check := func(version string) result {
				pinned := files{}
				for file, text := range c.files {
					pinned[file] = strings.ReplaceAll(text, "VERSION", version)
				}
				return run(t, pinned, "--kubernetes-version=1.35", "--strict", "-ojson", ".")
			}
			check("1.6.1").expect(t, 1, "breaks "+c.at+" karpenter-provider-azure 1.35")
			check("1.10.2").expect(t, 0)
		})
	}
}

func TestWhatChangesAPin(t *testing.T) {
	const breaks, warns = "breaks a:8 karpenter-provider-azure 1.35", "warning a:8 karpenter-provider-azure 1.35"
	const mode = "controller: {env: [{name: PROVISION_MODE, value: bootstrappingclient}]}"
	old := argo(azureCharts, "1.6.1")
	for name, c := range map[string]struct {
		files files
		code  int
		want  []string
	}{
		"a range that stays old": {files{"a": argo(azureCharts, "1.6.*")}, 1, []string{breaks}},
		"a range that moves on":  {files{"a": argo(azureCharts, "^1.6.1")}, 0, nil},
		"the AWS provider":       {files{"a": argo(awsCharts, "1.6.1")}, 3, []string{nothingGap}},
		"a mirror for AWS":       {files{"a": argo("charts.example.com", "1.6.1"), "b": nodePool("p", "EC2NodeClass", "team")}, 0, nil},
		"a chart of the user's":  {files{"a": argo("charts.example.com", "0.2.0"), "b": nodePool("p", "AKSNodeClass", "team")}, 3, []string{warns, "gap a"}},
		"a Git revision":         {files{"a": strings.Replace(old, "chart:", "name:", 1)}, 3, []string{nothingGap}},
		"AKS writes the flags":   {files{"a": old + "    helm:\n      values: |\n        " + mode}, 0, nil},
		"a mode in a comment":    {files{"a": old + "    helm:\n      values: |\n        # " + mode}, 1, []string{breaks}},
		"a mode in another file": {files{"a": old, "values.yaml": mode}, 3, []string{warns, "gap a"}},
		"another chart's values": {files{"a": old, "values.yaml": "controller: {image: {tag: v1.12.0, digest: ''}}"}, 1, []string{breaks}},
		"a tag under the digest": {files{"a": old + "    helm: {parameters: [{name: controller.image.tag, value: 1.10.2}]}"}, 1, []string{breaks}},
		"a tag and a digest":     {files{"a": old + "    helm: {valuesObject: {controller: {image: {tag: 1.10.2, digest: ''}}}}"}, 0, nil},
		"a mode in Terraform": {files{
			"a.tf": terraformRelease(`"1.6.1"`, `values = [yamlencode({env = [{name = "PROVISION_MODE", value = "aksmachineapi"}]})]`)}, 0, nil},
		"a release in a comment":   {files{"a.tf": "/*\n" + terraformRelease(`"1.6.1"`, "") + "*/"}, 3, []string{nothingGap}},
		"a mirror, and no pool":    {files{"a": argo("charts.example.com", "1.6.1"), "b": "KUBELET_ARGS=--v=2"}, 3, []string{"gap a:8"}},
		"a release that is broken": {files{"a": old + "   x: ["}, 3, []string{"gap a"}},
		"a patch in an overlay": {files{
			"a": strings.Replace(helmRelease, "VERSION", "1.6.1", 1), "pool": nodePool("p", "AKSNodeClass", "team"),
			"b": "kind: HelmRelease\nmetadata: {name: karpenter}\nspec: {chart: {spec: {version: 1.10.2}}}"}, 3, []string{warns, "gap a"}},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, c.files, "--kubernetes-version=1.35", "-ojson", ".").expect(t, c.code, c.want...)
		})
	}
}

func TestTheTaintIsRequiredOnlyBySomeReleases(t *testing.T) {
	check := func(class string, releases ...string) result {
		all := files{"f": class}
		for _, release := range releases {
			all[release] = argo(awsCharts, release)
		}
		return run(t, all, "--kubernetes-version=1.32", "-ojson", ".")
	}
	custom := nodeClass("Custom", callsScript)
	for _, release := range []string{"1.0.0", "1.0.8", "1.1.3", "1.2.1"} {
		check(custom, release).expect(t, 1, "breaks f:8 default")
	}
	for _, release := range []string{"0.37.1", "1.0.9", "1.1.4", "1.2.2", "1.3.0", "latest"} {
		check(custom, release).expect(t, 0, "warning f:8 default")
	}
	check(custom, "1.0.0", "1.3.0").expect(t, 0, "warning f:8 default")
	fromVariable := nodeClass("Custom", `/etc/eks/bootstrap.sh c --kubelet-extra-args "${args}"`)
	check(fromVariable).expect(t, 0, "warning f:8 default")
	check(fromVariable, "1.0.0").expect(t, 3, "warning f:8 default", "gap f")
	check(nodeClass("AL2", callsScript), "1.0.0").expect(t, 1, "breaks f:10 default")
	check(nodeClass("AL2", callsScript), "1.3.0").expect(t, 0, "warning f:10 default")
}

func TestImages(t *testing.T) {
	const ssm = "ssmParameter: /aws/service/eks/optimized-ami/"
	for _, c := range []struct{ version, family, term, want, says string }{
		{"1.35", "AL2", `name: "amazon-eks-node-1.32-*"`, "warning f:7 default 1.33", "pins its image to 1.32"},
		{"1.32", "AL2", `name: "amazon-eks-node-1.32-*"`, "", ""},
		{"1.33", "AL2", "name: amazon-eks-arm64-node-1.31-v20250101", "warning f:7 default 1.33", "no image after 1.32"},
		{"1.33", "AL2", ssm + "1.32/amazon-linux-2-gpu/recommended/image_id", "warning f:7 default 1.33", "pins its image to 1.32"},
		{"1.33", "AL2", ssm + "1.33/amazon-linux-2/recommended/image_id", "breaks f:7 default 1.33", "publishes none"},
		{"1.33", "AL2", `name: "amazon-eks-node-1.33-*"`, "warning f:7 default 1.33", "publishes none"},
		{"1.33", "AL2", "id: ami-0123", "warning f:7 default 1.33", "no image after 1.32"},
		{"1.35", "AL2023", `name: "amazon-eks-node-al2023-x86_64-standard-1.33-*"`, "warning f:7 default", "will not run 1.35"},
		{"1.35", "AL2023", ssm + "1.35/amazon-linux-2023/x86_64/standard/recommended/image_id", "", ""},
		{"1.35", "AL2023", `name: "shop-node-1.20-*"`, "", ""},
		{"1.35", "Bottlerocket", "name: bottlerocket-aws-k8s-1.34-x86_64-v1.46.0", "warning f:7 default", "pins its image to 1.34"},
		{"1.34", "Windows2025", "alias: windows2025@latest", "breaks f:7 default", "no image before 1.35"},
	} {
		r := run(t, files{"f": strings.Replace(nodeClass(c.family, ""), "id: ami-0123", c.term, 1)}, "--kubernetes-version", c.version, "-ojson", "f")
		if r.expectOne(t, c.want); !strings.Contains(r.stdout, c.says) {
			t.Errorf("%s: the report lacks %q: %s", c.term, c.says, r.stdout)
		}
	}
}

// aksNodeClass has its spec on line 5.
func aksNodeClass(spec string) string {
	return "apiVersion: karpenter.azure.com/v1beta1\nkind: AKSNodeClass\nmetadata: {name: default}\nspec:\n  " + spec + "\n"
}

func TestAKSNodeClass(t *testing.T) {
	// The second class must not blur what is said of the first.
	other := "---\n" + aksNodeClass("kubelet: {imageGCHighThresholdPercent: 90, imageGCLowThresholdPercent: 88}")
	for spec, want := range map[string]string{
		"kubelet: {cpuManagerPolicy: static, allowedUnsafeSysctls: [net.*], cpuCFSQuotaPeriod: 50ms, containerLogMaxSize: 50Mi, imageGCHighThresholdPercent: 81}": "",

		"kubelet: {imageGCHighThresholdPercent: 50, imageGCLowThresholdPercent: 80}": "breaks f:5 default",
		"kubelet: {imageGCHighThresholdPercent: 80}":                                 "breaks f:5 default",
		"kubelet: {imageGCLowThresholdPercent: 85}":                                  "breaks f:5 default",
		"kubelet: {imageGCHighThresholdPercent: 101}":                                "breaks f:5 default",
		"kubelet: {imageGCHighThresholdPercent: 70, imageGCLowThresholdPercent: $L}": "",
		"kubelet: {cpuManagerPolicy: banana}":                                        "breaks f:5 cpuManagerPolicy",
		"kubelet: {allowedUnsafeSysctls: [net.*, vm.swappiness]}":                    "breaks f:5 allowedUnsafeSysctls[1]",
		"kubelet: {podPidsLimit: many}":                                              "breaks f:5 podPidsLimit",
		"kubelet: {featureGates: {NoSuchGate: true}}":                                "warning f:5 default",
		"maxPods: 300": "breaks f:5 default",
	} {
		run(t, files{"f": aksNodeClass(spec) + other}, "--kubernetes-version=1.35", "--ignore=karpenter-provider-azure", "-ojson", "f").expectOne(t, want)
	}
}

func TestTheLastLineGivesNoFalseAllClear(t *testing.T) {
	const allClear, nothing, noVersion = "Nothing here would stop", "nothing could be checked", "the Azure provider's version was not seen"
	const elsewhere = "set elsewhere"
	pool := nodePool("p", "AKSNodeClass", "team")
	for name, c := range map[string]struct{ file, ignore, says string }{
		"nothing to check":             {"kind: ConfigMap", "", nothing},
		"an AKS pool":                  {pool, "", noVersion},
		"an AKS class":                 {aksNodeClass("imageFamily: Ubuntu"), "", noVersion},
		"an unset variable":            {terraformRelease("var.release", ""), "", noVersion},
		"flags from elsewhere":         {". /etc/site.env\n/usr/bin/kubelet --v=2 $KUBELET_SITE_FLAGS", "", elsewhere},
		"gates from elsewhere":         {"kubelet --feature-gates=$GATES", "", elsewhere},
		"flags from a command":         {"kubelet --v=2 $(cat flags)", "", elsewhere},
		"fields from a template":       {"kind: KubeletConfiguration\nport: 1\n{{ toYaml .Values.more }}", "", elsewhere},
		"a value that nothing refuses": {"kubelet --v=2 --hostname-override=$NAME", "", allClear},
		"with its provider":            {pool + "---\n" + argo(azureCharts, "1.10.2"), "", allClear},
		"with a managed one":           {pool, "karpenter-provider-azure", allClear},
		"an AWS pool needs none":       {nodePool("p", "EC2NodeClass", "team"), "", allClear},
	} {
		for _, strict := range []bool{false, true} {
			r := run(t, files{"f": c.file}, "--kubernetes-version=1.35", "--ignore="+c.ignore, fmt.Sprintf("--strict=%t", strict), "f")
			last := r.stdout[strings.LastIndex(strings.TrimSpace(r.stdout), "\n")+1:]
			code := 0
			if c.says != allClear && (strict || c.says != elsewhere) {
				code = 3
			}
			if r.code != code || !strings.Contains(last, c.says) || strings.HasPrefix(last, "Nothing") != (c.says == allClear) {
				t.Errorf("%s, strict %t: got %+v, want exit code %d and %q", name, strict, r, code, c.says)
			}
		}
	}
}
