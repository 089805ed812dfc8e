package evidence

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence/internal/plain"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence/internal/sample"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/walk"
)

// ReadOptions are the settings of Read.
type ReadOptions struct {
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Sieve picks the lines to keep of a large file. Without one, only its head and tail are kept.
	Sieve Sieve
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
		r.merge(recorded)
	}
	if len(r.bundle.Files) == 0 && !r.sawBundle {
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
	if options.Warn != nil {
		for _, warning := range leftOut {
			options.Warn(warning + ".")
		}
	}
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
	r.bundle.Gaps = append(r.bundle.Gaps, Gap{What: Redact(name), Why: Redact(why.Error())})
}

func (r *reader) read(name string, text io.Reader) error {
	if r.kept >= totalBudget {
		return fmt.Errorf("%s: past the limit of %d MiB of relevant text; name fewer files, such as those of one node", name, totalBudget>>20)
	}
	r.head.Reset()
	r.head.Grow(maxWholeBytes + 2*bytes.MinRead)
	if _, err := r.head.ReadFrom(io.LimitReader(text, maxWholeBytes+1)); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	head := r.head.Bytes()
	all := io.MultiReader(bytes.NewReader(head), text)
	if isSaved(head) {
		saved, err := decode(all)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		r.sawBundle = true
		r.merge(saved)
		return nil
	}

	wholeLimit, budget := r.allowance()
	var kept sample.Sample
	var err error
	hasRecords := mayHoldRecords(head)
	switch {
	case fitsWhole(head, wholeLimit):
		kept.Lines = plain.Split(string(head))
	case hasRecords && startsWithRecords(head):
		kept.Lines, err = readRecordLines(all)
	default:
		kept, err = sample.Read(all, r.sieve, budget)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if kept.Overflowed {
		r.skip(name, errors.New("it has more kinds of relevant line than can be kept; diagnose a shorter stretch of it"))
	}
	lines := plain.Clean(kept.Lines)
	found := extract(name, lines, kept.Dropped == 0)
	if hasRecords && kept.Dropped == 0 {
		var records []record
		records, lines = takeRecords(name, lines)
		r.records = append(r.records, records...)
		for _, record := range records {
			r.kept += len(record.evidence)
		}
	}
	if file := newFile(name, lines, kept.Dropped); len(file.Lines) > 0 || file.Dropped > 0 {
		found.Files = []File{file}
	}
	r.merge(found)
	return nil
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

func (r *reader) merge(other *Bundle) {
	r.bundle.Merge(other)
	for _, file := range other.Files {
		r.kept += file.size()
	}
}
