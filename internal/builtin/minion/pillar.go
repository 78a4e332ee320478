package minion

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/python"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/top"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/vault"
)

// NewPillars makes the source that compiles pillars from this host's own configuration.
func NewPillars(opts *value.Dict, templates *render.Cache, interpreters *python.Pool, log *slog.Logger) (*pillar.Compiler, error) {
	login := sync.OnceValues(func() (*vault.Login, error) { return vault.NewLogin(opts) })
	return pillar.NewCompiler(opts, templates, func(data fn.Data, noteSecret func(string)) (*fn.Job, error) {
		w, job, err := newJob(Environment{
			Opts: data.Opts, Grains: data.Grains, Log: log, Templates: templates, Interpreters: interpreters,
			Pillars: unfinished{}, Pillar: &value.Dict{},
		})
		if err == nil {
			w.forPillar = &pillarJob{job, login, noteSecret}
		}
		return job, err
	}, log)
}

// unfinished is the source for pillar templates, which would otherwise compile themselves without end.
type unfinished struct{}

func (unfinished) Compile(context.Context, pillar.Request) (*value.Dict, error) {
	return nil, errors.New("a pillar template cannot ask for the pillar that it is part of; import the other file instead")
}

// heldPillar is the pillar that a job starts with.
func (w *wiring) heldPillar(ctx context.Context) (*value.Dict, error) {
	held := w.Pillar
	if held == nil {
		var err error
		if held, err = w.compile(ctx, w.Opts, w.Grains, pillar.Request{}); err != nil {
			return nil, err
		}
	}
	data, _ := w.learnSecrets(held)
	return data, nil
}

// compile returns a pillar that still has its notes. The options fill in what req leaves empty.
func (w *wiring) compile(ctx context.Context, opts, grains *value.Dict, req pillar.Request) (*value.Dict, error) {
	source := w.Pillars
	if source == nil {
		var err error
		if source, err = NewPillars(w.Opts, w.Templates, w.Interpreters, w.Log); err != nil {
			return nil, err
		}
	}
	req.ID, req.Grains, req.Notes = opts.Text("id"), grains, true
	req.Saltenv, req.Pillarenv = opts.Text("saltenv"), cmp.Or(req.Pillarenv, pillarenvOf(opts))
	return source.Compile(ctx, req)
}

func pillarenvOf(opts *value.Dict) string {
	env := opts.Get("pillarenv")
	if env == nil && value.Truthy(opts.Get("pillarenv_from_saltenv")) {
		env = opts.Get("saltenv")
	}
	if env == nil {
		return ""
	}
	return value.Str(env)
}

// learnSecrets takes the notes off a pillar, and has the job mask what they and pillar_secrets name.
func (w *wiring) learnSecrets(noted *value.Dict) (*value.Dict, pillar.Notes) {
	data, notes := pillar.WithoutNotes(noted)
	var globs []string
	if w.Passwords != nil { // this pillar may be newer than the proxy's
		LearnPasswords(w.Passwords, data)
	}
	for _, glob := range value.Listed(w.Opts.Get("pillar_secrets")) {
		globs = append(globs, value.Str(glob))
	}
	for _, secret := range append(pillar.Secrets(data, globs), notes.Secrets...) {
		w.secrets.Add(secret)
	}
	return data, notes
}

// compilePillar serves the pillar module.
func (w *wiring) compilePillar(ctx context.Context, job *fn.Job, req pillar.Request) (*value.Dict, pillar.Notes, error) {
	noted, err := w.compile(ctx, job.Opts(), job.Grains(), req)
	data, notes := w.learnSecrets(noted)
	return data, notes, err
}

// FreshPillar serves state runs. The daemon keeps a pillar that is the minion's
// usual one, so that pillar.get and targets agree with what the states used.
func (w *wiring) FreshPillar(ctx context.Context, job *fn.Job, override *value.Dict) (*value.Dict, error) {
	noted, err := w.compile(ctx, job.Opts(), job.Grains(), pillar.Request{Override: override})
	if err != nil {
		return nil, err
	}
	usual := override.Len() == 0 && pillarenvOf(job.Opts()) == pillarenvOf(w.Opts) && !noted.Has(pillar.ErrorsKey)
	if usual && w.Daemon != nil {
		err = w.Daemon.KeepPillar(ctx, noted)
	}
	data, notes := w.learnSecrets(noted)
	if notes.Judged {
		w.masterJudges.Store(true)
	}
	return data, err
}

// FreshGrains collects the grains afresh, and hands them to the daemon if there is one.
func (w *wiring) FreshGrains(ctx context.Context, job *fn.Job) (*value.Dict, error) {
	if w.Harmless { // collecting would run the tree's own Python
		return w.Grains.Copy(), nil
	}
	env := w.Environment
	env.Log = job.Log
	fresh, err := env.CollectGrains(ctx)
	if err == nil && w.Daemon != nil {
		err = w.Daemon.KeepGrains(ctx, fresh)
	}
	return fresh, err
}

// ExternalTops serves state runs.
func (w *wiring) ExternalTops(ctx context.Context, job *fn.Job) (*value.Dict, error) {
	if w.Tops != nil {
		return w.Tops(ctx, job.Opts(), job.Grains())
	}
	return top.External(ctx, job, job.Opts().Text("id"))
}
