package evidence

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const ownWords = "kubelet exits at start: unknown flag: --own-words"

// diagnosisYAML has the fields in kubectl's order. test/cli reads what the real kubectl prints.
func diagnosisYAML(name, state, lastSeen, evidence string) string {
	if evidence != "" {
		evidence = "  evidence: " + evidence + "\n"
	}
	return `apiVersion: nodeclaim-doctor.io/v1alpha1
kind: Diagnosis
metadata:
  name: ` + name + `
  namespace: doctor
spec:
  owner:
    kind: NodePool
    name: default
  reason: KubeletFlagUnknown
status:
  claims: 7
` + evidence + `  finding:
    message: '` + ownWords + `'
  lastSeen: "2026-03-03T` + lastSeen + `:00Z"
  machineTimeWasted: 1h24m0s
  state: ` + state + "\n"
}

func packed(t *testing.T, b *Bundle) string { return base64.StdEncoding.EncodeToString(saved(t, b)) }

func asList(documents ...string) string {
	var items strings.Builder
	for _, document := range documents {
		items.WriteString("- " + strings.ReplaceAll(strings.TrimSpace(document), "\n", "\n  ") + "\n")
	}
	return "apiVersion: v1\nitems:\n" + items.String() + "kind: List\nmetadata:\n  resourceVersion: \"\"\n"
}

func asJSON(document string) string { return string(must(yaml.YAMLToJSON([]byte(document)))) }

func asIndentedJSON(document string) string {
	return string(must(json.MarshalIndent(json.RawMessage(asJSON(document)), "", "    ")))
}

func readWarning(t *testing.T, text string) (b *Bundle, warnings []string, err error) {
	b, err = Read(t.Context(), []string{"-"}, ReadOptions{Stdin: strings.NewReader(text), Warn: func(w string) { warnings = append(warnings, w) }})
	return b, warnings, err
}

func TestASavedDiagnosisIsItsBundle(t *testing.T) {
	evidence := packed(t, loadFixture())
	one := diagnosisYAML("one", "Ongoing", "10:00", evidence)
	wrapped := func(text, with string) string { return regexp.MustCompile(`.{48}`).ReplaceAllString(text, "$0"+with) }
	_, status, _ := strings.Cut(one, "status:\n")
	for name, text := range map[string]string{
		"YAML":              one,
		"JSON":              asIndentedJSON(one),
		"JSON on one line":  asJSON(one),
		"a list":            asList(one),
		"a list in JSON":    asIndentedJSON(asList(one)),
		"a list on a line":  asJSON(asList(one)),
		"a mistyped kind":   strings.Replace(one, "kind: Diagnosis", "kind: diagnosis", 1),
		"twice":             one + "---\n" + one,
		"with prompts":      "me@box:~$ kubectl get diagnosis one -o yaml\n" + one + "me@box:~$ ",
		"the status":        "status:\n" + status,
		"within the status": asJSON(status),
		"in a terminal":     wrapped(asList(one), "\n"),
		"as binary":         strings.Replace(one, evidence, "!!binary |\n    "+wrapped(evidence, "\n    "), 1),
	} {
		got, warnings, err := readWarning(t, text)
		if diff := cmp.Diff(loadFixture(), got); diff != "" || err != nil || warnings != nil {
			t.Errorf("%s: %v, %q (-want +got):\n%s", name, err, warnings, diff)
		}
	}
}

// The first or the last field of a status could else be left over, and be read as the node's words.
func TestEveryFieldOfAStatusBelongsToItsDiagnosis(t *testing.T) {
	_, status, _ := strings.Cut(diagnosisYAML("one", "Ongoing", "10:00", packed(t, loadFixture())), "status:\n")
	for field := range reflect.TypeFor[v1alpha1.DiagnosisStatus]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if strings.Contains(status, " "+key+":") {
			continue
		}
		got, _, err := readWarning(t, "  "+key+": some value\n"+status)
		if diff := cmp.Diff(loadFixture(), got); diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", key, err, diff)
		}
	}
}

