// Package minion lists the functions and states that a minion has, and wires
// them up for one job. A master uses it too, for the calls in pillar templates.
package minion

import (
	"context"
	"log/slog"
	"sync"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// Environment is what outlives a job. Jobs read it and never change it.
type Environment struct {
	Opts, Grains *value.Dict
	Log          *slog.Logger
	// Files is made anew for each job when it remembers answers. Nil means the local file_roots.
	Files fileserver.Client
	// Pillars compiles a fresh pillar. Nil means from the local pillar_roots.
	Pillars pillar.Source
	// Pillar is the one that the minion holds. Nil means that a job compiles one when it needs it.
	Pillar *value.Dict
	// Daemon is nil when no daemon stands behind the job, as under salt-call.
	Daemon Daemon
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
	states func() *fn.Registry[*state.Function]
}

// NewJob makes a job with all of a minion's functions. Run it under a context from scope.Begin.
func NewJob(env Environment) (*fn.Job, error) {
	w := &wiring{Environment: env}
	if w.Files == nil {
		var err error
		if w.Files, err = fileserver.NewRoots(env.Opts, "file_roots"); err != nil {
			return nil, err
		}
	}
	w.states = sync.OnceValue(func() *fn.Registry[*state.Function] { return fn.NewRegistry[*state.Function]() })
	functions := fn.NewRegistry[*fn.Function](dataModules(w), fleetModules(w))
	return fn.NewJob(functions, fn.Data{Opts: env.Opts, Grains: env.Grains}, env.Log), nil
}
