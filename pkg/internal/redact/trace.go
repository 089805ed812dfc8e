package redact

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// No pattern knows every secret that a script may pass to a command. So of a command that "set -x" traced,
// only the words that are known to be harmless stay.

// grammar says which further words of a command are harmless.
type grammar int

const (
	// opaque commands keep only what any command keeps: flag names, small numbers, system paths, and URLs' hosts.
	opaque grammar = iota
	// start is before the command's name, and assigned is after an assignment.
	start
	assigned
	// runner commands run another.
	runner
	network
	pull
	// verbs commands take verbs and the names of units or packages.
	verbs
	echo
	kubelet
	exit
)

var grammars = []struct {
	commands *regexp.Regexp
	grammar  grammar
}{
	{whole(`timeout|sudo|env|exec|eval|command|nohup|time|nice|sh|bash|logs_to_events|export|local|declare|readonly`), runner},
	{whole(`pull|fetch|_?retrycmd[a-z_]*(pull|oras)[a-z_]*`), pull},
	{whole(`curl|wget|nc|ncat|nslookup|dig|host|ping|oras|ctr|crictl|docker|nerdctl|images?|[a-z_]*retry[a-z_]*`), network},
	{whole(`systemctl|journalctl|modprobe|apt|apt-get|t?dnf|yum|kubeadm|nodeadm`), verbs},
	{whole(`echo`), echo},
	{whole(`kubelet`), kubelet},
	{whole(`exit`), exit},
}

func grammarOf(command string) grammar {
	command = path.Base(command)
	for _, g := range grammars {
		if g.commands.MatchString(command) {
			return g.grammar
		}
	}
	return opaque
}

const hostPattern = `(?:(?:[A-Za-z0-9-]+\.)+[a-z]+\.?|[0-9]+(?:\.[0-9]+){3}|[a-z0-9-]+:[0-9]{2,5})(?::[0-9]+)?`

var (
	// traceMark follows the start of a line, a log's prefix, or output that ended in no line feed.
	traceMark = regexp.MustCompile(`(?:^ *|^[a-z-]+: |\d:\d\d[\d.:+Z-]*,"?|\]:? |\d:\d\d[^ ]* (?:(?:[^ ]+ )?[^ ]+: )?|\})\++ `)
	// joinedLines is a trace of several lines, escaped or run together.
	joinedLines = regexp.MustCompile(`(?:\\n|#012| \++ .* )\++ `)
	// afterOutput is what follows the trace in the status of Azure's provisioning extension.
	afterOutput = regexp.MustCompile(`\\*", ?\\*"Error\\*":`)
	openQuote   = regexp.MustCompile(`^(?:[\w-]+\+?=)?(?:'[^']*'\\+')*'[^']*$`)
	innerQuote  = regexp.MustCompile(`'\\+''`)

	flagWithValue  = regexp.MustCompile(`^--?[a-z][a-z0-9-]*=`)
	flagName       = whole(`--[a-z][a-z0-9-]*|-[A-Za-z]|-[A-OQ-Za-oq-z][A-Za-z]{1,4}`)
	credentialFlag = whole(`-[beE]|-[A-Za-z]*[dFHpPuU]|--.*(?:pass|user|token|secret|key|cred|data|header|auth|code|cookie).*`)
	kubeletSetting = regexp.MustCompile(`(?i)^(?:[a-z_]*kubelet[a-z_]*(?:flags|args|labels)\+?|--kubelet-extra-args)=`)
	hostVariable   = regexp.MustCompile(`(?i)(?:server|server_name|host|endpoint|fqdn|record)=$`)

	constant    = whole(`[0-9]{0,5}|[0-9]{1,4}[smh]|v?[0-9]{1,3}(?:\.[0-9]{1,3}){1,3}|true|false|[\[\]!=]{1,2}|AKS\.CSE\.[A-Za-z.]+`)
	systemPath  = whole(`/(?:bin|boot|dev|etc|home|lib|mnt|opt|proc|root|run|sbin|sys|tmp|usr|var)(?:/[\w.@*-]*)*`)
	commandName = whole(`[\w./:-]+`)
	wrappedName = whole(`[a-z_][a-z_-]*|[\w./-]+\.sh`)
	unitName    = whole(`[A-Za-z0-9][\w@.:-]*`)
	hostName    = whole(hostPattern)
	imageName   = whole(hostPattern + `/[a-z0-9_./-]+(?::[\w.-]+)?(?:@sha256:[0-9a-f]+)?`)
	innerScript = whole(`'[^']* [^']*'`)
	prose       = whole(`[A-Za-z]+(?:[ ,.:;-]+(?:[A-Za-z][a-z]*|[A-Z]{2,5}|[0-9]{1,3}))+[.!]*`)

	scheme    = regexp.MustCompile(`^[a-z][a-z0-9+]*://`)
	authority = regexp.MustCompile(`^((?:[A-Za-z0-9.-]+|\[[0-9a-f:]+\])(?::[0-9]+)?)(?:[/?#]|$)`)
	// publicURL has a path that cannot hold a secret.
	publicURL = whole(`[^/]*(?:/|/v2/?|/healthz|/livez|/readyz|/version)?|` +
		`(?:(?:mcr|packages)\.microsoft\.com|packages\.aks\.azure\.com|acs-mirror\.azureedge\.net|[a-z]+\.k8s\.io|169\.254\.169\.254)/[\w./:+-]*`)
)

