// Package brake stops a NodePool's launches, and undoes that. The command line and the controller take the same steps.
// Every step can be repeated, so a run that was cut off is finished by running it again.
package brake

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// What the brake writes. Users type these too, so none may change.
const (
	// LimitKey names a resource that no instance type has. Each then has 0 of it, which exceeds a limit of -1.
	LimitKey = "nodeclaim-doctor.io/brake"
	// StateAnnotation holds a pool's State.
	StateAnnotation = "nodeclaim-doctor.io/brake-state"
	// HeldKey marks a Node whose do-not-disrupt annotation is ours. Its value is the pool's name.
	// It is written as an annotation, since AKS Automatic refuses labels on Nodes, and also read as a label.
	HeldKey = "nodeclaim-doctor.io/held"
	// CanaryLabel is a canary's label, and the key of its taint.
	CanaryLabel = "nodeclaim-doctor.io/canary"
	// FieldManager is not kubectl's, since Flux removes the fields of that one.
	FieldManager = client.FieldOwner("nodeclaim-doctor")
)

// Cluster is where the steps are taken. Reader must not read from a cache.
type Cluster struct {
	Reader client.Reader
	Writer client.Writer
}

// Pool is a NodePool as it was last read or written.
type Pool struct {
	*karpv1.NodePool
	cluster Cluster
}

// Pool reads a NodePool.
func (c Cluster) Pool(ctx context.Context, name string) (*Pool, error) {
	var pool karpv1.NodePool
	if err := c.Reader.Get(ctx, client.ObjectKey{Name: name}, &pool); err != nil {
		return nil, fmt.Errorf("reading NodePool %s: %w", name, err)
	}
	return &Pool{NodePool: &pool, cluster: c}, nil
}

// IsOn is whether a pool has the limit, whoever set it.
func IsOn(pool *karpv1.NodePool) bool {
	_, set := pool.Spec.Limits[LimitKey]
	return set
}

// LimitSetAt is when the API server saw the limit's manager last write, or zero.
func (p *Pool) LimitSetAt() time.Time {
	for _, entry := range p.ManagedFields {
		if entry.Time != nil && manages(entry, LimitKey) {
			return entry.Time.Time
		}
	}
	return time.Time{}
}

// manages is whether an entry owns a key of some map. Each key that is asked for occurs in only one.
func manages(entry metav1.ManagedFieldsEntry, key string) bool {
	return entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.Raw, []byte(`"f:`+key+`"`))
}

// patch changes the pool, and ends in a conflict if someone has changed its annotations or its limit since it was read.
func (p *Pool) patch(ctx context.Context, change func(*karpv1.NodePool), options ...client.PatchOption) error {
	overtaken := false
	// Karpenter writes a busy pool's status all the time, which is no reason to give up.
	return retryOn(func(err error) bool { return apierrors.IsConflict(err) && !overtaken }, func() error {
		next := p.DeepCopy()
		change(next)
		err := p.cluster.patch(ctx, next, p.NodePool, options...)
		if err == nil {
			p.NodePool = next
		} else if apierrors.IsConflict(err) {
			fresh, readErr := p.cluster.Pool(ctx, p.Name)
			if readErr != nil {
				return readErr
			}
			if overtaken = fresh.UID != p.UID || IsOn(fresh.NodePool) != IsOn(p.NodePool) || !maps.Equal(fresh.Annotations, p.Annotations); !overtaken {
				p.NodePool = fresh.NodePool
			}
		}
		return err
	})
}

// patch sends only what differs, and only if the object is still as it was.
func (c Cluster) patch(ctx context.Context, next, was client.Object, options ...client.PatchOption) error {
	return c.Writer.Patch(ctx, next, client.MergeFromWithOptions(was, client.MergeFromWithOptimisticLock{}), append(options, FieldManager)...)
}

// pageSize bounds our memory, since a whole Node or pod is tens of kilobytes.
const pageSize = 200

func eachPage[L any, P interface {
	*L
	client.ObjectList
}](ctx context.Context, reader client.Reader, selected []client.ListOption, visit func(P) error) error {
	for next := ""; ; {
		page := P(new(L))
		if err := reader.List(ctx, page, append(selected, client.Limit(pageSize), client.Continue(next))...); err != nil {
			return err
		}
		if err := visit(page); err != nil {
			return err
		}
		if next = page.GetContinue(); next == "" {
			return nil
		}
	}
}
