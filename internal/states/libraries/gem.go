package libraries

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/libraries"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// Gem returns the module gem.
func (s States) Gem() []*state.Function {
	return []*state.Function{
		declare("installed", s.planGemInstalled, fn.Doc{Summary: "Install a Ruby gem.", Example: "rake:\n  gem.installed:\n    - version: '~> 13.0'"}),
		declare("removed", s.planGemRemoved, fn.Doc{Summary: "Remove every version of a Ruby gem.", Example: "rake:\n  gem.removed"}),
	}
}

type gemArgs struct {
	Name string `arg:"name,required" doc:"The gem."`
	libraries.GemProgram
	User string `arg:"user" doc:"User to run gem as."`
}

func (s States) gem(a gemArgs) (libraries.Gem, place) {
	return libraries.Gem{Host: s.Host, GemProgram: a.GemProgram, User: a.User}, s.place("gem", a.GemBin, a.User)
}

type gemInstalledArgs struct {
	gemArgs
	libraries.GemOptions
}

func (s States) planGemInstalled(ctx context.Context, _ *state.Run, a gemInstalledArgs) (state.Plan, error) {
	gem, place := s.gem(a.gemArgs)
	if has, err := place.has(a.Name, a.Version, func() (bool, error) { return gem.Has(ctx, a.Name, a.Version) }); err != nil || has {
		return state.Settled("%s is installed", a.Name), err
	}
	return state.Steps(state.Step{
		Would: "Would install " + a.Name, Did: "Installed " + a.Name, Changes: value.DictOf(a.Name, "Installed"), Sweeping: true,
		Effect: place.change(map[string]*string{a.Name: &a.Version}, func(ctx context.Context) error {
			_, err := gem.Install(ctx, a.GemOptions, a.Name)
			return err
		}),
	}), nil
}

func (s States) planGemRemoved(ctx context.Context, _ *state.Run, a gemArgs) (state.Plan, error) {
	gem, place := s.gem(a)
	return place.planRemoval(a.Name, a.Name, func() (bool, error) { return gem.Has(ctx, a.Name, "") }, func(ctx context.Context) error {
		_, err := gem.Do(ctx, []string{"uninstall", "--all", "--executables"}, a.Name)
		return err
	})
}
