package saved

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Entry is one entry of a journal.
type Entry struct {
	Time                        time.Time
	Host, Program, PID, Message string
}

var journalLine = regexp.MustCompile(`(?m)^(\S+) (\S+) ([^\s\[:]+)(?:\[(\d+)\])?: (.*)$`)

const shortISOPrecise = "2006-01-02T15:04:05.000000-0700"

// ParseJournal reads what `journalctl -o short-iso-precise` printed.
func ParseJournal(text string) []Entry {
	var entries []Entry
	for _, m := range journalLine.FindAllStringSubmatch(text, -1) {
		entries = append(entries, Entry{Must(time.Parse(shortISOPrecise, m[1])).UTC(), m[2], m[3], m[4], m[5]})
	}
	return entries
}

func (e Entry) line(layout string) string {
	tag := e.Program
	if e.PID != "" {
		tag += "[" + e.PID + "]"
	}
	return fmt.Sprintf("%s %s %s: %s", e.Time.Format(layout), e.Host, tag, e.Message)
}

// LogForm is a way to save entries.
type LogForm struct {
	Name  string
	Write func([]Entry) string
	// IsExport is set for the forms whose records may come in any order.
	IsExport bool
}

// LogForms are journalctl's, and those of the portals, command lines and APIs of Log Analytics and CloudWatch.
var LogForms = []LogForm{
	{"short", func(all []Entry) string { return lines(all, func(e Entry) string { return e.line(time.Stamp) }) }, false},
	{"short-iso-precise", func(all []Entry) string { return lines(all, func(e Entry) string { return e.line(shortISOPrecise) }) }, false},
	{"journalctl's JSON", func(all []Entry) string {
		return lines(all, func(e Entry) string {
			return fmt.Sprintf(`{"__REALTIME_TIMESTAMP":"%d","_HOSTNAME":%s,"SYSLOG_IDENTIFIER":%s,"_PID":%s,"MESSAGE":%s}`,
				e.Time.UnixMicro(), quote(e.Host), quote(e.Program), quote(e.PID), quote(e.Message))
		})
	}, false},
	{"Log Analytics portal", func(all []Entry) string {
		return "\ufeff" + table(all, []string{"TimeGenerated [UTC]", "Computer", "Facility", "SyslogMessage", "ProcessID", "ProcessName"}, func(e Entry) []string {
			return []string{e.Time.Format("1/2/2006, 3:04:05.000 PM"), e.Host, "daemon", e.Message, e.PID, e.Program}
		})
	}, true},
	{"az monitor log-analytics query", func(all []Entry) string {
		return list("[", "]", all, func(e Entry) string {
			return fmt.Sprintf(`{"Computer":%s,"ProcessID":%s,"ProcessName":%s,"SyslogMessage":%s,"TableName":"PrimaryResult","TimeGenerated":%q}`,
				quote(e.Host), quote(e.PID), quote(e.Program), quote(e.Message), e.Time.Format(time.RFC3339Nano))
		})
	}, true},
	{"Log Analytics API", func(all []Entry) string {
		return list(`{"tables":[{"name":"PrimaryResult","columns":[{"name":"TimeGenerated","type":"datetime"},{"name":"Computer","type":"string"},`+
			`{"name":"SyslogMessage","type":"string"},{"name":"ProcessID","type":"int"},{"name":"ProcessName","type":"string"}],"rows":[`, "]}]}", all, func(e Entry) string {
			pid, _ := strconv.Atoi(e.PID)
			return fmt.Sprintf(`[%q,%s,%s,%d,%s]`, e.Time.Format(time.RFC3339Nano), quote(e.Host), quote(e.Message), pid, quote(e.Program))
		})
	}, true},
	{"Logs Insights console", func(all []Entry) string {
		return table(all, []string{"@timestamp", "@message"}, func(e Entry) []string { return []string{e.Time.Format(insightsTime), e.line(time.Stamp)} })
	}, true},
	{"aws logs get-query-results", func(all []Entry) string {
		return list(`{"results":[`, `],"statistics":{"recordsMatched":1.0},"status":"Complete"}`, all, func(e Entry) string {
			return fmt.Sprintf(`[{"field":"@timestamp","value":%q},{"field":"@message","value":%s}]`, e.Time.Format(insightsTime), quote(e.dataplane()))
		})
	}, true},
	{"aws logs filter-log-events", func(all []Entry) string {
		return list(`{"events":[`, `],"searchedLogStreams":[]}`, all, func(e Entry) string {
			return fmt.Sprintf(`{"logStreamName":%s,"timestamp":%d,"message":%s,"ingestionTime":%[2]d}`, quote(e.Host+"/messages"), e.Time.UnixMilli(), quote(e.line(time.Stamp)))
		})
	}, true},
	{"aws logs tail", func(all []Entry) string {
		return lines(all, func(e Entry) string {
			return e.Time.Format("2006-01-02T15:04:05.000") + "000+00:00 " + e.Host + "-dataplane.systemd." + e.Program + ".service " + e.dataplane()
		})
	}, true},
}

const insightsTime = "2006-01-02 15:04:05.000"

// dataplane is the record that Container Insights' Fluent Bit makes of an entry.
func (e Entry) dataplane() string {
	return fmt.Sprintf(`{"hostname":%s,"systemd_unit":%s,"message":%s,"az":"eu-west-1a"}`, quote(e.Host), quote(e.Program+".service"), quote(e.Message))
}

func quote(text string) string { return string(Must(json.Marshal(text))) }

func lines(all []Entry, line func(Entry) string) string {
	var out strings.Builder
	for _, e := range all {
		out.WriteString(line(e) + "\n")
	}
	return out.String()
}

func list(start, end string, all []Entry, item func(Entry) string) string {
	compact := start + strings.ReplaceAll(strings.TrimSpace(lines(all, item)), "\n", ",") + end
	return string(Must(json.MarshalIndent(json.RawMessage(compact), "", "  "))) + "\n"
}

func table(all []Entry, header []string, row func(Entry) []string) string {
	rows := [][]string{header}
	for _, e := range all {
		rows = append(rows, row(e))
	}
	var out strings.Builder
	if err := csv.NewWriter(&out).WriteAll(rows); err != nil {
		panic(err)
	}
	return out.String()
}

// Fold breaks lines at a column, as a terminal does.
func Fold(text string, width int) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		rest := []rune(strings.TrimSuffix(line, "\n"))
		for ; len(rest) > width; rest = rest[width:] {
			out.WriteString(string(rest[:width]) + "\n")
		}
		out.WriteString(string(rest) + "\n")
	}
	return out.String()
}

var spacedWord = regexp.MustCompile(`\s*\S+`)

// Fill breaks lines between words, as a chat does.
func Fill(text string, width int) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		column := 0
		for _, word := range spacedWord.FindAllString(line, -1) {
			if column > 0 && column+len(word) > width {
				word, column = strings.TrimSpace(word), 0
				out.WriteString("\n")
			}
			out.WriteString(word)
			column += len(word)
		}
		out.WriteString("\n")
	}
	return out.String()
}
