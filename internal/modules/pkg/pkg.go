// Package pkg is the execution module for the host's package manager.
package pkg

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/packages"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	packages *packages.Manager
	sources  *source.Fetcher
	forget   func()
}

// New returns the module's functions. forget is called after packages have
// changed, since their scripts may change anything on the host.
func New(manager *packages.Manager, sources *source.Fetcher, forget func()) []*fn.Function {
	m := module{manager, sources, forget}
	return append(m.contentFunctions(),
		fn.ReadOnly("list_pkgs", m.listPkgs, fn.Doc{Summary: "Map each installed package to its version.", Example: "salt '*' pkg.list_pkgs"}),
		fn.ReadOnly("version", m.version, fn.Doc{Summary: "Return a package's installed version, or ''; for several or a glob, a mapping.", Example: "salt '*' pkg.version nginx"}),
		fn.ReadOnly("version_cmp", m.versionCmp, fn.Doc{Summary: "Return -1, 0 or 1 as one version is older than, equal to or newer than another.", Example: "salt '*' pkg.version_cmp 1.9-1 1.10-1"}),
		fn.Acting("latest_version", m.latestVersion, fn.Doc{Summary: "Return the version that a package could be installed at or upgraded to, or ''.", Example: "salt '*' pkg.latest_version nginx"}),
		fn.Acting("available_version", m.latestVersion, fn.Doc{Summary: "Another name for pkg.latest_version.", Example: "salt '*' pkg.available_version nginx"}),
		fn.Acting("upgrade_available", m.upgradeAvailable, fn.Doc{Summary: "Report whether a newer version of a package is on offer.", Example: "salt '*' pkg.upgrade_available nginx"}),
		fn.Acting("list_upgrades", m.listUpgrades, fn.Doc{Summary: "Map each package that has a newer version on offer to that version.", Example: "salt '*' pkg.list_upgrades"}),
		fn.Acting("refresh_db", m.refreshDB, fn.Doc{Summary: "Fetch the repositories' package lists.", Example: "salt '*' pkg.refresh_db"}),
		fn.Acting("install", m.install, fn.Doc{Summary: "Install or upgrade packages, and report what changed.", Example: "salt '*' pkg.install nginx refresh=True"}),
		fn.Acting("upgrade", m.upgrade, fn.Doc{Summary: "Upgrade every package, and report what changed.", Example: "salt '*' pkg.upgrade"}),
		fn.Acting("remove", m.remove, fn.Doc{Summary: "Remove packages, and report what changed.", Example: "salt '*' pkg.remove telnet"}),
		fn.Acting("hold", m.holding(true), fn.Doc{Summary: "Keep packages at their installed versions.", Example: "salt '*' pkg.hold nginx"}),
		fn.Acting("unhold", m.holding(false), fn.Doc{Summary: "Let held packages change again.", Example: "salt '*' pkg.unhold nginx"}),
		fn.ReadOnly("list_holds", m.listHolds, fn.Doc{Summary: "List the names of the held packages.", Example: "salt '*' pkg.list_holds"}),
		fn.Acting("purge", m.purge, fn.Doc{Summary: "Remove packages with their configuration, and report what changed.", Example: "salt '*' pkg.purge telnet"}),
	)
}

// View returns the installed packages, and the backend that names and orders them.
func View(ctx context.Context, manager *packages.Manager) (packages.Listing, packages.Backend, error) {
	listing, err := manager.List(ctx)
	if err != nil {
		return nil, nil, err
	}
	backend, err := manager.Backend()
	return listing, backend, err
}

type listArgs struct {
	AsList       bool        `arg:"versions_as_list" doc:"Give each version in a list."`
	Removed      bool        `arg:"removed" doc:"List instead the packages of which only the configuration remains."`
	PurgeDesired bool        `arg:"purge_desired,unsupported" doc:"List the packages that are marked for purging."`
	Extra        *value.Dict `arg:",extra"`
}

