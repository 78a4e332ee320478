// Package pkg holds the states that install and remove packages.
package pkg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/packages"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/modules/pkg"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	packages *packages.Manager
	sources  *source.Fetcher
}

// New returns the module's states.
func New(manager *packages.Manager, sources *source.Fetcher) []*state.Function {
	m := module{manager, sources}
	// Each state is its own reaction to a watch, as in Salt.
	functions := []*state.Function{
		state.Watchable("installed", m.planInstalled, m.planInstalled, fn.Doc{
			Summary: "Install packages, at given versions if need be.",
			Example: "web-server:\n  pkg.installed:\n    - pkgs:\n      - nginx: '1.22.*'\n      - certbot",
		}),
		state.Watchable("latest", m.planLatest, m.planLatest, fn.Doc{
			Summary: "Keep packages at the newest version on offer. Even a dry run refreshes the package lists.",
			Example: "openssl:\n  pkg.latest",
		}),
		state.Watchable("removed", m.planRemoved, m.planRemoved, fn.Doc{Summary: "Remove packages, and keep their configuration.", Example: "telnet:\n  pkg.removed"}),
		state.Watchable("purged", m.planPurged, m.planPurged, fn.Doc{Summary: "Remove packages with their configuration.", Example: "telnet:\n  pkg.purged"}),
	}
	for _, f := range functions {
		f.Aggregate = aggregate
	}
	group := state.Declare("group_installed", m.planGroup, fn.Doc{Summary: "Install the packages of a group, with dnf or yum.", Example: "Development Tools:\n  pkg.group_installed"})
	return append(append(functions, group), m.patchingStates()...)
}

// view is pkg.View, with a package manager that an earlier state may yet install reported as missing.
func (m module) view(ctx context.Context) (packages.Listing, packages.Backend, error) {
	listing, backend, err := pkg.View(ctx, m.packages)
	return listing, backend, served.Awaiting(err)
}

// aggregate adds to one state's pkgs the packages of others that ask for nothing special.
func aggregate(own *value.Dict, others []*value.Dict) *value.Dict {
	all, plain := plainPackages(own)
	if !plain {
		return own
	}
	for _, other := range others {
		if more, plain := plainPackages(other); plain {
			all = value.AppendMissing(all, more)
		}
	}
	merged := own.Clone()
	merged.Set("pkgs", value.NewList(all...))
	return merged
}

func plainPackages(args *value.Dict) (items []value.Value, plain bool) {
	plain = !slices.ContainsFunc(args.Names(), func(key string) bool {
		return !slices.Contains([]string{"name", "version", "pkgs", "order", "aggregate", "require_in", "failhard"}, key)
	})
	switch {
	case args.Get("pkgs") != nil:
		return value.Listed(args.Get("pkgs")), plain
	case args.Get("version") != nil:
		return []value.Value{value.DictOf(args.Get("name"), args.Get("version"))}, plain
	}
	return []value.Value{args.Get("name")}, plain
}

type installArgs struct {
	Name    string `arg:"name,required" doc:"The package, unless pkgs or sources is given."`
	Refresh *bool  `arg:"refresh" doc:"Whether to refresh the package lists first; by default, once in a run."`
	pkg.Selection
	pkg.InstallOptions
	Hold                *bool       `arg:"hold" doc:"Hold the packages at their versions, or free them."`
	ResolveCapabilities bool        `arg:"resolve_capabilities" doc:"With zypper, let a name stand for the package that provides it."`
	Extra               *value.Dict `arg:",extra"`
}

type installedArgs struct {
	installArgs
	Sources         pkg.Pairs   `arg:"sources" doc:"Package files instead of name, each as name: URL."`
	AllowUpdates    bool        `arg:"allow_updates" doc:"Accept a version newer than the one given."`
	SkipSuggestions bool        `arg:"skip_suggestions" doc:"Makes no difference: names are never looked up beforehand."`
	PkgVerify       value.Value `arg:"pkg_verify,unsupported" doc:"Reinstall packages whose files have been altered."`
}

