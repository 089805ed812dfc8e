package simulation

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/nodeclaim"
)

// objects are held by type and key. They are replaced, and never changed.
type objects map[reflect.Type]map[string]client.Object

// newObjects has room for the kinds that a manager watches, and for others.
func newObjects(others ...client.Object) objects {
	all := objects{}
	for _, kind := range append(others, &karpv1.NodeClaim{}, &karpv1.NodePool{}, &corev1.Node{}, &corev1.Event{}) {
		all[reflect.TypeOf(kind)] = map[string]client.Object{}
	}
	return all
}

// storageKey is an object's name, and namespace/name for a Pod.
func storageKey(like runtime.Object, key client.ObjectKey) string {
	if _, isPod := like.(*corev1.Pod); isPod && key.Namespace != "" {
		return key.String()
	}
	return key.Name
}

func storageKeyOf(object client.Object) string {
	return storageKey(object, client.ObjectKeyFromObject(object))
}

// change is a write to one object. was is nil when it creates, and is when it removes.
type change struct{ was, is client.Object }

func (c change) object() client.Object { return cmp.Or(c.is, c.was) }

func (all objects) apply(c change) {
	if ofKind := all[reflect.TypeOf(c.object())]; c.is == nil {
		delete(ofKind, storageKeyOf(c.was))
	} else {
		ofKind[storageKeyOf(c.is)] = c.is
	}
}

// store is the API server's storage. It sets the fields that a server sets, and feeds a manager's cache and watches.
type store struct {
	clienttesting.ObjectTracker

	// delivering keeps the handlers' calls in order. They may list from the cache, so it is not mu.
	delivering sync.Mutex
	handlers   map[reflect.Type][]toolscache.ResourceEventHandler

	mu             sync.Mutex
	stored, cached objects
	created        int
	// lag is how long a write takes to reach the cache.
	lag         time.Duration
	undelivered []change
}

func (s *store) Create(gvr schema.GroupVersionResource, o runtime.Object, namespace string, _ ...metav1.CreateOptions) error {
	object := o.(client.Object)
	s.mu.Lock()
	s.created++
	object.SetUID(cmp.Or(object.GetUID(), types.UID(fmt.Sprint("uid-", s.created))))
	s.mu.Unlock()
	object.SetCreationTimestamp(cmp.Or(object.GetCreationTimestamp(), metav1.Now().Rfc3339Copy()))
	object.SetGeneration(1)
	return s.record(change{is: object}, s.ObjectTracker.Create(gvr, object, namespace))
}

func (s *store) Update(gvr schema.GroupVersionResource, o runtime.Object, namespace string, _ ...metav1.UpdateOptions) error {
	object := o.(client.Object)
	was := s.current(object)
	if pool, ok := was.(*karpv1.NodePool); ok {
		if object.SetGeneration(pool.Generation); !equality.Semantic.DeepEqual(pool.Spec, object.(*karpv1.NodePool).Spec) {
			object.SetGeneration(pool.Generation + 1)
		}
	}
	return s.record(change{was, object}, s.ObjectTracker.Update(gvr, object, namespace))
}

// Patch is given the object as patched.
func (s *store) Patch(gvr schema.GroupVersionResource, o runtime.Object, namespace string, _ ...metav1.PatchOptions) error {
	return s.Update(gvr, o, namespace)
}

func (s *store) Delete(gvr schema.GroupVersionResource, namespace, name string, _ ...metav1.DeleteOptions) error {
	was, err := s.Get(gvr, namespace, name)
	if err != nil {
		return err
	}
	return s.record(change{was: was.(client.Object)}, s.ObjectTracker.Delete(gvr, namespace, name))
}

func (s *store) record(c change, failed error) error {
	s.mu.Lock()
	if failed != nil || s.stored[reflect.TypeOf(c.object())] == nil {
		s.mu.Unlock()
		return failed
	}
	if c.is != nil {
		c.is = c.is.DeepCopyObject().(client.Object)
	}
	if s.stored.apply(c); s.cached[reflect.TypeOf(c.object())] == nil {
		s.mu.Unlock()
		return nil
	}
	s.undelivered = append(s.undelivered, c)
	lag := s.lag
	s.mu.Unlock()
	if lag > 0 {
		time.AfterFunc(lag, s.deliver)
	} else {
		s.deliver()
	}
	return nil
}

// deliver takes the oldest change to the cache and the watches.
func (s *store) deliver() {
	s.delivering.Lock()
	defer s.delivering.Unlock()
	s.mu.Lock()
	c := s.undelivered[0]
	s.undelivered = s.undelivered[1:]
	if event, ok := c.object().(*corev1.Event); ok && event.InvolvedObject.Kind != "NodeClaim" {
		s.mu.Unlock()
		return
	}
	kind := reflect.TypeOf(c.object())
	if c.was = s.cached[kind][c.object().GetName()]; c.is != nil {
		c.is = c.is.DeepCopyObject().(client.Object)
		nodeclaim.Slim(c.is)
	}
	s.cached.apply(c)
	s.mu.Unlock()
	for _, handler := range s.handlers[kind] {
		switch {
		case c.is == nil:
			handler.OnDelete(c.was)
		case c.was == nil:
			handler.OnAdd(c.is, false)
		default:
			handler.OnUpdate(c.was, c.is)
		}
	}
}

// current is what is stored under an object's name, or nil. It must not be changed.
func (s *store) current(like client.Object) client.Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stored[reflect.TypeOf(like)][storageKeyOf(like)]
}

// sorted lists a kind by key. The objects must not be changed.
func (s *store) sorted(in objects, kind reflect.Type) []client.Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(in[kind]), func(a, b client.Object) int { return cmp.Compare(storageKeyOf(a), storageKeyOf(b)) })
}

// pointer is a *T that is an object.
type pointer[T any] interface {
	*T
	client.Object
}

// named is the stored object of a kind and storage key, or nil. It must not be changed.
func named[T any, P pointer[T]](r *rig, name string) P {
	like := P(new(T))
	like.SetName(name)
	found, _ := r.current(like).(P)
	return found
}

// all are the stored objects of a kind. They must not be changed.
func all[T any, P pointer[T]](r *rig) (found []P) {
	for _, object := range r.sorted(r.stored, reflect.TypeFor[P]()) {
		found = append(found, object.(P))
	}
	return found
}

// edit changes a stored object, other than its status.
func edit[T any, P pointer[T]](r *rig, name string, change func(P)) {
	object := named[T, P](r, name).DeepCopyObject().(P)
	change(object)
	r.must(r.api.Update(r.t.Context(), object))
}
