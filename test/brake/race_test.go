package brake

import (
	"context"
	"errors"
	"net/http"
	"path"
	"slices"
	"sync"
	"testing"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/cluster"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/karpenter"
)

// bothWays runs a test once with the controller as the one that brakes, and once with the command.
func bothWays(t *testing.T, name string, test func(s *scenario, brake func())) {
	t.Parallel()
	t.Run("controller", func(t *testing.T) {
		s := enabled.scenario(t, name)
		test(s, s.optIn)
	})
	t.Run("command", func(t *testing.T) {
		s := byDefault.scenario(t, name)
		test(s, func() { s.cli(0, "brake", "nodepool/"+s.hi) })
	})
}

func TestAClaimThatRegistersDuringItsDeleteStays(t *testing.T) {
	bothWays(t, "registers", func(s *scenario, brake func()) {
		s.outage()
		claim, answers := s.stuck()[0], make(chan int, 1)
		var once sync.Once
		s.audit.intercept(func(write cluster.Write, send func() int) {
			first := false
			if write.Method == http.MethodDelete && path.Base(write.Path) == claim {
				once.Do(func() { first = true })
			}
			if !first {
				send()
				return
			}
			_, joinErr := s.Karpenter.Join(s.t.Context(), claim, karpenter.NodeOptions{})
			_, awaitErr := s.Karpenter.Await(s.t.Context(), claim, karpv1.ConditionTypeRegistered)
			if err := errors.Join(joinErr, awaitErr); err != nil {
				s.t.Error(err)
			}
			answers <- send()
		})
		brake()
		// The node that joins releases the controller's brake, so the other claims may stay.
		s.await("the delete", func() bool { return len(answers) > 0 })
		if code := <-answers; code != http.StatusConflict {
			s.t.Errorf("the API server answered the delete with %d, want a conflict", code)
		}
		s.never(quiet, "the claim that registered was deleted", func() bool { return !s.exists(claim) })
	})
}

func TestAClaimWhoseNodeKarpenterHasNotSeenStays(t *testing.T) {
	bothWays(t, "unseen", func(s *scenario, brake func()) {
		s.outage()
		claim := s.stuck()[0]
		delay, resume := context.WithCancel(s.t.Context())
		defer resume()
		s.Karpenter.DelayRegistration(delay, claim)
		// The Node comes after the decision to brake, and before the deletes.
		join := sync.OnceFunc(func() {
			if _, err := s.Karpenter.Join(s.t.Context(), claim, karpenter.NodeOptions{}); err != nil {
				s.t.Error(err)
			}
		})
		s.audit.intercept(func(write cluster.Write, send func() int) {
			if send(); setsLimit(write) {
				join()
			}
		})
		brake()
		s.await("the other claims to be deleted", func() bool { return len(s.stuck()) <= 1 })
		s.never(quiet, "the claim with a Node was deleted", func() bool { return !slices.Contains(s.stuck(), claim) })

		resume()
		_, err := s.Karpenter.Await(s.t.Context(), claim, karpv1.ConditionTypeInitialized)
		must(s.t, err)
	})
}
