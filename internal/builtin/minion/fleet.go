package minion

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/modules/brine"
	"github.com/brine-project/brine/internal/modules/key"
	"github.com/brine-project/brine/internal/modules/mine"
	"github.com/brine-project/brine/internal/modules/publish"
	"github.com/brine-project/brine/internal/modules/saltutil"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/value"
)

func fleetModules(w *wiring) fn.Modules[*fn.Function] {
	return fn.Modules[*fn.Function]{
		"brine":   func() []*fn.Function { return brine.New(w.Files) },
		"key":     key.New,
		"mine":    func() []*fn.Function { return mine.New(w.Request) },
		"publish": func() []*fn.Function { return publish.New(w.Request) },
		"saltutil": func() []*fn.Function {
			return append(saltutil.New(saltutil.Minion{
				RefreshPillar: w.refreshPillar, RefreshGrains: w.FreshGrains, Sync: w.Sync, Keeper: w.Daemon, Jobs: w.runningJobs(),
			}), saltutil.RevokeAuth(w.Request))
		},
	}
}

// refreshPillar gives the job a new pillar, and returns it with the notes that the daemon needs too.
func (w *wiring) refreshPillar(ctx context.Context, job *fn.Job, skipCache bool) (*value.Dict, error) {
	noted, err := w.compile(ctx, w.Opts, job.Grains(), pillar.Request{Fresh: skipCache})
	if err != nil {
		return nil, err
	}
	data, _ := w.learnSecrets(noted)
	job.SetPillar(data)
	return noted, nil
}

// runningJobs prefers the daemon's own table, which also has the jobs that run inside it.
func (w *wiring) runningJobs() *jobs.Table {
	if daemon, ok := w.Daemon.(interface{ Jobs() *jobs.Table }); ok {
		return daemon.Jobs()
	}
	return jobs.NewTable(w.Opts.Text("cachedir"))
}
