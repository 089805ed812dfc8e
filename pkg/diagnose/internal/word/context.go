package word

import (
	"regexp"
	"slices"
	"strings"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/inspect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/progress"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
)

var (
	complaint = regexp.MustCompile(`(?i)\b(?:error|errors? \w+ing|fail(?:s|ed|ure)?|fatal|panic|cannot|can't|could not|couldn't|unable|denied|refused|invalid|` +
		`no such|not found|timed out|unexpected|not permitted|forbidden|unauthorized)\b|\w(?:Error|Exception)\b|^E: `)
	// wrapper matches the lines that report a failure, and add nothing to it.
	wrapper   = regexp.MustCompile(`\.py\[|Cloud-init v\.|\[WARNING |Exited with error|^See ['"]systemctl|^To see the stack trace`)
	exception = regexp.MustCompile(`\b[A-Z]\w+(?:Error|Exception): `)
	// hasName tells a host's name from its address.
	hasName      = regexp.MustCompile(`[a-z]`)
	cloudMessage = regexp.MustCompile(`(?i)^\s*"?(?:error)?message"?\s*[:=]`)
)

// beside returns the line that a rule quotes beside its own, or nil.
func beside(kind rules.Quote, l *read.Line) *read.Line {
	const near, far, whole = 8, 40, 140
	isOutput := func(other *read.Line) bool {
		return other.Writer&(read.Systemd|read.Trace|read.Kernel) == 0 && other.Node == l.Node && !wrapper.MatchString(other.Message) &&
			strings.TrimSpace(other.Message) != ""
	}
	switch kind {
	case rules.QuoteComplaint:
		return last(l.Before(near), func(other *read.Line) bool {
			return isOutput(other) && other.Writer&(read.Kubelet|read.Runtime|read.Pod) == 0 && complaint.MatchString(other.Message) && !isExcused(other)
		})
	case rules.QuoteOutput:
		return last(l.Before(near/2), func(other *read.Line) bool {
			return isOutput(other) && other.Writer&(read.Kubelet|read.Runtime|read.Pod) == 0
		})
	case rules.QuoteNext:
		return first(l.After(1), isOutput)
	case rules.QuoteException:
		// The first exception is the one that the later ones wrap.
		return first(slices.Concat(l.Before(near), l.After(far)), func(other *read.Line) bool { return exception.MatchString(other.Message) })
	case rules.QuoteMessage:
		if strings.HasSuffix(l.Text, ":") {
			return first(l.After(1), isOutput)
		}
		if len(l.Text) <= whole {
			// CloudTrail puts it on the line before.
			return first(slices.Concat(l.Before(1), l.After(near)), func(other *read.Line) bool { return cloudMessage.MatchString(other.Message) })
		}
	case rules.QuoteNothing, rules.QuoteCommand:
	}
	return nil
}

// isExcused is whether the trace shows that a line's command stood before `|| true`.
func isExcused(l *read.Line) bool {
	next := l.After(1)
	return len(next) == 1 && next[0].Writer == read.Trace && strings.TrimLeft(next[0].Message, "+ ") == "true"
}

// lastSteps returns the command, or the end of the pipeline, that a script traced last before a report of its failure. There is none if output followed.
func lastSteps(report *read.Line) (steps []*read.Line) {
	const reach, most = 6, 2
	for _, l := range slices.Backward(report.Before(reach)) {
		isStep := progress.IsStep(l) && !strings.HasPrefix(strings.TrimLeft(l.Message, "+ "), "exit")
		// Only within a substitution is a line likely to be of the same pipeline as the next.
		sameCommand := isStep && strings.HasPrefix(l.Message, "++") && len(steps) > 0 && strings.HasPrefix(steps[0].Message, "++")
		switch {
		case len(steps) == most || len(steps) > 0 && !sameCommand || l.Writer != read.Trace && !wrapper.MatchString(l.Message):
			return steps
		case isStep:
			steps = slices.Insert(steps, 0, l)
		}
	}
	return steps
}

func first(lines []*read.Line, wanted func(*read.Line) bool) *read.Line {
	if i := slices.IndexFunc(lines, wanted); i >= 0 {
		return lines[i]
	}
	return nil
}

func last(lines []*read.Line, wanted func(*read.Line) bool) *read.Line {
	for _, l := range slices.Backward(lines) {
		if wanted(l) {
			return l
		}
	}
	return nil
}

// hostTried returns the last host that a traced command names, for a fault of the network whose own evidence names none.
func hostTried(node *inspect.Inspector, o *match.Observation) string {
	const reach = 200
	aboutAHost := o.Cause.Reason == api.ReasonOutboundConnectivityFailed || o.Cause.Reason == api.ReasonArtifactDownloadFailed || o.Cause.Stage == api.StageNetwork
	if !aboutAHost || len(o.Lines) > 0 && (o.Last().Writer&read.Scripts == 0 || hasName.MatchString(o.Last().Host()+strings.Join(o.Captured(), ""))) {
		return ""
	}
	lines := node.Lines
	if l := o.Last(); l != nil {
		lines = l.Before(reach)
	}
	asked := last(lines, func(l *read.Line) bool {
		isRequest := strings.Contains(l.Message, "+ ") && l.ToEnd() < reach || strings.HasPrefix(l.Message, "* Host ")
		return isRequest && l.Host() != "" && (l.Target() == read.APIServer) == (o.Cause.Stage == api.StageNetwork)
	})
	if asked == nil {
		return ""
	}
	return asked.Host()
}
