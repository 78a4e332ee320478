package master

import (
	"context"
	"errors"
	"io/fs"

	"github.com/brine-project/brine/internal/doctor"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/store/postgres"
	"github.com/brine-project/brine/internal/store/sqlite"
)

const storeSubject = "store"

func (e exam) store(ctx context.Context) {
	if connection := e.Opts.Text(open.Option); connection != "" {
		e.postgres(ctx, connection)
	} else {
		e.sqlite(ctx, open.SQLitePath(e.Opts))
	}
}

func (e exam) sqlite(ctx context.Context, path string) {
	found, err := sqlite.Inspect(ctx, path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		e.Skip(storeSubject, "there is no %s yet; the master makes it when it starts", path)
	case !e.Writable(path): // it may be sound, and must not be thrown away
		e.Skip(storeSubject, "%s cannot be opened", path)
	case err != nil:
		e.Note(doctor.Failed, storeSubject, "stop the master and restore the file from a backup. Or move it aside, which loses the job history, mine, tokens and audit log, and no keys",
			"%s: %v", path, err)
	default:
		e.schema(path, found)
	}
	e.Skip("clock", "a master's is the one that its minions compare theirs with")
}

func (e exam) postgres(ctx context.Context, connection string) {
	ctx, cancel := context.WithTimeout(ctx, doctor.Patience)
	defer cancel()
	found, err := postgres.Inspect(ctx, connection)
	if err != nil {
		e.Note(doctor.Failed, storeSubject, "start PostgreSQL, or correct the host, database and login in the option "+open.Option, "%v", err)
		return
	}
	e.schema("PostgreSQL", found)
	e.Clock("PostgreSQL", e.Now().Sub(found.Clock), 0)
}

func (e exam) schema(name string, found store.Inspection) {
	switch {
	case found.Schema > found.Latest:
		e.Note(doctor.Failed, storeSubject, "run the newer Brine that wrote it", "%s has schema version %d, and this Brine knows only up to %d", name, found.Schema, found.Latest)
	case found.ReadOnly:
		e.Note(doctor.Failed, storeSubject, "point "+open.Option+" at the primary server", "%s takes no writes", name)
	case found.Verified:
		e.Pass(storeSubject, "%s is sound: %d MB, schema version %d", name, found.Bytes>>20, found.Schema)
	default:
		e.Pass(storeSubject, "%s answers: %d MB, schema version %d", name, found.Bytes>>20, found.Schema)
	}
}
