package console

import (
	"context"
	"errors"
	"log/slog"
)

// DatabaseFile is the name of a console's SQLite database in its DataDir.
const DatabaseFile = "console.db"

// MigrateFile brings the SQLite database in a folder up to date, without running a console. It refuses one that a newer Brine wrote.
func MigrateFile(ctx context.Context, dir string) error {
	setting := Setting{DataDir: dir, Log: slog.New(slog.DiscardHandler)}
	database, err := setting.openDatabase()
	if err != nil {
		return err
	}
	for _, migrate := range assemble(Options{}, setting, database).migrations {
		if err := migrate(ctx); err != nil {
			return errors.Join(err, database.Close())
		}
	}
	return database.Close()
}
