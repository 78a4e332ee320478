// Package minion is the command salt-minion, which is also what a job's own process is started as.
package minion

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/cli/daemon"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/minion"
	"github.com/brine-project/brine/internal/minion/guest"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/ssh/conduit"
	"github.com/brine-project/brine/internal/value"
)

const summary = `Run the jobs that the master sends.

The program brine-minion also has the commands call (salt-call), doctor, pip and python, each with its own --help.`

// exitRejected is Salt's exit status for a minion whose key is rejected.
const exitRejected = 77

// Main runs a minion until ctx ends, given the words after the command's name, and returns the exit status.
func Main(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if len(argv) > 0 && argv[0] == minion.JobFlag {
		if err := minion.RunJob(ctx, stdin, stderr, args.Parse); err != nil {
			fmt.Fprintln(stderr, "salt-minion:", err)
			return 1
		}
		return 0
	}
	if len(argv) > 0 && argv[0] == conduit.Flag {
		if err := guest.Run(ctx, stdin, stdout); err != nil {
			fmt.Fprintln(stderr, "salt-minion:", err)
			return 1
		}
		return 0
	}
	return start(ctx, argv, stdout, stderr)
}

func serve(ctx context.Context, argv []string, stdout, stderr io.Writer) int {
	return daemon.Command{
		Role: config.Minion, Summary: summary, Run: run, Notifies: true,
		Folders: func(opts *value.Dict) []string { return []string{agent.DataDir(opts)} },
	}.Main(ctx, argv, stdout, stderr)
}

func run(ctx context.Context, opts *value.Dict, log *slog.Logger) (int, error) {
	if err := shutFolders(opts); err != nil {
		return 1, err
	}
	// Made now so that its parents stay open to a master's user. Whatever writes there reports a fault.
	_ = pki.MakePrivateDir(agent.DataDir(opts))
	if err := config.RememberID(opts); err != nil {
		log.Warn("The minion's id was not saved, so it will change with the host's name", "error", err)
	}
	return ExitStatus(minion.Run(ctx, opts, log, args.Parse))
}

// ExitStatus returns the status of a minion that has ended with err, and err.
func ExitStatus(err error) (int, error) {
	switch {
	case errors.Is(err, agent.ErrRejected):
		return exitRejected, err
	case err != nil:
		return 1, err
	}
	return 0, nil
}
