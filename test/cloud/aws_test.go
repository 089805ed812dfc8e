package cloud_test

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud/aws"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/awsemulator"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
)

var instanceID = awsemulator.InstanceID(1)

type awsRig struct {
	*awsemulator.Emulator
	witness
	client *aws.Client
}

func (r *awsRig) options() aws.Options {
	return aws.Options{
		Region: awsemulator.Region, ClusterName: awsemulator.ClusterName, Endpoint: r.URL(), Credential: "irsa",
		RoleARN: awsemulator.RoleARN, WebIdentityTokenFile: r.TokenFile(), PodIdentityURL: r.PodIdentityURL(), PodIdentityTokenFile: r.TokenFile(),
		Limiter: r.limiter(), Log: r.logger(),
	}
}

func startAWS(t *testing.T, changes ...func(*aws.Options)) *awsRig {
	t.Helper()
	emulator, err := awsemulator.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(emulator.Close)
	rig := &awsRig{Emulator: emulator}
	rig.wantUnreadable(t, emulator)
	if rig.client, err = aws.New(changed(rig.options(), changes...)); err != nil {
		t.Fatal(err)
	}
	return rig
}

func (r *awsRig) target(instance awsemulator.Instance) cloud.Target {
	instance.ID = cmp.Or(instance.ID, instanceID)
	return cloud.Target{ProviderID: r.Add(instance), Subject: "nodeclaim/default-x7k2p"}
}

func TestAWSProbeWithEachCredential(t *testing.T) {
	t.Parallel()
	node := write(t, nodetree.UnmappedRole())
	for _, credential := range []string{"irsa", "pod-identity"} {
		t.Run(credential, func(t *testing.T) {
			t.Parallel()
			rig := startAWS(t, func(o *aws.Options) { o.Credential = credential })
			bundle, err := rig.client.Probe(t.Context(), rig.target(awsemulator.Instance{Node: node}))
			if err != nil {
				t.Fatal(err)
			}
			wantIn(t, textOf(bundle, "journal/kubelet"), `"Unable to register node with API server" err="Unauthorized"`)
			wantIn(t, textOf(bundle, "/etc/kubernetes/kubelet/config.json"), `"key": "karpenter.sh/unregistered"`, `"authorization": {`)
			wantIn(t, rig.log.String(), "nodeclaim/default-x7k2p", instanceID, `"scriptSHA256"="`, `"requestID"="00000000-`)
			if limited, sent := len(rig.calls), len(rig.Requests()); limited != sent {
				t.Errorf("the limiter saw %d of %d requests", limited, sent)
			}
			for _, call := range rig.calls {
				if call.Problem != "" || call.Operation == "" {
					t.Errorf("a healthy probe counted %+v", call)
				}
			}
		})
	}
}

func TestAWSRefusedServiceAccountTokenSaysWhatToCheck(t *testing.T) {
	t.Parallel()
	stale := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(stale, []byte("stale"), 0o600); err != nil {
		t.Fatal(err)
	}
	for credential, says := range map[string]string{"irsa": "OIDC provider", "pod-identity": "Pod Identity association"} {
		rig := startAWS(t, func(o *aws.Options) {
			o.Credential, o.WebIdentityTokenFile, o.PodIdentityTokenFile = credential, stale, stale
		})
		wantProblem(t, rig.client.CheckAccess(t.Context()), cloud.Denied, says)
	}
}

