package builds

import (
	"fmt"
	"path"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// Changes says how the first failed claim differs from the last that joined.
func Changes(joined, failed v1alpha1.Build) []string {
	var found []string
	differ := func(what, was, is string) bool {
		if was == "" || is == "" || was == is {
			return false
		}
		found = append(found, fmt.Sprintf("%s %s -> %s", what, was, is))
		return true
	}
	version := func(text string) string { return strings.TrimPrefix(text, "v") }

	kubernetesDiffers := differ("Kubernetes", version(joined.KubernetesVersion), version(failed.KubernetesVersion))
	if !kubernetesDiffers || version(failed.KubeletVersion) != version(failed.KubernetesVersion) {
		differ("kubelet", version(joined.KubeletVersion), version(failed.KubeletVersion))
	}
	differ("provider", joined.ProviderVersion, failed.ProviderVersion)
	was, is := shortImages(joined.Image, failed.Image)
	differ("image", was, is)
	differ("class revision", joined.ClassRevision, failed.ClassRevision)
	differ("pool revision", joined.PoolRevision, failed.PoolRevision)
	return found
}

// shortImages drops the leading path segments that two image IDs share.
func shortImages(a, b string) (string, string) {
	if a == b || a == "" || b == "" {
		return a, b
	}
	shared := a
	for shared != "." && shared != "/" && !strings.HasPrefix(b, shared+"/") {
		shared = path.Dir(shared)
	}
	return strings.TrimPrefix(a, shared+"/"), strings.TrimPrefix(b, shared+"/")
}
