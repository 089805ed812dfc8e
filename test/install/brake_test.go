package install_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/cluster"
)

const brake = "brake.enabled=true"

func TestTheBrakeAddsExactlyItsOwnRights(t *testing.T) {
	everywhere := []string{"create nodeclaims.karpenter.sh", "delete nodeclaims.karpenter.sh", "list pods", "patch nodepools.karpenter.sh", "patch nodes"}
	for _, test := range []struct {
		namespace, values, nodeClasses string
		added                          []string
	}{
		{"brake-azure", azure, "aksnodeclasses.karpenter.azure.com", everywhere},
		{"brake-aws", autoMode, "ec2nodeclasses.karpenter.k8s.aws", append([]string{"get nodeclasses.eks.amazonaws.com"}, everywhere...)},
	} {
		t.Run(test.namespace, func(t *testing.T) {
			without := install(t, test.namespace, test.values)
			byDefault := []string{
				"get " + test.nodeClasses, "list certificatesigningrequests.certificates.k8s.io", "patch nodeclaims/status.karpenter.sh",
			}
			for _, resource := range []string{"nodeclaims.karpenter.sh", "nodepools.karpenter.sh", "nodes"} {
				byDefault = append(byDefault, "get "+resource, "list "+resource, "watch "+resource)
			}
			wantClusterRights(t, test.namespace, cluster.Release, byDefault)
			wantNoReleaseHook(t, test.namespace)

			with := install(t, test.namespace, test.values, brake)
			wantClusterRights(t, test.namespace, cluster.Release, slices.Concat(byDefault, test.added))
			wantAll(t, with.Args, "--brake=true")
			if diff := cmp.Diff(without.Args, slices.DeleteFunc(with.Args, func(arg string) bool { return arg == "--brake=true" })); diff != "" {
				t.Errorf("the other arguments (-without +with):\n%s", diff)
			}
		})
	}
}

// --reuse-values takes the old chart's defaults in place of the new one's.
func TestAReleaseFromBeforeTheBrakeUpgradesWithItsValues(t *testing.T) {
	const namespace = "reuse"
	older := t.TempDir()
	if err := os.CopyFS(older, os.DirFS(chartDir)); err != nil {
		t.Fatal(err)
	}
	var values map[string]any
	if err := yaml.Unmarshal([]byte(read(t, filepath.Join(older, "values.yaml"))), &values); err != nil {
		t.Fatal(err)
	}
	delete(values, "brake")
	text, err := yaml.Marshal(values)
	if err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(older, "values.yaml"), string(text))
	uninstallAfter(t, namespace)
	helm(t, "install", cluster.Release, older, "--namespace", namespace, "--create-namespace", "--set", image, "--set", azure)
	braking := func() bool {
		return strings.Contains(kubectl(t, "get", "deployment", cluster.Release, "--namespace", namespace, "-o", "jsonpath={..args}"), "--brake")
	}

	helm(t, upgrade(namespace)...)
	wantNoReleaseHook(t, namespace)
	if braking() {
		t.Error("the upgrade turned the brake on")
	}
	helm(t, upgrade(namespace, "--set", brake)...)
	if !braking() {
		t.Error(brake, "left the brake off")
	}
}

// upgrade gives helm's arguments for an upgrade that keeps the release's values.
func upgrade(namespace string, more ...string) []string {
	return append([]string{"upgrade", cluster.Release, chartDir, "--namespace", namespace, "--reuse-values"}, more...)
}
