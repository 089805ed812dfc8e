package walk

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/clip"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/redact"
)

// maxWindow is the most memory that the zstd program itself gives a stream, unless it is told otherwise.
const maxWindow = 128 << 20

// unpackFunc reads an archive. Nothing is ever written to disk, so a member's name is only a label.
type unpackFunc func(ctx context.Context, name string, content io.Reader, depth int) error

// unpacker returns what reads the archive that starts with head, or nil when it is none.
func (w *Walker) unpacker(head []byte, source io.Reader) unpackFunc {
	const tarMagicOffset = 257
	switch {
	case hasAt(head, 0, "\x1f\x8b"):
		return w.decompressor(func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) })
	case hasAt(head, 0, "BZh") && hasAt(head, 4, "1AY&SY"):
		return w.decompressor(func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil })
	case hasAt(head, 0, "\xfd7zXZ\x00"):
		// The library reads a byte at a time.
		return w.decompressor(func(r io.Reader) (io.Reader, error) { return xz.NewReader(bufio.NewReader(r)) })
	// pzstd starts with a frame that readers skip.
	case hasAt(head, 0, "\x28\xb5\x2f\xfd"), hasAt(head, 0, "\x50\x2a\x4d\x18"):
		// With a concurrency of one it starts no goroutine, and so needs no Close.
		return w.decompressor(func(r io.Reader) (io.Reader, error) {
			return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		})
	case hasAt(head, tarMagicOffset, "ustar\x00"), hasAt(head, tarMagicOffset, "ustar  \x00"):
		return w.tar
	case hasAt(head, 0, "PK\x03\x04"), hasAt(head, 0, "PK\x05\x06"):
		return func(ctx context.Context, name string, content io.Reader, depth int) error {
			whole, size, err := w.randomAccess(name, source, content)
			if err != nil {
				return err
			}
			return w.zip(ctx, name, whole, size, depth)
		}
	}
	return nil
}

// unsupported explains the binary formats that people are likely to bring.
func unsupported(head []byte) error {
	for _, format := range []struct{ magic, advice string }{
		{"LPKSHHRH", "a binary journal file; export it with: journalctl --file FILE -o short-iso-precise > journal.log"},
		{"ElfFile\x00", "a binary Windows event log; export it with: wevtutil qe FILE /lf:true /f:text > events.txt"},
		{"7z\xbc\xaf\x27\x1c", "binary data packed with 7-Zip; unpack it first"},
	} {
		if hasAt(head, 0, format.magic) {
			return errors.New(format.advice)
		}
	}
	if hasAt(head, 0, "%PDF-") {
		return fmt.Errorf("a binary PDF document, %w", ErrNotText)
	}
	return nil
}

func hasAt(head []byte, offset int, magic string) bool {
	return len(head) >= offset && bytes.HasPrefix(head[offset:], []byte(magic))
}

func (w *Walker) decompressor(open func(io.Reader) (io.Reader, error)) unpackFunc {
	return func(ctx context.Context, name string, content io.Reader, depth int) error {
		var packed, unpacked int64
		inner, err := open(&meter{ctx: ctx, walker: w, name: name, source: content, total: &packed})
		if err != nil {
			return err
		}
		inner = &meter{ctx: ctx, walker: w, name: name, source: inner, total: &unpacked, packed: &packed}
		return w.stream(ctx, name, &meter{ctx: ctx, walker: w, name: name, source: inner, total: &w.unpacked}, depth)
	}
}

func (w *Walker) tar(ctx context.Context, name string, content io.Reader, depth int) error {
	archive := tar.NewReader(content)
	before := w.texts
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return w.fatal
		case err != nil && w.texts > before:
			w.skip(name, err)
			return w.fatal
		case err != nil:
			return err
		case header.Typeflag == tar.TypeDir:
			continue
		}
		member := memberName(name, header.Name)
		if !w.count(ctx, member) || !w.fits(member, header.Size) {
			return w.fatal
		}
		if header.Typeflag == tar.TypeSymlink {
			w.link(member, header.Name, header.Linkname)
		}
		if header.FileInfo().Mode().IsRegular() && header.Size > 0 && !isFinderData(header.Name) && !w.omits(member) {
			w.skip(member, w.stream(ctx, member, archive, depth))
		}
	}
}

// randomAccess gives the whole of a zip archive, whose index is at its end.
func (w *Walker) randomAccess(name string, source, content io.Reader) (io.ReaderAt, int64, error) {
	if file, ok := source.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file, info.Size(), nil
		}
	}
	data, err := io.ReadAll(io.LimitReader(content, w.Limits.BufferedZip+1))
	if int64(len(data)) > w.Limits.BufferedZip {
		w.fatal = fmt.Errorf("%s: a zip archive in a pipe or in another archive is past the size limit of %s; save it as a file of its own", name, formatSize(w.Limits.BufferedZip))
		err = w.fatal
	}
	return bytes.NewReader(data), int64(len(data)), err
}

func (w *Walker) zip(ctx context.Context, name string, whole io.ReaderAt, size int64, depth int) error {
	archive, err := zip.NewReader(whole, size)
	if err != nil {
		return fmt.Errorf("the archive is damaged or cut short: %w", err)
	}
	// The index is enough to refuse an archive, since the zip reader holds each member to its stated size.
	var members []*zip.File
	var unpacked int64
	for _, file := range archive.File {
		if file.Mode().IsDir() {
			continue
		}
		stated := int64(file.UncompressedSize64)
		unpacked += stated
		if !w.count(ctx, name) || !w.fits(name, stated) || !w.fits(name, unpacked) || !w.plausible(name, size, unpacked) {
			return w.fatal
		}
		if file.Mode()&fs.ModeSymlink != 0 && w.OuterLink != nil {
			w.link(memberName(name, file.Name), file.Name, zipLinkTarget(file))
		}
		if file.Mode().IsRegular() && !isFinderData(file.Name) && !w.omits(memberName(name, file.Name)) {
			members = append(members, file)
		}
	}
	for _, file := range members {
		member := memberName(name, file.Name)
		if w.skip(member, w.zipMember(ctx, member, file, depth)); w.fatal != nil {
			break
		}
	}
	return w.fatal
}

func (w *Walker) zipMember(ctx context.Context, name string, file *zip.File, depth int) error {
	const encrypted = 1
	if file.Flags&encrypted != 0 {
		return errors.New("it is encrypted; unpack it first")
	}
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return w.stream(ctx, name, &meter{ctx: ctx, walker: w, name: name, source: content, total: &w.unpacked}, depth)
}

func (w *Walker) link(name, member, target string) {
	if w.OuterLink != nil && (path.IsAbs(target) || !fs.ValidPath(path.Join(path.Dir(member), target))) && !w.omits(name) {
		w.OuterLink(name)
	}
}

// zipLinkTarget returns "/" for a target that cannot be read.
func zipLinkTarget(file *zip.File) string {
	content, err := file.Open()
	if err != nil {
		return "/"
	}
	defer content.Close()
	target, err := io.ReadAll(io.LimitReader(content, 4<<10))
	if err != nil {
		return "/"
	}
	return string(target)
}

func memberName(archive, member string) string {
	const maxLength = 512
	member = path.Clean("/" + strings.ReplaceAll(member, `\`, "/"))
	// The name may be printed in an error.
	return archive + redact.StripControls(clip.Head(member, maxLength))
}

// isFinderData is whether a member is the metadata that macOS adds to folders and archives.
func isFinderData(name string) bool {
	base := path.Base(name)
	return strings.HasPrefix(base, "._") || base == ".DS_Store"
}
