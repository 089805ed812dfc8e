package machine

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/jointime"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// ownerOf is the MachineDeployment of a Machine, or else whatever controls it.
func (s *Source) ownerOf(m *machine) v1alpha1.Owner {
	owner := v1alpha1.Owner{APIVersion: s.version.String(), Namespace: m.Namespace}
	switch controller := metav1.GetControllerOf(m); {
	case m.Labels[group+"/deployment-name"] != "":
		owner.Kind, owner.Name = "MachineDeployment", m.Labels[group+"/deployment-name"]
	case controller != nil:
		owner.APIVersion, owner.Kind, owner.Name, owner.UID = controller.APIVersion, controller.Kind, controller.Name, controller.UID
	case m.Labels[group+"/pool-name"] != "":
		owner.Kind, owner.Name = "MachinePool", m.Labels[group+"/pool-name"]
	default:
		owner.Kind, owner.Name, owner.UID = "Machine", m.Name, m.UID
	}
	return owner
}

// Pool reads an owner. A control plane cannot be read, and is taken to exist. With an error, it returns the default settings.
func (s *Source) Pool(ctx context.Context, owner v1alpha1.Owner) (subject.Pool, error) {
	if !isReadable(owner) {
		return subject.Pool{UID: owner.UID, Usual: s.usual(ctx, owner), Settings: s.Settings}, nil
	}
	found, err := s.poolOf(ctx, owner, time.Time{})
	if (err == nil && found.UID != owner.UID) || apierrors.IsNotFound(err) {
		// That closes an incident, so it must not come from the cache.
		found, err = s.poolOf(ctx, owner, time.Now())
	}
	if apierrors.IsNotFound(err) {
		return subject.Pool{Gone: true, Settings: s.Settings}, nil
	} else if err != nil {
		return subject.Pool{Settings: s.Settings}, fmt.Errorf("reading %s %s: %w", owner.Kind, owner.Name, err)
	}
	settings, _ := s.With(found.Annotations)
	return subject.Pool{Gone: !found.DeletionTimestamp.IsZero(), UID: found.UID, Usual: s.usual(ctx, owner), Settings: settings}, nil
}

func (s *Source) usual(ctx context.Context, owner v1alpha1.Owner) jointime.Usual {
	return s.JoinTimes.Usual(ctx, subject.PoolLabel(owner))
}

// PoolDeleted reports whether it is known that no pool has this name. One that cannot be read, as a control plane, lasts as long as its Machines.
func (s *Source) PoolDeleted(ctx context.Context, namespace, name string) bool {
	deleted, _ := s.deleted.Get(namespace+"/"+name, time.Time{}, func() (bool, error) {
		for _, kind := range []string{"MachineDeployment", "MachinePool"} {
			_, err := s.poolOf(ctx, v1alpha1.Owner{Kind: kind, Namespace: namespace, Name: name}, time.Time{})
			if !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) {
				return false, nil
			}
		}
		var machines unstructured.UnstructuredList
		machines.SetGroupVersionKind(s.version.WithKind("MachineList"))
		err := s.Cache.List(ctx, &machines, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
		return err == nil && !slices.ContainsFunc(machines.Items, func(m unstructured.Unstructured) bool {
			controller := metav1.GetControllerOf(&m)
			return controller != nil && controller.Name == name
		}), nil
	})
	return deleted
}

func isReadable(owner v1alpha1.Owner) bool {
	return owner.Kind == "MachineDeployment" || owner.Kind == "MachinePool"
}

func (s *Source) poolOf(ctx context.Context, owner v1alpha1.Owner, after time.Time) (pool, error) {
	if !isReadable(owner) {
		return pool{}, nil
	}
	return s.pools.Get(subject.OwnerKey(owner), after, func() (pool, error) {
		return fetch[pool](ctx, s.Client, schema.GroupKind{Group: group, Kind: owner.Kind}, client.ObjectKey{Namespace: owner.Namespace, Name: owner.Name})
	})
}
