package inspect

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/phrases"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/progress"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/quote"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
)

// notCut keeps a rule that knows no details off a line whose details were cut away.
func notCut(_ *Inspector, o *match.Observation) bool { return !o.Fullest().IsCut() }

// notCutShort allows a line that was cut well after the rule's phrase, where a more specific rule would have found its own.
func notCutShort(_ *Inspector, o *match.Observation) bool {
	const enough = 100
	l := o.Fullest()
	return !l.IsCut() || len(l.Message)-phrases.Index(l.Message, o.Rule.Phrases...) > enough && !phrases.Holds(l.Message, "/var/lib/kubelet/config.yaml")
}

// apiCheckFailed is whether AKS's script ended in its check of the API server, so that curl's last error is about that.
func apiCheckFailed(i *Inspector, o *match.Observation) bool {
	exit, _ := i.ScriptExit()
	known, _ := exit.meaning()
	if known.reason != api.ReasonAPIServerUnreachable {
		return false
	}
	o.Strength = rules.Coded
	return true
}

// retried is whether a script ran the same command again and again, and was still doing so when it ended or was read.
func retried(i *Inspector, o *match.Observation) bool {
	const rounds = 5
	last := o.Last()
	o.Lines = slices.DeleteFunc(o.Lines, func(l *read.Line) bool { return l.Message != last.Message })
	return max(o.Count(), roundOf(last)) >= rounds && (i.Has(rules.GaveUp) || i.Loop != nil && i.Loop.Source == last.Source)
}

var loopCounter = regexp.MustCompile(`^\++ '\[' (\d+) -(?:eq|ge) \d+ '\]'`)

// roundOf returns the counter that a loop tests after a command, or zero. Azure keeps only the last rounds of a script's trace.
func roundOf(command *read.Line) int {
	const reach = 8
	for _, l := range command.After(reach) {
		if round, err := strconv.Atoi(quote.Capture(loopCounter, l.Message)); err == nil {
			return round
		}
	}
	return 0
}

// outlastsStartUp is for what a healthy kubelet logs for a moment, and what a Node's condition shows only when it is wrong.
func outlastsStartUp(_ *Inspector, o *match.Observation) bool {
	span, _ := progress.Span(o.Lines)
	return span >= progress.StartUpGrace || slices.ContainsFunc(o.Lines, inNodeCondition)
}

// logGoesOn is whether the log continues for a while after the first line.
func logGoesOn(i *Inspector, o *match.Observation) bool {
	return i.Since(o.First()) >= progress.StartUpGrace
}

// staysAnonymous tells a kubelet that gets no certificate from one that has not got it yet.
func staysAnonymous(i *Inspector, o *match.Observation) bool {
	// In a short excerpt, only a refused registration stands out from a healthy start.
	refused := slices.ContainsFunc(o.Lines, func(l *read.Line) bool { return phrases.Holds(l.Message, "Unable to register node") })
	return outlastsStartUp(i, o) || refused && (!i.Has(rules.Bootstrapping) || logGoesOn(i, o))
}

// thenUnauthorized adds the 401s that the same kubelet got after the line. One whose certificate has expired turns to its token.
func thenUnauthorized(_ *Inspector, o *match.Observation) bool {
	loaded := o.Last()
	after := slices.DeleteFunc(slices.Clone(loaded.After(loaded.ToEnd())), func(l *read.Line) bool { return l.Writer != read.Kubelet || l.Attempt != loaded.Attempt })
	expired := slices.ContainsFunc(after, func(l *read.Line) bool { return phrases.Holds(l.Message, "expired") })
	refused := slices.DeleteFunc(after, func(l *read.Line) bool { return !phrases.Holds(l.Message, ": Unauthorized", `err="Unauthorized"`) })
	o.Lines = append([]*read.Line{loaded}, refused...)
	return len(refused) > 0 && !expired
}

// neverConnects is whether curl's trace stops at its attempt to connect, as it does when `timeout` ends it.
func neverConnects(_ *Inspector, o *match.Observation) bool {
	const reach = 4
	after := o.Last().After(reach)
	return len(after) > 0 && !slices.ContainsFunc(after, func(l *read.Line) bool { return phrases.Holds(l.Text, "Connected to", "Established connection") })
}

// holdsBack is whether a unit's failure is followed by that of one which the node needs.
func holdsBack(i *Inspector, o *match.Observation) bool {
	const reach = 12
	next := i.LastIn(o.First().Source, rules.HeldBack)
	if next == nil {
		return false
	}
	before := slices.DeleteFunc(slices.Clone(o.Lines), func(l *read.Line) bool { return l.Index > next.Index || l.Distance(next) > reach })
	if len(before) > 0 {
		o.Lines = before
	}
	return len(before) > 0
}

// underKubeletStatus is whether a line is part of `systemctl status kubelet`.
func underKubeletStatus(_ *Inspector, o *match.Observation) bool {
	return slices.ContainsFunc(o.Lines, func(l *read.Line) bool { return l.StatusOf() == "kubelet" })
}

// amongTaints is whether the nearest heading at or above a line is that of a Node's taints, not of tolerations or a template.
func amongTaints(_ *Inspector, o *match.Observation) bool {
	const reach = 8
	for _, l := range slices.Backward(append(slices.Clone(o.Last().Before(reach)), o.Last())) {
		if phrases.Holds(l.Text, "tolerat~", "startupTaints", "WithTaints") {
			return false
		}
		if phrases.Holds(l.Text, "taints") {
			return true
		}
	}
	return false
}

