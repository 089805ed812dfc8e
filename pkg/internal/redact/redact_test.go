package redact

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"sigs.k8s.io/yaml"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/secrettest"
)

type vector struct{ Text, Gone, Want string }

func (v vector) isIn(text string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(cmp.Or(v.Gone, "plnt")))
}

type vectors struct {
	Secrets, Traces []vector
	Kept            []string
}

func readVectors(t testing.TB) (v vectors) {
	t.Helper()
	text, err := os.ReadFile("testdata/vectors.yaml")
	if err == nil {
		err = yaml.UnmarshalStrict(text, &v)
	}
	if err != nil || len(v.Secrets) == 0 || len(v.Traces) == 0 || len(v.Kept) == 0 {
		t.Fatalf("reading the vectors: %v", err)
	}
	return v
}

func (v vectors) texts() []string {
	texts := slices.Clone(v.Kept)
	for _, c := range slices.Concat(v.Secrets, v.Traces) {
		texts = append(texts, c.Text, cmp.Or(c.Want, Text(c.Text)))
	}
	return texts
}

func TestSecretsAreRemoved(t *testing.T) {
	long := vector{Text: `{"token":"` + strings.Repeat("plnt7", 600) + `","a":1}`, Want: `{"token":"[REDACTED]","a":1}`}
	for _, c := range append(readVectors(t).Secrets, long) {
		if got := Text(c.Text); !c.isIn(c.Text) || c.isIn(got) || c.Want != "" && got != c.Want {
			t.Errorf("Text(%q)\n got %q\nwant %q", c.Text, got, c.Want)
		}
	}
}

func TestSecretsAreRemovedFromEscapedText(t *testing.T) {
	for _, c := range readVectors(t).Secrets {
		text := "first\n" + c.Text + "\nlast line"
		if strings.Contains(text, "\x1b") {
			continue
		}
		for depth := 1; depth <= 3; depth++ {
			quoted, _ := json.Marshal(text)
			text = string(quoted)
			if got := Text(text); c.isIn(got) || !strings.Contains(got, "last line") {
				t.Errorf("at depth %d, the secret is left or the next line is lost: %s", depth, got)
			}
		}
	}
}

func TestDiagnosticsStay(t *testing.T) {
	for _, text := range append(readVectors(t).Kept, "héllo\twörld ● kubelet.service") {
		quoted, _ := json.Marshal(text)
		for _, text := range []string{text, string(quoted), "Jan  2 03:04:05 node kubelet[7]: " + text} {
			if got := Text(text); got != text {
				t.Errorf("Text(%q) = %q", text, got)
			}
		}
	}
}

func TestARecordedBootLosesLittleToShape(t *testing.T) {
	log, err := os.ReadFile("../../diagnose/testdata/healthy-boot.log")
	if err != nil {
		t.Fatal(err)
	}
	named, changed := strings.Split(Named(string(log)), "\n"), 0
	for i, line := range strings.Split(Text(string(log)), "\n") {
		if line != named[i] {
			changed++
			t.Log(line)
		}
	}
	if 100*changed > len(named) {
		t.Errorf("%d of %d lines lost a word", changed, len(named))
	}
}

func TestAJournalsPrefixStaysWhateverItsNames(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		host, program := secrettest.Shapes[7].Make(random, 8+random.IntN(40)), secrettest.Shapes[7].Make(random, 4+random.IntN(20))
		for _, prefix := range []string{
			"2027-01-02T10:00:01.000000Z HOST PROGRAM[-]: ", "2027-01-02T10:00:01.000000Z HOST -[-]: ", "2027-01-02T10:00:01+0000 HOST kernel: ",
			"Mar 03 10:00:00 HOST PROGRAM[7]: ", "Mar 03 10:00:00 HOST PROGRAM: ", "[   41.203118] HOST PROGRAM[7]: ", "1798884001.000000 HOST PROGRAM[7]: ", "PROGRAM[7]: ",
		} {
			prefix = strings.NewReplacer("HOST", host, "PROGRAM", program).Replace(prefix)
			set := NewSet()
			set.Text("password=" + host)
			if got := set.Finish(set.Text(prefix + "sent Vb7Nm1Kc5Hj9")); got != prefix+"sent [REDACTED-1]" {
				t.Fatalf("after %q: %s", prefix, got)
			}
		}
	}
	for _, prose := range []string{"2027-01-02T10:00:01Z Vb7Nm1Kc5Hj9 failed: x", "2027-01-02T10:00:01Z bad Vb7Nm1Kc5Hj9: x", "Vb7Nm1Kc5Hj9 sh[7]: x"} {
		if got := Text(prose); strings.Contains(got, "Vb7") {
			t.Errorf("prose passes for a prefix: %s", got)
		}
	}
}

