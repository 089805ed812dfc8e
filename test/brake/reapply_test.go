package brake

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// commit writes a chart that holds hi as Git would, with a limit on CPUs. It returns the chart's folder and the manifest's path.
func (s *scenario) commit(cpus string) (chart, manifest string) {
	s.t.Helper()
	pool := s.newPool(s.hi, 100)
	pool.Annotations = map[string]string{v1alpha1.AnnotationAutoBrake: "true"}
	pool.Spec.Limits[corev1.ResourceCPU] = resource.MustParse(cpus)
	text, err := yaml.Marshal(map[string]any{"apiVersion": pool.APIVersion, "kind": pool.Kind, "metadata": pool.ObjectMeta, "spec": pool.Spec})
	chart = s.t.TempDir()
	manifest = filepath.Join(chart, "templates", "pool.yaml")
	must(s.t, errors.Join(err,
		os.Mkdir(filepath.Dir(manifest), 0o700), os.WriteFile(manifest, text, 0o600),
		os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("apiVersion: v2\nname: pools\nversion: 1.0.0\n"), 0o600),
	))
	return chart, manifest
}

// brakeFromGit has a tool create hi, and the controller brake it. It returns the held Node.
func (s *scenario) brakeFromGit(create func(chart, manifest string) (string, error)) string {
	s.t.Helper()
	_, err := create(s.commit("100"))
	must(s.t, err)
	s.awaitReady(s.hi)
	s.createPool(s.lo, 10)
	node := s.addNodes(1)[0]
	s.outlastJoins()
	s.breakPool()
	s.awaitBound(s.lo, s.addPods(3)...)
	s.wantHeld(node)
	return node
}

func TestAReapplyFromGitLeavesTheBrakeOn(t *testing.T) {
	t.Parallel()
	for name, tool := range map[string]func(s *scenario, chart, manifest string) (string, error){
		"client": func(s *scenario, _, manifest string) (string, error) {
			return s.Kubectl("apply", "--filename", manifest)
		},
		"server": func(s *scenario, _, manifest string) (string, error) {
			return s.Kubectl("apply", "--server-side", "--force-conflicts", "--field-manager=git", "--filename", manifest)
		},
		"helm": func(s *scenario, chart, _ string) (string, error) {
			return s.Helm("upgrade", "--install", s.name, chart)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := enabled.open(t, "git-"+name)
			apply := func(chart, manifest string) (string, error) { return tool(s, chart, manifest) }
			node := s.brakeFromGit(apply)

			_, err := apply(s.commit("200"))
			must(t, err)
			s.awaitBound(s.lo, s.addPods(1)...)
			s.wantHeld(node)
			s.wantNoEvents(v1alpha1.EventBrakeReleased)

			s.mendPool()
			s.await("the release", func() bool { return !s.limited() && !s.held(node) })
			if limits := s.kubectl("get", "nodepool", s.hi, "--output=jsonpath={.spec.limits}"); limits != `{"cpu":"200"}` {
				t.Errorf("the limits are %s, want only those in Git", limits)
			}
		})
	}
}

func TestAReplaceLosesTheBrakeUntilThreeMoreClaimsFail(t *testing.T) {
	t.Parallel()
	s := enabled.open(t, "replace")
	node := s.brakeFromGit(func(_, manifest string) (string, error) { return s.Kubectl("create", "--filename", manifest) })

	_, manifest := s.commit("100")
	s.kubectl("replace", "--filename", manifest)
	s.await("the hold to be undone", func() bool {
		return s.node(node).Annotations[heldKey] == "" && s.node(node).Annotations[karpv1.DoNotDisruptAnnotationKey] == ""
	})
	s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeReleased)
	s.never(quiet, "the controller braked again with no new failure", s.limited)

	s.awaitBound(s.lo, s.addPods(3)...)
	s.wantHeld(node)
}
