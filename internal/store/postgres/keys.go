package postgres

import (
	"context"
	"database/sql"

	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/sqlstore"
)

// Keys implements store.Shared.
func (s *Store) Keys(ctx context.Context) (map[store.Key]string, error) {
	rows, err := s.db.QueryContext(ctx, "SELECT state, minion, pem FROM keys")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	keys := map[store.Key]string{}
	for rows.Next() {
		var key store.Key
		var text string
		if err := rows.Scan(&key.State, &key.Minion, &text); err != nil {
			return nil, err
		}
		keys[key] = text
	}
	return keys, rows.Err()
}

// ChangeKeys implements store.Shared.
func (s *Store) ChangeKeys(ctx context.Context, changes map[store.Key]string) error {
	return sqlstore.InTransaction(ctx, s.db, func(tx *sql.Tx) (err error) {
		for key, text := range changes {
			if text == "" {
				_, err = tx.ExecContext(ctx, "DELETE FROM keys WHERE state = $1 AND minion = $2", key.State, key.Minion)
			} else {
				_, err = tx.ExecContext(ctx, `INSERT INTO keys (state, minion, pem) VALUES ($1, $2, $3)
					ON CONFLICT (state, minion) DO UPDATE SET pem = excluded.pem`, key.State, key.Minion, text)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
