// Package macpackage holds the state that installs macOS's installer packages and apps.
package macpackage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/macpackage"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ host *machine.View }

// New returns the module's states.
func New(host *machine.View) []*state.Function {
	doc := fn.StateDocs("macpackage")("Install a package or an app, which may be in a disk image. Even a dry run mounts that.", "/tmp/Tool.dmg", "installed", "dmg: true", "app: true")
	return []*state.Function{state.Declare("installed", module{host}.planInstalled, doc)}
}

type installedArgs struct {
	Name string `arg:"name,required" doc:"The path of the package, app or image."`
	macpackage.Installation
	DMG          bool   `arg:"dmg" doc:"It is a disk image."`
	App          bool   `arg:"app" doc:"Copy the app, or each one in the image."`
	MPKG         bool   `arg:"mpkg" doc:"The image holds a metapackage."`
	Force        bool   `arg:"force" doc:"Install even what is installed already."`
	VersionCheck string `arg:"version_check" doc:"COMMAND=PATTERN: do nothing if the command's output starts with a match."`
}

// open calls use with the paths of the apps, or of the one package.
func (a installedArgs) open(ctx context.Context, use func(paths []string) error) error {
	sole := func(pattern string) error {
		path, err := macpackage.Sole(pattern)
		if err != nil {
			return err
		}
		return use([]string{path})
	}
	if !a.DMG {
		return sole(a.Name)
	}
	return macpackage.InImage(ctx, a.Name, func(dir string) error {
		if a.MPKG && !a.App {
			return sole(dir + "/*.mpkg")
		} else if !a.App {
			return sole(dir + "/*.pkg")
		}
		apps, err := macpackage.Inside(dir, ".app")
		if err != nil {
			return err
		}
		return use(apps)
	})
}

func (m module) planInstalled(ctx context.Context, run *state.Run, a installedArgs) (state.Plan, error) {
	if a.App && a.Target == "LocalSystem" {
		a.Target = m.host.Path("/Applications")
	}
	if a.VersionCheck != "" {
		if matches, err := versionMatches(ctx, run, a.VersionCheck); matches || err != nil {
			return state.Settled("The version matches already"), err
		}
		a.Force = a.Force || a.App
	}
	key := "macpackage " + a.Name + " " + a.Target
	if _, assumed := machine.Assumed[bool](m.host, key); assumed && !a.Force {
		return state.Settled("%s is installed", a.Name), nil
	}
	lacking, err := m.lacking(ctx, a)
	if err != nil || len(lacking) == 0 {
		return state.Settled("%s is installed", a.Name), err
	}
	return state.Steps(state.Step{
		Would: "Would install " + a.Name, Did: a.Name + " installed", Changes: value.DictOf("installed", value.Strings(lacking)), Sweeping: true,
		Effect: m.host.Change(key, true, func(ctx context.Context) error { return a.install(ctx, lacking) }),
	}), nil
}

// lacking returns the names of the apps, or the ids of the packages, that are to be installed.
// For a file that only a dry run has made, its own name stands in.
func (m module) lacking(ctx context.Context, a installedArgs) (names []string, _ error) {
	if _, absent := os.Stat(a.Name); absent != nil && !strings.Contains(a.Name, "*.") {
		if info, err := m.host.FS.Stat(a.Name); err != nil || !info.Exists() {
			return nil, cmp.Or[error](err, state.Missing("%s does not exist", a.Name))
		}
		return []string{filepath.Base(a.Name)}, nil
	}
	err := a.open(ctx, func(paths []string) (err error) {
		if !a.App {
			names, err = a.lackingPackages(ctx, paths[0])
			return err
		}
		for _, app := range paths {
			if there, err := m.host.FS.Stat(macpackage.AppPath(app, a.Target)); err != nil {
				return err
			} else if a.Force || !there.Exists() {
				names = append(names, filepath.Base(app))
			}
		}
		return nil
	})
	return names, err
}

func (a installedArgs) lackingPackages(ctx context.Context, path string) ([]string, error) {
	ids, err := macpackage.IDs(ctx, path)
	if err != nil || len(ids) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("%s names no package, so nothing tells whether it is installed; use cmd.run with creates", a.Name))
	}
	receipts, err := macpackage.Receipts(ctx)
	return slices.DeleteFunc(ids, func(id string) bool { return !a.Force && slices.Contains(receipts, id) }), err
}

func (a installedArgs) install(ctx context.Context, lacking []string) error {
	return a.open(ctx, func(paths []string) (err error) {
		if !a.App {
			return a.Installer(paths[0]).Do(ctx)
		}
		for _, app := range paths {
			if slices.Contains(lacking, filepath.Base(app)) {
				err = errors.Join(err, macpackage.CopyApp(ctx, app, macpackage.AppPath(app, a.Target)))
			}
		}
		return err
	})
}

func versionMatches(ctx context.Context, run *state.Run, check string) (bool, error) {
	cut := strings.LastIndexByte(check, '=')
	words, err := proc.Split(check[:max(cut, 0)])
	if err != nil || len(words) == 0 {
		return false, cmp.Or(err, errors.New("write version_check as COMMAND=PATTERN"))
	}
	pattern, err := pyre.Compile(check[cut+1:], 0, pyre.TimeoutFrom(run.Job.Opts()))
	if err != nil {
		return false, err
	}
	result, err := proc.Command{Args: words, MergeStderr: true}.Run(ctx)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist) { // it is what is to be installed
		return false, nil
	} else if err != nil {
		return false, err
	}
	match, err := pattern.Match(strings.TrimSpace(result.Stdout))
	return match != nil, err
}
