// Package journal stores a master's events, and reads them again.
package journal

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/store"
)

const (
	// linger lets the returns of a job be committed before the events that tell of them.
	linger    = 50 * time.Millisecond
	maxQueued = 100_000
)

// A Journal writes one master's events to the store, behind the bus and without delaying it.
type Journal struct {
	db      store.Store
	master  string
	prepare func(ctx context.Context, e store.Event) store.Event
	log     *slog.Logger
	woken   chan struct{}

	everDropped atomic.Int64

	writing  sync.Mutex    // also guards these three
	prepared []store.Event // for the next pages
	unsaved  *store.Page
	last     time.Time

	mu      sync.Mutex
	queue   []store.Event
	dropped int
	grown   chan struct{} // closed and replaced when a page has been stored
}

// New makes the Journal of the master with this name. prepare makes each event fit to be stored.
func New(db store.Store, master string, prepare func(context.Context, store.Event) store.Event, log *slog.Logger) *Journal {
	return &Journal{db: db, master: master, prepare: prepare, log: log, woken: make(chan struct{}, 1), grown: make(chan struct{})}
}

// Note queues an event, or counts it as dropped when too many are waiting.
func (j *Journal) Note(e event.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.queue) >= maxQueued {
		j.dropped++
		j.everDropped.Add(1)
		return
	}
	j.queue = append(j.queue, store.Event{At: time.Now(), Tag: e.Tag, Data: e.Data})
	select {
	case j.woken <- struct{}{}:
	default:
	}
}

// Backlog returns how many events wait to be stored, and how many were ever dropped.
func (j *Journal) Backlog() (waiting, dropped int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.queue), int(j.everDropped.Load())
}

// Serve stores events until ctx ends, and then those that are left.
func (j *Journal) Serve(ctx context.Context) {
	for failed := false; ctx.Err() == nil; {
		wait := time.Second
		if !failed {
			select {
			case <-j.woken:
			case <-ctx.Done():
			}
			wait = linger
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
		err := j.Flush(context.WithoutCancel(ctx))
		if err != nil && !failed {
			j.log.Error("Cannot store events; will keep trying", "error", err)
		}
		failed = err != nil
	}
}

// Flush returns nil once every event that has been noted is stored. It fails if any was dropped since the last time.
func (j *Journal) Flush(ctx context.Context) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	for until := time.Now(); j.unsaved != nil || j.nextPage(ctx, until); j.unsaved = nil {
		if err := j.db.AddPage(ctx, *j.unsaved); err != nil {
			return err
		}
		j.mu.Lock()
		close(j.grown)
		j.grown = make(chan struct{})
		j.mu.Unlock()
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if dropped := j.dropped; dropped > 0 {
		j.dropped = 0
		return fmt.Errorf("%d events were not stored, as %d were already waiting", dropped, maxQueued)
	}
	return nil
}
