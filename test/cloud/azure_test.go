package cloud_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud/azure"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/azureemulator"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
)

type azureRig struct {
	*azureemulator.Emulator
	witness
	client *azure.Client
}

func (r *azureRig) options() azure.Options {
	return azure.Options{
		SubscriptionID: azureemulator.SubscriptionID, ResourceGroups: []string{azureemulator.ResourceGroup}, ClusterName: azureemulator.ClusterName,
		Credential: "workload-identity", TenantID: azureemulator.TenantID, ClientID: azureemulator.ClientID, TokenFile: r.TokenFile(),
		ResourceManagerEndpoint: r.URL(), AuthorityHost: r.URL(), CAFile: r.CAFile(),
		Limiter: r.limiter(), Log: r.logger(),
	}
}

func startAzure(t testing.TB, changes ...func(*azure.Options)) *azureRig {
	t.Helper()
	emulator, err := azureemulator.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(emulator.Close)
	rig := &azureRig{Emulator: emulator}
	rig.wantUnreadable(t, emulator)
	if rig.client, err = azure.New(changed(rig.options(), changes...)); err != nil {
		t.Fatal(err)
	}
	return rig
}

func (r *azureRig) target(vm azureemulator.VM) cloud.Target {
	if vm.Name == "" {
		vm.Name = "aks-default-x7k2p"
	}
	return cloud.Target{ProviderID: r.Add(vm), Subject: "nodeclaim/default-x7k2p"}
}

func TestAzureProbeReadsEachKindOfMachine(t *testing.T) {
	t.Parallel()
	node := write(t, nodetree.TwoRemovedFlags())
	owned := azureemulator.ClusterAPITags("workload")
	for name, vm := range map[string]azureemulator.VM{
		"a Karpenter VM":       {Name: "aks-default-x7k2p"},
		"a Cluster API VM":     {Name: "workload-md-0-abcde", Tags: owned, SplitStreams: true},
		"a uniform scale set":  {Name: "pool_3", ScaleSet: "pool", Tags: owned},
		"a flexible scale set": {Name: "pool_8f3a1c2e", ScaleSet: "pool", Flexible: true, Tags: owned},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig := startAzure(t)
			vm.Node, vm.SerialLog = node, nodetree.CloudInitFailedConsole()
			target := rig.target(vm)
			if vm.Tags != nil {
				target.Cluster = "workload"
			}
			bundle, err := rig.client.Probe(t.Context(), target)
			if err != nil {
				t.Fatal(err)
			}
			wantIn(t, textOf(bundle, nodetree.FlagsFile), "--cloud-config=", "--pod-infra-container-image=")
			wantIn(t, textOf(bundle, "journal/kubelet"), "unknown flag: --pod-infra-container-image")
			wantIn(t, rig.log.String(), "nodeclaim/default-x7k2p", vm.Name, `"scriptSHA256"="`, `"requestID"="00000000-`)

			if bundle, err = rig.client.Console(t.Context(), target); err != nil {
				t.Fatal(err)
			}
			wantIn(t, textOf(bundle, "console"), "Linux version", `configmaps "kubeadm-config" not found`)
			if got := rig.Commands(vm.Name); got != 1 {
				t.Errorf("%d commands ran, want 1", got)
			}
			if limited, sent := len(rig.calls), len(rig.Requests()); limited != sent {
				t.Errorf("the limiter saw %d of %d requests", limited, sent)
			}
		})
	}
}

func TestAzureInspect(t *testing.T) {
	t.Parallel()
	const running, ready = evidence.PowerRunning, evidence.AgentReady
	for name, test := range map[string]struct {
		vm   azureemulator.VM
		want evidence.Instance
	}{
		"running":                     {azureemulator.VM{}, evidence.Instance{Power: running, Agent: ready}},
		"evicted":                     {azureemulator.VM{Power: "deallocated", Spot: true}, evidence.Instance{Power: evidence.PowerStopped, Agent: ready, Spot: true}},
		"stopped while it is created": {azureemulator.VM{Power: "stopped", Provisioning: "Creating"}, evidence.Instance{Power: evidence.PowerStarting, Agent: ready, Busy: true}},
		"agent not ready":             {azureemulator.VM{AgentNotReady: true}, evidence.Instance{Power: running, Agent: evidence.AgentNotReady}},
		"Windows":                     {azureemulator.VM{Windows: true}, evidence.Instance{Power: running, Agent: ready, Windows: true}},
		"spot scale set":              {azureemulator.VM{Name: "pool_0", ScaleSet: "pool", Spot: true}, evidence.Instance{Power: running, Agent: ready, Spot: true}},
		"extension under way": {
			azureemulator.VM{Extensions: []azureemulator.Extension{{Name: "cse", State: "transitioning"}}},
			evidence.Instance{Power: running, Agent: ready, Busy: true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			rig := startAzure(t)
			got, err := rig.client.Inspect(t.Context(), rig.target(test.vm))
			if err != nil {
				t.Fatal(err)
			}
			test.want.Cloud, test.want.Image = "azure", "2204gen2containerd/202603.04.0"
			if diff := cmp.Diff(test.want, *got, cmpopts.IgnoreFields(*got, "Name", "Created", "Statuses")); diff != "" {
				t.Error(diff)
			}
			if age := time.Since(got.Created); age < time.Minute || age > time.Hour {
				t.Errorf("created at %v", got.Created)
			}
		})
	}
}

