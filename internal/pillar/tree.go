package pillar

import (
	"context"
	"log/slog"
	"slices"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/top"
	"github.com/brine-project/brine/internal/value"
)

// Tree compiles a pillar from files alone: no external source, cache or decrypt_pillar.
type Tree struct {
	Files     fileserver.Client
	Templates *render.Cache
	// Assumes says which targets of the top file are taken to match, besides those that do.
	Assumes func(top.Target) bool
}

// Compile renders the pillar of the job's minion in that job, and returns the mistakes as they are.
func (t Tree) Compile(ctx context.Context, job *fn.Job) (*value.Dict, []error) {
	c := &Compiler{opts: job.Opts(), templates: t.Templates, log: slog.New(slog.DiscardHandler)}
	envs, err := t.Files.Envs(ctx)
	if err == nil {
		err = bind.Decode(c.opts, &c.options)
	}
	if err != nil {
		return &value.Dict{}, []error{err}
	}
	b := &build{Compiler: c, job: job, req: Request{ID: c.opts.Text("id"), Grains: job.Grains()}}
	b.tree = b.newTree(namedOnly{t.Files}, envs, func(env string) bool { return slices.Contains(envs, env) })
	pillar := &value.Dict{}
	b.show(pillar)
	tops := b.readTops(ctx)
	for _, section := range tops {
		for i, each := range section.Targets {
			if t.Assumes(each) {
				section.Targets[i].Kind, section.Targets[i].Expression = "glob", "*"
			}
		}
	}
	b.addMatches(ctx, pillar, tops)
	return pillar, b.faults
}

// namedOnly serves files that may have no place on a disk.
type namedOnly struct{ fileserver.Client }

func (namedOnly) Fetch(_ context.Context, _, path string) (string, error) { return path, nil }
