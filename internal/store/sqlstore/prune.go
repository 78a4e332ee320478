package sqlstore

import (
	"context"
	"time"
)

const sizes = `(SELECT received AS at, length(load) AS size FROM returns
	UNION ALL SELECT started, length(load) + length(minions) FROM jobs
	UNION ALL SELECT noted, length(result) FROM steps
	UNION ALL SELECT at, length(events) FROM journal) AS sizes`

// Prune implements store.Store. It deletes a little at a time, so that returns
// that arrive meanwhile are not held up.
func (s *Store) Prune(ctx context.Context, before time.Time, maxBytes int64) error {
	horizon, err := s.horizon(ctx, maxBytes)
	if err != nil {
		return err
	}
	for _, statement := range []string{
		"DELETE FROM returns WHERE (jid, minion) IN (SELECT jid, minion FROM returns WHERE received < $1 LIMIT 1000)",
		`DELETE FROM jobs WHERE jid IN (SELECT jid FROM jobs WHERE started < $1
			AND NOT EXISTS (SELECT 1 FROM returns WHERE returns.jid = jobs.jid) LIMIT 1000)`,
		"DELETE FROM standings WHERE (jid, noted) IN (SELECT jid, noted FROM standings WHERE noted < $1 LIMIT 1000)",
		"DELETE FROM steps WHERE (jid, noted) IN (SELECT jid, noted FROM steps WHERE noted < $1 LIMIT 1000)",
		"DELETE FROM journal WHERE (at, master) IN (SELECT at, master FROM journal WHERE at < $1 LIMIT 1000)",
	} {
		for deleted := int64(1); deleted > 0; {
			if deleted, err = s.write(ctx, statement, max(before.UnixMicro(), horizon)); err != nil {
				return err
			}
		}
	}
	return nil
}

// horizon returns the time from which on the history fits into maxBytes.
func (s *Store) horizon(ctx context.Context, maxBytes int64) (at int64, err error) {
	if maxBytes <= 0 {
		return 0, nil
	}
	var total int64
	if err := s.db.QueryRowContext(ctx, "SELECT coalesce(sum(size), 0) FROM "+sizes).Scan(&total); err != nil || total <= maxBytes {
		return 0, err // which spares the sorting
	}
	err = s.db.QueryRowContext(ctx, `SELECT coalesce(max(at) + 1, 0)
		FROM (SELECT at, sum(size) OVER (ORDER BY at DESC) AS since FROM `+sizes+`) AS sums WHERE since > $1`, maxBytes).Scan(&at)
	return at, err
}
