package diagnose

import (
	"fmt"
	"strings"
	"testing"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

func prefixed(prefix, text string) string {
	return prefix + strings.ReplaceAll(text, "\n", "\n"+prefix)
}

func TestAnyRefusalByAKSIsQuotedWithItsCode(t *testing.T) {
	const (
		code      = "ServiceCidrOverlapExistingSubnetsCidr"
		message   = "The specified service CIDR 10.0.0.0/16 is conflicted with an existing subnet CIDR 10.0.1.0/24"
		terraform = `Error: creating Kubernetes Cluster (Subscription: "0"` + "\n" + `Kubernetes Cluster Name: "shop"): performing CreateOrUpdate: ` +
			"unexpected status 400 (400 Bad Request) with response: {\n  \"code\": \"" + code + "\",\n  \"details\": null,\n  \"message\": \"" + message + "\"\n }"
		az = "(" + code + ") " + message + "\nCode: " + code + "\nMessage: " + message
	)
	var scenarios []scenario
	for name, text := range map[string]string{
		"Terraform":                    terraform,
		"with its gutter":              prefixed("│ ", terraform),
		"behind Jenkins's stamp":       prefixed("14:02:11  │ ", terraform),
		"behind a bracketed stamp":     prefixed("[2026-02-03T14:02:11.120Z] │ ", terraform),
		"behind GitHub Actions' stamp": prefixed("2026-02-03T14:02:11.1204410Z │ ", terraform),
		"az":                           "$ az aks create -g shop -n shop\n" + az,
		"on one line": `Error: creating Agent Pool (Name: "web"): performing CreateOrUpdate: unexpected status 400 with response: ` +
			`{"code":"` + code + `","message":"` + message + `"}`,
		"Terraform's short form": `Error: creating Agent Pool (Name: "web"): performing CreateOrUpdate: unexpected status 400 (400 Bad Request) with error: ` +
			code + ": " + message,
	} {
		scenarios = append(scenarios, scenario{name: name, bundle: logs(text), reason: api.ReasonLaunchFailed, mentions: []string{code, "10.0.1.0/24"}})
	}
	run(t, append(scenarios, scenario{
		name: "another resource's refusal", reason: api.ReasonUndetermined,
		bundle: logs("pool.web: Creation complete [id=/providers/Microsoft.ContainerService/managedClusters/shop/agentPools/web]\n" +
			prefixed("│ ", "Error: creating Storage Account: performing CreateOrUpdate: unexpected status 409 with response: {\n"+
				"  \"code\": \"StorageAccountAlreadyTaken\",\n  \"message\": \"The name is in use.\"\n }")),
	}))
}

func TestTheFixFollowsTheDetail(t *testing.T) {
	const (
		download  = "+ curl -fsSL https://packages.example.com/kubelet.tar.gz\n"
		untrusted = "curl: (60) SSL certificate problem: self-signed certificate in certificate chain"
	)
	run(t, []scenario{
		{name: "a disk's key in Key Vault", reason: api.ReasonCloudPermissionDenied, mentions: []string{"disk encryption set", "web-des"},
			avoids: []string{"provisioner's identity"},
			bundle: logs("KeyVaultAccessForbidden: Unable to access key vault resource 'https://shop.vault.azure.net/keys/os/1' to enable encryption at rest. " +
				"Please grant get, wrap and unwrap key permissions to disk encryption set 'web-des'.")},
		{name: "a disk's key in KMS", reason: api.ReasonCloudPermissionDenied, mentions: []string{"kms:CreateGrant"},
			bundle: logs("Status Reason: the attached Amazon EBS volumes are encrypted with an inaccessible AWS KMS key.")},
		{name: "a size that other zones have", reason: api.ReasonInsufficientCapacity, mentions: []string{"Standard_D4ds_v5", "zones [2]"},
			bundle: logs("The VM size of Standard_D4ds_v5 is only allowed in zones [2] in your subscription in location 'uksouth'.")},
		{name: "a list of sizes, which is no refusal", reason: api.ReasonUndetermined,
			bundle: logs("virtualMachines  uksouth  Standard_B2s  1,2  NotAvailableForSubscription, type: Location, locations: uksouth")},
		{name: "a request by hand, without the cluster's CA", reason: api.ReasonUndetermined,
			bundle: logs("root@web-0:~# curl https://web.hcp.uksouth.azmk8s.io/readyz\n" + untrusted)},
		{name: "a request by hand to another host", reason: api.ReasonOutboundConnectivityFailed, mentions: []string{"inspection"},
			bundle: logs("root@web-0:~# curl https://mcr.microsoft.com/v2/\n" + untrusted)},
		{name: "an untrusted issuer", reason: api.ReasonOutboundConnectivityFailed, mentions: []string{"packages.example.com", "inspection"},
			avoids: []string{"NAT"}, bundle: logs(download + untrusted)},
		{name: "an untrusted issuer behind an exit code", reason: api.ReasonOutboundConnectivityFailed, mentions: []string{"inspection"},
			avoids: []string{"NSG"}, bundle: logs(download + untrusted + "\nEnable failed: command terminated with exit status=50")},
		{name: "an untrusted issuer that the script got past", reason: api.ReasonOutboundConnectivityFailed, avoids: []string{"inspection"},
			bundle: logs(download + untrusted + strings.Repeat("\n+ mkdir -p /opt/bin", 130) + "\nEnable failed: command terminated with exit status=50")},
		{name: "an untrusted issuer of the pause image", reason: api.ReasonOutboundConnectivityFailed, mentions: []string{"registry.k8s.io", "inspection"},
			bundle: logs(at(60, `failed to get sandbox image "registry.k8s.io/pause:3.10": Head "https://registry.k8s.io/v2/pause/manifests/3.10": `+
				`tls: failed to verify certificate: x509: certificate signed by unknown authority`))},
		{name: "AKS's names for its exit codes", reason: api.ReasonOutboundConnectivityFailed, mentions: []string{"AzureKubernetesService"},
			bundle: logs("CSE failed with 'VMExtensionError_OutboundConnFail'.")},
	})
}

func TestALoopsCounterShowsTheRoundsThatWereCut(t *testing.T) {
	trace := func(from int) string {
		var lines string
		for round := from; round < from+2; round++ {
			lines += fmt.Sprintf("++ timeout 10 nslookup web.hcp.uksouth.azmk8s.io\n++ '[' %d -eq 100 ']'\n++ sleep 1\n", round)
		}
		return lines + "Enable failed: command terminated with exit status=124"
	}
	run(t, []scenario{
		{name: "late rounds", bundle: logs(trace(48)), reason: api.ReasonAPIServerDNSFailed, mentions: []string{"web.hcp.uksouth.azmk8s.io"}},
		{name: "AKS's check of an API server that has only an address", reason: api.ReasonAPIServerUnreachable, mentions: []string{"10.1.0.4"},
			bundle: logs(strings.ReplaceAll(trace(48), "nslookup web.hcp.uksouth.azmk8s.io", "nc -vz 10.1.0.4 443"))},
		{name: "the first rounds", bundle: logs(trace(1)), reason: api.ReasonBootstrapScriptFailed},
	})
}

func TestPodsLogs(t *testing.T) {
	const (
		header = "E0203 10:00:01.100000 3071 reflector.go:158] "
		pods   = "k8s.io/client-go/informers/factory.go:160: failed to list *v1.Pod: Unauthorized"
		noGPU  = "E0203 10:00:01.100000 1 factory.go:112] Incompatible strategy detected auto\n" +
			"E0203 10:00:01.100010 1 factory.go:113] If this is a GPU node, did you configure the NVIDIA Container Toolkit?"
		crash = "panic: runtime error: invalid memory address or nil pointer dereference\n\ngoroutine 1 [running]:\n"
	)
	run(t, []scenario{
		{name: "kubelet's own 401", reason: api.ReasonNodeUnauthorized, bundle: logs(header + pods)},
		{name: "a 401 of a program that has client-go as a module", reason: api.ReasonUndetermined,
			bundle: logs(header + "pkg/mod/k8s.io/client-go@v0.31.2/tools/cache/reflector.go:243: failed to list *v1.Node: Unauthorized")},
		{name: "a 401 of a program that lists what kubelet does not", reason: api.ReasonUndetermined,
			bundle: logs(header + pods + "\n" + header + "k8s.io/client-go/informers/factory.go:160: failed to list *v1.EndpointSlice: Unauthorized")},
		{name: "a CNI that crashes", reason: api.ReasonNetworkPluginNotReady, mentions: []string{"nil pointer"},
			bundle: logs(crash + "github.com/aws/amazon-vpc-cni-k8s/pkg/ipamd.New(0x0)")},
		{name: "another pod that crashes", reason: api.ReasonUndetermined, bundle: logs(crash + "example.com/shop/cart.New(0x0)")},
		{name: "a device plugin without a driver", reason: api.ReasonExtendedResourceMissing, mentions: []string{"driver"}, bundle: logs(noGPU)},
		{name: "the same on a Ready node, which may have no GPU", reason: api.ReasonHealthy, bundle: logs(noGPU, healthyBoot().text(len(healthyBoot().lines)))},
	})
}

func TestTheCloudsRefusalOfAVolumeOrALoadBalancerIsNoFailedLaunch(t *testing.T) {
	var scenarios []scenario
	for _, refusal := range []string{"KeyVaultAccessForbidden", "VolumeLimitExceeded", "AuthorizationFailed", "PublicIPCountLimitReached"} {
		for reason, start := range map[string]string{
			"ProvisioningFailed":     `failed to provision volume with StorageClass "fast": `,
			"FailedAttachVolume":     `AttachVolume.Attach failed for volume "data": `,
			"SyncLoadBalancerFailed": "Error syncing load balancer: failed to ensure load balancer: ",
		} {
			event := &evidence.Bundle{Events: []evidence.Event{{Reason: reason, Message: start + refusal}}}
			listed := logs("41s  Warning  " + reason + "  service/web  " + start + refusal)
			listed.Events = []evidence.Event{{Reason: reason, Message: start + refusal, Source: "0.log", Line: 1}}
			scenarios = append(scenarios,
				scenario{name: "table " + reason + " " + refusal, reason: api.ReasonUndetermined, bundle: listed},
				scenario{name: reason + " " + refusal, reason: api.ReasonUndetermined, bundle: logs(start + refusal)},
				scenario{name: "event " + reason + " " + refusal, reason: api.ReasonUndetermined, bundle: event})
		}
	}
	run(t, scenarios)
}

func TestWhatIsCopiedFromKubectlOrAConsole(t *testing.T) {
	const (
		table = "NAME    READY   AGE\nweb     True    9d\nbatch   False   12m"
		noCNI = "ontainer runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:docker: network plugin is not ready"
	)
	run(t, []scenario{
		{name: "a table of NodeClasses", reason: api.ReasonNodeClassNotReady, mentions: []string{"batch"}, avoids: []string{"web"},
			bundle: logs("$ kubectl get aksnodeclasses\n" + table)},
		{name: "a table of several kinds", reason: api.ReasonNodeClassNotReady, mentions: []string{"gpu"},
			bundle: logs("NAME                                 READY   AGE\nec2nodeclass.karpenter.k8s.aws/gpu   False   2h")},
		{name: "a wide table without its command", reason: api.ReasonNodeClassNotReady, bundle: logs("NAME  READY  AGE  ROLE\nweb   False  9d   nodes")},
		{name: "a table of something else", reason: api.ReasonUndetermined,
			bundle: logs("$ kubectl get ec2nodeclass\nNAME   READY   AGE\nweb    True    9d\n$ kubectl get clusterissuers\n" + table)},
		{name: "the Ready condition's message", reason: api.ReasonNetworkPluginNotReady, bundle: logs("c" + noCNI)},
		{name: "an old kubelet's line, which every boot has", reason: api.ReasonUndetermined, bundle: logs("C" + noCNI)},
	})
}

func TestANodeConfigNeedsAnImageThatReadsIt(t *testing.T) {
	boot := func(version, start string) string {
		return "cloud-init[900]: Cloud-init v. " + version + " running 'init'\n" + strings.Repeat("cloud-init[900]: ci-info: | eth0 | True |\n", 20) +
			"cloud-init[900]: __init__.py[WARNING]: Unhandled unknown content-type (application/node.eks.aws) userdata: '" + start + "...'\n"
	}
	run(t, []scenario{
		{name: "Amazon Linux 2", reason: api.ReasonUserDataInvalid, mentions: []string{"Amazon Linux 2", "amiFamily"}, bundle: logs(boot("19.3-46.amzn2.0.4", "---"))},
		{name: "AL2023", reason: api.ReasonUndetermined, avoids: []string{"Unhandled"}, bundle: logs(boot("22.2.2", "b'---'"))},
		{name: "Amazon Linux 2 with a bootstrap.sh call too", reason: api.ReasonHealthy, bundle: logs(boot("19.3-46.amzn2.0.4", "---") + at(9, registeredLine))},
	})
}
