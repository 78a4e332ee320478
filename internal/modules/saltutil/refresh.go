package saltutil

import (
	"context"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/fn"
)

type refreshPillarArgs struct {
	Wait       bool `arg:"wait" doc:"Changes nothing: Brine always waits."`
	Timeout    int  `arg:"timeout" default:"30" doc:"Changes nothing: request_channel_timeout bounds the wait."`
	CleanCache bool `arg:"clean_cache" default:"true" doc:"Pass over the pillar cache."`
}

func (m Minion) refreshPillar(ctx context.Context, job *fn.Job, a refreshPillarArgs) (bool, error) {
	pillar, err := m.RefreshPillar(ctx, job, a.CleanCache)
	if err != nil {
		return false, err
	}
	if m.Keeper == nil {
		nudgeDaemon(job, event.RefreshPillar)
		return true, nil
	}
	return true, m.Keeper.KeepPillar(ctx, pillar)
}

type refreshGrainsArgs struct {
	RefreshPillar bool `arg:"refresh_pillar,keyword" default:"true" doc:"Refresh the pillar too, which also tells the master of the grains."`
	CleanCache    bool `arg:"clean_pillar_cache,keyword" doc:"Pass over the pillar cache."`
}

func (m Minion) refreshGrains(ctx context.Context, job *fn.Job, a refreshGrainsArgs) (bool, error) {
	fresh, err := m.RefreshGrains(ctx, job)
	if err != nil {
		return false, err
	}
	job.SetGrains(fresh)
	if a.RefreshPillar {
		return m.refreshPillar(ctx, job, refreshPillarArgs{CleanCache: a.CleanCache})
	}
	if m.Keeper == nil {
		nudgeDaemon(job, event.RefreshModules)
	}
	return true, nil
}

type refreshArgs struct {
	Async bool `arg:"async,keyword" default:"true" doc:"Changes nothing: Brine always waits."`
}

// refresher returns a function that fires one of the events on which the daemon renews something.
func refresher(tag string) fn.Body[refreshArgs, bool] {
	return func(_ context.Context, job *fn.Job, _ refreshArgs) (bool, error) {
		nudgeDaemon(job, tag)
		return true, nil
	}
}

// nudgeDaemon asks a daemon that runs beside salt-call, if one does, to gather
// its own data: salt-call's may have been shaped by flags.
func nudgeDaemon(job *fn.Job, tag string) {
	sockets := event.MinionSockets(job.Opts().Text("sock_dir"), job.Opts().Text("id"))
	if err := event.Send(sockets, tag, nil); err != nil {
		job.Log.Debug("No minion daemon was told to refresh", "reason", err)
	}
}
