package libraries

import (
	"context"
	"slices"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/libraries"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// Gem returns the module gem.
func (s States) Gem() []*state.Function {
	return []*state.Function{
		declare("installed", s.planGemInstalled, fn.Doc{Summary: "Install a Ruby gem.", Example: "rake:\n  gem.installed:\n    - version: '~> 13.0'"}),
		declare("removed", s.planGemRemoved, fn.Doc{Summary: "Remove every version of a Ruby gem.", Example: "rake:\n  gem.removed"}),
		declare("sources_add", s.planGemSource(true), fn.Doc{Summary: "Have a source of gems.", Example: "https://gems.example.com/:\n  gem.sources_add"}),
		declare("sources_remove", s.planGemSource(false), fn.Doc{Summary: "Have a source of gems absent.", Example: "https://gems.example.com/:\n  gem.sources_remove"}),
	}
}

type gemArgs struct {
	Name string `arg:"name,required" doc:"The gem, or the source's URL."`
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

func (s States) planGemSource(wanted bool) state.Planner[gemArgs] {
	option, verb, did, change := "--remove=", "remove", "Removed", "Removed"
	if wanted {
		option, verb, did, change = "--add=", "add", "Added", "Installed"
	}
	return func(ctx context.Context, _ *state.Run, a gemArgs) (state.Plan, error) {
		gem, place := s.gem(a)
		fact := place.key + " source " + a.Name
		has, err := machine.Known(place.view, fact, func() (bool, error) {
			sources, err := gem.Sources(ctx)
			return slices.Contains(sources, a.Name), err
		})
		if err != nil || has == wanted {
			return state.Settled("The sources of gems are as declared"), err
		}
		return state.Steps(state.Step{
			Would: "Would " + verb + " the source", Did: did + " the source", Changes: value.DictOf(a.Name, change),
			Effect: place.view.Change(fact, wanted, func(ctx context.Context) error {
				_, err := gem.Do(ctx, []string{"sources", option + a.Name})
				return err
			}),
		}), nil
	}
}
