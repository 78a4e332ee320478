// Package locale holds the states that generate locales and choose the default one.
package locale

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/locale"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ locale.Locales }

// New returns the module's states.
func New(host *machine.View) []*state.Function {
	m := module{locale.Locales{Host: host}}
	return []*state.Function{
		state.Declare("present", m.planPresent, fn.Doc{Summary: "Generate a locale.", Example: "en_GB.UTF-8:\n  locale.present"}),
		state.Declare("system", m.planSystem, fn.Doc{Summary: "Make a locale the default.", Example: "en_GB.UTF-8:\n  locale.system"}),
	}
}

type nameArg struct {
	Name string `arg:"name,required" doc:"The locale."`
}

func (m module) planPresent(ctx context.Context, _ *state.Run, a nameArg) (state.Plan, error) {
	if available, err := m.Available(ctx, a.Name); available || err != nil {
		return state.Settled("The locale %s is available", a.Name), err
	}
	effects, err := m.Generate(ctx, a.Name)
	if err != nil {
		return state.Plan{}, state.Missing("%v", err)
	}
	return state.Steps(state.Step{
		Would: "Would generate the locale " + a.Name, Did: "Generated the locale " + a.Name, Effect: effects, Changes: value.DictOf("locale", a.Name),
	}), nil
}

func (m module) planSystem(_ context.Context, run *state.Run, a nameArg) (state.Plan, error) {
	effects, err := m.SetDefault(run.Job, a.Name)
	if effects == nil {
		return state.Settled("The default locale is %s", a.Name), err
	}
	return state.Steps(state.Step{
		Would: "Would make " + a.Name + " the default locale", Did: "Made " + a.Name + " the default locale", Effect: effects, Changes: value.DictOf("locale", a.Name),
	}), nil
}