var failures = []string{"error", "fail", "unable", "cannot", "can't ", `can'\''t `, "could not", "timed out", "refused", "denied", "not found"}

func reportsFailure(text string) bool {
	text = fold(text)
	return slices.ContainsFunc(failures, func(word string) bool { return strings.Contains(text, word) })
}

// byTrace reduces a traced command. If a value that it drops goes on in the next line, rest says how to tell such lines.
func byTrace(line string) (reduced string, rest continuation) {
	at := commandStart(line)
	if at == 0 {
		return line, rest
	}
	prefix, command, suffix := line[:at], line[at:], ""
	// Where a whole log was pasted as one line, the commands cannot be told from their output.
	if isNoCommand(command) || hasEscapedBreak(prefix) || strings.Contains(command, "+ ") && joinedLines.MatchString(command) {
		return line, rest
	}
	if strings.Contains(command, `"Error`) {
		if end := afterOutput.FindStringIndex(command); end != nil {
			command, suffix = command[:end[0]], command[end[0]:]
		}
	}
	command, open := reduceCommand(command, start)
	if open && suffix == "" {
		rest = newContinuation(prefix)
	}
	return prefix + command + suffix, rest
}

// commandStart returns where the command of a traced line starts, or zero.
func commandStart(line string) int {
	first := strings.Index(line, "+ ")
	if first < 0 {
		return 0
	}
	if before := strings.TrimRight(line[:first], "+"); before == "" || strings.HasSuffix(before, "]: ") {
		return first + len("+ ")
	}
	if at := traceMark.FindStringIndex(line); at != nil {
		return at[1]
	}
	return 0
}

// isNoCommand is whether what follows a plus is an added line of a diff, or a line of a PowerShell error.
func isNoCommand(text string) bool {
	name, rest, _ := strings.Cut(text, " ")
	rest = strings.TrimLeft(rest, " ")
	return text != "" && (name == "" || name[0] == '-') ||
		!strings.Contains(name, "=") && (len(name) > 1 && strings.HasSuffix(name, ":") ||
			!strings.Contains(name, "'") && (strings.HasPrefix(rest, ": ") || strings.HasPrefix(rest, "= ")))
}

