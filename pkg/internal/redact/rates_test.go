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

var noLetterOrDigit = regexp.MustCompile(`[^A-Za-z0-9]+|REDACTED`)

// TestMissRates logs the table of docs/trust.md. A secret passes if six of its letters and digits in a row are left, and leaves a trace if even one is.
func TestMissRates(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 0))
	lengths := []struct {
		from, to            int
		mostPass, mostTrace float64
	}{{8, 8, 0.08, 0.2}, {9, 11, 0.04, 0.1}, {12, 15, 0.015, 0.06}, {16, 23, 0.005, 0.06}, {24, 64, 0.005, 0.06}}
	for _, shape := range secrettest.Shapes {
		row := fmt.Sprintf("%-22s", shape.Name)
		for _, length := range lengths {
			var passed, traced float64
			for i := range *tries {
				secret, place := shape.Make(random, length.from+random.IntN(length.to-length.from+1)), secrettest.Untold[i%len(secrettest.Untold)]
				got, around := Text(place.Line(secret)), place.Line("")
				if left := noLetterOrDigit.ReplaceAllString(got, ""); len(left) > len(noLetterOrDigit.ReplaceAllString(around, "")) {
					if traced++; secrettest.NewIndex(got).Shows(secret, secrettest.NewIndex(around)) {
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
