package fileserver

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// anyEnv, as an environment's name, stands for every name; in its folders it is replaced by that name.
const anyEnv = "__env__"

// Roots is a Client over local folders. It remembers nothing, so one serves any number of jobs.
type Roots struct {
	folders map[string][]string
	options rootsOptions
	ignored []*pyre.Regexp
}

type rootsOptions struct {
	FollowSymlinks bool     `arg:"fileserver_followsymlinks" default:"true"`
	IgnoreSymlinks bool     `arg:"fileserver_ignoresymlinks"`
	IgnoreGlobs    []string `arg:"file_ignore_glob"`
	IgnoreRegexes  []string `arg:"file_ignore_regex"`
}

// NewRoots serves the folders that an option lists: "file_roots" or "pillar_roots".
func NewRoots(opts *value.Dict, option string) (*Roots, error) {
	r := &Roots{folders: map[string][]string{}}
	if err := bind.Decode(opts, &r.options); err != nil {
		return nil, err
	}
	for env, folders := range opts.Dict(option).All() {
		list := []string{}
		for _, folder := range value.Listed(folders) {
			list = append(list, value.Str(folder))
		}
		r.folders[value.Str(env)] = list
	}
	for _, pattern := range r.options.IgnoreRegexes {
		re, err := pyre.Compile(pattern, 0, pyre.TimeoutFrom(opts))
		if err != nil {
			return nil, diag.At(diag.Config, opts.Pos("file_ignore_regex"), err)
		}
		r.ignored = append(r.ignored, re)
	}
	return r, nil
}

// Folders returns an environment's folders, in the order that they are searched.
func (r *Roots) Folders(saltenv string) []string {
	if folders, ok := r.folders[saltenv]; ok {
		return folders
	}
	if !filepath.IsLocal(saltenv) {
		return nil
	}
	folders := slices.Clone(r.folders[anyEnv])
	for i := range folders {
		folders[i] = strings.ReplaceAll(folders[i], anyEnv, saltenv)
	}
	return folders
}

// Find returns the local name and status of the file that the first of the
// environment's folders has at path. No path leads outside those folders,
// except through their own symbolic links when fileserver_followsymlinks is on.
func (r *Roots) Find(saltenv, path string) (string, fs.FileInfo, error) {
	if !filepath.IsLocal(path) {
		return "", nil, NotFound(saltenv, path)
	}
	for _, folder := range r.Folders(saltenv) {
		name := filepath.Join(folder, path)
		info, err := r.stat(folder, path)
		if errors.Is(err, fs.ErrPermission) {
			return "", nil, err
		}
		if err == nil && info.Mode().IsRegular() && !r.ignores(name) {
			return name, info, nil
		}
	}
	return "", nil, NotFound(saltenv, path)
}

func (r *Roots) find(_ context.Context, saltenv, path string) (*File, error) {
	name, info, err := r.Find(saltenv, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &File{Mode: info.Mode(), Size: info.Size(), local: name}, nil
}

func (r *Roots) stat(folder, path string) (fs.FileInfo, error) {
	if r.options.FollowSymlinks {
		return os.Stat(filepath.Join(folder, path))
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.Stat(path)
}

func (r *Roots) ignores(path string) bool {
	return slices.ContainsFunc(r.options.IgnoreGlobs, func(glob string) bool { return pyre.Fnmatch(glob, path) }) ||
		slices.ContainsFunc(r.ignored, func(re *pyre.Regexp) bool {
			match, err := re.Search(path)
			return match != nil || err != nil // in doubt, a file stays hidden
		})
}

// Envs implements Client.
func (r *Roots) Envs(context.Context) ([]string, error) {
	return slices.Sorted(maps.Keys(r.folders)), nil
}

// Fetch implements Client.
func (r *Roots) Fetch(_ context.Context, saltenv, path string) (string, error) {
	name, _, err := r.Find(saltenv, path)
	return name, err
}

// Read implements Client.
func (r *Roots) Read(_ context.Context, saltenv, path string) ([]byte, error) {
	name, _, err := r.Find(saltenv, path)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(name)
}

// Mode implements Client.
func (r *Roots) Mode(_ context.Context, saltenv, path string) (fs.FileMode, error) {
	_, info, err := r.Find(saltenv, path)
	if err != nil {
		return 0, err
	}
	return info.Mode(), nil
}
