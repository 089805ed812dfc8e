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
	i := slices.IndexFunc(all, func(c *Candidate) bool { return holdsTheJoin(state, c) })
	if i < 0 {
		return
	}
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
			c.Bystander = foreign || survived || state.OfOtherUnit(l)
		}
	}
}

// holdsTheJoin reports a fault that kubelet names and still has, a command that the set-up keeps retrying, or a lasting fault that was measured.
func holdsTheJoin(state *progress.State, c *Candidate) bool {
	l := c.Last()
	if c.Status != progress.Current {
		return false
	}
	if l == nil {
		return state.Host != nil && c.Strength <= rules.Coded && !c.Unsettled && stageOf(c) > slices.Index(rules.Stages, api.StageProvision)
	}
	return (l.Writer|l.Origin)&read.Kubelet != 0 && c.Strength <= rules.Coded || l.Writer == read.Trace && state.Loop != nil && state.Loop.Source == l.Source
}
