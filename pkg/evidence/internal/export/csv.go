package export

import (
	"bytes"
	"encoding/csv"
	"io"
	"slices"
	"strings"
)

// csvFormat knows a header by its columns: a message, and its time or its host; or a computer, and a time or its status.
func csvFormat(header string) Format {
	separator := slices.MaxFunc([]rune(",;\t"), func(a, b rune) int { return strings.Count(header, string(a)) - strings.Count(header, string(b)) })
	var named fields
	for name := range strings.SplitSeq(header, string(separator)) {
		named.set(strings.Trim(name, `"`), "present")
	}
	if named.message != "" && named.time+named.eventTime+named.host+named.stream != "" || named.status+named.time != "" && strings.Contains(header, "Computer") {
		return func(text io.Reader, firstLine int, into *Export) error {
			return readCSV(text, separator, firstLine, into)
		}
	}
	return nil
}

func readCSV(text io.Reader, separator rune, firstLine int, into *Export) error {
	var quotes quoteCounter
	reader := csv.NewReader(io.TeeReader(text, &quotes))
	reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = separator, true, -1
	header, err := reader.Read()
	if err != nil {
		return err
	}
	line := firstLine
	for {
		row, err := reader.Read()
		if err != nil {
			if quotes%2 == 1 {
				into.damaged(line, "or one before it leaves a quote open")
			}
			return ended(err)
		}
		line, _ = reader.FieldPos(0)
		line += firstLine - 1
		var f fields
		if len(row) == len(header) {
			for i, name := range header {
				f.set(name, row[i])
			}
		} else if f.message = strings.Join(row, " "); strings.Trim(f.message, "` \t") != "" {
			into.damaged(line, "does not have the header's columns")
		}
		if err := into.add(&f, line); err != nil {
			return err
		}
	}
}

type quoteCounter int

func (c *quoteCounter) Write(p []byte) (int, error) {
	*c += quoteCounter(bytes.Count(p, []byte(`"`)))
	return len(p), nil
}
