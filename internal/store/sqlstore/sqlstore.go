// Package sqlstore is the store in the SQL that SQLite and PostgreSQL share. Their own
// packages open the database, and keep its schema.
//
// Times are Unix microseconds, booleans are 0 and 1, and every binary column but sealed is msgpack.
package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// A Write runs a statement, and returns how many rows it changed once that is on disk.
type Write func(ctx context.Context, statement string, args ...any) (int64, error)

// Store has all the methods of store.Store but Close.
type Store struct {
	db    *sql.DB
	write Write
	id    string

	mu   sync.Mutex
	last int64
}

// New uses a database whose schema is up to date.
func New(ctx context.Context, db *sql.DB, write Write) (*Store, error) {
	s := &Store{db: db, write: write}
	return s, db.QueryRowContext(ctx, "SELECT id FROM identity").Scan(&s.id)
}

// ID implements store.Store.
func (s *Store) ID() string { return s.id }

// uniqueNow returns the time, and never the same one twice.
func (s *Store) uniqueNow() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last = max(s.last+1, time.Now().UnixMicro())
	return s.last
}

// InTransaction commits what work does, unless it fails.
func InTransaction(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after Commit
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Changed returns how many rows a statement changed.
func Changed(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Migrate applies the steps that come after version. record gives the statement that notes a new version.
func Migrate(ctx context.Context, tx *sql.Tx, version int, steps []string, record func(version int) string) error {
	if version < 0 || version > len(steps) {
		return fmt.Errorf("the store has schema version %d, and this Brine knows only up to %d: run the newer Brine that wrote it, or use another store", version, len(steps))
	}
	for ; version < len(steps); version++ {
		if _, err := tx.ExecContext(ctx, steps[version]+";"+record(version+1)); err != nil {
			return fmt.Errorf("migrating to schema version %d: %w", version+1, err)
		}
	}
	return nil
}

// storable returns a summary as PostgreSQL can hold it. The record beside it keeps the original.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

func scanOne[T any](row *sql.Rows) (v T, err error) {
	err = row.Scan(&v)
	return v, err
}

// collect runs a query and reads each row with scan.
func collect[T any](ctx context.Context, db *sql.DB, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

// only returns the one result of collect, or store.ErrNotFound.
func only[T any](all []T, err error) (T, error) {
	var none T
	switch {
	case err != nil:
		return none, err
	case len(all) == 0:
		return none, store.ErrNotFound
	}
	return all[0], nil
}

// collectDict runs a query for names and their packed values.
func (s *Store) collectDict(ctx context.Context, query string, args ...any) (*value.Dict, error) {
	all := value.NewDict(0)
	_, err := collect(ctx, s.db, func(row *sql.Rows) (name string, err error) {
		var packed []byte
		if err := row.Scan(&name, &packed); err != nil {
			return "", err
		}
		v, err := wire.Unmarshal(packed)
		all.Set(name, v)
		return name, err
	}, query, args...)
	return all, err
}
