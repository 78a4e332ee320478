package connector

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/journal"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

const (
	// A report is sent once it has this much. It always has whole pages.
	reportBytes = 1 << 20
	reportPages = 200
	// mostBytes bounds one page, and one answer.
	mostBytes = 256 << 20

	// Another master's journal is read again after these waits, the longer the quieter it is.
	shortestLook = 100 * time.Millisecond
	longestLook  = 10 * time.Second

	// returnersTags begin those of the entries that a master keeps for its returners alone.
	returnersTags = "brine/returner/"
)

// journals reports the journal of every master that shares the store, so that one which has died leaves nothing
// behind. Each is read by itself: only within one master's do pages appear in the order of their times.
type journals struct {
	*Connector
	found signal
	// caughtUp is when, in Unix microseconds, the console last had all of this master's pages, or 0.
	caughtUp atomic.Int64

	mu    sync.Mutex
	grown map[string]signal // by master
}

func newJournals(c *Connector) *journals {
	return &journals{Connector: c, found: newSignal(), grown: map[string]signal{c.Name: newSignal()}}
}

// Grown says that the master with this name, this one or another on its store, has a new page or is about to.
func (c *Connector) Grown(master string) {
	j := c.journals
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.grown[master] == nil {
		j.grown[master] = newSignal()
		j.found.raise()
	}
	j.grown[master].raise()
}

// Watched returns a store for a journal, which calls grown after each page.
func Watched(db store.Store, grown func()) store.Store { return watched{db, grown} }

type watched struct {
	store.Store
	grown func()
}

func (w watched) AddPage(ctx context.Context, page store.Page) error {
	defer w.grown()
	return w.Store.AddPage(ctx, page)
}

func (j *journals) run(ctx context.Context) {
	var readers sync.WaitGroup
	defer readers.Wait()
	if _, shared := j.Store.(store.Shared); shared {
		readers.Go(func() { j.persist(ctx, "learn which masters share the store", j.discover) })
	}
	for followed := map[string]bool{}; ctx.Err() == nil; pause(ctx, time.Hour, j.found) {
		j.mu.Lock()
		for master, grown := range j.grown {
			if !followed[master] {
				followed[master] = true
				readers.Go(func() {
					j.persist(ctx, "report events to the console", func(ctx context.Context) error { return j.follow(ctx, master, grown) })
				})
			}
		}
		j.mu.Unlock()
	}
}

// discover reads all pages once, and from then on the latest.
func (j *journals) discover(ctx context.Context) error {
	for from := (time.Time{}); ctx.Err() == nil; pause(ctx, longestLook, nil) {
		next := time.Now().Add(-longestLook)
		for page, err := range j.Store.Pages(ctx, "", from) {
			if err != nil {
				return err
			}
			j.Grown(page.Master)
		}
		from = next
	}
	return nil
}

func (j *journals) follow(ctx context.Context, master string, grown signal) error {
	welcome, err := j.greet(ctx, master)
	for cursor, wait := welcome.Cursor, shortestLook; err == nil && ctx.Err() == nil; wait = min(2*wait, longestLook) {
		began := time.Now()
		if cursor, err = j.catchUp(ctx, master, cursor); err != nil {
			break
		}
		if master == j.Name {
			j.caughtUp.Store(began.UnixMicro())
			wait = longestLook
		} else if wait == longestLook {
			err = j.mender.mendAfter(ctx, master)
		}
		if pause(ctx, wait, grown) {
			wait = shortestLook / 2
		}
	}
	return err
}

func (j *journals) catchUp(ctx context.Context, master string, cursor time.Time) (time.Time, error) {
	for {
		pages, err := j.nextReport(ctx, master, cursor)
		if err != nil || len(pages) == 0 {
			return cursor, err
		}
		if err := j.Console.Report(ctx, j.Store.ID()+"/"+master, pages); err != nil {
			return cursor, err
		}
		cursor = pages[len(pages)-1].At
	}
}

func (j *journals) nextReport(ctx context.Context, master string, after time.Time) (pages []store.Page, err error) {
	total := 0
	for page, err := range j.Store.Pages(ctx, master, after) {
		size := 0
		if err == nil {
			page.Events, size, err = j.inFull(ctx, page.Events)
		}
		if err != nil {
			return nil, err
		}
		if pages, total = append(pages, page), total+size; total >= reportBytes || len(pages) == reportPages {
			break
		}
	}
	return pages, nil
}

// inFull gives brief events their returns, and leaves out those whose returns the history does not have.
func (j *journals) inFull(ctx context.Context, events []store.Event) (full []store.Event, size int, err error) {
	var packed []byte
	for _, e := range events {
		e, err = journal.InFull(ctx, j.Store, e)
		if errors.Is(err, store.ErrNotFound) || strings.HasPrefix(e.Tag, returnersTags) {
			continue
		}
		if err == nil {
			packed, err = wire.Append(packed[:0], e.Data)
		}
		if err != nil {
			return nil, 0, err
		}
		if size+len(packed) <= mostBytes {
			size += len(packed)
		} else {
			e.Data = abridged(e.Data)
		}
		full = append(full, store.Event{At: e.At, Tag: e.Tag, Data: e.Data})
	}
	return full, size, nil
}

func abridged(data *value.Dict) *value.Dict {
	short := value.DictOf("return", fmt.Sprintf("This came with more than %d MB of others, and is only in its master's history.", mostBytes>>20))
	for _, name := range []string{"jid", "id", "fun", "success", "retcode", "_stamp"} {
		if field, ok := data.Lookup(name); ok {
			short.Set(name, field)
		}
	}
	return short
}
