package read

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/quote"
)

// OwnLogs is in the path of the logs that users write for us to read.
const OwnLogs = "/log/nodeclaim-doctor/"

// setUpProgram matches the programs that set a node up. Any other is one that a node joins without.
var setUpProgram = regexp.MustCompile(`(?i)^(?:(?:ba|da)?sh|python3?|cloud-init.*|user-?data.*|nodeadm.*|nodeup|ignition|afterburn|` +
	`coreos-.*|waagent|walinuxagent|sundog|pluto|schnauzer|early-boot-config|settings-committer|thar-be-settings|storewolf|` +
	`host-ctr|host-containers.*|corndog|netdog|ghostdog|prairiedog|` +
	`ctr|curl|wget|modprobe|nvidia.*|dracut.*|machine-config.*|gardener-node.*|aks-.*|.*(?:bootstrap|provision|install|setup|join).*|.*\.sh|part-\d+|runcmd)$`)

func isDaemon(program string) bool {
	return writerOfProgram(program)&(Kubelet|Runtime|Systemd|Kernel) != 0 || program == "cloud-init" || program == "user-data"
}

func writerOfProgram(program string) Writer {
	switch program = strings.Trim(path.Base(program), "()"); {
	case strings.HasPrefix(program, "kubelet") || strings.HasSuffix(program, "kubelet") || program == "hyperkube" || program == "kubenswrapper":
		return Kubelet
	case slices.Contains([]string{"containerd", "crio", "dockerd", "dockerd-current", "cri-dockerd"}, program):
		return Runtime
	case program == "systemd" || program == "systemd-fsck" || program == "systemd-sulogin-shell":
		return Systemd
	case program == "kernel" || program == "audit":
		return Kernel
	case program == "kubeadm":
		return Kubeadm
	case program == "karpenter" || program == "cluster-autoscaler":
		return Provisioner
	// These run kubelet, or any other program, inside them.
	case slices.Contains([]string{"k3s", "rke2", "docker", "podman", "rkt", "origin-node", "atomic-openshift-node"}, program):
		return Unknown
	case setUpProgram.MatchString(program) && !strings.HasPrefix(program, "systemd-"):
		return Script
	}
	return Other
}

var (
	// kubeletFile and the others match the source files, as klog names them, that only one program has.
	kubeletFile = regexp.MustCompile(`^(?:kubelet\w*|kuberuntime\w*|eviction_manager|csi_plugin|container_manager\w*|cpu_manager|` +
		`remote_runtime|remote_image|pod_workers|nodelease|cri_stats_provider|status_manager|volume_manager|setters|docker_service|cni|` +
		`plugin_manager|fs_resource_analyzer|certificate_manager|certificate_store)\.go$`)
	kubeadmFile = regexp.MustCompile(`^(?:join|joinconfiguration|initconfiguration|checks|token|preflight|controlplanejoin|controlplaneprepare|configset|` +
		`strict|waitcontrolplane)\.go$`)
	provisionerFile = regexp.MustCompile(`^(?:node_controller|node_lifecycle_controller|nodemanager|\w*machine\w*|azure_scale_set|azure_manager|` +
		`static_autoscaler|scale_up|orchestrator|clusterstate|auto_scaling\w*|aws_manager|actuator)\.go$`)

	kubeadmOutput = wording{
		anywhere: []string{
			"[preflight] ", "[discovery] ", "[kubelet-start] ", "[kubelet-check] ", "[kubelet] ", "[check-etcd] ", "[download-certs] ", "[etcd] ",
			"[wait-control-plane] ", "[api-check] ", "[control-plane-check] ", "error execution phase ",
		},
		start: regexp.MustCompile(`^(?:\s*\[(?:ERROR|WARNING) [A-Z][\w./:-]+\]|To see the stack trace of this error)`),
	}
	scriptOutput = wording{
		anywhere: []string{
			".py[WARNING]: ", ".py[ERROR]: ", ".py[INFO]: ", ".py[DEBUG]: ", "[eks-bootstrap]", "init/init.go", "got error running nodeup",
			`"msg":"Command failed"`, " ignition[",
		},
		start: regexp.MustCompile(`^(?:Cloud-init v\. |ci-info: |curl: \(|wget: |E: |Err:\d|\* {1,3}Trying |/var/lib/cloud/)`),
	}
	kubeletOutput = wording{
		anywhere: []string{
			"to run Kubelet", "to run kubelet", "to parse kubelet", "to validate kubelet", "to load kubelet", "to load Kubelet", "to construct kubelet",
			"to create kubelet", "to merge kubelet", "from initial flags-based config",
		},
		start: regexp.MustCompile(`^(?:Flag --\S+ has been deprecated|"?Unable to register node|"?Kubelet version)`),
	}
	systemdOutput     = regexp.MustCompile(`^(?:\W{0,3}(?:OK|FAILED|DEPEND|TIME)\W{1,4}[A-Z]|\[[ *]{6}\] |\s*(?:Active|Loaded): |[\w@.-]+\.service: )`)
	provisionerOutput = wording{
		anywhere: []string{
			`"NodeClaim":{`, `"NodeClaim": {`, `"logger":"controller`, `"logger": "controller`, `"controller":"`, `"controller": "`, ` controller="`, `"controller"="`,
			` controllerKind="`, `"reconciler kind"=`, `"reconciler group"=`, " to create machine", " to reconcile AzureMachine", " AWSMachine instance",
		},
		start: regexp.MustCompile(`^(?:DEBUG|INFO|ERROR)\s+controller\b`),
	}
	// aboutOnePod is what kubelet and the runtime say of a pod, its volumes and its images.
	aboutOnePod = wording{anywhere: []string{
		` pod="`, " for pod ", "Error syncing pod", "PullImage", "Pull image", "PodSandbox", "MountVolume", "robe failed", "StartContainer", "CreateContainer",
		"ExecSync", "trying next host",
	}}
	// aboutAWorkload is what the cluster says of a cloud resource that a pod or a Service asked for.
	aboutAWorkload = wording{anywhere: []string{"to provision volume", "AttachVolume.Attach failed", "to ensure load balancer", "rror syncing load balancer"}}
	// criRecord is a line of a container's log file.
	criRecord = regexp.MustCompile(`^std(?:out|err) [FP] `)

	prompt         = regexp.MustCompile(`^(?:(?:\[?[\w.-]+@[^$#]{1,80}[$#]|[$#❯➜%]|PS [^>]+>) +(?:sudo +)?(\S+)(.*)|(kubectl|oc) (.*))`)
	provisionerPod = regexp.MustCompile(`karpenter|cap[a-z]-|autoscaler|cloud-(?:controller|node)-manager|machine-(?:api|controller)`)
)

