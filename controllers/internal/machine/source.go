// Package machine adapts Cluster API's Machines on Azure to subjects.
package machine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/jointime"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/recent"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
)

const (
	group               = "cluster.x-k8s.io"
	infrastructureGroup = "infrastructure.cluster.x-k8s.io"

	// defaultStartupTimeout is a MachineHealthCheck's default. It also serves Machines that have no check.
	defaultStartupTimeout = 10 * time.Minute
	// vmlessLasts is longer than any wait for a node.
	vmlessLasts = 6 * time.Hour
	// deletedLasts is how often a pool that has metrics is asked for.
	deletedLasts = 5 * time.Minute
)

// Options configures a Source.
type Options struct {
	// Client reads what is not watched, and writes. Cache reads Machines and MachineHealthChecks.
	Client client.Client
	Cache  client.Reader
	// JoinTimes may be nil.
	JoinTimes *jointime.Learner
	// Settings hold for a Machine that has no annotations, nor its pool.
	subject.Settings
}

// Source is the subject.Source of Machines.
type Source struct {
	Options
	version        schema.GroupVersion
	pools          *recent.Cache[pool]
	infrastructure *recent.Cache[infrastructure]
	deleted        *recent.Cache[bool]
	// vmless is when Machines were last seen without a VM. No object records when
	// a VM came to be, and one that is made late must not be taken for one that is stuck.
	vmless *cache.Expiring
}

// NewSource returns a Source of the newest version of Machine that the cluster serves.
func NewSource(options Options) (*Source, error) {
	mapper, kind := options.Client.RESTMapper(), schema.GroupKind{Group: group, Kind: "Machine"}
	// Given both versions at once, the mapper fails when either is missing.
	mapping, err := mapper.RESTMapping(kind, "v1beta2")
	if meta.IsNoMatchError(err) {
		mapping, err = mapper.RESTMapping(kind, "v1beta1")
	}
	if err != nil {
		return nil, err
	}
	ttl := options.FixedWait() / 8
	return &Source{
		Options: options, version: mapping.GroupVersionKind.GroupVersion(), pools: recent.New[pool](ttl), infrastructure: recent.New[infrastructure](ttl),
		deleted: recent.New[bool](deletedLasts), vmless: cache.NewExpiring(),
	}, nil
}

// Machine returns an empty Machine, to watch or to read into.
func (s *Source) Machine() *unstructured.Unstructured {
	var object unstructured.Unstructured
	object.SetGroupVersionKind(s.version.WithKind("Machine"))
	return &object
}

// Get reads a Machine.
func (s *Source) Get(ctx context.Context, key types.NamespacedName) (*subject.Subject, error) {
	object := s.Machine()
	if err := s.Cache.Get(ctx, key, object); err != nil {
		return nil, err
	}
	m, err := decode[machine](object)
	if err != nil {
		return nil, err
	}
	adapted := &subject.Subject{
		Object:    object,
		Ref:       corev1.ObjectReference{APIVersion: s.version.String(), Kind: "Machine", Namespace: m.Namespace, Name: m.Name, UID: m.UID},
		Owner:     s.ownerOf(&m),
		Created:   m.CreationTimestamp.Time,
		Deleting:  !m.DeletionTimestamp.IsZero(),
		Diagnosed: meta.FindStatusCondition(m.Status.Conditions, v1alpha1.ConditionDiagnosed),
		Phase:     subject.Launching,
		Since:     m.CreationTimestamp.Time,
		Launched:  m.CreationTimestamp.Time,
	}
	adapted.Target = cloud.Target{ProviderID: m.Spec.ProviderID, Subject: adapted.String(), Cluster: m.Spec.ClusterName}
	if kind := m.Spec.InfrastructureRef.Kind; kind != "AzureMachine" && kind != "AzureMachinePoolMachine" {
		adapted.Ignored = true
		return adapted, nil
	}
	if m.Status.NodeRef != nil {
		// NodeHealthy also turns True after a hiccup, long after the join.
		adapted.Phase, adapted.Since = subject.Ready, m.becameTrue("NodeHealthy")
		if adapted.Since.Sub(adapted.Created) > time.Hour {
			adapted.Since = adapted.Created
		}
		adapted.Registered = adapted.Since
		return adapted, nil
	}
	return adapted, s.await(ctx, &m, adapted)
}

const noBrake = "annotation " + v1alpha1.AnnotationAutoBrake + " has no effect, since only a NodePool of Karpenter's can be braked"

