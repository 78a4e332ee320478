// Package alias holds the states that manage mail aliases.
package alias

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/aliases"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ host *machine.View }

// New returns the module's states.
func New(host *machine.View) []*state.Function {
	m := module{host}
	return []*state.Function{
		state.Declare("present", m.planPresent, fn.Doc{Summary: "Send an address's mail elsewhere.", Example: "root:\n  alias.present:\n    - target: ops@example.com"}),
		state.Declare("absent", m.planAbsent, fn.Doc{Summary: "Remove a mail alias.", Example: "webmaster:\n  alias.absent"}),
	}
}

type nameArg struct {
	Name string `arg:"name,required" doc:"The alias."`
}

type presentArgs struct {
	nameArg
	Target []string `arg:"target,required" doc:"Where its mail goes: text, or a list."`
}

func (m module) planPresent(ctx context.Context, run *state.Run, a presentArgs) (state.Plan, error) {
	table, err := aliases.Read(ctx, run.Job, m.host)
	if err != nil {
		return state.Plan{}, err
	}
	effects, err := table.Set(ctx, a.Name, a.Target)
	if effects == nil {
		return state.Settled("The alias %s is present", a.Name), err
	}
	return a.change("Would set", "Set", effects), nil
}

func (m module) planAbsent(ctx context.Context, run *state.Run, a nameArg) (state.Plan, error) {
	table, err := aliases.Read(ctx, run.Job, m.host)
	if err != nil {
		return state.Plan{}, err
	}
	if effects := table.Remove(ctx, a.Name); effects != nil {
		return a.change("Would remove", "Removed", effects), nil
	}
	return state.Settled("The alias %s is absent", a.Name), nil
}

func (a nameArg) change(would, did string, effects machine.Effects) state.Plan {
	return state.Steps(state.Step{
		Would: would + " the alias " + a.Name, Did: did + " the alias " + a.Name, Effect: effects, Changes: value.DictOf("alias", a.Name),
	})
}
