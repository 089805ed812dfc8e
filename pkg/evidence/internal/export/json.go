package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
)

var (
	// exportKey is a name that the exports have, and that programs' own JSON logs do not.
	exportKey  = regexp.MustCompile(`[{,:]\s*"(?:TimeGenerated(?: \[[^"]*\])?|SyslogMessage|@message|@logStream|logStreamName|logEvents|ingestionTime)"`)
	valueStart = regexp.MustCompile(`^(?:\{|\[\s*(?:[{\[\]]|$))`)
	messageKey = regexp.MustCompile(`(?i)[{,:]\s*"(?:@?message|SyslogMessage|RawData|LogMessage|LogEntry|RenderedDescription|Computer)"`)
)

func jsonFormat(head []byte) Format {
	head = bytes.TrimLeft(head, " \t")
	if len(head) == 0 || head[0] != '{' && head[0] != '[' {
		return nil
	}
	// Only the first value counts, since another file may have been appended.
	decoder := json.NewDecoder(bytes.NewReader(head))
	var first json.RawMessage
	if err := decoder.Decode(&first); err == nil {
		head = first
	} else if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		head = head[:min(len(head), int(syntax.Offset))]
	}
	if !exportKey.Match(head) || !messageKey.Match(head) {
		return nil
	}
	return readJSON
}

// jsonReader finds records at any depth, as each API wraps them differently: as objects, as lists of
// {"field", "value"} pairs, or as "rows" under "columns".
type jsonReader struct {
	*json.Decoder
	into    *Export
	lines   *lineCounter
	columns []string
}

func readJSON(text io.Reader, firstLine int, into *Export) error {
	lines := &lineCounter{line: firstLine}
	r := jsonReader{Decoder: json.NewDecoder(io.TeeReader(text, lines)), into: into, lines: lines}
	r.UseNumber()
	for r.More() {
		// More has passed the spaces. A log that follows may start with a bracket too.
		if next, _ := io.ReadAll(io.LimitReader(r.Buffered(), 8)); !valueStart.Match(next) {
			break
		}
		_, err := r.value("", &fields{}, 0)
		if _, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, errTooDeep) {
			into.damaged(r.line(), "is not JSON, or ends too soon")
			break
		} else if err != nil {
			return err
		}
	}
	into.Rest, into.RestLine = io.MultiReader(r.Buffered(), text), r.line()
	return nil
}

var errTooDeep = errors.New("nested too deep")

func (r *jsonReader) line() int { return r.lines.at(r.InputOffset()) }

// value reads the value of a key of the object whose fields are outer. It returns its text if it is a string or a number.
func (r *jsonReader) value(key string, outer *fields, depth int) (string, error) {
	const maxDepth = 32
	if depth > maxDepth {
		return "", errTooDeep
	}
	// Container Insights stores a pod's JSON log as an object.
	if outer.column(key) == &outer.message {
		var raw json.RawMessage
		var text string
		if err := r.Decode(&raw); err != nil || json.Unmarshal(raw, &text) == nil {
			return text, err
		}
		var compact bytes.Buffer
		err := json.Compact(&compact, raw)
		return compact.String(), err
	}
	token, err := r.Token()
	switch token := token.(type) {
	case string:
		return token, nil
	case json.Number:
		return token.String(), nil
	case json.Delim:
		if token == '{' {
			return "", r.object(key, outer, depth+1)
		}
		return "", r.list(key, outer, depth+1)
	}
	return "", err
}

func (r *jsonReader) object(key string, outer *fields, depth int) error {
	own, line := fields{}, r.line()
	var field, value string
	for r.More() {
		token, err := r.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		if name == "columns" {
			r.columns = nil
		}
		text, err := r.value(name, &own, depth)
		if err != nil {
			return err
		}
		switch own.set(name, text); {
		case own.column(name) == &own.message:
			line = r.line()
		case name == "field":
			field = text
		case name == "value":
			value = text
		case key == "columns" && (name == "name" || name == "ColumnName"):
			r.columns = append(r.columns, text)
		}
	}
	if _, err := r.Token(); err != nil {
		return err
	}
	outer.set(field, value)
	own.set("logStream", outer.stream)
	return r.into.add(&own, line)
}

func (r *jsonReader) list(key string, outer *fields, depth int) error {
	own, line := fields{stream: outer.stream}, r.line()
	for i := 0; r.More(); i++ {
		text, err := r.value(key, &own, depth)
		if err != nil {
			return err
		}
		if i < len(r.columns) {
			own.set(r.columns[i], text)
		}
	}
	if _, err := r.Token(); err != nil {
		return err
	}
	return r.into.add(&own, line)
}

// lineCounter gives the line of each offset, as long as the offsets do not fall.
type lineCounter struct {
	line    int
	written int64
	// ends are the offsets of the line ends that have not been passed.
	ends []int64
}

func (c *lineCounter) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		if c.written += int64(len(line)); line[len(line)-1] == '\n' {
			c.ends = append(c.ends, c.written)
		}
	}
	return len(p), nil
}

func (c *lineCounter) at(offset int64) int {
	for len(c.ends) > 0 && c.ends[0] <= offset {
		c.line, c.ends = c.line+1, c.ends[1:]
	}
	return c.line
}
