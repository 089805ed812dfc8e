package evidence

import (
	"slices"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence/internal/sample"
)

// priority is how long a line stays as its bundle shrinks. The lowest goes first.
type priority int

const (
	ordinary priority = iota
	// wordingEnd is the first or last line of one wording in a sieve's class.
	wordingEnd
	// classEnd is the first or last line of a class.
	classEnd
	// named is added to the three above, since text unpacked from one line shares the number that names it.
	named

	priorities = 2 * named
)

// wordingsPerClass keeps a chatty class from crowding out the file's head and tail.
const wordingsPerClass = 16

// wording is shared by lines that differ only in times, addresses and IDs. It is zero for a line that the sieve does not pick.
type wording struct{ class, shape uint64 }

type prioritizedFile struct {
	File
	wordings []wording
	// at lists the indexes of the lines of each priority.
	at [priorities][]int
}

func prioritize(files []File, keep Keep) []prioritizedFile {
	isNamed := map[LineRef]bool{}
	for _, ref := range keep.Lines {
		isNamed[ref] = true
	}
	all := make([]prioritizedFile, len(files))
	for i, file := range files {
		f := &all[i]
		f.File, f.wordings = file, make([]wording, len(file.Lines))
		for j, level := range f.sift(keep.Sieve) {
			if isNamed[LineRef{file.Name, file.Lines[j].Number}] {
				level += named
			}
			f.at[level] = append(f.at[level], j)
		}
	}
	return all
}

// sift fills in the wordings, and returns each line's priority.
func (f *prioritizedFile) sift(sieve Sieve) []priority {
	firsts, last := map[uint64][]int{}, map[wording]int{}
	for i, line := range f.Lines {
		text := []byte(line.Text)
		if class := sieve(text); class != 0 {
			f.wordings[i] = wording{class, sample.Shape(text)}
			if _, seen := last[f.wordings[i]]; !seen {
				firsts[class] = append(firsts[class], i)
			}
			last[f.wordings[i]] = i
		}
	}
	levels := make([]priority, len(f.Lines))
	for _, starts := range firsts {
		for _, i := range ends(starts, wordingsPerClass) {
			levels[i], levels[last[f.wordings[i]]] = wordingEnd, wordingEnd
		}
		end := 0
		for _, i := range starts {
			end = max(end, last[f.wordings[i]])
		}
		levels[starts[0]], levels[end] = classEnd, classEnd
	}
	return levels
}

func (f *prioritizedFile) holdsAbove(level priority) bool {
	return slices.ContainsFunc(f.at[level+1:], func(lines []int) bool { return len(lines) > 0 })
}

// trimmed keeps the lines above a priority whole, and at most entries lines of that priority, shortened.
func (f *prioritizedFile) trimmed(level priority, entries int) File {
	kept := make([]bool, len(f.Lines))
	shortened := ends(f.at[level], entries)
	for _, i := range slices.Concat(shortened, slices.Concat(f.at[level+1:]...)) {
		kept[i] = true
	}
	out := File{Name: f.Name, Dropped: f.Dropped}
	folded := map[wording]int{}
	for i, line := range f.Lines {
		like := f.wordings[i]
		if !kept[i] {
			if out.Dropped++; like.class != 0 {
				folded[like] += 1 + line.Repeats
			}
			continue
		}
		if len(shortened) > 0 && shortened[0] == i {
			line.Text, shortened = cutFor(entries, line.Text), shortened[1:]
		}
		line.Repeats += folded[like]
		delete(folded, like)
		out.Lines = append(out.Lines, line)
	}
	return out
}
