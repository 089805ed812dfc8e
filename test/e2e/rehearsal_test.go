package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/awsemulator"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/azureemulator"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/cluster"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/karpenter"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/world"
)

const (
	// quietDay keeps a claim from counting as stuck before the test has made it join.
	quietDay = "--stuck-after=10m"
	allPass  = "Machine Passed, Token Passed, Scope Passed, State Passed, Command Passed, Reply Passed, Verdict Passed"
	hookName = cluster.Release + "-test"
)

// joinedNode is a node whose kubelet has registered, after the errors that every start has.
func joinedNode() nodetree.Node {
	node, journal := nodetree.NothingWrong(), nodetree.NewJournal(time.Minute)
	journal.Kubelet('I', "kubelet_node_status.go:75", `"Attempting to register node" node="node-x7k2p"`)
	journal.Kubelet('I', "kubelet_node_status.go:78", `"Successfully registered node" node="node-x7k2p"`)
	node.Journals["kubelet"] += journal.String()
	return node
}

func (s stage) ready(name string) {
	s.t.Helper()
	s.join(name, karpenter.NodeOptions{})
	_, err := s.Karpenter.Await(s.t.Context(), name, karpv1.ConditionTypeInitialized)
	must(s.t, err)
}

func (s stage) healthy(pool *karpv1.NodePool, name string) {
	s.t.Helper()
	s.launch(pool, name, azureemulator.VM{Node: s.tree(joinedNode())})
	s.ready(name)
}

// command runs the binary with a kubeconfig, and no access to any cloud.
func (s stage) command(kubeconfig string, args ...string) (*exec.Cmd, *strings.Builder, *strings.Builder) {
	var stdout, stderr strings.Builder
	command := exec.CommandContext(s.t.Context(), binary, args...)
	command.Env, command.Stdout, command.Stderr = []string{"KUBECONFIG=" + kubeconfig}, &stdout, &stderr
	return command, &stdout, &stderr
}

func (s stage) rehearse(exitCode int, args ...string) (stdout, stderr string) {
	s.t.Helper()
	command, out, errOut := s.command(s.Kubeconfig, append([]string{"rehearse"}, args...)...)
	if err := command.Run(); command.ProcessState.ExitCode() != exitCode {
		s.t.Fatalf("rehearse %q ended with %v, want exit code %d:\n%s%s", args, err, exitCode, errOut, out)
	}
	return out.String(), errOut.String()
}

func (s stage) wantRehearsal(outcome v1alpha1.RehearsalOutcome, steps string, args ...string) v1alpha1.Rehearsal {
	s.t.Helper()
	exitCode := 0
	if outcome == v1alpha1.RehearsalFailed {
		exitCode = 1
	}
	stdout, _ := s.rehearse(exitCode, append(args, "-o", "json")...)
	var result v1alpha1.Rehearsal
	must(s.t, json.Unmarshal([]byte(stdout), &result))
	var got []string
	for _, step := range result.Steps {
		got = append(got, string(step.Name)+" "+string(step.Outcome))
	}
	if result.Outcome != outcome || !strings.Contains(strings.Join(got, ", "), steps) || strings.Contains(stdout, "REDACTED") {
		s.t.Errorf("want %s with the steps %s, got:\n%s", outcome, steps, stdout)
	}
	return result
}

func (s stage) kubectl(args ...string) string {
	s.t.Helper()
	out, err := s.Kubectl(args...)
	must(s.t, err)
	return out
}

func (s stage) wantNoRequestLeft(kinds string) {
	s.t.Helper()
	if left := s.kubectl("get", kinds, "-o", "jsonpath={..metadata.annotations}"); strings.Contains(left, `"cli-`) {
		s.t.Errorf("a request was left behind: %s", left)
	}
}

