package python

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// request is one message for Python, and on whose behalf it is sent.
type request struct {
	job     *fn.Job
	message *value.Dict
	state   *state.ForeignCall // when it calls a state
	loading *session           // when it loads files
}

// waiting is the context key for an interpreter that is waiting on Brine, and so can take a nested request.
type waiting struct{ session *session }

// exchange sends a request to an interpreter that has this job's plug-ins and data, and returns its answer.
func (p *Plugins) exchange(ctx context.Context, r request) (value.Value, error) {
	o, err := p.options()
	if err != nil {
		return nil, err
	}
	s := p.current.Load()
	if device := p.pool.Device; device.serves(r.message) {
		r.message.Set("device", device.proxyType)
		return device.with(ctx, o, func(ctx context.Context, in *interpreter) (value.Value, error) { return p.converse(ctx, in, s, o, r) })
	}
	in, nested := ctx.Value(waiting{s}).(*interpreter)
	if !nested {
		if in = p.pool.take(s); in == nil {
			if in, err = start(ctx, o); err != nil {
				return nil, err
			}
		}
		defer p.pool.put(in)
		ctx = context.WithValue(ctx, waiting{s}, in)
	}
	return p.converse(ctx, in, s, o, r)
}

func (p *Plugins) converse(ctx context.Context, in *interpreter, s *session, o options, r request) (value.Value, error) {
	messages, err := p.briefing(ctx, in, s, o, r)
	if err != nil {
		return nil, err
	}
	var reply *value.Dict
	for _, message := range append(messages, r.message) {
		reply, err = in.ask(ctx, message, o.Patience, func(ctx context.Context, asked *value.Dict) (value.Value, error) {
			return p.serve(ctx, r, asked)
		})
		if err != nil {
			return nil, err
		}
		if reply.Has("error") {
			return nil, p.errorOf(reply.Dict("error"))
		}
	}
	return reply.Get("ok"), nil
}

// briefing returns the messages that bring an interpreter up to date. Grains go
// every time, as functions change them in place; the pillar is large, and goes once.
func (p *Plugins) briefing(ctx context.Context, in *interpreter, s *session, o options, r request) ([]*value.Dict, error) {
	pillar, err := r.job.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	var messages []*value.Dict
	if in.session != s {
		folders, sites := &value.Dict{}, value.NewSet()
		for _, kind := range append(Kinds(), MasterKinds()...) {
			folders.Set(kind, value.Strings(append(foldersOf(p.opts, kind), s.installedFolders(kind)...)))
		}
		for _, pkg := range s.installed() {
			sites.Add(filepath.Dir(filepath.Dir(pkg)))
		}
		messages = append(messages, value.DictOf("op", "begin", "folders", folders, "sites", sites, "patience", o.Patience.Seconds(), "callable_kind", p.callable))
		in.session, in.opts, in.pillar = s, nil, nil
	}
	opts, data := r.job.Opts(), value.DictOf("__grains__", r.job.Grains())
	if in.opts != opts {
		data.Set("__opts__", opts)
	}
	if in.pillar != pillar {
		data.Set("__pillar__", pillar)
	}
	in.opts, in.pillar = opts, pillar
	return append(messages, value.DictOf("op", "update", "data", data, "test", value.Truthy(opts.Get("test")))), nil
}

// serve answers what Python asks while it works on r.
func (p *Plugins) serve(ctx context.Context, r request, asked *value.Dict) (value.Value, error) {
	args := bind.Args{Positional: value.Listed(asked.Get("args")), Keywords: asked.Dict("kwargs")}
	switch op := asked.Text("op"); op {
	case "log":
		level, _ := asked.Get("level").(int)
		r.job.Log.Log(ctx, slog.Level((level-20)*4/10), asked.Text("message")) // Python's INFO is 20 and its steps are 10
		return nil, errNoReply
	case "names":
		if asked.Text("kind") == "states" {
			return value.Strings(p.StateNames()), nil
		}
		return value.Strings(r.job.Functions.BuiltinNames()), nil
	case "progress":
		if p.Progress != nil {
			p.Progress(asked.Text("suffix"), asked.Dict("data"))
		}
		return nil, nil
	case p.callable:
		if r.loading != nil {
			r.loading.callingOut.Add(1)
			defer r.loading.callingOut.Add(-1)
		}
		defer r.job.SetRetcode(r.job.Retcode())
		r.job.SetRetcode(0)
		result, err := r.job.Call(ctx, asked.Text("name"), args)
		return value.DictOf("result", result, "retcode", r.job.Retcode()), err
	case "states":
		if r.state == nil {
			return nil, errors.New("only a state can call __states__")
		}
		result, err := r.state.Builtin(ctx, asked.Text("name"), args)
		return value.DictOf("result", value.From(result)), err
	case "fire_event":
		return nil, event.Send(socketsOf(asked), asked.Text("tag"), asked.Dict("data"))
	case "next_event":
		return p.listener.next(ctx, asked)
	case "yaml_load":
		return yaml.Load(asked.Text("text"), nil, yaml.LimitsFrom(r.job.Opts()))
	case "yaml_dump":
		return yaml.Dump(asked.Get("data"), styleOf(asked))
	default:
		return nil, fmt.Errorf("unknown request '%s'", op)
	}
}

func styleOf(asked *value.Dict) yaml.Style {
	style := yaml.Style{Flow: yaml.FlowLeaves, AllowUnicode: true}
	style.Indent, _ = asked.Get("indent").(int)
	style.Width, _ = asked.Get("width").(int)
	switch asked.Get("flow") {
	case true:
		style.Flow = yaml.FlowAlways
	case false:
		style.Flow = yaml.FlowNever
	}
	return style
}
