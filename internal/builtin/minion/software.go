package minion

import (
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/alternatives"
	"github.com/brine-project/brine/internal/modules/debconf"
	"github.com/brine-project/brine/internal/modules/libraries"
	"github.com/brine-project/brine/internal/modules/pkg"
	"github.com/brine-project/brine/internal/modules/pkgrepo"
	"github.com/brine-project/brine/internal/modules/system"
	"github.com/brine-project/brine/internal/state"
	alternativesstates "github.com/brine-project/brine/internal/states/alternatives"
	debconfstates "github.com/brine-project/brine/internal/states/debconf"
	librarystates "github.com/brine-project/brine/internal/states/libraries"
	pkgrepostates "github.com/brine-project/brine/internal/states/pkgrepo"
)

func (h *host) repos() pkgrepo.Repos {
	return pkgrepo.Repos{Host: h.machine, Packages: h.packages, Sources: h.sources}
}

func (h *host) libraries() libraries.Host {
	return libraries.Host{View: h.machine, Sources: h.sources, Forget: h.outdate}
}

func softwareModules(w *wiring) fn.Modules[*fn.Function] {
	h := w.host()
	return fn.Modules[*fn.Function]{
		"alternatives": func() []*fn.Function { return alternatives.New(h.machine) },
		"debconf":      func() []*fn.Function { return debconf.New(h.machine, h.sources) },
		"pkg": func() []*fn.Function {
			return append(pkg.New(h.packages, h.sources, h.outdate), h.repos().Functions()...)
		},
		"gem":        h.libraries().GemFunctions,
		"npm":        h.libraries().NpmFunctions,
		"pip":        h.libraries().PipFunctions,
		"virtualenv": h.libraries().VirtualenvFunctions,
		"system":     func() []*fn.Function { return system.New(h.packages) },
	}
}

func softwareStates(w *wiring) fn.Modules[*state.Function] {
	h := w.host()
	installers := librarystates.States{Host: h.libraries()}
	return fn.Modules[*state.Function]{
		"alternatives": func() []*state.Function { return alternativesstates.New(h.machine) },
		"debconf":      func() []*state.Function { return debconfstates.New(h.machine, h.sources) },
		"gem":          installers.Gem,
		"npm":          installers.Npm,
		"pip":          installers.Pip,
		"virtualenv":   installers.Virtualenv,
		"pkgrepo":      func() []*state.Function { return pkgrepostates.New(h.repos()) },
	}
}
