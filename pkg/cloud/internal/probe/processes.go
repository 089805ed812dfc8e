package probe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const mostCommands = 3

// processTree is the provisioning program and all below it. Its records come in any order.
type processTree []process

type process struct {
	id, parent, seconds int
	program, script     string
}

func (t *processTree) read(line string) {
	fields := strings.SplitN(line+" ", " ", 5)
	if len(fields) < 5 {
		return
	}
	p := process{id: number(fields[0]), parent: number(fields[1]), seconds: number(fields[2]), program: fields[3]}
	// A shell that was given its commands in another way may hold a pipe or a device there.
	if script := strings.TrimSpace(fields[4]); strings.HasPrefix(script, "/") && !strings.HasPrefix(script, "/dev/") {
		p.script = script
	}
	*t = append(*t, p)
}

// below returns the processes under one, each after its parent. A node may report a cycle.
func (t processTree) below(top process) processTree {
	found := processTree{top}
	for i := 0; i < len(found) && len(found) <= len(t); i++ {
		for _, p := range t {
			if p.parent == found[i].id {
				found = append(found, p)
			}
		}
	}
	return found[1:]
}

// step returns the script that began last, and the programs at work under it.
func (t processTree) step() (*evidence.Process, []evidence.Process) {
	top := slices.IndexFunc(t, func(p process) bool {
		return !slices.ContainsFunc(t, func(parent process) bool { return parent.id == p.parent })
	})
	if top < 0 {
		return nil, nil
	}
	inner := t[top]
	for _, p := range t.below(inner) {
		// A subshell has its parent's script.
		if p.script != "" && p.script != inner.script && p.seconds <= inner.seconds {
			inner = p
		}
	}
	var commands []evidence.Process
	for _, p := range t.below(inner) {
		if !slices.ContainsFunc(t, func(child process) bool { return child.parent == p.id }) {
			commands = append(commands, evidence.Process{Name: p.program, Seconds: p.seconds})
		}
	}
	slices.SortStableFunc(commands, func(a, b evidence.Process) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return &evidence.Process{Name: cmp.Or(inner.script, inner.program), Seconds: inner.seconds}, commands[:min(len(commands), mostCommands)]
}
