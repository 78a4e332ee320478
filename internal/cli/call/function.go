package call

import (
	"context"
	"log/slog"

	"github.com/brine-project/brine/internal/bind"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/minion"
	"github.com/brine-project/brine/internal/value"
)

// Function runs one function as salt-call would, and returns its result. No master is told.
func Function(ctx context.Context, opts *value.Dict, log *slog.Logger, name string, arguments bind.Args) (value.Value, error) {
	ctx = scope.Begin(ctx)
	grains, err := builtin.CollectGrains(ctx, opts, log)
	if err != nil {
		return nil, err
	}
	c, env := &command{Loaded: &flags.Loaded{Opts: opts, Log: log}}, builtin.Environment{Opts: opts, Grains: grains, Log: log}
	if c.hasMaster() {
		remote, err := minion.Connect(ctx, opts, grains, log)
		if err != nil {
			return nil, err
		}
		defer remote.Close()
		env = remote.Environment
	}
	job, err := builtin.NewJob(env)
	if err != nil {
		return nil, err
	}
	defer job.Close()
	f, err := job.Functions.Lookup(name)
	if err != nil {
		return nil, err
	}
	return c.callWith(ctx, job, f, arguments)
}

func (c *command) hasMaster() bool {
	return c.Opts.Text("file_client") != "local" && c.Opts.Text("master_type") != "disable"
}
