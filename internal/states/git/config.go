package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/modules/git"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type configArgs struct {
	Repo string `arg:"repo" doc:"Absolute path of the repository."`
	git.UserArgs
	git.Scope
}

func (m module) configuration(ctx context.Context, a configArgs) (git.Configuration, error) {
	config, err := m.Configuration(ctx, a.Repo, a.Scope, a.UserArgs)
	if err != nil || a.Global {
		return config, err
	}
	found, err := m.survey(a.Repo)
	if err == nil && found == vacant {
		err = state.Missing("there is no repository at %s", a.Repo)
	}
	return config, err
}

type configSetArgs struct {
	Name string `arg:"name,required" doc:"The key."`
	git.Setting
	configArgs
}

func (m module) planConfigSet(ctx context.Context, _ *state.Run, a configSetArgs) (state.Plan, error) {
	wanted, valuesErr := a.Values()
	config, err := m.configuration(ctx, a.configArgs)
	if err = cmp.Or(valuesErr, err); err != nil {
		return state.Plan{}, err
	}
	held, err := config.Values(ctx, a.Name)
	if err != nil || slices.Equal(held, wanted) {
		return state.Settled("%s is set already", a.Name), err
	}
	change := value.DictOf("old", nil, "new", value.Strings(wanted))
	if held != nil {
		change.Set("old", value.Strings(held))
	}
	return state.Steps(acting("Would set "+a.Name, "Set "+a.Name, change, value.DictOf(a.Name, change), func(ctx context.Context) error {
		return config.Set(ctx, a.Name, wanted)
	})), nil
}

type configUnsetArgs struct {
	Name       string `arg:"name,required" doc:"A regular expression for whole keys."`
	ValueRegex string `arg:"value_regex" doc:"A regular expression for the values to delete."`
	configArgs
	All bool `arg:"all" doc:"Allow several values of one key to go."`
}

func (m module) planConfigUnset(ctx context.Context, _ *state.Run, a configUnsetArgs) (state.Plan, error) {
	config, err := m.configuration(ctx, a.configArgs)
	if err != nil {
		return state.Plan{}, err
	}
	found, err := config.Matching(ctx, "^"+strings.TrimSuffix(strings.TrimPrefix(a.Name, "^"), "$")+"$", a.ValueRegex)
	plan := state.Settled("No matching keys are set")
	for _, key := range found.Names() {
		if !a.All && len(value.Listed(found.Get(key))) > 1 {
			return state.Plan{}, fmt.Errorf("%s has several matching values; set all to True to delete them", key)
		}
		changes := value.DictOf(key, found.Get(key))
		plan.Steps = append(plan.Steps, acting("Would unset "+key, "Unset "+key, changes, changes, func(ctx context.Context) error {
			return config.Unset(ctx, key, a.ValueRegex)
		}))
	}
	return plan, err
}
