package walk

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns what r holds as UTF-8 with LF line ends. Bytes that are not UTF-8 stay, for the reader of each line to replace.
func Text(r io.Reader) io.Reader { return textWith(r, &controls{}) }

func textWith(r io.Reader, c *controls) io.Reader {
	return transform.NewReader(r, transform.Chain(unicode.BOMOverride(transform.Nop), c))
}

// controls ends every line with LF, and drops the zeros that pad ASCII in UTF-16 and UTF-32.
// It keeps longer runs of zeros, which delimit the fields of a journal export.
type controls struct {
	transform.NopResetter
	// damage is set by binary data, or by the zeros that a crash leaves in place of lines.
	damage bool
}

var lostLines = strings.Repeat("\x00", 64)

// padding also drops the mark of big-endian UTF-32.
var padding = strings.NewReplacer("\x00\x00\x00\x00", "\x00\x00\x00\x00", "\x00\x00\xfe\xff", "", "\x00", "")

// lineEnds knows that a terminal capture doubles the carriage return of CRLF.
var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

func (c *controls) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	if len(src) > len(dst) {
		src, atEOF, err = src[:len(dst)], false, transform.ErrShortDst
	}
	// What follows a carriage return or a zero decides what becomes of it.
	const mostHeld = 16
	end := len(src)
	if !atEOF {
		end = max(len(bytes.TrimRight(src, "\r\x00")), end-mostHeld)
	}
	if err == nil && end < len(src) {
		err = transform.ErrShortSrc
	}
	if bytes.IndexByte(src, '\r') < 0 && bytes.IndexByte(src, 0) < 0 {
		return copy(dst, src), end, err
	}
	text := padding.Replace(string(src[:end]))
	nDst = copy(dst, lineEnds.Replace(text))
	// A few bytes, such as the length of a journal export's field, are too few to judge.
	const window = 512
	for piece := range slices.Chunk(dst[:nDst], window) {
		c.damage = c.damage || len(piece) >= window/2 && isBinary(piece)
	}
	c.damage = c.damage || strings.Contains(text, lostLines)
	return nDst, end, err
}

// isBinary allows a few control bytes in the start of a text, and runs of zeros, which a crash leaves in logs.
func isBinary(head []byte) bool {
	controls := 0
	for i, c := range head {
		if c < ' ' && (c < '\a' || c > '\r') && c != 0x1b && c != 0x1e && (c != 0 || i == 0 || head[i-1] != 0) {
			controls++
		}
	}
	return controls*40 > len(head)-bytes.Count(head, []byte{0})
}
