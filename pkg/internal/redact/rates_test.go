package redact

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/secrettest"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of TestMissRates")
	tries = flag.Int("tries", 600, "how many secrets TestMissRates makes of each shape and length")
)

var noLetterOrDigit = regexp.MustCompile(`%[2-7][0-9A-F]|\\u00..|[^A-Za-z0-9]|REDACTED`)

// TestMissRates logs the table of docs/trust.md. A secret passes if six or all of its letters and digits are left, and leaves a trace if even one is.
func TestMissRates(t *testing.T) {
	for _, place := range secrettest.Untold {
		if line := place.Line("word"); Text(line) != line {
			t.Fatalf("%q is masked by itself, which would hide what is left of a secret", line)
		}
	}
	random := rand.New(rand.NewPCG(*seed, 0))
	lengths := []struct {
		from, to            int
		mostPass, mostTrace float64
	}{{8, 8, 0.08, 0.1}, {9, 11, 0.025, 0.03}, {12, 15, 0.01, 0.015}, {16, 64, 0.005, 0.015}}
	for _, shape := range secrettest.Shapes {
		row := fmt.Sprintf("%-22s", shape.Name)
		for _, length := range lengths {
			var passed, traced float64
			for i := range *tries {
				secret, place := shape.Make(random, length.from+random.IntN(length.to-length.from+1)), secrettest.Untold[i%len(secrettest.Untold)]
				got, bare := Text(place.Line(secret)), noLetterOrDigit.ReplaceAllString(place.Line(""), "")
				if left := noLetterOrDigit.ReplaceAllString(got, ""); len(left) > len(bare) {
					if traced++; len(left)-len(bare) >= min(6, len(noLetterOrDigit.ReplaceAllString(secret, ""))) {
						passed++
					}
				}
			}
			passed, traced = passed/float64(*tries), traced/float64(*tries)
			row += fmt.Sprintf(" | %5.2f%% (%5.2f%%)", 100*passed, 100*traced)
			if passed > length.mostPass || traced > length.mostTrace {
				t.Errorf("of %s with %d to %d characters, %.1f%% pass and %.1f%% leave a trace", shape.Name, length.from, length.to, 100*passed, 100*traced)
			}
		}
		t.Log(row)
	}
}

func BenchmarkText(b *testing.B) {
	log, err := os.ReadFile("../../diagnose/testdata/healthy-boot.log")
	if err != nil {
		b.Fatal(err)
	}
	text := strings.Repeat(string(log), 4)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Text(text)
	}
}

// BenchmarkCraftedLines shows that time grows as a line does: each pair should have about the same MB/s.
func BenchmarkCraftedLines(b *testing.B) {
	for _, unit := range []string{
		"Xq7", "a-", "a:", "x=1&a%3D", `\`, `"`, "%25", "[REDACTED!", "password=", "password=a'", "token: ", "://a:", "+ a ", `\n+ a`, "Kq7ZxR2m,", "a!", "login ", "/var/",
	} {
		for _, size := range []int{16 << 10, 160 << 10} {
			line := "k=" + strings.Repeat(unit, size/len(unit)) + "@ -p"
			b.Run(fmt.Sprintf("%q/%dKiB", unit, size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(line)))
				for b.Loop() {
					Text(line)
				}
			})
		}
	}
}
