package sample

import (
	"cmp"
	"slices"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence/internal/plain"
)

const (
	// edgeLines is the length of the head and of the tail.
	edgeLines = 200
	// Each class keeps the first and last line of its firstShapes earliest and lastShapes latest shapes.
	firstShapes, lastShapes = 8, 8
	// maxKept is where a kept line is cut, and minKept where it is cut once the budget is spent.
	maxKept, minKept = 16 << 10, 1 << 10
	// slotCost is the memory that a kept line takes beyond its text.
	slotCost = 64
)

// slot holds one line, in a buffer that later lines reuse.
type slot struct {
	// position counts lines as they arrive. Several may share a number.
	position, number int
	text             []byte
}

// run is the lines of one shape.
type run struct {
	shape       uint64
	count       int
	first, last slot
}

// purse is the bytes that one part of the sample may still take.
type purse int

// fill copies a line into a slot. The line is cut rather than overdrawing the purse by much.
func (p *purse) fill(s *slot, position, number int, text []byte) {
	limit := maxKept
	if *p <= 0 {
		limit = max(cap(s.text), minKept)
	}
	if len(text) > limit {
		text = []byte(plain.Cut(string(text[:limit+1]), limit))
	}
	if s.text == nil {
		*p -= slotCost
	}
	before := cap(s.text)
	s.position, s.number, s.text = position, number, append(s.text[:0], text...)
	*p -= purse(cap(s.text) - before)
}

// hostClass keeps hosts apart, so that one node's lines cannot stand in for another's.
type hostClass struct{ host, class uint64 }

type keeper struct {
	seen       int
	overflowed bool
	head, tail []slot
	classes    map[hostClass]*[]run
	// hosts are those that are followed, and known holds the classes that any of them has shown.
	hosts, known map[uint64]bool
	// reserve is what a new class may take beyond forClasses. Twice that is held back from further hosts.
	reserve purse
	// Variety within the known classes has its own purse, so that it cannot crowd out a new class.
	forHead, forTail, forClasses, forShapes purse
}

func newKeeper(budget Budget) *keeper {
	return &keeper{
		tail:    make([]slot, min(edgeLines, budget.Edge/minKept)),
		classes: map[hostClass]*[]run{}, hosts: map[uint64]bool{}, known: map[uint64]bool{}, reserve: purse(budget.Classes / 8),
		forHead: purse(budget.Edge), forTail: purse(budget.Edge),
		forClasses: purse(budget.Classes * 5 / 8), forShapes: purse(budget.Classes / 4),
	}
}

// take waits for a batch to be sieved, keeps what matters of it, and empties it.
func (k *keeper) take(b *batch) {
	<-b.done
	start := 0
	for i, line := range b.lines {
		text := b.text[start:line.end]
		start = line.end
		k.seen++
		if k.seen <= edgeLines && k.forHead > 0 {
			k.head = append(k.head, slot{})
			k.forHead.fill(&k.head[len(k.head)-1], k.seen, line.number, text)
		}
		if len(b.lines)-i <= len(k.tail) {
			k.forTail.fill(&k.tail[k.seen%len(k.tail)], k.seen, line.number, text)
		}
		// A host that logs nothing of use may be a node that got nowhere.
		if line.class != 0 || line.isOtherHost && !k.hosts[line.host] {
			k.add(line, text)
		}
	}
	b.text, b.lines = b.text[:0], b.lines[:0]
}

func (k *keeper) add(line classified, text []byte) {
	runs := k.classes[hostClass{line.host, line.class}]
	if runs == nil {
		// Once room is short, a host is followed only from a line of a class that no other has shown.
		isNew := !k.known[line.class]
		if k.forClasses <= 0 && !isNew || k.forClasses <= -k.reserve || !k.hosts[line.host] && !isNew && k.forClasses < 2*k.reserve {
			k.overflowed = true
			return
		}
		runs = new([]run)
		k.classes[hostClass{line.host, line.class}], k.hosts[line.host], k.known[line.class] = runs, true, true
	}
	at := 0
	for at < len(*runs) && (*runs)[at].shape != line.shape {
		at++
	}
	if at == len(*runs) {
		at = k.makeRoom(runs)
	}
	r, from := &(*runs)[at], &k.forShapes
	if at == 0 {
		from = &k.forClasses
	}
	if r.count == 0 {
		r.shape = line.shape
		from.fill(&r.first, k.seen, line.number, text)
	} else {
		from.fill(&r.last, k.seen, line.number, text)
	}
	r.count++
}

// makeRoom returns the index of the run that takes a line of a new shape.
func (k *keeper) makeRoom(runs *[]run) int {
	n := len(*runs)
	if n == 0 || n < firstShapes+lastShapes && k.forShapes > 0 {
		*runs = append(*runs, run{})
		return n
	}
	if n <= firstShapes {
		// There is no room for variety, but the class's last line is still kept.
		return n - 1
	}
	stalest := firstShapes
	for i := firstShapes + 1; i < n; i++ {
		if (*runs)[i].latest() < (*runs)[stalest].latest() {
			stalest = i
		}
	}
	(*runs)[stalest].count = 0
	return stalest
}

func (r *run) latest() int { return max(r.first.position, r.last.position) }

func (k *keeper) result() []plain.Line {
	type kept struct {
		slot
		repeats int
	}
	var all []kept
	for _, s := range slices.Concat(k.head, k.tail) {
		if s.position > 0 {
			all = append(all, kept{slot: s})
		}
	}
	for _, runs := range k.classes {
		for _, r := range *runs {
			all = append(all, kept{slot: r.first})
			if r.count > 1 {
				all = append(all, kept{r.last, r.count - 2})
			}
		}
	}
	slices.SortFunc(all, func(a, b kept) int {
		return cmp.Or(a.position-b.position, b.repeats-a.repeats, len(b.text)-len(a.text))
	})
	all = slices.CompactFunc(all, func(a, b kept) bool { return a.position == b.position })
	lines := make([]plain.Line, len(all))
	for i, line := range all {
		lines[i] = plain.Line{Number: line.number, Text: string(line.text), Repeats: line.repeats}
	}
	return lines
}
