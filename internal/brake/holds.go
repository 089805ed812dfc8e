package brake

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// HeldBy names the pool whose brake holds a Node, or is empty.
func HeldBy(node *corev1.Node) string { return cmp.Or(node.Annotations[HeldKey], node.Labels[HeldKey]) }

// NeedsHold is whether a Node is open to drift. One that has only our mark was let go by a person.
func NeedsHold(node *corev1.Node) bool {
	return !metav1.HasAnnotation(node.ObjectMeta, karpv1.DoNotDisruptAnnotationKey) &&
		HeldBy(node) == "" && !metav1.HasLabel(node.ObjectMeta, CanaryLabel)
}

// Hold keeps Karpenter from disrupting the pool's Nodes, and returns those that it changed.
// It leaves node repair on, since the pods of a broken node are better off in another pool.
func (p *Pool) Hold(ctx context.Context, options ...client.PatchOption) ([]string, error) {
	registered := client.MatchingLabels{karpv1.NodePoolLabelKey: p.Name, karpv1.NodeRegisteredLabelKey: "true"}
	return p.cluster.changeNodes(ctx, registered, "holding", func(node *corev1.Node) bool {
		if !NeedsHold(node) {
			return false
		}
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, HeldKey, p.Name)
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, karpv1.DoNotDisruptAnnotationKey, "true")
		return true
	}, options...)
}

// Unhold takes our holds off the Nodes of a pool, which need not exist any more.
func (c Cluster) Unhold(ctx context.Context, pool string) ([]string, error) {
	return c.changeNodes(ctx, client.MatchingLabels{karpv1.NodePoolLabelKey: pool}, "releasing", func(node *corev1.Node) bool {
		if HeldBy(node) != pool {
			return false
		}
		setByOthers := slices.ContainsFunc(node.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
			return manages(entry, karpv1.DoNotDisruptAnnotationKey) && !manages(entry, HeldKey)
		})
		if node.Annotations[karpv1.DoNotDisruptAnnotationKey] == "true" && !setByOthers {
			delete(node.Annotations, karpv1.DoNotDisruptAnnotationKey)
		}
		delete(node.Annotations, HeldKey)
		delete(node.Labels, HeldKey)
		return true
	})
}

// HeldPools names the pools that have held Nodes.
func (c Cluster) HeldPools(ctx context.Context) (pools []string, err error) {
	err = c.eachNode(ctx, client.HasLabels{karpv1.NodePoolLabelKey}, func(node *corev1.Node) error {
		if pool := HeldBy(node); pool != "" && !slices.Contains(pools, pool) {
			pools = append(pools, pool)
		}
		return nil
	})
	return pools, err
}

// changeNodes patches each selected Node for which change returns true.
func (c Cluster) changeNodes(
	ctx context.Context, selected client.ListOption, action string, change func(*corev1.Node) bool, options ...client.PatchOption,
) (changed []string, err error) {
	err = c.eachNode(ctx, selected, func(node *corev1.Node) error {
		key := client.ObjectKeyFromObject(node)
		err := RetryOnConflict(func() error {
			next := node.DeepCopy()
			if !change(next) {
				return nil
			}
			err := c.patch(ctx, next, node, options...)
			if err == nil {
				changed = append(changed, key.Name)
			} else if apierrors.IsConflict(err) {
				node = &corev1.Node{}
				if err := c.Reader.Get(ctx, key, node); err != nil {
					return err
				}
			}
			return err
		})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("%s Node %s: %w", action, key.Name, err)
		}
		return nil
	})
	return changed, err
}

func (c Cluster) eachNode(ctx context.Context, selected client.ListOption, visit func(*corev1.Node) error) error {
	return eachPage(ctx, c.Reader, []client.ListOption{selected}, func(page *corev1.NodeList) error {
		for i := range page.Items {
			if err := visit(&page.Items[i]); err != nil {
				return err
			}
		}
		return nil
	})
}
