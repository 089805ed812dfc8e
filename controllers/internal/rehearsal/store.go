package rehearsal

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	storeName  = "nodeclaim-doctor-rehearsals"
	resultsKey = "rehearsals.json"
	begunKey   = "requests"

	// The most results and requests that are kept. Together they fill less than half of a ConfigMap.
	mostResults  = 20
	mostRequests = 10000
)

// request is one annotation that asks for a rehearsal.
type request struct {
	annotation, name string
}

// id goes by the pool's name. So a request does not run again when its object is made anew, nor for each member that is given it.
func (r request) id(pool v1alpha1.Owner) string {
	sum := sha256.Sum256([]byte(subject.OwnerKey(pool) + " " + r.annotation + " " + r.name))
	return fmt.Sprintf("%x", sum[:8])
}

// store is the ConfigMap of rehearsals, as it was read. Its lists have the latest first.
type store struct {
	meta    metav1.ObjectMeta
	results []v1alpha1.Rehearsal
	// begun holds the IDs of requests.
	begun []string
}

// load must not be given a cache. A ConfigMap that does not exist is an empty store.
func load(ctx context.Context, reader client.Reader, namespace string) (*store, error) {
	stored := corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: storeName}}
	if err := reader.Get(ctx, client.ObjectKeyFromObject(&stored), &stored); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading ConfigMap %s/%s: %w", namespace, storeName, err)
	}
	s := &store{meta: stored.ObjectMeta, begun: strings.Fields(stored.Data[begunKey])}
	if text := stored.Data[resultsKey]; text != "" {
		if err := json.Unmarshal([]byte(text), &s.results); err != nil {
			logf.FromContext(ctx).Error(err, "dropping the results of earlier rehearsals", "configMap", storeName)
			s.results = nil
		}
	}
	// An earlier release may have let a secret through, and every save writes all results again.
	for i := range s.results {
		result := &s.results[i]
		result.Message = evidence.Redact(result.Message)
		for j := range result.Steps {
			result.Steps[j].Message = evidence.Redact(result.Steps[j].Message)
		}
	}
	return s, nil
}

// save fails if another write came first.
func (s *store) save(ctx context.Context, writer client.Writer) error {
	text, err := json.MarshalIndent(s.results[:min(len(s.results), mostResults)], "", "  ")
	if err != nil {
		return err
	}
	stored := &corev1.ConfigMap{ObjectMeta: s.meta, Data: map[string]string{
		resultsKey: string(text), begunKey: strings.Join(s.begun[:min(len(s.begun), mostRequests)], " "),
	}}
	if s.meta.ResourceVersion == "" {
		err = writer.Create(ctx, stored)
	} else {
		err = writer.Update(ctx, stored)
	}
	if err != nil {
		return fmt.Errorf("writing ConfigMap %s/%s: %w", s.meta.Namespace, storeName, err)
	}
	s.meta = stored.ObjectMeta
	return nil
}

func (s *store) hasBegun(id string) bool { return slices.Contains(s.begun, id) }

// find is the latest result of a request on an object, or nil.
func (s *store) find(on v1alpha1.Owner, name string) *v1alpha1.Rehearsal {
	for i, result := range s.results {
		if result.Request == name && subject.OwnerKey(result.Target) == subject.OwnerKey(on) {
			return &s.results[i]
		}
	}
	return nil
}
