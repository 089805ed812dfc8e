package word

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/clip"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/inspect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/progress"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/quote"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// TextWithheld leads the fix of every finding on a node that cannot encrypt its reply.
const TextWithheld = "The node could not encrypt its logs, so it sent only measurements: install the openssl package in its image."

// Healthy words a node that joined.
func Healthy(lead string, node *inspect.Inspector) Text {
	text := Text{Message: lead + "The node registered with the cluster, and no fault follows."}
	if node.Has(rules.Ready) {
		text.Message = lead + "The node registered with the cluster and became Ready."
	} else if !node.Has(rules.Registered) {
		text.Message = "Every node that the evidence lists is Ready. It says nothing of a node that is missing from the list."
	}
	joins := node.Sightings(rules.Registered | rules.ListedReady)
	var cited []citation
	for _, l := range joins[:min(len(joins), maxProofs)] {
		cited = append(cited, citeLine("", nil, l))
	}
	text.Proofs = published(cited)
	return text
}

// frontiers word the furthest step that a node shows.
var frontiers = []struct {
	mark    rules.Marks
	reached string
}{
	{rules.NeverReady, "The node registered, and has not become Ready."},
	{rules.Registered, "The node registered."},
	{rules.Authenticated, "kubelet got its client certificate, and no registration follows."},
	{rules.KubeadmFailed, "kubeadm gave up before the node had registered."},
	{rules.Trusted, "The API server answers the node, and no registration follows."},
	{rules.KubeletRunning, "kubelet runs, and no registration follows."},
	{rules.KubeletStarted, "kubelet started and accepted its flags."},
	{rules.Provisioned, "Provisioning finished, and kubelet has not come up."},
	{rules.KubeletExited, "kubelet has not come up."},
	{rules.Booted, "The machine booted."},
	{rules.Launched, "The machine was launched."},
}

// Undetermined words a node that shows no cause: how far it got, the errors that are not among the explained lines, and what is missing.
func Undetermined(lead string, node *inspect.Inspector, explained map[*read.Line]bool) Text {
	errors := unexplained(node, explained)
	text := Text{Fix: nextStep(node, errors)}
	frontier, listed := "It does not show how far the node got.", []citation(nil)
	for _, step := range frontiers {
		if node.Has(step.mark) {
			if lines := node.Sightings(step.mark); len(lines) > 0 {
				listed = append(listed, citeLine("", nil, lines[len(lines)-1]))
			}
			frontier = step.reached
			break
		}
	}
	switch lapse := node.Lapse; {
	case node.Rebooting():
		frontier = "The node registered earlier, and Karpenter is rebooting it."
		text.Fix = "Wait for the reboot. Karpenter replaces a node that has not come back in 20 minutes."
	case node.NeverLaunched() && !node.Has(rules.Launched):
		frontier = "Karpenter has not launched the claim, and has recorded no error on it."
		text.Fix = "Check that Karpenter is running and holds its lease, and that the claim's NodeClass is of its provider. " +
			"Then search its log for the claim's name, and for a call to the cloud that hangs or is throttled. While a claim has no machine, Karpenter makes no others."
	case lapse != nil:
		if frontier, listed = lapsed(node, frontier), cite("", nil, lapse.Proof); lapse.OfTable {
			lead, text.Fix = "", "Collect `kubectl describe` and kubelet's journal of that node, and diagnose them."
		}
		errors = slices.DeleteFunc(errors, func(e repeated) bool { return e.Line == lapse.Line })
	}
	opening := strings.Join(slices.Concat([]string{lead + "The evidence shows no cause.", frontier}, setUp(node), Wrapping(node)), " ")

	var cited []citation
	for i, e := range errors {
		intro := "And"
		if i == 0 {
			intro = "No rule explains this"
		}
		cited = append(cited, citeLine(fmt.Sprintf("%s (%s)", intro, times(e.count)), nil, e.Line))
	}
	closing := unread(node)
	if disproved := ruledOut(node); len(disproved) > 0 {
		closing += " Ruled out: " + strings.Join(disproved, ", ") + "."
	}
	// The errors matter most, but leave some room for what could not be read.
	const leastClosing = 90
	room := MaxBytes - len(text.Fix)
	text.Message = clip.End(opening+quoted(cited, room-len(opening)-min(len(closing), leastClosing))+closing, room)
	text.Proofs = published(append(cited, listed...))
	return text
}

