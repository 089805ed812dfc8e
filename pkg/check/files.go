package check

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/walk"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet"
)

const (
	// maxPiece is how much of a text is held at once. Only logs are longer, and their lines stand alone.
	maxPiece = 16 << 20
	// maxFiles has room for a large repository.
	maxFiles = 500_000
)

type fileReader struct {
	*checker
	excluded exclusions
	settings []kubelet.Setting
	// variables holds what each variable would add to the settings, if some file gave it to kubelet.
	variables map[string][]kubelet.Setting
	// prose and binary count the files that were passed over as such.
	prose, binary int
	// pathOf holds, for each text, the path under which it was first found.
	pathOf map[string]int
}

func (c *checker) checkFiles(ctx context.Context) error {
	excluded, err := newExclusions(c.Exclude)
	if err != nil {
		return err
	}
	r := fileReader{checker: c, excluded: excluded, pathOf: map[string]int{}, variables: map[string][]kubelet.Setting{}}
	for i := range c.Paths {
		if err := r.readPath(ctx, i); err != nil {
			return err
		}
	}
	if c.report.Checked.Files == 0 && len(excluded.used) == 0 && len(c.report.Gaps) == 0 && !slices.ContainsFunc(c.Paths, isFolder) {
		return fmt.Errorf("found no text to check in %s", strings.Join(c.Paths, ", "))
	}
	c.report.Findings = append(c.report.Findings, c.judgeSettings(r.settings, r.variables)...)
	if r.prose+r.binary > 0 {
		c.note("files that were not read, as documentation: %d; as binary data: %d", r.prose, r.binary)
	}
	for _, pattern := range c.Exclude {
		if excluded.used[pattern] {
			c.note("excluded the paths that match %s", plain(pattern))
		} else {
			c.note("no path matches the excluded %s", plain(pattern))
		}
	}
	return nil
}

// readPath walks one of the paths. Each has a walk of its own, so that one that cannot be read is an error and no gap.
func (r *fileReader) readPath(ctx context.Context, i int) error {
	path := r.Paths[i]
	if _, err := os.Stat(path); slices.Contains(r.Paths[:i], path) || err == nil && r.excluded.match(path, path) {
		return nil
	}
	walker := walk.Walker{Limits: walk.DefaultLimits, Stdin: r.Stdin, Skip: r.skip}
	walker.Limits.Files = maxFiles
	walker.Omit = func(name string) bool { return r.excluded.match(path, name) || r.omitsProse(name) }
	walker.OuterLink = func(name string) { r.gap(name, "it links to something outside its archive") }
	walker.Visit = func(name string, text io.Reader) error {
		if first, seen := r.pathOf[filepath.Clean(name)]; seen && first != i {
			return nil
		}
		r.pathOf[filepath.Clean(name)] = i
		return r.readText(name, text)
	}
	// An empty /etc/default/kubelet is common. Empty standard input means that the command before this one failed.
	err := walker.Walk(ctx, []string{path})
	if path != "-" && (errors.Is(err, walk.ErrEmpty) || errors.Is(err, walk.ErrNoText)) {
		return nil
	}
	return err
}

func (r *fileReader) readText(name string, text io.Reader) error {
	r.report.Checked.Files++
	scanner := bufio.NewScanner(text)
	scanner.Buffer(nil, maxPiece)
	var lines []string
	offset, size := 0, 0
	for scanner.Scan() {
		lines = append(lines, strings.ToValidUTF8(scanner.Text(), "\ufffd"))
		if size += len(scanner.Bytes()) + 64; size > maxPiece { // Short lines cost more than their bytes.
			r.readPiece(name, lines, offset)
			offset, lines, size = offset+len(lines), nil, 0
		}
	}
	if offset > 0 {
		r.readPiece(name, lines, offset)
	} else {
		r.readWhole(name, lines)
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		r.gap(name, fmt.Sprintf("line %d is too long to read", offset+len(lines)+1))
	} else if scanner.Err() != nil {
		return fmt.Errorf("%s: %w", name, scanner.Err())
	}
	return nil
}

func (r *fileReader) readWhole(name string, lines []string) {
	r.findKarpenter(name, lines, false)
	r.settings = append(r.settings, kubelet.Scan(name, lines)...)
	for variable, settings := range kubelet.Variables(name, lines) {
		r.variables[variable] = append(r.variables[variable], settings...)
	}
	// A walk forgives a few such bytes, as logs have them.
	hasControls := func(line string) bool { return strings.ContainsFunc(line, func(c rune) bool { return c < '\a' }) }
	if at := slices.IndexFunc(lines, hasControls); at >= 0 && slices.ContainsFunc(lines, settingsText.MatchString) {
		r.gap(name, fmt.Sprintf("line %d holds binary data", at+1))
	}
}

// readPiece reads part of a text that is too large to hold. That loses nothing only in a log, whose lines stand alone.
func (r *fileReader) readPiece(name string, lines []string, offset int) {
	whole := slices.ContainsFunc(lines, needsWhole)
	for _, setting := range kubelet.Scan(name, lines) {
		setting.Line += offset
		r.settings, whole = append(r.settings, setting), whole || !setting.Logged && setting.Kind != kubelet.Stray
	}
	if whole {
		r.gap(name, "it is too large to parse as a whole; split it")
	}
}

var structured = regexp.MustCompile(`^[\s{-]*["']?(?:apiVersion|kubelet\w*|chart)["']? *[:=]|\bhelm (?:install|upgrade) `)

func needsWhole(line string) bool {
	return slices.ContainsFunc([]string{"apiVersion", "kubelet", "karpenter"}, func(word string) bool { return strings.Contains(line, word) }) &&
		structured.MatchString(line)
}
