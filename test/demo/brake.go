package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/karpenter"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/world"
)

const (
	showPods  = "get pods -o custom-columns=NAME:.metadata.name,STATUS:.status.phase,NODE:.spec.nodeName"
	showPools = "get nodepools -o custom-columns=NAME:.metadata.name,WEIGHT:.spec.weight,CLASS:.spec.template.spec.nodeClassRef.name,LIMITS:.spec.limits"
	showNodes = "get nodes -o custom-columns=NAME:.metadata.name,HELD:.metadata.annotations.nodeclaim-doctor\\.io/held,TAINTS:.spec.taints[*].key"
	// unbraked is the row of the preferred pool with only its user's limit.
	unbraked = `preferred +100 +\S+ +map\[cpu:100\]`
)

func playBrake(ctx context.Context, s stage) error {
	for _, step := range []func(context.Context) error{s.setUpPools, s.breakPool, s.showBrake, s.mendPool} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func weightedPool(name string, weight int, class string) string {
	return fmt.Sprintf(`apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: %s}
spec:
  weight: %d
  limits: {cpu: "100"}
  disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 1m}
  template:
    spec:
      nodeClassRef: {group: karpenter.azure.com, kind: AKSNodeClass, name: %s}
      requirements: [{key: kubernetes.io/os, operator: In, values: [linux]}]
`, name, weight, class)
}

func (s stage) setUpPools(ctx context.Context) error {
	say("All of Karpenter's controllers run here, with a real kube-scheduler. There are two pools, and a pod goes to the heavier.")
	version := karpenter.KubeletVersion[1:]
	if err := s.Apply(
		world.NamedAKSNodeClass("latest", version), world.NamedAKSNodeClass("pinned", version),
		weightedPool("preferred", 100, "latest"), weightedPool("fallback", 10, "pinned"),
	); err != nil {
		return err
	}
	if _, err := s.Kubectl("wait", "nodepools", "--all", "--for=condition=Ready", "--timeout=2m"); err != nil {
		return err
	}
	return errors.Join(
		s.Client.Create(ctx, world.Pod("web-0", nil)), s.awaitPods(ctx),
		s.show(showPools, unbraked), s.show(showPods, `web-0 +Running +preferred-`),
	)
}

func (s stage) breakPool(ctx context.Context) error {
	say("The class \"latest\" moves to a Kubernetes version on which kubelet does not start. Three more pods arrive.")
	node := nodetree.TwoRemovedFlags()
	broken, err := s.Tree(node)
	if err != nil {
		return err
	}
	s.OnLaunch("preferred", func(claim *karpv1.NodeClaim) world.Boot {
		if claim.Spec.NodeClassRef.Name == "latest" {
			return world.Boot{Stuck: broken}
		}
		return world.Boot{}
	})
	// A node that was launched within half a minute of the failures would show that the pool can work.
	time.Sleep(31 * time.Second)
	if err := errors.Join(
		s.Apply(world.NamedAKSNodeClass("latest", node.KubeletVersion[1:])),
		s.Client.Create(ctx, world.Pod("web-1", nil)), s.Client.Create(ctx, world.Pod("web-2", nil)), s.Client.Create(ctx, world.Pod("web-3", nil)),
	); err != nil {
		return err
	}
	if err := s.awaitPoolEvent(ctx, string(v1alpha1.ReasonKubeletFlagUnknown)); err != nil {
		return err
	}
	return errors.Join(s.show(showPods, `web-1 +Pending +<none>`), s.show("get diagnoses -A", `preferred.*KubeletFlagUnknown`))
}

func (s stage) showBrake(ctx context.Context) error {
	say("Left alone, Karpenter would buy those VMs again every 15 minutes. The pool opts in to the brake.")
	if err := s.show("annotate nodepool preferred " + v1alpha1.AnnotationAutoBrake + "=true"); err != nil {
		return err
	}
	if err := s.awaitPoolEvent(ctx, v1alpha1.EventBrakeApplied); err != nil {
		return err
	}
	if err := errors.Join(s.show(showPools, `preferred .*nodeclaim-doctor.io/brake:-1`), s.awaitPods(ctx)); err != nil {
		return err
	}
	say("The stuck claims are deleted, so their pods move to the other pool. The healthy node is held against drift.")
	if err := errors.Join(
		s.show(showPods, `web-0 +Running +preferred-`, `web-1 +Running +fallback-`, `web-2 +Running +fallback-`, `web-3 +Running +fallback-`),
		s.show(showNodes, `preferred-\S+ +preferred `),
	); err != nil {
		return err
	}
	say("One canary tries the pool, and fails like the others.")
	return s.awaitPoolEvent(ctx, v1alpha1.EventBrakeCanaryFailed)
}

func (s stage) mendPool(ctx context.Context) error {
	say("The pool is mended, so the next canary goes at once. It joins, and the brake lets go.")
	if err := s.show(`patch nodepool preferred --type merge -p {"spec":{"template":{"spec":{"nodeClassRef":{"name":"pinned"}}}}}`); err != nil {
		return err
	}
	if err := s.awaitPoolEvent(ctx, v1alpha1.EventBrakeReleased); err != nil {
		return err
	}
	return errors.Join(
		s.show(showPools, unbraked),
		s.show(showNodes, `preferred-\S+ +<none> +nodeclaim-doctor.io/canary`, `\A.*\n(\S+ +<none> .*\n)+\z`),
		s.show("events --for nodepool/preferred",
			`(?s)Warning +BrakeApplied.*BrakeCanarySent.*BrakeReleased`, v1alpha1.EventBrakeDeletedClaims, v1alpha1.EventBrakeCanaryFailed),
	)
}

func (s stage) awaitPods(ctx context.Context) error {
	return world.Await(ctx, "every pod to run", func() (bool, error) {
		var pods corev1.PodList
		err := s.Client.List(ctx, &pods, client.MatchingFields{"status.phase": string(corev1.PodPending)})
		return len(pods.Items) == 0, err
	})
}

func (s stage) awaitPoolEvent(ctx context.Context, reason string) error {
	return world.Await(ctx, "the event "+reason, func() (bool, error) {
		events, err := s.Events(ctx, "preferred")
		return slices.ContainsFunc(events, func(event eventsv1.Event) bool { return event.Reason == reason }), err
	})
}
