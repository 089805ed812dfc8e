// Package logline reads what journald, syslog, the console and klog put before a message: a stamp, a tag and a header.
package logline

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Reach is how far into a line its prefix can end. Tools such as Ansible and grep put words of their own before it.
const Reach = 240

var (
	isoStamp = regexp.MustCompile(`^(?:[A-Z][a-z]{2} |time="|\{.*?"(?:time|ts|timestamp)": ?"|[A-Z]{4}\[|\W{0,2})` +
		`(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d:\d\d:\d\d(?:[.,]\d+)?)(Z|[+-]\d\d:?\d\d| [A-Z]{3,4}\b)?`)
	syslogStamp = regexp.MustCompile(`^([^\s\[+]{2,5}) +(\d\d?) (\d\d:\d\d:\d\d(?:\.\d+)?)`)
	secondStamp = regexp.MustCompile(`^(?:\[ *(\d+)\.(\d{6})(?: <[ \d.]+>)?\*?\]|(\d{10})\.(\d{6}))`)
	hostAndTag  = regexp.MustCompile(`^ *(?:([A-Za-z0-9][\w.-]*) +)?([\w.@()/-]+)(?:\[(\d+|-)\])?:(?: |$)`)
	looseTag    = regexp.MustCompile(`([A-Za-z][\w.@-]*)\[(\d+)\]: `)
	klogHeader  = regexp.MustCompile(`(?:([IWEF])(\d{4} \d\d:\d\d:\d\d\.\d+) +(\d+) +|^)([\w.-]+\.go):\d+\] ?`)
	klogStart   = regexp.MustCompile(`\b[IWEF](\d{4} \d\d:\d\d:\d\d(?:\.\d+)?)`)
)

// Layout is the form of a Stamp. Only the times of one layout are sure to compare.
type Layout uint8

// The layouts.
const (
	None Layout = iota
	ISO
	// Field is a time inside a record, as in JSON. It is part of the message.
	Field
	// Syslog has no year, and gets the year 0.
	Syslog
	Unix
	// Uptime counts from the boot, and gets UptimeYear.
	Uptime
)

// UptimeYear holds the times that count from the boot.
const UptimeYear = 1000

// Stamp is the time that a line begins with.
type Stamp struct {
	Layout Layout
	// Time is zero where the month is in another language.
	Time time.Time
}

func head(text string) string { return text[:min(len(text), Reach)] }

// CutStamp returns the time that a line begins with, and what follows it. It leaves klog's header to CutHeader.
func CutStamp(text string) (stamp Stamp, rest string) {
	if m := isoStamp.FindStringSubmatch(head(text)); m != nil {
		zone := strings.ReplaceAll(m[5], ":", "")
		if zone == "" || zone[0] == ' ' {
			zone = "Z"
		}
		at, _ := time.Parse("2006010215:04:05Z0700", m[1]+m[2]+m[3]+m[4]+zone)
		switch {
		case strings.ContainsAny(m[0], `"[`):
			return Stamp{Field, at}, text
		case isLevel(strings.TrimSpace(m[5])): // It only looks like a zone.
			return Stamp{ISO, at}, text[len(m[0])-len(m[5]):]
		}
		return Stamp{ISO, at}, text[len(m[0]):]
	}
	if m := syslogStamp.FindStringSubmatch(head(text)); m != nil {
		at, _ := time.Parse("Jan 2 15:04:05", m[1]+" "+m[2]+" "+m[3])
		return Stamp{Syslog, at}, text[len(m[0]):]
	}
	if m := secondStamp.FindStringSubmatch(head(text)); m != nil {
		seconds, _ := strconv.ParseInt(m[1]+m[3], 10, 35)
		nanoseconds, _ := strconv.Atoi(m[2] + m[4] + "000")
		if m[1] != "" {
			return Stamp{Uptime, time.Date(UptimeYear, 1, 1, 0, 0, int(seconds), nanoseconds, time.UTC)}, text[len(m[0]):]
		}
		return Stamp{Unix, time.Unix(seconds, int64(nanoseconds)).UTC()}, text[len(m[0]):]
	}
	return stamp, text
}

func isLevel(word string) bool {
	return slices.Contains([]string{"DEBUG", "INFO", "WARN", "WARNING", "ERROR", "FATAL"}, word)
}

// Absent stands in a Tag for a program or a process ID that is not known, as in RFC 5424.
const Absent = "-"

// Tag is "host program[pid]: ". Without a process ID, prose looks the same, so the caller must judge.
type Tag struct{ Host, Program, PID string }

// CutTag returns the tag that a text begins with once its stamp is cut, and what follows. It is the zero Tag if there is none.
func CutTag(text string) (tag Tag, rest string) {
	if m := hostAndTag.FindStringSubmatch(head(text)); m != nil && !isLevel(m[1]) {
		return Tag{m[1], m[2], m[3]}, text[len(m[0]):]
	}
	return tag, text
}

// FindTag is CutTag for a "program[pid]: " that follows something unknown.
func FindTag(text string) (tag Tag, rest string) {
	const reach = 90
	if strings.Contains(head(text), "]: ") {
		if at := looseTag.FindStringSubmatchIndex(head(text)); at != nil && at[0] < reach && !strings.ContainsAny(text[:at[0]], `"]`) {
			return Tag{Program: text[at[2]:at[3]], PID: text[at[4]:at[5]]}, text[at[1]:]
		}
	}
	return tag, text
}

// Header is what klog puts before a message. A pasted line may have kept only the File.
type Header struct {
	// Level is 'I', 'W', 'E' or 'F'.
	Level     byte
	Time      time.Time
	PID, File string
}

// CutHeader returns klog's header and what follows it. It is the zero Header if there is none.
func CutHeader(text string) (header Header, rest string) {
	if !strings.Contains(head(text), ".go:") {
		return header, text
	}
	m := klogHeader.FindStringSubmatch(head(text))
	if m == nil {
		return header, text
	}
	if header.PID, header.File = m[3], m[4]; m[1] != "" {
		header.Level = m[1][0]
		header.Time, _ = FindKlogTime(m[1] + m[2])
	}
	return header, text[strings.Index(text, m[0])+len(m[0]):]
}

// FindKlogTime returns the time in the first of klog's headers, even one that is cut short, and where it starts, or -1.
func FindKlogTime(text string) (at time.Time, start int) {
	m := klogStart.FindStringSubmatchIndex(text)
	if m == nil {
		return at, -1
	}
	at, _ = time.Parse("0102 15:04:05", text[m[2]:m[3]])
	return at, m[0]
}
