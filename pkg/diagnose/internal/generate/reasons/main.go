// Command reasons writes docs/reasons.md from the built-in rules.
package main

//go:generate go run . ../../../../../docs/reasons.md

import (
	"fmt"
	"log"
	"os"
	"strings"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
)

const introduction = `<!-- Generated from pkg/diagnose/internal/rules/builtin by "make generate". Do not edit. -->

# Reasons

A diagnosis names one root cause by its reason. Reasons are never renamed, so you can route alerts on them. Later releases may add
more, and so may [your own rules](rules.md). [accuracy.md](accuracy.md) says how a cause is chosen.

A finding gives the fix for the node's platform where that is known, and sometimes a more exact one than those below.

`

var notCauses = []*rules.Cause{
	notCause(api.ReasonUndetermined,
		"The evidence shows no cause. The message says how far the node got, or since when it has been unready, quotes the errors that no rule explains, and lists what could not be read.",
		"Read the quoted errors, and the rest of the evidence with `nodeclaim-doctor diagnose --logs`.",
		"Mend what the quoted errors name. A [rule of your own](rules.md) can name the cause next time."),
	notCause(api.ReasonEvidenceUnavailable,
		"The controller could not read the machine by its last look, and the cluster's objects show no cause.",
		"The message says which call failed and why.",
		"Grant the permission or change the setting that the message names. Meanwhile, collect the node's logs yourself and run "+
			"`nodeclaim-doctor diagnose` on them."),
	notCause(api.ReasonHealthy,
		"Everything was read, and every node in it joined and was Ready at the last sight of it. Warnings, such as a deprecated flag, may come with it.",
		"`kubectl get node NAME` shows it Ready.",
		"Nothing is broken. Act on any warnings before the next upgrade."),
}

func notCause(reason api.Reason, meaning, confirm, fix string) *rules.Cause {
	return &rules.Cause{Reason: reason, Stage: "None", Meaning: meaning, Confirm: confirm, Behaviour: rules.Behaviour{Fix: rules.Fix{rules.Default: fix}}}
}

var platformTitles = map[rules.Platform]string{
	rules.AKS: "AKS", rules.EKS: "EKS", rules.Bottlerocket: "Bottlerocket", rules.Kubeadm: "kubeadm", rules.Azure: "Azure", rules.AWS: "AWS",
	rules.EKSAutoMode: "EKS Auto Mode",
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: reasons FILE")
	}
	var table, sections strings.Builder
	var stage api.Stage
	for _, c := range append(append([]*rules.Cause{}, rules.Builtin().Causes...), notCauses...) {
		separator := ", "
		if c.Stage != stage {
			stage, separator = c.Stage, fmt.Sprintf(" |\n| %s | ", c.Stage)
		}
		fmt.Fprintf(&table, "%s[%s](#%s)", separator, c.Reason, strings.ToLower(string(c.Reason)))
		fmt.Fprintf(&sections, "\n## %s\n\n%s\n\n**Confirm:** %s\n\n**Fix:** %s\n", c.Reason, c.Meaning, c.Confirm, c.Fix[rules.Default])
		for _, p := range rules.PlatformMarks {
			if fix := c.Fix[p.Platform]; fix != "" {
				fmt.Fprintf(&sections, "\n**Fix on %s:** %s\n", platformTitles[p.Platform], fix)
			}
		}
	}
	doc := introduction + "| Stage | Reasons |\n|---|---" + strings.TrimPrefix(table.String(), " ") + " |\n" + sections.String()
	if err := os.WriteFile(os.Args[1], []byte(doc), 0o644); err != nil {
		log.Fatal(err)
	}
}
