package azure

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud/internal/failure"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud/internal/probe"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	// Azure allows 45 polls for a VM, and refills one every steadyPoll.
	steadyPoll = 4 * time.Second
	// pollReserve is left for the provisioner, which polls its own operations on the VM.
	pollReserve = 10
	// shortestCommand is the least that Azure takes over a command that it runs.
	shortestCommand = 20 * time.Second
	// mostFailedPolls in a row make us give a command up.
	mostFailedPolls = 20
)

// Probe runs the probe script on the machine, once, and returns what it found.
// Azure cannot cancel a command: when ctx ends, the script still runs to its end.
func (c *Client) Probe(ctx context.Context, target cloud.Target) (*evidence.Bundle, error) {
	script, err := probe.NewCommand()
	if err != nil {
		return nil, err
	}
	output, err := c.runScript(ctx, target, script.Lines())
	if err != nil {
		return nil, failure.Final(ctx, err)
	}
	return script.Decode(output)
}

func (c *Client) runScript(ctx context.Context, target cloud.Target, script []string) (string, error) {
	if c.options.DisableRunCommand {
		return "", failure.New(cloud.Unsupported, "run-command is switched off by --azure-run-command=false")
	}
	m, err := c.verified(ctx, target)
	switch {
	case err != nil:
		return "", err
	case m.deleting():
		return "", failure.New(cloud.Gone, "VM %s is being deleted", m)
	case m.windows():
		return "", failure.New(cloud.Unsupported, "VM %s runs Windows, and only Linux can be probed; read C:\\k\\kubelet.err.log on it", m)
	case m.os.AllowExtensionOperations != nil && !*m.os.AllowExtensionOperations:
		return "", extensionsForbidden()
	}

	call := m.call("command", runAction)
	running, err := c.start(call.in(ctx), m.address, script)
	log := c.options.Log.WithValues("subject", target.Subject, "resourceGroup", m.group, "vm", m.String(), "scriptSHA256", probe.Hash())
	if err != nil {
		// Azure may have started a command whose acceptance was lost, so this is logged too.
		refusal := call.failureOf(err)
		log.Info("Run-command was not accepted", "requestID", value(call.requestID.Load()), "error", refusal.Message)
		return "", refusal
	}
	log.Info("Sent run-command", "requestID", value(call.requestID.Load()))

	result, err := c.await(ctx, m.address, running)
	if err != nil {
		return "", err
	}
	// Linux gives one status with both streams in it. The documented form has one for each.
	var output strings.Builder
	for _, status := range result.Value {
		output.WriteString(value(value(status).Message) + "\n")
	}
	return output.String(), nil
}

// command is a running command. It hides that the SDK has a poller type for each kind of machine.
type command struct {
	poll   func(context.Context) (*http.Response, error)
	done   func() bool
	result func(context.Context) (armcompute.RunCommandResult, error)
}

func commandOf[T any](poller *runtime.Poller[T], unwrap func(T) armcompute.RunCommandResult) command {
	return command{poll: poller.Poll, done: poller.Done, result: func(ctx context.Context) (armcompute.RunCommandResult, error) {
		response, err := poller.Result(ctx)
		return unwrap(response), err
	}}
}

func (c *Client) start(ctx context.Context, at address, script []string) (command, error) {
	input := armcompute.RunCommandInput{CommandID: new("RunShellScript"), Script: to.SliceOfPtrs(script...)}
	if at.scaleSet != "" {
		poller, err := c.compute.runOnMember(ctx, at.group, at.scaleSet, at.name, input, nil)
		return commandOf(poller, func(r armcompute.VirtualMachineScaleSetVMsClientRunCommandResponse) armcompute.RunCommandResult {
			return r.RunCommandResult
		}), err
	}
	poller, err := c.compute.runOnVM(ctx, at.group, at.name, input, nil)
	return commandOf(poller, func(r armcompute.VirtualMachinesClientRunCommandResponse) armcompute.RunCommandResult {
		return r.RunCommandResult
	}), err
}

// await polls until the command ends. A request that fails is made again, since the command goes on regardless.
func (c *Client) await(ctx context.Context, at address, running command) (none armcompute.RunCommandResult, _ error) {
	started := time.Now()
	wait := pollInterval(0)
	for failures := 0; ; {
		if err := failure.Pause(ctx, wait); err != nil {
			return none, err
		}
		if time.Since(started) < shortestCommand && c.options.Limiter.Crowded() {
			// This poll would hold up the start of other commands, or the polls that will find theirs ended.
			wait = min(wait, shortestCommand-time.Since(started))
			continue
		}
		call := &operation{name: "poll", action: pollAction, group: at.group}
		response, err := running.poll(call.in(ctx)) //nolint:bodyclose // The poller has read and closed it.
		wait = pollInterval(time.Since(started))
		if err == nil && !running.done() {
			failures = 0
			if budgetLow(response) {
				wait = steadyPoll
			}
			continue
		}
		if err == nil {
			var result armcompute.RunCommandResult
			if result, err = running.result(call.in(ctx)); err == nil {
				return result, nil
			}
		}

		failed := call.failureOf(err)
		// The transport reports the requests that fail, so a response in error is the command's own failure.
		ended := errors.As(err, new(*azcore.ResponseError))
		if (ended || failed.Problem == cloud.Gone) && c.gone(ctx, at) {
			return none, failure.New(cloud.Gone, "VM %s was deleted while the command ran", at)
		}
		if failed.Problem == cloud.Gone {
			failed = failure.New(cloud.Transient, "Azure does not know the command that it accepted for VM %s", at)
		}
		if ended {
			return none, failed
		}
		if failures++; !failed.Passing() || failures == mostFailedPolls {
			return none, failure.OfPoll(failed)
		}
		wait = max(wait, failed.RetryAfter, min(time.Duration(failures)*pollInterval(0), steadyPoll))
	}
}

func (c *Client) gone(ctx context.Context, at address) bool {
	m, err := c.read(ctx, at)
	if err != nil {
		return failure.Of(err).Problem == cloud.Gone
	}
	return m.deleting()
}

// pollInterval spends the budget where commands tend to end, at 20 to 40 s.
// The first polls catch one that fails at once.
func pollInterval(elapsed time.Duration) time.Duration {
	switch {
	case elapsed < 2*time.Second:
		return 500 * time.Millisecond
	case elapsed < 18*time.Second:
		return 2 * time.Second
	case elapsed < 26*time.Second:
		return time.Second
	case elapsed < 46*time.Second:
		return 2 * time.Second
	}
	return steadyPoll
}

var remainingCalls = regexp.MustCompile(`;(\d+)`)

// budgetLow reads headers such as "Microsoft.Compute/GetOperationResource;7".
func budgetLow(response *http.Response) bool {
	budgets := strings.Join(response.Header.Values("x-ms-ratelimit-remaining-resource"), ",")
	for _, found := range remainingCalls.FindAllStringSubmatch(budgets, -1) {
		if left, err := strconv.Atoi(found[1]); err == nil && left <= pollReserve {
			return true
		}
	}
	return false
}