// Unvouched words a node that would be healthy, had everything been read.
func Unvouched(lead string, node *inspect.Inspector) Text {
	text := Healthy(lead, node)
	text.Fix = "Make readable what was not read, or leave it out, and diagnose again."
	if node.Live() {
		text.Fix = "Look at what was not read on the machine itself."
	}
	text.Message = clip.End("Not everything was read, so the node is not called healthy."+unread(node)+" From the rest: "+text.Message, MaxBytes-len(text.Fix))
	return text
}

func unread(node *inspect.Inspector) string {
	var all strings.Builder
	for _, gap := range node.Gaps {
		fmt.Fprintf(&all, " Could not read %s: %s.", gap.What, strings.TrimSuffix(gap.Why, "."))
	}
	return all.String()
}

// lapsed says since when a node has not been Ready.
func lapsed(node *inspect.Inspector, frontier string) string {
	const longest = 160
	lapse := node.Lapse
	says := lapse.Says
	switch {
	case lapse.Line != nil && lapse.Line.Age > 0:
		says += " for " + lapse.Line.Age.String()
	case !lapse.Since.IsZero() && lapse.Line != nil && lapse.Line.HasNoYear:
		says += " since " + lapse.Since.Format(time.Stamp)
	case !lapse.Since.IsZero():
		says += " since " + lapse.Since.UTC().Format(time.RFC3339)
	}
	if says += fmt.Sprintf(`: "%s".`, quote.Excerpt(lapse.Proof.Message, nil, longest)); lapse.OfTable {
		return says
	}
	if node.Has(rules.Registered) {
		frontier = "The node joined."
	}
	return frontier + " " + says
}

// NotUnderstood warns of the files that the answer Healthy does not rest on.
func NotUnderstood(files []string) string {
	const most = 3
	names := strings.Join(files[:min(len(files), most)], ", ")
	if len(files) > most {
		names += fmt.Sprintf(" and %d more files", len(files)-most)
	}
	return "No line of " + names + " is of a form that the rules know, so the answer says nothing of what is there."
}

// Wrapping names the first file whose lines had to be joined, since a break that was misjudged can hide a cause.
func Wrapping(node *inspect.Inspector) []string {
	if len(node.Wrapped) == 0 {
		return nil
	}
	const longestName = 80
	file := node.Wrapped[0]
	return []string{fmt.Sprintf("The lines of %s look wrapped at %d columns, and may not all have been joined rightly; save it unwrapped if you can.",
		clip.Middle(file.Name, longestName, clip.Ellipsis), file.WrappedAt)}
}

func times(count int) string {
	if count == 1 {
		return "once"
	}
	return fmt.Sprintf("%d times", count)
}

// setUp says what the node is busy with, or waits for.
func setUp(node *inspect.Inspector) []string {
	const longest = 120
	var parts []string
	if c, ok := read.Condition(node.Claim(), "Initialized"); ok && read.IsTrue(node.Claim(), "Registered") {
		parts = append(parts, "It is not initialized: "+clip.End(read.ConditionText(c), longest)+".")
	}
	switch idle := node.Provisioning().IdleSeconds; {
	case node.Has(rules.Moving):
		parts = append(parts, "The machine is still being set up.")
	case node.Loop != nil && !node.Has(rules.Provisioned|rules.Registered):
		parts = append(parts, fmt.Sprintf(`Provisioning only repeats itself: "%s".`, quote.Excerpt(node.Loop.Message, nil, longest)))
	case node.Has(rules.Provisioning) && idle != nil:
		parts = append(parts, fmt.Sprintf("Provisioning still runs, but has logged nothing for %d s.", *idle))
	}
	if script := node.Provisioning().Script; script != nil && node.Has(rules.Provisioning) {
		parts = append(parts, running(*script, node.Provisioning().Commands))
		if l := runningStep(node); l != nil {
			parts = append(parts, fmt.Sprintf("Its trace ends in `%s`.", quote.Excerpt(strings.TrimLeft(l.Message, "+ "), nil, longest)))
		}
	}
	return parts
}

