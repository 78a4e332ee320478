package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
)

// Snapshot copies any SQLite file, as it is at one moment, to a new one. Others may go on writing to it.
func Snapshot(ctx context.Context, path, to string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	db, err := sql.Open("sqlite", dataSource(path)+"&mode=rw")
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx, "VACUUM INTO ?", to); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
