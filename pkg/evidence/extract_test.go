package evidence

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func object(name string) string { return string(must(os.ReadFile("testdata/objects/" + name))) }

func second(n int) time.Time { return time.Date(2026, time.March, 3, 10, 0, n, 0, time.UTC) }

func prefixed(prefix, text string) string {
	return prefix + strings.ReplaceAll(text, "\n", "\n"+prefix)
}

var ignorePlaces = cmp.Options{
	cmpopts.IgnoreFields(Object{}, "Source", "Line"), cmpopts.IgnoreFields(Condition{}, "Line"), cmpopts.IgnoreFields(Event{}, "Source", "Line"),
}

var claim = Object{
	Kind: "NodeClaim", Name: "default-x7k2p", Created: second(0), ProviderID: "aws:///eu-west-1a/i-0abc",
	Taints: []string{"example.com/starting=true:NoExecute", "example.com/cold:NoSchedule"},
	Conditions: []Condition{
		{
			Type: "Launched", Status: "False", Reason: "LaunchFailed", Since: second(1),
			Message: "creating instance, PUT https://management.example.com/vm\nRESPONSE 409: 409 Conflict\nERROR CODE: SkuNotAvailable",
		},
		{Type: "Registered", Status: "Unknown", Reason: "NodeNotFound", Message: "Node not registered: it's not in the cluster", Since: second(2)},
	},
}