// helmTest runs helm test. No kubelet is there to run the hook's pod, so this runs its command, with its ServiceAccount.
func (s stage) helmTest(whileItRuns func(mayPatch func(object string) bool)) (log string, err error) {
	s.t.Helper()
	ended := make(chan error, 1)
	go func() {
		_, err := s.Helm("test", cluster.Release, "--namespace", world.Namespace)
		ended <- err
	}()
	var pod corev1.Pod
	s.await("the hook's pod", func() bool {
		err := s.Client.Get(s.t.Context(), client.ObjectKey{Namespace: world.Namespace, Name: hookName}, &pod)
		return len(ended) > 0 || err == nil && pod.Status.Phase == corev1.PodPending
	})
	if len(ended) > 0 {
		s.t.Fatalf("helm test ended before its pod ran: %v", <-ended)
	}
	account := pod.Spec.ServiceAccountName
	whileItRuns(func(object string) bool {
		_, err := s.Kubectl("auth", "can-i", "patch", object, "--as=system:serviceaccount:"+world.Namespace+":"+account)
		return err == nil
	})

	kubeconfig := filepath.Join(s.t.TempDir(), "kubeconfig")
	must(s.t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"": {Server: s.Config.Host, CertificateAuthorityData: s.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"hook": {Token: strings.TrimSpace(s.kubectl("create", "token", account, "-n", world.Namespace))}},
		Contexts:       map[string]*clientcmdapi.Context{"hook": {AuthInfo: "hook", Namespace: world.Namespace}},
		CurrentContext: "hook",
	}, kubeconfig))
	command, stdout, stderr := s.command(kubeconfig, pod.Spec.Containers[0].Args...)
	if pod.Status.Phase = corev1.PodSucceeded; command.Run() != nil {
		pod.Status.Phase = corev1.PodFailed
	}
	must(s.t, s.Client.Status().Update(s.t.Context(), &pod))
	err = <-ended
	if left := s.kubectl("get", "serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings", "-A", "-o", "name"); strings.Contains(left, hookName) {
		s.t.Error("the hook's account or its rights outlive the test")
	}
	return stderr.String() + stdout.String(), err
}

