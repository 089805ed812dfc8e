package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/cmd/nodeclaim-doctor/internal/live"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
)

// namesShown keeps a line readable when a pool has hundreds of Nodes.
const namesShown = 20

// brakeRun is one run of the brake or the release command.
type brakeRun struct {
	live    liveFlags
	dryRun  bool
	cluster brake.Cluster
	out     io.Writer
}

func (r *brakeRun) bind(command *cobra.Command) {
	r.live.kube = genericclioptions.NewConfigFlags(true)
	command.Flags().BoolVar(&r.dryRun, "dry-run", false, "have the API server check each step, and store nothing")
	r.live.kube.AddFlags(command.Flags())
	command.ValidArgsFunction = func(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if kind, _, _ := parseLive(typed); kind != nodePoolKind {
			typed = "nodepool/"
		}
		return r.live.complete(command, args, typed)
	}
}

func (r *brakeRun) connect(command *cobra.Command) error {
	config, _, err := r.live.cluster()
	if err != nil {
		return err
	}
	// Requests go one at a time, and client-go's five a second would take minutes for a large pool.
	config.QPS = -1
	c, err := live.NewClient(config)
	if err != nil {
		return &exitError{code: exitFailed, err: err}
	}
	r.cluster, r.out = brake.Cluster{Reader: c, Writer: c}, command.OutOrStdout()
	if r.dryRun {
		r.cluster.Writer = client.NewDryRunClient(c)
		fmt.Fprintln(r.out, "Dry run: the API server checks each step, and stores nothing.")
	}
	return nil
}

// change runs steps on a pool, and starts over if the controller or another person changes its brake meanwhile.
func (r *brakeRun) change(ctx context.Context, name string, steps func(*brake.Pool) error) error {
	return brake.RetryOnConflict(func() error {
		pool, err := r.cluster.Pool(ctx, name)
		if meta.IsNoMatchError(err) {
			return live.ReadError("NodePool", name, err)
		} else if err != nil {
			return err
		}
		return steps(pool)
	})
}

// did reports a step, in the words for a dry run if this is one.
func (r *brakeRun) did(done, would, what string) {
	if r.dryRun {
		done = "Would " + would
	}
	fmt.Fprintln(r.out, done, what)
}

// counted words a list that is not empty, as in "2 Nodes (a, b)".
func counted(kind string, names []string) string {
	shown := strings.Join(names[:min(len(names), namesShown)], ", ")
	if len(names) > namesShown {
		shown += ", ..."
	}
	return amounts([]amount{{len(names), kind}}) + " (" + shown + ")"
}

func parsePool(arg string) (string, error) {
	word, name, _ := strings.Cut(arg, "/")
	if !nodePoolKind.isCalled(word) || name == "" || strings.Contains(name, "/") {
		return "", fmt.Errorf("%.80q is not a NodePool; use nodepool/NAME", arg)
	}
	return name, nil
}

func newBrakeCommand() *cobra.Command {
	var r brakeRun
	var discardEvidence bool
	command := &cobra.Command{
		Use:   "brake nodepool/NAME",
		Short: "Stop a NodePool's launches, so that its waiting pods move to another pool",
		Long: `Stop a NodePool's launches, with your own kubeconfig. There are three steps:

  1. Hold the pool's Nodes against drift, with karpenter.sh/do-not-disrupt.
  2. Add a limit that no instance type can meet.
  3. Delete the claims that have no Node, once a Diagnosis keeps their evidence.

It first says which other pool the waiting pods can go to, or warns that there is none.
No field that you set is changed, and "release" undoes the first two. Running it again is harmless.

The exit code is 0 when the pool is braked, 1 when a step failed or the pool cannot be braked, and 2 for bad usage.`,
		Example: `  nodeclaim-doctor brake nodepool/default --dry-run
  nodeclaim-doctor brake nodepool/default`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			name, err := parsePool(args[0])
			if err != nil {
				return err
			}
			if err := r.connect(command); err != nil {
				return err
			}
			ctx := command.Context()
			if err := r.change(ctx, name, func(pool *brake.Pool) error { return r.brake(ctx, pool, discardEvidence) }); err != nil {
				return &exitError{code: exitFailed, err: err}
			}
			return nil
		},
	}
	command.Flags().BoolVar(&discardEvidence, "discard-evidence", false, "also delete the claims whose evidence no Diagnosis keeps")
	r.bind(command)
	return command
}

