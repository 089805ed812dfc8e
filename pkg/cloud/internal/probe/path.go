package probe

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	// Exit codes above curl's own come from the shell: curl is absent, or was killed.
	highestCurlExit = 123
	nameNotFound    = 2
	// `timeout` ends with either, by its version.
	timedOut, killed = 124, 137
)

// pathReader puts together the steps from the node to the API server.
type pathReader struct {
	api                evidence.APIServer
	apiKnown, apiAsked bool
	// proxied is set if a file of the node's names a proxy, for whichever program.
	proxied bool

	lookup   evidence.Lookup
	lookedUp bool

	proxy      evidence.Proxy
	proxyAsked bool
	settings   httpproxy.Config
}

func (r *pathReader) readAPIServer(line string) {
	word, rest, _ := strings.Cut(line, " ")
	switch word = strings.ToLower(word); {
	case word == "host":
		r.api.Host, r.apiKnown = rest, true
	case word == "proxied":
		r.proxied = true
	case word == "exit":
		r.api.CurlExit = number(rest)
		r.apiAsked = r.api.CurlExit <= highestCurlExit
	case word == "curl:" && strings.HasPrefix(rest, "("):
		r.api.Error = line
	case word == "issuer":
		r.api.Issuer = rest
	case word == "date:":
		r.api.Clock, _ = http.ParseTime(rest)
	case strings.HasPrefix(word, "http/"):
		status, _, _ := strings.Cut(rest, " ")
		r.api.HTTPStatus = number(status)
	}
}

func (r *pathReader) readLookup(line string) {
	word, rest, _ := strings.Cut(line, " ")
	rest, _, _ = strings.Cut(strings.TrimSpace(rest), " ")
	_, err := netip.ParseAddr(rest)
	switch {
	case word == "exit":
		exit := number(rest)
		r.lookup.TimedOut = exit == timedOut || exit == killed
		r.lookup.Failed = r.lookup.TimedOut || exit == nameNotFound
		r.lookedUp = r.lookup.Failed || exit == 0
	case word == "hosts":
		r.lookup.InHostsFile = true
	case word == "no-dns":
		r.lookup.NoDNS = true
	case word == "no-route":
		r.lookup.NoRoute = true
	case word == "detour":
		r.lookup.Detour = rest
	case word == "router" && err == nil:
		r.lookup.Router = rest
	case word == "address" && err == nil:
		r.lookup.Addresses = append(r.lookup.Addresses, rest)
	case word == "nameserver" && err == nil && !slices.Contains(r.lookup.Resolvers, rest):
		r.lookup.Resolvers = append(r.lookup.Resolvers, rest)
	}
}

func (r *pathReader) readProxy(line string) {
	switch word, rest, _ := strings.Cut(line, " "); word {
	case "proxy":
		r.settings.HTTPSProxy = rest
	case "except":
		r.settings.NoProxy = rest
	case "taker":
		r.proxy.OfKubeadm = rest == "kubeadm"
	case "login":
		r.proxy.HasLogin = true
	case "tunnel":
		r.proxy.TunnelStatus = number(rest)
	case "exit":
		r.proxy.CurlExit = number(rest)
		r.proxyAsked = r.proxy.CurlExit <= highestCurlExit
	case "curl:":
		if strings.HasPrefix(rest, "(") {
			r.proxy.Error = line
		}
	}
}

// finish sets what was measured on the way that kubelet takes. It returns why the API server's answer is missing, or "".
func (r *pathReader) finish(host *evidence.Host) string {
	// Until provisioning names the server, the node has no address to ask.
	if !r.apiKnown {
		return ""
	}
	server := &url.URL{Scheme: "https", Host: r.api.Host}
	if r.settings.HTTPSProxy != "" {
		// This is the code with which kubelet decides.
		proxy, _ := r.settings.ProxyFunc()(server)
		// What was cut from NO_PROXY may have spared the server.
		if r.proxied = proxy != nil; r.proxied && r.proxyAsked && !strings.Contains(r.settings.NoProxy, cutMark) {
			r.proxy.Host, host.Proxy = proxy.Host, &r.proxy
		}
	}
	if _, err := netip.ParseAddr(server.Hostname()); err != nil && r.lookedUp && !r.proxied && !strings.HasPrefix(server.Host, "[") {
		host.Lookup = &r.lookup
	}
	switch {
	case !r.apiAsked:
		return "curl is missing or did not end in time"
	case r.proxied && r.api.CurlExit != 0:
		return "the node uses an HTTP proxy, so a failure to connect without it proves nothing"
	}
	host.APIServer = &r.api
	return ""
}
