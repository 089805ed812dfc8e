package inspect

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/progress"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// curl's exit codes.
const (
	curlProxyName  = 5
	curlHostName   = 6
	curlRefused    = 7
	curlTimedOut   = 28
	curlHandshake  = 35
	curlEmptyReply = 52
	curlReset      = 56
	curlUntrusted  = 60
)

// probeFailed finds the probe's own request ending in one of curl's exit codes. Zero stands for an answer of 5xx.
func probeFailed(exits ...int) function {
	return func(i *Inspector, o *match.Observation) bool {
		probe, failed := i.failedProbe()
		if !failed || !slices.Contains(exits, probe.CurlExit) {
			return false
		}
		outcome := fmt.Sprintf("curl exit code %d", probe.CurlExit)
		if probe.CurlExit == 0 {
			outcome = fmt.Sprintf("HTTP status %d", probe.HTTPStatus)
		}
		o.Says, o.Proofs = strings.TrimSuffix(o.Rule.Says+": "+probe.Host, ": ")+".", match.Stated("probe", 0, cmp.Or(probe.Error, outcome))
		o.Lasted = i.pathLasted()
		return true
	}
}

// failedProbe returns the probe's request, unless it was answered or not made.
func (i *Inspector) failedProbe() (evidence.APIServer, bool) {
	if i.Host == nil || i.APIServerAnswers() {
		return evidence.APIServer{}, false
	}
	probe, lookup := i.Host.APIServer, i.Host.Lookup
	// curl's time runs out alike on a silent resolver and on a silent server.
	if lookup != nil && lookup.Failed && (probe == nil || probe.CurlExit == curlTimedOut) {
		request := *cmp.Or(probe, &evidence.APIServer{})
		request.CurlExit, request.Error = curlHostName, cmp.Or(request.Error, "getent ahosts gave no address")
		return request, true
	}
	return *cmp.Or(probe, &evidence.APIServer{}), probe != nil
}

// pathLasted does without a line, since kubeadm retries in silence.
func (i *Inspector) pathLasted() bool {
	return i.Age() >= progress.BootAllowance || i.Has(rules.Provisioning) && i.Idle() >= progress.SettlesAfter
}

// proxyFails finds that the proxy of kubelet or kubeadm opens no tunnel to the API server.
func proxyFails(i *Inspector, o *match.Observation) bool {
	if i.Host == nil || i.Host.Proxy == nil || !i.Host.Proxy.OfKubeadm && !i.Has(rules.KubeletStarted) {
		return false
	}
	switch proxy := i.Host.Proxy; {
	case proxy.TunnelStatus == 0 && slices.Contains([]int{curlProxyName, curlRefused, curlTimedOut, curlEmptyReply, curlReset}, proxy.CurlExit):
		o.Says = fmt.Sprintf("%s gets no answer from its HTTP proxy, %s.", taker(proxy), proxy.Host)
	// The probe sends no login, and a proxy may refuse it for that alone.
	case proxy.TunnelStatus >= http.StatusInternalServerError || proxy.TunnelStatus >= http.StatusBadRequest && !proxy.HasLogin:
		o.Says = fmt.Sprintf("%s's HTTP proxy, %s, answers %d to a request for the API server.", taker(proxy), proxy.Host, proxy.TunnelStatus)
	default:
		return false
	}
	o.Proofs = match.Stated("probe", 0, cmp.Or(i.Host.Proxy.Error, fmt.Sprintf("curl exit code %d", i.Host.Proxy.CurlExit)))
	o.Lasted = i.pathLasted() || i.kubeletIsDue()
	return true
}

func taker(proxy *evidence.Proxy) string {
	if proxy.OfKubeadm {
		return "kubeadm"
	}
	return "kubelet"
}

func proxyOf(host *evidence.Host, says string) string {
	if host.Proxy == nil || strings.Contains(says, host.Proxy.Host) {
		return ""
	}
	return fmt.Sprintf("%s's proxy is %s.", taker(host.Proxy), host.Proxy.Host)
}

// resolvers says who was asked for the API server's name.
func resolvers(host *evidence.Host) string {
	lookup := host.Lookup
	switch {
	case lookup == nil || host.TextWithheld || !lookup.Failed && len(lookup.Addresses) == 0:
		return ""
	case !lookup.Failed:
		return fmt.Sprintf("The probe's own lookup gives %s, so the resolver fails only at times, or only for kubelet.", lookup.Addresses[0])
	case lookup.NoDNS:
		return "The hosts line of /etc/nsswitch.conf has no `dns`, so no resolver is asked."
	case len(lookup.Resolvers) == 0:
		return "/etc/resolv.conf names no resolver."
	case lookup.TimedOut:
		return fmt.Sprintf("No answer comes from the node's resolver, %s.", strings.Join(lookup.Resolvers, " and "))
	}
	return fmt.Sprintf("The node's resolver is %s.", strings.Join(lookup.Resolvers, " and "))
}

// addresses says where the API server's name leads.
func addresses(host *evidence.Host) string {
	lookup := host.Lookup
	switch {
	case lookup == nil || len(lookup.Addresses) == 0:
		return ""
	case lookup.NoRoute:
		return fmt.Sprintf("The node itself has no route to its address, %s, so check its default route first.", lookup.Addresses[0])
	case lookup.Detour != "":
		return fmt.Sprintf("The node routes its address, %s, to the device %s, and not as its default route.", lookup.Addresses[0], lookup.Detour)
	case lookup.Router != "":
		return fmt.Sprintf("The node routes its address, %s, through %s, and not as its default route.", lookup.Addresses[0], lookup.Router)
	case lookup.InHostsFile:
		return fmt.Sprintf("/etc/hosts gives the name the address %s, so check that entry first.", strings.Join(lookup.Addresses, " and "))
	}
	return fmt.Sprintf("The name resolves to %s.", strings.Join(lookup.Addresses, " and "))
}

func issuer(host *evidence.Host) string {
	var says []string
	if host.APIServer != nil && host.APIServer.Issuer != "" {
		says = append(says, fmt.Sprintf("The node is shown a certificate issued by %s.", host.APIServer.Issuer))
	}
	if host.Lookup != nil && (host.Lookup.InHostsFile || host.Lookup.Detour != "") {
		says = append(says, addresses(host))
	}
	return strings.Join(says, " ")
}