func (m module) planInstalled(ctx context.Context, run *state.Run, a installedArgs) (state.Plan, error) {
	listing, backend, err := m.view(ctx)
	if err != nil {
		return state.Plan{}, err
	}
	var targets []packages.Target
	switch {
	case len(a.Sources) > 0 && len(a.Pkgs) > 0:
		err = errors.New("give only one of pkgs and sources")
	case len(a.Sources) > 0 || a.Sources != nil && a.Pkgs == nil:
		targets, err = m.fileTargets(ctx, m.fetch(run), backend, a.Sources)
	default:
		targets, err = m.pinLatest(ctx, &a.installArgs, a.Targets(backend, a.Name), func(t packages.Target) bool { return t.Version.Text == "latest" })
	}
	if err != nil {
		return state.Plan{}, err
	}
	for i := range targets {
		targets[i].Version.OrNewer = a.AllowUpdates
	}
	return m.planTargets(ctx, run, a.installArgs, targets, listing, func(packages.Target) *value.Dict { return pkg.Change("", "installed") })
}

func (m module) planLatest(ctx context.Context, run *state.Run, a installArgs) (state.Plan, error) {
	listing, backend, err := m.view(ctx)
	if err != nil {
		return state.Plan{}, err
	}
	if a.Extra.Has("sources") {
		return state.Plan{}, errors.New("pkg.latest takes no sources; use pkg.installed")
	}
	targets, err := m.pinLatest(ctx, &a, a.Targets(backend, a.Name), func(packages.Target) bool { return true })
	if err != nil {
		return state.Plan{}, err
	}
	return m.planTargets(ctx, run, a, targets, listing, func(t packages.Target) *value.Dict { return pkg.Change(listing.Version(t.Name), t.Version.Text) })
}

func (m module) fetch(run *state.Run) pkg.Fetch {
	return pkg.Fetch{Sources: m.sources, Job: run.Job, Saltenv: run.Saltenv}
}

// fileTargets wants each package at the version that its file has.
func (m module) fileTargets(ctx context.Context, from pkg.Fetch, backend packages.Backend, sources pkg.Pairs) ([]packages.Target, error) {
	listing, err := m.packages.List(ctx)
	if err != nil {
		return nil, err
	}
	targets, err := from.Files(ctx, sources)
	if notFound, ok := errors.AsType[*source.NotFoundError](err); ok && notFound.Local {
		return nil, state.Missing("%v", err)
	}
	for i := 0; i < len(targets) && err == nil; i++ {
		if listing.Has(targets[i].Name) { // otherwise the file may exist only in a dry run's view
			targets[i].Version.Text, err = backend.FileVersion(ctx, targets[i].File)
		}
	}
	return targets, err
}

// resolve renames the targets that name a capability, where the package manager can tell.
func (m module) resolve(ctx context.Context, targets []packages.Target) error {
	listing, backend, err := m.view(ctx)
	resolver, ok := backend.(packages.Resolver)
	for i := 0; ok && err == nil && i < len(targets); i++ {
		if !listing.Has(targets[i].Name) {
			targets[i].Name, err = resolver.Provider(ctx, targets[i].Name)
		}
	}
	return err
}

// pinLatest gives the chosen targets the newest version on offer. To learn it,
// the lists are refreshed now, which leaves nothing for a to ask later.
func (m module) pinLatest(ctx context.Context, a *installArgs, targets []packages.Target, chosen func(packages.Target) bool) ([]packages.Target, error) {
	if a.ResolveCapabilities {
		if err := m.resolve(ctx, targets); err != nil {
			return nil, err
		}
	}
	names := packages.Names(slices.DeleteFunc(slices.Clone(targets), func(t packages.Target) bool { return !chosen(t) }))
	if len(names) == 0 {
		return targets, nil
	}
	listing, backend, err := m.view(ctx)
	if err == nil && (a.Refresh == nil || *a.Refresh) {
		err = m.packages.Refresh(ctx, a.Refresh != nil, a.CacheValidTime)
	}
	if err == nil {
		err = m.packages.Tap(ctx, a.Taps)
	}
	if err != nil {
		return nil, err
	}
	a.Refresh = new(false)
	names = slices.DeleteFunc(names, func(name string) bool { return listing[name].StandIn })
	newer, unknown, err := pkg.Upgrades(ctx, backend, listing, names, a.Scope())
	if err == nil && len(unknown) > 0 {
		err = state.Missing("no repository has %s", strings.Join(unknown, ", "))
	}
	for i, target := range targets {
		if chosen(target) {
			targets[i].Version = packages.Constraint{Text: newer[target.Name], IgnoreEpoch: new(false)}
		}
	}
	return targets, err
}

