// Package syndic is the command salt-syndic.
package syndic

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/cli/daemon"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/sdb"
	"github.com/brine-project/brine/internal/syndic"
	"github.com/brine-project/brine/internal/value"
)

// Main runs a syndic until ctx ends, given the words after the command's name, and returns the exit status.
func Main(ctx context.Context, argv []string, _ io.Reader, stdout, stderr io.Writer) int {
	return daemon.Command{
		Name: "salt-syndic", Role: config.Master, Summary: "Join the master on this machine to the masters above it.",
		OwnOptions: map[string]string{"pidfile": "syndic_pidfile", "log_file": "syndic_log_file", "user": "syndic_user"},
		Run:        run,
	}.Main(ctx, argv, stdout, stderr)
}

func run(ctx context.Context, opts *value.Dict, log *slog.Logger) (int, error) {
	minion, badMinion := minionOptions(ctx, opts.Text("config_dir"), log)
	local, badMaster := client.FromOptions(opts)
	if err := errors.Join(badMinion, badMaster); err != nil {
		return 1, err
	}
	if err := syndic.Run(ctx, opts, minion, local.Relay, log); err != nil {
		return 1, err
	}
	return 0, nil
}

// minionOptions reads the file minion, which gives a syndic its id and key.
func minionOptions(ctx context.Context, dir string, log *slog.Logger) (*value.Dict, error) {
	loaded, err := config.Load(config.Minion, dir, nil)
	if err != nil {
		return nil, err
	}
	for _, warning := range loaded.Warnings {
		log.Warn(warning.Error())
	}
	return loaded.Opts, sdb.ResolveOptions(ctx, loaded.Opts)
}
