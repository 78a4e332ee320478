package fileserver

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver/git"
	"github.com/brine-project/brine/internal/value"
)

type gitfsSettings struct {
	git.Access
	Base       string      `arg:"base" default:"master"`
	Fallback   string      `arg:"fallback"`
	Root       string      `arg:"root"`
	Mountpoint string      `arg:"mountpoint"`
	Whitelist  []string    `arg:"saltenv_whitelist"`
	Blacklist  []string    `arg:"saltenv_blacklist"`
	NoMapping  bool        `arg:"disable_saltenv_mapping"`
	RefTypes   []string    `arg:"ref_types"`
	Always     string      `arg:"all_saltenvs"`
	Saltenv    value.Value `arg:"saltenv"`
}

// placement says which ref is an environment, and which part of it appears where.
type placement struct {
	Ref        string `arg:"ref"`
	Root       string `arg:"root"`
	Mountpoint string `arg:"mountpoint"`
}

// gitfsRemote maps one remote's refs to environments.
type gitfsRemote struct {
	*git.Remote
	gitfsSettings
	placed map[string]placement
}

func newGitfsRemote(opts *value.Dict, item value.Value, pos diag.Pos, log *slog.Logger) (*gitfsRemote, error) {
	address, settings, err := git.Describe[gitfsSettings](opts, "gitfs", item, pos)
	if err != nil {
		return nil, err
	}
	r := &gitfsRemote{gitfsSettings: settings, placed: map[string]placement{}}
	known := []string{"branch", "tag", "sha"}
	if r.RefTypes == nil {
		r.RefTypes = known
	}
	for i, kind := range r.RefTypes {
		if r.RefTypes[i] = strings.ToLower(kind); !slices.Contains(known, r.RefTypes[i]) {
			return nil, diag.Errorf(diag.Config, diag.Pos{}, "gitfs: ref_types may have branch, tag and sha, but not '%s'", kind)
		}
	}
	if err := r.place(opts.Get("gitfs_saltenv"), settings.Saltenv); err != nil {
		return nil, diag.Errorf(diag.Config, diag.Pos{}, "gitfs: saltenv: %w", err)
	}
	r.Remote, err = git.NewRemote(opts, "gitfs", address, settings.Access, log)
	return r, err
}

// place reads lists of settings by environment, of which a later one wins.
func (r *gitfsRemote) place(lists ...value.Value) error {
	byEnv := &value.Dict{}
	for _, list := range lists {
		envs, err := git.Flatten(list)
		if err != nil {
			return err
		}
		for env, listed := range envs.All() {
			settings, err := git.Flatten(listed)
			if err != nil {
				return err
			}
			byEnv.Merge(value.DictOf(value.Str(env), settings), false)
		}
	}
	for _, env := range byEnv.Names() {
		settings := value.DictOf("root", r.Root, "mountpoint", r.Mountpoint)
		settings.Update(byEnv.Dict(env))
		var p placement
		if err := bind.SignatureOf[placement]().Bind(env, bind.Args{Keywords: settings}, &p); err != nil {
			return err
		}
		r.placed[env] = p
	}
	return nil
}

func (r *gitfsRemote) placement(saltenv string) placement {
	p, ok := r.placed[saltenv]
	if !ok {
		p = placement{Root: r.Root, Mountpoint: r.Mountpoint}
	}
	if saltenv == "base" {
		p.Ref = cmp.Or(p.Ref, r.Base)
	} else if !r.NoMapping {
		p.Ref = cmp.Or(p.Ref, saltenv)
	}
	p.Ref = cmp.Or(r.Always, p.Ref)
	return p
}

func (r *gitfsRemote) exposes(saltenv string) bool { return passes(saltenv, r.Whitelist, r.Blacklist) }

// envs lists the environments that the remote makes, unsorted.
func (r *gitfsRemote) envs(refs *git.Refs) []string {
	var names, envs []string
	if slices.Contains(r.RefTypes, "branch") {
		names = slices.AppendSeq(names, maps.Keys(refs.Branches))
	}
	if slices.Contains(r.RefTypes, "tag") {
		names = slices.AppendSeq(names, maps.Keys(refs.Tags))
	}
	if git.IsCommitID(r.Base) {
		envs = append(envs, "base")
	}
	renamed := map[string]bool{}
	for env, p := range r.placed {
		if p.Ref != "" {
			envs, renamed[p.Ref] = append(envs, env), true
		}
	}
	for _, name := range names {
		if name == r.Base {
			envs = append(envs, "base")
		} else if !r.NoMapping && !renamed[name] {
			envs = append(envs, name)
		}
	}
	return slices.DeleteFunc(envs, func(env string) bool { return !r.exposes(env) })
}

// mount returns what the remote gives to an environment, if anything. Listed says that some remote makes that environment.
func (r *gitfsRemote) mount(ctx context.Context, refs *git.Refs, saltenv string, listed bool) (*Mount, error) {
	p := r.placement(saltenv)
	if p.Ref == "" || !r.exposes(saltenv) || !listed && !git.IsCommitID(saltenv) && r.Fallback == "" {
		return nil, nil
	}
	commit, err := refs.Resolve(ctx, p.Ref, r.RefTypes)
	if commit == "" && err == nil {
		commit, err = refs.Resolve(ctx, r.Fallback, r.RefTypes)
	}
	if commit == "" {
		return nil, err
	}
	return NewMount(ctx, r.Remote, commit, p.Root, p.Mountpoint)
}
