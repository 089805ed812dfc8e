package sample

import "bytes"

// prefixCutter spares the sieve what a journal and klog put before a message, which is a quarter of kubelet's lines.
type prefixCutter struct {
	sieve func([]byte) uint64
	// tag is the last " host program[pid]: ", and matters is set if the sieve picks that by itself.
	tag     []byte
	matters bool
}

// cut returns what the sieve must see of a line whose host follows the space at an offset.
func (p *prefixCutter) cut(line []byte, at int) []byte {
	rest := line[at:]
	if len(p.tag) == 0 || !bytes.HasPrefix(rest, p.tag) {
		p.tag = append(p.tag[:0], rest[:bytes.Index(rest, []byte(": "))+1]...)
		p.matters = p.sieve(p.tag) != 0
	}
	// A phrase may run from the tag into the message, unless klog's header stands between them.
	const header = len(" E0102 15:04:05.000000 1234567")
	message := rest[len(p.tag):]
	if p.matters || len(message) <= header || message[9] != ':' || message[15] != '.' || message[header] != ' ' || message[header-1] > '9' {
		return rest
	}
	return message[header:]
}
