package cli

import (
	"bytes"
	"testing"
	"time"

	"github.com/awslabs/operatorpkg/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/cluster"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/karpenter"
)

// stage is a real API server with Karpenter's CRDs. No controller runs, so a test can give objects any age.
type stage struct {
	*cluster.Cluster
	t *testing.T
}

func TestAgainstACluster(t *testing.T) {
	c, err := cluster.Start(cluster.Options{Karpenter: true})
	must(t, err)
	t.Cleanup(func() { must(t, c.Stop()) })

	t.Run("a pool with no controller", func(t *testing.T) {
		s := stage{c, t}
		s.pool("empty")
		s.diagnose("nodepool/empty").prints("No claim is stuck", "The controller is not installed")
	})
	_, err = c.InstallChart("doctor", "azure.enabled=false", "aws.enabled=true", "aws.region=us-east-1", "aws.clusterName=test")
	must(t, err)
	t.Run("a pool", func(t *testing.T) { testPool(stage{c, t}) })
	t.Run("a pool with many claims to examine", func(t *testing.T) { testLargePool(stage{c, t}) })
	t.Run("a user's rule", func(t *testing.T) { testLiveRule(stage{c, t}) })
	t.Run("a pod", func(t *testing.T) { testPod(stage{c, t}) })
	t.Run("a Diagnosis", func(t *testing.T) { testRecord(stage{c, t}) })
	t.Run("what kubectl prints", func(t *testing.T) { testKubectlsForms(stage{c, t}) })
}

func (s stage) diagnose(args ...string) result {
	s.t.Helper()
	return run(s.t, nil, append(args, "--kubeconfig", s.Kubeconfig)...)
}

func (s stage) pool(name string) *karpv1.NodePool {
	pool := karpenter.NodePool(name, karpenter.AKSNodeClass)
	must(s.t, s.Client.Create(s.t.Context(), pool))
	return pool
}

// claim makes a claim whose provider ID is of no cloud, so that reading its machine fails before any call.
func (s stage) claim(pool *karpv1.NodePool, name string, conditions ...status.Condition) *karpv1.NodeClaim {
	claim := karpenter.NodeClaim(pool, name)
	must(s.t, s.Client.Create(s.t.Context(), claim))
	claim.Status.Conditions = conditions
	if len(conditions) > 0 && conditions[0].Status == metav1.ConditionTrue {
		claim.Status.ProviderID = "test://" + name
	}
	must(s.t, s.Client.Status().Update(s.t.Context(), claim))
	return claim
}

func condition(conditionType string, value metav1.ConditionStatus, reason, message string, ago time.Duration) status.Condition {
	return status.Condition{Type: conditionType, Status: value, Reason: reason, Message: message, LastTransitionTime: metav1.NewTime(time.Now().Add(-ago))}
}

func passed(conditionType string, ago time.Duration) status.Condition {
	return condition(conditionType, metav1.ConditionTrue, conditionType, "", ago)
}

func unregistered(ago time.Duration) status.Condition {
	return condition("Registered", metav1.ConditionUnknown, "NodeNotFound", "Node not registered with cluster", ago)
}

func subnetFull(ago time.Duration) status.Condition {
	return condition("Launched", metav1.ConditionUnknown, "LaunchFailed",
		"creating instance, ERROR CODE: SubnetIsFull, "+
			"Subnet nodes with address prefix 10.0.0.0/24 does not have enough capacity for 31 IP addresses.", ago)
}

// record makes an ongoing Diagnosis that blames a removed flag, with a journal as its evidence unless that is empty.
func (s stage) record(name, pool, journal string, edit func(*v1alpha1.Diagnosis)) {
	now := metav1.Now()
	record := &v1alpha1.Diagnosis{
		ObjectMeta: metav1.ObjectMeta{Namespace: "doctor", Name: name},
		Spec: v1alpha1.DiagnosisSpec{
			Owner: v1alpha1.Owner{APIVersion: "karpenter.sh/v1", Kind: "NodePool", Name: pool}, Reason: v1alpha1.ReasonKubeletFlagUnknown, OpenedAt: now,
		},
		Status: v1alpha1.DiagnosisStatus{
			State: v1alpha1.StateOngoing, FirstSeen: now, LastSeen: now, Claims: 7, LatestClaims: []string{name + "-claim"}, Changed: "Kubernetes 1.33.5 -> 1.34.3",
			Finding: v1alpha1.Finding{
				Claim: name + "-claim", Stage: v1alpha1.StageKubelet, Confidence: "certain", Fix: "Remove the flag.",
				Message: "kubelet exits at start, on a flag that it no longer has.\nLog: \"failed to parse kubelet flag: unknown flag: --own-words\".",
			},
		},
	}
	if journal != "" {
		bundle := evidence.Bundle{Subject: "nodeclaim/" + name + "-claim", Files: []evidence.File{evidence.NewFile("journal/kubelet", []byte(journal), nil)}}
		var saved bytes.Buffer
		must(s.t, bundle.Save(&saved))
		record.Status.Evidence = saved.Bytes()
	}
	if edit != nil {
		edit(record)
	}
	must(s.t, s.Client.Create(s.t.Context(), record))
}
