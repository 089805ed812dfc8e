package evidence

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence/internal/plain"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence/internal/sample"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence/internal/wrap"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/walk"
)

// ReadOptions are the settings of Read.
type ReadOptions struct {
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Sieve picks the lines to keep of a large file. Without one, only its head and tail are kept.
	Sieve Sieve
	// Spare is what redaction must leave for the rules.
	Spare []Pattern
	// Warn, if set, is told of each saved Diagnosis that is left out.
	Warn func(warning string)
}

// Read gathers the evidence in paths, which are files, folders, archives, or "-" for stdin, into one redacted bundle.
// It tells what a file holds from its content. Saved bundles are merged in, and so is the bundle of one saved Diagnosis:
// an ongoing one if there is any, and of those the last seen.
// Binary and empty files are passed over, but it is an error to find nothing else, or to pass a limit.
func Read(ctx context.Context, paths []string, options ReadOptions) (*Bundle, error) {
	r := reader{sieve: options.Sieve, bundle: &Bundle{FormatVersion: FormatVersion}}
	walker := walk.Walker{Limits: walk.DefaultLimits, Stdin: options.Stdin, Visit: r.read, Skip: r.skip}
	if err := walker.Walk(ctx, paths); err != nil {
		return nil, err
	}
	recorded, leftOut := chooseRecord(r.records)
	if recorded != nil {
		r.sawBundle = true
		r.merge("the Diagnosis", recorded)
	}
	if len(r.bundle.Files)+len(r.bundle.Objects) == 0 && !r.sawBundle {
		if len(leftOut) > 0 {
			return nil, errors.New(leftOut[0])
		}
		if len(r.bundle.Gaps) > 0 {
			return nil, fmt.Errorf("found no text to read: %s: %s", r.bundle.Gaps[0].What, r.bundle.Gaps[0].Why)
		}
		return nil, fmt.Errorf("%s: the input is empty but for blank lines", strings.Join(paths, ", "))
	}
	if r.unlistedGaps > 0 {
		r.bundle.Gaps = append(r.bundle.Gaps, Gap{What: fmt.Sprintf("%d more files", r.unlistedGaps), Why: "not read"})
	}
	for _, warning := range leftOut {
		if options.Warn != nil {
			options.Warn(warning + ".")
		}
	}
	if len(leftOut) > 0 {
		r.bundle.Gaps = append(r.bundle.Gaps, Gap{What: "the other saved Diagnoses", Why: "each is of another node, or holds no evidence"})
	}
	r.bundle.Redact(options.Spare...)
	return r.bundle, nil
}

const (
	// totalBudget bounds the memory of what is kept of all files.
	totalBudget = 32 << 20
	maxGaps     = 50
	// maxRecordsBytes bounds a file of saved Diagnoses, which is only of use whole. It holds over 200 of the largest.
	maxRecordsBytes = 16 << 20
)

type reader struct {
	sieve  Sieve
	bundle *Bundle
	// kept is about how much memory the bundle takes.
	kept         int
	head         bytes.Buffer
	records      []record
	sawBundle    bool
	unlistedGaps int
}

func (r *reader) skip(name string, why error) {
	if len(r.bundle.Gaps) >= maxGaps {
		r.unlistedGaps++
		return
	}
	r.bundle.Gaps = append(r.bundle.Gaps, Gap{What: name, Why: why.Error()})
}

func (r *reader) read(name string, content io.Reader) error {
	if err := r.readFile(name, content); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// peek returns the start of a text, in the buffer, and all of the text.
func peek(buffer *bytes.Buffer, content io.Reader) (head []byte, all io.Reader, err error) {
	buffer.Reset()
	buffer.Grow(maxWholeBytes + 2*bytes.MinRead)
	_, err = buffer.ReadFrom(io.LimitReader(content, maxWholeBytes))
	return buffer.Bytes(), io.MultiReader(bytes.NewReader(buffer.Bytes()), content), err
}

func (r *reader) readFile(name string, content io.Reader) error {
	if r.kept >= totalBudget {
		return fmt.Errorf("past the limit of %d MiB of relevant text; name fewer files, such as those of one node", totalBudget>>20)
	}
	head, content, err := peek(&r.head, content)
	var wrappedAt int
	if wrapping := wrap.Find(head); wrapping != nil && err == nil {
		wrappedAt = wrapping.Width
		head, content, err = peek(&bytes.Buffer{}, wrapping.Undo(content))
	}
	if err != nil {
		return err
	}
	if isSaved(head) {
		saved, err := decode(content)
		if err == nil {
			r.sawBundle = true
			r.merge(name, saved)
		}
		return err
	}

	t := &text{sieve: r.sieve}
	t.wholeLimit, t.budget = r.allowance()
	if mayHoldRecords(head) && startsWithRecords(head) {
		t.held, err = readRecordLines(content)
	} else {
		err = t.read(head, content)
	}
	if err != nil {
		return err
	}
	lines, dropped, found := t.finish()
	if len(r.bundle.Objects)+len(r.bundle.Events)+len(found.Objects)+len(found.Events) > maxObjects {
		return errTooManyObjects
	}
	found.setSource(name)
	if dropped == 0 && slices.ContainsFunc(lines, func(line plain.Line) bool { return mayHoldRecords([]byte(line.Text)) }) {
		var records []record
		records, lines = takeRecords(name, lines)
		r.records = append(r.records, records...)
		for _, record := range records {
			r.kept += len(record.evidence)
		}
	}
	file := newFile(name, lines, dropped)
	if file.WrappedAt = wrappedAt; len(file.Lines) > 0 || file.Dropped > 0 {
		found.Files = []File{file}
	}
	for _, why := range t.lost(file) {
		r.skip(name, why)
	}
	r.merge(name, found)
	return nil
}

func (b *Bundle) setSource(name string) {
	for i := range b.Objects {
		b.Objects[i].Source = name
	}
	for i := range b.Events {
		b.Events[i].Source = name
	}
}

func readRecordLines(text io.Reader) ([]plain.Line, error) {
	whole, err := io.ReadAll(io.LimitReader(text, maxRecordsBytes+1))
	if len(whole) > maxRecordsBytes || bytes.Count(whole, []byte("\n")) > maxWholeLines {
		return nil, fmt.Errorf("a file of Diagnoses is past the limit of %d MiB or %d lines; save the one that you want", maxRecordsBytes>>20, maxWholeLines)
	}
	return plain.Split(string(whole)), err
}

// allowance gives the next file its share. As memory fills, what the sieve picks is the last to go.
func (r *reader) allowance() (wholeLimit int, budget sample.Budget) {
	classes := min(fullSample.Classes, (totalBudget-r.kept)/2)
	switch {
	case r.kept < totalBudget/2:
		return maxWholeBytes, fullSample
	case r.kept < totalBudget*3/4:
		return 16 << 10, sample.Budget{Edge: 4 << 10, Classes: classes}
	}
	return 0, sample.Budget{Classes: classes}
}

// errOtherMachine is for evidence that cannot be merged, since a bundle holds the state of one machine.
var errOtherMachine = errors.New("it is about another machine than what was read before it; diagnose it by itself")

func (r *reader) merge(name string, other *Bundle) {
	b := r.bundle
	if b.Subject != "" && other.Subject != "" && b.Subject != other.Subject {
		r.skip(name, errOtherMachine)
		return
	}
	if b.Instance != nil && other.Instance != nil && b.Instance.Name != other.Instance.Name {
		r.skip("the machine's state in "+name, errOtherMachine)
	}
	b.Merge(other)
	for _, file := range other.Files {
		r.kept += file.size()
	}
}
