package redact

import (
	"regexp"
	"slices"
	"strings"
)

// contexts are the places, other than after a key, where even a plain word is a secret. It is each pattern's one group.
// The hints spare most lines the pattern.
var contexts = []struct {
	hints   []string
	pattern *regexp.Regexp
}{
	{[]string{"uthorization", "UTHORIZATION"}, regexp.MustCompile(`(?i)authorization\\*["']*\s*[:=]\s*\[?\\*["']*(?:bearer|basic|token|negotiate|sharedkey|apikey) +([^\s"'\\]+)`)},
	// A password with a slash in it is no valid URL, but people write it. Digits alone are a port.
	{[]string{"@"}, regexp.MustCompile(`://[^\s:/@"'\\\[]+:(\d*[^\s\d/"\\@$][^\s/"\\]*/[^\s"\\@]*)@`)},
	{[]string{"@"}, regexp.MustCompile(`:(?:\\*/){2}[^\s:/@"'\\]*:((?:[^\s/"\\]|\\+u00)+)@`)},
	{[]string{"@"}, regexp.MustCompile(`://([\w%.~+=-]{12,})@`)},
	{[]string{"%40"}, regexp.MustCompile(`(?i)%3A%2F%2F[\w.-]*%3A([\w.%~-]+)%40`)},
	{[]string{"@"}, regexp.MustCompile(`(?i)(?:proxy(?:_urls?)?| -x)\\*["']?[= :]+\\*["']?[\w.-]+:([^\s/"\\]+)@`)},
	{[]string{"curl "}, regexp.MustCompile(`\s(?:-[uU]|--user|--proxy-user)[ =]["']?[^\s:"']+:([^\s"'\\]+)`)},
	{[]string{" pull ", " push "}, regexp.MustCompile(`\s(?:-u|--user|--creds)[ =]["']?[^\s:"']+:([^\s"'\\]+)`)},
	{[]string{"@tcp("}, regexp.MustCompile(`[\w.-]+:([^\s"'\\]+)@tcp\(`)},
	{[]string{"chpasswd"}, regexp.MustCompile(`[\s"'][\w.-]+:([^\s"'\\|]+)\\*["']? *\| *(?:sudo +)?chpasswd`)},
	{[]string{"login"}, regexp.MustCompile(`\blogin["',]* (?:\S+ +){0,12}?["']?-p["',]* +["']?([^\s"'\\]+)`)},
	{[]string{"sshpass", "mysql"}, regexp.MustCompile(`(?:sshpass +-p *|mysql\w* (?:\S+ +){0,12}?-p)["']?([^\s"'\\]+)`)},
	{[]string{"Password>", "Key>", "Token>", "Data>"}, regexp.MustCompile(`<\w*(?:Password|SecretAccessKey|SessionToken|CustomData)>([^<]+)`)},
}

var pair = regexp.MustCompile(`"name\\*"+: ?\\*"+([\w.-]+)\\*"+, ?\\*"+value\\*"+: ?\\*"+([^"\\]+)`)

func byContext(line string) string {
	for _, c := range contexts {
		if slices.ContainsFunc(c.hints, func(hint string) bool { return strings.Contains(line, hint) }) {
			line = named.overGroup(line, c.pattern)
		}
	}
	if !strings.Contains(line, `"value`) {
		return line
	}
	var values []span
	for _, m := range pair.FindAllStringSubmatchIndex(line, -1) {
		if classify(line[m[2]:m[3]]) >= tokenKey {
			values = append(values, span{m[4], m[5]})
		}
	}
	return named.overSpans(line, values)
}
