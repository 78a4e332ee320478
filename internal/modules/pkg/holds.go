package pkg

import (
	"context"
	"errors"
	"slices"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/packages"
	"github.com/brine-project/brine/internal/value"
)

// Held returns the names of the held packages, sorted.
func Held(listing packages.Listing) []string {
	return slices.DeleteFunc(listing.Names(), func(name string) bool { return !listing[name].Held })
}

// HoldChange is Salt's way to report that a package became held, or free.
func HoldChange(backend packages.Backend, held bool) *value.Dict {
	free := ""
	if kind := backend.Kind(); kind == packages.Apt || kind == packages.Brew {
		free = "install"
	}
	if held {
		return Change(free, "hold")
	}
	return Change("hold", free)
}

// HoldResult is HoldChange in the shape of a state's result, as pkg.hold gives it for each package.
func HoldResult(backend packages.Backend, name string, held bool) *value.Dict {
	comment := "Package " + name + " is no longer being held."
	if held {
		comment = "Package " + name + " is now being held."
	}
	return value.DictOf("name", name, "changes", HoldChange(backend, held), "result", true, "comment", comment)
}

func (m module) listHolds(ctx context.Context, _ *fn.Job, _ fn.NoArgs) (*value.List, error) {
	listing, err := m.packages.List(ctx)
	return value.Strings(Held(listing)), err
}

type holdArgs struct {
	Name    string      `arg:"name" doc:"A package, or several between commas."`
	Pkgs    Pairs       `arg:"pkgs" doc:"Several packages instead of name."`
	Sources Pairs       `arg:"sources" doc:"Several packages, as pkg.install takes their files."`
	Extra   *value.Dict `arg:",extra"`
}

func (m module) holding(held bool) fn.Body[holdArgs, *value.Dict] {
	return func(ctx context.Context, _ *fn.Job, a holdArgs) (*value.Dict, error) {
		listing, backend, err := View(ctx, m.packages)
		if err != nil {
			return nil, err
		}
		names := packages.Names(Selection{Pkgs: slices.Concat(a.Pkgs, a.Sources), Normalize: true}.Targets(backend, splitNames(a.Name)...))
		if len(names) == 0 {
			return nil, errors.New("give name, pkgs or sources")
		}
		results, hold := value.NewDict(len(names)), packages.Hold{Manager: m.packages, Held: held}
		for _, name := range names {
			unchanged := func(result bool, why string) {
				results.Set(name, value.DictOf("name", name, "changes", value.NewDict(0), "result", result, "comment", "Package "+name+why))
			}
			switch {
			case listing[name].StandIn, listing[name].Held == held:
				unchanged(true, " needs no change.")
			case held && !listing.Has(name):
				unchanged(false, " is not installed.")
			default:
				results.Set(name, HoldResult(backend, name, held))
				hold.Names = append(hold.Names, name)
			}
		}
		if len(hold.Names) == 0 {
			return results, nil
		}
		return results, hold.Apply(ctx)
	}
}
