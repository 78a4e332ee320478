package reactor

import (
	"context"
	"iter"
	"log/slog"
	"sync"
	"time"
)

// A queue is bounded, and starts its workers only when there is work.
type queue[T any] struct {
	ctx               context.Context
	group             *sync.WaitGroup
	maxWorkers, limit int
	log               *slog.Logger
	// work takes as many items as it likes.
	work  func(items iter.Seq[T])
	added chan struct{}

	mu      sync.Mutex
	items   []T
	workers int
	dropped int
	// droppedBefore counts those from before it last caught up.
	droppedBefore int
}

func newQueue[T any](ctx context.Context, group *sync.WaitGroup, workers, limit int, log *slog.Logger, work func(iter.Seq[T])) *queue[T] {
	return &queue[T]{ctx: ctx, group: group, maxWorkers: max(workers, 1), limit: max(limit, 1), log: log, work: work, added: make(chan struct{}, max(workers, 1))}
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
	q.items = append(q.items, item)
	select {
	case q.added <- struct{}{}:
	default:
	}
	if q.workers < q.maxWorkers && q.ctx.Err() == nil {
		q.workers++
		q.group.Go(func() {
			for !q.retire() {
				q.work(q.drain)
			}
		})
	}
}

// drain waits a moment for more, as what a worker has set up is then used again.
func (q *queue[T]) drain(yield func(T) bool) {
	const linger = 50 * time.Millisecond
	for q.ctx.Err() == nil {
		if item, found := q.next(); found {
			if !yield(item) {
				return
			}
			continue
		}
		select {
		case <-q.added:
		case <-time.After(linger):
			return
		}
	}
}

func (q *queue[T]) next() (item T, found bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if found = len(q.items) > 0; found {
		item = q.items[0]
		clear(q.items[:1])
		q.items = q.items[1:]
	}
	return item, found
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
	q.droppedBefore += q.dropped
	q.items, q.dropped = nil, 0
	return true
}