func (m module) planTargets(ctx context.Context, run *state.Run, a installArgs, targets []packages.Target, before packages.Listing, preview func(packages.Target) *value.Dict) (state.Plan, error) {
	backend, err := m.packages.Backend()
	if err != nil {
		return state.Plan{}, err
	}
	targets = slices.DeleteFunc(targets, func(t packages.Target) bool { return before[t.Name].StandIn || a.OnlyUpgrade && !before.Has(t.Name) })
	unmet := slices.DeleteFunc(slices.Clone(targets), func(t packages.Target) bool { return !a.Reinstall && t.MetBy(before, backend) })
	plan := state.Settled("All the packages are installed as specified")
	if len(unmet) > 0 {
		install := packages.Install{Manager: m.packages, Targets: unmet, Refresh: a.Refresh}
		if install.Options, err = a.Resolve(ctx, m.fetch(run)); err != nil {
			return state.Plan{}, err
		}
		step := m.installStep(install, before, backend)
		for _, target := range unmet {
			step.Preview.Set(target.Name, preview(target))
		}
		plan.Steps = append(plan.Steps, step)
	}
	if a.Hold != nil {
		plan.Steps = append(plan.Steps, m.holdSteps(packages.Names(targets), before, *a.Hold, func(name string) *value.Dict {
			if slices.Contains(packages.Names(unmet), name) { // its change is reported already
				return nil
			}
			return pkg.HoldChange(backend, *a.Hold)
		})...)
	}
	return plan, nil
}

func (m module) installStep(install packages.Install, before packages.Listing, backend packages.Backend) state.Step {
	names := strings.Join(packages.Names(install.Targets), ", ")
	applied := &noting{Effect: install}
	return state.Step{
		Would: "Would install " + names, Did: "Installed " + names, Effect: applied, Sweeping: true, Preview: value.NewDict(len(install.Targets)),
		Report: func(ctx context.Context) (state.Outcome, error) {
			after, err := m.packages.List(ctx)
			if err != nil {
				return state.Outcome{}, err
			}
			changes := pkg.Changes(before, after)
			for _, target := range install.Targets {
				switch version := after.Version(target.Name); {
				case !applied.succeeded:
				case !target.MetBy(after, backend):
					err = errors.Join(err, fmt.Errorf("%s is still not installed as specified; if it is a virtual package, name one that provides it", target.Name))
				case install.Options.Reinstall && !changes.Has(target.Name):
					changes.Set(target.Name, pkg.Change(version, version))
				}
			}
			return state.Outcome{Changes: changes}, err
		},
	}
}

// noting is an effect that remembers whether it succeeded.
type noting struct {
	state.Effect
	succeeded bool
}

func (n *noting) Apply(ctx context.Context) error {
	err := n.Effect.Apply(ctx)
	n.succeeded = err == nil
	return err
}

type removeArgs struct {
	Name string `arg:"name,required" doc:"The package, unless pkgs is given."`
	pkg.Selection
	Extra *value.Dict `arg:",extra"`
}

func (m module) planRemoved(ctx context.Context, _ *state.Run, a removeArgs) (state.Plan, error) {
	return m.planRemoval(ctx, a, false)
}

func (m module) planPurged(ctx context.Context, _ *state.Run, a removeArgs) (state.Plan, error) {
	return m.planRemoval(ctx, a, true)
}

func (m module) planRemoval(ctx context.Context, a removeArgs, purge bool) (state.Plan, error) {
	before, backend, err := m.view(ctx)
	if err != nil {
		return state.Plan{}, err
	}
	names := pkg.Removable(a.Targets(backend, a.Name), before, backend, purge)
	if len(names) == 0 {
		return state.Settled("None of the packages is installed"), nil
	}
	list := strings.Join(names, ", ")
	would, did, fate, compare := "Would remove ", "Removed ", "removed", pkg.Changes
	if purge {
		would, did, fate, compare = "Would purge ", "Purged ", "purged", pkg.PurgeChanges(backend)
	}
	preview := value.NewDict(len(names))
	for _, name := range names {
		preview.Set(name, pkg.Change("", fate))
	}
	return state.Steps(state.Step{
		Would: would + list, Did: did + list, Preview: preview, Sweeping: true,
		Effect: packages.Remove{Manager: m.packages, Names: names, Purge: purge},
		Report: func(ctx context.Context) (state.Outcome, error) {
			after, err := m.packages.List(ctx)
			if err != nil || maps.Equal(before, after) {
				return state.Outcome{}, err
			}
			return state.Outcome{Changes: compare(before, after)}, nil
		},
	}), nil
}
