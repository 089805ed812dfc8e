package scheduling

import (
	"context"
	"errors"
	"fmt"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/sampling"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Probe runs the script on a machine that is not stuck, and waits for it. It has the lowest priority in the budget,
// and is Throttled when that or the limit on concurrent commands holds it back.
func (s *Scheduler) Probe(ctx context.Context, target cloud.Target) (*evidence.Bundle, error) {
	var found *evidence.Bundle
	done := make(chan error, 1)
	s.post(func(p *planner) {
		if err := p.roomForProbe(); err != nil {
			done <- throttled(err.Error())
			return
		}
		booked := p.commands.book(1)[0]
		p.running++
		p.planSoon()
		p.background.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, readTimeout)
			defer cancel()
			var err error
			if limit := booked.await(ctx); limit != sampling.NoLimit {
				err = throttled(limit.String())
			} else {
				found, err = s.CloudOf(target).Probe(ctx, target)
			}
			p.commands.settle(booked, collect.MayHaveRun(err))
			s.post(func(p *planner) {
				p.running--
				p.planSoon()
			})
			done <- err
		})
	})
	select {
	case err := <-done:
		return found, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *planner) roomForProbe() error {
	budget := p.commands.budget()
	switch limit := budget.Shortage(sampling.Routine); {
	case limit == sampling.HourlyLimit:
		return fmt.Errorf("%d of the %d commands that --max-commands-per-hour allows were sent in the last hour, "+
			"and the rest are kept for stuck machines; ask again later", budget.Spent, budget.PerHour)
	case limit != sampling.NoLimit:
		return errors.New(limit.String())
	case p.running >= p.options.MaxConcurrent:
		return errors.New("as many stuck machines are being read as --max-concurrent-commands allows; ask again later")
	}
	return nil
}

func throttled(why string) error { return &cloud.Error{Problem: cloud.Throttled, Message: why} }
