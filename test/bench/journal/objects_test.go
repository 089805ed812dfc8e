//go:build unix

package journal

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/saved"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/world"
)

// BenchmarkObjects reports how many times longer the claims and Nodes of 5,000 machines take than those of 500.
func BenchmarkObjects(b *testing.B) {
	program, err := world.Build(b.Context(), b.TempDir())
	if err != nil {
		b.Fatal(err)
	}
	b.Run("yaml", func(b *testing.B) { compareFleets(b, program, saved.YAML) })
	b.Run("json", func(b *testing.B) { compareFleets(b, program, saved.JSON) })
	b.Run("one-line", func(b *testing.B) { compareFleets(b, program, saved.OneLine) })
}

func compareFleets(b *testing.B, program string, form saved.ListForm) {
	small, large := writeFleet(b, 500, form), writeFleet(b, 5000, form)
	var few, many cost
	for b.Loop() {
		for range 3 {
			for _, answer := range [][]byte{few.run(b, program, "diagnose", small), many.run(b, program, "diagnose", large)} {
				if !bytes.HasPrefix(answer, []byte("NetworkPluginNotReady")) {
					b.Fatalf("the planted cause was missed:\n%.2000s", answer)
				}
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(few.wall.Seconds(), "500-machines-s")
	b.ReportMetric(many.wall.Seconds(), "5000-machines-s")
	b.ReportMetric(many.wall.Seconds()/few.wall.Seconds(), "x-500-machines")
	b.ReportMetric(float64(many.peakBytes)/(1<<20), "peak-MiB")
}

// writeFleet holds no more than one machine, since Linux counts a parent's memory in its child's peak.
func writeFleet(b *testing.B, count int, form saved.ListForm) (path string) {
	machine := func(number int) saved.Machine {
		m := saved.NewMachine(number)
		if number == count/2 {
			m.LoseCNI()
		}
		return m
	}
	path = filepath.Join(b.TempDir(), "objects")
	file, err := os.Create(path)
	if err == nil {
		err = errors.Join(form.Write(file, count, machine), file.Close())
	}
	if err != nil {
		b.Fatal(err)
	}
	return path
}
