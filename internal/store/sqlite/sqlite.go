// Package sqlite keeps a master's store in one SQLite file.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the driver

	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/sqlstore"
)

// Store is a store.Store in a SQLite file.
type Store struct {
	*sqlstore.Store
	db     *sql.DB
	writer *writer
}

var _ store.Store = (*Store)(nil)

// Open opens the store at path, making it or bringing its schema up to date as
// needed. The file is private, as it holds pillar.
func Open(ctx context.Context, path string) (*Store, error) {
	db, err := OpenFile(path)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(4)
	db.SetMaxIdleConns(4) // a new one reads the schema again
	db.SetConnMaxIdleTime(time.Minute)
	if err := migrate(ctx, db, migrations()); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	s := &Store{db: db, writer: startWriter(db)}
	if s.Store, err = sqlstore.New(ctx, db, s.writer.exec); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), s.Close())
	}
	return s, nil
}

// OpenFile opens any database, which is private if it is new. Without pragmas, it waits ten seconds for a lock.
func OpenFile(path string, pragmas ...string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := create(path); err != nil {
		return nil, err
	}
	return sql.Open("sqlite", dataSource(path, pragmas...))
}

// create makes the file, which SQLite would let everyone read. It never opens one that
// exists: closing any descriptor of a file drops all the locks that this process has on it.
func create(path string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func dataSource(path string, pragmas ...string) string {
	if pragmas == nil {
		pragmas = []string{"busy_timeout(10000)"}
	}
	settings := url.Values{"_txlock": {"immediate"}, "_pragma": append(pragmas, "synchronous(FULL)")}
	location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: settings.Encode()}
	return location.String()
}

// Close implements store.Store.
func (s *Store) Close() error {
	s.writer.stop()
	return s.db.Close()
}
