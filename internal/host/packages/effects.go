package packages

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Target is a package as it is wanted.
type Target struct {
	Name    string
	Version Constraint
	File    string // a package file to install it from, instead of the repositories
}

// MetBy reports whether the listing has the package at a version that will do.
func (t Target) MetBy(listing Listing, backend Backend) bool {
	allowed := func(version string) bool { return t.Version.Allows(version, backend.Compare) }
	return listing[t.Name].Assumed || listing[t.Name].StandIn || listing.Has(t.Name) && slices.ContainsFunc(listing[t.Name].Versions(), allowed)
}

// Names returns the targets' names.
func Names(targets []Target) []string {
	names := make([]string, len(targets))
	for i, target := range targets {
		names[i] = target.Name
	}
	return names
}

// Install installs packages, or moves them to another version. One that is held stays held.
type Install struct {
	Manager *Manager
	Targets []Target
	Refresh *bool // whether to refresh the lists first; nil for once a job
	Options Options
}

// Apply installs the packages.
func (i Install) Apply(ctx context.Context) error {
	listing, err := i.Manager.List(ctx)
	if err != nil {
		return err
	}
	i.Targets = listing.withoutSalt(i.Targets)
	fromRepos := slices.DeleteFunc(slices.Clone(i.Targets), func(t Target) bool { return t.File != "" })
	if i.Refresh == nil && len(fromRepos) > 0 || i.Refresh != nil && *i.Refresh {
		if err := i.Manager.Refresh(ctx, i.Refresh != nil, i.Options.FreshFor); err != nil {
			return err
		}
	}
	if err := i.Manager.Tap(ctx, i.Options.Taps); err != nil {
		return err
	}
	held := slices.DeleteFunc(Names(i.Targets), func(name string) bool { return !listing[name].Held })
	return i.Manager.change(func(backend Backend) (err error) {
		if len(held) > 0 {
			if kind := backend.Kind(); kind != Apt && kind != Apk && !i.Options.UpdateHolds {
				return fmt.Errorf("%s is held; set update_holds to change it all the same", strings.Join(held, ", "))
			}
			if err := backend.Hold(ctx, held, false); err != nil {
				return err
			}
			defer func() { err = errors.Join(err, backend.Hold(context.WithoutCancel(ctx), held, true)) }()
		}
		return i.install(ctx, backend, fromRepos)
	})
}

func (i Install) install(ctx context.Context, backend Backend, fromRepos []Target) error {
	if len(fromRepos) > 0 {
		versions, err := i.resolve(ctx, backend, fromRepos)
		if err == nil {
			err = backend.Install(ctx, versions, i.Options)
		}
		if err != nil {
			return err
		}
	}
	var paths []string
	for _, target := range i.Targets {
		if target.File != "" {
			paths = append(paths, target.File)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	return backend.InstallFiles(ctx, paths, i.Options)
}

// resolve picks a version on offer for each target that has a constraint.
func (i Install) resolve(ctx context.Context, backend Backend, targets []Target) (map[string]string, error) {
	versions := make(map[string]string, len(targets))
	var offers map[string]Offer
	for _, target := range targets {
		if versions[target.Name] = ""; target.Version.Text == "" {
			continue
		}
		if offers == nil {
			var err error
			if offers, err = backend.Offers(ctx, Names(targets), i.Options.Scope); err != nil {
				return nil, err
			}
		}
		offer := offers[target.Name]
		if len(offer.Versions) == 0 {
			return nil, fmt.Errorf("no repository has the package %s", target.Name)
		}
		if versions[target.Name] = target.Version.Best(offer, backend.Compare); versions[target.Name] == "" {
			return nil, fmt.Errorf("no version of %s matches '%s'; the repositories have %s", target.Name, target.Version.Text, strings.Join(offer.Versions, ", "))
		}
	}
	return versions, nil
}

// Assume lets the view show the packages.
func (i Install) Assume() {
	exact := map[string]string{}
	for _, target := range i.Targets {
		if version, ok := target.Version.Exact(); ok {
			exact[target.Name] = version
		}
	}
	i.Manager.assume(Names(i.Targets), func(name string, was Package) Package {
		return Package{Version: exact[name], Single: true, Alias: was.Alias, Assumed: exact[name] == "", Held: was.Held}
	})
}

// Upgrade upgrades every package that is not held.
type Upgrade struct {
	Manager  *Manager
	Expected map[string]string // as Upgradable gave it
	Full     bool
	Options  Options
}

// Apply upgrades the packages.
func (u Upgrade) Apply(ctx context.Context) error {
	return u.Manager.change(func(backend Backend) error { return backend.Upgrade(ctx, u.Full, u.Options) })
}

// Assume lets the view show the expected versions.
func (u Upgrade) Assume() {
	u.Manager.assume(slices.Collect(maps.Keys(u.Expected)), func(name string, was Package) Package {
		return Package{Version: u.Expected[name], Single: true, Alias: was.Alias}
	})
}

// Remove uninstalls packages.
type Remove struct {
	Manager *Manager
	Names   []string
	Purge   bool // their configuration too
}

// Apply removes the packages.
func (r Remove) Apply(ctx context.Context) error {
	return r.Manager.change(func(backend Backend) error { return backend.Remove(ctx, r.Names, r.Purge) })
}

// Assume hides the packages from the view.
func (r Remove) Assume() {
	r.Manager.assume(r.Names, func(string, Package) Package { return Package{} })
}

// Hold keeps packages at their versions, or frees them.
type Hold struct {
	Manager *Manager
	Names   []string
	Held    bool
}

// Apply marks the packages.
func (h Hold) Apply(ctx context.Context) error {
	return h.Manager.change(func(backend Backend) error { return backend.Hold(ctx, h.Names, h.Held) })
}

// Assume lets the view show the marks.
func (h Hold) Assume() {
	h.Manager.assume(h.Names, func(_ string, was Package) Package {
		was.Held = h.Held
		return was
	})
}
