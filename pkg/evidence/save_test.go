package evidence

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const fixture = "testdata/format-1.json"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func loadFixture() *Bundle { return must(Load(bytes.NewReader(must(os.ReadFile(fixture))))) }

func saved(t testing.TB, b *Bundle) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := b.Save(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func unpacked(data []byte) []byte {
	return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(data)))))
}

func TestFormat1OpensWhole(t *testing.T) {
	var want, got any
	if err := json.Unmarshal(must(os.ReadFile(fixture)), &want); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(unpacked(saved(t, loadFixture())), &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("loading and saving changed the bundle (-want +got):\n%s", diff)
	}
}

func TestReadKnowsSavedBundles(t *testing.T) {
	var sorted map[string]json.RawMessage
	if err := json.Unmarshal(must(os.ReadFile(fixture)), &sorted); err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{
		"gzipped":     saved(t, loadFixture()),
		"plain":       must(os.ReadFile(fixture)),
		"sorted keys": must(json.Marshal(sorted)),
	} {
		if diff := cmp.Diff(loadFixture(), readText(t, string(data))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestLoadRefuses(t *testing.T) {
	whole := saved(t, loadFixture())
	for text, want := range map[string]string{
		`{"files": "changed", "formatVersion": 2}`:                             "format 2, and this release reads up to format 1",
		`{"formatVersion": 1, "files": [`:                                      "damaged",
		`{"kind": "Node"}`:                                                     "not a saved bundle",
		string(whole[:len(whole)/2]):                                           "unexpected EOF",
		`{"formatVersion": 1, "objects": [` + strings.Repeat("{},", 2_000_000): "limit",
	} {
		if _, err := Load(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Load(%.40q) = %v, want %q", text, err, want)
		}
	}
}

// plant appends text to every string in value, and returns how many there are.
func plant(value reflect.Value, text string) (count int) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(value.String() + text)
		return 1
	case reflect.Pointer:
		return plant(value.Elem(), text)
	case reflect.Slice:
		for i := range value.Len() {
			count += plant(value.Index(i), text)
		}
	case reflect.Struct:
		for i := range value.NumField() {
			if value.Field(i).CanSet() {
				count += plant(value.Field(i), text)
			}
		}
	}
	return count
}

func TestSaveRedactsEveryStringOfACopy(t *testing.T) {
	b := loadFixture()
	planted := plant(reflect.ValueOf(b), " password=planted")
	text := string(unpacked(saved(t, b)))
	if got := strings.Count(text, "password=[REDACTED-1]"); got != planted || strings.Contains(text, "planted") {
		t.Errorf("%d of %d strings were redacted in %s", got, planted, text)
	}
	if got := bytes.Count(must(json.Marshal(b)), []byte("planted")); got != planted {
		t.Errorf("Save changed %d strings of its receiver", planted-got)
	}
}

func TestRedactFollowsAKeyAcrossLines(t *testing.T) {
	b := &Bundle{Files: []File{{Lines: []Line{{Text: "-----BEGIN " + "PRIVATE KEY-----"}, {Text: "c2hvcnQ="}, {Text: "-----END PRIVATE KEY-----"}, {Text: "done"}}}}}
	b.Redact()
	if lines := b.Files[0].Lines; lines[1].Text != "[REDACTED-1]" || lines[3].Text != "done" {
		t.Errorf("got %v", lines)
	}
}

func TestShrink(t *testing.T) {
	const length = 3000
	b := loadFixture()
	random := rand.New(rand.NewPCG(1, 1))
	long := File{Name: "console"}
	for i := range length {
		long.Lines = append(long.Lines, Line{Number: i + 1, Text: fmt.Sprintf("step %d %d", random.Uint64(), random.Uint64())})
	}
	b.Files = append(b.Files, long)
	before := b.clone()
	keep := Keep{Sieve: func(line []byte) uint64 {
		if bytes.HasPrefix(line, []byte("step")) {
			return 0
		}
		return uint64(len(line))
	}}

	if diff := cmp.Diff(b, b.Shrink(1<<20, keep)); diff != "" {
		t.Errorf("a bundle that fits was changed:\n%s", diff)
	}
	for _, limit := range []int{50, 200, 1000, 2000, 30_000} {
		small := b.Shrink(limit, keep)
		size := len(saved(t, small))
		if size > limit {
			t.Errorf("Shrink(%d) saves in %d bytes", limit, size)
		}
		if limit < 2000 {
			continue
		}
		lines := small.Files[1].Lines
		if lines[0].Number != 1 || lines[len(lines)-1].Number != length || len(lines)+small.Files[1].Dropped != length {
			t.Errorf("Shrink(%d) lost the head, the tail or the count of dropped lines", limit)
		}
		if size < limit/2 || !cmp.Equal(small.Files[0], b.Files[0]) || !cmp.Equal(small.Objects, b.Objects) || len(small.Gaps) != 2 {
			t.Errorf("Shrink(%d) dropped more than it had to, or did not say so: %d bytes, %v", limit, size, small.Gaps)
		}
	}
	if diff := cmp.Diff(before, b); diff != "" {
		t.Errorf("Shrink changed its receiver:\n%s", diff)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(must(os.ReadFile(fixture)))
	f.Add(saved(f, loadFixture()))
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := Load(bytes.NewReader(data))
		if err != nil {
			t.Skip()
		}
		once := saved(t, b)
		if twice := saved(t, must(Load(bytes.NewReader(once)))); !bytes.Equal(once, twice) {
			t.Errorf("saved %s, then %s", unpacked(once), unpacked(twice))
		}
	})
}
