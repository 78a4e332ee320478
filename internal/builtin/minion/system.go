package minion

import (
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/aliases"
	"github.com/brine-project/brine/internal/modules/cron"
	"github.com/brine-project/brine/internal/modules/hosts"
	"github.com/brine-project/brine/internal/state"
	aliasstates "github.com/brine-project/brine/internal/states/alias"
	cronstates "github.com/brine-project/brine/internal/states/cron"
	environstates "github.com/brine-project/brine/internal/states/environ"
	grainsstates "github.com/brine-project/brine/internal/states/grains"
	hoststates "github.com/brine-project/brine/internal/states/host"
	modulestates "github.com/brine-project/brine/internal/states/module"
)

func systemModules(w *wiring) fn.Modules[*fn.Function] {
	m := w.host().machine
	return fn.Modules[*fn.Function]{
		"aliases": func() []*fn.Function { return aliases.New(m) },
		"cron":    func() []*fn.Function { return cron.New(m) },
		"hosts":   func() []*fn.Function { return hosts.New(m) },
	}
}

func systemStates(w *wiring) fn.Modules[*state.Function] {
	m := w.host().machine
	return fn.Modules[*state.Function]{
		"alias":   func() []*state.Function { return aliasstates.New(m) },
		"cron":    func() []*state.Function { return cronstates.New(m, w.host().sources) },
		"environ": func() []*state.Function { return environstates.New(m) },
		"grains":  func() []*state.Function { return grainsstates.New(m, w.grainsChanged) },
		"host":    func() []*state.Function { return hoststates.New(m) },
		"module":  modulestates.New,
	}
}
