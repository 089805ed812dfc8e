package diagnose

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const ownRule = `causes:
- reason: NoSeat
  stage: Provision
  fix: {default: Buy a seat., aks: Buy a seat in Azure.}
  rules:
  - name: no-seat
    says: The agent has no seat
    phrases: [seats of site]
    capture: 'site (\S+)'
    examples: ['enroll: all 40 seats of site west-2 are taken']
    lookAlikes: ['+ echo seats of site']
`

func mustLoad(t *testing.T, text string) *Catalog {
	t.Helper()
	c, err := NewCatalog(RuleFile{Name: "ours.yaml", Text: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestOwnRules(t *testing.T) {
	const line = "enroll[7]: all 9 seats of site east-1 are taken"
	c := mustLoad(t, ownRule)
	b := logs("+ retrycmd_if_failure 3 enroll\n" + line + "\n" + scriptsFailed)
	if f := c.Diagnose(b); f.Reason != "NoSeat" || f.Stage != api.StageProvision || f.Fix != "Buy a seat in Azure." ||
		!strings.HasPrefix(f.Message, "The agent has no seat: east-1.") {
		t.Errorf("got %+v", f)
	}
	if f := builtin.Diagnose(b); f.Reason != api.ReasonBootstrapScriptFailed {
		t.Errorf("the built-in rules have changed, and give %s", f.Reason)
	}
	if c.Sieve([]byte(line)) == 0 || builtin.Sieve([]byte(line)) != 0 {
		t.Error("the rule's line must be kept by its catalog's sieve, and by no other")
	}
	if f := c.Diagnose(logs(line + "\n" + registeredLine)); f.Reason != api.ReasonHealthy {
		t.Errorf("a node that got past the fault gives %s", f.Reason)
	}
}

func TestOwnRuleForABuiltInReason(t *testing.T) {
	c := mustLoad(t, `causes:
- reason: OutboundConnectivityFailed
  fix: Ask the network team.
  rules:
  - {name: firewall, says: Our firewall blocks it, phrases: blocked by Acme, examples: 'curl: (22) blocked by Acme'}
routine:
- phrases: 'figlet: command not found'
`)
	if f := c.Diagnose(logs("curl: (22) blocked by Acme")); f.Reason != api.ReasonOutboundConnectivityFailed || f.Fix != "Ask the network team." {
		t.Errorf("got %+v", f)
	}
	if f := c.Diagnose(logs("curl: (6) Could not resolve host: a.example.com")); f.Fix == "Ask the network team." {
		t.Error("the built-in rules took the fix of a user's entry")
	}
	if f := c.Diagnose(logs("motd.sh: line 3: figlet: command not found")); f.Reason != api.ReasonUndetermined || strings.Contains(f.Message, "figlet") {
		t.Errorf("a routine error gives %s: %s", f.Reason, f.Message)
	}
}

func TestBadRulesAreRefusedWithFileLineAndFault(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"phrases:", "phrase:", `ours.yaml:8: there is no field "phrase" here`},
		{"[seats of site]", "[seats: of site]", `ours.yaml:8: a text that holds ": "`},
		{"[seats of site]", `['seats of "site"']`, "ours.yaml:8: phrase"},
		{"[seats of site]", "[of]", `ours.yaml:8: phrase "of" must have 3 to 200 bytes`},
		{"[seats of site]", "[seats of town]", "ours.yaml:11: this look-alike of rule no-seat holds none of its phrases"},
		{"40 seats", "40 chairs", "ours.yaml:10: rule no-seat does not match this example"},
		{"'enroll: all", "'+ enroll all", "ours.yaml:10: rule no-seat does not match this example, whose lines are read as: writer trace"},
		{"+ echo seats", "free seats", "ours.yaml:11: this look-alike of rule no-seat gives NoSeat"},
		{"    examples: ['enroll: all 40 seats of site west-2 are taken']\n", "", "ours.yaml:6: rule no-seat needs examples"},
		{`(\S+)`, `(\S+`, "ours.yaml:9: error parsing regexp"},
		{`(\S+)`, `\S+`, "ours.yaml:9: the capture of rule no-seat needs a group"},
		{"stage: Provision", "stage: Setup", "ours.yaml:3: NoSeat is a new reason, so it needs a stage"},
		{"NoSeat", "no seat", "ours.yaml:2: reason"},
		{"NoSeat", "Healthy", "ours.yaml:2: Healthy is not a cause"},
		{"NoSeat", "SwapEnabled", "ours.yaml:3: SwapEnabled belongs to the stage Kubelet"},
		{"aks:", "gke:", `ours.yaml:4: "gke" is not one of default`},
		{"default: Buy a seat., ", "", "ours.yaml:4: a fix needs a default"},
		{"name: no-seat", "name: swap-on", "ours.yaml:6: another rule is named swap-on"},
		{"    says:", "    writers: [kublet]\n    says:", `ours.yaml:7: "kublet" is not one of unknown, kubelet`},
		{"    says:", "    refines: nothing\n    says:", `ours.yaml:7: rule no-seat refines "nothing", which is no rule`},
		{"    says:", "    check: retried\n    says:", "ours.yaml:6: rule no-seat: check, detail and inspect"},
		{"    says:", "\tsays:", "ours.yaml:7: a tab"},
		{"    says:", "  \u00a0 says:", "ours.yaml:7: a no-break space"},
		{"causes:", "```yaml\ncauses:", "ours.yaml:1: a Markdown fence"},
		{ownRule, "# nothing yet\n", "ours.yaml:1: the file holds no rule"},
		{ownRule, "routine: [{phrases: fine}]\n---\nroutine:\n- with: nothing\n", "ours.yaml:4: phrases is missing"},
	} {
		_, err := NewCatalog(RuleFile{Name: "ours.yaml", Text: []byte(strings.Replace(ownRule, c.old, c.new, 1))})
		if err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("with %q: got %v, want %s", c.new, err, c.want)
		}
	}
}

func TestThereIsNoLimitOnPhrases(t *testing.T) {
	var list []string
	for i := range 5000 {
		list = append(list, fmt.Sprintf("agent refuses with code %d", i))
	}
	c := mustLoad(t, strings.Replace(ownRule, "[seats of site]", "["+strings.Join(list, ", ")+", seats of site]", 1))
	if f := c.Diagnose(logs("agent refuses with code 4999")); f.Reason != "NoSeat" {
		t.Errorf("got %s", f.Reason)
	}
}

func TestTheDocumentedRuleLoads(t *testing.T) {
	doc, err := os.ReadFile("../../docs/rules.md")
	if err != nil {
		t.Fatal(err)
	}
	c := mustLoad(t, regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(string(doc))[1])
	if f := c.Diagnose(logs("* Vault is sealed")); f.Reason != "VaultSealed" {
		t.Errorf("got %s", f.Reason)
	}
}
