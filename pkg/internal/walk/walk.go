// Package walk yields the texts in files, folders and archives, within limits.
package walk

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Walker walks once. Set its exported fields, then call Walk.
type Walker struct {
	Limits Limits
	Stdin  io.Reader
	// Visit gets each text, as Text gives it.
	Visit func(name string, text io.Reader) error
	// Skip hears of each file that is damaged, and of each that holds no readable text, unless that is the only input.
	Skip func(name string, why error)
	// Omit, if set, picks what to leave out of folders and archives. An omitted folder is not entered.
	Omit func(name string) bool
	// OuterLink, if set, hears of each link in an archive whose target is absolute or lies above the archive.
	OuterLink func(name string)

	files, texts    int
	bytes, unpacked int64
	firstSkip       string
	// fatal is the limit, cancellation or visitor's error that ends the walk. Other errors cost one file.
	fatal error
}

// These say why there is nothing to read.
var (
	ErrEmpty = errors.New("the file is empty")
	// ErrNotText is for a file that could hold no text in any form, such as a program or a device.
	ErrNotText      = errors.New("not text")
	ErrLinkedFolder = errors.New("it links to a folder, which was not followed")
	// ErrDamaged is for a text that is visited all the same.
	ErrDamaged = errors.New("part of it is binary data or zeros, not text")
	// ErrNoText is for a whole walk.
	ErrNoText = errors.New("found no text to read")
)

// BinaryError is the ErrNotText of a file that starts with binary data. Its head may show that it is a damaged text.
type BinaryError struct{ Head []byte }

func (*BinaryError) Error() string { return "binary data, " + ErrNotText.Error() }
func (*BinaryError) Unwrap() error { return ErrNotText }

// Walk visits each path in order. The path "-" is Stdin.
func (w *Walker) Walk(ctx context.Context, paths []string) error {
	// A mistyped path should not wait for a large one before it.
	for _, path := range paths {
		if _, err := os.Stat(path); path != "-" && err != nil {
			return fmt.Errorf("%s: %w", path, cause(err))
		}
	}
	for i, path := range paths {
		if slices.Contains(paths[:i], path) {
			continue
		}
		name, err := path, error(nil)
		if path == "-" {
			name, err = stdinName, w.stdin(ctx)
		} else {
			err = w.path(ctx, path)
		}
		switch {
		case w.fatal != nil:
			return w.fatal
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && (len(paths) == 1 || errors.Is(err, fs.ErrPermission)):
			return fmt.Errorf("%s: %w", name, cause(err))
		case err != nil:
			w.skip(name, err)
		}
	}
	switch {
	case w.texts > 0:
		return nil
	case w.firstSkip != "":
		return fmt.Errorf("%w: %s", ErrNoText, w.firstSkip)
	case len(paths) == 0:
		return errors.New("found no files to read")
	}
	return fmt.Errorf("%w: %s: it is empty: there are no files in it", ErrNoText, paths[0])
}

const stdinName = "stdin"

func (w *Walker) stdin(ctx context.Context) error {
	if w.Stdin == nil {
		return errors.New("there is no standard input")
	}
	if file, ok := w.Stdin.(*os.File); ok && !isRegular(file) {
		// A read from a terminal or a pipe cannot be cancelled, so it happens aside.
		from, to := io.Pipe()
		defer from.Close()
		defer context.AfterFunc(ctx, func() { to.CloseWithError(ctx.Err()) })()
		go func() {
			_, err := io.Copy(to, file)
			to.CloseWithError(err)
		}()
		return w.stream(ctx, stdinName, from, 0)
	}
	return w.stream(ctx, stdinName, w.Stdin, 0)
}

func isRegular(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

func (w *Walker) path(ctx context.Context, path string) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return w.file(ctx, path)
	}
	// The separator makes WalkDir follow a link that the user named. It follows none below that.
	return filepath.WalkDir(path+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			w.skip(name, err)
		case entry.IsDir() && (entry.Name() == ".git" || w.omits(name)):
			return fs.SkipDir
		case !entry.IsDir() && !isFinderData(filepath.ToSlash(name)) && !w.omits(name) && w.count(ctx, name):
			w.skip(name, w.entry(ctx, name))
		}
		return w.fatal
	})
}

func (w *Walker) omits(name string) bool { return w.Omit != nil && w.Omit(name) }

// entry reads a file that was found in a folder.
func (w *Walker) entry(ctx context.Context, name string) error {
	switch info, err := os.Stat(name); {
	case err != nil:
		return err
	case info.IsDir():
		return ErrLinkedFolder
	case !info.Mode().IsRegular():
		// Opening a pipe or a device could block for ever.
		return fmt.Errorf("a special file, %w", ErrNotText)
	}
	return w.file(ctx, name)
}

func (w *Walker) file(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && !w.fits(path, info.Size()) {
		return w.fatal
	}
	return w.stream(ctx, path, file, 0)
}

// headSize is how much of a file decides its kind.
const headSize = 8 << 10

// stream reads one file of any kind, which lies within depth archives.
func (w *Walker) stream(ctx context.Context, name string, source io.Reader, depth int) error {
	buffered := bufio.NewReaderSize(source, 8*headSize)
	head, err := buffered.Peek(headSize)
	if len(head) == 0 {
		if errors.Is(err, io.EOF) {
			return ErrEmpty
		}
		return err
	}
	// Peek has consumed any error, and not every reader repeats it.
	var content io.Reader = buffered
	if err != nil {
		content = io.MultiReader(io.LimitReader(buffered, int64(len(head))), failing{err})
	}
	if unpack := w.unpacker(head, source); unpack != nil {
		if depth >= w.Limits.Depth {
			w.fatal = fmt.Errorf("%s: archives are nested more than %d deep", name, w.Limits.Depth)
			return w.fatal
		}
		return unpack(ctx, name, content, depth+1)
	}
	if err := unsupported(head); err != nil {
		return err
	}
	// Reading from memory cannot fail.
	if start, _ := io.ReadAll(Text(bytes.NewReader(head))); isBinary(start) {
		return &BinaryError{Head: start}
	}
	metered := &meter{ctx: ctx, walker: w, name: name, source: content, total: &w.bytes}
	var seen controls
	w.texts++
	if err := w.Visit(name, textWith(&lenient{source: metered, walker: w, name: name}, &seen)); err != nil && w.fatal == nil {
		w.fatal = err
	}
	if seen.damage {
		w.skip(name, ErrDamaged)
	}
	return w.fatal
}

func (w *Walker) skip(name string, err error) {
	if err == nil || w.fatal != nil {
		return
	}
	why := cause(err)
	if w.firstSkip == "" {
		w.firstSkip = name + ": " + why.Error()
	}
	// Log bundles are full of empty files, and nothing is missed in them.
	if w.Skip != nil && !errors.Is(err, ErrEmpty) {
		w.Skip(name, why)
	}
}

// cause drops the operation and the path from a file system error.
func cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the archive is cut short")
	}
	return err
}

// lenient ends a damaged text early rather than losing what came before the damage.
type lenient struct {
	source io.Reader
	walker *Walker
	name   string
}

func (l *lenient) Read(p []byte) (int, error) {
	n, err := l.source.Read(p)
	if err != nil && !errors.Is(err, io.EOF) && l.walker.fatal == nil && l.walker.Skip != nil {
		l.walker.skip(l.name, fmt.Errorf("read only in part: %s", cause(err).Error()))
		err = io.EOF
	}
	return n, err
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }
