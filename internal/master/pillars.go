package master

import (
	"context"
	"log/slog"

	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/value"
)

type pillars struct {
	opts *value.Dict
	log  *slog.Logger
}

func newPillars(opts *value.Dict, log *slog.Logger) (pillar.Source, error) {
	return pillars{opts, log}, nil
}

func (p pillars) Compile(ctx context.Context, req pillar.Request) (*value.Dict, error) {
	opts := p.opts.Clone()
	opts.Update(value.DictOf("id", req.ID, "saltenv", req.Saltenv, "pillarenv", req.Pillarenv))
	job, err := builtin.NewJob(builtin.Environment{Opts: opts, Grains: req.Grains, Log: p.log})
	if err != nil {
		return nil, err
	}
	return job.Pillar(scope.Begin(ctx))
}
