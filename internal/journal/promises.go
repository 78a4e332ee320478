package journal

import (
	"context"
	"errors"
	"time"

	"github.com/brine-project/brine/internal/store"
)

// Confirm calls note, and returns nil only if every event that was noted meanwhile is stored.
func (j *Journal) Confirm(ctx context.Context, note func()) error {
	before := j.everDropped.Load()
	note()
	if err := j.Flush(ctx); err != nil {
		return err
	}
	if j.everDropped.Load() != before { // another caller of Flush was told
		return errors.New("too many events are waiting to be stored")
	}
	return nil
}

// Enrolled reports whether a reader has been fed, or enrolled, before.
func (j *Journal) Enrolled(ctx context.Context, reader string) (bool, error) {
	_, err := j.db.Bookmark(ctx, j.bookmarkOf(reader))
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// Enrol makes sure that Feed, whenever it is called, gives a reader every event from now on.
func (j *Journal) Enrol(ctx context.Context, reader string) error {
	if enrolled, err := j.Enrolled(ctx, reader); enrolled || err != nil {
		return err
	}
	return j.db.SetBookmark(ctx, j.bookmarkOf(reader), time.Now().Add(-time.Microsecond))
}

func (j *Journal) bookmarkOf(reader string) string { return j.master + "/" + reader }
