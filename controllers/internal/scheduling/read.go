package scheduling

import (
	"context"
	"errors"
	"time"

	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/sampling"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
)

const (
	// readTimeout bounds one read. A command cannot be cancelled, only no longer waited for.
	readTimeout = 3 * time.Minute
	// wrapUp ends a pending read just before the verdict is due, so that the verdict can use its first steps.
	wrapUp = 2 * gather
)

// startReads books the commands of a plan together, so that they cost one write.
func (p *planner) startReads(ctx context.Context, reads []sampling.Read, now time.Time) {
	commands := 0
	for _, read := range reads {
		if !read.StateOnly {
			commands++
		}
	}
	bookings := p.commands.book(commands)
	for _, read := range reads {
		var booked *booking
		if !read.StateOnly {
			booked, bookings = bookings[0], bookings[1:]
		}
		p.startRead(ctx, read, booked, now)
	}
}

func (p *planner) startRead(ctx context.Context, read sampling.Read, booked *booking, now time.Time) {
	e := p.members[read.Target]
	collection := read.Target.Begin(read, now)
	collection.Cloud, collection.Catalog = p.CloudOf(collection.Target), p.options.Catalog
	readCtx, cancel := context.WithDeadline(ctx, times.Earlier(now.Add(readTimeout), read.Target.VerdictBy().Add(-wrapUp)))
	e.cancel = cancel
	p.running++
	p.background.Go(func() {
		defer cancel()
		var result collect.Result
		made := booked == nil || booked.await(ctx) == sampling.NoLimit
		if made = made && !errors.Is(readCtx.Err(), context.Canceled); made {
			result = collection.Run(readCtx)
		}
		if booked != nil {
			p.commands.settle(booked, result.CommandSent)
		}
		abandoned := !made || errors.Is(readCtx.Err(), context.Canceled)
		if result.Problem != nil && !abandoned {
			logf.FromContext(ctx).Info("cannot read the machine", "subject", collection.Target.Subject, "problem", result.Problem.Message)
		}
		p.post(func(p *planner) {
			p.running--
			e.cancel = nil
			switch t := read.Target; {
			case t.State != sampling.Reading:
			case abandoned:
				t.State = sampling.Stuck
			default:
				t.Record(read, result, now, time.Now())
			}
			e.publish()
			p.planSoon()
		})
	})
}
