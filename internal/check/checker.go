package check

import (
	"context"
	"log/slog"
	"slices"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/builtin/othersystems"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/proxy"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// A checker holds what the passes over a tree share, for one system.
type checker struct {
	Request
	states, pillars *files
	imports         *imports
	opts, grains    *value.Dict
	analyst         *analyst
	templates       *render.Cache
	renderer        *render.Renderer
	functions       *fn.Registry[*fn.Function]
	stateFunctions  *fn.Registry[*state.Function]
	// pillar is that of the pass under way.
	pillar *value.Dict
}

// imports notes the files that are used as something other than states.
type imports struct {
	*files
	used map[string]bool
}

func (i *imports) Read(ctx context.Context, saltenv, name string) ([]byte, error) {
	i.used[name] = true
	return i.files.Read(ctx, saltenv, name)
}

func newChecker(req Request, states, pillars *files, s system) *checker {
	c := &checker{Request: req, states: states, pillars: pillars, analyst: &analyst{current: &operands{}}, opts: config.Defaults(config.Minion)}
	c.grains = grainsOf(req, s, c.analyst)
	c.opts.Update(req.Options)
	c.opts.Update(value.DictOf("id", c.grains.Get("id"), "__cli", "salt-minion", "config_dir", c.analyst.unknown()))
	c.imports = &imports{c.states, map[string]bool{}}
	c.templates = render.NewOfflineCache(newLanguage(c.analyst), c.analyst.unknown)
	c.renderer = render.New(c.imports, c.templates)
	return c
}

// report checks the tree with every unknown condition true and, if there was one, again with every one false.
func (c *checker) report(ctx context.Context) (*Report, error) {
	if err := c.declare(ctx); err != nil {
		return nil, err
	}
	first, err := c.run(ctx, true)
	if err != nil {
		return nil, err
	}
	second := first
	if c.analyst.guessed {
		if second, err = c.run(ctx, false); err != nil {
			return nil, err
		}
	}
	skipped := slices.Concat(c.states.skipped, c.pillars.skipped, first.skipped, second.skipped)
	slices.Sort(skipped)
	return &Report{
		Findings: sorted(append(first.agreed(second), second.agreed(first)...)),
		Skipped:  slices.Compact(skipped), Files: max(len(first.seen), len(second.seen)), Graph: first.graph.Graph,
	}, context.Cause(ctx)
}

func (c *checker) declare(ctx context.Context) error {
	functions, states, err := minion.Builtins(minion.Environment{
		Opts: c.opts, Grains: c.grains, Log: slog.New(slog.DiscardHandler), Files: c.states, Pillars: c, Templates: c.templates,
	})
	if err != nil {
		return err
	}
	for _, system := range othersystems.All() {
		functions, states = functions.Else(system.Functions), states.Else(system.States)
	}
	deviceFunctions, deviceStates := proxy.Modules()
	c.functions = c.offline(functions.With(deviceFunctions)).Over(readOwnCode(ctx, c.states, "modules", func(d *fn.Declaration) *fn.Function {
		return fn.Foreign(d, func(context.Context, *fn.Job, bind.Args) (value.Value, error) { return c.analyst.unknown(), nil })
	}))
	c.stateFunctions = states.With(deviceStates).Over(readOwnCode(ctx, c.states, "states", func(d *fn.Declaration) *state.Function {
		return &state.Function{Declaration: d, Foreign: func(context.Context, *state.Run, state.ForeignCall) (value.Value, error) { return nil, errOpaque }}
	}))
	return nil
}

// Compile implements pillar.Source, for the functions that ask for a fresh pillar.
func (c *checker) Compile(context.Context, pillar.Request) (*value.Dict, error) {
	return c.pillar.Copy(), nil
}

func (c *checker) newJob(data *value.Dict) *fn.Job {
	held := func(context.Context) (*value.Dict, error) { return data, nil }
	job := fn.NewJob(c.functions, fn.Data{Opts: c.opts, Grains: c.grains, Pillar: held}, slog.New(slog.DiscardHandler))
	job.Plugins = idlePlugins{c.states}
	return job
}
