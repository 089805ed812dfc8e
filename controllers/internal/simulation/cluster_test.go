package simulation

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/selection"
	clienttesting "k8s.io/client-go/testing"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

var (
	errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("exceeded quota"))
	// errReplyLost, from a fault, lets the call take effect and then fail.
	errReplyLost = apierrors.NewTimeoutError("the reply was lost", 0)

	nodeClassKind = schema.GroupVersionKind{Group: "karpenter.azure.com", Version: "v1beta1", Kind: "AKSNodeClass"}
)

// apiFault is asked before each call that the controller makes to the API server. It may wait, or refuse.
type apiFault func(ctx context.Context, verb string, object runtime.Object) error

// cluster is an API server in memory, with the cache and the watches that a manager would have of it.
type cluster struct {
	*store
	// api is the server itself. Its writes reach the watches.
	api client.WithWatch

	fault apiFault
	// audit is told of each change that the controller makes to a claim, a pool or a Node, other than to its status.
	audit   func(verb string, c change)
	indexes map[string]client.IndexerFunc
}

func newCluster(scheme *runtime.Scheme) *cluster {
	scheme.AddKnownTypeWithName(nodeClassKind, &unstructured.Unstructured{})
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{nodeClassKind.GroupVersion()})
	mapper.Add(nodeClassKind, meta.RESTScopeRoot)
	// The plain tracker skips managed fields, which are slow and not needed.
	tracker := clienttesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder())
	c := &cluster{store: &store{ObjectTracker: tracker, stored: newObjects(&corev1.Pod{}), cached: newObjects()}}
	api := fake.NewClientBuilder().WithScheme(scheme).WithRESTMapper(mapper).WithObjectTracker(c.store).
		WithStatusSubresource(&karpv1.NodeClaim{}, &karpv1.NodePool{}).Build()
	c.api = &shortcutAPI{WithWatch: api, store: c.store, read: map[string]map[readKey]client.Object{}}
	return c
}

func (c *cluster) setFault(fault apiFault) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fault = fault
}

func (c *cluster) setAudit(audit func(verb string, c change)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.audit = audit
}

