//go:build unix

// Package journal measures the built program on large journals, against grep, on many files, and on long lists of objects.
package journal

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/world"
)

func BenchmarkJournal(b *testing.B) {
	program, err := world.Build(b.Context(), b.TempDir())
	if err != nil {
		b.Fatal(err)
	}
	b.Run("200MB", func(b *testing.B) { compare(b, program, 200e6) })
	b.Run("1GB", func(b *testing.B) { compare(b, program, 1e9) })
}

// compare reports the program's time as a multiple of grep's, and its peak memory.
// It runs the two by turns and takes the best of each, which lessens the noise of a busy machine.
func compare(b *testing.B, program string, size int) {
	path := filepath.Join(b.TempDir(), "journal.log")
	if err := writeJournal(path, size); err != nil {
		b.Fatal(err)
	}
	var grep, doctor, idle cost
	idle.run(b, program, "version")
	for b.Loop() {
		for range 3 {
			grep.run(b, "grep", "-ciE", "error|fail", path)
			if answer := doctor.run(b, program, "diagnose", path); !bytes.HasPrefix(answer, []byte("KubeletFlagUnknown")) {
				b.Fatalf("the planted cause was missed:\n%s", answer)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(grep.wall.Seconds(), "grep-s")
	b.ReportMetric(doctor.wall.Seconds(), "diagnose-s")
	b.ReportMetric(doctor.wall.Seconds()/grep.wall.Seconds(), "x-grep")
	b.ReportMetric(doctor.cpu.Seconds()/grep.cpu.Seconds(), "x-grep-cpu")
	b.ReportMetric(float64(doctor.peakBytes)/(1<<20), "peak-MiB")
	b.ReportMetric(float64(idle.peakBytes)/(1<<20), "idle-MiB")
}

// cost is the least time and the most memory of a program's runs.
type cost struct {
	wall, cpu time.Duration
	peakBytes int64
}

// run captures the output: grep stops at its first match when it writes to /dev/null.
func (c *cost) run(b *testing.B, program string, args ...string) []byte {
	command := exec.Command(program, args...)
	start := time.Now()
	out, err := command.CombinedOutput()
	wall := time.Since(start)
	if err != nil {
		b.Fatalf("%s: %v\n%s", program, err, out)
	}
	cpu := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	if c.wall == 0 {
		c.wall, c.cpu = wall, cpu
	}
	c.wall, c.cpu = min(c.wall, wall), min(c.cpu, cpu)

	peak := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	c.peakBytes = max(c.peakBytes, peak)
	return out
}
