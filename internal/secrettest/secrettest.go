// Package secrettest makes up secrets for tests, and finds what is left of them. It shares no code with the redactor.
package secrettest

import (
	"bytes"
	"encoding/base64"
	"encoding/csv"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
)

const (
	small       = "abcdefghijklmnopqrstuvwxyz"
	capitals    = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits      = "0123456789"
	punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
)

// Shape is one way of making a secret.
type Shape struct {
	Name string
	// Make returns a secret of about so many characters.
	Make func(random *rand.Rand, length int) string
}

// Shapes are those that key and password generators use.
var Shapes = []Shape{
	{"base64", encoded(base64.StdEncoding)},
	{"base64url", encoded(base64.RawURLEncoding)},
	{"hex", drawn("0123456789abcdef")},
	{"uuid", func(random *rand.Rand, _ int) string {
		h := drawn("0123456789abcdef")(random, 31)
		return fmt.Sprintf("%s-%s-4%s-%s-%s", h[:8], h[8:12], h[12:15], h[15:19], h[19:])
	}},
	{"lower-case", drawn(small)},
	{"lower-case and digits", drawn(small + digits)},
	{"capitals and digits", drawn(capitals + digits)},
	{"letters and digits", drawn(small + capitals + digits)},
	{"password", drawn(small + capitals + digits + "!@#$%^&*-_+=?")},
	{"any punctuation", drawn(small + capitals + digits + punctuation)},
}

