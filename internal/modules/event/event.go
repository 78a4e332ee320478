// Package event fires events, on the master's bus or the minion's own.
package event

import (
	"context"
	"errors"
	"fmt"

	bus "github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/modules/environ"
	"github.com/brine-project/brine/internal/value"
)

// Request asks the master. It is nil without one.
type Request func(ctx context.Context, command string, load *value.Dict) (value.Value, error)

// New returns the module's functions. They leave the host as it is, but each has an effect, so none is read-only.
func New(request Request) []*fn.Function {
	return []*fn.Function{
		fn.Acting("send", request.Send, fn.Doc{
			Summary: "Fire an event on the master or, without one, on this minion.",
			Example: "salt-call event.send shop/deploy/done version=3",
		}),
		fn.Acting("fire_master", request.fireMaster, fn.Doc{
			Summary: "Fire an event on the master, and report whether there is one.",
			Example: "salt '*' event.fire_master '{disk: full}' shop/alarm",
		}),
		fn.Acting("fire", fire, fn.Doc{Summary: "Fire an event on this minion's own bus.", Example: "salt '*' event.fire '{}' pillar_refresh"}),
	}
}

// Content is what an event holds.
type Content struct {
	Data    value.Value `arg:"data" doc:"Its data."`
	Preload *value.Dict `arg:"preload" doc:"Fields to put beside the data."`
	Environ value.Value `arg:"with_env" doc:"Add the environment, or the variables listed."`
	Grains  value.Value `arg:"with_grains" doc:"Add the grains, or those listed."`
	Pillar  value.Value `arg:"with_pillar" doc:"Add the pillar, or the keys listed."`
	Envs    bool        `arg:"with_env_opts" doc:"Add saltenv and pillarenv."`
	Extra   *value.Dict `arg:",extra" doc:"More data."`
}

// SendArgs is an event to send.
type SendArgs struct {
	Tag string `arg:"tag,required" doc:"The event's tag."`
	Content
}

// Send is event.send.
func (request Request) Send(ctx context.Context, job *fn.Job, a SendArgs) (bool, error) {
	data := value.NewDict(0)
	add := func(key string, wanted value.Value, source func() *value.Dict) {
		if value.Truthy(wanted) {
			data.Set(key, chosen(source(), wanted))
		}
	}
	var err error
	add("environ", a.Environ, func() *value.Dict { return environ.All(ctx) })
	add("grains", a.Grains, job.Grains)
	add("pillar", a.Pillar, func() (pillar *value.Dict) { pillar, err = job.Pillar(ctx); return pillar })
	if err != nil {
		return false, err
	}
	if a.Envs {
		data.Update(value.DictOf("saltenv", job.Opts().Get("saltenv"), "pillarenv", job.Opts().Get("pillarenv")))
	}
	if job.Publication.Text("fun") == "event.send" { // reactors read who asked, and in which job
		for _, name := range []string{"fun", "arg", "jid", "pid", "ret", "tgt", "tgt_type", "user", "metadata"} {
			if v, ok := job.Publication.Lookup(name); ok {
				data.Set("__pub_"+name, v)
			}
		}
	}
	if metadata := jobs.Caused(ctx, job.Publication.Dict("metadata")); metadata.Has(jobs.CauseKey) {
		data.Set(jobs.MetadataField, metadata)
	}
	data.Update(a.Extra)
	if given, ok := a.Data.(*value.Dict); ok {
		data.Update(given)
	} else if a.Data != nil {
		return false, fmt.Errorf("data must be a mapping, not %s", value.Describe(a.Data))
	}
	if request == nil {
		return fire(ctx, job, fireArgs{data, a.Tag})
	}
	return request.fireMaster(ctx, job, fireMasterArgs{data, a.Tag, a.Preload})
}

func chosen(all *value.Dict, wanted value.Value) *value.Dict {
	names, listed := value.Sequence(wanted)
	if !listed {
		return all
	}
	some := value.NewDict(len(names))
	for _, name := range names {
		if v, ok := all.Lookup(name); ok {
			some.Set(name, v)
		}
	}
	return some
}

type fireMasterArgs struct {
	Data    value.Value `arg:"data,required" doc:"The event's data."`
	Tag     string      `arg:"tag,required" doc:"Its tag."`
	Preload *value.Dict `arg:"preload" doc:"Fields to put beside the data."`
}

func (request Request) fireMaster(ctx context.Context, job *fn.Job, a fireMasterArgs) (bool, error) {
	if data, ok := a.Data.(*value.Dict); ok && job.Opts().Text("__role") == "master" {
		return fire(ctx, job, fireArgs{data, a.Tag})
	}
	if err := bus.CheckTag(a.Tag); err != nil || request == nil {
		return false, err
	}
	load := a.Preload.Clone()
	load.Update(value.DictOf("tag", a.Tag, "data", a.Data, "pretag", nil))
	refusal, err := request(ctx, "_minion_event", load)
	if text, ok := refusal.(string); ok && text != "" {
		err = errors.New(text)
	}
	return err == nil, err
}

type fireArgs struct {
	Data *value.Dict `arg:"data,required" doc:"The event's data."`
	Tag  string      `arg:"tag,required" doc:"Its tag."`
}

// fire reports false when no daemon runs. On a master, as in an orchestration, the bus is the master's.
func fire(_ context.Context, job *fn.Job, a fireArgs) (bool, error) {
	opts := job.Opts()
	sockets := bus.MinionSockets(opts.Text("sock_dir"), opts.Text("id"))
	if opts.Text("__role") == "master" {
		sockets = bus.MasterSockets(opts.Text("sock_dir"))
	}
	err := bus.Send(sockets, a.Tag, a.Data)
	if errors.Is(err, bus.ErrNoDaemon) {
		return false, nil
	}
	return err == nil, err
}
