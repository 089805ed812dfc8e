package brake

import (
	"path/filepath"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/cluster"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/world"
)

// The parts share a cluster, which each leaves with no brake. The controller's process outlives its Deployment, as a pod does for a while.
func TestWithoutTheController(t *testing.T) {
	t.Parallel()
	s := (&site{brakeEnabled: true}).open(t, "gone")
	s.createPools()
	nodes := s.addNodes(1)
	before := s.settings(nodes...)
	root, err := cluster.Root()
	must(t, err)
	upgrade := []string{"upgrade", cluster.Release, filepath.Join(root, "charts", "nodeclaim-doctor"), "--reuse-values", "--set"}
	wantReleased := func(by string) {
		t.Helper()
		s.wantRestored(before)
		if state, left := s.pool().Annotations[stateKey]; left || len(s.claims(isCanary)) > 0 {
			t.Errorf("%s left the state %q or the canaries %q", by, state, s.claims(isCanary))
		}
	}

	s.autoBrake()
	s.awaitCanary("a canary", anyClaim)
	s.helmWithHook(append(upgrade, "brake.enabled=false")...)
	wantReleased("brake.enabled=false")
	s.outage()
	s.never(quiet, "a controller that has lost its role braked", s.limited)

	_, err = s.Helm(append(upgrade, "brake.enabled=true", "--namespace", world.Namespace)...)
	must(t, err)
	s.awaitBraked()
	must(t, s.crash(func() error {
		s.awaitBound(s.lo, s.addPods(1)...)
		s.wantHeld(nodes...)
		s.cli(0, "release", "nodepool/"+s.hi)
		s.wantRestored(before)
		s.cli(0, "brake", "nodepool/"+s.hi, "--discard-evidence")
		return nil
	}))

	s.wantHeld(nodes...)
	s.helmWithHook("uninstall", cluster.Release)
	wantReleased("the uninstall")
	s.mendPool()
	s.awaitBound(s.hi, s.addPods(1)...)
}

// helmWithHook runs helm. There is no kubelet, so while helm waits it runs the hook's arguments as the hook's ServiceAccount, and ends the Job.
func (s *scenario) helmWithHook(args ...string) {
	s.t.Helper()
	ended := make(chan error, 1)
	go func() {
		_, err := s.Helm(append(args, "--namespace", world.Namespace, "--timeout=2m")...)
		ended <- err
	}()
	var jobs batchv1.JobList
	s.await("the hook's Job", func() bool {
		must(s.t, s.Client.List(s.t.Context(), &jobs, client.InNamespace(world.Namespace)))
		return len(jobs.Items) > 0 || len(ended) > 0
	})
	if len(jobs.Items) == 0 {
		s.t.Fatalf("helm %s ran no hook, and ended with %v", args[0], <-ended)
	}
	job := &jobs.Items[0]
	pod := job.Spec.Template.Spec
	kubeconfig, err := s.ServiceAccountKubeconfig(job.Namespace, pod.ServiceAccountName)
	must(s.t, err)
	if output, err := s.command(s.t.Context(), kubeconfig, pod.Containers[0].Args...).CombinedOutput(); err != nil {
		s.t.Fatalf("the hook: %v\n%s", err, output)
	}

	now := metav1.Now()
	job.Status.StartTime, job.Status.CompletionTime = &now, &now
	job.Status.Conditions = []batchv1.JobCondition{
		{Type: batchv1.JobSuccessCriteriaMet, Status: corev1.ConditionTrue}, {Type: batchv1.JobComplete, Status: corev1.ConditionTrue},
	}
	must(s.t, s.Client.Status().Update(s.t.Context(), job))
	must(s.t, <-ended)
}
