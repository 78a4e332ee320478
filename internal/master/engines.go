package master

import (
	"context"
	"maps"
	"slices"

	"github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/engines"
	"github.com/brine-project/brine/internal/engines/queues"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// LackingEngines returns the engines in a master's options that are not built in.
func LackingEngines(opts *value.Dict) []string {
	standard, queued := engines.Standard(), queues.Kinds(nil)
	return slices.DeleteFunc(engines.Wanted(opts), func(kind string) bool { return standard[kind] != nil || queued[kind] != nil || kind == "reactor" })
}

func (r *routine) startEngines() {
	kinds := engines.Standard()
	maps.Copy(kinds, queues.Kinds(r.storeEvents()))
	kinds["reactor"] = func(ctx context.Context, args *value.Dict, needs engines.Needs) error {
		if args.Len() > 0 {
			needs.Log.Warn("A master's reactor always runs, and takes the options reactor_worker_threads and reactor_worker_hwm in place of this engine's")
		}
		<-ctx.Done()
		return nil
	}
	opts := r.office.env.Opts
	engines.Start(r.office.Within(r.life, pki.CurrentUser()), &r.running, opts, kinds, engines.Needs{
		ID: opts.Text("id"), NewJob: r.newLocalJob, Log: r.log,
		Fire: func(_ context.Context, tag string, data *value.Dict) error {
			r.bus.Fire(tag, data)
			return nil
		},
	})
}

// storeEvents is nil when the master keeps none.
func (r *routine) storeEvents() queues.Store {
	if !r.own.KeepEvents {
		return nil
	}
	return func(ctx context.Context, events []event.Event) error {
		if err := r.journal.Flush(ctx); err != nil { // while the store is down, a message must not be fired again and again
			return err
		}
		return r.journal.Confirm(ctx, func() {
			for _, e := range events {
				r.bus.Fire(e.Tag, e.Data)
			}
		})
	}
}

// newLocalJob makes one with the execution functions of the master's own host, no pillar, and some options changed.
func (r *routine) newLocalJob(changed *value.Dict) (*fn.Job, error) {
	host, err := r.office.env.Host()
	if err != nil {
		return nil, err
	}
	host.Opts.Update(changed)
	host.Pillar, host.Interpreters = value.NewDict(0), nil
	return minion.NewJob(host)
}
