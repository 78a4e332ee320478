package minion

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/agenda"
	"github.com/brine-project/brine/internal/beacon"
	"github.com/brine-project/brine/internal/bind"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/mine"
	"github.com/brine-project/brine/internal/schedule"
	"github.com/brine-project/brine/internal/value"
)

// mineJob is the scheduled job that keeps the mine fresh, under Salt's name for it.
const mineJob = "__mine_interval"

// The routine is what the daemon does unasked: its schedule and its beacons.
// They follow the pillar of the first master that is connected.
type routine struct {
	daemon            *daemon
	options           routineOptions
	schedule, beacons *agenda.Book
	keeper            *beacon.Keeper

	mu sync.Mutex // keeps an older pillar from overtaking a newer one
}

type routineOptions struct {
	LoopInterval  time.Duration `arg:"loop_interval" default:"1"`
	EarlySchedule bool          `arg:"scheduler_before_connect"`
	EarlyBeacons  bool          `arg:"beacons_before_connect"`
	Returners     []string      `arg:"schedule_returner"`
	Mine          bool          `arg:"mine_enabled" default:"true"`
	MineMinutes   float64       `arg:"mine_interval" default:"60"`
	MineReturns   bool          `arg:"mine_return_job"`
	MinesPillar   bool          `arg:"proxy_mines_pillar"`
}

// startRoutine must be called before bus is served.
func (d *daemon) startRoutine(ctx context.Context, bus *event.Bus) error {
	r := &routine{daemon: d}
	if err := bind.Decode(d.opts, &r.options); err != nil {
		return err
	}
	scheduler := schedule.New(schedule.Needs{
		Run: r.runScheduled, Zone: time.Local, Log: d.log,
		Running: func(name string) int {
			return r.count(func(job *value.Dict) bool { return job.Text("schedule") == name })
		},
		Whens: func() *value.Dict { return schedule.Whens(d.grains.Load(), d.leader().pillar.Load()) },
	})
	keeper := beacon.NewKeeper(beacon.Needs{
		Catalog: builtin.Beacons(func() builtin.Environment { return d.leader().environment() }),
		ID:      d.opts.Text("id"), Interval: max(r.options.LoopInterval, time.Second/10), Log: d.log,
		Send: d.sendBatch,
		StatesRunning: func() bool {
			return r.count(func(job *value.Dict) bool { return strings.Contains(","+jobs.FunctionNames(job), ",state.") }) > 0
		},
	})
	r.schedule, r.beacons = agenda.NewBook(agenda.Schedule, withoutSaltsJobs(d.opts), scheduler, bus), agenda.NewBook(agenda.Beacons, d.opts, keeper, bus)
	if r.options.EarlySchedule {
		r.schedule.SetPillar(nil)
	}
	if r.options.EarlyBeacons {
		r.beacons.SetPillar(nil)
	}
	d.routine, r.keeper = r, keeper
	d.goroutines.Go(func() { scheduler.Serve(ctx) })
	d.goroutines.Go(func() { keeper.Serve(ctx) })
	return nil
}

// withoutSaltsJobs leaves out what Salt's minion saves in _schedule.conf for itself. The daemon does that work by its options.
func withoutSaltsJobs(opts *value.Dict) *value.Dict {
	scheduled := opts.Dict("schedule").Clone()
	for _, name := range scheduled.Names() {
		if strings.HasPrefix(name, "__master_") || slices.Contains([]string{mineJob, "__update_grains", "__proxy_keepalive"}, name) {
			scheduled.Delete(name)
		}
	}
	if scheduled.Len() == opts.Dict("schedule").Len() {
		return opts
	}
	opts = opts.Clone()
	opts.Set("schedule", scheduled)
	return opts
}

func (r *routine) count(wanted func(job *value.Dict) bool) int {
	running, _ := r.daemon.running.Running() // then none is known of
	return len(slices.DeleteFunc(running, func(job *value.Dict) bool { return !wanted(job) }))
}

// follow takes up the entries in the present pillar.
func (r *routine) follow() {
	r.mu.Lock()
	defer r.mu.Unlock()
	d := r.daemon
	pillar := d.leader().pillar.Load()
	scheduled := pillar.Dict("schedule").Clone()
	if r.options.Mine && mine.Functions(d.opts, d.grains.Load(), pillar).Len() > 0 {
		var minutes value.Value = r.options.MineMinutes
		if d.proxy != nil && r.options.MinesPillar && pillar.Has("mine_interval") {
			minutes = pillar.Get("mine_interval")
		}
		scheduled.Set(mineJob, value.DictOf(
			"function", "mine.update", "minutes", minutes, "run_on_start", true, "maxrunning", 2, "return_job", r.options.MineReturns))
	}
	r.schedule.SetPillar(scheduled)
	r.beacons.SetPillar(pillar.Dict("beacons"))
}

func (r *routine) runScheduled(ctx context.Context, job schedule.Job) {
	if job.Name != mineJob {
		job.Returners = slices.Compact(slices.Sorted(slices.Values(slices.Concat(job.Returners, r.options.Returners))))
	}
	load := job.Load()
	switch {
	case job.ReturnJob == jobs.Unstored:
		load.Set(unaskedField, jobs.Unstored)
	case !value.Truthy(job.ReturnJob):
		load.Set(unaskedField, unsent)
	}
	r.daemon.leader().runUnasked(ctx, load)
}
