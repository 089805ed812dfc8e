package nodes

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"text/template"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/azureemulator"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/karpenter"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/realkubelet"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/realnode"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/world"
)

const (
	binaryVariable = "NODECLAIM_DOCTOR_BINARY"
	artifactsName  = "artifacts." + realnode.Domain
	// The controller's waits shrink with this. Its last look comes after 105 s, by when a fault has lasted, and its verdict after 147 s.
	registrationTimeout = "--registration-timeout=210s"
	// awaitTimeout is reached only when something is wrong.
	awaitTimeout = 6 * time.Minute
)

// stage is what all nodes share.
type stage struct {
	*realnode.Cluster
	doctor *world.Doctor
}

func build(t *testing.T) {
	binary, err := world.Build(t.Context(), t.TempDir())
	must(t, err)
	t.Setenv(binaryVariable, binary)
}

func setUp(t *testing.T) *stage {
	s := &stage{Cluster: realnode.Start(t, os.Getenv(binaryVariable))}
	s.serveArtifacts(t)
	_, err := s.Kubectl("apply", "-f", "testdata/admission.yaml")
	must(t, err)
	s.doctor, err = s.StartDoctor(t.Context(), "--stuck-after=1s", "--page-after=1s", registrationTimeout, "--max-commands-per-hour=1000", "--leader-elect=false")
	must(t, err)
	await(t, "the admission policy to act", func() bool {
		refused := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "worker", Labels: map[string]string{"tier": "shared"}}}
		return s.Client.Create(t.Context(), refused, client.DryRunAll) != nil
	})
	return s
}

// serveArtifacts serves the archive that user data downloads, and under any other name the page that a web filter would.
func (s *stage) serveArtifacts(t *testing.T) {
	const config = `{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "loopback"}]}`
	var archive bytes.Buffer
	compressor := gzip.NewWriter(&archive)
	files := tar.NewWriter(compressor)
	must(t, files.WriteHeader(&tar.Header{Name: "10-pods.conflist", Mode: 0o644, Size: int64(len(config)), ModTime: time.Now().Add(-time.Hour)}))
	_, err := files.Write([]byte(config))
	must(t, errors.Join(err, files.Close(), compressor.Close()))

	serve(t, listen(t, realnode.Gateway+":80"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/cni.tgz" {
			_, _ = w.Write(archive.Bytes())
		} else {
			fmt.Fprintln(w, "<html><body>Please sign in to continue.</body></html>")
		}
	}))
	s.Network.AddName(artifactsName, realnode.Gateway)
}

// A machine is the settings of testdata/user-data.tmpl, and changes to the image. As newMachine makes it, it joins.
type machine struct {
	Name, ProviderID        string
	Endpoint, Token, CAHash string
	Artifacts, Archive      string
	DiscoveryTimeout        string
	// BeforeJoin is shell that runs just before kubeadm.
	BeforeJoin string
	// Secret is this machine's alone, and the trace of its user data prints it.
	Secret string
	Files  map[string]string
	Uptime time.Duration
	// NoOpenSSL is set for a machine that cannot encrypt.
	NoOpenSSL bool
}

// newMachine makes the machine of a subtest. Its name is in many lines of its logs, so it says nothing of the fault.
func (s *stage) newMachine(t *testing.T) *machine {
	hash := sha256.Sum256([]byte(t.Name()))
	name := fmt.Sprintf("worker-%x", hash[:3])
	return &machine{
		Name: name, ProviderID: azureemulator.VM{Name: name}.ProviderID(),
		Endpoint: realnode.Endpoint, Token: realkubelet.ApprovedToken, CAHash: caHash(s.CA),
		Artifacts: artifactsName, Archive: "cni.tgz",
		Secret: fmt.Sprintf("planted%x", hash[3:7]), Files: map[string]string{},
	}
}

func caHash(ca *realkubelet.Authority) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(ca.Certificate.RawSubjectPublicKeyInfo))
}

// A node is a machine that has booted.
type node struct {
	*machine
	*realnode.Node
	booted time.Time
}

func (s *stage) boot(t *testing.T, m *machine) *node {
	t.Helper()
	script, err := template.ParseFiles("testdata/user-data.tmpl")
	must(t, err)
	var userData strings.Builder
	must(t, script.Execute(&userData, m))
	booted := s.Boot(t, realnode.Machine{Name: m.Name, UserData: userData.String(), Files: m.Files, Uptime: m.Uptime})
	return &node{m, booted, time.Now().Add(-m.Uptime)}
}

// claim makes a machine's claim, in a pool of its own so that nothing is inferred for it. Both have the machine's name.
func (s *stage) claim(t *testing.T, m *machine, vm azureemulator.VM) {
	t.Helper()
	pool := karpenter.NodePool(m.Name, karpenter.AKSNodeClass)
	must(t, s.Client.Create(t.Context(), pool))
	must(t, s.Launch(t.Context(), karpenter.NodeClaim(pool, m.Name), karpenter.Instance{ProviderID: s.Azure.Add(vm)}, nil))
}

// vm is the node as Azure sees it.
func (n *node) vm(ctx context.Context) azureemulator.VM {
	return azureemulator.VM{Name: n.Name, Created: n.booted, Agent: func(script []string) nodetree.Output {
		output, err := n.Run(ctx, script)
		if err != nil {
			return nodetree.Output{Stderr: err.Error(), ExitCode: 1}
		}
		return output
	}}
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), time.Second, awaitTimeout, true, func(context.Context) (bool, error) { return holds(), nil })
	if err != nil {
		t.Fatalf("waiting for %s: %v", what, err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