func TestPatternsSpareOnlyWhatTheyNeed(t *testing.T) {
	patterns := []Pattern{
		{Phrases: []string{"xq7z9K2", "ERR_LICENCE", "Vb7Nm1~", "err"}},
		{Phrases: []string{"rejected"}, Regexp: regexp.MustCompile(`key \S+ rejected in step [0-9a-f]{8}`)},
	}
	for text, want := range map[string]string{
		"got Xq7Z9k2-8f3a9c2e1b":                     "got Xq7Z9k2[REDACTED]",
		"got ERR_LICENCE_8f3a9c2e1b":                 "got ERR_LICENCE[REDACTED]",
		"got Vb7Nm1Kc5Hj9":                           "got Vb7Nm1[REDACTED]",
		"got Kc5ErrHj9Xq7Z9k2":                       "got [REDACTED]",
		"password=Xq7Z9k2":                           "password=[REDACTED]",
		"key Kc5Hj9Df2Gs6 rejected in step 8f3a9c2e": "key [REDACTED] rejected in step 8f3a9c2e",
		"step 8f3a9c2e":                              "step [REDACTED]",
	} {
		if got := Text(text, patterns...); got != want || Text(got, patterns...) != got {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
}

func TestTracesKeepWhatRulesNeed(t *testing.T) {
	for _, c := range readVectors(t).Traces {
		if got, want := Text(c.Text), cmp.Or(c.Want, c.Text); got != want {
			t.Errorf("Text(%q)\n got %q\nwant %q", c.Text, got, want)
		}
	}
}

// The script never meets these, which come from pasting.
func TestPastedTracesKeepTheirOutput(t *testing.T) {
	for text, want := range map[string]string{
		"+ nc -vz r.example 443 nc: connect failed: Connection timed out + '[' 1 -eq 9 ']' + exit 50": "Connection timed out",
		`"Output": "a\n+ echo word", "Error": "", "ExecDuration": "31"`:                               `+ echo [REDACTED]", "Error": "", "ExecDuration": "31"`,
		"+ RES='Server: 168.63.129.16\n** server can'\\''t find c.example: NXDOMAIN'\nnext":           "find c.example: NXDOMAIN'\nnext",
		"sh[7]: + A='cut short\nkubelet[9]: Started kubelet":                                          "kubelet[9]: Started kubelet",
	} {
		if got := Text(text); !strings.Contains(got, want) {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
}

func checkInvariants(t *testing.T, text string) {
	t.Helper()
	once := Text(text)
	if twice := Text(once); twice != once {
		t.Fatalf("not idempotent on %q:\n once %q\ntwice %q", text, once, twice)
	}
	if strings.ContainsFunc(once, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		t.Fatalf("a control character is left in %q", once)
	}
	if !utf8.ValidString(once) {
		t.Fatalf("a character is cut in %q", once)
	}
	if strings.Count(once, "\n") != strings.Count(text, "\n") {
		t.Fatalf("the lines of %q changed in number: %q", text, once)
	}
}

func TestSplicedTextIsRedactedOnce(t *testing.T) {
	pieces := readVectors(t).texts()
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		var text string
		for range 3 {
			piece := pieces[random.IntN(len(pieces))]
			from := random.IntN(2) * random.IntN(len(piece))
			text += piece[from:len(piece)-random.IntN(2)*random.IntN(len(piece)-from)] + []string{"", " ", "\n"}[random.IntN(3)]
		}
		checkInvariants(t, text)
	}
}

func TestJumbledSyntaxIsRedactedOnce(t *testing.T) {
	pieces := append(strings.Fields(`a Q 0 aA Zq7 Xr4Tn2w9 word - _ . : / = , ; @ & ? % # ! + * \ " ' [ ] { ( é \n %2F \u0026 :// .com /var/ C: arn:aws 1.2 password token
		[REDACTED] [REDACTED-1] [REDACTED!61] [7]: SHA256:`), " ", " ", "+ ")
	random := rand.New(rand.NewPCG(*seed, 3))
	for range 30 * *tries {
		var text string
		for range 2 + random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		checkInvariants(t, text)
		set := NewSet(Pattern{Phrases: []string{"zq7~", "word"}, Regexp: regexp.MustCompile(`\w{8}`)})
		if got := set.Finish(set.Text(text)) + set.Finish(set.Name(text)); strings.Contains(got, "[REDACTED!") || strings.Contains(got, "[REDACTED~") {
			t.Fatalf("a seal is left of %q: %q", text, got)
		}
	}
}

func FuzzText(f *testing.F) {
	const half = "f0e1d2c3" + "b4a59687"
	for _, text := range readVectors(f).texts() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkInvariants(t, text)
		if got := Text(text + "\n\n abcdef." + half); strings.HasSuffix(got, half) {
			t.Fatalf("%q shields a token after it", text)
		}
	})
}
