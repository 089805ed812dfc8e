package evidence

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

// sieve picks the lines that hold one of two phrases.
func sieve(line []byte) uint64 {
	return uint64(slices.IndexFunc([]string{"refused", `err="failed to parse`}, func(phrase string) bool { return bytes.Contains(line, []byte(phrase)) }) + 1)
}

func readText(t *testing.T, text string) *Bundle {
	t.Helper()
	b, err := Read(t.Context(), []string{"-"}, ReadOptions{Stdin: strings.NewReader(text), Sieve: sieve})
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func texts(file File) []string {
	var all []string
	for _, line := range file.Lines {
		all = append(all, line.Text)
	}
	return all
}

func quoted(text string) string { return string(must(json.Marshal(text))) }

const exitLine = `E0303 10:00:03.000000    2417 run.go:72] "command failed" err="failed to parse kubelet flag: unknown flag: --cloud-config"`

func TestReadOfNoPathsIsAnError(t *testing.T) {
	if _, err := Read(t.Context(), nil, ReadOptions{}); err == nil || err.Error() != "found no files to read" {
		t.Errorf("the error is %v", err)
	}
}

func TestJournalModes(t *testing.T) {
	want := []string{
		"Started kubelet.service - Kubelet.",
		"Flag --address has been deprecated, see --config",
		`I0303 10:00:02.000000    2417 server.go:91] "Settings" detail=<`,
		"second line",
		exitLine,
		"kubelet.service: Main process exited, code=exited, status=1/FAILURE",
		"kubelet.service: Failed with result 'exit-code'.",
	}
	prefix := regexp.MustCompile(`^.* node-1 \w+\[\d+\]: |^ +`)
	paths := must(filepath.Glob("testdata/journalctl/*.txt"))
	if len(paths) == 0 {
		t.Fatal("no recordings")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			original := string(must(os.ReadFile(path)))
			var got []string
			for _, line := range readText(t, original).Files[0].Lines {
				// The bracket that closes klog's block cannot be told from Markdown's.
				if message := prefix.ReplaceAllString(line.Text, ""); message != ">" {
					got = append(got, message)
				}
				if !strings.HasSuffix(line.Text, exitLine) {
					continue
				}
				if source := strings.Split(original, "\n")[line.Number-1]; !strings.Contains(source, "unknown flag") {
					t.Errorf("line %d is %q in the original", line.Number, source)
				}
				if regexp.MustCompile("json|export|verbose").MatchString(path) && line.Text != "2026-03-03T10:00:03.000000Z node-1 kubelet[2417]: "+exitLine {
					t.Errorf("got the line %q", line.Text)
				}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}

			// Amid megabytes of other text, the sieve must still see the message as the rules would.
			padding := strings.Repeat(strings.Repeat("-", 4000)+"\n", 300)
			large := readText(t, padding+original+padding).Files[0]
			if large.Dropped == 0 || !slices.ContainsFunc(texts(large), func(text string) bool { return strings.HasSuffix(text, exitLine) }) {
				t.Errorf("sieving dropped %d lines, or the one that matters", large.Dropped)
			}
		})
	}
}

