package consoletest

import (
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/brine-project/brine/internal/console"
	"github.com/brine-project/brine/internal/store/sqlite"
)

// Reopen runs a console on the SQLite database in a folder, whose root has the Password.
func Reopen(t testing.TB, dir, options string) *Console {
	trail, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "audit.db"))
	Must(t, err)
	t.Cleanup(func() { trail.Close() })
	c := serve(t, options, console.Setting{DataDir: dir, Audit: trail, Log: slog.New(slog.NewTextHandler(t.Output(), nil))})
	c.Root = c.LogIn("root")
	return c
}
