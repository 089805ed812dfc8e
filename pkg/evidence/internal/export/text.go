package export

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"slices"
)

// textRows are the lines that the AWS CLI prints for `logs tail`, and for `logs filter-log-events --output text`. Their groups name the columns.
var textRows = []*regexp.Regexp{
	regexp.MustCompile(`^(?P<timestamp>\d{4}-\d\d-\d\dT[\d:]{8}(?:\.\d{3}000)?\+00:00) (?P<logStream>[^\s\[:]+) (?P<message>(?:[IWEF]\d{4} |\{"|[A-Z][a-z]{2} [ \d]\d \d\d:|\d{4}-\d\d-\d\d).*)`),
	regexp.MustCompile(`^EVENTS\t\d+\t\d{13}\t(?P<logStream>[^\t]+)\t(?P<message>.*)\t(?P<timestamp>\d{13})$`),
}

// laterTailRow is a line of `logs tail` once the first has shown the form: its message may be any text.
var laterTailRow = regexp.MustCompile(`^(?P<timestamp>\d{4}-\d\d-\d\dT[\d:.]+\+00:00) (?P<logStream>[^\s\[]+) (?P<message>.*)`)

func textFormat(first string) Format {
	if !slices.ContainsFunc(textRows, func(row *regexp.Regexp) bool { return row.MatchString(first) }) {
		return nil
	}
	return readText
}

func readText(text io.Reader, firstLine int, into *Export) error {
	const longestEvent = 2 << 20
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, longestEvent)
	var previous fields
	line := firstLine
	for ; lines.Scan(); line++ {
		// A line that is no row is the rest of the message above.
		f := fields{time: previous.time, stream: previous.stream, message: lines.Text()}
		for _, row := range []*regexp.Regexp{laterTailRow, textRows[1]} {
			if m := row.FindStringSubmatch(lines.Text()); m != nil {
				f = fields{}
				for i, name := range row.SubexpNames() {
					f.set(name, m[i])
				}
			}
		}
		previous = f
		if err := into.add(&f, line); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		into.damaged(line, "is longer than any event")
		return nil
	}
	return lines.Err()
}
