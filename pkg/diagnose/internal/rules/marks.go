package rules

// Marks is a set of things that evidence can show besides a fault: how far the node got, what kind of node it is, and a few signs.
type Marks uint64

// The milestones. They are not one line: kubeadm and AKS's scripts reach the API server before kubelet starts, and end after it has.
const (
	NodeClassReady Marks = 1 << iota
	Launched
	Booted
	Provisioned
	RuntimeUp
	// KubeletStarted is kubelet's version line, which follows the checks of its flags and gates.
	KubeletStarted
	RuntimeConnected
	KubeletRunning
	// Resolved, Connected and Trusted are the steps of a request to the API server.
	Resolved
	Connected
	Trusted
	TokenAccepted
	Authenticated
	Registered
	CloudSynced
	Ready
	Initialized

	// GaveUp is provisioning that ended in failure, and KubeadmFailed kubeadm's last word.
	GaveUp
	KubeadmFailed
	// ShellExited is an error after which a shell runs nothing but its traps.
	ShellExited
	KubeletExited
	RegistrationFailed
	// RequestFailed is a request for the API server that got no answer from it, and Refused one that got a 401.
	RequestFailed
	Refused
	// NodeAbsent is kubelet missing its own Node.
	NodeAbsent
	// Bootstrapping is kubelet setting out to ask for a client certificate.
	Bootstrapping
	HasCertificate
	CertificateStale
	// HeldBack is a unit that the node needs not starting for want of another.
	HeldBack
	EgressWorks
	// ListedReady and ListedNotReady are rows of `kubectl get nodes`.
	ListedReady
	ListedNotReady
	// ListedWaiting is a row of another of kubectl's tables, for a claim or a node that is not ready.
	ListedWaiting
	// NotReady is a Node's change to NotReady, and Unfit what kubelet repeats for as long as it cannot run pods.
	NotReady
	Unfit
	// CannotReport is kubelet failing to write its Node's status or lease.
	CannotReport
	KubeletStopped
	// UnitDown is the state in `systemctl status` of any unit that does not run.
	UnitDown
	// Rebooted is the start of a boot.
	Rebooted
	// Doubt is any other program's word that a node is not ready, or that it could not be asked.
	Doubt
	// CloudSkipped is a cloud controller passing over a Node that lacks its taint.
	CloudSkipped
	// AwaitsKubelet is a set-up that has done its part, and waits for kubelet.
	AwaitsKubelet
	// LogsConditions is a kubelet that logs each change of its Node's conditions.
	LogsConditions
	// HasCNIPod is a pod of a CNI's DaemonSet, which only a Node is given.
	HasCNIPod

	// ExitCode and the next four are lines that are read for a value.
	ExitCode
	Deprecation
	Version
	Settings
	ProviderImage

	// OnAKS and the following tell the platform.
	OnAKS
	OnEKS
	OnEKSAutoMode
	OnBottlerocket
	OnKubeadm
	OnAzure
	OnAWS
	OnKarpenter

	// Provisioning is a machine that is still being set up, and Moving one whose set-up gets further.
	Provisioning
	Moving
	// NeverReady is a kubelet that registered long ago, and would have logged becoming Ready.
	NeverReady
	// Probed is evidence that our script collected, and Live any that was collected from a node that may still join.
	Probed
	Live

	// Milestones are the marks that a cause can block.
	Milestones = Initialized<<1 - 1
	// Platforms are the marks that tell the platform.
	Platforms = OnAKS | OnEKS | OnEKSAutoMode | OnBottlerocket | OnKubeadm | OnAzure | OnAWS | OnKarpenter
)

// markNames are in the order of the constants.
var markNames = []string{
	"nodeclass-ready", "launched", "booted", "provisioned", "runtime-up", "kubelet-started", "runtime-connected", "kubelet-running",
	"resolved", "connected", "trusted", "token-accepted", "authenticated", "registered", "cloud-synced", "ready", "initialized",
	"gave-up", "kubeadm-failed", "shell-exited", "kubelet-exited", "registration-failed", "request-failed", "refused", "node-absent",
	"bootstrapping", "has-certificate", "certificate-stale", "held-back", "egress-works", "listed-ready", "listed-not-ready",
	"listed-waiting", "not-ready", "unfit", "cannot-report", "kubelet-stopped", "unit-down", "rebooted", "doubt", "cloud-skipped",
	"awaits-kubelet", "logs-conditions", "has-cni-pod",
	"exit-code", "deprecation", "version", "settings", "provider-image",
	"on-aks", "on-eks", "on-eks-auto-mode", "on-bottlerocket", "on-kubeadm", "on-azure", "on-aws", "on-karpenter",
	"provisioning", "moving", "never-ready", "probed", "live",
}

// implications say what each mark proves. Each row comes before those of what it implies.
var implications = []struct{ mark, proves Marks }{
	{Initialized, Ready | CloudSynced},
	{Ready | CloudSynced, Registered},
	{Registered, Authenticated | KubeletRunning},
	{Authenticated, TokenAccepted},
	{TokenAccepted | Refused, Trusted},
	{Trusted, Connected},
	{Connected, Resolved},
	{KubeletRunning, RuntimeConnected},
	{RuntimeConnected, RuntimeUp | KubeletStarted},
	{KubeletStarted | RuntimeUp | Provisioned, Booted},
	{Booted, Launched},
	{Launched, NodeClassReady},
	{KubeadmFailed, GaveUp},
	{OnAKS, OnAzure},
	{OnEKSAutoMode, OnEKS},
	{OnEKS, OnAWS},
}

// Implied returns the marks with all that they prove.
func (m Marks) Implied() Marks {
	for _, row := range implications {
		if m&row.mark != 0 {
			m |= row.proves
		}
	}
	return m
}

func (m Marks) String() string { return setString(uint64(m), markNames) }
