package export

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/logline"
)

// Record is one entry of a log.
type Record struct {
	// Line is where it stands in the export.
	Line int
	// Text is "time host program[pid]: message", with that prefix on each line of the message.
	Text string

	time time.Time
}

// fields are the columns that matter, whatever the export calls them.
type fields struct {
	time, eventTime, host, stream, program, pid, message, container string
	status, readySince, kubeletVersion                              string
	// longest is the longest value of any other column, and so the message if a query has renamed that.
	longest string
	// hasStatus is set by an empty status too.
	hasStatus bool
}

var notInColumn = strings.NewReplacer("@", "", "_", "", " ", "")

// column returns where the named column is kept, or nil when it is not needed.
func (f *fields) column(name string) *string {
	// The portal adds the time zone, as in "TimeGenerated [UTC]".
	name, _, _ = strings.Cut(strings.ToLower(strings.TrimSpace(name)), " [")
	switch notInColumn.Replace(name) {
	case "timegenerated", "timestamp", "time", "date":
		return &f.time
	case "eventtime":
		return &f.eventTime
	case "computer", "hostname", "host", "node", "nodename":
		return &f.host
	case "logstreamname", "logstream":
		return &f.stream
	case "processname", "ident", "syslogidentifier", "systemdunit":
		return &f.program
	case "processid", "pid":
		return &f.pid
	case "syslogmessage", "message", "rawdata", "logmessage", "logentry", "rendereddescription", "raw", "content":
		return &f.message
	case "containerid", "containername", "podname":
		return &f.container
	case "status":
		return &f.status
	case "lasttransitiontimeready":
		return &f.readySince
	case "kubeletversion":
		return &f.kubeletVersion
	}
	return nil
}

// set keeps a column's first value.
func (f *fields) set(name, value string) {
	if column := f.column(name); column != nil && *column == "" {
		*column, f.hasStatus = value, f.hasStatus || column == &f.status
	} else if column == nil && len(value) > len(f.longest) {
		f.longest = value
	}
}

// unwrap takes the place of a message that is itself a record, as Fluent Bit and the CloudWatch agent send them.
func (f *fields) unwrap() {
	if !strings.HasPrefix(f.message, "{") {
		return
	}
	var inner struct {
		Message, Log, Hostname, Host, Ident string
		JournalHost                         string `json:"_HOSTNAME"`
		Identifier                          string `json:"SYSLOG_IDENTIFIER"`
		Unit                                string `json:"systemd_unit"`
		Kubernetes                          struct {
			Pod string `json:"pod_name"`
		}
	}
	if json.Unmarshal([]byte(f.message), &inner) != nil {
		return
	}
	host, program := cmp.Or(inner.Hostname, inner.Host, inner.JournalHost), cmp.Or(inner.Identifier, inner.Ident, inner.Unit)
	switch {
	case inner.Log != "":
		f.message, f.container = inner.Log, cmp.Or(inner.Kubernetes.Pod, f.container)
	case inner.Message != "" && program != "":
		f.message, f.host, f.program = inner.Message, cmp.Or(host, f.host), program
	}
}

func (f *fields) record(line int) Record {
	f.unwrap()
	record := Record{Line: line, time: parseTime(cmp.Or(f.eventTime, f.time))}
	message := strings.TrimRight(f.message, "\r\n")
	// A whole line of a journal says more than the columns, whose time is that of its upload.
	if stamp, rest := logline.CutStamp(message); stamp.Layout != logline.None && f.container == "" {
		if tag, _ := logline.CutTag(rest); tag.Host != "" && (tag.PID != "" || stamp.Layout == logline.Syslog || f.host+f.stream == "") {
			record.Text = message
			return record
		}
	}
	prefix := f.prefix(record.time)
	record.Text = prefix + strings.ReplaceAll(message, "\n", "\n"+prefix)
	return record
}

var notInName = regexp.MustCompile(`[^\w.-]+`)

func (f *fields) prefix(at time.Time) string {
	var stamp string
	if !at.IsZero() {
		stamp = at.UTC().Format("2006-01-02T15:04:05.000000Z ")
	}
	// What a pod logs is not its node's, so it takes the form of a container's log file.
	if f.container != "" {
		return stamp + "stdout F "
	}
	host, program := splitStream(f.stream)
	host, program = cmp.Or(f.host, host), strings.TrimSuffix(cmp.Or(f.program, program), ".service")
	pid := f.pid
	if _, err := strconv.ParseUint(pid, 10, 32); err != nil {
		pid = logline.Absent
	}
	name := func(text, otherwise string) string {
		return cmp.Or(strings.Trim(notInName.ReplaceAllString(text, "-"), "-._"), otherwise)
	}
	return stamp + name(host, "localhost") + " " + name(program, logline.Absent) + "[" + pid + "]: "
}

var (
	awsHost  = regexp.MustCompile(`\bip(?:-\d+){4}\b|\bi-[0-9a-f]{8,17}\b`)
	knownLog = regexp.MustCompile(`\b(kubelet|containerd|nodeadm|cloud-init)(?:-output)?(?:\.service|\.log)?\b|\b(?:var/log/)?(?:messages|syslog|journal)\b`)
)

// splitStream reads a log stream's name, which its owner chose: it names the host, and often the log too.
func splitStream(stream string) (host, program string) {
	if m := knownLog.FindStringSubmatch(stream); m != nil {
		stream, program = strings.Replace(stream, m[0], "", 1), m[1]
	}
	return cmp.Or(awsHost.FindString(stream), strings.Trim(path.Clean("/"+stream), "/")), program
}

// timeLayouts are those of the APIs, of Logs Insights, and of the portal in American and British English. Spreadsheets drop the comma.
var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", time.DateTime, "1/2/2006 3:04:05 PM", "02/01/2006 15:04:05", "2.1.2006 15:04:05"}

// parseTime returns zero for a time in no known form.
func parseTime(text string) time.Time {
	if milliseconds, err := strconv.ParseInt(text, 10, 48); err == nil {
		return time.UnixMilli(milliseconds)
	}
	text = strings.Join(strings.Fields(strings.Replace(text, ", ", " ", 1)), " ")
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			return at
		}
	}
	return time.Time{}
}
