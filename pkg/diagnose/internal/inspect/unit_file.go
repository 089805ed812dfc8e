package inspect

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/phrases"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

var (
	kubeletUnitFile = regexp.MustCompile(`(?:^|/)kubelet\.service(?:\.d/[^/]+\.conf)?$`)
	// offValues undo an earlier setting, or spell out the default.
	offValues = []string{"", "no", "false", "off", "0", "root", "infinity"}
)

// directive is a setting of kubelet's unit.
type directive struct {
	*read.Line
	name, value string
}

// directive returns the last word of kubelet's unit and its drop-ins on a setting, unless that turns it off.
func (i *Inspector) directive(name string) (directive, bool) {
	var found []directive
	for _, l := range i.Lines {
		if key, value, ok := strings.Cut(l.Text, "="); ok && strings.TrimSpace(key) == name && kubeletUnitFile.MatchString(l.Source.Name) {
			found = append(found, directive{l, name, strings.TrimSpace(value)})
		}
	}
	if len(found) == 0 {
		return directive{}, false
	}
	// Drop-ins apply after the unit, in the order of their names. One in /etc hides one of the same name elsewhere.
	slices.SortStableFunc(found, func(a, b directive) int {
		order := func(d directive) string {
			return fmt.Sprint(path.Ext(d.Source.Name) == ".conf", path.Base(d.Source.Name), strings.Contains(d.Source.Name, "/etc/"))
		}
		return cmp.Compare(order(a), order(b))
	})
	last := found[len(found)-1]
	return last, !slices.Contains(offValues, strings.ToLower(last.value))
}

// directiveErrors are the errors that a unit's settings can bring on. The statuses are those of systemd.exec(5).
var directiveErrors = []struct{ errors, directives []string }{
	{[]string{"217/USER", "step USER"}, []string{"User"}},
	{[]string{"216/GROUP", "step GROUP"}, []string{"Group", "SupplementaryGroups"}},
	{[]string{"200/CHDIR", "step CHDIR"}, []string{"WorkingDirectory"}},
	{[]string{"209/STDOUT", "step STDOUT"}, []string{"StandardOutput"}},
	{[]string{"226/NAMESPACE", "step NAMESPACE"}, []string{"ReadWritePaths", "ReadOnlyPaths", "InaccessiblePaths"}},
	{[]string{"31/SYS"}, []string{"SystemCallFilter"}},
	{[]string{"oom-kill"}, []string{"MemoryMax", "MemoryLimit"}},
	{[]string{"/dev/kmsg"}, []string{"ProtectKernelLogs", "PrivateDevices"}},
	{[]string{"/proc/sys/"}, []string{"ProtectKernelTunables"}},
	{[]string{"/sys/fs/cgroup"}, []string{"ProtectControlGroups"}},
	{[]string{"read-only file system"}, []string{"ReadOnlyPaths", "ProtectSystem"}},
	{[]string{"permission denied", "operation not permitted"}, []string{"User", "DynamicUser", "InaccessiblePaths", "CapabilityBoundingSet", "PrivateUsers"}},
	{[]string{"address family not supported"}, []string{"RestrictAddressFamilies"}},
}

// suspectDirective names the setting of kubelet's unit that can give an observation's error, or is "".
func (i *Inspector) suspectDirective(o *match.Observation) string {
	l := o.Last()
	if l == nil || l.Writer&(read.Kubelet|read.Systemd) == 0 {
		return ""
	}
	for _, known := range directiveErrors {
		if !phrases.Holds(l.Text, known.errors...) {
			continue
		}
		for _, name := range known.directives {
			if d, set := i.directive(name); set {
				return fmt.Sprintf("Check %s=%s in %s, which can cause this.", d.name, d.value, d.Source.Name)
			}
		}
	}
	return ""
}

// commandFile names the file that has the last word on kubelet's command, unless a file that was not read may have it.
func commandFile(i *Inspector, o *match.Observation) {
	d, set := i.directive("ExecStart")
	unread := func(gap evidence.Gap) bool {
		return path.Ext(gap.What) == ".conf" && kubeletUnitFile.MatchString(gap.What)
	}
	if set && !slices.ContainsFunc(i.Gaps, unread) {
		o.Says = fmt.Sprintf("%s Its ExecStart is in %s.", o.Sentence(), d.Source.Name)
	}
}

// kubeletCutOff finds a unit that leaves kubelet no network. The probe's own request, which runs outside the unit, cannot see that.
func kubeletCutOff(i *Inspector, o *match.Observation) bool {
	if !i.Has(rules.KubeletStarted) {
		return false
	}
	d, cut := i.directive("PrivateNetwork")
	if _, shared := i.directive("JoinsNamespaceOf"); shared || !cut {
		_, excepted := i.directive("IPAddressAllow")
		d, _ = i.directive("IPAddressDeny")
		cut = d.value == "any" && !excepted
	}
	if cut {
		o.Says = fmt.Sprintf("kubelet's unit cuts it off from the network, by %s=%s in %s.", d.name, d.value, d.Source.Name)
		o.Proofs, o.Lasted = []match.Proof{match.ProofOf(d.Line)}, true
	}
	return cut
}
