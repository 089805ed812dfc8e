package evidence

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/secrettest"
)

func bundleOfLines(lines ...string) *Bundle {
	return &Bundle{Files: []File{NewFile("log", []byte(strings.Join(lines, "\n")), nil)}}
}

func TestASecretHasOnePlaceholderThroughout(t *testing.T) {
	b := &Bundle{Events: []Event{{Message: "refused Zq7Xr4/Tn2w9K+b."}}}
	b.Merge(bundleOfLines(
		"tried swordfish9 and Vb7Nm1Kc5Hj9",
		"GET https://r.example/x?k=Zq7Xr4%2FTn2w9K%2Bb&v=2",
		`{"password":"swordfish9","other":"Zq7Xr4\/Tn2w9K+b"}`,
		"+ enrol Vb7Nm1Kc5Hj9 kubelet",
	))
	b.Merge(bundleOfLines("mysql -pswordfish9", "password=kubelet", "kubelet started", "+ echo https://me:plumfish@r.example", "sent plumfish"))
	want := [][]string{{
		"tried [REDACTED-2] and [REDACTED-3]",
		"GET https://r.example/x?k=[REDACTED-1]&v=2",
		`{"password":"[REDACTED-2]","other":"[REDACTED-1]"}`,
		"+ enrol [REDACTED-3] [REDACTED-4]",
	}, {
		"mysql -p[REDACTED-2]", "password=[REDACTED-4]", "kubelet started", "+ echo https://[REDACTED-5]:[REDACTED-6]@r.example", "sent [REDACTED-6]",
	}}
	for range 2 {
		b.Redact()
		if diff := cmp.Diff(want, [][]string{texts(b.Files[0]), texts(b.Files[1])}); diff != "" || b.Events[0].Message != "refused [REDACTED-1]." {
			t.Fatalf("%v (-want +got):\n%s", b.Events, diff)
		}
	}
}

func TestPlaceholdersTellNothingOfTheirSecrets(t *testing.T) {
	one, other := bundleOfLines("sent Vb7Nm1Kc5Hj9"), bundleOfLines("sent 4b1d0c9e-77aa-4e02-9c3b-5f60e81a2d47")
	if !bytes.Equal(saved(t, one), saved(t, other)) {
		t.Errorf("%v is not %v", one.Redacted(), other.Redacted())
	}
}

func TestMergedPartsShareNoNumber(t *testing.T) {
	redacted := bundleOfLines("sent Vb7Nm1Kc5Hj9 Zq7Xr4Tn2w9K, Vb7Nm1Kc5Hj9").Redacted()
	b := bundleOfLines("sent Kc5Hj9Df2Gs6 [REDACTED]")
	b.Merge(redacted)
	b.Merge(redacted)
	b.Redact()
	got := []string{b.Files[0].Lines[0].Text, b.Files[1].Lines[0].Text, b.Files[2].Lines[0].Text, redacted.Files[0].Lines[0].Text}
	if diff := cmp.Diff([]string{
		"sent [REDACTED-5] [REDACTED]", "sent [REDACTED-1] [REDACTED-2], [REDACTED-1]", "sent [REDACTED-3] [REDACTED-4], [REDACTED-3]",
		"sent [REDACTED-1] [REDACTED-2], [REDACTED-1]",
	}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNamesStayWhateverTheirShape(t *testing.T) {
	b := bundleOfLines("x7k2p9qzwb has not joined", "nor has z9w4q8xkvb")
	b.Files[0].Name, b.Objects = "8f3a9c2e1b/Zq7Xr4Tn2w9K.log", []Object{{Kind: "Node", Name: "x7k2p9qzwb"}}
	want := b.clone()
	want.Files[0].Lines[1].Text = "nor has [REDACTED-1]"
	if diff := cmp.Diff(want, b.Redacted()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestMapsAreRedactedInACopy(t *testing.T) {
	type later struct{ Tags map[string][]Gap }
	original := later{map[string][]Gap{"a": {{Why: "Zq7Xr4Tn2w9K"}}, "Vb7Nm1Kc5Hj9": nil}}
	c := deepCopy(reflect.ValueOf(original))
	redactAll(c, nil)
	if diff := cmp.Diff(later{map[string][]Gap{"a": {{Why: "[REDACTED-2]"}}, "[REDACTED-1]": nil}}, c.Interface()); diff != "" || original.Tags["a"][0].Why != "Zq7Xr4Tn2w9K" {
		t.Errorf("the original is %v (-want +got):\n%s", original, diff)
	}
}

func TestShortenPartsNoSecretFromItsName(t *testing.T) {
	text := strings.Repeat("+ enrol plumfish swordfish\nsent Vb7Nm1Kc5Hj9Df2Gs6 twice\n", 40)
	for limit := 200; limit < 400; limit++ {
		short := Shorten(text, limit)
		if got := Redact(short); len(short) > limit || strings.Contains(got, "fish") || strings.ContainsAny(got, "0123456789") || !strings.Contains(got, "twice") {
			t.Fatalf("within %d bytes: %s", limit, got)
		}
	}
}

func TestRedactingABundleAgainChangesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var lines []string
	for _, p := range secrettest.Plant(random, 3000) {
		lines = append(lines, p.Line)
	}
	once := bundleOfLines(lines...).Redacted()
	if diff := cmp.Diff(once, once.Redacted()); diff != "" {
		t.Errorf("(-once +twice):\n%s", diff)
	}
}
