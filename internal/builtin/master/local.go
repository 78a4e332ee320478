package master

import (
	"context"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/reactor"
	"github.com/brine-project/brine/internal/value"
)

// CallLocally calls an execution function on the master's own host, as part of the caller's job.
func (env Environment) CallLocally(ctx context.Context, caller *fn.Job, withPillar bool, function string, args bind.Args) (value.Value, error) {
	host, err := env.Host()
	if err != nil {
		return nil, err
	}
	if !withPillar {
		host.Pillar = value.NewDict(0)
	}
	job, err := minion.NewJob(host)
	if err != nil {
		return nil, err
	}
	defer job.Close()
	job.ID, job.Publication = caller.ID, caller.Publication
	result, err := job.Call(ctx, function, args)
	caller.SetRetcode(job.Retcode())
	return result, err
}

func (env Environment) sync(ctx context.Context, envs, kinds []string, allow, deny *value.Dict) (map[string][]string, error) {
	host, err := env.Host()
	if err != nil {
		return nil, err
	}
	return minion.Sync(ctx, host, envs, kinds, allow, deny)
}

// NewPlanner makes one for the master's reactor files. As in Salt, their templates have no pillar.
func (env Environment) NewPlanner() (*reactor.Planner, error) {
	host, err := env.Host()
	if err != nil {
		return nil, err
	}
	host.Pillar = value.NewDict(0)
	return minion.NewPlanner(host)
}
