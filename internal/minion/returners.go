package minion

import (
	"context"
	"time"

	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/returners"
)

func (w worker) sender(job *fn.Job) returners.Sender {
	s := returners.Sender{Job: job, Outbox: returners.OutboxOf(w.opts)}
	if !w.alone() {
		s.Request = w.agent.Request
	}
	return s
}

// retryReturners works on the returns that wait for a returner, until ctx ends.
func (d *daemon) retryReturners(ctx context.Context) {
	const longestWait = time.Minute
	outbox := returners.OutboxOf(d.opts)
	for wait := time.Second; ctx.Err() == nil; {
		if outbox.Empty() {
			select {
			case <-d.outboxed:
			case <-ctx.Done():
			}
			wait = time.Second
			continue
		}
		pause(ctx, wait)
		wait = min(2*wait, longestWait)
		p := d.leader()
		job, err := builtin.NewJob(p.environment())
		if err != nil {
			d.log.Error("Cannot try the returners again", "error", err)
			continue
		}
		p.sender(job).Retry(scope.Begin(ctx))
		job.Close()
		d.shrinkSoon()
	}
}

// noteOutboxed wakes retryReturners.
func (d *daemon) noteOutboxed() {
	select {
	case d.outboxed <- struct{}{}:
	default:
	}
}
