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
	b.lines = append(b.lines, classified{number: number, end: len(b.text)})
	if len(b.text) >= batchBytes || len(b.lines) >= batchLines {
		s.submit()
	}
}

func (s *Sampler) submit() {
	s.current.done = make(chan struct{})
	go s.current.classify(s.sieve)
	s.pending = append(s.pending, s.current)
	if s.current = (&batch{}); len(s.pending) > 2*min(runtime.GOMAXPROCS(0), maxWorkers) {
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

type batch struct {
	text  []byte
	lines []classified
	done  chan struct{}
}

type classified struct {
	number int
	// end is where the line ends in its batch's text.
	end                int
	class, shape, host uint64
	// isOtherHost is set where the host differs from that of the lines before, in the batch.
	isOtherHost bool
}

func (b *batch) classify(sieve func([]byte) uint64) {
	defer close(b.done)
	if sieve == nil {
		return
	}
	coloured := bytes.IndexByte(b.text, 0x1b) >= 0
	var scratch [2][]byte
	var hosts hostFinder
	start := 0
	for i := range b.lines {
		line := &b.lines[i]
		text := b.text[start:line.end]
		start = line.end
		// The sieve must see what the rules will see.
		if coloured && bytes.IndexByte(text, 0x1b) >= 0 {
			text = []byte(redact.StripControls(string(text)))
		}
		for depth := 0; depth < 4 && isEscapedJSON(text); depth++ {
			scratch[depth%2] = plain.Unescape(scratch[depth%2][:0], text)
			text = scratch[depth%2]
		}
		line.host, line.isOtherHost = hosts.find(text)
		if line.class = sieve(text); line.class != 0 {
			line.shape = Shape(text)
		}
	}
}

func isEscapedJSON(text []byte) bool {
	return bytes.IndexByte(text, '\\') >= 0 && bytes.Contains(text, []byte(`":`))
}
