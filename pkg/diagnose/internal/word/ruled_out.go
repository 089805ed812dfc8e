package word

import (
	"slices"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/inspect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// ruledOut lists the faults that a measurement or kubelet's own lines disprove. A Node object disproves none, since it shows only the past.
func ruledOut(node *inspect.Inspector) []string {
	var faults []string
	note := func(fault string, disproved bool) {
		if disproved {
			faults = append(faults, fault)
		}
	}
	// What was not read, or whatever made the node unready, may have undone what a line shows.
	shown := func(mark, undoneBy rules.Marks) bool {
		return len(node.Gaps) == 0 && node.Lapse == nil && node.KubeletShows(mark, undoneBy)
	}
	containerd, _ := node.Unit("containerd")
	probed := node.Host != nil && node.Host.APIServer != nil
	failed := rules.RequestFailed | rules.CannotReport
	// kubelet may go another way than the probe, as through a proxy.
	kubeletFails := slices.ContainsFunc(node.Sightings(rules.RequestFailed), func(l *read.Line) bool { return l.Writer == read.Kubelet }) && !node.KubeletShows(rules.Connected, failed)

	note("a stopped machine", node.Instance != nil && node.Instance.Power == evidence.PowerRunning)
	note("a full disk", node.HasRoom())
	note("a runtime that is down", containerd.Active == "active" || containerd.Active == "" && shown(rules.RuntimeConnected, rules.KubeletExited|rules.Unfit))
	note("rejected kubelet flags", shown(rules.KubeletStarted, rules.KubeletExited))
	note("DNS and the route to the API server", node.APIServerAnswers() && !kubeletFails || !probed && shown(rules.Connected, failed))
	note("bad credentials", shown(rules.Authenticated, rules.Refused|rules.RegistrationFailed|rules.CannotReport))
	return faults
}
