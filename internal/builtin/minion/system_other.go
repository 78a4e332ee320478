//go:build !windows

package minion

import (
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state"
)

// The lists and the views are those of Unix as they stand.

func (*host) adapt(*wiring) {}

func (*wiring) adaptFunctions(groups []fn.Modules[*fn.Function]) []fn.Modules[*fn.Function] {
	return groups
}

func (*wiring) adaptStates(groups []fn.Modules[*state.Function]) []fn.Modules[*state.Function] {
	return groups
}
