package sqlite

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/store"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestMigrations(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "db")
	s := must(Open(ctx, path))
	must(s.AddJob(ctx, store.Job{JID: "kept"}))
	later := append(migrations(), "ALTER TABLE jobs ADD COLUMN later TEXT")
	if err := migrate(ctx, s.db, append(later, "NONSENSE")); err == nil {
		t.Error("a faulty step passed")
	}
	check(t, migrate(ctx, s.db, later)) // which would fail if half of the faulty run had stayed
	must(s.Job(ctx, "kept"))
	check(t, s.Close())

	before := must(os.ReadFile(path))
	if _, err := Open(ctx, path); err == nil || !strings.Contains(err.Error(), "newer Brine") {
		t.Errorf("a newer schema gave %v", err)
	}
	if !bytes.Equal(before, must(os.ReadFile(path))) {
		t.Error("a newer store was changed")
	}
}

func TestTheFilesArePrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	s := must(Open(t.Context(), path))
	defer s.Close()
	must(s.AddJob(t.Context(), store.Job{JID: "1"}))
	for _, name := range []string{path, path + "-wal"} {
		if mode := must(os.Stat(name)).Mode().Perm(); mode != 0o600 {
			t.Errorf("%s has mode %v", name, mode)
		}
	}
}

func TestTheFirstSchemaOpensWhole(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "db")
	db := must(sql.Open("sqlite", dataSource(path)))
	check(t, migrate(ctx, db, migrations()[:1]))
	must(db.ExecContext(ctx, `INSERT INTO jobs VALUES ('1', 'test.ping', 'root', 5, x'80', x'91a161');
		INSERT INTO returns VALUES ('1', 'a', 'test.ping', 0, 6, x'81a672657475726ec3')`))
	check(t, db.Close())
	s := must(Open(ctx, path))
	defer s.Close()
	if must(s.Job(ctx, "1")).Minions[0] != "a" || must(s.Return(ctx, "1", "a")).Load.Get("return") != true || s.ID() == "" {
		t.Error("the migrated store lacks something")
	}
}
