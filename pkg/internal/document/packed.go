package document

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/lenientyaml"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/numbered"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/shell"
)

const (
	minEncoded  = 24
	maxUnpacked = 1 << 20
	// minWrapped is less than the width at which programs wrap base64.
	minWrapped = 60
)

var (
	// bootstrapData matches what makes damaged or binary data worth a look.
	bootstrapData = regexp.MustCompile(`(?i)^(?:#!|#cloud-config|MIME-Version|Content-Type|<powershell>)|kubelet[^/\n]*[=:] ?["'-]|KubeletConfiguration`)
	// jsonText matches the string of an entry in JSON, from the end of its key.
	jsonText = regexp.MustCompile(`":\s*"(?:[^"\\]|\\.)*"`)
	// dataURL is how Ignition holds a file.
	dataURL = regexp.MustCompile(`\bdata:[\w/;=-]*,[^\s"']*%[^\s"']*`)
)

// Text returns the lines of a string, unpacked if it is base64.
func Text(value *lenientyaml.Node) []numbered.Line {
	if text, _ := unpack(value.Text()); text != "" { // What fails stays, for Packed to report.
		return numbered.Within(value.ValueLine(), text)
	}
	return value.Lines()
}

// unpacked returns the text that lines of base64 hold, or else the lines themselves.
func unpacked(lines []numbered.Line) []numbered.Line {
	if len(lines) > 0 && !strings.ContainsAny(lines[0].Text, " :#-") {
		if text, _ := unpack(numbered.Join(lines)); text != "" { // What fails stays, for Packed to report.
			return numbered.Within(lines[0].Number, text)
		}
	}
	return lines
}

// MayBePacked is whether Packed could find something in a line.
func MayBePacked(line string) bool {
	start, _ := base64Run(line)
	return start >= 0 || strings.Contains(line, "data:") || strings.Contains(line, `\n`)
}

// Packed returns the texts that stand amid plain text as base64, as data URLs, or as strings of JSON. One that cannot be read whole has an Err.
func Packed(lines []numbered.Line) []Part {
	var parts []Part
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		if !MayBePacked(line.Text) {
			continue
		}
		rest := shell.Uncomment(line.Text)
		if strings.Contains(rest, `\n`) {
			rest = jsonText.ReplaceAllStringFunc(rest, func(entry string) string {
				var text string
				if json.Unmarshal([]byte(entry[len(`":`):]), &text) != nil || !strings.Contains(text, "\n") {
					return entry
				}
				parts = append(parts, Part{Lines: numbered.Within(line.Number, text)})
				return ""
			})
		}
		for _, address := range dataURL.FindAllString(rest, -1) {
			_, escaped, _ := strings.Cut(address, ",")
			if text, err := url.PathUnescape(escaped); err == nil {
				parts = append(parts, Part{Lines: numbered.Within(line.Number, text)})
			}
		}
		for start, end := base64Run(rest); start >= 0; start, end = base64Run(rest) {
			encoded := rest[start:end]
			if rest = rest[end:]; rest == "" {
				more, taken := wrapped(lines[i+1:], len(encoded))
				encoded, i = encoded+more, i+taken
			}
			if text, err := unpack(encoded); err != nil {
				parts = append(parts, Part{Lines: []numbered.Line{line}, Err: fmt.Errorf("the base64 on line %d %w", line.Number, err)})
			} else if text != "" {
				parts = append(parts, Part{Lines: numbered.Within(line.Number, text)})
			}
		}
	}
	return parts
}

// wrapped returns the base64 that continues a line of it, and the number of lines that it takes.
func wrapped(lines []numbered.Line, width int) (string, int) {
	var more strings.Builder
	for taken, line := range lines {
		text := strings.TrimRight(strings.TrimSpace(line.Text), `"'`)
		if width < minWrapped || width%4 != 0 || len(text) > width || len(text) < width && len(text)%4 != 0 || text == "" ||
			strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf || !isBase64(byte(r)) && r != '=' }) {
			return more.String(), taken
		}
		if more.WriteString(text); len(text) < width || strings.HasSuffix(text, "=") {
			return more.String(), taken + 1
		}
	}
	return more.String(), len(lines)
}

// base64Run returns the first run of base64's characters, with its padding, that is long enough to hold a file. It starts at -1 if there is none.
func base64Run(text string) (start, end int) {
	for ; start < len(text); start = end + 1 {
		for end = start; end < len(text) && isBase64(text[end]); {
			end++
		}
		if end-start >= minEncoded {
			return start, len(text) - len(strings.TrimLeft(text[end:], "="))
		}
	}
	return -1, -1
}

func isBase64(c byte) bool {
	return c >= 'A' && c <= 'Z' || c >= 'a' && c <= 'z' || c >= '0' && c <= '9' || c == '+' || c == '/'
}

var errDamaged = errors.New("is damaged or cut short")

// unpack decodes base64 of text, gzipped or not. It returns neither text nor an error for anything else.
func unpack(encoded string) (string, error) {
	if encoded = strings.TrimSpace(encoded); len(encoded) < minEncoded || !isBase64(encoded[minEncoded-1]) {
		return "", nil
	}
	// YAML folds lines into spaces.
	data, damage := base64.StdEncoding.DecodeString(strings.ReplaceAll(encoded, " ", ""))
	if bytes.HasPrefix(data, []byte("\x1f\x8b\x08")) {
		zipped, err := gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = io.ReadAll(io.LimitReader(zipped, maxUnpacked+1))
		}
		if err != nil || damage != nil {
			return "", errDamaged
		} else if len(data) > maxUnpacked {
			return "", errors.New("unpacks to more than 1 MiB")
		}
	}
	if damage == nil && utf8.Valid(data) && !bytes.ContainsRune(data, 0) {
		return string(data), nil
	}
	// The zeros are those of UTF-16 or of an archive.
	text := strings.ToValidUTF8(strings.ReplaceAll(string(data), "\x00", ""), "")
	switch {
	case !bootstrapData.MatchString(text):
		return "", nil
	case damage != nil:
		return "", errDamaged
	}
	return text, nil
}
