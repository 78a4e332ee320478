package minion

import (
	"github.com/brine-project/brine/internal/fn"
	pillarmodule "github.com/brine-project/brine/internal/modules/pillar"
	statemodule "github.com/brine-project/brine/internal/modules/state"
)

func treeModules(w *wiring) fn.Modules[*fn.Function] {
	return fn.Modules[*fn.Function]{
		"pillar": func() []*fn.Function { return pillarmodule.New(w.compilePillar, w.renderer) },
		"state": func() []*fn.Function {
			return statemodule.New(statemodule.Needs{
				Files: w.Files, Renderer: w.renderer, States: w.states(), Host: w.host(), Data: w, Secrets: &w.secrets, Judge: w.judge,
			})
		},
	}
}
