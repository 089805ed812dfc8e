package awsemulator

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
)

// SSM returns the start of each stream, where Azure returns the end.
const stdoutLimit, stderrLimit = 24000, 8000

type command struct {
	instance string
	// polled is whether the first poll, which SSM answers by denying the command, has been made.
	polled bool
	output *nodetree.Output
}

// ssmInput has the fields of all the emulated operations.
type ssmInput struct {
	InstanceID, CommandID, DocumentName, Comment string
	InstanceIDs                                  []string
	TimeoutSeconds                               *int
	Parameters                                   map[string][]string
	Filters                                      []struct {
		Key    string
		Values []string
	}
}

func (in ssmInput) instance() string {
	if len(in.Filters) == 1 && in.Filters[0].Key == "InstanceIds" {
		return strings.Join(in.Filters[0].Values, ",")
	}
	return in.InstanceID + strings.Join(in.InstanceIDs, ",")
}

func (e *Emulator) serveSSM(w http.ResponseWriter, r *http.Request, operation string) {
	var input ssmInput
	err := json.NewDecoder(r.Body).Decode(&input)
	var body object
	fault := e.admit(r, "ssm", operation, input.instance())
	switch {
	case fault != nil:
	case err != nil:
		fault = invalid("SerializationException", err.Error())
	case operation == "SendCommand":
		body, fault = e.sendCommand(input)
	case operation == "GetCommandInvocation":
		body, fault = e.getInvocation(input)
	default:
		body = e.describeAgent(input.instance())
	}
	if fault != nil {
		writeJSON(w, fault.Status, object{"__type": fault.Code, "Message": fault.Message})
		return
	}
	writeJSON(w, http.StatusOK, body)
}

func (e *Emulator) describeAgent(id string) object {
	list := []object{}
	if id != "" {
		if instance := e.instances.Find(id); instance != nil && !instance.NoAgent {
			list = append(list, object{"InstanceId": id, "PingStatus": instance.Agent, "PlatformName": instance.Platform})
		}
	}
	return object{"InstanceInformationList": list}
}

func (e *Emulator) sendCommand(input ssmInput) (object, *Fault) {
	instance, script := e.instances.Find(input.instance()), input.Parameters["commands"]
	switch {
	case input.DocumentName != "AWS-RunShellScript":
		return nil, invalid("InvalidDocument", "The document does not exist.")
	case len(input.Comment) > 100 || input.TimeoutSeconds != nil && *input.TimeoutSeconds < 30:
		return nil, invalid("ValidationException", "A value is out of range.")
	case len(script) == 0 || strings.Contains(strings.Join(script, "\n"), "{{"):
		// SSM takes double braces for a reference to a parameter.
		return nil, invalid("InvalidParameters", "The commands are not valid.")
	case instance == nil || instance.NoAgent || instance.Agent != "Online" || instance.State != "running":
		return nil, invalid("InvalidInstanceId", "Instances not in a valid state for account")
	}
	id, started := e.newID(), &command{instance: instance.ID}
	e.commands[id] = started
	e.Started(instance.ID)
	node := instance.Node
	e.runner.Run(node, script, cmp.Or(instance.CommandDuration, e.duration), func(output nodetree.Output) {
		e.Ended(started.instance, node, output)
		e.locked(func() { started.output = &output })
	})
	return object{"Command": object{"CommandId": id, "Status": "Pending"}}, nil
}

func (e *Emulator) getInvocation(input ssmInput) (object, *Fault) {
	c := e.commands[input.CommandID]
	if c == nil || c.instance != input.InstanceID || !c.polled {
		if c != nil {
			c.polled = true
		}
		return nil, invalid("InvocationDoesNotExist", "")
	}
	report := object{"CommandId": input.CommandID, "Status": "InProgress", "StatusDetails": "InProgress", "ResponseCode": -1}
	switch instance := e.instances.Find(c.instance); {
	case c.output != nil:
		status := "Success"
		if c.output.ExitCode != 0 {
			status = "Failed"
		}
		report["Status"], report["StatusDetails"], report["ResponseCode"] = status, status, c.output.ExitCode
		report["StandardOutputContent"] = c.output.Stdout[:min(len(c.output.Stdout), stdoutLimit)]
		report["StandardErrorContent"] = c.output.Stderr[:min(len(c.output.Stderr), stderrLimit)]
	case instance == nil || instance.State != "running":
		report["Status"], report["StatusDetails"] = "Failed", "Undeliverable"
	}
	return report, nil
}
