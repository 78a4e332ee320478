package fileserver

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/fileserver/git"
	"github.com/brine-project/brine/internal/value"
)

// View is a Client over all of a Server's backends. Git is consulted only when the roots before it lack an answer.
type View struct {
	server *Server

	mu     sync.Mutex
	refs   []*git.Refs // of each remote, once pinned
	mounts map[string][]*Mount
}

// Overlay makes a View of one environment, in which earlier mounts hide later ones.
func Overlay(saltenv string, mounts []*Mount) *View {
	return &View{server: &Server{backends: []string{GitBackend}}, mounts: map[string][]*Mount{saltenv: mounts}}
}

// A layer is one source of an environment's files.
type layer interface {
	// find returns nil for a file that it lacks.
	find(ctx context.Context, saltenv, name string) (*File, error)
	addTo(ctx context.Context, l *Listing, saltenv string) error
}

// File is one that a View has found.
type File struct {
	Mode fs.FileMode
	Size int64
	// Blob is Git's id for the content, or "" for a file in the roots.
	Blob string

	local string
	tree  *git.Tree
}

// Local returns the name of a file with the content, which the caller must not change.
func (f *File) Local(ctx context.Context) (string, error) {
	if f.tree == nil {
		return f.local, nil
	}
	return f.tree.Local(ctx, git.Entry{Path: f.local, ID: f.Blob})
}

// Pin fixes the view's commits, and returns a name for Server.Resume. It is "" if there are no remotes.
func (v *View) Pin(ctx context.Context) (string, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	err := v.pin(ctx)
	ids := make([]string, len(v.refs))
	for i, refs := range v.refs {
		ids[i] = refs.ID
	}
	return strings.Join(ids, ","), err
}

// Mount is Pin, and also counts an environment among the Commits.
func (v *View) Mount(ctx context.Context, saltenv string) (string, error) {
	if _, err := v.mounted(ctx, saltenv); err != nil {
		return "", err
	}
	return v.Pin(ctx)
}

func (v *View) pin(ctx context.Context) error {
	for _, r := range v.server.remotes[len(v.refs):] {
		refs, err := r.Refs(ctx)
		if err != nil {
			return err
		}
		v.refs = append(v.refs, refs)
	}
	return nil
}

func (v *View) gitEnvs(ctx context.Context) (envs []string, err error) {
	err = v.pin(ctx)
	for i, refs := range v.refs {
		envs = append(envs, v.server.remotes[i].envs(refs)...)
	}
	return envs, err
}

func (v *View) layers(ctx context.Context, backend, saltenv string) ([]layer, error) {
	switch backend {
	case RootsBackend:
		return []layer{v.server.roots}, nil
	case MinionBackend:
		return []layer{v.server.pushed}, nil
	case ConsoleBackend:
		return []layer{v.server.console}, nil
	}
	mounts, err := v.mounted(ctx, saltenv)
	layers := make([]layer, len(mounts))
	for i, m := range mounts {
		layers[i] = m
	}
	return layers, err
}

func (v *View) mounted(ctx context.Context, saltenv string) ([]*Mount, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	mounts, ok := v.mounts[saltenv]
	if ok {
		return mounts, nil
	}
	envs, err := v.gitEnvs(ctx)
	if err != nil {
		return nil, err
	}
	for i, r := range v.server.remotes {
		m, err := r.mount(ctx, v.refs[i], saltenv, slices.Contains(envs, saltenv))
		if err != nil {
			return nil, err
		} else if m != nil {
			mounts = append(mounts, m)
		}
	}
	if v.mounts == nil {
		v.mounts = map[string][]*Mount{}
	}
	v.mounts[saltenv] = mounts
	return mounts, nil
}

// Commits returns {saltenv: {remote: commit}} for the environments that were read, or nil if none came from Git.
func (v *View) Commits() *value.Dict {
	v.mu.Lock()
	defer v.mu.Unlock()
	commits := &value.Dict{}
	for _, env := range slices.Sorted(maps.Keys(v.mounts)) {
		for _, m := range v.mounts[env] {
			commits.Merge(value.DictOf(env, value.DictOf(m.label, m.commit)), false)
		}
	}
	if commits.Len() == 0 {
		return nil
	}
	return commits
}

// Find returns the file that the first backend has at name.
func (v *View) Find(ctx context.Context, saltenv, name string) (*File, error) {
	if !filepath.IsLocal(name) {
		return nil, NotFound(saltenv, name)
	}
	for _, backend := range v.server.backends {
		layers, err := v.layers(ctx, backend, saltenv)
		if err != nil {
			return nil, err
		}
		for _, each := range layers {
			if file, err := each.find(ctx, saltenv, path.Clean(name)); file != nil || err != nil {
				return file, err
			}
		}
	}
	return nil, NotFound(saltenv, name)
}

// List lists what begins with prefix. If limit is not 0, it gives up once it has more names than that.
func (v *View) List(ctx context.Context, saltenv, prefix string, limit int) (*Listing, error) {
	l := newListing(prefix, limit)
	for _, backend := range v.server.backends {
		layers, err := v.layers(ctx, backend, saltenv)
		if err != nil {
			return &Listing{}, err
		}
		for _, each := range layers {
			if err := each.addTo(ctx, l, saltenv); err != nil {
				return &Listing{}, err
			}
		}
	}
	return l.sorted(), nil
}

// Envs implements Client.
func (v *View) Envs(ctx context.Context) ([]string, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	envs, err := v.gitEnvs(ctx)
	if slices.Contains(v.server.backends, RootsBackend) {
		envs = slices.AppendSeq(envs, maps.Keys(v.server.roots.folders))
	}
	if v.server.pushed != nil {
		envs = append(envs, v.server.pushed.Env)
	}
	if v.server.console != nil {
		mirrored, unread := v.server.console.envs()
		envs, err = append(envs, mirrored...), errors.Join(err, unread)
	}
	return sortedSet(envs), err
}

// Files implements Client.
func (v *View) Files(ctx context.Context, saltenv, prefix string) ([]string, error) {
	l, err := v.List(ctx, saltenv, prefix, 0)
	return l.Files, err
}

// Dirs implements Client.
func (v *View) Dirs(ctx context.Context, saltenv, prefix string) ([]string, error) {
	l, err := v.List(ctx, saltenv, prefix, 0)
	return l.Dirs, err
}

// EmptyDirs implements Client.
func (v *View) EmptyDirs(ctx context.Context, saltenv, prefix string) ([]string, error) {
	l, err := v.List(ctx, saltenv, prefix, 0)
	return l.EmptyDirs, err
}

// Symlinks implements Client.
func (v *View) Symlinks(ctx context.Context, saltenv, prefix string) (map[string]string, error) {
	l, err := v.List(ctx, saltenv, prefix, 0)
	return l.Links, err
}

// Fetch implements Client.
func (v *View) Fetch(ctx context.Context, saltenv, name string) (string, error) {
	file, err := v.Find(ctx, saltenv, name)
	if err != nil {
		return "", err
	}
	return file.Local(ctx)
}

// Read implements Client.
func (v *View) Read(ctx context.Context, saltenv, name string) ([]byte, error) {
	local, err := v.Fetch(ctx, saltenv, name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(local)
}

// Mode implements Client.
func (v *View) Mode(ctx context.Context, saltenv, name string) (fs.FileMode, error) {
	file, err := v.Find(ctx, saltenv, name)
	if err != nil {
		return 0, err
	}
	return file.Mode, nil
}
