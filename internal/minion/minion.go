// Package minion is the minion daemon, and its counterpart for salt-call.
//
// The daemon holds the minion's grains and pillar and waits for jobs. It runs a
// read-only function as a goroutine. For any other it starts its own program
// again, so that the job can restart the daemon, be killed, and take its memory
// with it when it ends.
package minion

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/bind"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// shrinkDelay is how long the daemon is idle before it gives spare memory back.
const shrinkDelay = time.Second

// WordParser reads arguments as the command line does. Some clients send a
// keyword argument as the text "name=value".
type WordParser func(words, noParse []string) bind.Args

type daemon struct {
	worker
	targets jobs.Targets
	shrink  *time.Timer

	// The dicts are replaced, never changed.
	grains, pillar atomic.Pointer[value.Dict]
	started        bool // the start event has been sent
	goroutines     sync.WaitGroup
}

// Run runs a minion until ctx ends, or the master rejects its key. The program
// must call RunJob when it is started under the name salt-minion with JobFlag.
func Run(ctx context.Context, opts *value.Dict, log *slog.Logger, parse WordParser) error {
	d, err := newDaemon(ctx, opts, log, parse)
	if err != nil {
		return err
	}
	defer d.agent.Close()
	defer d.shrink.Stop()
	bus, err := event.Listen(socketsOf(opts), log)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer d.goroutines.Wait()
	defer stop()
	d.goroutines.Go(func() { bus.Serve(ctx, func(e event.Event) bool { return d.hear(ctx, e) }) })
	return d.agent.TakeJobs(ctx,
		func() { d.connected(ctx) },
		func(load *value.Dict) { d.goroutines.Go(func() { d.take(ctx, load) }) })
}

func socketsOf(opts *value.Dict) event.Sockets {
	return event.MinionSockets(opts.Text("sock_dir"), opts.Text("id"))
}

func newDaemon(ctx context.Context, opts *value.Dict, log *slog.Logger, parse WordParser) (*daemon, error) {
	facts, grainsErr := builtin.CollectGrains(ctx, opts, log)
	targets, targetsErr := jobs.NewTargets(opts)
	if err := errors.Join(grainsErr, targetsErr); err != nil {
		return nil, err
	}
	a, err := agent.New(opts, facts, log)
	if err != nil {
		return nil, err
	}
	d := &daemon{
		worker:  worker{opts: opts, agent: a, log: log, parse: parse, running: jobs.NewTable(opts.Text("cachedir"))},
		targets: targets, shrink: time.AfterFunc(shrinkDelay, debug.FreeOSMemory),
	}
	d.grains.Store(facts)
	return d, nil
}

// environment is what a job that starts now starts from.
func (d *daemon) environment() builtin.Environment {
	return d.worker.environment(d.grains.Load(), d.pillar.Load(), d)
}

// Jobs lets saltutil see the jobs that run inside the daemon, too.
func (d *daemon) Jobs() *jobs.Table { return d.running }

// connected runs before the first job of each connection.
func (d *daemon) connected(ctx context.Context) {
	defer d.shrink.Reset(shrinkDelay)
	d.log.Info("Connected to the master, and ready for jobs")
	if d.pillar.Load() == nil {
		d.refreshPillar(ctx)
	}
	if d.started {
		return
	}
	id := d.opts.Text("id")
	tags := []string{"salt/minion/" + id + "/start"}
	if value.Truthy(d.opts.Get("enable_legacy_startup_events")) {
		tags = append(tags, "minion_start")
	}
	for _, tag := range tags {
		if err := d.agent.Fire(ctx, tag, fmt.Sprintf("Minion %s started at %s", id, time.Now().Format(time.ANSIC))); err != nil {
			d.log.Warn("Cannot send the start event", "error", err)
			return
		}
	}
	d.started = true
}

// take runs a published job, if it is meant for this minion.
func (d *daemon) take(ctx context.Context, load *value.Dict) {
	defer d.shrink.Reset(shrinkDelay)
	defer d.survive(load)
	env := d.environment()
	matcher, err := d.targets.Of(load)
	if err != nil {
		d.log.Warn("Dropped a job whose target cannot be read", "jid", load.Text("jid"), "error", err)
		return
	}
	data, _ := pillar.WithoutNotes(env.Pillar)
	if !matcher.Matches(target.Minion{ID: d.opts.Text("id"), Grains: env.Grains, Pillar: data}) {
		return
	}
	d.log.Info("Taking a job", "jid", load.Text("jid"), "function", jobs.FunctionNames(load), "user", load.Text("user"))
	if acts(env, load) {
		d.runInChild(ctx, env, load)
		return
	}
	defer d.running.AddInside(load)()
	d.deliver(ctx, load, d.perform(ctx, env, load))
}

// survive, when deferred, keeps a bug that one job meets from ending the daemon.
func (d *daemon) survive(load *value.Dict) {
	if fault := recover(); fault != nil {
		d.log.Error("A bug in Brine ended a job", "jid", load.Text("jid"), "panic", fault, "stack", string(debug.Stack()))
	}
}

// acts reports whether any function or returner of a job may change the host. A job
// that is faulty does not, as it will only report its fault.
func acts(env builtin.Environment, load *value.Dict) bool {
	calls, _, callsErr := jobs.Calls(load)
	job, jobErr := builtin.NewJob(env)
	if callsErr != nil || jobErr != nil {
		return false
	}
	if load.Text("ret") != "" {
		return true
	}
	for _, call := range calls {
		if f, known := job.Functions.Builtin(call.Function); !known || !f.ReadOnly {
			return true
		}
	}
	return false
}
