package cloud_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// scriptParts are in the order in which they are sent.
var scriptParts = []string{"probe.sh", "filters.sh", "phrases.sh"}

func readPart(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../../pkg/cloud/internal/probe", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestDocsListEveryPathThatTheScriptTouches(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/trust.md")
	paths := regexp.MustCompile(`\$root"?(/[\w./*-]+)`).FindAllStringSubmatch(readPart(t, "probe.sh"), -1)
	if err != nil || len(paths) < 20 {
		t.Fatalf("found %d paths: %v", len(paths), err)
	}
	for _, path := range paths {
		if !strings.Contains(string(page), "`"+path[1]+"`") {
			t.Errorf("docs/trust.md does not list %s", path[1])
		}
	}
}

func TestThePartThatActsIsShortEnoughToReview(t *testing.T) {
	t.Parallel()
	if size := len(readPart(t, "probe.sh")); size > 20_000 {
		t.Errorf("probe.sh has %d bytes", size)
	}
}

func TestTheOtherPartsOnlySetVariables(t *testing.T) {
	t.Parallel()
	harmless := regexp.MustCompile(`(?m)^(#.*|[a-z]+=(\$[a-z]+)?'[^']*')$`)
	for _, name := range scriptParts[1:] {
		if rest := strings.TrimSpace(harmless.ReplaceAllString(readPart(t, name), "")); rest != "" {
			t.Errorf("%s also holds %.200q", name, rest)
		}
	}
}

// The program that gawk compiled shows each redirection, where the source's ">" and "|" may mean other things.
func TestFiltersOnlyReadAndPrint(t *testing.T) {
	t.Parallel()
	needTools(t, map[string]string{"awk": "gawk"})
	var source strings.Builder
	for _, program := range regexp.MustCompile(`(?m)^[a-z]+=(?:\$[a-z]+)?'([^']*)'$`).FindAllStringSubmatch(readPart(t, "filters.sh"), -1) {
		source.WriteString(program[1] + "\n")
	}
	file := filepath.Join(t.TempDir(), "filters.awk")
	if err := os.WriteFile(file, []byte(source.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	debugger := exec.CommandContext(t.Context(), "gawk", "--debug", "--file", file)
	debugger.Dir, debugger.Env, debugger.Stdin = t.TempDir(), []string{"LC_ALL=C"}, strings.NewReader("dump\nquit\n")
	compiled, err := debugger.CombinedOutput()
	if err != nil || strings.Count(string(compiled), `redir_type = ""`) < 10 {
		t.Fatalf("gawk shows too few prints: %v: %.500s", err, compiled)
	}
	if acts := regexp.MustCompile(`.*(redir_type = "[^"]|getline|: system |ARGV).*`).FindAll(compiled, -1); acts != nil {
		t.Errorf("a filter does more than read and print: %s", acts)
	}
}
