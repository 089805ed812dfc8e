package lenientyaml

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/numbered"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/shell"
)

// Placeholder stands in a value for a template action.
const Placeholder = "${template}"

var (
	action    = regexp.MustCompile(`\{\{.*?\}\}|<%=.*?%>`)
	wholeLine = regexp.MustCompile(`^\s*(?:\{\{.*\}\}|\$\{.*\})\s*$`)
	errorLine = regexp.MustCompile(`^yaml: line (\d+): `)
)

// Parse returns the root of one YAML or JSON document, or nil for an empty one.
func Parse(lines []numbered.Line) (*Node, error) {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(Untemplate(line.Text))
		text.WriteByte('\n')
	}
	var document yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text.String()))
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF), err == nil && len(document.Content) == 0:
		return nil, nil
	case err != nil:
		return nil, renumber(err, lines)
	case !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF):
		return nil, errors.New("more follows the end of the first document")
	}
	root, b := &Node{Line: numberOf(document.Content[0], lines)}, builder{lines: lines, anchors: map[*yaml.Node]*Node{}}
	if b.fill(root, document.Content[0], 0); b.merged > maxMerged {
		return nil, fmt.Errorf("its merge keys repeat more than %d entries", maxMerged)
	}
	return root, nil
}

// Untemplate makes a line of a template parse as YAML.
func Untemplate(line string) string {
	if !strings.ContainsAny(line, "{%") {
		return line
	}
	if shell.IsTemplateAction(line) || wholeLine.MatchString(line) && !strings.Contains(line, "--") {
		// The comment shows, within a block of text, that something is left out.
		if indent := len(line) - len(strings.TrimLeft(line, " ")); indent > 0 && !shell.IsTemplateAction(line) {
			return line[:indent] + "# " + Placeholder
		}
		return ""
	}
	return action.ReplaceAllLiteralString(line, Placeholder)
}

// renumber makes a parser's error count lines as the file does.
func renumber(err error, lines []numbered.Line) error {
	m := errorLine.FindStringSubmatch(err.Error())
	if m == nil {
		return errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
	}
	index, _ := strconv.Atoi(m[1])
	return fmt.Errorf("near line %d: %s", numberOf(&yaml.Node{Line: index}, lines), err.Error()[len(m[0]):])
}

func numberOf(node *yaml.Node, lines []numbered.Line) int {
	return lines[min(max(node.Line, 1), len(lines))-1].Number
}

const maxMerged = 1_000_000

// builder makes nodes of what the library parsed. It has no anchors in an outline.
type builder struct {
	lines   []numbered.Line
	anchors map[*yaml.Node]*Node
	merged  int
}

func (b *builder) fill(node *Node, from *yaml.Node, depth int) {
	isOutline := b.anchors == nil
	if isOutline && depth > maxDepth {
		return
	} else if !isOutline {
		node.source, node.lines = from, b.lines
	}
	add := func(start, value *yaml.Node) *Node {
		child := &Node{Line: numberOf(start, b.lines)}
		b.fill(child, value, depth+1)
		return child
	}
	switch from.Kind {
	case yaml.AliasNode:
		// An anchor counts only once it is whole, so that no alias forms a loop.
		if anchor := b.anchors[from.Alias]; anchor != nil {
			node.alias, node.source, node.Value, node.Children = true, anchor.source, anchor.Value, anchor.Children
		}
	case yaml.MappingNode:
		var merges []*Node
		for pair := range slices.Chunk(from.Content, 2) {
			entry := add(pair[0], pair[1])
			if entry.Key = cmp.Or(pair[0].Alias, pair[0]).Value; isOutline {
				entry.setKey(entry.Key)
			} else if pair[0].Tag == "!!merge" {
				merges = append(append(merges, entry), entry.Items()...)
				continue
			}
			node.Children = append(node.Children, entry)
		}
		if merges != nil {
			b.merge(node, merges)
		}
	case yaml.SequenceNode:
		for _, value := range from.Content {
			item := add(value, value)
			item.Item, node.Children = true, append(node.Children, item)
		}
	case yaml.ScalarNode:
		if from.Tag != "!!null" {
			node.Value = from.Value
		}
	}
	if from.Anchor != "" && !isOutline {
		b.anchors[from] = node
	}
}

// merge adds the entries of other mappings whose keys a mapping lacks.
func (b *builder) merge(node *Node, others []*Node) {
	has := map[string]bool{}
	for _, entry := range node.Children {
		has[entry.Key] = true
	}
	for _, other := range others {
		if b.merged += len(other.Entries()); b.merged > maxMerged {
			return
		}
		for _, entry := range other.Entries() {
			if !has[entry.Key] {
				merged := *entry
				merged.alias = merged.alias || other.alias
				has[entry.Key], node.Children = true, append(node.Children, &merged)
			}
		}
	}
}
