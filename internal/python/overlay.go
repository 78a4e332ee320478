package python

import (
	"context"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// overlay implements fn.Overlay. A registry has no context to give, so only python_timeout bounds the loading.
type overlay[F fn.Declared] struct {
	*Plugins
	kind string
	wrap func(declared *fn.Declaration, all *value.Dict) F

	mu      sync.Mutex
	from    *listing
	wrapped map[string]F
}

func (o *overlay[F]) Claims(module string) bool { return o.Provides(o.kind, module) }

func (o *overlay[F]) Failure(module string) error {
	return o.failure(context.Background(), o.kind, module)
}

func (o *overlay[F]) Functions() map[string]F {
	found := o.list(context.Background(), o.kind)
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.from != found {
		o.from, o.wrapped = found, map[string]F{}
		for _, name := range found.functions.Names() {
			o.wrapped[name] = o.wrap(declarationOf(name, found.functions.Dict(name)), found.functions)
		}
	}
	return o.wrapped
}

func declarationOf(name string, described *value.Dict) *fn.Declaration {
	var params []bind.Param
	for _, item := range value.Listed(described.Get("params")) {
		p, _ := item.(*value.Dict)
		params = append(params, bind.Param{Name: p.Text("name"), Default: p.Get("default"), Required: value.Truthy(p.Get("required"))})
	}
	signature := bind.Described(params, described.Has("rest"), described.Has("extra"))
	return &fn.Declaration{Name: name, Doc: fn.Doc{Summary: described.Text("doc")}, Signature: func() *bind.Signature { return signature }}
}

// Functions returns the tree's execution functions. After each call, changed is told that the host may be different.
func (p *Plugins) Functions(changed func()) fn.Overlay[*fn.Function] {
	return &overlay[*fn.Function]{Plugins: p, kind: "modules", wrap: func(declared *fn.Declaration, _ *value.Dict) *fn.Function {
		return fn.Foreign(declared, func(ctx context.Context, job *fn.Job, args bind.Args) (value.Value, error) {
			defer changed()
			call := fn.PluginCall{Kind: "modules", Name: declared.Name, Args: args, Offered: &value.Dict{}}
			if job.Publication.Text("fun") == declared.Name {
				for key, v := range job.Publication.All() {
					call.Offered.Set("__pub_"+value.Str(key), v)
				}
			}
			return p.call(ctx, request{job: job}, call, nil)
		})
	}}
}

// MasterFunctions returns the tree's runners or wheel functions, which then call each other through __salt__.
func (p *Plugins) MasterFunctions(kind string) fn.Overlay[*fn.Function] {
	p.callable = kind
	return &overlay[*fn.Function]{Plugins: p, kind: kind, wrap: func(declared *fn.Declaration, _ *value.Dict) *fn.Function {
		return fn.Foreign(declared, func(ctx context.Context, job *fn.Job, args bind.Args) (value.Value, error) {
			names := value.DictOf("__jid__", job.ID, "__user__", job.Publication.Get("user"), "__tag__", job.Publication.Get("tag"))
			return p.call(ctx, request{job: job}, fn.PluginCall{Kind: kind, Name: declared.Name, Args: args}, names)
		})
	}}
}

// States returns the tree's state functions.
func (p *Plugins) States() fn.Overlay[*state.Function] {
	return &overlay[*state.Function]{Plugins: p, kind: "states", wrap: func(declared *fn.Declaration, all *value.Dict) *state.Function {
		module, function, _ := strings.Cut(declared.Name, ".")
		watcher := module + ".mod_watch"
		run := func(ctx context.Context, run *state.Run, c state.ForeignCall) (value.Value, error) {
			call := fn.PluginCall{Kind: "states", Name: declared.Name, Args: bind.Args{Keywords: c.Args}, Offered: c.Low.Clone()}
			if c.React {
				call.Name, call.Args = watcher, bind.Args{}
				call.Offered.Update(c.Args)
				call.Offered.Set("sfun", function)
			}
			names := value.DictOf("__env__", run.Saltenv, "__low__", c.Low, "__instance_id__", run.Job.ID)
			return p.call(ctx, request{job: run.Job, state: &c}, call, names)
		}
		return &state.Function{Declaration: declared, Foreign: run, Reacts: all.Has(watcher)}
	}}
}
