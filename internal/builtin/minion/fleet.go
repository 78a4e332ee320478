package minion

import "github.com/brine-project/brine/internal/fn"

func fleetModules(*wiring) fn.Modules[*fn.Function] {
	return fn.Modules[*fn.Function]{}
}
