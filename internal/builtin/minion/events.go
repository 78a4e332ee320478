package minion

import (
	"context"
	"os"
	"strings"

	"github.com/brine-project/brine/internal/beacon"
	"github.com/brine-project/brine/internal/beacons"
	"github.com/brine-project/brine/internal/fn"
	beaconsmodule "github.com/brine-project/brine/internal/modules/beacons"
	eventmodule "github.com/brine-project/brine/internal/modules/event"
	schedulemodule "github.com/brine-project/brine/internal/modules/schedule"
	"github.com/brine-project/brine/internal/state"
	beaconstates "github.com/brine-project/brine/internal/states/beacon"
	cloudstates "github.com/brine-project/brine/internal/states/cloud"
	eventstates "github.com/brine-project/brine/internal/states/event"
	saltstates "github.com/brine-project/brine/internal/states/salt"
	schedulestates "github.com/brine-project/brine/internal/states/schedule"
)

// eventModules are those for what a minion does and tells unasked.
func eventModules(w *wiring) fn.Modules[*fn.Function] {
	return fn.Modules[*fn.Function]{
		"beacons":  func() []*fn.Function { return beaconsmodule.New(w.beacons(), w.ownBeacons) },
		"event":    func() []*fn.Function { return eventmodule.New(w.Request) },
		"schedule": schedulemodule.New,
	}
}

func eventStates(w *wiring) fn.Modules[*state.Function] {
	return fn.Modules[*state.Function]{
		"beacon":   func() []*state.Function { return beaconstates.New(w.beacons()) },
		"cloud":    cloudstates.New,
		"event":    func() []*state.Function { return eventstates.New(w.Request) },
		"salt":     saltstates.New,
		"schedule": schedulestates.New,
	}
}

// Beacons returns the kinds of beacon. Their calls run in jobs that start from what env then gives.
func Beacons(env func() Environment) beacon.Catalog {
	return beacon.Catalog{Builtin: beacons.Kinds(os.DirFS("/")), NewJob: func() (*fn.Job, error) { return NewJob(env()) }}
}

func (w *wiring) beacons() beacon.Catalog {
	return Beacons(func() Environment { return w.Environment })
}

func (w *wiring) ownBeacons(ctx context.Context) (kinds []string) {
	if !w.plugins.Has("beacons") {
		return nil
	}
	names, _ := w.plugins.Names(ctx, "beacons") // one that cannot be loaded is not available
	for _, name := range names {
		if kind, ok := strings.CutSuffix(name, ".beacon"); ok {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}
