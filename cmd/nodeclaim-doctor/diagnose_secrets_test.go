package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/csv"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/secrettest"
)

var secretsSeed = flag.Uint64("secrets-seed", 1, "the seed of the tests that plant secrets")

const recordings = "../../pkg/evidence/testdata/"

// format saves lines as some program does.
type format func(lines []string) string

func contentOf(path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func inJSON(text string) string { return asJSON(text)[1 : len(asJSON(text))-1] }

func asText(lines []string) string { return strings.Join(lines, "\n") + "\n" }

func asJournal(lines []string) string {
	return crashJournal + eachLine("Mar 03 10:00:02 node-1 cloud-init[717]: ", "")(asText(lines))
}

func gzipped(text string) string {
	var out bytes.Buffer
	packer := gzip.NewWriter(&out)
	_, _ = io.WriteString(packer, text)
	_ = packer.Close()
	return out.String()
}

func asCSV(header string, row func(line string) []string) format {
	return func(lines []string) string {
		var out strings.Builder
		var rows [][]string
		for _, line := range lines {
			rows = append(rows, row(line))
		}
		_ = csv.NewWriter(&out).WriteAll(rows)
		return header + "\n" + out.String()
	}
}

func asList(around, entry string) format {
	return func(lines []string) string {
		var entries []string
		for _, line := range lines {
			entries = append(entries, fmt.Sprintf(entry, asJSON(line)))
		}
		return fmt.Sprintf(around, strings.Join(entries, ",\n"))
	}
}

// asOldBundle is a bundle in which an earlier release masked nothing.
func asOldBundle(lines []string) string {
	return gzipped(asList(`{"formatVersion":1,"files":[{"name":"console","lines":[%s]}]}`, `{"number":1,"text":%s}`)(lines))
}

// inRecording puts the lines in place of a text of a recording, with between between them.
func inRecording(name, text, between string, quote func(string) string) format {
	return func(lines []string) string {
		return strings.Replace(contentOf(recordings+name), text, quote(strings.Join(lines, between)), 1)
	}
}

func formats() map[string]format {
	asIs := func(text string) string { return text }
	all := map[string]format{
		"plain": asText,
		"recorded boot": func(lines []string) string {
			boot := strings.SplitAfter(contentOf("../../pkg/diagnose/testdata/healthy-boot.log"), "\n")
			for i, line := range lines {
				boot[i] += strings.Fields(boot[i])[0] + " web-0 cloud-init[717]: " + line + "\n"
			}
			return strings.Join(boot, "")
		},
		"console":       func(lines []string) string { return eachLine("[   41.203118] cloud-init[1288]: ", "\r")(asText(lines)) },
		"kubectl YAML":  inRecording("objects/claim.yaml", "RESPONSE 409: 409 Conflict", "\n      ", asIs),
		"kubectl JSON":  inRecording("objects/claim.json", "RESPONSE 409: 409 Conflict", "\n", inJSON),
		"describe":      inRecording("objects/claim.txt", "RESPONSE 409: 409 Conflict", "\n", asIs),
		"instance view": inRecording("objects/instance-view.json", "exit status=50", "\n", inJSON),
		"az":            func(lines []string) string { return runCommandReply(asJournal(lines)) },
		"UTF-16":        func(lines []string) string { return asUTF16("\ufeff" + asJournal(lines)) },
		"gzip":          func(lines []string) string { return gzipped(asJournal(lines)) },
		"tar": func(lines []string) string {
			var out bytes.Buffer
			archive, text := tar.NewWriter(&out), asJournal(lines)
			_ = archive.WriteHeader(&tar.Header{Name: "logs/journal", Size: int64(len(text))})
			_, _ = io.WriteString(archive, text)
			_ = archive.Close()
			return gzipped(out.String())
		},
		"zip": func(lines []string) string {
			var out bytes.Buffer
			archive := zip.NewWriter(&out)
			member, _ := archive.Create("logs/journal")
			_, _ = io.WriteString(member, asJournal(lines))
			_ = archive.Close()
			return out.String()
		},
		"saved bundle": asOldBundle,
		"Diagnosis": func(lines []string) string {
			return "apiVersion: nodeclaim-doctor.io/v1alpha1\nkind: Diagnosis\nmetadata:\n  name: old\nspec:\n  reason: Undetermined\nstatus:\n  evidence: " +
				base64.StdEncoding.EncodeToString([]byte(asOldBundle(lines))) + "\n  finding:\n    message: " + asJSON(lines[0]) + "\n  state: Active\n"
		},
		"Log Analytics CSV": asCSV("TimeGenerated [UTC],Computer,ProcessName,SyslogMessage", func(line string) []string {
			return []string{"1/2/2027, 10:00:01.000 AM", "node-1", "cloud-init", line}
		}),
		"Log Analytics JSON": asList("[\n%s\n]", `{"TimeGenerated": "2027-01-02T10:00:01Z", "Computer": "node-1", "ProcessName": "cloud-init", "SyslogMessage": %s}`),
		"CloudWatch CSV":     asCSV("@timestamp,@message", func(line string) []string { return []string{"2027-01-02 10:00:01.000", line} }),
		"CloudWatch JSON":    asList("{\n\"events\": [\n%s\n]\n}", `{"logStreamName": "node-1", "timestamp": 1798884001000, "message": %s}`),
		"unknown CSV":        asCSV("when,what", func(line string) []string { return []string{"2027-01-02 10:00:01.000", line} }),
		"wrapped by a terminal": func(lines []string) string {
			var out strings.Builder
			for line := range strings.Lines(asJournal(lines)) {
				for piece := range slices.Chunk([]byte(strings.TrimSuffix(line, "\n")), 80) {
					out.WriteString(string(piece) + "\n")
				}
			}
			return out.String()
		},
		"wrapped by a chat": func(lines []string) string {
			var out strings.Builder
			for line := range strings.Lines(asJournal(lines)) {
				for len(line) > 81 && strings.LastIndex(line[:81], " ") > 0 {
					at := strings.LastIndex(line[:81], " ")
					out.WriteString(line[:at] + "\n")
					line = line[at+1:]
				}
				out.WriteString(line)
			}
			return out.String()
		},
	}
	modes, _ := filepath.Glob(recordings + "journalctl/*")
	for _, mode := range modes {
		recording, quote := contentOf(mode), asIs
		if strings.Contains(filepath.Base(mode), "json") {
			quote = inJSON
		}
		all["journalctl "+filepath.Base(mode)] = func(lines []string) string {
			var out strings.Builder
			for _, line := range lines {
				out.WriteString(strings.Replace(recording, "Started kubelet.service - Kubelet.", quote(line), 1))
			}
			return out.String()
		}
	}
	return all
}

// written returns what diagnose prints and saves for an input.
func written(t *testing.T, input string, args ...string) []string {
	t.Helper()
	path, saved := filepath.Join(t.TempDir(), "input"), filepath.Join(t.TempDir(), "saved.gz")
	if err := os.WriteFile(path, []byte(input), 0o600); err != nil {
		t.Fatal(err)
	}
	stdout, stderr, code := runDiagnose(t, "", append([]string{path, "--logs", "--explain", "--save", saved}, args...)...)
	unpacker, err := gzip.NewReader(strings.NewReader(contentOf(saved)))
	if err != nil || code != 0 {
		t.Fatalf("exit code %d, %v: %s", code, err, stderr)
	}
	bundle, err := io.ReadAll(unpacker)
	if err != nil {
		t.Fatal(err)
	}
	return []string{stdout, stderr, string(bundle)}
}

func TestSecretsInAnyFormatAreNeitherPrintedNorSaved(t *testing.T) {
	random, all := rand.New(rand.NewPCG(*secretsSeed, 0)), formats()
	var tally secrettest.Tally
	for i, name := range slices.Sorted(maps.Keys(all)) {
		planted := secrettest.Plant(random, 100)
		var lines []string
		for _, p := range planted {
			lines = append(lines, p.Line)
		}
		output := []string{"text", "json", "yaml", "markdown"}[i%4]
		texts := written(t, all[name](lines), "-o", output)
		if !strings.Contains(texts[0], "agents.example.com") || !strings.Contains(texts[2], "[REDACTED-50]") {
			t.Errorf("%s: the lines did not reach the output and the bundle", name)
		}
		tally.Count(name, planted, secrettest.NewIndex(texts...), secrettest.NewIndex(written(t, all[name](secrettest.Blank()), "-o", output)...))
	}
	if t.Log(&tally); tally.Err() != nil {
		t.Error(tally.Err())
	}
}

func TestSecretsAreNotLogged(t *testing.T) {
	planted := secrettest.Plant(rand.New(rand.NewPCG(*secretsSeed, 1)), 1500)
	var out strings.Builder
	log := newLog(&out, slog.LevelInfo, nil)
	const id = "4b1d0c9e-77aa-4e02-9c3b-5f60e81a2d47"
	harmless := []any{"reconcileID", id, "requestID", id, "scriptSHA256", strings.Repeat("7f3a", 16), "subject", "nodeclaim/default-x7k2p", "tries", 3}
	log.Info("running the script", harmless...)
	if strings.Contains(out.String(), "REDACTED") || !strings.Contains(out.String(), `"tries":3`) {
		t.Errorf("the log masks what is no secret: %s", &out)
	}
	for i, p := range planted {
		switch i % 4 {
		case 0:
			log.Info(p.Line)
		case 1:
			log.Error(errors.New(p.Line), "failed")
		case 2:
			log.WithValues("problem", p.Line).Info("failed")
		default:
			log.Info("failed", "problems", []string{p.Line})
		}
	}
	var tally secrettest.Tally
	tally.Count("the log", planted, secrettest.NewIndex(out.String()), secrettest.NewIndex(secrettest.Blank()...))
	if t.Log(&tally); tally.Err() != nil {
		t.Error(tally.Err())
	}
}

func TestSecretsInAnExportAreNotPrinted(t *testing.T) {
	texts := written(t, "@timestamp,@message\n2027-01-02 10:00:01.000,+ aws configure set aws_secret_access_key PLNTcsv7Qm2\n"+
		`2027-01-02 10:00:02.000,"{""password"": ""PLNTcsv8Rn3""}"`+"\n")
	if all := strings.Join(texts, "\n"); strings.Contains(all, "PLNT") || !strings.Contains(texts[0], `"password": "[REDACTED`) {
		t.Error(all)
	}
}

func TestAUsersRuleKeepsWhatLooksGenerated(t *testing.T) {
	const runbook = "https://wiki.example.com/x/Kq7ZxR2mVt9"
	dir := filepath.Join(t.TempDir(), "8f3a9c2e1b7dQx")
	rules, log, saved := filepath.Join(dir, "rules.yaml"), filepath.Join(dir, "Zq7Xr4Tn2w9K.log"), filepath.Join(dir, "saved.gz")
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(rules, []byte(`causes:
- reason: LicenceRefused
  stage: Provision
  fix: See `+runbook+`
  rules:
  - name: licence-refused
    says: The agent's licence is refused
    phrases: xq7z9-K2PZ4v
    regexp: 'step [0-9a-f]{8} '
    examples: 'agent: error Xq7Z9-k2pZ4V in step 0a1b2c3d for anyone'
`), 0o600), os.WriteFile(log, []byte("agent: error Xq7Z9-k2pZ4V in step 9f3c2e1b for Vb7Nm1Kc5Hj9\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{log, "--save", saved}, {saved}} {
		finding := diagnoseText(t, "", append(args, "--rules", rules)...)
		if finding.Reason != "LicenceRefused" || !strings.Contains(finding.Fix, runbook) || finding.Evidence[0].Source != log ||
			finding.Evidence[0].Text != "agent: error Xq7Z9-k2pZ4V in step 9f3c2e1b for [REDACTED-1]" {
			t.Errorf("%v gives %+v", args, finding)
		}
	}
	if stdout, _, _ := runDiagnose(t, "", log, "--logs"); strings.Contains(stdout, "Xq7Z9") {
		t.Errorf("the code does not look generated, so the rule proves nothing: %s", stdout)
	}
}
