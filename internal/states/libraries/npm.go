package libraries

import (
	"context"
	"errors"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/libraries"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// Npm returns the module npm.
func (s States) Npm() []*state.Function {
	return []*state.Function{
		declare("installed", s.planNpmInstalled, fn.Doc{Summary: "Install Node packages.", Example: "typescript@5.4.5:\n  npm.installed"}),
		declare("removed", s.planNpmRemoved, fn.Doc{Summary: "Remove a Node package.", Example: "typescript:\n  npm.removed"}),
		declare("bootstrap", s.planNpmBootstrap, fn.Doc{Summary: "Install what a folder's package.json asks for.", Example: "/srv/shop:\n  npm.bootstrap"}),
	}
}

type npmPlace struct {
	Dir  string `arg:"dir" doc:"The project's folder; by default, packages are global."`
	User string `arg:"user" doc:"User to run npm as."`
}

type npmInstalledArgs struct {
	Name string   `arg:"name,required" doc:"A package, perhaps with @version, unless pkgs is given."`
	Pkgs []string `arg:"pkgs" doc:"Several packages."`
	npmPlace
	ForceReinstall bool                `arg:"force_reinstall" doc:"Install even what is installed."`
	Registry       string              `arg:"registry" doc:"The registry to use."`
	Env            libraries.Variables `arg:"env" doc:"Environment variables."`
}

func (s States) planNpmInstalled(ctx context.Context, _ *state.Run, a npmInstalledArgs) (state.Plan, error) {
	if len(a.Pkgs) == 0 {
		a.Pkgs = []string{a.Name}
	}
	npm, place := libraries.Npm{Host: s.Host, Dir: a.Dir, User: a.User, Registry: a.Registry, Env: a.Env}, s.place("npm", a.Dir)
	installed, err := npm.List(ctx, 0)
	unmet, assumed := []string{}, map[string]*string{}
	for i := 0; i < len(a.Pkgs) && err == nil; i++ {
		name, version := libraries.NpmName(a.Pkgs[i])
		var met bool
		if met, err = place.has(name, version, func() (bool, error) { return npm.Satisfies(ctx, installed, a.Pkgs[i]) }); !met || a.ForceReinstall {
			unmet, assumed[name] = append(unmet, a.Pkgs[i]), &version
		}
	}
	if err != nil || len(unmet) == 0 {
		return state.Settled("All the packages are installed as specified"), err
	}
	return state.Steps(state.Step{
		Would: "Would install " + strings.Join(unmet, ", "), Did: "Installed " + strings.Join(unmet, ", "), Sweeping: true,
		Changes: value.DictOf("old", value.NewList(), "new", value.Strings(unmet)),
		Effect: place.change(assumed, func(ctx context.Context) error {
			_, err := npm.Do(ctx, []string{"install"}, unmet...)
			return err
		}),
	}), nil
}

type npmRemovedArgs struct {
	Name string `arg:"name,required" doc:"The package."`
	npmPlace
}

func (s States) planNpmRemoved(ctx context.Context, _ *state.Run, a npmRemovedArgs) (state.Plan, error) {
	npm := libraries.Npm{Host: s.Host, Dir: a.Dir, User: a.User}
	return s.place("npm", a.Dir).planRemoval(a.Name, a.Name, func() (bool, error) {
		installed, err := npm.List(ctx, 0)
		return installed.Dict(a.Name).Has("version"), err
	}, func(ctx context.Context) error {
		_, err := npm.Do(ctx, []string{"uninstall"}, a.Name)
		return err
	})
}

type npmBootstrapArgs struct {
	Name   string `arg:"name,required" doc:"The project's folder."`
	User   string `arg:"user" doc:"User to run npm as."`
	Silent bool   `arg:"silent" default:"true" doc:"Makes no difference: npm's log is shown only on failure."`
}

// planNpmBootstrap always runs npm, as only that can tell what the project's files call for.
func (s States) planNpmBootstrap(_ context.Context, _ *state.Run, a npmBootstrapArgs) (state.Plan, error) {
	if a.Name == "" {
		return state.Plan{}, errors.New("name the project's folder")
	}
	return state.Steps(state.Opaque("Would run npm install in "+a.Name, nil, func(ctx context.Context) (state.Outcome, error) {
		said, err := libraries.Npm{Host: s.Host, Dir: a.Name, User: a.User}.Do(ctx, []string{"install"})
		if err != nil {
			return state.Outcome{}, err
		}
		if report, _ := said.(*value.Dict); report.Get("added") == 0 && report.Get("removed") == 0 && report.Get("changed") == 0 {
			return state.Outcome{Comment: a.Name + " has all of its packages"}, nil
		}
		return state.Outcome{Comment: "Installed the packages of " + a.Name, Changes: value.DictOf(a.Name, "Bootstrapped")}, nil
	})), nil
}
