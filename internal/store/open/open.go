// Package open opens the store that a master's options name.
package open

import (
	"context"
	"path/filepath"

	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/postgres"
	"github.com/brine-project/brine/internal/store/sqlite"
	"github.com/brine-project/brine/internal/value"
)

// Option holds PostgreSQL's connection string. When it is empty, the store is a SQLite file.
const Option = "brine_store"

// Store opens a master's store. Other processes may do so while the master runs.
func Store(ctx context.Context, opts *value.Dict) (store.Store, error) {
	if connection := opts.Text(Option); connection != "" {
		return asStore(postgres.Open(ctx, connection))
	}
	if err := pki.MakePrivateDir(DataDir(opts)); err != nil {
		return nil, err
	}
	return asStore(sqlite.Open(ctx, SQLitePath(opts)))
}

// asStore keeps a nil pointer from becoming a store.
func asStore[S store.Store](s S, err error) (store.Store, error) {
	if err != nil {
		return nil, err
	}
	return s, nil
}

// DataDir returns the folder of a master's own data. It is outside cachedir, which operators delete freely.
func DataDir(opts *value.Dict) string {
	return filepath.Join(opts.Text("root_dir"), "var", "lib", "brine", "master")
}

// SQLitePath returns the file of the default store.
func SQLitePath(opts *value.Dict) string { return filepath.Join(DataDir(opts), "store.db") }
