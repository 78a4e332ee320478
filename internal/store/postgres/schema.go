package postgres

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/brine-project/brine/internal/store/sqlstore"
)

// migrations returns the steps from an empty database to today's schema. The table
// brine_schema counts those that it has had. Never change a step: add one.
//
// Names are collated by byte, so that they sort as they do in Go and SQLite.
func migrations() []string {
	return []string{`
		CREATE TABLE identity (id text NOT NULL);
		INSERT INTO identity VALUES (gen_random_uuid());

		CREATE TABLE jobs (
			jid     text COLLATE "C" PRIMARY KEY,
			fun     text NOT NULL,
			"user"  text NOT NULL,
			started bigint NOT NULL,
			load    bytea NOT NULL,
			minions bytea NOT NULL
		);
		CREATE INDEX jobs_by_time ON jobs (started);

		CREATE TABLE returns (
			jid      text COLLATE "C" NOT NULL,
			minion   text COLLATE "C" NOT NULL,
			fun      text NOT NULL,
			retcode  bigint NOT NULL,
			received bigint NOT NULL,
			load     bytea NOT NULL,
			PRIMARY KEY (jid, minion)
		);
		CREATE INDEX returns_by_time ON returns (received);

		CREATE TABLE standings (
			jid     text COLLATE "C" NOT NULL,
			noted   bigint NOT NULL,
			minions bytea NOT NULL,
			PRIMARY KEY (jid, noted)
		);
		CREATE INDEX standings_by_time ON standings (noted);

		CREATE TABLE minions (
			id       text COLLATE "C" PRIMARY KEY,
			protocol integer NOT NULL DEFAULT 0,
			grains   bytea,
			pillar   bytea,
			sealed   bytea
		);

		CREATE TABLE presence (
			minion    text COLLATE "C" NOT NULL,
			master    text NOT NULL,
			address   text NOT NULL,
			linked    integer NOT NULL,
			connected integer NOT NULL,
			seen      bigint NOT NULL,
			PRIMARY KEY (minion, master)
		);

		CREATE TABLE masters (
			name  text PRIMARY KEY,
			beat  bigint NOT NULL,
			until bigint NOT NULL
		);

		CREATE TABLE keys (
			state  text NOT NULL,
			minion text NOT NULL,
			pem    text NOT NULL,
			PRIMARY KEY (state, minion)
		);

		CREATE UNLOGGED TABLE messages (
			id   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
			sent timestamptz NOT NULL DEFAULT now(),
			body bytea NOT NULL
		);
		CREATE INDEX messages_by_time ON messages (sent)`, `

		CREATE TABLE steps (
			jid    text COLLATE "C" NOT NULL,
			noted  bigint NOT NULL,
			name   text COLLATE "C" NOT NULL,
			result bytea NOT NULL,
			PRIMARY KEY (jid, noted)
		);

		CREATE TABLE journal (
			at     bigint NOT NULL,
			master text COLLATE "C" NOT NULL,
			events bytea NOT NULL,
			PRIMARY KEY (at, master)
		);

		CREATE TABLE bookmarks (
			reader text COLLATE "C" PRIMARY KEY,
			at     bigint NOT NULL
		);

		CREATE TABLE mine (
			minion text COLLATE "C" NOT NULL,
			fun    text COLLATE "C" NOT NULL,
			data   bytea NOT NULL,
			PRIMARY KEY (minion, fun)
		);
		CREATE INDEX mine_by_function ON mine (fun, minion)`, `

		CREATE TABLE tokens (
			hash    text COLLATE "C" PRIMARY KEY,
			started bigint NOT NULL,
			expires bigint NOT NULL,
			login   bytea NOT NULL
		);
		CREATE INDEX tokens_by_expiry ON tokens (expires);

		CREATE TABLE audit (
			chain text COLLATE "C" NOT NULL,
			seq   bigint NOT NULL,
			noted bigint NOT NULL,
			body  text NOT NULL,
			hash  text NOT NULL,
			PRIMARY KEY (chain, seq)
		)`, `

		ALTER TABLE jobs ADD COLUMN origin text COLLATE "C";
		CREATE UNIQUE INDEX jobs_by_origin ON jobs (origin) WHERE origin IS NOT NULL`,
	}
}

// migrate applies the steps that db lacks, all or none. The lock makes masters that start together take turns.
func migrate(ctx context.Context, db *sql.DB, steps []string) error {
	return sqlstore.InTransaction(ctx, db, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `
			SELECT pg_advisory_xact_lock(hashtext('brine_schema'));
			CREATE TABLE IF NOT EXISTS brine_schema (version integer NOT NULL)`)
		if err != nil {
			return err
		}
		var version int
		if err := tx.QueryRowContext(ctx, "SELECT coalesce(max(version), 0) FROM brine_schema").Scan(&version); err != nil {
			return err
		}
		return sqlstore.Migrate(ctx, tx, version, steps, func(version int) string { return fmt.Sprintf("INSERT INTO brine_schema VALUES (%d)", version) })
	})
}
