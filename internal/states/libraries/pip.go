package libraries

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/libraries"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// Pip returns the module pip.
func (s States) Pip() []*state.Function {
	return []*state.Function{
		declare("installed", s.planPipInstalled, fn.Doc{Summary: "Install Python packages.", Example: "flask >= 3, < 4:\n  pip.installed:\n    - bin_env: /srv/venv"}),
		declare("removed", s.planPipRemoved, fn.Doc{Summary: "Remove a Python package.", Example: "flask:\n  pip.removed:\n    - bin_env: /srv/venv"}),
		declare("uptodate", s.planPipUptodate, fn.Doc{Summary: "Upgrade every Python package.", Example: "fresh:\n  pip.uptodate:\n    - bin_env: /srv/venv"}),
	}
}

type pipInstalledArgs struct {
	Name   string   `arg:"name,required" doc:"A requirement, such as 'flask>=3', unless pkgs, requirements or editable is given."`
	Pkgs   []string `arg:"pkgs" doc:"Several requirements."`
	PipBin string   `arg:"pip_bin" doc:"An older name for bin_env."`
	libraries.PipInstall
	Extra *value.Dict `arg:",extra"`
}

// pipWork is an installation that is being planned.
type pipWork struct {
	libraries.Pip
	place     place
	call      libraries.Call
	how       libraries.PipInstall
	installed libraries.Projects
	unmet     []libraries.Requirement // of those that are named
	assumed   map[string]*string
	files     bool // the requirements files or the editables may have something to install
}

func (s States) pipWork(run *state.Run, how libraries.PipInstall) *pipWork {
	return &pipWork{
		Pip: libraries.Pip{Host: s.Host, Env: how.PipEnv}, place: s.place("pip", how.BinEnv, how.Target),
		call: libraries.Call{Job: run.Job, Saltenv: run.Saltenv}, how: how, assumed: map[string]*string{},
	}
}

// survey finds out what is lacking.
func (w *pipWork) survey(ctx context.Context, named []string) (err error) {
	if w.installed, err = w.List(ctx, w.how.Target); err != nil {
		return err
	}
	var outdated libraries.Projects
	if w.how.Upgrade {
		if outdated, err = w.Outdated(ctx, w.how.PipIndex, w.how.Target); err != nil {
			return err
		}
	}
	for _, text := range named {
		if r := libraries.ParseRequirement(text); w.lacks(r, outdated) {
			w.unmet = append(w.unmet, r)
		}
	}
	w.files = len(w.how.Editable) > 0
	for _, file := range w.how.Requirements {
		for file := range strings.SplitSeq(file, ",") {
			lines, err := w.ReadRequirements(ctx, w.call, strings.TrimSpace(file))
			if err != nil {
				return err
			}
			for _, line := range lines {
				r := libraries.ParseRequirement(line)
				w.files = w.lacks(r, outdated) || !r.Plain || w.files
			}
		}
	}
	return nil
}

// lacks reports whether pip may have something to do for a requirement.
func (w *pipWork) lacks(r libraries.Requirement, outdated libraries.Projects) bool {
	key := libraries.Canonical(r.Name)
	met, _ := w.place.has(key, r.Specifiers, func() (bool, error) {
		project, installed := w.installed[key]
		_, newer := outdated[key]
		newer = newer || w.how.Upgrade && strings.Contains(r.Text, "://") // no index knows what is there
		pinned := strings.HasPrefix(r.Specifiers, "==") && !strings.Contains(r.Specifiers, "*")
		return installed && r.Allows(project.Version) && (!newer || pinned), nil
	})
	if !met && key != "" {
		w.assumed[key] = &r.Specifiers
	}
	return !met || w.forced()
}

func (w *pipWork) forced() bool { return w.how.ForceReinstall || w.how.IgnoreInstalled }

