package fleet

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/world"
)

// patience is the longest wait for the verdicts, from the start of the watch.
const patience = 15 * time.Minute

func api(b *testing.B, w *world.World) rest.Interface {
	config := rest.CopyConfig(w.Config)
	config.Timeout = patience
	c, err := discovery.NewDiscoveryClientForConfig(config)
	must(b, err)
	return c.RESTClient()
}

// watchAll streams every change from now on. It is left undecoded, since the benchmark shares the cores that it measures.
func watchAll(b *testing.B, w *world.World, of schema.GroupVersionResource) io.ReadCloser {
	request := func() *rest.Request { return api(b, w).Get().AbsPath("/apis", of.Group, of.Version, of.Resource) }
	page, err := request().Param("limit", "1").DoRaw(b.Context())
	must(b, err)
	var list metav1.List
	must(b, json.Unmarshal(page, &list))
	changes, err := request().Param("watch", "true").Param("resourceVersion", list.ResourceVersion).Stream(b.Context())
	must(b, err)
	return changes
}

// awaitVerdicts waits for each claim's first verdict, and counts the right ones. first is when one was first inferred, or zero.
func awaitVerdicts(b *testing.B, changes io.Reader, want map[string]v1alpha1.Reason) (right int, first time.Time) {
	for decoder := json.NewDecoder(changes); len(want) > 0; {
		var change struct {
			Type   watch.EventType `json:"type"`
			Object struct {
				Metadata struct {
					Name string `json:"name"`
				} `json:"metadata"`
				Status struct {
					Conditions []metav1.Condition `json:"conditions"`
				} `json:"status"`
			} `json:"object"`
		}
		if err := decoder.Decode(&change); err != nil || change.Type == watch.Error {
			b.Fatalf("the watch ended while %d claims had no verdict: %v", len(want), err)
		}
		name := change.Object.Metadata.Name
		verdict := meta.FindStatusCondition(change.Object.Status.Conditions, v1alpha1.ConditionDiagnosed)
		reason, awaited := want[name]
		if !awaited || verdict == nil || verdict.Status == metav1.ConditionUnknown {
			continue
		}
		if verdict.Status == metav1.ConditionTrue && verdict.Reason == string(reason) {
			right++
		} else {
			b.Errorf("%s is %s, want %s", name, verdict.Reason, reason)
		}
		if first.IsZero() && strings.HasPrefix(verdict.Message, "Inferred from") {
			first = time.Now()
		}
		delete(want, name)
	}
	return right, first
}

// awaitEvents waits until each stuck object has an event. Most are Normal ones, which come after the verdicts.
func awaitEvents(b *testing.B, w *world.World, stuck int) {
	must(b, world.Await(b.Context(), "an event on each stuck object", func() (bool, error) {
		var events metav1.PartialObjectMetadataList
		events.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("EventList"))
		if err := w.Client.List(b.Context(), &events, client.InNamespace(metav1.NamespaceDefault)); err != nil {
			return false, err
		}
		told := map[string]bool{}
		for _, event := range events.Items {
			if name, _, _ := strings.Cut(event.Name, "."); strings.HasPrefix(name, "stuck-") {
				told[name] = true
			}
		}
		if len(told) < stuck {
			// A list costs more than the writes that it waits for.
			time.Sleep(2 * time.Second)
		}
		return len(told) == stuck, nil
	}))
}
