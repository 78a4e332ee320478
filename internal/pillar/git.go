package pillar

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fileserver/git"
	"github.com/brine-project/brine/internal/value"
)

// ownEnv, as a branch or an environment, stands for the one that the minion asks for.
const ownEnv = "__env__"

type gitSettings struct {
	git.Access
	Branch     string `arg:"branch" default:"master"`
	Base       string `arg:"base" default:"master"`
	Env        string `arg:"env"`
	Root       string `arg:"root"`
	Mountpoint string `arg:"mountpoint"`
	Fallback   string `arg:"fallback"`
	Always     string `arg:"all_saltenvs"`
}

// gitSource is one item under `git` in ext_pillar.
type gitSource struct {
	gitSettings
	remote *git.Remote
}

// openGit reads every `git` in ext_pillar. Branches of one remote share its cache.
func (c *Compiler) openGit() error {
	c.git = map[*value.Dict][]gitSource{}
	for _, item := range c.External {
		for _, listed := range value.Listed(item.Get("git")) {
			address, settings, err := git.Describe[gitSettings](c.opts, "git_pillar", listed, item.Pos("git"))
			if err != nil {
				return err
			}
			if branch, rest, ok := strings.Cut(address, " "); ok {
				settings.Branch, address = branch, strings.TrimSpace(rest)
			}
			remote, err := git.NewRemote(c.opts, "git_pillar", address, settings.Access, c.log)
			if err != nil {
				return err
			}
			if i := slices.IndexFunc(c.remotes, remote.Same); i >= 0 {
				remote = c.remotes[i]
			} else {
				c.remotes = append(c.remotes, remote)
			}
			c.git[item] = append(c.git[item], gitSource{settings, remote})
		}
	}
	return nil
}

// Remotes returns those of git_pillar, for a master to keep fresh.
func (c *Compiler) Remotes() []*git.Remote { return c.remotes }

// target returns the branch or tag to read for a minion that wants an environment, and the environment that it makes.
func (s gitSource) target(wanted string) (ref, env string) {
	ref, env = s.Branch, s.Env
	if ref == ownEnv {
		if ref = wanted; s.Always != "" {
			return s.Always, wanted
		} else if wanted == "base" {
			ref = s.Base
		}
	}
	switch {
	case env == ownEnv:
		env = wanted
	case env == "" && ref == s.Base:
		env = "base"
	}
	return ref, cmp.Or(env, ref)
}

// A checkout is a source at the commit that this build uses.
type checkout struct {
	gitSource
	env   string
	mount *fileserver.Mount
}

// addGit needs no note of its own in the history of a key, as each file leaves one.
func (b *build) addGit(ctx context.Context, pillar *value.Dict, sources []gitSource) {
	b.show(pillar)
	data, err := b.fromGit(ctx, sources)
	if err != nil {
		b.fail(fmt.Errorf("git_pillar: %w", err))
	}
	b.merge(pillar, data)
}

// fromGit compiles each source as a pillar tree of its own, which can also see the others of its environment.
func (b *build) fromGit(ctx context.Context, sources []gitSource) (*value.Dict, error) {
	var checkouts []checkout
	for _, source := range sources {
		ref, env := source.target(cmp.Or(b.req.Pillarenv, b.req.Saltenv, "base"))
		if b.req.Pillarenv != "" && env != b.req.Pillarenv {
			continue
		}
		mount, err := b.mount(ctx, source, ref)
		if err != nil {
			return nil, err
		} else if mount != nil {
			checkouts = append(checkouts, checkout{source, env, mount})
		}
	}
	defer func(own tree) { b.tree = own }(b.tree)
	pillar := &value.Dict{}
	for _, c := range checkouts {
		if c.Mountpoint != "" {
			continue // it has no top file of its own
		}
		mounts := []*fileserver.Mount{c.mount}
		for _, other := range checkouts {
			if b.GitIncludes && other.env == c.env && other.mount != c.mount {
				mounts = append(mounts, other.mount)
			}
		}
		b.tree = b.newTree(fileserver.Overlay(c.env, mounts), []string{c.env}, func(env string) bool { return env == c.env })
		own := &value.Dict{}
		b.addFiles(ctx, own)
		b.notes.Secrets = append(b.notes.Secrets, b.renderer.Plaintexts()...)
		b.merge(pillar, own)
	}
	return pillar, nil
}

// mount returns nil for a branch that is chosen by environment and that this remote lacks.
func (b *build) mount(ctx context.Context, s gitSource, ref string) (*fileserver.Mount, error) {
	refs := b.refs[s.remote]
	if refs == nil {
		var err error
		if refs, err = s.remote.Refs(ctx); err != nil {
			return nil, err
		}
		b.refs[s.remote] = refs
	}
	commit := cmp.Or(refs.Branches[ref], refs.Tags[ref], refs.Branches[s.Fallback], refs.Tags[s.Fallback])
	if commit == "" && s.Branch == ownEnv && s.Always == "" && ref != s.Base {
		b.log.Warn("git_pillar passes over a remote that lacks the minion's environment", "id", b.req.ID, "remote", s.remote.URL, "branch", ref)
		return nil, nil
	}
	if commit == "" {
		return nil, diag.Errorf(diag.Config, diag.Pos{}, "%s has no branch or tag '%s'", s.remote.URL, ref).
			WithHint("name one before the URL; git_pillar_base says which one is the environment base")
	}
	mount, err := fileserver.NewMount(ctx, s.remote, commit, s.Root, s.Mountpoint)
	if mount == nil && err == nil {
		err = fmt.Errorf("'%s' of %s has no folder '%s', which is its root", ref, s.remote.URL, s.Root)
	}
	return mount, err
}
