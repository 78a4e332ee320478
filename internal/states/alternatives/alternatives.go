// Package alternatives holds the states that choose among programs for one job, such as editors.
package alternatives

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/alternatives"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ host *machine.View }

// New returns the module's states.
func New(host *machine.View) []*state.Function {
	m := module{host}
	return []*state.Function{
		state.Declare("install", m.planInstall, fn.Doc{
			Summary: "Add an alternative. One that is there already keeps its link and priority.",
			Example: "editor:\n  alternatives.install:\n    - link: /usr/bin/editor\n    - path: /bin/nano\n    - priority: 40",
		}),
		state.Declare("remove", m.planRemove, fn.Doc{Summary: "Remove an alternative.", Example: "editor:\n  alternatives.remove:\n    - path: /bin/nano"}),
		state.Declare("set", m.planSet, fn.Doc{Summary: "Choose an alternative.", Example: "editor:\n  alternatives.set:\n    - path: /bin/nano"}),
		state.Declare("auto", m.planAuto, fn.Doc{Summary: "Let the highest priority choose.", Example: "editor:\n  alternatives.auto"}),
	}
}

func (m module) planInstall(ctx context.Context, _ *state.Run, a alternatives.Registration) (state.Plan, error) {
	group, err := alternatives.Read(ctx, m.host, a.Name)
	if err != nil || slices.Contains(group.Paths, a.Path) {
		return state.Settled("%s is an alternative for %s", a.Path, a.Name), err
	}
	group.Auto = group.Auto || len(group.Paths) == 0
	group.Paths, group.Current = append(slices.Clone(group.Paths), a.Path), cmp.Or(group.Current, a.Path)
	what := fmt.Sprintf("%s as an alternative for %s", a.Path, a.Name)
	return state.Steps(state.Step{
		Would: "Would add " + what, Did: "Added " + what, Effect: alternatives.Change(m.host, a.Name, group, a.Args()...),
		Changes: value.DictOf("name", a.Name, "link", a.Link, "path", a.Path, "priority", value.From(a.Priority)),
	}), nil
}

func (m module) planRemove(ctx context.Context, _ *state.Run, a alternatives.Choice) (state.Plan, error) {
	group, err := alternatives.Read(ctx, m.host, a.Name)
	if err == nil && len(group.Paths) == 0 {
		err = state.Missing("there are no alternatives for %s", a.Name)
	}
	if err != nil || !slices.Contains(group.Paths, a.Path) {
		return state.Settled("%s is not an alternative for %s", a.Path, a.Name), err
	}
	group.Paths = slices.DeleteFunc(slices.Clone(group.Paths), func(path string) bool { return path == a.Path })
	what := fmt.Sprintf("%s from the alternatives for %s", a.Path, a.Name)
	return state.Steps(state.Step{
		Would: "Would remove " + what, Did: "Removed " + what, Effect: alternatives.Change(m.host, a.Name, group, "--remove", a.Name, a.Path),
		Report: func(ctx context.Context) (state.Outcome, error) {
			after, err := alternatives.Read(ctx, m.host, a.Name)
			if after.Current == "" || slices.Contains(after.Paths, a.Path) {
				return state.Outcome{}, err
			}
			return state.Outcome{Changes: value.DictOf("path", after.Current)}, err
		},
	}), nil
}

func (m module) planSet(ctx context.Context, _ *state.Run, a alternatives.Choice) (state.Plan, error) {
	group, err := alternatives.Read(ctx, m.host, a.Name)
	if err == nil && !slices.Contains(group.Paths, a.Path) {
		err = state.Missing("%s is not an alternative for %s; add it with alternatives.install", a.Path, a.Name)
	}
	if err != nil || group.Current == a.Path {
		return state.Settled("%s leads to %s", a.Name, a.Path), err
	}
	group.Current, group.Auto = a.Path, false
	what := fmt.Sprintf("%s for %s", a.Path, a.Name)
	return state.Steps(state.Step{
		Would: "Would choose " + what, Did: "Chose " + what, Changes: value.DictOf("path", a.Path),
		Effect: alternatives.Change(m.host, a.Name, group, "--set", a.Name, a.Path),
	}), nil
}

func (m module) planAuto(ctx context.Context, _ *state.Run, a alternatives.Named) (state.Plan, error) {
	group, err := alternatives.Read(ctx, m.host, a.Name)
	if err == nil && len(group.Paths) == 0 {
		err = state.Missing("there are no alternatives for %s", a.Name)
	}
	if err != nil || group.Auto {
		return state.Settled("%s is in automatic mode", a.Name), err
	}
	group.Auto = true
	return state.Steps(state.Step{
		Would: "Would put " + a.Name + " in automatic mode", Did: "Put " + a.Name + " in automatic mode", Changes: value.DictOf("result", "auto mode"),
		Effect: alternatives.Change(m.host, a.Name, group, "--auto", a.Name),
	}), nil
}
