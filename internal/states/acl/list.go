package acl

import (
	"context"
	"strings"

	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type listArgs struct {
	Name    string   `arg:"name,required" doc:"Absolute path."`
	Type    string   `arg:"acl_type,required" doc:"user or group, perhaps after default: or d:."`
	Names   []string `arg:"acl_names" doc:"The users or groups."`
	Recurse bool     `arg:"recurse,keyword" doc:"Include all that is in a directory."`
}

// each joins the plans for the names. Its steps report all of the names, as Salt does.
func (a listArgs) each(perms, side string, plan func(entryArgs) (state.Plan, error)) (state.Plan, error) {
	all := state.Settled("The permissions on %s are as they should be", a.Name)
	changes := value.DictOf(side, entryArgs{Type: a.Type, Who: strings.Join(a.Names, ", ")}.described(perms))
	for _, who := range a.Names {
		own, err := plan(entryArgs{a.Name, a.Type, who, perms, a.Recurse})
		if err != nil {
			return state.Plan{}, err
		}
		for _, step := range own.Steps {
			all.Steps = append(all.Steps, state.Step{Would: step.Would, Preview: changes, Report: func(ctx context.Context) (state.Outcome, error) {
				outcome, err := step.Report(ctx)
				if err == nil {
					outcome.Changes = changes
				}
				return outcome, err
			}})
		}
	}
	return all, nil
}

type listPresentArgs struct {
	listArgs
	Perms string `arg:"perms" doc:"Some of r, w, x and X."`
	Force bool   `arg:"force,unsupported" doc:"Delete the other entries first."`
}

func (m module) planListPresent(ctx context.Context, run *state.Run, a listPresentArgs) (state.Plan, error) {
	return a.each(a.Perms, "new", func(e entryArgs) (state.Plan, error) { return m.planPresent(ctx, run, presentArgs{entryArgs: e}) })
}

func (m module) planListAbsent(ctx context.Context, run *state.Run, a listArgs) (state.Plan, error) {
	return a.each("", "old", func(e entryArgs) (state.Plan, error) { return m.planAbsent(ctx, run, e) })
}
