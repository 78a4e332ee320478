package minion

import (
	"context"
	"fmt"
	"sync/atomic"

	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/engines"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/reactor"
	"github.com/brine-project/brine/internal/value"
)

// startEngines must be called before the bus is served.
func (d *daemon) startEngines(ctx context.Context) {
	if !value.Truthy(d.opts.Get("engines")) {
		return
	}
	var reactions atomic.Pointer[reactor.Reactor]
	d.bus.Watch(func(e event.Event) {
		if r := reactions.Load(); r != nil {
			r.Hear(e)
		}
	})
	kinds := engines.Standard()
	kinds["reactor"] = func(ctx context.Context, args *value.Dict, _ engines.Needs) error {
		return d.runReactor(ctx, args, &reactions)
	}
	engines.Start(ctx, &d.goroutines, d.opts, kinds, engines.Needs{
		ID: d.opts.Text("id"), Fire: d.sendEvent, Log: d.log,
		NewJob: func(changed *value.Dict) (*fn.Job, error) {
			env := d.leader().environment()
			env.Opts = env.Opts.Clone()
			env.Opts.Update(changed)
			return builtin.NewJob(env)
		},
	})
}

type reactorArgs struct {
	Refresh value.Value `arg:"refresh_interval"` // files are read afresh for each burst of events
	Workers int         `arg:"worker_threads"`
	Queued  int         `arg:"worker_hwm"`
}

func (d *daemon) runReactor(ctx context.Context, args *value.Dict, slot *atomic.Pointer[reactor.Reactor]) error {
	a, err := engines.Bind[reactorArgs]("reactor", args)
	if err != nil {
		return err
	}
	opts := d.opts.Clone()
	for name, n := range map[string]int{"reactor_worker_threads": a.Workers, "reactor_worker_hwm": a.Queued} {
		if n > 0 {
			opts.Set(name, n)
		}
	}
	r, err := reactor.New(ctx, opts, &d.goroutines, reactor.Needs{
		NewPlanner: func() (*reactor.Planner, error) { return builtin.NewPlanner(d.leader().environment()) },
		Run:        d.react, Quick: func(reactor.Reaction) bool { return false }, Fire: d.bus.Fire, Log: d.log,
	})
	if err != nil {
		return err
	}
	slot.Store(r)
	<-ctx.Done()
	return nil
}

// react runs a job that, as in Salt, the master is not told of.
func (d *daemon) react(ctx context.Context, reaction reactor.Reaction) error {
	if reaction.Kind != reactor.Caller {
		return fmt.Errorf("a minion has only caller reactions, and not %s: put this one in the master's reactor", reaction.Kind)
	}
	p := d.leader()
	job, err := builtin.NewJob(p.environment())
	if err != nil {
		return err
	}
	_, err = job.Functions.Lookup(reaction.Function)
	if job.Close(); err != nil {
		return err
	}
	p.runUnasked(ctx, value.DictOf(
		"fun", reaction.Function, "arg", jobs.Pack(reaction.Args), "user", reactor.User, jobs.MetadataField, jobs.Caused(ctx, nil), unaskedField, unsent))
	return nil
}
