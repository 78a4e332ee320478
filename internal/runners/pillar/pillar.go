// Package pillar is the runner that shows pillars without asking a minion.
package pillar

import (
	"context"
	"errors"

	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/value"
)

// Minions is what the master has of each.
type Minions interface {
	Match(ctx context.Context, aim dispatch.Aim) ([]string, error)
	Data(ctx context.Context, id string) (grains, pillar *value.Dict, err error)
	// Uncache has the running master compile a minion's pillar afresh when it is next asked.
	Uncache(ctx context.Context, id string) error
}

type runner struct {
	compiler func() (*pillar.Compiler, error)
	minions  Minions
}

// New returns the runner's functions.
func New(compiler func() (*pillar.Compiler, error), minions Minions) []*fn.Function {
	r, doc := runner{compiler, minions}, fn.RunnerDocs("pillar")
	return []*fn.Function{
		fn.ReadOnly("show_pillar", r.show, doc("Compile a minion's pillar, with the grains that it last sent.", "show_pillar web1 role=db")),
		fn.ReadOnly("show_top", r.showTop, doc("Render the pillar's top file for a minion.", "show_top web1")),
		fn.Acting("clear_pillar_cache", r.uncache, doc("Drop minions' pillars from pillar_cache.", "clear_pillar_cache 'web*'")),
	}
}

// prepare makes the request of a minion, which need not exist.
func (r runner) prepare(ctx context.Context, id, saltenv string) (*pillar.Compiler, pillar.Request, error) {
	compiler, compilerErr := r.compiler()
	grains, _, err := r.minions.Data(ctx, id)
	if grains == nil {
		grains = value.DictOf("id", id, "fqdn", id)
	}
	return compiler, pillar.Request{ID: id, Grains: grains.Clone(), Saltenv: saltenv, Uncached: true}, errors.Join(compilerErr, err)
}

type showArgs struct {
	Minion    string      `arg:"minion" default:"*" doc:"Its id."`
	Saltenv   string      `arg:"saltenv,keyword" default:"base" doc:"The file server environment."`
	Pillarenv string      `arg:"pillarenv,keyword" doc:"The only pillar environment to read."`
	Grains    *value.Dict `arg:",extra" doc:"Grains to lay over its own."`
}

func (r runner) show(ctx context.Context, _ *fn.Job, a showArgs) (*value.Dict, error) {
	compiler, request, err := r.prepare(ctx, a.Minion, a.Saltenv)
	if err != nil {
		return nil, err
	}
	request.Grains.Update(a.Grains)
	request.Pillarenv = a.Pillarenv
	return compiler.Compile(ctx, request)
}

type topArgs struct {
	Minion  string `arg:"minion" default:"*" doc:"Its id."`
	Saltenv string `arg:"saltenv" default:"base" doc:"The environment."`
}

func (r runner) showTop(ctx context.Context, _ *fn.Job, a topArgs) (*value.Dict, error) {
	compiler, request, err := r.prepare(ctx, a.Minion, a.Saltenv)
	if err != nil {
		return nil, err
	}
	return compiler.ShowTop(ctx, request)
}

type uncacheArgs struct {
	Minion string `arg:"minion" default:"*" doc:"A glob of ids."`
}

func (r runner) uncache(ctx context.Context, job *fn.Job, a uncacheArgs) (value.Value, error) {
	if !value.Truthy(job.Opts().Get("pillar_cache")) {
		return false, nil
	}
	ids, err := r.minions.Match(ctx, dispatch.Aim{Target: a.Minion})
	for _, id := range ids {
		err = errors.Join(err, r.minions.Uncache(ctx, id))
	}
	return value.NewDict(0), err
}
