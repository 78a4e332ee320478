package libraries

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// PipEnv holds the arguments that say which pip to run, and how.
type PipEnv struct {
	BinEnv  string    `arg:"bin_env" doc:"A virtual environment, or a pip or python program; by default, the host's python3."`
	User    string    `arg:"user" doc:"User to run pip as."`
	Cwd     string    `arg:"cwd" doc:"Folder to run pip in."`
	EnvVars Variables `arg:"env_vars" doc:"Environment variables."`
	Log     string    `arg:"log,keyword" doc:"File for pip's full log."`
	Proxy   string    `arg:"proxy,keyword" doc:"Proxy, as [user:password@]host:port."`
	Timeout string    `arg:"timeout,keyword" doc:"Seconds to wait on the network."`
	UseVT   bool      `arg:"use_vt,keyword" doc:"Makes no difference: there is no terminal."`
}

// PipIndex holds the arguments that say where pip finds packages.
type PipIndex struct {
	IndexURL      string   `arg:"index_url,keyword" doc:"The package index."`
	ExtraIndexURL []string `arg:"extra_index_url,keyword" doc:"Further indexes."`
	NoIndex       bool     `arg:"no_index,keyword" doc:"Use no index, only find_links."`
	FindLinks     []string `arg:"find_links,keyword" doc:"Pages or folders that hold packages."`
	PreReleases   bool     `arg:"pre_releases,keyword" doc:"Accept pre-releases."`
	Cert          string   `arg:"cert,keyword" doc:"File of certificate authorities."`
	TrustedHost   []string `arg:"trusted_host,keyword" doc:"Hosts that need no valid HTTPS."`
}

// env passes the addresses as variables, since they may hold passwords.
func (i PipIndex) env() flags {
	var env flags
	env.each("PIP_INDEX_URL", i.IndexURL)
	env.each("PIP_EXTRA_INDEX_URL", strings.Join(i.ExtraIndexURL, " "))
	return env
}

func (i PipIndex) flags() (f flags) {
	f.on("--no-index", i.NoIndex)
	f.on("--pre", i.PreReleases)
	f.each("--cert", i.Cert)
	f.each("--trusted-host", i.TrustedHost...)
	for _, links := range i.FindLinks {
		f.each("--find-links", splitCommas(links)...)
	}
	return f
}

// PipRetired holds the arguments for options that pip no longer has.
type PipRetired struct {
	UseWheel         bool        `arg:"use_wheel,keyword,unsupported" doc:"For pip 9 and older."`
	NoUseWheel       bool        `arg:"no_use_wheel,keyword,unsupported" doc:"For pip 9 and older; see no_binary."`
	DependencyLinks  bool        `arg:"process_dependency_links,keyword,unsupported" doc:"For pip 18 and older."`
	Mirrors          value.Value `arg:"mirrors,keyword,unsupported" doc:"For pip 6 and older."`
	Build            value.Value `arg:"build,keyword,unsupported" doc:"For pip 20 and older."`
	Download         value.Value `arg:"download,keyword,unsupported" doc:"For pip 9 and older."`
	NoInstall        bool        `arg:"no_install,keyword,unsupported" doc:"For pip 6 and older."`
	NoDownload       bool        `arg:"no_download,keyword,unsupported" doc:"For pip 6 and older."`
	AllowAllExternal bool        `arg:"allow_all_external,keyword,unsupported" doc:"For pip 9 and older."`
	AllowExternal    value.Value `arg:"allow_external,keyword,unsupported" doc:"For pip 9 and older."`
	AllowUnverified  value.Value `arg:"allow_unverified,keyword,unsupported" doc:"For pip 9 and older."`
}

// PipInstall holds the arguments of an installation, but for the packages' names.
type PipInstall struct {
	Requirements []string `arg:"requirements" doc:"Requirements files, which may be salt:// URLs."`
	PipEnv
	PipIndex
	Editable        []string      `arg:"editable,keyword" doc:"Folders or version control URLs to install in editable mode."`
	Target          string        `arg:"target,keyword" doc:"Folder to install into."`
	Source          string        `arg:"source,keyword" doc:"Folder for the checkouts of editable packages."`
	Upgrade         bool          `arg:"upgrade,keyword" doc:"Upgrade to the newest version that is allowed."`
	ForceReinstall  bool          `arg:"force_reinstall,keyword" doc:"Install even what is installed."`
	IgnoreInstalled bool          `arg:"ignore_installed,keyword" doc:"Install over what is there, without removing it."`
	ExistsAction    string        `arg:"exists_action,keyword" doc:"What to do about a checkout in the way: s, i, w or b."`
	NoDeps          bool          `arg:"no_deps,keyword" doc:"Leave out dependencies."`
	NoBinary        []string      `arg:"no_binary,keyword" doc:"Packages to build from source, or :all:."`
	NoCacheDir      bool          `arg:"no_cache_dir,keyword" doc:"Use no cache."`
	CacheDir        string        `arg:"cache_dir,keyword" doc:"Folder for the cache."`
	DownloadCache   string        `arg:"download_cache,keyword" doc:"An older name for cache_dir."`
	InstallOptions  []string      `arg:"install_options,keyword" doc:"Options for setup.py install."`
	GlobalOptions   []string      `arg:"global_options,keyword" doc:"Options for setup.py itself."`
	ExtraArgs       []value.Value `arg:"extra_args,keyword" doc:"Further options for pip, each alone or as option: value."`
	PipRetired
}

