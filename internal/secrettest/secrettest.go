// Package secrettest makes up secrets for tests, and finds what is left of them. It shares no code with the redactor.
package secrettest

import (
	"bytes"
	"encoding/base64"
	"encoding/csv"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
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
	{"enrolment of %s was rejected", asIs},
	{"%s", asIs},
	{"/var/lib/cloud/instance/scripts/part-001: line 14: %s: command not found", asIs},
	{"error: the server does not know %s.", asIs},
	{"agent link -k %s --port 443 failed", asIs},
	{"running [/opt/agent/setup --code=%s --region west]: exit status 1", asIs},
	{"Command '['agent', 'enrol', %s, 'now']' returned non-zero exit status 1.", inShell},
	{"SITE_CODE=%s", asIs},
	{"  enrolment: %s", asIs},
	{`level=error msg="cannot enrol" value=%s attempt=3`, inJSON},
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

// Shows is whether the indexed texts have a piece of a secret, as it is or in hexadecimal. Pieces that the innocent texts have do not count.
func (i Index) Shows(secret string, innocent Index) bool {
	bare := alphanumerics(secret, false)
	for at := 0; at+pieceLength <= len(bare); at++ {
		if piece := bare[at : at+pieceLength]; i[piece] && !innocent[piece] {
			return true
		}
	}
	spelt := hex.EncodeToString([]byte(secret))
	for at := 0; at+pieceLength <= len(spelt); at++ {
		if !i[spelt[at:at+pieceLength]] {
			return false
		}
	}
	return true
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
