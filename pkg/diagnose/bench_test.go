package diagnose

import "testing"

func BenchmarkSieve(b *testing.B) {
	var lines [][]byte
	var size int
	for _, line := range healthyBoot().lines {
		lines, size = append(lines, []byte(line)), size+len(line)
	}
	b.SetBytes(int64(size))
	for b.Loop() {
		for _, line := range lines {
			builtin.Sieve(line)
		}
	}
}

func BenchmarkDiagnose(b *testing.B) {
	boot := healthyBoot()
	bundle := live(*logs(boot.text(len(boot.lines))))
	for b.Loop() {
		builtin.Diagnose(bundle)
	}
}
