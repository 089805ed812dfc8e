package evidence

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
)

// maxSavedJSON bounds a saved bundle once unpacked. It is above what Read can keep.
const maxSavedJSON = 128 << 20

// Save writes the bundle, redacted, as gzipped JSON. It leaves the bundle as it is.
func (b *Bundle) Save(w io.Writer, spare ...Pattern) error { return b.Redacted(spare...).encode(w) }

// RedactSaved redacts a saved bundle again, and shrinks it if it must. It returns the same bytes if there is nothing to mask, or they cannot be read.
func RedactSaved(saved []byte, maxSavedBytes int, keep Keep) []byte {
	b, err := load(bytes.NewReader(saved))
	if err != nil || reflect.DeepEqual(b, b.Redacted(keep.Spare...)) {
		return saved
	}
	var again bytes.Buffer
	// What was decoded can be encoded, and a buffer takes every write.
	_ = b.Shrink(maxSavedBytes, keep).encode(&again)
	return again.Bytes()
}

func (b *Bundle) encode(w io.Writer) error {
	packed := gzip.NewWriter(w)
	encoder := json.NewEncoder(packed)
	encoder.SetEscapeHTML(false)
	if err := errors.Join(encoder.Encode(b), packed.Close()); err != nil {
		return fmt.Errorf("saving the bundle: %w", err)
	}
	return nil
}

// Load reads a saved bundle, gzipped or not, and redacts it again.
func Load(r io.Reader, spare ...Pattern) (*Bundle, error) {
	b, err := load(r)
	if err == nil {
		b.Redact(spare...)
	}
	return b, err
}

// load and decode leave it to their caller to redact.
func load(r io.Reader) (*Bundle, error) {
	buffered := bufio.NewReader(r)
	if magic, _ := buffered.Peek(2); string(magic) != "\x1f\x8b" {
		return decode(buffered)
	}
	unpacked, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, fmt.Errorf("the saved bundle is damaged: %w", err)
	}
	return decode(unpacked)
}

func decode(r io.Reader) (*Bundle, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxSavedJSON+1))
	if err != nil {
		return nil, fmt.Errorf("reading the saved bundle: %w", err)
	}
	if len(data) > maxSavedJSON {
		return nil, fmt.Errorf("the saved bundle is past the size limit of %d MiB, unpacked", maxSavedJSON>>20)
	}
	// Each object costs far more memory than its two braces.
	const maxObjects = 2_000_000
	if bytes.Count(data, []byte("{")) > maxObjects {
		return nil, fmt.Errorf("the saved bundle is past the limit of %d entries", maxObjects)
	}
	// A newer format may not fit these types, so its version is looked at before the error.
	var b Bundle
	err = json.Unmarshal(data, &b)
	switch {
	case b.FormatVersion > FormatVersion:
		return nil, fmt.Errorf("the bundle is in format %d, and this release reads up to format %d: upgrade nodeclaim-doctor", b.FormatVersion, FormatVersion)
	case err != nil:
		return nil, fmt.Errorf("the saved bundle is damaged: %w", err)
	case b.FormatVersion < 1:
		return nil, errors.New("not a saved bundle: it has no formatVersion")
	}
	return &b, nil
}

var (
	// A tool that sorts keys may have moved formatVersion from the front.
	savedStart   = regexp.MustCompile(`^\s*\{\s*"(?:formatVersion|collectedAt|events|files)"\s*:`)
	savedVersion = regexp.MustCompile(`"formatVersion"\s*:\s*\d+\s*[,}]`)
)

func isSaved(head []byte) bool {
	return savedStart.Match(head[:min(len(head), 256)]) && savedVersion.Match(head)
}
