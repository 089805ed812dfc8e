package kubelet

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/realkubelet"
)

type node = realkubelet.Node

// A fault is one way to break a node.
type fault struct {
	name  string
	apply func(*node)
	// until ends the run of a kubelet that does not exit.
	until func(log string) bool
	// objects are the arguments of a `kubectl get` whose output is evidence too.
	objects []string
	want    v1alpha1.Reason
	// names is the specific thing that the message must quote.
	names string
}

func faults(t *testing.T, plane *realkubelet.ControlPlane) []fault {
	otherNode := plane.NodeCredential(t, "another-node")
	retrying := logged(5, "Attempting to register node")
	return []fault{
		{name: "healthy", until: logged(1, "just became ready"), want: v1alpha1.ReasonHealthy},

		{name: "removed-flag", apply: flag("--container-runtime=remote"), want: v1alpha1.ReasonKubeletFlagUnknown, names: "--container-runtime"},
		{name: "removed-gate", apply: flag("--feature-gates=PodSecurity=true"), want: v1alpha1.ReasonKubeletFeatureGateUnknown, names: "PodSecurity"},
		{name: "flag-value", apply: flag("--max-pods=many"), want: v1alpha1.ReasonKubeletConfigInvalid, names: "max-pods"},
		{name: "config-value", apply: config("imageGCHighThresholdPercent: 150"), want: v1alpha1.ReasonKubeletConfigInvalid, names: "imageGCHighThresholdPercent"},
		{name: "label", apply: flag("--node-labels=node-role.kubernetes.io/worker="), want: v1alpha1.ReasonKubeletNodeLabelRejected, names: "node-role.kubernetes.io/worker"},
		{name: "no-config", apply: without(realkubelet.KubeletConfig), want: v1alpha1.ReasonKubeletFileMissing, names: realkubelet.KubeletConfig},
		{name: "no-client-ca", apply: flag("--client-ca-file=/etc/kubernetes/ca.crt"), want: v1alpha1.ReasonKubeletFileMissing, names: "/etc/kubernetes/ca.crt"},
		{name: "runtime-down", apply: without(realkubelet.ContainerdConfig), want: v1alpha1.ReasonContainerRuntimeUnavailable, names: "containerd.sock"},
		{
			name: "swap", want: v1alpha1.ReasonSwapEnabled,
			apply: func(n *node) { n.Files[realkubelet.Proc+"swaps"] += "/swapfile\tfile\t1048572\t0\t-2\n" },
		},
		{
			name: "kernel-setting", want: v1alpha1.ReasonKernelTunableMismatch, names: "overcommit_memory",
			apply: func(n *node) {
				config("protectKernelDefaults: true")(n)
				n.Files[realkubelet.Proc+"sys/vm/overcommit_memory"] = "0\n"
			},
		},

		{name: "dns-down", apply: server("https://api.cluster.test"), until: retrying, want: v1alpha1.ReasonAPIServerDNSFailed, names: "api.cluster.test"},
		{name: "unreachable", apply: server("https://127.0.0.1:1"), until: retrying, want: v1alpha1.ReasonAPIServerUnreachable, names: "127.0.0.1:1"},
		{
			name: "proxy-down", until: retrying, want: v1alpha1.ReasonProxyMisconfigured,
			apply: func(n *node) {
				server("https://api.cluster.test")(n)
				n.Env = []string{"HTTPS_PROXY=http://127.0.0.1:3128"}
			},
		},
		{
			name: "wrong-ca", until: retrying, want: v1alpha1.ReasonAPIServerCertificateUntrusted,
			apply: func(n *node) { n.Server.CertificateAuthorityData = plane.ClientCA.PEM },
		},
		{
			name: "wrong-server-name", until: retrying, want: v1alpha1.ReasonAPIServerCertificateUntrusted, names: "api.cluster.test",
			apply: func(n *node) {
				n.Files[realkubelet.Hosts] += "127.0.0.1 api.cluster.test\n"
				n.Server.Server = strings.Replace(n.Server.Server, "127.0.0.1", "api.cluster.test", 1)
			},
		},

		{name: "unknown-token", apply: token("absent.0123456789abcdef"), until: retrying, want: v1alpha1.ReasonBootstrapTokenInvalid},
		{
			// The log of a kubelet that waits for its certificate shows no error of its own.
			name: "pending-csr", apply: token(realkubelet.UnapprovedToken), until: retrying, want: v1alpha1.ReasonCSRNotApproved,
			objects: []string{"certificatesigningrequests", `--output=jsonpath={.items[?(@.spec.username=="system:bootstrap:waitin")]}`},
		},
		{name: "unknown-credential", apply: credential(&clientcmdapi.AuthInfo{Token: "unmapped"}), until: retrying, want: v1alpha1.ReasonNodeUnauthorized},
		{name: "wrong-identity", apply: credential(otherNode), until: retrying, want: v1alpha1.ReasonNodeForbidden, names: "another-node"},

		{name: "admission-policy", until: logged(3, "every node needs a team label"), want: v1alpha1.ReasonAdmissionWebhookDenied, names: "require-team"},
		{name: "webhook-down", until: logged(3, "failed calling webhook"), want: v1alpha1.ReasonAdmissionWebhookDenied, names: "nodes.example.com"},
		{name: "invalid_name", until: logged(3, "is invalid"), want: v1alpha1.ReasonNodeObjectInvalid, names: "invalid_name"},
		{
			name: "no-network-plugin", apply: without(realkubelet.NetworkConfig), want: v1alpha1.ReasonNetworkPluginNotReady,
			until: logged(1, "Successfully registered node"), objects: []string{"node/no-network-plugin", "--output=yaml"},
		},
	}
}

