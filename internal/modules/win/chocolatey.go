package win

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/host/registry"
	"github.com/brine-project/brine/internal/value"
)

// ChocoPackage is a package as it is to be installed.
type ChocoPackage struct {
	Name             string `arg:"name,required" doc:"The package."`
	Version          string `arg:"version" doc:"Its version; by default the newest."`
	Source           string `arg:"source" doc:"The feed or folder to take it from."`
	Force            bool   `arg:"force" doc:"Install it even if it is installed."`
	PreVersions      bool   `arg:"pre_versions" doc:"Count prereleases."`
	InstallArgs      string `arg:"install_args" doc:"Arguments for the package's own installer."`
	OverrideArgs     bool   `arg:"override_args" doc:"Let those replace the package's, and not add to them."`
	ForceX86         bool   `arg:"force_x86" doc:"Install the 32-bit build."`
	PackageArgs      string `arg:"package_args" doc:"Parameters for the package's script."`
	AllowMultiple    bool   `arg:"allow_multiple" doc:"Keep other versions, which needs a Chocolatey before 2.0."`
	ExecutionTimeout string `arg:"execution_timeout" doc:"Seconds after which Chocolatey gives up."`
}

// ChocoRemoval is a package that is to go.
type ChocoRemoval struct {
	Name          string `arg:"name,required" doc:"The package."`
	Version       string `arg:"version" doc:"Only this version."`
	UninstallArgs string `arg:"uninstall_args" doc:"Arguments for the package's own uninstaller."`
	OverrideArgs  bool   `arg:"override_args" doc:"Let those replace the package's, and not add to them."`
	Force         bool   `arg:"force" doc:"Even if others depend on it."`
}

// ChocoQuery selects packages.
type ChocoQuery struct {
	Narrow      string `arg:"narrow" doc:"A word to search for."`
	AllVersions bool   `arg:"all_versions" doc:"List every version."`
	PreVersions bool   `arg:"pre_versions" doc:"Count prereleases."`
	Source      string `arg:"source" doc:"The feed or folder to search."`
	LocalOnly   bool   `arg:"local_only" doc:"List what is installed."`
	Exact       bool   `arg:"exact" doc:"The word is a whole name."`
}

func (h Host) chocolateyFunctions() []*fn.Function {
	doc := fn.Docs("chocolatey")
	change := func(verb string) func(context.Context, ChocoPackage) (string, error) {
		return func(ctx context.Context, p ChocoPackage) (string, error) { return h.ChocoInstall(ctx, verb, p) }
	}
	return []*fn.Function{
		returns("chocolatey_version", h.chocoVersion, doc("Return Chocolatey's own version.", "chocolatey_version")),
		returns("list", h.ChocoList, doc("Map packages to their versions.", "list local_only=True")),
		returns("install", change("install"), doc("Install a package.", "install git")),
		returns("upgrade", change("upgrade"), doc("Upgrade a package, or all.", "upgrade git")),
		returns("uninstall", h.ChocoUninstall, doc("Remove a package.", "uninstall git")),
	}
}

// nothingFound is the status of a search or an upgrade that finds nothing, under the feature useEnhancedExitCodes.
const nothingFound = 2

// options holds a command's options, of which those that are false or empty are left out.
type options [][2]any

// chocoProgram asks the registry, as a service's environment does not follow an installation. The usual
// folder is not tried: until Chocolatey is installed, any user may create it.
func (h Host) chocoProgram(ctx context.Context) (string, error) {
	variables, err := h.Registry.Read(registry.Key{Hive: "HKEY_LOCAL_MACHINE", Path: `SYSTEM\CurrentControlSet\Control\Session Manager\Environment`})
	if folder := variables.Text("ChocolateyInstall"); folder != "" {
		return cmp.Or(proc.Which(ctx, filepath.Join(folder, "bin", "choco.exe")), "choco"), nil
	}
	return "choco", err
}

