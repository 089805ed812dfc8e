// Package export reads what Log Analytics and CloudWatch export as records, and writes each as a line of a journal.
package export

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// MaxBytes bounds the lines of one export, which are held in order to be sorted. Log Analytics returns less than this for a query.
const MaxBytes = 128 << 20

// ErrTooLarge is for an export past MaxBytes.
var ErrTooLarge = fmt.Errorf("the export is past the limit of %d MiB of messages; narrow its query to fewer nodes or a shorter time", MaxBytes>>20)

// Export is the content of one export.
type Export struct {
	// Records are in the order in which they were written.
	Records []Record
	Nodes   []Node
	// Damage says where records were lost. It is nil if none was.
	Damage error
	// Rest is whatever follows the export in its file, and RestLine the number of the line on which that starts.
	Rest     io.Reader
	RestLine int

	size   int
	nodeAt map[string]int
}

// Format reads an export whose first line has the given number.
type Format func(text io.Reader, firstLine int, into *Export) error

// Find returns the format of the export that a text starts with, and where it starts: a prompt or a title may come first.
func Find(head []byte) (format Format, offset int) {
	const titleLines, reach = 6, 64 << 10
	head = head[:min(len(head), reach)]
	for seen := 0; seen < titleLines && offset < len(head); {
		line, _, _ := bytes.Cut(head[offset:], []byte("\n"))
		for _, format := range []Format{csvFormat(string(line)), jsonFormat(head[offset:]), textFormat(string(line))} {
			if format != nil {
				return format, offset
			}
		}
		if offset += len(line) + 1; len(bytes.TrimSpace(line)) > 0 {
			seen++
		}
	}
	return nil, 0
}

// Read reads an export, and sorts its records.
func (f Format) Read(text io.Reader, firstLine int) (*Export, error) {
	e := &Export{nodeAt: map[string]int{}}
	if err := f(text, firstLine, e); err != nil {
		return nil, err
	}
	e.sort()
	return e, nil
}

// perRecord is the memory that a record takes beyond its text.
const perRecord = 64

func (e *Export) add(f *fields, line int) error {
	// A row whose message is lost still shows its host.
	isRow := f.time != "" && f.host+f.stream != "" && !f.hasStatus
	if isRow && f.message == "" {
		f.message = f.longest
	}
	if isRow || strings.TrimSpace(f.message) != "" {
		record := f.record(line)
		e.Records, e.size = append(e.Records, record), e.size+perRecord+len(record.Text)
	} else if !e.addNode(f, line) && f.host != "" && f.hasStatus {
		e.damaged(line, "has neither a message nor a node's status")
	}
	if e.size > MaxBytes {
		return ErrTooLarge
	}
	return nil
}

func (e *Export) damaged(line int, how string) {
	if e.Damage == nil {
		e.Damage = fmt.Errorf("the export is damaged or cut short: line %d %s", line, how)
	}
}

// sort keeps or reverses an export that is in order on the whole, since records with the same time are then in order too.
func (e *Export) sort() {
	var forward, backward int
	for i := 1; i < len(e.Records); i++ {
		switch e.Records[i].time.Compare(e.Records[i-1].time) {
		case 1:
			forward++
		case -1:
			backward++
		}
	}
	if backward > forward {
		slices.Reverse(e.Records)
	}
	const rare = 200
	if min(forward, backward)*rare > len(e.Records) {
		slices.SortStableFunc(e.Records, func(a, b Record) int { return a.time.Compare(b.time) })
	}
}

// ended returns nil for the end of the text.
func ended(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