func TestAzureInspectKeepsBothEndsOfAFailedExtensionsMessage(t *testing.T) {
	t.Parallel()
	rig := startAzure(t)
	message := "Enable failed: exit status=50\n+ export https_proxy=http://me:hunter2x@proxy:3128\n" + strings.Repeat("+ sleep 1\n", 5000) + "+ exit 50"
	got, err := rig.client.Inspect(t.Context(), rig.target(azureemulator.VM{Extensions: []azureemulator.Extension{{Name: "cse", State: "failed/0", Message: message}}}))
	if err != nil {
		t.Fatal(err)
	}
	status := got.Statuses[len(got.Statuses)-1]
	if status.Of != "extension/cse" || !status.Failed || len(status.Message) > 6100 {
		t.Errorf("got %s, failed %t, with %d bytes", status.Of, status.Failed, len(status.Message))
	}
	wantIn(t, status.Message, "exit status=50", "+ exit 50")
	wantNotIn(t, status.Message, "hunter2x")
}

func TestAzureMissingVM(t *testing.T) {
	t.Parallel()
	rig := startAzure(t)
	target := cloud.Target{ProviderID: azureemulator.VM{Name: "gone"}.ProviderID()}
	got, err := rig.client.Inspect(t.Context(), target)
	if err != nil || got.Power != evidence.PowerMissing || got.Name != "gone" {
		t.Errorf("got %+v, %v", got, err)
	}
	_, err = rig.client.Probe(t.Context(), target)
	wantProblem(t, err, cloud.Gone)
}

func TestAzureMakesNoCallOutsideItsScope(t *testing.T) {
	t.Parallel()
	rig := startAzure(t)
	good := rig.Add(azureemulator.VM{Name: "vm"})
	for _, id := range []string{
		"", "aws:///eu-west-1a/i-0123456789abcdef0",
		rig.Add(azureemulator.VM{Name: "other", ResourceGroup: "production"}),
		strings.Replace(good, "11111111", "99999999", 1),
		strings.Replace(good, "westeurope", "westeurope2", 1),
		strings.Replace(good, "Microsoft.Compute", "Microsoft.HybridCompute", 1),
		good + "/../other", good + "?x=1", good + "%2Fother", good + "\n", good + "/extensions/cse",
		strings.TrimSuffix(good, "vm") + "..",
	} {
		wantOutOfScope(t, rig.client, cloud.Target{ProviderID: id})
	}
	if requests := rig.Requests(); len(requests) != 0 {
		t.Errorf("requests were sent: %v", requests)
	}
}

func TestAzureReadsOnlyTaggedMachines(t *testing.T) {
	t.Parallel()
	anyCluster := func(o *azure.Options) { o.ClusterName, o.AnyCluster = "", true }
	another := map[string]string{"karpenter.azure.com_cluster": "another"}
	for name, test := range map[string]struct {
		vm      azureemulator.VM
		cluster string
		change  func(*azure.Options)
	}{
		"no tag":                            {vm: azureemulator.VM{Tags: map[string]string{}}},
		"another cluster's":                 {vm: azureemulator.VM{Tags: another}},
		"Karpenter's tag on a Machine's VM": {cluster: "demo"},
		"shared, not owned":                 {vm: azureemulator.VM{Tags: map[string]string{"sigs.k8s.io_cluster-api-provider-azure_cluster_a": "shared"}}, cluster: "a"},
		"another cluster's scale set":       {vm: azureemulator.VM{Name: "pool_0", ScaleSet: "pool", Tags: azureemulator.ClusterAPITags("b")}, cluster: "a"},
		"no cluster name":                   {change: func(o *azure.Options) { o.ClusterName = "" }},
		"any cluster, but no tag":           {vm: azureemulator.VM{Tags: map[string]string{}}, change: anyCluster},
	} {
		t.Run(name, func(t *testing.T) {
			rig := startAzure(t, test.change)
			test.vm.SerialLog = "boot\n"
			target := rig.target(test.vm)
			target.Cluster = test.cluster
			wantOutOfScope(t, rig.client, target, "tag")
			if rig.Commands("") != 0 {
				t.Error("a command was sent")
			}
		})
	}
	rig := startAzure(t, anyCluster)
	if _, err := rig.client.Inspect(t.Context(), rig.target(azureemulator.VM{Tags: another})); err != nil {
		t.Errorf("any cluster's tag should do: %v", err)
	}
}

func TestAzureSendsNoSecret(t *testing.T) {
	t.Parallel()
	rig := startAzure(t)
	bundle, err := rig.client.Probe(t.Context(), rig.target(azureemulator.VM{Node: write(t, nodetree.PlantedSecrets())}))
	if err != nil {
		t.Fatal(err)
	}
	replies := strings.Join(rig.Replies(), "\n")
	wantIn(t, asJSON(t, bundle), "@proxy.example", "TLS_BOOTSTRAP_TOKEN=")
	wantNotIn(t, replies+asJSON(t, bundle)+rig.log.String(), nodetree.Secrets()...)
}

func TestAzureConsoleReadsOnlyTheTail(t *testing.T) {
	t.Parallel()
	rig := startAzure(t)
	log := "the first line\n" + strings.Repeat("[ 1.0] filler\r\n", 200_000) + "kubeadm join --token k4d8fj.9wq3z7r1m5x8c2vb failed\n"
	bundle, err := rig.client.Console(t.Context(), rig.target(azureemulator.VM{SerialLog: log}))
	if err != nil {
		t.Fatal(err)
	}
	wantIn(t, textOf(bundle, "console"), "kubeadm join --token")
	wantNotIn(t, asJSON(t, bundle), "the first line", "9wq3z7r1m5x8c2vb", `\u0000`)
	if sent := len(strings.Join(rig.Replies(), "")); sent > 300<<10 {
		t.Errorf("%d bytes were fetched", sent)
	}
}
