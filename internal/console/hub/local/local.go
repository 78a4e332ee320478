// Package local is the hub of a console with one instance.
package local

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/console/hub"
)

const (
	workers       = 8
	maxQueued     = 10_000
	maxCacheBytes = 32 << 20
)

// A Hub is a hub.Hub in memory.
type Hub struct {
	queue chan hub.Task

	mu         sync.Mutex
	listeners  map[chan struct{}]string
	unfinished map[hub.Task]bool
	cache      map[string]answer
	cacheBytes int
}

type answer struct {
	data []byte
	at   time.Time
}

// New makes a Hub.
func New() *Hub {
	return &Hub{queue: make(chan hub.Task, maxQueued), listeners: map[chan struct{}]string{}, unfinished: map[hub.Task]bool{}, cache: map[string]answer{}}
}

// Announce implements hub.Hub.
func (h *Hub) Announce(topic string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for listener, wanted := range h.listeners {
		if wanted == topic {
			select {
			case listener <- struct{}{}:
			default:
			}
		}
	}
}

// Listen implements hub.Hub.
func (h *Hub) Listen(ctx context.Context, topic string) <-chan struct{} {
	listener := make(chan struct{}, 1)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.listeners[listener] = topic
	context.AfterFunc(ctx, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.listeners, listener)
	})
	return listener
}

// Cached implements hub.Hub. A cache that is full starts afresh.
func (h *Hub) Cached(ctx context.Context, key string, maxAge time.Duration, compute func(context.Context) ([]byte, error)) ([]byte, error) {
	h.mu.Lock()
	known, found := h.cache[key]
	h.mu.Unlock()
	if found && time.Since(known.at) < maxAge {
		return known.data, nil
	}
	data, err := compute(ctx)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.cacheBytes += len(key) + len(data); h.cacheBytes > maxCacheBytes {
		clear(h.cache)
		h.cacheBytes = len(key) + len(data)
	}
	h.cache[key] = answer{data, time.Now()}
	return data, nil
}

// Enqueue implements hub.Hub.
func (h *Hub) Enqueue(_ context.Context, task hub.Task) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.unfinished[task] {
		return nil
	}
	select {
	case h.queue <- task:
		h.unfinished[task] = true
		return nil
	default:
		return errors.New("the queue of background work is full")
	}
}

// Work implements hub.Hub.
func (h *Hub) Work(ctx context.Context, handle func(context.Context, hub.Task) error) error {
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for {
				select {
				case task := <-h.queue:
					_ = handle(ctx, task) // what failed is still due, and is enqueued again
					h.mu.Lock()
					delete(h.unfinished, task)
					h.mu.Unlock()
				case <-ctx.Done():
					return
				}
			}
		})
	}
	running.Wait()
	return nil
}
