// Package reactor renders files for the events on a bus, and runs the calls that they give.
package reactor

import (
	"context"
	"errors"
	"hash/maphash"
	"iter"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// User is whom the jobs of runner and wheel reactions belong to. As in Salt, their own events cause no reactions.
const User = "Reactor"

// FailureTag is that of the event which says that a reaction failed, or was stopped.
const FailureTag = ownTags + "reactor/failed"

// lanes is how many senders' events are rendered at a time. Those of one sender stay in order.
const lanes = 8

// Needs is what a Reactor is handed.
type Needs struct {
	NewPlanner func() (*Planner, error)
	// Run carries out a reaction, under a ctx that has its cause.
	Run func(ctx context.Context, r Reaction) error
	// Quick reports whether Run returns at once for a reaction. Any other waits its turn for a worker.
	Quick func(r Reaction) bool
	// Prepare, if set, gives templates and reactions their context.
	Prepare func(context.Context) context.Context
	Fire    func(tag string, data *value.Dict)
	Log     *slog.Logger
}

type options struct {
	Workers   int `arg:"reactor_worker_threads" default:"10"`
	MaxQueued int `arg:"reactor_worker_hwm" default:"10000"`
	LoopLimit int `arg:"reactor_loop_limit" default:"50"`
}

// A Reactor turns events into calls. It is safe for concurrent use.
type Reactor struct {
	needs Needs
	loops loops
	seed  maphash.Seed
	lanes [lanes]*queue[matched]
	slow  *queue[func()]

	editing sync.Mutex
	rules   atomic.Pointer[Rules]
	idle    atomic.Bool
}

// matched is an event with the files for it.
type matched struct {
	event.Event
	files []string
}

// New makes a Reactor that works until ctx ends, in goroutines of group. It has none while nothing is to be done.
func New(ctx context.Context, opts *value.Dict, group *sync.WaitGroup, needs Needs) (*Reactor, error) {
	var o options
	rules, err := ReadRules(opts)
	if err := errors.Join(err, bind.Decode(opts, &o)); err != nil {
		return nil, err
	}
	r := &Reactor{needs: needs, loops: loops{limit: o.LoopLimit}, seed: maphash.MakeSeed()}
	r.rules.Store(&rules)
	if needs.Prepare != nil {
		ctx = needs.Prepare(ctx)
	}
	for i := range r.lanes {
		r.lanes[i] = newQueue(ctx, group, 1, o.MaxQueued, needs.Log, func(events iter.Seq[matched]) { r.work(ctx, events) })
	}
	r.slow = newQueue(ctx, group, o.Workers, o.MaxQueued, needs.Log, func(calls iter.Seq[func()]) {
		for call := range calls {
			call()
		}
	})
	return r, nil
}

// Hear queues an event if a rule matches it. It does not block.
func (r *Reactor) Hear(e event.Event) {
	if files := r.rules.Load().For(e.Tag); files != nil && e.Data.Get("user") != User && !r.idle.Load() {
		r.lanes[maphash.String(r.seed, e.Data.Text("id"))%lanes].add(matched{e, files})
	}
}

// work takes a burst of events. Its planner lasts a second at most, so that it sees new commits and new Python.
func (r *Reactor) work(ctx context.Context, events iter.Seq[matched]) {
	planner, err := r.needs.NewPlanner()
	if err == nil {
		defer planner.Close()
	}
	began := time.Now()
	for e := range events {
		if err != nil {
			r.fail(e.Event, err)
		} else {
			r.react(scope.Begin(ctx), planner, e)
		}
		if time.Since(began) > time.Second {
			return
		}
	}
}

func (r *Reactor) react(ctx context.Context, planner *Planner, e matched) {
	reactions, err := planner.Plan(ctx, e.files, e.Event)
	r.fail(e.Event, err)
	for _, reaction := range reactions {
		if len(reaction.Unused) > 0 {
			r.needs.Log.Warn("A reaction has settings that mean nothing to it; a function's arguments go under args", "at", reaction.Pos.String(), "settings", reaction.Unused)
		}
		cause, err := r.loops.cause(e.Event, reaction)
		run := func() {
			if err := r.needs.Run(jobs.WithCause(scope.Begin(ctx), cause), reaction); err != nil && ctx.Err() == nil {
				r.fail(e.Event, diag.At(diag.Execution, reaction.Pos, err))
			}
		}
		switch {
		case err != nil:
			r.fail(e.Event, err)
		case r.needs.Quick(reaction):
			run()
		default:
			r.slow.add(run)
		}
	}
}

func (r *Reactor) fail(e event.Event, err error) {
	for _, fault := range diag.Split(err) {
		r.needs.Log.Error("A reaction failed: "+fault.Error(), "tag", e.Tag)
		if e.Tag != FailureTag {
			r.needs.Fire(FailureTag, value.DictOf("tag", e.Tag, "stamp", e.Data.Get("_stamp"), "error", fault.Error()))
		}
	}
}