var normalised = []struct {
	name, text string
	want       []string
}{
	{"markdown", "Logs:\n```console\n> > one\n`two`\n\n```three```\n~~~\n", []string{"Logs:", "one", "two", "three"}},
	{"typography", "“node” ‘a’\u00a0–cloud-config – gone", []string{`"node" 'a' --cloud-config – gone`}},
	{"typography in Windows-1252", "node \x93aks-a\x94: \x96cloud-config=a\xa0b", []string{`node "aks-a": --cloud-config=a b`}},
	{"colours", "[\x1b[0;1;31mFAILED\x1b[0m] a #033[1mb\x1b]0;title\x07", []string{"[FAILED] a b"}},
	{"klog keeps its escapes", `E0303 10:00:00.1 1 a.go:1] "x" err="node \"a\" not found\nmore"`, []string{`E0303 10:00:00.1 1 a.go:1] "x" err="node \"a\" not found\nmore"`}},
	{"klog with JSON stays one line", `E0303 10:00:00.1 1 a.go:1] "x" err="400\n{\"code\": \"Full\"}"`, []string{`E0303 10:00:00.1 1 a.go:1] "x" err="400 {"code": "Full"}"`}},
	{"record", `{"ts":1,"msg":"a \u003e b","err":"node \"a\"\nmissing"}`, []string{`{"ts":1,"msg":"a > b","err":"node "a" missing"}`}},
	{"indented record", "{\n  \"level\": \"ERROR\",\n  \"message\": \"a\",\n  \"NodeClaim\": {\n    \"name\": \"b\"\n  },\n  \"error\": \"c\\nd\"\n}\nafter", []string{`{"level":"ERROR","message":"a","NodeClaim":{"name":"b"},"error":"c d"}`, "after"}},
	{"three deep", `{"a":` + quoted(`{"b":`+quoted(`{"c":`+quoted(`{"d":`+quoted("one \"x\"\ntwo")+"}")+"}")+"}") + "}", []string{`{"a":"{"b":"{"c":"{"d":"one "x"`, `two"}"}"}"}`}},
	{"piece of a deep string", `+ a\\\\n+ exit 50`, []string{"+ a", "+ exit 50"}},
	{"Windows path", `{"a":"open C:\\k\\node.txt: denied"}`, []string{`{"a":"open C:\k\node.txt: denied"}`}},
	{"secret with an escaped quote", `{"password":"ab\"cd\nef","a":"\""}`, []string{`{"password":"[REDACTED-1]","a":"""}`}},
	{"object on one line", `{"apiVersion":"v1","metadata":{"name":"a"}}`, []string{"{", `"apiVersion": "v1",`, `"metadata": {`, `"name": "a"`, "}", "}"}},
	{"indented log", "Logs:\n    Mar  3 10:00:01 n k: a\n      more", []string{"Logs:", "Mar  3 10:00:01 n k: a", "      more"}},
	{"bare string", quoted("one\ntwo\n"), []string{`"one`, "two", `"`}},
	{
		"record within a reply", `  "message": ` + quoted("Enable succeeded: \n[stdout]\n"+`{"level":"ERROR","msg":"a\nb"}`+"\n[stderr]\n"),
		[]string{`  "message": "Enable succeeded:`, "[stdout]", `{"level":"ERROR","msg":"a b"}`, "[stderr]", `"`},
	},
	{
		"reply on one line", `{"value":[{"code":"ComponentStatus/StdOut/succeeded","level":"Info","message":"a\nb"}]}`,
		[]string{`{"value":[{"code":"ComponentStatus/StdOut/succeeded","level":"Info","message":"a`, `b"}]}`},
	},
	{
		"folded reply", "  message: \"Enable succeeded: \\n[stdout]\\nunknown\\\n    \\ flag: --cloud\\\n    -config\\n\"\n  time: null",
		[]string{`  message: "Enable succeeded:`, "[stdout]", "unknown flag: --cloud-config", `"`, "  time: null"},
	},
	{"journal entry cut by a pager", `{"_PID":"7","SYSLOG_IDENTIFIER":"kubelet","MESSAGE":"node \"a\" not fo>`, []string{`localhost kubelet[7]: node "a" not fo>`}},
	{
		"a corrected clock is no reversal", "Mar  3 10:00:09 n a: 1\nMar  3 10:00:09 n a: 2\nMar  3 10:00:01 n a: 3\nMar  3 10:00:01 n a: 4",
		[]string{"Mar  3 10:00:09 n a: 1", "Mar  3 10:00:09 n a: 2", "Mar  3 10:00:01 n a: 3", "Mar  3 10:00:01 n a: 4"},
	},
	{
		"reversed within a second", "title\nMar  3 10:00:01 n k: I0303 10:00:01.3 c\nMar  3 10:00:01 n s: b\nMar  3 10:00:01 n k: I0303 10:00:01.1 a",
		[]string{"title", "Mar  3 10:00:01 n k: I0303 10:00:01.1 a", "Mar  3 10:00:01 n s: b", "Mar  3 10:00:01 n k: I0303 10:00:01.3 c"},
	},
}