func (m module) listPkgs(ctx context.Context, _ *fn.Job, a listArgs) (*value.Dict, error) {
	listing, backend, err := View(ctx, m.packages)
	versions := value.NewDict(len(listing))
	for _, name := range slices.Sorted(maps.Keys(listing)) {
		if p := listing[name]; p.Version != "" && p.Leftover == a.Removed && (!p.Alias || backend.Kind() == packages.Brew) { // as in Salt
			if versions.Set(name, p.Version); a.AsList {
				versions.Set(name, value.Strings(p.Versions()))
			}
		}
	}
	return versions, err
}

type versionArgs struct {
	Names []string    `arg:"names,rest" doc:"Packages, or globs."`
	Extra *value.Dict `arg:",extra"`
}

func (m module) version(ctx context.Context, _ *fn.Job, a versionArgs) (value.Value, error) {
	listing, backend, err := View(ctx, m.packages)
	if err != nil {
		return nil, err
	}
	versions := value.NewDict(len(a.Names))
	for _, name := range a.Names {
		if !strings.Contains(name, "*") {
			versions.Set(name, listing.Version(backend.Canonical(name)))
			continue
		}
		for _, installed := range listing.Names() {
			if listing.Has(installed) && pyre.Fnmatch(name, installed) {
				versions.Set(installed, listing.Version(installed))
			}
		}
	}
	return soleOrAll(a.Names, versions), nil
}

// soleOrAll gives a bare answer when one package was asked about by name.
func soleOrAll(names []string, answers *value.Dict) value.Value {
	if len(names) == 1 && answers.Has(names[0]) {
		return answers.Get(names[0])
	}
	return answers
}

type versionCmpArgs struct {
	Pkg1        string      `arg:"pkg1,required" doc:"A version."`
	Pkg2        string      `arg:"pkg2,required" doc:"Another."`
	IgnoreEpoch bool        `arg:"ignore_epoch" doc:"Compare them without their epochs."`
	Extra       *value.Dict `arg:",extra"`
}

func (m module) versionCmp(_ context.Context, _ *fn.Job, a versionCmpArgs) (int, error) {
	backend, err := m.packages.Backend()
	if err != nil {
		return 0, err
	}
	if a.IgnoreEpoch {
		a.Pkg1, a.Pkg2 = packages.WithoutEpoch(a.Pkg1), packages.WithoutEpoch(a.Pkg2)
	}
	return backend.Compare(a.Pkg1, a.Pkg2), nil
}

type offerArgs struct {
	Refresh bool `arg:"refresh" default:"true" doc:"Refresh the package lists first."`
	Repositories
	CacheValidTime time.Duration `arg:"cache_valid_time,keyword" doc:"Skip the refresh if the lists are newer than this many seconds."`
	Extra          *value.Dict   `arg:",extra"`
}

// refreshed is View, after any refresh that a asks for.
func (m module) refreshed(ctx context.Context, a offerArgs) (packages.Listing, packages.Backend, error) {
	listing, backend, err := View(ctx, m.packages)
	if err == nil && a.Refresh {
		err = m.packages.Refresh(ctx, true, a.CacheValidTime)
	}
	return listing, backend, err
}

// upgrades looks for newer versions of names.
func (m module) upgrades(ctx context.Context, names []string, a offerArgs) (map[string]string, error) {
	listing, backend, err := m.refreshed(ctx, a)
	if err != nil {
		return nil, err
	}
	newer, _, err := Upgrades(ctx, backend, listing, names, a.Scope())
	return newer, err
}

type latestArgs struct {
	Names []string `arg:"names,rest" doc:"Packages."`
	offerArgs
}

func (m module) latestVersion(ctx context.Context, _ *fn.Job, a latestArgs) (value.Value, error) {
	if len(a.Names) == 0 {
		return "", nil
	}
	newer, err := m.upgrades(ctx, a.Names, a.offerArgs)
	versions := value.NewDict(len(a.Names))
	for _, name := range a.Names {
		versions.Set(name, newer[name])
	}
	return soleOrAll(a.Names, versions), err
}

