package pkg

import (
	"context"
	"fmt"
	"slices"

	"github.com/brine-project/brine/internal/host/packages"
	"github.com/brine-project/brine/internal/modules/pkg"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type groupArgs struct {
	Name    string   `arg:"name,required" doc:"The group."`
	Skip    []string `arg:"skip" doc:"Default packages to leave out."`
	Include []string `arg:"include" doc:"Optional packages to install too."`
	Refresh *bool    `arg:"refresh,keyword" doc:"Whether to refresh the package lists first; by default, once in a run."`
	pkg.InstallOptions
}

func (m module) planGroup(ctx context.Context, run *state.Run, a groupArgs) (state.Plan, error) {
	listing, backend, err := m.view(ctx)
	if err != nil {
		return state.Plan{}, err
	}
	group, err := packages.FindGroup(ctx, backend, a.Name, a.Scope())
	if err != nil {
		return state.Plan{}, state.Missing("%v", err)
	}
	var targets []packages.Target
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(group.Mandatory, group.Default, a.Include)))) {
		if !slices.Contains(a.Skip, name) {
			targets = append(targets, packages.Target{Name: name})
		} else if slices.Contains(group.Mandatory, name) {
			return state.Plan{}, fmt.Errorf("%s is mandatory in the group '%s', so it cannot be skipped", name, a.Name)
		}
	}
	how := installArgs{Refresh: a.Refresh, InstallOptions: a.InstallOptions}
	return m.planTargets(ctx, run, how, targets, listing, func(packages.Target) *value.Dict { return pkg.Change("", "installed") })
}
