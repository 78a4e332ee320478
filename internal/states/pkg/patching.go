package pkg

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/packages"
	"github.com/brine-project/brine/internal/modules/pkg"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

func (m module) patchingStates() []*state.Function {
	return []*state.Function{
		state.Declare("uptodate", m.planUptodate, fn.Doc{Summary: "Upgrade every package that is not held.", Example: "patches:\n  pkg.uptodate:\n    - refresh: true"}),
		state.Declare("held", m.planHeld, fn.Doc{Summary: "Keep installed packages at their versions.", Example: "postgresql-15:\n  pkg.held"}),
		state.Declare("unheld", m.planUnheld, fn.Doc{Summary: "Let held packages change again.", Example: "postgresql-15:\n  pkg.unheld"}),
	}
}

type uptodateArgs struct {
	Name        string   `arg:"name,required" doc:"Only a label."`
	Refresh     bool     `arg:"refresh" doc:"Refresh the package lists first, even in a dry run."`
	Pkgs        []string `arg:"pkgs" doc:"Upgrade only these packages."`
	DistUpgrade bool     `arg:"dist_upgrade,keyword" doc:"Also add and remove packages, where an upgrade needs that."`
	pkg.InstallOptions
	Extra *value.Dict `arg:",extra"`
}

func (m module) planUptodate(ctx context.Context, run *state.Run, a uptodateArgs) (state.Plan, error) {
	before, backend, err := m.view(ctx)
	if err == nil && a.Refresh {
		err = m.packages.Refresh(ctx, true, a.CacheValidTime)
	}
	if err != nil {
		return state.Plan{}, err
	}
	newer, err := backend.Upgradable(ctx, a.DistUpgrade || a.Pkgs != nil, a.Scope())
	maps.DeleteFunc(newer, func(name, version string) bool {
		return a.Pkgs != nil && !slices.Contains(a.Pkgs, name) || before[name].Held || before[name].Assumed || before.Newest(name) == version
	})
	if err != nil || len(newer) == 0 {
		return state.Settled("The packages are up to date"), err
	}
	options, err := a.Resolve(ctx, m.fetch(run))
	names := slices.Sorted(maps.Keys(newer))
	step := state.Step{
		Would: "Would upgrade " + strings.Join(names, ", "), Did: "Upgraded the packages", Sweeping: true, Preview: value.NewDict(len(names)),
		Effect: packages.Upgrade{Manager: m.packages, Expected: newer, Full: a.DistUpgrade, Options: options},
		Report: func(ctx context.Context) (state.Outcome, error) {
			after, err := m.packages.List(ctx)
			if err != nil {
				return state.Outcome{}, err
			}
			return state.Outcome{Changes: pkg.Changes(before, after)}, nil
		},
	}
	if a.Pkgs != nil {
		step.Effect = pkg.UpgradeTo(m.packages, newer, options)
	}
	for _, name := range names {
		step.Preview.Set(name, pkg.Change(before.Version(name), newer[name]))
	}
	return state.Steps(step), err
}

type holdArgs struct {
	Name    string      `arg:"name,required" doc:"The package, unless pkgs is given."`
	Version string      `arg:"version" doc:"The version that it must be installed at."`
	Pkgs    pkg.Pairs   `arg:"pkgs" doc:"Several packages instead of name, each alone or as name: version."`
	Extra   *value.Dict `arg:",extra"`
}

func (a holdArgs) targets(backend packages.Backend) []packages.Target {
	return pkg.Selection{Version: a.Version, Pkgs: a.Pkgs, Normalize: true}.Targets(backend, a.Name)
}

type heldArgs struct {
	holdArgs
	Replace bool `arg:"replace" doc:"Free every other package."`
}

func (m module) planHeld(ctx context.Context, _ *state.Run, a heldArgs) (state.Plan, error) {
	listing, backend, err := m.view(ctx)
	if err != nil {
		return state.Plan{}, err
	}
	targets := a.targets(backend)
	for _, target := range targets {
		if !listing.Has(target.Name) {
			return state.Plan{}, state.Missing("%s is not installed, so it cannot be held", target.Name)
		}
		if !target.MetBy(listing, backend) {
			return state.Plan{}, fmt.Errorf("%s is at %s; to change and hold it, use pkg.installed with version and hold", target.Name, listing.Version(target.Name))
		}
	}
	plan, names := state.Settled("The packages are held"), packages.Names(targets)
	if a.Replace {
		others := slices.DeleteFunc(pkg.Held(listing), func(name string) bool { return slices.Contains(names, name) })
		plan.Steps = m.markSteps(others, listing, backend, false)
	}
	plan.Steps = append(plan.Steps, m.markSteps(names, listing, backend, true)...)
	return plan, nil
}

type unheldArgs struct {
	holdArgs
	All bool `arg:"all" doc:"Free every package."`
}

func (m module) planUnheld(ctx context.Context, _ *state.Run, a unheldArgs) (state.Plan, error) {
	listing, backend, err := m.view(ctx)
	if err != nil {
		return state.Plan{}, err
	}
	names := pkg.Held(listing)
	if !a.All {
		names = pkg.Removable(a.targets(backend), listing, backend, true)
	}
	return state.Plan{Comment: "The packages are not held", Steps: m.markSteps(names, listing, backend, false)}, nil
}

// markSteps is holdSteps with the changes in the shape that pkg.hold gives.
func (m module) markSteps(names []string, listing packages.Listing, backend packages.Backend, held bool) []state.Step {
	return m.holdSteps(names, listing, held, func(name string) *value.Dict { return pkg.HoldResult(backend, name, held) })
}

// holdSteps plans the marks. change says how to report each, or gives nil to leave it out.
func (m module) holdSteps(names []string, listing packages.Listing, held bool, change func(name string) *value.Dict) []state.Step {
	names = slices.DeleteFunc(names, func(name string) bool { return listing[name].StandIn || listing[name].Held == held })
	if len(names) == 0 {
		return nil
	}
	list := strings.Join(names, ", ")
	step := state.Step{Would: "Would hold " + list, Did: "Held " + list, Effect: packages.Hold{Manager: m.packages, Names: names, Held: held}, Changes: value.NewDict(len(names))}
	if !held {
		step.Would, step.Did = "Would stop holding "+list, "Stopped holding "+list
	}
	for _, name := range names {
		if reported := change(name); reported != nil {
			step.Changes.Set(name, reported)
		}
	}
	return []state.Step{step}
}
