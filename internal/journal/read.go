package journal

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/store"
)

// Replay yields the events of all masters from a time on.
func Replay(ctx context.Context, db store.Store, from time.Time) iter.Seq2[store.Event, error] {
	return func(yield func(store.Event, error) bool) {
		for page, err := range db.Pages(ctx, "", from.Add(-time.Microsecond)) {
			if err == nil {
				page.Events = slices.DeleteFunc(page.Events, func(e store.Event) bool { return e.At.Before(from) })
				err = fillIn(ctx, db, page.Events)
			}
			if err != nil {
				yield(store.Event{}, err)
				return
			}
			for _, e := range page.Events {
				if !yield(e, nil) {
					return
				}
			}
		}
	}
}

// Feed gives this master's events to deliver, a page at a time, until ctx ends. It goes on where the reader of
// this name last stopped, or from now. A page that fails is given again, so an event may be delivered twice.
func (j *Journal) Feed(ctx context.Context, reader string, deliver func(ctx context.Context, events []store.Event) error) {
	const longestWait = time.Minute
	f := feed{Journal: j, name: j.bookmarkOf(reader), began: time.Now(), deliver: deliver}
	for wait := time.Duration(0); ctx.Err() == nil; {
		j.mu.Lock()
		grown := j.grown
		j.mu.Unlock()
		var again <-chan time.Time
		if err := f.catchUp(ctx); err == nil {
			wait = 0
		} else if ctx.Err() == nil {
			wait = min(max(2*wait, time.Second), longestWait)
			j.log.Error("Events are waiting in the store", "for", reader, "error", err, "retry_in", wait)
			grown, again = nil, time.After(wait)
		}
		select {
		case <-grown:
		case <-again:
		case <-ctx.Done():
		}
	}
}

type feed struct {
	*Journal
	name    string
	began   time.Time
	deliver func(context.Context, []store.Event) error
}

func (f feed) catchUp(ctx context.Context) error {
	after, err := f.db.Bookmark(ctx, f.name)
	if errors.Is(err, store.ErrNotFound) {
		after, err = f.began, f.db.SetBookmark(ctx, f.name, f.began)
	}
	if err != nil {
		return err
	}
	for page, err := range f.db.Pages(ctx, f.master, after) {
		if err == nil {
			err = fillIn(ctx, f.db, page.Events)
		}
		if err == nil {
			err = f.deliver(ctx, page.Events)
		}
		if err == nil {
			err = f.db.SetBookmark(context.WithoutCancel(ctx), f.name, page.At)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
