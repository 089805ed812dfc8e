package v1alpha1

// Reason is a root cause, or the state of the search for one. Reasons are an open set:
// later releases add to it. docs/reasons.md explains each.
type Reason string

// Stage is a step on a node's way into the cluster.
type Stage string

// The stages, in the order that a node passes them.
const (
	StageLaunch     Stage = "Launch"
	StageBoot       Stage = "Boot"
	StageProvision  Stage = "Provision"
	StageRuntime    Stage = "Runtime"
	StageKubelet    Stage = "Kubelet"
	StageNetwork    Stage = "Network"
	StageTLS        Stage = "TLS"
	StageAuth       Stage = "Auth"
	StageRegister   Stage = "Register"
	StageInitialize Stage = "Initialize"
	StageSteady     Stage = "Steady"
)

// Causes in the Launch stage.
const (
	ReasonInsufficientCapacity  Reason = "InsufficientCapacity"
	ReasonQuotaExceeded         Reason = "QuotaExceeded"
	ReasonSubnetFull            Reason = "SubnetFull"
	ReasonCloudPermissionDenied Reason = "CloudPermissionDenied"
	ReasonCloudPolicyDenied     Reason = "CloudPolicyDenied"
	ReasonCloudThrottled        Reason = "CloudThrottled"
	ReasonImageUnavailable      Reason = "ImageUnavailable"
	ReasonNodeClassNotReady     Reason = "NodeClassNotReady"
	ReasonClaimRejected         Reason = "ClaimRejected"
	ReasonLaunchFailed          Reason = "LaunchFailed"
)

// Causes in the Boot stage.
const (
	ReasonInstanceNotFound   Reason = "InstanceNotFound"
	ReasonInstanceNotRunning Reason = "InstanceNotRunning"
	ReasonOSBootFailed       Reason = "OSBootFailed"
	ReasonGuestAgentNotReady Reason = "GuestAgentNotReady"
	ReasonDiskFull           Reason = "DiskFull"
)

// Causes in the Provision stage.
const (
	ReasonInstanceMetadataUnavailable Reason = "InstanceMetadataUnavailable"
	ReasonNodeCloudAccessDenied       Reason = "NodeCloudAccessDenied"
	ReasonOutboundConnectivityFailed  Reason = "OutboundConnectivityFailed"
	ReasonArtifactDownloadFailed      Reason = "ArtifactDownloadFailed"
	ReasonUserDataInvalid             Reason = "UserDataInvalid"
	ReasonUserDataUnavailable         Reason = "UserDataUnavailable"
	ReasonKubeadmPreflightFailed      Reason = "KubeadmPreflightFailed"
	ReasonControlPlaneJoinFailed      Reason = "ControlPlaneJoinFailed"
	ReasonGPUDriverFailed             Reason = "GPUDriverFailed"
	ReasonBootstrapScriptFailed       Reason = "BootstrapScriptFailed"
)

// Causes in the Runtime stage.
const (
	ReasonContainerRuntimeUnavailable Reason = "ContainerRuntimeUnavailable"
	ReasonCgroupMisconfigured         Reason = "CgroupMisconfigured"
	ReasonSandboxImageMissing         Reason = "SandboxImageMissing"
)

// Causes in the Kubelet stage.
const (
	ReasonKubeletFlagUnknown        Reason = "KubeletFlagUnknown"
	ReasonKubeletFeatureGateUnknown Reason = "KubeletFeatureGateUnknown"
	ReasonKubeletConfigInvalid      Reason = "KubeletConfigInvalid"
	ReasonKubeletNodeLabelRejected  Reason = "KubeletNodeLabelRejected"
	ReasonKubeletFileMissing        Reason = "KubeletFileMissing"
	ReasonSwapEnabled               Reason = "SwapEnabled"
	ReasonKernelTunableMismatch     Reason = "KernelTunableMismatch"
	ReasonKubeletStateCorrupt       Reason = "KubeletStateCorrupt"
	ReasonKubeletCrashed            Reason = "KubeletCrashed"
	ReasonKubeletNotStarted         Reason = "KubeletNotStarted"
)

// Causes in the Network stage.
const (
	ReasonAPIServerDNSFailed   Reason = "APIServerDNSFailed"
	ReasonAPIServerUnreachable Reason = "APIServerUnreachable"
	ReasonProxyMisconfigured   Reason = "ProxyMisconfigured"
)

// Causes in the TLS stage.
const (
	ReasonAPIServerCertificateUntrusted Reason = "APIServerCertificateUntrusted"
	ReasonClockSkew                     Reason = "ClockSkew"
)

// Causes in the Auth stage.
const (
	ReasonBootstrapTokenInvalid  Reason = "BootstrapTokenInvalid"
	ReasonNodeUnauthorized       Reason = "NodeUnauthorized"
	ReasonCSRNotApproved         Reason = "CSRNotApproved"
	ReasonNodeForbidden          Reason = "NodeForbidden"
	ReasonClusterInfoUnavailable Reason = "ClusterInfoUnavailable"
	ReasonVersionSkewUnsupported Reason = "VersionSkewUnsupported"
)

// Causes in the Register stage.
const (
	ReasonAdmissionWebhookDenied   Reason = "AdmissionWebhookDenied"
	ReasonNodeObjectInvalid        Reason = "NodeObjectInvalid"
	ReasonRegistrationHookPending  Reason = "RegistrationHookPending"
	ReasonUnregisteredTaintMissing Reason = "UnregisteredTaintMissing"
	ReasonProviderIDMismatch       Reason = "ProviderIDMismatch"
	ReasonDuplicateNode            Reason = "DuplicateNode"
)

// Causes in the Initialize stage.
const (
	ReasonNetworkPluginNotReady   Reason = "NetworkPluginNotReady"
	ReasonCloudNodeNotInitialized Reason = "CloudNodeNotInitialized"
	ReasonStartupTaintNotRemoved  Reason = "StartupTaintNotRemoved"
	ReasonExtendedResourceMissing Reason = "ExtendedResourceMissing"
)

// Causes in the Steady stage.
const (
	ReasonDriftLoop Reason = "DriftLoop"
)

// Reasons that are not causes.
const (
	// ReasonHealthy means that everything was read, and that every node in it was Ready at the last sight of it.
	ReasonHealthy Reason = "Healthy"
	// ReasonUndetermined means that the evidence shows no cause.
	ReasonUndetermined Reason = "Undetermined"
	// ReasonEvidenceUnavailable means that the machine could not be read by the last look.
	ReasonEvidenceUnavailable Reason = "EvidenceUnavailable"
	// ReasonCollecting means that evidence is on its way.
	ReasonCollecting Reason = "Collecting"
	// ReasonInProgress means that the node is slow, and nothing lasting is wrong with it so far.
	ReasonInProgress Reason = "InProgress"
)
