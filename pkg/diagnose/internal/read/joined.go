package read

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/quote"
)

// A file may be several logs in a row. How a log ends says much of its fault, so each is a source of its own.

var (
	// title is what tail, head and minikube put above each log.
	title = regexp.MustCompile(`^==> (.+) <==$`)
	// firstLine is how journalctl and cloud-init begin their output.
	firstLine = regexp.MustCompile(`^(?:-- (?:Logs begin|Journal begins) at |Cloud-init v\. \S+ running 'init-local')`)
	lastLine  = regexp.MustCompile(`^Cloud-init v\. \S+ finished at `)
	// scriptStart is how AKS's two provisioning logs begin.
	scriptStart = regexp.MustCompile(`^(?:\w{3} \w{3} +\d+ [\d:]{8} UTC \d{4},[\w-]+|\+ '\[' -f /opt/azure/containers/provision\.complete '\]')$`)
	// silent is the trace of a command that prints nothing, or a line at most.
	silent = regexp.MustCompile(`^\++ (?:sleep |exit\b|return\b|echo |true$|false$|:$|'?\[|\(\(|local |\w+=\S*$)`)
)

// TitlePhrases are in the lines that part joined logs, which a large file must keep.
func TitlePhrases() []string { return []string{" <=="} }

// part is one of the logs in a file.
type part struct {
	// title is the name that the file gives it, if any.
	title string
	lines []*Line
}

// splitJoined cuts parsed lines at titles, and where the lines themselves show that another log begins.
func splitJoined(lines []*Line, thinned bool) []part {
	var parts []part
	for _, titled := range cutAt(lines, func(i int) bool { return strings.HasPrefix(lines[i].Text, "==> ") && title.MatchString(lines[i].Text) }) {
		if name := quote.Capture(title, titled[0].Text); name != "" {
			parts = append(parts, part{name, titled})
			continue
		}
		for _, log := range cutAt(titled, logStarts(titled, thinned)) {
			parts = append(parts, part{lines: log})
		}
	}
	return parts
}

// cutAt asks of each line but the first, in order, whether it starts a part.
func cutAt(lines []*Line, starts func(i int) bool) [][]*Line {
	var parts [][]*Line
	from := 0
	for i := 1; i <= len(lines); i++ {
		if i == len(lines) || starts(i) {
			parts, from = append(parts, lines[from:i:i]), i
		}
	}
	return parts
}

// logStarts returns a test for cutAt. It errs towards one log, since a script's output often quotes a few lines of a journal.
func logStarts(lines []*Line, thinned bool) func(i int) bool {
	// shortest is the least length of a log that is told by its form alone.
	const shortest = 12
	lastTrace := -1
	for i, l := range lines {
		if isTrace(l.Text) {
			lastTrace = i
		}
	}
	// first and last are the journal's lines with which the current log begins and, so far, ends.
	var first, last *Line
	if lines[0].isJournal() {
		first, last = lines[0], lines[0]
	}
	from, traced := 0, isTraced(lines[0])
	return func(i int) bool {
		l, previous := lines[i], lines[i-1]
		// What stands between two traced commands is the output of the first.
		quoted := i < lastTrace && slices.ContainsFunc(lines[max(from, i-commandReach):i], isTraced)
		var starts bool
		switch run := lines[i:min(len(lines), i+shortest)]; {
		case i-from >= shortest && scriptStart.MatchString(l.Text) && !strings.Contains(previous.Text, "+ echo "):
			starts = true
		case quoted:
		case firstLine.MatchString(l.Text) && i-from >= shortest, lastLine.MatchString(previous.Text):
			starts = true
		// A line that was dropped may have been the script's.
		case len(run) < shortest, thinned && run[shortest-1].Number-previous.Number > shortest:
		case silent.MatchString(previous.Text):
			starts = !slices.ContainsFunc(run, isTraced)
		case previous.isJournal() && i-from >= shortest && !traced && !l.isJournal():
			starts = slices.ContainsFunc(run, isTraced) && !slices.ContainsFunc(run, (*Line).isJournal)
		case l.isJournal() && previous.isJournal():
			starts = rewinds(first, last, l) && !slices.ContainsFunc(run, func(later *Line) bool { return later.program == last.program && !later.Time.Before(last.Time) })
		}
		if starts {
			from, first, last, traced = i, nil, nil, false
		}
		traced = traced || isTraced(l)
		if l.isJournal() {
			if last = l; first == nil {
				first = l
			}
		}
		return starts
	}
}

func isTraced(l *Line) bool { return isTrace(l.Text) }

func (l *Line) isJournal() bool { return l.program != "" && l.HasDate() }

// rewinds is whether a journal goes back to the first half of its own time, as that of a second unit does, and in another program.
func rewinds(first, last, next *Line) bool {
	const jitter = 5 * time.Second
	if first == nil || next.host != last.host || next.program == last.program || next.Time.Year() != last.Time.Year() {
		return false
	}
	back := last.Time.Sub(next.Time)
	return back > jitter && back >= last.Time.Sub(first.Time)/2
}
