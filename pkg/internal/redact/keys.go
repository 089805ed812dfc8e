package redact

import (
	"regexp"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/redact/internal/language"
)

// keyKind is what a key's name says of its value.
type keyKind int

const (
	plainKey keyKind = iota
	// settingKey is a common word too, and is secret only where it is plainly assigned.
	settingKey
	// tokenKey holds one word.
	tokenKey
	// passwordKey holds any text.
	passwordKey
)

var keySuffixes = []struct {
	kind     keyKind
	suffixes []string
}{
	{passwordKey, []string{"password", "passwd", "passphrase", "connectionstring"}},
	{tokenKey, []string{
		"token", "secret", "secretkey", "accesskey", "accountkey", "apikey", "privatekey", "keydata", "certificatekey",
		"encryptionkey", "amzsignature", "accesssignature", "amzcredential", "activationcode", "clientassertion",
		"principalfilecontent", "clientcontent", "protectedsettings", "secretstring", "authkey", "licensekey",
		"subscriptionkey", "activationkey", "sharedkey", "secretid",
	}},
}

func classify(key string) keyKind {
	var buffer [32]byte
	name := buffer[:0]
	for _, c := range []byte(key[max(0, len(key)-len(buffer)):]) {
		if is(c, alphanumeric) {
			name = append(name, c|0x20)
		}
	}
	switch string(name) {
	case "sig":
		return tokenKey
	case "nopasswd":
		return plainKey
	}
	for _, group := range keySuffixes {
		for _, suffix := range group.suffixes {
			if len(name) >= len(suffix) && name[len(name)-1] == suffix[len(suffix)-1] && string(name[len(name)-len(suffix):]) == suffix {
				return group.kind
			}
		}
	}
	switch last := key[strings.LastIndexAny(key, "_-.")+1:]; last {
	case "pass", "PASS", "pwd", "Pwd", "PWD", "pw", "PW", "creds", "CREDS", "CREDENTIALS", "PAT":
		return settingKey
	case "KEY":
		if last != key {
			return settingKey
		}
	}
	return plainKey
}

