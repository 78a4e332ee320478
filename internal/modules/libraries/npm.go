package libraries

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// NpmFunctions returns the module npm.
func (h Host) NpmFunctions() []*fn.Function {
	return []*fn.Function{
		fn.Acting("install", h.npmInstall, doc("Install Node packages, or what a folder's package.json asks for, and return npm's report.", "npm.install typescript@5.4.5")),
		fn.Acting("uninstall", h.npmUninstall, doc("Remove a Node package.", "npm.uninstall typescript")),
		fn.Acting("list", h.npmList, doc("Describe the installed Node packages.", "npm.list depth=0")),
	}
}

// Npm is npm for one folder, or with none for the whole host.
type Npm struct {
	Host
	Dir, User, Registry string
	Env                 Variables
}

func (n Npm) command(ctx context.Context, f flags, operands []string) (proc.Command, error) {
	f.on("--global", n.Dir == "")
	f.each("--prefix", n.Dir) // or npm would work on any project above the folder
	env := flags{"NPM_CONFIG_UPDATE_NOTIFIER=false"}
	env.each("NPM_CONFIG_REGISTRY", n.Registry)
	if err := checkOperands(operands...); err != nil {
		return proc.Command{}, err
	}
	if n.Dir != "" && !n.Has(n.Dir) {
		return proc.Command{}, AbsentError{errors.New("the folder " + n.Dir + " does not exist")}
	}
	return n.tool(ctx, n.User, n.Dir, append(Variables(env), n.Env...), slices.Concat([]string{"npm"}, f, []string{"--json"}, operands)...)
}

// List describes the packages that match names, or all, down to a depth.
func (n Npm) List(ctx context.Context, depth int, names ...string) (*value.Dict, error) {
	command, err := n.command(ctx, flags{"list", "--depth=" + strconv.Itoa(depth)}, names)
	if err != nil {
		return nil, err
	}
	result, err := command.Run(ctx) // it also fails for a package that is missing or unwanted
	loaded, _ := json.Load(result.Stdout, nil)
	tree, ok := loaded.(*value.Dict)
	if err == nil && !ok {
		err = &proc.ExitError{Program: "npm", Result: result}
	}
	found := value.NewDict(0)
	found.Update(tree.Dict("dependencies"))
	return found, err
}

// Satisfies reports whether something is installed, given a listing. Only npm can judge a range of versions.
func (n Npm) Satisfies(ctx context.Context, installed *value.Dict, spec string) (bool, error) {
	name, version := NpmName(spec)
	switch has := installed.Dict(name).Text("version"); {
	case strings.ContainsAny(name, ":") || strings.HasPrefix(name, "/"):
		_, place, _ := strings.Cut(":"+strings.TrimSuffix(name, ".git"), "//")
		return slices.ContainsFunc(installed.Names(), func(key string) bool {
			return place != "" && strings.Contains(installed.Dict(key).Text("resolved"), place)
		}), nil
	case has == "" || version == "" || has == version:
		return has != "", nil
	}
	matching, err := n.List(ctx, 0, spec)
	return matching.Dict(name).Has("version") && strings.ContainsAny(version, "0123456789*"), err // a tag may have moved
}

// NpmName splits "@scope/name@version".
func NpmName(spec string) (name, version string) {
	if at := strings.LastIndexByte(spec, '@'); at > 0 && !strings.Contains(spec, ":") {
		return spec[:at], spec[at+1:]
	}
	return spec, ""
}

// Do runs a verb, such as install, and returns npm's report.
func (n Npm) Do(ctx context.Context, verb []string, packages ...string) (value.Value, error) {
	command, err := n.command(ctx, append(verb, "--no-audit", "--no-fund"), packages)
	if err != nil {
		return nil, err
	}
	out, err := n.act(ctx, command)
	if report, notJSON := json.Load(out, nil); notJSON == nil { // a package's scripts may print anything
		return report, err
	}
	return out, err
}

type npmPlace struct {
	Dir   string `arg:"dir" doc:"The project's folder; by default, packages are global."`
	RunAs string `arg:"runas" doc:"User to run npm as."`
}

type npmInstallArgs struct {
	Pkg  string   `arg:"pkg" doc:"A package, perhaps with @version."`
	Pkgs []string `arg:"pkgs" doc:"Several packages."`
	npmPlace
	Registry string    `arg:"registry" doc:"The registry to use."`
	Env      Variables `arg:"env" doc:"Environment variables."`
	DryRun   bool      `arg:"dry_run" doc:"Only report what would be done."`
	Silent   bool      `arg:"silent" default:"true" doc:"Makes no difference: npm's log is shown only on failure."`
}

func (h Host) npmInstall(ctx context.Context, _ *fn.Job, a npmInstallArgs) (value.Value, error) {
	verb := flags{"install"}
	verb.on("--dry-run", a.DryRun)
	if a.Pkg != "" {
		a.Pkgs = []string{a.Pkg}
	}
	if len(a.Pkgs) == 0 && a.Dir == "" {
		return nil, errors.New("give pkg, pkgs or dir")
	}
	return Npm{h, a.Dir, a.RunAs, a.Registry, a.Env}.Do(ctx, verb, a.Pkgs...)
}

type npmUninstallArgs struct {
	Pkg string `arg:"pkg,required" doc:"The package."`
	npmPlace
	Env Variables `arg:"env" doc:"Environment variables."`
}

func (h Host) npmUninstall(ctx context.Context, _ *fn.Job, a npmUninstallArgs) (bool, error) {
	_, err := Npm{Host: h, Dir: a.Dir, User: a.RunAs, Env: a.Env}.Do(ctx, flags{"uninstall"}, a.Pkg)
	return err == nil, err
}

type npmListArgs struct {
	Pkg []string `arg:"pkg" doc:"List only this package."`
	npmPlace
	Env   Variables `arg:"env" doc:"Environment variables."`
	Depth int       `arg:"depth" doc:"How many levels of dependencies to include."`
}

func (h Host) npmList(ctx context.Context, _ *fn.Job, a npmListArgs) (*value.Dict, error) {
	return Npm{Host: h, Dir: a.Dir, User: a.RunAs, Env: a.Env}.List(ctx, a.Depth, a.Pkg...)
}
