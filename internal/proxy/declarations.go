package proxy

import (
	"maps"
	"slices"
	"strings"

	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state"
)

// Modules returns those that only a network device's proxy has. They are attached to no device: look at them, and call none.
func Modules() (fn.Modules[*fn.Function], fn.Modules[*state.Function]) {
	functions, states := fn.Modules[*fn.Function]{}, fn.Modules[*state.Function]{}
	for _, d := range []builtin.Device{napalmDriver{commandLine: &commandLine{}}, &nornirDriver{}} {
		maps.Copy(functions, d.Functions(builtin.Tools{}))
		maps.Copy(states, d.States(builtin.Tools{}))
	}
	return functions, states
}

// Declarations returns a minion's functions and states with those of Modules, each sorted by name.
func Declarations() (functions, states []*fn.Declaration, err error) {
	functions, states, err = builtin.Declarations()
	ownFunctions, ownStates := Modules()
	delete(ownFunctions, netAlias)
	return withDeclared(functions, ownFunctions), withDeclared(states, ownStates), err
}

func withDeclared[F fn.Declared](all []*fn.Declaration, more fn.Modules[F]) []*fn.Declaration {
	for _, f := range fn.NewRegistry(more).All() {
		all = append(all, f.Declared())
	}
	slices.SortFunc(all, func(a, b *fn.Declaration) int { return strings.Compare(a.Name, b.Name) })
	return all
}
