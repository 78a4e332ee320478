package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/console/work"
	"github.com/brine-project/brine/internal/value"
)

// A Return is one that a minion or, with the Minion "", a master gave.
type Return struct {
	JID, Master, Minion string
	Kind                uplink.Kind
	Function, Arguments string
	Outcome             Outcome
	At                  time.Time
}

// Body reads what was returned.
func (r Return) Body(ctx context.Context, h db.Handle) (value.Value, error) {
	body, err := db.One[value.Value](ctx, h, "SELECT body FROM console_returns WHERE jid = ? AND minion = ? AND master = ?", r.JID, r.Minion, r.Master)
	if errors.Is(err, db.ErrNoRow) { // it has just been trimmed
		return nil, nil
	}
	return body, err
}

// A Reader keeps what it learns from a return, whoever ran the job.
type Reader func(ctx context.Context, tx db.Handle, r Return) error

// Reading is the task that shows each return that is not secret to the readers: once, and in the order of their coming.
func (f *Fleet) Reading(readers ...Reader) work.Kind {
	return work.Kind{
		Name: "read returns",
		Due: func(ctx context.Context) ([]string, error) {
			return f.dueIf(ctx, "(SELECT MAX(seq) FROM console_results) > (SELECT n FROM console_counters WHERE name = 'read')")
		},
		Do: func(ctx context.Context, _ string) (err error) {
			for more := true; more && err == nil; {
				err = f.DB.Write(ctx, "readers", func(tx db.Handle) (err error) { more, err = readFew(ctx, tx, readers); return err })
			}
			return err
		},
	}
}

func readFew(ctx context.Context, tx db.Handle, readers []Reader) (more bool, err error) {
	const few = 200
	unread, err := db.All[int64](ctx, tx, "SELECT seq FROM console_results WHERE seq > (SELECT n FROM console_counters WHERE name = 'read') ORDER BY seq LIMIT ?", few)
	if len(unread) == 0 {
		return false, err
	}
	last := unread[len(unread)-1]
	returns, err := db.All[Return](ctx, tx, `SELECT r.jid, master, minion, kind, fun, arguments, outcome, at FROM console_results r JOIN console_jobs j ON j.jid = r.jid
		WHERE seq BETWEEN ? AND ? AND NOT secret AND outcome IN ('succeeded', 'changed', 'failed') ORDER BY seq`, unread[0], last)
	if err != nil {
		return false, err
	}
	for _, r := range returns {
		for _, read := range readers {
			if err := read(ctx, tx, r); err != nil {
				return false, err
			}
		}
	}
	return len(unread) == few, tx.Exec(ctx, "UPDATE console_counters SET n = ? WHERE name = 'read'", last)
}
