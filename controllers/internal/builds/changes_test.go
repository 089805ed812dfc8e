package builds

import (
	"strings"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

func TestChanges(t *testing.T) {
	type build = v1alpha1.Build
	for want, pair := range map[string][2]build{
		"": {{KubernetesVersion: "v1.35.0", Image: "a"}, {KubernetesVersion: "1.35.0", ProviderVersion: "1.7.2"}},
		"Kubernetes 1.35.4 -> 1.35.5": {
			{KubernetesVersion: "1.35.4", KubeletVersion: "v1.35.4"}, {KubernetesVersion: "1.35.5", KubeletVersion: "v1.35.5"},
		},
		"kubelet 1.33.5-eks-1 -> 1.34.1-eks-2; image ami-1 -> ami-2": {
			{KubernetesVersion: "1.33.5", KubeletVersion: "v1.33.5-eks-1", Image: "ami-1"}, {KubeletVersion: "v1.34.1-eks-2", Image: "ami-2"},
		},
		"image 2204/versions/1.0 -> 2404/versions/1.0": {{Image: "/g/images/2204/versions/1.0"}, {Image: "/g/images/2404/versions/1.0"}},
		"provider 1.7.1 -> 1.7.2; class revision 1 -> 2; pool revision 3 -> 4": {
			{ProviderVersion: "1.7.1", ClassRevision: "1", PoolRevision: "3"}, {ProviderVersion: "1.7.2", ClassRevision: "2", PoolRevision: "4"},
		},
	} {
		if got := strings.Join(Changes(pair[0], pair[1]), "; "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
