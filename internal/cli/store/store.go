// Package store is the command brine store, which moves a master's store into PostgreSQL.
package store

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/store/postgres"
	"github.com/brine-project/brine/internal/store/sqlite"
)

const usage = `[OPTIONS] copy [FILE]

Copy a SQLite store, by default this master's own, into the PostgreSQL database
that the option brine_store names. What is there already stays, so it can be run again.`

// Main runs the command, given the words after its name, and returns the exit status.
func Main(ctx context.Context, argv []string, _ io.Reader, stdout, stderr io.Writer) int {
	set := flags.New("brine store", usage, config.Master, stdout, stderr)
	if status, done := set.Parse(argv); done {
		return status
	}
	if set.Arg(0) != "copy" || set.NArg() > 2 {
		return set.Usagef("expected 'copy', and at most one file")
	}
	loaded, err := set.Load(ctx)
	if err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	defer loaded.Close()
	connection := loaded.Opts.Text(open.Option)
	if connection == "" {
		return set.Usagef("set the master's option %s to the database first", open.Option)
	}
	added, err := copyStore(ctx, cmp.Or(set.Arg(1), open.SQLitePath(loaded.Opts)), connection)
	if err != nil {
		return set.Fail(1, err)
	}
	fmt.Fprintf(stdout, "Copied %d records.\n", added)
	return 0
}

func copyStore(ctx context.Context, path, connection string) (added int64, err error) {
	if _, err := os.Stat(path); err != nil { // opening would make an empty one
		return 0, err
	}
	from, err := sqlite.Open(ctx, path)
	if err != nil {
		return 0, err
	}
	defer from.Close()
	to, err := postgres.Open(ctx, connection)
	if err != nil {
		return 0, err
	}
	defer to.Close()
	return to.CopyFrom(ctx, from.Store)
}
