// Package minion lists the functions and states that a minion has, and wires
// them up for one job. A master uses it too, for the calls in pillar templates.
package minion

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/python"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// Environment is what outlives a job. Jobs read it and never change it.
type Environment struct {
	Opts, Grains *value.Dict
	Log          *slog.Logger
	// Files is made anew for each job when it remembers answers. Nil means this host's own fileserver_backend.
	Files fileserver.Client
	// Pillars compiles a fresh pillar. Nil means from the local pillar_roots.
	Pillars pillar.Source
	// Pillar is the one that the minion holds, with its notes. Nil means that a job compiles one when it needs it.
	Pillar *value.Dict
	// Tops asks for master_tops' {saltenv: [name]}. Nil means from the local configuration.
	Tops func(ctx context.Context, opts, grains *value.Dict) (*value.Dict, error)
	// Request sends any other request to the master. Nil means that there is none.
	Request func(ctx context.Context, command string, load *value.Dict) (value.Value, error)
	// Templates lets jobs share compiled templates. Nil means that the job keeps its own.
	Templates *render.Cache
	// Interpreters lets jobs share Python processes. Nil means that the job starts its own.
	Interpreters *python.Pool
	// Daemon is nil when no daemon stands behind the job, as under salt-call.
	Daemon Daemon
	// Device is what a proxy minion stands in for, and nil for any other.
	Device Device
	// Passwords are the device's, which whatever leaves the job is to be masked by.
	Passwords *secret.Words
	// Harmless refuses whatever may change the host, the tree's own Python and returners included.
	Harmless bool
}

// Daemon is the minion daemon, as its jobs see it.
type Daemon interface {
	// KeepPillar and KeepGrains hand over new data for later jobs and for targeting.
	// The daemon has it when they return, and the caller still owns the dict.
	KeepPillar(ctx context.Context, pillar *value.Dict) error
	KeepGrains(ctx context.Context, grains *value.Dict) error
}

// wiring holds what one job's modules share. Each part is made when a module first asks for it.
type wiring struct {
	Environment
	secrets   secret.Set
	forPillar *pillarJob // nil for any other job
	renderer  *render.Renderer
	plugins   *python.Plugins
	host      func() *host
	states    func() *fn.Registry[*state.Function]

	masterJudges atomic.Bool
}

// NewJob makes a job with all of a minion's functions. Run it under a context from scope.Begin, and close it.
func NewJob(env Environment) (*fn.Job, error) {
	_, job, err := newJob(env)
	return job, err
}

func newJob(env Environment) (*wiring, *fn.Job, error) {
	w, err := newWiring(env)
	if err != nil {
		return nil, nil, err
	}
	job := fn.NewJob(w.functionRegistry(), fn.Data{Opts: w.Opts, Grains: w.Grains, Pillar: w.heldPillar}, w.secrets.Logger(w.Log))
	if w.plugins.Job = job; !w.Harmless {
		job.Plugins = w.plugins
	}
	return w, job, nil
}

// NewPillar compiles the pillar that the minion is to hold, as Environment.Pillar.
func NewPillar(ctx context.Context, env Environment) (*value.Dict, error) {
	w, err := newWiring(env)
	if err != nil {
		return nil, err
	}
	return w.compile(ctx, w.Opts, w.Grains, pillar.Request{})
}

func newWiring(env Environment) (*wiring, error) {
	w := &wiring{Environment: env}
	if w.Files == nil {
		server, err := fileserver.Open(env.Opts, env.Log)
		if err != nil {
			return nil, err
		}
		w.Files = server.Client()
	}
	if w.Templates == nil {
		w.Templates = render.NewCache()
	}
	w.renderer = render.New(w.Files, w.Templates)
	w.host = sync.OnceValue(func() *host { return newHost(w) })
	w.states = sync.OnceValue(w.stateRegistry)
	w.plugins = python.New(w.Opts, w.Interpreters)
	w.plugins.StateNames = func() []string { return w.states().BuiltinNames() }
	return w, nil
}
