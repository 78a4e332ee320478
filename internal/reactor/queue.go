package reactor

import (
	"context"
	"iter"
	"log/slog"
	"sync"
)

// A queue is bounded, and starts its workers only when there is work.
type queue[T any] struct {
	ctx               context.Context
	group             *sync.WaitGroup
	maxWorkers, limit int
	log               *slog.Logger
	// work takes as many items as it likes.
	work func(items iter.Seq[T])

	mu      sync.Mutex
	items   []T
	workers int
	dropped int
}

func newQueue[T any](ctx context.Context, group *sync.WaitGroup, workers, limit int, log *slog.Logger, work func(iter.Seq[T])) *queue[T] {
	return &queue[T]{ctx: ctx, group: group, maxWorkers: max(workers, 1), limit: max(limit, 1), log: log, work: work}
}

func (q *queue[T]) add(item T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.items) >= q.limit {
		if q.dropped++; q.dropped == 1 {
			q.log.Error("The reactor is dropping work, as it is too far behind", "reactor_worker_hwm", q.limit)
		}
		return
	}
	if q.items = append(q.items, item); q.workers < q.maxWorkers && q.ctx.Err() == nil {
		q.workers++
		q.group.Go(func() {
			for !q.retire() {
				q.work(q.drain)
			}
		})
	}
}

func (q *queue[T]) drain(yield func(T) bool) {
	for {
		q.mu.Lock()
		if len(q.items) == 0 || q.ctx.Err() != nil {
			q.mu.Unlock()
			return
		}
		item := q.items[0]
		clear(q.items[:1])
		q.items = q.items[1:]
		q.mu.Unlock()
		if !yield(item) {
			return
		}
	}
}

// retire reports whether a worker is no longer needed.
func (q *queue[T]) retire() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.items) > 0 && q.ctx.Err() == nil {
		return false
	}
	if q.dropped > 0 {
		q.log.Error("The reactor has caught up", "dropped", q.dropped)
	}
	q.workers--
	q.items, q.dropped = nil, 0
	return true
}
