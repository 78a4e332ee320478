package audit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/store"
)

const (
	maxWaiting = 50_000
	maxGroup   = 200
	// gatherTime lets records share a commit, and a job's returns reach the disk before its record does.
	gatherTime = 20 * time.Millisecond
	retryPause = time.Second
	lastChance = 5 * time.Second
	// strangersPerMinute keeps those who have proven nothing from filling the disk.
	strangersPerMinute = 600
)

// A Writer adds records to the trail without making anyone wait. It is safe for concurrent use.
type Writer struct {
	db     store.Audit
	log    *slog.Logger
	master string
	woken  chan struct{}

	mu        sync.Mutex
	waiting   []Record
	dropped   int
	minute    time.Time
	strangers int // in that minute

	// unsure is the end of a group whose write failed, and may have been committed all the same.
	unsure struct {
		last store.AuditEntry
		size int
	}
}

// NewWriter makes a Writer. Nothing is written until Run or Flush.
func NewWriter(db store.Audit, log *slog.Logger) *Writer {
	host, _ := os.Hostname() // a record is worth having without it
	return &Writer{db: db, log: log, master: host, woken: make(chan struct{}, 1)}
}

// Add queues a record, and gives it the time.
func (w *Writer) Add(r Record) { w.add(r, false) }

// AddStranger is Add for a request that anyone could make. In a flood, those are only counted.
func (w *Writer) AddStranger(r Record) { w.add(r, true) }

func (w *Writer) add(r Record, stranger bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	if now.Sub(w.minute) >= time.Minute {
		w.minute, w.strangers = now, 0
	}
	if stranger {
		w.strangers++
	}
	if len(w.waiting) >= maxWaiting || stranger && w.strangers > strangersPerMinute {
		w.dropped++
		return
	}
	w.queue(r, now)
	select {
	case w.woken <- struct{}{}:
	default:
	}
}

// queue needs mu.
func (w *Writer) queue(r Record, now time.Time) {
	r.Master = w.master
	w.waiting = append(w.waiting, r.bounded(now))
}

// Run writes records as they come, until ctx ends. While the store is down they wait in memory.
func (w *Writer) Run(ctx context.Context) {
	minutes := time.NewTicker(time.Minute)
	defer minutes.Stop()
	var retry <-chan time.Time
	for ctx.Err() == nil {
		select {
		case <-w.woken:
			time.Sleep(gatherTime)
		case <-minutes.C:
		case <-retry:
		case <-ctx.Done():
		}
		err := w.Flush(ctx)
		if err != nil && retry == nil && ctx.Err() == nil {
			w.log.Error("Cannot store audit records, so they wait in memory", "error", err)
		}
		if retry = nil; err != nil {
			retry = time.After(retryPause)
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastChance)
	defer cancel()
	if err := w.Flush(ctx); err != nil {
		w.log.Error("Audit records are lost", "count", len(w.nextGroup(maxWaiting)), "error", err)
	}
}

// Flush writes the records that wait. It must not be called beside Run.
func (w *Writer) Flush(ctx context.Context) error {
	for {
		if err := w.resolveDoubt(ctx); err != nil {
			return err
		}
		group := w.nextGroup(maxGroup)
		if len(group) == 0 {
			return nil
		}
		if err := w.append(ctx, group); err != nil {
			return err
		}
	}
}

func (w *Writer) nextGroup(most int) []Record {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.dropped > 0 && len(w.waiting) < maxWaiting {
		detail := fmt.Sprintf("%d records were dropped: the store was down, or strangers were refused in a flood", w.dropped)
		w.queue(Record{Kind: Trail, Action: "drop", Outcome: Failed, Detail: detail}, time.Now())
		w.dropped = 0
	}
	return w.waiting[:min(len(w.waiting), most)]
}

func (w *Writer) written(n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiting = w.waiting[n:]; len(w.waiting) == 0 {
		w.waiting = nil
	}
}

// append tries to put a group at the end of the chain. It is no error if another master got there first.
func (w *Writer) append(ctx context.Context, group []Record) error {
	head, err := w.db.AuditEntry(ctx, w.db.ID(), 0)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	head.Chain = w.db.ID()
	entries, err := chained(head, group)
	if err != nil {
		return err
	}
	if err = w.db.AppendAudit(ctx, entries); err == nil {
		w.written(len(group))
		return nil
	}
	w.unsure.last, w.unsure.size = entries[len(entries)-1], len(group)
	if _, notTaken := w.db.AuditEntry(ctx, head.Chain, head.Seq+1); notTaken == nil {
		return nil
	}
	return err
}

// resolveDoubt finds out whether a write that failed was committed, so that no record is stored twice.
func (w *Writer) resolveDoubt(ctx context.Context) error {
	if w.unsure.size == 0 {
		return nil
	}
	found, err := w.db.AuditEntry(ctx, w.unsure.last.Chain, w.unsure.last.Seq)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if found.Hash == w.unsure.last.Hash {
		w.written(w.unsure.size)
	}
	w.unsure.size = 0
	return nil
}