func TestNewFileNormalises(t *testing.T) {
	for _, c := range normalised {
		if diff := cmp.Diff(c.want, texts((&Bundle{Files: []File{NewFile("f", []byte(c.text), nil)}}).Redacted().Files[0])); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func TestNewFileReadsANoisyConsole(t *testing.T) {
	got := NewFile("console", []byte("\x01\x02\x03\x04\r\n\r\nKernel panic\r\n"), nil)
	if diff := cmp.Diff(File{Name: "console", Lines: []Line{{Number: 3, Text: "Kernel panic"}}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestLargeFileIsSieved(t *testing.T) {
	const total = 60_000
	var text strings.Builder
	for number := 1; number <= total; number++ {
		switch {
		case number == 20_000:
			text.WriteString("refused with password=planted " + strings.Repeat("long ", 100_000) + "\n")
		case number == 30_000:
			text.WriteString(`{"ts":1,"msg":` + quoted(exitLine) + "}\n")
		case number > 1000 && number < 50_000 && number%10 == 1:
			fmt.Fprintf(&text, "dial 10.0.0.1:%d: refused\n", number)
		default:
			fmt.Fprintf(&text, "all is well on line %d of this file\n", number)
		}
	}
	file := readText(t, text.String()).Files[0]
	middle := slices.DeleteFunc(slices.Clone(file.Lines), func(line Line) bool { return line.Number <= 200 || line.Number > total-200 })
	if len(middle) != 4 || len(file.Lines) != 404 || file.Dropped != total-404 {
		t.Fatalf("kept %d lines, %d of them from the middle, and dropped %d", len(file.Lines), len(middle), file.Dropped)
	}
	if long := middle[1].Text; len(long) > maxLineBytes+len("[REDACTED-1]") || !strings.HasPrefix(long, "refused with password=[REDACTED-1] long") {
		t.Errorf("the long line has %d bytes: %.50q", len(long), long)
	}
	want := []Line{
		{Number: 1001, Text: "dial 10.0.0.1:1001: refused"},
		{Number: 20_000, Text: middle[1].Text},
		{Number: 30_000, Text: `{"ts":1,"msg":"` + exitLine + `"}`},
		{Number: 49_991, Text: "dial 10.0.0.1:49991: refused", Repeats: 4898},
	}
	if diff := cmp.Diff(want, middle); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWhatMattersOutlastsAFullBudget(t *testing.T) {
	filler := strings.Repeat("all is well\n", 1000)
	for _, kept := range []int{totalBudget / 2, totalBudget * 7 / 8} {
		r := reader{sieve: sieve, bundle: &Bundle{}, kept: kept}
		if err := r.read("late.log", strings.NewReader(filler+exitLine+"\n"+filler)); err != nil {
			t.Fatal(err)
		}
		if got := texts(r.bundle.Files[0]); !slices.Contains(got, exitLine) || len(got) > 100 {
			t.Errorf("after %d bytes, kept %d lines, or not the one that matters", kept, len(got))
		}
	}
	r := reader{bundle: &Bundle{}, kept: totalBudget}
	if err := r.read("late.log", strings.NewReader(filler)); err == nil || !strings.Contains(err.Error(), "limit of 32 MiB") {
		t.Errorf("past the budget, got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	for _, path := range must(filepath.Glob("testdata/*/*")) {
		f.Add(must(os.ReadFile(path)))
	}
	for _, c := range normalised {
		f.Add([]byte(c.text))
	}
	f.Add(saved(f, loadFixture()))
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := Read(t.Context(), []string{"-"}, ReadOptions{Stdin: bytes.NewReader(data), Sieve: sieve})
		if err != nil {
			t.Skip()
		}
		for _, file := range b.Files {
			for _, text := range texts(file) {
				if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\n' }) {
					t.Errorf("%q is not plain text", text)
				}
			}
		}
		if _, err := Load(bytes.NewReader(saved(t, b))); err != nil {
			t.Errorf("what was read cannot be saved and loaded: %v", err)
		}
	})
}
