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

// System is one system's own functions and states, each sorted by name.
type System struct {
	Name              string
	Functions, States []*fn.Declaration
}

// All returns them, for the reference. It lacks the few that compile only for their system.
func All() []System {
	type functions = fn.Modules[*fn.Function]
	type states = fn.Modules[*state.Function]
	return []System{
		{"Windows", declared(win.Host{}.Modules()), declared(winstates.Modules(win.Host{}))},
		{"macOS", declared(functions{
			"macpackage": func() []*fn.Function { return macpackage.New(nil) },
			"service":    func() []*fn.Function { return launchd.New(nil, nil) },
		}), declared(states{"macpackage": func() []*state.Function { return macpackagestates.New(nil) }})},
		{"FreeBSD", declared(functions{"sysrc": sysrc.New}), declared(states{"sysrc": func() []*state.Function { return sysrcstates.New(nil) }})},
	}
}

func declared[F fn.Declared](modules fn.Modules[F]) (all []*fn.Declaration) {
	for _, f := range fn.NewRegistry(modules).All() {
		all = append(all, f.Declared())
	}
	return all
}
