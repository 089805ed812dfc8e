package probe

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	mostFiles = 64
	mostLines = 1000
	// kubeletJournal is reported even when empty: that kubelet logged nothing is evidence.
	kubeletJournal = "journal/kubelet"
)

// fileReader puts files together from records, which come in order of usefulness.
type fileReader struct {
	files map[string]*file
}

type file struct {
	total int
	lines []evidence.Line
	// whole is whether nothing was left out but comments and lines that set nothing of kubelet's.
	whole bool
	// needed counts the records that matter most, as the script made them and as they arrived.
	needed, arrived int
	// gaps are the script's words for what it left out.
	gaps []string
}

// read takes one record, and returns whether it is of a kind that concerns files.
func (r *fileReader) read(kind, rest string) bool {
	if !slices.Contains([]string{"file", "gap", "text", "lines", "needed"}, kind) {
		return false
	}
	fields := strings.Split(rest, "\t")
	name := printable(fields[0])
	fields = fields[1:]
	if len(fields) == 0 || r.files[name] == nil && len(r.files) == mostFiles {
		return true
	}
	if r.files == nil {
		r.files = map[string]*file{}
	}
	if r.files[name] == nil {
		r.files[name] = &file{}
	}
	f := r.files[name]
	switch kind {
	case "file":
		f.total = number(fields[0])
		if len(fields) > 1 {
			f.needed = number(fields[1])
		}
	case "gap":
		f.gaps = append(f.gaps, fields[0])
	case "text":
		f.whole = true
		for i, text := range fields {
			f.add(i+1, 0, text)
		}
	case "needed":
		f.arrived++
		fallthrough
	case "lines":
		for ; len(fields) >= 3; fields = fields[3:] {
			f.add(number(fields[0]), number(fields[1]), fields[2])
		}
	}
	return true
}

func (f *file) add(at, repeats int, text string) {
	if strings.TrimSpace(text) != "" && len(f.lines) < mostLines {
		f.lines = append(f.lines, evidence.Line{Number: at, Repeats: repeats, Text: mendCuts(printable(text))})
	}
}

func (r *fileReader) finish(bundle *evidence.Bundle) {
	for _, name := range slices.Sorted(maps.Keys(r.files)) {
		f := r.files[name]
		if why := f.gap(name); why != "" {
			bundle.Gaps = append(bundle.Gaps, evidence.Gap{What: name, Why: why})
		}
		if len(f.lines) > 0 || name == kubeletJournal && f.total == 0 && len(f.gaps) == 0 {
			bundle.Files = append(bundle.Files, f.assemble(name))
		}
	}
}

func (f *file) gap(name string) string {
	switch {
	case slices.Contains(f.gaps, "unread"):
		return "reading it failed or did not end in time"
	case slices.Contains(f.gaps, "crowded"):
		return "it holds more than five logs, and only the five that were written last were read"
	case slices.Contains(f.gaps, "skipped"):
		return "too long to read in time: its middle was skipped, so counts and later line numbers are too low"
	case f.arrived < f.needed:
		return fmt.Sprintf("%d of its %d most telling lines did not fit in the reply", f.needed-f.arrived, f.needed)
	case len(f.lines) == 0 && f.total > 0 && !f.whole && !isLog(name):
		return "it did not fit in the reply"
	}
	return ""
}

// isLog tells logs, of which the script sends only what is of use, from configuration.
func isLog(name string) bool {
	return strings.HasPrefix(name, "journal/") || strings.HasSuffix(name, ".log")
}

func (f *file) assemble(name string) evidence.File {
	// A line can come twice: for its own sake, and as the context of an error.
	slices.SortFunc(f.lines, func(a, b evidence.Line) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(b.Repeats, a.Repeats))
	})
	lines := slices.CompactFunc(f.lines, func(a, b evidence.Line) bool { return a.Number == b.Number })
	if f.whole {
		return evidence.File{Name: name, Lines: lines}
	}
	dropped := f.total
	for _, line := range lines {
		dropped -= 1 + line.Repeats
	}
	return evidence.File{Name: name, Lines: lines, Dropped: max(dropped, 0)}
}
