package read

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/phrases"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/quote"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

var (
	// managementFaults are the reasons with which Cluster API says that it, not the node, cannot reach the cluster.
	managementFaults = []string{"ConnectionDown", "InspectionFailed"}
	// finalEvents are those after which Karpenter deletes the claim.
	finalEvents   = []string{"AsyncProvisioningError", "InsufficientCapacityError", "NodeClassNotReady"}
	extensionName = regexp.MustCompile(`processing extension \\*['"]([\w.-]+)`)
	// scriptEscapes are those of a script's output that a cloud quotes as JSON.
	scriptEscapes = strings.NewReplacer(`\\n`, "\n", `\n`, "\n", `\"`, `"`)
)

// conditionSources lets rules read an object's conditions as lines.
func conditionSources(o evidence.Object) []*Source {
	var sources []*Source
	for _, c := range o.Conditions {
		if c.Type != api.ConditionDiagnosed && !slices.Contains(managementFaults, c.Reason) {
			sources = append(sources, statement(SourceOf(o), c.Line, c.Since, Cluster, ConditionText(c)))
		}
	}
	return sources
}

func eventSource(e evidence.Event) *Source {
	source := statement(cmp.Or(e.Source, "event"), e.Line, e.At, writerOfEvent(e.Message), e.Reason+": "+e.Message)
	source.Final, source.Lines[0].Age = slices.Contains(finalEvents, e.Reason), time.Duration(e.AgeSeconds)*time.Second
	return source
}

func writerOfEvent(message string) Writer {
	if aboutAWorkload.fits(message) {
		return Pod
	}
	return Cluster
}

// statusSources leaves out extensions that the node can do without, and the agent, whose silence needs time to count.
func statusSources(instance *evidence.Instance) []*Source {
	if instance == nil {
		return nil
	}
	var sources []*Source
	for _, status := range instance.Statuses {
		extension := Extension(status.Of, status.Message)
		if status.Failed && status.Of != "agent" && (extension == "" || Provisions(extension)) {
			source := statement(status.Of, 0, time.Time{}, Provisioner, StatusText(status))
			source.Final = true
			sources = append(sources, source)
		}
	}
	return sources
}

// statement makes a source of one message. What it quotes of a script's output is the script's.
func statement(name string, number int, since time.Time, writer Writer, words string) *Source {
	source := &Source{Name: name, Stated: true}
	own, output, quotesScript := strings.Cut(words, "[stdout]")
	add := func(text string, writer Writer) {
		source.Lines = append(source.Lines, &Line{
			Source: source, Index: len(source.Lines), Number: number, Count: 1, Text: text, Message: text, Time: since, Writer: writer,
		})
	}
	add(strings.Join(strings.Fields(own), " "), writer)
	if quotesScript {
		for text := range strings.SplitSeq(scriptEscapes.Replace(output), "\n") {
			if isTrace(text) {
				add(text, Trace)
			} else {
				add(text, Script)
			}
		}
		followScripts(source)
	}
	return source
}

// Extension returns the VM extension that a status or a message is about, or "".
func Extension(source, message string) string {
	if name, ok := strings.CutPrefix(source, "extension/"); ok {
		return name
	}
	return quote.Capture(extensionName, message)
}

// Provisions tells the extensions that a node needs from monitoring agents, and from our own run-command.
func Provisions(extension string) bool {
	return phrases.Holds(extension, "~cse~", "~bootstrap~", "~customscript~")
}

// SourceOf names where an object came from.
func SourceOf(o evidence.Object) string {
	return cmp.Or(o.Source, strings.Trim(strings.ToLower(o.Kind)+"/"+o.Name, "/"), "object")
}

// ConditionText writes a condition as one line.
func ConditionText(c evidence.Condition) string {
	return strings.TrimRight(fmt.Sprintf("%s=%s %s: %s", c.Type, c.Status, c.Reason, c.Message), ": ")
}

// StatusText writes a cloud's status as one line.
func StatusText(s evidence.Status) string { return strings.TrimRight(s.Code+": "+s.Message, ": ") }