func TestRehearsal(t *testing.T) {
	s := setUp(t, world.Options{})
	s.kubectl("label", "namespace", world.Namespace, "pod-security.kubernetes.io/enforce=restricted")
	s.run("nothing to read, and bad usage", func(s stage) {
		for arg, says := range map[string]string{
			"--test-page": "no healthy NodeClaim", "nodepool/absent": "not found", "machine/a": "no CRD for Machine", "pod/a": "use nodepool/NAME",
			"nodepool/a/b": "use nodepool/NAME", "--timeout=0s": "must be positive",
		} {
			_, stderr := s.rehearse(2, arg)
			wantMentions(s.t, stderr, says)
		}
	})
	s.healthy(s.pool("general"), "general-1")
	s.healthy(s.pool("private", func(pool *karpv1.NodePool) { pool.Annotations = map[string]string{v1alpha1.AnnotationIgnore: "true"} }), "private-1")

	s.run("no controller answers", func(s stage) {
		_, stderr := s.rehearse(3, "--timeout=1s", "--test-page")
		wantMentions(s.t, stderr, "no controller answered", "kubectl get pods -n nodeclaim-doctor", "--controller-namespace")
		s.wantNoRequestLeft("nodeclaims")

		waiting, _, _ := s.command(s.Kubeconfig, "rehearse", "nodepool/general")
		must(s.t, waiting.Start())
		s.await("the request", func() bool {
			return strings.Contains(s.kubectl("get", "nodepool/general", "-o", "yaml"), v1alpha1.AnnotationRehearse)
		})
		_, stderr = s.rehearse(2, "nodepool/general")
		wantMentions(s.t, stderr, "kubectl annotate nodepool/general nodeclaim-doctor.io/rehearse-")
		must(s.t, waiting.Process.Signal(os.Interrupt))
		if err := waiting.Wait(); waiting.ProcessState.ExitCode() != 2 {
			s.t.Errorf("an interrupt ended it with %v", err)
		}
		s.wantNoRequestLeft("nodepools")
	})

	doctor := s.doctor(quietDay)
	s.run("it passes on a claim that it picks, and leaves the pool that opted out alone", func(s stage) {
		stdout, _ := s.rehearse(0)
		s.t.Log(stdout)
		wantMentions(s.t, stdout, "Passed (nodeclaim/general-1)", "Token    Passed", "Healthy")
		s.wantCommands("general-1", 1)
		s.wantEvents("general-1", "Normal RehearsalPassed")
		s.wantNoRequestLeft("nodeclaims")

		result := s.wantRehearsal(v1alpha1.RehearsalFailed, "Machine Failed, Token Skipped", "nodeclaim/private-1", "--test-page")
		wantMentions(s.t, result.Message, v1alpha1.AnnotationIgnore)
		if calls := s.Azure.Calls("private-1"); calls > 0 || len(s.events("private")) > 0 {
			s.t.Errorf("the pool that opted out cost %d calls, and got the events %q", calls, s.events("private"))
		}
	})
	s.run("an annotation alone does it, and the command puts that annotation back", func(s stage) {
		s.kubectl("annotate", "nodepool/general", v1alpha1.AnnotationRehearse+"=from-git")
		s.wantEvents("general", "Normal RehearsalPassed")
		events, err := s.Events(s.t.Context(), "general")
		must(s.t, err)
		s.t.Log(events[0].Note)
		wantMentions(s.t, events[0].Note, "Rehearsal from-git.", "nodeclaim/general-1", "Token 0.", "Command ")
		s.wantRehearsal(v1alpha1.RehearsalPassed, allPass, "nodepool.karpenter.sh/general")
		wantMentions(s.t, s.kubectl("get", "nodepool/general", "-o", "yaml"), v1alpha1.AnnotationRehearse+": from-git")
	})
	s.run("a test page", func(s stage) {
		s.wantRehearsal(v1alpha1.RehearsalPassed, allPass+", TestPage Passed", "nodeclaim/general-1", "--test-page")
		s.wantEvents("general", "Normal RehearsalPassed", "Normal RehearsalPassed", "Warning TestPage")
		wantMentions(s.t, s.kubectl("get", "events", "--field-selector=type=Warning,involvedObject.kind=NodePool"), "TEST: this is no incident")
		s.wantMetric(doctor, `nodeclaim_doctor_test_page{pool="general"}`, 1)
		page, err := doctor.Metrics(s.t.Context())
		must(s.t, err)
		records, err := s.Diagnoses(s.t.Context(), "")
		must(s.t, err)
		if strings.Contains(page, "incident_claims{") || strings.Contains(page, "open_incidents{") || len(records) > 0 {
			s.t.Error("it opened an incident")
		}
		s.wantCommands("general-1", 4)
	})
	s.run("a claim's mistyped annotation is told of, and one from its pool's template asks for nothing", func(s stage) {
		s.healthy(s.pool("templated", func(pool *karpv1.NodePool) {
			pool.Spec.Template.Annotations = map[string]string{v1alpha1.AnnotationTestPage: "each"}
		}), "templated-1")
		s.kubectl("annotate", "nodeclaim/templated-1", "nodeclaim-doctor.io/rehearsal=now")
		s.wantEvents("templated-1", "Normal AnnotationIgnored")
		s.wantEvents("templated", "Normal AnnotationIgnored")
	})
	s.run("helm test", func(s stage) {
		log, err := s.helmTest(func(mayPatch func(string) bool) {
			if mayPatch("nodepools") || !mayPatch("nodeclaims") {
				s.t.Error("the hook may patch pools, or may not patch claims")
			}
		})
		must(s.t, err)
		wantMentions(s.t, log, "Passed (nodeclaim/")
		s.wantNoRequestLeft("nodeclaims")
	})

	s.run("a node of which not all was read passes, and is not called Healthy", func(s stage) {
		node := joinedNode()
		node.Hung = []string{"df"}
		s.alone("unread", azureemulator.VM{Node: s.tree(node)})
		s.ready("unread")
		result := s.wantRehearsal(v1alpha1.RehearsalPassed, allPass, "nodeclaim/unread")
		verdict := result.Steps[len(result.Steps)-1].Message
		if wantMentions(s.t, verdict, "not read in full: disk usage"); strings.Contains(verdict+result.Message, "Healthy") {
			s.t.Errorf("it is called Healthy: %s %s", verdict, result.Message)
		}
	})
	s.run("a node that broke after it joined", func(s stage) {
		s.alone("broken", azureemulator.VM{Node: s.tree(nodetree.TwoRemovedFlags())})
		s.ready("broken")
		result := s.wantRehearsal(v1alpha1.RehearsalFailed, "Reply Passed, Verdict Failed", "nodeclaim/broken")
		wantMentions(s.t, result.Message, "kubelet has stopped", "KubeletFlagUnknown")
	})

	const runCommand = "Microsoft.Compute/virtualMachines/runCommand/action"
	s.run("a missing permission", func(s stage) {
		s.Azure.SetRights(azureemulator.Rights{Actions: []string{"*/read"}})
		result := s.wantRehearsal(v1alpha1.RehearsalFailed, "State Passed, Command Failed, Reply Skipped, Verdict Skipped", "nodepool/general")
		wantMentions(s.t, result.Message, "grant this identity "+runCommand, "Proved: signing in, the scope and the tag", "Not proved: running the command")
		log, err := s.helmTest(func(func(string) bool) {})
		if wantMentions(s.t, log, runCommand); err == nil {
			s.t.Error("helm test passed")
		}
	})
	s.run("a lockdown", func(s stage) {
		s.Azure.SetRights(azureemulator.Rights{Actions: []string{"*"}, DenyAssignment: true})
		result := s.wantRehearsal(v1alpha1.RehearsalFailed, "State Passed, Command Failed", "nodepool/general")
		wantMentions(s.t, result.Message, "deny assignment", "--azure-run-command=false")
	})

	commands := s.Azure.Commands("")
	restart := func(flag string) {
		must(t, doctor.Terminate())
		doctor = s.doctor(quietDay, flag)
	}
	restart("--azure-run-command=false")
	s.run("read-only mode under that lockdown", func(s stage) {
		s.Azure.Update("general-1", func(vm *azureemulator.VM) { vm.SerialLog = "boot\n" })
		result := s.wantRehearsal(v1alpha1.RehearsalPartial, "Command Skipped, Reply Skipped, Console Skipped, Verdict Passed", "nodepool/general")
		s.t.Log(result.Message)
		wantMentions(s.t, result.Message, "No command ran", "Not proved: running the command, reading kubelet's log, reading the console.")
	})
	s.Azure.SetRights(azureemulator.Rights{Actions: []string{"*"}})
	restart("--azure-cluster-name=typo")
	s.run("a wrong cluster name", func(s stage) {
		result := s.wantRehearsal(v1alpha1.RehearsalFailed, "Token Passed, Scope Failed, State Skipped", "nodepool/general")
		wantMentions(s.t, result.Message, "karpenter.azure.com_cluster=typo", "--azure-cluster-name")
		s.wantMetric(doctor, `nodeclaim_doctor_cloud_access{cloud="azure"}`, 0)
		if wantMentions(s.t, doctor.Log(), "VMs carry: demo"); strings.Contains(doctor.Log(), "cloud access is in order") {
			s.t.Error("the access check passed")
		}
	})
	restart("--azure-client-id=" + azureemulator.TenantID)
	s.run("a wrong identity", func(s stage) {
		result := s.wantRehearsal(v1alpha1.RehearsalFailed, "Token Failed, Scope Skipped", "nodepool/general")
		wantMentions(s.t, result.Message, "AADSTS700016", "federated credential")
	})
	s.run("no restart ran the standing request again", func(s stage) {
		s.wantCommands("", commands)
		events, err := s.Events(s.t.Context(), "general")
		must(s.t, err)
		if again := slices.ContainsFunc(events[1:], func(e eventsv1.Event) bool { return strings.Contains(e.Note, "from-git") }); again {
			s.t.Error("it has a second event")
		}
	})
}

