//go:build !windows

package minion

import (
	"runtime"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state"
)

// The lists and the views are those of Linux as they stand. The system is a constant, so its program has nothing of the others.

func (h *host) adapt(*wiring) {
	switch runtime.GOOS {
	case "darwin":
		h.adaptToMacOS()
	case "freebsd":
		h.adaptToFreeBSD()
	}
}

func (w *wiring) adaptFunctions(groups []fn.Modules[*fn.Function]) []fn.Modules[*fn.Function] {
	switch runtime.GOOS {
	case "darwin":
		return w.host().macOSFunctions(groups)
	case "freebsd":
		return w.host().freeBSDFunctions(groups)
	}
	return groups
}

func (w *wiring) adaptStates(groups []fn.Modules[*state.Function]) []fn.Modules[*state.Function] {
	switch runtime.GOOS {
	case "darwin":
		return w.host().macOSStates(groups)
	case "freebsd":
		return w.host().freeBSDStates(groups)
	}
	return groups
}
