package fleet

import (
	"context"
	"time"

	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/work"
)

// A Trimmer deletes what another package has from before a time.
type Trimmer func(ctx context.Context, tx db.Handle, before time.Time) error

// Trimming is the task that has the trimmers delete what is older than keep, about once an hour. A keep of 0 is for ever.
func (f *Fleet) Trimming(what string, keep time.Duration, trimmers ...Trimmer) work.Kind {
	name := "trim " + what // also of the counter that has the time of the last round
	return work.Kind{
		Name: name,
		Due: func(ctx context.Context) ([]string, error) {
			if keep == 0 {
				return nil, nil
			}
			return f.dueIf(ctx, "NOT EXISTS (SELECT 1 FROM console_counters WHERE name = ? AND n > ?)", name, time.Now().Add(-min(keep, trimSlack)))
		},
		Do: func(ctx context.Context, _ string) error {
			now := time.Now()
			for _, trim := range trimmers {
				if err := f.DB.Write(ctx, name, func(tx db.Handle) error { return trim(ctx, tx, now.Add(-keep)) }); err != nil {
					return err
				}
			}
			return f.DB.Exec(ctx, "INSERT INTO console_counters VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET n = excluded.n", name, now)
		},
	}
}

// Gone returns the condition that a row of a table with the columns master and minion is about a minion that has no key.
func Gone(table string) string {
	return "NOT EXISTS (SELECT 1 FROM console_minions m WHERE m.minion = " + table + ".minion AND m.master = " + table + ".master)"
}