func TestRehearsalOnAutoMode(t *testing.T) {
	s := setUp(t, world.Options{AWS: true, Values: []string{"platform=eks-auto-mode"}})
	s.AWS.AllowOnly("ec2:DescribeInstances", "ec2:DescribeInstanceStatus", "ec2:GetConsoleOutput")
	pool := karpenter.NodePool("general", karpenter.AutoModeNodeClass)
	must(t, s.Client.Create(t.Context(), pool))
	console := awsemulator.AutoModeBoot + awsemulator.AgentReport(time.Now(), joinedNode().Journals["kubelet"])
	providerID := s.AWS.Add(awsemulator.Instance{ID: awsemulator.InstanceID(1), AutoMode: true, Console: console})
	must(t, s.Launch(t.Context(), karpenter.NodeClaim(pool, "general-1"), karpenter.Instance{ProviderID: providerID}, nil))
	s.ready("general-1")
	s.doctor(quietDay)
	s.wantRehearsal(v1alpha1.RehearsalPartial, "Scope Passed, State Passed, Command Skipped, Reply Skipped, Console Passed, Verdict Passed")
}

func TestRehearsalOnAWS(t *testing.T) {
	s := setUp(t, world.Options{AWS: true, Values: []string{"rehearsal.target=nodepool/general", "rehearsal.testPage=true"}})
	must(t, s.Apply(world.EC2NodeClass("default", "AL2023", "")))
	node := nodetree.UnmappedRole()
	node.Journals["kubelet"] = joinedNode().Journals["kubelet"]
	instance := awsemulator.Instance{ID: awsemulator.InstanceID(1), Node: s.tree(node), Console: "[    0.000000] Linux version 6.12\n"}
	must(t, s.Launch(t.Context(), karpenter.NodeClaim(s.pool("general"), "general-1"), karpenter.Instance{ProviderID: s.AWS.Add(instance)}, nil))
	s.ready("general-1")
	doctor := s.doctor(quietDay)

	s.run("helm test, on one pool and with a page", func(s stage) {
		log, err := s.helmTest(func(mayPatch func(string) bool) {
			if mayPatch("nodeclaims") || mayPatch("nodepool/other") || !mayPatch("nodepool/general") {
				s.t.Error("the hook may patch more, or less, than its target")
			}
		})
		must(s.t, err)
		wantMentions(s.t, log, "Passed (nodepool/general)", "Command   Passed")
		s.wantEvents("general", "Warning TestPage", "Normal RehearsalPassed")
	})
	s.run("a missing permission, which the access check cannot find", func(s stage) {
		s.AWS.AllowOnly("ec2:DescribeInstances", "ec2:DescribeInstanceStatus", "ec2:GetConsoleOutput", "ssm:DescribeInstanceInformation")
		wantMentions(s.t, s.wantRehearsal(v1alpha1.RehearsalFailed, "State Passed, Command Failed").Message, "allow ssm:SendCommand")
	})
	s.run("a node with no agent", func(s stage) {
		s.AWS.Update(instance.ID, func(i *awsemulator.Instance) { i.NoAgent = true })
		wantMentions(s.t, s.wantRehearsal(v1alpha1.RehearsalFailed, "State Passed, Command Failed").Message, "AmazonSSMManagedInstanceCore")
	})
	must(t, doctor.Terminate())
	s.doctor(quietDay, "--aws-run-command=false")
	s.run("the same node, in read-only mode", func(s stage) {
		result := s.wantRehearsal(v1alpha1.RehearsalPartial, "Command Skipped, Reply Skipped, Console Passed, Verdict Passed")
		wantMentions(s.t, result.Message, "the machine's state and its console")
		if commands := s.AWS.Commands(""); commands != 1 {
			s.t.Errorf("%d commands ran in all", commands)
		}
	})
}

