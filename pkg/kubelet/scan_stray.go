package kubelet

import (
	"regexp"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/numbered"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/shell"
)

var (
	// kubeletPath matches kubelet's program, image, unit or a file of its settings, and not its data folder or another program's name.
	kubeletPath = regexp.MustCompile(`^kubelet$|(?:bin|default|sysconfig|\.)[/\\]kubelet$|(?:^|[/\\-])kubelet(?:\.[\w.]+(?:/[^/]+)?|:[^/]+)$|kubeadm-flags\.env$`)
	// kubeletWord matches kubelet's name in a line, but not within a flag or as a folder.
	kubeletWord = regexp.MustCompile(`(?i)(?:^|[\s"'(\[=:,$])(?:[^\s"'=-][^\s"'=]*)?kubelet(?:[\w.-]*(?:[\s"'=:,;()\[\]}]|$)|\.service\.d/)`)
	strayFlag   = regexp.MustCompile(`(?:^|[\s"'(\[,]|\\[nt]|[&$]/)(--[a-z][\w-]*)(?:=["']?([^\s"'\\]*))?`)
	// proseWord matches what follows a flag that a sentence is about.
	proseWord = regexp.MustCompile(`^(?:[.:;)` + "`" + `]|\s+[A-Za-z]+[.,]?(?:\s|$))`)
	strayGate = regexp.MustCompile(`featureGates[.\["' :+={\\]+([A-Z]\w+)["'\]\\ ]*[:=] *(true|false)`)
	// editsConfig matches a command that changes kubelet's config file, which is not in the input.
	editsConfig = regexp.MustCompile(`(?i)\b(?:jq|yq|sed)\s.*kubelet[/_-]config`)
	// takesAway matches the start of a line that goes on with a flag to look for or remove, or with a default that a log prints.
	takesAway     = regexp.MustCompile(`(?:\bs[/|#@][^/|#@]*|-replace\s.*|\bgrep\s.*|\[\[? .*=.*|FLAG: ?)$`)
	moreArguments = regexp.MustCompile(`^(?:- )?[+"' ]*(?:--|\w*args["']? *[:=]|CMD )`)
	continues     = regexp.MustCompile(`[\\,(\[+` + "`" + `]$|<<-?\W{0,2}\w+`)
)

// scanStrays is the net under the other scans, which know only some of the ways to write a command.
// It adds the flags in each statement that names kubelet, or in all of a text that is near its name.
func (s *scanner) scanStrays(lines []numbered.Line, near bool) {
	open, previous := false, ""
	for _, line := range lines {
		if !near && !open && !strings.Contains(line.Text, "ubelet") && !strings.Contains(line.Text, "KUBELET") {
			continue
		}
		text := shell.Uncomment(line.Text)
		trimmed := strings.TrimSpace(text)
		if trimmed == "" {
			continue
		}
		// A statement goes on after an unfinished line, and in lines that hold only more arguments.
		open = open && (continues.MatchString(previous) || moreArguments.MatchString(trimmed)) ||
			kubeletWord.MatchString(text)
		if editsConfig.MatchString(text) {
			s.add(Unexpanded, "an edit of its config file", "", line.Number)
			open = true
		}
		if previous = trimmed; open || near {
			s.addStrays(text, line.Number)
		}
	}
}

func (s *scanner) addStrays(text string, line int) {
	const reach = 256
	for _, m := range strayGate.FindAllStringSubmatch(text, -1) {
		s.add(Stray, "--feature-gates", m[1]+"="+m[2], line)
	}
	for _, m := range strayFlag.FindAllStringSubmatchIndex(text, -1) {
		name, value := text[m[2]:m[3]], ""
		if m[4] >= 0 {
			value = strings.TrimRight(text[m[4]:m[5]], ",;)]}/.")
		}
		if history(Flag, name) != nil && (m[4] >= 0 || !proseWord.MatchString(text[m[1]:min(len(text), m[1]+reach)])) && !takesAway.MatchString(text[max(0, m[2]-reach):m[2]]) {
			s.add(Stray, "--"+flagKey(name), value, line)
		}
	}
}
