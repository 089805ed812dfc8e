// Package journal rewrites the structured output modes of journalctl as syslog lines.
package journal

import (
	"bytes"
	"strconv"
	"time"
)

// Decoder takes lines in order. It passes on each journal entry as
// "time host ident[pid]: message", and every other line as it is.
type Decoder struct {
	// Emit gets each resulting line. The text is valid only during the call.
	Emit func(number int, text []byte)

	mode  mode
	entry entry
	// brace is the number of a line that holds only "{", while the next is awaited.
	brace     int
	braceText []byte
	// inMessage is whether a line that names no field continues the message.
	inMessage   bool
	fieldIndent int
	pretty      []byte
	out         []byte
}

type mode int

const (
	outside mode = iota
	export
	verbose
	prettyJSON
)

// maxEntry bounds what is held of one entry.
const maxEntry = 256 << 10

type entry struct {
	number                                      int
	time                                        time.Time
	host, ident, command, pid, sentPID, message []byte
}

// field returns where the named field is kept, or nil when it is not needed.
func (e *entry) field(name []byte) *[]byte {
	switch string(name) {
	case "MESSAGE":
		return &e.message
	case "_HOSTNAME":
		return &e.host
	case "SYSLOG_IDENTIFIER":
		return &e.ident
	case "_COMM":
		return &e.command
	case "_PID":
		return &e.pid
	case "SYSLOG_PID":
		return &e.sentPID
	}
	return nil
}

func (e *entry) set(name, value []byte) {
	if field := e.field(name); field != nil {
		*field = append((*field)[:0], value...)
	} else if string(name) == "__REALTIME_TIMESTAMP" {
		if microseconds, err := strconv.ParseInt(string(value), 10, 64); err == nil {
			e.time = time.UnixMicro(microseconds).UTC()
		}
	}
}

// Line takes the next line.
func (d *Decoder) Line(number int, text []byte) {
	if d.mode != outside && d.continueEntry(number, text) {
		return
	}
	// Nearly every line of a plain log starts with a digit or a capital.
	if d.brace == 0 && len(text) > 0 && text[0] >= '0' && text[0] <= 'Z' && !isVerboseHeader(text) {
		d.Emit(number, text)
		return
	}
	trimmed := bytes.TrimSpace(text)
	if d.brace != 0 {
		if len(trimmed) == 0 {
			return
		}
		if startsPrettyField(trimmed) {
			d.mode, d.entry.number, d.brace = prettyJSON, d.brace, 0
			d.pretty = append(d.pretty[:0], '{')
			d.continueEntry(number, text)
			return
		}
		d.Flush()
	}
	switch {
	case string(trimmed) == "{":
		d.brace, d.braceText = number, append(d.braceText[:0], text...)
	case bytes.HasPrefix(trimmed, []byte("__CURSOR=")):
		d.mode = export
	case d.startVerbose(trimmed):
		d.mode = verbose
	case d.readJSON(trimmed):
		d.entry.number = number
		d.Flush()
	default:
		d.Emit(number, text)
	}
}

// continueEntry reports whether the line belongs to the open entry.
func (d *Decoder) continueEntry(number int, text []byte) bool {
	trimmed := bytes.TrimSpace(text)
	if d.mode == prettyJSON {
		return d.continuePretty(number, trimmed)
	}
	indent := len(text) - len(bytes.TrimLeft(text, " "))
	name, value, hasValue := bytes.Cut(trimmed, []byte("="))
	switch {
	case len(trimmed) == 0:
	case string(name) == "__CURSOR", isVerboseHeader(trimmed):
		d.Flush()
		return false
	case isFieldName(name) && (d.mode == export || !d.inMessage || indent <= d.fieldIndent):
		d.fieldIndent = indent
		d.entry.set(name, value)
		// In an export, a bare name is followed by a binary length and then free text.
		if d.inMessage = string(name) == "MESSAGE"; d.inMessage {
			d.entry.number = number
		}
		d.inMessage = d.inMessage && (d.mode == verbose || !hasValue)
	case d.inMessage && (d.mode == export || text[0] == ' ') && len(d.entry.message) < maxEntry:
		if d.mode == export && len(d.entry.message) == 0 {
			end := bytes.LastIndexByte(trimmed, 0)
			if end < 0 {
				// A byte of the length was a line end.
				return true
			}
			trimmed = trimmed[end+1:]
		}
		d.entry.message = append(append(d.entry.message, '\n'), trimmed...)
	case d.mode == verbose && text[0] == ' ', bytes.IndexByte(text, 0) >= 0:
		// The rest of a field that is not needed.
	default:
		d.Flush()
		return false
	}
	return true
}

// Flush passes on whatever is held. Call it after the last line.
func (d *Decoder) Flush() {
	if d.brace != 0 {
		d.Emit(d.brace, d.braceText)
	}
	if d.mode == prettyJSON {
		d.readFields(d.pretty)
	}
	e := &d.entry
	d.out = d.out[:0]
	if !e.time.IsZero() {
		d.out = append(e.time.AppendFormat(d.out, "2006-01-02T15:04:05.000000Z07:00"), ' ')
	}
	d.out = append(append(d.out, either(e.host, []byte("localhost"))...), ' ')
	d.out = append(d.out, either(e.ident, either(e.command, []byte("unknown")))...)
	if pid := either(e.pid, e.sentPID); len(pid) > 0 {
		d.out = append(append(append(d.out, '['), pid...), ']')
	}
	d.out = append(d.out, ": "...)
	prefix := len(d.out)
	for line := range bytes.SplitSeq(e.message, []byte("\n")) {
		if len(line) > 0 {
			d.out = append(d.out[:prefix], line...)
			d.Emit(e.number, d.out)
		}
	}
	e.reset()
	d.mode, d.brace, d.inMessage = outside, 0, false
}

func (e *entry) reset() {
	*e = entry{host: e.host[:0], ident: e.ident[:0], command: e.command[:0], pid: e.pid[:0], sentPID: e.sentPID[:0], message: e.message[:0]}
}

func either(first, second []byte) []byte {
	if len(first) > 0 {
		return first
	}
	return second
}

func isFieldName(name []byte) bool {
	for _, c := range name {
		if (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '_' {
			return false
		}
	}
	return len(name) > 1
}

// isVerboseHeader matches "Tue 2026-03-03 10:00:00.000000 UTC [s=...]".
func isVerboseHeader(text []byte) bool {
	return len(text) > 35 && text[3] == ' ' && text[8] == '-' && bytes.Contains(text[23:min(len(text), 48)], []byte(" [s="))
}

func (d *Decoder) startVerbose(text []byte) bool {
	if !isVerboseHeader(text) {
		return false
	}
	// A zone's abbreviation does not give its offset, so the clock is taken as it reads.
	d.entry.time, _ = time.Parse("2006-01-02 15:04:05.000000", string(text[4:30]))
	return true
}