func TestAClaimIsTheSameInEveryForm(t *testing.T) {
	asYAML, asJSON, described := object("claim.yaml"), object("claim.json"), object("claim.txt")
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(asJSON)); err != nil {
		t.Fatal(err)
	}
	item := "- " + prefixed("  ", asYAML)[2:] + "\n"
	for name, c := range map[string]struct {
		text   string
		copies int
	}{
		"yaml":             {asYAML, 1},
		"json":             {asJSON, 1},
		"describe":         {described, 1},
		"compact json":     {compact.String(), 1},
		"unindented json":  {regexp.MustCompile(`(?m)^ +`).ReplaceAllString(asJSON, ""), 1},
		"json cut short":   {strings.TrimRight(asJSON, " }\n"), 1},
		"kyaml":            {"---\n" + regexp.MustCompile(`(?m)^( +)"(\w+)":`).ReplaceAllString(asJSON, "$1$2:"), 1},
		"below a title":    {"The claim:\n\n" + prefixed("    ", asYAML), 1},
		"below a remark":   {"Note: it is stuck\n" + prefixed("    ", described), 1},
		"below a prompt":   {"me@box:~$ kubectl get nodeclaim -o json\n" + asJSON + "me@box:~$", 1},
		"quoted":           {prefixed("> ", "```yaml\n"+asYAML+"```"), 1},
		"yaml list":        {"apiVersion: v1\nitems:\n" + item + item + "kind: List\n", 2},
		"json list":        {`{"apiVersion": "v1", "items": [` + asJSON + "," + asJSON + `], "kind": "List"}`, 2},
		"json array":       {"[\n" + asJSON + "," + asJSON + "]", 2},
		"documents":        {asYAML + "---\n" + asYAML, 2},
		"one after others": {described + described + asYAML + asYAML + asJSON + described, 6},
	} {
		var want []Object
		for range c.copies {
			want = append(want, claim)
		}
		if diff := cmp.Diff(want, readText(t, c.text).Objects, ignorePlaces); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestObjectsKnowTheirPlace(t *testing.T) {
	for _, name := range []string{"claim.yaml", "claim.json", "claim.txt"} {
		text := "a title\n\n" + object(name)
		b := readText(t, text)
		got := b.Objects[0]
		if line := strings.Split(text, "\n")[got.Conditions[1].Line-1]; got.Source != "stdin" || got.Line < 3 || got.Line > 4 || !strings.Contains(line, "Node not registered") {
			t.Errorf("%s: the object is at %s:%d, and its condition at %q", name, got.Source, got.Line, line)
		}
		if !strings.Contains(strings.Join(texts(b.Files[0]), "\n"), "SkuNotAvailable") {
			t.Errorf("%s: the text was not kept", name)
		}
	}
}

func TestFragments(t *testing.T) {
	want := []Object{{Conditions: []Condition{{Type: "Launched", Status: "True"}, {Type: "Registered", Status: "False", Reason: "Why"}}}}
	for _, text := range []string{
		"Type: Launched\nStatus: True\n\nType: Registered\nStatus: False\nReason: Why",
		"Status:  True\n    Type:  Launched\n    Reason:  Why\n    Status:  False\n    Type:  Registered",
		"  status: 'True'\n  type: Launched\n- reason: Why\n  status: false\n  type: Registered\n- reason: Cut",
		"status:\n  conditions:\n    - {type: Launched, status: \"True\"}\n    - {type: Registered, status: \"False\", reason: Why}",
		"    \"status\": \"True\",\n    \"type\": \"Launched\"\n  },\n  {\n    \"reason\": \"Why\",\n    \"status\": \"False\",\n    \"type\": \"Registered\"\n  }\n],",
		`[{"status":"True","type":"Launched"},{"reason":"Why","status":"False","type":"Registered"}]`,
	} {
		if diff := cmp.Diff(want, readText(t, text).Objects, ignorePlaces); diff != "" {
			t.Errorf("%s\n(-want +got):\n%s", text, diff)
		}
	}
}

func TestEscapedEmoji(t *testing.T) {
	b := readText(t, `[{"type":"Ready","status":"True","message":"\ud83d\ude00"}]`)
	if len(b.Objects) != 1 || b.Objects[0].Conditions[0].Message != "😀" {
		t.Errorf("got %+v", b.Objects)
	}
}

func TestLookAlikesYieldNothing(t *testing.T) {
	for _, text := range []string{
		exitLine,
		"kind: KubeletConfiguration\napiVersion: kubelet.config.k8s.io/v1beta1",
		"kind: Pod\nstatus:\n  conditions:\n  - {type: Ready, status: \"False\"}",
		"nodeClassRef:\n  kind: EC2NodeClass\n  name: default",
		"Type: simple\nStatus: running",
		"web-1   4m   0/1   Pending",
		`{"level":"INFO","message":"created","kind":"NodeClaim","name":"a"}`,
	} {
		if b := readText(t, text); len(b.Objects) > 0 || len(b.Events) > 0 || b.Instance != nil {
			t.Errorf("%q yields %+v", text, b)
		}
	}
}

func TestKubectlSession(t *testing.T) {
	const client, bootstrapper = "kubernetes.io/kube-apiserver-client-kubelet", "system:bootstrap:abcdef"
	want := &Bundle{
		Objects: []Object{
			{
				Kind: "Node", Name: "node-1", Created: second(0), ProviderID: "aws:///eu-west-1a/i-0abc", Version: "v1.35.0",
				Taints:     []string{"example.com/starting=true:NoExecute", "node.kubernetes.io/not-ready:NoSchedule"},
				Conditions: []Condition{{Type: "Ready", Status: "False", Reason: "KubeletNotReady", Message: "cni plugin not initialized", Since: second(1)}},
			},
			{Kind: signingRequestKind, Name: "csr-ccccc", Request: &SigningRequest{client, bootstrapper, false}, Conditions: []Condition{{Type: "Denied", Status: "True"}}},
			{Kind: signingRequestKind, Name: "csr-aaaaa", Request: &SigningRequest{client, bootstrapper, true}, Conditions: []Condition{{Type: "Approved", Status: "True"}}},
			{Kind: signingRequestKind, Name: "csr-bbbbb", Request: &SigningRequest{"kubernetes.io/kubelet-serving", "system:node:node-1", false}},
		},
		Events: []Event{
			{Type: "Normal", Reason: "Launched", Message: "it launched", At: second(2), Regarding: "default-x7k2p"},
			{Type: "Warning", Reason: "InvalidDiskCapacity", Message: "invalid capacity 0", AgeSeconds: 540},
			{Type: "Warning", Reason: "InsufficientCapacityError", Message: "no capacity", AgeSeconds: 12, Regarding: "default-x7k2p"},
		},
	}
	if diff := cmp.Diff(want, readText(t, object("session.txt")), ignorePlaces, cmpopts.IgnoreFields(Bundle{}, "FormatVersion", "Files")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestInstanceView(t *testing.T) {
	want := &Instance{
		Cloud: "azure", Name: "aks-default-x7k2p", Power: PowerRunning, Agent: AgentNotReady, Busy: true, Spot: true, Created: second(0),
		Statuses: []Status{
			{Of: "instance", Code: "ProvisioningState/updating"},
			{Of: "instance", Code: "PowerState/running"},
			{Of: "agent", Code: "ProvisioningState/Unavailable"},
			{Of: "extension/cse", Code: "ProvisioningState/failed/0", Message: "exit status=50", Failed: true},
		},
	}
	if diff := cmp.Diff(want, readText(t, object("instance-view.json")).Instance); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestASavedViewIsReadAsALiveOneIs(t *testing.T) {
	const command = `"extensions": [{"type": "Microsoft.CPlat.Core.RunCommandLinux", "statuses": [{"code": "ProvisioningState/transitioning"}]}], `
	for view, want := range map[string]Instance{
		`"statuses": [{"code": "PowerState/hibernated"}]`:                                      {Power: PowerStopped},
		`"statuses": [{"code": "ProvisioningState/creating"}, {"code": "PowerState/stopped"}]`: {Power: PowerStarting, Busy: true},
		command + `"statuses": [{"code": "PowerState/running"}]`:                               {Power: PowerRunning},
	} {
		if got := readText(t, "{"+view+"}").Instance; got.Power != want.Power || got.Busy != want.Busy {
			t.Errorf("%s: got %+v, want %+v", view, got, want)
		}
	}
}

func TestEC2NodeClass(t *testing.T) {
	want := &Bootstrap{Family: "AL2023", CallsScript: true}
	for _, text := range []string{
		"kind: EC2NodeClass\nspec:\n# pinned\n  amiSelectorTerms:\n    - alias: al2023@latest # for now\n  userData: |\n    #!/bin/bash\n\n    /etc/eks/bootstrap.sh prod\n",
		`{"kind": "EC2NodeClass", "spec": {"amiFamily": "AL2023", "userData": "#!/bin/bash\n/etc/eks/bootstrap.sh prod"}}`,
		"Name:  default\nKind:  EC2NodeClass\nSpec:\n  Ami Selector Terms:\n    Alias:  al2023@latest\n  User Data:  #!/bin/bash\n/etc/eks/bootstrap.sh prod\n\nStatus:\n  Instance Profile:  nodes\n",
	} {
		if objects := readText(t, text).Objects; len(objects) != 1 || !cmp.Equal(want, objects[0].Bootstrap) {
			t.Errorf("%s\nyields %+v", text, objects)
		}
	}
}
