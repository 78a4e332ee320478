// Package schedule holds a minion's scheduled jobs to their declarations.
package schedule

import (
	"context"

	"github.com/brine-project/brine/internal/agenda"
	"github.com/brine-project/brine/internal/fn"
	module "github.com/brine-project/brine/internal/modules/schedule"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's states.
func New() []*state.Function {
	switchTo := func(on bool) state.Planner[jobArgs] {
		return onJob(func(e module.Editor, name string) (agenda.Edit, error) { return e.Switch(name, on) })
	}
	return []*state.Function{
		state.Declare("present", present, fn.Doc{
			Summary: "A job is scheduled.",
			Example: "highstate:\n  schedule.present:\n    - function: state.apply\n    - hours: 1\n    - splay: 300",
		}),
		state.Declare("absent", onJob(module.Editor.Remove), fn.Doc{Summary: "A job is not scheduled.", Example: "highstate: schedule.absent"}),
		state.Declare("enabled", switchTo(true), fn.Doc{Summary: "A scheduled job runs.", Example: "highstate: schedule.enabled"}),
		state.Declare("disabled", switchTo(false), fn.Doc{Summary: "A scheduled job does not run.", Example: "highstate: schedule.disabled"}),
	}
}

func present(ctx context.Context, run *state.Run, item module.Item) (state.Plan, error) {
	return module.Of(run.Job).Plan(module.Edit(ctx, run.Job, item.Saving, func(e module.Editor) (agenda.Edit, error) { return e.Put(ctx, item) }))
}

type jobArgs struct {
	Name string `arg:"name,required" doc:"The job's name."`
	module.Saving
	Extra *value.Dict `arg:",extra" doc:"Passed over, so that a declaration of present can be turned into this."`
}

func onJob(work func(e module.Editor, name string) (agenda.Edit, error)) state.Planner[jobArgs] {
	return func(ctx context.Context, run *state.Run, a jobArgs) (state.Plan, error) {
		return module.Of(run.Job).Plan(module.Edit(ctx, run.Job, a.Saving, func(e module.Editor) (agenda.Edit, error) {
			if e.Find(a.Name) == nil {
				return agenda.Unneeded("%s is not scheduled", a.Name), nil
			}
			return work(e, a.Name)
		}))
	}
}
