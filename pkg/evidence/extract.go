package evidence

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence/internal/objects"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence/internal/plain"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/lenientyaml"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/redact"
)

const (
	// maxObjects bounds the objects and events of all files together.
	maxObjects = 200_000
	// maxOutlined is the size up to which a file is parsed at once, which forgives more than taking it an object at a time.
	maxOutlined = 128 << 10
)

var errTooManyObjects = fmt.Errorf("past the limit of %d objects and events; list those of one pool", maxObjects)

// extractor finds the Kubernetes objects, the events and the instance view in a file's lines.
type extractor struct {
	splitter objects.Splitter
	found    Bundle
}

// newExtractor reads objects one at a time, and the rows of kubectl's tables.
func newExtractor() *extractor {
	e := &extractor{}
	e.splitter.Object = func(lines []plain.Line) { e.outline(plain.Clean(lines)) }
	e.splitter.Other = func(number int, text []byte) {
		if mayBeRow(text) {
			e.row(plain.Line{Number: number, Text: string(text)})
		}
	}
	return e
}

func (e *extractor) line(number int, text []byte) {
	// A tool that colours kubectl's output starts at the key.
	if len(text) > 0 && text[0] <= '-' && bytes.IndexByte(text, 0x1b) >= 0 {
		text = []byte(redact.StripControls(string(text)))
	}
	e.splitter.Line(number, text)
}

// extractAll is for the clean lines of a whole file, where it finds fragments of objects too.
func extractAll(lines []plain.Line) *extractor {
	e := newExtractor()
	var size int
	for _, line := range lines {
		size += len(line.Text)
	}
	var rest []plain.Line
	if size <= maxOutlined {
		// The splitter still tells whether a list ends.
		rest, e.splitter.Object, e.splitter.Other = lines, func([]plain.Line) {}, func(int, []byte) {}
	} else {
		e.splitter.Other = func(number int, text []byte) { rest = append(rest, plain.Line{Number: number, Text: string(text)}) }
	}
	for _, line := range lines {
		e.splitter.Line(line.Number, []byte(line.Text))
	}
	e.splitter.Flush()
	e.outline(rest)
	return e
}

func (e *extractor) isFull() bool { return len(e.found.Objects)+len(e.found.Events) > maxObjects }

// outline reads the objects in some lines, and the rows among them.
func (e *extractor) outline(lines []plain.Line) {
	if e.isFull() {
		return
	}
	b := &e.found
	first := len(b.Objects)
	if slices.ContainsFunc(lines, mayBeStructured) {
		b.extractFrom(lenientyaml.Outline(lines))
	}
	described, events := b.Objects[first:], len(b.Events)
	for _, line := range lines {
		e.row(line)
	}
	// Only a sample of a large file's lines is kept, so its events cannot be placed by them.
	if len(described) == 1 && isNodeKind(described[0].Kind) {
		for i := range b.Events[events:] {
			if event := &b.Events[events+i]; event.Regarding == "" && event.Line > described[0].Line {
				event.Regarding = described[0].Name
			}
		}
	}
}

func (e *extractor) row(line plain.Line) {
	if e.isFull() {
		return
	}
	if event, ok := eventRow(line); ok {
		e.found.Events = append(e.found.Events, event)
	} else if request, ok := signingRequestRow(line); ok {
		e.found.Objects = append(e.found.Objects, request)
	}
}

var structuredStart = regexp.MustCompile(`^(?i:"?(?:kind|name|type|conditions|taints|provider ?id|statuses|user ?data|ami ?family)"? ?:)`)

// mayBeStructured spares plain logs the parser.
func mayBeStructured(line plain.Line) bool {
	text := strings.TrimLeft(line.Text, " \t-")
	if strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[{") {
		return slices.ContainsFunc([]string{`"kind"`, `"type"`, `"statuses"`, "type: "}, func(key string) bool { return strings.Contains(text, key) })
	}
	_, isRow := conditionRow(text)
	return isRow || structuredStart.MatchString(text[:min(len(text), 16)])
}

// extractFrom looks for objects among a node's children, and below them when they are only a wrapping.
func (b *Bundle) extractFrom(parent *lenientyaml.Node) {
	for _, document := range documents(parent) {
		switch {
		case document.Get("items") != nil:
			b.extractFrom(&lenientyaml.Node{Children: document.List("items")})
		case isInstanceView(document):
			if instance := readInstanceView(document); b.Instance == nil {
				b.Instance = instance
			} else if instance.Name != b.Instance.Name && len(b.Gaps) == 0 {
				b.Gaps = []Gap{{What: "the state of " + cmp.Or(instance.Name, "a second machine"), Why: errOtherMachine.Error()}}
			}
		case document.Text("kind") == "Event":
			b.Events = append(b.Events, readEvent(document))
		default:
			b.extractObjects(document)
		}
	}
}

func (b *Bundle) extractObjects(document *lenientyaml.Node) {
	isFragment := !slices.ContainsFunc(document.Children, isSection)
	rest := &lenientyaml.Node{Line: document.Line}
	for _, child := range document.Children {
		// Whole objects stand below a title, or side by side in a list.
		if (isFragment || child.Item) && holdsSections(child) {
			b.extractFrom(child)
		} else {
			rest.Children = append(rest.Children, child)
		}
	}
	if object, ok := readObject(rest); ok {
		b.Objects = append(b.Objects, object)
	}
}

// isSection is whether a node is one of the parts that an object has once.
func isSection(node *lenientyaml.Node) bool {
	switch node.Key {
	case "apiversion", "kind", "metadata", "spec", "items", "conditions", "instanceview", "statuses":
		return true
	case "status":
		return node.Value == ""
	}
	return node.Key == "name" && node.Titled
}

func holdsSections(node *lenientyaml.Node) bool {
	for below := range node.Descendants() {
		if isSection(below) {
			return true
		}
	}
	return false
}

var command = regexp.MustCompile(`^(?:\S*[$#%>❯] +)?(?:kubectl|k|az) +[a-z-]`)

// documents groups a node's children by the object that they belong to.
func documents(parent *lenientyaml.Node) []*lenientyaml.Node {
	var all []*lenientyaml.Node
	var current *lenientyaml.Node
	var sections []*lenientyaml.Node
	for _, child := range parent.Children {
		isBreak := child.Key == "" && (child.Value == "---" || command.MatchString(child.Value))
		startsAnother := isSection(child) && slices.ContainsFunc(sections, func(seen *lenientyaml.Node) bool {
			return seen.Key == child.Key || seen.Titled != child.Titled || child.Key == "name"
		})
		if current == nil || isBreak || startsAnother {
			current, sections = &lenientyaml.Node{Line: child.Line}, nil
			all = append(all, current)
		}
		if isSection(child) {
			if sections = append(sections, child); len(sections) == 1 {
				current.Line = child.Line
			}
		}
		current.Children = append(current.Children, child)
	}
	return all
}
