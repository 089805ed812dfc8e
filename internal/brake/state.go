package brake

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// Phase is how far a brake has come. It is written before the steps that it names.
type Phase string

// The phases, in order. A pool with no State has the empty one.
const (
	// Applying is while Nodes are being held, before the limit.
	Applying Phase = "Applying"
	// On is written with the limit. Without the limit, it means that a person took that off.
	On Phase = "On"
	// Releasing is written as the limit goes, while Nodes are still held.
	Releasing Phase = "Releasing"
	// Released stays behind only to tell the controller that a person released the brake.
	Released Phase = "Released"
)

var phases = []Phase{Applying, On, Releasing, Released}

// State is what a brake needs across restarts. It is stored as JSON. Fields may be added, and none may change its meaning.
type State struct {
	Phase Phase `json:"phase"`
	// Since is when the brake was applied, and Automatic whether the controller did that.
	Since     time.Time `json:"since,omitzero"`
	Automatic bool      `json:"automatic,omitempty"`
	// ManagedSince is when the controller took charge of letting go. It is zero while that is left to a person.
	ManagedSince time.Time `json:"managedSince,omitzero"`
	// Revisions are those that the last canary was made from, or else those at ManagedSince.
	Revisions Revisions `json:"revisions,omitzero"`
	Canaries  Canaries  `json:"canaries,omitzero"`
	Release   Release   `json:"release,omitzero"`
}

// Revisions tell when something that a node is made from has changed. One that could not be read is empty.
type Revisions struct {
	Pool     string `json:"pool,omitempty"`
	Class    string `json:"class,omitempty"`
	Provider string `json:"provider,omitempty"`
}

// Canaries is what has been sent so far.
type Canaries struct {
	Sent   int       `json:"sent,omitempty"`
	LastAt time.Time `json:"lastAt,omitzero"`
	// Step counts the waits that have passed since the last change of Revisions.
	Step int `json:"step,omitempty"`
	// Pinned is whether the last one asked for an instance type that had failed.
	Pinned bool `json:"pinned,omitempty"`
}

// Release says how a brake ended.
type Release struct {
	At time.Time `json:"at,omitzero"`
	// Why is a sentence for people.
	Why string `json:"why,omitempty"`
	// Keep leaves the State on the pool, so that the controller does not brake again in this outage.
	Keep bool `json:"keep,omitempty"`
}

// ByHand is the Why of a person's release.
const ByHand = "A person released it."

// StateOf reads a pool's State. One that was garbled counts as none, since the limit and the holds still show what to undo.
func StateOf(pool *karpv1.NodePool) State {
	var state State
	if err := json.Unmarshal([]byte(pool.Annotations[StateAnnotation]), &state); err != nil || !slices.Contains(phases, state.Phase) {
		return State{}
	}
	return state
}

// SetState stores a State, or removes it when given the zero one.
func (p *Pool) SetState(ctx context.Context, state State) error {
	if _, stored := p.Annotations[StateAnnotation]; !stored && state.Phase == "" {
		return nil
	}
	if err := p.patch(ctx, state.writeTo); err != nil {
		return fmt.Errorf("writing the annotation %s of NodePool %s: %w", StateAnnotation, p.Name, err)
	}
	return nil
}

func (s State) writeTo(pool *karpv1.NodePool) {
	if s.Phase == "" {
		delete(pool.Annotations, StateAnnotation)
		return
	}
	encoded, _ := json.Marshal(s) // No field can fail to encode.
	metav1.SetMetaDataAnnotation(&pool.ObjectMeta, StateAnnotation, string(encoded))
}

// Now is the time as a State stores it.
func Now() time.Time { return time.Now().UTC().Truncate(time.Second) }
