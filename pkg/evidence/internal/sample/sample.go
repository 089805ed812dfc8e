// Package sample keeps the lines that matter of a text of any size, in bounded memory.
package sample

import (
	"bytes"
	"runtime"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence/internal/journal"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence/internal/plain"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/redact"
)

const (
	// maxLine is where a line is cut before it is looked at.
	maxLine    = 64 << 10
	batchBytes = 128 << 10
	batchLines = 4096
	maxWorkers = 4
	// batchesEach is how many may wait for each worker. With fewer, a core stands idle while the reader catches up.
	batchesEach = 8
)

// Budget is about how many bytes a sample may take.
type Budget struct {
	// Edge is for the head, and as much again for the tail.
	Edge int
	// Classes is for the lines that the sieve picks.
	Classes int
}

// Sample is what is kept of a text.
type Sample struct {
	Lines   []plain.Line
	Dropped int
	// Overflowed is whether a whole class or a host was left out for want of room.
	Overflowed bool
}

// Sampler keeps a text's head, its tail, and for each host the first and last lines of each class that a sieve gives.
type Sampler struct {
	sieve   func([]byte) uint64
	keeper  *keeper
	decoder journal.Decoder
	// Batches are sieved side by side, and kept in order.
	pending []*batch
	current *batch
}

// New returns a Sampler. Without a sieve it keeps only the head and the tail.
func New(sieve func([]byte) uint64, budget Budget) *Sampler {
	s := &Sampler{sieve: sieve, keeper: newKeeper(budget), current: &batch{}}
	s.decoder.Emit = s.add
	return s
}

// Line takes the next line.
func (s *Sampler) Line(number int, line []byte) {
	if len(line) > maxLine {
		line = []byte(plain.Cut(string(line[:maxLine+1]), maxLine))
	}
	// Colour at the start would hide a field from the decoder. Elsewhere it is left to the workers.
	if bytes.IndexByte(line[:min(len(line), 8)], 0x1b) >= 0 {
		line = []byte(redact.StripControls(string(line)))
	}
	s.decoder.Line(number, line)
}

func (s *Sampler) add(number int, line []byte) {
	if len(line) == 0 {
		return
	}
	b := s.current
	// A file that fills one batch will fill more, and growing each by steps would leave megabytes of garbage.
	if b.text == nil && len(s.pending) > 0 {
		b.text = make([]byte, 0, batchBytes+maxLine)
	}
	b.text = append(b.text, line...)
	b.lines = append(b.lines, extent{number, len(b.text)})
	if len(b.text) >= batchBytes || len(b.lines) >= batchLines {
		s.submit()
	}
}

func (s *Sampler) submit() {
	s.current.done = make(chan struct{})
	go s.current.classify(s.sieve)
	s.pending = append(s.pending, s.current)
	if s.current = (&batch{}); len(s.pending) > batchesEach*min(runtime.GOMAXPROCS(0), maxWorkers) {
		s.current, s.pending = s.pending[0], s.pending[1:]
		s.keeper.take(s.current)
	}
}

// Finish returns what was kept. Call it after the last line.
func (s *Sampler) Finish() Sample {
	s.decoder.Flush()
	s.submit()
	for _, b := range s.pending {
		s.keeper.take(b)
	}
	lines := s.keeper.result()
	return Sample{Lines: lines, Dropped: s.keeper.seen - len(lines), Overflowed: s.keeper.overflowed}
}

// batch keeps apart what the reader and a worker write, since each would otherwise wait for the other's cache.
type batch struct {
	text  []byte
	lines []extent
	// picked are the lines that have a class, or whose host differs from that of the line before.
	picked []classified
	done   chan struct{}
}

// extent is a line's number, and where it ends in its batch's text.
type extent struct{ number, end int }

type classified struct {
	// index is the line's place in its batch.
	index              int
	class, shape, host uint64
}

func (b *batch) line(index int) []byte {
	if index == 0 {
		return b.text[:b.lines[0].end]
	}
	return b.text[b.lines[index-1].end:b.lines[index].end]
}

func (b *batch) classify(sieve func([]byte) uint64) {
	defer close(b.done)
	if sieve == nil {
		return
	}
	coloured := bytes.IndexByte(b.text, 0x1b) >= 0
	var scratch [2][]byte
	var hosts hostFinder
	prefixes := prefixCutter{sieve: sieve}
	for i := range b.lines {
		text := b.line(i)
		// The sieve must see what the rules will see.
		if coloured && bytes.IndexByte(text, 0x1b) >= 0 {
			text = []byte(redact.StripControls(string(text)))
		}
		for depth := 0; depth < 4 && isEscapedJSON(text); depth++ {
			scratch[depth%2] = plain.Unescape(scratch[depth%2][:0], text)
			text = scratch[depth%2]
		}
		host, changed := hosts.find(text)
		if host != 0 {
			text = prefixes.cut(text, hosts.at)
		}
		if class := sieve(text); class != 0 || changed {
			b.picked = append(b.picked, classified{i, class, Shape(text), host})
		}
	}
}

func isEscapedJSON(text []byte) bool {
	// A member on a line of its own starts with its indentation or its quote.
	isJSON := len(text) > 0 && text[0] <= '"' || bytes.IndexByte(text, '{') >= 0
	return isJSON && bytes.IndexByte(text, '\\') >= 0 && bytes.Contains(text, []byte(`":`))
}
