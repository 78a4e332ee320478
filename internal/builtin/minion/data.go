package minion

import (
	"context"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/config"
	"github.com/brine-project/brine/internal/modules/cp"
	"github.com/brine-project/brine/internal/modules/defaults"
	"github.com/brine-project/brine/internal/modules/environ"
	"github.com/brine-project/brine/internal/modules/grains"
	"github.com/brine-project/brine/internal/modules/hashutil"
	"github.com/brine-project/brine/internal/modules/log"
	"github.com/brine-project/brine/internal/modules/match"
	"github.com/brine-project/brine/internal/modules/minion"
	"github.com/brine-project/brine/internal/modules/network"
	"github.com/brine-project/brine/internal/modules/random"
	"github.com/brine-project/brine/internal/modules/sdb"
	"github.com/brine-project/brine/internal/modules/slsutil"
	"github.com/brine-project/brine/internal/modules/sys"
	"github.com/brine-project/brine/internal/modules/test"
	"github.com/brine-project/brine/internal/render"
)

func dataModules(w *wiring) fn.Modules[*fn.Function] {
	return fn.Modules[*fn.Function]{
		"config":   config.New,
		"cp":       func() []*fn.Function { return cp.New(w.host().sources, w.Request) },
		"defaults": func() []*fn.Function { return defaults.New(w.Files) },
		"environ":  environ.New,
		"grains":   func() []*fn.Function { return grains.New(w.grainsChanged) },
		"hashutil": hashutil.New,
		"log":      log.New,
		"match":    match.New,
		"minion":   minion.New,
		"network":  func() []*fn.Function { return append(network.New(), network.Probes(w.host().machine)...) },
		"random":   random.New,
		"sdb":      sdb.New,
		"slsutil":  func() []*fn.Function { return slsutil.New(w.host().sources) },
		"sys":      func() []*fn.Function { return sys.New(w.states, render.Names()) },
		"test":     test.New,
	}
}

// grainsChanged gives a job's new grains to its daemon, if it has one, and through a new pillar to the master.
func (w *wiring) grainsChanged(ctx context.Context, job *fn.Job, refreshPillar bool) error {
	if w.Daemon == nil {
		return nil
	}
	if err := w.Daemon.KeepGrains(ctx, job.Grains()); err != nil || !refreshPillar {
		return err
	}
	_, err := job.Call(ctx, "saltutil.refresh_pillar", bind.Args{})
	return err
}
