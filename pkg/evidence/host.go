package evidence

import "time"

// Host is what the probe script measured on the node. Logs and configuration are in Files.
type Host struct {
	// Clock is the node's own time when the script ran.
	Clock         time.Time `json:"clock,omitzero"`
	UptimeSeconds int       `json:"uptimeSeconds,omitempty"`
	// KubeletVersion is as in "v1.35.0". It is empty when no kubelet binary answered.
	KubeletVersion string `json:"kubeletVersion,omitempty"`
	// KubeletMissing is whether no kubelet binary is installed.
	KubeletMissing bool `json:"kubeletMissing,omitempty"`
	// KubeletUnrunnable is the path of the program that kubelet's unit starts, if that is there and may not be executed.
	KubeletUnrunnable string `json:"kubeletUnrunnable,omitempty"`
	// EnvironmentFileMissing is the path of a file that kubelet's unit must load, and that is not there.
	EnvironmentFileMissing string `json:"environmentFileMissing,omitempty"`
	// CredentialProviderMissing is a provider that kubelet is configured with, and that has no program.
	CredentialProviderMissing string `json:"credentialProviderMissing,omitempty"`
	// Kubeconfig is the value of kubelet's --kubeconfig.
	Kubeconfig string `json:"kubeconfig,omitempty"`
	// PortHolder is another program that listens on kubelet's port, 10250.
	PortHolder string `json:"portHolder,omitempty"`
	// NoExec are the mount points under which no program may run, but for the kernel's own and /run.
	NoExec []string `json:"noExec,omitempty"`
	// RegistrationOff is the flag or the file that tells kubelet not to register.
	RegistrationOff string        `json:"registrationOff,omitempty"`
	Units           []Unit        `json:"units,omitempty"`
	Disks           []Disk        `json:"disks,omitempty"`
	Provisioning    *Provisioning `json:"provisioning,omitempty"`
	APIServer       *APIServer    `json:"apiServer,omitempty"`
	Lookup          *Lookup       `json:"lookup,omitempty"`
	Proxy           *Proxy        `json:"proxy,omitempty"`
	// TextWithheld means that the node could not encrypt, and so sent no log, configuration or name of its own.
	// The absence of a line then says nothing. A Gap names the package to install.
	TextWithheld bool `json:"textWithheld,omitempty"`
}

// Unit is the state of a systemd unit, in systemd's words.
type Unit struct {
	// Name has no ".service" suffix.
	Name     string `json:"name"`
	Load     string `json:"load,omitempty"`
	Active   string `json:"active,omitempty"`
	Sub      string `json:"sub,omitempty"`
	Result   string `json:"result,omitempty"`
	Restarts int    `json:"restarts,omitempty"`
	// Skipped is whether systemd tried to start the unit and a start condition failed.
	Skipped bool `json:"skipped,omitempty"`
	// BlocksKubelet is whether kubelet's start job is queued behind this unit's job.
	BlocksKubelet bool `json:"blocksKubelet,omitempty"`
	// Required is set on a unit without which kubelet does not start.
	Required bool `json:"required,omitempty"`
}

// Disk is how full one file system is.
type Disk struct {
	Path          string `json:"path"`
	UsedPercent   int    `json:"usedPercent"`
	InodesPercent int    `json:"inodesPercent"`
}

// Provisioning is the state of the scripts that set the node up.
type Provisioning struct {
	// Running is whether they are still at work.
	Running bool `json:"running,omitempty"`
	// ExitCode is that of the AKS provisioning script, once it has ended.
	ExitCode *int `json:"exitCode,omitempty"`
	// CloudInit is cloud-init's status: "running", "done", "error" or "disabled".
	CloudInit string `json:"cloudInit,omitempty"`
	// UserDataRan is when cloud-init began the user data's scripts, which it does once for an instance.
	UserDataRan time.Time `json:"userDataRan,omitzero"`
	// IdleSeconds is the time since a provisioning log was last written.
	IdleSeconds *int `json:"idleSeconds,omitempty"`
	// Script is the innermost script that still runs, or the provisioning program if it runs none.
	Script *Process `json:"script,omitempty"`
	// Commands are the programs at work under Script, the latest first.
	Commands []Process `json:"commands,omitempty"`
}

// Process is a script's path or a program's name, with no arguments, and for how long it has run.
type Process struct {
	Name    string `json:"name"`
	Seconds int    `json:"seconds"`
}

// APIServer is the outcome of one unauthenticated request from the node to the API server.
type APIServer struct {
	// Host is empty when the node withheld its text.
	Host string `json:"host"`
	// CurlExit is curl's exit code: 0 answered, 6 not resolved, 7 refused, 28 timed out, 60 not trusted.
	CurlExit   int    `json:"curlExit"`
	HTTPStatus int    `json:"httpStatus,omitempty"`
	Error      string `json:"error,omitempty"`
	// Issuer is that of the certificate which the node was shown.
	Issuer string `json:"issuer,omitempty"`
	// Clock is the server's Date header.
	Clock time.Time `json:"clock,omitzero"`
}

// Lookup is how the node resolves the API server's name.
type Lookup struct {
	// Failed is set if the name gave no address, and TimedOut too if no resolver answered in time.
	Failed    bool     `json:"failed,omitempty"`
	TimedOut  bool     `json:"timedOut,omitempty"`
	Addresses []string `json:"addresses,omitempty"`
	// InHostsFile is set if /etc/hosts has the name.
	InHostsFile bool     `json:"inHostsFile,omitempty"`
	Resolvers   []string `json:"resolvers,omitempty"`
	// NoDNS is set if /etc/nsswitch.conf has hosts looked up without DNS.
	NoDNS bool `json:"noDNS,omitempty"`
	// Detour is the network device by which the address is reached, unless a default route has that device too.
	Detour string `json:"detour,omitempty"`
	// Router is the next hop to the address, unless a default route has it too.
	Router string `json:"router,omitempty"`
	// NoRoute is set if the node's own routing table leads nowhere for the address.
	NoRoute bool `json:"noRoute,omitempty"`
}

// Proxy is the outcome of a request to the API server through the HTTP proxy that kubelet would use for it.
type Proxy struct {
	// Host is the proxy's, with its port.
	Host string `json:"host"`
	// OfKubeadm is set if it is kubeadm that takes this proxy, and has yet to reach the API server.
	OfKubeadm bool `json:"ofKubeadm,omitempty"`
	// HasLogin is set if kubelet has a user name for the proxy. The probe sends none.
	HasLogin bool `json:"hasLogin,omitempty"`
	// TunnelStatus is the proxy's answer to CONNECT, or zero if it gave none.
	TunnelStatus int    `json:"tunnelStatus,omitempty"`
	CurlExit     int    `json:"curlExit"`
	Error        string `json:"error,omitempty"`
}