func TestAWSProfileNeverAsksForTheMachinesIdentity(t *testing.T) {
	metadata := startAWS(t)
	file := filepath.Join(t.TempDir(), "credentials")
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_CONFIG_FILE", file+".absent")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file)
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", metadata.URL())
	profile := func(o *aws.Options) { o.Credential = "profile" }

	wantProblem(t, startAWS(t, profile).client.CheckAccess(t.Context()), cloud.Denied, "no credentials were found", "AWS_PROFILE")
	if err := os.WriteFile(file, []byte("[default]\naws_access_key_id="+awsemulator.AccessKeyID+"\naws_secret_access_key=emulated\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := startAWS(t, profile).client.CheckAccess(t.Context()); err != nil {
		t.Error(err)
	}
	if asked := metadata.Requests(); len(asked) > 0 {
		t.Errorf("the metadata service was asked: %v", asked)
	}
}

func TestAWSInspect(t *testing.T) {
	t.Parallel()
	running := func(check string) []evidence.Status {
		return []evidence.Status{{Of: "instance", Code: "running"}, {Of: "check/system", Code: "ok"}, {Of: "check/instance", Code: check, Failed: check == "impaired"}}
	}
	const eviction = "Server.SpotInstanceTermination"
	for name, test := range map[string]struct {
		instance awsemulator.Instance
		want     evidence.Instance
	}{
		"running": {awsemulator.Instance{}, evidence.Instance{Power: evidence.PowerRunning, Agent: evidence.AgentReady, Statuses: running("initializing")}},
		"impaired Windows with no agent": {
			awsemulator.Instance{Check: "impaired", NoAgent: true, Platform: "Windows"},
			evidence.Instance{Power: evidence.PowerRunning, Agent: evidence.AgentNotReady, Windows: true, Statuses: running("impaired")},
		},
		"pending": {awsemulator.Instance{State: "pending"}, evidence.Instance{Power: evidence.PowerStarting, Busy: true, Statuses: []evidence.Status{{Of: "instance", Code: "pending"}}}},
		"evicted": {awsemulator.Instance{State: "terminated", Spot: true, StateReason: eviction}, evidence.Instance{
			Power: evidence.PowerStopped, Spot: true,
			Statuses: []evidence.Status{{Of: "instance", Code: "terminated"}, {Of: "instance", Code: eviction, Message: eviction + ": emulated", Failed: true}},
		}},
		"terminated long ago": {awsemulator.Instance{State: "terminated", Tags: map[string]string{}}, evidence.Instance{Power: evidence.PowerMissing}},
	} {
		t.Run(name, func(t *testing.T) {
			rig := startAWS(t)
			target := rig.target(test.instance)
			got, err := rig.client.Inspect(t.Context(), target)
			if err != nil {
				t.Fatal(err)
			}
			test.want.Cloud, test.want.Name = "aws", instanceID
			if diff := gocmp.Diff(test.want, *got, cmpopts.IgnoreFields(*got, "Created", "Image")); diff != "" {
				t.Error(diff)
			}
			rig.Delete(instanceID)
			if got, err = rig.client.Inspect(t.Context(), target); err != nil || got.Power != evidence.PowerMissing {
				t.Errorf("once deleted: got %+v, %v", got, err)
			}
		})
	}
}

func TestAWSReadsTheConsoleWhereNoCommandCanRun(t *testing.T) {
	t.Parallel()
	for says, instance := range map[string]awsemulator.Instance{
		"AmazonSSMManagedInstanceCore": {NoAgent: true},
		"not online":                   {Agent: "ConnectionLost", Xen: true},
		"Bottlerocket":                 {Platform: "Bottlerocket"},
		"Windows":                      {Platform: "Windows"},
		"--aws-run-command=false":      {},
	} {
		t.Run(says, func(t *testing.T) {
			rig := startAWS(t, func(o *aws.Options) { o.DisableRunCommand = strings.HasPrefix(says, "--") })
			instance.Console = strings.Repeat("filler\r\n", 10_000) + "token=k4d8fj.9wq3z7r1m5x8c2vb\r\n" + nodetree.NodeadmFailedConsole()
			target := rig.target(instance)
			_, err := rig.client.Probe(t.Context(), target)
			wantProblem(t, err, cloud.Unsupported, says)
			bundle, err := rig.client.Console(t.Context(), target)
			if err != nil {
				t.Fatal(err)
			}
			wantIn(t, textOf(bundle, "console"), "could not find NodeConfig within UserData")
			wantNotIn(t, asJSON(t, bundle), "9wq3z7r1m5x8c2vb")
			if rig.Commands("") != 0 {
				t.Error("a command was sent")
			}
		})
	}
}

func TestAWSKeepsToItsScope(t *testing.T) {
	t.Parallel()
	rig := startAWS(t)
	good := rig.target(awsemulator.Instance{}).ProviderID
	for _, id := range []string{"", "aws:///" + instanceID, good + ",i-00000000", good + "\n", strings.Replace(good, "-1a", "-2a", 1), strings.Replace(good, "-1a", "-10a", 1)} {
		wantOutOfScope(t, rig.client, cloud.Target{ProviderID: id})
	}
	wantOutOfScope(t, rig.client, cloud.Target{ProviderID: good, Cluster: "demo"})
	if requests := rig.Requests(); len(requests) != 0 {
		t.Errorf("requests were sent: %v", requests)
	}
	for _, tags := range []map[string]string{
		{},
		{"kubernetes.io/cluster/demo": "owned", "eks:nodegroup-name": "system"},
		{"kubernetes.io/cluster/demo": "shared", "karpenter.k8s.aws/ec2nodeclass": "default"},
		{"kubernetes.io/cluster/demo2": "owned", "karpenter.k8s.aws/ec2nodeclass": "default"},
	} {
		wantOutOfScope(t, rig.client, rig.target(awsemulator.Instance{Tags: tags}))
	}
	for _, request := range rig.Requests() {
		if request.Operation != awsemulator.Token && request.Operation != "DescribeInstances" {
			t.Errorf("an untagged instance got %s", request.Operation)
		}
	}
	for zone, want := range map[string]string{"eu-west-1a": "eu-west-1", "us-west-2-lax-1a": "us-west-2", "us-gov-east-1b": "us-gov-east-1"} {
		if got, err := aws.RegionOf("aws:///" + zone + "/" + instanceID); got != want || err != nil {
			t.Errorf("the region of %s is %q, %v", zone, got, err)
		}
	}
}

func TestAWSFaults(t *testing.T) {
	t.Parallel()
	node := write(t, nodetree.UnmappedRole())
	for name, test := range map[string]struct {
		fault    awsemulator.Fault
		problem  cloud.Problem
		says     string
		commands int
	}{
		"EC2 throttles":       {awsemulator.Throttled("DescribeInstances", 1), cloud.Throttled, "RequestLimitExceeded", 0},
		"SSM throttles":       {awsemulator.Throttled("SendCommand", 1), cloud.Throttled, "ThrottlingException", 0},
		"SSM fails":           {awsemulator.Fault{Operation: "SendCommand", Times: 1, Status: 500, Code: "InternalServerError"}, cloud.Transient, "500", 0},
		"the connection ends": {awsemulator.Fault{Operation: "SendCommand", Times: 1}, cloud.Transient, "no answer", 0},
		"STS is down":         {awsemulator.Fault{Operation: awsemulator.Token, Status: 503, Code: "ServiceUnavailable"}, cloud.Transient, "503", 0},
		"STS refuses":         {awsemulator.Fault{Operation: awsemulator.Token, Status: 403, Code: "AccessDenied"}, cloud.Denied, "trust policy", 0},
		"no permission":       {awsemulator.Fault{Operation: "SendCommand", Status: 400, Code: "AccessDeniedException"}, cloud.Denied, "allow ssm:SendCommand", 0},
		"an explicit deny": {awsemulator.Fault{Operation: "SendCommand", Status: http.StatusBadRequest, Code: "AccessDeniedException",
			Message: "User: x is not authorized to perform: ssm:SendCommand with an explicit deny in a service control policy"}, cloud.Denied, "service control policy", 0},
		"polls fail":      {awsemulator.Fault{Operation: "GetCommandInvocation", Times: 2, Status: 500, Code: "InternalServerError"}, "", "", 1},
		"polls throttled": {awsemulator.Throttled("GetCommandInvocation", 0), cloud.Throttled, "ThrottlingException", 1},
		"polls forbidden": {awsemulator.Fault{Operation: "GetCommandInvocation", Status: 400, Code: "AccessDeniedException"}, cloud.Denied, "ssm:GetCommandInvocation", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig := startAWS(t)
			rig.Inject(test.fault)
			_, err := rig.client.Probe(t.Context(), rig.target(awsemulator.Instance{Node: node}))
			if got := wantProblem(t, err, test.problem, test.says).PollFailed; got != (err != nil && test.commands > 0) {
				t.Errorf("PollFailed is %t", got)
			}
			if got := rig.Commands(""); got != test.commands {
				t.Errorf("%d commands ran, want %d", got, test.commands)
			}
		})
	}
}

