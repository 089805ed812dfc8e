package brake

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/cluster"
)

// command is the binary with a kubeconfig and no other setting. It is killed when the context ends.
func (s *scenario) command(ctx context.Context, kubeconfig string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, binary, args...)
	command.Env = []string{"KUBECONFIG=" + kubeconfig, "HOME=" + s.t.TempDir()}
	return command
}

// cli runs the binary with the rights that the docs ask for, checks its exit code, and returns what it printed.
func (s *scenario) cli(wantCode int, args ...string) string {
	s.t.Helper()
	command := s.command(s.t.Context(), s.cliProxy.Kubeconfig, args...)
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != wantCode {
		s.t.Fatalf("nodeclaim-doctor %s ended with %v, want the code %d:\n%s", args, err, wantCode, output)
	}
	return string(output)
}

func (s *scenario) kubectl(args ...string) string {
	s.t.Helper()
	output, err := s.Kubectl(args...)
	must(s.t, err)
	return output
}

// runDocs runs, on hi, the shell block that follows a line of docs/brake.md.
func (s *scenario) runDocs(lead string) string {
	s.t.Helper()
	root, rootErr := cluster.Root()
	kubectl, toolErr := cluster.Tool("kubectl")
	page, readErr := os.ReadFile(filepath.Join(root, "docs", "brake.md"))
	must(s.t, errors.Join(rootErr, toolErr, readErr))
	_, rest, found := strings.Cut(string(page), lead+"\n\n```sh\nPOOL=NAME\n")
	if !found {
		s.t.Fatalf("docs/brake.md has no block after %q", lead)
	}
	script, _, _ := strings.Cut(rest, "```")
	command := exec.CommandContext(s.t.Context(), "sh", "-ec", script)
	command.Env = []string{
		"POOL=" + s.hi, "KUBECONFIG=" + s.cliProxy.Kubeconfig, "HOME=" + s.t.TempDir(),
		"PATH=" + filepath.Dir(kubectl) + string(filepath.ListSeparator) + os.Getenv("PATH"),
	}
	output, err := command.CombinedOutput()
	if err != nil {
		s.t.Fatalf("the block after %q: %v\n%s", lead, err, output)
	}
	return string(output)
}

func TestBrakeAndReleaseByHand(t *testing.T) {
	s := byDefault.scenario(t, "command")
	nodes := s.addNodes(3)
	s.kubectl("annotate", "node", nodes[2], karpv1.DoNotDisruptAnnotationKey+"=true")
	before := s.settings(nodes...)
	pods := s.outage()
	stuck, pool := s.stuck(), "nodepool/"+s.hi

	wantMentions(t, s.cli(0, "brake", pool, "--dry-run"), slices.Concat(nodes[:2], stuck, []string{"can go to NodePool " + s.lo + "."})...)
	s.wantRestored(before)
	if s.steps() > 0 || len(s.stuck()) != len(stuck) {
		t.Fatal("brake --dry-run stored something")
	}

	wantMentions(t, s.cli(0, "brake", pool), slices.Concat(nodes[:2], stuck)...)
	s.wantHeld(nodes[:2]...)
	s.awaitBound(s.lo, pods...)
	s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeApplied)
	s.await("the metric", func() bool { return s.metric("brake_applied_timestamp_seconds", `by="hand"`) })
	braked := s.settings(nodes...)
	wantMentions(t, s.cli(0, "brake", pool), "braked already")
	wantMentions(t, s.cli(0, "release", pool, "--dry-run"), nodes[:2]...)
	s.wantRestored(braked)

	for range 2 {
		s.cli(0, "release", pool)
		s.wantRestored(before)
	}
	s.awaitNoState()
	s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeReleased)
}

func TestAPoolWithNoLimitsHasNoneAfterTheRelease(t *testing.T) {
	s := byDefault.scenario(t, "unlimited", func(pool *karpv1.NodePool) { pool.Spec.Limits = nil })
	s.cli(0, "brake", "nodepool/"+s.hi)
	s.awaitBound(s.lo, s.addPods(1)...)
	s.cli(0, "release", "nodepool/"+s.hi)
	if limits := s.kubectl("get", "nodepool", s.hi, "--output=jsonpath={.spec.limits}"); limits != "" {
		t.Errorf("the pool is left with the limits %s", limits)
	}
}

