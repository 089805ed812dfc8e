package read

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/logline"
)

const prefixReach = logline.Reach

var (
	levelFirst  = regexp.MustCompile(`^[\W\d TZ]{0,40}(?:\[[\w-]+\] )?(DEBUG|DEBU|INFO|WARNING|WARN|ERROR|ERRO|FATAL|FATA|info|debug)\b`)
	settingList = wording{
		// These two draw the processes of a unit in `systemctl status`.
		anywhere: []string{"└─", "├─"},
		start: regexp.MustCompile(`^(?:FLAG: --|Flag --|\s*(?:Environment="?|export )?[A-Z_]+(?:ARGS|FLAGS|OPTS|LABELS)=|\s*(?:Process: \d+ )?ExecStart|` +
			`\s+(?:-\w, )?--[a-z-]+(?: \w+)?   )`),
	}
)

// parse fills in what a line's own prefix says. The previous line's host helps to tell a tag from prose.
func (l *Line) parse(previousHost string) {
	stamp, rest := logline.CutStamp(l.Text)
	header, message := logline.CutHeader(cutGutter(l.cutTag(rest, stamp.Layout == logline.Syslog, previousHost)))
	// Lines are compared by the second, which is all that some of their stamps have.
	l.Time, l.Message = cmp.Or(stamp.Time, header.Time).Truncate(time.Second), message
	l.inContainer = criRecord.MatchString(strings.TrimLeft(rest, " "))
	l.Level, l.klogPID, l.klogFile = levelOf(header.Level), header.PID, header.File
	head := l.Message[:min(len(l.Message), prefixReach)]
	// systemctl status says when a unit's state began.
	if _, since, found := strings.Cut(head, " since "); found && l.Time.IsZero() && l.isUnitState() {
		began, _ := logline.CutStamp(since)
		l.Time = began.Time
	}
	switch {
	case settingList.fits(head):
		l.Level = Setting
	case strings.Contains(head, "[WARNING "):
		l.Level = Info
	case strings.HasPrefix(head, "panic: ") || strings.HasPrefix(head, "fatal error: "):
		l.Level = Fatal
	case l.Level == Unlevelled:
		l.Level = levelIn(head)
	}
}

// cutGutter takes away the bar that Terraform draws beside an error, and any stamp of a CI job before it.
func cutGutter(text string) string {
	if stamp, _, found := strings.Cut(text[:min(len(text), prefixReach)], "│"); found && strings.Trim(stamp, "0123456789[]:.+-TZ ") == "" {
		return strings.TrimPrefix(text[len(stamp)+len("│"):], " ")
	}
	return text
}

func (l *Line) isUnitState() bool { return strings.HasPrefix(strings.TrimSpace(l.Message), "Active: ") }

// levelIn reads a level from a record's field, or from the word that a line begins with.
func levelIn(head string) Level {
	for _, field := range [...]string{"level=", `"level":"`, `"level": "`, ".py["} {
		if before, value, found := strings.Cut(head, field); found && value != "" && !strings.HasSuffix(before, "-") && !strings.HasSuffix(before, "log") {
			return levelOf(strings.ToUpper(value[:1])[0])
		}
	}
	if m := levelFirst.FindStringSubmatch(head); m != nil {
		return levelOf(strings.ToUpper(m[1])[0])
	}
	return Unlevelled
}

func levelOf(initial byte) Level {
	switch initial {
	case 'D', 'I', 'T':
		return Info
	case 'W':
		return Warning
	case 'E':
		return Error
	case 'F', 'P', 'C':
		return Fatal
	}
	return Unlevelled
}

func isUptime(t time.Time) bool { return t.Year() == logline.UptimeYear }

// cutTag takes the tag that names the line's writer, unless it is more likely prose.
func (l *Line) cutTag(text string, isSyslog bool, previousHost string) string {
	stamped := len(text) < len(l.Text)
	tag, rest := logline.CutTag(text)
	if tag.PID != "" || tag.Host != "" && (isSyslog || tag.Host == previousHost) ||
		tag.Program != "" && isDaemon(tag.Program) && (stamped || tag == logline.Tag{Program: "kubelet"}) {
		if l.program, l.pid = known(tag.Program), known(tag.PID); stamped {
			l.host = tag.Host
		}
		return rest
	}
	if tag, rest := logline.FindTag(text); tag.Program != "" && writerOfProgram(tag.Program) != Other {
		l.program, l.pid = tag.Program, tag.PID
		return rest
	}
	if stamped {
		return strings.TrimLeft(text, " \t")
	}
	return text
}

func known(field string) string {
	if field == logline.Absent {
		return ""
	}
	return field
}

// supplyYears dates the stamps that klog and syslog write without a year, in the year that puts them nearest to the reference.
// With no reference, it takes the first stamp that has a year.
func supplyYears(sources []*Source, reference time.Time) {
	var stated time.Time
	for _, source := range sources {
		for _, l := range source.Lines {
			switch {
			case !reference.IsZero() || !l.HasDate() || l.Time.Year() == 0:
			// A unit may have been in its state for years.
			case l.isUnitState():
				stated = l.Time
			default:
				reference = l.Time
			}
		}
	}
	reference = cmp.Or(reference, stated)
	const leapYear, halfYear = 2000, 183 * 24 * time.Hour
	for _, source := range sources {
		for _, l := range source.Lines {
			if l.Time.Year() != 0 {
				continue
			}
			if l.HasNoYear = true; reference.IsZero() {
				reference = l.Time.AddDate(leapYear, 0, 0)
			}
			switch l.Time = l.Time.AddDate(reference.Year(), 0, 0); {
			case l.Time.Sub(reference) > halfYear:
				l.Time = l.Time.AddDate(-1, 0, 0)
			case reference.Sub(l.Time) > halfYear:
				l.Time = l.Time.AddDate(1, 0, 0)
			}
		}
	}
}
