// Package othersystems describes, on any system, the modules that a minion has only on one other than Linux.
package othersystems

import (
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/launchd"
	"github.com/brine-project/brine/internal/modules/macpackage"
	"github.com/brine-project/brine/internal/modules/sysrc"
	"github.com/brine-project/brine/internal/modules/win"
	"github.com/brine-project/brine/internal/state"
	macpackagestates "github.com/brine-project/brine/internal/states/macpackage"
	sysrcstates "github.com/brine-project/brine/internal/states/sysrc"
	winstates "github.com/brine-project/brine/internal/states/win"
)

// System is one system's own modules. They have no host behind them: read their declarations, and call none.
type System struct {
	Name      string
	Functions fn.Modules[*fn.Function]
	States    fn.Modules[*state.Function]
}

// All returns them. It lacks the few functions that compile only for their system.
func All() []System {
	type functions = fn.Modules[*fn.Function]
	type states = fn.Modules[*state.Function]
	return []System{
		{"Windows", win.Host{}.Modules(), winstates.Modules(win.Host{})},
		{"macOS", functions{
			"macpackage": func() []*fn.Function { return macpackage.New(nil) },
			"service":    func() []*fn.Function { return launchd.New(nil, nil) },
		}, states{"macpackage": func() []*state.Function { return macpackagestates.New(nil) }}},
		{"FreeBSD", functions{"sysrc": sysrc.New}, states{"sysrc": func() []*state.Function { return sysrcstates.New(nil) }}},
	}
}

// Declarations returns those of the system's functions and of its states, each sorted by name.
func (s System) Declarations() (functions, states []*fn.Declaration) {
	return declared(s.Functions), declared(s.States)
}

func declared[F fn.Declared](modules fn.Modules[F]) (all []*fn.Declaration) {
	for _, f := range fn.NewRegistry(modules).All() {
		all = append(all, f.Declared())
	}
	return all
}
