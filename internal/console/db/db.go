// Package db is the console's database, SQLite or PostgreSQL, behind one small API.
//
// A statement is written once for both. Its parameters are ?, and `IN LIST(?)` takes a []string of any length.
// Text goes in as valid UTF-8 without NUL, a time.Time as microseconds (BIGINT), a *value.Dict and Packed
// values as MessagePack (BYTEA), and any other slice, map or struct as JSON (TEXT). All reads them back.
package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/brine-project/brine/internal/store/sqlite"
)

// A DB is safe for concurrent use. Its own Handle runs each statement alone.
type DB struct {
	Handle
	// Ordered is for reading a page in the order of an index. PostgreSQL would rather sort all
	// the rows, whenever its statistics are older than they are, as for every new job.
	Ordered Handle

	pool, orderedPool *sql.DB
	// writers queues transactions: SQLite takes one at a time, and in PostgreSQL those that wait for a lock must leave connections to readers.
	writers chan struct{}
}

func newDB(pool, ordered *sql.DB, postgres bool, writers int) *DB {
	return &DB{Handle{pool, postgres}, Handle{ordered, postgres}, pool, ordered, make(chan struct{}, writers)}
}

func limit(pool *sql.DB, connections int) *sql.DB {
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	pool.SetConnMaxIdleTime(time.Minute)
	return pool
}

// OpenSQLite opens a file, and makes it if need be.
func OpenSQLite(path string) (*DB, error) {
	pool, err := sqlite.OpenFile(path, "busy_timeout(30000)", "journal_mode(WAL)")
	if err != nil {
		return nil, err
	}
	return newDB(limit(pool, 6), pool, false, 1), nil
}

// OpenPostgres takes a connection string. The first statement connects.
func OpenPostgres(connection string) (*DB, error) {
	config, err := pgx.ParseConfig(connection)
	if err != nil {
		return nil, err
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	// An instance that hangs or is cut off must not keep the others from a lock for ever.
	config.RuntimeParams["idle_in_transaction_session_timeout"] = "60s"
	// A plan that was kept from when a table was small would read all of it for each row.
	config.RuntimeParams["plan_cache_mode"], config.RuntimeParams["jit"] = "force_custom_plan", "off"
	ordered := config.Copy()
	ordered.RuntimeParams["enable_sort"], ordered.RuntimeParams["enable_seqscan"] = "off", "off"
	return newDB(limit(stdlib.OpenDB(*config), 12), limit(stdlib.OpenDB(*ordered), 4), true, 6), nil
}

// Close ends the connections.
func (d *DB) Close() error { return errors.Join(d.pool.Close(), d.orderedPool.Close()) }

// Write runs change in a transaction, and commits unless that fails. Transactions with the same
// lock run one at a time, on all instances. change must not call Write, and uses only tx.
func (d *DB) Write(ctx context.Context, lock string, change func(tx Handle) error) error {
	select {
	case d.writers <- struct{}{}:
		defer func() { <-d.writers }()
	case <-ctx.Done():
		return ctx.Err()
	}
	tx, err := d.pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // of no effect after Commit
	h := Handle{tx, d.postgres}
	if d.postgres {
		if err := h.Exec(ctx, "SELECT pg_advisory_xact_lock(hashtextextended(?, 0))", "console_"+lock); err != nil {
			return err
		}
	}
	if err := change(h); err != nil {
		return err
	}
	return tx.Commit()
}

// Migrate brings the tables of one package up to date. A step that has been released never changes: add another.
// TEXT sorts by its bytes in both databases.
func (d *DB) Migrate(ctx context.Context, owner string, steps ...string) error {
	return d.Write(ctx, "schema", func(tx Handle) error {
		if err := tx.Exec(ctx, "CREATE TABLE IF NOT EXISTS console_schema (owner TEXT PRIMARY KEY, version BIGINT NOT NULL)"); err != nil {
			return err
		}
		version, err := One[int](ctx, tx, "SELECT version FROM console_schema WHERE owner = ?", owner)
		if err != nil && !errors.Is(err, ErrNoRow) {
			return err
		}
		if version > len(steps) {
			return fmt.Errorf("a newer Brine wrote the console's database (%s is at version %d, and this one knows %d): upgrade Brine", owner, version, len(steps))
		}
		for _, step := range steps[version:] {
			if d.postgres {
				step = strings.ReplaceAll(step, " TEXT", ` TEXT COLLATE "C"`)
			}
			if err := tx.Exec(ctx, step); err != nil {
				return fmt.Errorf("making the tables of %s: %w", owner, err)
			}
		}
		return tx.Exec(ctx, "INSERT INTO console_schema VALUES (?, ?) ON CONFLICT (owner) DO UPDATE SET version = excluded.version", owner, len(steps))
	})
}