func (h Host) choco(ctx context.Context, words []string, o options, alsoFine ...int) (string, error) {
	program, err := h.chocoProgram(ctx)
	if err != nil {
		return "", err
	}
	for _, option := range o {
		if text, _ := option[1].(string); text != "" {
			words = append(words, value.Str(option[0])+"="+text)
		} else if option[1] == true {
			words = append(words, value.Str(option[0]))
		}
	}
	return h.output(ctx, proc.Tool(append([]string{program}, words...)...), alsoFine...)
}

func (h Host) chocoVersion(ctx context.Context, _ fn.NoArgs) (string, error) {
	out, err := h.choco(ctx, []string{"--version"}, nil)
	return strings.TrimSpace(out), err
}

// ChocoList maps the packages that q selects to lists of their versions.
func (h Host) ChocoList(ctx context.Context, q ChocoQuery) (*value.Dict, error) {
	version, err := h.chocoVersion(ctx, fn.NoArgs{})
	if err != nil {
		return nil, err
	}
	old := CompareVersions(version, "2") < 0 // since then, list is local and search is not
	words := []string{"list"}
	if !old && !q.LocalOnly {
		words = []string{"search"}
	}
	if q.Narrow != "" {
		if err := machine.Word("a package", q.Narrow); err != nil {
			return nil, err
		}
		words = append(words, q.Narrow)
	}
	out, err := h.choco(ctx, words, options{
		{"--limit-output", true}, {"--local-only", old && q.LocalOnly}, {"--all-versions", q.AllVersions},
		{"--prerelease", q.PreVersions}, {"--source", q.Source}, {"--exact", q.Exact},
	}, nothingFound)
	found := &value.Dict{}
	for line := range strings.Lines(out) {
		if name, version, ok := strings.Cut(strings.TrimSpace(line), "|"); ok && !strings.Contains(name, " ") {
			versions, _ := value.Sequence(found.Get(name))
			found.Set(name, value.NewList(append(slices.Clone(versions), version)...))
		}
	}
	return found, err
}

// ChocoInstall runs the verb install or upgrade, and returns what Chocolatey said.
func (h Host) ChocoInstall(ctx context.Context, verb string, p ChocoPackage) (string, error) {
	if p.Force && p.AllowMultiple {
		return "", errors.New("give only one of force and allow_multiple")
	}
	if err := machine.Word("a package", p.Name); err != nil {
		return "", err
	}
	if p.AllowMultiple { // a later one would pass over the option, and replace the other version
		if version, err := h.chocoVersion(ctx, fn.NoArgs{}); err != nil || CompareVersions(version, "2") >= 0 {
			return "", cmp.Or(err, errors.New("since 2.0, Chocolatey cannot keep two versions of a package; leave out allow_multiple"))
		}
	}
	fine := []int{restartBegun, restartNeeded}
	if verb == "upgrade" {
		fine = append(fine, nothingFound)
	}
	return h.choco(ctx, []string{verb, p.Name, "--yes", "--no-progress"}, options{
		{"--version", p.Version}, {"--source", p.Source}, {"--force", p.Force}, {"--prerelease", p.PreVersions},
		{"--install-arguments", p.InstallArgs}, {"--override-arguments", p.OverrideArgs}, {"--forcex86", p.ForceX86},
		{"--package-parameters", p.PackageArgs}, {"--allow-multiple", p.AllowMultiple}, {"--execution-timeout", p.ExecutionTimeout},
	}, fine...)
}

// ChocoUninstall removes a package, and returns what Chocolatey said.
func (h Host) ChocoUninstall(ctx context.Context, r ChocoRemoval) (string, error) {
	const notInstalled, wasRemoved = 1605, 1614
	if err := machine.Word("a package", r.Name); err != nil {
		return "", err
	}
	return h.choco(ctx, []string{"uninstall", r.Name, "--yes"}, options{
		{"--version", r.Version}, {"--uninstall-arguments", r.UninstallArgs}, {"--override-arguments", r.OverrideArgs}, {"--force", r.Force},
	}, notInstalled, wasRemoved, restartBegun, restartNeeded)
}