// byKey removes the values of secret keys, in environment, flag, query, JSON, YAML and TOML form.
func byKey(line string) string {
	var out strings.Builder
	done := 0
	for at := 0; at < len(line); {
		if !is(line[at], alphanumeric|joiner) {
			at++
			continue
		}
		start := at
		at = skip(line, at, alphanumeric|joiner)
		before, key := line[:start], line[start:at]
		if strings.HasSuffix(before, `\`) && strings.HasPrefix(key, "u0026") {
			// Go's JSON escapes the ampersand of a query.
			before, key = "&", key[len("u0026"):]
		}
		if len(key) < 2 || !mayBeKey(key, line[at:]) {
			continue
		}
		if kind := classify(key); kind != plainKey {
			if from, to := (entry{kind, before, key, line[at:]}).nearSecret(); from < to {
				out.WriteString(line[done:at+from] + named.over(line[at+from:at+to]))
				at += to
				done = at
			}
		}
	}
	if done == 0 {
		return line
	}
	return out.String() + line[done:]
}

// mayBeKey spares the words of a sentence the search for a telling name.
func mayBeKey(word, after string) bool {
	for i := range len(after) {
		switch after[i] {
		case ' ', '\t':
		case '=', ':', '"', '\'', '\\':
			return is(word[len(word)-1], letter)
		default:
			return word[0] == '-' || word == "password"
		}
	}
	return false
}

// entry is a secret key with the text around it.
type entry struct {
	kind               keyKind
	before, key, after string
}

var (
	separator = regexp.MustCompile(`^(\\*"\\*"|\\*["'])?([ \t]*(?::=|=>|[:=])[ \t]*|[ \t]+)(\[?\\*["'])?`)
	// notSecret values are no secret whatever their key: switches, placeholders, and what is already redacted.
	notSecret = regexp.MustCompile(`^(?:(?i:true|false|null|nil|none|msi|<[\w -]*>|\*+|\$\{?[A-Z_]+\}?)(?:$|[,;)}\]]|:(?:Prefer)?No(?:Schedule|Execute))|[|>][-+0-9]*$|[{\[]$|\{\}|\[\],?$|(?:[a-z0-9]{6}\.|k8s-aws-v1\.|-----BEGIN[A-Z ]*-----)?` +
		`\[REDACTED[^\]]*\](?:$|[,;.)}\]]|-----END)|-----BEGIN(?:[A-Z ]*-----)?$)`)
	// complaint starts an error message.
	complaint   = regexp.MustCompile(`^(?i:not?|failed|failure|error|unauthorized|forbidden|invalid|cannot|can't|could|couldn't|unable|expired|missing|empty|unknown|required|denied|permission|timeout|timed|context|command|authentication|open|the|eof)(?:$|[\s:,.;])`)
	objectName  = regexp.MustCompile(`^[a-z][a-z-]*/[a-z][a-z0-9.-]*$`)
	whereabouts = regexp.MustCompile(`^(?:https?://|/(?:etc|var|run|opt|home|root|tmp|usr)/|AADSTS\d|[\w.-]+(?:\.[a-z]+)+(?::\d+)?:?$|\S+:$)`)
)

// nearSecret looks far ahead only for a long secret, so that a line of many keys takes linear time.
func (e entry) nearSecret() (from, to int) {
	const near, margin = 256, 32
	window := e
	window.after = e.after[:min(len(e.after), near)]
	if from, to = window.secret(); to < near-margin {
		return from, to
	}
	return e.secret()
}

// secret returns the bounds in e.after of the value to remove. They are equal when there is none.
func (e entry) secret() (from, to int) {
	m := separator.FindStringSubmatch(e.after)
	if m == nil {
		return 0, 0
	}
	keyQuote, sign, quote := m[1], strings.TrimSpace(m[2]), strings.TrimPrefix(m[3], "[")
	from = len(m[0])
	// CSV doubles each quote.
	if inner, ok := strings.CutPrefix(e.after[from:], quote); ok && quote != "" && inner != "" && (keyQuote == quote+quote || is(inner[0], alphanumeric)) {
		from += len(quote)
	}
	rest := e.after[from:]
	isFlag := strings.HasPrefix(e.key, "-") && len(e.key) > 2
	spaced := sign == "" || strings.TrimRight(m[2], " \t") != m[2]
	switch {
	// A netrc file and a sentence put nothing between the two.
	case sign == "" && e.key == "password" && keyQuote == "" && quote == "":
		if end := wordEnd(rest, e.before); end >= shortestKnown && all(rest[:end], alphanumeric) && !isCommonWord(rest[:end]) {
			return from, from + end
		}
		return 0, 0
	case sign == "" && (!isFlag || keyQuote != "" || strings.HasPrefix(rest, "-")):
		return 0, 0
	case m[2] == "= " || isFlag && sign == ":":
		// An empty variable, or a message about a flag.
		if quote == "" {
			return 0, 0
		}
	}

	value := rest[:wordEnd(rest, e.before)]
	if quote != "" {
		value = rest[:quotedEnd(rest, quote)]
	}
	switch {
	case value == "" || notSecret.MatchString(value) || strings.EqualFold(e.key, "secret") && objectName.MatchString(value):
		return 0, 0
	case e.kind == settingKey:
		if sign == ":" && keyQuote == "" && (!strings.Contains(e.key, "_") || isCommonWord(value)) || systemPath.MatchString(value) {
			return 0, 0
		}
	case sign == ":" && keyQuote == "" && spaced:
		return from, from + e.afterColon(rest, value, quote != "")
	case sign == ":" && quote == "" && !looksRandom(value) && !all(strings.TrimRight(value, ",}"), digit):
		// Go prints a struct as Password:text, but a quoted name before a colon is prose.
		if keyQuote != "" || !strings.HasSuffix(e.before, "{") && e.kind != passwordKey {
			return 0, 0
		}
	case sign == ":" && quote == "" && keyQuote != "" && whereabouts.MatchString(value):
		return 0, 0
	case sign == "" && quote == "" && (complaint.MatchString(value) || e.kind == tokenKey && isCommonWord(value)):
		return 0, 0
	case sign == "=" && quote == "" && e.kind == passwordKey && strings.TrimSpace(e.before) == "":
		// An environment file's value runs to the end of its line, unless more variables follow.
		if whole := rest[:lineEnd(rest)]; !strings.Contains(whole[min(len(value), len(whole)):], "=") && len(whole) > len(value) {
			value = whole
		}
	}
	return from, from + len(value)
}

// afterColon returns the length of the secret in "key: rest", which is YAML as often as it is an error message.
func (e entry) afterColon(rest, value string, quoted bool) int {
	lead := strings.TrimRight(e.before, " \t")
	startsEntry := lead == "" || strings.ContainsRune("-{,+#>\"'", rune(lead[len(lead)-1])) || strings.HasSuffix(lead, "]:")
	compound := strings.ContainsAny(e.key[1:], "_-ABCDEFGHIJKLMNOPQRSTUVWXYZ") && !strings.HasSuffix(lead, "/")
	whole := strings.TrimRight(rest[:lineEnd(rest)], " \t")
	switch {
	case complaint.MatchString(rest):
		return 0
	case quoted && (startsEntry || compound || e.kind == passwordKey):
		return len(value)
	case !quoted && startsEntry && e.kind == passwordKey:
		return len(whole)
	case whereabouts.MatchString(value):
		return 0
	case looksRandom(value), all(value, lower) && !isCommonWord(value) && (compound || e.kind == passwordKey), whole == value && (startsEntry || compound || e.kind == passwordKey):
		return len(value)
	}
	return 0
}

// wordEnd returns where an unquoted value ends.
func wordEnd(text, before string) int {
	inQuery := strings.HasSuffix(before, "?") || strings.HasSuffix(before, "&") || strings.HasSuffix(before, "&amp;")
	for i := range len(text) {
		switch c := text[i]; {
		case c == ' ', c == '\t', inQuery && strings.IndexByte("&<\\\"'`", c) >= 0,
			c == '\\' && startsEscape(text[i:]) && (strings.Contains(before[max(0, len(before)-farthestQuote):], `"`) || closes(text[i:])),
			strings.IndexByte("\"'`", c) >= 0 && closes(text[i:]):
			return i
		}
	}
	return len(text)
}

func closes(text string) bool { return closing.MatchString(text[:min(len(text), 64)]) }

// farthestQuote is how far back a quote is looked for, which shows that a backslash begins an escape.
const farthestQuote = 200

// closing is a quote that ends the text around a value. Any other is part of a password.
var closing = regexp.MustCompile(`^\\*["'` + "`" + `][\\"')\]}>,.:;]{0,16}(?:$|\s|\\[nr])|^\\*["'][)\]}]{0,8}, ?\\*["'{]|^\\{1,16}$`)

// lineEnd returns where a line that may be escaped inside another ends.
func lineEnd(text string) int {
	for i := range len(text) {
		if text[i] == '\\' && startsEscape(text[i:]) {
			return i
		}
	}
	return len(text)
}

func startsEscape(text string) bool {
	rest := strings.TrimLeft(text[:min(len(text), 17)], `\`)
	return rest == "" || rest[0] == 'n' || rest[0] == 'r' || rest[0] == '"'
}

// quotedEnd returns where the value opened by quote ends. Each level of escaping doubles
// the backslashes before a quote and adds one, which tells a closing quote from an inner one.
func quotedEnd(text, quote string) int {
	depth := len(quote) - 1
	run := 0
	for i := range len(text) {
		switch {
		case text[i] == '\\':
			run++
			continue
		case text[i] != quote[depth]:
		case run%(2*depth+2) == depth:
			return i - depth
		case run < depth:
			return i - run
		}
		run = 0
	}
	return len(text)
}

func isCommonWord(word string) bool { return language.Load().Knows(fold(word)) }

// looksRandom is whether a word is no word of an error message. After a telling name, that is enough.
func looksRandom(word string) bool {
	set := classesOf(word)
	return len(word) >= 6 && !strings.ContainsAny(word, " \t") && (set&digit != 0 && set&letter != 0 || strings.ContainsAny(word, "~+=!#$%^*"))
}