type upgradeAvailableArgs struct {
	Name string `arg:"name,required" doc:"The package."`
	offerArgs
}

func (m module) upgradeAvailable(ctx context.Context, _ *fn.Job, a upgradeAvailableArgs) (bool, error) {
	newer, err := m.upgrades(ctx, []string{a.Name}, a.offerArgs)
	return len(newer) > 0, err
}

type listUpgradesArgs struct {
	offerArgs
	DistUpgrade bool `arg:"dist_upgrade" default:"true" doc:"With apt, count upgrades that add or remove other packages."`
}

func (m module) listUpgrades(ctx context.Context, _ *fn.Job, a listUpgradesArgs) (map[string]string, error) {
	_, backend, err := m.refreshed(ctx, a.offerArgs)
	if err != nil {
		return nil, err
	}
	return backend.Upgradable(ctx, a.DistUpgrade && backend.Kind() == packages.Apt, a.Scope())
}

type refreshArgs struct {
	CacheValidTime time.Duration `arg:"cache_valid_time" doc:"Do nothing if the lists are newer than this many seconds."`
	FailHard       bool          `arg:"failhard" doc:"Fail if any repository cannot be reached."`
	Extra          *value.Dict   `arg:",extra"`
}

func (m module) refreshDB(ctx context.Context, _ *fn.Job, a refreshArgs) (value.Value, error) {
	backend, err := m.packages.Backend()
	if err != nil {
		return nil, err
	}
	indexes, err := backend.Refresh(ctx, a.CacheValidTime)
	fetched := value.NewDict(len(indexes))
	for _, index := range indexes {
		switch index.Outcome {
		case packages.Updated:
			fetched.Set(index.Name, true)
		case packages.Unchanged:
			fetched.Set(index.Name, nil)
		case packages.Failed:
			if a.FailHard {
				err = errors.Join(err, errors.New("could not fetch "+index.Name))
			}
			fallthrough
		default:
			fetched.Set(index.Name, false)
		}
	}
	if fetched.Has("") { // the manager reports on all its repositories at once
		return fetched.Get(""), err
	}
	return fetched, err
}

type installArgs struct {
	Name    string `arg:"name" doc:"A package, or several between commas."`
	Refresh bool   `arg:"refresh" doc:"Refresh the package lists first."`
	Selection
	InstallOptions
	Sources      Pairs       `arg:"sources,keyword" doc:"Package files instead of name, each as name: URL."`
	DownloadOnly bool        `arg:"downloadonly,keyword" doc:"Fetch the packages without installing them."`
	Saltenv      string      `arg:"saltenv,keyword" default:"base" doc:"Environment for salt:// files."`
	Extra        *value.Dict `arg:",extra"`
}

