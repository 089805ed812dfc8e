package sample

import (
	"bytes"
	"hash/maphash"
)

var hostSeed = maphash.MakeSeed()

// hostFinder finds the host in "time host program: ". It is far quicker than logline, and a mistake costs only memory.
type hostFinder struct {
	// name is the last host, between its spaces, and at is where it stood.
	name []byte
	at   int
	hash uint64
}

// find returns the hash of a line's host, or 0, and whether the host is another than the last one found.
func (h *hostFinder) find(line []byte) (hash uint64, changed bool) {
	if h.hash != 0 && len(line) > h.at && bytes.HasPrefix(line[h.at:], h.name) {
		return h.hash, false
	}
	const reach, stampSpaces = 200, 4
	end := bytes.Index(line[:min(len(line), reach)], []byte(": "))
	program := bytes.LastIndexByte(line[:max(end, 0)], ' ')
	host := bytes.LastIndexByte(line[:max(program, 0)], ' ')
	if host < 1 || bytes.Count(line[:host], []byte(" ")) > stampSpaces || bytes.Contains(line[:end], []byte(".go:")) {
		return 0, false
	}
	// A stamp ends in a digit, a bracket or a zone.
	if bytes.IndexByte([]byte("0123456789]ZCT"), line[host-1]) < 0 || !bytes.ContainsAny(line[:host], ":.") {
		return 0, false
	}
	h.name, h.at = append(h.name[:0], line[host:program+1]...), host
	h.hash = maphash.Bytes(hostSeed, h.name)
	return h.hash, true
}
