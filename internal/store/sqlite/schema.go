package sqlite

import (
	"context"
	"database/sql"
	"fmt"
)

// migrations returns the steps from an empty file to today's schema. A file's
// user_version counts those that it has had. Never change a step: add one.
//
// Times are Unix microseconds, and every BLOB but sealed is msgpack.
func migrations() []string {
	return []string{`
		CREATE TABLE jobs (
			jid     TEXT PRIMARY KEY,
			fun     TEXT NOT NULL,
			user    TEXT NOT NULL,
			started INTEGER NOT NULL,
			load    BLOB NOT NULL,
			minions BLOB NOT NULL
		) STRICT;
		CREATE INDEX jobs_by_time ON jobs (started);

		CREATE TABLE returns (
			jid      TEXT NOT NULL,
			minion   TEXT NOT NULL,
			fun      TEXT NOT NULL,
			retcode  INTEGER NOT NULL,
			received INTEGER NOT NULL,
			load     BLOB NOT NULL,
			PRIMARY KEY (jid, minion)
		) STRICT;
		CREATE INDEX returns_by_time ON returns (received);

		CREATE TABLE minions (
			id       TEXT PRIMARY KEY,
			protocol INTEGER NOT NULL DEFAULT 0,
			grains   BLOB,
			pillar   BLOB,
			sealed   BLOB
		) STRICT;`,
	}
}

// migrate applies the steps that db lacks, all or none.
func migrate(ctx context.Context, db *sql.DB, steps []string) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after Commit
	var version int
	if err := tx.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	if version < 0 || version > len(steps) {
		return fmt.Errorf("the store has schema version %d, and this Brine knows only up to %d: run the newer Brine that wrote it, or move the file away", version, len(steps))
	}
	for ; version < len(steps); version++ {
		if _, err := tx.ExecContext(ctx, fmt.Sprintf("%s; PRAGMA user_version = %d", steps[version], version+1)); err != nil {
			return fmt.Errorf("migrating to schema version %d: %w", version+1, err)
		}
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	// The mode is kept in the file, so it is set only once the file is known to be ours.
	_, err = db.ExecContext(ctx, "PRAGMA journal_mode = WAL")
	return err
}
