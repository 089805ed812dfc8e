package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
)

func newReleaseCommand() *cobra.Command {
	var r brakeRun
	var all, forget bool
	command := &cobra.Command{
		Use:   "release (nodepool/NAME | --all)",
		Short: "Undo a NodePool's brake",
		Long: `Take the brake's limit off a NodePool and its holds off the pool's Nodes, with your own kubeconfig.
Nothing else is changed, and running it again is harmless. The controller does not brake the pool again in the same outage.

The exit code is 0 when no brake is left, 1 when a step failed, and 2 for bad usage.`,
		Example: `  nodeclaim-doctor release nodepool/default
  nodeclaim-doctor release --all --dry-run`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			var name string
			if all == (len(args) == 1) {
				return errors.New("give either nodepool/NAME or --all")
			} else if !all {
				if name, err = parsePool(args[0]); err != nil {
					return err
				}
			}
			if err := r.connect(command); err != nil {
				return err
			}
			if all {
				err = r.releaseAll(command.Context(), forget)
			} else {
				err = r.release(command.Context(), name, forget)
			}
			if err != nil {
				return &exitError{code: exitFailed, err: err}
			}
			return nil
		},
	}
	command.Flags().BoolVar(&all, "all", false, "release every pool")
	command.Flags().BoolVar(&forget, "forget", false, "leave no note of the release, so the controller may brake again in the same outage")
	r.bind(command)
	return command
}

// releaseAll goes on past a pool that fails, and also frees the Nodes of pools that are gone.
func (r *brakeRun) releaseAll(ctx context.Context, forget bool) error {
	var pools karpv1.NodePoolList
	if err := r.cluster.Reader.List(ctx, &pools); client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("listing NodePools: %w", err)
	}
	held, err := r.cluster.HeldPools(ctx)
	errs, found := []error{err}, len(held) > 0
	for _, pool := range pools.Items {
		if _, hasState := pool.Annotations[brake.StateAnnotation]; hasState || brake.IsOn(&pool) || slices.Contains(held, pool.Name) {
			errs, found = append(errs, r.release(ctx, pool.Name, forget)), true
			held = slices.DeleteFunc(held, func(name string) bool { return name == pool.Name })
		}
	}
	for _, gone := range held {
		nodes, err := r.cluster.Unhold(ctx, gone)
		r.reportUndone(brake.Undone{Nodes: nodes})
		errs = append(errs, err)
	}
	if !found && err == nil {
		fmt.Fprintln(r.out, "No NodePool is braked.")
	}
	return errors.Join(errs...)
}

func (r *brakeRun) release(ctx context.Context, name string, forget bool) error {
	return r.change(ctx, name, func(pool *brake.Pool) error {
		state, wasOn := brake.StateOf(pool.NodePool), brake.IsOn(pool.NodePool)
		optsIn := brake.ModeOf(pool.NodePool) == brake.Automatic
		release := brake.Release{At: brake.Now(), Why: brake.ByHand, Keep: optsIn && !forget && (wasOn || state.Phase != "")}
		undone, err := pool.Release(ctx, release)
		if wasOn && !brake.IsOn(pool.NodePool) {
			r.did("Released", "release", "NodePool "+name+", which may launch again.")
		} else if err == nil {
			fmt.Fprintf(r.out, "NodePool %s is not braked.\n", name)
		}
		r.reportUndone(undone)
		if err != nil {
			return fmt.Errorf("%w; run release again to finish", err)
		}
		if release.Keep && !r.dryRun {
			fmt.Fprintln(r.out, "The controller will not brake it again in this outage.")
		}
		return nil
	})
}

func (r *brakeRun) reportUndone(undone brake.Undone) {
	if len(undone.Nodes) > 0 {
		r.did("Took", "take", "the hold off "+counted("Node", undone.Nodes)+".")
	}
	if len(undone.Canaries) > 0 {
		r.did("Deleted", "delete", counted("canary claim", undone.Canaries)+" with no Node.")
	}
}
