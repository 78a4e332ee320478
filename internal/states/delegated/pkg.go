package delegated

import (
	"cmp"
	"context"
	"fmt"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/pkg"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

func packageStates() []*state.Function {
	return []*state.Function{
		state.Declare("installed", planInstalled, fn.Doc{Summary: "Install a package on a device.", Example: "tinc:\n  pkg.installed:\n    - version: '1.5'"}),
		state.Declare("removed", planRemoved, fn.Doc{Summary: "Remove a package from a device.", Example: "tinc:\n  pkg.removed"}),
	}
}

type removedArgs struct {
	Name string `arg:"name,required" doc:"The package."`
}

type installedArgs struct {
	removedArgs
	Version string `arg:"version" doc:"The exact version; by default any will do."`
}

// versionOf returns "" for a package that is not installed.
func versionOf(ctx context.Context, job *fn.Job, name string) (string, error) {
	listing, err := job.Call(ctx, "pkg.list_pkgs", bind.Args{})
	packages, _ := listing.(*value.Dict)
	return value.Str(cmp.Or[value.Value](packages.Get(name), "")), err
}

func planInstalled(ctx context.Context, run *state.Run, a installedArgs) (state.Plan, error) {
	change := packageChange{verb: "install", name: a.Name, preview: cmp.Or(a.Version, "installed")}
	if a.Version != "" {
		change.keywords = []value.Value{"version", a.Version}
	}
	return change.plan(ctx, run.Job, "installed", func(version string) bool { return version != "" && version == cmp.Or(a.Version, version) })
}

func planRemoved(ctx context.Context, run *state.Run, a removedArgs) (state.Plan, error) {
	return packageChange{verb: "remove", name: a.Name}.plan(ctx, run.Job, "absent", func(version string) bool { return version == "" })
}

type packageChange struct {
	verb, name string
	keywords   []value.Value
	preview    string // the new version, as a dry run shows it
}

func (c packageChange) plan(ctx context.Context, job *fn.Job, settled string, suits func(version string) bool) (state.Plan, error) {
	old, err := versionOf(ctx, job, c.name)
	if err != nil || suits(old) {
		return state.Settled("The package %s is already %s", c.name, settled), err
	}
	preview := value.DictOf(c.name, pkg.Change(old, c.preview))
	return state.Steps(state.Opaque("Would "+c.verb+" "+c.name, preview, func(ctx context.Context) (o state.Outcome, err error) {
		if _, err := call(ctx, job, "pkg."+c.verb, c.name, c.keywords...); err != nil {
			return o, err
		}
		version, err := versionOf(ctx, job, c.name)
		if err != nil {
			return o, err
		}
		if version != old {
			o.Changes = value.DictOf(c.name, pkg.Change(old, version))
		}
		if !suits(version) {
			return o, fmt.Errorf("the device was told to %s %s, and reports the version '%s'", c.verb, c.name, version)
		}
		o.Comment = "The package " + c.name + " is now " + settled
		return o, nil
	})), nil
}
