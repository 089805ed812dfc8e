// Package document splits a file into its YAML, JSON and plain parts, keeping line numbers.
// It opens what bootstrap data is wrapped in: MIME, here-documents, base64 and gzip.
package document

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/lenientyaml"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/numbered"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/shell"
)

// Part is one document of a file.
type Part struct {
	Lines []numbered.Line
	// Root is nil for plain text.
	Root *lenientyaml.Node
	// Err says why text that declares itself a Kubernetes object does not parse.
	Err error
}

// HasBranches is whether a template chooses among its lines. Root shows the lines of every branch.
func (p Part) HasBranches() bool {
	return slices.ContainsFunc(p.Lines, func(line numbered.Line) bool {
		return shell.IsTemplateAction(line.Text) && strings.Contains(line.Text, "if")
	})
}

// TemplateLine returns the number of the first line that a template replaces with YAML of its own, or 0.
// Root does not show such lines. Those under an object's metadata do not count.
func (p Part) TemplateLine() int {
	inMetadata := false
	for _, line := range p.Lines {
		if key, _, ok := strings.Cut(line.Text, ":"); ok && plainKey.MatchString(key) {
			inMetadata = key == "metadata"
		}
		if !inMetadata && !shell.IsTemplateAction(line.Text) && !shell.IsComment(line.Text) && strings.Contains(line.Text, "{") &&
			strings.TrimSpace(shell.Uncomment(lenientyaml.Untemplate(line.Text))) == "" {
			return line.Number
		}
	}
	return 0
}

var (
	kindKey  = regexp.MustCompile(`^\s*"?kind"?: *["']?[A-Z]`)
	hereDoc  = regexp.MustCompile(`(?:^|[^<])<<-?\s*\\?["']?([A-Za-z_]\w*)["']?`)
	plainKey = regexp.MustCompile(`^(?:[\w./-]+|<<)$`)
	topKey   = regexp.MustCompile(`^\s*\{?\s*"?(?:apiVersion|kind)"?\s*:\s*\S`)
)

// Split returns the parts of a file, each line in at most one of them.
func Split(lines []numbered.Line) []Part {
	var parts []Part
	for _, body := range mimeBodies(unpacked(lines)) {
		for _, text := range split(body, 0, &parts) {
			rest := Part{Lines: text}
			if i := slices.IndexFunc(text, func(l numbered.Line) bool { return strings.Contains(l.Text, "kind") && kindKey.MatchString(l.Text) }); i >= 0 {
				rest.Err = fmt.Errorf("the YAML or JSON near line %d stands amid other text", text[i].Number)
			}
			parts = append(parts, rest)
		}
	}
	return parts
}

// split adds the YAML and JSON in a text to parts, and returns the scripts and other texts that are left.
func split(lines []numbered.Line, depth int, parts *[]Part) (rest [][]numbered.Line) {
	if isScript(lines) {
		return append(rest, takeHereDocs(lines, depth, parts))
	}
	for _, document := range splitDocuments(lines) {
		if part := parse(document); part.Root != nil || part.Err != nil {
			*parts = append(*parts, part)
		} else {
			rest = append(rest, takeHereDocs(document, depth, parts))
		}
	}
	return rest
}

// isScript is whether a here-document opens before any YAML does.
func isScript(lines []numbered.Line) bool {
	for _, line := range lines {
		text := shell.Uncomment(line.Text)
		if key, _, ok := strings.Cut(text, ":"); ok && plainKey.MatchString(strings.Trim(key, `-{" `)) {
			return false
		}
		if hereDocEnd(text) != "" {
			return true
		}
	}
	return false
}

// maxDepth has room for a script that writes a file, inside a here-document of Terraform's.
const maxDepth = 3

// takeHereDocs returns a script without its YAML and JSON here-documents, which it adds to parts.
func takeHereDocs(lines []numbered.Line, depth int, parts *[]Part) (script []numbered.Line) {
	if depth == maxDepth {
		return lines
	}
	for i := 0; i < len(lines); i++ {
		script = append(script, lines[i])
		if text := HereDoc(lines[i:]); len(text) > 0 {
			for _, body := range mimeBodies(dedent(text)) {
				script = append(script, slices.Concat(split(body, depth+1, parts)...)...)
			}
			i += len(text)
		}
	}
	return script
}

// HereDoc returns the body of the here-document that the first line opens, if it opens one.
func HereDoc(lines []numbered.Line) []numbered.Line {
	terminator := hereDocEnd(lines[0].Text)
	if terminator == "" {
		return nil
	}
	for i, line := range lines[1:] {
		if strings.TrimSpace(line.Text) == terminator || strings.HasSuffix(terminator, "@") && strings.HasPrefix(line.Text, terminator) {
			return lines[1 : 1+i]
		}
	}
	return lines[1:]
}

// hereDocEnd returns the terminator of the here-document or PowerShell here-string that a line opens.
func hereDocEnd(line string) string {
	if line = strings.TrimSpace(line); strings.HasSuffix(line, `@"`) || strings.HasSuffix(line, `@'`) {
		return line[len(line)-1:] + "@"
	}
	if strings.Contains(line, "<<") {
		if m := hereDoc.FindStringSubmatch(shell.Uncomment(line)); m != nil {
			return m[1]
		}
	}
	return ""
}

func dedent(lines []numbered.Line) []numbered.Line {
	first := lines[0].Text
	indent := first[:len(first)-len(strings.TrimLeft(first, " \t"))]
	dedented := make([]numbered.Line, len(lines))
	for i, line := range lines {
		dedented[i] = numbered.Line{Number: line.Number, Text: strings.TrimPrefix(line.Text, indent)}
	}
	return dedented
}

func parse(lines []numbered.Line) Part {
	part := Part{Lines: lines}
	declares := func(line numbered.Line) bool {
		return strings.Contains(line.Text, ":") && topKey.MatchString(line.Text)
	}
	root, err := lenientyaml.Parse(lines)
	switch second := secondKind(root); {
	case second != nil:
		part.Err = fmt.Errorf("line %d gives an object a second kind; put --- between objects", second.Line)
	case isData(root):
		part.Root = root
	case err != nil && slices.ContainsFunc(lines, declares) && startsWithKey(lines):
		part.Err = fmt.Errorf("not valid YAML or JSON: %w", err)
	}
	return part
}

// secondKind finds objects that were joined without a separator, of which a lookup would see only the first.
func secondKind(root *lenientyaml.Node) *lenientyaml.Node {
	first := root.Get("kind")
	for _, entry := range root.Entries() {
		if entry.Key == "kind" && entry != first {
			return entry
		}
	}
	return nil
}

func startsWithKey(lines []numbered.Line) bool {
	for _, line := range lines {
		if text := strings.TrimSpace(shell.Uncomment(lenientyaml.Untemplate(line.Text))); text != "" {
			key, _, ok := strings.Cut(text, ":")
			return text[0] == '{' || ok && plainKey.MatchString(strings.Trim(key, `"'`))
		}
	}
	return false
}

// isData tells YAML from the scripts and logs that happen to parse as YAML.
func isData(node *lenientyaml.Node) bool {
	if items := node.Items(); items != nil {
		return isData(items[0])
	}
	return node.IsMapping() && !slices.ContainsFunc(node.Children, func(entry *lenientyaml.Node) bool { return !plainKey.MatchString(entry.Key) })
}
