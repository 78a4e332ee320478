package returners

import (
	"context"
	"errors"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

const pluginKind = "returners"

// openOwn calls a returner of the tree's. An exception does not say whether another try could help, so, as in Salt, there is none.
func openOwn(job *fn.Job, name string) Sink {
	queue, _ := job.Opts().Get("event_return_queue").(int)
	return Sink{Own: true, Batch: max(queue, 0), Write: func(ctx context.Context, records []Record) error {
		var failures []error
		for _, call := range callsFor(name, records) {
			_, err := job.Plugins.Call(ctx, job, call)
			failures = append(failures, err)
		}
		err := errors.Join(failures...)
		if err != nil && ctx.Err() == nil {
			return Refusal{err}
		}
		return err
	}}
}

func callsFor(name string, records []Record) (calls []fn.PluginCall) {
	add := func(kind Kind, offered *value.Dict, args ...value.Value) {
		calls = append(calls, fn.PluginCall{Kind: pluginKind, Name: name + "." + string(kind), Args: bind.Positional(args...), Offered: offered})
	}
	events := value.NewList()
	for _, r := range records {
		switch r.Kind {
		case Event:
			events.Append(r.Data)
		case Job:
			add(Job, value.DictOf("minions", value.Strings(r.Minions)), r.Data.Get("jid"), r.Data)
		case Return:
			add(Return, nil, r.Data)
		}
	}
	if len(events.Items) > 0 {
		add(Event, nil, events)
	}
	return calls
}