func splitNames(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

func (m module) install(ctx context.Context, job *fn.Job, a installArgs) (*value.Dict, error) {
	return m.reporting(ctx, Changes, func(_ packages.Listing, backend packages.Backend) error {
		from := Fetch{Sources: m.sources, Job: job, Saltenv: a.Saltenv}
		install := packages.Install{Manager: m.packages, Refresh: &a.Refresh, Targets: a.Targets(backend, splitNames(a.Name)...)}
		var err error
		if install.Options, err = a.Resolve(ctx, from); err == nil && a.Sources != nil {
			install.Targets, err = from.Files(ctx, a.Sources)
		}
		if err != nil {
			return err
		}
		install.Options.DownloadOnly = a.DownloadOnly
		return install.Apply(ctx)
	})
}

type upgradeArgs struct {
	Refresh     bool `arg:"refresh" default:"true" doc:"Refresh the package lists first."`
	DistUpgrade bool `arg:"dist_upgrade" doc:"Also add and remove packages, where an upgrade needs that."`
	InstallOptions
	Name         string      `arg:"name,keyword" doc:"Upgrade only this package, or several between commas."`
	Pkgs         []string    `arg:"pkgs,keyword" doc:"Upgrade only these packages."`
	DownloadOnly bool        `arg:"downloadonly,keyword" doc:"Fetch the packages without installing them."`
	Extra        *value.Dict `arg:",extra"`
}

func (m module) upgrade(ctx context.Context, job *fn.Job, a upgradeArgs) (*value.Dict, error) {
	return m.reporting(ctx, Changes, func(listing packages.Listing, backend packages.Backend) error {
		options, err := a.Resolve(ctx, Fetch{Sources: m.sources, Job: job, Saltenv: cmp.Or(job.Opts().Text("saltenv"), "base")})
		if err == nil && a.Refresh {
			err = m.packages.Refresh(ctx, true, a.CacheValidTime)
		}
		if err != nil {
			return err
		}
		options.DownloadOnly = a.DownloadOnly
		names := append(splitNames(a.Name), a.Pkgs...)
		if len(names) == 0 {
			return packages.Upgrade{Manager: m.packages, Full: a.DistUpgrade, Options: options}.Apply(ctx)
		}
		newer, _, err := Upgrades(ctx, backend, listing, names, options.Scope)
		maps.DeleteFunc(newer, func(name, _ string) bool { return !listing.Has(name) || listing[name].Held })
		if err != nil || len(newer) == 0 {
			return err
		}
		return UpgradeTo(m.packages, newer, options).Apply(ctx)
	})
}

// UpgradeTo is the effect that takes some packages to newer versions.
func UpgradeTo(manager *packages.Manager, versions map[string]string, options packages.Options) packages.Install {
	install := packages.Install{Manager: manager, Refresh: new(false), Options: options}
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		install.Targets = append(install.Targets, packages.Target{Name: name, Version: packages.Constraint{Text: versions[name], IgnoreEpoch: new(false)}})
	}
	return install
}

type removeArgs struct {
	Name string `arg:"name" doc:"A package, or several between commas."`
	Selection
	Extra *value.Dict `arg:",extra"`
}

func (m module) remove(ctx context.Context, _ *fn.Job, a removeArgs) (*value.Dict, error) {
	return m.reporting(ctx, Changes, m.removal(ctx, a, false))
}

func (m module) purge(ctx context.Context, _ *fn.Job, a removeArgs) (*value.Dict, error) {
	backend, err := m.packages.Backend()
	if err != nil {
		return nil, err
	}
	return m.reporting(ctx, PurgeChanges(backend), m.removal(ctx, a, true))
}

func (m module) removal(ctx context.Context, a removeArgs, purge bool) func(packages.Listing, packages.Backend) error {
	return func(listing packages.Listing, backend packages.Backend) error {
		names := Removable(a.Targets(backend, splitNames(a.Name)...), listing, backend, purge)
		if len(names) == 0 {
			return nil
		}
		return packages.Remove{Manager: m.packages, Names: names, Purge: purge}.Apply(ctx)
	}
}

// Removable returns the names of those targets that there is something to remove of.
func Removable(targets []packages.Target, listing packages.Listing, backend packages.Backend, purge bool) []string {
	return packages.Names(slices.DeleteFunc(targets, func(t packages.Target) bool {
		return listing[t.Name].StandIn || !t.MetBy(listing, backend) && (!purge || !listing[t.Name].Leftover)
	}))
}

// reporting compares the listings from before and after act.
func (m module) reporting(ctx context.Context, compare func(before, after packages.Listing) *value.Dict, act func(packages.Listing, packages.Backend) error) (*value.Dict, error) {
	before, backend, err := View(ctx, m.packages)
	if err != nil {
		return nil, err
	}
	err = act(before, backend)
	m.forget()
	if err != nil {
		return nil, err
	}
	after, err := m.packages.List(ctx)
	return compare(before, after), err
}
