package evidence

import (
	"slices"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence/internal/plain"
)

// Keep says which lines Shrink gives up last.
type Keep struct {
	// Sieve picks the lines that rules read. The first and last of each class in each file go next to last.
	Sieve Sieve
	// Lines, such as a finding's proof, go last of all. Those that the bundle lacks are ignored.
	Lines []LineRef
	// Spare is what redaction must leave for the rules.
	Spare []Pattern
}

// LineRef names a Line by its File's name and its own Number.
type LineRef struct {
	File   string
	Number int
}

// Shrink returns a redacted copy whose saved form takes at most maxSavedBytes, which is 50 or more. It drops the middle
// of the longest files and lists first, then shortens lines and messages, and says so in a Gap.
// A line that keep names or picks is neither dropped nor cut while a lesser one is left.
// A dropped line that the sieve picks is counted in the Repeats of the next like it.
func (b *Bundle) Shrink(maxSavedBytes int, keep Keep) *Bundle {
	c := b.Redacted(keep.Spare...)
	if c.savedSize() <= maxSavedBytes {
		return c
	}
	c.Gaps = slices.Insert(c.Gaps, 0, Gap{What: "part of the evidence", Why: "left out to fit the size limit"})
	files := prioritize(c.Files, keep)
	c.Files = nil

	for level := ordinary; level < priorities; level++ {
		entries := max(len(files), len(c.Objects), len(c.Events), len(c.Gaps), 64)
		for _, file := range files {
			entries = max(entries, len(file.at[level]))
		}
		// Most levels either fit in part or not at all, which one try shows.
		if level != classEnd && c.trimmed(files, level, 0).savedSize() > maxSavedBytes {
			continue
		}
		// A saved line takes a few bytes at least, so no more than this many can fit.
		for entries = min(entries, max(0, maxSavedBytes/2)); ; entries = entries * 3 / 4 {
			// Save redacts, and may find more in lines that have become neighbours.
			if small := c.trimmed(files, level, entries); small.savedSize() <= maxSavedBytes {
				if small.Redact(keep.Spare...); small.savedSize() <= maxSavedBytes {
					return small
				}
			}
			if entries == 0 {
				break
			}
		}
	}
	return &Bundle{FormatVersion: FormatVersion}
}

// trimmed returns a copy with no line below a priority, at most entries lines of that priority in each file, and every line above it.
func (b *Bundle) trimmed(files []prioritizedFile, level priority, entries int) *Bundle {
	var c *Bundle
	switch {
	case level < classEnd:
		// Rules read objects and events too, so these outlast the lines that rules can do without.
		const usualEntries = 32
		c = b.withShorterLists(max(entries, usualEntries))
	case level == classEnd:
		c = b.withShorterLists(max(entries, 1))
	default:
		c = &Bundle{FormatVersion: FormatVersion, Subject: b.Subject, Gaps: slices.Clone(b.Gaps[:1])}
	}

	var dispensable []int
	needed := make([]bool, len(files))
	for i, file := range files {
		if needed[i] = file.holdsAbove(level); !needed[i] {
			dispensable = append(dispensable, i)
		}
	}
	for _, i := range ends(dispensable, fewFor(entries)) {
		needed[i] = true
	}
	for i, file := range files {
		if needed[i] {
			c.Files = append(c.Files, file.trimmed(level, entries))
		}
	}
	return c
}

// fewFor is how many files, objects and statuses go with so many lines. A few are worth more than any number of lines.
func fewFor(entries int) int { return 8 * entries }

// cutFor shortens a text to suit a number of entries. Lines stay long enough for a flags file until few are left.
func cutFor(entries int, text string) string {
	return plain.Cut(text, min(max(256, 128*entries), maxLineBytes))
}

// withShorterLists returns a copy that bounds the entries of each list and the length of each message.
func (b *Bundle) withShorterLists(entries int) *Bundle {
	few := fewFor(entries)
	c := b.clone()
	c.Objects, c.Events, c.Gaps = ends(c.Objects, few), ends(c.Events, entries), ends(c.Gaps, few)
	cut := func(text *string) { *text = cutFor(entries, *text) }
	for _, object := range c.Objects {
		for j := range object.Conditions {
			cut(&object.Conditions[j].Message)
		}
	}
	for i := range c.Events {
		cut(&c.Events[i].Message)
	}
	for i := range c.Gaps {
		cut(&c.Gaps[i].Why)
	}
	if c.Instance != nil {
		c.Instance.Statuses = ends(c.Instance.Statuses, few)
		for i := range c.Instance.Statuses {
			cut(&c.Instance.Statuses[i].Message)
		}
	}
	return c
}

// ends keeps n items: a third from the head and the rest from the tail.
func ends[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	head := (n + 1) / 3
	return slices.Concat(items[:head], items[len(items)-(n-head):])
}

func (b *Bundle) savedSize() int {
	var size byteCounter
	// Only a time past the year 9999 fails to encode, and Save reports that.
	_ = b.encode(&size)
	return int(size)
}

type byteCounter int

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}
