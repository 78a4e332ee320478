// Package master lists the runners and wheel functions, and wires them up for one job.
package master

import (
	"context"
	"io"
	"iter"
	"log/slog"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/builtin/saltnames"
	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/python"
	"github.com/brine-project/brine/internal/runners/advise"
	auditrunner "github.com/brine-project/brine/internal/runners/audit"
	authrunner "github.com/brine-project/brine/internal/runners/auth"
	"github.com/brine-project/brine/internal/runners/cache"
	"github.com/brine-project/brine/internal/runners/cloud"
	"github.com/brine-project/brine/internal/runners/compliance"
	"github.com/brine-project/brine/internal/runners/drift"
	eventrunner "github.com/brine-project/brine/internal/runners/event"
	fileserverrunner "github.com/brine-project/brine/internal/runners/fileserver"
	"github.com/brine-project/brine/internal/runners/gitpillar"
	jobsrunner "github.com/brine-project/brine/internal/runners/jobs"
	"github.com/brine-project/brine/internal/runners/manage"
	minerunner "github.com/brine-project/brine/internal/runners/mine"
	nrrunner "github.com/brine-project/brine/internal/runners/nr"
	pillarrunner "github.com/brine-project/brine/internal/runners/pillar"
	reactorrunner "github.com/brine-project/brine/internal/runners/reactor"
	"github.com/brine-project/brine/internal/runners/salt"
	"github.com/brine-project/brine/internal/runners/saltutil"
	staterunner "github.com/brine-project/brine/internal/runners/state"
	"github.com/brine-project/brine/internal/runners/survey"
	"github.com/brine-project/brine/internal/runners/test"
	"github.com/brine-project/brine/internal/runners/vault"
	"github.com/brine-project/brine/internal/runners/winrepo"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	wheelconfig "github.com/brine-project/brine/internal/wheel/config"
	"github.com/brine-project/brine/internal/wheel/key"
	"github.com/brine-project/brine/internal/wheel/minions"
	"github.com/brine-project/brine/internal/wheel/roots"
)

// Minions is what a master knows of its minions.
type Minions interface {
	cache.Minions
	Uncache(ctx context.Context, id string) error
	Connected(ctx context.Context) (map[string]string, error)
	Mined(ctx context.Context, aim dispatch.Aim, functions value.Value) (*value.Dict, error)
}

// Environment is what outlives a job. What is costly is behind a function, which makes it when it is first needed.
type Environment struct {
	Opts *value.Dict
	Log  *slog.Logger
	// Out takes what a function prints as it goes.
	Out          io.Writer
	Store        func() (store.Store, error)
	Replay       func(ctx context.Context, from time.Time) iter.Seq2[store.Event, error]
	Pillars      func() (*pillar.Compiler, error)
	Minions      Minions
	Interpreters *python.Pool
	// Host is for the execution functions and states that run on the master itself.
	Host func() (minion.Environment, error)
}

// NewJob makes a job with all the functions of a kind. It tells progress of the events that they fire about it.
func NewJob(env Environment, kind jobs.Kind, progress func(suffix string, data *value.Dict)) *fn.Job {
	modules, folder := env.runners(), "runners"
	if kind == jobs.Wheel {
		modules, folder = env.wheel(), "wheel"
	}
	plugins := python.New(env.Opts, env.Interpreters)
	job := fn.NewJob(fn.NewRegistry(modules).Over(plugins.MasterFunctions(folder)), fn.Data{Opts: env.Opts}, env.Log)
	job.Functions.Lacking = func(name string) string { return saltnames.Master(folder).Hint(name) }
	job.Functions.Listing = "salt-run --doc shows what there is; a tree's own need salt-run saltutil.sync_all"
	job.Plugins, plugins.Job, plugins.Progress = plugins, job, progress
	return job
}

func (env Environment) runners() fn.Modules[*fn.Function] {
	local := salt.Local(env.CallLocally)
	forward := func(module string, calls ...string) func() []*fn.Function {
		return func() (functions []*fn.Function) {
			for _, call := range calls {
				name, _, _ := strings.Cut(call, " ")
				functions = append(functions, local.Forward(name, module+"."+name, fn.RunnerDocs(module)("Run "+module+"."+name+" on the master.", call)))
			}
			return functions
		}
	}
	return fn.Modules[*fn.Function]{
		"advise":     func() []*fn.Function { return advise.New(env.Store) },
		"audit":      func() []*fn.Function { return auditrunner.New(env.Store, env.Out) },
		"auth":       func() []*fn.Function { return authrunner.New(env.Store) },
		"cache":      func() []*fn.Function { return cache.New(env.Minions, env.Store) },
		"cloud":      cloud.New,
		"compliance": compliance.New,
		"config":     forward("config", "get file_roots:base"),
		"drift":      func() []*fn.Function { return drift.New(env.Store) },
		"event":      func() []*fn.Function { return eventrunner.New(env.Replay) },
		"fileserver": fileserverrunner.New,
		"git_pillar": func() []*fn.Function { return gitpillar.New(env.Pillars) },
		"http":       forward("http", "query http://localhost/health"),
		"jobs":       func() []*fn.Function { return jobsrunner.New(env.Store, env.Opts.Text("id")) },
		"manage":     func() []*fn.Function { return manage.New(env.Minions.Connected) },
		"mine":       func() []*fn.Function { return minerunner.New(env.Minions.Mined) },
		"nr":         nrrunner.New,
		"pillar":     func() []*fn.Function { return pillarrunner.New(env.Pillars, env.Minions) },
		"reactor":    func() []*fn.Function { return reactorrunner.New(env.NewPlanner) },
		"salt":       func() []*fn.Function { return salt.New(local) },
		"saltutil":   func() []*fn.Function { return saltutil.New(env.sync) },
		"sdb":        forward("sdb", "get sdb://env/HOME"),
		"state": func() []*fn.Function {
			const jid = " 20260102030405060708"
			brakes := forward("state", "pause"+jid, "resume"+jid, "soft_kill"+jid)
			return append(staterunner.New(staterunner.Needs{Local: local, Replay: env.Replay, Out: env.Out}), brakes()...)
		},
		"survey":  func() []*fn.Function { return survey.New(env.Out) },
		"test":    test.New,
		"vault":   func() []*fn.Function { return vault.New(env.Minions.Data) },
		"winrepo": func() []*fn.Function { return winrepo.New(local) },
	}
}

func (env Environment) wheel() fn.Modules[*fn.Function] {
	return fn.Modules[*fn.Function]{
		"config":       wheelconfig.New,
		"file_roots":   func() []*fn.Function { return roots.New("file_roots") },
		"key":          key.New,
		"minions":      func() []*fn.Function { return minions.New(env.Minions.Connected) },
		"pillar_roots": func() []*fn.Function { return roots.New("pillar_roots") },
	}
}

// Declarations returns the built-in functions of a kind, sorted by name, for the reference.
func Declarations(kind jobs.Kind) (all []*fn.Declaration) {
	for _, f := range NewJob(Environment{Minions: struct{ Minions }{}}, kind, nil).Functions.Over(nil).All() {
		all = append(all, f.Declaration)
	}
	return all
}
