package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/brine-project/brine/internal/store"
)

// maxVerified is the size of the largest store whose every page Inspect reads.
const maxVerified = 1 << 30

// Inspect looks at the store at path, and changes nothing.
func Inspect(ctx context.Context, path string) (found store.Inspection, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return found, err
	}
	file, err := os.Stat(path)
	if err != nil {
		return found, err
	}
	source := dataSource(path) + "&mode=ro"
	if _, err := os.Stat(path + "-wal"); errors.Is(err, fs.ErrNotExist) { // nobody has it open, and a reader would leave that file behind
		source += "&immutable=1"
	}
	db, err := sql.Open("sqlite", source)
	if err != nil {
		return found, err
	}
	defer db.Close()
	found = store.Inspection{Latest: len(migrations()), Bytes: file.Size()}
	if err := db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&found.Schema); err != nil || found.Bytes > maxVerified {
		return found, err
	}
	var verdict string
	if err := db.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		return found, err
	}
	if found.Verified = verdict == "ok"; !found.Verified {
		return found, fmt.Errorf("it is damaged: %s", verdict)
	}
	return found, nil
}