// wording is how a program's lines read. It is tried on every line, and a search for a string is far quicker than one for an expression.
type wording struct {
	anywhere []string
	start    *regexp.Regexp
}

func (w wording) fits(message string) bool {
	return containsAny(message, w.anywhere...) || w.start != nil && w.start.MatchString(message)
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// ownWriter tells a line's writer from the line alone.
func (l *Line) ownWriter() Writer {
	head := l.Message[:min(len(l.Message), prefixReach)]
	tagged := Unknown
	if l.program != "" {
		tagged = writerOfProgram(l.program)
	}
	switch {
	case tagged&(Runtime|Systemd|Kernel|Kubeadm|Provisioner) != 0:
		return tagged
	case isTrace(l.Message):
		return Trace
	// kubelet may run inside another program, such as Docker or k3s. The kubeadm program has a kubelet.go too.
	case tagged == Kubelet || kubeletFile.MatchString(l.klogFile) && !strings.HasPrefix(head, "[kubelet-"):
		return Kubelet
	case kubeadmOutput.fits(head) || kubeadmFile.MatchString(l.klogFile):
		return Kubeadm
	case provisionerFile.MatchString(l.klogFile) && l.klogFile != "machine.go" || provisionerOutput.fits(l.Message):
		return Provisioner
	case kubeletOutput.fits(head):
		return Kubelet
	case tagged != Unknown:
		return tagged
	case scriptOutput.fits(head):
		return Script
	case systemdOutput.MatchString(head):
		return Systemd
	// Only a container's first process has the ID 1.
	case l.klogPID == "1" || l.inContainer || l.isOtherClient():
		return Pod
	case isUptime(l.Time):
		return Kernel
	}
	return Unknown
}

var (
	listedKind = regexp.MustCompile(`to (?:list|watch) \*\w+\.(\w+)`)
	// kubeletKinds are those that some version of kubelet lists.
	kubeletKinds = []string{
		"Node", "Pod", "Service", "Secret", "ConfigMap", "CSIDriver", "RuntimeClass", "CertificateSigningRequest", "ClusterTrustBundle", "PodCertificateRequest",
	}
)

// isOtherClient is whether a line of client-go's cannot be kubelet's, which has that library in its own tree and lists only a few kinds.
func (l *Line) isOtherClient() bool {
	if l.klogFile != "reflector.go" {
		return false
	}
	kind := quote.Capture(listedKind, l.Message)
	// k3s builds its kubelet from modules.
	return strings.Contains(l.Message, "k8s.io/client-go@") && !strings.Contains(l.Message, "k3s") || kind != "" && !slices.Contains(kubeletKinds, kind)
}

// isTrace is whether a line is a shell's echo of one command. A cloud may have run several lines of a trace together.
func isTrace(message string) bool {
	command, traced := strings.CutPrefix(strings.TrimLeft(message, "+"), " ")
	return traced && message[0] == '+' && !strings.Contains(command, " + ")
}

// assignWriters gives each line its own writer or, where it does not tell, that of its process, of the command typed above it, or of its file.
func assignWriters(source *Source) {
	var shown Writer
	byProcess := map[string]Writer{}
	for _, l := range source.Lines {
		l.Writer = l.ownWriter()
		if l.program == "" {
			shown |= l.Writer
		}
		if l.klogPID != "" && l.Writer&(Kubelet|Kubeadm|Provisioner) != 0 {
			byProcess[l.klogPID] = l.Writer
		} else if l.Writer == Pod && l.klogPID != "" && byProcess[l.klogPID] == 0 && l.isOtherClient() {
			byProcess[l.klogPID] = Pod
		}
	}
	ofFile, typed := writerOfFile(source.Path, shown), Unknown
	// lacksClusterCA is set after someone asks the API server with only the system's CAs, which never trust it.
	var lacksClusterCA bool
	for _, l := range source.Lines {
		if m := typedCommand(l); m != nil {
			typed = writerOfCommand(m[1]+m[3], m[2]+" "+m[4])
			lacksClusterCA = l.signedTarget() == APIServer && !strings.Contains(l.Message, "--cacert")
			// What someone typed is no error.
			l.Level, l.Typed = Setting, true
			continue
		}
		l.Origin = l.origin(typed)
		switch ofProcess := byProcess[l.klogPID]; {
		case ofProcess != 0 && l.Writer&(Unknown|Pod|Script|Other) != 0:
			l.Writer = ofProcess
		case ofFile == Pod || ofFile == Provisioner && l.Writer == Pod:
			l.Writer = ofFile
		case typed != Unknown && l.program == "" && l.Writer&(Unknown|Pod) != 0:
			l.Writer = typed
		case l.Writer == Unknown && ofFile == Unknown && isUsageError(l):
			l.Writer = Other
		case l.Writer == Unknown:
			l.Writer = ofFile
		}
		switch {
		case l.Writer&(Kubelet|Runtime) != 0 && aboutOnePod.fits(l.Message) && !l.isAboutAPIServer(),
			l.Writer&(Cluster|Provisioner|Unknown) != 0 && aboutAWorkload.fits(l.Message):
			l.Writer = Pod
		case lacksClusterCA && strings.HasPrefix(l.Message, "curl: (60)"):
			l.Writer = Other
		}
	}
}

// typedCommand returns the match of a prompt and the command after it, or nil.
func typedCommand(l *Line) []string {
	if !l.Time.IsZero() {
		return nil
	}
	return prompt.FindStringSubmatch(l.Text[:min(len(l.Text), prefixReach)])
}

var otherUsage = regexp.MustCompile(`^(?:See|Run) '(?:kubectl|crictl|helm|docker|kubeadm)|^Usage:\s+(?:kubeadm|kubectl)|^To see the stack trace of this error`)

// UsagePhrases are in the lines that show an error beside them to be another program's.
func UsagePhrases() []string {
	return []string{"--help", "Usage: kube~", "To see the stack trace", "$ kubectl", "# kubectl"}
}

// isUsageError is whether a line is about how someone ran kubectl or another program: with their own credentials, or with a flag that it lacks.
func isUsageError(l *Line) bool {
	return strings.HasPrefix(l.Message, "error: You must be logged in") ||
		strings.Contains(l.Message, "flag") && slices.ContainsFunc(l.After(1), func(next *Line) bool { return otherUsage.MatchString(next.Message) })
}

// writerOfFile returns the writer of a file's untold lines, from the path that it has on a node or from its other lines.
func writerOfFile(name string, shown Writer) Writer {
	switch {
	case strings.Contains(name, "log/pods/") || strings.Contains(name, "log/containers/"):
		if provisionerPod.MatchString(name) {
			return Provisioner
		}
		return Pod
	case strings.Contains(name, OwnLogs) || strings.Contains(name, "/log/azure/") || strings.HasSuffix(name, "/log/user-data.log"):
		return Script
	case shown&(Script|Trace) != 0 && shown&(Kubelet|Provisioner) == 0 || strings.HasSuffix(name, "cloud-init-output.log"):
		return Script
	case shown&^(Unknown|Pod) == Provisioner:
		return Provisioner
	case shown&^Unknown == Kubeadm:
		return Kubeadm
	}
	return Unknown
}

// writerOfCommand returns the writer of what a command that someone typed prints.
func writerOfCommand(program, arguments string) Writer {
	switch path.Base(program) {
	case "kubectl", "k", "oc":
		if !slices.Contains(strings.Fields(arguments), "logs") {
			return Cluster
		}
		if provisionerPod.MatchString(arguments) {
			return Provisioner
		}
		return Pod
	case "kubeadm":
		return Kubeadm
	case "kubelet":
		return Kubelet
	case "helm":
		return Other
	}
	return Unknown
}
