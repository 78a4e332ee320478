package minion

import (
	"github.com/brine-project/brine/internal/builtin/saltnames"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/stateconf"
	teststates "github.com/brine-project/brine/internal/states/test"
)

// This file gathers the lists of a Linux minion, fits them to the system or the device, and lays the tree's own over them.

func (w *wiring) functionRegistry() *fn.Registry[*fn.Function] {
	groups := []fn.Modules[*fn.Function]{
		treeModules(w), dataModules(w), hostModules(w), fileModules(w), softwareModules(w), systemModules(w),
		databaseModules(w), containerModules(w), lookingModules(w), fleetModules(w), eventModules(w), vaultModules(w),
	}
	functions := fn.NewRegistry(w.deviceFunctions(w.adaptFunctions(groups))...)
	functions.Lacking = w.lacking(saltnames.Functions().Hint)
	if w.Harmless {
		functions.Amend = harmlessFunction
		return functions
	}
	return functions.Over(w.plugins.Functions(w.host().outdate))
}

func (w *wiring) stateRegistry() *fn.Registry[*state.Function] {
	groups := []fn.Modules[*state.Function]{
		hostStates(w), fileStates(w), softwareStates(w), systemStates(w), databaseStates(w), containerStates(w), eventStates(w),
		{"test": teststates.New, "stateconf": stateconf.New},
	}
	states := fn.NewRegistry(w.deviceStates(w.adaptStates(groups))...)
	states.Lacking = w.lacking(saltnames.States().Hint)
	if w.Harmless {
		states.Amend = harmlessState
		return states
	}
	return states.Over(w.plugins.States())
}
