package win

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/win"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

func (m module) chocolateyStates() []*state.Function {
	doc := fn.StateDocs("chocolatey")
	return []*state.Function{
		state.Declare("installed", m.planChocoInstalled, doc("Install a package.", "git", "installed")),
		state.Declare("upgraded", m.planChocoUpgraded, doc("Keep a package at the newest version, or at least at a given one.", "git", "upgraded")),
		state.Declare("uninstalled", m.planChocoUninstalled, doc("Remove a package.", "git", "uninstalled")),
	}
}

// versionsIn returns a package's versions in a listing, oldest first.
func versionsIn(listing *value.Dict, name string) (versions []string) {
	for _, listed := range listing.Names() {
		if strings.EqualFold(listed, name) {
			for _, version := range value.Listed(listing.Get(listed)) {
				versions = append(versions, value.Str(version))
			}
		}
	}
	slices.SortFunc(versions, win.CompareVersions)
	return versions
}

// hasVersion takes "" for any version.
func hasVersion(versions []string, wanted string) bool {
	return slices.ContainsFunc(versions, func(version string) bool { return wanted == "" || win.CompareVersions(version, wanted) == 0 })
}

func (m module) chocoInstalled(ctx context.Context) (*value.Dict, error) {
	listing, err := m.ChocoList(ctx, win.ChocoQuery{LocalOnly: true})
	return listing, orMissing(err)
}

// chocoPlan runs Chocolatey, and reports each package that then differs, dependencies included.
func (m module) chocoPlan(verb, past, name, fate string, before *value.Dict, act func(context.Context) (string, error)) state.Plan {
	change := func(from, to value.Value) *value.Dict {
		return value.DictOf("old", cmp.Or[value.Value](from, ""), "new", cmp.Or[value.Value](to, ""))
	}
	return state.Steps(state.Opaque("Would "+verb+" "+name, value.DictOf(name, change(before.Get(name), fate)), func(ctx context.Context) (state.Outcome, error) {
		_, actErr := act(ctx)
		after, err := m.chocoInstalled(ctx)
		if err != nil {
			return state.Outcome{}, cmp.Or(actErr, err)
		}
		outcome := state.Outcome{Changes: &value.Dict{}}
		for _, listed := range slices.Concat(before.Names(), after.Names()) {
			if !value.Equal(before.Get(listed), after.Get(listed)) {
				outcome.Changes.Set(listed, change(before.Get(listed), after.Get(listed)))
			}
		}
		if actErr == nil {
			outcome.Comment = past + " " + name
		}
		return outcome, actErr
	}))
}

func (m module) planChocoInstalled(ctx context.Context, _ *state.Run, p win.ChocoPackage) (state.Plan, error) {
	before, err := m.chocoInstalled(ctx)
	have := versionsIn(before, p.Name)
	if err != nil || hasVersion(have, p.Version) && !p.Force {
		return state.Settled("%s %s is already installed", p.Name, strings.Join(have, ", ")), err
	}
	if len(have) > 0 && !p.AllowMultiple {
		p.Force, p.Version = true, cmp.Or(p.Version, have[len(have)-1])
	}
	return m.chocoPlan("install", "Installed", p.Name, cmp.Or(p.Version, "installed"), before,
		func(ctx context.Context) (string, error) { return m.ChocoInstall(ctx, "install", p) }), nil
}

func (m module) planChocoUpgraded(ctx context.Context, _ *state.Run, p win.ChocoPackage) (state.Plan, error) {
	before, err := m.chocoInstalled(ctx)
	if err != nil {
		return state.Plan{}, err
	}
	if p.Version == "" {
		offered, err := m.ChocoList(ctx, win.ChocoQuery{Narrow: p.Name, Exact: true, Source: p.Source, PreVersions: p.PreVersions})
		versions := versionsIn(offered, p.Name)
		if len(versions) == 0 {
			return state.Plan{}, cmp.Or[error](err, state.Missing("no source has the package %s", p.Name))
		}
		p.Version = versions[len(versions)-1]
	}
	if have := versionsIn(before, p.Name); len(have) > 0 && !p.Force && win.CompareVersions(have[len(have)-1], p.Version) >= 0 {
		return state.Settled("%s %s is up to date", p.Name, have[len(have)-1]), nil
	}
	return m.chocoPlan("upgrade", "Upgraded", p.Name, p.Version, before, func(ctx context.Context) (string, error) { return m.ChocoInstall(ctx, "upgrade", p) }), nil
}

func (m module) planChocoUninstalled(ctx context.Context, _ *state.Run, r win.ChocoRemoval) (state.Plan, error) {
	before, err := m.chocoInstalled(ctx)
	if !hasVersion(versionsIn(before, r.Name), r.Version) {
		return state.Settled("The package %s is not installed", r.Name), err
	}
	return m.chocoPlan("remove", "Removed", r.Name, "", before, func(ctx context.Context) (string, error) { return m.ChocoUninstall(ctx, r) }), nil
}