// await fills in what a Machine that has no node waits for.
func (s *Source) await(ctx context.Context, m *machine, adapted *subject.Subject) error {
	owner, err := s.poolOf(ctx, adapted.Owner, adapted.FreshAfter())
	if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("reading %s %s: %w", adapted.Owner.Kind, adapted.Owner.Name, err)
	}
	adapted.Owner.UID = cmp.Or(owner.UID, adapted.Owner.UID)
	ofPool, poolProblems := s.With(owner.Annotations)
	settings, ownProblems := ofPool.With(m.Annotations)
	if ofPool.AutoBrake != brake.Manual {
		poolProblems = append(poolProblems, noBrake)
	} else if settings.AutoBrake != brake.Manual {
		ownProblems = append(ownProblems, noBrake)
	}
	for _, problem := range poolProblems {
		adapted.BadAnnotations = append(adapted.BadAnnotations, subject.BadAnnotation{On: subject.OwnerRef(adapted.Owner), Problem: problem})
	}
	for _, problem := range ownProblems {
		adapted.BadAnnotations = append(adapted.BadAnnotations, subject.BadAnnotation{On: adapted.Ref, Problem: problem})
	}
	adapted.Paging = settings.Paging
	// A Machine that was moved or restored has no node until Cluster API has looked at it.
	_, paused := m.Annotations[group+"/paused"]
	adapted.Ignored = settings.Ignore || paused || meta.IsStatusConditionTrue(m.Status.Conditions, "Paused") || len(m.Status.Conditions) == 0
	adapted.Recheck, adapted.Usual = s.FixedWait()/4, s.usual(ctx, adapted.Owner)
	return s.place(ctx, m, adapted, subject.Pool{Settings: settings, Usual: adapted.Usual})
}

// place sets the phase that a Machine without a node is in, and its times.
func (s *Source) place(ctx context.Context, m *machine, adapted *subject.Subject, pool subject.Pool) error {
	// A Machine gets its provider ID only once its bootstrap has succeeded. Its infrastructure has it as soon as the VM is created.
	var vm infrastructure
	if adapted.Target.ProviderID == "" {
		var err error
		if vm, err = s.infrastructureOf(ctx, adapted, m.Spec.InfrastructureRef); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading %s %s: %w", m.Spec.InfrastructureRef.Kind, m.Spec.InfrastructureRef.Name, err)
		}
		adapted.Target.ProviderID = vm.Spec.ProviderID
	}
	timeout, err := s.startupTimeout(ctx, m)
	if err != nil {
		return err
	}
	// No VM is made before its bootstrap data, which for a worker waits for the control plane.
	// The health check counts from then too, and anew from when the infrastructure is ready.
	began := m.bootstrapped()
	if adapted.Target.ProviderID != "" {
		began = s.launched(m)
		adapted.Phase, adapted.Launched = subject.Registering, began
		adapted.Wait(adapted.DueAt(began, pool.StuckIn(), pool.Settings), times.Later(began, m.becameTrue("InfrastructureReady")), timeout)
		return nil
	}

	s.vmless.Set(m.UID, time.Now(), vmlessLasts)
	switch pending := vm.pendingProviderID(); {
	case vm.createFailed():
		// The condition's own time is of no use, since each try's error differs and so resets it.
		adapted.Wait(began.Add(pool.FixedWait()), began, timeout)
	case pending != "":
		// A healthy create takes minutes. Azure's own limit is longer than the health check's.
		adapted.Phase, adapted.Launched, adapted.Target.ProviderID = subject.Registering, began, pending
		adapted.Wait(began.Add(max(pool.FixedWait(), timeout/2)), began, timeout)
	}
	return nil
}

// launched is the last time at which a Machine is known to have had no VM.
func (s *Source) launched(m *machine) time.Time {
	if at, seen := s.vmless.Get(m.UID); seen {
		return times.Later(m.bootstrapped(), at.(time.Time))
	}
	return m.bootstrapped()
}

func (s *Source) infrastructureOf(ctx context.Context, of *subject.Subject, ref reference) (infrastructure, error) {
	key := client.ObjectKey{Namespace: of.Ref.Namespace, Name: ref.Name}
	return s.infrastructure.Get(ref.Kind+"/"+key.String(), of.FreshAfter(), func() (infrastructure, error) {
		return fetch[infrastructure](ctx, s.Client, schema.GroupKind{Group: infrastructureGroup, Kind: ref.Kind}, key)
	})
}

// startupTimeout is the shortest that a health check gives the Machine.
func (s *Source) startupTimeout(ctx context.Context, m *machine) (time.Duration, error) {
	var checks unstructured.UnstructuredList
	checks.SetGroupVersionKind(s.version.WithKind("MachineHealthCheckList"))
	if err := s.Cache.List(ctx, &checks, client.InNamespace(m.Namespace)); err != nil {
		return 0, fmt.Errorf("listing MachineHealthChecks: %w", err)
	}
	var timeouts []time.Duration
	for i := range checks.Items {
		check, err := decode[healthCheck](&checks.Items[i])
		if err != nil {
			return 0, err
		}
		selector, err := metav1.LabelSelectorAsSelector(&check.Spec.Selector)
		if err == nil && check.Spec.ClusterName == m.Spec.ClusterName && selector.Matches(labels.Set(m.Labels)) && check.timeout() > 0 {
			timeouts = append(timeouts, check.timeout())
		}
	}
	if len(timeouts) == 0 {
		return defaultStartupTimeout, nil
	}
	return slices.Min(timeouts), nil
}
