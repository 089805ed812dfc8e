package machine

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/yaml"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/jointime"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
)

const workerManifest = `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine,
metadata: {namespace: ns, name: %[1]s, uid: %[1]s, creationTimestamp: %[2]q, labels: {cluster.x-k8s.io/deployment-name: md}},
spec: {providerID: %[3]q, infrastructureRef: {kind: AzureMachine, name: %[1]s}},
status: {nodeRef: %[4]s, conditions: [{type: BootstrapConfigReady, status: "True", lastTransitionTime: %[2]q}]}}`

type management struct {
	*Source
	t *testing.T
}

func newManagement(t *testing.T) management {
	core, azure := schema.GroupVersion{Group: group, Version: "v1beta2"}, schema.GroupVersion{Group: infrastructureGroup, Version: "v1beta1"}
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{core, azure})
	for _, kind := range []schema.GroupVersionKind{core.WithKind("Machine"), core.WithKind("MachineDeployment"), azure.WithKind("AzureMachine")} {
		mapper.Add(kind, meta.RESTScopeNamespace)
	}
	api := fake.NewClientBuilder().WithRESTMapper(mapper).Build()
	source, err := NewSource(Options{Client: api, Cache: api, JoinTimes: jointime.NewLearner(metrics.New(prometheus.NewRegistry(), "test"))})
	m := management{source, t}
	m.must(err)
	return m
}

func (m management) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m management) put(manifest string, args ...any) *unstructured.Unstructured {
	var object unstructured.Unstructured
	m.must(yaml.Unmarshal(fmt.Appendf(nil, manifest, args...), &object))
	m.must(client.IgnoreNotFound(m.Client.Delete(m.t.Context(), &object)))
	m.must(m.Client.Create(m.t.Context(), &object))
	return &object
}

// boot takes a Machine from its creation to its node, and returns it as it was while it waited for that. One that was moved has its VM at once.
func (m management) boot(name string, moved bool, takes time.Duration) *subject.Subject {
	created := time.Now().UTC().Format(time.RFC3339)
	look := func() *subject.Subject {
		s, err := m.Get(m.t.Context(), client.ObjectKey{Namespace: "ns", Name: name})
		m.must(err)
		return s
	}
	if !moved {
		m.put(workerManifest, name, created, "", "null")
		time.Sleep(3 * time.Minute)
		look()
	}
	was := m.put(workerManifest, name, created, "azure:///vm", "null")
	waiting := look()
	time.Sleep(takes)
	is := m.put(workerManifest, name, created, "azure:///vm", "{name: node}")
	m.JoinTimes.Handler(m.ObserveJoin).Update(m.t.Context(), event.UpdateEvent{ObjectOld: was, ObjectNew: is}, nil)
	return waiting
}

func TestJoinTimesCountFromTheVMAndNotForMovedMachines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newManagement(t)
		for i := range 5 {
			m.boot(fmt.Sprint("moved-", i), true, 2*time.Second)
		}
		for i, want := range []time.Duration{2 * time.Minute, 2 * time.Minute, 2 * time.Minute, 73 * time.Second} {
			if s := m.boot(fmt.Sprint("new-", i), false, time.Minute); s.Due.Sub(s.Launched) != want {
				t.Errorf("Machine %d is stuck after %v, want %v", i, s.Due.Sub(s.Launched), want)
			}
		}
	})
}

func TestWhenAPoolIsDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newManagement(t)
		for name, object := range map[string]*unstructured.Unstructured{
			"md": m.put(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, metadata: {namespace: ns, name: md}}`),
			"cp": m.put(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine,
metadata: {namespace: ns, name: cp-0, ownerReferences: [{kind: KubeadmControlPlane, name: cp, controller: true}]}}`),
		} {
			before := m.PoolDeleted(t.Context(), "ns", name)
			m.must(m.Client.Delete(t.Context(), object))
			time.Sleep(6 * time.Minute)
			if after := m.PoolDeleted(t.Context(), "ns", name); before || !after {
				t.Errorf("%s counts as deleted: %v before, and %v after", name, before, after)
			}
		}
	})
}
