package libraries

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// PipFunctions returns the module pip.
func (h Host) PipFunctions() []*fn.Function {
	return []*fn.Function{
		fn.Acting("install", h.pipInstall, doc("Install Python packages, and return what pip said.", "pip.install 'flask>=3' bin_env=/srv/venv")),
		fn.Acting("uninstall", h.pipUninstall, doc("Remove Python packages, and return what pip said.", "pip.uninstall flask bin_env=/srv/venv")),
		fn.Acting("list", h.pipList, doc("Map each installed package to its version.", "pip.list flask")),
		fn.Acting("freeze", h.pipFreeze, doc("List the installed packages as requirements.", "pip.freeze /srv/venv")),
		fn.Acting("version", h.pipVersion, doc("Return pip's own version.", "pip.version")),
		fn.Acting("is_installed", h.pipIsInstalled, doc("Report whether a package is installed.", "pip.is_installed flask")),
		fn.Acting("list_upgrades", h.pipListUpgrades, doc("Map each package that has a newer version to that version.", "pip.list_upgrades")),
		fn.Acting("upgrade_available", h.pipUpgradeAvailable, doc("Report whether a package has a newer version.", "pip.upgrade_available flask")),
	}
}

// splitRequirements cuts at the commas between packages, and not at those in "a[x,y]>=1,<2".
func splitRequirements(texts []string) (all []string) {
	for _, piece := range splitCommas(texts...) {
		if last := len(all) - 1; last >= 0 && (strings.ContainsAny(piece[:1], "<>=!~") || strings.Count(all[last], "[") > strings.Count(all[last], "]")) {
			all[last] += "," + piece
		} else {
			all = append(all, piece)
		}
	}
	return all
}

type pipInstallArgs struct {
	Pkgs []string `arg:"pkgs" doc:"Packages, in a list or between commas."`
	PipInstall
	Saltenv string      `arg:"saltenv,keyword" default:"base" doc:"Environment for salt:// files."`
	Extra   *value.Dict `arg:",extra"`
}

func (h Host) pipInstall(ctx context.Context, job *fn.Job, a pipInstallArgs) (said *value.Dict, err error) {
	err = Pip{h, a.PipEnv}.Install(ctx, Call{job, a.Saltenv}, a.PipInstall, splitRequirements(a.Pkgs), func(command proc.Command) error {
		said, err = h.report(ctx, job, command)
		return err
	})
	return said, err
}

type pipUninstallArgs struct {
	Pkgs         []string `arg:"pkgs" doc:"Packages, in a list or between commas."`
	Requirements []string `arg:"requirements" doc:"Files that name packages."`
	PipEnv
	Saltenv string `arg:"saltenv,keyword" default:"base" doc:"Environment for salt:// files."`
}

func (h Host) pipUninstall(ctx context.Context, job *fn.Job, a pipUninstallArgs) (said *value.Dict, err error) {
	err = Pip{h, a.PipEnv}.Uninstall(ctx, Call{job, a.Saltenv}, a.Requirements, splitRequirements(a.Pkgs), func(command proc.Command) error {
		said, err = h.report(ctx, job, command)
		return err
	})
	return said, err
}

type pipArgs struct {
	PipEnv
	Extra *value.Dict `arg:",extra"`
}

type pipListArgs struct {
	Prefix string `arg:"prefix" doc:"List only the names that start with this."`
	pipArgs
}

func (h Host) pipList(ctx context.Context, _ *fn.Job, a pipListArgs) (*value.Dict, error) {
	projects, err := Pip{h, a.PipEnv}.List(ctx, "")
	versions := value.NewDict(len(projects))
	for _, key := range slices.Sorted(maps.Keys(projects)) {
		if strings.HasPrefix(key, Canonical(a.Prefix)) {
			versions.Set(projects[key].Name, projects[key].Version)
		}
	}
	return versions, err
}

func (h Host) pipFreeze(ctx context.Context, _ *fn.Job, a pipArgs) (*value.List, error) {
	lines, err := Pip{h, a.PipEnv}.Freeze(ctx)
	return value.Strings(lines), err
}

func (h Host) pipVersion(ctx context.Context, _ *fn.Job, a pipArgs) (string, error) {
	out, err := Pip{h, a.PipEnv}.output(ctx, nil, "--version")
	version, _, _ := strings.Cut(strings.TrimPrefix(out, "pip "), " ")
	return version, err
}

type pipIsInstalledArgs struct {
	Name string `arg:"pkgname,required" doc:"The package."`
	PipEnv
}

func (h Host) pipIsInstalled(ctx context.Context, _ *fn.Job, a pipIsInstalledArgs) (bool, error) {
	projects, err := Pip{h, a.PipEnv}.List(ctx, "")
	return projects[Canonical(a.Name)].Name != "", err
}

func (h Host) pipListUpgrades(ctx context.Context, _ *fn.Job, a PipEnv) (map[string]string, error) {
	projects, err := Pip{h, a}.Outdated(ctx, PipIndex{}, "")
	newer := map[string]string{}
	for _, project := range projects {
		newer[project.Name] = project.Latest
	}
	return newer, err
}

type pipUpgradeAvailableArgs struct {
	Name string `arg:"pkg,required" doc:"The package."`
	PipEnv
}

func (h Host) pipUpgradeAvailable(ctx context.Context, _ *fn.Job, a pipUpgradeAvailableArgs) (bool, error) {
	projects, err := Pip{h, a.PipEnv}.Outdated(ctx, PipIndex{}, "")
	return projects[Canonical(a.Name)].Name != "", err
}
