// Package backup is the commands brine backup and brine restore.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/brine-project/brine/internal/cli/daemon"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/host/draft"
	"github.com/brine-project/brine/internal/master/backup"
	"github.com/brine-project/brine/internal/store/open"
)

const (
	backupUsage = `[OPTIONS] FILE

Save the master's keys, its store and its console's database in FILE, which must be new, or for - write them to
standard output. The master may be running. The backup holds the master's private key.`

	restoreUsage = `[OPTIONS] FILE

Give the master the keys and data that 'brine backup' saved in FILE, or for - on standard input.
Stop the master first. What it had is moved aside, and a backup that is damaged changes nothing.`
)

// Main runs brine backup with the words after its name, and returns the exit status.
func Main(ctx context.Context, argv []string, _ io.Reader, stdout, stderr io.Writer) int {
	return run(ctx, flags.New("brine backup", backupUsage, config.Master, stdout, stderr), argv, func(loaded *flags.Loaded, path string) error {
		if path == "-" {
			return backup.Write(ctx, loaded.Opts, stdout)
		}
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is there already: choose another name", path)
		}
		// Create would need hard links, which network shares often lack.
		return draft.Replace(path, func(file *os.File) error { return errors.Join(backup.Write(ctx, loaded.Opts, file), file.Sync()) })
	})
}

// Restore runs brine restore with the words after its name, and returns the exit status.
func Restore(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return run(ctx, flags.New("brine restore", restoreUsage, config.Master, stdout, stderr), argv, func(loaded *flags.Loaded, path string) error {
		if path != "-" {
			file, err := os.Open(path) // while this is still root
			if err != nil {
				return err
			}
			defer file.Close()
			stdin = file
		}
		if err := daemon.BecomeUser(loaded.Opts, open.DataDir(loaded.Opts)); err != nil {
			return err
		}
		done, err := backup.Restore(ctx, loaded.Opts, stdin, loaded.Log)
		for _, folder := range done.Aside {
			fmt.Fprintln(stdout, "What was there before is in", folder)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		fmt.Fprintf(stdout, "Restored the backup that Brine %s made at %s.\n", done.Release, done.Made.Format(time.RFC3339))
		return nil
	})
}

func run(ctx context.Context, set *flags.Set, argv []string, work func(loaded *flags.Loaded, path string) error) int {
	if status, done := set.Parse(argv); done {
		return status
	}
	if set.NArg() != 1 {
		return set.Usagef("give one file")
	}
	loaded, err := set.Load(ctx)
	if err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	defer loaded.Close()
	if err := work(loaded, set.Arg(0)); err != nil {
		return set.Fail(1, err)
	}
	return 0
}
