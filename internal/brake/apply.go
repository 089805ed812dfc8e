package brake

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// UnavailableError says that a pool cannot be braked, and that trying again will not help. Nothing was changed.
type UnavailableError struct{ Cause error }

func (e *UnavailableError) Error() string { return e.Cause.Error() }
func (e *UnavailableError) Unwrap() error { return e.Cause }

// Refusal makes an UnavailableError of the API server's refusal, and leaves any other error as it is.
func Refusal(err error) error {
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return &UnavailableError{err}
	}
	return err
}

// CheckKind refuses a pool of a kind that cannot take the limit.
func CheckKind(pool *karpv1.NodePool) error {
	if pool.Spec.Replicas != nil {
		return &UnavailableError{errors.New("it is a static pool, which takes no limit but that on nodes; set its limits.nodes or scale it down")}
	}
	if class := pool.Spec.Template.Spec.NodeClassRef; class != nil && class.Group == "eks.amazonaws.com" && (pool.Name == "system" || pool.Name == "general-purpose") {
		return &UnavailableError{errors.New("it is a built-in pool of EKS Auto Mode, which cannot be changed; switch it off in the cluster's compute settings")}
	}
	return nil
}

// Apply holds the pool's Nodes and sets the limit. It returns the Nodes that it held.
// A pool that is braked already keeps its State.
func (p *Pool) Apply(ctx context.Context, state State) (held []string, err error) {
	if err := p.preflight(ctx); err != nil {
		return nil, err
	}
	switch stored := StateOf(p.NodePool); {
	case stored.Phase == On && IsOn(p.NodePool):
		state = stored
	case stored.Phase == Applying && stored.Automatic == state.Automatic:
		state.Phase = Applying
	default:
		state.Phase, state.Since = Applying, Now()
		if err := p.SetState(ctx, state); err != nil {
			return nil, err
		}
	}
	// The holds come first, since drift starts to evict as soon as there is a limit.
	if held, err = p.Hold(ctx); err != nil {
		return held, err
	}
	if state.Phase == Applying {
		if state.Phase, state.Since = On, Now(); state.Automatic {
			state.ManagedSince = state.Since
		}
	}
	return held, p.setLimit(ctx, state)
}

// preflight has the API server check the steps, so that a pool is not left half braked by a missing right or a policy.
func (p *Pool) preflight(ctx context.Context) error {
	if err := CheckKind(p.NodePool); err != nil {
		return err
	}
	trial := *p
	if err := trial.setLimit(ctx, State{Phase: On}, client.DryRunAll); err != nil {
		return Refusal(err)
	}
	if !IsOn(trial.NodePool) {
		return &UnavailableError{fmt.Errorf("the API server drops the limit %s, as a mutating webhook may make it do", LimitKey)}
	}
	_, err := p.Hold(ctx, client.DryRunAll)
	return Refusal(err)
}

func (p *Pool) setLimit(ctx context.Context, state State, options ...client.PatchOption) error {
	if err := p.patch(ctx, func(pool *karpv1.NodePool) {
		if pool.Spec.Limits == nil {
			pool.Spec.Limits = karpv1.Limits{}
		}
		pool.Spec.Limits[LimitKey] = resource.MustParse("-1")
		state.writeTo(pool)
	}, options...); err != nil {
		return fmt.Errorf("setting the limit of NodePool %s: %w", p.Name, err)
	}
	return nil
}

// Undone is what a release did besides taking the limit off.
type Undone struct {
	Nodes, Canaries []string
}

// Release undoes everything that the brake set.
func (p *Pool) Release(ctx context.Context, release Release) (undone Undone, err error) {
	state := StateOf(p.NodePool)
	// Holds with no limit and no State need no record: their marks are one.
	if recorded := state.Phase == Releasing && state.Release == release; IsOn(p.NodePool) || (state.Phase != "" && !recorded) {
		state.Phase, state.Release = Releasing, release
		if err := p.patch(ctx, func(pool *karpv1.NodePool) {
			delete(pool.Spec.Limits, LimitKey)
			state.writeTo(pool)
		}); err != nil {
			return undone, fmt.Errorf("removing the limit of NodePool %s: %w", p.Name, err)
		}
	}
	if undone.Nodes, err = p.cluster.Unhold(ctx, p.Name); err != nil {
		return undone, err
	}
	canaries, err := p.Claims(ctx, client.HasLabels{CanaryLabel})
	if err != nil {
		return undone, err
	}
	if undone.Canaries, err = p.DeleteClaims(ctx, canaries); err != nil {
		return undone, err
	}
	if !release.Keep {
		return undone, p.SetState(ctx, State{})
	}
	return undone, p.SetState(ctx, State{Phase: Released, Since: state.Since, Release: release})
}
