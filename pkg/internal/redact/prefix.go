package redact

import (
	"slices"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/logline"
)

// outsidePrefix drops the spans in a line's stamp, host and program. Without those, the lines of two nodes would run together.
func outsidePrefix(line string, spans []span) []span {
	if len(spans) == 0 || spans[0].from >= logline.Reach {
		return spans
	}
	end := prefixEnd(line)
	spans = slices.DeleteFunc(spans, func(at span) bool { return at.to <= end })
	if len(spans) > 0 {
		spans[0].from = max(spans[0].from, end)
	}
	return spans
}

// prefixEnd returns zero unless the prefix is surely a journal's. Without a process ID, "word word:" may be prose.
func prefixEnd(line string) int {
	stamp, rest := logline.CutStamp(line)
	tag, message := logline.CutTag(rest)
	stamped := len(rest) < len(line)
	if tag.PID != "" && (stamped || tag.Host == "") || tag.Host != "" && stamped && (stamp.Layout == logline.Syslog || tag.Program == "kernel") {
		return len(line) - len(message)
	}
	return 0
}