// runningStep is the last command that the set-up traced, if that is of a program which still runs. The trace may have been switched off since.
func runningStep(node *inspect.Inspector) *read.Line {
	l := last(node.Lines, func(l *read.Line) bool { return progress.IsStep(l) && l.OfSetUp() })
	if l == nil {
		return nil
	}
	program, _, _ := strings.Cut(strings.TrimLeft(l.Message, "+ "), " ")
	if !slices.ContainsFunc(node.Provisioning().Commands, func(p evidence.Process) bool { return p.Name == path.Base(program) }) {
		return nil
	}
	return l
}

func running(script evidence.Process, commands []evidence.Process) string {
	const longest = 80
	lasted := func(p evidence.Process) string {
		return fmt.Sprintf("%s for %s", clip.Middle(p.Name, longest, clip.Ellipsis), time.Duration(p.Seconds)*time.Second)
	}
	if len(commands) == 0 {
		return "It has been running " + lasted(script) + "."
	}
	var under []string
	for _, command := range commands {
		under = append(under, lasted(command))
	}
	return "It has been running " + lasted(script) + ", and in that " + strings.Join(under, " and ") + "."
}

// provisioningLogs says where a node's set-up logs to.
var provisioningLogs = rules.Fix{
	rules.Default:      "its provisioning log (usually /var/log/cloud-init-output.log)",
	rules.AKS:          "/var/log/azure/cluster-provision.log",
	rules.EKS:          "/var/log/cloud-init-output.log or `journalctl -u 'nodeadm*'`",
	rules.Kubeadm:      "the output of `kubeadm join`, in /var/log/cloud-init-output.log",
	rules.Bottlerocket: "its serial console",
}

// nextStep asks only for what the evidence does not hold already.
func nextStep(node *inspect.Inspector, errors []repeated) string {
	var missing []string
	switch {
	case node.Has(rules.Registered) && len(node.NodeObjects()) == 0:
		missing = append(missing, "`kubectl describe` of the Node")
	case node.Has(rules.Registered):
		return "Look at the DaemonSet pods on the node: `kubectl get pods -A -o wide --field-selector spec.nodeName=NODE`."
	case node.Has(rules.OnEKSAutoMode):
		if node.Writers&read.Kubelet == 0 {
			missing = append(missing, "the console once the node is 6 minutes old (`aws ec2 get-console-output --latest`)")
		}
	case !node.Has(rules.Probed):
		holdsStart := len(node.Sightings(rules.Version)) > 0 ||
			slices.ContainsFunc(node.Lines, func(l *read.Line) bool { return l.Writer == read.Kubelet && l.Attempt > 0 })
		switch {
		case node.Writers&read.Kubelet == 0:
			missing = append(missing, "kubelet's journal (`journalctl -u kubelet --no-pager`)")
		case slices.ContainsFunc(errors, func(e repeated) bool { return e.Writer == read.Kubelet && e.IsCut() }):
			missing = append(missing, "the rest of the lines that were cut (`journalctl -u kubelet --no-pager --full`)")
		case !holdsStart:
			missing = append(missing, "the part of kubelet's journal from its last start on (`journalctl -u kubelet --no-pager`)")
		}
		if node.Writers&read.Scripts == 0 && !node.Has(rules.KubeletStarted) {
			missing = append(missing, provisioningLogs.For(node.Shown))
		}
	}
	var steps []string
	if len(errors) > 0 {
		steps = append(steps, "Start from the quoted errors.")
	}
	if len(errors) == 0 && node.Provisioning().Script != nil && node.Has(rules.Provisioning) && !node.Has(rules.Moving|rules.AwaitsKubelet) {
		steps = append(steps, "Find what that step waits for, and give it a time limit or run it after the join.")
	}
	if len(missing) > 0 {
		return strings.Join(append(steps, "Collect "+strings.Join(missing, " and ")+", and diagnose again."), " ")
	}
	return strings.Join(append(steps, "`nodeclaim-doctor diagnose --logs` prints all the evidence that was kept."), " ")
}
