package sqlite

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/brine-project/brine/internal/store/sqlstore"
)

// migrations returns the steps from an empty file to today's schema. A file's
// user_version counts those that it has had. Never change a step: add one.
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
		) STRICT`, `

		CREATE TABLE identity (id TEXT NOT NULL) STRICT;
		INSERT INTO identity VALUES (hex(randomblob(16)));

		CREATE TABLE standings (
			jid     TEXT NOT NULL,
			noted   INTEGER NOT NULL,
			minions BLOB NOT NULL,
			PRIMARY KEY (jid, noted)
		) STRICT;
		CREATE INDEX standings_by_time ON standings (noted);

		CREATE TABLE presence (
			minion    TEXT NOT NULL,
			master    TEXT NOT NULL,
			address   TEXT NOT NULL,
			linked    INTEGER NOT NULL,
			connected INTEGER NOT NULL,
			seen      INTEGER NOT NULL,
			PRIMARY KEY (minion, master)
		) STRICT;

		CREATE TABLE masters (
			name  TEXT PRIMARY KEY,
			beat  INTEGER NOT NULL,
			until INTEGER NOT NULL
		) STRICT`, `

		CREATE TABLE steps (
			jid    TEXT NOT NULL,
			noted  INTEGER NOT NULL,
			name   TEXT NOT NULL,
			result BLOB NOT NULL,
			PRIMARY KEY (jid, noted)
		) STRICT;

		CREATE TABLE journal (
			at     INTEGER NOT NULL,
			master TEXT NOT NULL,
			events BLOB NOT NULL,
			PRIMARY KEY (at, master)
		) STRICT;

		CREATE TABLE bookmarks (
			reader TEXT PRIMARY KEY,
			at     INTEGER NOT NULL
		) STRICT;

		CREATE TABLE mine (
			minion TEXT NOT NULL,
			fun    TEXT NOT NULL,
			data   BLOB NOT NULL,
			PRIMARY KEY (minion, fun)
		) STRICT;
		CREATE INDEX mine_by_function ON mine (fun, minion)`, `

		CREATE TABLE tokens (
			hash    TEXT PRIMARY KEY,
			started INTEGER NOT NULL,
			expires INTEGER NOT NULL,
			login   BLOB NOT NULL
		) STRICT;
		CREATE INDEX tokens_by_expiry ON tokens (expires);

		CREATE TABLE audit (
			chain TEXT NOT NULL,
			seq   INTEGER NOT NULL,
			noted INTEGER NOT NULL,
			body  TEXT NOT NULL,
			hash  TEXT NOT NULL,
			PRIMARY KEY (chain, seq)
		) STRICT`, `

		ALTER TABLE jobs ADD COLUMN origin TEXT;
		CREATE UNIQUE INDEX jobs_by_origin ON jobs (origin) WHERE origin IS NOT NULL`,
	}
}

// migrate applies the steps that db lacks, all or none.
func migrate(ctx context.Context, db *sql.DB, steps []string) error {
	err := sqlstore.InTransaction(ctx, db, func(tx *sql.Tx) error {
		var version int
		if err := tx.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
			return err
		}
		return sqlstore.Migrate(ctx, tx, version, steps, func(version int) string { return fmt.Sprint("PRAGMA user_version = ", version) })
	})
	if err != nil {
		return err
	}
	// The mode is kept in the file, so it is set only once the file is known to be ours.
	_, err = db.ExecContext(ctx, "PRAGMA journal_mode = WAL")
	return err
}
