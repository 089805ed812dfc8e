package azure

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"golang.org/x/time/rate"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
)

func TestPollsKeepToAzuresBudgetAndLoseLittleTime(t *testing.T) {
	budget := rate.NewLimiter(rate.Every(4*time.Second), 45)
	start := time.Unix(0, 0)
	for elapsed := time.Duration(0); elapsed < 15*time.Minute; elapsed += pollInterval(elapsed) {
		budget.AllowN(start.Add(elapsed), 1)
		if left := budget.TokensAt(start.Add(elapsed)); left <= pollReserve {
			t.Fatalf("after %v only %.0f polls are left", elapsed, left)
		}
		// A command that ends just after this poll is seen at the next.
		if elapsed >= 18*time.Second && pollInterval(elapsed) > elapsed/10 {
			t.Errorf("a command of %v can be seen %v late", elapsed, pollInterval(elapsed))
		}
	}
}

func TestManyCommandsAreSeenToEndSoonUnderTheRateLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := cloud.NewLimiter(cloud.LimiterOptions{PerSecond: 10})
		c, began := &Client{options: Options{Limiter: limiter}}, time.Now()
		var commands sync.WaitGroup
		for range 25 {
			commands.Go(func() {
				// Two reads of the VM, and the command itself.
				err := errors.Join(limiter.Wait(t.Context()), limiter.Wait(t.Context()), limiter.Wait(t.Context()))
				sent := time.Now()
				_, failed := c.await(t.Context(), address{}, command{
					poll: func(ctx context.Context) (*http.Response, error) { return &http.Response{}, limiter.Wait(ctx) },
					done: func() bool { return time.Since(sent) >= shortestCommand },
					result: func(ctx context.Context) (armcompute.RunCommandResult, error) {
						return armcompute.RunCommandResult{}, limiter.Wait(ctx)
					},
				})
				if err = errors.Join(err, failed); err != nil {
					t.Error(err)
				}
			})
		}
		commands.Wait()
		// The rate limit lets the last command start after 2.5 s.
		if took := time.Since(began); took > 24*time.Second {
			t.Errorf("the last result came after %v", took)
		}
	})
}
