package read

import (
	"regexp"
	"slices"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/phrases"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/quote"
)

// Target is a set of kinds of host. A line about a request has one.
type Target uint8

// The targets.
const (
	// NoTarget is a line that does not say where a request went.
	NoTarget Target = 1 << iota
	APIServer
	// InCluster is a webhook, a Service, etcd, or another port of the control plane.
	InCluster
	// Local is the node itself: loopback or a socket.
	Local
	// Metadata is the cloud's metadata service, or Azure's wire server.
	Metadata
	Outside
)

// targetSigns are in lower case, and are tried in order: a request to the API server can fail on a webhook, and a pull is recorded in an event.
var targetSigns = []struct {
	target  Target
	phrases []string
}{
	{InCluster, []string{"calling webhook", "calling admission", "admission webhook", "metrics.k8s.io", ":2379", ":2380", ":22623", ":3988",
		"kubernetes.default", ".svc.", ".svc:", "plugin type="}},
	{Metadata, []string{"169.254.169.254", "fd00:ec2::254", "168.63.129.16", "metadata.google.internal"}},
	{Local, []string{"dial unix", ":10248", ":10250", ":10255", ":10257", ":10259", "localhost:8080", "probe failed", "tls handshake error from"}},
	{Outside, []string{"pull image", "pulling image", "pullimage", "sandbox image", "/manifests/", "/v2/"}},
	{APIServer, []string{
		"/api/v1", "/apis/", "/api?", "/version", "/healthz?", "/readyz", "/livez", "/cacerts", "api server", "apiserver", "to list *", "to watch *",
		"register node", "ensure lease", "node lease", "write event", "rejected event", "signing request", "a signed certificate", "cluster-info", "cluster info",
		"node status", "csinode", "connect to the server", "connection to the server", "logged in to the server", "azmk8s", ".eks.amazonaws.com", ":6443",
		"[discovery]", "uploading crisocket", "kubeadm-config", "/etc/kubernetes/certs/ca.crt", "status for pod", "mirror pod",
	}},
}

// TargetPhrases are the phrases by which Target tells lines apart.
func TargetPhrases() []string {
	var all []string
	for _, sign := range targetSigns {
		all = append(all, sign.phrases...)
	}
	return all
}

var (
	hostInLine = regexp.MustCompile(`https?://(?:[^/@ ]*@)?([\w.-]+(?::\d+)?|\[[\da-f:]+\](?::\d+)?)|` +
		`(?:lookup|resolve host:?|resolve host address|resolve|resolving|[Cc]onnect to|t find|Connection to|dial tcp|Trying|\* Host|` +
		`host=) ?\W{0,3}((?:[\w-]+\.[\w.-]*\w|localhost)(?::\d+)?)|` +
		`^\++ .*\b(?:nslookup|dig|nc|getent|host) (?:\S+ )*?([\w-]+(?:\.[\w-]+){2,})`)
	loopback = regexp.MustCompile(`^(?:localhost|127\.[\d.]+|\[::1\])(?::\d+)?$`)
	// addressCheck is how AKS's script tries an API server that has no name.
	addressCheck = regexp.MustCompile(`^\++ timeout \d+ nc -vz [\d.]+ 443$`)
	// serviceAddresses are those that distributions give the kubernetes Service. Only pods use them.
	serviceAddresses = []string{"10.96.0.1:443", "10.100.0.1:443", "172.20.0.1:443", "10.0.0.1:443", "10.43.0.1:443", "10.233.0.1:443", "172.30.0.1:443",
		"100.64.0.1:443"}
)

// Host returns the host that the line's request went to, or "".
func (l *Line) Host() string { return quote.Capture(hostInLine, l.Message) }

// Target tells where the request that a line is about went. A command's output is about what the command asked for.
func (l *Line) Target() Target {
	target := l.ownTarget()
	if l.command != nil && target&(NoTarget|Outside) != 0 {
		if asked := l.command.ownTarget(); asked != NoTarget {
			return asked
		}
	}
	return target
}

// isAboutAPIServer is Target() == APIServer, without the search for a host where that cannot matter.
func (l *Line) isAboutAPIServer() bool {
	return (l.command != nil || l.signedTarget() == APIServer) && l.Target() == APIServer
}

// signedTarget is what the line's words say, whatever its host.
func (l *Line) signedTarget() Target {
	folded := phrases.Fold(l.Message)
	for _, sign := range targetSigns {
		if containsAny(folded, sign.phrases...) {
			return sign.target
		}
	}
	if l.klogFile == "reflector.go" {
		return APIServer
	}
	return NoTarget
}

func (l *Line) ownTarget() Target {
	target := l.signedTarget()
	switch host := l.Host(); {
	case target == APIServer && l.Writer&(Kubelet|Kubeadm) == 0 && slices.Contains(serviceAddresses, host):
		return InCluster
	// A node may reach the API server through a proxy of its own.
	case target != APIServer && loopback.MatchString(host):
		return Local
	case target == NoTarget && addressCheck.MatchString(l.Message):
		return APIServer
	case target == NoTarget && host != "":
		return Outside
	}
	return target
}
