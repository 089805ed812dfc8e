package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/check"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet"
)

// checkText checks a text for 1.35 in this process.
func checkText(t *testing.T, text string) *check.Report {
	t.Helper()
	report, err := check.Run(t.Context(), check.Options{
		Version: kubelet.Version{Major: 1, Minor: 35}, Paths: []string{"-"}, Stdin: strings.NewReader(text), Ignore: []string{"karpenter-provider-azure"},
	})
	must(t, err)
	return report
}

var keys = strings.NewReplacer("aws/", "karpenter.k8s.aws/instance-", "az/", "karpenter.azure.com/sku-", "k/", "kubernetes.io/",
	"TYPE", "node.kubernetes.io/instance-type", "CAPACITY", "karpenter.sh/capacity-type", "ZONE", "topology.kubernetes.io/zone",
	"REGION", "topology.kubernetes.io/region")

// poolOf takes requirements as "key operator value,value minValues" and labels as "key=value", with semicolons between them.
func poolOf(class, requirements string) string {
	labels, items := "", ""
	for item := range strings.SplitSeq(keys.Replace(requirements), "; ") {
		if key, value, isLabel := strings.Cut(item, "="); isLabel {
			labels += fmt.Sprintf("%s: %q, ", key, value)
			continue
		}
		words := append(strings.Fields(item), "", "")
		values := strings.FieldsFunc(words[2], func(r rune) bool { return r == ',' || r == '~' })
		items += fmt.Sprintf("      - {key: %s, operator: %s, values: %s, minValues: %s}\n", words[0], words[1], strings.ReplaceAll(fmt.Sprintf("%q", values), " ", ", "), words[3])
	}
	return "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: p}\nspec:\n  template:\n    metadata: {labels: {" + labels + "}}\n" +
		"    spec:\n      nodeClassRef: {kind: " + class + ", name: default}\n      requirements:\n" + items
}

func TestPoolsThatNoMachineCanSatisfy(t *testing.T) {
	for class, cases := range map[string]map[string]string{
		"EC2NodeClass": {
			"k/arch In x86_64; CAPACITY In ondemand; aws/category In c; aws/category NotIn c": "k/arch CAPACITY aws/category",

			"team=a; team In b": "team", "team=a; team DoesNotExist": "team", "k/arch=arm64; beta.k/arch In amd64": "beta.k/arch",
			"team Exists; team DoesNotExist": "team", "team NotIn a; team DoesNotExist": "", "team=a; team NotIn b": "",
			"aws/cpu Gt 8; aws/cpu Lt 9": "aws/cpu", "aws/cpu Gt 7; aws/cpu Lt 9": "", "aws/cpu Gte 8; aws/cpu Lte 8; aws/cpu NotIn 8": "aws/cpu",
			"aws/cpu In 2,4; aws/cpu Gt 4": "aws/cpu", "aws/cpu Lt 1": "aws/cpu", "aws/cpu Gt 100000": "", "aws/memory In 8Gi": "aws/memory",
			"aws/memory Gt 8Gi": "aws/memory", "aws/cpu Gt 1,2": "aws/cpu", "aws/category Gt 4": "aws/category", "aws/cpu In": "aws/cpu", "aws/cpu Equals 2": "aws/cpu",
			"k/arch NotIn amd64,arm64": "k/arch", "k/arch DoesNotExist": "k/arch", "k/os In Linux": "k/os", "CAPACITY In ON_DEMAND": "CAPACITY",
			"aws/gpu-count DoesNotExist": "", "aws/gpu-manufacturer In NVIDIA": "aws/gpu-manufacturer", "CAPACITY In reserved": "",
			"TYPE In Standard_D2s_v5": "TYPE", "aws/family In m5.large": "aws/family", "aws/category In m5": "aws/category", "aws/family In m": "aws/family",
			"ZONE In us-east-1": "ZONE", "ZONE In use1-az1": "ZONE", "ZONE In us-west-2-lax-1a,us-gov-west-1a,us-east-1-wl1-bos-wlz-1,eusc-de-east-1a": "",
			"ZONE In us-east-1a; REGION In us-west-2": "ZONE", "ZONE In us-west-2-lax-1a; REGION In us-west-2": "",
			"TYPE In m5.large; aws/category In c": "TYPE", "TYPE In m5.large,c5.large; aws/category In c": "", "TYPE In m5.large; aws/size NotIn large": "TYPE",
			"aws/family In t2,m4; aws/generation Gt 4": "aws/family", "aws/family In m6g; k/arch In amd64": "aws/family", "TYPE In g5.xlarge; k/arch In arm64": "TYPE",
			"aws/cpu-manufacturer In aws; k/arch In amd64": "aws/cpu-manufacturer", "k/os In windows; k/arch In arm64": "k/os",
			"TYPE In m12q.512xlarge; k/arch In arm64; aws/generation Gt 11; aws/cpu-manufacturer In newco": "",
			"TYPE In u-6tb1.metal,c7i-flex.metal-24xl,p6-b200.48xlarge,mac2-m2pro.metal,mac-m4.metal":      "",
			"aws/family In m5,c5 3": "aws/family", "k/arch Exists ~ 3": "k/arch", "aws/family Exists ~ 50": "", "aws/family In m5,c5 2; aws/category In m": "aws/family",
			"aws/family Exists ~ 2; TYPE In m5.large,m5.xlarge": "aws/family", "ZONE In us-east-1a,us-east-1b 2; ZONE NotIn us-east-1b": "",
			"ZONE In <AZ>; k/arch In $ARCH": "", "az/cpu In 4": "", "TYPE In m5.large,c5.4xlarge; aws/cpu Gt 16": "TYPE", "TYPE In c4.8xlarge; aws/cpu In 36": "",
		},
		"AKSNodeClass": {
			"az/family In D; az/cpu Lt 33; ZONE In westus2-1,0; CAPACITY In spot; k/os In linux": "", "ZONE In 1,2": "ZONE", "ZONE In us-east-1a": "ZONE",
			"az/family In NC": "az/family", "az/family In d": "az/family", "TYPE In m5.large": "TYPE", "az/name In standard_d2s_v5": "az/name",
			"CAPACITY In reserved": "CAPACITY", "k/os In windows": "k/os", "az/version In v5": "az/version", "az/storage-premium-capable In yes": "az/storage-premium-capable",
			"az/name In Standard_D4s_v5; az/family In E": "az/name", "TYPE In Standard_D4s_v3; az/version Gt 4": "TYPE",
			"TYPE In Standard_D4s_v5; az/name In Standard_D8s_v5": "TYPE", "az/name In Standard_D4ps_v5; k/arch In amd64": "az/name",
			"az/name In Standard_NC24ads_A100_v4; az/family In N; az/version In 4": "", "az/name In Standard_ND128isr_NDR_GB200_v6; k/arch In arm64": "",
			"az/name In Standard_D4s_v5; az/cpu Gt 4": "az/name", "az/name In Standard_D11_v2; az/cpu In 2": "",
			"az/name In Standard_D4q_v9; k/arch In arm64": "", "az/name In Standard_E8-4ds_v5,Standard_DS2_v2_Promo; k/arch In amd64": "",
		},
		"OtherNodeClass": {"k/arch In aarch64": "k/arch", "k/arch In s390x; CAPACITY In preemptible; TYPE In n2-standard-4": "", "CAPACITY In Spot": "CAPACITY"},
	} {
		for requirements, want := range cases {
			var got []string
			report := checkText(t, poolOf(class, requirements))
			for _, finding := range report.Findings {
				if finding.Severity == check.Breaks {
					got = append(got, finding.Name)
				}
			}
			if diff := cmp.Diff(keys.Replace(want), strings.Join(got, " ")); diff != "" || len(report.Gaps) > 0 {
				t.Errorf("%s, %s (-want +got):\n%s%+v", class, requirements, diff, report)
			}
		}
	}
}

