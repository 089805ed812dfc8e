package choose

import (
	"slices"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/progress"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
)

// markBystanders sets aside what other programs say, once the join shows where it stands. Only a declared edge leads back to them.
func markBystanders(state *progress.State, all []*Candidate) {
	markOutsiders(state, all)
	i := slices.IndexFunc(all, func(c *Candidate) bool { return holdsTheJoin(state, c) })
	if i < 0 {
		return
	}
	// With a sure fault at hand, lines of uncertain origin give way too.
	held := all[i]
	// A measurement does not show that a script has left its loop. A line of kubelet's does.
	source, looping := (*read.Source)(nil), state.Loop != nil
	if l := held.Last(); l != nil {
		source, looping = l.Source, l.Writer == read.Trace
	}
	for _, c := range all {
		if l := c.Last(); l != nil && c.Cause != held.Cause {
			foreign := l.Origin&(read.Pod|read.Other) != 0 && l.Writer != read.Provisioner || l.Writer == read.Unknown && l.Source != source
			survived := state.ScriptWentOn(l) || l.Writer == read.Script && !looping && !state.Has(rules.GaveUp)
			c.Bystander = c.Bystander || foreign || survived || state.OfOtherUnit(l)
		}
	}
}

// shells are what the journal calls any unit that runs a script. What user data prints, it files under cloud-init.
var shells = []string{"sh", "bash", "dash", "python", "python3"}

// markOutsiders sets aside what is known to be outside a join that visibly stands before registration, even for no known reason.
// A user who writes a rule for a program knows that the join needs it.
func markOutsiders(state *progress.State, all []*Candidate) {
	byUserData := state.UserDataJoins()
	stands := byUserData || state.Has(rules.GaveUp|rules.Provisioning) || slices.ContainsFunc(all, failsTheJoin)
	// A kubelet that has only ever exited runs no pod.
	noPods := state.Has(rules.KubeletExited) && !state.Has(rules.KubeletStarted)
	if state.Has(rules.Registered) || !stands && !noPods && !state.Has(rules.Probed) {
		return
	}
	for _, c := range all {
		if l := c.Last(); l != nil && c.Rule.BuiltIn && l.Writer&(read.Provisioner|read.Kubeadm) == 0 {
			otherScript := byUserData && slices.Contains(shells, l.Program()) && l.Target() != read.APIServer
			// Until something else is seen to hold the join, any unit may be the one that sets the node up.
			c.Bystander = l.Origin == read.Pod || stands && (l.Origin == read.Other || otherScript) && !state.OfNeededUnit(l)
		}
	}
}

// failsTheJoin reports a fault that kubelet or systemd still has, or one of the set-up's that will not pass.
func failsTheJoin(c *Candidate) bool {
	l := c.Last()
	return l != nil && c.Status == progress.Current && c.Strength != rules.Symptom &&
		(l.Origin&(read.Kubelet|read.Systemd) != 0 || l.OfSetUp() && c.Traits&rules.Permanent != 0)
}

// holdsTheJoin reports a fault that kubelet names and still has, a command that the set-up keeps retrying, or a lasting fault that was measured.
func holdsTheJoin(state *progress.State, c *Candidate) bool {
	l := c.Last()
	if c.Status != progress.Current || c.Bystander {
		return false
	}
	if l == nil {
		return state.Host != nil && c.Strength <= rules.Coded && !c.Unsettled && stageOf(c) > slices.Index(rules.Stages, api.StageProvision)
	}
	return (l.Writer|l.Origin)&read.Kubelet != 0 && c.Strength <= rules.Coded || l.Writer == read.Trace && state.Loop != nil && state.Loop.Source == l.Source
}
