package nodes

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud/azure"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/azureemulator"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/realkubelet"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/realnode"
)

// testLateNetwork is a healthy node whose API server's name is late to resolve, and whose network plugin is late to arrive.
func (s *stage) testLateNetwork(t *testing.T) {
	const name = "late." + realnode.Domain
	m := s.newMachine(t)
	waitsFor(name)(m)
	m.BeforeJoin += "\nmv /etc/cni/net.d/* /tmp/\ntrap 'sleep 8 && cp /tmp/*.conflist /etc/cni/net.d/' EXIT"
	s.testHealthy(t, m, func(n *node) {
		if n.hasLogged(t, "Could not resolve host") && time.Since(n.booted) > 15*time.Second {
			s.Network.AddName(name, realnode.Gateway)
		}
	})
}

// testLateApproval is a healthy node whose certificate request waits for a slow approver.
func (s *stage) testLateApproval(t *testing.T) {
	m := s.newMachine(t)
	m.Token = realkubelet.UnapprovedToken
	s.testHealthy(t, m, func(n *node) {
		var requests certificatesv1.CertificateSigningRequestList
		must(t, s.Client.List(t.Context(), &requests))
		for _, request := range requests.Items {
			block, _ := pem.Decode(request.Spec.Request)
			ours := bytes.Contains(block.Bytes, []byte("system:node:"+n.Name))
			if ours && len(request.Status.Conditions) == 0 && time.Since(request.CreationTimestamp.Time) > 5*time.Second {
				request.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{{Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue}}
				must(t, s.Client.SubResource("approval").Update(t.Context(), &request))
			}
		}
	})
}

// testHealthy probes a node from its first second until it is Ready, while the controller watches its claim.
// It calls between, if that is set, between probes.
func (s *stage) testHealthy(t *testing.T, m *machine, between func(*node)) {
	collector := s.collector(t)
	s.claim(t, m, azureemulator.VM{Name: m.Name, Provisioning: "Creating"})
	n := s.boot(t, m)
	s.Azure.Add(n.vm(t.Context()))
	var last *evidence.Bundle
	defer func() { n.keepLogs(t, v1alpha1.ReasonHealthy, last) }()

	var probes []*probe
	var pending sync.WaitGroup
	defer pending.Wait()
	// The last probe starts once the node is Ready.
	for ready := false; !ready; {
		if time.Since(n.booted) > awaitTimeout {
			t.Fatal("the node did not turn Ready")
		}
		ready = len(probes) > 0 && s.ready(t, n)
		probes = append(probes, s.startProbe(t, collector, n, len(probes), &pending))
		if between != nil {
			between(n)
		}
	}
	pending.Wait()
	s.wantUnreadable(t, n)

	var finding diagnose.Finding
	for i, p := range probes {
		must(t, p.err)
		before := finding.Reason
		last, finding = p.bundle, new(diagnose.Catalog).Diagnose(p.bundle)
		if i == 0 || finding.Reason != before {
			t.Logf("probe %d of %d, after %v: %s", i+1, len(probes), p.age, finding.Reason)
		}
		isCause := finding.Reason != v1alpha1.ReasonHealthy && finding.Reason != v1alpha1.ReasonUndetermined
		if isCause && (!finding.Outlook.Unsettled || finding.Confidence == diagnose.Certain) {
			t.Errorf("wrong answer: after %v, %s %s would be announced: %s", p.age, finding.Confidence, finding.Reason, finding.Message)
			return
		}
	}
	if !finding.Outlook.Joined {
		t.Errorf("wrong answer: the Ready node is %s: %s", finding.Reason, finding.Message)
	}
	_, err := s.Karpenter.Await(t.Context(), n.Name, karpv1.ConditionTypeRegistered)
	must(t, err)
	await(t, "the claim to have no condition of ours", func() bool {
		condition, err := s.Diagnosed(t.Context(), n.Name)
		must(t, err)
		return condition.Type == ""
	})
	if reasons := s.eventReasons(t, n); len(reasons) > 0 {
		t.Errorf("wrong answer: the claim got the events %v", reasons)
	}
}

func (s *stage) ready(t *testing.T, n *node) bool {
	var object corev1.Node
	must(t, client.IgnoreNotFound(s.Client.Get(t.Context(), client.ObjectKey{Name: n.Name}, &object)))
	return slices.ContainsFunc(object.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// collector is the controller's own client of Azure.
func (s *stage) collector(t *testing.T) *azure.Client {
	collector, err := azure.New(azure.Options{
		SubscriptionID: azureemulator.SubscriptionID, ResourceGroups: []string{azureemulator.ResourceGroup}, ClusterName: azureemulator.ClusterName,
		Credential: "workload-identity", TenantID: azureemulator.TenantID, ClientID: azureemulator.ClientID, TokenFile: s.Azure.TokenFile(),
		ResourceManagerEndpoint: s.Azure.URL(), AuthorityHost: s.Azure.URL(), CAFile: s.Azure.CAFile(),
		Limiter: cloud.NewLimiter(cloud.LimiterOptions{PerSecond: 1000}),
	})
	must(t, err)
	return collector
}

type probe struct {
	// age is the node's when the script began.
	age    time.Duration
	bundle *evidence.Bundle
	err    error
}

// startProbe returns once the script has run, and leaves the polling for its result pending.
// Azure allows a VM few commands, so each probe reaches the node under a name of its own.
func (s *stage) startProbe(t *testing.T, collector *azure.Client, n *node, number int, pending *sync.WaitGroup) *probe {
	p := &probe{}
	ran := make(chan struct{})
	done := sync.OnceFunc(func() { close(ran) })
	vm := n.vm(t.Context())
	run := vm.Agent
	vm.Name = fmt.Sprintf("%s-%d", n.Name, number)
	vm.Agent = func(script []string) nodetree.Output {
		defer done()
		p.age = time.Since(n.booted).Round(100 * time.Millisecond)
		return run(script)
	}
	target := cloud.Target{ProviderID: s.Azure.Add(vm)}
	pending.Go(func() {
		defer done()
		if p.bundle, p.err = collector.Probe(t.Context(), target); p.err == nil {
			p.bundle.CollectedAt = time.Now()
			p.bundle.Instance, p.err = collector.Inspect(t.Context(), target)
		}
	})
	<-ran
	return p
}
