// Package inspect holds the parts of rules that need code: reading objects and measurements, judging kubelet's settings, and a few checks.
// A built-in rule calls on one by its name.
package inspect

import (
	"fmt"
	"slices"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/progress"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet"
)

// Inspector reads one node's evidence.
type Inspector struct {
	*progress.State
	rules *rules.Set
	// scanned is nil until settings is first called.
	scanned *settings
}

// New returns the inspector of a node.
func New(state *progress.State, set *rules.Set) *Inspector {
	return &Inspector{State: state, rules: set}
}

// function fills in or judges an observation. It returns whether the observation holds.
type function func(*Inspector, *match.Observation) bool

// inspections find a fault without a line.
var inspections = map[string]function{
	"launch-condition":       launchConditionFailed,
	"instance-missing":       instanceMissing,
	"instance-stopped":       instanceStopped,
	"status-check":           statusCheckFailed,
	"agent-not-ready":        agentNotReady,
	"disk-full":              diskFull,
	"script-exit-code":       scriptExitCode,
	"provisioning-failed":    provisioningFailed,
	"runtime-down":           runtimeDown,
	"flags-break":            settingsBreak(kubelet.Flag),
	"gates-break":            settingsBreak(kubelet.Gate),
	"labels-break":           settingsBreak(kubelet.Label),
	"fields-break":           settingsBreak(kubelet.Field),
	"kubelet-not-installed":  kubeletNotInstalled,
	"kubelet-inactive":       kubeletInactive,
	"kubelet-unloaded":       kubeletUnloaded,
	"kubelet-held":           kubeletHeld,
	"registration-off":       registrationOff,
	"kubelet-cut-off":        kubeletCutOff,
	"cloud-init-disabled":    cloudInitDisabled,
	"kubelet-queued":         kubeletQueued,
	"probe-proxy":            proxyFails,
	"probe-dns":              probeFailed(curlHostName),
	"probe-connect":          probeFailed(curlRefused, curlTimedOut, curlHandshake, curlEmptyReply, curlReset, 0),
	"probe-untrusted":        probeFailed(curlUntrusted),
	"clock-off":              clockOff,
	"request-not-issued":     requestNotIssued,
	"duplicate-nodes":        duplicateNodes,
	"provider-id-differs":    providerIDDiffers,
	"node-lacks-provider-id": nodeLacksProviderID,
	"joined-unmatched":       joinedUnmatched,
	"cloud-taint":            cloudTaintStays,
	"startup-taint":          startupTaintStays,
	"cluster-api-taint":      clusterAPITaintStays,
}

// checks have the last word on the lines that a rule matched.
var checks = map[string]function{
	"not-another-volume":   notAnotherVolume,
	"then-unauthorized":    thenUnauthorized,
	"not-cut":              notCut,
	"not-cut-short":        notCutShort,
	"api-check-failed":     apiCheckFailed,
	"retried":              retried,
	"outlasts-start-up":    outlastsStartUp,
	"log-goes-on":          logGoesOn,
	"no-join-follows":      noJoinFollows,
	"stays-anonymous":      staysAnonymous,
	"never-connects":       neverConnects,
	"holds-back":           holdsBack,
	"under-kubelet-status": underKubeletStatus,
	"among-taints":         amongTaints,
	"in-nodeclass-table":   inNodeClassTable,
	"amazon-linux-2":       amazonLinux2,
	"cni-overdue":          cniOverdue,
	"claim-not-registered": claimNotRegistered,
	"drifts-when-new":      driftsWhenNew,
}

// details add what the rest of the evidence shows to the chosen cause.
var details = map[string]func(*Inspector, *match.Observation){
	"rejected-flags":     rejectedSettings(kubelet.Flag),
	"rejected-gates":     rejectedSettings(kubelet.Gate),
	"rejected-labels":    rejectedSettings(kubelet.Label),
	"provider-directory": providerDirectory,
	"command-file":       commandFile,
	"failed-request":     failedRequest,
	"user-data":          userData,
	"cut-error":          cutError,
}

// Defines is whether the functions that a rule names exist.
func Defines(r *rules.Rule) bool {
	return (r.Inspect == "" || inspections[r.Inspect] != nil) && (r.Check == "" || checks[r.Check] != nil) && (r.Detail == "" || details[r.Detail] != nil)
}

// Observations returns those of the matched ones whose rules apply to the node, and what inspection finds.
// The others come second, and the lines that they give up to rules that refine theirs come third.
func (i *Inspector) Observations(matched []*match.Observation) (held, unmet []*match.Observation, yields []match.Yield) {
	for _, o := range matched {
		if i.applies(o.Rule) && o.Count() >= o.Rule.AtLeast && (o.Rule.Check == "" || checks[o.Rule.Check](i, o)) {
			held = append(held, o)
		} else {
			unmet = append(unmet, o)
		}
	}
	held, yields = match.Refine(held)
	for _, rule := range i.rules.Rules {
		if rule.Inspect != "" && i.applies(rule) {
			if o := match.Observe(rule); inspections[rule.Inspect](i, o) {
				held = append(held, o)
			}
		}
	}
	return slices.Clip(held), unmet, yields
}

func (i *Inspector) applies(r *rules.Rule) bool { return i.Shown&r.When == r.When && !i.Has(r.Unless) }

// Detail adds to the observation that was chosen.
func (i *Inspector) Detail(o *match.Observation) {
	if o.Rule.Detail != "" {
		details[o.Rule.Detail](i, o)
	}
}

// WhyUnmet says why a rule whose line matched does not apply.
func (i *Inspector) WhyUnmet(o *match.Observation) string {
	switch r := o.Rule; {
	case r.When&^i.Shown != 0:
		return fmt.Sprintf("The rule is for a node that shows %s, and this one does not.", r.When&^i.Shown)
	case i.Has(r.Unless):
		return fmt.Sprintf("The rule is not for a node that shows %s.", r.Unless&i.Shown)
	case o.Count() < r.AtLeast:
		return fmt.Sprintf("The rule needs %d such lines, and there are %d.", r.AtLeast, o.Count())
	}
	return fmt.Sprintf("The lines do not pass the rule's check, %s.", o.Rule.Check)
}
