// Package api is the command salt-api, and the same API inside salt-master.
package api

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"github.com/brine-project/brine/internal/api"
	"github.com/brine-project/brine/internal/cli/daemon"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/host/notify"
	"github.com/brine-project/brine/internal/master"
	"github.com/brine-project/brine/internal/value"
)

// Main serves the API until ctx ends, given the words after the command's name, and returns the exit status.
func Main(ctx context.Context, argv []string, _ io.Reader, stdout, stderr io.Writer) int {
	return daemon.Command{
		Name: "salt-api", Role: config.Master, Summary: "Serve the HTTP API of the master on this machine.",
		OwnOptions: map[string]string{"pidfile": "api_pidfile", "log_file": "api_logfile"},
		Run:        run, Notifies: true,
	}.Main(ctx, argv, stdout, stderr)
}

func run(ctx context.Context, opts *value.Dict, log *slog.Logger) (int, error) {
	office, release := master.OpenOffice(ctx, opts, log, io.Discard)
	defer release()
	server, err := api.Listen(opts, office.SSH, log)
	if err == nil {
		notify.Ready(log)
		err = server.Serve(ctx)
	}
	if err != nil {
		return 1, err
	}
	return 0, nil
}

// WithMaster runs a master, with the API if its options ask for that. When either ends, so does the other.
func WithMaster(ctx context.Context, opts *value.Dict, log *slog.Logger) error {
	if !api.InMaster(opts) {
		return master.Run(ctx, opts, log)
	}
	own := opts.Copy()
	office, release := master.OpenOffice(ctx, own, log, io.Discard)
	defer release()
	server, err := api.Listen(own, office.SSH, log)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	served := make(chan error)
	go func() {
		err := server.Serve(ctx)
		stop()
		served <- err
	}()
	err = master.Run(ctx, opts, log)
	stop()
	return errors.Join(err, <-served)
}
