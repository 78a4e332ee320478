// Package postgres keeps the store in PostgreSQL, where several masters can share it.
package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/sqlstore"
)

const (
	// maxConnections lets the server commit a burst of returns together, and six masters fit into its default limit.
	maxConnections = 12
	// maxWriters leaves connections free during a burst, for a master's heartbeat and for reading who is present.
	maxWriters     = maxConnections - 3
	connectTimeout = 5 * time.Second
	// writeTimeout ends the wait for a server that has vanished without closing its connections.
	writeTimeout = 30 * time.Second
)

// Store is a store.Shared in PostgreSQL. It reconnects by itself.
type Store struct {
	*sqlstore.Store
	db     *sql.DB
	config *pgx.ConnConfig

	writers chan struct{}
	urgent  *sqlstore.Store // its writes do not wait their turn
}

var _ store.Shared = (*Store)(nil)

// Open connects as libpq's URL or keywords say, and brings the schema up to date.
func Open(ctx context.Context, connection string) (*Store, error) {
	config, err := pgx.ParseConfig(connection)
	if err != nil {
		return nil, err
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	s := &Store{db: stdlib.OpenDB(*config), config: config, writers: make(chan struct{}, maxWriters)}
	s.db.SetMaxOpenConns(maxConnections)
	s.db.SetMaxIdleConns(maxConnections)
	s.db.SetConnMaxIdleTime(time.Minute)
	if err = migrate(ctx, s.db, migrations()); err == nil {
		s.Store, err = sqlstore.New(ctx, s.db, s.write)
	}
	if err == nil {
		s.urgent, err = sqlstore.New(ctx, s.db, s.writeAtOnce)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the store in PostgreSQL: %w", err), s.Close())
	}
	return s, nil
}

func (s *Store) write(ctx context.Context, statement string, args ...any) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	select {
	case s.writers <- struct{}{}:
		defer func() { <-s.writers }()
		return s.writeAtOnce(ctx, statement, args...)
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func (s *Store) writeAtOnce(ctx context.Context, statement string, args ...any) (int64, error) {
	return sqlstore.Changed(s.db.ExecContext(ctx, statement, args...))
}

// Beat implements store.Store. Behind thousands of returns it would come too late, and other masters would take this one for dead.
func (s *Store) Beat(ctx context.Context, master string, lease time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return s.urgent.Beat(ctx, master, lease)
}

// Close implements store.Store.
func (s *Store) Close() error { return s.db.Close() }
