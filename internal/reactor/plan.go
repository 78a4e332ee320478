package reactor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/value"
)

// A Planner renders reactor files. It is for one goroutine.
type Planner struct {
	job      *fn.Job
	files    fileserver.Client
	renderer *render.Renderer
	aim      *bind.Signature
}

// NewPlanner makes one whose templates run in job, and find salt:// in files. It closes the job when it is closed.
func NewPlanner(job *fn.Job, files fileserver.Client, templates *render.Cache) *Planner {
	return &Planner{job: job, files: files, renderer: render.New(files, templates), aim: bind.SignatureOf[aiming]()}
}

// Close ends what its templates started.
func (p *Planner) Close() { p.job.Close() }

// Plan returns what some files have for an event. A file or a reaction that is at fault costs the others nothing.
func (p *Planner) Plan(ctx context.Context, files []string, e event.Event) ([]Reaction, error) {
	byID := value.NewDict(0) // as in Salt, a later file replaces an id
	var faults error
	for _, name := range files {
		requests, err := p.find(ctx, name)
		faults = errors.Join(faults, err)
		for _, request := range requests {
			request.Context = value.DictOf("tag", e.Tag, "data", e.Data.Copy())
			data, err := p.renderer.Data(ctx, p.job, request)
			reactions, ok := data.(*value.Dict)
			if err == nil && !ok && data != nil {
				err = diag.Errorf(diag.Render, request.Source.Locate(1, 0), "a reactor file must give a mapping, not %s", value.Describe(data))
			}
			for entry := range reactions.Entries() {
				entry.Pos = entry.Pos.Or(diag.Pos{Source: request.Source})
				byID.Put(entry)
			}
			faults = errors.Join(faults, err)
		}
	}
	var all []Reaction
	for entry := range byID.Entries() {
		reactions, err := p.reactionsOf(entry)
		all, faults = append(all, reactions...), errors.Join(faults, err)
	}
	slices.SortStableFunc(all, func(a, b Reaction) int { return cmp.Compare(a.order, b.order) })
	return all, faults
}

// find reads the files that a rule names: a salt:// URL, or a glob of paths.
func (p *Planner) find(ctx context.Context, name string) (requests []render.Request, err error) {
	const saltenv = "base"
	if env, path, served := fileserver.ParseURL(name, saltenv); served {
		source, err := fileserver.ReadSource(ctx, p.files, env, path)
		if err != nil {
			return nil, err
		}
		return []render.Request{{Source: source, Saltenv: env}}, nil
	}
	paths, _ := filepath.Glob(name) // a faulty one finds nothing
	if len(paths) == 0 {
		return nil, fmt.Errorf("the option reactor names %s, and there is no such file", name)
	}
	for _, path := range paths {
		if source, fault := readSource(path); fault != nil {
			err = errors.Join(err, fault)
		} else {
			requests = append(requests, render.Request{Source: source, Path: path, Saltenv: saltenv})
		}
	}
	return requests, err
}
