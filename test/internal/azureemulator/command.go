package azureemulator

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
)

const (
	// outputLimit is how much of the end of each stream Azure returns.
	outputLimit  = 4096
	scriptLimit  = 256 << 10 * 3 / 4
	serialLogSAS = "sv=2024-11-04&sr=b&sp=r&sig=" + SerialLogSignature
	blobPage     = 512
	// pollSignature ends the link to an operation. Whether Azure minds the order of its parts is not known, so the emulator does.
	pollSignature = "&t=638900000000000000&c=ZW11bGF0ZWQ&s=c2lnbmVk&h=aGFzaA"
)

// SerialLogSignature is the secret in the links to serial logs.
const SerialLogSignature = "ZW11bGF0ZWRTZXJpYWxMb2dTaWduYXR1cmU"

// command is a run-command's long-running operation.
type command struct {
	machine string
	started time.Time
	// status is "InProgress", "Succeeded" or "Canceled".
	status string
	result []object
}

func notAllowed(message string) *Fault {
	return &Fault{Status: http.StatusConflict, Code: "OperationNotAllowed", Message: message}
}

func (e *Emulator) runCommand(w http.ResponseWriter, r *http.Request, vm *VM) *Fault {
	var input struct {
		CommandID string
		Script    []string
	}
	err := json.NewDecoder(r.Body).Decode(&input)
	switch {
	case err != nil || input.CommandID != "RunShellScript" || vm.Windows || len(strings.Join(input.Script, "\n")) > scriptLimit:
		return &Fault{Status: http.StatusBadRequest, Code: "InvalidParameter", Message: "The command is not valid for this VM."}
	case vm.state() == "Deleting":
		return notAllowed("Operation 'runCommand' is not allowed on VM '" + vm.Name + "' since the VM is marked for deletion.")
	case vm.power() != "running":
		return notAllowed("The operation requires the VM to be running (or set to run).")
	case vm.ExtensionsForbidden:
		return notAllowed("This operation cannot be performed when extension operations are disallowed.")
	case e.running[vm.Name] != nil:
		return new(Conflict(0))
	}

	id, started := e.newID(), &command{machine: vm.Name, started: time.Now(), status: "InProgress"}
	e.commands[id], e.running[vm.Name] = started, started
	e.Started(vm.Name)
	if !vm.AgentNotReady {
		e.execute(started, *vm, input.Script)
	}
	operation := e.URL() + "/subscriptions/" + SubscriptionID + "/providers/Microsoft.Compute/locations/westeurope/operations/" + id +
		"?api-version=" + r.URL.Query().Get("api-version") + pollSignature
	w.Header().Set("Azure-AsyncOperation", operation)
	w.Header().Set("Location", operation+"&monitor=true")
	w.WriteHeader(http.StatusAccepted)
	return nil
}

func (e *Emulator) execute(c *command, vm VM, script []string) {
	e.runner.Run(vm.Node, script, cmp.Or(vm.CommandDuration, e.duration), func(output nodetree.Output) {
		if vm.Agent != nil {
			output = vm.Agent(script)
		}
		e.Ended(vm.Name, vm.Node, output)
		if vm.Mangle != nil {
			output.Stdout = vm.Mangle(output.Stdout)
		}
		// The exit code is lost, and the start of a long output goes with no notice.
		stdout, stderr := output.Stdout[max(0, len(output.Stdout)-outputLimit):], output.Stderr[max(0, len(output.Stderr)-outputLimit):]
		status := func(code, message string) object {
			return object{"code": code, "level": "Info", "displayStatus": "Provisioning succeeded", "message": message}
		}
		result := []object{status("ProvisioningState/succeeded", "Enable succeeded: \n[stdout]\n"+stdout+"\n[stderr]\n"+stderr)}
		if vm.SplitStreams {
			result = []object{status("ComponentStatus/StdOut/succeeded", stdout), status("ComponentStatus/StdErr/succeeded", stderr)}
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		if c.status == "InProgress" {
			c.status, c.result = "Succeeded", result
			delete(e.running, c.machine)
		}
	})
}

func (e *Emulator) poll(w http.ResponseWriter, r *http.Request, _ string) *Fault {
	c := e.commands[r.PathValue("operation")]
	if c == nil {
		return notFound(r)
	}
	if !strings.Contains(r.URL.RawQuery, pollSignature) {
		return &Fault{Status: http.StatusBadRequest, Code: "BadRequest", Message: "The link to the operation was changed."}
	}
	if r.URL.Query().Has("monitor") {
		if c.status == "InProgress" {
			w.WriteHeader(http.StatusAccepted)
			return nil
		}
		return answer(w, http.StatusOK, object{"value": c.result})
	}
	report := object{"name": r.PathValue("operation"), "startTime": c.started.UTC().Format(time.RFC3339Nano), "status": c.status}
	switch c.status {
	case "Succeeded":
		report["properties"] = object{"output": object{"value": c.result}}
	case "Canceled":
		report["error"] = object{"code": "OperationPreempted", "message": "Operation execution has been preempted by a more recent operation."}
	}
	return answer(w, http.StatusOK, report)
}

func (e *Emulator) linkSerialLog(w http.ResponseWriter, _ *http.Request, vm *VM) *Fault {
	if vm.SerialLog == "" {
		return notAllowed("Boot diagnostics is not enabled for the VM.")
	}
	return answer(w, http.StatusOK, object{"serialConsoleLogBlobUri": e.URL() + "/bootdiagnostics/" + vm.Name + "/serialconsole.log?" + serialLogSAS})
}

// serveSerialLog serves a page blob, as Storage does: padded, with no range from the end, and refusing a token beside the signature.
func (e *Emulator) serveSerialLog(w http.ResponseWriter, r *http.Request) {
	if fault := e.Arrive(Blob, r.PathValue("vm")); fault != nil {
		refuse(w, fault)
		return
	}
	var log string
	switch exists := e.Update(r.PathValue("vm"), func(vm *VM) { log = vm.SerialLog }); {
	case r.URL.RawQuery != serialLogSAS || r.Header.Get("Authorization") != "":
		w.WriteHeader(http.StatusForbidden)
	case !exists:
		w.Header().Set("x-ms-error-code", "BlobNotFound")
		w.WriteHeader(http.StatusNotFound)
	default:
		if strings.HasPrefix(r.Header.Get("Range"), "bytes=-") {
			r.Header.Del("Range")
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(log+strings.Repeat("\x00", blobPage-len(log)%blobPage)))
	}
}
