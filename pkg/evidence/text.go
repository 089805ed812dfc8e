package evidence

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/clip"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence/internal/export"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence/internal/plain"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence/internal/sample"
)

// text takes one file's lines. It holds them while they are few, and from then on keeps a sample and reads objects as they pass.
type text struct {
	sieve      Sieve
	wholeLimit int
	budget     sample.Budget

	held []plain.Line
	size int
	// sampler and extractor are nil while every line is held.
	sampler   *sample.Sampler
	extractor *extractor
	// nodes are those that an export lists.
	nodes []Object
	// unread says what was lost.
	unread []error
	// longLines are the numbers of the lines that are longer than any log's.
	longLines []int
}

// read takes all of a file, whose start is head.
func (t *text) read(head []byte, content io.Reader) error {
	firstLine := 1
	// Several exports may have been joined.
	for format, offset := export.Find(head); format != nil; format, offset = export.Find(head) {
		if err := scanLines(io.LimitReader(content, int64(offset)), firstLine, t.line); err != nil {
			return err
		}
		exported, err := format.Read(content, firstLine+bytes.Count(head[:offset], []byte("\n")))
		if err != nil {
			return err
		}
		for _, record := range exported.Records {
			for line := range strings.SplitSeq(record.Text, "\n") {
				t.line(record.Line, []byte(line))
			}
		}
		for _, node := range exported.Nodes {
			ready := Condition{Type: "Ready", Status: node.Ready, Since: node.Since.UTC(), Line: node.Line}
			t.nodes = append(t.nodes, Object{Kind: "Node", Name: node.Name, Line: node.Line, Conditions: []Condition{ready}})
		}
		if exported.Damage != nil {
			t.unread = append(t.unread, exported.Damage)
		}
		if exported.Rest == nil {
			return nil
		}
		if head, content, err = peek(&bytes.Buffer{}, exported.Rest); err != nil {
			return err
		}
		if firstLine = exported.RestLine; exported.Damage != nil {
			break
		}
	}
	return scanLines(untilFull{content, t}, firstLine, t.line)
}

// untilFull ends the reading of a text once it has given too many objects.
type untilFull struct {
	io.Reader
	text *text
}

func (u untilFull) Read(p []byte) (int, error) {
	if u.text.extractor != nil && u.text.extractor.isFull() {
		return 0, errTooManyObjects
	}
	return u.Reader.Read(p)
}

func (t *text) line(number int, line []byte) {
	if len(line) > scanBuffer {
		t.longLines = append(t.longLines, number)
	}
	if t.sampler == nil {
		if t.size += len(line) + 1; t.size <= t.wholeLimit && len(t.held) < maxWholeLines {
			if len(bytes.TrimSpace(line)) > 0 {
				t.held = append(t.held, plain.Line{Number: number, Text: string(line)})
			}
			return
		}
		held := t.held
		t.sampler, t.extractor, t.held = sample.New(t.sieve, t.budget), newExtractor(), nil
		for _, l := range held {
			t.line(l.Number, []byte(l.Text))
		}
	}
	t.extractor.line(number, line)
	t.sampler.Line(number, line)
}

// lost returns what of the text is not in the file that was made of it.
func (t *text) lost(file File) []error {
	for _, number := range t.longLines {
		// A whole file's long line is not lost if it was unpacked into short ones.
		if t.sampler != nil || slices.ContainsFunc(file.Lines, func(l Line) bool { return l.Number == number && strings.HasSuffix(l.Text, " "+clip.Ellipsis) }) {
			return append(t.unread, fmt.Errorf("line %d is longer than %d KiB, and only its start was read", number, scanBuffer>>10))
		}
	}
	return t.unread
}

// finish returns the clean lines that were kept, how many were dropped, and the objects and events.
func (t *text) finish() (lines []plain.Line, dropped int, found *Bundle) {
	if t.sampler == nil {
		lines = plain.Clean(t.held)
		t.extractor = extractAll(lines)
	} else {
		kept := t.sampler.Finish()
		if lines, dropped = plain.Clean(kept.Lines), kept.Dropped; kept.Overflowed {
			t.unread = append(t.unread, errors.New("it has more nodes or more kinds of line than can be followed; diagnose fewer nodes or a shorter stretch of it"))
		}
		t.extractor.splitter.Flush()
	}
	if open := t.extractor.splitter.OpenList; open != 0 {
		t.unread = append(t.unread, fmt.Errorf("the list of objects that begins at line %d is cut short", open))
	}
	found = &t.extractor.found
	found.Objects = append(found.Objects, t.nodes...)
	return lines, dropped, found
}
