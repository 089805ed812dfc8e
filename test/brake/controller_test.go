package brake

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/karpenter"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/world"
)

func TestFromTheOutageToTheRelease(t *testing.T) {
	s := enabled.scenario(t, "whole")
	s.optIn()
	nodes := s.addNodes(3)
	s.kubectl("annotate", "node", nodes[2], karpv1.DoNotDisruptAnnotationKey+"=true")
	before := s.settings(nodes...)

	s.outlastJoins()
	s.breakPool()
	s.awaitBound(s.lo, s.addPods(3)...)
	if !s.limited() || len(s.stuck()) > 0 || s.launches() != 6 {
		t.Errorf("after %d launches the claims %q are stuck; want the limit, 3 healthy and 3 failed launches, and none stuck", s.launches(), s.stuck())
	}
	s.wantHeld(nodes[:2]...)
	if s.held(nodes[2]) {
		t.Error("the Node with its user's own do-not-disrupt is marked as held")
	}
	wantMentions(t, s.awaitEvent(corev1.EventTypeWarning, v1alpha1.EventBrakeApplied), "can go to NodePool "+s.lo, "on since", "next canary", "nodeclaim-doctor release nodepool/"+s.hi)
	s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeDeletedClaims)
	s.await("the metrics", func() bool {
		return s.metric("brake_applied_timestamp_seconds", `by="controller"`) && s.metric("brake_next_canary_timestamp_seconds")
	})
	s.awaitRecord("a brake that is on, and the evidence", func(status v1alpha1.DiagnosisStatus) bool {
		return status.Brake != nil && status.Brake.Automatic && status.Brake.NextCanaryAt != nil && len(status.Evidence) > 0
	})

	wantMentions(t, s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeCanaryFailed), string(v1alpha1.ReasonKubeletFlagUnknown))
	if !s.limited() {
		t.Fatal("a canary that failed released the brake")
	}
	s.mendPool()
	s.awaitRestored(before)
	wantMentions(t, s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeReleased), "canary")
	s.await("the metrics to go", func() bool { return !s.metric("brake_applied_timestamp_seconds") })
	s.awaitRecord("the release", func(status v1alpha1.DiagnosisStatus) bool {
		return status.Brake != nil && status.Brake.ReleasedAt != nil
	})
	s.wantNoEvents(v1alpha1.EventBrakeNoFallback, v1alpha1.EventBrakeNodeExpiring, v1alpha1.EventBrakeIneffective, v1alpha1.EventBrakeUnavailable)
	s.awaitBound(s.hi, s.addPods(1)...)
}

func (s *scenario) awaitRecord(what string, shows func(v1alpha1.DiagnosisStatus) bool) {
	s.t.Helper()
	s.await("a Diagnosis to show "+what, func() bool {
		records, err := s.Diagnoses(s.t.Context(), s.hi)
		must(s.t, err)
		return slices.ContainsFunc(records, func(record v1alpha1.Diagnosis) bool { return shows(record.Status) })
	})
}

func TestTheControllerWaitsForTheOptInAndTheThirdFailure(t *testing.T) {
	s := enabled.scenario(t, "patient")
	s.optIn()
	s.strand(2)
	s.awaitEvidence()
	changed := func() bool { return s.steps() > 0 }
	s.never(quiet, "two failed claims made the controller change the pool", changed)

	s.annotate(v1alpha1.AnnotationAutoBrake, "null")
	s.strand(1)
	s.awaitEvidence()
	s.never(quiet, "the controller changed a pool that has not opted in", changed)

	s.annotate(v1alpha1.AnnotationAutoBrake, `"dry-run"`)
	s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeDryRun)
	s.never(quiet, "the controller changed a pool in a dry run", changed)

	s.optIn()
	s.awaitBraked()
}

