package sample

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence/internal/plain"
)

func byFirstByte(line []byte) uint64 { return uint64(crc32.ChecksumIEEE(line[:min(len(line), 1)])) }

func TestShapes(t *testing.T) {
	const base = "Mar  3 10:00:01 node kubelet[12]: dial 10.0.0.4:443 for pod web-7d9f8: status=50"
	for other, alike := range map[string]bool{
		"Mar 14 23:59:59 node kubelet[9876]: dial 10.12.0.200:8443 for pod web-c01ab: status=50": true,
		"Mar  3 10:00:01 node kubelet[12]: dial 10.0.0.4:443 for pod api-7d9f8: status=50":       false,
		"Mar  3 10:00:01 node kubelet[12]: dial 10.0.0.4:443 for pod web-7d9f8: status=51":       false,
	} {
		if got := Shape([]byte(base)) == Shape([]byte(other)); got != alike {
			t.Errorf("%q is alike: %v", other, got)
		}
	}
}

func TestFirstAndLastOfEachClassSurviveVariety(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	first, last := map[byte]int{}, map[byte]int{}
	for number := 1; number <= 50_000; number++ {
		// New classes keep coming, long after variety has used up its share.
		class := byte('a' + random.IntN(1+number/2000))
		if first[class] == 0 {
			first[class] = number
		}
		last[class] = number
		fmt.Fprintf(&text, "%c %c%c %s\n", class, 'g'+random.IntN(20), 'g'+random.IntN(20), strings.Repeat("-", 200))
	}
	for _, budget := range []int{40 << 10, 1 << 20} {
		kept := sampleOf(text.String(), byFirstByte, Budget{Classes: budget})
		if kept.Overflowed {
			t.Fatal("it overflowed")
		}
		if size := len(kept.Lines) * 200; size > budget || len(kept.Lines) > len(first)*2*(firstShapes+lastShapes) {
			t.Errorf("kept %d lines within %d bytes", len(kept.Lines), budget)
		}
		for class := range first {
			for _, number := range []int{first[class], last[class]} {
				if !slices.ContainsFunc(kept.Lines, func(line plain.Line) bool { return line.Number == number }) {
					t.Errorf("within %d bytes, line %d of class %c is lost", budget, number, class)
				}
			}
		}
	}
	if kept := sampleOf(text.String(), byFirstByte, Budget{Classes: 2000}); !kept.Overflowed {
		t.Error("losing whole classes was not reported")
	}
}

func FuzzRead(f *testing.F) {
	f.Add("a 1\na 2\n\nb\n{\n\t\"MESSAGE\" : \"x\\ny\"\n}\n__CURSOR=1\nMESSAGE\n\x01\x00z\n\n{\"a\":\"\\u00e9\\\"\"}\n\x1b[1mc")
	f.Fuzz(func(t *testing.T, text string) {
		kept := sampleOf(text, byFirstByte, Budget{Edge: 2 << 10, Classes: 4 << 10})
		if kept.Dropped < 0 || !slices.IsSortedFunc(kept.Lines, func(a, b plain.Line) int { return a.Number - b.Number }) {
			t.Errorf("got %+v", kept)
		}
	})
}

func sampleOf(text string, sieve func([]byte) uint64, budget Budget) Sample {
	s := New(sieve, budget)
	for i, line := range strings.Split(text, "\n") {
		s.Line(i+1, []byte(line))
	}
	return s.Finish()
}
