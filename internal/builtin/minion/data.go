package minion

import "github.com/brine-project/brine/internal/fn"

func dataModules(*wiring) fn.Modules[*fn.Function] {
	return fn.Modules[*fn.Function]{}
}