// inNodeClassTable keeps the rows that are NodeClasses by their name, their columns, or the command above them.
func inNodeClassTable(_ *Inspector, o *match.Observation) bool {
	const reach = 100
	rows := slices.DeleteFunc(slices.Clone(o.Lines), func(row *read.Line) bool {
		for _, l := range slices.Backward(append(slices.Clone(row.Before(reach)), row)) {
			if nodeClassColumns.MatchString(l.Text) {
				return false
			}
			if l.Typed || l == row && strings.Contains(l.Text, "/") {
				return !nodeClassKind.MatchString(l.Text)
			}
		}
		return true
	})
	if len(rows) > 0 {
		o.Lines = rows
	}
	return len(rows) > 0
}

var (
	nodeClassKind    = regexp.MustCompile(`(?i)(?:^| )(?:(?:ec2|aks)?nodeclass(?:es)?|(?:ec2|aks)ncs?)[\w.]*(?:[ /]|$)`)
	nodeClassColumns = regexp.MustCompile(`^\s*NAME +READY +AGE +(?:ROLE|IMAGEFAMILY)\s*$`)
)

// amazonLinux2 is whether the version of cloud-init or of the kernel is that of Amazon Linux 2, which has no nodeadm.
func amazonLinux2(i *Inspector, _ *match.Observation) bool {
	return slices.ContainsFunc(i.Sightings(rules.Booted|rules.Rebooted), func(l *read.Line) bool { return strings.Contains(l.Text, ".amzn2.") })
}

// cniOverdue is whether the node registered and still lacks its CNI. Before that, the error is a symptom.
func cniOverdue(i *Inspector, o *match.Observation) bool {
	// grace is how long a healthy node may lack its CNI after it registers.
	const grace, often = 15 * time.Second, 3
	last := o.Last()
	if join := i.FirstIn(last, rules.Registered); join != nil && !inNodeCondition(last) {
		wait, dated := read.Between(join, last)
		return last.Index > join.Index && (wait >= grace || !dated && o.Count() >= often)
	}
	if i.Has(rules.Ready) {
		return false
	}
	// Only a Node that exists has conditions, or is given pods.
	absent := i.LastIn(last.Source, rules.NodeAbsent) != nil
	// A kubelet without a Node says so every few seconds.
	if span, _ := progress.Span(o.Lines); span >= grace && !absent && !i.Live() && !i.Has(rules.RegistrationFailed|rules.RequestFailed|rules.KubeletExited) {
		return true
	}
	return i.Has(rules.Registered|rules.ListedNotReady|rules.HasCNIPod) && (i.Live() || !absent) || slices.ContainsFunc(o.Lines, func(l *read.Line) bool {
		return inNodeCondition(l) || !absent && phrases.Holds(l.Message, "network is not ready")
	})
}

// inNodeCondition tells a Node's Ready condition from kubelet's log, which shows it before the Node exists.
func inNodeCondition(l *read.Line) bool {
	// The condition's message begins in lower case, and the log's does not.
	bare := strings.HasPrefix(strings.TrimLeft(l.Text, `"'[ `), "container runtime network not ready")
	return l.Writer&(read.Cluster|read.Unknown|read.Provisioner) != 0 && (bare || phrases.Holds(l.Text, "KubeletNotReady", "message: "))
}

func claimNotRegistered(i *Inspector, o *match.Observation) bool {
	return !read.IsTrue(i.Claim(), "Registered") && !i.Follows(i.LastIn(o.Last().Source, rules.Registered), o.Last())
}

var claimOrNode = regexp.MustCompile(`(?i)"(?:nodeclaim|machine|node)": ?(?:\{"name": ?)?"([a-z0-9.-]+)"`)

// driftsWhenNew is whether a log shows two claims drift soon after their own start. A rollout drifts only old ones.
func driftsWhenNew(i *Inspector, o *match.Observation) bool { return i.DriftedWhenNew(o) > 1 }

// DriftedWhenNew counts the claims that an observation's lines name soon after their own start.
func (i *Inspector) DriftedWhenNew(o *match.Observation) int {
	const young, recent = 15 * time.Minute, 50
	starts := i.Sightings(rules.Launched)
	drifted := map[string]bool{}
	for _, start := range starts[max(0, len(starts)-recent):] {
		names := claimOrNode.FindAllStringSubmatch(start.Text, -1)
		for _, l := range o.Lines[max(0, len(o.Lines)-recent):] {
			named := slices.ContainsFunc(names, func(name []string) bool { return strings.Contains(l.Text, name[1]) })
			if age, dated := read.Between(start, l); named && dated && age.Abs() < young {
				drifted[names[0][1]] = true
			}
		}
	}
	return len(drifted)
}

// noJoinFollows is false once a later script has run kubeadm, since the script that was cut short was then not the one that joins.
// A run of kubeadm is kept of any log: it has failed, which is a mark, or it still runs, and so ends the log.
func noJoinFollows(_ *Inspector, o *match.Observation) bool {
	return !slices.ContainsFunc(o.Last().After(o.Last().ToEnd()), func(l *read.Line) bool {
		return l.Writer == read.Kubeadm || l.Writer == read.Trace && strings.Contains(l.Message, "kubeadm join")
	})
}
