package nodeclaim

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
)

func TestACachedClaimHasTheFewZonesOrTypesThatItAllows(t *testing.T) {
	const zone, size = "{key: " + corev1.LabelTopologyZone, "{key: " + corev1.LabelInstanceTypeStable
	launched := map[string]string{corev1.LabelTopologyZone: "a", corev1.LabelInstanceTypeStable: "small"}
	for _, c := range []struct {
		requirements string
		labels       map[string]string
		want         subject.Traits
	}{
		{zone + ", operator: In, values: [a]}, " + size + ", operator: In, values: [small, big]}", nil, subject.Traits{Zone: "a", Pin: paging.Location{Zone: "a", InstanceType: "big,small"}}},
		{size + ", operator: In, values: [" + strings.Repeat("type, ", shortenedList) + "]}", nil, subject.Traits{}},
		{size + ", operator: In, values: [big]}", nil, subject.Traits{InstanceType: "big", Pin: paging.Location{InstanceType: "big"}}},
		{zone + ", operator: NotIn, values: [a]}, {key: kubernetes.io/os, operator: In, values: [linux]}", nil, subject.Traits{}},
		{zone + ", operator: In, values: [a]}", launched, subject.Traits{Zone: "a", InstanceType: "small", Pin: paging.Location{Zone: "a"}}},
		{zone + ", operator: In, values: [b, a]}", launched, subject.Traits{Zone: "a", InstanceType: "small", Pin: paging.Location{Zone: "a,b"}}},
		{size + ", operator: In, values: [" + strings.Repeat("type, ", shortList+1) + "]}", launched, subject.Traits{Zone: "a", InstanceType: "small"}},
	} {
		f := newFixture(t)
		var claim karpv1.NodeClaim
		f.must(yaml.Unmarshal([]byte("["+c.requirements+"]"), &claim.Spec.Requirements))
		if claim.Labels = c.labels; c.labels != nil {
			claim.Status.ProviderID = "azure:///vm"
		}
		Slim(&claim)
		s, err := f.source.Adapt(t.Context(), &claim)
		f.must(err)
		if got := f.source.Traits(t.Context(), s); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.requirements, got, c.want)
		}
	}
}
