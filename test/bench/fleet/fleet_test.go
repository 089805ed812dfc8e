// Package fleet measures the controller in a mass outage, on the real API server.
package fleet

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/azureemulator"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/cluster"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/karpenter"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/world"
)

const (
	commandTime = 20 * time.Second
	stuckAfter  = 2 * time.Minute
	// startTime is what the controller is given to start in an empty cluster.
	startTime = 10 * time.Second
	writers   = 8
)

var (
	nodeClaimList = schema.GroupVersionResource{Group: "karpenter.sh", Version: "v1", Resource: "nodeclaims"}
	machineList   = schema.GroupVersionResource{Group: "cluster.x-k8s.io", Version: "v1beta2", Resource: "machines"}
)

// cause is how the nodes of one cohort are broken.
type cause struct {
	node   func() nodetree.Node
	reason v1alpha1.Reason
}

var causes = []cause{
	{nodetree.TwoRemovedFlags, v1alpha1.ReasonKubeletFlagUnknown},
	{nodetree.ProvisioningFailed, v1alpha1.ReasonOutboundConnectivityFailed},
	{nodetree.APIServerUnreachable, v1alpha1.ReasonAPIServerUnreachable},
	{nodetree.KubeadmJoinFailed, v1alpha1.ReasonBootstrapScriptFailed},
	{nodetree.TwoRemovedFlags, v1alpha1.ReasonKubeletFlagUnknown},
}

// BenchmarkOutage has many claims or Machines become due in the same second. The controller runs with the chart's defaults, but for a fixed wait.
func BenchmarkOutage(b *testing.B) {
	binary, err := world.Build(b.Context(), b.TempDir())
	must(b, err)
	// A real control plane has cores of its own. This one takes less of ours if it collects garbage less often. The controller does not inherit it.
	b.Setenv("GOGC", "300")
	for _, size := range []struct{ claims, stuck int }{{1, 1}, {500, 100}, {5000, 1000}, {20000, 10000}} {
		b.Run(fmt.Sprintf("claims=%d", size.claims), func(b *testing.B) {
			for b.Loop() {
				measureClaims(b, binary, size.claims, size.stuck)
			}
		})
	}
	b.Run("machines=2000", func(b *testing.B) {
		for b.Loop() {
			measureMachines(b, binary, 2000, 400)
		}
	})
}

func measureClaims(b *testing.B, binary string, claims, stuck int) {
	ctx := b.Context()
	// A new API server's heap would grow all through the measurement, and a virtual machine pays dearly for memory at its first use.
	// One of a fixed size has been used up by the set-up, as that of a cluster which has run for a while.
	heap := []string{"GOGC=off", fmt.Sprintf("GOMEMLIMIT=%dMiB", 1024+claims*2/3)}
	w, err := world.Start(world.Options{Binary: binary, Idle: true, Cluster: cluster.Options{APIServerEnv: heap}})
	must(b, err)
	defer func() { must(b, w.Stop()) }()
	must(b, w.Apply(world.AKSNodeClass("1.35.0")))

	var pools []*karpv1.NodePool
	trees := brokenNodes(b, w)
	for i := range causes {
		pool := karpenter.NodePool(fmt.Sprint("pool-", i), karpenter.AKSNodeClass)
		must(b, w.Client.Create(ctx, pool))
		pools = append(pools, pool)
	}
	began := time.Now()
	inParallel(b, claims-stuck, func(i int) error { return addHealthy(ctx, w.Client, pools[i%len(pools)], i) })
	made := make([]*karpv1.NodeClaim, stuck)
	inParallel(b, stuck, func(i int) error {
		made[i] = newClaim(pools[i%len(pools)], stuckName(i), i)
		return w.Client.Create(ctx, made[i])
	})

	// The stuck claims are stamped so that they fall due once all are launched and the controller has started.
	perWrite := time.Since(began) / time.Duration(3*(claims-stuck)+stuck)
	due := time.Now().Add(startTime + time.Duration(stuck+claims/2)*perWrite*5/4).Truncate(time.Second)
	inParallel(b, stuck, func(i int) error {
		providerID := w.Azure.Add(azureemulator.VM{Name: stuckName(i), Node: trees[i%len(trees)]})
		return launch(ctx, w.Client, made[i], providerID, "", due.Add(-stuckAfter))
	})
	took := measure(b, w, nodeClaimList, stuck, due)
	floor := commandTime + bareWrites(b, w, stuck)
	b.ReportMetric(floor.Seconds(), "s-floor")
	b.ReportMetric(took.Seconds()/floor.Seconds(), "x-floor")
}