func TestTextBesideADiagnosisIsRead(t *testing.T) {
	const line = "Mar 03 10:00:00 node-1 systemd[1]: Started kubelet.service - Kubelet."
	const node = "apiVersion: v1\nkind: Node\nmetadata:\n  name: beside\n"
	one := diagnosisYAML("one", "Ongoing", "10:00", packed(t, loadFixture()))
	for text, want := range map[string]string{
		line + "\n" + one: line, one + line: line, asIndentedJSON(one) + "\n" + line: line, one + "---\n" + node: "beside",
		asList(one, node): "beside", asList(node, one): "beside", asJSON(asList(one, node)): "beside", asIndentedJSON(asList(node, one)): "beside",
	} {
		b := readText(t, text)
		rest := strings.Join(texts(b.Files[0]), "\n")
		if len(b.Files) != 2 || !strings.Contains(rest, want) || strings.Contains(rest, "own-words") || strings.Contains(rest, "KubeletFlagUnknown") {
			t.Errorf("%d files; beside the Diagnosis stands:\n%s", len(b.Files), rest)
		}
		if want == "beside" && b.Objects[0].Name != want {
			t.Errorf("the Node is not among %v", b.Objects)
		}
	}
}

func TestAReferenceToADiagnosisIsNone(t *testing.T) {
	b, warnings, err := readWarning(t, "kind: Event\ninvolvedObject:\n  apiVersion: nodeclaim-doctor.io/v1alpha1\n  kind: Diagnosis\n  name: one\n")
	if err != nil || warnings != nil || len(b.Files[0].Lines) != 5 {
		t.Errorf("got %v, %q, %v", b, warnings, err)
	}
}

func TestOfSeveralDiagnosesTheLatestOngoingIsRead(t *testing.T) {
	// The others are as large as the controller makes them, and together too large to be kept whole as text.
	noise := make([]byte, 48<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	var all []string
	for i := range 40 {
		all = append(all, diagnosisYAML(fmt.Sprint("old-", i), "Resolved", "12:00", base64.StdEncoding.EncodeToString(noise)))
	}
	all = append(all,
		diagnosisYAML("earlier", "Ongoing", "09:00", packed(t, &Bundle{Subject: "nodeclaim/earlier"})),
		diagnosisYAML("wanted", "Ongoing", "10:00", packed(t, loadFixture())),
		diagnosisYAML("bare", "Ongoing", "11:00", ""))
	list := asList(all...)
	for name, text := range map[string]string{"list": list, "documents": strings.Join(all, "---\n"), "JSON": asIndentedJSON(list), "one line": asJSON(list)} {
		got, warnings, err := readWarning(t, text)
		want := loadFixture()
		want.Gaps = append(want.Gaps, Gap{What: "the other saved Diagnoses", Why: "each is of another node, or holds no evidence"})
		if diff := cmp.Diff(want, got); diff != "" || err != nil || len(warnings) != len(all)-1 {
			t.Fatalf("%s: %v, %d warnings (-want +got):\n%.2000s", name, err, len(warnings), diff)
		}
		if !strings.Contains(warnings[0], "doctor/bare: it holds no evidence") ||
			!strings.Contains(warnings[1], "earlier is left out, and doctor/wanted is read") {
			t.Errorf("%s: %q", name, warnings[:2])
		}
	}
	if _, _, err := readWarning(t, strings.Repeat(all[0]+"---\n", 260)); err == nil || !strings.Contains(err.Error(), "past the limit of 16 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestADiagnosisWithNoUsableEvidence(t *testing.T) {
	whole := packed(t, loadFixture())
	for evidence, want := range map[string]string{
		"":                "stdin: Diagnosis doctor/one: it holds no evidence",
		`""`:              "it holds no evidence",
		whole[:401]:       "cut short or is not base64",
		whole[:400] + "…": "cut short or is not base64",
		whole[:400]:       "status.evidence cannot be read",
		base64.StdEncoding.EncodeToString([]byte(`{"formatVersion": 2}`)): "upgrade",
	} {
		if _, _, err := readWarning(t, diagnosisYAML("one", "Ongoing", "10:00", evidence)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %.20q: got %v, want %q", evidence, err, want)
		}
	}
}
