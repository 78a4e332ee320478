package sqlstore

import (
	"context"
	"database/sql"
	"iter"
	"time"

	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// AddPage implements store.Journal. A page is one row, so that a burst of events costs one write.
func (s *Store) AddPage(ctx context.Context, page store.Page) error {
	events := value.NewList()
	for _, e := range page.Events {
		events.Append(e.Fields())
	}
	packed, err := wire.Marshal(events)
	if err != nil {
		return err
	}
	_, err = s.write(ctx, "INSERT INTO journal (at, master, events) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", page.At.UnixMicro(), page.Master, packed)
	return err
}

// Pages implements store.Journal.
func (s *Store) Pages(ctx context.Context, master string, after time.Time) iter.Seq2[store.Page, error] {
	const atOnce = 20
	return func(yield func(store.Page, error) bool) {
		at, past := after.UnixMicro()+1, ""
		for {
			pages, err := collect(ctx, s.db, scanPage, `SELECT at, master, events FROM journal
				WHERE at >= $1 AND (at > $1 OR master > $2) AND $3 IN ('', master) ORDER BY at, master LIMIT $4`, at, past, master, atOnce)
			if err != nil {
				yield(store.Page{}, err)
				return
			}
			for _, page := range pages {
				if !yield(page, nil) {
					return
				}
				at, past = page.At.UnixMicro(), page.Master
			}
			if len(pages) < atOnce {
				return
			}
		}
	}
}

func scanPage(row *sql.Rows) (page store.Page, err error) {
	var at int64
	var packed []byte
	if err := row.Scan(&at, &page.Master, &packed); err != nil {
		return page, err
	}
	page.At = time.UnixMicro(at).UTC()
	events, err := wire.Unmarshal(packed)
	for _, item := range value.Listed(events) {
		e, _ := item.(*value.Dict)
		at, _ := e.Get("at").(int)
		page.Events = append(page.Events, store.Event{At: time.UnixMicro(int64(at)).UTC(), Tag: e.Text("tag"), Data: e.Dict("data"), Brief: e.Get("brief") == true})
	}
	return page, err
}

// SetBookmark implements store.Journal.
func (s *Store) SetBookmark(ctx context.Context, reader string, at time.Time) error {
	_, err := s.write(ctx, "INSERT INTO bookmarks (reader, at) VALUES ($1, $2) ON CONFLICT (reader) DO UPDATE SET at = excluded.at", reader, at.UnixMicro())
	return err
}

// Bookmark implements store.Journal.
func (s *Store) Bookmark(ctx context.Context, reader string) (time.Time, error) {
	at, err := only(collect(ctx, s.db, scanOne[int64], "SELECT at FROM bookmarks WHERE reader = $1", reader))
	return time.UnixMicro(at).UTC(), err
}
