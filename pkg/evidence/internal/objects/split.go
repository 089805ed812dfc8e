// Package objects cuts kubectl's output into its objects as the lines go by, so that a list of any length is read in flat memory.
package objects

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/numbered"
)

// maxObject is more than etcd stores of one object.
const maxObject = 2 << 20

// Splitter takes the lines of YAML, indented JSON or kubectl describe, amid any other text.
type Splitter struct {
	// Object gets the lines of each object, less its bulky fields. Other gets each line that is part of none.
	Object func(lines []numbered.Line)
	Other  func(number int, text []byte)
	// OpenList is the line of the first list that kubectl began and that does not end, or 0. Flush sets it.
	OpenList int

	lines []numbered.Line
	size  int
	// indent is that of the open object's keys, and seen holds those of them that can begin an object.
	indent int
	seen   []string
	isJSON bool
	// skipping is the indent of the bulky field that is being left out, or -1.
	skipping int
	// brace is the number of the line above, if it held only "{".
	brace int
	// list is the line and the indent of the "items" key whose list has not ended.
	list, listIndent int
}

// Line takes the next line.
func (s *Splitter) Line(number int, text []byte) {
	// Nearly every line of a large log starts with a digit or a capital, and so starts no object.
	if s.lines == nil && len(text) > 0 && text[0] >= '0' && text[0] <= 'Z' && text[0] != 'N' {
		s.brace = 0
		s.Other(number, text)
		return
	}
	content := bytes.TrimLeft(text, " ")
	if len(content) == 0 {
		return
	}
	indent, brace := len(text)-len(content), s.brace
	rest, isItem := bytes.CutPrefix(content, []byte("- "))
	keyIndent, key := indent+len(content)-len(rest), keyOf(rest)
	s.brace = 0
	if s.list != 0 && keyIndent == s.listIndent && key == "kind" {
		s.list = 0
	}
	if s.lines != nil && s.continues(number, text, indent, key) {
		return
	}
	switch {
	case string(content) == "{", string(content) == "[{":
		s.brace = number
	case content[0] == '{' && slices.Contains(firstKeys, keyOf(content[1:])):
		if s.OpenList == 0 && bytes.Contains(content, []byte(`"items"`)) && !json.Valid(content) {
			s.OpenList = number
		}
		s.Object([]numbered.Line{{Number: number, Text: string(content)}})
	case slices.Contains(firstKeys, key):
		s.indent, s.seen, s.isJSON, s.skipping, s.size = keyIndent, append(s.seen[:0], key), brace != 0, -1, 0
		if s.lines = []numbered.Line{}; s.isJSON {
			s.add(brace, []byte("{"))
		}
		if isItem {
			text = append(bytes.Repeat([]byte(" "), keyIndent), rest...)
		}
		s.add(number, text)
	default:
		s.Other(number, text)
	}
}

// continues adds a line to the open object, or ends that and returns false.
func (s *Splitter) continues(number int, text []byte, indent int, key string) bool {
	content := text[indent:]
	if s.skipping >= 0 && (indent > s.skipping || indent == s.skipping && content[0] == '-' && string(content) != "---") {
		return true
	}
	s.skipping = -1
	switch own := indent == s.indent && content[0] != '-'; {
	case s.isJSON && indent < s.indent && content[0] == '}':
		s.add(number, []byte("}"))
		s.end()
		// A tool may write "}, {" between two objects.
		if content[len(content)-1] == '{' {
			s.brace = number
		}
		return true
	case own && key == "items":
		// kubectl sorts a list's keys, so that its kind comes last.
		if len(s.seen) == 1 && s.seen[0] == "apiVersion" {
			s.endList()
			s.list, s.listIndent = number, indent
		}
		s.lines = nil
		return true
	case indent < s.indent, s.size > maxObject, indent == s.indent && string(content) == "---", own && s.repeats(key):
		s.end()
		return false
	case slices.Contains(bulkyKeys, key):
		s.skipping = indent
	}
	s.add(number, text)
	return true
}

// repeats is whether a key begins another object, as the open one has it already.
func (s *Splitter) repeats(key string) bool {
	if !slices.Contains(firstKeys, key) {
		return false
	}
	for _, seen := range s.seen {
		if seen == key || key == "Name" || seen == "Name" {
			return true
		}
	}
	s.seen = append(s.seen, key)
	return false
}

func (s *Splitter) add(number int, text []byte) {
	s.lines, s.size = append(s.lines, numbered.Line{Number: number, Text: string(text)}), s.size+len(text)
}

func (s *Splitter) end() {
	if s.lines != nil {
		s.Object(s.lines)
	}
	s.lines = nil
}

func (s *Splitter) endList() {
	if s.OpenList == 0 {
		s.OpenList = s.list
	}
}

// Flush passes on whatever is held. Call it after the last line.
func (s *Splitter) Flush() {
	s.end()
	s.endList()
}

var (
	// firstKeys can begin an object. The fields of bulkyKeys are long, and say nothing of a join.
	firstKeys = []string{"apiVersion", "kind", "metadata", "action", "Name"}
	bulkyKeys = []string{"labels", "annotations", "managedFields", "images", "requirements", "allocatable", "capacity"}
	keys      = slices.Concat(firstKeys, bulkyKeys, []string{"items"})
)

// keyOf returns the key that a line starts with, if it is one of keys. It runs on every line of every large log.
func keyOf(content []byte) string {
	const longest = len(`"managedFields":`)
	if len(content) == 0 || content[0] != '"' && content[0] != 'N' && content[0] < 'a' {
		return ""
	}
	end := bytes.IndexByte(content[:min(len(content), longest)], ':')
	if end < 0 {
		return ""
	}
	name := bytes.Trim(content[:end], `" `)
	for _, key := range keys {
		if string(name) == key {
			return key
		}
	}
	return ""
}