// step runs pip. describe makes the changes of what is installed after it.
func (w *pipWork) step(describe func(after libraries.Projects) *value.Dict) state.Step {
	var texts, names []string
	for _, r := range w.unmet {
		texts, names = append(texts, r.Text), append(names, cmp.Or(r.Name, "a package from a URL")) // which may hold a password
	}
	if w.files {
		names = append(names, "the requirements")
	}
	succeeded := false
	return state.Step{
		Would: "Would install " + strings.Join(names, ", "), Did: "Ran pip for " + strings.Join(names, ", "), Sweeping: true,
		Effect: w.place.change(w.assumed, func(ctx context.Context) error {
			err := w.Install(ctx, w.call, w.how, texts, func(pip proc.Command) error { return pip.Do(ctx) })
			succeeded = err == nil
			return err
		}),
		Report: func(ctx context.Context) (state.Outcome, error) {
			if !succeeded {
				return state.Outcome{}, nil
			}
			after, err := w.List(ctx, w.how.Target)
			return state.Outcome{Changes: describe(after)}, err
		},
	}
}

func (s States) planPipInstalled(ctx context.Context, run *state.Run, a pipInstalledArgs) (state.Plan, error) {
	if len(a.Pkgs) == 0 {
		a.Pkgs = []string{a.Name}
	}
	plan := state.Plan{Name: strings.Join(a.Pkgs, ";"), Comment: "All the packages are installed as specified"}
	if len(a.Requirements)+len(a.Editable) > 0 {
		a.Pkgs = nil
	}
	a.BinEnv = cmp.Or(a.BinEnv, a.PipBin)
	w := s.pipWork(run, a.PipInstall)
	err := w.survey(ctx, a.Pkgs)
	if len(w.unmet) > 0 || w.files {
		plan.Steps = []state.Step{w.step(w.describeNamed)}
	}
	return plan, err
}

// describeNamed reports on what was asked for, and not on its dependencies.
func (w *pipWork) describeNamed(after libraries.Projects) *value.Dict {
	changes := value.NewDict(len(w.unmet))
	for _, r := range w.unmet {
		key := libraries.Canonical(r.Name)
		if project, ok := after[key]; ok && (w.forced() || project != w.installed[key]) {
			changes.Set(r.Name+"=="+project.Version, "Installed")
		} else if key == "" {
			changes.Set(r.Text+"==???", "Installed")
		}
	}
	if len(w.how.Requirements) > 0 && (w.forced() || !maps.Equal(w.installed, after)) {
		changes.Set("requirements", true)
	}
	if len(w.how.Editable) > 0 {
		changes.Set("editable", true)
	}
	return changes
}

// describeAll reports every package that came or went, as virtualenv.managed does.
func (w *pipWork) describeAll(after libraries.Projects) *value.Dict {
	only := func(in, notIn libraries.Projects) value.Value {
		var lines []string
		for _, key := range slices.Sorted(maps.Keys(in)) {
			if in[key] != notIn[key] {
				lines = append(lines, in[key].Name+"=="+in[key].Version)
			}
		}
		if len(lines) == 0 {
			return ""
		}
		return value.Strings(lines)
	}
	if maps.Equal(w.installed, after) {
		return nil
	}
	return value.DictOf("packages", value.DictOf("new", only(after, w.installed), "old", only(w.installed, after)))
}

type pipRemovedArgs struct {
	Name         string   `arg:"name,required" doc:"The package."`
	Requirements []string `arg:"requirements" doc:"Files that name packages to remove with it."`
	libraries.PipEnv
}

func (s States) planPipRemoved(ctx context.Context, run *state.Run, a pipRemovedArgs) (state.Plan, error) {
	w, key := s.pipWork(run, libraries.PipInstall{PipEnv: a.PipEnv}), libraries.Canonical(a.Name)
	return w.place.planRemoval(a.Name, key, func() (bool, error) {
		installed, err := w.List(ctx, "")
		return installed[key].Name != "", err
	}, func(ctx context.Context) error {
		return w.Uninstall(ctx, w.call, a.Requirements, []string{a.Name}, func(pip proc.Command) error { return pip.Do(ctx) })
	})
}
