package aws

import (
	"context"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud/internal/failure"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud/internal/probe"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	// SSM drops a command that has not started, or ended, in so many seconds. 30 is the least that it takes.
	deliverySeconds  = 30
	executionSeconds = "60"

	firstPoll   = 500 * time.Millisecond
	slowestPoll = 2 * time.Second
	// mostFailedPolls in a row make us give a command up.
	mostFailedPolls = 20
)

// Probe runs the probe script on the instance through SSM, once, and returns what it found.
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
	id, err := c.reachable(ctx, target)
	if err != nil {
		return "", err
	}
	call := operation{name: "command", action: "ssm:SendCommand"}
	sent, err := c.ssm.SendCommand(call.in(ctx), &ssm.SendCommandInput{
		DocumentName: new("AWS-RunShellScript"), InstanceIds: []string{id},
		Comment: new("nodeclaim-doctor probe " + probe.Hash()), TimeoutSeconds: new(int32(deliverySeconds)),
		Parameters: map[string][]string{"commands": {strings.Join(script, "\n")}, "executionTimeout": {executionSeconds}},
	})
	log := c.options.Log.WithValues("subject", target.Subject, "instance", id, "scriptSHA256", probe.Hash())
	if err == nil && sent.Command == nil {
		err = failure.New(cloud.Transient, "SSM gave no command ID")
	}
	if err != nil {
		// SSM may have started a command whose acceptance was lost, so this is logged too.
		log.Info("SSM command was not accepted", "error", failure.Of(err).Message)
		return "", err
	}
	requestID, _ := awsmiddleware.GetRequestIDMetadata(sent.ResultMetadata)
	log.Info("Sent SSM command", "requestID", requestID, "commandID", aws.ToString(sent.Command.CommandId))

	ended, err := c.await(ctx, id, sent.Command.CommandId)
	if err != nil {
		return "", err
	}
	if output := aws.ToString(ended.StandardOutputContent); output != "" {
		return output, nil
	}
	if instance, err := c.verified(ctx, target); err == nil && ending(instance) || err != nil && failure.Of(err).Problem == cloud.Gone {
		return "", failure.New(cloud.Gone, "instance %s was terminated while the command ran", id)
	}
	return "", failure.New(cloud.Transient, "the SSM command ended as %s with no output. %s",
		aws.ToString(ended.StatusDetails), aws.ToString(ended.StandardErrorContent))
}

// reachable returns the target's instance ID, if a command may be sent to it and can work there.
func (c *Client) reachable(ctx context.Context, target cloud.Target) (string, error) {
	instance, err := c.verified(ctx, target)
	switch {
	case err == nil && isAutoMode(instance):
		return "", failure.New(cloud.Unsupported, "EKS Auto Mode allows no command on a node")
	case c.options.DisableRunCommand:
		return "", failure.New(cloud.Unsupported, "SSM commands are switched off by --aws-run-command=false")
	case err != nil:
		return "", err
	}
	id := aws.ToString(instance.InstanceId)
	if ending(instance) {
		return "", failure.New(cloud.Gone, "instance %s is %s", id, stateOf(instance))
	}
	if isWindows(instance) {
		return "", failure.New(cloud.Unsupported, "instance %s runs Windows, and only Linux can be probed", id)
	}
	switch agent, err := c.agent(ctx, id); {
	case err != nil:
		return "", err
	case strings.Contains(aws.ToString(agent.PlatformName), "Bottlerocket"):
		return "", failure.New(cloud.Unsupported, "instance %s runs Bottlerocket, where SSM reaches only the control container; only its console can be read", id)
	case agent.PingStatus != ssmtypes.PingStatusOnline:
		return "", agentOffline()
	}
	return id, nil
}

// await polls until the command ends. A request that fails is made again, since the command goes on regardless.
func (c *Client) await(ctx context.Context, instanceID string, commandID *string) (*ssm.GetCommandInvocationOutput, error) {
	// For a moment after it accepts a command, SSM may deny knowing it.
	call := operation{name: "poll", action: "ssm:GetCommandInvocation", answers: []string{"InvocationDoesNotExist"}}
	started := time.Now()
	for failures := 0; ; {
		if err := failure.Pause(ctx, min(max(time.Since(started)/5, firstPoll), slowestPoll)); err != nil {
			return nil, err
		}
		invocation, err := c.ssm.GetCommandInvocation(call.in(ctx), &ssm.GetCommandInvocationInput{CommandId: commandID, InstanceId: &instanceID})
		if err != nil {
			if failures++; !failure.Of(err).Passing() || failures == mostFailedPolls {
				return nil, failure.OfPoll(err)
			}
			continue
		}
		switch failures = 0; invocation.Status {
		case ssmtypes.CommandInvocationStatusSuccess, ssmtypes.CommandInvocationStatusFailed,
			ssmtypes.CommandInvocationStatusTimedOut, ssmtypes.CommandInvocationStatusCancelled:
			return invocation, nil
		}
	}
}