func TestRehearsalOnClusterAPI(t *testing.T) {
	s := setUp(t, world.Options{ClusterAPI: "v1beta2"})
	add := func(group world.MachineGroup, name string, vm azureemulator.VM, joined bool) {
		group.Version, vm.Node, vm.Tags = "v1.34.3", s.tree(joinedNode()), azureemulator.ClusterAPITags(world.WorkloadCluster)
		must(t, s.ApplyGroup(group))
		must(t, s.ApplyMachine(world.Machine{Group: group, Name: name, ProviderID: s.Azure.Add(vm), Joined: joined}))
	}
	add(world.MachineGroup{Name: "md"}, "md-0", azureemulator.VM{Name: "md-0"}, true)
	add(world.MachineGroup{Name: "mp", Pool: true}, "mp-0", azureemulator.VM{Name: "mp_0", ScaleSet: "mp"}, true)
	add(world.MachineGroup{Name: "md"}, "md-joining", azureemulator.VM{Name: "md-joining"}, false)
	s.doctor("--stuck-after=9m")

	s.wantRehearsal(v1alpha1.RehearsalPassed, allPass, "machinedeployment/md")
	s.wantRehearsal(v1alpha1.RehearsalPassed, allPass+", TestPage Passed", "machinepool/"+world.MachineNamespace+"/mp", "--test-page", "-n", "elsewhere")
	s.wantEvents("mp", "Warning TestPage", "Normal RehearsalPassed")
	wantMentions(t, s.wantRehearsal(v1alpha1.RehearsalFailed, "Machine Failed", "machine/md-joining").Message, "no ready node")

	s.kubectl("annotate", "machine/md-0", v1alpha1.AnnotationIgnore+"=true")
	wantMentions(t, s.wantRehearsal(v1alpha1.RehearsalFailed, "Machine Failed", "machine/md-0").Message, "opted out")
	log, err := s.helmTest(func(func(string) bool) {})
	must(t, err)
	wantMentions(t, log, "Passed (machine/mp-0)")
	s.wantCommands("md-0", 1)
	s.wantCommands("mp_0", 2)
	s.wantCommands("md-joining", 0)
	s.wantNoRequestLeft("machines,machinedeployments,machinepools")
}

