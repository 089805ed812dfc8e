package scheduling

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// quietCloud has machines that run, and show nothing.
type quietCloud struct{ absentCloud }

func (quietCloud) Inspect(context.Context, cloud.Target) (*evidence.Instance, error) {
	return &evidence.Instance{Cloud: "azure", Power: evidence.PowerRunning, Agent: evidence.AgentReady}, nil
}

func (quietCloud) Probe(context.Context, cloud.Target) (*evidence.Bundle, error) {
	return &evidence.Bundle{Host: &evidence.Host{Clock: time.Now(), UptimeSeconds: 120}}, nil
}

func start(t *testing.T) *Scheduler {
	s := New(Options{
		Clouds: map[string]collect.Cloud{"azure": quietCloud{}}, Metrics: metrics.New(prometheus.NewRegistry(), "test"),
		MaxConcurrent: 25, MaxCommandsPerHour: 120, Client: fake.NewFakeClient(), Namespace: "doctor",
	})
	go func() { _ = s.Start(t.Context()) }() // It returns no error.
	return s
}

// review does for a stuck claim what its reconciler does.
func review(s *Scheduler, providerID string) v1alpha1.Reason {
	of := &subject.Subject{Phase: subject.Registering, Launched: time.Now().Add(-2 * time.Minute), Target: cloud.Target{ProviderID: providerID}}
	of.Ref.UID = "claim"
	of.Wait(time.Now(), of.Launched, 15*time.Minute)
	s.Track(of, subject.Traits{}, nil, func() {})
	return s.Verdict(of, &evidence.Bundle{}).Finding.Reason
}

func TestTheLastWordOnAClaimThatGoes(t *testing.T) {
	for name, c := range map[string]struct {
		providerID string
		after      time.Duration
		joined     bool
		want       v1alpha1.Reason
	}{
		"before it was read":       {providerID: "azure://vm"},
		"after a read":             {providerID: "azure://vm", after: time.Second, want: v1alpha1.ReasonUndetermined},
		"after a read that failed": {providerID: "other://vm", after: time.Second, want: v1alpha1.ReasonEvidenceUnavailable},
		"because it joined":        {providerID: "azure://vm", after: time.Second, joined: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := start(t)
				synctest.Wait()
				review(s, c.providerID)
				time.Sleep(c.after)
				var got v1alpha1.Reason
				if last := s.Forget("claim", c.joined); last != nil {
					got = last.Finding.Reason
				}
				if got != c.want {
					t.Errorf("the last word is %q, want %q", got, c.want)
				}
			})
		})
	}
}

func TestAReconcilerDoesNotWaitForThePlanner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t)
		review(s, "azure://vm")
		time.Sleep(time.Second)
		s.post(func(*planner) { <-t.Context().Done() })
		synctest.Wait()
		if reason, last := review(s, "azure://vm"), s.Forget("claim", false); reason != v1alpha1.ReasonInProgress || last == nil {
			t.Errorf("while the planner is held up, the verdict is %s and the last word %v", reason, last)
		}
	})
}