// shellWords splits a command at the spaces that are neither quoted nor escaped.
func shellWords(command string) (words []string) {
	from, quoted := 0, false
	for i := 0; i < len(command); i++ {
		switch c := command[i]; {
		case c == '\'':
			quoted = !quoted
		case quoted:
		case c == '\\':
			i = len(command) - len(strings.TrimLeft(command[i:], `\`))
		case c == ' ':
			if i > from {
				words = append(words, command[from:i])
			}
			from = i + 1
		}
	}
	if from < len(command) {
		words = append(words, command[from:])
	}
	return words
}

// reduceCommand also returns whether it dropped a last word whose quote is still open.
func reduceCommand(command string, g grammar) (reduced string, open bool) {
	words := shellWords(command)
	previous := ""
	for i, word := range words {
		words[i], g = reduceWord(word, previous, g)
		previous, open = word, i == len(words)-1 && words[i] != word && strings.Contains(word, "'") && openQuote.MatchString(word)
	}
	return strings.Join(words, " "), open
}

// reduceWord returns what stays of a word, and the grammar of the words after it.
func reduceWord(word, previous string, g grammar) (string, grammar) {
	bare := unquoteShell(word)
	switch {
	case g == exit, g == kubelet && strings.HasPrefix(bare, "-"):
		return word, g
	case bare == "", g != start && g != runner && isPlaceholder(word):
		return word, g
	case strings.Trim(word, "+") == "":
		return word, start
	case previous == "--kubelet-extra-args", isKubeletSetting(bare):
		return word, kubelet
	case (g == start || g == assigned || g == runner) && assignment(bare) != "":
		return reduceValue(assignment(bare), bare), assigned
	case g == start && (commandName.MatchString(bare) || constant.MatchString(bare)):
		return word, grammarOf(bare)
	case g == start:
		return unnamed.over(word), opaque
	case flagWithValue.MatchString(bare):
		return reduceValue(flagWithValue.FindString(bare), bare), g
	case g == runner && systemPath.MatchString(bare):
		return word, grammarOf(bare)
	case flagName.MatchString(bare), systemPath.MatchString(bare):
		return word, g
	case strings.HasPrefix(previous, "-") && credentialFlag.MatchString(previous) && !scheme.MatchString(bare):
		return sealFor(previous).over(bare), g
	}
	return reduceOperand(word, bare, g)
}

var shellQuotes = strings.NewReplacer(`'\''`, "'", "'", "")

func unquoteShell(word string) string {
	if !strings.Contains(word, "'") {
		return word
	}
	return shellQuotes.Replace(word)
}

// assignment returns the variable that a word sets, with its sign, or "".
func assignment(word string) string {
	end := skip(word, 0, alphanumeric|joiner)
	if name := word[:end]; end == 0 || is(name[0], digit) || strings.ContainsAny(name, "-.") {
		return ""
	}
	for _, sign := range []string{"=", "+="} {
		if strings.HasPrefix(word[end:], sign) {
			return word[:end+len(sign)]
		}
	}
	return ""
}

func isKubeletSetting(word string) bool {
	return (strings.Contains(word, "KUBELET") || strings.Contains(word, "ubelet")) && kubeletSetting.MatchString(word)
}

// sealFor returns the seal for the value of a variable or a flag.
func sealFor(name string) seal {
	if classify(strings.TrimRight(name, "+=")) != plainKey {
		return named
	}
	return unnamed
}

func reduceOperand(word, bare string, g grammar) (string, grammar) {
	host, _, _ := strings.Cut(bare, "/")
	switch {
	case constant.MatchString(bare):
		return word, g
	case scheme.MatchString(bare):
		return reduceURL(bare), g
	case g == runner && innerScript.MatchString(word):
		inner, _ := reduceCommand(bare, runner)
		return "'" + inner + "'", opaque
	case g == runner && wrappedName.MatchString(bare), (g == network || g == assigned) && wrappedName.MatchString(bare) && grammarOf(bare) != opaque:
		return word, grammarOf(bare)
	case g == verbs && unitName.MatchString(bare),
		(g == network || g == pull) && hostName.MatchString(bare),
		g == pull && imageName.MatchString(bare),
		g == echo && prose.MatchString(bare) && reportsFailure(bare):
		return word, g
	case g == network && hostName.MatchString(host):
		return reduceURL(bare), g
	case g == runner:
		return unnamed.over(bare), assigned
	}
	return unnamed.over(bare), g
}

// reduceValue reduces the value in a word that starts with name, which ends in "=".
func reduceValue(name, word string) string {
	switch value := word[len(name):]; {
	case constant.MatchString(value), systemPath.MatchString(value), strings.ContainsAny(value, ".:") && hostName.MatchString(value) && hostVariable.MatchString(name):
		return word
	case scheme.MatchString(value):
		return name + reduceURL(value)
	}
	return name + sealFor(name).over(word[len(name):])
}

func reduceURL(url string) string {
	out := scheme.FindString(url)
	rest := url[len(out):]
	if at := strings.LastIndex(rest, "@"); at >= 0 && !authority.MatchString(rest) {
		user, password, hasPassword := strings.Cut(rest[:at], ":")
		if out += unnamed.over(user); hasPassword {
			out += ":" + named.over(password)
		}
		out, rest = out+"@", rest[at+1:]
	}
	host := authority.FindStringSubmatch(rest)
	if host == nil {
		return unnamed.over(url)
	}
	located := rest
	if query := strings.IndexAny(rest, "?#"); query >= 0 {
		located = rest[:query]
	}
	switch {
	case !publicURL.MatchString(located):
		return out + host[0] + unnamed.over(rest[len(host[0]):])
	case located != rest:
		return out + located + "?" + unnamed.over(rest[len(located)+1:])
	}
	return out + rest
}

// continuation follows a quoted value of a traced command over the lines after its first.
type continuation struct {
	// linesLeft bounds the loss where the trace was cut before its closing quote.
	linesLeft int
	// tag ends the log's prefix, on the lines of the same writer.
	tag string
}

func newContinuation(prefix string) continuation {
	const mostLines = 100
	c := continuation{linesLeft: mostLines}
	switch prefix = strings.TrimRight(prefix, "+ "); {
	case strings.HasSuffix(prefix, ":"):
		c.tag = prefix[strings.LastIndex(prefix, " ")+1:]
	case strings.HasSuffix(prefix, "]"):
		c.tag = "]"
	}
	return c
}

// redact drops the line if it is part of the value. Scripts also keep a command's error in a variable, and that stays.
func (c *continuation) redact(line string) string {
	if c.linesLeft == 0 {
		return line
	}
	c.linesLeft--
	before, value, found := strings.Cut(line, c.tag)
	if !found {
		return line
	}
	if commandStart(line) > 0 {
		c.linesLeft = 0
		return line
	}
	if strings.Contains(value, "'") && strings.Count(innerQuote.ReplaceAllString(value, ""), "'")%2 == 1 {
		c.linesLeft = 0
	}
	if isPlaceholder(strings.TrimSpace(value)) || reportsFailure(value) {
		return line
	}
	return strings.TrimLeft(before+c.tag+" "+unnamed.over(strings.TrimSpace(value)), " ")
}
