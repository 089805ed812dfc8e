package cloud_test

import (
	"crypto/ed25519"
	cryptorand "crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
)

func TestScriptAsksTheAPIServerWithARealCurl(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("curl"); err != nil {
		skipOutsideCI(t, err)
	}
	serverTime := time.Date(2031, 5, 4, 3, 2, 1, 0, time.UTC)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the script sent a credential")
		}
		w.Header().Set("Date", serverTime.Format(http.TimeFormat))
		w.WriteHeader(http.StatusUnauthorized)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	ask := func(authority []byte, environment string) *evidence.Bundle {
		return probeNode(t, nodetree.Node{RealCurl: true, Files: map[string]string{
			"/var/lib/kubelet/bootstrap-kubeconfig": "    server: " + server.URL + "\n    token: k4d8fj.9wq3z7r1m5x8c2vb\n",
			"/etc/kubernetes/certs/ca.crt":          string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority})),
			"/etc/environment":                      environment,
		}})
	}
	want := &evidence.APIServer{Host: server.Listener.Addr().String(), HTTPStatus: 401, Issuer: "O=Acme Co", Clock: serverTime}
	if diff := cmp.Diff(want, ask(server.Certificate().Raw, "").Host.APIServer); diff != "" {
		t.Error(diff)
	}
	if got := ask(otherAuthority(t), "").Host.APIServer; got.CurlExit != 60 || got.HTTPStatus != 0 || got.Issuer != want.Issuer || !got.Clock.Equal(serverTime) {
		t.Errorf("with another authority: %+v", got)
	}
	if got := ask(otherAuthority(t), "HTTPS_PROXY="+server.URL+"\n"); got.Host.APIServer != nil || !strings.Contains(fmt.Sprint(got.Gaps), "proxy") {
		t.Errorf("behind a proxy: %s", asJSON(t, got))
	}
}

func TestScriptFindsTheAPIServerInATrace(t *testing.T) {
	t.Parallel()
	const host = "demo.privatelink.westeurope.azmk8s.example"
	const egress = "+ retrycmd_if_failure 20 1 15 curl -v https://registry.example/v2/\n"
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		for _, test := range []struct{ log, line, want string }{
			{nodetree.ProvisionLog, "++ logs_to_events AKS.CSE.apiserverNslookup 'retrycmd_nslookup 1 15 600 " + host + "'", host},
			{nodetree.ProvisionLog, "+ logs_to_events AKS.CSE.apiserverCurl 'retrycmd_if_failure 34 1 15 curl -v https://" + host + ":443'", host + ":443"},
			{nodetree.ProvisionLog, "+ logs_to_events AKS.CSE.apiserverNC 'retrycmd_if_failure 50 1 10 nc -vz 192.0.2.4 443'", "192.0.2.4:443"},
			{nodetree.ProvisionLog, "+ API_SERVER_NAME=" + host, host},
			{cloudInitLog, "+ kubeadm join --token k4d8fj.9wq3z7r1m5x8c2vb api.example:6443 --v=5", "api.example:6443"},
			{"/var/log/user-data.log", "+ /etc/eks/bootstrap.sh prod --apiserver-endpoint https://4F7A.eks.example --use-max-pods false", "4F7A.eks.example"},
			{cloudInitLog, "You can now run: kubeadm join api.example:6443 + more", ""},
			{nodetree.ProvisionLog, "+ API_SERVER_NAME='a.example/$(reboot)'", ""},
		} {
			node := nodetree.Node{Tools: tools, Files: map[string]string{test.log: egress + test.line + "\n" + egress}, Curl: nodetree.Curl{Exit: 6}}
			got := ""
			if server := probeNode(t, node).Host.APIServer; server != nil {
				got = server.Host
			}
			if got != test.want {
				t.Errorf("%q gave the address %q", test.line, got)
			}
		}
		node := nodetree.NothingWrong()
		node.Tools = tools
		node.Files[nodetree.ProvisionLog] += "+ API_SERVER_NAME=" + host + "\n"
		if got := probeNode(t, node).Host.APIServer.Host; got == host {
			t.Error("the trace was preferred to the kubeconfig")
		}
	})
}

func otherAuthority(t *testing.T) []byte {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "other"}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	certificate, err := x509.CreateCertificate(cryptorand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	return certificate
}
