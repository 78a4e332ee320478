package minion

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/modules/key"
	"github.com/brine-project/brine/internal/modules/saltutil"
	"github.com/brine-project/brine/internal/value"
)

func fleetModules(w *wiring) fn.Modules[*fn.Function] {
	return fn.Modules[*fn.Function]{
		"key": key.New,
		"saltutil": func() []*fn.Function {
			return saltutil.New(saltutil.Minion{FreshPillar: w.recompilePillar, Keeper: w.Daemon, Jobs: w.runningJobs()})
		},
	}
}

func (w *wiring) recompilePillar(ctx context.Context, job *fn.Job, _ bool) (*value.Dict, error) {
	env := w.Environment
	env.Grains, env.Pillar = job.Grains(), nil
	fresh, err := NewJob(env)
	if err != nil {
		return nil, err
	}
	return fresh.Pillar(ctx)
}

// runningJobs prefers the daemon's own table, which also has the jobs that run inside it.
func (w *wiring) runningJobs() *jobs.Table {
	if daemon, ok := w.Daemon.(interface{ Jobs() *jobs.Table }); ok {
		return daemon.Jobs()
	}
	return jobs.NewTable(w.Opts.Text("cachedir"))
}