func TestOneBrokenInstanceTypeDoesNotStopThePool(t *testing.T) {
	s := enabled.scenario(t, "type")
	s.optIn()
	s.addNodes(1)
	s.outlastJoins()
	s.OnLaunch(s.hi, func(claim *karpv1.NodeClaim) world.Boot {
		if !scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...).Get(corev1.LabelInstanceTypeStable).Has(karpenter.SmallInstanceType) {
			return world.Boot{Stuck: s.broken}
		}
		return world.Boot{}
	})
	s.addPods(3, func(pod *corev1.Pod) {
		pod.Spec.NodeSelector[corev1.LabelInstanceTypeStable] = karpenter.LargeInstanceType
	})
	s.await("three stuck claims", func() bool { return len(s.stuck()) == 3 })
	s.awaitEvidence()
	s.never(quiet, "one broken type made the controller change the pool", func() bool { return s.steps() > 0 })
	s.awaitBound(s.hi, s.addPods(1)...)
}

func TestAPodWithNoOtherPoolKeepsTheBrakeOff(t *testing.T) {
	s := enabled.scenario(t, "nowhere")
	s.optIn()
	s.outage(only(s.hi))
	wantMentions(t, s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeUnavailable), "pod default/"+s.name+"-pod-")
	if s.steps() > 0 {
		t.Error("the pool was changed")
	}
}

func TestAPodThatIsTooLargeForTheOtherPoolEndsTheBrake(t *testing.T) {
	t.Parallel()
	s := enabled.open(t, "large")
	s.createPool(s.hi, 100)
	s.createPool(s.lo, 10, func(pool *karpv1.NodePool) {
		pool.Spec.Template.Spec.Requirements = append(pool.Spec.Template.Spec.Requirements, karpv1.NodeSelectorRequirementWithMinValues{
			Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpIn, Values: []string{karpenter.SmallInstanceType},
		})
	})
	s.awaitBound(s.lo, s.autoBrake()...)
	pod := s.addPods(1, func(pod *corev1.Pod) {
		pod.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse("3")
	})[0]
	wantMentions(t, s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeReleased), "makes a claim for pod default/"+pod)
	s.await("a claim for the pod", func() bool { return len(s.stuck()) == 1 })
}

func TestOptingOutReleases(t *testing.T) {
	t.Parallel()
	for name, annotation := range map[string]struct{ key, value string }{
		"removed": {v1alpha1.AnnotationAutoBrake, "null"},
		"false":   {v1alpha1.AnnotationAutoBrake, `"false"`},
		"dry-run": {v1alpha1.AnnotationAutoBrake, `"dry-run"`},
		"ignore":  {v1alpha1.AnnotationIgnore, `"true"`},
	} {
		t.Run(name, func(t *testing.T) {
			s := enabled.scenario(t, "out-"+name)
			node := s.addNodes(1)[0]
			before := s.settings(node)
			s.autoBrake()
			s.wantHeld(node)

			s.annotate(annotation.key, annotation.value)
			s.awaitRestored(before)
			s.awaitNoState()
		})
	}
}

func TestAReleaseByHandIsRespected(t *testing.T) {
	t.Parallel()
	for name, release := range map[string]func(*scenario){
		"command": func(s *scenario) { s.cli(0, "release", "nodepool/"+s.hi) },
		"kubectl": func(s *scenario) { s.runDocs("To release:") },
	} {
		t.Run(name, func(t *testing.T) {
			s := enabled.scenario(t, "hand-"+name)
			s.autoBrake()
			release(s)
			s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeReleased)
			s.outage()
			s.never(quiet, "the controller braked again in the same outage", s.limited)

			// Only the note of the release held it back.
			s.cli(0, "release", "nodepool/"+s.hi, "--forget")
			s.await("the controller to brake again", s.limited)
		})
	}
}

func TestTheControllerTakesOverABrakeByHandOnceThePoolOptsIn(t *testing.T) {
	s := enabled.scenario(t, "takeover")
	before := s.settings(s.addNodes(1)...)
	s.cli(0, "brake", "nodepool/"+s.hi)
	s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeApplied)
	s.never(firstCanary+quiet, "the controller meddled with a person's brake", func() bool { return !s.limited() || len(s.canaries()) > 0 })

	s.optIn()
	s.awaitRestored(before)
}

