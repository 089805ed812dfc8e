// Package saved writes evidence in the forms in which people save it. It shares no code with the readers.
package saved

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/yaml"
)

// Machine is a claim and its Node, which is nil if it never registered.
type Machine struct {
	Claim *karpv1.NodeClaim
	Node  *corev1.Node
}

var launched = metav1.NewTime(time.Date(2026, 12, 25, 9, 0, 0, 0, time.UTC))

// NewMachine returns a machine that is Ready, with as many labels, images and conditions as one on AKS has.
func NewMachine(number int) Machine {
	name := fmt.Sprintf("web-n%05d", number)
	id := "azure:///subscriptions/0/resourceGroups/mc_web/providers/Microsoft.Compute/virtualMachines/aks-" + name
	labels := map[string]string{karpv1.NodePoolLabelKey: "web"}
	for i := range 30 {
		labels[fmt.Sprint("karpenter.azure.com/sku-fact-", i)] = "true"
	}
	claim := &karpv1.NodeClaim{
		TypeMeta:   metav1.TypeMeta{APIVersion: "karpenter.sh/v1", Kind: "NodeClaim"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels, CreationTimestamp: launched},
		Spec:       karpv1.NodeClaimSpec{NodeClassRef: &karpv1.NodeClassReference{Group: "karpenter.azure.com", Kind: "AKSNodeClass", Name: "default"}},
		Status:     karpv1.NodeClaimStatus{ProviderID: id, NodeName: "aks-" + name},
	}
	for _, step := range []string{"Launched", "Registered", "Initialized", "ConsistentStateFound", "Ready"} {
		claim.Status.Conditions = append(claim.Status.Conditions, status.Condition{Type: step, Status: "True", Reason: step, LastTransitionTime: launched})
	}
	node := &corev1.Node{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
		ObjectMeta: metav1.ObjectMeta{Name: "aks-" + name, Labels: labels, CreationTimestamp: launched},
		Spec:       corev1.NodeSpec{ProviderID: id},
		Status:     corev1.NodeStatus{NodeInfo: corev1.NodeSystemInfo{KubeletVersion: "v1.34.3"}},
	}
	for i := range 15 {
		image := corev1.ContainerImage{Names: []string{fmt.Sprintf("r.example/app%d@sha256:%064x", i, i), fmt.Sprintf("r.example/app%d:1", i)}, SizeBytes: 9e6}
		node.Status.Images = append(node.Status.Images, image)
	}
	add := func(kind corev1.NodeConditionType, value corev1.ConditionStatus, reason, message string) {
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{
			Type: kind, Status: value, Reason: reason, Message: message, LastHeartbeatTime: launched, LastTransitionTime: launched,
		})
	}
	// Node Problem Detector adds most of them.
	for _, problem := range strings.Fields("FrequentKubeletRestart FrequentContainerdRestart KernelDeadlock ReadonlyFilesystem KubeletProblem " +
		"ContainerRuntimeProblem FilesystemCorruptionProblem VMEventScheduled MemoryPressure DiskPressure PIDPressure") {
		add(corev1.NodeConditionType(problem), "False", "No"+problem, "the node does not have this problem")
	}
	add(corev1.NodeReady, "True", "KubeletReady", "kubelet is posting ready status")
	return Machine{claim, node}
}

// SetReady changes the Node's Ready condition, an hour after the launch.
func (m Machine) SetReady(value corev1.ConditionStatus, reason, message string) {
	ready := &m.Node.Status.Conditions[len(m.Node.Status.Conditions)-1]
	ready.Status, ready.Reason, ready.Message, ready.LastTransitionTime = value, reason, message, metav1.NewTime(launched.Add(time.Hour))
}

// Hold makes the claim wait at a step, and so at each later one.
func (m Machine) Hold(step, reason, message string) {
	var held bool
	for i := range m.Claim.Status.Conditions {
		c := &m.Claim.Status.Conditions[i]
		if held = held || c.Type == step; held {
			c.Status, c.Reason, c.Message = "Unknown", reason, message
		}
	}
}

// LoseCNI makes the machine one whose network plugin never came up.
func (m Machine) LoseCNI() {
	m.Hold("Initialized", "NodeNotReady", "Node status is NotReady")
	m.SetReady("False", "KubeletNotReady", "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady "+
		"message:Network plugin returns error: cni plugin not initialized")
}

// ListForm is a way to print a list: its start, what stands between two objects, its end, and each object.
type ListForm struct {
	start, between, end string
	print               func(compact []byte) []byte
}

// The forms of `kubectl get -o yaml` and `-o json`, and of the latter after `jq -c .` and `jq -c '.items[]'`.
var (
	YAML = ListForm{"apiVersion: v1\nitems:\n", "", "kind: List\nmetadata:\n  resourceVersion: \"\"\n", func(compact []byte) []byte {
		return Must(yaml.JSONToYAML([]byte("[" + string(compact) + "]")))
	}}
	JSON = ListForm{"{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n        ", ",\n        ", "\n    ],\n    \"kind\": \"List\"\n}\n", func(compact []byte) []byte {
		return Must(json.MarshalIndent(json.RawMessage(compact), "        ", "    "))
	}}
	OneLine = ListForm{`{"apiVersion":"v1","items":[`, ",", `],"kind":"List"}`, func(compact []byte) []byte { return compact }}
	Stream  = ListForm{"", "\n", "\n", OneLine.print}
)

// Write prints the claims and then the Nodes, with sorted keys as kubectl does. It asks for each machine twice, and holds none.
func (f ListForm) Write(w io.Writer, count int, machine func(number int) Machine) error {
	out := bufio.NewWriter(w)
	lead := f.start
	for i := range 2 * count {
		m := machine(i % count)
		var object runtime.Object = m.Claim
		if i >= count {
			if object = m.Node; m.Node == nil {
				continue
			}
		}
		_, _ = out.WriteString(lead)
		_, _ = out.Write(f.print(Must(json.Marshal(Must(runtime.DefaultUnstructuredConverter.ToUnstructured(object))))))
		lead = f.between
	}
	_, _ = out.WriteString(f.end)
	return out.Flush()
}

// Must is for calls that cannot fail on what this package gives them.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
