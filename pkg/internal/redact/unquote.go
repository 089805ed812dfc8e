package redact

import (
	"strconv"
	"strings"
)

var entities = []struct {
	written string
	meant   byte
}{{"&amp;", '&'}, {"&quot;", '"'}, {"&lt;", '<'}, {"&gt;", '>'}, {"#012", '\n'}, {"#011", '\t'}, {`'\''`, '\''}}

// unquote undoes the escapes of JSON, CSV, URLs, XML, the shell and rsyslog, however deep.
// Byte i of the result began at offsets[i], and one more offset marks the end. There are none if nothing was escaped.
func unquote(text string) (plain string, offsets []int) {
	if !mayBeQuoted(text) {
		return text, nil
	}
	out := make([]byte, 0, len(text))
	offsets = make([]int, 0, len(text)+1)
	for at := 0; at < len(text); {
		c, size := unquoteOne(text[at:])
		out, offsets = append(out, c), append(offsets, at)
		at += size
	}
	return string(out), append(offsets, len(text))
}

func mayBeQuoted(text string) bool {
	for i := range len(text) {
		if c := text[i]; c == '\\' || c == '%' || c == '&' || c == '#' || c == '"' && i > 0 && text[i-1] == '"' {
			return true
		}
	}
	return false
}

func unquoteOne(text string) (c byte, size int) {
	switch text[0] {
	case '"':
		return '"', len(text) - len(strings.TrimLeft(text, `"`))
	case '%':
		// Each further encoding turns the sign into %25.
		size = 1
		for strings.HasPrefix(text[size:], "25") && isHexAt(text, size+2, 2) {
			size += 2
		}
		if c, ok := punctuationAt(text, size, 2); ok {
			return c, size + 2
		}
	case '\\':
		return unescape(text)
	case '&', '#', '\'':
		for _, e := range entities {
			if strings.HasPrefix(text, e.written) {
				return e.meant, len(e.written)
			}
		}
	}
	return text[0], 1
}

func unescape(text string) (c byte, size int) {
	size = len(text) - len(strings.TrimLeft(text, `\`))
	if size == len(text) {
		return '\\', size
	}
	switch c = text[size]; c {
	case '"', '/':
		return c, size + 1
	case 'n', 'r', 't':
		return '\n', size + 1
	case 'u':
		if c, ok := punctuationAt(text, size+1, 4); ok {
			return c, size + 5
		}
	case 'x':
		if c, ok := punctuationAt(text, size+1, 2); ok {
			return c, size + 3
		}
	}
	return '\\', size
}

func isHexAt(text string, at, digits int) bool {
	return at+digits <= len(text) && all(text[at:at+digits], alphanumeric) && classesOf(text[at:at+digits])&pastHex == 0
}

// punctuationAt reads a character's code. Nothing escapes a letter or a digit, so such a code is part of a password.
func punctuationAt(text string, at, digits int) (byte, bool) {
	if !isHexAt(text, at, digits) {
		return 0, false
	}
	code, err := strconv.ParseUint(text[at:at+digits], 16, 7)
	return byte(code), err == nil && !is(byte(code), alphanumeric) && (code >= ' ' || code == '\n')
}