func TestANodeWithoutOpenSSL(t *testing.T) {
	s := setUp(t, world.Options{})
	without := func(node nodetree.Node) azureemulator.VM {
		node.NoOpenSSL = true
		return azureemulator.VM{Node: s.tree(node)}
	}
	s.alone("joined", without(joinedNode()))
	s.ready("joined")
	s.alone("full", without(nodetree.DiskFull()))
	s.alone("no-egress", without(nodetree.ProvisioningFailed()))
	s.alone("flags", without(nodetree.TwoRemovedFlags()))
	s.doctor()

	s.run("its condition names the package, with a cause or with none", func(s stage) {
		s.wantVerdict("full", v1alpha1.ReasonDiskFull, "openssl package")
		s.wantVerdict("no-egress", v1alpha1.ReasonOutboundConnectivityFailed, "openssl package")
		s.await("the package in a condition that has no cause", func() bool {
			condition, err := s.Diagnosed(s.t.Context(), "flags")
			must(s.t, err)
			return condition.Status != "True" && strings.Contains(condition.Message, "openssl package")
		})
	})
	s.run("its rehearsal fails, and names the package", func(s stage) {
		result := s.wantRehearsal(v1alpha1.RehearsalFailed, "Command Passed, Reply Failed, Verdict Skipped", "nodeclaim/joined")
		wantMentions(s.t, result.Message, "could not encrypt", "install the openssl package")
		stdout, _ := s.rehearse(1, "nodeclaim/joined")
		wantMentions(s.t, strings.Join(strings.Fields(stdout), " "), "install the openssl package")
	})
}