func (c *cluster) call(ctx context.Context, verb string, object runtime.Object, call func() error) error {
	// Simulated time stands still while anyone waits for a lock, so a lock that is held over this call hangs the test.
	time.Sleep(time.Millisecond)
	c.mu.Lock()
	fault := c.fault
	c.mu.Unlock()
	var refusal error
	if fault != nil {
		if refusal = fault(ctx, verb, object); refusal != nil && !errors.Is(refusal, errReplyLost) {
			return refusal
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := call(); err != nil {
		return err
	}
	return refusal
}

func (c *cluster) write(ctx context.Context, verb string, object client.Object, write func() error) error {
	return c.call(ctx, verb, object, func() error {
		was := c.current(object)
		err := write()
		c.mu.Lock()
		audit := c.audit
		c.mu.Unlock()
		if is := c.current(object); err == nil && audit != nil && is != was {
			audit(verb, change{was, is})
		}
		return err
	})
}

// connect returns what a new controller gets from its manager, and ends the watches of the one before.
func (c *cluster) connect() (client.Client, client.Reader, cache.Cache) {
	c.delivering.Lock()
	defer c.delivering.Unlock()
	c.handlers = map[reflect.Type][]toolscache.ResourceEventHandler{}
	c.indexes = map[string]client.IndexerFunc{}
	live := interceptor.NewClient(c.api, interceptor.Funcs{
		Get: func(ctx context.Context, api client.WithWatch, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
			return c.call(ctx, "get", into, func() error {
				if c.stored[reflect.TypeOf(into)] != nil {
					return c.get(c.stored, key, into)
				}
				return api.Get(ctx, key, into)
			})
		},
		List: func(ctx context.Context, api client.WithWatch, into client.ObjectList, options ...client.ListOption) error {
			return c.call(ctx, "list", into, func() error {
				if c.stored[itemType(into)] != nil {
					return c.list(c.stored, serverFields, into, options)
				}
				return api.List(ctx, into, options...)
			})
		},
		Create: func(ctx context.Context, api client.WithWatch, o client.Object, options ...client.CreateOption) error {
			return c.write(ctx, "create", o, func() error { return api.Create(ctx, o, options...) })
		},
		Update: func(ctx context.Context, api client.WithWatch, o client.Object, options ...client.UpdateOption) error {
			return c.write(ctx, "update", o, func() error { return api.Update(ctx, o, options...) })
		},
		Patch: func(ctx context.Context, api client.WithWatch, o client.Object, p client.Patch, options ...client.PatchOption) error {
			return c.write(ctx, "patch", o, func() error { return api.Patch(ctx, o, p, options...) })
		},
		Delete: func(ctx context.Context, api client.WithWatch, o client.Object, options ...client.DeleteOption) error {
			return c.write(ctx, "delete", o, func() error { return api.Delete(ctx, o, options...) })
		},
		SubResourcePatch: func(ctx context.Context, api client.Client, _ string, o client.Object, p client.Patch, _ ...client.SubResourcePatchOption) error {
			// Only a claim is patched by its metadata.
			if reply, isPartial := o.(*metav1.PartialObjectMetadata); isPartial {
				claim := &karpv1.NodeClaim{ObjectMeta: reply.ObjectMeta}
				defer func() { reply.ObjectMeta = claim.ObjectMeta }()
				o = claim
			}
			return c.call(ctx, "patch", o, func() error { return api.Status().Patch(ctx, o, p) })
		},
	})
	return interceptor.NewClient(live, interceptor.Funcs{Get: c.getCached, List: c.listCached}), live, watches{cluster: c}
}

func (c *cluster) getCached(ctx context.Context, live client.WithWatch, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if c.cached[reflect.TypeOf(into)] == nil {
		return live.Get(ctx, key, into)
	}
	// A change shows only once the handlers have had it, so that a test does not depend on which comes first.
	c.delivering.Lock()
	defer c.delivering.Unlock()
	return c.get(c.cached, key, into)
}

func (c *cluster) listCached(ctx context.Context, live client.WithWatch, into client.ObjectList, options ...client.ListOption) error {
	switch list := into.(type) {
	case *certificatesv1.CertificateSigningRequestList:
		return nil
	case *corev1.EventList:
		// A claim has at most one event of Karpenter's, whose name is the claim's UID.
		uid, _ := (&client.ListOptions{}).ApplyOptions(options).FieldSelector.RequiresExactMatch("involvedObject.uid")
		if event := (corev1.Event{}); c.get(c.cached, client.ObjectKey{Name: uid}, &event) == nil {
			list.Items = []corev1.Event{event}
		}
		return nil
	}
	if c.cached[itemType(into)] == nil {
		return live.List(ctx, into, options...)
	}
	return c.list(c.cached, c.indexes, into, options)
}

// serverFields are the field selectors that the API server knows.
var serverFields = map[string]client.IndexerFunc{
	"metadata.name":       func(o client.Object) []string { return []string{o.GetName()} },
	"reason":              func(o client.Object) []string { return []string{o.(*corev1.Event).Reason} },
	"involvedObject.kind": func(o client.Object) []string { return []string{o.(*corev1.Event).InvolvedObject.Kind} },
	"status.phase":        func(o client.Object) []string { return []string{string(o.(*corev1.Pod).Status.Phase)} },
	"spec.nodeName":       func(o client.Object) []string { return []string{o.(*corev1.Pod).Spec.NodeName} },
}

func itemType(list client.ObjectList) reflect.Type {
	return reflect.PointerTo(reflect.ValueOf(list).Elem().FieldByName("Items").Type().Elem())
}

func (c *cluster) get(from objects, key client.ObjectKey, into client.Object) error {
	c.mu.Lock()
	found := from[reflect.TypeOf(into)][storageKey(into, key)]
	c.mu.Unlock()
	if found == nil {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	copyInto(into, found)
	return nil
}

func (c *cluster) list(from objects, fields map[string]client.IndexerFunc, into client.ObjectList, options []client.ListOption) error {
	asked := (&client.ListOptions{}).ApplyOptions(options)
	var items []runtime.Object
	into.SetContinue("")
	for _, object := range c.sorted(from, itemType(into)) {
		if asked.Limit > 0 && len(items) == int(asked.Limit) {
			into.SetContinue(storageKeyOf(object))
			break
		}
		matches := storageKeyOf(object) >= asked.Continue && (asked.Namespace == "" || asked.Namespace == object.GetNamespace()) &&
			(asked.LabelSelector == nil || asked.LabelSelector.Matches(labels.Set(object.GetLabels())))
		if asked.FieldSelector != nil {
			for _, term := range asked.FieldSelector.Requirements() {
				matches = matches && slices.Contains(fields[term.Field](object), term.Value) == (term.Operator != selection.NotEquals)
			}
		}
		if matches {
			items = append(items, object.DeepCopyObject())
		}
	}
	return meta.SetList(into, items)
}

// watches is as much of a cache as controllers use.
type watches struct {
	cache.Cache
	cluster *cluster
}

func (watches) WaitForCacheSync(context.Context) bool { return true }

func (w watches) IndexField(_ context.Context, _ client.Object, field string, values client.IndexerFunc) error {
	w.cluster.indexes[field] = values
	return nil
}

func (w watches) GetInformer(_ context.Context, of client.Object, _ ...cache.InformerGetOption) (cache.Informer, error) {
	return informer{store: w.cluster.store, kind: reflect.TypeOf(of)}, nil
}

type informer struct {
	cache.Informer
	store *store
	kind  reflect.Type
}

func (informer) HasSynced() bool { return true }

func (i informer) AddEventHandlerWithOptions(
	handler toolscache.ResourceEventHandler, _ toolscache.HandlerOptions,
) (toolscache.ResourceEventHandlerRegistration, error) {
	i.store.delivering.Lock()
	defer i.store.delivering.Unlock()
	i.store.handlers[i.kind] = append(i.store.handlers[i.kind], handler)
	for _, object := range i.store.sorted(i.store.cached, i.kind) {
		handler.OnAdd(object, true)
	}
	return i, nil
}
