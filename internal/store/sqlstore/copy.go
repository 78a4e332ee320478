package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// CopyFrom adds all that another store holds at one moment, in one transaction, and
// returns how many rows that added. What is already here stays, so it can be run again.
func (s *Store) CopyFrom(ctx context.Context, source *Store) (added int64, err error) {
	from, err := source.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return 0, err
	}
	defer func() { _ = from.Rollback() }() // it changed nothing
	err = InTransaction(ctx, s.db, func(to *sql.Tx) error {
		for _, table := range []string{"jobs", "returns", "standings", "minions", "presence", "masters", "steps", "journal", "bookmarks", "mine", "tokens", "audit"} {
			n, err := copyTable(ctx, from, to, table)
			if err != nil {
				return fmt.Errorf("copying %s: %w", table, err)
			}
			added += n
		}
		return nil
	})
	return added, err
}

func copyTable(ctx context.Context, from, to *sql.Tx, table string) (added int64, err error) {
	rows, err := from.QueryContext(ctx, "SELECT * FROM "+table)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return 0, err
	}
	marks, values, targets := make([]string, len(columns)), make([]any, len(columns)), make([]any, len(columns))
	for i := range columns {
		marks[i], targets[i] = fmt.Sprint("$", i+1), &values[i]
	}
	insert := fmt.Sprintf(`INSERT INTO %s ("%s") VALUES (%s) ON CONFLICT DO NOTHING`, table, strings.Join(columns, `", "`), strings.Join(marks, ", "))
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return 0, err
		}
		for i, v := range values {
			if text, ok := v.(string); ok {
				values[i] = storable(text)
			}
		}
		n, err := Changed(to.ExecContext(ctx, insert, values...))
		if err != nil {
			return 0, err
		}
		added += n
	}
	return added, rows.Err()
}
