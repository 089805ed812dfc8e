package evidence

import (
	"bytes"
	"io"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence/internal/plain"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence/internal/sample"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/walk"
)

const (
	// A text is kept whole up to maxWholeBytes and maxWholeLines.
	maxWholeBytes = 2 << 20
	maxWholeLines = 100_000
	maxLineBytes  = 16 << 10
)

// fullSample is what is kept of a larger text while memory is plentiful.
var fullSample = sample.Budget{Edge: 256 << 10, Classes: 16 << 20}

// NewFile turns text in any encoding into plain lines, which are redacted with their bundle. Of a large text it keeps
// the head, the tail and the lines that sieve picks. The sieve may be nil.
func NewFile(name string, text []byte, sieve Sieve) File {
	// Reading from memory cannot fail.
	all, _ := io.ReadAll(walk.Text(bytes.NewReader(text)))
	if fitsWhole(all, maxWholeBytes) {
		return newFile(name, plain.Clean(plain.Split(string(all))), 0)
	}
	sampler := sample.New(sieve, fullSample)
	_ = scanLines(bytes.NewReader(all), 1, sampler.Line)
	kept := sampler.Finish()
	return newFile(name, plain.Clean(kept.Lines), kept.Dropped)
}

func fitsWhole(text []byte, limit int) bool {
	return len(text) <= limit && bytes.Count(text, []byte("\n")) <= maxWholeLines
}

// newFile finishes lines that are already clean.
func newFile(name string, lines []plain.Line, dropped int) File {
	lines = plain.Reorder(plain.Unpack(lines))
	plain.Unindent(lines)
	file := File{Name: name, Dropped: dropped}
	for _, line := range lines {
		file.Lines = append(file.Lines, Line(line))
	}
	for i, line := range file.Lines {
		if len(line.Text) > maxLineBytes {
			file.Lines[i].Text = strings.Clone(plain.Cut(line.Text, maxLineBytes))
		}
	}
	return file
}

// size is about how much memory the file takes.
func (f *File) size() int {
	const perLine = 32
	size := len(f.Name)
	for _, line := range f.Lines {
		size += perLine + len(line.Text)
	}
	return size
}