func measureMachines(b *testing.B, binary string, machines, stuck int) {
	ctx := b.Context()
	w, err := world.Start(world.Options{Binary: binary, ClusterAPI: machineList.Version})
	must(b, err)
	defer func() { must(b, w.Stop()) }()
	trees := brokenNodes(b, w)
	for i := range causes {
		must(b, w.ApplyGroup(world.MachineGroup{Name: deploymentName(i), Version: "v1.35.0"}))
	}
	inParallel(b, machines-stuck, func(i int) error {
		name := fmt.Sprint("healthy-", i)
		return addMachine(ctx, w.Client, name, i, azureemulator.VM{Name: name}.ProviderID(), time.Now(), true)
	})
	// A Machine's wait cannot begin before its creation, so all begin once the last is written.
	began := time.Now().Add(time.Duration(stuck) * 100 * time.Millisecond).Truncate(time.Second)
	inParallel(b, stuck, func(i int) error {
		vm := azureemulator.VM{Name: stuckName(i), Node: trees[i%len(trees)], Tags: azureemulator.ClusterAPITags(world.WorkloadCluster)}
		return addMachine(ctx, w.Client, vm.Name, i, w.Azure.Add(vm), began, false)
	})
	measure(b, w, machineList, stuck, began.Add(stuckAfter))
}

func brokenNodes(b *testing.B, w *world.World) (trees []*nodetree.Tree) {
	for _, cause := range causes {
		tree, err := w.Tree(cause.node())
		must(b, err)
		trees = append(trees, tree)
	}
	return trees
}

// measure starts the controller, and reports what it takes to give each stuck object its verdict. It returns the time.
func measure(b *testing.B, w *world.World, list schema.GroupVersionResource, stuck int, due time.Time) time.Duration {
	want := map[string]v1alpha1.Reason{}
	for i := range stuck {
		want[stuckName(i)] = causes[i%len(causes)].reason
	}
	w.Azure.SetCommandDuration(commandTime)
	changes := watchAll(b, w, list)
	defer changes.Close()
	// Left to itself, the controller would learn the wait from the healthy objects, and when the others fall due would not be known.
	doctor, err := w.StartDoctor(b.Context(), "--stuck-after="+stuckAfter.String())
	must(b, err)
	defer doctor.Kill()
	collectGarbage(b, w)
	if late := time.Since(due); late > 0 {
		b.Logf("the controller was ready %v after the claims fell due, which counts against it", late)
	}

	time.Sleep(time.Until(due))
	before := readUsage(b, w, doctor)

	var counting errgroup.Group
	var counted time.Time
	counting.Go(func() (err error) {
		counted, err = awaitCounted(b.Context(), w, stuck)
		return err
	})
	got := awaitVerdicts(b, changes, want)
	took := got.last.Sub(due)
	must(b, counting.Wait())
	used := readUsage(b, w, doctor)
	b.ReportMetric(used.controller-before.controller, "controller-cpu-s")
	b.ReportMetric(used.apiServer-before.apiServer, "apiserver-cpu-s")
	if len(got.inferred) > 0 {
		awaitEvents(b, w, got.inferred)
		b.ReportMetric(got.firstInferred.Sub(due).Seconds(), "s-to-first-inferred")
		b.ReportMetric(time.Since(due).Seconds(), "s-to-last-event")
	}
	healthyCalls := 0
	for _, request := range w.Azure.Requests() {
		if strings.HasPrefix(request.Machine, "healthy-") {
			healthyCalls++
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(got.right), "right")
	b.ReportMetric(took.Seconds(), "s-to-last-verdict")
	b.ReportMetric(counted.Sub(due).Seconds(), "s-to-all-counted")
	b.ReportMetric(float64(w.Azure.Commands("")), "commands")
	b.ReportMetric(float64(healthyCalls), "healthy-calls")
	if peak, known := peakMiB(doctor.PID()); known {
		b.ReportMetric(peak, "peak-MiB")
		text, err := w.Kubectl("get", "deployment", cluster.Release, "--namespace", world.Namespace, "--output=jsonpath={..limits.memory}")
		must(b, err)
		if limit := resource.MustParse(text); peak > float64(limit.Value()>>20) {
			b.Errorf("it took %.0f MiB, and the chart's limit is %s", peak, text)
		}
	}
	return took
}

func inParallel(b *testing.B, n int, do func(i int) error) {
	var group errgroup.Group
	group.SetLimit(writers)
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	must(b, group.Wait())
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
