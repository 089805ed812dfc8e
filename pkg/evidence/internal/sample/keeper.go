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
	// host is set only in the head.
	host uint64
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

// host is what is kept of one host's lines, so that one node's cannot stand in for another's.
type host struct {
	classes map[uint64]*[]run
	// novel is set once it has been the first to show a class.
	novel bool
}

type keeper struct {
	seen       int
	overflowed bool
	head, tail []slot
	// hosts holds nil for one that was given up, and known the classes that any has shown.
	hosts map[uint64]*host
	known map[uint64]bool
	// Variety within the known classes has its own purse, so that it cannot crowd out a new class.
	forHead, forTail, forClasses, forShapes purse
	// reserve is the part of forClasses that is held back for novel hosts.
	reserve purse
}

func newKeeper(budget Budget) *keeper {
	return &keeper{
		tail:  make([]slot, min(edgeLines, budget.Edge/minKept)),
		hosts: map[uint64]*host{}, known: map[uint64]bool{},
		forHead: purse(budget.Edge), forTail: purse(budget.Edge),
		forClasses: purse(budget.Classes * 3 / 4), forShapes: purse(budget.Classes / 4), reserve: purse(budget.Classes / 4),
	}
}

// take waits for a batch to be sieved, keeps what matters of it, and empties it.
func (k *keeper) take(b *batch) {
	<-b.done
	for i := 0; i < len(b.lines) && k.seen+i < edgeLines && k.forHead > 0; i++ {
		host, _ := new(hostFinder).find(b.line(i))
		k.head = append(k.head, slot{host: host})
		k.forHead.fill(&k.head[len(k.head)-1], k.seen+i+1, b.lines[i].number, b.line(i))
	}
	for i := max(0, len(b.lines)-len(k.tail)); i < len(b.lines); i++ {
		k.forTail.fill(&k.tail[(k.seen+i+1)%len(k.tail)], k.seen+i+1, b.lines[i].number, b.line(i))
	}
	for _, line := range b.picked {
		// A host that logs nothing of use may be a node that got nowhere.
		if line.class != 0 || k.hosts[line.host] == nil {
			k.add(line, k.seen+line.index+1, b.lines[line.index].number, b.line(line.index))
		}
	}
	k.seen += len(b.lines)
	b.text, b.lines, b.picked = b.text[:0], b.lines[:0], b.picked[:0]
}

func (k *keeper) add(line classified, position, number int, text []byte) {
	runs := k.runsOf(line)
	if runs == nil {
		k.overflowed = true
		return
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
		from.fill(&r.first, position, number, text)
	} else {
		from.fill(&r.last, position, number, text)
	}
	r.count++
}

// runsOf returns nil if there is no room for a line. A host is then given up whole, since its errors without the lines that end them would mislead.
// It is followed again from a line of a class that no other has shown.
func (k *keeper) runsOf(line classified) *[]run {
	h, met := k.hosts[line.host]
	if h != nil && h.classes[line.class] != nil {
		return h.classes[line.class]
	}
	novel := !k.known[line.class]
	switch isKept := novel || h != nil && h.novel; {
	case isKept && k.forClasses <= 0, !isKept && met && h == nil:
		return nil
	case !isKept && k.forClasses <= k.reserve:
		k.giveUp(line.host)
		return nil
	case h == nil:
		h = &host{classes: map[uint64]*[]run{}}
	}
	k.hosts[line.host], k.known[line.class], h.novel, h.classes[line.class] = h, true, h.novel || novel, new([]run)
	return h.classes[line.class]
}

func (k *keeper) giveUp(name uint64) {
	if h := k.hosts[name]; h != nil {
		for _, runs := range h.classes {
			for i, r := range *runs {
				if i == 0 {
					k.forClasses += r.first.cost() + r.last.cost()
				} else {
					k.forShapes += r.first.cost() + r.last.cost()
				}
			}
		}
	}
	// What only looks like a host must not fill the map.
	const mostHosts = 100_000
	if k.hosts[name] != nil || len(k.hosts) < mostHosts {
		k.hosts[name] = nil
	}
}

func (s slot) cost() purse {
	if s.text == nil {
		return 0
	}
	return purse(slotCost + cap(s.text))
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
	head := slices.DeleteFunc(k.head, func(s slot) bool {
		h, met := k.hosts[s.host]
		return met && h == nil
	})
	for _, s := range slices.Concat(head, k.tail) {
		if s.position > 0 {
			all = append(all, kept{slot: s})
		}
	}
	for _, h := range k.hosts {
		for _, runs := range cmp.Or(h, &host{}).classes {
			for _, r := range *runs {
				all = append(all, kept{slot: r.first})
				if r.count > 1 {
					all = append(all, kept{r.last, r.count - 2})
				}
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
