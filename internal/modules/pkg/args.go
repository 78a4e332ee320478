package pkg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/packages"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/value"
)

// Pairs is an argument that lists packages, each alone or as a mapping to its
// version or source. It is nil when the argument is left out.
type Pairs []Pair

// Pair is one package of Pairs.
type Pair struct{ Name, Detail string }

// UnmarshalValue implements bind.Unmarshaler.
func (p *Pairs) UnmarshalValue(v value.Value) error {
	*p = Pairs{}
	for _, item := range value.Listed(v) {
		if _, nested := value.Sequence(item); nested || item == nil {
			return fmt.Errorf("must be a list of packages, and not hold %s", value.Describe(item))
		}
		mapping, ok := item.(*value.Dict)
		if !ok {
			*p = append(*p, Pair{Name: value.Str(item)})
		}
		for name, detail := range mapping.All() {
			if detail == nil {
				detail = ""
			}
			*p = append(*p, Pair{Name: value.Str(name), Detail: value.Str(detail)})
		}
	}
	return nil
}

// Selection holds the arguments that name packages besides `name`.
type Selection struct {
	Version     string `arg:"version,keyword" doc:"A version, a glob, or comparisons such as '>=1.2,<2'."`
	Pkgs        Pairs  `arg:"pkgs,keyword" doc:"Several packages instead of name, each alone or as name: version."`
	IgnoreEpoch *bool  `arg:"ignore_epoch,keyword" doc:"Compare versions without their epoch; by default, when the wanted one has none."`
	Normalize   bool   `arg:"normalize,keyword" default:"true" doc:"Drop the host's own architecture from names."`
}

// Targets returns the packages that are selected: Pkgs, or else names.
func (s Selection) Targets(backend packages.Backend, names ...string) []packages.Target {
	pairs := s.Pkgs
	if pairs == nil {
		for _, name := range names {
			pairs = append(pairs, Pair{Name: name, Detail: s.Version})
		}
	}
	targets := make([]packages.Target, len(pairs))
	for i, pair := range pairs {
		if s.Normalize {
			pair.Name = backend.Canonical(pair.Name)
		}
		targets[i] = packages.Target{Name: pair.Name, Version: packages.Constraint{Text: pair.Detail, IgnoreEpoch: s.IgnoreEpoch}}
	}
	return targets
}

// Repositories are the arguments that say where to look for packages.
type Repositories struct {
	FromRepo        string   `arg:"fromrepo,keyword" doc:"The repository to use; for apt a release, such as bookworm-backports."`
	EnableRepo      []string `arg:"enablerepo,keyword" doc:"Repositories that dnf or yum is to use though they are disabled."`
	DisableRepo     []string `arg:"disablerepo,keyword" doc:"Repositories that dnf or yum is to leave out."`
	DisableExcludes string   `arg:"disableexcludes,keyword" doc:"Where dnf or yum overlooks its exclude lists: all, main or a repository."`
}

// Scope gives the arguments as the package manager takes them.
func (r Repositories) Scope() packages.Scope {
	return packages.Scope{
		FromRepo: r.FromRepo, DisableExcludes: r.DisableExcludes,
		Enable: strings.Join(r.EnableRepo, ","), Disable: strings.Join(r.DisableRepo, ","),
	}
}

// InstallOptions are the arguments that adjust an installation.
type InstallOptions struct {
	Repositories
	SkipVerify        bool          `arg:"skip_verify,keyword" doc:"Accept packages that are not signed."`
	InstallRecommends bool          `arg:"install_recommends,keyword" default:"true" doc:"Also install what the packages recommend."`
	OnlyUpgrade       bool          `arg:"only_upgrade,keyword" doc:"Leave out packages that are not installed yet."`
	Reinstall         bool          `arg:"reinstall,keyword" doc:"Install even what is installed already."`
	ForceConfNew      bool          `arg:"force_conf_new,keyword" doc:"Let packages replace edited configuration files."`
	Debconf           string        `arg:"debconf,keyword" doc:"A file of answers to the packages' questions."`
	UpdateHolds       bool          `arg:"update_holds,keyword" doc:"Change even held packages, and hold them again. apt and apk always do."`
	CacheValidTime    time.Duration `arg:"cache_valid_time,keyword" doc:"Skip a refresh if the lists are newer than this many seconds."`
	Taps              []string      `arg:"taps,keyword" doc:"With Homebrew, taps to add first."`
	Flags             []string      `arg:"options,keyword" doc:"With Homebrew, flags for brew, such as --cask."`
}

