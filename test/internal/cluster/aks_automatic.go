package cluster

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

//go:embed aks_automatic.yaml
var aksAutomaticPolicies string

// AKSNodeEdits is the one of AKS Automatic's admission policies that refuses labels and taints on Nodes.
//
//go:embed aks_node_edits.yaml
var AKSNodeEdits string

// refuseAsAKSAutomatic installs the admission policies, and waits until the API server enforces them.
func (c *Cluster) refuseAsAKSAutomatic() error {
	path := filepath.Join(c.dir, "aks_automatic.yaml")
	if err := os.WriteFile(path, []byte(aksAutomaticPolicies+"---\n"+AKSNodeEdits), 0o600); err != nil {
		return err
	}
	if _, err := c.Kubectl("create", "--filename", path); err != nil {
		return err
	}
	for policy, forbidden := range map[string]client.Object{
		"system-namespaces": &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "trial"}},
		"workloads": &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "trial"},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "trial", Image: "trial:latest"}}},
		},
	} {
		var refusal error
		err := wait.PollUntilContextTimeout(context.Background(), 100*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
			refusal = c.Client.Create(ctx, forbidden.DeepCopyObject().(client.Object), client.DryRunAll)
			return refusal != nil && strings.Contains(refusal.Error(), "ValidatingAdmissionPolicy '"+policy+"'"), nil
		})
		if err != nil {
			return fmt.Errorf("waiting for the policy %s to be enforced: %w; the last answer was %w", policy, err, refusal)
		}
	}
	return nil
}
