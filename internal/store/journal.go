package store

import (
	"context"
	"iter"
	"time"

	"github.com/brine-project/brine/internal/value"
)

// An Event is something that a master had on its bus.
type Event struct {
	At   time.Time
	Tag  string
	Data *value.Dict
	// Brief says that Data has only the jid and id of a Return, whose load is the rest.
	Brief bool
}

// Fields returns e as it stands in the list that a Page is stored as.
func (e Event) Fields() *value.Dict {
	return value.DictOf("at", int(e.At.UnixMicro()), "tag", e.Tag, "data", e.Data, "brief", e.Brief)
}

// A Page is the events that one master stored together.
type Page struct {
	// At is no earlier than any of the events, and later than the master's last page.
	At     time.Time
	Master string
	Events []Event
}

// Journal keeps events.
type Journal interface {
	// AddPage records a page, once however often it is called.
	AddPage(ctx context.Context, page Page) error
	// Pages yields those that are later than after, in order: one master's, or with "" all.
	Pages(ctx context.Context, master string, after time.Time) iter.Seq2[Page, error]
	// SetBookmark records the last page that a reader has dealt with.
	SetBookmark(ctx context.Context, reader string, at time.Time) error
	// Bookmark returns that, or ErrNotFound.
	Bookmark(ctx context.Context, reader string) (time.Time, error)
}

// Mine keeps what minions share with each other.
type Mine interface {
	// Share sets a minion's results, by function.
	Share(ctx context.Context, id string, results *value.Dict) error
	// Withdraw deletes some of them.
	Withdraw(ctx context.Context, id string, functions ...string) error
	// SharedBy returns a minion's results, by function.
	SharedBy(ctx context.Context, id string) (*value.Dict, error)
	// SharedAs returns one function's results, by minion.
	SharedAs(ctx context.Context, function string) (*value.Dict, error)
}