func TestAClaimWhoseEvidenceIsNotKeptGoesOnlyOnRequest(t *testing.T) {
	s := byDefault.scenario(t, "unkept", func(pool *karpv1.NodePool) { pool.Annotations = map[string]string{v1alpha1.AnnotationIgnore: "true"} })
	pod := s.strand(1)[0]
	claim := s.stuck()[0]
	s.optIn()
	// The controller leaves an ignored pool alone, whatever else it asks for.
	wantMentions(t, s.cli(0, "brake", "nodepool/"+s.hi), claim, "--discard-evidence", "stays on until you run")
	if !s.exists(claim) {
		t.Fatal("the claim was deleted with its evidence")
	}
	s.cli(0, "brake", "nodepool/"+s.hi, "--discard-evidence")
	s.awaitBound(s.lo, pod)
}

func TestTheKubectlOfTheDocs(t *testing.T) {
	s := byDefault.scenario(t, "docs")
	nodes := s.addNodes(2)
	s.kubectl("annotate", "node", nodes[1], karpv1.DoNotDisruptAnnotationKey+"=true")
	before := s.settings(nodes...)
	pod := s.strand(1)[0]
	claim := s.stuck()[0]

	wantMentions(t, s.runDocs("To brake:"), claim)
	s.wantHeld(nodes[0])
	s.deleteClaim(claim)
	s.awaitBound(s.lo, pod)
	s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeApplied)
	s.runDocs("To release:")
	s.wantRestored(before)

	// Each way undoes the other.
	s.runDocs("To brake:")
	s.cli(0, "release", "nodepool/"+s.hi)
	s.wantRestored(before)
	s.cli(0, "brake", "nodepool/"+s.hi)
	s.runDocs("To release:")
	s.wantRestored(before)
}

func TestAHoldThatIsMarkedWithALabelIsReleased(t *testing.T) {
	s := byDefault.scenario(t, "labelled")
	node := s.addNodes(1)[0]
	before := s.settings(node)
	hold := []string{"patch", "node", node, "--type=merge", "--field-manager=nodeclaim-doctor", "--patch",
		`{"metadata":{"labels":{"` + heldKey + `":"` + s.hi + `"},"annotations":{"karpenter.sh/do-not-disrupt":"true"}}}`}
	if _, err := s.Kubectl(append(hold, "--kubeconfig", s.cliProxy.Kubeconfig)...); err == nil {
		t.Fatal("the cluster does not refuse a label as AKS Automatic does")
	} else {
		wantMentions(t, err.Error(), "labelling individual nodes")
	}
	s.kubectl(hold...)
	s.setLimit()
	s.cli(0, "release", "nodepool/"+s.hi, "--kubeconfig", s.Kubeconfig)
	s.wantRestored(before)
}

func TestBadUsageNamesItsCauseAndChangesNothing(t *testing.T) {
	s := byDefault.scenario(t, "usage")
	for _, bad := range []struct {
		code    int
		mention string
		args    []string
	}{
		{2, "use nodepool/NAME", []string{"brake", s.hi}},
		{2, "use nodepool/NAME", []string{"brake", "nodeclaim/" + s.hi}},
		{2, "use nodepool/NAME", []string{"brake", "nodepool/"}},
		{2, "1 arg", []string{"brake", "nodepool/" + s.hi, "nodepool/" + s.lo}},
		{2, "either", []string{"release"}},
		{2, "either", []string{"release", "--all", "nodepool/" + s.hi}},
		{1, "not found", []string{"brake", "nodepool/missing"}},
		{1, "not found", []string{"release", "nodepool/missing"}},
		{1, "cannot be braked", []string{"brake", "nodepool/" + s.hi, "--kubeconfig", s.DoctorKubeconfig()}},
	} {
		wantMentions(t, s.cli(bad.code, bad.args...), bad.mention)
	}
	if s.steps() > 0 || s.limited() {
		t.Error("the pool was changed")
	}
	// This is how `kubectl get -o name` prints it.
	s.cli(0, "brake", "nodepool.karpenter.sh/"+s.hi)
}
