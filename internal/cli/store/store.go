// Package store is the command brine store, which moves a master's store into PostgreSQL, or back to Salt.
package store

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/brine-project/brine/internal/cli/daemon"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/master"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/store/postgres"
	"github.com/brine-project/brine/internal/store/sqlite"
)

const usage = `[OPTIONS] copy [FILE] | export

copy: Copy a SQLite store, by default this master's own, into the PostgreSQL database
that the option brine_store names. What is there already stays, so it can be run again.

export: Write the minions' grains, pillar and mine, and the job history, into cachedir
as Salt keeps them, for Salt to take over. Stop the master first.`

// Main runs the command, given the words after its name, and returns the exit status.
func Main(ctx context.Context, argv []string, _ io.Reader, stdout, stderr io.Writer) int {
	set := flags.New("brine store", usage, config.Master, stdout, stderr)
	if status, done := set.Parse(argv); done {
		return status
	}
	exporting := set.Arg(0) == "export" && set.NArg() == 1
	if !exporting && (set.Arg(0) != "copy" || set.NArg() > 2) {
		return set.Usagef("expected 'export', or 'copy' and at most one file")
	}
	loaded, err := set.Load(ctx)
	if err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	defer loaded.Close()
	if exporting {
		if err := export(ctx, loaded, stdout); err != nil {
			return set.Fail(1, err)
		}
		return 0
	}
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

func export(ctx context.Context, loaded *flags.Loaded, stdout io.Writer) error {
	if err := daemon.ActAsUser(loaded.Opts); err != nil { // Salt must be able to read the files
		return err
	}
	if loaded.Opts.Text(open.Option) == "" {
		if _, err := os.Stat(open.SQLitePath(loaded.Opts)); err != nil {
			return fmt.Errorf("there is no store to export: %w", err)
		}
	}
	done, err := master.Export(ctx, loaded.Opts, loaded.Log)
	if err == nil {
		fmt.Fprintf(stdout, "Wrote %d minions and %d jobs to %s.\n", done.Minions, done.Jobs, loaded.Opts.Text("cachedir"))
	}
	return err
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