func (r *brakeRun) brake(ctx context.Context, pool *brake.Pool, discardEvidence bool) error {
	wasOn := brake.IsOn(pool.NodePool)
	if brake.CheckKind(pool.NodePool) == nil {
		r.reportPlacement(ctx, pool)
	}
	held, err := pool.Apply(ctx, brake.State{})
	if len(held) > 0 {
		r.did("Held", "hold", counted("Node", held)+" against drift.")
	}
	if unavailable := new(brake.UnavailableError); errors.As(err, &unavailable) {
		return fmt.Errorf("NodePool %s cannot be braked, and is left as it is: %w", pool.Name, err)
	} else if err != nil {
		return fmt.Errorf("%w; run brake again to finish, or release to undo it", err)
	}
	if wasOn {
		fmt.Fprintf(r.out, "NodePool %s was braked already.\n", pool.Name)
	} else {
		r.did("Stopped", "stop", "the launches of NodePool "+pool.Name+".")
	}
	if err := r.deleteClaims(ctx, pool, discardEvidence); err != nil {
		return fmt.Errorf("%w; run brake again to finish", err)
	}
	if r.dryRun {
		return nil
	}
	ends := "The brake stays on until you run"
	if brake.ModeOf(pool.NodePool) == brake.Automatic {
		ends = "The pool has opted in, so a controller with brake.enabled lets go when a node joins. To release it yourself"
	}
	fmt.Fprintf(r.out, "%s: nodeclaim-doctor release nodepool/%s\n", ends, pool.Name)
	return nil
}

// reportPlacement only warns, since a person may know better or want the launches stopped in any case.
func (r *brakeRun) reportPlacement(ctx context.Context, pool *brake.Pool) {
	placement, err := pool.Place(ctx, brake.Fleet{Reader: r.cluster.Reader, ReadPods: true}, nil)
	if apierrors.IsForbidden(err) {
		placement, err = pool.Place(ctx, brake.Fleet{Reader: r.cluster.Reader}, nil)
	}
	switch {
	case err != nil:
		fmt.Fprintf(r.out, "Warning: %s (%v).\n", placement.Words(), err)
	case placement.Problem != "":
		fmt.Fprintf(r.out, "Warning: %s. Pods with nowhere to go stay Pending while this pool is braked.\n", placement.Words())
	default:
		fmt.Fprintf(r.out, "%s.\n", placement.Words())
	}
}

func (r *brakeRun) deleteClaims(ctx context.Context, pool *brake.Pool, discardEvidence bool) error {
	claims, err := pool.Claims(ctx)
	if err != nil {
		return err
	}
	claims = slices.DeleteFunc(claims, func(claim karpv1.NodeClaim) bool { return brake.IsCanary(&claim) || !brake.Unregistered(&claim) })
	var left []string
	if len(claims) > 0 && !discardEvidence {
		records, err := pool.Records(ctx, metav1.NamespaceAll)
		if err != nil && !meta.IsNoMatchError(err) {
			return err
		}
		claims = slices.DeleteFunc(claims, func(claim karpv1.NodeClaim) bool {
			kept := records.Explain(&claim)
			if !kept {
				left = append(left, claim.Name)
			}
			return !kept
		})
	}
	deleted, err := pool.DeleteClaims(ctx, claims)
	if len(deleted) > 0 {
		r.did("Deleted", "delete", counted("claim", deleted)+" with no Node.")
	}
	if len(left) > 0 {
		r.did("Left", "leave", counted("claim", left)+" whose evidence no Diagnosis keeps yet. Their pods wait for them.")
		fmt.Fprintln(r.out, "Run brake again once they have a verdict, or save one with `diagnose nodeclaim/NAME --save FILE` and add --discard-evidence.")
	}
	return err
}
