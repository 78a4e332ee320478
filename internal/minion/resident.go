package minion

import (
	"context"
	"log/slog"
	"sync"

	"github.com/brine-project/brine/internal/agent"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// A House is what the residents of one process share.
type House struct {
	Parse WordParser
	// Furnish completes the environment that each job starts from.
	Furnish func(env *builtin.Environment)
	// Admit may hold a job back, or refuse it with an error. Otherwise done is called once the job has a result.
	Admit func(ctx context.Context, load *value.Dict) (done func(), err error)
}

// A Resident is a minion that shares its process with others. It runs every job as a goroutine and keeps every
// return in memory. It has no spool, bus, schedule or beacons.
type Resident struct {
	station
	house *House
}

// NewResident prepares a minion of the one master that opts name. It never changes opts or grains.
func NewResident(house *House, opts, grains *value.Dict, log *slog.Logger) (*Resident, error) {
	targets, err := jobs.NewTargets(opts)
	if err != nil {
		return nil, err
	}
	a, err := agent.New(opts, grains, log)
	m := &member{targets: targets, running: jobs.NewTable(opts.Text("cachedir"))}
	m.grains.Store(grains)
	return &Resident{station: station{member: m, worker: worker{opts: opts, agent: a, log: log, parse: house.Parse}}, house: house}, err
}

// SignIn makes one attempt to be accepted. Run does not need it.
func (r *Resident) SignIn(ctx context.Context) error { return r.agent.SignIn(ctx) }

// Run takes jobs until ctx ends, or the master rejects the key. It calls ready once, when the minion first has its pillar.
func (r *Resident) Run(ctx context.Context, ready func()) error {
	ctx, stop := context.WithCancel(ctx)
	defer r.agent.Close()
	defer r.member.goroutines.Wait()
	defer stop()
	ready = sync.OnceFunc(ready)
	return r.agent.TakeJobs(ctx, agent.Taker{
		Listening: func() { r.prepareWith(func() { r.connected(ctx, ready) }) },
		Holding:   r.member.intake.held,
		Take:      func(load *value.Dict, receipt func(bool)) { r.hold(load, func() { r.take(ctx, load, receipt) }) },
	})
}

// KeepPillar implements builtin.Daemon.
func (r *Resident) KeepPillar(_ context.Context, pillar *value.Dict) error {
	r.pillar.Store(pillar.Copy())
	return nil
}

func (r *Resident) environment() builtin.Environment {
	env := r.worker.environment(r.member.grains.Load(), r.pillar.Load(), r)
	r.house.Furnish(&env)
	return env
}

// connected runs before the first job of each connection.
func (r *Resident) connected(ctx context.Context, ready func()) {
	if r.pillar.Load() == nil {
		data, err := builtin.NewPillar(scope.Begin(ctx), r.environment())
		if err != nil {
			r.log.Error("Cannot get the pillar", "error", err)
			return
		}
		r.pillar.Store(data)
	}
	r.announceStart(ctx)
	ready()
}

// take runs a published job, if it is meant for this minion.
func (r *Resident) take(ctx context.Context, load *value.Dict, receipt func(taken bool)) {
	if !r.isToRun(load, receipt) {
		return
	}
	defer r.member.running.AddInside(load, nil)()
	finished := receiptUnlessQuick(load, receipt)
	deliver := func(fields *value.Dict) {
		finished()
		r.deliver(ctx, nil, load, fields)
	}
	done, err := r.house.Admit(ctx, load)
	if err != nil {
		deliver(failure("ERROR: the job was not run: %v", err).fields())
		return
	}
	done = sync.OnceFunc(done)
	defer done()
	r.perform(ctx, r.environment(), nil, load, func(fields *value.Dict) {
		done()
		deliver(fields)
	})
}
