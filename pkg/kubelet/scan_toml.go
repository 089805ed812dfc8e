package kubelet

import (
	"regexp"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/numbered"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/shell"
)

var (
	labelsTable = regexp.MustCompile(`^\s*\[\s*"?settings"?\."?kubernetes"?\.["']?node-labels["']?\s*\]\s*(?:#.*)?$`)
	// tomlPair matches a key, its value if that is a string, and whatever follows the string.
	tomlPair = regexp.MustCompile(`^\s*("[^"]*"|'[^']*'|[\w./${}-]+)\s*=\s*(?:("[^"]*"|'[^']*')\s*(.*))?`)
)

// scanTOML reads the node labels in Bottlerocket's settings. They may stand in a here-document or a string
// of another language, so the table ends at the first line that is not one of its own.
func (s *scanner) scanTOML(lines []numbered.Line) {
	inLabels := false
	for _, line := range lines {
		text := strings.TrimSpace(line.Text)
		if !inLabels || strings.HasPrefix(text, "[") {
			inLabels = strings.HasPrefix(text, "[") && labelsTable.MatchString(text)
			continue
		}
		masked := shell.MaskPlaceholders(text)
		if shell.HasPlaceholder(text) && !shell.IsTemplateAction(text) && !shell.IsComment(text) && (strings.Trim(masked, "$") == "" || tomlPair.MatchString(masked)) {
			s.addUnexpanded(text, line.Number)
		}
		if strings.Trim(masked, "$") == "" || strings.HasPrefix(text, "#") {
			continue
		}
		m := tomlPair.FindStringSubmatch(masked)
		if inLabels = m != nil && (m[3] == "" || m[3][0] == '#'); m != nil && m[2] != "" && !shell.HasPlaceholder(m[1]) {
			s.add(Label, strings.Trim(m[1], `"'`), m[2][1:len(m[2])-1], line.Number)
		}
	}
}