func TestAWSInstanceTerminatedDuringACommand(t *testing.T) {
	t.Parallel()
	rig := startAWS(t)
	target := rig.target(awsemulator.Instance{CommandDuration: time.Hour})
	onceStarted(t, rig, func() { rig.Update(instanceID, func(i *awsemulator.Instance) { i.State = "shutting-down" }) })
	_, err := rig.client.Probe(t.Context(), target)
	wantProblem(t, err, cloud.Gone, "terminated while")
}

func TestAWSOptionErrorsNameTheFlag(t *testing.T) {
	t.Parallel()
	rig := startAWS(t)
	for says, change := range map[string]func(*aws.Options){
		"--aws-region is required":            func(o *aws.Options) { o.Region = "" },
		`--aws-region "eu-west-1a"`:           func(o *aws.Options) { o.Region += "a" },
		"--aws-cluster-name":                  func(o *aws.Options) { o.ClusterName = "" },
		"--aws-endpoint":                      func(o *aws.Options) { o.Endpoint = "not a URL" },
		"--aws-credential must be":            func(o *aws.Options) { o.Credential = "" },
		"eks.amazonaws.com/role-arn":          func(o *aws.Options) { o.RoleARN = "" },
		"$AWS_CONTAINER_CREDENTIALS_FULL_URI": func(o *aws.Options) { o.Credential, o.PodIdentityURL = "pod-identity", "" },
	} {
		if _, err := aws.New(changed(rig.options(), change)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
