// Package beacon holds a minion's beacons to their declarations.
package beacon

import (
	"context"

	"github.com/brine-project/brine/internal/agenda"
	engine "github.com/brine-project/brine/internal/beacon"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/beacons"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type args struct {
	Name     string      `arg:"name,required" doc:"The beacon's name, which is its kind unless beacon_module gives that."`
	Save     bool        `arg:"save" doc:"Also save a change, in minion.d/beacons.conf."`
	Settings *value.Dict `arg:",extra" doc:"The beacon's settings."`
}

// New returns the module's states.
func New(catalog engine.Catalog) []*state.Function {
	declare := func(name, summary, example string, work func(context.Context, beacons.Editor, args) (agenda.Edit, error)) *state.Function {
		return state.Declare(name, func(ctx context.Context, run *state.Run, a args) (state.Plan, error) {
			edit, err := beacons.Edit(ctx, run.Job, catalog, func(e beacons.Editor) (agenda.Edit, error) { return work(ctx, e, a) })
			edit.Save = a.Save
			return beacons.Of(run.Job).Plan(edit, err)
		}, fn.Doc{Summary: summary, Example: "memusage:\n  beacon." + name + ":\n    - " + example})
	}
	return []*state.Function{
		declare("present", "A beacon is configured.", "percent: 90%", present),
		declare("absent", "A beacon is not configured.", "save: true", absent),
		declare("enabled", "A beacon runs.", "save: true", switchTo(true)),
		declare("disabled", "A beacon is configured, and does not run.", "save: true", switchTo(false)),
	}
}

func present(ctx context.Context, e beacons.Editor, a args) (agenda.Edit, error) {
	entry := value.NewList()
	for name, setting := range a.Settings.All() {
		entry.Append(value.DictOf(name, setting))
	}
	return e.Put(ctx, a.Name, entry)
}

func absent(_ context.Context, e beacons.Editor, a args) (agenda.Edit, error) {
	return e.Remove(a.Name)
}

func switchTo(on bool) func(context.Context, beacons.Editor, args) (agenda.Edit, error) {
	return func(_ context.Context, e beacons.Editor, a args) (agenda.Edit, error) {
		if !e.Has(a.Name) {
			return agenda.Unneeded("There is no beacon %s", a.Name), nil
		}
		return e.Switch(a.Name, on)
	}
}
