package read

import (
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/logline"
)

// findHostColumn gives hosts to lines that some tool put fields of its own before, as a table or an export of an unknown form does.
// The host is the field that, where kubelet registers its node, holds that node's name.
func findHostColumn(lines []*Line) {
	column := -1
	for _, l := range lines {
		if l.host != "" || l.klogFile == "" || !strings.Contains(l.Message, "register") {
			continue
		}
		words := fieldsOf(l.Message)
		column = slices.IndexFunc(leadingFields(l), func(field string) bool {
			return len(words) > 0 && shortName(field) != "" && shortName(field) == shortName(words[len(words)-1])
		})
		if column >= 0 {
			break
		}
	}
	if column < 0 {
		return
	}
	for _, l := range lines {
		if fields := leadingFields(l); l.host == "" && column < len(fields) {
			l.host = fields[column]
		}
	}
}

// leadingFields returns the fields before klog's header.
func leadingFields(l *Line) []string {
	_, at := logline.FindKlogTime(l.Text[:min(len(l.Text), prefixReach)])
	return fieldsOf(l.Text[:max(at, 0)])
}

func fieldsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t,;|\"\\=/[]", r) })
}
