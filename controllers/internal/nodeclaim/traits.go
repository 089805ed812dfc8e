package nodeclaim

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	aksNodeClass = "AKSNodeClass"
	ec2NodeClass = "EC2NodeClass"
	// autoModeGroup is the group of EKS Auto Mode's class, whose kind is NodeClass.
	autoModeGroup = "eks.amazonaws.com"
)

// nodeClass is what is kept of an AKSNodeClass or an EC2NodeClass.
type nodeClass struct {
	kubernetesVersion string
	bootstrap         *evidence.Bootstrap
	// revision changes with its spec, and with the images and the version in its status.
	revision string
}

// BuildOf is what a claim itself says that it was made from.
func BuildOf(claim *karpv1.NodeClaim) v1alpha1.Build {
	build := v1alpha1.Build{Image: claim.Status.ImageID, PoolRevision: claim.Annotations[karpv1.NodePoolHashAnnotationKey]}
	if ref := claim.Spec.NodeClassRef; ref != nil {
		// Both providers name the annotation after their NodeClass.
		build.ClassRevision = claim.Annotations[ref.Group+"/"+strings.ToLower(ref.Kind)+"-hash"]
	}
	return build
}

// Revisions says what a pool's next claim would be made from.
func (s *Source) Revisions(ctx context.Context, pool *karpv1.NodePool) brake.Revisions {
	// Karpenter's own hash leaves out the requirements.
	revisions := brake.Revisions{Pool: digest(pool.Spec.Template), Provider: s.runningProvider(ctx, time.Now()).version}
	if ref := pool.Spec.Template.Spec.NodeClassRef; ref != nil {
		class, _ := s.nodeClass(ctx, *ref, time.Now()) // One that cannot be read has no revision.
		revisions.Class = class.revision
	}
	return revisions
}

// requirementsDigest does not depend on their order.
func requirementsDigest(pool *karpv1.NodePool) string {
	var lines []string
	for _, required := range pool.Spec.Template.Spec.Requirements {
		lines = append(lines, required.Key+" "+string(required.Operator)+" "+paging.AnyOf(required.Values))
	}
	return digest(paging.AnyOf(lines))
}

func digest[T any](value T) string {
	encoded, _ := json.Marshal(value) // It was decoded from JSON.
	return fmt.Sprintf("%.4x", sha256.Sum256(encoded))
}

// Traits says what a claim was made from.
func (s *Source) Traits(ctx context.Context, adapted *subject.Subject) subject.Traits {
	claim := claimOf(adapted)
	build := BuildOf(claim)

	var node corev1.Node
	if name := claim.Status.NodeName; name != "" && s.Client.Get(ctx, client.ObjectKey{Name: name}, &node) == nil {
		// The NodeClass may have moved on since this claim was made. Its Node has not.
		build.KubeletVersion = node.Status.NodeInfo.KubeletVersion
		build.KubernetesVersion, _, _ = strings.Cut(strings.TrimPrefix(build.KubeletVersion, "v"), "-")
	} else if ref := claim.Spec.NodeClassRef; ref != nil && ref.Kind == aksNodeClass {
		class, _ := s.nodeClass(ctx, *ref, adapted.FreshAfter())
		build.KubernetesVersion = class.kubernetesVersion
	}

	build.ProviderVersion = s.providerVersion(ctx, adapted)
	traits := subject.Traits{Build: build, Zone: claim.Labels[corev1.LabelTopologyZone], InstanceType: claim.Labels[corev1.LabelInstanceTypeStable]}
	for _, pin := range pins(claim) {
		is, pinned := &traits.InstanceType, &traits.Pin.InstanceType
		if pin.Key == corev1.LabelTopologyZone {
			is, pinned = &traits.Zone, &traits.Pin.Zone
		}
		// A claim gets those labels only when it is launched.
		if *pinned = paging.AnyOf(pin.Values); len(pin.Values) == 1 {
			*is = cmp.Or(*is, *pinned)
		}
	}
	return traits
}

const (
	// shortenedList is the fewest instance types to which a release of Karpenter cuts a claim's list. The pods of such a claim may fit others too.
	shortenedList = 60
	// shortList is the longest that is kept of a claim which has a machine, since there can be thousands of those.
	shortList = 10
)

// pins are the requirements that allow a claim only a few zones or instance types.
// Karpenter merges those of a key before it makes a claim.
func pins(claim *karpv1.NodeClaim) (found []karpv1.NodeSelectorRequirementWithMinValues) {
	for _, required := range claim.Spec.Requirements {
		isPlace := required.Key == corev1.LabelTopologyZone || required.Key == corev1.LabelInstanceTypeStable
		few := len(required.Values) <= shortList || (claim.Status.ProviderID == "" && len(required.Values) < shortenedList)
		if isPlace && required.Operator == corev1.NodeSelectorOpIn && few {
			found = append(found, required)
		}
	}
	return found
}

func (s *Source) nodeClass(ctx context.Context, ref karpv1.NodeClassReference, after time.Time) (nodeClass, error) {
	return s.classes.Get(ref.Group+"/"+ref.Kind+"/"+ref.Name, after, func() (nodeClass, error) {
		mapping, err := s.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: ref.Group, Kind: ref.Kind})
		if err != nil {
			return nodeClass{}, err
		}
		var stored unstructured.Unstructured
		stored.SetGroupVersionKind(mapping.GroupVersionKind)
		if err := s.Client.Get(ctx, client.ObjectKey{Name: ref.Name}, &stored); err != nil {
			return nodeClass{}, err
		}
		type image struct {
			ID string `json:"id"`
		}
		var fields struct {
			Spec struct {
				AMIFamily        string `json:"amiFamily"`
				AMISelectorTerms []struct {
					Alias string `json:"alias"`
				} `json:"amiSelectorTerms"`
				UserData string `json:"userData"`
			} `json:"spec"`
			Status struct {
				KubernetesVersion string `json:"kubernetesVersion"`
				// Azure's class has the first, and AWS's the second.
				Images []image `json:"images"`
				AMIs   []image `json:"amis"`
			} `json:"status"`
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &fields); err != nil {
			return nodeClass{}, fmt.Errorf("reading %s %s: %w", ref.Kind, ref.Name, err)
		}
		var aliases []string
		for _, term := range fields.Spec.AMISelectorTerms {
			if term.Alias != "" {
				aliases = append(aliases, term.Alias)
			}
		}
		// The order of the images means nothing.
		madeFrom := []string{fmt.Sprint(stored.GetUID(), "/", stored.GetGeneration()), fields.Status.KubernetesVersion}
		for _, image := range append(fields.Status.Images, fields.Status.AMIs...) {
			madeFrom = append(madeFrom, image.ID)
		}
		slices.Sort(madeFrom)
		return nodeClass{
			revision:          digest(madeFrom),
			kubernetesVersion: fields.Status.KubernetesVersion,
			bootstrap:         evidence.NewBootstrap(fields.Spec.AMIFamily, aliases, fields.Spec.UserData),
		}, nil
	})
}
