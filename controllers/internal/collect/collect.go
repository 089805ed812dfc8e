// Package collect reads one machine once, and says when to try again. The controller and the command line share it.
package collect

import (
	"context"
	"slices"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	// commandOverdue is how long a command may take before the console is read meanwhile.
	commandOverdue = time.Minute
	// consoleAfterFailures is how many tries must have failed before one that fails falls back on the console.
	consoleAfterFailures = 2
)

// Cloud reads machines. Its errors are *cloud.Error.
type Cloud interface {
	// Inspect reads the machine's state, and runs nothing on it.
	Inspect(ctx context.Context, target cloud.Target) (*evidence.Instance, error)
	// Probe runs the one read-only script on the machine.
	Probe(ctx context.Context, target cloud.Target) (*evidence.Bundle, error)
	// Console reads the end of the machine's serial console.
	Console(ctx context.Context, target cloud.Target) (*evidence.Bundle, error)
}

// Collection is one read of a machine, from the cheapest evidence to the most costly.
type Collection struct {
	Cloud   Cloud
	Catalog *diagnose.Catalog
	Target  cloud.Target
	// Cluster is what the cluster's objects say. It is not changed.
	Cluster *evidence.Bundle
	// Last sends the command even to a machine that is still being set up.
	// Until then none is sent, since provisioning would wait for it.
	Last bool
	// StateOnly sends no command at all.
	StateOnly bool
	// Failures counts the tries in a row that failed before this one.
	Failures int
	// Progress is told what the read waits for. It may be nil.
	Progress func(step string)
}

// Run reads the machine. It stops as soon as the cause is certain.
func (c Collection) Run(ctx context.Context) Result {
	bundle := *c.Cluster
	result := Result{Evidence: &bundle}

	c.tell("reading the machine's state")
	instance, err := c.Cloud.Inspect(ctx, c.Target)
	if err != nil {
		result.Problem = asCloudError(err)
		return c.diagnosed(result.withGap("the machine's state", result.Problem.Message))
	}
	bundle.Instance = instance
	switch result = c.diagnosed(result); {
	case Conclusive(result.Finding) || instance.Power == evidence.PowerMissing || c.StateOnly:
		return result
	// A machine that hangs in its first boot stays busy, and only its console tells why.
	case instance.Busy && !c.Last && (instance.Agent != evidence.AgentNotReady || !IsCause(result.Finding.Reason) || result.Finding.Outlook.Unsettled):
		return result.withGap(machineLogs, "it is still being set up, and a command would hold that up")
	case instance.Power == evidence.PowerStopped:
		return c.failed(ctx, result, &cloud.Error{Problem: cloud.Unsupported, Message: "the machine is not running"})
	case instance.Agent == evidence.AgentNotReady:
		return c.failed(ctx, result, &cloud.Error{Problem: cloud.Unsupported, Message: "the machine's agent is not ready, so no command can run on it"})
	default:
		return c.probe(ctx, result)
	}
}

// probe runs the script. What blocks a node's egress often blocks the command's answer too, so it does not wait for that alone.
func (c Collection) probe(ctx context.Context, state Result) Result {
	c.tell("running the read-only script on the machine, which takes 20 s or more")
	state.CommandSent = true
	commandCtx, stopWaiting := context.WithCancel(ctx)
	var found *evidence.Bundle
	var err error
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		found, err = c.Cloud.Probe(commandCtx, c.Target)
	}()
	defer func() { stopWaiting(); <-answered }()

	wait := commandOverdue
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/2)
	}
	fallback := state
	select {
	case <-answered:
	case <-time.After(wait):
		if fallback = c.diagnosed(c.console(ctx, state)); Conclusive(fallback.Finding) {
			return fallback.withGap(machineLogs, "the command had not answered when the console showed the cause")
		}
		<-answered
	}
	if err == nil {
		return c.diagnosed(state.with(found, LogsRead))
	}
	problem := asCloudError(err)
	fallback.CommandSent = problem.MayHaveRun()
	fallback.TimedOut = ctx.Err() != nil
	return c.failed(ctx, fallback, problem)
}

// failed notes why the script did not run, and reads the console unless another try is likely to do better.
func (c Collection) failed(ctx context.Context, result Result, problem *cloud.Error) Result {
	result.Problem = problem
	result = result.withGap(machineLogs, problem.Message)
	keepsFailing := c.Failures >= consoleAfterFailures && problem.Problem != cloud.Throttled
	if !result.consoleTried && ctx.Err() == nil && (!result.Retryable() || c.Last || keepsFailing) {
		result = c.console(ctx, result)
	}
	return c.diagnosed(result)
}

func (c Collection) console(ctx context.Context, result Result) Result {
	c.tell("reading the machine's console")
	result.consoleTried = true
	found, err := c.Cloud.Console(ctx, c.Target)
	if err != nil {
		return result.withGap("the console", asCloudError(err).Message)
	}
	return result.with(found, ConsoleRead)
}

func (c Collection) diagnosed(result Result) Result {
	result.Evidence.CollectedAt = time.Now()
	result.Finding = c.Catalog.Diagnose(result.Evidence)
	return result
}

func (c Collection) tell(step string) {
	if c.Progress != nil {
		c.Progress(step)
	}
}

const machineLogs = "the machine's logs"

// with returns a copy of a result that holds what was found.
func (r Result) with(found *evidence.Bundle, depth Depth) Result {
	r = r.merged(found)
	if found.Host != nil || slices.ContainsFunc(found.Files, func(file evidence.File) bool { return len(file.Lines) > 0 }) {
		r.Depth = depth
	}
	return r
}

func (r Result) withGap(what, why string) Result {
	return r.merged(&evidence.Bundle{Gaps: []evidence.Gap{{What: what, Why: why}}})
}

func (r Result) merged(found *evidence.Bundle) Result {
	var bundle evidence.Bundle
	bundle.Merge(r.Evidence)
	bundle.Merge(found)
	r.Evidence = &bundle
	return r
}
