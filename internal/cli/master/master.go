// Package master is the command salt-master.
package master

import (
	"context"
	"io"
	"log/slog"

	"github.com/brine-project/brine/internal/cli/api"
	"github.com/brine-project/brine/internal/cli/daemon"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
)

// Main runs a master until ctx ends, given the words after the command's name, and returns the exit status.
func Main(ctx context.Context, argv []string, _ io.Reader, stdout, stderr io.Writer) int {
	return daemon.Command{
		Role:    config.Master,
		Summary: "Serve minions their jobs, files and pillar.",
		Folders: func(opts *value.Dict) []string { return []string{open.DataDir(opts)} },
		Run:     run, Notifies: true,
	}.Main(ctx, argv, stdout, stderr)
}

func run(ctx context.Context, opts *value.Dict, log *slog.Logger) (int, error) {
	if err := api.WithMaster(ctx, opts, log); err != nil {
		return 1, err
	}
	return 0, nil
}
