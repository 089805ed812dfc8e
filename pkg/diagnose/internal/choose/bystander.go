package choose

import (
	"slices"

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
	for _, c := range all {
		if l := c.Last(); l != nil && c.Cause != held.Cause {
			foreign := l.Origin&(read.Pod|read.Other) != 0 && l.Writer != read.Provisioner || l.Writer == read.Unknown && l.Source != held.Last().Source
			survived := state.ScriptWentOn(l) || l.Writer == read.Script && held.Last().Writer != read.Trace && !state.Has(rules.GaveUp)
			c.Bystander = foreign || survived
		}
	}
}

// holdsTheJoin reports a fault that kubelet names and still has, or a command that the set-up keeps retrying.
func holdsTheJoin(state *progress.State, c *Candidate) bool {
	l := c.Last()
	if l == nil || c.Status != progress.Current {
		return false
	}
	return (l.Writer|l.Origin)&read.Kubelet != 0 && c.Strength <= rules.Coded || l.Writer == read.Trace && state.Loop != nil && state.Loop.Source == l.Source
}
