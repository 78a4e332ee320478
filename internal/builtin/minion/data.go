package minion

import (
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/log"
	"github.com/brine-project/brine/internal/modules/sys"
	"github.com/brine-project/brine/internal/modules/test"
)

func dataModules(w *wiring) fn.Modules[*fn.Function] {
	return fn.Modules[*fn.Function]{
		"log":  log.New,
		"sys":  func() []*fn.Function { return sys.New(w.states, []string{"gpg", "jinja", "json", "toml", "yaml"}) },
		"test": test.New,
	}
}