func (p PipInstall) flags() flags {
	f := append(flags{"install"}, p.PipIndex.flags()...)
	f.on("--upgrade", p.Upgrade)
	f.on("--force-reinstall", p.ForceReinstall)
	f.on("--ignore-installed", p.IgnoreInstalled)
	f.on("--no-deps", p.NoDeps)
	f.on("--no-cache-dir", p.NoCacheDir)
	f.each("--target", p.Target)
	f.each("--src", p.Source)
	f.each("--exists-action", strings.ToLower(p.ExistsAction))
	f.each("--cache-dir", cmp.Or(p.CacheDir, p.DownloadCache))
	f.each("--no-binary", p.NoBinary...)
	f.each("--install-option", p.InstallOptions...)
	f.each("--global-option", p.GlobalOptions...)
	f.each("--editable", p.Editable...)
	for _, item := range p.ExtraArgs {
		option, ok := item.(*value.Dict)
		f.on(value.Str(item), !ok)
		for name, text := range option.All() {
			f = append(f, value.Str(name), value.Str(text))
		}
	}
	return f
}

func splitCommas(texts ...string) []string {
	return strings.FieldsFunc(strings.ReplaceAll(strings.Join(texts, ","), ", ", ","), func(r rune) bool { return r == ',' })
}

// Pip is one environment's pip.
type Pip struct {
	Host
	Env PipEnv
}

func (p Pip) command(ctx context.Context, args ...string) (proc.Command, error) {
	program := []string{cmp.Or(p.Env.BinEnv, "python3")}
	if info, _ := p.FS.Stat(program[0]); filepath.IsAbs(program[0]) && info.Kind == files.Dir { // what is unreadable counts as absent
		program[0] = filepath.Join(program[0], "bin", "python")
	}
	if name := filepath.Base(program[0]); strings.HasPrefix(name, "python") || strings.HasPrefix(name, "pypy") {
		program = append(program, "-m", "pip")
	}
	env := flags{"PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_NO_INPUT=1"}
	env.each("PIP_PROXY", p.Env.Proxy)
	env.each("PIP_TIMEOUT", p.Env.Timeout)
	env.each("PIP_LOG", p.Env.Log)
	return p.tool(ctx, p.Env.User, p.Env.Cwd, append(Variables(env), p.Env.EnvVars...), append(program, args...)...)
}

func (p Pip) output(ctx context.Context, env flags, args ...string) (string, error) {
	command, err := p.command(ctx, args...)
	if err != nil {
		return "", err
	}
	command.Env = append(command.Env, env...)
	out, err := command.Output(ctx)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && strings.Contains(exit.Stderr, "No module named pip") {
		err = AbsentError{fmt.Errorf("pip is not installed for %s", command.Args[0])}
	}
	return out, err
}

// Project is an installed Python package.
type Project struct{ Name, Version, Latest string }

// Projects are keyed by their Canonical names.
type Projects map[string]Project

// List returns what is installed, in the environment or else in the folder target.
func (p Pip) List(ctx context.Context, target string) (Projects, error) {
	var f flags
	f.each("--path", target)
	return p.list(ctx, nil, f)
}

// Outdated returns the projects that have a Latest version.
func (p Pip) Outdated(ctx context.Context, index PipIndex, target string) (Projects, error) {
	f := append(index.flags(), "--outdated")
	f.each("--path", target)
	return p.list(ctx, index.env(), f)
}

func (p Pip) list(ctx context.Context, env, f flags) (Projects, error) {
	out, err := p.output(ctx, env, append(flags{"list", "--format=json"}, f...)...)
	if err != nil {
		return nil, err
	}
	listed, err := json.Load(out, nil)
	projects := Projects{}
	for _, item := range value.Listed(listed) {
		about, _ := item.(*value.Dict)
		projects[Canonical(about.Text("name"))] = Project{about.Text("name"), about.Text("version"), about.Text("latest_version")}
	}
	return projects, err
}

// Freeze returns what is installed, as lines for a requirements file.
func (p Pip) Freeze(ctx context.Context) ([]string, error) {
	out, err := p.output(ctx, nil, "freeze", "--all")
	return machine.Lines(out), err
}