func drawn(alphabet string) func(*rand.Rand, int) string {
	return func(random *rand.Rand, length int) string {
		secret := make([]byte, length)
		for i := range secret {
			secret[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(secret)
	}
}

func encoded(encoding *base64.Encoding) func(*rand.Rand, int) string {
	return func(random *rand.Rand, length int) string {
		key := make([]byte, length*3/4)
		for i := range key {
			key[i] = byte(random.Uint32())
		}
		return encoding.EncodeToString(key)
	}
}

// New returns a secret of any shape, of 8 to 64 characters.
func New(random *rand.Rand) string {
	return Shapes[random.IntN(len(Shapes))].Make(random, 8+random.IntN(57))
}

// Place is a line in which a program prints a secret.
type Place struct {
	// Format has one %s, for the secret as Quote gives it.
	Format string
	Quote  func(secret string) string
}

// Line returns the line with the secret in it.
func (p Place) Line(secret string) string { return fmt.Sprintf(p.Format, p.Quote(secret)) }

// Untold are places where no name tells of the secret: as a word, an argument, a value and a part of a URL.
var Untold = []Place{
	{"registration of %s was rejected", asIs},
	{"%s", asIs},
	{"/var/lib/cloud/instance/scripts/part-001: line 14: %s: command not found", asIs},
	{"error: the server does not know %s.", asIs},
	{"agent link -k %s --port 443 failed", asIs},
	{"running [/opt/agent/setup --code=%s --region west]: exit status 1", asIs},
	{"Command '['agent', 'enrol', %s, 'now']' returned non-zero exit status 1.", inShell},
	{"SITE_CODE=%s", asIs},
	{"  registration: %s", asIs},
	{`level=error msg="cannot register" value=%s attempt=3`, inJSON},
	{`{"site":"west","value":%s,"tries":3}`, inJSON},
	{"3,west,%s,failed", inCSV},
	{"GET https://agents.example.com/v1/enrol/%s/status failed with 403", url.PathEscape},
	{"GET https://agents.example.com/enrol?site=west&k=%s&v=2 failed with 403", url.QueryEscape},
	{"Looking in indexes: https://%s@pypi.example.com/simple", url.QueryEscape},
}

// Told are places where a name or a trace tells of the secret.
var Told = []Place{
	{"+ /opt/agent/enrol %s", inShell},
	{"+ SITE_CODE=%s", inShell},
	{"login failed: password=%s", asIs},
	{`{"clientSecret":%s}`, inJSON},
	{"proxyconnect to http://egress:%s@proxy.example.com:3128 failed", url.QueryEscape},
}

func asIs(secret string) string { return secret }

func inShell(secret string) string { return "'" + strings.ReplaceAll(secret, "'", `'\''`) + "'" }

func inJSON(secret string) string {
	quoted, _ := json.Marshal(secret)
	return string(quoted)
}

func inCSV(secret string) string {
	var out bytes.Buffer
	_ = csv.NewWriter(&out).WriteAll([][]string{{secret}})
	return strings.TrimSuffix(out.String(), "\n")
}

// pieceLength is how many letters and digits in a row give a secret away.
const pieceLength = 6

// Index holds every stretch of letters and digits in a text. It ignores punctuation, so that no quoting hides a secret from it.
type Index map[string]bool

// NewIndex indexes texts, with their percent and JSON escapes left out.
func NewIndex(texts ...string) Index {
	index := Index{}
	for _, text := range texts {
		for _, bare := range []string{alphanumerics(text, false), alphanumerics(text, true)} {
			for at := 0; at+pieceLength <= len(bare); at++ {
				index[bare[at:at+pieceLength]] = true
			}
		}
	}
	return index
}

// Shows is whether the indexed texts have a piece of a secret, or all of it, as it is or in hexadecimal.
// A piece does not count if the innocent texts have it, or if it could be part of a time.
func (i Index) Shows(secret string, innocent Index) bool {
	bare := alphanumerics(secret, false)
	for at := 0; at+pieceLength <= len(bare); at++ {
		if piece := bare[at : at+pieceLength]; i[piece] && !innocent[piece] && len(strings.Trim(piece, digits)) > 1 {
			return true
		}
	}
	return len(bare) > pieceLength && i.holds(bare) || i.holds(hex.EncodeToString([]byte(secret)))
}

func (i Index) holds(bare string) bool {
	for at := 0; at+pieceLength <= len(bare); at++ {
		if !i[bare[at:at+pieceLength]] {
			return false
		}
	}
	return true
}

// Planted is a secret in its line.
type Planted struct {
	Secret, Line string
	// Told is whether a name or a trace tells of the secret.
	Told bool
}

// Plant returns n new secrets, each in a line of its own.
func Plant(random *rand.Rand, n int) []Planted {
	places := slices.Concat(Untold, Told)
	planted := make([]Planted, n)
	for i := range planted {
		secret, at := New(random), random.IntN(len(places))
		planted[i] = Planted{Secret: secret, Line: places[at].Line(secret), Told: at >= len(Untold)}
	}
	return planted
}

// Blank returns the lines of all places, with no secret in them.
func Blank() (lines []string) {
	for _, place := range slices.Concat(Untold, Told) {
		lines = append(lines, place.Line(""))
	}
	return lines
}

// Tally counts the secrets that passed. It holds them to what docs/trust.md says.
type Tally struct {
	tried  int
	passed []string
	faults []string
}

// Count looks for secrets in what was written.
func (t *Tally) Count(where string, planted []Planted, written, innocent Index) {
	for _, p := range planted {
		if t.tried++; !written.Shows(p.Secret, innocent) {
			continue
		}
		t.passed = append(t.passed, fmt.Sprintf("%s: %s", where, p.Line))
		if p.Told || !isNumberOrWord(p.Secret) {
			t.faults = append(t.faults, fmt.Sprintf("%s: %s", where, p.Line))
		}
	}
}

// isNumberOrWord is for what a generator makes now and then, and nothing can tell from a log's own numbers and words.
func isNumberOrWord(secret string) bool {
	const longest = 15
	return len(secret) <= longest && (strings.Trim(secret, digits) == "" || strings.Trim(secret, small) == "")
}

// Err is nil if no secret passed, but for at most one in a thousand that is a short number or word, and that no name told of.
func (t *Tally) Err() error {
	switch {
	case len(t.faults) > 0:
		return fmt.Errorf("these secrets passed:\n%s", strings.Join(t.faults, "\n"))
	case t.tried == 0 || 1000*len(t.passed) > t.tried:
		return errors.New(t.String())
	}
	return nil
}

func (t *Tally) String() string {
	return fmt.Sprintf("%d of %d secrets passed, whole or in part\n%s", len(t.passed), t.tried, strings.Join(t.passed, "\n"))
}

func alphanumerics(text string, escaped bool) string {
	var bare []byte
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case escaped && c == '%':
			at += len("2F")
		case escaped && strings.HasPrefix(text[at:], `\u00`):
			at += len("u0026")
		case c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z':
			bare = append(bare, c)
		}
	}
	return string(bare)
}