// Fetch is where the files that a call names come from.
type Fetch struct {
	Sources *source.Fetcher
	Job     *fn.Job
	Saltenv string
}

// Resolve turns the arguments into the package manager's options.
func (o InstallOptions) Resolve(ctx context.Context, from Fetch) (packages.Options, error) {
	options := packages.Options{
		Scope: o.Scope(), UpdateHolds: o.UpdateHolds, SkipVerify: o.SkipVerify, NoRecommends: !o.InstallRecommends,
		OnlyUpgrade: o.OnlyUpgrade, Reinstall: o.Reinstall, NewConfigWins: o.ForceConfNew, FreshFor: o.CacheValidTime,
		Taps: o.Taps, Flags: o.Flags,
	}
	if o.Debconf == "" {
		return options, nil
	}
	answers, err := from.Sources.Read(ctx, from.Job, source.Ref{URL: o.Debconf, Saltenv: from.Saltenv, SkipVerify: true})
	options.Answers = string(answers)
	return options, err
}

// Files fetches the package files of a `sources` argument.
func (f Fetch) Files(ctx context.Context, sources Pairs) ([]packages.Target, error) {
	targets := make([]packages.Target, len(sources))
	for i, pair := range sources {
		if pair.Detail == "" {
			return nil, errors.New("each of sources must map a package's name to its file, as in '- tool: salt://tool.deb'")
		}
		file, err := f.Sources.Locate(ctx, f.Job, source.Ref{URL: pair.Detail, Saltenv: f.Saltenv, SkipVerify: true})
		if err != nil {
			return nil, err
		}
		targets[i] = packages.Target{Name: pair.Name, File: file.Path}
	}
	return targets, nil
}

// Change is Salt's way to report one package's change.
func Change(from, to string) *value.Dict { return value.DictOf("old", from, "new", to) }

// Changes reports every package whose installed version differs between two listings.
func Changes(before, after packages.Listing) *value.Dict {
	changes := value.NewDict(0)
	either := maps.Clone(before)
	maps.Copy(either, after)
	for _, name := range either.Names() {
		if before.Version(name) != after.Version(name) {
			changes.Set(name, Change(before.Version(name), after.Version(name)))
		}
	}
	return changes
}

// PurgeChanges returns Changes, or for apt the form that also lists the leftovers that went.
func PurgeChanges(backend packages.Backend) func(before, after packages.Listing) *value.Dict {
	if backend.Kind() == packages.Apt {
		return aptPurgeChanges
	}
	return Changes
}

func aptPurgeChanges(before, after packages.Listing) *value.Dict {
	leftovers := value.NewDict(0)
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if before[name].Leftover && !after[name].Leftover {
			leftovers.Set(name, Change(before[name].Version, ""))
		}
	}
	return value.DictOf("removed", leftovers, "installed", Changes(before, after))
}

// Upgrades maps each of names that has a candidate newer than what is installed to that candidate.
// It also returns the names that are neither installed nor on offer.
func Upgrades(ctx context.Context, backend packages.Backend, listing packages.Listing, names []string, scope packages.Scope) (newer map[string]string, unknown []string, err error) {
	if len(names) == 0 {
		return nil, nil, nil
	}
	offers, err := backend.Offers(ctx, names, scope)
	newer = map[string]string{}
	for _, name := range names {
		switch candidate := offers[name].Candidate; {
		case listing[name].Assumed:
		case candidate == "" && !listing.Has(name):
			unknown = append(unknown, name)
		case candidate != "" && (!listing.Has(name) || backend.Compare(candidate, listing.Newest(name)) > 0):
			newer[name] = candidate
		}
	}
	return newer, unknown, err
}
