package evidence

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
)

// scanBuffer is the length past which a line is no ordinary line of a log.
const scanBuffer = 64 << 10

var objectsOnOneLine = regexp.MustCompile(`^\s*\[?\{ ?"(?:apiVersion|kind|metadata|items)"`)

// scanLines yields the lines of a text that are not empty, and cuts those longer than a whole file may be.
// A long list of objects on one line comes a field to a line, all with that line's number.
func scanLines(text io.Reader, firstLine int, yield func(number int, line []byte)) error {
	reader := bufio.NewReaderSize(text, scanBuffer)
	for number := firstLine; ; number++ {
		line, err := reader.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			long := longLine{spreads: objectsOnOneLine.Match(line[:64]), yield: func(piece []byte) { yield(number, piece) }}
			for long.write(line); errors.Is(err, bufio.ErrBufferFull); long.write(line) {
				line, err = reader.ReadSlice('\n')
			}
			line = long.text
		}
		if line = bytes.TrimSuffix(line, []byte("\n")); len(line) > 0 {
			yield(number, line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// longLine takes a line in parts. It indents JSON as it comes, which encoding/json does only for a whole value in memory.
type longLine struct {
	spreads bool
	yield   func(piece []byte)

	text              []byte
	depth             int
	inString, escaped bool
}

func (l *longLine) write(part []byte) {
	if !l.spreads {
		l.text = append(l.text, part[:min(len(part), max(0, maxWholeBytes-len(l.text)))]...)
		return
	}
	for _, c := range part {
		switch {
		case l.inString:
			l.inString, l.escaped = c != '"' || l.escaped, c == '\\' && !l.escaped
			l.add(c)
		case c == '{', c == '[':
			l.add(c)
			l.depth++
			l.breakLine()
		case c == '}', c == ']':
			l.depth--
			l.breakLine()
			l.add(c)
		case c == ',':
			l.add(c)
			l.breakLine()
		case c == ':':
			l.add(c)
			l.add(' ')
		case c != ' ':
			l.inString = c == '"'
			l.add(c)
		}
	}
}

func (l *longLine) add(c byte) {
	if len(l.text) < maxWholeBytes {
		l.text = append(l.text, c)
	}
}

func (l *longLine) breakLine() {
	const deepest = 64
	if len(bytes.TrimLeft(l.text, " ")) > 0 {
		l.yield(l.text)
	}
	l.text = l.text[:0]
	for range min(l.depth, deepest) {
		l.add(' ')
	}
}
