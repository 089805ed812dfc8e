package simulation

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"strconv"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// shortcutAPI is the fake client, but for its commonest calls. For those it makes fewer round trips through JSON, to the same effect.
type shortcutAPI struct {
	client.WithWatch
	store *store

	// mu keeps a write from coming between another call's read and its effect.
	mu sync.Mutex
	// read holds what Get has decoded, until the next write of that name.
	read map[string]map[readKey]client.Object
}

type readKey struct {
	goType          reflect.Type
	kind, namespace string
}

func (s *shortcutAPI) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	as := readKey{reflect.TypeOf(into), into.GetObjectKind().GroupVersionKind().Kind, key.Namespace}
	if known := s.read[key.Name][as]; known != nil {
		copyInto(into, known)
		return nil
	}
	if err := s.WithWatch.Get(ctx, key, into, options...); err != nil {
		return err
	}
	if s.read[key.Name] == nil {
		s.read[key.Name] = map[readKey]client.Object{}
	}
	s.read[key.Name][as] = into.DeepCopyObject().(client.Object)
	return nil
}

func copyInto(into, from client.Object) {
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(from.DeepCopyObject()).Elem())
}

func (s *shortcutAPI) write(o client.Object, write func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.read, o.GetName())
	return write()
}

func (s *shortcutAPI) Create(ctx context.Context, o client.Object, options ...client.CreateOption) error {
	return s.write(o, func() error { return s.WithWatch.Create(ctx, o, options...) })
}

func (s *shortcutAPI) Update(ctx context.Context, o client.Object, options ...client.UpdateOption) error {
	return s.write(o, func() error { return s.WithWatch.Update(ctx, o, options...) })
}

func (s *shortcutAPI) Patch(ctx context.Context, o client.Object, patch client.Patch, options ...client.PatchOption) error {
	return s.write(o, func() error { return s.WithWatch.Patch(ctx, o, patch, options...) })
}

func (s *shortcutAPI) Delete(ctx context.Context, o client.Object, options ...client.DeleteOption) error {
	return s.write(o, func() error { return s.WithWatch.Delete(ctx, o, options...) })
}

func (s *shortcutAPI) Status() client.SubResourceWriter { return s.SubResource("status") }

func (s *shortcutAPI) SubResource(name string) client.SubResourceClient {
	return shortcutStatus{s.WithWatch.SubResource(name), s}
}

type shortcutStatus struct {
	client.SubResourceClient
	api *shortcutAPI
}

func (s shortcutStatus) Update(ctx context.Context, o client.Object, options ...client.SubResourceUpdateOption) error {
	return s.api.write(o, func() error {
		was := s.api.store.current(o)
		if was == nil || o.GetResourceVersion() == "" || len(options) > 0 {
			return s.SubResourceClient.Update(ctx, o, options...)
		}
		encoded, err := json.Marshal(o)
		if err != nil {
			return err
		}
		return s.replace(was, encoded, o)
	})
}

func (s shortcutStatus) Patch(ctx context.Context, o client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	return s.api.write(o, func() error {
		was := s.api.store.current(o)
		if was == nil || patch.Type() != types.MergePatchType || len(options) > 0 {
			return s.SubResourceClient.Patch(ctx, o, patch, options...)
		}
		before, encodeErr := json.Marshal(was)
		changes, patchErr := patch.Data(o)
		after, mergeErr := jsonpatch.MergePatch(before, changes)
		if err := errors.Join(encodeErr, patchErr, mergeErr); err != nil {
			return err
		}
		return s.replace(was, after, o)
	})
}

// replace stores the status of an encoded object, unless its resource version is stale, and returns the result in reply.
func (s shortcutStatus) replace(was client.Object, encoded []byte, reply client.Object) error {
	sent := reflect.New(reflect.TypeOf(was).Elem())
	gvk, kindErr := s.api.GroupVersionKindFor(was)
	version, versionErr := strconv.Atoi(was.GetResourceVersion())
	if err := errors.Join(kindErr, versionErr, json.Unmarshal(encoded, sent.Interface())); err != nil {
		return err
	}
	resource, _ := meta.UnsafeGuessKindToResource(gvk)
	if sent.Interface().(client.Object).GetResourceVersion() != was.GetResourceVersion() {
		return apierrors.NewConflict(resource.GroupResource(), was.GetName(), errors.New("object was modified"))
	}
	copyInto(reply, was)
	reflect.ValueOf(reply).Elem().FieldByName("Status").Set(sent.Elem().FieldByName("Status"))
	reply.SetResourceVersion(strconv.Itoa(version + 1))
	// A server keeps these times in whole seconds.
	reply.SetCreationTimestamp(was.GetCreationTimestamp().Rfc3339Copy())
	if deleted := was.GetDeletionTimestamp(); deleted != nil {
		reply.SetDeletionTimestamp(new(deleted.Rfc3339Copy()))
	}
	return s.api.store.Update(resource, reply, was.GetNamespace())
}
