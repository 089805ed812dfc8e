package fleet

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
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
	config.Timeout, config.QPS = patience, -1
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

// verdicts sums up the first verdict of each claim.
type verdicts struct {
	right         int
	inferred      []string
	firstInferred time.Time
	last          time.Time
}

// arrival is one line of a watch.
type arrival struct {
	text []byte
	at   time.Time
}

// arrivals passes on the lines that hold a verdict once there are so many, since decoding them takes from the cores that are measured.
func arrivals(changes io.Reader, atLeast int) <-chan arrival {
	lines, enough := make(chan arrival, 3*atLeast), make(chan struct{})
	release := sync.OnceFunc(func() { close(enough) })
	go func() {
		defer close(lines)
		defer release()
		for scanner := bufio.NewScanner(changes); scanner.Scan(); {
			// The API server writes the keys in order.
			if text := scanner.Bytes(); bytes.Contains(text, []byte(`"type":"Diagnosed"`)) && !bytes.Contains(text, []byte(`"Unknown","type":"Diagnosed"`)) {
				lines <- arrival{bytes.Clone(text), time.Now()}
			}
			if len(lines) >= atLeast {
				release()
			}
		}
	}()
	<-enough
	return lines
}

func awaitVerdicts(b *testing.B, changes io.Reader, want map[string]v1alpha1.Reason) (got verdicts) {
	for lines := arrivals(changes, len(want)); len(want) > 0; {
		var change struct {
			Object struct {
				Metadata struct {
					Name string `json:"name"`
				} `json:"metadata"`
				Status struct {
					Conditions []metav1.Condition `json:"conditions"`
				} `json:"status"`
			} `json:"object"`
		}
		line := <-lines
		if err := json.Unmarshal(line.text, &change); err != nil {
			b.Fatalf("the watch ended while %d claims had no verdict: %v", len(want), err)
		}
		name := change.Object.Metadata.Name
		verdict := meta.FindStatusCondition(change.Object.Status.Conditions, v1alpha1.ConditionDiagnosed)
		reason, awaited := want[name]
		if !awaited || verdict == nil || verdict.Status == metav1.ConditionUnknown {
			continue
		}
		if verdict.Status == metav1.ConditionTrue && verdict.Reason == string(reason) {
			got.right++
		} else {
			b.Errorf("%s is %s, want %s", name, verdict.Reason, reason)
		}
		if strings.HasPrefix(verdict.Message, "Inferred from") {
			got.inferred, got.firstInferred = append(got.inferred, name), cmp.Or(got.firstInferred, line.at)
		}
		delete(want, name)
		got.last = line.at
	}
	return got
}

// awaitCounted returns when the stored Diagnoses count each stuck object under a right cause.
func awaitCounted(ctx context.Context, w *world.World, stuck int) (time.Time, error) {
	time.Sleep(commandTime)
	err := world.Await(ctx, "Diagnoses that count all stuck objects", func() (bool, error) {
		var records v1alpha1.DiagnosisList
		err := w.Client.List(ctx, &records)
		left := stuck
		for _, record := range records.Items {
			if slices.ContainsFunc(causes, func(c cause) bool { return c.reason == record.Spec.Reason }) {
				left -= int(record.Status.Claims)
			}
		}
		if left != 0 {
			// A list takes from the cores that are measured.
			time.Sleep(time.Second)
		}
		return left == 0, err
	})
	return time.Now(), err
}

// awaitEvents waits for the Normal events that come after the verdicts. The Warning of a fault that may heal comes minutes later.
func awaitEvents(b *testing.B, w *world.World, names []string) {
	must(b, world.Await(b.Context(), "an event on each claim whose cause was inferred", func() (bool, error) {
		var events metav1.PartialObjectMetadataList
		events.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("EventList"))
		if err := w.Client.List(b.Context(), &events, client.InNamespace(metav1.NamespaceDefault)); err != nil {
			return false, err
		}
		told := map[string]bool{}
		for _, event := range events.Items {
			name, _, _ := strings.Cut(event.Name, ".")
			told[name] = true
		}
		if names = slices.DeleteFunc(names, func(name string) bool { return told[name] }); len(names) > 0 {
			// A list costs more than the writes that it waits for.
			time.Sleep(2 * time.Second)
		}
		return len(names) == 0, nil
	}))
}
