package cloud_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/azureemulator"
)

func TestAzureActivityLog(t *testing.T) {
	t.Parallel()
	rig := startAzure(t)
	began := time.Now()
	target := func(name, group string) cloud.Target {
		return cloud.Target{ProviderID: azureemulator.VM{Name: name, ResourceGroup: group}.ProviderID()}
	}
	script, boot, commanded, foreign := target("aks-web-a", ""), target("aks-web-b", ""), target("aks-web-c", ""), target("aks-web-a", "elsewhere")
	targets := []cloud.Target{script, boot, commanded, foreign, {ProviderID: "azure:///subscriptions/x' or 1 eq 1"}}

	_ = rig.FailExtension(t.Context(), "aks-web-a", azureemulator.ScriptFailure(50, "+ curl -x http://node:hunter2-of-the-proxy@proxy.example.com\n"))
	rig.LogFailure(azureemulator.ResourceGroup, "AKS-WEB-B", "write", azureemulator.Problem{Code: "OSProvisioningTimedOut", Message: "It did not finish."})
	rig.LogFailure(azureemulator.ResourceGroup, "aks-web-c", "runCommand/action", azureemulator.Problem{Code: "Conflict", Message: "Somebody's command."})
	rig.LogFailure("elsewhere", "aks-web-a", "write", azureemulator.Problem{Code: "AllocationFailed", Message: "Another cluster's."})
	// Those of other VMs push ours to later pages.
	for i := range 7 {
		rig.LogFailure(azureemulator.ResourceGroup, fmt.Sprint("aks-web-a", i), "write", azureemulator.Problem{Code: "AllocationFailed", Message: "Another VM's."})
	}

	found, err := rig.client.FailedWrites(t.Context(), targets, began)
	wantProblem(t, err, "")
	if len(found) != 2 || len(found[script.ProviderID].Statuses) != 1 || len(found[boot.ProviderID].Statuses) != 1 {
		t.Fatalf("found %v", found)
	}
	status := found[script.ProviderID].Statuses[0]
	wantIn(t, status.Of+" "+status.Code+" "+status.Message, "extension/cse-agent-karpenter", "failed/VMExtensionProvisioningError", "exit status=50")
	wantNotIn(t, evidence.Redact(status.Message), "hunter2")
	if status = found[boot.ProviderID].Statuses[0]; status.Of != "instance" || status.Code != "ProvisioningState/failed/OSProvisioningTimedOut" || !status.Failed {
		t.Errorf("the VM's own status is %v", status)
	}

	for _, role := range []string{"role", "role-karpenter", "role-read-only"} {
		rig.SetRights(azureemulator.Rights{Actions: shippedActions(t, "azure/"+role+".json"), DenyAssignment: true})
		_, err = rig.client.FailedWrites(t.Context(), targets, began)
		wantProblem(t, err, "")
	}
	rig.SetRights(azureemulator.Rights{Actions: []string{"Microsoft.Compute/*"}})
	_, err = rig.client.FailedWrites(t.Context(), targets, began)
	wantProblem(t, err, cloud.Denied, "Microsoft.Insights/eventtypes/values/read")
	wantProblem(t, rig.client.CheckAccess(t.Context()), "")
}