func TestWhatElseDecidesAPool(t *testing.T) {
	impossible, windows := poolOf("EC2NodeClass", "k/arch In x86_64"), poolOf("EC2NodeClass", "k/os In windows")+"---\n"
	few := poolOf("EC2NodeClass", "k/arch Exists ~ 3")
	either := poolOf("EC2NodeClass", "k/arch In arm64") + "      {{- else if .Values.intel }}\n      - {key: kubernetes.io/arch, operator: In, values: [amd64]}\n"
	for name, c := range map[string]struct {
		text string
		want check.Verdict
	}{
		"one of two values is wrong": {poolOf("EC2NodeClass", "k/arch In x86_64,amd64"), check.Passed},
		"a number without quotes":    {strings.Replace(poolOf("EC2NodeClass", "aws/cpu In 4"), `"4"`, "4", 1), check.Failed},
		"a class for Linux":          {windows + nodeClass("AL2023", ""), check.Failed},
		"a class for Windows":        {windows + nodeClass("Windows2022", ""), check.Passed},
		"two classes of that name":   {windows + nodeClass("AL2023", "") + "---\n" + nodeClass("Windows2022", ""), check.Passed},
		"a later Azure provider":     {poolOf("AKSNodeClass", "k/os In windows") + "---\n" + argo(azureCharts, "9.0.0"), check.Passed},
		"minValues relaxed":          {few + "---\nsettings: {minValuesPolicy: BestEffort}", check.Incomplete},
		"branches of a template":     {either, check.Incomplete},
		"in a chart's values":        {"extraObjects:\n-\n" + indent(impossible, "  "), check.Failed},
		"in a string":                {"kind: ConfigMap\ndata:\n  pool: |\n" + indent(impossible, "    "), check.Failed},
		"in base64":                  {encoded(impossible), check.Failed},
		"in a here-document":         {"kubectl apply -f - <<EOF\n" + impossible + "EOF", check.Failed},
		"in Terraform's own syntax":  {"KUBELET_ARGS=--v=2\nmanifest = {\n  apiVersion = \"karpenter.sh/v1\"\n  kind = \"NodePool\"\n}", check.Incomplete},
		"a Provisioner":              {"apiVersion: karpenter.sh/v1alpha5\nkind: Provisioner", check.Incomplete},
	} {
		if report := checkText(t, c.text); report.Verdict != c.want {
			t.Errorf("%s: want %s, got %+v", name, c.want, report)
		}
	}
}