func TestBrokenKubeletGetsItsReason(t *testing.T) {
	realkubelet.Isolated(t, func(t *testing.T) {
		plane := realkubelet.StartControlPlane(t)
		enforceAdmission(t, plane)
		for _, f := range faults(t, plane) {
			t.Run(f.name, func(t *testing.T) {
				t.Parallel()
				n := plane.NewNode(f.name)
				if f.apply != nil {
					f.apply(n)
				}
				files := map[string]string{"kubelet.log": n.Run(t, f.until)}
				if f.objects != nil {
					objects, err := plane.Kubectl(append([]string{"get"}, f.objects...)...)
					if err != nil {
						t.Fatal(err)
					}
					files["objects.txt"] = objects
				}
				finding := diagnoseFiles(t, files)
				t.Logf("%s: %s", finding.Reason, finding.Message)
				if finding.Reason != f.want || !strings.Contains(finding.Message, f.names) {
					t.Errorf("want %s, naming %q, from:\n%s%s", f.want, f.names, files["objects.txt"], files["kubelet.log"])
				}
			})
		}
	})
}

// enforceAdmission returns once the API server acts on the policy and the webhook, which takes it a moment.
func enforceAdmission(t *testing.T, plane *realkubelet.ControlPlane) {
	t.Helper()
	if _, err := plane.Kubectl("apply", "-f", "testdata/admission.yaml"); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"admission-policy", "webhook-down"} {
		refused := func(ctx context.Context) (bool, error) {
			return plane.Client.Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, client.DryRunAll) != nil, nil
		}
		if err := wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, refused); err != nil {
			t.Fatalf("waiting for Node %s to be refused: %v", name, err)
		}
	}
}

func diagnoseFiles(t *testing.T, files map[string]string) diagnose.Finding {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var builtin diagnose.Catalog
	bundle, err := evidence.Read(t.Context(), []string{dir}, evidence.ReadOptions{Sieve: builtin.Sieve})
	if err != nil {
		t.Fatal(err)
	}
	return builtin.Diagnose(bundle)
}

func logged(times int, text string) func(string) bool {
	return func(log string) bool { return strings.Count(log, text) >= times }
}

func flag(flag string) func(*node) { return func(n *node) { n.Flags = append(n.Flags, flag) } }

func config(line string) func(*node) {
	return func(n *node) { n.Files[realkubelet.KubeletConfig] += line + "\n" }
}

func without(path string) func(*node) { return func(n *node) { delete(n.Files, path) } }

func server(url string) func(*node) { return func(n *node) { n.Server.Server = url } }

func token(token string) func(*node) { return func(n *node) { n.BootstrapToken = token } }

// credential makes a node that has its identity from the start, as on EKS.
func credential(user *clientcmdapi.AuthInfo) func(*node) {
	return func(n *node) {
		n.Credential = user
		n.Flags = slices.DeleteFunc(n.Flags, func(f string) bool { return strings.HasPrefix(f, "--bootstrap-kubeconfig") })
		n.Flags = append(n.Flags, "--rotate-certificates=false")
	}
}
