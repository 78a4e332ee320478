// Package git holds the states that manage git repositories and their configuration.
package git

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/git"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	git.Host
	fs *files.FS
}

// New returns the module's states.
func New(host git.Host) []*state.Function {
	m := module{host, host.Sources.FS}
	const shop = "https://git.example.com/shop.git:\n  git."
	return []*state.Function{
		state.Declare("latest", m.planLatest, fn.Doc{Summary: "Clone a repository, and keep it at a branch, tag or commit.", Example: shop + "latest:\n    - target: /srv/shop\n    - rev: main"}),
		state.Declare("detached", m.planDetached, fn.Doc{Summary: "Keep a clone at a revision, on no branch.", Example: shop + "detached:\n    - target: /srv/shop\n    - rev: v1.2"}),
		state.Declare("cloned", m.planCloned, fn.Doc{Summary: "Clone a repository once, and keep it on a branch.", Example: shop + "cloned:\n    - target: /srv/shop"}),
		state.Declare("present", m.planPresent, fn.Doc{Summary: "Create an empty repository.", Example: "/srv/git/shop.git:\n  git.present"}),
		state.Declare("config_set", m.planConfigSet, fn.Doc{Summary: "Set a configuration key.", Example: "user.email:\n  git.config_set:\n    - value: ops@example.com\n    - global: true"}),
		state.Declare("config_unset", m.planConfigUnset, fn.Doc{Summary: "Delete configuration keys.", Example: "http.proxy:\n  git.config_unset:\n    - global: true"}),
	}
}

type remoteArgs struct {
	Name   string `arg:"name,required" doc:"URL of the repository."`
	Target string `arg:"target,required" doc:"Absolute path of the clone."`
	git.UserArgs
	git.AuthArgs
}

// site is what lies where a repository is to be.
type site int

const (
	vacant site = iota // nothing, or an empty directory
	occupied
	worktree
	bareRepository
)

func (m module) survey(path string) (site, error) {
	dir, err := m.fs.Stat(path)
	if err != nil || !dir.Exists() {
		return vacant, err
	} else if dir.Kind != files.Dir {
		return occupied, nil
	}
	entries, err := m.fs.List(dir)
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry files.Info) bool { return filepath.Base(entry.Path) == name })
	}
	switch {
	case has(".git"):
		return worktree, nil
	case has("HEAD") && has("objects") && has("refs"):
		return bareRepository, nil
	case len(entries) > 0:
		return occupied, nil
	}
	return vacant, err
}

// connect returns a signed-in client for the target, and what is there. names must not look like options.
func (m module) connect(ctx context.Context, run *state.Run, a remoteArgs, names ...string) (git.Client, site, error) {
	c, err := m.Client(ctx, a.Target, a.UserArgs)
	if err = cmp.Or(git.NoOptions(names...), err); err == nil {
		err = m.SignIn(ctx, run.Job, &c, run.Saltenv, a.Name, a.AuthArgs)
	}
	if err != nil {
		return c, vacant, err
	}
	found, err := m.survey(a.Target)
	return c, found, err
}

// emptying plans to delete what is in a repository's way, if the argument called permit allows that.
// The directory itself stays, with its owner.
func (m module) emptying(path string, found site, allowed bool, permit, change string) (steps []state.Step, _ error) {
	if found == vacant {
		return nil, nil
	}
	dir, err := m.fs.Stat(path)
	if err != nil || !allowed || dir.Path == "/" {
		return nil, cmp.Or(err, fmt.Errorf("%s is neither empty nor such a repository; set %s to True to delete what is in it", path, permit))
	}
	entries := []files.Info{dir}
	if dir.Kind == files.Dir {
		entries, err = m.fs.List(dir)
	}
	for _, entry := range entries {
		steps = append(steps, state.Step{Effect: files.Remove{FS: m.fs, Path: entry.Path}, Changes: value.DictOf(change, true)})
	}
	return steps, err
}

// cloning is the step that clones. then, if not nil, goes on in the clone and adds to the changes.
func cloning(c git.Client, a remoteArgs, options []string, then func(context.Context, *value.Dict) error) state.Step {
	url := git.Redact(a.Name)
	return state.Opaque("Would clone "+url+" to "+a.Target, value.DictOf("new", url+" => "+a.Target), func(ctx context.Context) (state.Outcome, error) {
		if _, err := c.In("/").Dial(ctx, slices.Concat([]string{"clone", "--quiet"}, options, []string{"--", a.Name, a.Target})...); err != nil {
			return state.Outcome{}, err
		}
		outcome := state.Outcome{Comment: "Cloned " + url + " to " + a.Target, Changes: value.DictOf("new", url+" => "+a.Target)}
		if then == nil {
			return outcome, nil
		}
		return outcome, then(ctx, outcome.Changes)
	})
}

// acting is a step whose changes are known beforehand, and are reported if it succeeds.
func acting(would, did string, preview, changes *value.Dict, act func(context.Context) error) state.Step {
	return state.Opaque(would, preview, func(ctx context.Context) (state.Outcome, error) {
		if err := act(ctx); err != nil {
			return state.Outcome{}, err
		}
		return state.Outcome{Comment: did, Changes: changes}, nil
	})
}

func oldAndNew(old, is string) *value.Dict {
	if old == "" {
		return value.DictOf("old", nil, "new", is)
	}
	return value.DictOf("old", old, "new", is)
}
