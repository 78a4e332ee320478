package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/packages"
	"github.com/brine-project/brine/internal/value"
)

func (m module) contentFunctions() []*fn.Function {
	doc := fn.Docs("pkg")
	return []*fn.Function{
		fn.ReadOnly("owner", m.owner, doc("Name the package that a path belongs to, or ''; for several, a mapping.", "owner /usr/bin/ssh")),
		fn.Acting("file_list", m.fileList, doc("List the paths that packages have installed.", "file_list nginx")),
		fn.Acting("file_dict", m.fileDict, doc("List the paths that each package has installed.", "file_dict nginx")),
		fn.Acting("info_installed", m.infoInstalled, doc("Describe installed packages.", "info_installed nginx")),
		fn.Acting("list_repo_pkgs", m.listRepoPkgs, doc("List the versions of packages that are on offer, the newest first.", "list_repo_pkgs nginx")),
		fn.Acting("autoremove", m.autoremove, doc("With apt, remove the packages that nothing needs any more.", "autoremove list_only=True")),
	}
}

type pathsArgs struct {
	Paths []string `arg:",rest" doc:"The paths."`
}

func (m module) owner(ctx context.Context, _ *fn.Job, a pathsArgs) (value.Value, error) {
	backend, err := m.packages.Backend()
	if err != nil || len(a.Paths) == 0 {
		return "", err
	}
	owners := value.NewDict(len(a.Paths))
	for _, path := range a.Paths {
		name, err := packages.Owner(ctx, backend.Kind(), path)
		if err != nil {
			return nil, err
		}
		owners.Set(path, name)
	}
	return soleOrAll(a.Paths, owners), nil
}

type installedArgs struct {
	Names []string `arg:",rest" doc:"The packages; by default all that are installed."`
}

// ofEach asks about each package, which must be installed.
func ofEach[R any](ctx context.Context, m module, names []string, ask func(context.Context, packages.Kind, string) (R, error)) (map[string]R, error) {
	listing, backend, err := View(ctx, m.packages)
	if len(names) == 0 {
		names = slices.DeleteFunc(listing.Names(), func(name string) bool { return !listing.Has(name) })
	}
	answers := map[string]R{}
	for i := 0; i < len(names) && err == nil; i++ {
		if !listing.Has(backend.Canonical(names[i])) {
			return nil, fmt.Errorf("the package %s is not installed", names[i])
		}
		answers[names[i]], err = ask(ctx, backend.Kind(), names[i])
	}
	return answers, err
}

func (m module) fileDict(ctx context.Context, _ *fn.Job, a installedArgs) (*value.Dict, error) {
	paths, err := ofEach(ctx, m, a.Names, packages.Files)
	return value.DictOf("errors", value.NewList(), "packages", value.From(paths)), err
}

func (m module) fileList(ctx context.Context, _ *fn.Job, a installedArgs) (*value.Dict, error) {
	paths, err := ofEach(ctx, m, a.Names, packages.Files)
	all := slices.Concat(slices.Collect(maps.Values(paths))...)
	slices.Sort(all)
	return value.DictOf("errors", value.NewList(), "files", value.Strings(slices.Compact(all))), err
}

func (m module) infoInstalled(ctx context.Context, _ *fn.Job, a installedArgs) (map[string]map[string]string, error) {
	return ofEach(ctx, m, a.Names, packages.Describe)
}

type offeredArgs struct {
	Names    []string `arg:",rest" doc:"The packages, by their whole names."`
	FromRepo string   `arg:"fromrepo,keyword" doc:"With dnf, yum or zypper, the only repository to look in."`
}

func (m module) listRepoPkgs(ctx context.Context, _ *fn.Job, a offeredArgs) (map[string][]string, error) {
	backend, err := m.packages.Backend()
	if err != nil || len(a.Names) == 0 || strings.ContainsAny(strings.Join(a.Names, ""), "*?[") {
		return nil, cmp.Or(err, errors.New("name the packages, without globs"))
	}
	offers, err := backend.Offers(ctx, a.Names, packages.Scope{FromRepo: a.FromRepo})
	versions := map[string][]string{}
	for name, offer := range offers {
		versions[name] = slices.SortedFunc(slices.Values(offer.Versions), func(a, b string) int { return backend.Compare(b, a) })
	}
	return versions, err
}

type autoremoveArgs struct {
	ListOnly bool `arg:"list_only" doc:"Only list them."`
	Purge    bool `arg:"purge" doc:"Remove their configuration too."`
}

func (m module) autoremove(ctx context.Context, _ *fn.Job, a autoremoveArgs) (value.Value, error) {
	if backend, err := m.packages.Backend(); err != nil || backend.Kind() != packages.Apt {
		return nil, cmp.Or(err, errors.New("pkg.autoremove is for apt alone"))
	}
	names, err := packages.Unneeded(ctx)
	switch {
	case err != nil || a.ListOnly:
		return value.Strings(names), err
	case len(names) == 0:
		return &value.Dict{}, nil
	}
	return m.reporting(ctx, Changes, func(packages.Listing, packages.Backend) error {
		return packages.Remove{Manager: m.packages, Names: names, Purge: a.Purge}.Apply(ctx)
	})
}
