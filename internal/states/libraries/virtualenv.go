package libraries

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/libraries"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// Virtualenv returns the module virtualenv.
func (s States) Virtualenv() []*state.Function {
	return []*state.Function{
		declare("managed", s.planVenv, fn.Doc{
			Summary: "Make a virtual environment, and install packages in it.",
			Example: "/srv/venv:\n  virtualenv.managed:\n    - requirements: salt://app/requirements.txt",
		}),
		declare("manage", s.planVenv, fn.Doc{Summary: "Another name for virtualenv.managed.", Example: "/srv/venv:\n  virtualenv.manage"}),
	}
}

type venvArgs struct {
	Name string `arg:"name,required" doc:"Its folder."`
	libraries.Venv
	libraries.PipIndex
	libraries.PipRetired
	Requirements    []string            `arg:"requirements,keyword" doc:"Requirements files, which may be salt:// URLs."`
	Pkgs            []string            `arg:"pip_pkgs,keyword" doc:"Packages to install."`
	Cwd             string              `arg:"cwd,keyword" doc:"Folder to run pip in."`
	EnvVars         libraries.Variables `arg:"env_vars,keyword" doc:"Environment variables for pip."`
	Proxy           string              `arg:"proxy,keyword" doc:"Proxy for pip."`
	NoDeps          bool                `arg:"no_deps,keyword" doc:"Leave out dependencies."`
	NoBinary        []string            `arg:"no_binary,keyword" doc:"Packages to build from source, or :all:."`
	Upgrade         bool                `arg:"pip_upgrade,keyword" doc:"Upgrade to the newest versions that are allowed."`
	IgnoreInstalled bool                `arg:"pip_ignore_installed,keyword" doc:"Install over what is there."`
	ExistsAction    string              `arg:"pip_exists_action,keyword" doc:"What to do about a checkout in the way: s, i, w or b."`
	NoCacheDir      bool                `arg:"pip_no_cache_dir,keyword" doc:"Use no cache."`
	CacheDir        string              `arg:"pip_cache_dir,keyword" doc:"Folder for pip's cache."`
	DownloadCache   string              `arg:"pip_download_cache,keyword" doc:"An older name for pip_cache_dir."`
	PipDownload     value.Value         `arg:"pip_download,keyword,unsupported" doc:"For pip 9 and older."`
	Extra           *value.Dict         `arg:",extra"`
}

func (a venvArgs) installation() libraries.PipInstall {
	return libraries.PipInstall{
		PipEnv:   libraries.PipEnv{BinEnv: a.Name, User: a.User, Cwd: a.Cwd, EnvVars: a.EnvVars, Proxy: a.Proxy},
		PipIndex: a.PipIndex, Requirements: a.Requirements, NoDeps: a.NoDeps, NoBinary: a.NoBinary, Upgrade: a.Upgrade,
		IgnoreInstalled: a.IgnoreInstalled, ExistsAction: a.ExistsAction, NoCacheDir: a.NoCacheDir, CacheDir: cmp.Or(a.CacheDir, a.DownloadCache),
	}
}

func (s States) planVenv(ctx context.Context, run *state.Run, a venvArgs) (state.Plan, error) {
	plan, w := state.Settled("The virtual environment is as specified"), s.pipWork(run, a.installation())
	wantsPackages := len(a.Pkgs)+len(a.Requirements) > 0
	onDisk := proc.Which(ctx, filepath.Join(a.Name, "bin", "python")) != ""
	exists, _ := s.place("virtualenv").has(a.Name, "", func() (bool, error) { return onDisk, nil })
	if exists && !a.Clear {
		if !wantsPackages || !onDisk { // a dry run made it, with its packages
			return plan, nil
		}
		err := w.survey(ctx, a.Pkgs)
		if len(w.unmet) > 0 || w.files {
			plan.Steps = []state.Step{w.step(w.describeAll)}
		}
		return plan, err
	}
	create, err := s.creation(ctx, run, a, w, onDisk)
	if plan.Steps = []state.Step{create}; wantsPackages {
		for _, text := range a.Pkgs {
			w.unmet = append(w.unmet, libraries.ParseRequirement(text))
		}
		w.files = len(a.Requirements) > 0
		plan.Steps = append(plan.Steps, w.step(w.describeAll))
	}
	return plan, err
}

// creation makes the environment, and tells w what it came with.
func (s States) creation(ctx context.Context, run *state.Run, a venvArgs, w *pipWork, replaces bool) (state.Step, error) {
	version := func(ctx context.Context) string {
		command, _ := s.Host.As(ctx, a.User, proc.Tool(filepath.Join(a.Name, "bin", "python"), "-V")) // the user was found already
		out, _ := command.Output(ctx)                                                                 // one that is broken has none
		return strings.TrimSpace(out)
	}
	command, err := s.Host.VenvCommand(ctx, run.Job, a.Name, a.Venv)
	changes := value.NewDict(0)
	if err == nil && replaces {
		cleared, _ := w.Freeze(ctx) // a broken one is cleared all the same
		changes = value.DictOf("cleared_packages", value.Strings(cleared), "old", version(ctx))
	}
	return state.Step{
		Would: "Would create " + a.Name, Did: "Created " + a.Name, Changes: changes, Sweeping: true,
		Effect: s.place("virtualenv").change(map[string]*string{a.Name: new("")}, func(ctx context.Context) error {
			err := command.Do(ctx)
			if s.Host.FS.Forget(); err == nil && len(a.Pkgs)+len(a.Requirements) > 0 {
				w.installed, err = w.List(ctx, "")
			}
			return err
		}),
		Report: func(ctx context.Context) (state.Outcome, error) {
			made := changes.Clone()
			if now := version(ctx); now != "" {
				made.Set("new", now)
			}
			return state.Outcome{Changes: made}, nil
		},
	}, err
}
