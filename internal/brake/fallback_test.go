package brake

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/yaml"
)

func decode[T any](t *testing.T, text string) *T {
	t.Helper()
	var object T
	if err := yaml.UnmarshalStrict([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return &object
}

func TestWhereAPodGoes(t *testing.T) {
	required := func(terms string) string {
		return `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [` + terms + `]}}}`
	}
	const (
		arm     = `{requirements: [{key: kubernetes.io/arch, operator: In, values: [arm64]}]}`
		onTeamA = `{matchExpressions: [{key: team, operator: In, values: [a]}]}`
	)
	// The pod waits for the pool "own". The pool "next" is heavier than "last", which is for the team b.
	for _, c := range []struct{ name, pod, next, want string }{
		{"it asks for nothing", ``, `{}`, "next"},
		{"it asks for a label that only its pool has", `nodeSelector: {team: a}`, `{}`, ""},
		{"its second term fits the last pool", required(onTeamA + `, {matchExpressions: [{key: team, operator: In, values: [b]}]}`), `{}`, "last"},
		{"it only prefers its pool", `affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: ` + onTeamA + `}]}}`, `{}`, "next"},
		{"the next pool has another architecture", `nodeSelector: {kubernetes.io/arch: amd64}`, arm, "last"},
		{"it asks by the label's old name", `nodeSelector: {beta.kubernetes.io/arch: amd64}`, arm, "last"},
		{"it asks for a label that the provider sets", `nodeSelector: {karpenter.azure.com/sku-family: D}`, `{}`, "next"},
		{"the next pool has too few CPUs on a node", required(`{matchExpressions: [{key: karpenter.k8s.aws/instance-cpu, operator: Gt, values: ["16"]}]}`),
			`{requirements: [{key: karpenter.k8s.aws/instance-cpu, operator: Lt, values: ["9"]}]}`, "last"},
		{"the next pool is tainted", ``, `{taints: [{key: batch, effect: NoSchedule}]}`, "last"},
		{"that taint is a preference", ``, `{taints: [{key: batch, effect: PreferNoSchedule}]}`, "next"},
		{"that taint is only for the start", ``, `{startupTaints: [{key: batch, effect: NoSchedule}]}`, "next"},
		{"it needs a GPU", `containers: [{name: a, resources: {requests: {nvidia.com/gpu: 1}}}]`, `{}`, ""},
		{"it needs a GPU, and the next pool is kept for that", `tolerations: [{operator: Exists}], containers: [{name: a, resources: {requests: {nvidia.com/gpu: 1}}}]`,
			`{taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}`, "next"},
	} {
		t.Run(c.name, func(t *testing.T) {
			api := fake.NewClientBuilder().WithObjects(
				decode[karpv1.NodePool](t, `{metadata: {name: own}, spec: {weight: 9, template: {metadata: {labels: {team: a}}}}}`),
				decode[karpv1.NodePool](t, `{metadata: {name: next}, spec: {weight: 5, template: {spec: `+c.next+`}}}`),
				decode[karpv1.NodePool](t, `{metadata: {name: last}, spec: {template: {metadata: {labels: {team: b}}}}}`),
				decode[corev1.Pod](t, `{metadata: {name: web, namespace: shop}, spec: {`+c.pod+`}, `+
					`status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}}`),
				decode[karpv1.NodeClaim](t, `{metadata: {name: own-1, labels: {karpenter.sh/nodepool: own}}}`),
			).WithIndex(&corev1.Pod{}, "status.phase", func(o client.Object) []string { return []string{string(o.(*corev1.Pod).Status.Phase)} }).
				WithIndex(&corev1.Pod{}, "spec.nodeName", func(o client.Object) []string { return []string{o.(*corev1.Pod).Spec.NodeName} }).Build()
			pool, err := Cluster{Reader: api}.Pool(t.Context(), "own")
			if err != nil {
				t.Fatal(err)
			}
			got, err := pool.Place(t.Context(), Fleet{Reader: api, ReadPods: true}, nil)
			if err != nil || got.FromClaims || strings.Join(got.Pools, ",") != c.want || strings.Contains(got.Problem, "pod shop/web") != (c.want == "") {
				t.Errorf("want the pool %q, got %q and the error %v", c.want, got.Words(), err)
			}
		})
	}
}