func TestAStaticPoolIsToldAndLeftAlone(t *testing.T) {
	t.Parallel()
	s := enabled.open(t, "static")
	s.breakPool()
	s.createPools(func(pool *karpv1.NodePool) {
		pool.Spec.Replicas, pool.Spec.Weight, pool.Spec.Limits = new(int64(3)), nil, nil
	})
	s.await("three stuck claims", func() bool { return len(s.stuck()) == 3 })
	s.awaitEvidence()
	if err := s.tryPatchPool(limitPatch); err == nil {
		t.Fatal("a static pool now takes the limit, so the brake may be able to serve one")
	}

	wantMentions(t, s.cli(1, "brake", "nodepool/"+s.hi), "static", "limits.nodes")
	s.optIn()
	wantMentions(t, s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeUnavailable), "static")
	s.never(quiet, "a static pool was changed", func() bool { return s.steps() > 0 })
}

func TestTheDefaultInstallCannotBrake(t *testing.T) {
	s := byDefault.scenario(t, "default")
	node := s.addNodes(1)[0]
	s.optIn()
	s.outlastJoins()
	s.outage()
	wantMentions(t, s.awaitEvent(corev1.EventTypeNormal, "AnnotationIgnored"), "brake.enabled")
	s.annotate(v1alpha1.AnnotationAutoBrake, `"dry-run"`)
	s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeDryRun)
	s.optIn()
	s.never(quiet, "the default install changed a pool", func() bool { return s.steps() > 0 })

	for _, args := range [][]string{
		{"patch", "nodepool", s.hi, "--type=merge", "--patch", limitPatch},
		{"annotate", "node", node, karpv1.DoNotDisruptAnnotationKey + "=true"},
		{"delete", "nodeclaim", s.stuck()[0]},
	} {
		if _, err := s.Kubectl(append(args, "--kubeconfig", s.DoctorKubeconfig())...); err == nil {
			t.Errorf("the default install may run kubectl %s", args)
		} else {
			wantMentions(t, err.Error(), "Forbidden")
		}
	}
}

func TestAPolicyThatRefusesAStepLeavesThePoolAlone(t *testing.T) {
	s := enabled.scenario(t, "policy")
	node := s.addNodes(1)[0]
	s.refuse("nodes", "object.metadata.?annotations[?'"+heldKey+"'].orValue('') != '"+s.hi+"'")
	s.await("the policy to hold", func() bool {
		_, err := s.Kubectl("annotate", "node", node, heldKey+"="+s.hi, "--dry-run=server")
		return err != nil
	})
	s.outlastJoins()
	s.outage()

	wantMentions(t, s.cli(1, "brake", "nodepool/"+s.hi), "cannot be braked")
	s.optIn()
	s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeUnavailable)
	s.never(quiet, "a pool whose Nodes cannot be held was changed", func() bool { return s.steps() > 0 })
}

// refuse makes the API server refuse the updates of a core resource for which a CEL expression is false.
func (s *scenario) refuse(resource, expression string) {
	s.t.Helper()
	must(s.t, s.Apply(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: `+s.name+`}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [`+resource+`]}]
  validations: [{expression: "`+expression+`"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: `+s.name+`}
spec: {policyName: `+s.name+`, validationActions: [Deny]}
`))
}

func TestLaunchesDespiteTheLimitStopTheDeletes(t *testing.T) {
	s := enabled.scenario(t, "ineffective")
	s.autoBrake()
	s.awaitEvent(corev1.EventTypeNormal, v1alpha1.EventBrakeCanaryFailed)
	s.wantNoEvents(v1alpha1.EventBrakeIneffective)

	// This is what a Karpenter that ignored the limit would make.
	claim := karpenter.NodeClaim(s.pool(), s.hi+"-despite")
	must(t, s.Client.Create(t.Context(), claim))
	wantMentions(t, s.awaitProblem(v1alpha1.EventBrakeIneffective), claim.Name)
	s.await("the claim to launch", func() bool { return len(s.stuck()) == 1 })
	s.awaitEvidence()
	canaries := len(s.canaries())
	s.changeTemplate("2")
	s.never(quiet, "the controller went on deleting claims or sending canaries", func() bool { return !s.exists(claim.Name) || len(s.canaries()) > canaries })

	_, err := s.Karpenter.Join(t.Context(), claim.Name, karpenter.NodeOptions{})
	must(t, err)
	s.await("the node to release the brake", func() bool { return !s.limited() })
}
