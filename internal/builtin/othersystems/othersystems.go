// Package othersystems describes, on any system, the modules that a minion has only on one other than Linux.
package othersystems

import (
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/win"
	winstates "github.com/brine-project/brine/internal/states/win"
)

// System is one system's own functions and states, each sorted by name.
type System struct {
	Name              string
	Functions, States []*fn.Declaration
}

// All returns them, for the reference. It lacks the few that compile only for their system.
func All() []System {
	return []System{
		{"Windows", declared(win.Host{}.Modules()), declared(winstates.Modules(win.Host{}))},
	}
}

func declared[F fn.Declared](modules fn.Modules[F]) (all []*fn.Declaration) {
	for _, f := range fn.NewRegistry(modules).All() {
		all = append(all, f.Declared())
	}
	return all
}
